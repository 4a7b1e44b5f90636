"""Keeping the caller's arguments in force where a next URL leaves them out.

A cursor often holds them, so their absence proves nothing. A number or a row's key
cannot hold them.
"""

from __future__ import annotations

import base64
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..base.urls import field_name, field_value, query_items
from . import vocabulary as words
from .draft import Draft
from .protocol import Next
from .rules import is_time
from .vocabulary import is_named, plain_name

_LOWER_BOUNDS = "(since|min)(id)?"
_UPPER_BOUNDS = "max(id)?"
_BOUNDS = f"{_LOWER_BOUNDS}|{_UPPER_BOUNDS}|{words.AFTER_IDS}|after|(last|from)(id)?"
_POSITIONS = f"{words.COUNTERS}|{_BOUNDS}|{words.TOKENS_IN}"
# A shorter cursor can neither hide a filter, nor name a search that the server keeps.
_SHORTEST_HANDLE = 12


class Filters:
    """The query fields of a call that select its rows."""

    def __init__(self, fields: Sequence[str]) -> None:
        self._given = fields

    def restore(self, request: Next, draft: Draft) -> Next:
        """Return a next request with the filters that its URL lacks, where that is safe.

        Where it is not, and they are surely lost, add a problem to the draft.
        """
        present = dict(query_items(request.url or ""))
        given = {(field_name(field), field_value(field)) for field in self._given}
        added = {
            name: value
            for name, value in present.items()
            if (name, value) not in given and not is_named(name, words.SIZES)
        }
        dropped = self._find_dropped(present, added, draft.rules.is_backwards)
        if not dropped or not draft.rules.built_in:
            return request
        keys = set(map(str, draft.keyed.keys))
        names = [n for n in map(field_name, dropped) if not is_named(n, words.SIZES)]
        if bound := next(filter(_is_backward_bound, dropped), None):
            draft.problems.append(
                f"the next URL drops {field_name(bound)} and goes forwards; to read the"
                " earlier pages, use .backwards()"
            )
        elif self._may_restore(dropped, added, keys, draft):
            return replace(request, url="&".join([request.url or "", *dropped]))
        elif names and added and not _may_hold(added, dropped, keys):
            draft.problems.append(
                f"the next URL drops {', '.join(names)}, so later rows may not match"
            )
        elif draft.view.pages == 1:
            draft.obeyed = [name for name in names if self._is_obeyed(name, draft)]
        return request

    def _may_restore(
        self, dropped: list[str], added: dict[str, str], keys: set[str], draft: Draft
    ) -> bool:
        """Return whether a next URL holds a plain position, with which the filters fit."""
        positions = {n: v for n, v in added.items() if is_named(n, _POSITIONS)}
        others = {n: v for n, v in added.items() if n not in positions}
        is_plain = all(value in keys or value.isdigit() for value in positions.values())
        if not positions or not is_plain or _may_hold(others, dropped, keys):
            return False
        if all(is_named(name, words.COUNTERS) for name in positions):
            return True
        # Beside a bound, an argument may be another way to say where to start.
        return all(is_named(name, _BOUNDS) for name in positions) and all(
            is_named(name, f"{_BOUNDS}|{words.SIZES}") or self._is_obeyed(name, draft)
            for name in map(field_name, dropped)
        )

    def _find_dropped(
        self, present: Collection[str], added: Collection[str], is_backwards: bool
    ) -> list[str]:
        has_size = any(is_named(name, words.SIZES) for name in present)
        goes_down = any(is_named(name, _UPPER_BOUNDS) for name in added)
        goes_up = any(is_named(name, f"{_LOWER_BOUNDS}|after(id)?") for name in added)

        def is_replaced(name: str, value: str) -> bool:
            """Return whether a field only says where to start."""
            is_far_end = (goes_down and is_named(name, _LOWER_BOUNDS)) or (
                goes_up and is_named(name, _UPPER_BOUNDS)
            )
            return is_named(name, _POSITIONS) and not (is_time(value) or is_far_end)

        return [
            field
            for field in self._given
            if (name := field_name(field)) not in present
            and not is_replaced(name, field_value(field))
            and not (is_named(name, words.SIZES) and has_size)
            and not (is_backwards and _is_backward_bound(field))
        ]

    def _is_obeyed(self, name: str, draft: Draft) -> bool:
        """Return whether the rows have a field for a filter, and all match it."""
        wanted = {field_value(f).lower() for f in self._given if field_name(f) == name}
        found = _values_of(draft.view.items, name)
        return bool(found) and found <= wanted

    def check_rows(self, draft: Draft) -> Iterator[str]:
        """Yield a problem if rows break a dropped filter that the first page obeyed."""
        for name in draft.before.obeyed:
            if _values_of(draft.view.items, name) and not self._is_obeyed(name, draft):
                yield f"the next URL dropped {name}, and the rows no longer match it"


def _may_hold(added: dict[str, str], dropped: list[str], keys: set[str]) -> bool:
    """Return whether what a next URL adds to the query may stand for the filters."""
    names = [plain_name(field_name(field)) for field in dropped]
    values = [value for value in map(field_value, dropped) if len(value) > 2]
    return any(
        (len(value) >= _SHORTEST_HANDLE and value not in keys)
        or any(len(each) > 2 and each in plain_name(name) for each in names)
        or any(each in value + _decoded(value) for each in values)
        for name, value in added.items()
    )


def _decoded(token: str) -> str:
    try:
        return base64.urlsafe_b64decode(f"{token}==").decode(errors="replace")
    except ValueError:
        return ""


def _is_backward_bound(field: str) -> bool:
    is_bound = is_named(field_name(field), words.BEFORE_BOUNDS)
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
