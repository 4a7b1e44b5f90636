"""What every database offers: tables by the kinds of their columns, bulk inserts, SQL."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, ClassVar, TypeVar

from clientsmith.diagnostics import InputError
from clientsmith.extract.cells import TIME, WHOLE, Dialect
from clientsmith.extract.values import digest

T = TypeVar("T")
Columns = Mapping[str, str | None]
"""The kind of each column, by its name."""
Row = Sequence[Any]
Partition = Callable[[str], str]
"""Gives the condition for the rows whose key, in the given column, is in a partition."""
# A column of the second kind may become one of the first, when a value calls for it.
_EARLIER_KINDS = {"number": WHOLE, "local time": TIME}


class DatabaseError(InputError):
    """The database has refused something. The message holds no password."""


def quote(name: str) -> str:
    """Return a name as an SQL identifier."""
    return '"' + name.replace('"', '""') + '"'


def import_driver(module: str, extra: str) -> Any:
    """Import a database's driver, or raise InputError with its install command."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"This destination needs {module}: pip install 'clientsmith[{extra}]'"
        ) from None


class Database(ABC):
    """A database, which connects on first use. Statements take $1, $2 and so on."""

    label: str
    """What messages call it. It holds no password."""
    dialect: ClassVar[Dialect]
    row_lock: ClassVar[str] = ""
    """The clause that makes a SELECT wait for other writers of its rows."""
    types: ClassVar[Mapping[str | None, str]] = {
        "string": "TEXT",
        "json": "TEXT",
        "integer": "BIGINT",
        WHOLE: "BIGINT",
        "number": "DOUBLE PRECISION",
        "boolean": "BOOLEAN",
        "date": "DATE",
        TIME: "TIMESTAMP WITH TIME ZONE",
        "instant": "TIMESTAMP WITH TIME ZONE",
        "local time": "TIMESTAMP",
    }
    """The SQL type for each kind of column."""
    _driver_error: type[Exception]
    _connection: Any = None
    _prefix = ""

    @abstractmethod
    def _connect(self) -> Any:
        """Open and return a connection that commits each statement by itself."""

    @abstractmethod
    def _execute(self, statement: str, arguments: Row) -> list[Any]: ...

    @abstractmethod
    def _insert(self, table: str, columns: list[str], rows: Sequence[Row]) -> None:
        """Add rows to a table. The names are quoted already."""

    @abstractmethod
    def lock(self, names: Sequence[str]) -> AbstractContextManager[None]:
        """Keep other runs from these tables, or raise LockedError if one has them."""

    @abstractmethod
    def list_tables(self) -> list[str]:
        """Return the names that a new table cannot have."""

    @abstractmethod
    def list_columns(self, table: str) -> dict[str, str]:
        """Return the SQL type of each of a table's columns. A missing table has none."""

    @property
    def _link(self) -> Any:
        if self._connection is None:
            with self._explaining():
                self._connection = self._connect()
        return self._connection

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except self._driver_error as error:
            raise DatabaseError(f"{self.label}: {self._explain(error)}") from None

    def _explain(self, error: Exception) -> str:
        return str(error)

    def close(self) -> None:
        """Close the connection, if there is one."""
        connection, self._connection = self._connection, None
        if connection is not None:
            with self._explaining():
                connection.close()

    def execute(self, statement: str, *arguments: Any) -> list[Any]:
        """Run a statement, and return its rows."""
        with self._explaining():
            return self._execute(statement, arguments)

    def count(self, source: str, *arguments: Any) -> int:
        """Return the number of rows in `source`, which is what follows FROM."""
        return int(self.execute(f"SELECT count(*) FROM {source}", *arguments)[0][0])

    def insert(
        self, table: str, columns: Columns, rows: Sequence[Mapping[str, Any]]
    ) -> None:
        """Add rows in bulk. Dates, times and decimals are given as text."""
        if rows:
            by_column = [[row.get(name) for row in rows] for name in columns]
            cells = list(zip(*by_column, strict=True))
            with self._explaining():
                self._insert(self.name(table), [*map(quote, columns)], cells)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Commit all that the block does, or none of it."""
        self._begin()
        try:
            yield
            self.execute("COMMIT")
        except BaseException:
            with suppress(DatabaseError):
                self.execute("ROLLBACK")
            raise

    def changing_shared_tables(self) -> AbstractContextManager[None]:
        """Return a transaction that waits for runs which lock other tables than ours."""
        return self.transaction()

    def _begin(self) -> None:
        self.execute("BEGIN")

    def run_large(self, transaction: Callable[[], T]) -> T:
        """Run a function whose one transaction goes over whole tables. It may run again."""
        return transaction()

    def partition(self, rows: int) -> Sequence[Partition]:
        """Return the partitions, by a key, in which a statement should join so many rows."""
        return [lambda column: "1 = 1"]

    def name(self, table: str) -> str:
        """Return a table's name as a statement needs it."""
        return self._prefix + quote(table)

    def create(self, table: str, columns: Columns, key: str | None = None) -> None:
        """Create a table, with the column `key` as its primary key."""
        definitions = [
            self._define(name, kind) + " PRIMARY KEY" * (name == key)
            for name, kind in columns.items()
        ]
        self.execute(f"CREATE TABLE {self.name(table)} ({', '.join(definitions)})")

    def widen(self, table: str, columns: Columns) -> None:
        """Add the columns that a table lacks, and retype those whose kind has settled."""
        existing, alter = self.list_columns(table), f"ALTER TABLE {self.name(table)}"
        for name, kind in columns.items():
            if name not in existing:
                self.execute(f"{alter} ADD COLUMN {self._define(name, kind)}")
            elif kind in _EARLIER_KINDS and existing[name].upper() == self.types.get(
                _EARLIER_KINDS[kind]
            ):
                self._retype(alter, name, kind)

    def _retype(self, alter: str, column: str, kind: str) -> None:
        self.execute(f"{alter} ALTER COLUMN {quote(column)} TYPE {self.types[kind]}")

    def _define(self, name: str, kind: str | None) -> str:
        return f"{quote(name)} {self.types[kind]}"

    def index(self, table: str, *columns: str) -> None:
        """Make sure that rows can be found quickly by these columns."""
        name = f"_clientsmith_{digest([table, columns])[:16]}"
        listed = ", ".join(map(quote, columns))
        self.execute(
            f"CREATE INDEX IF NOT EXISTS {name} ON {self.name(table)} ({listed})"
        )

    def drop(self, table: str) -> None:
        """Drop a table, if it exists."""
        self.execute(f"DROP TABLE IF EXISTS {self.name(table)}")
