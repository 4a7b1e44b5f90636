"""Rates, and counting requests against them in one process."""

from __future__ import annotations

import math
import re
import weakref
from bisect import bisect_left, bisect_right, insort
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from ..base.drivers import Driver
from ..base.lock import state_lock
from ..errors import ConfigError
from .rate_counter import Admission, RateCounter, Scopes

_RATE = re.compile(r"\s*(\d+)\s*/\s*(\d*\.?\d*)\s*([a-z]+)\s*")
_UNITS = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}
# The server counts a request when it arrives, which is after we write it and before the
# response. We count it at the response, or this long after writing it if that is sooner.
TRAVEL_SECONDS = 0.25


class Rate(NamedTuple):
    """At most `requests` in any window of `seconds`."""

    requests: int
    seconds: float

    @classmethod
    def parse(cls, text: str) -> Rate:
        """Read text such as "100/15m", or raise ConfigError."""
        match = _RATE.fullmatch(str(text).lower())
        count, multiple, unit = match.groups() if match else ("0", "", "")
        seconds = float(multiple.rstrip(".") or 1) * _UNITS.get(unit, 0)
        if not seconds or not int(count):
            raise ConfigError(
                f"RateLimit: cannot read {text!r}; write requests per second, minute,"
                " hour or day, such as '10/s', '100/15m', '1000/h' or '5000/d'"
            )
        return cls(int(count), seconds)


@dataclass(eq=False)
class _Ticket:
    # Signing and connecting can take any time, so at first there is no bound.
    arrived_by: float = math.inf


class MemoryRateCounter(RateCounter):
    """Keeps, for each recent request, the time by which it has reached the server."""

    def __init__(self, rates: Sequence[Rate]) -> None:
        super().__init__()
        self._rates = rates
        self._longest_window = max(rate.seconds for rate in rates)
        self._arrivals: list[float] = []  # This stays sorted.
        # These are weak, so that a ticket which Ctrl-C made its holder drop runs out.
        self._unsent: set[weakref.ref[_Ticket]] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return MemoryRateCounter, (self._rates,)

    async def admit(self, driver: Driver, scopes: Scopes) -> Admission:
        if (admission := await super().admit(driver, scopes)).pause:
            return admission
        with state_lock:
            return self._admit_by_rates(driver)

    def _admit_by_rates(self, driver: Driver) -> Admission:
        now, arrivals = driver.now(), self._arrivals
        del arrivals[: bisect_right(arrivals, now - self._longest_window)]
        for dropped in [each for each in self._unsent if not each()]:
            insort(arrivals, now)
            self._unsent.remove(dropped)
        for requests, seconds in self._rates:
            room = requests - len(self._unsent)
            if room > len(arrivals):
                continue
            oldest = arrivals[-room] if room > 0 else now
            # An estimate in the future may be corrected to as early as now, so check then.
            if now < (free_at := min(oldest, now) + seconds):
                return Admission(wait=free_at - now)
        ticket = _Ticket()
        self._unsent.add(weakref.ref(ticket))
        on_sent = partial(self._record_arrival, driver, ticket, TRAVEL_SECONDS)
        return Admission(ticket, on_sent=on_sent)

    async def settle(self, driver: Driver, ticket: _Ticket) -> None:
        self._record_arrival(driver, ticket, 0)

    async def refund(self, driver: Driver, ticket: _Ticket) -> None:
        self._record_arrival(driver, ticket, -math.inf)

    def _record_arrival(self, driver: Driver, ticket: _Ticket, within: float) -> None:
        with state_lock:
            arrivals, old = self._arrivals, ticket.arrived_by
            if (moment := driver.now() + within) < old:
                insort(arrivals, moment)
                self._unsent.discard(weakref.ref(ticket))
                ticket.arrived_by, index = moment, bisect_left(arrivals, old)
                if arrivals[index : index + 1] == [old]:
                    del arrivals[index]
