"""The options that decide how connections are made."""

from __future__ import annotations

import math
import ssl
import urllib.request
from dataclasses import dataclass, field
from typing import Any

import httpx

from ..base.checks import check_bool, check_number
from ..base.lazy import require
from ..errors import ConfigError
from .tls import Tls, ssl_context_for


@dataclass(frozen=True, kw_only=True)
class Timeout:
    """Limits in seconds on each wait for the network. None means no limit."""

    connect: float | None = 10
    """The wait for a connection to open."""
    read: float | None = 60
    """The wait for the next bytes to arrive or to leave, and not for the whole transfer."""
    pool: float | None = 5
    """The wait for one of the `pool_size` connections to become free."""

    def __post_init__(self) -> None:
        for name, seconds in vars(self).items():
            check_timeout(f"Timeout: {name}", seconds)


def check_timeout(setting: str, seconds: float | None) -> None:
    """Refuse anything but None and a positive, finite number."""
    if seconds is not None:
        check_number(setting, seconds)
    if seconds in (0, math.inf):
        raise ConfigError(f"{setting} cannot be {seconds}; None means no limit")


@dataclass(frozen=True)
class Connection:
    """The options of a connection. Derived clients share a pool if theirs are equal."""

    tls: Tls | ssl.SSLContext | None = None
    proxy: str | bool = field(default=True, repr=False)
    pool_size: int = 200
    http2: bool = False
    transport: Any = None

    def __post_init__(self) -> None:
        check_number("pool_size", self.pool_size, least=1, whole=True)
        if not isinstance(self.tls, Tls | ssl.SSLContext | None):
            raise ConfigError("tls must be a Tls or an ssl.SSLContext")
        if not isinstance(self.proxy, bool):
            from .proxies import parse_proxy

            parse_proxy(self.proxy, "proxy")
        check_bool("http2", self.http2)
        if self.http2:
            require("h2", "http2")
        if self.transport and (self.tls or self.http2 or isinstance(self.proxy, str)):
            raise ConfigError("transport replaces tls, proxy and http2; set them on it")

    def proxy_for(self, origin: str) -> httpx.Proxy | None:
        """Return the proxy that the option or the environment names for an origin."""
        proxies = urllib.request.getproxies() if self.proxy is True else {}
        if not proxies and isinstance(self.proxy, bool):
            return None
        from .proxies import choose_proxy, parse_proxy

        if isinstance(self.proxy, str):
            return parse_proxy(self.proxy, "proxy")
        return choose_proxy(origin, proxies)

    def transport_options(
        self, origin: str, proxy: httpx.Proxy | None
    ) -> dict[str, Any]:
        """Return the arguments of an httpx transport to `origin`."""
        if proxy and proxy.url.scheme == "https":
            proxy.ssl_context = self._ssl_context()
        is_secure = origin.startswith("https:")
        return {
            # Without a context httpx would load the usual authorities, which is slow.
            "verify": self._ssl_context() if is_secure else _UNUSED_CONTEXT,
            "proxy": proxy,
            "http2": self.http2,
            # Our pool limits the connections, so the transport must not.
            "limits": httpx.Limits(),
        }

    def _ssl_context(self) -> ssl.SSLContext:
        if isinstance(self.tls, ssl.SSLContext):
            return self.tls
        return ssl_context_for(self.tls, self.http2)


_UNUSED_CONTEXT = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
