"""Running an `httpx.Auth` as one of our credentials.

An httpx flow is a generator. It yields the request to send and receives the response, and
may yield again. It may also yield requests of its own, such as for a token. The call's
request goes through the call loop, with its limiter; the others go through
`AuthContext.send`.
"""

from __future__ import annotations

from typing import Any, Self, cast

import httpx

from ..base.drivers import invoke
from ..base.urls import origin_of, path_of
from ..errors import AuthError
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import Call
from .credentials import AuthContext, Handshake

# A flow that never gives up would otherwise flood the server.
_MAX_REQUESTS = 20


class HttpxAuth(Handshake):
    """Signs by an httpx flow. The copy that `begin` returns holds the flow of one hop."""

    def __init__(self, auth: httpx.Auth) -> None:
        self._auth, self.needs_body = auth, auth.requires_response_body
        self._flow: Any = None
        self._request_count = 0

    def begin(self) -> Self:
        return type(self)(self._auth)

    async def sign(self, request: Request, context: AuthContext) -> None:
        if self._flow is None:
            await self._start(request, context)
        signed = self._latest
        request.method, request.url = signed.method, str(signed.url)
        request.headers = httpx.Headers(signed.headers, encoding="utf-8")
        # The transport chooses the framing again, for the body as it now is.
        request.headers.pop("Transfer-Encoding", None)
        if signed.stream is not self._unread_upload:
            request.content = await _read(signed, context) or None
            if request.content or "Content-Length" in request.headers:
                request.headers["Content-Length"] = str(len(request.content or b""))

    async def _start(self, request: Request, context: AuthContext) -> None:
        content, headers = request.content, httpx.Headers(request.headers)
        if not isinstance(content, bytes | None):
            if content.size is not None:
                headers["Content-Length"] = str(content.size)
            content = context.driver.to_stream(content.chunks(context.driver))
        self._request = request.copy()
        self._first = httpx.Request(
            request.method, request.url, headers=headers, content=content
        )
        # If the flow reads an upload, httpx replaces the stream with one of the bytes.
        is_upload = not isinstance(request.content, bytes | None)
        self._unread_upload = self._first.stream if is_upload else None
        if context.driver.is_async:
            self._flow = self._auth.async_auth_flow(self._first)
        else:
            self._flow = self._auth.sync_auth_flow(self._first)
        if not await self._advance(None, context):
            raise AuthError(f"{request.operation}: {self!r} did not yield the request")

    async def answer(self, response: AnyResponse, context: AuthContext) -> bool:
        return await self._advance(_to_httpx(response, self._latest), context)

    async def _advance(
        self, response: httpx.Response | None, context: AuthContext
    ) -> bool:
        """Run the flow until it yields the call's request. Return False if it ends."""
        while request := await self._resume(response, context):
            self._request_count += 1
            if self._request_count > _MAX_REQUESTS:
                raise AuthError(
                    f"{self._request.operation}: {self!r} made {_MAX_REQUESTS} requests"
                    " and still had no end"
                )
            if self._is_the_call(request):
                self._latest = request
                return True
            response = await _send_own_request(request, context)
        return False

    async def _resume(
        self, response: httpx.Response | None, context: AuthContext
    ) -> httpx.Request | None:
        try:
            if context.driver.is_async:
                return cast("httpx.Request", await self._flow.asend(response))
            return cast("httpx.Request", self._flow.send(response))
        except (StopIteration, StopAsyncIteration):
            return None

    def _is_the_call(self, request: httpx.Request) -> bool:
        """Tell the call's request, which a flow may rebuild, from a flow's own."""
        url = str(request.url)
        is_same_origin = origin_of(url) == origin_of(str(httpx.URL(self._request.url)))
        if request is self._first and not is_same_origin:
            raise AuthError(
                f"{self._request.operation}: {self!r} moved the request to another"
                " origin, where the client's credentials must not go"
            )
        # Some flows put their token in the path, so the paths need not be equal.
        has_path = path_of(str(httpx.URL(self._request.url))) in path_of(url)
        is_alike = request.method == self._request.method and has_path
        return request is self._first or (is_same_origin and is_alike)

    async def end(self, context: AuthContext) -> None:
        if self._flow is not None:
            flow = self._flow
            await invoke(flow.aclose if context.driver.is_async else flow.close)

    def __repr__(self) -> str:
        return f"<{type(self._auth).__name__}>"


async def _read(request: httpx.Request, context: AuthContext) -> bytes:
    return await request.aread() if context.driver.is_async else request.read()


async def _send_own_request(
    request: httpx.Request, context: AuthContext
) -> httpx.Response:
    body = await _read(request, context)
    headers = {k: v for k, v in request.headers.items() if k != "transfer-encoding"}
    call = Call.to(
        request.method,
        str(request.url),
        headers=headers,
        body=body or None,
        content_type=headers.get("content-type"),
    )
    return _to_httpx(await context.send(call), request)


def _to_httpx(response: AnyResponse, request: httpx.Request) -> httpx.Response:
    headers = httpx.Headers(response.headers)
    # The body is decompressed already, and httpx would do it again.
    headers.pop("Content-Encoding", None)
    # A stream makes httpx raise ResponseNotRead, where empty bytes would mislead.
    content: Any = iter(()) if response.is_streamed else response.content
    return httpx.Response(
        response.status, headers=headers, content=content, request=request
    )
