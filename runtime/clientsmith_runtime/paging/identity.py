"""Telling one row from another, by its key or else by all of its content."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from typing import Any

from ..schema.json_data import MISSING, KeyPath, to_json_data
from .checkpoints import digest
from .paths import select
from .vocabulary import is_named, stems_of

_OWN_KEYS = "id|uuid|guid|sysid"
_ANY_KEY = re.compile(r"(?i:(^|[^a-z])(id|uid|gid|sid|arn))$|[a-z](Id|ID|Sid|Arn)$")


class Trust(IntEnum):
    """How surely two rows with the same key are the same row."""

    NONE = 0
    POSSIBLE = 1
    """The key may be another record's, as `userId` is in an order."""
    LIKELY = 2
    STATED = 3


@dataclass(frozen=True)
class KeyedRows:
    """A page's rows, with their keys if each row has a different one."""

    rows: list[Any]
    keys: Sequence[Any] = ()
    trust: Trust = Trust.NONE

    @cached_property
    def digest(self) -> str:
        """A digest by which to recognize the page if it comes again."""
        # Keys are preferred, because other fields may change between requests.
        return digest(self.keys) if self.trust > Trust.POSSIBLE else self.content_digest

    @property
    def content_digest(self) -> str:
        """A digest of all that is in the rows, or "" if there are none."""
        return digest(to_json_data(self.rows)) if self.rows else ""

    def row_digests(self, start: int = 0, end: int | None = None) -> list[str]:
        """Return a digest for each row of a range, by which to find it again."""
        values = self.keys[start:end] or to_json_data(self.rows[start:end])
        return list(map(digest, values))


def with_stated_key(rows: list[Any], paths: Sequence[KeyPath]) -> KeyedRows:
    """Return plain rows with the key at `paths`, or with none if it does not fit them."""
    columns = [[select(row, path) for row in rows] for path in paths]
    if any(value is MISSING or value is None for value in columns[0]):
        return KeyedRows(rows)
    columns = [[_hashable(value) for value in column] for column in columns]
    return _if_unique(rows, columns, Trust.STATED) or KeyedRows(rows)


def with_inferred_key(rows: list[Any], subject: frozenset[str]) -> KeyedRows:
    """Return rows or models with the key that their field names suggest, if any."""
    records = [r if isinstance(r, dict) else getattr(r, "__dict__", {}) for r in rows]
    own, others = _key_names(tuple(records[0]) if records else (), subject)
    columns = {name: [each.get(name) for each in records] for name in own}
    for column in filter(_holds_keys, columns.values()):
        if keyed := _if_unique(rows, [column], Trust.LIKELY):
            return keyed
    parts = ([each.get(name) for each in records] for name in others)
    keyed = _if_unique(rows, list(filter(_holds_keys, parts)), Trust.POSSIBLE)
    return keyed or KeyedRows(rows)


@lru_cache(maxsize=64)
def _key_names(
    names: tuple[str, ...], subject: frozenset[str]
) -> tuple[list[str], list[str]]:
    """Return the names that may be a row's own key, best first, and all key-like ones."""
    keys = [name for name in names if _ANY_KEY.search(name)]
    own = sorted((n for n in names if is_named(n, _OWN_KEYS)), key=lambda n: n != "id")
    nouns = {name: stems_of(name) - {"id"} for name in keys}
    return own + [n for n in keys if nouns[n] and nouns[n] == subject], keys


def _holds_keys(column: Collection[Any]) -> bool:
    return set(map(type, column)) <= {str, int}


def _hashable(value: Any) -> Any:
    if value is MISSING:
        return None
    return digest(value) if isinstance(value, list | dict) else value


def _if_unique(
    rows: list[Any], columns: list[list[Any]], trust: Trust
) -> KeyedRows | None:
    keys = columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
    return (
        KeyedRows(rows, keys, trust) if rows and len(set(keys)) == len(rows) else None
    )
