"""`Login`, for an API that issues tokens in a way of its own."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote_plus, urlencode

from ..base.checks import check_secret, check_text
from ..base.headers import check_header
from ..base.urls import origin_of, query_items, without_query
from ..errors import AuthError, ConfigError
from ..messages.request import Request
from ..messages.response import AnyResponse, read_leniently
from ..operations import JSON, Call, Scheme
from ..policies.credentials import AuthContext, Placement
from ..policies.retry_after import seconds_until
from ..schema.json_data import KeyPath, find, split_path, to_json_data, with_value
from ..wire.media import family
from ..wire.styles import json_text, text_of
from .renewing import Renewing
from .settings import (
    check_place_name,
    check_url,
    place_secret,
    with_separator,
    without_none,
)
from .stores import Token, TokenStore
from .token_responses import check_token, data_of, login_error

# This finds the values in a body that is given as the text of a form, JSON or XML.
_VALUE_IN_TEXT = re.compile(r'(?:=|":\s*"|>)([^&"<=][^&"<]*)')
_SMALLEST_PIN = 1000


class Login(Renewing):
    """Calls a URL for a token, and again when the token expires or is refused.

        credentials = auth.Login(
            "/login",
            body={"user": "ann", "password": password},
            token_path="data.access_token",
            lifetime="data.expires_in",
            send_header="X-Token",
        )

    Give one of the `token_` arguments. Requests carry `Authorization: Bearer TOKEN`
    unless a `send_` argument names another place. If the login fails, the call that
    needed it raises AuthError.

    Args:
        url: A whole URL, or a path under the base URL.
        method: The method of the login's request.
        headers: Its headers.
        query: Its query parameters.
        body: Its body, which is sent as JSON by default.
        content_type: The media type in which to send the body.
        token_path: The token's path in the response's body. "$" is the whole body.
        token_header: The header of the response that holds the token.
        lifetime: Seconds, or the path in the body to seconds, a Unix time or a date.
            With None, the token serves until it is refused.
        send_header: The header in which requests carry the token.
        send_query: The query parameter in which they carry it.
        send_cookie: The cookie in which they carry it.
        send_body: The field of their JSON or form body in which they carry it.
        send_prefix: Text that goes before the token. After a word, a space is added.
        store: A `TokenStore` to keep the token in. By default it stays in memory.

    Raises:
        ConfigError: An argument cannot work, or two of them conflict.
    """

    def __init__(
        self,
        url: str,
        *,
        method: str = "POST",
        headers: Mapping[str, str] | None = None,
        query: Mapping[str, Any] | None = None,
        body: Any = None,
        content_type: str | None = None,
        token_path: KeyPath | None = None,
        token_header: str | None = None,
        lifetime: float | KeyPath | None = None,
        send_header: str | None = None,
        send_query: str | None = None,
        send_cookie: str | None = None,
        send_body: KeyPath | None = None,
        send_prefix: str | None = None,
        store: TokenStore | None = None,
    ) -> None:
        super().__init__(store)
        sources = without_none(token_path=token_path, token_header=token_header)
        destinations = without_none(
            send_header=send_header,
            send_query=send_query,
            send_cookie=send_cookie,
            send_body=send_body,
        )
        _check_places(sources, destinations)
        is_seconds = isinstance(lifetime, int | float) and lifetime > 0
        if not is_seconds and not isinstance(lifetime, str | list | tuple | None):
            raise ConfigError("Login: lifetime must be more than 0 seconds, or a path")
        parts = without_none(headers=headers, query=query, body=body)
        _check_request(method, url, parts, content_type)
        if send_prefix is None:
            send_prefix = "" if destinations else "Bearer"
        self._placement = Placement(
            header=send_header if destinations else "Authorization",
            query=send_query,
            cookie=send_cookie,
            prefix=with_separator(check_text("Login: send_prefix", send_prefix)),
        )
        self._send_body = send_body
        self._method, self._url, self._parts = method.upper(), url, to_json_data(parts)
        self._media_type, self._lifetime = content_type, lifetime
        self._token_path, self._token_header = token_path, token_header

    def placement(self, scheme: Scheme | None) -> Placement:
        return self._placement

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = await self._get_token_for(request, context)
        if self._send_body:
            value = self._placement.prefix + token.access_token
            request.content = _body_with_field(request, self._send_body, value)
        else:
            place_secret(request, self._placement, token.access_token)

    def _issuer(self, context: AuthContext) -> str:
        base_url = "" if origin_of(self._url) else context.base_url
        return without_query(base_url).rstrip("/") + self._url

    def _identity(self) -> object:
        # Any value may be the user's name or their password, so all are hashed. The hash
        # is slow enough that the key in a store does not give the password away.
        text = json.dumps(self._parts, sort_keys=True, default=str).encode()
        return hashlib.pbkdf2_hmac("sha256", text, self._url.encode(), 20_000).hex()

    async def _fetch_token(self, old: Token | None, context: AuthContext) -> Token:
        url, parts = self._url, self._parts
        response = await context.send(
            Call.to(self._method, url, content_type=self._media_type, **parts),
            secrets=_possible_secrets([parts, [v for _, v in query_items(url)]]),
            base_url=context.base_url if origin_of(context.base_url) else None,
        )
        token = self._read_token(response).removeprefix(self._placement.prefix)
        now, lifetime = time.time(), self._lifetime
        if not isinstance(lifetime, int | float | None):
            expiry = str(find(data_of(response), lifetime))
            if (lifetime := seconds_until(expiry, response.headers)) is None:
                raise login_error(response, f"lifetime at {self._lifetime}")
        expires_at = now + lifetime if lifetime else None
        return Token(token, issued_at=now, expires_at=expires_at)

    def _read_token(self, response: AnyResponse) -> str:
        if (path := self._token_path) is None:
            description = f"header {self._token_header}"
            value = response.headers.get(str(self._token_header))
        else:
            description = f"token at {path}"
            body = data_of(response) if split_path(path) else read_leniently(response)
            value = find(response.text if isinstance(body, bytes) else body, path)
        if response.status >= 400 or type(value) not in (str, int) or value == "":
            raise login_error(response, description)
        return check_token(value)


def _check_places(sources: dict[str, Any], destinations: dict[str, Any]) -> None:
    """Check the settings that say where the token is read from, and where it is sent."""
    if len(sources) != 1:
        raise ConfigError("Login: give one of token_path and token_header")
    if len(destinations) > 1:
        raise ConfigError(f"Login: give only one of {' and '.join(destinations)}")
    for setting, place in (sources | destinations).items():
        if setting not in ("token_path", "send_body"):
            check_place_name(f"Login: {setting}", place)
        elif not isinstance(place, str | list | tuple):
            raise ConfigError(f"Login: {setting} must be a path such as 'a.b'")
        elif setting == "send_body" and not split_path(place):
            raise ConfigError("Login: send_body must name a field")


def _check_request(
    method: str, url: str, parts: dict[str, Any], content_type: str | None
) -> None:
    check_url("Login: url", url)
    for setting in ("headers", "query"):
        if not isinstance(parts.get(setting, {}), Mapping):
            raise ConfigError(f"Login: {setting} must be a dict")
    if content_type is not None:
        check_secret("Login: content_type", content_type)
    if not check_text("Login: method", method).isalpha():
        raise ConfigError("Login: method must be one such as GET or POST")
    for name, value in parts.get("headers", {}).items():
        check_header(name, text_of(value), ConfigError)


def _body_with_field(request: Request, path: KeyPath, value: str) -> bytes:
    media_family = family(request.headers.setdefault("Content-Type", JSON))
    content = request.content or b""
    if isinstance(content, bytes) and media_family == "form":
        field = urlencode({str(path): value}).encode()
        return b"&".join(filter(None, [content, field]))
    if isinstance(content, bytes) and media_family == "json":
        # The body may not be JSON, or the path may lead through what is not an object.
        with suppress(ValueError, TypeError, AttributeError):
            if isinstance(data := json.loads(content or b"{}"), dict):
                return json_text(with_value(data, path, value)).encode()
    raise AuthError(f"{request.operation}: send_body needs a form or a JSON object")


def _possible_secrets(data: Any) -> Iterator[str]:
    """Yield each value in a login's request that may be a secret."""
    if isinstance(data, bytes):
        data = data.decode(errors="replace")
    if isinstance(data, str):
        # In a value such as "Basic abc", the last word alone is the secret.
        yield from (data, data.rpartition(" ")[2])
        for value in _VALUE_IN_TEXT.findall(data):
            yield from (value.strip(), unquote_plus(value).strip())
    elif isinstance(data, int) and data >= _SMALLEST_PIN:
        yield str(data)
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _possible_secrets(item)
