"""A key in a header, the query or a cookie."""

from ..base.checks import check_secret, check_text
from ..errors import ConfigError
from ..messages.request import Request
from ..operations import Scheme
from ..policies.credentials import Auth, AuthContext, Placement
from .settings import check_place_name, place_secret, with_separator, without_none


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

    def rank(self, scheme: Scheme) -> int:
        # A session's cookie has no prefix, so even the query is a likelier place.
        is_unlikely = self._follows_spec and self._placement.prefix and scheme.cookie
        # A spec can state a signature only as a key, which no fixed text satisfies.
        return 3 if is_unlikely or scheme.aws_service else super().rank(scheme)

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

    def quota_key(self, context: AuthContext) -> str:
        return self._key

    async def sign(self, request: Request, context: AuthContext) -> None:
        # A key may hold its own prefix, as in "Token abc", and be echoed without it.
        request.secrets |= {self._key, self._key.rpartition(" ")[2]}
        place_secret(request, self.placement(context.scheme), self._key)


def _place_of(source: Scheme | Placement) -> tuple[str, str | None, str | None]:
    return (source.header or "").lower(), source.query, source.cookie
