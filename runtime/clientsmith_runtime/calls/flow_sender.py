"""Sending for credentials that are httpx flows, which see each response and may resend."""

import threading
from contextlib import AsyncExitStack

from ..messages.request import Request
from ..messages.response import AnyResponse, context_of
from ..policies.httpx_auth import HttpxAuth
from ..policies.retry import BODY_WAS_READ
from .sender import Sender, Signers, Transfer

_SLOW_SIGNING_SECONDS = 0.25


class FlowSender(Sender):
    """Sends a request again for as long as an `httpx.Auth` asks."""

    _needs_body = False

    async def send(self, request: Request, signers: Signers) -> AnyResponse:
        signers = [
            (auth.begin() if isinstance(auth, HttpxAuth) else auth, context)
            for auth, context in signers
        ]
        flows = [(auth, ctx) for auth, ctx in signers if isinstance(auth, HttpxAuth)]
        self._needs_body = any(flow.needs_body for flow, _ in flows)
        async with AsyncExitStack() as cleanup:
            for flow, context in flows:
                cleanup.push_async_callback(flow.end, context)
            while True:
                response = await super().send(request, signers)
                try:
                    answers = [await flow.answer(response, ctx) for flow, ctx in flows]
                except BaseException:
                    await self.discard(response)
                    raise
                if not any(answers):
                    return response
                if not request.replayable:
                    context_of(response).note = BODY_WAS_READ
                    return response
                await self.discard(response)

    async def _sign(self, transfer: Transfer, signers: Signers) -> Request:
        """Sign, and let other calls have our place in the limiters if that is slow.

        A flow may hold a lock from its first request to its last response. Other calls
        then wait for that lock here, with the very slots and tickets that its holder
        needs in order to resend. So a slow call gives them up, and waits for new ones.
        """
        permit, was_slow = transfer.permit, threading.Event()
        if not any(each.rates or each.slots for each in self._policies.limiters):
            return await super()._sign(transfer, signers)

        def give_up_permit() -> None:
            was_slow.set()
            if mark_sent := permit.on_sent:
                mark_sent()
            permit.release()

        # A sync flow blocks this thread, so only another one can notice that it is slow.
        timer = threading.Timer(_SLOW_SIGNING_SECONDS, give_up_permit)
        timer.daemon = True
        timer.start()
        try:
            signed = await super()._sign(transfer, signers)
        finally:
            timer.cancel()
            timer.join()
        if was_slow.is_set():
            await permit.settle()
            await permit.acquire(self.state.time_left(self.session.driver.now()))
        return signed

    def _stays_open(self, response: AnyResponse) -> bool:
        return not self._needs_body and super()._stays_open(response)
