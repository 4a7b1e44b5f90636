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
from .credentials import Auth, AuthContext

# A flow that never gives up would otherwise flood the server.
_MAX_REQUESTS = 20
# A rebuilt request has our values for these, and a token request that httpx built has none.
_OUR_HEADERS = ("Accept", "Accept-Encoding", "User-Agent")


class HttpxAuth(Auth):
    """Signs by an httpx flow. The copy that `begin` returns holds the flow of one hop."""

    def __init__(self, auth: httpx.Auth) -> None:
        self.wrapped, self.needs_body = auth, auth.requires_response_body
        self._flow: Any = None
        self._request_count = 0

    def begin(self) -> Self:
        """Return the instance that will serve one hop of one attempt."""
        return type(self)(self.wrapped)

    async def sign(self, request: Request, context: AuthContext) -> None:
        if self._flow is None:
            await self._start(request, context)
        # Only the flow's changes are copied. On a resend, other credentials sign afresh.
        before, after = self._unsigned, self._latest
        request.method = after.method
        if str(after.url) != before.url:
            request.url = str(after.url)
        for name in before.headers.keys() - after.headers.keys():
            request.headers.pop(name, None)
        for name, value in after.headers.items():
            # The transport chooses the framing again, for the body as it then is.
            if value != before.headers.get(name) and name != "transfer-encoding":
                request.headers[name] = value
        if after.stream is not self._unread_upload:
            request.content = await _read(after, context) or None
            if request.content or "Content-Length" in request.headers:
                request.headers["Content-Length"] = str(len(request.content or b""))

    async def _start(self, request: Request, context: AuthContext) -> None:
        if self.wrapped.requires_request_body:
            await context.body(request)
        content, headers = request.content, httpx.Headers(request.headers)
        if not isinstance(content, bytes | None):
            if content.size is not None:
                headers["Content-Length"] = str(content.size)
            content = context.driver.to_stream(content.chunks(context.driver))
        self._first = httpx.Request(
            request.method, request.url, headers=headers, content=content
        )
        self._unsigned = request.copy()
        self._unsigned.url = str(self._first.url)
        # If the flow reads an upload, httpx replaces the stream with one of the bytes.
        is_upload = not isinstance(request.content, bytes | None)
        self._unread_upload = self._first.stream if is_upload else None
        if context.driver.is_async:
            self._flow = self.wrapped.async_auth_flow(self._first)
        else:
            self._flow = self.wrapped.sync_auth_flow(self._first)
        if not await self._advance(None, context):
            raise AuthError(f"{request.operation}: {self!r} did not yield the request")

    async def answer(self, response: AnyResponse, context: AuthContext) -> bool:
        """Give the flow a response, and return whether it asks to send again."""
        return await self._advance(_to_httpx(response, self._latest), context)

    async def _advance(
        self, response: httpx.Response | None, context: AuthContext
    ) -> bool:
        """Run the flow until it yields the call's request. Return False if it ends."""
        while request := await self._resume(response, context):
            self._request_count += 1
            if self._request_count > _MAX_REQUESTS:
                raise AuthError(
                    f"{self._unsigned.operation}: {self!r} made {_MAX_REQUESTS} requests"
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
        ours, url = self._unsigned, str(request.url)
        has_our_headers = "User-Agent" in ours.headers and all(
            request.headers.get(name) == ours.headers.get(name) for name in _OUR_HEADERS
        )
        is_same_origin = origin_of(url) == origin_of(ours.url)
        if request is self._first or has_our_headers:
            if not is_same_origin:
                raise AuthError(
                    f"{ours.operation}: {self!r} moved the request to another origin,"
                    " where the client's credentials must not go"
                )
            return True
        is_same_path = path_of(url) == path_of(ours.url)
        is_alike = is_same_path or _has_content(request, ours.content)
        return is_same_origin and request.method == ours.method and is_alike

    async def end(self, context: AuthContext) -> None:
        """Close the flow, however the hop ended."""
        if self._flow is not None:
            flow = self._flow
            await invoke(flow.aclose if context.driver.is_async else flow.close)

    def __repr__(self) -> str:
        return f"<{type(self.wrapped).__name__}>"


def _has_content(request: httpx.Request, content: object) -> bool:
    is_in_memory = isinstance(request.stream, httpx.ByteStream)
    return bool(content) and is_in_memory and request.read() == content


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
    # We do not know what the request does, so a write is not repeated.
    return _to_httpx(await context.send(call, repeatable=False), request)


def _to_httpx(response: AnyResponse, request: httpx.Request) -> httpx.Response:
    headers = httpx.Headers(response.headers)
    # The body is decompressed already, and httpx would do it again.
    headers.pop("Content-Encoding", None)
    # A stream makes httpx raise ResponseNotRead, where empty bytes would mislead.
    content: Any = iter(()) if response.is_streamed else response.content
    return httpx.Response(
        response.status, headers=headers, content=content, request=request
    )
