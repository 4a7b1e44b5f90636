"""Sending the requests for later pages before a walk needs them.

The walk still judges the pages one by one, and chooses each next request itself. It gets
a prefetched response only for exactly that request.

A server may answer a later page first. If a row is added in between, the earlier page
pushes its last row onto the later one, which was sent without it. Two rules meet this:

- A page that shows a change discards all that were requested before it arrived. That
  prevents the loss wherever the first page with the change shows it.
- The last page is requested after all others have arrived. So any other shift of the rows
  shows as a repeat on a later page, and is warned of.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from ..base.drivers import Driver, Owner
from ..base.workers import Workers, create_workers
from ..calls.exchange import Exchange
from ..errors import ClientsmithError, PaginationError
from ..messages.response import AnyResponse
from .checkpoints import Position
from .draft import Draft
from .guessing import Step, count_pages_left, find_step
from .protocol import Next, is_same_request
from .window import Window


class Prefetched(NamedTuple):
    """A finished call for a page."""

    exchange: Exchange
    outcome: AnyResponse | Exception
    draft: Draft | None = None
    """The page's rows, if they had to be read to judge it."""


class _Pending(NamedTuple):
    request: Next
    exchange: Exchange
    handle: Any
    at_once: int
    """How many requests were ahead of the walk when this one began, itself included."""


class Prefetcher:
    """Keeps up to `most` requests under way or answered, ahead of one walk."""

    def __init__(self, driver: Driver, most: int) -> None:
        self._driver, self._most, self._window = driver, most, Window(most)
        self._pending: deque[_Pending] = deque()
        self._workers: Workers | None = None
        self._owner: Owner | None = None
        self._step: Step | None = None
        self._is_alone = True
        self._has_used_a_guess = False

    def __del__(self) -> None:
        # A caller may leave its loop at any item, and then no request may go on retrying.
        self.discard()

    def discard(self) -> None:
        """Give up the requests so far, without waiting for those that are under way."""
        self._pending.clear()
        if self._workers:
            self._workers.cancel()
            self._window.close()

    async def finish(self) -> None:
        """Give up the requests so far, and return once none is under way."""
        self.discard()
        if self._workers and self._owner == self._driver.owner():
            await self._workers.join()
        self._workers = None

    async def take(
        self, request: Next, read: Callable[[AnyResponse], Draft]
    ) -> Prefetched | None:
        """Return the call for a request. After None, the walk is to make it, alone."""
        workers = self._workers
        if workers and self._owner == self._driver.owner() and self._is_next(request):
            pending = self._pending.popleft()
            outcome = await workers.result(pending.handle)
            if self._is_alone:
                return Prefetched(pending.exchange, outcome)
            draft = _read_if_usable(outcome, read)
            if not draft or _was_refused(pending.exchange, draft.response):
                self._window.lower_ceiling(pending.at_once)
            if draft:
                self._has_used_a_guess = True
                return Prefetched(pending.exchange, outcome, draft)
        await self.finish()
        return None

    def _is_next(self, request: Next) -> bool:
        pending = self._pending
        return bool(pending) and is_same_request(pending[0].request, request)

    def check_page(self, draft: Draft, after: Position) -> Iterator[str]:
        """Yield a warning if rows have moved, and no total has shown when they did."""
        is_unexplained = _has_repeats(draft) and not _has_new_total(draft, after)
        if self._has_used_a_guess and is_unexplained:
            yield (
                "rows moved while several pages were being prefetched, so one may have"
                " been skipped; read again without prefetching to be sure"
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
        has_moved = _has_repeats(draft) or _has_new_total(draft, after)
        was_retried = draft.response.attempts > 1
        # Without a total, a retry leaves much time for a change that shows only later.
        may_be_stale = has_moved or (was_retried and after.total is None)
        if pending and (may_be_stale or not self._is_next(request)):
            self.discard()
            return
        step = find_step(draft.request, request, draft.rules)
        pages_left = count_pages_left(draft, after, step) if step else None
        if self._step and (step != self._step or has_moved or was_retried):
            self._window.close()
        elif step and (self._step or pages_left is not None):
            self._window.widen(is_end_known=pages_left is not None)
        self._step = step or self._step
        if pages_left is not None:
            room = min(room, pages_left - 1)
        if after.ending in ("short", "window"):
            room = 1
        # The walk meets an error in building a request when it gets to that page.
        with suppress(ClientsmithError):
            if not pending:
                self._start(request, create_exchange(request))
            while step and len(pending) < min(room, self._window.size):
                guess = step.after(pending[-1].request)
                self._start(guess, create_exchange(guess))

    def _start(self, request: Next, exchange: Exchange) -> None:
        if not self._workers:
            self._workers = create_workers(self._driver, self._most)
            self._owner = self._driver.owner()
        self._is_alone = not self._pending
        handle = self._workers.start(partial(_send, exchange))
        at_once = len(self._pending) + 1
        self._pending.append(_Pending(request, exchange, handle, at_once))


async def _send(exchange: Exchange) -> AnyResponse | Exception:
    """Return a page's response or its error, since nobody may ever ask for either."""
    try:
        return await exchange.success()
    except Exception as error:
        return error


def _was_refused(exchange: Exchange, response: AnyResponse) -> bool:
    """Return whether a call was retried after a refusal such as a 429, and not a fault."""
    return response.attempts > 1 and not exchange.may_have_lost_a_response


def _read_if_usable(
    outcome: AnyResponse | Exception, read: Callable[[AnyResponse], Draft]
) -> Draft | None:
    """Return a page that was requested beside others, unless it must be requested alone.

    That is if it may be the last, or if it has failed, which the others may have caused.
    """
    if isinstance(outcome, Exception):
        return None
    try:
        draft = read(outcome)
        following = draft.rules.style.next(draft.as_received)
    except PaginationError:
        return None
    is_short = draft.count < draft.before.shortest
    return None if is_short or following is None or following.may_end else draft


def _has_repeats(draft: Draft) -> bool:
    """Return whether a page has rows of an earlier one, and was not meant to."""
    is_found_again = draft.before.skip or draft.is_first_again
    return bool(draft.problems or (draft.skip and not is_found_again))


def _has_new_total(draft: Draft, after: Position) -> bool:
    return draft.before.total not in (None, after.total)
