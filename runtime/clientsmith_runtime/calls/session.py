"""What a call runs in: the settings, and the state that derived clients share."""

from __future__ import annotations

import inspect
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import httpx

from ..base.counts import CallCounts
from ..base.drivers import Async, Driver
from ..base.pickling import get_or_create_shared
from ..errors import ConfigError
from ..messages.drift import DriftPolicy
from ..operations import Api
from ..policies.rate_limit import RateLimit
from ..schema.shapes import Problem
from ..transport.connection import Connection
from ..transport.logs import show_debug_log
from ..transport.pool import Pool
from .settings import Settings, combined


@dataclass
class Shared:
    pools: dict[Connection, Pool] = field(default_factory=dict)
    counts: CallCounts = field(default_factory=CallCounts)
    drift_reported: dict[tuple[str, str], Problem] = field(default_factory=dict)
    # Has no rates, but still makes every caller wait when the server says so.
    limiter: RateLimit = field(default_factory=RateLimit)
    closed: bool = False
    stays_open: bool = False


class Session:
    is_unpickled = False

    def __init__(self, driver: Driver, settings: Settings, shared: Shared) -> None:
        self.driver, self.settings, self.shared = driver, settings, shared
        self.counts = shared.counts
        self.limiter = settings.rate_limit or shared.limiter
        self.drift = DriftPolicy(
            settings.strict, settings.on_drift, shared.counts, shared.drift_reported
        )
        connection = settings.connection
        self.pool = shared.pools.get(connection) or shared.pools.setdefault(
            connection, Pool(connection, driver, shared.closed)
        )
        _check_mode(settings, self.pool.is_async)

    def with_options(self, options: Mapping[str, Any]) -> Session:
        settings = Settings(combined(self.settings.options, options), self.settings.api)
        return Session(self.driver, settings, self.shared)

    def for_login(self, own: Mapping[str, Any]) -> Session:
        """A session for a credential's own requests.

        It connects and retries like this one. It has no credentials, routes or hooks,
        and is outside the limiter, whose last slot the caller may be holding.
        """
        kept = ("retry", "timeout", "debug", *vars(self.settings.connection))
        options = {k: v for k, v in self.settings.options.items() if k in kept}
        options |= {"rate_limit": RateLimit(), "max_redirects": 0, **own}
        return Session(self.driver, Settings(options, Api()), self.shared)

    def __getstate__(self) -> tuple[Any, ...]:
        if isinstance(self.settings.connection.tls, ssl.SSLContext):
            raise ConfigError("an ssl.SSLContext does not pickle; use tls=Tls(...)")
        settings = self.settings
        return self.driver, settings.options, settings.api, self.shared.limiter

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        """A worker unpickles a client for each task, so the copies share their state."""
        driver, options, api, limiter = state
        settings = Settings(options, api)
        first = Shared(limiter=limiter, stays_open=True)
        shared = get_or_create_shared(Shared, f"shared {limiter._serial}", first)
        # Async connections end with their loop, and each copy has its own transport.
        if isinstance(driver, Async) or settings.connection.transport:
            shared = replace(shared, pools={}, stays_open=False)
        Session.__init__(self, driver, settings, shared)
        self.is_unpickled = True
        if settings.debug:
            show_debug_log()

    async def close(self) -> None:
        if self.shared.stays_open:
            return
        self.shared.closed = True
        for pool in list(self.shared.pools.values()):
            await pool.close()


def _check_mode(settings: Settings, is_async: bool) -> None:
    """Refuse what only the other kind of client can use."""
    wanted = httpx.AsyncBaseTransport if is_async else httpx.BaseTransport
    if not isinstance(settings.connection.transport, wanted | None):
        raise ConfigError(f"transport must be an httpx.{wanted.__name__}")
    given = {
        "hooks": vars(settings.hooks),
        "routes": settings.options.get("routes", {}),
    }
    for option, functions in given.items():
        if not is_async and any(map(inspect.iscoroutinefunction, functions.values())):
            raise ConfigError(f"{option}: an async function needs AsyncClient")
