"""Going from page to page, for sync and async alike."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic

from ..base.drivers import invoke
from ..calls.exchange import Exchange
from ..calls.session import Session
from ..errors import DriftError, PaginationError, PaginationWarning
from ..messages.drift import user_stacklevel
from ..messages.request import Request
from ..messages.response import AnyResponse, ApiError
from ..operations import Call, Item
from ..schema.json_data import keys_of
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape, ValidationContext
from . import checkpoints
from .checkpoints import Position, digest
from .protocol import Fetched, Next, Style
from .requests import PageRequests
from .rows import ids_of, page_digest, raw_rows, rows_of
from .styles import BuiltIn, Offset, PageNumber, whole_number

OnInvalid = Callable[[Any, DriftError], object]
_REMEMBERED = 1000
_MOST_EMPTY = 1000
_OUT_OF_RANGE = (400, 404, 416, 422)


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    is_last: bool
    checkpoint: str
    """Resumes after this page's items."""
    response: AnyResponse = field(repr=False)
    total: int | None = None
    """The number of items on all pages, if the server says."""


@dataclass(frozen=True)
class Plan:
    call: Call[Any, Any, Any, Any]
    style: Style
    items: int | None = None
    requests: int | None = None
    on_invalid: OnInvalid | None = None
    checkpoint: str | None = None


class _Recent:
    """Notices a value that comes again, in flat memory.

    It holds the latest values, and for ever each one whose turn was a power of two,
    so that a loop of any length is caught.
    """

    def __init__(self) -> None:
        self._latest: deque[str] = deque()
        self._held: set[str] = set()
        self._count = 0

    def __contains__(self, value: str) -> bool:
        return value in self._held

    def add(self, value: str) -> None:
        self._count += 1
        self._held.add(value)
        if self._count & (self._count - 1):
            self._latest.append(value)
        if len(self._latest) > _REMEMBERED:
            self._held.discard(self._latest.popleft())


