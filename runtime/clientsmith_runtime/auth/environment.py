"""A client's base URL, credentials and parameters, from environment variables."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from ..errors import ConfigError
from ..operations import Api
from ..policies.credentials import Auth
from ..wire.untyped import UntypedText
from .api_key import ApiKey
from .aws import AwsSigV4, defer_to_host
from .basic import Basic
from .bearer import Bearer
from .browser import DEFAULT_REDIRECT_URI
from .digest import BasicOrDigest
from .interactive import OAuth2AuthorizationCode, OAuth2DeviceCode, OAuth2Implicit
from .jwt_bearer import OAuth2JwtBearer, read_key_file
from .oauth1 import OAuth1, OAuth1ThreeLegged
from .oauth2 import OAuth2ClientCredentials, OAuth2Password, OAuth2Token
from .stores import FileTokenStore

_COMMON_VARIABLES = {
    "BASE_URL": "The server, in place of the spec's",
    "TOKEN": "A bearer token",
    "USERNAME": "The user, for Basic, Digest or OAuth 2's password flow",
    "PASSWORD": "That user's password",
    "API_KEY": "An API key",
    "API_KEY_HEADER": "The key's header, if not the one that the spec states",
    "API_KEY_QUERY": "Its query parameter, likewise",
    "API_KEY_COOKIE": "Its cookie, likewise",
    "API_KEY_PREFIX": "What goes before the key, such as 'token'",
}
_OAUTH2_VARIABLES = {
    "CLIENT_ID": "The OAuth 2 client",
    "CLIENT_SECRET": "Its secret",
    "REFRESH_TOKEN": "A refresh token that you already have",
    "EXPIRES_AT": "When the bearer token beside it expires, in seconds since 1970",
    "SCOPES": "Scopes, with spaces between",
    "SPEC_SCOPES": "true, to ask also for the scopes that the operations need",
    "PARAMETERS": "More fields for the login, as a query or a JSON object",
    "SECRET_IN": "Where the login carries the secret: header or body",
    "TOKEN_IN": "Where requests carry the token: header or query",
    "TOKEN_URL": "The token URL, in place of the spec's",
    "AUTHORIZATION_URL": "The authorization URL, in place of the spec's",
    "REFRESH_URL": "The refresh URL, in place of the spec's",
    "DEVICE_URL": "The device authorization URL, in place of the spec's",
    "DISCOVERY_URL": "An OpenID Connect document that lists those URLs",
    "REDIRECT_URI": "Where the browser comes back to",
    "OAUTH_FLOW": "clientCredentials, password, authorizationCode, deviceAuthorization or implicit",
    "TOKEN_FILE": "A file to keep tokens in",
}
_ASSERTION_VARIABLES = {
    "ASSERTION_KEY": "A private key in PEM, or a Google service account's JSON key",
    "ASSERTION_KEY_FILE": "A file that holds such a key",
    "ASSERTION_KEY_ID": "The key's ID",
    "ASSERTION_ISSUER": "The issuer, to send the signed JWT as a grant",
    "ASSERTION_SUBJECT": "The user on whose behalf that grant acts",
    "ASSERTION_AUDIENCE": "The JWT's audience, if not the token URL",
    "ASSERTION_ALGORITHM": "Its algorithm, if not RS256",
}
_AWS_VARIABLES = {
    "AWS_ACCESS_KEY_ID": "The access key to sign with",
    "AWS_SECRET_ACCESS_KEY": "Its secret",
    "AWS_SESSION_TOKEN": "The token that comes with a temporary key",
    "AWS_REGION": "The server's region, and the one to sign for if the host has none",
    "AWS_SERVICE": "The service to sign for, in place of the spec's",
}
_FLOWS = ("clientCredentials", "authorizationCode", "deviceAuthorization", "implicit")
_OAUTH2_TEXT_OPTIONS = (
    "token_url",
    "refresh_url",
    "authorization_url",
    "device_url",
    "discovery_url",
    "scopes",
    "secret_in",
    "token_in",
)
_OAUTH1_URLS = ("request_token_url", "authorization_url", "access_token_url")
_LOGIN_VARIABLES = {
    *_COMMON_VARIABLES,
    *_OAUTH2_VARIABLES,
    *map(str.upper, _OAUTH1_URLS),
    *("CONSUMER_KEY", "CONSUMER_SECRET", "TOKEN_SECRET", "SIGNATURE_METHOD", "REALM"),
}


def variables(api: Api) -> dict[str, str]:
    """Return the variables that matter for an API, with what each holds."""
    purposes, key_schemes = dict(_COMMON_VARIABLES), _key_schemes(api)
    if len(key_schemes) > 1:
        for variable, name in key_schemes.items():
            purposes[variable] = f"The key for the scheme {name}"
    if any(s.kind in ("oauth2", "openIdConnect") for s in api.schemes.values()):
        purposes |= _OAUTH2_VARIABLES | _ASSERTION_VARIABLES
    if _is_signed(api):
        purposes |= _AWS_VARIABLES
    for variable, keyword in _parameter_variables(api).items():
        purposes[variable] = f"The client's parameter {keyword}"
    return {f"{api.env_prefix}_{name}": purpose for name, purpose in purposes.items()}


def options_from(
    environment: Mapping[str, str], api: Api, /, **given: Any
) -> dict[str, Any]:
    """Return the client's options that the variables give, with `given` over them."""
    prefix = f"{api.env_prefix}_"
    # A space at one end may be part of a password, but of no other value.
    values = {
        name.removeprefix(prefix): (
            value.strip("\r\n") if name.endswith("PASSWORD") else value.strip()
        )
        for name, value in environment.items()
        if name.startswith(prefix) and value.strip()
    }
    options: dict[str, Any] = {"base_url": values.get("BASE_URL")}
    # A parameter keeps its variable, even if a credential that came later has that name.
    for variable, keyword in _parameter_variables(api).items():
        options[keyword] = UntypedText(values.pop(variable, ""))
    for secret, owner in (("PASSWORD", "USERNAME"), ("CLIENT_SECRET", "CLIENT_ID")):
        if secret in values and owner not in values:
            raise ConfigError(f"{prefix}{secret} is set, but {prefix}{owner} is not")
    try:
        credentials = [*_make_logins(values, api), *_make_api_keys(values, api)]
        # Some vendors call an OAuth 2 client a consumer too, so that name does not decide.
        is_oauth1 = "TOKEN_SECRET" in values or not credentials
        if is_oauth1 and "CONSUMER_KEY" in values:
            credentials = [_make_oauth1(values), *_make_api_keys(values, api)]
    except ConfigError as error:
        raise ConfigError(f"{prefix}* variables: {error}") from None
    options["auth"] = credentials
    if _is_signed(api) and "region" in api.variables and "AWS_REGION" in values:
        # Setting another variable must not move the client to the spec's own region.
        others = given.get("server_variables") or {}
        if isinstance(others, Mapping):
            given["server_variables"] = {"region": values["AWS_REGION"], **others}
    return {name: value for name, value in options.items() if value} | given


