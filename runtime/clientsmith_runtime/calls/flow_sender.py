"""Sending for credentials that are httpx flows, which see each response and may resend."""

from contextlib import AsyncExitStack

from ..messages.request import Request
from ..messages.response import AnyResponse, context_of
from ..policies.httpx_auth import HttpxAuth
from ..policies.retry import BODY_WAS_READ
from .sender import Sender, Signers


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

    def _stays_open(self, response: AnyResponse) -> bool:
        return not self._needs_body and super()._stays_open(response)
