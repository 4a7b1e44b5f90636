"""What a call runs in: a driver, the settings, and state that derived clients share."""

from __future__ import annotations

import inspect
import ssl
from collections.abc import Mapping, MutableMapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import httpx

from ..base.counts import CallCounts
from ..base.drivers import Driver
from ..base.lock import state_lock
from ..base.pickling import get_or_create_shared
from ..errors import ConfigError
from ..messages.drift import DriftPolicy
from ..operations import Operation
from ..policies.rate_limit import Limiter, limiter_of
from ..policies.retry import Retry
from ..policies.routes import Router
from ..transport.connection import Connection
from ..transport.idle import IdleTransports
from ..transport.pool import Pool
from .settings import Settings


@dataclass(eq=False, repr=False)
class SharedState:
    """What a client shares with those made from it by `with_options`."""

    pools: MutableMapping[Connection, Pool] = field(default_factory=WeakValueDictionary)
    """Each lasts as long as a client uses it, since a program may rotate its proxies."""
    idle: IdleTransports = field(default_factory=IdleTransports)
    counts: CallCounts = field(default_factory=CallCounts)
    drift_reported: dict[tuple[str, str], object] = field(default_factory=dict)
    limiter: Limiter = field(default_factory=Limiter)
    """The limiter without a `rate_limit`. It only applies the pauses that a server asks for."""
    stays_open: bool = False
    """Whether `close` leaves the connections open, for a worker's next task."""


class Policies(NamedTuple):
    """The retries, routes and limiters that apply to one operation."""

    retry: Retry
    routes: Router
    limiters: tuple[Limiter, ...]


class Session:
    """All that a client needs to make calls. It pickles as its options."""

    is_unpickled = False

    def __init__(self, driver: Driver, settings: Settings, shared: SharedState) -> None:
        self.driver, self.settings, self.shared = driver, settings, shared
        self.counts = shared.counts
        rate_limit = settings.rate_limit
        self.limiter = limiter_of(rate_limit) if rate_limit else shared.limiter
        self.drift = DriftPolicy(
            settings.strict, settings.on_drift, shared.counts, shared.drift_reported
        )
        pool = Pool(settings.connection, driver, shared.idle)
        with state_lock:
            self.pool = shared.pools.setdefault(settings.connection, pool)
        self._policies = Policies(settings.retry, settings.routes, (self.limiter,))
        self._endpoint_policies: dict[Operation, Policies] = {}
        _check_mode(settings, driver.is_async)
        if settings.debug:
            from ..transport.debug_log import show_debug_log

            show_debug_log()

    def with_options(self, options: Mapping[str, Any]) -> Session:
        """Return a session with other options, on the same shared state."""
        return type(self)(self.driver, self.settings.with_options(options), self.shared)

    def policies_for(self, operation: Operation) -> Policies:
        """Return the client's policies, combined with any that the operation has."""
        if not (operation.routes or operation.retry or operation.rate_limit):
            return self._policies
        if operation not in self._endpoint_policies:
            from .endpoint_policies import limiters_for, retry_for, routes_for

            self._endpoint_policies[operation] = Policies(
                retry_for(operation, self.settings),
                routes_for(operation, self.settings),
                limiters_for(operation, self.limiter),
            )
        return self._endpoint_policies[operation]

    def __getstate__(self) -> tuple[Any, ...]:
        settings = self.settings
        if isinstance(settings.connection.tls, ssl.SSLContext):
            raise ConfigError("an ssl.SSLContext does not pickle; use tls=Tls(...)")
        if not isinstance(settings.options.get("tracing"), bool | None):
            raise ConfigError("a TracerProvider does not pickle; use tracing=True")
        arguments = settings.options, settings.api, settings.caller
        return self.driver, arguments, self.shared.limiter

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        # A worker unpickles a client for each task, so the copies share their state.
        driver, arguments, limiter = state
        settings, new = Settings(*arguments), SharedState(limiter=limiter)
        new.stays_open = True
        shared = get_or_create_shared(SharedState, f"shared {limiter.id}", new)
        # Async connections end with their loop, and each copy has its own `transport`.
        if driver.is_async or settings.connection.transport:
            own = SharedState()
            shared = replace(shared, pools=own.pools, idle=own.idle, stays_open=False)
        Session.__init__(self, driver, settings, shared)
        self.is_unpickled = True

    async def close(self) -> None:
        """Close the connections, unless they serve a worker's later tasks too."""
        if not self.shared.stays_open:
            await self.shared.idle.close(self.driver)


def _check_mode(settings: Settings, is_async: bool) -> None:
    """Refuse what only the other kind of client can use."""
    expected = httpx.AsyncBaseTransport if is_async else httpx.BaseTransport
    if not isinstance(settings.connection.transport, expected | None):
        raise ConfigError(f"transport must be an httpx.{expected.__name__}")
    callbacks = {
        "hooks": vars(settings.hooks),
        "routes": settings.options.get("routes", {}),
    }
    for option, functions in callbacks.items():
        if not is_async and any(map(inspect.iscoroutinefunction, functions.values())):
            raise ConfigError(f"{option}: an async function needs AsyncClient")
