"""Credentials that are sent as they are."""

import base64
import re
from collections.abc import Awaitable, Callable
from typing import Any

from ..base.checks import check_secret, check_text
from ..base.drivers import invoke
from ..base.urls import origin_of
from ..errors import ConfigError
from ..messages.request import Request
from ..messages.response import Response
from ..operations import Scheme
from ..policies.credentials import Auth, AuthContext


def basic_token(user: str, password: str) -> str:
    return base64.b64encode(f"{user}:{password}".encode()).decode()


class Basic(Auth):
    _kinds: tuple[str, ...] = ("basic",)
    signs_last = False

    def supports(self, scheme: Scheme) -> bool:
        return scheme.kind in self._kinds

    def __init__(self, user: str, password: str) -> None:
        name = type(self).__name__
        self._user = check_text(f"{name}: user", user)
        self._password = check_text(f"{name}: password", password)
        if ":" in user:
            raise ConfigError(f"{name}: user cannot hold a colon")

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = basic_token(self._user, self._password)
        # Many APIs take a key as the user, with an empty or a dummy password.
        longer = max(self._password, self._user, key=len)
        request.secrets |= {token, self._password, longer}
        request.headers["Authorization"] = f"Basic {token}"


class Bearer(Auth):
    """A token, or a function that is asked for it before each request."""

    signs_last = False

    def __init__(self, token: str | Callable[[], str | Awaitable[str]]) -> None:
        self._token = token if callable(token) else check_secret("Bearer: token", token)

    def supports(self, scheme: Scheme) -> bool:
        return scheme.takes_bearer

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = self._token
        if callable(token):
            token = check_secret("Bearer: the function's token", await invoke(token))
        token = token.removeprefix("Bearer ")
        request.secrets.add(token)
        request.headers["Authorization"] = f"Bearer {token}"

    async def refresh(
        self, request: Request, response: Response[Any, Any, Any], context: AuthContext
    ) -> bool:
        return callable(self._token)


class ApiKey(Auth):
    """A key in a header, the query or a cookie; by default, where the spec says."""

    signs_last = False

    def __init__(
        self,
        key: str,
        *,
        header: str | None = None,
        query: str | None = None,
        cookie: str | None = None,
        prefix: str = "",
    ) -> None:
        places = given(header=header, query=query, cookie=cookie)
        if len(places) > 1:
            raise ConfigError("ApiKey: give only one of header, query and cookie")
        self._key = check_secret("ApiKey: key", key)
        self._value = with_prefix(check_text("ApiKey: prefix", prefix).lstrip(), key)
        for setting, name in places.items():
            check_place(f"ApiKey: {setting}", name)
        place = Scheme("apiKey", header=header, query=query, cookie=cookie)
        self._place = place if places else None

    def supports(self, scheme: Scheme) -> bool:
        if self._place is None:
            return scheme.kind == "apiKey"
        return _place_of(scheme) == _place_of(self._place)

    def check(self, scheme: Scheme | None) -> None:
        if not self._place and not (scheme and scheme.kind == "apiKey"):
            raise ConfigError(
                "ApiKey: the spec does not say where a key goes; pass header=, query="
                " or cookie="
            )

    async def sign(self, request: Request, context: AuthContext) -> None:
        place = self._place or context.scheme
        assert place
        request.secrets |= {self._key, self._key.rpartition(" ")[2]}
        if place.query:
            request.set_query(place.query, self._value)
        elif place.cookie:
            request.set_cookie(place.cookie, self._value)
        elif place.header:
            request.headers[place.header] = self._value


def given(**settings: Any) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def check_place(setting: str, name: str) -> None:
    check_secret(setting, name)
    # The message leaves the name out, since it may be a whole line such as "Key: secret".
    if setting.endswith("header") and not re.fullmatch(r"[-\w.$]+", name, re.ASCII):
        raise ConfigError(f"{setting} must be the name of a header, and only that")


def check_url(setting: str, url: str, *, whole: bool = False) -> None:
    if not origin_of(check_secret(setting, url)) and (whole or url[0] != "/"):
        wanted = "a whole URL" if whole else "a URL, or start with /"
        raise ConfigError(f"{setting} must be {wanted}")
    if re.match(r"\w+://[^/?]*@", url):
        raise ConfigError(
            f"{setting} holds a user or password, which would not be sent"
        )


def with_prefix(prefix: str, secret: str) -> str:
    """A prefix that is a word, such as "Token", is followed by a space."""
    return f"{prefix} {secret}" if prefix[-1:].isalnum() else prefix + secret


def _place_of(scheme: Scheme) -> tuple[str, str | None, str | None]:
    return (scheme.header or "").lower(), scheme.query, scheme.cookie
