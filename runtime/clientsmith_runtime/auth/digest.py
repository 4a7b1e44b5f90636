"""Credentials that answer the server's challenge (RFC 7616)."""

from __future__ import annotations

import hashlib
import re
import secrets
from dataclasses import dataclass, field

import httpx

from ..base.headers import quote_string
from ..base.lock import state_lock
from ..base.pickling import OnePerProcess
from ..base.urls import origin_of
from ..errors import AuthError
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import Scheme
from ..policies.credentials import AuthContext, Placement
from .basic import Basic

_HASHLIB_NAMES = {
    "MD5": "md5",
    "SHA-256": "sha256",
    "SHA-512": "sha512",
    "SHA-512-256": "sha512_256",
}
# A name alone starts a challenge. A name with a value is a parameter of the last one.
_SCHEME_OR_PARAMETER = re.compile(
    r'([\w-]+)(?:\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s,]*)))?'
)


@dataclass
class _Challenge:
    """One challenge from a WWW-Authenticate header."""

    scheme: str
    parameters: dict[str, str] = field(default_factory=dict)
    cookies: dict[str, str] = field(default_factory=dict)
    nonce_count: int = 0

    @property
    def algorithm(self) -> str:
        """The name of the hash function, without "-sess"."""
        return self.parameters.get("algorithm", "MD5").upper().removesuffix("-SESS")

    def hash(self, *parts: str | bytes) -> str:
        """Join the parts with colons, and return their hash in hexadecimal."""
        data = b":".join(p.encode() if isinstance(p, str) else p for p in parts)
        return hashlib.new(_HASHLIB_NAMES[self.algorithm], data).hexdigest()


def _parse_challenges(header: str) -> list[_Challenge]:
    challenges: list[_Challenge] = []
    for match in _SCHEME_OR_PARAMETER.finditer(header):
        name, quoted, unquoted = match.groups()
        if quoted is None and unquoted is None:
            challenges.append(_Challenge(name.lower()))
        elif challenges:
            value = unquoted if quoted is None else re.sub(r"\\(.)", r"\1", quoted)
            challenges[-1].parameters[name.lower()] = value
    return challenges


class Digest(Basic, OnePerProcess):
    """HTTP Digest authentication, with MD5, SHA-256, SHA-512 or SHA-512-256.

        Client(auth=auth.Digest("ann", password))

    The first request to a server goes without credentials, to get its challenge, and is
    then sent again. Later requests reuse that challenge.

    Args:
        user: The user's name, which cannot hold a colon.
        password: The password.

    Raises:
        ConfigError: An argument is not printable text.
    """

    signs_last = True
    _scheme_kinds: tuple[str, ...] = ("digest",)

    def __init__(self, user: str, password: str) -> None:
        super().__init__(user, password)
        OnePerProcess.__init__(self)
        self._challenge_by_origin: dict[str, _Challenge] = {}

    def __getstate__(self) -> object:
        # Two workers cannot count the uses of one nonce, so each gets its own challenge.
        return vars(self) | {"_challenge_by_origin": {}}

    def placement(self, scheme: Scheme | None) -> Placement:
        return Placement(header="Authorization", prefix="Digest ")

    async def refresh(
        self, request: Request, response: AnyResponse, context: AuthContext
    ) -> bool:
        usable = [
            each
            for each in _parse_challenges(response.headers.get("WWW-Authenticate", ""))
            if each.scheme in self._scheme_kinds and each.algorithm in _HASHLIB_NAMES
        ]
        if not usable:
            return False
        challenge = max(
            usable, key=lambda each: (each.scheme == "digest", each.algorithm != "MD5")
        )
        # Behind a load balancer, the cookies lead back to the server that knows the nonce.
        challenge.cookies = response.cookies
        self._challenge_by_origin[origin_of(request.url)] = challenge
        # A new nonce may help, but a refused Basic password would only be refused again.
        return challenge.scheme == "digest" or "Authorization" not in request.headers

    async def sign(self, request: Request, context: AuthContext) -> None:
        challenge = self._challenge_by_origin.get(origin_of(request.url))
        if challenge and challenge.scheme == "basic":
            await super().sign(request, context)
        elif challenge:
            for name, value in challenge.cookies.items():
                request.set_cookie(name, value)
            request.headers["Authorization"] = self._build_header(request, challenge)

    def _build_header(self, request: Request, challenge: _Challenge) -> str:
        """Return the Authorization header. The short names are those of the RFC."""
        with state_lock:
            challenge.nonce_count += 1
            nc = f"{challenge.nonce_count:08x}"
        parameters, cnonce = challenge.parameters, secrets.token_hex(12)
        realm, nonce = parameters.get("realm", ""), parameters.get("nonce", "")
        uri = httpx.URL(request.url).raw_path.decode()
        offered_qops = re.findall(r"[\w-]+", parameters.get("qop", ""))
        qop = "auth" if "auth" in offered_qops else next(iter(offered_qops), None)

        user_hash = challenge.hash(self._user, realm, self._password)
        if parameters.get("algorithm", "").lower().endswith("-sess"):
            user_hash = challenge.hash(user_hash, nonce, cnonce)
        request_parts = [request.method, uri]
        if qop == "auth-int":
            if not isinstance(request.content, bytes | None):
                raise AuthError(
                    "this server's Digest signs the body, so give it as bytes"
                )
            request_parts.append(challenge.hash(request.content or b""))
        nonce_parts = [nonce, nc, cnonce, qop] if qop else [nonce]
        digest = challenge.hash(user_hash, *nonce_parts, challenge.hash(*request_parts))
        request.secrets |= {self._password, digest}

        to_quote = {"username": self._user, "realm": realm, "nonce": nonce, "uri": uri}
        to_quote["response"] = digest
        if "opaque" in parameters:
            to_quote["opaque"] = parameters["opaque"]
        items = [f"{name}={quote_string(value)}" for name, value in to_quote.items()]
        if "algorithm" in parameters:
            items.append(f"algorithm={parameters['algorithm']}")
        if qop:
            items.append(f'qop={qop}, nc={nc}, cnonce="{cnonce}"')
        return "Digest " + ", ".join(items)


class BasicOrDigest(Digest):
    """Basic or Digest, whichever the server asks for. If it offers both, Digest.

        Client(auth=auth.BasicOrDigest("ann", password))

    It takes the arguments of `Digest`, and likewise sends its first request twice.
    """

    _scheme_kinds = ("basic", "digest")

    def placement(self, scheme: Scheme | None) -> Placement:
        # The prefix is not known until the server has sent its challenge.
        return Placement(header="Authorization")
