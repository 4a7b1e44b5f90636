"""The base of all OAuth 2 flows, and those that need no person to log in."""

from __future__ import annotations

import copy
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, TypedDict, Unpack
from urllib.parse import quote, urljoin

from ..base.checks import (
    check_bool,
    check_number,
    check_option_names,
    check_secret,
    check_text,
)
from ..base.masking import SECRET_NAME
from ..base.urls import origin_of
from ..errors import AuthError, ConfigError
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import JSON, Call, Scheme
from ..policies.credentials import AuthContext, Placement
from ..policies.retry_after import seconds_until
from .basic import encode_basic
from .bearer import BEARER_HEADER
from .renewing import Renewing
from .settings import check_url, place_secret, without_none
from .stores import Token, TokenStore
from .token_responses import check_token, fields_of, login_error, require_field

_FORM = "application/x-www-form-urlencoded"
_NAMES_IN_SPEC = {
    "token_url": "tokenUrl",
    "refresh_url": "refreshUrl",
    "authorization_url": "authorizationUrl",
    "device_url": "deviceAuthorizationUrl",
}
_NAMES_IN_DISCOVERY = {
    "token_url": "token_endpoint",
    "authorization_url": "authorization_endpoint",
    "device_url": "device_authorization_endpoint",
}
_CHOICES = {"secret_in": ("header", "body"), "token_in": ("header", "query")}
_SECRET_FIELD_ENDINGS = ("code", "verifier", "token", "assertion")
_TOKEN_IN_QUERY = Placement(query="access_token")


class OAuth2Options(TypedDict, total=False):
    """What every OAuth 2 flow takes. A URL may be a path, and defaults to the spec's."""

    token_url: str | None
    """Where tokens are requested."""
    refresh_url: str | None
    """Where tokens are refreshed, if not at `token_url`."""
    authorization_url: str | None
    """The page where a person logs in."""
    device_url: str | None
    """Where a device code is requested."""
    discovery_url: str | None
    """An OpenID Connect document that lists the other URLs."""
    scopes: Sequence[str] | str
    """The scopes to ask for, as a list or with spaces between. By default, none."""
    spec_scopes: bool
    """Whether to ask also for the scopes that the spec lists for the client's operations."""
    parameters: Mapping[str, str]
    """More fields for the token and authorization requests, such as an audience."""
    secret_in: Literal["header", "body"]
    """Where a token request carries the client's secret. By default, in a header."""
    token_in: Literal["header", "query"]
    """Where the API's requests carry the token. By default, in a header."""
    store: TokenStore | None
    """Where tokens are kept. By default, in memory."""


def _check_options(owner: str, options: Mapping[str, Any]) -> None:
    check_option_names(options, OAuth2Options.__annotations__, owner)
    for name, value in options.items():
        if name in _CHOICES and value not in _CHOICES[name]:
            raise ConfigError(f"{owner}: {name} must be one of {_CHOICES[name]}")
        if name.endswith("_url") and value is not None:
            check_url(f"{owner}: {name}", value)
    if not isinstance(options.get("scopes", ()), Iterable):
        raise ConfigError(f"{owner}: scopes must be a list of strings")
    check_bool(f"{owner}: spec_scopes", options.get("spec_scopes", False))
    if not isinstance(options.get("parameters", {}), Mapping):
        raise ConfigError(f"{owner}: parameters must be a dict of strings")


