"""OAuth 2 flows that need nobody at the keyboard."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, TypedDict, Unpack
from urllib.parse import quote, urljoin

from ..base.checks import check_number, check_secret, check_text, did_you_mean
from ..base.masking import SECRET_NAME
from ..base.urls import origin_of
from ..errors import AuthError, ConfigError
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import JSON, Call, Scheme
from ..policies.credentials import AuthContext
from ..policies.retry_after import seconds_until
from .renewing import Renewing, ask, fields_of, received, refusal
from .simple import basic_token, check_url, given
from .stores import Token, TokenStore

FORM = "application/x-www-form-urlencoded"
# Each of our URL settings, as a spec and as a discovery document name it.
_URLS = {
    "token_url": ("tokenUrl", "token_endpoint"),
    "refresh_url": ("refreshUrl", ""),
    "authorization_url": ("authorizationUrl", "authorization_endpoint"),
    "device_url": ("deviceAuthorizationUrl", "device_authorization_endpoint"),
}

_PLACES = {"secret_in": ("header", "body"), "token_in": ("header", "query")}
_CLIENT = ("client_id", "client_secret")
_SECRET_ENDINGS = ("code", "verifier", "token", "assertion")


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
    token_in: Literal["header", "query"]
    store: TokenStore | None


def _check_options(name: str, options: Mapping[str, Any]) -> None:
    for key, value in options.items():
        if key not in OAuth2Options.__annotations__:
            hint = did_you_mean(key, OAuth2Options.__annotations__)
            raise ConfigError(f"{name}: there is no option {key!r}{hint}")
        if key in _PLACES and value not in _PLACES[key]:
            raise ConfigError(f"{name}: {key} must be one of {_PLACES[key]}")
        if key.endswith("_url") and value is not None:
            check_url(f"{name}: {key}", value)
    if not isinstance(options.get("scopes", ()), Iterable):
        raise ConfigError(f"{name}: scopes must be a list of strings")
    if not isinstance(options.get("parameters", {}), Mapping):
        raise ConfigError(f"{name}: parameters must be a dict of strings")


class OAuth2(Renewing):
    _flow: ClassVar[str]
    _needs: tuple[str, ...] = ("token_url",)

    def __init__(
        self, client_id: str | None, client_secret: str | None, options: OAuth2Options
    ) -> None:
        super().__init__(options.get("store"))
        name = type(self).__name__
        _check_options(name, options)
        client = given(client_id=client_id, client_secret=client_secret)
        self._client = {k: check_secret(f"{name}: {k}", v) for k, v in client.items()}
        self._options = dict[str, Any](options)
        scopes = options.get("scopes", ())
        scopes = scopes.split() if isinstance(scopes, str) else scopes
        self._scopes = [check_secret(f"{name}: a scope", scope) for scope in scopes]
        self._parameters = {
            key: check_text(f"{name}: parameters[{key!r}]", value)
            for key, value in options.get("parameters", {}).items()
        }
        self._discovered: dict[str, dict[str, Any]] = {}

    def supports(self, scheme: Scheme) -> bool:
        return scheme.takes_bearer

    def rank(self, scheme: Scheme) -> int:
        return (self._flow not in scheme.flows) + (not _has_urls(scheme))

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
        urls = (scheme.flows[flow].get(_URLS[setting][0]) for flow in flows)
        return next(filter(None, urls), None)

    def check(self, scheme: Scheme | None) -> None:
        for setting in self._needs:
            if not any(self._stated(s, scheme) for s in (setting, "discovery_url")):
                raise ConfigError(
                    f"{type(self).__name__}: the spec states no {setting}; pass it"
                )

    def _resolved(self, setting: str, context: AuthContext) -> str | None:
        settings, scheme = context, context.scheme
        if scheme and not _has_urls(scheme):  # such as plain bearer, beside OAuth 2
            scheme = min(settings.api.schemes.values(), key=self.rank)
        url = self._stated(setting, scheme)
        return url and urljoin(settings.base_url, url)

    async def _url(self, setting: str, context: AuthContext) -> str:
        url = self._resolved(setting, context)
        if not url and (discovery := self._resolved("discovery_url", context)):
            wanted = _URLS[setting][1]
            if wanted not in self._discovered.get(discovery, {}):
                call = Call.to("GET", discovery)
                response = await ask(context, call, (), max_redirects=5)
                if not response.ok or wanted not in fields_of(response):
                    raise refusal(response, wanted)
                self._discovered[discovery] = fields_of(response)
            url = str(self._discovered[discovery][wanted])
        if not url or not origin_of(url):
            raise AuthError(f"{type(self).__name__}: found no whole {setting}; pass it")
        return url

    def _issuer(self, context: AuthContext) -> str:
        settings = ("token_url", "discovery_url", "authorization_url")
        return next(filter(None, (self._resolved(s, context) for s in settings)), "")

    def _identity(self) -> list[object]:
        client_id = self._client.get("client_id")
        return [self._flow, client_id, sorted(self._scopes), self._parameters]

    async def _grant(self, context: AuthContext) -> Token:
        """Log in from the start."""
        raise NotImplementedError

    async def _obtain(self, old: Token | None, context: AuthContext) -> Token:
        if not old or not old.refresh_token:
            return await self._grant(context)
        has_own = self._resolved("refresh_url", context)
        setting = "refresh_url" if has_own else "token_url"
        fields = {"grant_type": "refresh_token", "refresh_token": old.refresh_token}
        response = await self._post(setting, fields, context)
        # Some servers refuse with a 200. An outage is no reason to log in again.
        is_refused = response.status in (200, 400, 401, 403)
        if is_refused and not self._given and "access_token" not in fields_of(response):
            return await self._grant(context)
        return token_from(response, old.refresh_token)

    def _asking(self, **fields: str) -> dict[str, str]:
        return fields | ({"scope": " ".join(self._scopes)} if self._scopes else {})

    async def _post(
        self, setting: str, fields: dict[str, str], context: AuthContext
    ) -> AnyResponse:
        body, headers = self._parameters | fields, {"Accept": JSON}
        secrets = [
            value
            for name, value in (body | self._client).items()
            if SECRET_NAME.search(name) or name.endswith(_SECRET_ENDINGS)
        ]
        if "client_secret" in self._client and self._options.get("secret_in") != "body":
            pair = (quote(self._client.get(key, ""), "") for key in _CLIENT)
            secrets.append(basic_token(*pair))
            headers["Authorization"] = f"Basic {secrets[-1]}"
        else:
            body |= self._client
        url = await self._url(setting, context)
        call = Call.to("POST", url, headers=headers, body=body, content_type=FORM)
        return await ask(context, call, secrets)

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = await self._signing_token(request, context)
        if self._options.get("token_in") == "query":
            request.set_query("access_token", token.access_token)
        else:
            request.headers["Authorization"] = f"Bearer {token.access_token}"


def _has_urls(scheme: Scheme) -> bool:
    return bool(scheme.flows or scheme.discovery_url)


def token_from(response: AnyResponse, refresh_token: str | None = None) -> Token:
    fields = fields_of(response)
    if not response.ok or not fields.get("access_token"):
        raise refusal(response, "access_token")
    return token_of(fields, refresh_token)


def token_of(data: Mapping[str, Any], refresh_token: str | None = None) -> Token:
    now, lifetime = time.time(), seconds_until(str(data.get("expires_in")))
    refresh = data.get("refresh_token") or refresh_token
    return Token(
        received(data["access_token"]),
        refresh and str(refresh),
        issued_at=now,
        expires_at=now + lifetime if lifetime else None,
    )


class OAuth2ClientCredentials(OAuth2):
    _flow = "clientCredentials"

    def __init__(
        self, client_id: str, client_secret: str, **options: Unpack[OAuth2Options]
    ) -> None:
        # A variable that is not set gives None, which must not pass for "no secret".
        super().__init__(client_id or "", client_secret or "", options)

    async def _grant(self, context: AuthContext) -> Token:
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
        self._user = check_secret("OAuth2Password: user", user)
        self._password = check_text("OAuth2Password: password", password)

    def _identity(self) -> list[object]:
        return [*super()._identity(), self._user]

    async def _grant(self, context: AuthContext) -> Token:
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
        if expires_at is not None:
            check_number("OAuth2Token: expires_at (seconds since 1970)", expires_at)
        if refresh_token is None:
            self._needs, expires_at = (), None  # the server decides when it is over
        else:
            check_secret("OAuth2Token: refresh_token", refresh_token)
        self._given: Token = Token(
            access_token or "", refresh_token, expires_at=expires_at
        )

    def _identity(self) -> list[object]:
        # A store's tokens descend from the given one, and win until another is given.
        origin = self._given.refresh_token or self._given.access_token
        return [*super()._identity(), origin]

    async def refresh(
        self, request: Request, response: AnyResponse, context: AuthContext
    ) -> bool:
        can_renew = self._given.refresh_token is not None
        return can_renew and await super().refresh(request, response, context)
