"""Sending for credentials that are httpx flows, which see each response and may resend.

A flow may hold a lock from its first request to its last response. Other calls then wait
for that lock while they hold slots and tickets of the limiters, which the lock's holder
needs in order to resend. Two rules prevent a deadlock: a hop keeps its slots until its
flows end, and a call that is slow to sign gives up its tickets and takes new ones.
"""

import threading
from contextlib import AsyncExitStack

from ..messages.request import Request
from ..messages.response import AnyResponse, context_of
from ..policies.httpx_auth import HttpxAuth
from ..policies.rate_limit import Permit
from ..policies.retry import BODY_WAS_READ
from .sender import Sender, Signers, Transfer

_SLOW_SIGNING_SECONDS = 1


class _HeldPermit(Permit):
    """A permit whose slots outlast each of its requests, until `is_held` is cleared."""

    is_held = True

    def release(self) -> None:
        if not self.is_held:
            super().release()


class FlowSender(Sender):
    """Sends a request again for as long as an `httpx.Auth` asks."""

    _needs_body = False

    async def _send_prepared(self, request: Request, signers: Signers) -> AnyResponse:
        signers = [
            (auth.begin() if isinstance(auth, HttpxAuth) else auth, context)
            for auth, context in signers
        ]
        flows = [(auth, ctx) for auth, ctx in signers if isinstance(auth, HttpxAuth)]
        self._needs_body = any(flow.needs_body for flow, _ in flows)
        permit = _HeldPermit(self.session.driver, self._policies.limiters)
        async with AsyncExitStack() as cleanup:
            cleanup.callback(self._let_go, permit)
            for flow, context in flows:
                cleanup.push_async_callback(flow.end, context)
            response = await self._send_once(request, signers, permit)
            while any([await flow.answer(response, ctx) for flow, ctx in flows]):
                if not request.replayable:
                    context_of(response).note = BODY_WAS_READ
                    break
                self.state.note_replaced(response)
                await self.close()
                response = await self._send_once(request, signers, permit)
        return response

    def _let_go(self, permit: _HeldPermit) -> None:
        permit.is_held = False
        # A response that is being streamed releases its permit when it is closed.
        if not (self.open_transfer and self.open_transfer.permit is permit):
            permit.release()

    async def _sign(self, transfer: Transfer, signers: Signers) -> Request:
        permit, was_slow = transfer.permit, threading.Event()
        if not (mark_sent := permit.on_sent):
            return await super()._sign(transfer, signers)

        def give_up_tickets() -> None:
            was_slow.set()
            mark_sent()

        # A sync flow blocks this thread, so only another one can notice that it is slow.
        timer = threading.Timer(_SLOW_SIGNING_SECONDS, give_up_tickets)
        timer.daemon = True
        timer.start()
        try:
            signed = await super()._sign(transfer, signers)
        finally:
            timer.cancel()
        if was_slow.is_set():
            await permit.settle()
            await permit.acquire(self.state.time_left(self.session.driver.now()))
        return signed

    def _stays_open(self, response: AnyResponse) -> bool:
        return not self._needs_body and super()._stays_open(response)
