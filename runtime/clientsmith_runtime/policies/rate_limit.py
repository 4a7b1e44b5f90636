"""Keeping to a quota, across every thread, task, client and worker that shares it."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextvars import ContextVar

from ..base.checks import check_number
from ..base.drivers import Driver
from ..base.pickling import OnePerProcess
from ..base.redis import RedisLink
from ..base.semaphore import Semaphore
from ..errors import ConfigError, QuotaError, UnsharedWarning
from .rate_counter import Admission, MemoryRateCounter, Rate, RateCounter
from .rate_counter_redis import RedisRateCounter

# A token function or an upload may make calls of its own, which must not wait for the
# request that is waiting for them.
_on_caller_sent = ContextVar[Callable[[], None] | None]("on_caller_sent", default=None)


class RateLimit(OnePerProcess):
    """At most so many requests in any window: `RateLimit("10/s", "1000/h")`.

    Retries and redirects count. `concurrency` caps the requests under way at once in
    one process. With the URL of a `redis`, the rates and pauses hold for all processes
    that give the same `name`.
    """

    def __init__(
        self,
        *rates: str,
        concurrency: int | None = None,
        redis: str | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__()
        if concurrency is not None:
            check_number("RateLimit: concurrency", concurrency, least=1, whole=True)
        self._given, self._concurrency, self._name = rates, concurrency, name
        parsed = [Rate.parse(rate) for rate in rates]
        self._ledger: RateCounter
        if redis is None and name is None:
            self._ledger = MemoryRateCounter(parsed)
        elif redis is None or not isinstance(name, str) or not name:
            raise ConfigError(
                "RateLimit: a shared quota needs both redis, a URL, and name, a string"
                " that tells it from other quotas there"
            )
        else:
            link = RedisLink(redis, "RateLimit: redis")
            self._ledger = RedisRateCounter(parsed, link, name)
        self._slots = Semaphore(concurrency) if concurrency else None
        self._queue = Semaphore()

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
            if admission.pause and admission.wait > patience:
                raise QuotaError(
                    f"{admission.pause} for {admission.wait:.0f} s, which is"
                    " past the retry budget; raise Retry(budget=...) to wait for it"
                )
            await driver.sleep(max(admission.wait, 1e-4))
        _on_caller_sent.set(admission.on_sent)
        return admission

    def _leave(self) -> None:
        if self._slots:
            self._slots.leave()

    def __getstate__(self) -> object:
        if self._given and not self._name:
            warnings.warn(
                f"{self!r} is being pickled, and each process will get a whole quota of"
                " its own; give it redis= and name= to share one",
                UnsharedWarning,
                stacklevel=3,
            )
        return vars(self)

    def __repr__(self) -> str:
        options = {"concurrency": self._concurrency, "name": self._name}
        shown = [f"{name}={value!r}" for name, value in options.items() if value]
        return f"RateLimit({', '.join([*map(repr, self._given), *shown])})"
