"""A bearer token."""

from collections.abc import Awaitable, Callable

from ..base.checks import check_secret
from ..base.drivers import invoke
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import Scheme
from ..policies.credentials import Auth, AuthContext, Placement

BEARER_HEADER = Placement(header="Authorization", prefix="Bearer ")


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

    def quota_key(self, context: AuthContext) -> str | None:
        return None if callable(self._token) else self._token

    def placement(self, scheme: Scheme | None) -> Placement:
        return BEARER_HEADER

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = self._token
        if callable(token):
            token = check_secret("Bearer: the function's token", await invoke(token))
        token = token.removeprefix("Bearer ")
        request.secrets.add(token)
        request.headers["Authorization"] = f"Bearer {token}"

    async def refresh(
        self, request: Request, response: AnyResponse, context: AuthContext
    ) -> bool:
        return callable(self._token)
