"""DuckDB, written a batch at a time."""

import json
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from clientsmith.extract.cells import Dialect
from clientsmith.extract.databases.base import (
    Database,
    DatabaseError,
    Partition,
    Row,
    T,
    import_driver,
    quote,
)
from clientsmith.extract.databases.sqlite import lock_file

_encode = json.JSONEncoder(
    ensure_ascii=False, check_circular=False, separators=(",", ":")
).encode
# Left alone, DuckDB caches all that it reads or writes, up to most of the machine's memory.
# Under a limit it spills to disk instead. Many or wide rows need one of the higher limits.
_MEMORY_LIMITS = [
    f"{size}MB" for size in (16, 32, 48, 64, 96, 128, 256, 512, 1024, 2048)
]
# If one of these runs out of memory, DuckDB cannot cleanly roll back and try again.
_UNLIMITED = ("COMMIT", "DELETE", "UPDATE")
_LIMITED = ("CREATE", "INSERT")
# A join holds one side in memory. Each partition scans all the keys, so they are few.
_ROWS_PER_PARTITION, _MOST_PARTITIONS = 40_000, 64


class DuckDb(Database):
    """A DuckDB file."""

    dialect = Dialect(has_real_types=True, decimal_digits=(29, 9))
    types: ClassVar[Mapping[str | None, str]] = {
        **Database.types,
        "decimal": "DECIMAL(38, 9)",
    }

    _memory_limit: str | None = None

    def __init__(self, path: Path, schema: str | None) -> None:
        self._duckdb = import_driver("duckdb", "duckdb")
        self._driver_error = self._duckdb.Error
        self._path, self.label, self._schema = path, str(path), schema or "main"

    def _connect(self) -> Any:
        # For another kind of file, DuckDB would try to download an extension.
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            if file.read(12)[8:] != b"DUCK":
                raise DatabaseError(f"{self.label} is not a DuckDB file.")
        # Without the folder, DuckDB would take a name such as md:x for a remote database.
        return self._duckdb.connect(str(self._path.absolute()))

    @contextmanager
    def _setting(self, **values: object) -> Iterator[None]:
        """Change settings for a while. The caller shares them if it has the file open."""
        current = ", ".join(f"current_setting('{name}')" for name in values)
        [usual] = self.execute(f"SELECT {current}")
        try:
            self._set(values)
            yield
        finally:
            self._set(dict(zip(values, usual, strict=True)))

    def _set(self, values: Mapping[str, object]) -> None:
        self.execute("; ".join(f"SET {name} = '{v}'" for name, v in values.items()))

    def run_large(self, transaction: Callable[[], T]) -> T:
        for self._memory_limit in _MEMORY_LIMITS:
            try:
                with self._setting(memory_limit=self._memory_limit):
                    return transaction()
            except DatabaseError as error:
                if "Out of Memory" not in str(error):
                    raise
            finally:
                self._memory_limit = None
        return transaction()

    def partition(self, rows: int) -> Sequence[Partition]:
        count = min(max(math.ceil(rows / _ROWS_PER_PARTITION), 1), _MOST_PARTITIONS)
        condition = "hash({2}) % {0} = {1}".format
        return [partial(condition, count, number) for number in range(count)]

    def execute(self, statement: str, *arguments: Any) -> list[Any]:
        if self._memory_limit and statement.startswith(_UNLIMITED):
            self._empty_cache()
        elif self._memory_limit and statement.startswith(_LIMITED):
            self._set({"memory_limit": self._memory_limit})
        rows = super().execute(statement, *arguments)
        if statement == "COMMIT":
            self._empty_cache()
        return rows

    def _empty_cache(self) -> None:
        """Evict all that DuckDB can, and lift the memory limit."""
        # DuckDB evicts before it refuses the limit. On another cursor, the refusal does
        # not abort the transaction.
        with suppress(self._driver_error), self._link.cursor() as cursor:
            cursor.execute("SET memory_limit = '1MB'")
        self._set({"memory_limit": self._usual_memory})

    @contextmanager
    def lock(self, names: Sequence[str]) -> Iterator[None]:
        # Each checkpoint compresses a table's last 120,000 rows again. Without them, rows
        # wait in the write-ahead log, and closing the file makes the only one. Each thread
        # would keep buffers of its own.
        with (
            lock_file(self._path),
            closing(self),
            self._setting(checkpoint_threshold="1TB", threads=1),
        ):
            query = "SELECT current_database(), current_setting('memory_limit')"
            [(catalog, self._usual_memory)] = self.execute(query)
            # A schema may have the file's name, and then needs the file's before it.
            schema = f"{quote(catalog)}.{quote(self._schema)}"
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
            self._prefix = f"{schema}."
            yield

    def _execute(self, statement: str, arguments: Row) -> list[Any]:
        return list(self._link.execute(statement, arguments).fetchall())

    def _insert(self, table: str, columns: list[str], rows: Sequence[Row]) -> None:
        # One JSON text is many times faster than a statement for each row, and needs
        # neither pyarrow nor a file. DuckDB casts each cell to its column's type.
        cells = ", ".join(f"cells[{number + 1}]" for number in range(len(columns)))
        self._link.execute(
            f"INSERT INTO {table} ({', '.join(columns)}) SELECT {cells}"
            """ FROM (SELECT unnest(from_json($1, '[["VARCHAR"]]')) AS cells)""",
            [_encode(rows)],
        )

    def _describe(self, columns: str, view: str) -> str:
        return (
            f"SELECT {columns} FROM information_schema.{view} WHERE table_catalog ="
            " current_database() AND lower(table_schema) = lower($1)"
        )

    def list_tables(self) -> list[str]:
        query = self._describe("table_name", "tables")
        return [name for (name,) in self.execute(query, self._schema)]

    def list_columns(self, table: str) -> dict[str, str]:
        query = self._describe("column_name, data_type", "columns")
        query += " AND lower(table_name) = lower($2)"
        return dict(self.execute(query, self._schema, table))

    def create(
        self, table: str, columns: Mapping[str, str | None], key: str | None = None
    ) -> None:
        # DuckDB holds an index in memory, and joins well without one.
        super().create(table, columns)

    def index(self, table: str, *columns: str) -> None:
        """Do nothing, for the same reason that tables get no primary key."""
