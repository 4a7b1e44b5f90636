"""JSON Lines and CSV."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from clientsmith.extract import values
from clientsmith.extract.layout import Rows
from clientsmith.extract.outputs.base import Added, Output
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import State
from clientsmith.files import replacing

# A spreadsheet would run such text, so it gets an apostrophe in front. So does a formula
# that has apostrophes already, so that taking one off always gives the text back.
_FORMULA = re.compile(r"'*([\t\r]|\s*[-=+@\uff0d\uff1d\uff0b\uff20])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)


class JsonLines(Output):
    """Writes each row as one line of JSON, and leaves it nested."""

    def _names(self, state: State) -> list[str]:
        return [self.path.name, *super()._names(state)]

    def _lay_out(self, shape: Shape) -> None:
        pass

    def _tabulate(self, rows: list[Any], added: Added) -> Rows:
        return {
            self.table: [_add_fields(row, added) for row in rows] if added else rows
        }

    def _chunks(self, tables: Rows) -> dict[str, bytes]:
        return {self.path.name: b"".join(map(values.line_of, tables[self.table]))}


def _add_fields(row: Any, added: Added) -> dict[str, Any]:
    """Return a row with the added fields, renamed where the row has the same name."""
    whole = dict(row) if isinstance(row, dict) else {"value": row}
    for name, value in added.items():
        while name in whole:
            name = f"_{name}"
        whole[name] = value
    return whole


class Csv(Output):
    """Writes a CSV file for each table.

    A column that appears late makes later lines longer. Closing rewrites the file with
    the full header, and pads the earlier lines.
    """

    is_typed = False

    def _names(self, state: State) -> list[str]:
        names = [self._file_name(table["name"]) for table in state.tables]
        return names + super()._names(state)

    def _chunks(self, tables: Rows) -> dict[str, bytes]:
        chunks = {}
        for table in self.state.tables:
            name, columns = self._file_name(table["name"]), table["columns"]
            lines = [] if self.state.files.get(name) else [_header(columns)]
            for row in tables.get(table["name"], ()):
                cells = ",".join(map(_format_cell, map(row.get, columns)))
                lines.append(f"{cells}\r\n".encode())
            if lines:
                chunks[name] = b"".join(lines)
        return chunks

    def _finish(self) -> None:
        for table in self.state.tables:
            path, columns = self._file(self._file_name(table["name"])), table["columns"]
            if not path.exists():
                continue
            with path.open("rb") as old:
                if old.readline() == _header(columns):
                    continue
            with replacing(path) as new, path.open("rb") as old:
                old.readline()
                new.write(_header(columns))
                new.writelines(_pad(old, len(columns)))


def _header(columns: Iterable[str]) -> bytes:
    # Column names are identifiers, so they need no quotes.
    return f"{','.join(columns)}\r\n".encode()


def _format_cell(value: Any) -> str:
    """Return a value as a cell. Text is quoted, to tell "" from null and "7" from 7."""
    if value is None:
        return ""
    if type(value) is int:
        return str(value)
    if not isinstance(value, str | list | dict):
        return values.dumps(value)
    text = values.text_of(value)
    if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"'


def _pad(lines: Iterable[bytes], width: int) -> Iterator[bytes]:
    """Yield the lines with empty cells added, so that each row has `width` cells.

    The csv module is not used, because it would forget which cells were quoted.
    """
    is_quoted, commas = False, 0
    for line in lines:
        parts = line.split(b'"')
        commas += sum(part.count(b",") for part in parts[is_quoted::2])
        is_quoted ^= len(parts) % 2 == 0
        if is_quoted:
            yield line
        else:
            yield line[:-2] + b"," * (width - 1 - commas) + b"\r\n"
            commas = 0
