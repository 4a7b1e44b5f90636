"""Connections, and what their failures mean.

Requests go straight to httpx's transports. Its Client would keep cookies, log URLs with
their secrets, and follow redirects by rules that leak API keys.
"""

from __future__ import annotations

import logging
import socket
import ssl
import threading
import urllib.request
from collections.abc import AsyncGenerator, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import httpx

from .drivers import Driver
from .errors import ArgumentError, ConfigError, Layer, NetworkError, require
from .gate import Gate
from .masking import masked_url, scrub
from .request import Request, check_header, origin_of
from .retry import check_number
from .tls import Tls, default_context
from .wire.compression import Inflater
from .wire.uploads import Payload


@dataclass(frozen=True, kw_only=True)
class Timeout:
    """Seconds to connect, to wait for the next bytes, and for a free connection."""

    connect: float | None = 10
    read: float | None = 60
    pool: float | None = 5

    def __post_init__(self) -> None:
        for name, seconds in vars(self).items():
            if seconds is not None:
                check_number(f"timeout ({name})", seconds)
            if seconds == 0:
                raise ConfigError(f"timeout ({name}) cannot be 0; None means no limit")


@dataclass(frozen=True)
class Connection:
    """The options that decide how connections are made."""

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
            _proxy(self.proxy, "proxy")
        if self.http2:
            require("h2", "http2")
        if self.transport and (self.tls or self.http2 or isinstance(self.proxy, str)):
            raise ConfigError("transport replaces tls, proxy and http2; set them on it")


def _proxy(url: str, setting: str) -> httpx.Proxy:
    try:
        proxy = httpx.Proxy(url if "://" in url else f"http://{url}")
        if not proxy.url.host:
            raise ValueError
    except (ValueError, TypeError, httpx.InvalidURL):
        message = f"{setting} must be a URL such as http://user:password@host:3128"
        raise ConfigError(message) from None
    if proxy.url.scheme.startswith("socks"):
        require("socksio", "a SOCKS proxy")
    return proxy


class Pool:
    """Idle connections by origin, each in a transport of its own.

    One httpx transport scans all its connections for each request, which slows as they
    grow in number. HTTP/2 does share a transport, since its requests share a connection.
    """

    def __init__(self, connection: Connection, driver: Driver) -> None:
        self._connection, self._driver = connection, driver
        self._gate = Gate(connection.pool_size)
        self._idle: dict[str, list[Any]] = {}
        self._lock = threading.Lock()
        self._owner: object = None
        self._closed = False

    @cached_property
    def _context(self) -> ssl.SSLContext:
        tls = self._connection.tls
        if isinstance(tls, Tls):
            return tls._context()
        return tls or default_context(self._connection.http2)

    def _new_transport(self, origin: str) -> Any:
        setting, proxy = self._connection.proxy, None
        scheme, _, host = origin.partition("://")
        if isinstance(setting, str):
            proxy = _proxy(setting, "proxy")
        elif setting and not urllib.request.proxy_bypass(host):
            known = urllib.request.getproxies()
            if url := known.get(scheme) or known.get("all"):
                proxy = _proxy(url, f"the environment's proxy for {scheme}")
        if proxy and proxy.url.scheme == "https":
            proxy.ssl_context = self._context
        _hide_library_logs()
        unused = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return self._driver.transport_class(
            verify=self._context if scheme == "https" else unused,
            proxy=proxy,
            http2=self._connection.http2,
            limits=httpx.Limits(max_connections=self._connection.pool_size),
        )

    def _take(self, origin: str) -> Any:
        if self._connection.transport:
            return self._connection.transport
        with self._lock:
            if self._owner != (owner := self._driver.owner()):
                self._owner, self._idle = owner, {}  # after a fork, or in a new loop
            idle = self._idle.setdefault(origin, [])
            if not idle:
                idle.append(self._new_transport(origin))
            return idle[-1] if self._connection.http2 else idle.pop()

    async def _give_back(self, origin: str, transport: Any) -> None:
        self._gate.leave()
        if self._connection.transport or self._connection.http2:
            return
        with self._lock:
            has_room = sum(map(len, self._idle.values())) < self._connection.pool_size
            if has_room and not self._closed:
                self._idle.setdefault(origin, []).append(transport)
                return
        await self._driver.close(transport)

    async def send(self, request: Request, timeout: Timeout) -> Incoming:
        if self._closed:
            raise ConfigError("the client is closed")
        outgoing, origin = self._outgoing(request, timeout), origin_of(request.url)
        try:
            await self._gate.enter(self._driver, timeout.pool)
        except TimeoutError:
            problem = f"all {self._connection.pool_size} connections stayed busy"
            raise _failure(request, problem, "timeout", sent=False) from None
        try:
            transport = self._take(origin)
        except BaseException:
            self._gate.leave()
            raise
        sending = _sending.set(True)
        try:
            with _explained(request):
                reply = await self._driver.send(transport, outgoing)
        except BaseException:
            await self._give_back(origin, transport)
            raise
        finally:
            _sending.reset(sending)
        return Incoming(request, reply, self, origin, transport)

    def _outgoing(self, request: Request, timeout: Timeout) -> httpx.Request:
        content = request.content
        if isinstance(content, Payload):
            if content.size is not None:
                request.headers["Content-Length"] = str(content.size)
            content = self._driver.content(content.chunks(self._driver))
        for name, value in request.headers.items():
            check_header(name, value)
        try:
            return httpx.Request(
                request.method,
                request.url,
                headers=request.headers,
                content=content,
                extensions={"timeout": {**vars(timeout), "write": timeout.read}},
            )
        except (httpx.InvalidURL, UnicodeError) as error:
            raise ArgumentError(
                scrub(f"{request.operation}: {error}", request.secrets)
            ) from None

    async def close(self) -> None:
        with self._lock:
            self._closed, idle, self._idle = True, self._idle, {}
        if self._owner == self._driver.owner():
            for transport in (each for found in idle.values() for each in found):
                await self._driver.close(transport)


