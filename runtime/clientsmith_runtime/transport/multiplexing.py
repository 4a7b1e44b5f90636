"""An HTTP/2 transport that tasks can share, though any of them may be cancelled."""

from __future__ import annotations

import asyncio
from typing import Any

import httpx


class MultiplexedTransport(httpx.AsyncBaseTransport):
    """Lets one request open the connection alone, and the others in once it is open.

    httpcore miscounts a connection's streams for good if the task that is opening it is
    cancelled. Such a connection is replaced here before another request has used it.
    """

    def __init__(self, **options: Any) -> None:
        self._options, self._transport = options, httpx.AsyncHTTPTransport(**options)
        self._opening: asyncio.Event | None = None
        self._is_open = False

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        """Send a request, after any that is opening the connection."""
        while self._opening and not self._opening.is_set():
            await self._opening.wait()
        if self._is_open:
            return await self._transport.handle_async_request(request)
        return await self._open_with(request)

    async def _open_with(self, request: httpx.Request) -> httpx.Response:
        opening = self._opening = asyncio.Event()
        transport, other_trace = self._transport, request.extensions.get("trace")

        async def trace(event: str, details: dict[str, Any]) -> None:
            is_sending = event.endswith("send_request_headers.started")
            if is_sending and details["request"].method != b"CONNECT":
                self._is_open = True
                opening.set()
            if other_trace:
                await other_trace(event, details)

        request.extensions["trace"] = trace
        try:
            return await transport.handle_async_request(request)
        finally:
            opening.set()
            if not self._is_open:
                self._transport = httpx.AsyncHTTPTransport(**self._options)
                await asyncio.shield(transport.aclose())

    async def aclose(self) -> None:
        """Close the connection."""
        await self._transport.aclose()
