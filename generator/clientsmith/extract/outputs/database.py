"""SQLite output. One file can hold many extracts."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from clientsmith.diagnostics import InputError
from clientsmith.extract import state as states
from clientsmith.extract import values
from clientsmith.extract.cells import WHOLE
from clientsmith.extract.layout import Rows, Table, errors_table
from clientsmith.extract.outcomes import Failure
from clientsmith.extract.outputs.base import Output
from clientsmith.extract.reporting import WHEN_THERE_IS_ROOM
from clientsmith.extract.state import State

_STATES = "_clientsmith_state"
_TYPES = {
    "string": "TEXT",
    "json": "TEXT",
    "integer": "INTEGER",
    "number": "REAL",
    "boolean": "BOOLEAN",
    WHOLE: "NUMERIC",
    None: "",
}
_ERROR_COLUMNS = (
    "line INTEGER, input TEXT, layer TEXT, status INTEGER, body TEXT, error TEXT,"
    " rows_kept INTEGER"
)


def _quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Sqlite(Output):
    """Writes tables to a database, with a page's rows and the state in one transaction."""

    holds_tables = True
    _connection: sqlite3.Connection | None = None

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
        try:
            yield
        except sqlite3.Error as error:
            is_full = getattr(error, "sqlite_errorname", "") == "SQLITE_FULL"
            advice = f". {WHEN_THERE_IS_ROOM}" * is_full
            raise InputError(f"{self.path}: {error}{advice}") from None
        finally:
            if self._connection:
                self._connection.close()
                self._connection = None

    @property
    def _database(self) -> sqlite3.Connection:
        if self._connection is None:
            self._connection = sqlite3.connect(
                self.path, timeout=60, isolation_level=None
            )
        return self._connection

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    def _width(self, table: str) -> int:
        """Return the number of a table's columns, or 0 if there is no such table."""
        if not self.path.exists():
            return 0
        query = "SELECT count(*) FROM pragma_table_info(?, 'main')"
        return int(self._database.execute(query, [table]).fetchone()[0])

    def _tables(self, state: State) -> list[str]:
        names = [table["name"] for table in state.tables]
        return names + [errors_table(self.table)] * (state.skips > 0)

    def _existing(self, state: State) -> list[str]:
        names = filter(self._width, self._tables(state))
        tables = [f"The table {name} in {self.path}" for name in names]
        return tables + super()._existing(state)

    def _restore(self) -> None:
        for table in self.state.tables:
            query = f'SELECT coalesce(max("_row"), 0) FROM {_quote(table["name"])}'
            is_whole = self._width(table["name"]) == len(table["columns"])
            if (
                not is_whole
                or self._database.execute(query).fetchone()[0] != table["rows"]
            ):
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
        query = "SELECT sql FROM draft.sqlite_master WHERE name = ?"
        with self.connected():
            run = self._database.execute
            run("ATTACH ? AS draft", [str(draft.absolute())])
            with self._transaction():
                for name in self._replaced_tables():
                    run(f"DROP TABLE IF EXISTS main.{_quote(name)}")
                for name in self._tables(new):
                    table = _quote(name)
                    run(run(query, [name]).fetchone()[0])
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
        with self._transaction():
            self._create_states()
            for table in self.state.tables:
                self._create(table)
            self._save(self.state)

    def _store(self, tables: Rows, failures: list[Failure]) -> None:
        with self._transaction():
            known = len(self._load_committed().tables)
            for table in self.state.tables[known:]:
                self._create(table)
            for table in self.state.tables:
                if rows := tables.get(table["name"]):
                    self._widen(table)
                    columns = list(table["columns"])
                    cells = [tuple(map(row.get, columns)) for row in rows]
                    self._insert(table["name"], cells)
            if failures:
                self._store_failures(failures)
            self._save(self.state)

    def _store_failures(self, failures: list[Failure]) -> None:
        name = errors_table(self.table)
        if self.state.skips == len(failures):
            self._create_as(name, _ERROR_COLUMNS)
        rows = (vars(f) | {"input": values.dumps(f.input)} for f in failures)
        self._insert(name, [tuple(row.values()) for row in rows])

    def _insert(self, table: str, rows: list[tuple[object, ...]]) -> None:
        marks = ",".join("?" * len(rows[0]))
        self._database.executemany(
            f"INSERT INTO {_quote(table)} VALUES ({marks})", rows
        )

    def _create(self, table: Table) -> None:
        key, *others = _definitions(table)
        self._create_as(table["name"], ", ".join([f"{key} PRIMARY KEY", *others]))

    def _create_as(self, name: str, columns: str) -> None:
        self._check_free(name)
        self._database.execute(f"CREATE TABLE {_quote(name)} ({columns})")

    def _check_free(self, name: str) -> None:
        if self._width(name):
            raise InputError(
                f"{self.path} has a table {name} that is not from this extract. Rename"
                " it, or use --table or --prefix."
            )

    def _widen(self, table: Table) -> None:
        name = table["name"]
        for column in _definitions(table)[self._width(name) :]:
            self._database.execute(f"ALTER TABLE {_quote(name)} ADD COLUMN {column}")

    def load_state(self) -> State | None:
        if not self._width(_STATES):
            return None
        query = f"SELECT state FROM {_STATES} WHERE name = ?"
        row = self._database.execute(query, [self.table]).fetchone()
        return row and states.loads(row[0], f"{_STATES} in {self.path}")

    def _save(self, state: State) -> None:
        query = f"INSERT OR REPLACE INTO {_STATES} VALUES (?, ?)"
        self._database.execute(query, [self.table, state.dumps()])


def _definitions(table: Table) -> list[str]:
    return [f"{_quote(name)} {_TYPES[kind]}" for name, kind in table["columns"].items()]
