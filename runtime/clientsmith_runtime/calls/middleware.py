"""Running the user's middleware around one hop of a call."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

import httpx

from ..base.drivers import invoke
from ..base.urls import origin_of
from ..errors import ConfigError, NetworkError
from ..messages.request import Request
from ..messages.response import AnyResponse, Response, context_of
from ..policies.retry import BODY_WAS_READ
from .sender import Sender
from .signing import Signer


class MiddlewareChain:
    """The middleware of one hop. The first in the list is the outermost."""

    def __init__(
        self, sender: Sender, request: Request, signers: Sequence[Signer]
    ) -> None:
        self._sender, self._request, self._signers = sender, request, signers
        self._settings = sender.session.settings
        self._received: AnyResponse | None = None

    async def run(self) -> AnyResponse:
        """Return the response that the outermost middleware gives."""
        response = await self._enter(0, self._request)
        context_of(response).is_in_middleware = False
        if not response.is_streamed:
            await self._sender.close()
        return response

    async def _enter(self, index: int, request: Request) -> AnyResponse:
        if not isinstance(request, Request):
            raise ConfigError("middleware must pass a Request to send")
        if index < len(self._settings.middleware):
            # Each gets a copy, so that a second send starts from the same request.
            send = partial(self._enter, index + 1)
            middleware = self._settings.middleware[index]
            response = self._adopt(
                await invoke(middleware, request.copy(), send), request
            )
        else:
            response = await self._send(request.copy())
        context_of(response).is_in_middleware = True
        return response

    async def _send(self, request: Request) -> AnyResponse:
        request.url = str(request.url)
        origin, sender = origin_of(request.url), self._sender
        if not origin:
            raise ConfigError(f"{request.operation}: {request!r} is not an HTTP URL")
        if not request.replayable:
            raise ConfigError(f"{request.operation}: {BODY_WAS_READ}")
        if self._received:
            await sender.discard(self._received)
        trusted = self._settings.origins_trusted_for(sender.call.operation)
        may_sign = origin in trusted or origin == origin_of(self._request.url)
        try:
            self._received = await sender.send(
                request, self._signers if may_sign else ()
            )
        except NetworkError as error:
            # The middleware may catch this, and the retry policy must still know of it.
            # An error that has attempts is from a nested call, such as a token request.
            sender.state.may_have_been_processed |= error.sent and not error.attempts
            raise
        return self._received

    def _adopt(self, response: object, request: Request) -> AnyResponse:
        """Check a middleware's response, and copy it, as a cache may keep the original."""
        if not isinstance(response, Response):
            actual = type(response).__name__
            raise ConfigError(f"middleware must return a Response, not {actual}")
        transfer = self._sender.open_transfer
        if response.is_streamed and not (
            transfer and transfer.request is response.request
        ):
            raise ConfigError(
                "middleware returned a streamed response whose body is gone; keep only"
                " those that are not response.is_streamed"
            )
        content = b"" if response.is_streamed else response.content
        if not isinstance(content, bytes):
            raise ConfigError("the content of a Response must be bytes")
        copy = Response(response.status, httpx.Headers(response.headers), content)
        self._sender.bind(copy, request.url, self._sender.last_sent or request)
        context = context_of(copy)
        context.is_streamed, context.note = (
            response.is_streamed,
            context_of(response).note,
        )
        return copy
