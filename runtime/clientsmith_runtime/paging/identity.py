"""Telling one row from another, by its key or else by its content."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

from ..base.lazy import cached_property
from ..schema.json_data import MISSING, KeyPath, to_json_data
from .checkpoints import digest
from .paths import select
from .vocabulary import is_named, stems_of

_OWN_KEYS = "id|uuid|guid|sysid"
_ANY_KEY = re.compile(r"(?i:(^|[^a-z])(id|uid|gid|sid|arn))$|[a-z](Id|ID|Sid|Arn)$")


class Trust(IntEnum):
    """How surely two rows with the same key are the same row."""

    NONE = 0
    LABEL = 1
    """The key is just a field that differs from row to row, such as a name."""
    POSSIBLE = 2
    """The key may be another record's, as `userId` is in an order."""
    LIKELY = 3
    STATED = 4


@dataclass(frozen=True)
class KeyedRows:
    """A page's rows, with their keys if each row has a different one."""

    rows: list[Any]
    keys: Sequence[Any] = ()
    trust: Trust = Trust.NONE
    label: str | None = None
    """For rows without a sure key, a field other than an id that tells them apart."""

    @property
    def has_sure_keys(self) -> bool:
        """Whether the keys alone identify the rows."""
        return self.trust >= Trust.LIKELY

    @cached_property
    def digest(self) -> str:
        """A digest by which to recognize the page if it comes again."""
        # Keys are preferred, because other fields may change between requests.
        return digest(self.keys) if self.has_sure_keys else self.content_digest

    @property
    def content_digest(self) -> str:
        """A digest of all that is in the rows, or "" if there are none."""
        return digest(self.plain_rows) if self.rows else ""

    @cached_property
    def identities(self) -> Sequence[Any]:
        """A value for each row that no other row has, or none if rows may be equal."""
        if self.has_sure_keys or not self.keys:
            return self.keys
        return [hash(repr(row)) for row in self.plain_rows]

    @cached_property
    def plain_rows(self) -> list[Any]:
        """The rows as JSON data, even if they are models."""
        return list(map(to_json_data, self.rows))

    def marks(self, start: int = 0, end: int | None = None) -> list[str]:
        """Return a mark for each row of a range, by which `is_same_row` knows it again.

        A mark is the digest of a sure key. Without one, it is the digest of the content,
        and after a colon that of the doubtful key, in case that a field changes.
        """
        keys = list(map(digest, self.keys[start:end]))
        if self.has_sure_keys:
            return keys
        contents = list(map(digest, self.plain_rows[start:end]))
        # Any field tells apart the rows of a page that has only one.
        if not keys or (self.trust is Trust.LABEL and len(self.rows) == 1):
            return contents
        return list(map(":".join, zip(contents, keys, strict=True)))


def is_same_row(mark: str, other: str) -> bool:
    """Return whether two marks have the same content or the same key."""
    return not set(mark.split(":")).isdisjoint(other.split(":"))


def content_of(mark: str) -> str:
    """Return the part of a mark that surely is the same for no other row."""
    return mark.partition(":")[0]


def field_of(row: Any, name: str | None) -> Any:
    """Return a field of a row or of a model, or None."""
    return (row if isinstance(row, dict) else getattr(row, "__dict__", {})).get(
        name or ""
    )


def with_stated_key(rows: list[Any], paths: Sequence[KeyPath]) -> KeyedRows:
    """Return plain rows with the key at `paths`, or with none if it does not fit them."""
    columns = [[select(row, path) for row in rows] for path in paths]
    if any(value is MISSING or value is None for value in columns[0]):
        return KeyedRows(rows)
    keys = _unique_keys([[_hashable(value) for value in column] for column in columns])
    return KeyedRows(rows, keys, Trust.STATED if keys else Trust.NONE)


def with_inferred_key(rows: list[Any], noun: frozenset[str]) -> KeyedRows:
    """Return rows or models with the key that their fields suggest, if any.

    `noun` has the stems of what the call lists.
    """
    records = [r if isinstance(r, dict) else getattr(r, "__dict__", {}) for r in rows]
    names = tuple(records[0]) if records else ()
    own, ids = key_names(names, noun)

    def column(name: str) -> list[Any]:
        return [each.get(name) for each in records]

    for values in filter(_holds_keys, map(column, own)):
        if keys := _unique_keys([values]):
            return KeyedRows(rows, keys, Trust.LIKELY)
    label = next((n for n in names if n not in ids and _holds_labels(column(n))), None)
    if keys := _unique_keys(list(filter(_holds_keys, map(column, ids)))):
        return KeyedRows(rows, keys, Trust.POSSIBLE, label)
    return (
        KeyedRows(rows, column(label), Trust.LABEL, label) if label else KeyedRows(rows)
    )


@lru_cache(maxsize=64)
def key_names(
    names: tuple[str, ...], noun: frozenset[str]
) -> tuple[list[str], list[str]]:
    """Return the names that may be a row's own key, best first, and those of all ids."""
    ids = [name for name in names if _ANY_KEY.search(name)]
    own = sorted((n for n in names if is_named(n, _OWN_KEYS)), key=lambda n: n != "id")
    return own + [name for name in ids if noun and stems_of(name) - {"id"} == noun], ids


def _holds_keys(column: Collection[Any]) -> bool:
    return set(map(type, column)) <= {str, int}


def _holds_labels(column: list[Any]) -> bool:
    # A URL with a query may be signed anew for each request.
    is_stable = set(map(type, column)) <= {str, int, float} and "?" not in str(
        column[0]
    )
    return is_stable and len(set(column)) == len(column)


def _hashable(value: Any) -> Any:
    if value is MISSING:
        return None
    return digest(value) if isinstance(value, list | dict) else value


def _unique_keys(columns: list[list[Any]]) -> list[Any]:
    """Return the key that the columns give each row, or none if two are the same."""
    keys = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
    return keys if len(set(keys)) == len(keys) else []