class Walk:
    """A failed page leaves it where it was, so that it can be asked again."""

    def __init__(self, session: Session, plan: Plan) -> None:
        self._session, self._plan, self._style = session, plan, plan.style
        self._requests = PageRequests(session, plan.call)
        self._subject = self._requests.subject()
        self._own = plan.style if isinstance(plan.style, BuiltIn) else None
        self._parameters = self._own._parameters() if self._own else []
        # What gives a position its meaning; a regenerated client may page otherwise.
        traits = ("name", "param", "cursor", "url", "rel")
        self._kind = digest([getattr(self._own, trait, None) for trait in traits])
        self.position = (
            self._start()
            if plan.checkpoint is None
            else checkpoints.load(plan.checkpoint, self._subject, self._kind)
        )
        self._secrets: set[str] = set()
        self._asked, self._pages = _Recent(), _Recent()
        self._dead_end: PaginationError | None = None
        self._delivered = self._made = self._empty = 0
        self._stated: int | None = None  # the latest total
        # The latest page: where it began, its ids, and the row of each of its items.
        self._before = self.position
        self._ids: list[Any] = []
        self._rows: list[int] = []

    def _start(self) -> Position:
        if not self._own:
            return Position(Next())
        sent = {p: self._requests.sent(Next(), p) for p in self._parameters}
        values = {p: v for p, v in self._own._start().values.items() if sent[p] is None}
        return Position(Next(values), seen=0 if self._own._is_at_start(sent) else None)

    def first_request(self) -> Request:
        """Return the unsigned request for the first page, without sending it."""
        return self._exchange(self.position.request or Next()).original

    def checkpoint(self, unread: int = 0) -> str:
        """Resumes with the last `unread` items of the latest page."""
        position = self._inside(self._rows[-unread]) if unread else self.position
        request = self._requests.without_secrets(position.request, self._secrets)
        position = replace(position, request=request)
        return checkpoints.dump(position, self._subject, self._kind)

    def _inside(self, skip: int) -> Position:
        """After so many rows of the latest page."""
        read = self._ids[:skip]
        marks = [digest(read[0]), digest(read[-1])] if read else []
        return replace(self._before, skip=skip, marks=marks)

    async def page(self) -> Page[Any] | None:
        """The next page; None at the end, or at a limit."""
        plan = self._plan
        while (
            self.position.request
            and self._delivered != plan.items
            and self._made != plan.requests
        ):
            try:
                if self._dead_end:
                    raise self._dead_end
                if self._empty == _MOST_EMPTY:
                    self._empty = 0
                    raise PaginationError(
                        f"{_MOST_EMPTY:,} pages in a row were empty, yet said that more"
                        " follow; read again or resume to go on"
                    )
                if page := await self._fetch(self.position.request):
                    return page
            except PaginationError as error:
                named = (
                    str(error)
                    if plan.call.name in str(error)
                    else f"{plan.call.name}: {error}"
                )
                raise PaginationError(named) from None
        return None

    async def _fetch(self, request: Next) -> Page[Any] | None:
        before = self.position
        exchange = self._exchange(request)
        try:
            response = await exchange.success()
        except ApiError as error:
            if request.may_end and error.status in _OUT_OF_RANGE:
                return self._end(error.response)
            raise
        self._made += 1
        self._secrets |= self._requests.secrets_of(exchange)
        try:
            rows, shape = rows_of(response, self._style)
        except PaginationError:
            if request.may_end:
                return self._end(response)
            raise
        ids = ids_of(rows)
        content = page_digest(rows, ids)
        is_same = bool(rows) and content == before.page_before
        is_again = request.may_repeat and (
            is_same or before.row_before in map(digest, ids)
        )
        if rows and not is_again and (is_same or content in self._pages):
            if request.may_end:
                return self._end(response)
            raise PaginationError(
                "the server sent a page again; it may be ignoring the paging parameter"
            )
        # The first page again may be of another size, so the count starts anew.
        earlier = 0 if is_again else before.seen or 0
        fetched = Fetched(
            response,
            len(rows),
            None if before.seen is None else earlier + len(rows),
            before.pages + (not is_again),
            partial(self._requests.sent, request),
            lambda: raw_rows(response, self._style)[0],
        )
        if self._own:
            self._own._check(fetched)
        skip = self._rows_read(ids)
        if is_again and not before.marks:
            skip += before.seen or len(rows)
        if ids[skip:] and self._ids[1:] and ids[skip] in self._ids:
            self._warn(
                "a page overlaps the one before, so rows repeat; either rows were added"
                " meanwhile, or the style is wrong, as in where it starts to count"
            )
        items, indexes, is_cut = await self._items(response, rows, shape, skip)
        following, fault = (
            (request, None) if is_cut else self._next(request, exchange, fetched)
        )
        total = self._total(fetched)
        if not following and not fault:
            self._warn_of_early_end(fetched, total)

        # Nothing from here on can fail.
        self._before, self._ids, self._rows = before, ids, indexes
        self._delivered += len(items)
        self._empty = 0 if rows else self._empty + 1
        self._dead_end = fault
        if is_cut:
            self.position = self._inside(indexes[-1] + 1)
        elif fault:  # so that a checkpoint meets the same fault, not the end
            self.position = self._inside(max(skip, len(rows)))
        else:
            self._pages.add(content)
            # On a resume, the page may be shorter than the rows delivered from it before.
            left, head = max(0, skip - len(rows)), digest(ids[0]) if ids else ""
            self.position = Position(
                following, left, fetched.seen, fetched.pages, content, head
            )
        is_last = self.position.request is None
        if is_again and not (items or is_last):
            return None
        return Page(items, is_last, self.checkpoint(), response, total)

    def _exchange(self, request: Next) -> Exchange:
        if isinstance(self._style, Offset | PageNumber):
            request = self._requests.as_declared(request)
        is_first = self.position.pages == 0
        return self._requests.exchange(request, self._parameters, is_first)

    def _end(self, response: AnyResponse) -> Page[Any]:
        """The look past the stated end found nothing."""
        self._warn_if_short(self.position.seen, self._stated)
        self.position = replace(self.position, request=None)
        return Page([], True, self.checkpoint(), response, self._stated)

    def _total(self, page: Fetched) -> int | None:
        path = getattr(self._style, "total", None) or "header:X-Total-Count"
        total = whole_number(page.find(path))
        # A page past the end often states no total, or 0.
        if page.count or total or self._stated is None:
            self._stated = total
        return self._stated

    def _warn_of_early_end(self, page: Fetched, total: int | None) -> None:
        is_only = page.pages == 1 and page.seen == page.count >= (total or 1)
        if is_only and self._own and (sign := self._own._overlooked(page)):
            self._warn(f"one page was read, but {sign} tells of more; check the style")
        self._warn_if_short(page.seen, total)

    def _warn_if_short(self, seen: int | None, total: int | None) -> None:
        if seen is not None and seen < (total or 0):
            self._warn(f"the pages ended after {seen} of {total} items")

    def _warn(self, message: str) -> None:
        named = f"{self._plan.call.name}: {message}"
        warnings.warn(named, PaginationWarning, user_stacklevel())

    def _rows_read(self, ids: list[Any]) -> int:
        """On a resume inside a page, whose rows may have moved since."""
        skip, marks = self.position.skip, self.position.marks
        if not marks or not ids:
            return skip
        found = list(map(digest, ids))
        if marks[-1] in found:
            return found.index(marks[-1]) + 1
        if len(found) < skip and found[0] == marks[0]:
            return skip
        self._warn("the last item read has left its page, so rows may come again")
        return 0

    def _next(
        self, request: Next, exchange: Exchange, fetched: Fetched
    ) -> tuple[Next | None, PaginationError | None]:
        """A fault here is raised on the next turn: this page's rows are good."""
        self._asked.add(digest([request.values, request.url]))
        try:
            following = self._style.next(fetched)
            if following is None:
                return None, None
            following = self._requests.resolved(following, exchange, fetched.response)
            if digest([following.values, following.url]) in self._asked:
                raise PaginationError("the next page's cursor or URL was used before")
        except PaginationError as error:
            return None, error
        return following, None

    async def _items(
        self, response: AnyResponse, rows: list[Any], shape: Shape, skip: int
    ) -> tuple[list[Any], list[int], bool]:
        """The models, the row of each, and whether the limit cut the page short."""
        plan, reading = self._plan, ValidationContext()
        room = None if plan.items is None else plan.items - self._delivered
        items: list[Any] = []
        indexes: list[int] = []
        if shape is ANY_SHAPE and room is None:
            return rows[skip:], list(range(skip, len(rows))), False
        for index in range(skip, len(rows)):
            if len(items) == room:
                return items, indexes, True
            item = shape.read(rows[index], reading)
            if reading.problems:
                problems, reading = reading.problems, ValidationContext()
                for problem in problems:
                    problem.steps[:0] = [*keys_of(self._style.items), index]
                try:
                    self._session.drift.report(plan.call, problems)
                except DriftError as error:
                    if not plan.on_invalid:
                        raise
                    await invoke(plan.on_invalid, rows[index], error)
                    continue
            items.append(item)
            indexes.append(index)
        return items, indexes, False
