"""Which credentials a generated client sends, and what `from_env` makes."""

import re
import webbrowser
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from clientsmith_runtime import ConfigError, auth
from clientsmith_runtime.auth.oauth2 import OAuth2Options
from tests.support.oauth2 import CLIENT_SECRET, PASSWORD, browse
from tests.support.server import reply

SCHEMES = {
    "inQuery": {"type": "apiKey", "in": "query", "name": "key"},
    "appId": {"type": "apiKey", "in": "header", "name": "X-Id"},
    "app-key": {"type": "apiKey", "in": "header", "name": "X-Key"},
    "basic": {"type": "http", "scheme": "Basic"},
    "bearer": {"type": "http", "scheme": "bearer"},
}
NEEDS = {
    "inherits": None,
    "public": [],
    "optional": [{}, {"bearer": []}],
    "either": [{"basic": []}, {"bearer": []}],
    "both": [{"appId": [], "app-key": []}, {"basic": []}],
    "anywhere": [{"inQuery": []}, {"appId": []}],
}
BASIC, BEARER = auth.Basic("a", "b"), auth.Bearer("t")
AS_BASIC, AS_BEARER = {"Authorization": "Basic YTpi"}, {"Authorization": "Bearer t"}
BOTH = {"X-Id": "1", "X-Key": "2"}
FLOWS = {
    "clientCredentials": {"tokenUrl": "/token"},
    "password": {"tokenUrl": "token"},
    "authorizationCode": {"authorizationUrl": "/authorize", "tokenUrl": "/token"},
    "implicit": {"authorizationUrl": "/authorize"},
    "deviceAuthorization": {"deviceAuthorizationUrl": "/device", "tokenUrl": "/token"},
}


def oauth2(**flows):
    return {
        "type": "oauth2",
        "flows": {k: v | {"scopes": {}} for k, v in flows.items()},
    }


def spec(schemes, needs, **root):
    paths = {
        f"/{name}": {
            "get": {"operationId": name, "tags": ["calls"]}
            | {
                "responses": {
                    "200": {"description": "", "content": {"application/json": {}}}
                }
            }
            | ({} if security is None else {"security": security})
        }
        for name, security in needs.items()
    }
    components = {"securitySchemes": schemes}
    return {"openapi": "3.2.0", "paths": paths, "components": components, **root}


@pytest.fixture(scope="module")
def secured(generate):
    return generate(spec(SCHEMES, NEEDS, security=[{"bearer": []}]))


@pytest.fixture(scope="module")
def with_oauth2(generate):
    schemes = {"bearer": SCHEMES["bearer"], "oauth": oauth2(**FLOWS)}
    return generate(spec(schemes, {"me": [{"oauth": []}], "other": [{"bearer": []}]}))


def credentials_in(seen):
    names = ("Authorization", "X-Id", "X-Key", "X-Own")
    return {
        name: seen.headers[name] for name in names if name in seen.headers
    } | seen.query


@pytest.mark.parametrize(
    ("operation", "given", "sent"),
    [
        ("inherits", [BASIC, BEARER], AS_BEARER),
        ("inherits", None, {}),
        ("inherits", BASIC, {}),
        ("public", [BEARER, auth.ApiKey("k", header="X-Own")], {}),
        ("optional", BEARER, AS_BEARER),
        ("optional", BASIC, {}),
        ("either", BEARER, AS_BEARER),
        ("either", [BEARER, BASIC], AS_BASIC),
        (
            "either",
            [BEARER, auth.ApiKey("k", header="X-Own")],
            AS_BEARER | {"X-Own": "k"},
        ),
        ("both", {"app-key": auth.ApiKey("2"), "appId": auth.ApiKey("1")}, BOTH),
        ("both", [auth.ApiKey("2"), auth.ApiKey("1", header="x-id"), BASIC], BOTH),
        ("both", {"appId": auth.ApiKey("1"), "basic": BASIC}, AS_BASIC),
        ("both", {"appId": auth.ApiKey("1")}, {"X-Id": "1"}),
        ("anywhere", auth.ApiKey("k"), {"X-Id": "k"}),
        ("anywhere", {"inQuery": auth.ApiKey("k")}, {"key": "k"}),
    ],
)
def test_what_is_sent(secured, server, mode, operation, given, sent):
    client = mode.client(secured, base_url=server.url, auth=given)
    getattr(client.calls, operation).raw()
    assert credentials_in(server.last) == sent


@pytest.mark.parametrize(
    ("schemes", "root"), [({}, {}), ({}, {"security": []}), (SCHEMES, {})]
)
def test_a_spec_without_security(generate, server, mode, schemes, root):
    package = generate(spec(schemes, {"me": None}, **root))
    given = [BEARER, auth.ApiKey("k", query="key")]
    client = mode.client(package, base_url=server.url, auth=given)
    client.calls.me.raw()
    client.with_options(auth=None).calls.me.raw()
    assert [*map(credentials_in, server.requests)] == [AS_BEARER | {"key": "k"}, {}]


