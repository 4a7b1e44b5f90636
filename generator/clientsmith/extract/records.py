"""The records of `--each`: read and checked once, and kept on disk for every pass."""

import hashlib
import sqlite3
from collections.abc import Collection, Iterator
from itertools import islice
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.job import AnyPath, Children
from clientsmith.extract.record_files import Record, RecordFile, without_empty_cells
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.schema.json_data import MISSING, find

_FIELDS_SHOWN = 8


def value_at(record: Record, place: str, *, nullable: bool = False) -> Any:
    """Return a record's field, or raise InputError if it is missing or wrongly null."""
    value = find(record, place)
    if value is MISSING:
        raise InputError(f"it has no field {place!r}{hint_at_fields(place, record)}")
    if value is None and not nullable:
        raise InputError(f"its field {place!r} is null or an empty cell")
    return value


def hint_at_fields(wanted: str, fields: Collection[str]) -> str:
    """Return the end of a message about a missing field: a similar one, or the first few."""
    if hint := did_you_mean(wanted, fields):
        return hint
    shown = ", ".join(f"{field!r:.40}" for field in islice(fields, _FIELDS_SHOWN))
    more = " and more" * (len(fields) > _FIELDS_SHOWN)
    return f". It has {shown}{more}." if fields else ""


class Records:
    """The records of a file, copied to a database so that they can be read many times.

    A pipe can be read only once, and a file may change while a run lasts.
    """

    def __init__(self, store: sqlite3.Connection, path: AnyPath) -> None:
        self._store, self.file = store, RecordFile(path)
        self._children: Children | None = None
        store.execute("CREATE TABLE records (line INTEGER PRIMARY KEY, json, key)")
        content = hashlib.sha256()
        for number, record in self.file:
            text = values.dumps(record)
            content.update(text.encode())
            store.execute("INSERT INTO records VALUES (?, ?, NULL)", (number, text))
        self._content = content
        self.has_csv = self.file.is_csv
        """Whether some values are text only because CSV has no other type."""

    @property
    def digest(self) -> str:
        """A hash of the records and their children."""
        return self._content.hexdigest()

    def nest(self, children: Children) -> None:
        """Read the children, and nest them in their parents from now on."""
        run = self._store.execute
        run("CREATE TABLE children (line INTEGER PRIMARY KEY, json, key)")
        file = RecordFile(children.path)
        for number, child in file:
            with file.at(number):
                body = without_empty_cells(child) if file.is_csv else child
                row = number, values.dumps(body), _key(child, children.key)
            self._content.update(row[1].encode())
            run("INSERT INTO children VALUES (?, ?, ?)", row)
        for number, record in self:
            with self.file.at(number):
                if children.into in record:
                    raise InputError(
                        f"it has a field {children.into!r} already; choose another"
                        " with --nest"
                    )
                key = _key(record, children.parent_key)
            run("UPDATE records SET key = ? WHERE line = ?", (key, number))
        run("CREATE INDEX by_key ON children (key)")
        (orphan,) = run(
            "SELECT min(line) FROM children WHERE key NOT IN (SELECT key FROM records)"
        ).fetchone()
        if orphan:
            with file.at(orphan):
                raise InputError(
                    f"no record of {self.file.path} has this {children.key} as its"
                    f" {children.parent_key}, so it would not be sent"
                )
        self._children = children
        self.has_csv |= file.is_csv

    def __iter__(self) -> Iterator[tuple[int, Record]]:
        run = self._store.execute
        for number, text, key in run("SELECT * FROM records ORDER BY line"):
            record = values.loads(text)
            if self._children:
                children = run(
                    "SELECT json FROM children WHERE key = ? ORDER BY line", [key]
                )
                record[self._children.into] = [
                    values.loads(each) for (each,) in children
                ]
            yield number, record


def _key(record: Record, place: str) -> str:
    """Return a join key that is the same for 7 and "7", as exports often differ there."""
    return values.dumps(values.text_of(values.as_key(value_at(record, place))))
