"""Sending the requests for later pages before a walk needs them.

The walk still judges the pages one by one, and chooses each next request itself. It gets
a prefetched response only for exactly that request, so a wrong guess costs no row.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ..base.drivers import Driver, Owner
from ..base.workers import Workers, create_workers
from ..calls.exchange import Exchange
from ..errors import ClientsmithError
from ..messages.response import AnyResponse
from .checkpoints import Position
from .draft import Draft
from .guessing import Step, count_pages_left, find_step
from .protocol import Next, is_same_request

Prefetched = tuple[Exchange, AnyResponse | Exception]
"""A finished call for a page, and its response or its error."""


class _Pending(NamedTuple):
    request: Next
    exchange: Exchange
    handle: Any


class Prefetcher:
    """Keeps up to `most` requests under way or answered, ahead of one walk."""

    def __init__(self, driver: Driver, most: int) -> None:
        self._driver, self._most = driver, most
        self._pending: deque[_Pending] = deque()
        self._workers: Workers | None = None
        self._owner: Owner | None = None
        self._step: Step | None = None
        self._window = 0
        self._has_guessed = self._is_wary = False

    def __del__(self) -> None:
        # A caller may leave its loop at any item, and then no request may go on retrying.
        self.discard()

    def discard(self) -> None:
        """Give up the requests so far, without waiting for those that are under way."""
        self._pending.clear()
        self._window = 0
        if self._workers:
            self._workers.cancel()

    async def finish(self) -> None:
        """Give up the requests so far, and return once none is under way."""
        if not self._workers:
            return
        self.discard()
        if self._owner == self._driver.owner():
            await self._workers.join()
        self._is_wary |= self._has_guessed
        self._workers, self._has_guessed = None, False

    async def take(self, request: Next) -> Prefetched | None:
        """Return the call for a request, or None if the walk must make it now."""
        is_ours = self._workers and self._owner == self._driver.owner()
        if self._workers and is_ours and self._is_next(request):
            pending = self._pending.popleft()
            outcome = await self._workers.result(pending.handle)
            if not (isinstance(outcome, ClientsmithError) and self._has_guessed):
                return pending.exchange, outcome
            # The other requests may be the cause, as of a timeout in the limiter's queue.
            # So this page is asked for alone, and fewer are asked for at once after it.
            self._most = max(self._most // 2, 1)
        await self.finish()
        return None

    def _is_next(self, request: Next) -> bool:
        return bool(self._pending) and is_same_request(
            self._pending[0].request, request
        )

    def look_ahead(
        self,
        draft: Draft,
        after: Position,
        room: int,
        create_exchange: Callable[[Next], Exchange],
    ) -> None:
        """Start the requests that follow a page, up to `room` of them in all."""
        request, pending = after.request, self._pending
        # A scroll would move on with each request, and lose that page to a checkpoint.
        if not request or after.is_scroll or draft.error or room < 1:
            self.discard()
            return
        if pending and (not self._is_next(request) or _may_be_stale(draft, after)):
            self.discard()
            return
        step = find_step(draft.request, request, draft.rules)
        wanted = min(room, self._adjust_window(draft, after, step))
        # The walk meets an error in building a request when it gets to that page.
        with suppress(ClientsmithError):
            if not pending:
                self._start(request, create_exchange(request))
            while step and len(pending) < wanted:
                guess = step.after(pending[-1].request)
                self._start(guess, create_exchange(guess))
                self._has_guessed = True

    def _adjust_window(self, draft: Draft, after: Position, step: Step | None) -> int:
        """Return how many requests to have ahead.

        The window grows by one for each page that went as foreseen, so that no more
        requests are wasted than were of use. If the end is known, it starts wide open.
        """
        pages_left = step and count_pages_left(draft, after, step)
        is_regular = step and self._step in (step, None)
        if not is_regular or draft.response.attempts > 1 or _has_moved(draft, after):
            self._window, self._is_wary = 1, self._is_wary or self._step is not None
        elif pages_left and not self._is_wary:
            self._window = self._most
        else:
            self._window = min(self._window + 1, self._most)
        self._step = step
        if after.ending in ("short", "window"):
            return 1
        return self._window if pages_left is None else min(self._window, pages_left)

    def _start(self, request: Next, exchange: Exchange) -> None:
        if not self._workers:
            self._workers = create_workers(self._driver, self._most)
            self._owner = self._driver.owner()
        handle = self._workers.start(partial(_send, exchange))
        self._pending.append(_Pending(request, exchange, handle))


async def _send(exchange: Exchange) -> AnyResponse | Exception:
    """Return a page's response or its error, since nobody may ever ask for either."""
    try:
        return await exchange.success()
    except Exception as error:
        return error


def _has_moved(draft: Draft, after: Position) -> bool:
    """Return whether a page shows that rows were added or deleted since the one before."""
    before = draft.before
    is_found_again = before.skip or draft.is_first_again
    has_repeats = bool(draft.problems or (draft.skip and not is_found_again))
    return has_repeats or before.total not in (None, after.total)


def _may_be_stale(draft: Draft, after: Position) -> bool:
    """Return whether the pages that are ahead may be of older rows than this page is.

    A server may answer a later page first. If a row is added in between, the earlier page
    pushes its last row onto the later one, which was sent without it. The first page that
    has the change shows it, so all that was asked for until then is asked for again.
    Without a total, a retry leaves too much time for a change that does not show.
    """
    was_late = draft.response.attempts > 1 and after.total is None
    return was_late or _has_moved(draft, after)
