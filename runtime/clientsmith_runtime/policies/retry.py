"""When to try again, and after how long."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

from ..base.checks import check_number
from ..errors import ConfigError
from . import retry_after as quota

if TYPE_CHECKING:
    from ..messages.request import Request
    from ..messages.response import Response

_IDEMPOTENT_METHODS = {"GET", "HEAD", "OPTIONS", "PUT", "DELETE", "TRACE", "QUERY"}


@dataclass(frozen=True)
class Retry:
    """How often and how patiently a failed request is repeated. Times are seconds."""

    retries: int = 5
    _: KW_ONLY
    delays: Sequence[float] | None = None
    """The wait before each retry; the last repeats. Without it, waits double."""
    backoff: float = 0.5
    max_delay: float = 60
    budget: float = 600
    """No retry starts later than this after the first failure."""
    throttled_delay: float = 5
    """The wait after a 429 that does not say how long to wait."""
    statuses: Collection[int] = (408, 429, 500, 502, 503, 504)
    repeat_writes: bool = False
    """Repeat POST and PATCH even when the server may have acted on them."""

    def __post_init__(self) -> None:
        check_number("Retry: retries", self.retries, whole=True)
        for name in ("backoff", "max_delay", "budget", "throttled_delay"):
            check_number(f"Retry: {name}", getattr(self, name))
        if self.delays is not None:
            if not isinstance(self.delays, Sequence) or not self.delays:
                raise ConfigError("Retry: delays must be a list of one or more seconds")
            for delay in self.delays:
                check_number("Retry: each of delays", delay)
        is_list = isinstance(self.statuses, Collection)
        if not is_list or any(s not in range(300, 1000) for s in self.statuses):
            raise ConfigError(
                "Retry: statuses must be a list of codes from 300 to 999; to retry a"
                " success, use routes"
            )
        if not isinstance(self.repeat_writes, bool):
            raise ConfigError("Retry: repeat_writes must be True or False")

    def _covers(self, response: Response[Any, Any, Any]) -> bool:
        is_throttled = quota.is_throttled(response) and 429 in self.statuses
        return is_throttled or response.status in self.statuses

    def _asked_by(self, response: Response[Any, Any, Any]) -> float | None:
        """The wait that the server asks for."""
        wait = quota.asked_for(response.headers)
        return self.throttled_delay if wait is None and response.status == 429 else wait

    def _delay(self, retries_made: int) -> float:
        if self.delays:
            return self.delays[min(retries_made, len(self.delays) - 1)]
        longest = min(self.backoff * 2.0 ** min(retries_made, 60), self.max_delay)
        return random.uniform(longest / 2, longest)


def is_idempotent(request: Request, key_header: str | None) -> bool:
    names = (key_header or "Idempotency-Key", "Idempotency-Key", "X-Idempotency-Key")
    return request.method in _IDEMPOTENT_METHODS or any(map(request.headers.get, names))


@dataclass(slots=True)
class Attempts:
    """What one call has tried so far, and whether it may try again."""

    policy: Retry
    made: int = 0
    retries: int = 0
    acted: bool = False
    """Whether the server may have acted on any of them."""
    renewed: bool = False
    """Whether the credentials were renewed since the last wait."""
    obstacle: str = ""
    """Why there is no further attempt, unless they are just used up."""
    deadline: float | None = None

    def time_left(self, now: float) -> float:
        return self.policy.budget if self.deadline is None else self.deadline - now

    def may_resend(self, request: Request, is_safe: bool) -> bool:
        if self.acted and not (is_safe or self.policy.repeat_writes):
            self.obstacle = (
                f"not retried, since the server may have acted on the {request.method};"
                " Retry(repeat_writes=True) allows that"
            )
        elif not request._replayable:
            self.obstacle = "not sent again, since its body is a stream that was read"
        return not self.obstacle

    def next_delay(
        self, request: Request, is_safe: bool, asked: float | None, now: float
    ) -> float | None:
        """The wait before the next retry, which this counts; None if there is none."""
        if self.retries >= self.policy.retries or not self.may_resend(request, is_safe):
            return None
        delay = self.policy._delay(self.retries) if asked is None else asked
        if self.deadline is None:
            self.deadline = now + self.policy.budget
        if now + delay > self.deadline:
            self.obstacle = (
                f"not retried, since a wait of {round(delay, 2):g} s would pass the"
                f" retry budget of {self.policy.budget:g} s"
            )
            return None
        self.retries, self.renewed = self.retries + 1, False
        return delay

    def summary(self) -> str:
        count = f"({self.made} attempt{'s' * (self.made > 1)})"
        return f"{count}; {self.obstacle}" if self.obstacle else count
