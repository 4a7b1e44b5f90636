"""The loop that goes from page to page, for sync and async clients alike.

A row is an entry of a page as the server sent it. An item is a row that is delivered
to the caller, as a model if the spec has one.
"""

from __future__ import annotations

import warnings
from collections import deque
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..base.drivers import invoke
from ..calls.exchange import Exchange
from ..calls.session import Session
from ..errors import DriftError, PaginationError, PaginationWarning
from ..messages.drift import user_stacklevel
from ..messages.request import Request
from ..messages.response import AnyResponse, ApiError
from ..schema.json_data import split_path
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape, ValidationContext
from .checkpoints import Position, digest, dump_checkpoint, load_checkpoint
from .page import Page, Plan
from .protocol import Fetched, Next
from .requests import PageRequests, secrets_of
from .rows import NamedPaginationError, ids_of, page_digest, read_plain_rows, read_rows
from .rules import rules_for
from .styles import whole_number

_MAX_RECENT_DIGESTS = 1000
_MAX_EMPTY_PAGES = 1000
_OUT_OF_RANGE_STATUSES = (400, 404, 416, 422)


class _LoopDetector:
    """A set of digests that stays small, and yet catches a loop of any length.

    It holds the latest digests. It also keeps the 1st, 2nd, 4th, 8th and so on for good,
    and one of those is sure to come round again in a long loop.
    """

    def __init__(self) -> None:
        self._recent: deque[str] = deque()
        self._digests: set[str] = set()
        self._count = 0

    def __contains__(self, value: str) -> bool:
        return value in self._digests

    def add(self, value: str) -> None:
        """Remember a digest, and forget an old one if there are too many."""
        self._count += 1
        self._digests.add(value)
        if self._count.bit_count() > 1:  # It is not a power of two.
            self._recent.append(value)
        if len(self._recent) > _MAX_RECENT_DIGESTS:
            self._digests.discard(self._recent.popleft())


class _PastLastPage(Exception):
    """A request that was only made to confirm the end has found no further page."""

    def __init__(self, response: AnyResponse) -> None:
        self.response = response


@dataclass(slots=True)
class _Draft:
    """A page on its way through the steps of `Walk._read_page`."""

    response: AnyResponse
    rows: list[Any]
    row_shape: Shape
    ids: list[Any]
    digest: str
    is_repeat: bool = False
    """Whether this is the previous page again, as the style said that it might be."""
    skip: int = 0
    """How many of the first rows were delivered before."""
    items: list[Any] = field(default_factory=list)
    row_indexes: list[int] = field(default_factory=list)
    """The index of each item's row."""
    is_cut_short: bool = False
    """Whether the limit on items was reached before the last row."""


