"""Parquet output."""

import importlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.cells import WHOLE
from clientsmith.extract.layout import Cells, Rows, Table
from clientsmith.extract.outputs.base import Output, replacing_output
from clientsmith.extract.outputs.real_types import DECIMAL_DIGITS, RealTypes
from clientsmith.extract.state import State

_TYPES = {"integer": "int64", WHOLE: "int64", "number": "float64", "boolean": "bool"}
_SPOOL_BYTES_PER_GROUP = 8 * 2**20
_MOST_CELLS_PER_GROUP = 4_000_000


class Parquet(Output):
    """Writes a Parquet file for each table.

    Such a file cannot be appended to, so rows wait in a spool file until the run ends.
    """

    def __init__(self, path: Path, table: str, errors: Path | None) -> None:
        super().__init__(path, table, errors)
        try:
            self._arrow: Any = importlib.import_module("pyarrow")
            self._parquet: Any = importlib.import_module("pyarrow.parquet")
        except ImportError:
            raise InputError(
                "Parquet needs pyarrow: pip install 'clientsmith[parquet]'"
            ) from None

    def _spool(self, table: str) -> str:
        return f".{self._file_name(table)}.spool"

    def _names(self, state: State) -> list[str]:
        tables = [table["name"] for table in state.tables]
        names = [*map(self._file_name, tables), *map(self._spool, tables)]
        return names + super()._names(state)

    def _chunks(self, tables: Rows) -> dict[str, bytes]:
        return {
            self._spool(name): values.lines_of(rows) for name, rows in tables.items()
        }

    def _finish(self) -> None:
        for table in self.state.tables:
            spool = self._file(self._spool(table["name"]))
            # If a table has rows but no spool, its file is already complete.
            if spool.exists() or not table["rows"]:
                self._write(table)
            if self.state.is_done:
                spool.unlink(missing_ok=True)

    def _write(self, table: Table) -> None:
        types = self._types_of(table["columns"])
        self._write_groups(table, types, self._read_groups(table))

    def _types_of(self, columns: Mapping[str, str | None]) -> dict[str, Any]:
        return {
            name: self._arrow.type_for_alias(_TYPES.get(kind or "", "string"))
            for name, kind in columns.items()
        }

    def _read_groups(self, table: Table) -> Iterator[list[Cells]]:
        """Yield a table's rows from its spool, as many at once as make a row group."""
        if not table["rows"]:
            return
        most_rows = _MOST_CELLS_PER_GROUP // len(table["columns"])
        with self._file(self._spool(table["name"])).open("rb") as source:
            while lines := source.readlines(_SPOOL_BYTES_PER_GROUP):
                for start in range(0, len(lines), most_rows):
                    group = b",".join(lines[start : start + most_rows])
                    yield json.loads(b"[%s]" % group)

    def _write_groups(
        self, table: Table, types: dict[str, Any], groups: Iterable[list[Cells]]
    ) -> None:
        schema = self._arrow.schema(types.items())
        with (
            replacing_output(self._file(self._file_name(table["name"]))) as file,
            self._parquet.ParquetWriter(file, schema) as writer,
        ):
            for rows in groups:
                writer.write_table(self._arrow.Table.from_pylist(rows, schema))


class TypedParquet(Parquet):
    """Writes Parquet in which dates, times and decimals have their own types."""

    has_real_types = True

    def _write(self, table: Table) -> None:
        arrow, real = self._arrow, RealTypes(table)
        for rows in self._read_groups(table):
            real.survey(rows)
        kinds = real.settle()
        types = self._types_of(kinds)
        times = {
            "date": arrow.date32(),
            "instant": arrow.timestamp("us", "UTC"),
            "local time": arrow.timestamp("us"),
        }
        types |= {name: times[kind] for name, kind in kinds.items() if kind in times}
        for name, scale in real.scales.items():
            types[name] = arrow.decimal128(DECIMAL_DIGITS, scale)
        self._write_groups(table, types, map(real.convert, self._read_groups(table)))