class OAuth2(Renewing):
    """The base of the OAuth 2 flows. A subclass sets `_flow` and implements `_log_in`."""

    _flow: ClassVar[str]
    """The flow's name in a spec. It is also part of the key in a token store."""
    _required_urls: tuple[str, ...] = ("token_url",)

    def __init__(
        self, client_id: str | None, client_secret: str | None, options: OAuth2Options
    ) -> None:
        super().__init__(options.get("store"))
        name = type(self).__name__
        _check_options(name, options)
        client = without_none(client_id=client_id, client_secret=client_secret)
        self._client = {k: check_secret(f"{name}: {k}", v) for k, v in client.items()}
        self._options = dict[str, Any](options)
        scopes = options.get("scopes", ())
        scopes = scopes.split() if isinstance(scopes, str) else scopes
        self._scopes = [check_secret(f"{name}: a scope", scope) for scope in scopes]
        self._parameters = {
            key: check_text(f"{name}: parameters[{key!r}]", value)
            for key, value in options.get("parameters", {}).items()
        }
        self._discovery_documents: dict[str, dict[str, Any]] = {}

    def supports(self, scheme: Scheme) -> bool:
        return scheme.takes_bearer

    def rank(self, scheme: Scheme) -> int:
        return (self._flow not in scheme.flows) + (not _has_urls(scheme))

    def check(self, scheme: Scheme | None) -> None:
        can_discover = self._stated_url("discovery_url", scheme)
        for setting in self._required_urls:
            if not can_discover and not self._stated_url(setting, scheme):
                raise ConfigError(
                    f"{type(self).__name__}: the spec states no {setting}; pass it"
                )

    def placement(self, scheme: Scheme | None) -> Placement:
        is_in_query = self._options.get("token_in") == "query"
        return _TOKEN_IN_QUERY if is_in_query else BEARER_HEADER

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = await self._get_token_for(request, context)
        place_secret(request, self.placement(context.scheme), token.access_token)

    def _stated_url(self, setting: str, scheme: Scheme | None) -> str | None:
        """Return the user's URL, or else the spec's unless the user chose discovery."""
        url: str | None = self._options.get(setting)
        if url or not scheme or self._options.get("discovery_url"):
            return url
        if setting == "discovery_url":
            return scheme.discovery_url
        # A token from the user's server must not be refreshed at the spec's.
        if setting == "refresh_url" and self._options.get("token_url"):
            return None
        flows = sorted(scheme.flows, key=lambda flow: flow != self._flow)
        urls = (scheme.flows[flow].get(_NAMES_IN_SPEC[setting]) for flow in flows)
        return next(filter(None, urls), None)

    def _absolute_url(self, setting: str, context: AuthContext) -> str | None:
        """Return a stated URL, resolved against the client's base URL."""
        scheme = context.scheme
        # A scheme such as plain bearer has no URLs, but an OAuth 2 one beside it may.
        if scheme and not _has_urls(scheme):
            scheme = min(context.api.schemes.values(), key=self.rank)
        url = self._stated_url(setting, scheme)
        return url and urljoin(context.base_url, url)

    async def _find_url(self, setting: str, context: AuthContext) -> str:
        """Return a URL that is stated, or else look it up in the discovery document."""
        url = self._absolute_url(setting, context)
        if not url and (discovery_url := self._absolute_url("discovery_url", context)):
            name, documents = _NAMES_IN_DISCOVERY[setting], self._discovery_documents
            if name not in documents.get(discovery_url, {}):
                call = Call.to("GET", discovery_url)
                response = await context.send(call, max_redirects=5)
                if not response.ok or name not in fields_of(response):
                    raise login_error(response, name)
                documents[discovery_url] = fields_of(response)
            url = str(documents[discovery_url][name])
        if not url or not origin_of(url):
            raise AuthError(f"{type(self).__name__}: found no whole {setting}; pass it")
        return url

    def _issuer(self, context: AuthContext) -> str:
        settings = ("token_url", "discovery_url", "authorization_url")
        urls = (self._absolute_url(setting, context) for setting in settings)
        return next(filter(None, urls), "")

    def _identity(self) -> list[object]:
        client_id = self._client.get("client_id")
        return [self._flow, client_id, sorted(self._scopes), self._parameters]

    def _grants(self, context: AuthContext) -> list[str]:
        """Return the spec's scopes for this flow, if the user has asked for them."""
        if not self._options.get("spec_scopes"):
            return []
        # One token serves all the schemes that have its issuer.
        issuer, tables = self._issuer(context), []
        for name, by_flow in context.api.scopes.items():
            other = copy.copy(context)
            other.scheme = context.api.schemes[name]
            tables += [by_flow] if self._issuer(other) == issuer else []
        lists = [by_flow[self._flow] for by_flow in tables if self._flow in by_flow]
        lists = lists or [scopes for by_flow in tables for scopes in by_flow.values()]
        if not (context.api.scopes or self._scopes):
            raise ConfigError(
                f"{type(self).__name__}: spec_scopes is set, but the spec lists no scopes"
                " for this client's operations; leave it out, or pass scopes"
            )
        return sorted({scope for scopes in lists for scope in scopes})

    async def _log_in(self, context: AuthContext) -> Token:
        """Run the flow from its start."""
        raise NotImplementedError

    async def _fetch_token(self, old: Token | None, context: AuthContext) -> Token:
        if not old or not old.refresh_token:
            return await self._log_in(context)
        has_refresh_url = self._absolute_url("refresh_url", context)
        setting = "refresh_url" if has_refresh_url else "token_url"
        fields = {"grant_type": "refresh_token", "refresh_token": old.refresh_token}
        response = await self._post_form(setting, fields, context)
        # Some servers refuse with a 200. An outage is no reason to log in again.
        may_be_refusal = response.status in (200, 400, 401, 403)
        can_log_in = self._initial_token is None
        if can_log_in and may_be_refusal and "access_token" not in fields_of(response):
            return await self._log_in(context)
        return read_token(response, old.refresh_token)

    def _with_scope(self, context: AuthContext, **fields: str) -> dict[str, str]:
        added = [scope for scope in self._grants(context) if scope not in self._scopes]
        scope = " ".join([*self._scopes, *added])
        return fields | ({"scope": scope} if scope else {})

    async def _post_form(
        self, setting: str, fields: dict[str, str], context: AuthContext, **options: Any
    ) -> AnyResponse:
        """Post fields, as the OAuth 2 client, to the URL that `setting` names."""
        body, headers = self._parameters | fields, {"Accept": JSON}
        secrets = [
            value
            for name, value in (body | self._client).items()
            if SECRET_NAME.search(name) or name.endswith(_SECRET_FIELD_ENDINGS)
        ]
        if "client_secret" in self._client and self._options.get("secret_in") != "body":
            client_id = quote(self._client.get("client_id", ""), safe="")
            client_secret = quote(self._client["client_secret"], safe="")
            secrets.append(encoded := encode_basic(client_id, client_secret))
            headers["Authorization"] = f"Basic {encoded}"
        else:
            body |= self._client
        url = await self._find_url(setting, context)
        call = Call.to("POST", url, headers=headers, body=body, content_type=_FORM)
        return await context.send(call, secrets=secrets, **options)


