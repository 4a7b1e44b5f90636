"""Applying the credentials to one hop of a request."""

from __future__ import annotations

from collections.abc import Sequence

from ..base.drivers import invoke
from ..base.masking import MIN_GUESSED_SECRET, is_harmless_header
from ..base.urls import query_items
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..policies.credentials import Auth, AuthContext, Handshake

Signer = tuple[Auth, AuthContext]


class Signing:
    """The credentials of one hop, with the state of any handshake among them."""

    def __init__(self, signers: Sequence[Signer]) -> None:
        self._signers: list[Signer] = []
        self.handshakes: list[tuple[Handshake, AuthContext]] = []
        for auth, context in signers:
            if isinstance(auth, Handshake):
                auth = auth.begin()
                self.handshakes.append((auth, context))
            self._signers.append((auth, context))

    async def prepare(self) -> None:
        """Let each credential do its slow work, such as a login."""
        for auth, context in self._signers:
            await invoke(auth.prepare, context)

    async def sign(self, request: Request) -> Request:
        """Return a signed copy of the request, or the request itself if none signs."""
        signed = request.copy() if self._signers else request
        for auth, context in self._signers:
            secret_count = len(signed.secrets)
            await invoke(auth.sign, signed, context)
            # The credential has named no secret, so any value that it set may be one.
            if len(signed.secrets) == secret_count:
                signed.secrets |= _values_of(signed) - _values_of(request)
        return signed

    async def answer(self, response: AnyResponse) -> bool:
        """Show a response to the handshakes. Return whether one asks to send again."""
        return any([await auth.answer(response, ctx) for auth, ctx in self.handshakes])

    async def end(self) -> None:
        """End the handshakes."""
        for auth, context in self.handshakes:
            await auth.end(context)


def _values_of(request: Request) -> set[str]:
    """Return the values in the headers, the cookies and the query that could be secret."""
    headers = request.headers
    values = [value for name, value in headers.items() if not is_harmless_header(name)]
    values += [value.rpartition(" ")[2] for value in values]
    values += [pair.partition("=")[2] for pair in headers.get("Cookie", "").split("; ")]
    values += [value for _, value in query_items(request.url)]
    return {value for value in values if len(value) >= MIN_GUESSED_SECRET}
