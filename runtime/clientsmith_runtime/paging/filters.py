"""Keeping the caller's arguments in force where a next URL leaves them out.

A cursor often holds them, so their absence proves nothing. A number or a row's key
cannot hold them.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from ..base.urls import field_name, field_value, query_fields, query_items
from . import vocabulary as words
from .protocol import Fetched
from .rules import is_time
from .styles import whole_number
from .vocabulary import is_named, plain_name

_PLAIN_POSITIONS = (
    f"{words.PAGE_NUMBERS}|{words.OFFSETS}|{words.LOOSE_OFFSETS}|{words.AFTER_IDS}"
    "|after|(since|max|min|last|from)(id)?"
)
_POSITIONS = f"{_PLAIN_POSITIONS}|{words.TOKENS_IN}"


class Filters:
    """The query fields of a call that select its rows."""

    def __init__(self, fields: Sequence[str], is_backwards: bool) -> None:
        self._given, self._is_backwards = fields, is_backwards
        self._dropped: list[str] = []
        self._obeyed: dict[str, str] = {}

    def restore(self, url: str, keys: Collection[Any]) -> tuple[str, str | None]:
        """Return a next URL with the filters that it lacks, or else with a problem."""
        present = dict(query_items(url))
        has_size = any(is_named(name, words.SIZES) for name in present)
        self._dropped = dropped = [
            field
            for field in self._given
            if (name := field_name(field)) not in present
            and not (is_named(name, _POSITIONS) and not is_time(field_value(field)))
            and not (is_named(name, words.SIZES) and has_size)
            and not (is_named(name, words.BACKWARD) and self._is_backwards)
        ]
        if not dropped:
            return url, None
        for field in dropped:
            if _is_backward_bound(field):
                return url, (
                    f"the next URL drops {field_name(field)} and goes forwards; to read"
                    " the earlier pages, use .backwards()"
                )
        given = {(field_name(field), field_value(field)) for field in self._given}
        added = [
            (name, value)
            for name, value in present.items()
            if (name, value) not in given and not is_named(name, words.SIZES)
        ]
        texts = set(map(str, keys))
        if not added or any(
            whole_number(v) is None and v not in texts for _, v in added
        ):
            return url, None
        if all(is_named(name, _PLAIN_POSITIONS) for name, _ in added):
            self._dropped = []
            return "&".join([url, *dropped]) if query_fields(url) else url, None
        names = [n for n in map(field_name, dropped) if not is_named(n, words.SIZES)]
        # A longer number may be the handle of a search that the server keeps.
        is_position = all(is_named(n, _POSITIONS) and len(v) < 8 for n, v in added)
        problem = f"the next URL drops {', '.join(names)}, so later rows may not match"
        return url, problem if names and is_position else None

    def check_rows(self, page: Fetched) -> Iterator[str]:
        """Yield a problem if rows break a dropped filter that earlier rows obeyed."""
        for name, value in self._obeyed.items():
            if _values_of(page.items, name) - {value}:
                yield f"the next URL dropped {name}, and the rows no longer match it"

    def note_rows(self, page: Fetched) -> None:
        """Record which of the filters that `restore` could not add the rows obey."""
        names = list(map(field_name, self._dropped))
        for name, field in zip(names, self._dropped, strict=True):
            value = field_value(field).lower()
            # With several values, a filter allows any of them.
            is_new = names.count(name) == 1 and page.pages == 1
            if is_new and _values_of(page.items, name) == {value}:
                self._obeyed[name] = value


def _is_backward_bound(field: str) -> bool:
    is_bound = is_named(field_name(field), f"{words.BEFORE_IDS}|.*before(cursor|token)")
    return is_bound and not is_time(field_value(field))


def _values_of(rows: list[Any], name: str) -> set[str]:
    """Return the values that the rows have in the field of a filter's name."""
    return {
        str(value).lower()
        for row in rows
        if isinstance(row, dict)
        for key, value in row.items()
        if plain_name(key) == plain_name(name)
    }