@pytest.mark.parametrize("is_stated", [True, False])
def test_a_key_goes_to_a_header_before_a_cookie(generate, server, is_stated):
    cookie = {"type": "apiKey", "in": "cookie", "name": "session"}
    schemes = {"session": cookie, "inQuery": SCHEMES["inQuery"], "id": SCHEMES["appId"]}
    either = [{name: []} for name in schemes]
    needs = {"all": either if is_stated else None, "rest": either[:2]}
    package = generate(spec(schemes, needs))
    with package.Client(base_url=server.url, auth=auth.ApiKey("k")) as client:
        client.calls.all.raw()
        client.calls.rest.raw()
        client.with_options(auth=auth.ApiKey("k", prefix="Token")).calls.rest.raw()
    assert [(credentials_in(s), s.headers["Cookie"]) for s in server.requests] == [
        ({"X-Id": "k"}, None),
        ({}, "session=k"),
        ({"key": "Token k"}, None),
    ]
    readme = Path(package.__file__).with_name("README.md").read_text()
    assert 'auth=auth.ApiKey("KEY", header="X-Id")' in readme


def test_credentials_that_do_not_fit_the_spec(secured):
    for given, message in [
        ({"appid": BEARER}, "no scheme 'appid'; did you mean 'appId'"),
        ({"basic": auth.ApiKey("k")}, "pass header="),
        (auth.OAuth2ClientCredentials("i", "s"), "states no token_url"),
        (("user", "password"), "auth takes credentials"),
    ]:
        with pytest.raises(ConfigError, match=message):
            secured.Client(auth=given)


def test_a_token_from_oauth2_also_serves_a_plain_bearer_scheme(
    with_oauth2, server, mode
):
    server.answer(reply({"access_token": "t"}))
    login = auth.OAuth2ClientCredentials("i", "s")
    client = mode.client(with_oauth2, base_url=f"{server.url}/v1", auth=login)
    client.calls.other()
    client.calls.me()
    assert [seen.path for seen in server.requests] == ["/token", "/v1/other", "/v1/me"]


def test_urls_from_the_spec(generate, provider, server, mode):
    server.answer(reply({"access_token": "t"}))
    urls = {"tokenUrl": f"{provider.url}/token", "refreshUrl": f"{server.url}/again"}
    found = f"{provider.url}/.well-known/openid-configuration"
    schemes = {
        "oauth": oauth2(clientCredentials=urls),
        "oidc": {"type": "openIdConnect", "openIdConnectUrl": found},
    }
    package = generate(spec(schemes, {"me": None}, servers=[{"url": provider.url}]))
    for name in schemes:
        given = {name: auth.OAuth2ClientCredentials("header", CLIENT_SECRET)}
        assert mode.client(package, auth=given).calls.me()["client"] == "header"
    mode.client(package, auth=auth.OAuth2Token(refresh_token="r")).calls.me.raw()
    assert server.requests[0].path == "/again"


@pytest.fixture
def from_env(monkeypatch, mode):
    def from_env(package, values, **options):
        readme = Path(package.__file__).with_name("README.md").read_text()
        for name, value in values.items():
            variable = f"{package.__name__.upper()}_{name}"
            assert re.search(rf"^\| `{variable}` ", readme, re.M)
            monkeypatch.setenv(variable, value)
        kind = package.AsyncClient if mode.is_async else package.Client
        return mode.blocking(kind.from_env(**options))

    return from_env


@pytest.mark.parametrize(
    ("operation", "values", "sent"),
    [
        ("either", {}, {}),
        ("either", {"TOKEN": " t\r\n", "USERNAME": ""}, AS_BEARER),
        ("either", {"USERNAME": "a", "PASSWORD": "b\r"}, AS_BASIC),
        (
            "either",
            {"USERNAME": "a", "PASSWORD": "b "},
            {"Authorization": "Basic YTpiIA=="},
        ),
        ("anywhere", {"API_KEY": "k", "API_KEY_PREFIX": "token"}, {"X-Id": "token k"}),
        ("anywhere", {"API_KEY": "k", "API_KEY_HEADER": "X-Own"}, {"X-Own": "k"}),
        ("anywhere", {"API_KEY": "k", "API_KEY_QUERY": "key"}, {"key": "k"}),
        ("anywhere", {"KEY_IN_QUERY": "k"}, {"key": "k"}),
        ("both", {"KEY_APP_ID": "1", "KEY_APP_KEY": "2"}, BOTH),
    ],
)
def test_from_env(secured, server, from_env, operation, values, sent):
    with from_env(secured, {"BASE_URL": server.url, **values}) as client:
        getattr(client.calls, operation).raw()
    assert credentials_in(server.last) == sent


