"""When to try again, and after how long."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass

from ..base.checks import check_bool, check_number
from ..errors import ConfigError
from ..messages.request import Request
from ..messages.response import AnyResponse

IDEMPOTENT_METHODS = {"GET", "HEAD", "OPTIONS", "PUT", "DELETE", "TRACE", "QUERY"}
BODY_WAS_READ = "not sent again, since its body is a stream that was read"


@dataclass(frozen=True)
class Retry:
    """How often a failed request is repeated, and after what waits, in seconds.

        Client(retry=Retry(8, max_delay=30))
        Client(retry=Retry(delays=[1, 10, 60]))

    A wait that the server asks for takes the place of the usual one.
    """

    retries: int = 5
    """The most attempts after the first."""
    _: KW_ONLY
    delays: Sequence[float] | None = None
    """The wait before each retry; the last repeats. Without it, waits double."""
    backoff: float = 0.5
    """The first of the waits that double. Each is shortened at random, by up to half."""
    max_delay: float = 60
    """The longest of the waits that double."""
    budget: float = 600
    """No retry starts later than this after the first failure."""
    throttled_delay: float = 5
    """The wait after a 429 that does not say how long to wait."""
    statuses: Collection[int] = (408, 429, 500, 502, 503, 504)
    """The statuses that are retried."""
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
        check_bool("Retry: repeat_writes", self.repeat_writes)


def has_idempotency_key(request: Request, key_header: str | None) -> bool:
    """Return whether a request has a key by which the server can tell a repeat."""
    names = (key_header or "Idempotency-Key", "Idempotency-Key", "X-Idempotency-Key")
    return any(map(request.headers.get, names))


@dataclass(slots=True, eq=False, repr=False)
class RetryState:
    """What one call has tried so far, and whether it may try again."""

    policy: Retry
    attempts: int = 0
    retries: int = 0
    may_have_been_processed: bool = False
    """Whether the server may have acted on any of the attempts."""
    has_refreshed: bool = False
    """Whether the credentials have been refreshed since the last wait."""
    refusal: str = ""
    """Why there is no further attempt. It is empty if the retries are just used up."""
    budget_ends_at: float | None = None

    def is_retryable(self, response: AnyResponse) -> bool:
        """Return whether the policy retries this status."""
        from .retry_after import is_throttled

        statuses = self.policy.statuses
        return response.status in statuses or (
            429 in statuses and is_throttled(response)
        )

    def was_refused(self, response: AnyResponse) -> bool:
        """Return whether a response says for certain that the server did nothing."""
        from .retry_after import is_throttled

        return response.status != 403 and is_throttled(response)

    def delay_asked_by(self, response: AnyResponse) -> float | None:
        """Return the wait that the server asks for, if it does."""
        from .retry_after import requested_delay

        delay = requested_delay(response.headers)
        if delay is None and response.status == 429:
            return self.policy.throttled_delay
        return delay

    def time_left(self, now: float) -> float:
        """Return what remains of the retry budget."""
        ends_at = self.budget_ends_at
        return self.policy.budget if ends_at is None else ends_at - now

    def may_resend(self, request: Request, is_safe: bool) -> bool:
        """Return whether a repeat can do no harm. If it can, `refusal` says why."""
        if self.may_have_been_processed and not (is_safe or self.policy.repeat_writes):
            self.refusal = (
                f"not retried, since the server may have acted on the {request.method};"
                " Retry(repeat_writes=True) allows that"
            )
        elif not request.replayable:
            self.refusal = BODY_WAS_READ
        return not self.refusal

    def next_delay(
        self, request: Request, is_safe: bool, asked: float | None, now: float
    ) -> float | None:
        """Count a retry and return the wait before it, or None if there is to be none."""
        if self.retries >= self.policy.retries or not self.may_resend(request, is_safe):
            return None
        delay = self._backoff() if asked is None else asked
        if self.budget_ends_at is None:
            self.budget_ends_at = now + self.policy.budget
        if now + delay > self.budget_ends_at:
            self.refusal = (
                f"not retried, since a wait of {round(delay, 2):g} s would pass the"
                f" retry budget of {self.policy.budget:g} s"
            )
            return None
        self.retries, self.has_refreshed = self.retries + 1, False
        return delay

    def _backoff(self) -> float:
        policy = self.policy
        if policy.delays:
            return policy.delays[min(self.retries, len(policy.delays) - 1)]
        longest = min(policy.backoff * 2.0 ** min(self.retries, 60), policy.max_delay)
        return random.uniform(longest / 2, longest)

    def summary(self) -> str:
        """Return the end of an error message: the attempts, and why they stopped."""
        count = f"({self.attempts} attempt{'s' * (self.attempts > 1)})"
        return f"{count}; {self.refusal}" if self.refusal else count
