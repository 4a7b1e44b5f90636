"""A client's base URL and credentials, from environment variables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from ..errors import ConfigError
from ..operations import Api
from ..policies.credentials import Auth
from .browser import DEFAULT_REDIRECT_URI
from .digest import BasicOrDigest
from .interactive import OAuth2AuthorizationCode, OAuth2DeviceCode, OAuth2Implicit
from .oauth2 import OAuth2ClientCredentials, OAuth2Options, OAuth2Password, OAuth2Token
from .simple import ApiKey, Basic, Bearer
from .stores import FileTokenStore

_COMMON_VARIABLES = {
    "BASE_URL": "The server, in place of the spec's",
    "TOKEN": "A bearer token",
    "USERNAME": "The user, for Basic, Digest or OAuth 2's password flow",
    "PASSWORD": "That user's password",
    "API_KEY": "An API key",
    "API_KEY_HEADER": "The key's header, if not the one that the spec states",
    "API_KEY_QUERY": "Its query parameter, likewise",
    "API_KEY_PREFIX": "What goes before the key, such as 'token'",
}
_OAUTH2_VARIABLES = {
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


def variables(api: Api) -> dict[str, str]:
    """Return the variables that matter for an API, with what each holds."""
    purposes, key_schemes = dict(_COMMON_VARIABLES), _key_schemes(api)
    if len(key_schemes) > 1:
        for variable, name in key_schemes.items():
            purposes[variable] = f"The key for the scheme {name}"
    if any(s.kind in ("oauth2", "openIdConnect") for s in api.schemes.values()):
        purposes |= _OAUTH2_VARIABLES
    return {f"{api.env_prefix}_{name}": purpose for name, purpose in purposes.items()}


def options_from(environment: Mapping[str, str], api: Api) -> dict[str, Any]:
    """Return the `base_url` and `auth` options that the variables give, if any."""
    prefix = f"{api.env_prefix}_"
    # A space at one end may be part of a password, but of no other value.
    values = {
        name.removeprefix(prefix): (
            value.strip("\r\n") if name.endswith("PASSWORD") else value.strip()
        )
        for name, value in environment.items()
        if name.startswith(prefix) and value.strip()
    }
    for secret, owner in (("PASSWORD", "USERNAME"), ("CLIENT_SECRET", "CLIENT_ID")):
        if secret in values and owner not in values:
            raise ConfigError(f"{prefix}{secret} is set, but {prefix}{owner} is not")
    try:
        credentials = [*_make_logins(values, api), *_make_api_keys(values, api)]
    except ConfigError as error:
        raise ConfigError(f"{prefix}* variables: {error}") from None
    options = {"base_url": values.get("BASE_URL"), "auth": credentials}
    return {name: value for name, value in options.items() if value}


def _key_schemes(api: Api) -> dict[str, str]:
    """Return the names of the spec's API key schemes, by their variables."""
    word_break = r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])"
    names = [name for name, scheme in api.schemes.items() if scheme.kind == "apiKey"]
    return {f"KEY_{re.sub(word_break, '_', name).upper()}": name for name in names}


def _make_api_keys(values: Mapping[str, str], api: Api) -> list[Auth]:
    keys: list[Auth] = []
    for variable, name in _key_schemes(api).items():
        if key := values.get(variable):
            scheme = api.schemes[name]
            header, query, cookie = scheme.header, scheme.query, scheme.cookie
            keys.append(ApiKey(key, header=header, query=query, cookie=cookie))
    if "API_KEY" in values:
        header, query = values.get("API_KEY_HEADER"), values.get("API_KEY_QUERY")
        if not header and not query and not _key_schemes(api):
            raise ConfigError(
                "API_KEY needs API_KEY_HEADER or API_KEY_QUERY, since the spec states no key"
            )
        key, prefix = values["API_KEY"], values.get("API_KEY_PREFIX", "")
        keys.append(ApiKey(key, header=header, query=query, prefix=prefix))
    return keys


def _make_logins(values: Mapping[str, str], api: Api) -> list[Auth]:
    """Return the credentials other than API keys."""
    flows = {flow for scheme in api.schemes.values() for flow in scheme.flows}
    scheme_kinds = {scheme.kind for scheme in api.schemes.values()}
    options = OAuth2Options(
        token_url=values.get("TOKEN_URL"),
        authorization_url=values.get("AUTHORIZATION_URL"),
        scopes=values.get("SCOPES", ""),
    )
    client_id, secret = values.get("CLIENT_ID"), values.get("CLIENT_SECRET")
    user, password = values.get("USERNAME"), values.get("PASSWORD", "")
    refresh_token = values.get("REFRESH_TOKEN")
    uses_password_flow = user and (
        client_id or ("password" in flows and not scheme_kinds & {"basic", "digest"})
    )
    if "TOKEN_FILE" in values and (client_id or uses_password_flow or refresh_token):
        options["store"] = FileTokenStore(values["TOKEN_FILE"])
    client: dict[str, Any] = {
        "client_id": client_id,
        "client_secret": secret,
        **options,
    }
    if refresh_token:
        return [OAuth2Token(values.get("TOKEN"), refresh_token=refresh_token, **client)]
    if user and uses_password_flow:
        return [OAuth2Password(user, password, **client)]
    logins: list[Auth] = [Bearer(values["TOKEN"])] if "TOKEN" in values else []
    if user:
        login_class = BasicOrDigest if "digest" in scheme_kinds else Basic
        logins.append(login_class(user, password))
    if logins or not client_id:
        return logins
    return [_make_client_flow(values, flows, options)]


def _make_client_flow(
    values: Mapping[str, str], spec_flows: set[str], options: OAuth2Options
) -> Auth:
    """Return the flow that OAUTH_FLOW names, or else the first that the spec has."""
    client_id, secret = values["CLIENT_ID"], values.get("CLIENT_SECRET")
    possible = _FLOWS if secret else _FLOWS[1:]
    default = next((flow for flow in possible if flow in spec_flows), possible[0])
    flow = values.get("OAUTH_FLOW", default)
    if flow not in possible:
        raise ConfigError(
            f"with these, OAUTH_FLOW must be one of {', '.join(possible)}"
        )
    if flow == "clientCredentials" and secret:
        return OAuth2ClientCredentials(client_id, secret, **options)
    if flow == "deviceAuthorization":
        return OAuth2DeviceCode(client_id, secret, **options)
    uri = values.get("REDIRECT_URI", DEFAULT_REDIRECT_URI)
    if flow == "implicit":
        return OAuth2Implicit(client_id, redirect_uri=uri, **options)
    return OAuth2AuthorizationCode(client_id, secret, redirect_uri=uri, **options)
