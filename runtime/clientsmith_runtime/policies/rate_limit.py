"""Keeping to a quota, across every thread, task, client and worker that shares it."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..base.checks import check_number
from ..base.pickling import OnePerProcess
from ..base.semaphore import Semaphore
from ..errors import ConfigError, UnsharedWarning

if TYPE_CHECKING:
    from ..base.drivers import Owner
    from ..base.redis import RedisLink
    from .rate_counter import RateCounter
    from .rate_counter_memory import Rate


class RateLimit(OnePerProcess):
    """At most so many requests in any window of time. Retries and redirects count.

        Client(rate_limit=RateLimit("10/s", "1000/h"))

    Clients that are given the same object share its quota.

    Args:
        rates: Such as "10/s", "100/15m", "1000/h" or "5000/d". All must hold.
        concurrency: The most requests under way at once in one process.
        redis: The URL of a Redis server, through which processes share the quota.
        name: With `redis`, the name that all those processes give.
    """

    rates: tuple[str, ...]
    """The rates as they were given. Changing this or the next two has no effect."""
    concurrency: int | None
    """The most requests under way at once, if that is limited."""
    name: str | None
    """The quota's name in Redis, if it is shared there."""

    def __init__(
        self,
        *rates: str,
        concurrency: int | None = None,
        redis: str | None = None,
        name: str | None = None,
    ) -> None:
        from .rate_counter_memory import Rate

        super().__init__()
        if concurrency is not None:
            check_number("RateLimit: concurrency", concurrency, least=1, whole=True)
        self.rates, self.concurrency, self.name = rates, concurrency, name
        parsed, shared = [Rate.parse(rate) for rate in rates], None
        if redis is not None or name is not None:
            if redis is None or not isinstance(name, str) or not name:
                raise ConfigError(
                    "RateLimit: a shared quota needs both redis, a URL, and name, a"
                    " string that tells it from other quotas there"
                )
            from ..base.redis import RedisLink

            shared = RedisLink(redis, "RateLimit: redis"), name
        slots = Semaphore(concurrency) if concurrency else None
        self._limiter = Limiter(parsed, slots, shared)

    def __getstate__(self) -> object:
        if self._limiter.rates and not self._limiter.shared:
            warnings.warn(
                f"{self!r} is being pickled, and each process will get a whole quota of"
                " its own; give it redis= and name= to share one",
                UnsharedWarning,
                stacklevel=3,
            )
        return vars(self)

    def __repr__(self) -> str:
        options = {"concurrency": self.concurrency, "name": self.name}
        shown = [f"{name}={value!r}" for name, value in options.items() if value]
        return f"RateLimit({', '.join([*map(repr, self.rates), *shown])})"


def limiter_of(rate_limit: RateLimit) -> Limiter:
    """Return the limiter that enforces a rate limit."""
    return rate_limit._limiter  # noqa: SLF001


class Limiter(OnePerProcess):
    """The state of a rate limit and of a server's pauses. A `Permit` does the waiting."""

    by_endpoint: dict[object, Limiter]
    """The endpoints' limiters that count in the same Redis as this one."""
    resources: dict[str, str]
    """For each operation, which of its separate quotas the server last said it uses."""
    holders: set[Any]
    """The permits of the requests that have a slot or a ticket, and no response yet."""
    queues: dict[Owner, Semaphore]
    """Those that wait for a ticket, by process and event loop."""

    def __init__(
        self,
        rates: Sequence[Rate] = (),
        slots: Semaphore | None = None,
        shared: tuple[RedisLink, str] | None = None,
    ) -> None:
        super().__init__()
        self.id, self.rates, self.slots = self._instance_id, rates, slots
        self.shared = shared
        """The Redis server and the quota's name there, if the quota is shared."""
        self.counter: RateCounter | None = None
        """Without rates, there is none until a server asks for a pause."""
        if shared:
            from .rate_counter_redis import RedisRateCounter

            self.counter = RedisRateCounter(rates, *shared)
        elif rates:
            from .rate_counter_memory import MemoryRateCounter

            self.counter = MemoryRateCounter(rates)
        vars(self).update(_new_local_state())

    def __getstate__(self) -> object:
        return {k: v for k, v in vars(self).items() if k not in _new_local_state()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | _new_local_state())


def _new_local_state() -> dict[str, Any]:
    """Return a limiter's attributes that mean nothing in another process."""
    return {"by_endpoint": {}, "resources": {}, "holders": set(), "queues": {}}
