"""The base of the counters, which tell a limiter whether a request may be sent now."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ..base.drivers import Driver
from ..base.lock import state_lock

QUOTA_IS_SPENT = "the server's quota is spent"


class Scopes(NamedTuple):
    """The names under which a server's pause holds for a request."""

    credential: str
    resource: str
    """The credential's use of one of the server's separate quotas."""


class Admission(NamedTuple):
    """A ticket to send now, or how long to wait before asking again."""

    ticket: Any = None
    wait: float = 0
    pause: str = ""
    """The reason for a wait that the rates alone would not ask for."""
    on_sent: Callable[[], None] | None = None
    """A function that tells the counter that the request has been written."""


class RateCounter:
    """Holds the pauses that a server has asked for. Subclasses also count against rates."""

    def __init__(self) -> None:
        self._paused_until: dict[str, float] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # A pause is timed by this machine's clock, so a copy starts without it.
        return RateCounter, ()

    @property
    def may_pause(self) -> bool:
        """Whether `admit` needs to know a request's scopes."""
        return bool(self._paused_until)

    async def admit(self, driver: Driver, scopes: Scopes) -> Admission:
        """Allow a request now, or else say how long to wait."""
        wait = max(self._pause_left(scope, driver.now()) for scope in scopes)
        return Admission(wait=wait, pause=QUOTA_IS_SPENT) if wait else Admission()

    async def settle(self, driver: Driver, ticket: Any) -> None:
        """Record that the ticket's request was answered, or has failed."""

    async def refund(self, driver: Driver, ticket: Any) -> None:
        """Forget a ticket whose request will not be sent."""

    async def pause(self, driver: Driver, scope: str, seconds: float) -> None:
        """Admit nothing in a scope for this long, because the server has asked for that."""
        now = driver.now()
        with state_lock:
            ends = {name: end for name, end in self._paused_until.items() if end > now}
            ends[scope] = now + max(seconds, self._pause_left(scope, now))
            self._paused_until = ends

    def _pause_left(self, scope: str, now: float) -> float:
        return max(self._paused_until.get(scope, -math.inf) - now, 0)
