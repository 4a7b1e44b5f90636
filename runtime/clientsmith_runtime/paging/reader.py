"""A pager's place among the pages, which may be behind what its walk has fetched."""

from collections import deque
from collections.abc import AsyncGenerator, Callable
from copy import copy
from dataclasses import replace
from typing import Any, TypeVar

from ..calls.session import Session
from ..schema.json_data import MISSING
from .page import Page, Plan
from .walk import Walk

T = TypeVar("T")


class Reader:
    """Hands out a walk's items one by one, by the page or all at once."""

    def __init__(self, session: Session, plan: Plan) -> None:
        self.walk = self._walk_at_page = Walk(session, plan)
        self.page: Page[Any] | None = None
        self.unread: deque[Any] = deque()
        # Each later page is kept with the walk as it then was, for its checkpoints.
        self._ahead: deque[tuple[Page[Any], Walk]] = deque()

    def has_more(self) -> bool:
        """Return whether items may remain."""
        return bool(self.unread or self._ahead or self.walk.position.request)

    def checkpoint(self) -> str:
        """Return a checkpoint after the last item that was handed out."""
        return self._walk_at_page.checkpoint(len(self.unread))

    async def next_item(self) -> Any:
        """Return the next item, or MISSING at the end."""
        while not self.unread:
            if not (page := await self._next_page()):
                return MISSING
            self.unread.extend(page.items)
        return self.unread.popleft()

    async def pages(self) -> AsyncGenerator[Page[Any], None]:
        """Yield the pages, starting with the unread part of the current one."""
        if self.page and self.unread:
            rest, self.unread = list(self.unread), deque()
            yield replace(self.page, items=rest)
        while page := await self._next_page():
            yield page

    async def read_all(self, convert: Callable[[list[Any]], T]) -> T:
        """Return `convert` of all remaining items. After any error they are still unread."""
        self._walk_at_page = copy(self._walk_at_page)
        while page := await self.walk.next_page():
            self.page = self.page or page
            self._ahead.append((page, copy(self.walk)))
        later = [item for page, _ in self._ahead for item in page.items]
        result = convert([*self.unread, *later])
        self.unread, self._ahead, self._walk_at_page = deque(), deque(), self.walk
        return result

    async def _next_page(self) -> Page[Any] | None:
        if self._ahead:
            self.page, self._walk_at_page = self._ahead.popleft()
            return self.page
        self._walk_at_page = self.walk
        page = await self.walk.next_page()
        self.page = page or self.page
        return page
