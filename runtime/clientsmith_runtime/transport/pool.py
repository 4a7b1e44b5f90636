"""Connections, and replies that are still on them.

Requests go straight to httpx's transports. Its Client would keep cookies, log URLs with
their secrets, and follow redirects by rules that leak API keys.
"""

from __future__ import annotations

import threading
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, TypeVar

import httpx

from ..base.drivers import Driver
from ..base.headers import check_header
from ..base.masking import scrub
from ..base.semaphore import Semaphore
from ..base.urls import origin_of
from ..errors import ArgumentError, ConfigError, NetworkError
from ..messages.request import Request
from ..wire.payload import Payload
from . import logs
from .compression import Inflater
from .connection import Connection, Timeout
from .failures import LIBRARY_ERRORS, explained, failure, proxy_refusal

T = TypeVar("T")


@dataclass
class _Line:
    """A transport, and what it leads to."""

    transport: Any
    origin: str
    owner: object = None
    proxied: bool = False


class Pool:
    """Idle connections by origin, each in a transport of its own.

    One httpx transport scans all its connections for each request, which slows as they
    grow in number. Tasks do share one for HTTP/2, and so one connection. Threads do not,
    since httpcore takes no lock while it numbers a stream and encodes its headers.
    """

    def __init__(self, connection: Connection, driver: Driver, closed: bool) -> None:
        self._connection, self._driver = connection, driver
        self.is_async = issubclass(driver.transport_class, httpx.AsyncBaseTransport)
        self._multiplexes = connection.http2 and self.is_async
        self._gate = Semaphore(connection.pool_size)
        self._idle: dict[str, list[_Line]] = {}
        self._lock = threading.Lock()
        self._owner: object = None
        self._closed = closed
        logs.hide_library_logs()

    async def send(
        self, request: Request, timeout: Timeout, on_sent: Callable[[], None] | None
    ) -> OpenResponse:
        """`on_sent` is called once the headers are written, if the transport tells."""
        if self._closed:
            raise ConfigError("the client is closed")
        outgoing = self._outgoing(request, timeout)
        if on_sent:
            outgoing.extensions["trace"] = _tracer(on_sent, self.is_async)
        line = await self._take(request, timeout)
        try:
            sending = self._driver.send(line.transport, outgoing)
            reply = await _transferred(sending, request, line)
        except BaseException:
            await self._give_back(line, is_sound=False)
            raise
        incoming = OpenResponse(request, reply, self, line)
        if reply.status_code == 407 and line.proxied:
            await incoming.close()
            raise proxy_refusal(request)
        return incoming

    async def close(self) -> None:
        with self._lock:
            self._closed, idle, self._idle = True, self._idle, {}
        if self._owner == self._driver.owner():
            for line in (line for lines in idle.values() for line in lines):
                await self._driver.close(line.transport)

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
                extensions={
                    "timeout": {**vars(timeout), "write": timeout.read},
                    "clientsmith": request,
                },
            )
        except (httpx.InvalidURL, UnicodeError) as error:
            problem = f"{request.operation}: {error}"
        raise ArgumentError(scrub(problem, request.secrets))

    async def _take(self, request: Request, timeout: Timeout) -> _Line:
        try:
            await self._gate.enter(self._driver, timeout.pool)
        except TimeoutError:
            problem = f"all {self._connection.pool_size} connections stayed busy"
            raise failure(request, problem, "timeout", sent=False) from None
        try:
            return self._line_to(origin_of(request.url))
        except BaseException:
            self._gate.leave()
            raise

    def _line_to(self, origin: str) -> _Line:
        if self._connection.transport:
            return _Line(self._connection.transport, origin)
        with self._lock:
            if self._owner != (owner := self._driver.owner()):
                self._owner, self._idle = owner, {}  # after a fork, or in a new loop
            idle = self._idle.setdefault(origin, [])
            if not idle:
                proxy = self._connection.proxy_for(origin)
                options = self._connection.transport_options(origin, proxy)
                transport = self._driver.transport_class(**options)
                idle.append(_Line(transport, origin, owner, proxy is not None))
            return idle[-1] if self._multiplexes else idle.pop()

    async def _give_back(self, line: _Line, is_sound: bool) -> None:
        """A transport that was interrupted may hold a connection that it never frees."""
        is_shared = self._connection.transport or self._multiplexes
        is_kept = is_shared or (is_sound and self._keep(line))
        self._gate.leave()
        if not is_kept:
            await self._driver.close(line.transport)

    def _keep(self, line: _Line) -> bool:
        with self._lock:
            is_full = sum(map(len, self._idle.values())) >= self._connection.pool_size
            if is_full or self._closed or line.owner != self._owner:
                return False
            self._idle.setdefault(line.origin, []).append(line)
            return True


