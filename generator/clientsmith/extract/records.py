"""The records of `--each`: read and checked once, and kept on disk for every pass."""

import hashlib
import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.job import AnyPath, Children
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.schema.json_data import MISSING, find

Record = dict[str, Any]
_ONE_A_LINE = "JSON Lines has one whole object on each line"


@contextmanager
def at_line(path: AnyPath, number: int) -> Iterator[None]:
    """Put a file's name and a line number in front of an InputError raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from None


def value_at(record: Record, place: str, *, nullable: bool = False) -> Any:
    """Return a record's field, or raise InputError if it is missing or wrongly null."""
    value = find(record, place)
    if value is MISSING:
        raise InputError(f"it has no field {place!r}{did_you_mean(place, record)}")
    if value is None and not nullable:
        raise InputError(f"its field {place!r} is null")
    return value


def _read(path: AnyPath) -> Iterator[tuple[int, Record]]:
    is_stdin = os.fspath(path) == "-"
    source = sys.stdin.fileno() if is_stdin else path
    # Bytes that are not UTF-8 pass here, to be reported with their line.
    with open(
        source, encoding="utf-8-sig", errors="surrogateescape", closefd=not is_stdin
    ) as file:
        for number, line in enumerate(file, 1):
            if text := line.lstrip("\ufeff").strip():
                with at_line(path, number):
                    record = _parse(text)
                yield number, record


def _parse(text: str) -> Record:
    try:
        if b"\0" in text.encode():
            raise UnicodeError
        record = values.loads_strict(text)
    except UnicodeError:
        raise InputError("this is not UTF-8 text. Save the file as UTF-8.") from None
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


class Records:
    """The records of a file, copied to a database so that they can be read many times.

    A pipe can be read only once, and a file may change while a run lasts.
    """

    def __init__(self, store: sqlite3.Connection, path: AnyPath) -> None:
        self._store, self._path = store, path
        self._children: Children | None = None
        store.execute("CREATE TABLE records (line INTEGER PRIMARY KEY, json, key)")
        content = hashlib.sha256()
        for number, record in _read(path):
            text = values.dumps(record)
            content.update(text.encode())
            store.execute("INSERT INTO records VALUES (?, ?, NULL)", (number, text))
        self._content = content

    @property
    def digest(self) -> str:
        """A hash of the records and their children."""
        return self._content.hexdigest()

    def nest(self, children: Children) -> None:
        """Read the children, and nest them in their parents from now on."""
        run = self._store.execute
        run("CREATE TABLE children (line INTEGER PRIMARY KEY, json, key)")
        for number, child in _read(children.path):
            with at_line(children.path, number):
                row = number, values.dumps(child), _key(child, children.key)
            self._content.update(row[1].encode())
            run("INSERT INTO children VALUES (?, ?, ?)", row)
        for number, record in self:
            with at_line(self._path, number):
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
            with at_line(children.path, orphan):
                raise InputError(
                    f"no record of {self._path} has this {children.key} as its"
                    f" {children.parent_key}, so it would not be sent"
                )
        self._children = children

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
