"""When to try again, and after how long."""

import math
import random
from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from .errors import ConfigError

IDEMPOTENT_METHODS = {"GET", "HEAD", "OPTIONS", "PUT", "DELETE", "TRACE", "QUERY"}


def check_number(setting: str, value: Any, least: int = 0, whole: bool = False) -> None:
    kinds = (int,) if whole else (int, float)
    if type(value) not in kinds or math.isnan(value) or value < least:
        noun = "a whole number" if whole else "a number"
        raise ConfigError(f"{setting} must be {noun}, {least} or more, not {value!r}")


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
        if not isinstance(self.statuses, Collection):
            raise ConfigError("Retry: statuses must be a list of status codes")
        for status in self.statuses:
            check_number("Retry: each of statuses", status, least=100, whole=True)

    def _delay(self, retries_made: int) -> float:
        if self.delays:
            return self.delays[min(retries_made, len(self.delays) - 1)]
        longest = min(self.backoff * 2.0 ** min(retries_made, 60), self.max_delay)
        return random.uniform(longest / 2, longest)
