"""Waiting for the limiters, and holding their permission while a request is sent."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial

from ..base.drivers import Driver, is_gone
from ..base.lock import state_lock
from ..base.semaphore import Semaphore
from ..base.slots import Slot
from ..base.workers import blocked_threads
from ..errors import QuotaError
from .rate_counter import Admission, RateCounter, Scopes
from .rate_limit import Limiter

# A credential that takes longer than this to sign lets waiting calls have its place.
_SLOW_SIGNING_SECONDS = 1
_NO_SCOPES = Scopes("", "")
_outer_permits = ContextVar[tuple["Permit", ...]]("outer_permits", default=())
"""Those of the requests whose signing or upload is making the current call."""


class Permit:
    """Permission to send one request, from each limiter that counts it.

    A request is signed after its wait, so that its token and timestamp are current.
    Signing may run a user's code, which may in turn wait for another call. So a permit is
    not final until `confirm`: a call that it holds up may revoke it, and it waits again.
    """

    def __init__(
        self,
        driver: Driver,
        limiters: Sequence[Limiter],
        find_scopes: Callable[[], Scopes],
        max_pause: float,
    ) -> None:
        self._driver, self._limiters = driver, limiters
        self._find_scopes, self._max_pause = find_scopes, max_pause
        self._owner, self._thread = driver.owner(), threading.get_ident()
        self._slots: list[Slot] = []
        self._tickets: list[tuple[RateCounter, Admission]] = []
        self._signing_since: float | None = None
        self._is_final = self._is_revoked = False
        self._outer = _outer_permits.get()

    async def acquire(self) -> None:
        """Wait for each limiter. Call `settle` and `release` even if this raises.

        Raises:
            QuotaError: The server has asked for a pause of over `max_pause` seconds.
        """
        await self._wait_for_limiters(is_urgent=bool(self._outer))
        self._signing_since = time.monotonic()
        _outer_permits.set((*self._outer, self))

    async def confirm(self) -> None:
        """Make the permit final, after another wait if it was revoked."""
        self._signing_since = None
        while True:
            with state_lock:
                self._is_final, self._is_revoked = not self._is_revoked, False
            if self._is_final:
                return
            await self._give_back()
            await self._wait_for_limiters(is_urgent=True)

    async def _wait_for_limiters(self, is_urgent: bool) -> None:
        """Take all that the request needs. A server's pause is waited out with nothing."""
        while pause := await self._take_or_find_pause(is_urgent):
            await self._give_back()
            if pause.wait > self._max_pause:
                raise QuotaError(
                    f"{pause.pause} for {pause.wait:.0f} s, which is past the retry"
                    " budget; raise Retry(budget=...) to wait for it"
                )
            await self._driver.sleep(max(pause.wait, 1e-4))

    async def _take_or_find_pause(self, is_urgent: bool) -> Admission | None:
        for limiter in self._limiters:
            if limiter.slots:
                reclaim = partial(self._reclaim, limiter)
                slot = await limiter.slots.acquire(
                    self._driver, is_urgent=is_urgent, reclaim=reclaim
                )
                self._slots.append(slot)
                limiter.holders.add(self)
            if limiter.counter:
                admission = await self._admit(limiter, limiter.counter, is_urgent)
                if admission.pause:
                    return admission
        return None

    async def _admit(
        self, limiter: Limiter, counter: RateCounter, is_urgent: bool
    ) -> Admission:
        """Wait, in the order of arrival, for a ticket or for word of a pause."""
        driver, turn = self._driver, None
        if limiter.rates and not is_urgent:
            turn = await self._queue_of(limiter).acquire(driver)
        try:
            while True:
                scopes = self._find_scopes() if counter.may_pause else _NO_SCOPES
                admission = await counter.admit(driver, scopes)
                if admission.ticket:
                    self._tickets.append((counter, admission))
                    limiter.holders.add(self)
                if admission.pause or not admission.wait:
                    return admission
                self._reclaim(limiter)
                await driver.sleep(max(admission.wait, 1e-4))
        finally:
            if turn:
                turn.release()

    def _queue_of(self, limiter: Limiter) -> Semaphore:
        """Return this process's or event loop's queue, in which all others are running."""
        with state_lock:
            if self._owner not in limiter.queues:
                kept = {k: v for k, v in limiter.queues.items() if not is_gone(k)}
                limiter.queues = kept | {self._owner: Semaphore()}
            return limiter.queues[self._owner]

    def _reclaim(self, limiter: Limiter) -> None:
        """Make the unsent requests that could hold this one up for ever give way."""
        blocked = blocked_threads(self._driver)
        for other in limiter.holders.copy() - {self}:
            other.give_way_if_stuck(blocked, is_outer=other in self._outer)

    def give_way_if_stuck(self, blocked: set[int], *, is_outer: bool) -> None:
        """Stop holding others up, if this cannot go on or is slow to sign.

        The tickets count as used, and so run out. The slots are freed unless the request
        is under way already.
        """
        since = self._signing_since
        is_slow = since is not None and time.monotonic() - since > _SLOW_SIGNING_SECONDS
        if is_slow or is_outer or self._thread in blocked or is_gone(self._owner):
            with state_lock:
                if not self._is_final:
                    self._is_revoked = True
                    self.release()
            self._mark_sent()

    @property
    def on_sent(self) -> Callable[[], None] | None:
        """A function to call once the request is written, if any counter needs that."""
        return self._mark_sent if self._tickets else None

    def _mark_sent(self) -> None:
        for _, admission in self._tickets:
            if admission.on_sent:
                admission.on_sent()

    async def settle(self) -> None:
        """Count the request as having arrived: it was answered, or it failed."""
        _outer_permits.set(self._outer)
        for limiter in self._limiters:
            limiter.holders.discard(self)
        await self._return_tickets(were_used=self._is_final)

    async def _give_back(self) -> None:
        self.release()
        await self._return_tickets(were_used=False)

    async def _return_tickets(self, were_used: bool) -> None:
        try:
            for counter, admission in self._tickets:
                report = counter.settle if were_used else counter.refund
                await report(self._driver, admission.ticket)
            self._tickets = []
        except BaseException:
            # A ticket that is neither sent nor settled would hold up all later requests.
            self._mark_sent()
            raise

    def hand_over(self) -> None:
        """Note that the response is left open, for any thread of a sync client to close."""
        if not self._driver.is_async:
            for slot in self._slots:
                slot.thread = None

    def release(self) -> None:
        """Free the concurrency slots. A second call does nothing."""
        slots, self._slots = self._slots, []
        for slot in slots:
            slot.release()
