"""Running the user's middleware around one hop of a call."""

from __future__ import annotations

from functools import partial
from typing import Any

import httpx

from ..base.drivers import invoke
from ..base.urls import origin_of
from ..errors import ConfigError, NetworkError
from ..messages.request import Request
from ..messages.response import AnyResponse, Response, context_of
from ..policies.credentials import Auth
from ..policies.retry import BODY_WAS_READ
from .sender import Sender, Signers, sign_request


class _StreamedResponse(Response[Any, Any, Any]):
    """A streamed response, as middleware sees it.

    Its content cannot be read, because a cache would take the empty bytes for the body.
    Setting the content replaces the stream.
    """

    _is_replaced = False

    @property
    def is_streamed(self) -> bool:
        return not self._is_replaced

    @property
    def content(self) -> bytes:
        if self.is_streamed:
            raise ConfigError(
                "middleware cannot read a streamed body; check response.is_streamed"
            )
        return self._new_content

    @content.setter
    def content(self, content: bytes) -> None:
        self._new_content, self._is_replaced = content, True


class MiddlewareChain:
    """The middleware of one hop. The first in the list is the outermost."""

    def __init__(self, sender: Sender, request: Request, signers: Signers) -> None:
        self._sender, self._request, self._signers = sender, request, signers
        self._settings = sender.session.settings
        self._received: AnyResponse | None = None
        self._is_sending = self._has_ended = False

    async def run(self) -> AnyResponse:
        """Return the response that the outermost middleware gives."""
        try:
            response = await self._call_middleware(0, self._request)
        finally:
            self._has_ended = True
        if not response.is_streamed:
            await self._sender.close()
        if not self._sender.last_sent:
            await self._learn_secrets(response)
        return response

    async def _learn_secrets(self, response: AnyResponse) -> None:
        """Work out what would have been sent, for a response that came from a store.

        Its links may repeat a key from the query, which must stay out of errors,
        checkpoints and redirects. Only credentials that need no login are asked.
        """
        keys = [
            (auth, context)
            for auth, context in self._signers
            if auth.placement(context.scheme).query
            and type(auth).prepare is Auth.prepare
        ]
        context = context_of(response)
        sent = await sign_request(context.request or self._request, keys)
        self._sender.last_sent, context.secrets = sent, sent.secrets

    async def _call_middleware(self, index: int, request: Request) -> AnyResponse:
        middleware, send = self._settings.middleware[index], partial(
            self._next, index + 1
        )
        # Each gets a copy, so that a second send starts from the same request.
        return self._adopt(await invoke(middleware, request.copy(), send), request)

    async def _next(self, index: int, request: Request) -> AnyResponse:
        """Do what a middleware's `send` does: call the next one, or the server."""
        if not isinstance(request, Request):
            raise ConfigError("middleware must pass a Request to send")
        secrets, request = request.secrets, request.copy()
        request.url = str(request.url)
        self._check_origin(request)
        try:
            if index < len(self._settings.middleware):
                response = await self._call_middleware(index, request)
            else:
                response = await self._send(request)
        finally:
            # Middleware that reports a failed send has no response to learn these from.
            if sent := self._sender.last_sent:
                secrets |= sent.secrets
        if response.is_streamed:
            response.__class__ = _StreamedResponse
        return response

    def _check_origin(self, request: Request) -> None:
        """Refuse a request that middleware has moved to where credentials must not go."""
        origin = origin_of(request.url)
        if not origin:
            raise ConfigError(f"{request.operation}: {request!r} is not an HTTP URL")
        trusted = self._settings.origins_trusted_for(self._sender.call.operation)
        allowed = {*trusted, origin_of(self._request.url)}
        # Sending it without the client's credentials and defaults could give other data.
        if self._request.is_trusted and origin not in allowed:
            raise ConfigError(
                f"{request.operation}: middleware moved the request to {origin}; list that"
                " in trusted_origins if it may get the client's credentials"
            )

    async def _send(self, request: Request) -> AnyResponse:
        sender = self._sender
        if not request.replayable:
            raise ConfigError(f"{request.operation}: {BODY_WAS_READ}")
        # A call keeps only one body open, so a second would take the place of the first.
        if sender.is_streaming and (self._is_sending or self._has_ended):
            raise ConfigError(
                f"{request.operation}: for a stream, middleware must send one request at a"
                " time, and none after it has returned"
            )
        self._is_sending = True
        try:
            if self._received:
                await sender.discard(self._received)
            response = self._received = await sender.send(request, self._signers)
        except NetworkError as error:
            # The middleware may catch this, and the retry policy must still know of it.
            # An error that has attempts is from a nested call, such as a token request.
            sender.state.may_have_been_processed |= error.sent and not error.attempts
            raise
        finally:
            self._is_sending = False
        # Nobody will read a stream that arrives after the middleware has returned.
        if self._has_ended and response.is_streamed:
            await sender.close()
        return response

    def _adopt(self, response: object, request: Request) -> AnyResponse:
        """Check a middleware's response, and copy it, as a cache may keep the original."""
        if not isinstance(response, Response):
            actual = type(response).__name__
            raise ConfigError(f"middleware must return a Response, not {actual}")
        sender, original = self._sender, context_of(response)
        if response.is_streamed:
            sender.stream_of(response)  # This raises if it is from an earlier send.
        # A stored response may repeat the secrets of the request that first fetched it.
        sent = sender.last_sent or original.request or request
        sent.secrets |= original.secrets
        headers = httpx.Headers(response.headers)
        copy = sender.new_response(response.status, headers, request.url, sent)
        copy.content = b"" if response.is_streamed else response.content
        if not isinstance(copy.content, bytes):
            raise ConfigError("the content of a Response must be bytes")
        context = context_of(copy)
        context.is_streamed, context.note = response.is_streamed, original.note
        return copy
