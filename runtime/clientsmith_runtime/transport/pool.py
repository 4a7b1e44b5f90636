"""The connection pool, and responses that are still on a connection.

Requests go straight to httpx's transports. Its Client would keep cookies, log URLs with
their secrets, and follow redirects by rules that leak API keys.
"""

from __future__ import annotations

import threading
from collections.abc import AsyncGenerator, Awaitable, Callable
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
from ..operations import AnyCall
from . import logs
from .connection import Connection, Timeout
from .failures import LIBRARY_ERRORS, network_error, proxy_login_error, translate_error

T = TypeVar("T")


@dataclass
class _PooledTransport:
    """An httpx transport, and the origin that it is connected to."""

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
        self._connection, self.driver = connection, driver
        self._multiplexes = connection.http2 and driver.is_async
        self._slots = Semaphore(connection.pool_size)
        self._idle: dict[str, list[_PooledTransport]] = {}
        self._lock = threading.Lock()
        self._owner: object = None
        self._closed = closed
        logs.hide_library_logs()

    async def send(
        self,
        request: Request,
        call: AnyCall,
        timeout: Timeout,
        on_sent: Callable[[], None] | None,
    ) -> OpenResponse:
        """Send a request. Call `on_sent` when the transport reports it as written."""
        if self._closed:
            raise ConfigError("the client is closed")
        outgoing = self._to_httpx(request, call, timeout)
        pooled = await self._acquire(request, timeout)
        tracer = None
        may_tunnel = pooled.proxied or self._connection.transport
        if on_sent or (may_tunnel and pooled.origin.startswith("https:")):
            tracer = _Tracer(on_sent)
            trace = tracer.trace_async if self.driver.is_async else tracer.trace
            outgoing.extensions["trace"] = trace
        try:
            sending = self.driver.send(pooled.transport, outgoing)
            incoming = await _transfer(sending, request, pooled)
        except BaseException as error:
            await self.release(pooled, is_reusable=False)
            # httpcore gives the status of a refused CONNECT only as text, or to a tracer.
            if isinstance(error, NetworkError) and tracer and tracer.status == 407:
                raise proxy_login_error(request) from None
            raise
        response = OpenResponse(request, incoming, self, pooled)
        if response.status == 407 and pooled.proxied:
            await response.close()
            raise proxy_login_error(request)
        return response

    async def close(self) -> None:
        """Close the idle connections, and refuse further requests."""
        with self._lock:
            self._closed, idle, self._idle = True, self._idle, {}
        if self._owner == self.driver.owner():
            for pooled in (each for group in idle.values() for each in group):
                await self.driver.close(pooled.transport)

    def _to_httpx(
        self, request: Request, call: AnyCall, timeout: Timeout
    ) -> httpx.Request:
        content: Any = request.content
        if hasattr(content, "chunks"):
            if content.size is not None:
                request.headers["Content-Length"] = str(content.size)
            content = self.driver.to_stream(content.chunks(self.driver))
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
                    "clientsmith.call": call,
                },
            )
        except (httpx.InvalidURL, UnicodeError) as error:
            problem = f"{request.operation}: {error}"
        raise ArgumentError(scrub(problem, request.secrets))

    async def _acquire(self, request: Request, timeout: Timeout) -> _PooledTransport:
        try:
            await self._slots.acquire(self.driver, timeout.pool)
        except TimeoutError:
            problem = f"all {self._connection.pool_size} connections stayed busy"
            raise network_error(request, problem, "timeout", sent=False) from None
        try:
            return self._transport_to(origin_of(request.url))
        except BaseException:
            self._slots.release()
            raise

    def _transport_to(self, origin: str) -> _PooledTransport:
        if self._connection.transport:
            return _PooledTransport(self._connection.transport, origin)
        with self._lock:
            # After a fork, or in a new event loop, the old connections are unusable.
            if self._owner != (owner := self.driver.owner()):
                self._owner, self._idle = owner, {}
            idle = self._idle.setdefault(origin, [])
            if not idle:
                proxy = self._connection.proxy_for(origin)
                options = self._connection.transport_options(origin, proxy)
                transport = self.driver.transport_class(**options)
                idle.append(_PooledTransport(transport, origin, owner, bool(proxy)))
            return idle[-1] if self._multiplexes else idle.pop()

    async def release(self, pooled: _PooledTransport, is_reusable: bool) -> None:
        """Take a transport back. One that was interrupted is closed, not reused.

        An interrupted transport may hold a connection that it would never free.
        """
        is_shared = self._connection.transport or self._multiplexes
        is_kept = is_shared or (is_reusable and self._keep_idle(pooled))
        self._slots.release()
        if not is_kept:
            await self.driver.close(pooled.transport)

    def _keep_idle(self, pooled: _PooledTransport) -> bool:
        with self._lock:
            is_full = sum(map(len, self._idle.values())) >= self._connection.pool_size
            if is_full or self._closed or pooled.owner != self._owner:
                return False
            self._idle.setdefault(pooled.origin, []).append(pooled)
            return True