def _has_urls(scheme: Scheme) -> bool:
    return bool(scheme.flows or scheme.discovery_url)


def read_token(response: AnyResponse, old_refresh_token: str | None = None) -> Token:
    """Return the token in a token server's response, or raise AuthError."""
    return to_token(require_field(response, "access_token"), old_refresh_token)


def to_token(fields: Mapping[str, Any], old_refresh_token: str | None = None) -> Token:
    """Make a token of OAuth 2's fields. Without a new refresh token, keep the old."""
    now, lifetime = time.time(), seconds_until(str(fields.get("expires_in")))
    refresh_token = fields.get("refresh_token") or old_refresh_token
    return Token(
        check_token(fields["access_token"]),
        refresh_token and str(refresh_token),
        issued_at=now,
        expires_at=now + lifetime if lifetime else None,
    )


class OAuth2ClientCredentials(OAuth2):
    """OAuth 2's client credentials flow, in which a program logs in as itself.

        Client(auth=auth.OAuth2ClientCredentials(client_id, secret, scopes=["read"]))

    It logs in at the first call, and renews the token before it expires and after a
    401. A call raises AuthError if the login is refused. So do the other flows.

    Args:
        client_id: The ID of the OAuth 2 client.
        client_secret: Its secret.
        token_url: Where tokens are requested. Each URL defaults to the spec's, and one
            that starts with "/" is on the base URL's host.
        refresh_url: Where tokens are refreshed, if not at `token_url`.
        authorization_url: The page where a person logs in, for a flow that has one.
        device_url: Where a device code is requested, for that flow.
        discovery_url: An OpenID Connect document that lists the other URLs.
        scopes: The scopes to ask for. By default none, whatever the spec lists.
        spec_scopes: True to ask also for those that the client's operations need.
        parameters: More fields for the token and authorization requests.
        secret_in: Where the client's secret goes: "header", the default, or "body".
        token_in: Where requests carry the token: "header", the default, or "query".
        store: A `TokenStore` to keep tokens in. By default they stay in memory.

    Raises:
        ConfigError: An option is unknown, or its value cannot work.
    """

    _flow = "clientCredentials"

    def __init__(
        self, client_id: str, client_secret: str, **options: Unpack[OAuth2Options]
    ) -> None:
        # A variable that is not set gives None, which must not pass for "no secret".
        super().__init__(client_id or "", client_secret or "", options)

    async def _log_in(self, context: AuthContext) -> Token:
        fields = self._with_scope(context, grant_type="client_credentials")
        return read_token(await self._post_form("token_url", fields, context))


