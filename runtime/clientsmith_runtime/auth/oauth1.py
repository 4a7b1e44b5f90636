"""OAuth 1.0a (RFC 5849)."""

from __future__ import annotations

import base64
import copy
import hmac
import secrets
import time
from typing import Literal
from urllib.parse import parse_qsl, quote

import httpx

from ..base.checks import check_secret, check_text
from ..base.headers import quote_string
from ..base.urls import with_query_value
from ..errors import AuthError, ConfigError
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import Call
from ..policies.credentials import Auth, AuthContext
from ..wire.media import family
from .browser import ANY_PORT, Prompt, check_prompt, check_redirect, listening
from .renewing import Renewing, ask, fields_of, received, refusal
from .simple import check_url
from .stores import Token, TokenStore

Method = Literal["HMAC-SHA1", "HMAC-SHA256"]
_DIGESTS = {"HMAC-SHA1": "sha1", "HMAC-SHA256": "sha256"}


def _escape(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")


class OAuth1(Auth):
    """Signs as the consumer alone (two-legged), or with a token that you have."""

    signs_last = True

    def __init__(
        self,
        consumer_key: str,
        consumer_secret: str,
        token: str | None = None,
        token_secret: str | None = None,
        *,
        signature_method: Method = "HMAC-SHA1",
        realm: str | None = None,
    ) -> None:
        if signature_method not in _DIGESTS:
            raise ConfigError(
                f"OAuth1: signature_method must be one of {list(_DIGESTS)}"
            )
        self._key = check_secret("OAuth1: consumer_key", consumer_key)
        self._secret = check_secret("OAuth1: consumer_secret", consumer_secret)
        self._token: Token | None = None
        if token is not None or token_secret is not None:
            self._token = Token(
                check_secret("OAuth1: token", token),
                secret=check_text("OAuth1: token_secret", token_secret),
            )
        self._method = signature_method
        self._realm = realm and check_text("OAuth1: realm", realm)
        self._extra: dict[str, str] = {}

    def _with(self, token: Token | None, **extra: str) -> OAuth1:
        other = copy.copy(self)
        other._token, other._extra = token, extra
        return other

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = self._token or Token("")
        fields = {
            "oauth_consumer_key": self._key,
            "oauth_nonce": secrets.token_hex(15),
            "oauth_signature_method": self._method,
            "oauth_timestamp": str(int(time.time())),
            "oauth_version": "1.0",
            **({"oauth_token": token.access_token} if self._token else {}),
            **self._extra,
        }
        # Servers refuse to check a query that has characters such as []| unescaped.
        start, mark, query = request.url.partition("?")
        request.url = start + mark + quote(query, safe="%&=+,;:/?@!*()")
        url = httpx.URL(request.url)  # as it will be on the wire
        path, _, given = url.raw_path.decode().partition("?")
        is_form = family(request.headers.get("Content-Type", "")) == "form"
        if is_form and isinstance(request.content, bytes):
            given += "&" + request.content.decode(errors="surrogateescape")
        pairs = parse_qsl(given, keep_blank_values=True, errors="surrogateescape")
        escaped = sorted((_escape(k), _escape(v)) for k, v in [*pairs, *fields.items()])
        address = f"{url.scheme}://{url.netloc.decode()}{path}"
        parts = [request.method, address, "&".join(map("=".join, escaped))]
        key = f"{_escape(self._secret)}&{_escape(token.secret or '')}"
        message = "&".join(map(_escape, parts))
        signature = hmac.digest(key.encode(), message.encode(), _DIGESTS[self._method])
        fields["oauth_signature"] = base64.b64encode(signature).decode()
        realm = [] if self._realm is None else [f"realm={quote_string(self._realm)}"]
        listed = [f'{name}="{_escape(value)}"' for name, value in fields.items()]
        request.headers["Authorization"] = "OAuth " + ", ".join(realm + listed)
        request.secrets |= {self._secret, token.access_token, token.secret or ""}


class OAuth1ThreeLegged(Renewing):
    """A person grants access in a browser. Give it a `store`, and they do so once."""

    signs_last = True

    def __init__(
        self,
        consumer_key: str,
        consumer_secret: str,
        *,
        request_token_url: str,
        authorization_url: str,
        access_token_url: str,
        signature_method: Method = "HMAC-SHA1",
        realm: str | None = None,
        redirect_uri: str = ANY_PORT,
        prompt: Prompt | None = None,
        store: TokenStore | None = None,
    ) -> None:
        super().__init__(store)
        self._signer = OAuth1(
            consumer_key,
            consumer_secret,
            signature_method=signature_method,
            realm=realm,
        )
        name = type(self).__name__
        self._urls = {
            "request_token_url": request_token_url,
            "authorization_url": authorization_url,
            "access_token_url": access_token_url,
        }
        for setting, url in self._urls.items():
            check_url(f"{name}: {setting}", url, whole=True)
        check_prompt(name, prompt)
        self._redirect_uri, self._prompt = check_redirect(name, redirect_uri), prompt

    def _issuer(self, context: AuthContext) -> str:
        return self._urls["access_token_url"]

    def _identity(self) -> object:
        return ["oauth1", self._signer._key]

    async def _obtain(self, old: Token | None, context: AuthContext) -> Token:
        first, page, last = self._urls.values()
        with listening(self._redirect_uri) as visit:
            signer = self._signer._with(None, oauth_callback=visit.redirect_uri)
            temporary = _token(
                await ask(context, Call.to("POST", first), (), auth=signer)
            )
            url = with_query_value(page, "oauth_token", temporary.access_token)
            answer = await visit.outcome(url, self._prompt, context.driver)
        if answer.get("oauth_token", temporary.access_token) != temporary.access_token:
            raise AuthError("the address is from another login")
        verifier = answer.get("oauth_verifier") or answer.get("")  # or a pasted PIN
        if not verifier:
            raise AuthError("the login was refused: the address has no oauth_verifier")
        signer = self._signer._with(temporary, oauth_verifier=verifier)
        return _token(
            await ask(context, Call.to("POST", last), [verifier], auth=signer)
        )

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = await self._signing_token(request, context)
        await self._signer._with(token).sign(request, context)


def _token(response: AnyResponse) -> Token:
    fields = fields_of(response)
    if not response.ok or not fields.get("oauth_token"):
        raise refusal(response, "oauth_token")
    secret = str(fields.get("oauth_token_secret") or "")
    return Token(received(fields["oauth_token"]), secret=secret)