def _parameter_variables(api: Api) -> dict[str, str]:
    """Return the client's parameters by their variables, none of which is a login's."""
    taken = {*_LOGIN_VARIABLES, *_key_schemes(api)}
    return {
        "PARAM_" * (keyword.upper() in taken) + keyword.upper(): keyword
        for keyword in api.client_parameters
    }


def _pick_options(values: Mapping[str, str], *names: str) -> dict[str, Any]:
    """Return the options whose variables, their names in upper case, are set."""
    return {name: values[name.upper()] for name in names if name.upper() in values}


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
        cookie = values.get("API_KEY_COOKIE")
        if not (header or query or cookie or _key_schemes(api)):
            raise ConfigError(
                "API_KEY needs API_KEY_HEADER, API_KEY_QUERY or API_KEY_COOKIE, since the"
                " spec states no key"
            )
        key, prefix = values["API_KEY"], values.get("API_KEY_PREFIX", "")
        keys.append(
            ApiKey(key, header=header, query=query, cookie=cookie, prefix=prefix)
        )
    return keys


def _make_logins(values: Mapping[str, str], api: Api) -> list[Auth]:
    """Return the credentials other than API keys."""
    flows = {flow for scheme in api.schemes.values() for flow in scheme.flows}
    scheme_kinds = {scheme.kind for scheme in api.schemes.values()}
    client_id, secret = values.get("CLIENT_ID"), values.get("CLIENT_SECRET")
    user, password = values.get("USERNAME"), values.get("PASSWORD", "")
    refresh_token = values.get("REFRESH_TOKEN")
    uses_password_flow = user and (
        client_id
        or values.get("OAUTH_FLOW") == "password"
        or ("password" in flows and not scheme_kinds & {"basic", "digest"})
    )
    has_key = "ASSERTION_KEY" in values or "ASSERTION_KEY_FILE" in values
    is_oauth2 = client_id or uses_password_flow or refresh_token or has_key
    options = _read_oauth2_options(values) if is_oauth2 else {}
    client = {"client_id": client_id, "client_secret": secret, **options}
    if refresh_token:
        client["expires_at"] = _read_expiry(values)
        return [OAuth2Token(values.get("TOKEN"), refresh_token=refresh_token, **client)]
    if user and uses_password_flow:
        return [OAuth2Password(user, password, **client)]
    logins: list[Auth] = []
    if token := values.get("TOKEN"):
        place = _pick_options(values, "token_in")
        logins.append(OAuth2Token(token, **place) if place else Bearer(token))
    if user:
        login_class = BasicOrDigest if "digest" in scheme_kinds else Basic
        logins.append(login_class(user, password))
    if logins or not (client_id or has_key):
        return logins or _make_signers(values, api)
    if has_key:
        return [_make_jwt_bearer(values, options)]
    return [_make_client_flow(values, flows, options)]