class OAuth2Password(OAuth2):
    """OAuth 2's password flow, which trades a user's password for a token.

        Client(auth=auth.OAuth2Password("ann", password, client_id=client_id))

    Args:
        user: The user's name.
        password: The user's password.
        client_id: The ID of the OAuth 2 client, if the server wants one.
        client_secret: Its secret, if it has one.
        options: Those of `OAuth2ClientCredentials`, such as `token_url` and `scopes`.

    Raises:
        ConfigError: An option is unknown, or its value cannot work.
    """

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

    async def _log_in(self, context: AuthContext) -> Token:
        fields = self._with_scope(
            context, grant_type="password", username=self._user, password=self._password
        )
        return read_token(await self._post_form("token_url", fields, context))


class OAuth2Token(OAuth2):
    """OAuth 2 tokens that you already have. With a refresh token, they are renewed.

        store = auth.FileTokenStore("tokens.json")
        Client(auth=auth.OAuth2Token(refresh_token=token, client_id=id, store=store))

    Give it a `store` if the server rotates refresh tokens. The store's token then wins
    over the one given here, until you give a different one. A call raises AuthError if
    the refresh token is refused.

    Args:
        access_token: The token to send. Without one, the first call refreshes.
        refresh_token: The token that gets a new access token.
        expires_at: When the access token expires, in seconds since 1970.
        client_id: The ID of the OAuth 2 client that the tokens were issued to.
        client_secret: Its secret, if it has one.
        options: Those of `OAuth2ClientCredentials`, such as `token_url` and `store`.

    Raises:
        ConfigError: Neither token is given, or an option cannot work.
    """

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
            # The token cannot be renewed, so the server decides when it has expired.
            self._required_urls, expires_at = (), None
        else:
            check_secret("OAuth2Token: refresh_token", refresh_token)
        self._initial_token: Token = Token(
            access_token or "", refresh_token, expires_at=expires_at
        )

    def _identity(self) -> list[object]:
        # With the initial token in the key, a new one from the user ignores stored ones.
        initial = self._initial_token
        return [*super()._identity(), initial.refresh_token or initial.access_token]

    def _grants(self, context: AuthContext) -> list[str]:
        # These tokens have their scopes already, and a new key would lose a rotated one.
        return []

    async def refresh(
        self, request: Request, response: AnyResponse, context: AuthContext
    ) -> bool:
        can_renew = self._initial_token.refresh_token is not None
        return can_renew and await super().refresh(request, response, context)
