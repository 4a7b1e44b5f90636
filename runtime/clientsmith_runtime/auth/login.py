"""A login of the API's own invention."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import urlencode

from ..credentials import Context
from ..errors import AuthError, ConfigError
from ..operation import JSON, Call
from ..plain import MISSING, KeyPath, find, keys_of, plain, with_value
from ..quota import seconds_until
from ..request import Request, check_header, origin_of
from ..wire.media import family
from ..wire.styles import json_text
from .renewing import Renewing, ask, data_of, received, refusal
from .simple import with_prefix
from .stores import Token, TokenStore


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
        if (token_path is None) == (token_header is None):
            raise ConfigError("Login: give one of token_path and token_header")
        places = [p for p in (send_header, send_query, send_cookie, send_body) if p]
        if len(places) > 1:
            raise ConfigError("Login: give only one place to send the token in")
        if isinstance(lifetime, int | float) and not lifetime > 0:
            raise ConfigError("Login: lifetime must be more than 0 seconds, or a path")
        self._prefix = send_prefix or ("" if places or send_prefix == "" else "Bearer")
        self._header = send_header if places else "Authorization"
        for name, value in {
            self._header or "Prefix": f"{self._prefix}x",
            **(headers or {}),
        }.items():
            check_header(name, value, ConfigError)
        self._call = Call.to(
            method,
            url,
            headers=headers,
            query=query,
            body=body,
            content_type=content_type,
        )
        self._token_path, self._token_header, self._lifetime = (
            token_path,
            token_header,
            lifetime,
        )
        self._query, self._cookie, self._body = send_query, send_cookie, send_body

    def _identity(self, context: Context) -> Iterable[object]:
        # Any of its values may be the user's name or their password, so all are hashed
        # in, slowly enough that the key does not give the password away.
        place = f"{context.session.settings.base_url} {self._call._url}".encode()
        given = repr(plain(self._call.arguments)).encode()
        return [hashlib.pbkdf2_hmac("sha256", given, place, 20_000).hex()]

    async def _obtain(self, old: Token | None, context: Context) -> Token:
        secrets = _strings(plain(self._call.arguments))
        base_url = context.session.settings.base_url
        response = await ask(
            context,
            self._call,
            secrets,
            base_url=base_url if origin_of(base_url) else None,
        )
        data = data_of(response)
        if self._token_path is None:
            value, place = (
                response.headers.get(self._token_header or ""),
                f"header {self._token_header}",
            )
        else:
            body = data if keys_of(self._token_path) else response._error_body
            value, place = (
                find(body, self._token_path),
                f"value at {self._token_path}",
            )
        if response.status >= 400 or type(value) not in (str, int) or value == "":
            keys = (
                f" (its keys: {', '.join(data)})"
                if isinstance(data, dict) and data
                else ""
            )
            raise refusal(response, f"the reply has no {place}{keys}" * response.ok)
        now, lifetime = time.time(), self._lifetime
        if not isinstance(lifetime, int | float | None):
            stated = find(data, lifetime)
            lifetime = (
                None
                if stated is MISSING
                else seconds_until(str(stated), response.headers)
            )
            if lifetime is None:
                raise AuthError(
                    f"the login's reply has no lifetime at {self._lifetime}"
                )
        return Token(received(value), None, now, now + lifetime if lifetime else None)

    async def _sign(self, request: Request, context: Context) -> None:
        token = (await self._signing_token(request, context)).access_token
        has_prefix = self._prefix and token.startswith(with_prefix(self._prefix, ""))
        value = token if has_prefix else with_prefix(self._prefix, token)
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
        return b"&".join(
            filter(None, [content, urlencode({str(path): value}).encode()])
        )
    if isinstance(content, bytes) and kind == "json":
        data = json.loads(content or b"{}")
        if isinstance(data, dict):
            return json_text(with_value(data, path, value)).encode()
    raise AuthError(f"{request.operation}: send_body needs a form or a JSON object")


def _strings(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _strings(item)
