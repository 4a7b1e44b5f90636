"""What `paginate` returns."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import replace
from typing import Any, Generic, Self, cast

from ..base.checks import check_number
from ..base.drivers import iterate, run
from ..calls.session import Session
from ..errors import ConfigError
from ..messages.request import Request
from ..operations import Call, Item
from ..schema.json_data import MISSING
from .protocol import Style
from .styles import BuiltIn
from .walk import OnInvalid, Page, Plan, Walk


def plan_for(call: Call[Any, Any, Any, Any], style: Style | None) -> Plan:
    style = style or call.operation.pagination
    if style is None:
        raise ConfigError(f"{call.name} has no known pagination; pass a style")
    if not hasattr(style, "items") or not callable(getattr(style, "next", None)):
        raise ConfigError("a style is one of paging's, or has `items` and `next(page)`")
    return Plan(call, style)


def first_request(session: Session, plan: Plan) -> Request:
    """Return the unsigned request for the first page, without sending it."""
    return Walk(session, plan).first_request()


class _Pager(Generic[Item]):
    def __init__(self, session: Session, plan: Plan) -> None:
        self._session, self._plan = session, plan
        self._walk = Walk(session, plan)
        self._page: Page[Any] | None = None
        self._unread: deque[Any] = deque()

    def _with(self, **changes: Any) -> Self:
        if self._page:
            raise ConfigError("set a pager's options before reading from it")
        return type(self)(self._session, replace(self._plan, **changes))

    def limit(self, *, items: int | None = None, requests: int | None = None) -> Self:
        """Stop early. `has_more` and `checkpoint` then tell what is left."""
        given = {"items": items, "requests": requests}
        limits = {name: count for name, count in given.items() if count is not None}
        for name, count in limits.items():
            check_number(f"limit: {name}", count, whole=True)
        return self._with(**limits)

    def resume(self, checkpoint: str | None) -> Self:
        """Go on from a checkpoint of the same call; from the start, if it is None."""
        return self._with(checkpoint=checkpoint)

    def using(self, style: Style) -> Self:
        """Page in another way than the generated one."""
        return self._with(style=plan_for(self._plan.call, style).style)

    def backwards(self) -> Self:
        """Follow the pointers to previous pages. Each page keeps its own order."""
        if not isinstance(self._plan.style, BuiltIn):
            raise ConfigError("only the built-in styles go backwards")
        return self._with(style=self._plan.style._backwards())

    def on_invalid(self, handler: OnInvalid) -> Self:
        """Under strict validation, pass each bad record and its error to `handler`."""
        return self._with(on_invalid=handler)

    @property
    def has_more(self) -> bool:
        """False once the server has ended the pages and every item is read."""
        return bool(self._unread) or self._walk.position.request is not None

    @property
    def checkpoint(self) -> str:
        """Resumes after what has been read."""
        return self._walk.checkpoint(len(self._unread))

    async def _next(self) -> Any:
        while not self._unread:
            page = await self._walk.page()
            if page is None:
                return MISSING
            self._page = page
            self._unread.extend(page.items)
        return self._unread.popleft()

    async def _pages(self) -> AsyncGenerator[Page[Item], None]:
        if self._page and self._unread:
            rest, self._unread = list(self._unread), deque()
            yield replace(self._page, items=rest)
        while page := await self._walk.page():
            self._page = page
            yield page


class Pager(_Pager[Item]):
    """Every item of every page, fetched as it is needed."""

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        item = self._unread.popleft() if self._unread else run(self._next())
        if item is MISSING:
            raise StopIteration
        return cast("Item", item)

    def pages(self) -> Iterator[Page[Item]]:
        return iterate(self._pages())


class AsyncPager(_Pager[Item]):
    """`Pager`, for `async for`."""

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        item = await self._next()
        if item is MISSING:
            raise StopAsyncIteration
        return cast("Item", item)

    def pages(self) -> AsyncIterator[Page[Item]]:
        return self._pages()
