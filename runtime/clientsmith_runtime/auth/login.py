"""A login of the API's own invention."""

from __future__ import annotations

import hashlib
import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, unquote_plus, urlencode

from ..base.checks import check_secret, check_text
from ..base.headers import check_header
from ..base.urls import origin_of
from ..errors import AuthError, ConfigError
from ..messages.request import Request
from ..messages.response import AnyResponse, read_leniently
from ..operations import JSON, Call
from ..policies.credentials import AuthContext
from ..policies.retry_after import seconds_until
from ..schema.json_data import KeyPath, find, keys_of, to_json_data, with_value
from ..wire.media import family
from ..wire.styles import json_text, text_of
from .renewing import Renewing, ask, data_of, received, refusal
from .simple import check_place, check_url, given, with_prefix
from .stores import Token, TokenStore

# In a body that is given as the text of a form, of JSON or of XML.
_VALUE_IN_TEXT = re.compile(r'(?:=|":\s*"|>)([^&"<=][^&"<]*)')


class Login(Renewing):
    """Calls `url` for a token, and again when the token expires or is refused.

    The token is at `token_path` in the reply's body, or in its `token_header`.
    `lifetime` is seconds, a path in the body, or None for never. The token is sent as
    `Authorization: Bearer ...` unless a `send_` option names another place.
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
        sources = given(token_path=token_path, token_header=token_header)
        places = given(
            send_header=send_header,
            send_query=send_query,
            send_cookie=send_cookie,
            send_body=send_body,
        )
        if len(sources) != 1:
            raise ConfigError("Login: give one of token_path and token_header")
        if len(places) > 1:
            raise ConfigError(f"Login: give only one of {' and '.join(places)}")
        for setting, place in (sources | places).items():
            if not setting.endswith(("path", "body")):
                check_place(f"Login: {setting}", place)
            elif not isinstance(place, str | list | tuple):
                raise ConfigError(f"Login: {setting} must be a path such as 'a.b'")
        if send_body is not None and not keys_of(send_body):
            raise ConfigError("Login: send_body must name a field")
        is_seconds = isinstance(lifetime, int | float) and lifetime > 0
        if not is_seconds and not isinstance(lifetime, str | list | tuple | None):
            raise ConfigError("Login: lifetime must be more than 0 seconds, or a path")
        check_url("Login: url", url)
        for setting, value in given(headers=headers, query=query).items():
            if not isinstance(value, Mapping):
                raise ConfigError(f"Login: {setting} must be a dict")
        if content_type is not None:
            check_secret("Login: content_type", content_type)
        if not check_text("Login: method", method).isalpha():
            raise ConfigError("Login: method must be one such as GET or POST")
        for name, value in (headers or {}).items():
            check_header(name, text_of(value), ConfigError)
        if send_prefix is None:
            send_prefix = "" if places else "Bearer"
        self._prefix = with_prefix(check_text("Login: send_prefix", send_prefix), "")
        self._method, self._url = method.upper(), url
        self._parts = to_json_data(given(headers=headers, query=query, body=body))
        self._media_type, self._lifetime = content_type, lifetime
        self._token_path, self._token_header = token_path, token_header
        self._header = send_header if places else "Authorization"
        self._query, self._cookie, self._body = send_query, send_cookie, send_body

    def _issuer(self, context: AuthContext) -> str:
        base_url = "" if origin_of(self._url) else context.base_url
        return base_url.partition("?")[0].rstrip("/") + self._url

    def _identity(self) -> object:
        # Any of its values may be the user's name or their password, so all are hashed
        # in, slowly enough that the key does not give the password away.
        text = json.dumps(self._parts, sort_keys=True, default=str).encode()
        return hashlib.pbkdf2_hmac("sha256", text, self._url.encode(), 20_000).hex()

    async def _obtain(self, old: Token | None, context: AuthContext) -> Token:
        url, base_url = self._url, context.base_url
        call = Call.to(self._method, url, content_type=self._media_type, **self._parts)
        secrets = _strings([self._parts, dict(parse_qsl(url.partition("?")[2]))])
        base = base_url if origin_of(base_url) else None
        response = await ask(context, call, secrets, base_url=base)
        token = received(self._token_in(response)).removeprefix(self._prefix)
        now, lifetime = time.time(), self._lifetime
        if not isinstance(lifetime, int | float | None):
            stated = str(find(data_of(response), lifetime))
            if (lifetime := seconds_until(stated, response.headers)) is None:
                raise refusal(response, f"lifetime at {self._lifetime}")
        expires_at = now + lifetime if lifetime else None
        return Token(token, issued_at=now, expires_at=expires_at)

    def _token_in(self, response: AnyResponse) -> object:
        if (path := self._token_path) is None:
            wanted = f"header {self._token_header}"
            value = response.headers.get(str(self._token_header))
        else:
            wanted = f"token at {path}"
            body = data_of(response) if keys_of(path) else read_leniently(response)
            value = find(response.text if isinstance(body, bytes) else body, path)
        if response.status >= 400 or type(value) not in (str, int) or value == "":
            raise refusal(response, wanted)
        return value

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = await self._signing_token(request, context)
        value = self._prefix + token.access_token
        if self._header:
            request.headers[self._header] = value
        elif self._query:
            request.set_query(self._query, value)
        elif self._cookie:
            request.set_cookie(self._cookie, value)
        elif self._body:
            request.content = _with_field(request, self._body, value)


def _with_field(request: Request, path: KeyPath, value: str) -> bytes:
    kind = family(request.headers.setdefault("Content-Type", JSON))
    content = request.content or b""
    if isinstance(content, bytes) and kind == "form":
        field = urlencode({str(path): value}).encode()
        return b"&".join(filter(None, [content, field]))
    if isinstance(content, bytes) and kind == "json":
        with suppress(ValueError, TypeError, AttributeError):  # not objects of JSON
            if isinstance(data := json.loads(content or b"{}"), dict):
                return json_text(with_value(data, path, value)).encode()
    raise AuthError(f"{request.operation}: send_body needs a form or a JSON object")


def _strings(data: Any) -> Iterator[str]:
    """Whatever in a login's request may be a secret."""
    if isinstance(data, bytes):
        data = data.decode(errors="replace")
    if isinstance(data, str):
        yield from (data, data.rpartition(" ")[2])  # as in "Basic ..."
        for value in _VALUE_IN_TEXT.findall(data):
            yield from (value.strip(), unquote_plus(value).strip())
    elif isinstance(data, int) and data >= 1000:  # a PIN
        yield str(data)
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings(item)
