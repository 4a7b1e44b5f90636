"""DuckDB, written a batch at a time."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from clientsmith.extract.cells import Dialect
from clientsmith.extract.databases.base import Database, Row, import_driver, quote
from clientsmith.extract.databases.sqlite import lock_file

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class DuckDb(Database):
    """A DuckDB file."""

    dialect = Dialect(has_real_types=True, decimal_digits=(29, 9))
    types: ClassVar[Mapping[str | None, str]] = {
        **Database.types,
        "decimal": "DECIMAL(38, 9)",
    }

    def __init__(self, path: Path, schema: str | None) -> None:
        self._duckdb = import_driver("duckdb", "duckdb")
        self._driver_error = self._duckdb.Error
        self._path, self.label, self._schema = path, str(path), schema or "main"

    def _connect(self) -> Any:
        # Without the folder, DuckDB would take a name such as md:x for a remote database.
        return self._duckdb.connect(str(self._path.absolute()))

    @contextmanager
    def lock(self, names: Sequence[str]) -> Iterator[None]:
        with lock_file(self._path):
            # A schema may have the file's name, and then needs the file's before it.
            [(catalog,)] = self.execute("SELECT current_database()")
            schema = f"{quote(catalog)}.{quote(self._schema)}"
            self.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
            self._prefix = f"{schema}."
            try:
                yield
            finally:
                self.close()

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
