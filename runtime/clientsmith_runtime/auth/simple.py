"""Credentials that need no login and no challenge: Basic, Bearer and API keys."""

import base64
from collections.abc import Awaitable, Callable

from ..base.checks import check_secret, check_text
from ..base.drivers import invoke
from ..errors import ConfigError
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import Scheme
from ..policies.credentials import Auth, AuthContext, Placement
from .settings import check_place_name, place_secret, with_separator, without_none

BEARER_HEADER = Placement(header="Authorization", prefix="Bearer ")


def encode_basic(user: str, password: str) -> str:
    """Return the text that follows "Basic " in an Authorization header."""
    return base64.b64encode(f"{user}:{password}".encode()).decode()


class Basic(Auth):
    """HTTP Basic authentication, which sends the password with every request.

        Client(auth=auth.Basic("ann", password))

    Args:
        user: The user's name, which cannot hold a colon.
        password: The password, which may be empty.

    Raises:
        ConfigError: An argument is not printable text.
    """

    signs_last = False
    _scheme_kinds: tuple[str, ...] = ("basic",)

    def __init__(self, user: str, password: str) -> None:
        name = type(self).__name__
        self._user = check_text(f"{name}: user", user)
        self._password = check_text(f"{name}: password", password)
        if ":" in user:
            raise ConfigError(f"{name}: user cannot hold a colon")

    def supports(self, scheme: Scheme) -> bool:
        return scheme.kind in self._scheme_kinds

    def placement(self, scheme: Scheme | None) -> Placement:
        return Placement(header="Authorization", prefix="Basic ")

    async def sign(self, request: Request, context: AuthContext) -> None:
        encoded = encode_basic(self._user, self._password)
        # Many APIs take a key as the user, with an empty or a dummy password.
        likely_key = max(self._password, self._user, key=len)
        request.secrets |= {encoded, self._password, likely_key}
        request.headers["Authorization"] = f"Basic {encoded}"


class Bearer(Auth):
    """A token that is sent as `Authorization: Bearer TOKEN`.

        Client(auth=auth.Bearer(os.environ["TOKEN"]))

    Args:
        token: The token, or a function that returns it. The function is called for
            each request, and once more after a 401. It may be async in an `AsyncClient`.

    Raises:
        ConfigError: The token is empty, or has a line break or a space at one end.
    """

    signs_last = False

    def __init__(self, token: str | Callable[[], str | Awaitable[str]]) -> None:
        self._token = token if callable(token) else check_secret("Bearer: token", token)

    def supports(self, scheme: Scheme) -> bool:
        return scheme.takes_bearer

    def placement(self, scheme: Scheme | None) -> Placement:
        return BEARER_HEADER

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = self._token
        if callable(token):
            token = check_secret("Bearer: the function's token", await invoke(token))
        token = token.removeprefix(BEARER_HEADER.prefix)
        request.secrets.add(token)
        place_secret(request, BEARER_HEADER, token)

    async def refresh(
        self, request: Request, response: AnyResponse, context: AuthContext
    ) -> bool:
        return callable(self._token)


class ApiKey(Auth):
    """A key in a header, the query or a cookie. By default it goes where the spec says.

        Client(auth=auth.ApiKey(key))
        Client(auth=auth.ApiKey(key, header="Authorization", prefix="token"))

    Args:
        key: The key.
        header: The name of the header to send it in.
        query: The name of the query parameter to send it in.
        cookie: The name of the cookie to send it in.
        prefix: Text that goes before the key. After a word, a space is added.

    Raises:
        ConfigError: An argument cannot be sent, or more than one place is named. A
            client raises it too, if neither this nor its spec names a place.
    """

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
        places = without_none(header=header, query=query, cookie=cookie)
        if len(places) > 1:
            raise ConfigError("ApiKey: give only one of header, query and cookie")
        self._key = check_secret("ApiKey: key", key)
        prefix = with_separator(check_text("ApiKey: prefix", prefix).lstrip())
        for setting, name in places.items():
            check_place_name(f"ApiKey: {setting}", name)
        self._placement = Placement(prefix=prefix, **places)
        self._follows_spec = not places

    def supports(self, scheme: Scheme) -> bool:
        if self._follows_spec:
            return scheme.kind == "apiKey"
        return _place_of(scheme) == _place_of(self._placement)

    def check(self, scheme: Scheme | None) -> None:
        if self._follows_spec and not (scheme and scheme.kind == "apiKey"):
            raise ConfigError(
                "ApiKey: the spec does not say where a key goes; pass header=, query="
                " or cookie="
            )

    def placement(self, scheme: Scheme | None) -> Placement:
        if not self._follows_spec or scheme is None:
            return self._placement
        return Placement(
            header=scheme.header,
            query=scheme.query,
            cookie=scheme.cookie,
            prefix=self._placement.prefix,
        )

    async def sign(self, request: Request, context: AuthContext) -> None:
        # A key may hold its own prefix, as in "Token abc", and be echoed without it.
        request.secrets |= {self._key, self._key.rpartition(" ")[2]}
        place_secret(request, self.placement(context.scheme), self._key)


def _place_of(source: Scheme | Placement) -> tuple[str, str | None, str | None]:
    return (source.header or "").lower(), source.query, source.cookie
