"""Counting requests against rates."""

from __future__ import annotations

import math
import re
import threading
from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Protocol

from ..base.drivers import Driver
from ..errors import ConfigError

_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
# The server counts a request when it arrives, some time between its being written and
# its reply. So it is counted here at its reply, or this long after the writing if sooner.
TRAVEL_SECONDS = 0.25
SPENT = "the server's quota is spent"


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
    pause: str = ""
    """The reason for a wait that the rates alone would not ask for."""
    on_sent: Callable[[], None] | None = None
    """For a ledger that wants to know when the request has been written."""


class RateCounter(Protocol):
    """Where the requests made are counted."""

    async def admit(self, driver: Driver) -> Admission: ...

    async def settle(self, driver: Driver, ticket: Any) -> None:
        """The ticket's reply has come, or its request has failed."""

    async def pause(self, driver: Driver, seconds: float) -> None: ...


@dataclass(slots=True)
class _Ticket:
    arrived_by: float = math.inf  # signing and connecting can take any time


class MemoryRateCounter:
    """For each recent request, the time by which it has reached the server."""

    def __init__(self, rates: Sequence[Rate]) -> None:
        self._rates = rates
        self._memory = max((rate.seconds for rate in rates), default=0)
        self._arrivals: list[float] = []  # in order
        self._paused_until = -math.inf
        self._departure: Future[None] | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryRateCounter, (self._rates,)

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
            return Admission(wait=self._paused_until - now, pause=SPENT)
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
