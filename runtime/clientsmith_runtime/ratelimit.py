"""Keeping to a quota, across every thread, task and client that shares it."""

from __future__ import annotations

import math
import re
import threading
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

from .drivers import Driver
from .errors import ConfigError, QuotaError
from .gate import Gate
from .retry import check_number

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
# The server counts a request when it arrives, some time between its being written and
# its reply. So it is counted here at its reply, or this long after the writing if sooner.
TRAVEL_SECONDS = 0.25
# A token function or an upload may make calls of its own, which must not wait for the
# request that is waiting for them.
_on_caller_sent = ContextVar[Callable[[], None] | None]("on_caller_sent", default=None)


class Rate(NamedTuple):
    requests: int
    seconds: float

    @classmethod
    def parse(cls, text: str) -> Rate:
        found = re.fullmatch(
            r"\s*(\d+)\s*/\s*(\d*\.?\d*)\s*([a-z]+)\s*", str(text).lower()
        )
        span = (
            float(found[2].rstrip(".") or 1) * _UNITS.get(found[3], 0) if found else 0
        )
        if not found or not span or not int(found[1]):
            raise ConfigError(
                f"RateLimit: cannot read {text!r}; write requests per second, minute,"
                " hour or day, such as '10/s', '100/15m', '1000/h' or '5000/d'"
            )
        return cls(int(found[1]), span)


class Admission(NamedTuple):
    """A ticket to send now, or how long to wait before asking again."""

    ticket: Any = None
    wait: float = 0
    paused: bool = False
    on_sent: Callable[[], None] | None = None
    """For a ledger that wants to know when the request has been written."""


class Ledger(Protocol):
    """Where the requests made are counted."""

    async def admit(self, driver: Driver) -> Admission: ...

    async def settle(self, driver: Driver, ticket: Any) -> None:
        """The ticket's reply has come, or its request has failed."""

    async def pause(self, driver: Driver, seconds: float) -> None: ...


@dataclass(slots=True)
class _Ticket:
    arrived_by: float = math.inf  # signing and connecting can take any time


class MemoryLedger:
    """For each recent request, the time by which it has reached the server."""

    def __init__(self, rates: Sequence[Rate]) -> None:
        self._rates = rates
        self._memory = max((rate.seconds for rate in rates), default=0)
        self._arrivals: list[float] = []  # in order
        self._paused_until = -math.inf
        self._departure: Future[None] | None = None
        self._lock = threading.Lock()

    async def admit(self, driver: Driver) -> Admission:
        while True:
            with self._lock:
                if admission := self._admission(driver):
                    return admission
                departure = self._departure = Future()
            await driver.wait(departure)

    def _admission(self, driver: Driver) -> Admission | None:
        """None if the wait cannot be known until an earlier request has left."""
        now, arrivals = driver.now(), self._arrivals
        if now < self._paused_until:
            return Admission(wait=self._paused_until - now, paused=True)
        if not self._rates:
            return Admission()
        del arrivals[: bisect_right(arrivals, now - self._memory)]
        for requests, seconds in self._rates:
            oldest = arrivals[-requests] if len(arrivals) >= requests else -math.inf
            if oldest == math.inf:
                return None
            # A time that is still ahead may yet be brought forward, at most to now.
            if now < (free_at := min(oldest, now) + seconds):
                return Admission(wait=free_at - now)
        ticket = _Ticket()
        arrivals.append(ticket.arrived_by)
        sent = partial(self._arrives, driver, ticket, TRAVEL_SECONDS)
        return Admission(ticket, on_sent=sent)

    async def settle(self, driver: Driver, ticket: _Ticket | None) -> None:
        if ticket:
            self._arrives(driver, ticket, 0)

    def _arrives(self, driver: Driver, ticket: _Ticket, within: float) -> None:
        with self._lock:
            if (moment := driver.now() + within) < ticket.arrived_by:
                del self._arrivals[bisect_left(self._arrivals, ticket.arrived_by)]
                insort(self._arrivals, moment)
                ticket.arrived_by = moment
            departure, self._departure = self._departure, None
        if departure and departure.set_running_or_notify_cancel():
            departure.set_result(None)

    async def pause(self, driver: Driver, seconds: float) -> None:
        with self._lock:
            self._paused_until = max(self._paused_until, driver.now() + seconds)


class RateLimit:
    """At most so many requests in any window: `RateLimit("10/s", "1000/h")`.

    Retries and redirects count. `concurrency` caps the requests under way at once.
    """

    def __init__(self, *rates: str, concurrency: int | None = None) -> None:
        if concurrency is not None:
            check_number("RateLimit: concurrency", concurrency, least=1, whole=True)
        self._given, self._concurrency = rates, concurrency
        self._ledger: Ledger = MemoryLedger([Rate.parse(rate) for rate in rates])
        self._slots = Gate(concurrency) if concurrency else None
        self._queue = Gate()

    async def _enter(self, driver: Driver, patience: float) -> Admission:
        """Wait for a turn. A pause that the server asked for may last `patience`."""
        if on_caller_sent := _on_caller_sent.get():
            on_caller_sent()
        if self._slots:
            await self._slots.enter(driver)
        try:
            await self._queue.enter(driver)
            try:
                return await self._admitted(driver, patience)
            finally:
                self._queue.leave()
        except BaseException:
            self._leave()
            raise

    async def _admitted(self, driver: Driver, patience: float) -> Admission:
        while (admission := await self._ledger.admit(driver)).wait:
            if admission.paused and admission.wait > patience:
                raise QuotaError(
                    f"the server's quota is spent for {admission.wait:.0f} s, which is"
                    " past the retry budget; raise Retry(budget=...) to wait for it"
                )
            await driver.sleep(max(admission.wait, 1e-4))
        _on_caller_sent.set(admission.on_sent)
        return admission

    def _leave(self) -> None:
        if self._slots:
            self._slots.leave()

    def __repr__(self) -> str:
        cap = [f"concurrency={self._concurrency}"] if self._concurrency else []
        return f"RateLimit({', '.join([*map(repr, self._given), *cap])})"
