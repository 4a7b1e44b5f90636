"""JSON Lines and CSV."""

import gzip
import shutil
from collections.abc import Iterable, Iterator
from typing import Any

from clientsmith.extract import formulas, values
from clientsmith.extract.layout import Rows
from clientsmith.extract.outputs.base import Added, Output, replacing_output
from clientsmith.extract.reporting import log
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import State


class JsonLines(Output):
    """Writes each row as one line of JSON, and leaves it nested."""

    def _names(self, state: State) -> list[str]:
        return [self.path.name, *super()._names(state)]

    def _lay_out(self, shape: Shape) -> None:
        pass

    def _tabulate(self, rows: list[Any], added: Added) -> Rows:
        return {self.table: with_added(rows, added)}

    def _chunks(self, tables: Rows) -> dict[str, bytes]:
        return {self.path.name: values.lines_of(tables[self.table])}


class GzipJsonLines(JsonLines):
    """Writes JSON Lines in gzip.

    Each commit is a gzip member of its own, so the file can be cut back to any of them.
    Closing joins them, since that is smaller and some programs read only the first.
    """

    def _chunks(self, tables: Rows) -> dict[str, bytes]:
        chunks = super()._chunks(tables)
        return {name: gzip.compress(data, 1, mtime=0) for name, data in chunks.items()}

    def _finish(self) -> None:
        if not self.path.exists():
            return
        with (
            replacing_output(self.path) as file,
            gzip.open(self.path) as members,
            gzip.GzipFile("", "wb", 6, file, mtime=0) as joined,
        ):
            shutil.copyfileobj(members, joined)


def with_added(rows: list[Any], added: Added) -> list[Any]:
    """Return rows with the added fields, renamed where a row has the same name."""
    return [_add_fields(row, added) for row in rows] if added else rows


def _add_fields(row: Any, added: Added) -> dict[str, Any]:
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
    _has_told_of_guards = False

    def _names(self, state: State) -> list[str]:
        names = [self._file_name(table["name"]) for table in state.tables]
        return names + super()._names(state)

    def _chunks(self, tables: Rows) -> dict[str, bytes]:
        chunks = {}
        for table in self.state.tables:
            name, columns = self._file_name(table["name"]), table["columns"]
            lines = [] if self.state.files.get(name) else [_header(columns)]
            for row in tables.get(table["name"], ()):
                cells = ",".join(map(self._format_cell, map(row.get, columns)))
                lines.append(f"{cells}\r\n".encode())
            if lines:
                chunks[name] = b"".join(lines)
        return chunks

    def _format_cell(self, value: Any) -> str:
        """Return a cell. Text is quoted, to tell "" from null and "7" from 7."""
        if value is None:
            return ""
        if type(value) is int:
            return str(value)
        if not isinstance(value, str | list | dict):
            return values.dumps(value)
        return '"' + self._guard(values.text_of(value)).replace('"', '""') + '"'

    def _guard(self, text: str) -> str:
        if not formulas.needs_guard(text):
            return text
        if not self._has_told_of_guards:
            self._has_told_of_guards = True
            log.info(
                "Text that a spreadsheet would run, such as one that begins with +, gets"
                " an apostrophe in front; --exact writes it as it is."
            )
        return f"'{text}"

    def _finish(self) -> None:
        for table in self.state.tables:
            path, columns = self._file(self._file_name(table["name"])), table["columns"]
            if not path.exists():
                continue
            with path.open("rb") as old:
                if old.readline() == _header(columns):
                    continue
            with replacing_output(path) as new, path.open("rb") as old:
                old.readline()
                new.write(_header(columns))
                new.writelines(_pad(old, len(columns)))


class ExactCsv(Csv):
    """Writes CSV for programs, in which no text is changed for a spreadsheet's sake."""

    def _guard(self, text: str) -> str:
        return text


def _header(columns: Iterable[str]) -> bytes:
    # Column names are identifiers, so they need no quotes.
    return f"{','.join(columns)}\r\n".encode()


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
