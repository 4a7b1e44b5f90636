"""SQLite output. One file can hold many extracts."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import fields
from pathlib import Path

from clientsmith.diagnostics import InputError
from clientsmith.extract import databases, values
from clientsmith.extract import state as states
from clientsmith.extract.databases import quote
from clientsmith.extract.databases.base import Columns
from clientsmith.extract.layout import Rows, errors_table
from clientsmith.extract.outcomes import Failure
from clientsmith.extract.outputs.base import Output
from clientsmith.extract.reporting import WHEN_THERE_IS_ROOM
from clientsmith.extract.state import State

_STATES = "_clientsmith_state"
_ERROR_COLUMNS = {
    each.name: "integer" if each.name in ("line", "status", "rows_kept") else "string"
    for each in fields(Failure)
}


class Sqlite(Output):
    """Writes tables to a database, with a page's rows and the state in one transaction."""

    holds_tables = True

    def __init__(self, path: Path, table: str, errors: Path | None) -> None:
        super().__init__(path, table, errors)
        self._database = databases.Sqlite(path, WHEN_THERE_IS_ROOM)

    @property
    def state_path(self) -> Path:
        """The database itself."""
        return self.path

    @contextmanager
    def lock(self) -> Iterator[None]:
        with super().lock(), self.connected():
            yield

    @contextmanager
    def connected(self) -> Iterator[None]:
        with closing(self._database):
            yield

    def _width(self, table: str) -> int:
        """Return the number of a table's columns, or 0 if there is no such table."""
        return len(self._database.list_columns(table))

    def _tables(self, state: State) -> list[str]:
        names = [table["name"] for table in state.tables]
        return names + [errors_table(self.table)] * (state.skips > 0)

    def _existing(self, state: State) -> list[str]:
        names = filter(self._width, self._tables(state))
        tables = [f"The table {name} in {self.path}" for name in names]
        return tables + super()._existing(state)

    def _restore(self) -> None:
        for table in self.state.tables:
            query = f'SELECT coalesce(max("_row"), 0) FROM {quote(table["name"])}'
            is_whole = self._width(table["name"]) == len(table["columns"])
            if not is_whole or self._database.execute(query) != [(table["rows"],)]:
                raise InputError(
                    f"The table {table['name']} in {self.path} has changed since the run"
                    " wrote it, so the run cannot be resumed. Start again with"
                    " --overwrite alone."
                )
        super()._restore()

    def check_replaceable(self, new: State) -> None:
        with self.connected():
            replaced = {name.casefold() for name in self._replaced_tables()}
            for name in self._tables(new):
                if name.casefold() not in replaced:
                    self._check_free(name)

    def take_over(self, draft: Path, new: State) -> None:
        """Replace this extract's tables by those at `draft`, in one transaction."""
        query = "SELECT sql FROM draft.sqlite_master WHERE name = $1"
        with self.connected():
            run = self._database.execute
            run("ATTACH $1 AS draft", str(draft.absolute()))
            with self._database.transaction():
                for name in self._replaced_tables():
                    run(f"DROP TABLE IF EXISTS main.{quote(name)}")
                for name in self._tables(new):
                    table = quote(name)
                    run(run(query, name)[0][0])
                    run(f"INSERT INTO main.{table} SELECT * FROM draft.{table}")
                self._create_states()
                self._save(new)

    def _replaced_tables(self) -> list[str]:
        old = self.load_state()
        return [self.table, *(self._tables(old) if old else [])]

    def _create_states(self) -> None:
        self._database.execute(
            f"CREATE TABLE IF NOT EXISTS main.{_STATES}"
            " (name TEXT PRIMARY KEY COLLATE NOCASE, state TEXT)"
        )

    def _start(self) -> None:
        with self._database.transaction():
            self._create_states()
            for table in self.state.tables:
                self._create(table["name"], table["columns"], "_row")
            self._save(self.state)

    def _store(self, tables: Rows, failures: list[Failure]) -> None:
        with self._database.transaction():
            known = len(self._load_committed().tables)
            for table in self.state.tables[known:]:
                self._create(table["name"], table["columns"], "_row")
            for table in self.state.tables:
                if rows := tables.get(table["name"]):
                    self._database.widen(table["name"], table["columns"])
                    self._database.insert(table["name"], table["columns"], rows)
            if failures:
                self._store_failures(failures)
            self._save(self.state)

    def _store_failures(self, failures: list[Failure]) -> None:
        name = errors_table(self.table)
        if self.state.skips == len(failures):
            self._create(name, _ERROR_COLUMNS)
        rows = [vars(f) | {"input": values.dumps(f.input)} for f in failures]
        self._database.insert(name, _ERROR_COLUMNS, rows)

    def _create(self, name: str, columns: Columns, key: str | None = None) -> None:
        self._check_free(name)
        self._database.create(name, columns, key)

    def _check_free(self, name: str) -> None:
        if self._width(name):
            raise InputError(
                f"{self.path} has a table {name} that is not from this extract. Rename"
                " it, or use --table or --prefix."
            )

    def load_state(self) -> State | None:
        if not self._width(_STATES):
            return None
        query = f"SELECT state FROM {_STATES} WHERE name = $1"
        rows = self._database.execute(query, self.table)
        return states.loads(rows[0][0], f"{_STATES} in {self.path}") if rows else None

    def _save(self, state: State) -> None:
        query = f"INSERT OR REPLACE INTO {_STATES} VALUES ($1, $2)"
        self._database.execute(query, self.table, state.dumps())
