"""Parquet output."""

import importlib
import json
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.cells import WHOLE
from clientsmith.extract.layout import Rows, Table
from clientsmith.extract.outputs.base import Output
from clientsmith.extract.state import State
from clientsmith.files import replacing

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
            self._spool(name): b"".join(map(values.line_of, rows))
            for name, rows in tables.items()
        }

    def _finish(self) -> None:
        for table in self.state.tables:
            spool = self._file(self._spool(table["name"]))
            # If a table has rows but no spool, its file is already complete.
            if spool.exists() or not table["rows"]:
                self._write(table, spool)
            if self.state.is_done:
                spool.unlink(missing_ok=True)

    def _write(self, table: Table, spool: Path) -> None:
        arrow, columns = self._arrow, table["columns"]
        schema = arrow.schema(
            (name, arrow.type_for_alias(_TYPES.get(kind or "", "string")))
            for name, kind in columns.items()
        )
        most_rows = _MOST_CELLS_PER_GROUP // len(columns)
        with (
            replacing(self._file(self._file_name(table["name"]))) as file,
            self._parquet.ParquetWriter(file, schema) as writer,
        ):
            if not table["rows"]:
                return
            with spool.open("rb") as source:
                while lines := source.readlines(_SPOOL_BYTES_PER_GROUP):
                    for start in range(0, len(lines), most_rows):
                        group = b",".join(lines[start : start + most_rows])
                        rows = json.loads(b"[%s]" % group)
                        writer.write_table(arrow.Table.from_pylist(rows, schema))
