"""HTTP Basic authentication."""

import base64

from ..base.checks import check_text
from ..errors import ConfigError
from ..messages.request import Request
from ..operations import Scheme
from ..policies.credentials import Auth, AuthContext, Placement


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

    def quota_key(self, context: AuthContext) -> str:
        return encode_basic(self._user, self._password)

    async def sign(self, request: Request, context: AuthContext) -> None:
        encoded = encode_basic(self._user, self._password)
        # Many APIs take a key as the user, with an empty or a dummy password.
        likely_key = max(self._password, self._user, key=len)
        request.secrets |= {encoded, self._password, likely_key}
        request.headers["Authorization"] = f"Basic {encoded}"