@dataclass
class Incoming:
    """A reply whose body is still to be read. It holds a connection until closed."""

    request: Request
    reply: httpx.Response
    pool: Pool
    origin: str
    transport: Any

    async def chunks(self) -> AsyncGenerator[bytes, None]:
        codings = self.reply.headers.get_list("Content-Encoding", split_commas=True)
        inflaters = [
            Inflater(coding.lower())
            for coding in reversed(codings)
            if coding.lower() not in ("", "identity", "none", "utf-8")
        ]
        with _explained(self.request):
            async for chunk in self.pool._driver.chunks(self.reply):
                for piece in _inflated(chunk, inflaters):
                    yield piece
            for inflater in inflaters:
                inflater.finish()

    async def close(self) -> None:
        try:
            await self.pool._driver.close(self.reply)
        finally:
            await self.pool._give_back(self.origin, self.transport)


def _inflated(chunk: bytes, inflaters: list[Inflater]) -> Iterator[bytes]:
    if inflaters:
        for piece in inflaters[0].feed(chunk):
            yield from _inflated(piece, inflaters[1:])
    elif chunk:
        yield chunk


@contextmanager
def _explained(request: Request) -> Iterator[None]:
    """Turn the HTTP library's errors, which hold the request, into ours."""
    try:
        yield
    except (httpx.TransportError, ssl.SSLError, NetworkError) as error:
        problem = str(error) or type(error).__name__
        raise _failure(request, problem, *_diagnosis(error)) from None


def _diagnosis(error: BaseException) -> tuple[Layer, bool]:
    """The layer that failed, and whether the request may have reached the server."""
    unsent = httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout
    sent = not isinstance(error, unsent)
    if isinstance(error, httpx.ProxyError):
        return "proxy", False
    if isinstance(error, httpx.TimeoutException):
        return "timeout", sent
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, socket.gaierror):
            return "dns", False
        passing = ssl.SSLEOFError | ssl.SSLWantReadError | ssl.SSLZeroReturnError
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, passing):
            return "tls", sent
        cause = cause.__cause__ or cause.__context__
    return ("transfer" if sent else "connect"), sent


def _failure(request: Request, problem: str, layer: Layer, sent: bool) -> NetworkError:
    address = masked_url(request.url.partition("?")[0])
    text = f"{request.method} {address}: {layer} error: {problem}"
    return NetworkError(scrub(text, request.secrets), layer, sent)


_sending = ContextVar("sending", default=False)


@cache
def _hide_library_logs() -> None:
    """At DEBUG these log whole headers. Other users of httpx keep their records."""

    def is_harmless(record: logging.LogRecord) -> bool:
        has_headers = record.name.startswith("hpack") or "headers.complete" in str(
            record.msg
        )
        return not (has_headers and _sending.get())

    for name in ("httpcore.http11", "httpcore.http2", "hpack.hpack", "hpack.table"):
        logging.getLogger(name).addFilter(is_harmless)