class OpenResponse:
    """A reply whose body is still to be read. It holds a connection until closed."""

    def __init__(
        self, request: Request, reply: httpx.Response, pool: Pool, line: _Line
    ) -> None:
        self.status, self.headers = reply.status_code, reply.headers
        self._request, self._reply, self._pool, self._line = request, reply, pool, line
        self._is_read = False

    async def read(self, limit: int) -> bytes | None:
        """The whole body, unless it is over `limit` bytes."""
        return await _transferred(self._joined(limit), self._request, self._line)

    async def chunks(self) -> AsyncGenerator[bytes, None]:
        request, line = self._request, self._line
        async with aclosing(self._decoded()) as pieces:
            while piece := await _transferred(anext(pieces, b""), request, line):
                yield piece

    async def close(self) -> None:
        is_sound = False
        try:
            await self._pool._driver.close(self._reply)
            is_sound = self._is_read
        finally:
            await self._pool._give_back(self._line, is_sound)

    async def _joined(self, room: int) -> bytes | None:
        kept = []
        async with aclosing(self._decoded()) as pieces:
            async for piece in pieces:
                kept.append(piece)
                if (room := room - len(piece)) < 0:
                    return None
        return b"".join(kept)

    async def _decoded(self) -> AsyncGenerator[bytes, None]:
        reply = self._reply
        if reply.is_stream_consumed and not isinstance(reply.stream, httpx.ByteStream):
            yield reply.content  # a user's transport has read it, to log or cache it
            return
        codings = self.headers.get_list("Content-Encoding", split_commas=True)
        inflaters = [
            Inflater(coding.lower())
            for coding in reversed(codings)
            if coding.lower() not in ("", "identity", "none", "utf-8")
        ]
        async for chunk in self._pool._driver.chunks(reply):
            for piece in _inflated(chunk, inflaters):
                yield piece
        for inflater in inflaters:
            inflater.finish()
        self._is_read = True


def _inflated(chunk: bytes, inflaters: list[Inflater]) -> Iterator[bytes]:
    if inflaters:
        for piece in inflaters[0].feed(chunk):
            yield from _inflated(piece, inflaters[1:])
    elif chunk:
        yield chunk


async def _transferred(work: Awaitable[T], request: Request, line: _Line) -> T:
    """Let the HTTP library work, and keep its logs and errors from telling secrets."""
    before = logs.in_transfer.set(True)
    try:
        return await work
    except (*LIBRARY_ERRORS, NetworkError) as error:
        ours = explained(error, request, line.proxied)
    finally:
        logs.in_transfer.reset(before)
    raise ours  # out here, so that the library's error is not even its context


def _tracer(on_sent: Callable[[], None], is_async: bool) -> Callable[..., object]:
    """For httpcore's `trace` extension."""

    def trace(event: str, details: dict[str, Any]) -> None:
        is_written = event.endswith("send_request_body.started")
        if is_written and details["request"].method != b"CONNECT":
            on_sent()

    async def async_trace(event: str, details: dict[str, Any]) -> None:
        trace(event, details)

    return async_trace if is_async else trace
