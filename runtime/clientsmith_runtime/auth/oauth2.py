"""OAuth 2 flows that need nobody at the keyboard."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, TypedDict, Unpack
from urllib.parse import quote, urljoin

from ..credentials import Context, check_secret
from ..errors import AuthError, ConfigError, did_you_mean
from ..flow import Reply
from ..operation import JSON, Call, Scheme
from ..quota import seconds_until
from ..request import Request, origin_of
from .renewing import Renewing, ask, data_of, received, refusal
from .simple import basic_token
from .stores import Token, TokenStore

FORM = "application/x-www-form-urlencoded"
# Each of our URL settings, as a spec and as a discovery document name it.
_URLS = {
    "token_url": ("tokenUrl", "token_endpoint"),
    "refresh_url": ("refreshUrl", ""),
    "authorization_url": ("authorizationUrl", "authorization_endpoint"),
    "device_url": ("deviceAuthorizationUrl", "device_authorization_endpoint"),
}


class OAuth2Options(TypedDict, total=False):
    """What every OAuth 2 flow takes. URLs default to those in the spec."""

    token_url: str | None
    refresh_url: str | None
    authorization_url: str | None
    device_url: str | None
    discovery_url: str | None
    scopes: Sequence[str] | str
    parameters: Mapping[str, str]
    """More for the token and authorization requests, such as an audience."""
    secret_in: Literal["header", "body"]
    token_in: Literal["header", "url"]
    store: TokenStore | None


class OAuth2(Renewing):
    _flow: ClassVar[str]
    _needs: tuple[str, ...] = ("token_url",)

    def __init__(
        self, client_id: str | None, client_secret: str | None, options: OAuth2Options
    ) -> None:
        super().__init__(options.get("store"))
        name, given = type(self).__name__, dict[str, Any](options)
        for key in given.keys() - OAuth2Options.__annotations__.keys():
            hint = did_you_mean(key, OAuth2Options.__annotations__)
            raise ConfigError(f"{name}: there is no option {key!r}{hint}")
        for key, other in (("secret_in", "body"), ("token_in", "url")):
            if given.get(key, other) not in ("header", other):
                raise ConfigError(f"{name}: {key} must be 'header' or {other!r}")
        for key in (*_URLS, "discovery_url"):
            url = given.get(key)
            if url is not None and not (
                origin_of(str(url)) or str(url).startswith("/")
            ):
                raise ConfigError(
                    f"{name}: {key} must be a URL, or a path from the root"
                )
        for key, value in (("client_id", client_id), ("client_secret", client_secret)):
            if value is not None:
                check_secret(f"{name}: {key}", value)
        self._id, self._secret, self._options = client_id, client_secret, given
        scopes = options.get("scopes", ())
        self._scope = scopes if isinstance(scopes, str) else " ".join(scopes)
        self._discovered: dict[str, Any] | None = None

    def _fits(self, scheme: Scheme) -> bool:
        return scheme.takes_bearer

    def _rank(self, scheme: Scheme) -> int:
        return (
            0
            if self._flow in scheme.flows
            else 1 if scheme.flows or scheme.discovery_url else 2
        )

    def _stated(self, setting: str, scheme: Scheme | None) -> str | None:
        """A URL from the user, or else from the spec unless the user gave discovery."""
        url: str | None = self._options.get(setting)
        if url or not scheme or self._options.get("discovery_url"):
            return url
        if setting == "discovery_url":
            return scheme.discovery_url
        if setting == "refresh_url" and self._options.get("token_url"):
            return None
        flows = sorted(scheme.flows, key=lambda flow: flow != self._flow)
        return next(
            filter(None, (scheme.flows[f].get(_URLS[setting][0]) for f in flows)), None
        )

    def _check(self, scheme: Scheme | None) -> None:
        for setting in self._needs:
            if not self._stated(setting, scheme) and not self._stated(
                "discovery_url", scheme
            ):
                raise ConfigError(
                    f"{type(self).__name__}: the spec states no {setting}; pass it"
                )

    async def _url(self, setting: str, context: Context) -> str:
        base = context.session.settings.base_url
        url = self._stated(setting, context.scheme)
        discovery = self._stated("discovery_url", context.scheme)
        if not url and discovery:
            if self._discovered is None:
                response = await ask(
                    context,
                    Call.to("GET", urljoin(base, discovery)),
                    (),
                    max_redirects=5,
                )
                if not response.ok or not isinstance(data := data_of(response), dict):
                    raise refusal(response, "it is not a discovery document")
                self._discovered = data
            url = self._discovered.get(_URLS[setting][1])
        if not isinstance(url, str) or not origin_of(urljoin(base, url)):
            raise AuthError(f"{type(self).__name__}: found no {setting}; pass it")
        return urljoin(base, url)

    def _identity(self, context: Context) -> Iterable[object]:
        base = context.session.settings.base_url
        urls = (
            self._stated(s, context.scheme)
            for s in ("token_url", "discovery_url", "authorization_url")
        )
        extra = sorted(self._options.get("parameters", {}).items())
        return [
            self._flow,
            urljoin(base, next(filter(None, urls), "")),
            self._id,
            self._scope,
            extra,
        ]

    async def _grant(self, context: Context) -> Token:
        """Log in from the start."""
        raise NotImplementedError

    async def _obtain(self, old: Token | None, context: Context) -> Token:
        if not old or not old.refresh_token:
            return await self._grant(context)
        setting = (
            "refresh_url"
            if self._stated("refresh_url", context.scheme)
            else "token_url"
        )
        fields = {"grant_type": "refresh_token", "refresh_token": old.refresh_token}
        response = await self._post(setting, fields, context)
        if response.status in (400, 401, 403) and self._flow != "provided":
            return await self._grant(context)
        return token_from(response, old.refresh_token)

    def _asking(self, **fields: str) -> dict[str, str]:
        return fields | ({"scope": self._scope} if self._scope else {})

    async def _post(
        self, setting: str, fields: dict[str, str], context: Context
    ) -> Reply:
        secrets = [
            self._secret,
            *map(fields.get, ("password", "refresh_token", "code", "device_code")),
        ]
        body, headers = {**self._options.get("parameters", {}), **fields}, {
            "Accept": JSON
        }
        if self._secret and self._options.get("secret_in") != "body":
            secrets.append(
                basic_token(quote(self._id or "", ""), quote(self._secret, ""))
            )
            headers["Authorization"] = f"Basic {secrets[-1]}"
        else:
            client = {"client_id": self._id, "client_secret": self._secret}
            body |= {name: value for name, value in client.items() if value}
        url = await self._url(setting, context)
        return await ask(
            context,
            Call.to("POST", url, headers=headers, body=body, content_type=FORM),
            secrets,
        )

    async def _sign(self, request: Request, context: Context) -> None:
        token = await self._signing_token(request, context)
        if self._options.get("token_in") == "url":
            request.set_query("access_token", token.access_token)
        else:
            request.headers["Authorization"] = f"Bearer {token.access_token}"


def token_from(response: Reply, refresh_token: str | None = None) -> Token:
    data = data_of(response)
    if response.ok and isinstance(data, dict) and data.get("access_token"):
        return token_of(data, refresh_token)
    error = data.get("error") if isinstance(data, dict) else None
    raise refusal(
        response, f"it sent no access_token ({error or 'nor a reason'})" * response.ok
    )


def token_of(data: Mapping[str, Any], refresh_token: str | None = None) -> Token:
    now, lifetime = time.time(), seconds_until(str(data.get("expires_in")))
    refresh = data.get("refresh_token") or refresh_token
    expires_at = now + lifetime if lifetime else None
    return Token(
        received(data["access_token"]), refresh and str(refresh), now, expires_at
    )


class OAuth2ClientCredentials(OAuth2):
    _flow = "clientCredentials"

    def __init__(
        self, client_id: str, client_secret: str, **options: Unpack[OAuth2Options]
    ) -> None:
        super().__init__(client_id, client_secret, options)

    async def _grant(self, context: Context) -> Token:
        fields = self._asking(grant_type="client_credentials")
        return token_from(await self._post("token_url", fields, context))


class OAuth2Password(OAuth2):
    _flow = "password"

    def __init__(
        self,
        user: str,
        password: str,
        *,
        client_id: str | None = None,
        client_secret: str | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id, client_secret, options)
        self._user, self._password = user, password

    def _identity(self, context: Context) -> Iterable[object]:
        return [*super()._identity(context), self._user]

    async def _grant(self, context: Context) -> Token:
        fields = self._asking(
            grant_type="password", username=self._user, password=self._password
        )
        return token_from(await self._post("token_url", fields, context))


class OAuth2Token(OAuth2):
    """Tokens that you already have. With a refresh token, they are renewed."""

    _flow = "provided"

    def __init__(
        self,
        access_token: str | None = None,
        *,
        refresh_token: str | None = None,
        expires_at: float | None = None,
        client_id: str | None = None,
        client_secret: str | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id, client_secret, options)
        if access_token is not None or refresh_token is None:
            check_secret("OAuth2Token: access_token", access_token)
        if refresh_token is None:
            self._needs, expires_at = (), None  # the server decides when it is over
        else:
            check_secret("OAuth2Token: refresh_token", refresh_token)
        self._given = Token(access_token or "", refresh_token, time.time(), expires_at)

    def _identity(self, context: Context) -> Iterable[object]:
        # A store's tokens descend from the given one, and win until another is given.
        return [
            *super()._identity(context),
            self._given.refresh_token or self._given.access_token,
        ]

    async def _obtain(self, old: Token | None, context: Context) -> Token:
        if old is None and self._usable(self._given):
            return self._given
        return await super()._obtain(old or self._given, context)

    async def _renew(self, request: Request, response: Reply, context: Context) -> bool:
        return bool(self._given.refresh_token) and await super()._renew(
            request, response, context
        )