def _is_signed(api: Api) -> bool:
    return any(scheme.aws_service for scheme in api.schemes.values())


def _make_signers(values: Mapping[str, str], api: Api) -> list[Auth]:
    """Return a signer only where one is called for, as the keys may serve something else."""
    given = {k[4:].lower(): v for k, v in values.items() if k in _AWS_VARIABLES}
    has_keys = given.keys() - {"region", "service"}
    is_wanted = has_keys and (_is_signed(api) or "service" in given)
    if is_wanted and not given.keys() >= {"access_key_id", "secret_access_key"}:
        raise ConfigError("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
    return [defer_to_host(AwsSigV4(**given))] if is_wanted else []


def _make_jwt_bearer(values: Mapping[str, str], options: dict[str, Any]) -> Auth:
    given: dict[str, Any] = {
        name.removeprefix("ASSERTION_").lower(): value
        for name, value in values.items()
        if name in _ASSERTION_VARIABLES
    }
    key, path = given.pop("key", None), given.pop("key_file", None)
    if key and path:
        raise ConfigError("set only one of ASSERTION_KEY and ASSERTION_KEY_FILE")
    if not key:
        content = read_key_file(path, "ASSERTION_KEY_FILE")
        key = content.decode("utf-8-sig", "replace").strip()
    if key.startswith("{"):
        return OAuth2JwtBearer.from_service_account(
            key, subject=given.get("subject"), **options
        )
    given |= _pick_options(values, "client_id", "client_secret")
    # Many stores of secrets can hold a key's line breaks only as escapes.
    return OAuth2JwtBearer(key.replace("\\n", "\n"), **given, **options)


def _read_oauth2_options(values: Mapping[str, str]) -> dict[str, Any]:
    options = _pick_options(values, *_OAUTH2_TEXT_OPTIONS)
    if answer := values.get("SPEC_SCOPES", "").lower():
        if answer not in ("true", "1", "false", "0"):
            raise ConfigError("SPEC_SCOPES must be true or false")
        options["spec_scopes"] = answer in ("true", "1")
    if "TOKEN_FILE" in values:
        options["store"] = FileTokenStore(values["TOKEN_FILE"])
    if text := values.get("PARAMETERS"):
        options["parameters"] = _parse_parameters(text)
    return options


def _parse_parameters(text: str) -> Any:
    """Return the fields of a query or a JSON object. The error does not quote them."""
    with suppress(ValueError):
        if text.startswith("{"):
            return json.loads(text)
        pairs = parse_qsl(text, keep_blank_values=True, strict_parsing=True)
        if len(dict(pairs)) == len(pairs):
            return dict(pairs)
    raise ConfigError(
        "PARAMETERS must be a JSON object, or a query such as audience=a&resource=b"
        " that has each name once"
    )


def _read_expiry(values: Mapping[str, str]) -> float | None:
    try:
        return float(values["EXPIRES_AT"]) if "EXPIRES_AT" in values else None
    except ValueError:
        raise ConfigError("EXPIRES_AT must be a number of seconds since 1970") from None


def _make_oauth1(values: Mapping[str, str]) -> Auth:
    """Return OAuth 1 with the given token, with a login that gets one, or with none."""
    consumer = values["CONSUMER_KEY"], values.get("CONSUMER_SECRET", "")
    options = _pick_options(values, "signature_method", "realm")
    urls = _pick_options(values, *_OAUTH1_URLS)
    if "TOKEN_SECRET" in values or not urls:
        token = values.get("TOKEN"), values.get("TOKEN_SECRET")
        return OAuth1(*consumer, *token, **options)
    if missing := [name.upper() for name in _OAUTH1_URLS if name not in urls]:
        raise ConfigError(f"an OAuth 1 login also needs {' and '.join(missing)}")
    if "TOKEN_FILE" in values:
        options["store"] = FileTokenStore(values["TOKEN_FILE"])
    options |= urls | _pick_options(values, "redirect_uri")
    return OAuth1ThreeLegged(*consumer, **options)


def _make_client_flow(
    values: Mapping[str, str], spec_flows: set[str], options: dict[str, Any]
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
