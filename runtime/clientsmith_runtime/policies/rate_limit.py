"""Keeping to a quota, across every thread, task, client and worker that shares it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING

from ..base.checks import check_number
from ..base.drivers import Driver
from ..base.pickling import OnePerProcess
from ..base.semaphore import Semaphore
from ..errors import ConfigError, QuotaError, UnsharedWarning
from .rate_counter import Admission, RateCounter

if TYPE_CHECKING:
    from ..base.redis import RedisLink
    from .rate_counter_memory import Rate

# A token function or an upload may make calls of its own while the outer request holds a
# permit. They count the outer request as sent, or each could wait for the other for ever.
_mark_outer_sent = ContextVar[Callable[[], None] | None](
    "mark_outer_sent", default=None
)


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
    """Makes requests wait for the rates, for a free slot, and for a server's pause."""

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
        self.counter = RateCounter()
        if shared:
            from .rate_counter_redis import RedisRateCounter

            self.counter = RedisRateCounter(rates, *shared)
        elif rates:
            from .rate_counter_memory import MemoryRateCounter

            self.counter = MemoryRateCounter(rates)
        self._queue = Semaphore()
        self.by_endpoint: dict[object, Limiter] = {}
        """The endpoints' limiters that count in the same Redis as this one."""

    def __getstate__(self) -> object:
        # Each process imports its own operations, so it makes their limiters again.
        return vars(self) | {"by_endpoint": {}}

    async def admit(self, driver: Driver, max_wait: float) -> Admission:
        """Wait, in the order of arrival, until the rates allow one more request.

        Raises:
            QuotaError: The server has asked for a pause of over `max_wait` seconds.
        """
        await self._queue.acquire(driver)
        try:
            while (admission := await self.counter.admit(driver)).wait:
                if admission.pause and admission.wait > max_wait:
                    raise QuotaError(
                        f"{admission.pause} for {admission.wait:.0f} s, which is"
                        " past the retry budget; raise Retry(budget=...) to wait for it"
                    )
                await driver.sleep(max(admission.wait, 1e-4))
            return admission
        finally:
            self._queue.release()


class Permit:
    """Permission to send one request, from each limiter that counts it."""

    def __init__(self, driver: Driver, limiters: Sequence[Limiter]) -> None:
        self._driver, self._limiters = driver, limiters
        self._slots: list[Semaphore] = []
        self._tickets: list[tuple[RateCounter, Admission]] = []

    async def acquire(self, max_wait: float) -> None:
        """Wait for each limiter. Call `settle` and `release` even if this raises."""
        if mark_outer_sent := _mark_outer_sent.get():
            mark_outer_sent()
        for limiter in self._limiters:
            if limiter.slots:
                await limiter.slots.acquire(self._driver)
                self._slots.append(limiter.slots)
            admission = await limiter.admit(self._driver, max_wait)
            if admission.ticket:
                self._tickets.append((limiter.counter, admission))
        _mark_outer_sent.set(self.on_sent)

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
        try:
            for counter, admission in self._tickets:
                await counter.settle(self._driver, admission.ticket)
            self._tickets = []
        except BaseException:
            # A ticket that is neither sent nor settled would hold up all later requests.
            self._mark_sent()
            raise

    def release(self) -> None:
        """Free the concurrency slots. A second call does nothing."""
        while self._slots:
            self._slots.pop().release()