class Walk:
    """Fetches the pages of one call in turn.

    A page that fails leaves `position` as it was, so the page can be asked for again.
    """

    def __init__(self, session: Session, plan: Plan) -> None:
        self._session, self._plan = session, plan
        self.rules = rules_for(plan.style)
        self._requests = PageRequests(session, plan.call)
        self._digests = self._requests.subject_digest(), self.rules.digest()
        self.position = self._first_position()
        self._secrets: set[str] = set()
        self._past_requests, self._past_pages = _LoopDetector(), _LoopDetector()
        self._pending_error: PaginationError | None = None
        self._item_count = self._request_count = self._empty_pages = 0
        self._total: int | None = None
        # These describe the latest page, for a checkpoint in the middle of it.
        self._page_start = self.position
        self._ids: list[Any] = []
        self._row_indexes: list[int] = []

    def _first_position(self) -> Position:
        if self._plan.checkpoint is not None:
            return load_checkpoint(self._plan.checkpoint, *self._digests)
        sent = {p: self._requests.sent_value(Next(), p) for p in self.rules.parameters}
        return self.rules.start(sent)

    def first_request(self) -> Request:
        """Return the unsigned request for the first page, without sending it."""
        return self._create_exchange(self.position.request or Next()).original

    def checkpoint(self, unread: int = 0) -> str:
        """Return a checkpoint that resumes with the latest page's last `unread` items."""
        position = self.position
        if unread:
            position = self._position_in_page(self._row_indexes[-unread])
        request = self._requests.without_secrets(position.request, self._secrets)
        return dump_checkpoint(replace(position, request=request), *self._digests)

    def _position_in_page(self, skip: int) -> Position:
        """Return the position after the first `skip` rows of the latest page."""
        ids = self._ids[:skip]
        marks = [digest(ids[0]), digest(ids[-1])] if ids else []
        return replace(self._page_start, skip=skip, marks=marks)

    async def next_page(self) -> Page[Any] | None:
        """Return the next page, or None at the end or at a limit."""
        plan = self._plan
        while (
            self.position.request
            and self._item_count != plan.items
            and self._request_count != plan.requests
        ):
            try:
                self._raise_if_stuck()
                if page := await self._read_page(self.position.request):
                    return page
            except NamedPaginationError as error:
                raise PaginationError(str(error)) from None
            except PaginationError as error:
                raise PaginationError(f"{plan.call.name}: {error}") from None
        return None

    def _raise_if_stuck(self) -> None:
        if self._pending_error:
            raise self._pending_error
        if self._empty_pages == _MAX_EMPTY_PAGES:
            self._empty_pages = 0
            raise PaginationError(
                f"{_MAX_EMPTY_PAGES:,} pages in a row were empty, yet said that more"
                " follow; read again or resume to go on"
            )

    async def _read_page(self, request: Next) -> Page[Any] | None:
        """Make one request. Return None if it only repeated the previous page."""
        exchange = self._create_exchange(request)
        try:
            draft = await self._fetch(request, exchange)
            draft.is_repeat = self._detect_repeat(request, draft)
        except _PastLastPage as end:
            return self._finish(end.response)
        fetched = self._view_for_style(request, draft)
        self.rules.check(fetched)
        draft.skip = self._count_delivered_rows(draft)
        self._warn_of_overlap(draft)
        await self._validate(draft)
        next_request, error = (
            (request, None)
            if draft.is_cut_short
            else self._find_next(request, exchange, fetched)
        )
        self._update_total(fetched)
        if not next_request and not error:
            self._warn_of_early_end(fetched)
        # Any step above may raise, even a warning, so the position moves only now.
        self._advance(draft, fetched, next_request, error)
        is_last = self.position.request is None
        if draft.is_repeat and not (draft.items or is_last):
            return None
        return Page(
            draft.items, is_last, self.checkpoint(), draft.response, self._total
        )

    def _create_exchange(self, request: Next) -> Exchange:
        if self.rules.sends_numbers:
            request = self._requests.match_body_types(request)
        is_first = self.position.pages == 0
        return self._requests.create_exchange(request, self.rules.parameters, is_first)

    async def _fetch(self, request: Next, exchange: Exchange) -> _Draft:
        """Send the request, and find the rows in its response."""
        try:
            response = await exchange.success()
        except ApiError as error:
            if request.may_end and error.status in _OUT_OF_RANGE_STATUSES:
                raise _PastLastPage(error.response) from None
            raise
        self._request_count += 1
        self._secrets |= secrets_of(exchange)
        try:
            rows, shape = read_rows(response, self.rules)
        except PaginationError:
            if request.may_end:
                raise _PastLastPage(response) from None
            raise
        ids = ids_of(rows)
        return _Draft(response, rows, shape, ids, page_digest(rows, ids))

    def _detect_repeat(self, request: Next, draft: _Draft) -> bool:
        """Return whether the page is an expected repeat. Raise for any other repeat."""
        if not draft.rows:
            return False
        is_previous = draft.digest == self.position.page_before
        if request.may_repeat and (
            is_previous or self.position.row_before in map(digest, draft.ids)
        ):
            return True
        if not is_previous and draft.digest not in self._past_pages:
            return False
        if request.may_end:
            raise _PastLastPage(draft.response)
        raise PaginationError(
            "the server sent a page again; it may be ignoring the paging parameter"
        )

    def _view_for_style(self, request: Next, draft: _Draft) -> Fetched:
        seen = self.position.seen
        if seen is not None:
            # A repeated first page may have another size, so the count starts again.
            seen = len(draft.rows) + (0 if draft.is_repeat else seen)
        return Fetched(
            draft.response,
            len(draft.rows),
            seen,
            self.position.pages + (not draft.is_repeat),
            partial(self._requests.sent_value, request),
            lambda: read_plain_rows(draft.response, self.rules)[0],
        )

    def _count_delivered_rows(self, draft: _Draft) -> int:
        """Return how many rows to skip, after a resume or on a repeated page."""
        skip, marks = self.position.skip, self.position.marks
        if not marks and draft.is_repeat:
            return skip + (self.position.seen or len(draft.rows))
        if not marks or not draft.ids:
            return skip
        # The rows may have moved since the checkpoint, so look for the last one read.
        digests = list(map(digest, draft.ids))
        if marks[-1] in digests:
            return digests.index(marks[-1]) + 1
        # A page that starts with the same row, but is shorter now, was read in full.
        if len(digests) < skip and digests[0] == marks[0]:
            return skip
        self._warn("the last item read has left its page, so rows may come again")
        return 0

    async def _validate(self, draft: _Draft) -> None:
        """Build the page's items from its new rows, up to the limit on items."""
        plan, validation = self._plan, ValidationContext()
        rows, shape, items = draft.rows, draft.row_shape, draft.items
        room = None if plan.items is None else plan.items - self._item_count
        if shape is ANY_SHAPE and room is None:
            draft.items = rows[draft.skip :]
            draft.row_indexes = list(range(draft.skip, len(rows)))
            return
        for index in range(draft.skip, len(rows)):
            if len(items) == room:
                draft.is_cut_short = True
                return
            item = shape.read(rows[index], validation)
            if validation.problems:
                problems, validation = validation.problems, ValidationContext()
                for problem in problems:
                    problem.steps[:0] = [*split_path(plan.style.items), index]
                try:
                    self._session.drift.report(plan.call, problems)
                except DriftError as error:
                    if not plan.on_invalid:
                        raise
                    await invoke(plan.on_invalid, rows[index], error)
                    continue
            items.append(item)
            draft.row_indexes.append(index)

    def _find_next(
        self, request: Next, exchange: Exchange, fetched: Fetched
    ) -> tuple[Next | None, PaginationError | None]:
        """Return the style's next request, or else the error that it led to.

        The error is not raised yet, because this page's rows are good.
        """
        self._past_requests.add(digest([request.values, request.url]))
        try:
            proposed = self._plan.style.next(fetched)
            if proposed is None:
                return None, None
            resolved = self._requests.resolve_url(proposed, exchange, fetched.response)
            if digest([resolved.values, resolved.url]) in self._past_requests:
                raise PaginationError("the next page's cursor or URL was used before")
        except PaginationError as error:
            return None, error
        return resolved, None

    def _update_total(self, page: Fetched) -> None:
        total = whole_number(page.find(self.rules.total_path()))
        # A page past the end often states no total, or 0, so the earlier one is kept.
        if page.count or total or self._total is None:
            self._total = total

    def _advance(
        self,
        draft: _Draft,
        fetched: Fetched,
        next_request: Next | None,
        error: PaginationError | None,
    ) -> None:
        """Move the position past the page's items. Nothing here can fail."""
        self._page_start = self.position
        self._ids, self._row_indexes = draft.ids, draft.row_indexes
        self._item_count += len(draft.items)
        self._empty_pages = 0 if draft.rows else self._empty_pages + 1
        self._pending_error = error
        if draft.is_cut_short:
            self.position = self._position_in_page(draft.row_indexes[-1] + 1)
        elif error:
            # Stay on this page, so that a resume meets the same error and not the end.
            self.position = self._position_in_page(max(draft.skip, len(draft.rows)))
        else:
            self._past_pages.add(draft.digest)
            self.position = Position(
                next_request,
                # After a resume, the page may have fewer rows than were delivered from it.
                skip=max(0, draft.skip - len(draft.rows)),
                seen=fetched.seen,
                pages=fetched.pages,
                page_before=draft.digest,
                row_before=digest(draft.ids[0]) if draft.ids else "",
            )

    def _finish(self, response: AnyResponse) -> Page[Any]:
        """End with an empty page, as the request after the stated total found nothing."""
        self._warn_if_below_total(self.position.seen)
        self.position = replace(self.position, request=None)
        return Page([], True, self.checkpoint(), response, self._total)

    def _warn_of_overlap(self, draft: _Draft) -> None:
        has_new_ids = len(draft.ids) > draft.skip
        if has_new_ids and len(self._ids) > 1 and draft.ids[draft.skip] in self._ids:
            self._warn(
                "a page overlaps the one before, so rows repeat; either rows were added"
                " meanwhile, or the style is wrong, as in where it starts to count"
            )

    def _warn_of_early_end(self, page: Fetched) -> None:
        is_only_page = page.pages == 1 and page.seen == page.count >= (self._total or 1)
        if is_only_page and (sign := self.rules.missed_sign(page)):
            self._warn(f"one page was read, but {sign} tells of more; check the style")
        self._warn_if_below_total(page.seen)

    def _warn_if_below_total(self, seen: int | None) -> None:
        if seen is not None and seen < (self._total or 0):
            self._warn(f"the pages ended after {seen} of {self._total} items")

    def _warn(self, problem: str) -> None:
        message = f"{self._plan.call.name}: {problem}"
        warnings.warn(message, PaginationWarning, user_stacklevel())