class OpenResponse:
    """A response whose body is still to be read. It holds a connection until closed."""

    def __init__(
        self,
        request: Request,
        response: httpx.Response,
        pool: Pool,
        pooled: _PooledTransport,
    ) -> None:
        self.status, self.headers = response.status_code, response.headers
        self._request, self._response = request, response
        self._pool, self._pooled = pool, pooled
        self._is_fully_read = False

    async def read(self, limit: int) -> bytes | None:
        """Return the whole body, or None if it is over `limit` bytes."""
        return await _transfer(self._read_up_to(limit), self._request, self._pooled)

    async def chunks(self) -> AsyncGenerator[bytes, None]:
        """Yield the body as it arrives, decompressed."""
        request, pooled = self._request, self._pooled
        async with aclosing(self._read_pieces()) as pieces:
            while piece := await _transfer(anext(pieces, b""), request, pooled):
                yield piece

    async def close(self) -> None:
        """Give the connection back to the pool."""
        is_reusable = False
        try:
            await self._pool.driver.close(self._response)
            is_reusable = self._is_fully_read
        finally:
            await self._pool.release(self._pooled, is_reusable)

    async def _read_up_to(self, limit: int) -> bytes | None:
        kept = []
        async with aclosing(self._read_pieces()) as pieces:
            async for piece in pieces:
                kept.append(piece)
                if (limit := limit - len(piece)) < 0:
                    return None
        return b"".join(kept)

    async def _read_pieces(self) -> AsyncGenerator[bytes, None]:
        response = self._response
        # A user's transport may have read the body already, to log or cache it.
        if response.is_stream_consumed and not isinstance(
            response.stream, httpx.ByteStream
        ):
            yield response.content
            return
        chunks = self._pool.driver.chunks(response)
        if codings := self.headers.get_list("Content-Encoding", split_commas=True):
            from .compression import decompress

            chunks = decompress(chunks, codings)
        async for chunk in chunks:
            if chunk:
                yield chunk
        self._is_fully_read = True


async def _transfer(
    work: Awaitable[T], request: Request, pooled: _PooledTransport
) -> T:
    """Await the HTTP library, and keep its logs and errors from showing secrets."""
    token = logs.in_transfer.set(True)
    try:
        return await work
    except (*LIBRARY_ERRORS, NetworkError) as error:
        translated = translate_error(error, request, pooled.proxied)
    finally:
        logs.in_transfer.reset(token)
    # This is outside the handler, so that the library's error is not its `__context__`.
    raise translated


class _Tracer:
    """Listens to httpcore's `trace` extension."""

    def __init__(self, on_sent: Callable[[], None] | None) -> None:
        self._on_sent = on_sent
        self.status: int | None = None

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event == "http11.receive_response_headers.complete":
            self.status = details["return_value"][1]
        is_written = event.endswith("send_request_body.started")
        if self._on_sent and is_written and details["request"].method != b"CONNECT":
            self._on_sent()

    async def trace_async(self, event: str, details: dict[str, Any]) -> None:
        self.trace(event, details)
