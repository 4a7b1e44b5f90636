"""The connection pool, and responses that are still on a connection.

Requests go straight to httpx's transports. Its Client would keep cookies, log URLs with
their secrets, and follow redirects by rules that leak API keys.
"""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any, TypeVar

import httpx

from ..base.drivers import Driver
from ..base.headers import check_header
from ..base.masking import scrub
from ..base.semaphore import Semaphore
from ..base.slots import Slot
from ..base.urls import origin_of
from ..errors import ArgumentError, ConfigError, NetworkError
from ..messages.request import Request
from ..operations import AnyCall
from . import logs
from .connection import Connection, Timeout
from .failures import LIBRARY_ERRORS, network_error, proxy_login_error, translate_error
from .idle import IdleTransports, PooledTransport, close_all

T = TypeVar("T")


class Pool:
    """Sends requests with one set of connection options, `pool_size` of them at once."""

    def __init__(
        self, connection: Connection, driver: Driver, idle: IdleTransports
    ) -> None:
        self._connection, self.driver, self._idle = connection, driver, idle
        self._slots = Semaphore(connection.pool_size)
        logs.hide_library_logs()

    async def send(
        self,
        request: Request,
        call: AnyCall,
        timeout: Timeout,
        on_sent: Callable[[], None] | None,
    ) -> OpenResponse:
        """Send a request. Call `on_sent` when the transport reports it as written."""
        if self._idle.is_closed:
            raise ConfigError("the client is closed")
        outgoing = self._to_httpx(request, call, timeout)
        slot, pooled = await self._acquire(request, timeout)
        outgoing.extensions["clientsmith.stream"] = pooled.stream
        tracer = None
        if on_sent or pooled.proxied or pooled.origin.startswith("https:"):
            tracer = _Tracer(on_sent)
            trace = tracer.trace_async if self.driver.is_async else tracer.trace
            outgoing.extensions["trace"] = trace
        try:
            sending = self.driver.send(pooled.transport, outgoing)
            incoming = await _transfer(sending, request, pooled)
        except BaseException as error:
            await self.release(slot, pooled, is_reusable=False)
            # httpcore leaves the socket open if its TLS handshake is interrupted.
            if tracer and tracer.has_failed_tls and tracer.socket:
                await close_all(self.driver, [tracer.socket])
            # httpcore gives the status of a refused CONNECT only as text, or to a tracer.
            if isinstance(error, NetworkError) and tracer and tracer.status == 407:
                raise proxy_login_error(request) from None
            raise
        pooled.stream = incoming.extensions.get("network_stream")
        # Any thread may read and close the response.
        slot.thread = slot.thread if self.driver.is_async else None
        response = OpenResponse(request, incoming, self, slot, pooled)
        if response.status == 407 and pooled.proxied:
            await response.close()
            raise proxy_login_error(request)
        return response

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

    async def _acquire(
        self, request: Request, timeout: Timeout
    ) -> tuple[Slot, PooledTransport]:
        connection, origin = self._connection, origin_of(request.url)
        try:
            slot = await self._slots.acquire(self.driver, timeout=timeout.pool)
        except TimeoutError:
            problem = f"all {connection.pool_size} connections stayed busy"
            raise network_error(request, problem, "timeout", sent=False) from None
        try:
            if connection.transport:
                return slot, PooledTransport(connection.transport, origin, connection)
            return slot, self._idle.take(self.driver, connection, origin)
        except BaseException:
            slot.release()
            raise

    async def release(
        self, slot: Slot, pooled: PooledTransport, is_reusable: bool
    ) -> None:
        """Take a transport back, and close it unless it can serve another request."""
        is_ours = not self._connection.transport
        unwanted = is_ours and self._idle.give_back(pooled, is_reusable)
        slot.release()
        if unwanted:
            await close_all(self.driver, unwanted)


class OpenResponse:
    """A response whose body is still to be read. It holds a connection until closed."""

    def __init__(
        self,
        request: Request,
        response: httpx.Response,
        pool: Pool,
        slot: Slot,
        pooled: PooledTransport,
    ) -> None:
        self.status, self.headers = response.status_code, response.headers
        self._request, self._response = request, response
        self._pool, self._slot, self._pooled = pool, slot, pooled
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
            await self._pool.release(self._slot, self._pooled, is_reusable)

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


async def _transfer(work: Awaitable[T], request: Request, pooled: PooledTransport) -> T:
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

    status: int | None = None
    socket: Any = None
    has_failed_tls = False

    def __init__(self, on_sent: Callable[[], None] | None) -> None:
        self._on_sent = on_sent

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event == "http11.receive_response_headers.complete":
            self.status = details["return_value"][1]
        elif event.endswith("connect_tcp.complete"):
            self.socket = details["return_value"]
        self.has_failed_tls |= event.endswith("start_tls.failed")
        is_written = event.endswith("send_request_body.started")
        if self._on_sent and is_written and details["request"].method != b"CONNECT":
            self._on_sent()

    async def trace_async(self, event: str, details: dict[str, Any]) -> None:
        self.trace(event, details)
