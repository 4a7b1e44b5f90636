"""Going from page to page, for sync and async alike."""

from __future__ import annotations

import warnings
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic

from ..drivers import invoke
from ..errors import DriftError, PaginationError, PaginationWarning
from ..flow import Reply
from ..objects import ANYTHING
from ..operation import Call, Item
from ..plain import keys_of
from ..session import Session
from ..shapes import Reading, Shape
from . import checkpoints
from .checkpoints import Position
from .protocol import Fetched, Next, Style
from .requests import PageRequests
from .rows import page_digest, raw_rows, row_digest, rows_of
from .styles import BuiltIn, whole_number

OnInvalid = Callable[[Any, DriftError], object]
_REMEMBERED = 1000


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    is_last: bool
    checkpoint: str
    """Resumes after this page's items."""
    response: Reply = field(repr=False)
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
        given = plan.checkpoint
        self.position = (
            self._start() if given is None else checkpoints.load(given, self._subject)
        )
        self._secrets: set[str] = set()
        self._asked, self._pages = _Recent(), _Recent()
        self._dead_end: PaginationError | None = None
        self._delivered = self._made = 0
        # The latest page: where it began, and the row that each of its items came from.
        self._before = self.position
        self._rows: list[int] = []

    def _start(self) -> Position:
        if not self._own:
            return Position(Next())
        sent = {p: self._requests.sent(Next(), p) for p in self._parameters}
        values = {p: v for p, v in self._own._start().values.items() if sent[p] is None}
        return Position(Next(values), seen=0 if self._own._is_at_start(sent) else None)

    def checkpoint(self, unread: int = 0) -> str:
        """Resumes with the last `unread` items of the latest page."""
        position = (
            replace(self._before, skip=self._rows[-unread]) if unread else self.position
        )
        request = self._requests.without_secrets(position.request, self._secrets)
        return checkpoints.dump(replace(position, request=request), self._subject)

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
        response = await self._requests.exchange(request, self._parameters).success()
        self._made += 1
        self._secrets |= response._secrets
        rows, shape = rows_of(response, self._style)
        content = page_digest(rows)
        is_again = request.may_repeat and before.row_before in map(row_digest, rows)
        if (
            rows
            and not is_again
            and (content == before.page_before or content in self._pages)
        ):
            raise PaginationError(
                "the server sent a page again; it may be ignoring the paging parameter"
            )
        seen = None if before.seen is None else before.seen + len(rows) * (not is_again)
        pages = before.pages + (not is_again)
        fetched = Fetched(
            response,
            len(rows),
            seen,
            pages,
            partial(self._requests.sent, request),
            lambda: raw_rows(response, self._style)[0],
        )
        items, indexes, is_cut = await self._items(
            response, [] if is_again else rows, shape
        )
        self._before, self._rows = before, indexes
        self._delivered += len(items)
        total = whole_number(
            fetched.find(getattr(self._style, "total", None) or "header:X-Total-Count")
        )
        if is_cut:
            self.position = replace(before, skip=indexes[-1] + 1)
        else:
            following = self._following(request, fetched)
            self._pages.add(content)
            head = row_digest(rows[0]) if rows else ""
            # On a resume, the page may be shorter than the rows delivered from it before.
            skip = max(0, before.skip - len(rows) * (not is_again))
            self.position = Position(following, skip, seen, pages, content, head)
            if self._dead_end:  # so that a checkpoint meets the same fault, not the end
                self.position = replace(before, skip=max(before.skip, len(rows)))
            elif not following and seen is not None and seen < (total or 0):
                message = f"{self._plan.call.name}: the pages ended after {seen} of {total} items"
                warnings.warn(message, PaginationWarning, stacklevel=2)
        is_last = self.position.request is None
        return (
            None
            if is_again and not is_last
            else Page(items, is_last, self.checkpoint(), response, total)
        )

    def _following(self, request: Next, fetched: Fetched) -> Next | None:
        """A fault here is raised on the next turn: this page's rows are good."""
        self._asked.add(checkpoints.digest([request.values, request.url]))
        try:
            following = self._style.next(fetched)
            if following is None:
                return None
            following = self._requests.resolved(following, fetched.response)
            if checkpoints.digest([following.values, following.url]) in self._asked:
                raise PaginationError("the next page's cursor or URL was used before")
        except PaginationError as error:
            self._dead_end = error
            return None
        return following

    async def _items(
        self, response: Reply, rows: list[Any], shape: Shape
    ) -> tuple[list[Any], list[int], bool]:
        """The models, the row of each, and whether the limit cut the page short."""
        plan, reading = self._plan, Reading()
        room = None if plan.items is None else plan.items - self._delivered
        items: list[Any] = []
        indexes: list[int] = []
        if shape is ANYTHING and room is None:
            indexes = list(range(self.position.skip, len(rows)))
            return rows[self.position.skip :], indexes, False
        for index in range(self.position.skip, len(rows)):
            if len(items) == room:
                return items, indexes, True
            item = shape.read(rows[index], reading)
            if reading.problems:
                problems, reading = reading.problems, Reading()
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
