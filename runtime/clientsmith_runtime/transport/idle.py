"""The connections that a client, and those derived from it, keep between requests."""

from __future__ import annotations

import time
from dataclasses import dataclass
from typing import Any

from ..base.drivers import Driver
from ..base.lock import state_lock
from .connection import Connection

# httpx does not reuse a connection that has been idle for longer.
_MAX_IDLE_SECONDS = 5


@dataclass(eq=False, repr=False)
class PooledTransport:
    """An httpx transport, and the origin that it is connected to."""

    transport: Any
    origin: str
    connection: Connection
    owner: object = None
    proxied: bool = False
    is_multiplexed: bool = False
    """Whether it serves several requests at once, and so stays listed while in use."""
    users: int = 1
    used_at: float = 0
    stream: Any = None
    """httpcore's socket for the latest response."""


class IdleTransports:
    """Transports that can take a request, of any options and to any origin, oldest first.

    One httpx transport scans all its connections for each request, which slows as they
    grow in number, so each connection has a transport of its own. Tasks do share one for
    HTTP/2. Threads do not, since httpcore takes no lock while it numbers a stream.
    """

    def __init__(self) -> None:
        self.is_closed = False
        self._listed: list[PooledTransport] = []
        self._owner: object = None

    def take(
        self, driver: Driver, connection: Connection, origin: str
    ) -> PooledTransport:
        """Return a transport for one request. It is new if none is idle."""
        with state_lock:
            # After a fork, or in a new event loop, the old connections are unusable.
            if self._owner != (owner := driver.owner()):
                self._owner, self._listed = owner, []
            for pooled in reversed(self._listed):
                if (pooled.origin, pooled.connection) == (origin, connection):
                    pooled.users += 1
                    if not pooled.is_multiplexed:
                        self._listed.remove(pooled)
                    return pooled
        proxy = connection.proxy_for(origin)
        create, options = driver.transport_class, connection.transport_options
        if is_multiplexed := connection.http2 and driver.is_async:
            from .multiplexing import MultiplexedTransport

            create = MultiplexedTransport
        transport = create(**options(origin, proxy))
        pooled = PooledTransport(transport, origin, connection, owner, bool(proxy))
        if is_multiplexed:
            pooled.is_multiplexed = True
            self._listed.append(pooled)
        return pooled

    def give_back(self, pooled: PooledTransport, is_reusable: bool) -> list[Any]:
        """Note that a request has ended, and return the httpx transports to close.

        One that was interrupted may hold a connection that it would never free, so it
        takes no further request, and is closed when its last user is done.
        """
        with state_lock:
            pooled.users, pooled.used_at = pooled.users - 1, time.monotonic()
            if was_listed := pooled.is_multiplexed and pooled in self._listed:
                self._listed.remove(pooled)
            is_retired = self.is_closed or (pooled.is_multiplexed and not was_listed)
            dropped = [pooled]
            if is_reusable and not is_retired and pooled.owner == self._owner:
                self._listed.append(pooled)
                dropped = self._drop_oldest(pooled.used_at - _MAX_IDLE_SECONDS)
            return [each.transport for each in dropped if not each.users]

    def _drop_oldest(self, used_before: float) -> list[PooledTransport]:
        """Drop those that are stale, or that pass the largest `pool_size` among them."""
        listed, dropped = self._listed, []
        while (not listed[0].users and listed[0].used_at < used_before) or all(
            len(listed) > each.connection.pool_size for each in listed
        ):
            dropped.append(listed.pop(0))
        return dropped

    async def close(self, driver: Driver) -> None:
        """Close the idle transports now, and the others as they come back."""
        with state_lock:
            self.is_closed, listed, self._listed = True, self._listed, []
        if self._owner == driver.owner():
            await close_all(driver, [x.transport for x in listed if not x.users])


async def close_all(driver: Driver, transports: list[Any]) -> None:
    """Close transports or sockets, even if the caller is cancelled meanwhile."""

    async def close_each() -> None:
        for transport in transports:
            await driver.close(transport)

    await (driver.shield(close_each()) if driver.is_async else close_each())
