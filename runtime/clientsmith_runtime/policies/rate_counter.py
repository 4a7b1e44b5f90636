"""The base of the counters, which tell a limiter whether a request may be sent now."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from ..base.drivers import Driver

QUOTA_IS_SPENT = "the server's quota is spent"


class Admission(NamedTuple):
    """A ticket to send now, or how long to wait before asking again."""

    ticket: Any = None
    wait: float = 0
    pause: str = ""
    """The reason for a wait that the rates alone would not ask for."""
    on_sent: Callable[[], None] | None = None
    """A function that tells the counter that the request has been written."""


class RateCounter:
    """Holds the pause that a server has asked for. Subclasses also count against rates."""

    def __init__(self) -> None:
        self._paused_until = -math.inf
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        # A pause is timed by this machine's clock, so a copy starts without it.
        return RateCounter, ()

    async def admit(self, driver: Driver) -> Admission:
        """Allow a request now, or else say how long to wait."""
        return self._check_pause(driver.now()) or Admission()

    async def settle(self, driver: Driver, ticket: Any) -> None:
        """Record that the ticket's request was answered, or has failed."""

    async def pause(self, driver: Driver, seconds: float) -> None:
        """Admit nothing for this long, because the server has asked for that."""
        with self._lock:
            self._paused_until = max(self._paused_until, driver.now() + seconds)

    def _check_pause(self, now: float) -> Admission | None:
        wait = self._paused_until - now
        return Admission(wait=wait, pause=QUOTA_IS_SPENT) if wait > 0 else None
