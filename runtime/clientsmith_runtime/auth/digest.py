"""Credentials that answer the server's challenge (RFC 7616)."""

from __future__ import annotations

import hashlib
import re
import secrets
import threading
from dataclasses import dataclass, field
from typing import Any

import httpx

from ..base.headers import quote_string
from ..base.pickling import OnePerProcess
from ..base.urls import origin_of
from ..errors import AuthError
from ..messages.request import Request
from ..messages.response import Response
from ..policies.credentials import AuthContext
from .simple import Basic

_HASHES = {
    "MD5": "md5",
    "SHA-256": "sha256",
    "SHA-512": "sha512",
    "SHA-512-256": "sha512_256",
}
_ITEM = re.compile(r'([\w-]+)(?:\s*=\s*(?:"((?:\\.|[^"\\])*)"|([^\s,]*)))?')
_counting = threading.Lock()


@dataclass
class _Challenge:
    scheme: str
    values: dict[str, str]
    cookies: dict[str, str] = field(default_factory=dict)
    uses: int = 0

    @property
    def algorithm(self) -> str:
        return self.values.get("algorithm", "MD5").upper().removesuffix("-SESS")


def _challenges(header: str) -> list[_Challenge]:
    found: list[_Challenge] = []
    for item in _ITEM.finditer(header):
        if item[2] is None and item[3] is None:
            found.append(_Challenge(item[1].lower(), {}))
        elif found:
            value = item[3] if item[2] is None else re.sub(r"\\(.)", r"\1", item[2])
            found[-1].values[item[1].lower()] = value
    return found


class Digest(Basic, OnePerProcess):
    """The first request goes without credentials, to get the server's challenge."""

    _kinds: tuple[str, ...] = ("digest",)
    signs_last = True

    def __init__(self, user: str, password: str) -> None:
        super().__init__(user, password)
        OnePerProcess.__init__(self)
        self._by_origin: dict[str, _Challenge] = {}

    def __getstate__(self) -> object:
        return vars(self) | {"_by_origin": {}}  # two workers cannot count one nonce

    async def refresh(
        self, request: Request, response: Response[Any, Any, Any], context: AuthContext
    ) -> bool:
        offered = _challenges(response.headers.get("WWW-Authenticate", ""))
        usable = [
            c for c in offered if c.scheme in self._kinds and c.algorithm in _HASHES
        ]
        if not usable:
            return False
        challenge = max(
            usable, key=lambda c: (c.scheme == "digest", c.algorithm != "MD5")
        )
        challenge.cookies = response.cookies  # they lead back to the nonce's server
        self._by_origin[origin_of(request.url)] = challenge
        return challenge.scheme == "digest" or "Authorization" not in request.headers

    async def sign(self, request: Request, context: AuthContext) -> None:
        challenge = self._by_origin.get(origin_of(request.url))
        if challenge and challenge.scheme == "basic":
            await super().sign(request, context)
        elif challenge:
            for name, value in challenge.cookies.items():
                request.set_cookie(name, value)
            request.headers["Authorization"] = self._answer(request, challenge)

    def _answer(self, request: Request, challenge: _Challenge) -> str:
        def hashed(*parts: str | bytes) -> str:
            data = b":".join(p.encode() if isinstance(p, str) else p for p in parts)
            return hashlib.new(_HASHES[challenge.algorithm], data).hexdigest()

        with _counting:
            challenge.uses += 1
            count = f"{challenge.uses:08x}"
        given, own = challenge.values, secrets.token_hex(12)
        realm, nonce = given.get("realm", ""), given.get("nonce", "")
        target = httpx.URL(request.url).raw_path.decode()
        offered = re.findall(r"[\w-]+", given.get("qop", ""))
        quality = "auth" if "auth" in offered else next(iter(offered), None)
        who = hashed(self._user, realm, self._password)
        if given.get("algorithm", "").lower().endswith("-sess"):
            who = hashed(who, nonce, own)
        what = [request.method, target]
        if quality == "auth-int":
            if not isinstance(request.content, bytes | None):
                raise AuthError(
                    "this server's Digest signs the body, so give it as bytes"
                )
            what.append(hashed(request.content or b""))
        session = [count, own, quality] if quality else []
        texts = {"username": self._user, "realm": realm, "nonce": nonce, "uri": target}
        texts["response"] = hashed(who, nonce, *session, hashed(*what))
        request.secrets |= {self._password, texts["response"]}
        texts |= {"opaque": given["opaque"]} if "opaque" in given else {}
        items = [f"{name}={quote_string(value)}" for name, value in texts.items()]
        items += [f"algorithm={given['algorithm']}"] if "algorithm" in given else []
        items += [f'qop={quality}, nc={count}, cnonce="{own}"'] if quality else []
        return "Digest " + ", ".join(items)


class BasicOrDigest(Digest):
    """Whichever of the two the server asks for."""

    _kinds = ("basic", "digest")