def test_options_win_over_the_environment(secured, server, other_server, from_env):
    values = {"BASE_URL": other_server.url, "TOKEN": "t"}
    with from_env(secured, values, base_url=server.url) as client:
        client.calls.either.raw()
    assert credentials_in(server.last) == AS_BEARER


SECRET = {"CLIENT_ID": "header", "CLIENT_SECRET": CLIENT_SECRET}


@pytest.mark.parametrize(
    ("values", "grants"),
    [
        (SECRET, ["client_credentials"]),
        (SECRET | {"OAUTH_FLOW": "authorizationCode"}, ["authorization_code"]),
        (SECRET | {"USERNAME": "ann", "PASSWORD": PASSWORD}, ["password"]),
        (
            {"CLIENT_ID": "public", "REDIRECT_URI": "http://127.0.0.1:0/"},
            ["authorization_code"],
        ),
        ({"CLIENT_ID": "public", "OAUTH_FLOW": "deviceAuthorization"}, ["device_code"]),
        ({"CLIENT_ID": "public", "OAUTH_FLOW": "implicit"}, []),
    ],
)
def test_oauth2_from_env(
    with_oauth2, provider, from_env, monkeypatch, clock, tmp_path, values, grants
):
    monkeypatch.setattr(webbrowser, "open", lambda url: browse(url) or True)
    more = {"BASE_URL": provider.url, "SCOPES": "a b", "TOKEN_FILE": f"{tmp_path}/t"}
    for _ in range(2):
        with from_env(with_oauth2, values | more) as client:
            assert client.calls.me()["scope"] == "a b"
    assert (provider.grants, len(provider.tokens)) == (grants, 1)


def test_each_oauth2_option_has_a_variable(with_oauth2):
    readme = Path(with_oauth2.__file__).with_name("README.md").read_text()
    listed = re.findall(rf"`{with_oauth2.__name__.upper()}_(\w+)`", readme)
    assert set(OAuth2Options.__annotations__) - {*map(str.lower, listed)} == {"store"}


@pytest.mark.parametrize("parameters", ["audience=a%20b", '{"audience": "a b"}'])
def test_oauth2_options_from_env(with_oauth2, server, from_env, parameters):
    server.answer(reply({"access_token": "new"}))
    values = {"BASE_URL": server.url, "CLIENT_ID": "i", "CLIENT_SECRET": "s"}
    values |= {"TOKEN": "old", "REFRESH_TOKEN": "r", "EXPIRES_AT": "1"}
    values |= {"SECRET_IN": "body", "TOKEN_IN": "query", "REFRESH_URL": "/again"}
    with from_env(with_oauth2, values | {"PARAMETERS": parameters}) as client:
        client.calls.me()
    login, call = server.requests
    assert (login.path, call.target) == ("/again", "/me?access_token=new")
    fields = dict(parse_qsl(login.body.decode()))
    assert (fields["client_secret"], fields["audience"]) == ("s", "a b")


def test_a_plain_token_in_the_query(with_oauth2, server, from_env):
    values = {"BASE_URL": server.url, "TOKEN": "t", "TOKEN_IN": "query"}
    with from_env(with_oauth2, values) as client:
        client.calls.me.raw()
    assert credentials_in(server.last) == {"access_token": "t"}


def test_a_spent_refresh_token_in_the_environment(
    with_oauth2, provider, from_env, tmp_path
):
    values = SECRET | {"REFRESH_TOKEN": provider.issue()["refresh_token"]}
    values |= {"TOKEN_URL": f"{provider.url}/token", "TOKEN_FILE": f"{tmp_path}/t"}
    for _ in range(3):
        with from_env(with_oauth2, values, base_url=provider.url) as client:
            assert client.calls.me()["user"] == "ann"
        provider.revoke()
    assert provider.grants == ["refresh_token"] * 3


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"PASSWORD": "p"}, r"_PASSWORD is set, but \w+_USERNAME is not"),
        ({"CLIENT_SECRET": "s"}, "_CLIENT_ID is not"),
        ({"TOKEN": "a\nb"}, "variables: Bearer: token has a line break"),
        ({"API_KEY": "k"}, "needs API_KEY_HEADER"),
        (SECRET | {"OAUTH_FLOW": "magic"}, "OAUTH_FLOW must be one of"),
        (SECRET | {"SECRET_IN": "url"}, "secret_in must be one of"),
        (SECRET | {"PARAMETERS": "audience"}, "PARAMETERS must be"),
        (SECRET | {"PARAMETERS": "a=1&a=2"}, "each name once"),
        ({"REFRESH_TOKEN": "r", "EXPIRES_AT": "noon"}, "EXPIRES_AT must be"),
    ],
)
def test_bad_variables(with_oauth2, from_env, monkeypatch, values, message):
    for name, value in values.items():
        monkeypatch.setenv(f"{with_oauth2.__name__.upper()}_{name}", value)
    with pytest.raises(ConfigError, match=message):
        from_env(with_oauth2, {})
