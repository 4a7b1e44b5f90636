"""Guessing the requests for later pages, where each is the one before plus a number."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from ..base.urls import (
    field_name,
    field_value,
    query_fields,
    with_query_fields,
    without_query,
)
from .checkpoints import Position
from .draft import Draft
from .links import find_link
from .protocol import Next
from .rules import Rules
from .styles import PageNumber, whole_number


class Step(NamedTuple):
    """The offset or page number that grows from one request to the next, and by how much."""

    parameter: str
    size: int

    def number_in(self, request: Next) -> int | None:
        """Return the offset or the page number that a request asks for."""
        return whole_number(_values_of(request).get(self.parameter))

    def after(self, request: Next) -> Next:
        """Return the request that is one step further on, and otherwise the same."""
        number = (self.number_in(request) or 0) + self.size
        if self.parameter in request.values:
            is_text = isinstance(request.values[self.parameter], str)
            value = str(number) if is_text else number
            return replace(request, values={**request.values, self.parameter: value})
        url = request.url or ""
        fields = [
            f"{f.partition('=')[0]}={number}" if field_name(f) == self.parameter else f
            for f in query_fields(url)
        ]
        return replace(request, url=with_query_fields(url, fields))


def _values_of(request: Next) -> dict[str, Any]:
    fields = query_fields(request.url or "")
    return {field_name(f): field_value(f) for f in fields} | dict(request.values)


def find_step(request: Next, following: Next, rules: Rules) -> Step | None:
    """Return how `following` differs from `request`, if only by a count that has grown."""
    old, new = _values_of(request), _values_of(following)
    changed = [name for name in old | new if old.get(name) != new.get(name)]
    paths = {without_query(each.url or "") for each in (request, following)}
    if len(changed) != 1 or len(paths) != 1 or not rules.is_by_position(following):
        return None
    [name] = changed
    first, second = whole_number(old.get(name)), whole_number(new.get(name))
    if first is None or second is None or second <= first:
        return None
    # A cursor that happens to be a number is not ours to make up.
    is_count = rules.is_by_position(Next({name: second}))
    return Step(name, second - first) if is_count else None


def count_pages_left(draft: Draft, after: Position, step: Step) -> int | None:
    """Return how many pages follow this one, if the server or the style says so."""
    style, counts = draft.rules.style, list[int]()
    if after.seen is not None:
        if after.total is not None and after.seen <= after.total and after.longest:
            counts.append(-((after.seen - after.total) // after.longest))
        stated = draft.view.find(getattr(style, "total_pages", None))
        found = draft.envelope.total_pages()
        pages = whole_number(stated or (found and found.value))
        if pages and after.pages <= pages:
            counts.append(pages - after.pages)
    last_link = find_link(draft.response.headers, "last", draft.response.url)
    ends = [last_link and step.number_in(Next(url=last_link))]
    ends += [style.last] if isinstance(style, PageNumber) else []
    number = step.number_in(draft.request) or 0
    counts += [(end - number) // step.size for end in ends if isinstance(end, int)]
    return min(counts, default=None)
