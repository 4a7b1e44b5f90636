"""A page on its way from the server to the caller, and the positions in and after it.

A row is an entry of a page as the server sent it. An item is a row that is delivered
to the caller, as a model if the spec has one.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..base.lazy import cached_property
from ..errors import PaginationError
from ..messages.response import AnyResponse
from ..schema.shapes import Shape
from .checkpoints import Position
from .envelope import Envelope
from .identity import KeyedRows
from .paths import steps_of
from .protocol import Fetched, Next, is_same_request
from .rules import Rules

LAST_ROWS_KEPT = 8
"""How many of the last rows a checkpoint knows, in case that some are deleted."""


@dataclass
class Draft:
    """A fetched page, which the steps of a walk fill in."""

    rules: Rules
    before: Position
    """The position that asked for the page."""
    request: Next
    response: AnyResponse
    keyed: KeyedRows
    row_shape: Shape
    read_plain_rows: Callable[[], list[Any]]
    total: int | None = None
    """The total that the page states."""
    is_first_again: bool = False
    """Whether this is the first page again, as the style said that it might be."""
    skip: int = 0
    """How many of the first rows were delivered before."""
    items: list[Any] = field(default_factory=list)
    row_indexes: list[int] = field(default_factory=list)
    """The index of each item's row."""
    is_cut_short: bool = False
    """Whether the limit on items was reached before the last row."""
    error: PaginationError | None = None
    """Why there is no next request. It is raised after the page's rows, which are good."""
    obeyed: list[str] = field(default_factory=list)
    """See `Position.obeyed`."""
    problems: list[str] = field(default_factory=list)
    """What to warn of."""

    @property
    def count(self) -> int:
        """The number of rows."""
        return len(self.keyed.rows)

    @cached_property
    def is_by_position(self) -> bool:
        """Whether the page was asked for by a count, which shifts as rows change."""
        return self.rules.is_by_position(self.request)

    @cached_property
    def as_received(self) -> Fetched:
        """The page for a style to read, if all of its rows are new."""
        before = self.before
        return Fetched(
            self.response,
            self.count,
            None if before.seen is None else before.seen + self.count,
            before.pages + 1,
            # A reference to the draft would keep its rows until a garbage collection.
            partial(self.rules.sent_value, self.request),
            self.read_plain_rows,
        )

    @cached_property
    def view(self) -> Fetched:
        """The page for a style to read, once `skip` is known."""
        page = self.as_received
        if self.is_first_again:
            # A repeated first page may have another size, so the count starts again.
            seen = None if page.seen is None else page.count
            return replace(page, seen=seen, pages=self.before.pages)
        if page.seen and self.skip and not (self.before.skip or self.is_by_position):
            # Rows that a pointer includes twice take up only one place.
            return replace(page, seen=page.seen - self.skip)
        return page

    @cached_property
    def envelope(self) -> Envelope:
        """What the response says beside its rows."""
        items = self.rules.style.items
        body = self.as_received.data if steps_of(items) else None
        return Envelope(body, self.response.headers, items)

    def position_at(self, skip: int) -> Position:
        """Return the position after the page's first `skip` rows."""
        last_rows = self._last_rows(skip)
        marks = [*self.keyed.marks(0, 1), *last_rows[-1:]] if skip else []
        return replace(self.before, skip=skip, marks=marks, last_rows=last_rows)

    def position_after(self) -> Position:
        """Return the counts after the whole page, as yet without the next request."""
        before, count = self.before, self.count
        # An unnumbered first page may have another size than the numbered ones.
        sizes = (
            [count] if self.is_first_again else [count, before.longest, before.shortest]
        )
        return replace(
            before,
            request=None,
            # After a resume, the page may have fewer rows than were delivered from it.
            skip=max(0, self.skip - count),
            seen=self.view.seen,
            pages=self.view.pages,
            marks=(),
            longest=max(sizes),
            shortest=min(filter(None, sizes), default=0),
            previous_count=count,
            ending="",
        )

    def with_next(self, after: Position, request: Next) -> Position:
        """Add the next request to a position, with what it needs to know these rows."""
        before, page = self.before, self.keyed
        first_rows = [] if self.is_first_again else list(before.first_rows)
        return replace(
            after,
            request=request,
            page_before=page.digest,
            row_before="".join(page.marks(0, 1)) if page.has_sure_keys else "",
            last_rows=self._last_rows(self.count),
            first_rows=first_rows + page.marks(0, 2 - len(first_rows)),
            first_page=before.first_page or page.digest,
            obeyed=self.obeyed or before.obeyed,
            is_scroll=before.is_scroll or is_same_request(request, self.request),
        )

    def _last_rows(self, end: int) -> list[str]:
        """Return the marks of the last rows delivered, up to a row of this page."""
        new = self.keyed.marks(max(self.skip, end - LAST_ROWS_KEPT), end)
        return [*self.before.last_rows, *new][-LAST_ROWS_KEPT:]
