"""Sending one hop of a call: wait for the limiters, sign, send, and read."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..base.counts import increment
from ..errors import ReplyTooLargeError
from ..messages.request import Request
from ..messages.response import (
    AnyResponse,
    Response,
    ResponseContext,
    bind,
    context_of,
)
from ..operations import AnyCall
from ..policies.rate_limit import Permit
from ..policies.retry import BODY_WAS_READ, RetryState
from ..policies.retry_after import is_throttled, quota_reset_delay
from ..transport import logs
from ..transport.pool import OpenResponse
from ..wire.media import family
from .session import Policies, Session
from .signing import Signer, Signing


@dataclass(slots=True)
class Transfer:
    """A request under way. It holds limiters' slots and a connection until closed."""

    permit: Permit
    request: Request
    response: OpenResponse | None = None

    async def close(self) -> None:
        """Give up the connection and the slots. A second call does nothing."""
        response, self.response = self.response, None
        try:
            if response:
                await response.close()
        finally:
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

    async def send(self, request: Request, signers: Sequence[Signer]) -> AnyResponse:
        """Send a request, and send it again for as long as a handshake asks."""
        signing = Signing(signers)
        await signing.prepare()
        if not signing.handshakes:
            return await self._send_once(request, signing)
        try:
            response = await self._send_once(request, signing)
            while await signing.answer(response):
                if self.last_sent and not self.last_sent.replayable:
                    context_of(response).note = BODY_WAS_READ
                    break
                await self.discard(response)
                response = await self._send_once(request, signing)
            return response
        finally:
            await signing.end()

    async def discard(self, response: AnyResponse) -> None:
        """Drop a response before resending, and note whether the server may have acted."""
        self.state.may_have_been_processed |= not 300 <= response.status < 500
        await self.close()

    async def close(self) -> None:
        """Close the response that was left open for streaming, if there is one."""
        transfer, self.open_transfer = self.open_transfer, None
        if transfer:
            await transfer.close()

    def bind(self, response: AnyResponse, url: str, sent: Request) -> AnyResponse:
        """Attach this call, its `url` and the request that was sent to a new response."""
        response.url, response.attempts = url, self.state.attempts
        context = ResponseContext(
            self.call,
            self.call.operation.content_for(response.status),
            sent,
            sent.secrets,
            self.session.drift,
            self.session.settings.charset,
        )
        bind(response, context)
        return response

    async def _send_once(self, request: Request, signing: Signing) -> AnyResponse:
        transfer = Transfer(Permit(self.session.driver), request)
        try:
            opened = await self._start(transfer, signing)
            response = Response(opened.status, opened.headers)
            self.bind(response, request.url, transfer.request)
            await self._pause_if_asked(response)
            if self._stays_open(response, signing):
                context_of(response).is_streamed = True
                await self.close()
                self.open_transfer = transfer
            else:
                response.content = await self._read(opened)
        finally:
            if self.open_transfer is not transfer:
                await transfer.close()
        if self.session.settings.debug:
            logs.log_response(response)
        return response

    async def _start(self, transfer: Transfer, signing: Signing) -> OpenResponse:
        """Wait for the limiters, then sign and send.

        Signing after the wait keeps tokens and timestamps current.
        """
        session, permit = self.session, transfer.permit
        try:
            max_wait = self.state.time_left(session.driver.now())
            await permit.acquire(self._policies.limiters, max_wait)
            signed = await signing.sign(transfer.request)
            self.was_signed = signed is not transfer.request
            self.last_sent = transfer.request = signed
            if session.settings.debug:
                logs.log_request(signed)
            increment(session.counts, "requests")
            transfer.response = await session.pool.send(
                signed, self.call, session.settings.timeout, permit.on_sent
            )
            return transfer.response
        finally:
            await permit.settle()

    async def _pause_if_asked(self, response: AnyResponse) -> None:
        """Pause every call that shares the client's limiter, if the server asks to wait."""
        if is_throttled(response):
            pause = self.state.delay_asked_by(response)
        else:
            pause = quota_reset_delay(response.headers)
        if pause:
            await self.session.limiter.counter.pause(self.session.driver, pause)

    def _stays_open(self, response: AnyResponse, signing: Signing) -> bool:
        if not self.is_streaming or not response.ok:
            return False
        if any(auth.needs_body for auth, _ in signing.handshakes):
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
