"""Reading a file of records: JSON Lines, a JSON array or CSV, each perhaps in gzip."""

import csv
import gzip
import io
import json
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain
from typing import IO, Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import formulas, values
from clientsmith.extract.job import AnyPath
from clientsmith.extract.reporting import log

Record = dict[str, Any]
Numbered = Iterator[tuple[int, Record]]
_ONE_A_LINE = "JSON Lines has one whole object on each line"
_LONGEST_CELL = 2**31 - 1


@contextmanager
def _at(place: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


class RecordFile:
    """A file that can be read once. Its ending tells the format, or else its start."""

    def __init__(self, path: AnyPath) -> None:
        self.path = path
        self.is_csv = False
        """Whether every value is text, or None for an empty cell."""
        self._unit = "line"

    def at(self, number: int) -> AbstractContextManager[None]:
        """Return a context that puts a record's place in front of an InputError."""
        return _at(f"{self.path}, {self._unit} {number}")

    def __iter__(self) -> Numbered:
        """Yield each record with its line, or in an array with its position from 1."""
        try:
            # Bytes that are not UTF-8 pass here, to be reported with their line.
            with io.TextIOWrapper(
                self._open(), "utf-8-sig", "surrogateescape", ""
            ) as file:
                yield from self._read(self._lines_of(file))
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.path} is not a whole gzip file: {error}") from None

    def _open(self) -> IO[bytes] | gzip.GzipFile:
        name = os.fspath(self.path)
        if name == "-":
            return open(sys.stdin.fileno(), "rb", closefd=False)
        return gzip.open(name) if name.lower().endswith(".gz") else open(name, "rb")

    def _lines_of(self, file: IO[str]) -> Iterator[str]:
        for number, line in enumerate(file, 1):
            if found := re.search("[\0\udc80-\udcff]", line):
                cause = ", since it has a NUL byte" * (found[0] == "\0")
                with self.at(number):
                    raise InputError(
                        f"this is not UTF-8 text{cause}. Save the file as UTF-8."
                    )
            yield line

    def _read(self, lines: Iterator[str]) -> Numbered:
        head = []
        for line in lines:
            head.append(line)
            if line.strip():
                break
        start, lines = "".join(head).lstrip(), chain(head, lines)
        ending = os.fspath(self.path).lower().removesuffix(".gz").rpartition(".")[2]
        if ending in ("csv", "tsv"):
            return self._read_csv(lines, start)
        if start.startswith("["):
            return self._read_array(lines)
        if ending in ("json", "jsonl", "ndjson") or not re.match(r'"|[^\W\d]', start):
            return self._read_json_lines(lines)
        return self._read_unnamed_csv(lines, start)

    def _read_json_lines(self, lines: Iterable[str]) -> Numbered:
        for number, line in enumerate(lines, 1):
            if text := line.lstrip("\ufeff").strip():
                with self.at(number):
                    record = _parse_line(text)
                yield number, record

    def _read_array(self, lines: Iterable[str]) -> Numbered:
        try:
            items = values.loads_strict("".join(lines))
        except json.JSONDecodeError as error:
            with self.at(error.lineno):
                problem = f"{error.msg} (column {error.colno})"
                raise InputError(f"this is not one JSON array: {problem}.") from None
        except ValueError as error:
            raise InputError(f"{self.path}: {error}.") from None
        self._unit = "item"
        for number, item in enumerate(items, 1):
            if not isinstance(item, dict):
                with self.at(number):
                    raise InputError("this is not an object.")
            yield number, item

    def _read_unnamed_csv(self, lines: Iterable[str], header: str) -> Numbered:
        """Read CSV that only its start tells of, such as from a pipe."""
        records = self._read_csv(lines, header)
        # An error message piped in from another command would pass for a CSV header.
        if (first := next(records, None)) is None:
            raise InputError(f"{self.path} is neither JSON nor CSV with a record.")
        yield first
        yield from records

    def _read_csv(self, lines: Iterable[str], header: str) -> Numbered:
        self.is_csv = True
        rows = self._csv_rows(lines, header)
        number, cells = next(rows, (1, []))
        if not cells:
            raise InputError(
                f"{self.path} is empty, without even a line of column names."
            )
        names = [cell.strip() for cell in cells]
        if repeated := [name for name in names if name and names.count(name) > 1]:
            with self.at(number):
                raise InputError(f"the column {repeated[0]!r} is there twice.")
        # A data frame's index is a first column without a name, and is not data.
        unnamed = [index for index, name in enumerate(names) if index and not name]
        is_an_extract, restored = names[:1] == ["_row"], 0
        for number, cells in rows:
            if len(cells) < len(names) or any(cells[len(names) :]):
                with self.at(number):
                    raise InputError(
                        f"it has {len(cells)} cells, and the header has {len(names)}."
                        " The first line must name the columns."
                    )
            if lost := [index + 1 for index in unnamed if cells[index].strip()]:
                with self.at(number):
                    raise InputError(
                        f"it has a value in column {lost[0]}, which has no name. The"
                        " first line must name the columns."
                    )
            if is_an_extract:
                restored += sum(map(formulas.is_guarded, cells))
                cells = list(map(formulas.unguard, cells))
            pairs = zip(names, cells, strict=False)
            yield number, {name: cell or None for name, cell in pairs if name}
        if restored:
            log.info(
                "%s is from `extract`, so its apostrophes for spreadsheets were taken off.",
                self.path,
            )

    def _csv_rows(
        self, lines: Iterable[str], header: str
    ) -> Iterator[tuple[int, list[str]]]:
        """Yield each row that is not empty, with the line that it starts on."""
        marks = re.sub(r'"[^"]*"', "", header)
        delimiter = max(",;\t|", key=marks.count)
        # Excel's line that names the delimiter stands above the header.
        preamble = ["sep=", ""] if header.rstrip("\r\n") == f"sep={delimiter}" else None
        # A space after the header's delimiters shows that such spaces are not data.
        is_spaced = f"{delimiter} " in marks
        reader = csv.reader(
            lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True
        )
        number, usual_limit = 1, csv.field_size_limit(_LONGEST_CELL)
        try:
            for cells in reader:
                if any(map(str.strip, cells)) and cells != preamble:
                    yield number, cells
                number = reader.line_num + 1
        except csv.Error as error:
            with self.at(number):
                raise InputError(f"this is not CSV: {error}.") from None
        finally:
            csv.field_size_limit(usual_limit)


def without_empty_cells(record: Record) -> Record:
    """Return a record of CSV as a body, in which a null could erase a value."""
    return {name: value for name, value in record.items() if value is not None}


def _parse_line(text: str) -> Record:
    try:
        record = values.loads_strict(text)
    except json.JSONDecodeError as error:
        problem = f"{error.msg} (column {error.colno})"
        hint = _hint(text)
        raise InputError(f"this is not JSON: {problem}. {_ONE_A_LINE}{hint}.") from None
    except ValueError as error:
        raise InputError(f"{error}.") from None
    if not isinstance(record, dict):
        raise InputError(f"this is not an object. {_ONE_A_LINE}{_hint(text)}.")
    return record


def _hint(text: str) -> str:
    if text.startswith("["):
        return "; `jq -c '.[]'` makes that of an array"
    return "; `jq -c .` makes that of indented JSON" if text == "{" else ""
