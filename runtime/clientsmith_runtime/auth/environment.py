"""A client's base URL and credentials, from environment variables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..errors import ConfigError
from ..operations import Api
from ..policies.credentials import Auth
from .browser import ANY_PORT
from .digest import BasicOrDigest
from .interactive import OAuth2AuthorizationCode, OAuth2DeviceCode, OAuth2Implicit
from .oauth2 import OAuth2ClientCredentials, OAuth2Options, OAuth2Password, OAuth2Token
from .simple import ApiKey, Basic, Bearer
from .stores import FileTokenStore

_ALWAYS = {
    "BASE_URL": "The server, in place of the spec's",
    "TOKEN": "A bearer token",
    "USERNAME": "The user, for Basic, Digest or OAuth 2's password flow",
    "PASSWORD": "That user's password",
    "API_KEY": "An API key",
    "API_KEY_HEADER": "The key's header, if not the one that the spec states",
    "API_KEY_QUERY": "Its query parameter, likewise",
    "API_KEY_PREFIX": "What goes before the key, such as 'token'",
}
_OAUTH2 = {
    "CLIENT_ID": "The OAuth 2 client",
    "CLIENT_SECRET": "Its secret",
    "REFRESH_TOKEN": "A refresh token that you already have",
    "SCOPES": "Scopes, with spaces between",
    "TOKEN_URL": "The token URL, in place of the spec's",
    "AUTHORIZATION_URL": "The authorization URL, in place of the spec's",
    "REDIRECT_URI": "Where the browser comes back to",
    "OAUTH_FLOW": "clientCredentials, authorizationCode, deviceAuthorization or implicit",
    "TOKEN_FILE": "A file to keep tokens in",
}
_FLOWS = ("clientCredentials", "authorizationCode", "deviceAuthorization", "implicit")


def _named_keys(api: Api) -> dict[str, str]:
    """The name of each key's scheme, by its variable."""
    gaps = r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])"
    names = [name for name, scheme in api.schemes.items() if scheme.kind == "apiKey"]
    return {f"KEY_{re.sub(gaps, '_', name).upper()}": name for name in names}


def variables(api: Api) -> dict[str, str]:
    """The variables that matter for this API, with what each holds."""
    keys = {
        variable: f"The key for the scheme {name}"
        for variable, name in _named_keys(api).items()
    }
    has_oauth2 = any(
        s.kind in ("oauth2", "openIdConnect") for s in api.schemes.values()
    )
    found = _ALWAYS | (keys if len(keys) > 1 else {}) | (_OAUTH2 if has_oauth2 else {})
    return {f"{api.env_prefix}_{name}": purpose for name, purpose in found.items()}


def options_from(environment: Mapping[str, str], api: Api) -> dict[str, Any]:
    prefix = f"{api.env_prefix}_"
    values = {
        name.removeprefix(prefix): (
            value.strip("\r\n") if name.endswith("PASSWORD") else value.strip()
        )
        for name, value in environment.items()
        if name.startswith(prefix) and value.strip()
    }
    for given, needed in (("PASSWORD", "USERNAME"), ("CLIENT_SECRET", "CLIENT_ID")):
        if given in values and needed not in values:
            raise ConfigError(f"{prefix}{given} is set, but {prefix}{needed} is not")
    try:
        credentials = [*_logins(values, api), *_keys(values, api)]
    except ConfigError as error:
        raise ConfigError(f"{prefix}* variables: {error}") from None
    options = {"base_url": values.get("BASE_URL"), "auth": credentials}
    return {name: value for name, value in options.items() if value}


def _keys(values: Mapping[str, str], api: Api) -> list[Auth]:
    found: list[Auth] = []
    for variable, name in _named_keys(api).items():
        if key := values.get(variable):
            at = api.schemes[name]
            found.append(
                ApiKey(key, header=at.header, query=at.query, cookie=at.cookie)
            )
    if "API_KEY" in values:
        header, query = values.get("API_KEY_HEADER"), values.get("API_KEY_QUERY")
        if not header and not query and not _named_keys(api):
            raise ConfigError(
                "API_KEY needs API_KEY_HEADER or API_KEY_QUERY, since the spec states no key"
            )
        key, prefix = values["API_KEY"], values.get("API_KEY_PREFIX", "")
        found.append(ApiKey(key, header=header, query=query, prefix=prefix))
    return found


def _logins(values: Mapping[str, str], api: Api) -> list[Auth]:
    flows = {flow for scheme in api.schemes.values() for flow in scheme.flows}
    kinds = {scheme.kind for scheme in api.schemes.values()}
    options = OAuth2Options(
        token_url=values.get("TOKEN_URL"),
        authorization_url=values.get("AUTHORIZATION_URL"),
        scopes=values.get("SCOPES", ""),
    )
    client_id, secret = values.get("CLIENT_ID"), values.get("CLIENT_SECRET")
    user, password = values.get("USERNAME"), values.get("PASSWORD", "")
    by_password = user and (
        client_id or ("password" in flows and not kinds & {"basic", "digest"})
    )
    if "TOKEN_FILE" in values and (
        client_id or by_password or "REFRESH_TOKEN" in values
    ):
        options["store"] = FileTokenStore(values["TOKEN_FILE"])
    if refresh := values.get("REFRESH_TOKEN"):
        return [
            OAuth2Token(
                values.get("TOKEN"),
                refresh_token=refresh,
                client_id=client_id,
                client_secret=secret,
                **options,
            )
        ]
    if user and by_password:
        return [
            OAuth2Password(
                user, password, client_id=client_id, client_secret=secret, **options
            )
        ]
    found: list[Auth] = [Bearer(values["TOKEN"])] if "TOKEN" in values else []
    if user:
        found.append((BasicOrDigest if "digest" in kinds else Basic)(user, password))
    if found or not client_id:
        return found
    possible = _FLOWS if secret else _FLOWS[1:]
    flow = values.get("OAUTH_FLOW") or next(
        (f for f in possible if f in flows), possible[0]
    )
    if flow == "clientCredentials" and secret:
        return [OAuth2ClientCredentials(client_id, secret, **options)]
    if flow == "deviceAuthorization":
        return [OAuth2DeviceCode(client_id, secret, **options)]
    if flow not in possible:
        raise ConfigError(
            f"with these, OAUTH_FLOW must be one of {', '.join(possible)}"
        )
    back = values.get("REDIRECT_URI", ANY_PORT)
    if flow == "implicit":
        return [OAuth2Implicit(client_id, redirect_uri=back, **options)]
    return [OAuth2AuthorizationCode(client_id, secret, redirect_uri=back, **options)]
