"""Keeping the caller's arguments in force where a next URL leaves them out.

A cursor often holds them, so their absence proves nothing. A number or a row's key
cannot hold them.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..base.urls import field_name, field_value, query_items
from . import vocabulary as words
from .draft import Draft
from .protocol import Next
from .rules import is_time
from .vocabulary import is_named, plain_name

_PLAIN_POSITIONS = (
    f"{words.PAGE_NUMBERS}|{words.OFFSETS}|{words.LOOSE_OFFSETS}|{words.AFTER_IDS}"
    "|after|(since|max|min|last|from)(id)?"
)
_POSITIONS = f"{_PLAIN_POSITIONS}|{words.TOKENS_IN}"


class Filters:
    """The query fields of a call that select its rows."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._given = fields
        self._obeyed: dict[str, str] = {}
        """The filters that a cursor must now carry, and that the first page obeyed."""

    def restore(self, request: Next, draft: Draft) -> Next:
        """Return a next request with the filters that its URL lacks, where that is safe.

        Where it is not, and they are surely lost, add a problem to the draft.
        """
        present = dict(query_items(request.url or ""))
        dropped = self._find_dropped(present, draft.rules.is_backwards)
        if not dropped or not draft.rules.built_in:
            return request
        given = {(field_name(field), field_value(field)) for field in self._given}
        added = {
            name: value
            for name, value in present.items()
            if (name, value) not in given and not is_named(name, words.SIZES)
        }
        keys = set(map(str, draft.page.keys))
        is_plain = added and all(
            # A longer number may be the handle of a search that the server keeps.
            is_named(name, _POSITIONS)
            and (value in keys or re.fullmatch(r"\d{1,7}", value))
            for name, value in added.items()
        )
        names = [n for n in map(field_name, dropped) if not is_named(n, words.SIZES)]
        if bound := next(filter(_is_backward_bound, dropped), None):
            draft.problems.append(
                f"the next URL drops {field_name(bound)} and goes forwards; to read the"
                " earlier pages, use .backwards()"
            )
        elif is_plain and all(is_named(name, _PLAIN_POSITIONS) for name in added):
            return replace(request, url="&".join([request.url or "", *dropped]))
        elif is_plain and names:
            draft.problems.append(
                f"the next URL drops {', '.join(names)}, so later rows may not match"
            )
        elif draft.view.pages == 1:
            self._note_obeyed(dropped, draft)
        return request

    def _find_dropped(self, present: Collection[str], is_backwards: bool) -> list[str]:
        has_size = any(is_named(name, words.SIZES) for name in present)
        return [
            field
            for field in self._given
            if (name := field_name(field)) not in present
            and not (is_named(name, _POSITIONS) and not is_time(field_value(field)))
            and not (is_named(name, words.SIZES) and has_size)
            and not (is_backwards and _is_backward_bound(field))
        ]

    def _note_obeyed(self, dropped: list[str], draft: Draft) -> None:
        names = list(map(field_name, dropped))
        for name, field in zip(names, dropped, strict=True):
            value = field_value(field).lower()
            # With several values, a filter allows any of them.
            if names.count(name) == 1 and _values_of(draft.view.items, name) == {value}:
                self._obeyed[name] = value

    def check_rows(self, draft: Draft) -> Iterator[str]:
        """Yield a problem if rows break a dropped filter that the first page obeyed."""
        for name, value in self._obeyed.items():
            if _values_of(draft.view.items, name) - {value}:
                yield f"the next URL dropped {name}, and the rows no longer match it"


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
