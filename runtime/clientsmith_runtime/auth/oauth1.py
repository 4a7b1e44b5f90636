"""OAuth 1.0a (RFC 5849)."""

from __future__ import annotations

import base64
import hmac
import secrets
import time
from typing import Literal
from urllib.parse import parse_qsl, quote

import httpx

from ..base.checks import check_function, check_secret, check_text
from ..base.headers import quote_string
from ..base.urls import query_of, with_query_fields, with_query_value, without_query
from ..errors import AuthError, ConfigError
from ..messages.request import Request
from ..operations import Call, Scheme
from ..policies.credentials import Auth, AuthContext, Placement
from ..wire.media import family
from .browser import DEFAULT_REDIRECT_URI, Prompt, check_redirect_uri, listen_at
from .renewing import Renewing
from .settings import check_url, place_secret
from .stores import Token, TokenStore
from .token_responses import check_token, require_field

SignatureMethod = Literal["HMAC-SHA1", "HMAC-SHA256"]
_HASHLIB_NAMES = {"HMAC-SHA1": "sha1", "HMAC-SHA256": "sha256"}
_OAUTH_HEADER = Placement(header="Authorization", prefix="OAuth ")


def _escape(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")


def _base_string(request: Request, oauth_fields: dict[str, str]) -> str:
    """Return the text to sign (section 3.4.1), for the URL as httpx will send it."""
    url = httpx.URL(request.url)
    target = url.raw_path.decode()
    encoded = query_of(target)
    is_form = family(request.headers.get("Content-Type", "")) == "form"
    if is_form and isinstance(request.content, bytes):
        encoded += "&" + request.content.decode(errors="surrogateescape")
    pairs = parse_qsl(encoded, keep_blank_values=True, errors="surrogateescape")
    pairs += oauth_fields.items()
    escaped = sorted((_escape(name), _escape(value)) for name, value in pairs)
    base_uri = f"{url.scheme}://{url.netloc.decode()}{without_query(target)}"
    parts = [request.method, base_uri, "&".join(map("=".join, escaped))]
    return "&".join(map(_escape, parts))


class _Consumer:
    """An application's key and secret, which sign with a token or without one."""

    def __init__(self, key: str, secret: str, method: str, realm: str | None) -> None:
        if method not in _HASHLIB_NAMES:
            raise ConfigError(
                f"OAuth1: signature_method must be one of {list(_HASHLIB_NAMES)}"
            )
        self.key = check_secret("OAuth1: consumer_key", key)
        self._secret = check_secret("OAuth1: consumer_secret", secret)
        self._method, self._realm = method, realm and check_text("OAuth1: realm", realm)

    def sign(self, request: Request, token: Token | None, **extra_fields: str) -> None:
        """Set the request's Authorization header."""
        fields = {
            "oauth_consumer_key": self.key,
            "oauth_nonce": secrets.token_hex(15),
            "oauth_signature_method": self._method,
            "oauth_timestamp": str(int(time.time())),
            "oauth_version": "1.0",
            **({"oauth_token": token.access_token} if token else {}),
            **extra_fields,
        }
        # Servers refuse to check a query that has characters such as []| unescaped.
        if query := quote(query_of(request.url), safe="%&=+,;:/?@!*()"):
            request.url = with_query_fields(request.url, [query])
        token_secret = (token.secret if token else None) or ""
        key = f"{_escape(self._secret)}&{_escape(token_secret)}".encode()
        message = _base_string(request, fields).encode()
        signature = hmac.digest(key, message, _HASHLIB_NAMES[self._method])
        fields["oauth_signature"] = base64.b64encode(signature).decode()
        items = [] if self._realm is None else [f"realm={quote_string(self._realm)}"]
        items += [f'{name}="{_escape(value)}"' for name, value in fields.items()]
        place_secret(request, _OAUTH_HEADER, ", ".join(items))
        request.secrets |= {self._secret, token_secret, fields.get("oauth_token", "")}


class OAuth1(Auth):
    """OAuth 1.0a, with a token that you have or as the consumer alone (two-legged).

        Client(auth=auth.OAuth1(consumer_key, consumer_secret, token, token_secret))

    Args:
        consumer_key: The application's key.
        consumer_secret: Its secret.
        token: An access token. Leave it and its secret out for two-legged OAuth.
        token_secret: The access token's secret.
        signature_method: "HMAC-SHA1" or "HMAC-SHA256".
        realm: The realm to name in the header, if the server wants one.

    Raises:
        ConfigError: An argument cannot work, or a token comes without its secret.
    """

    def __init__(
        self,
        consumer_key: str,
        consumer_secret: str,
        token: str | None = None,
        token_secret: str | None = None,
        *,
        signature_method: SignatureMethod = "HMAC-SHA1",
        realm: str | None = None,
    ) -> None:
        self._consumer = _Consumer(
            consumer_key, consumer_secret, signature_method, realm
        )
        self._token: Token | None = None
        if token is not None or token_secret is not None:
            self._token = Token(
                check_secret("OAuth1: token", token),
                secret=check_text("OAuth1: token_secret", token_secret),
            )

    def placement(self, scheme: Scheme | None) -> Placement:
        return _OAUTH_HEADER

    def quota_key(self, context: AuthContext) -> str | None:
        return self._token.access_token if self._token else None

    async def sign(self, request: Request, context: AuthContext) -> None:
        self._consumer.sign(request, self._token)


class _TokenRequest(Auth):
    """One of the two requests of a three-legged login, which is its own credential."""

    def __init__(self, consumer: _Consumer, token: Token | None, **fields: str) -> None:
        self._consumer, self._token, self._fields = consumer, token, fields

    def sign(self, request: Request, context: AuthContext) -> None:
        self._consumer.sign(request, self._token, **self._fields)

    async def post(self, url: str, context: AuthContext) -> Token:
        """Send the request, and return the token in its response."""
        verifier = self._fields.get("oauth_verifier")
        response = await context.send(
            Call.to("POST", url), secrets=[verifier], auth=self
        )
        fields = require_field(response, "oauth_token")
        secret = str(fields.get("oauth_token_secret") or "")
        return Token(check_token(fields["oauth_token"]), secret=secret)


class OAuth1ThreeLegged(Renewing):
    """OAuth 1.0a, where a person grants access in a browser.

        credentials = auth.OAuth1ThreeLegged(
            consumer_key,
            consumer_secret,
            request_token_url="https://example.com/oauth/request_token",
            authorization_url="https://example.com/oauth/authorize",
            access_token_url="https://example.com/oauth/access_token",
            store=auth.FileTokenStore("tokens.json"),
        )

    The first call opens the browser, and raises AuthError if access is not granted.

    Args:
        consumer_key: The application's key.
        consumer_secret: Its secret.
        request_token_url: Where a temporary token is requested.
        authorization_url: The page where the person grants access.
        access_token_url: Where the temporary token is traded for an access token.
        signature_method: "HMAC-SHA1" or "HMAC-SHA256".
        realm: The realm to name in the header, if the server wants one.
        redirect_uri: As for `OAuth2AuthorizationCode`, or "oob" to paste a PIN.
        prompt: As for `OAuth2AuthorizationCode`. It may also return the PIN.
        store: A `TokenStore`, so that the person grants access only once.

    Raises:
        ConfigError: An argument cannot work. The three URLs must be whole.
    """

    signs_last = True
    _is_interactive = True

    def __init__(
        self,
        consumer_key: str,
        consumer_secret: str,
        *,
        request_token_url: str,
        authorization_url: str,
        access_token_url: str,
        signature_method: SignatureMethod = "HMAC-SHA1",
        realm: str | None = None,
        redirect_uri: str = DEFAULT_REDIRECT_URI,
        prompt: Prompt | None = None,
        store: TokenStore | None = None,
    ) -> None:
        super().__init__(store)
        self._consumer = _Consumer(
            consumer_key, consumer_secret, signature_method, realm
        )
        name = type(self).__name__
        self._urls = {
            "request_token_url": request_token_url,
            "authorization_url": authorization_url,
            "access_token_url": access_token_url,
        }
        for setting, url in self._urls.items():
            check_url(f"{name}: {setting}", url, whole=True)
        check_function(f"{name}: prompt", prompt)
        self._redirect_uri = check_redirect_uri(name, redirect_uri)
        self._prompt = prompt

    def placement(self, scheme: Scheme | None) -> Placement:
        return _OAUTH_HEADER

    async def sign(self, request: Request, context: AuthContext) -> None:
        self._consumer.sign(request, await self._get_token_for(request, context))

    def _issuer(self, context: AuthContext) -> str:
        return self._urls["access_token_url"]

    def _identity(self) -> object:
        return ["oauth1", self._consumer.key]

    async def _fetch_token(self, old: Token | None, context: AuthContext) -> Token:
        consumer, urls = self._consumer, self._urls
        with listen_at(self._redirect_uri) as login:
            request = _TokenRequest(consumer, None, oauth_callback=login.redirect_uri)
            temporary = await request.post(urls["request_token_url"], context)
            token = temporary.access_token
            page_url = with_query_value(urls["authorization_url"], "oauth_token", token)
            fields = await login.run(page_url, self._prompt, context.driver)
        if fields.get("oauth_token", token) != token:
            raise AuthError("the address is from another login")
        # A pasted PIN has the empty name.
        verifier = fields.get("oauth_verifier") or fields.get("")
        if not verifier:
            raise AuthError("the login was refused: the address has no oauth_verifier")
        request = _TokenRequest(consumer, temporary, oauth_verifier=verifier)
        return await request.post(urls["access_token_url"], context)
