"""SQLite, which needs no set-up."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar

from clientsmith.extract.cells import WHOLE, Dialect
from clientsmith.extract.databases.base import Database, Row
from clientsmith.locking import lock


def lock_file(path: Path) -> AbstractContextManager[None]:
    """Hold the lock that keeps a second sync from a database file."""
    real = path.resolve()
    return lock(real.with_name(f".{real.name}.sync.lock"), path)


class Sqlite(Database):
    """A SQLite file. It has no types for times and decimals, so these stay text."""

    dialect = Dialect()
    types: ClassVar[Mapping[str | None, str]] = {
        "string": "TEXT",
        "json": "TEXT",
        "integer": "INTEGER",
        "number": "REAL",
        "boolean": "BOOLEAN",
        WHOLE: "NUMERIC",
        None: "",
    }
    _driver_error = sqlite3.Error

    def __init__(self, path: Path, when_full: str = "") -> None:
        """`when_full` is the advice to give if the disk is full."""
        self._path, self.label, self._when_full = path, str(path), when_full

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._path, timeout=60, isolation_level=None)

    def _explain(self, error: Exception) -> str:
        is_full = getattr(error, "sqlite_errorname", "") == "SQLITE_FULL"
        return (
            f"{error}. {self._when_full}" if is_full and self._when_full else str(error)
        )

    def _execute(self, statement: str, arguments: Row) -> list[Any]:
        named = {str(number): value for number, value in enumerate(arguments, 1)}
        return list(self._link.execute(statement, named))

    def _insert(self, table: str, columns: list[str], rows: Sequence[Row]) -> None:
        names, marks = ",".join(columns), ",".join("?" * len(columns))
        self._link.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks})", rows)

    def _begin(self) -> None:
        self.execute("BEGIN IMMEDIATE")

    def _retype(self, alter: str, column: str, kind: str) -> None:
        """Do nothing, since a NUMERIC column holds floats as well."""

    @contextmanager
    def lock(self, names: Sequence[str]) -> Iterator[None]:
        with lock_file(self._path), closing(self):
            yield

    def list_tables(self) -> list[str]:
        return [name for (name,) in self.execute("SELECT name FROM main.sqlite_master")]

    def list_columns(self, table: str) -> dict[str, str]:
        # Connecting would create the file.
        if not self._path.exists():
            return {}
        query = "SELECT name, type FROM pragma_table_info($1, 'main')"
        return dict(self.execute(query, table))
