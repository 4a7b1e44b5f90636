"""Sending one hop of a call: wait for the limiters, sign, send, and read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import httpx

from ..base.counts import increment
from ..base.drivers import invoke
from ..errors import ConfigError, ReplyTooLargeError
from ..messages.request import Request
from ..messages.response import (
    AnyResponse,
    ResponseContext,
    context_of,
    create_response,
)
from ..operations import AnyCall
from ..policies.credentials import Auth, AuthContext
from ..policies.retry import RetryState
from ..transport.pool import OpenResponse
from ..wire.media import family
from .session import Policies, Session

if TYPE_CHECKING:
    from ..policies.pauses import Pauses
    from ..policies.permit import Permit

Signers = Sequence[tuple[Auth, AuthContext]]


async def sign_request(request: Request, signers: Signers) -> Request:
    """Return a signed copy of the request, or the request itself if none signs."""
    signed = request.copy() if signers else request
    for auth, context in signers:
        secret_count = len(signed.secrets)
        await invoke(auth.sign, signed, context)
        if len(signed.secrets) == secret_count:
            from .signed_values import guess_secrets

            signed.secrets |= guess_secrets(request, signed)
    return signed


@dataclass(slots=True, eq=False, repr=False)
class Transfer:
    """A request under way. It holds limiters' slots and a connection until closed."""

    request: Request
    permit: Permit | None = None
    response: OpenResponse | None = None

    async def close(self) -> None:
        """Give up the connection and the slots. A second call does nothing."""
        response, self.response = self.response, None
        try:
            if response:
                await response.close()
        finally:
            if self.permit:
                self.permit.release()


class Sender:
    """Sends the requests of one call, one hop at a time."""

    def __init__(
        self, session: Session, call: AnyCall, policies: Policies, state: RetryState
    ) -> None:
        self.session, self.call, self.state = session, call, state
        self._policies = policies
        self.is_streaming = False
        """Whether the body of a success is left on the connection for the caller."""
        self.open_transfer: Transfer | None = None
        self.last_sent: Request | None = None
        """The current hop's latest request. Middleware may answer without sending one."""
        self.was_signed = False
        """Whether any credential signed that request."""

    async def send(self, request: Request, signers: Signers) -> AnyResponse:
        """Let the credentials log in, and then send a request."""
        for auth, context in signers:
            await invoke(auth.prepare, context)
        return await self._send_once(request, signers)

    async def discard(self, response: AnyResponse) -> None:
        """Drop a response, and note for the retry policy if the server may have acted."""
        self.state.may_have_been_processed |= not 300 <= response.status < 500
        await self.close()

    async def close(self) -> None:
        """Close the response that was left open for streaming, if there is one."""
        transfer, self.open_transfer = self.open_transfer, None
        if transfer:
            await transfer.close()

    def stream_of(self, response: AnyResponse) -> OpenResponse:
        """Return the unread body of a streamed response, or raise if it has been closed."""
        transfer = self.open_transfer
        if not (
            transfer and transfer.response and transfer.request is response.request
        ):
            raise ConfigError(
                "this is a streamed response whose body is gone; middleware may keep only"
                " those that are not response.is_streamed"
            )
        return transfer.response

    def new_response(
        self, status: int, headers: httpx.Headers, url: str, sent: Request
    ) -> AnyResponse:
        """Return a response, without its body, to this call's request for `url`."""
        drift, charset = self.session.drift, self.session.settings.charset
        context = ResponseContext(self.call, sent, sent.secrets, drift, charset)
        response = create_response(status, headers, context)
        response.url, response.attempts = url, self.state.attempts
        return response

    async def _send_once(self, request: Request, signers: Signers) -> AnyResponse:
        """Send one request, and read its response unless that is to be streamed."""
        transfer = Transfer(request)
        try:
            opened = await self._start(transfer, signers)
            sent = transfer.request
            response = self.new_response(
                opened.status, opened.headers, request.url, sent
            )
            if response.status in (403, 429) or "limit" in " ".join(opened.headers):
                asked, driver = self.state.delay_asked_by(response), self.session.driver
                await self._pauses(request, signers).record(driver, response, asked)
            if self._stays_open(response):
                context_of(response).is_streamed = True
                await self.close()
                self.open_transfer = transfer
                if transfer.permit:
                    transfer.permit.hand_over()
            else:
                response.content = await self._read(opened)
        finally:
            if self.open_transfer is not transfer:
                await transfer.close()
        if self.session.settings.debug:
            from ..transport.debug_log import log_response

            log_response(response)
        return response

    async def _start(self, transfer: Transfer, signers: Signers) -> OpenResponse:
        """Wait for the limiters, then sign and send.

        Signing after the wait keeps tokens and timestamps current.
        """
        request, limiters = transfer.request, self._policies.limiters
        if not any(limiter.slots or limiter.counter for limiter in limiters):
            return await self._transmit(transfer, await sign_request(request, signers))
        from ..policies.permit import Permit

        driver, scopes = self.session.driver, self._pauses(request, signers).find_scopes
        max_pause = self.state.time_left(driver.now())
        permit = transfer.permit = Permit(driver, limiters, scopes, max_pause)
        try:
            await permit.acquire()
            signed = await sign_request(request, signers)
            await permit.confirm()
            return await self._transmit(transfer, signed)
        finally:
            await permit.settle()

    async def _transmit(self, transfer: Transfer, signed: Request) -> OpenResponse:
        session, permit = self.session, transfer.permit
        self.was_signed = signed is not transfer.request
        self.last_sent = transfer.request = signed
        if session.settings.debug:
            from ..transport.debug_log import log_request

            log_request(signed)
        increment(session.counts, "requests")
        timeout, on_sent = session.settings.timeout, permit.on_sent if permit else None
        transfer.response = await session.pool.send(signed, self.call, timeout, on_sent)
        return transfer.response

    def _pauses(self, request: Request, signers: Signers) -> Pauses:
        from ..policies.pauses import Pauses

        session = self.session
        return Pauses(session.limiter, request, signers, session.settings.secrets)

    def _stays_open(self, response: AnyResponse) -> bool:
        if not self.is_streaming or not response.ok:
            return False
        # A route's function may be looking for an error that is sent as a success.
        is_document = family(response.content_type) in ("json", "xml")
        return not (is_document and self._policies.routes.inspects(response.status))

    async def _read(self, opened: OpenResponse) -> bytes:
        limit = self.session.settings.max_reply_size
        content = await opened.read(limit)
        if content is None:
            raise ReplyTooLargeError(
                f"{self.call.name}: the reply ({opened.status}) is over {limit:,} bytes;"
                " use .stream(), or raise max_reply_size"
            )
        return content
