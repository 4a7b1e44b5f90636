"""Logins by a signed JWT, against Authlib's server."""

import json
import logging
import pickle
import sys
from pathlib import Path

import jwt
import pytest

from clientsmith_runtime import Api, AuthError, Client, ConfigError, auth
from clientsmith_runtime.auth.environment import options_from
from tests.support.assertions import EC_PEM, RSA_PEM, AssertionProvider
from tests.support.oauth2 import serving
from tests.support.server import Reply

CURVED = {"algorithm": "ES256", "token_url": "/token", "key_id": "k1"}


@pytest.fixture
def provider():
    provider = AssertionProvider()
    with serving(provider.app) as provider.url:
        yield provider


def login(**options):
    return auth.OAuth2JwtBearer(EC_PEM, **CURVED | options)


def me(provider, credentials):
    with Client(base_url=provider.url, auth=credentials) as client:
        return client.request("GET", "/me").json()


def claims_of(assertion):
    return jwt.decode(assertion, options={"verify_signature": False})


def account(provider):
    return {
        "type": "service_account",
        "client_email": "etl@example.com",
        "private_key": RSA_PEM,
        "private_key_id": "k1",
        "token_uri": f"{provider.url}/token",
    }


@pytest.mark.parametrize(
    ("options", "user"),
    [
        ({"client_id": "curved"}, None),
        ({"client_id": "curved", "audience": "urn:provider"}, None),
        ({"issuer": "curved"}, "curved"),
        ({"issuer": "curved", "subject": "ann"}, "ann"),
    ],
)
def test_the_key_logs_in_and_renews_after_a_401(provider, mode, options, user):
    client = mode.client(base_url=provider.url, auth=login(scopes="read", **options))
    for _ in range(2):
        expected = {"client": "curved", "user": user, "scope": "read"}
        assert client.request("GET", "/me").json() == expected
        provider.tokens.clear()
    assert len(provider.forms) == 2


def test_a_retry_has_a_new_assertion(provider, mode, clock):
    provider.outages = 1
    client = mode.client(base_url=provider.url, auth=login(client_id="curved"))
    assert client.request("GET", "/me").ok
    assert len({form["client_assertion"] for form in provider.forms}) == 2


def test_callers_share_one_login(provider, crowd):
    statuses = crowd("/me", base_url=provider.url, auth=login(client_id="curved"))
    assert statuses == [200] * 16 and len(provider.forms) == 1


def test_a_store_keeps_a_token_for_each_subject(provider, tmp_path):
    store = auth.FileTokenStore(tmp_path / "tokens.json")
    users = ["ann", "bob", "ann"]
    logins = [login(issuer="curved", subject=user, store=store) for user in users]
    assert [me(provider, each)["user"] for each in logins] == users
    assert len(provider.forms) == 2


def test_a_worker_gets_the_key_with_the_pickle(provider):
    copy = pickle.loads(pickle.dumps(login(client_id="curved")))
    assert me(provider, copy)["client"] == "curved"


def test_more_claims_headers_and_a_client_secret_are_sent(provider):
    client = {"client_id": "a", "client_secret": "b", "secret_in": "body"}
    more = {"claims": {"kind": "user"}, "headers": {"x5t": "abc"}}
    me(provider, login(issuer="curved", **client, **more))
    [form] = provider.forms
    assert (form["client_id"], form["client_secret"]) == ("a", "b")
    assert claims_of(form["assertion"])["kind"] == "user"
    assert jwt.get_unverified_header(form["assertion"])["x5t"] == "abc"


def test_a_service_account_has_its_scopes_in_the_jwt(provider, tmp_path):
    path = tmp_path / "account.json"
    path.write_text(json.dumps(account(provider)))
    read = auth.OAuth2JwtBearer.from_service_account
    assert me(provider, read(str(path), scopes=["a", "b"]))["user"] is None
    [form] = provider.forms
    assert form.keys() == {"grant_type", "assertion"}
    claims = claims_of(form["assertion"])
    assert claims.keys() == {"iss", "aud", "scope", "iat", "exp", "jti"}
    assert (claims["iss"], claims["scope"]) == ("etl@example.com", "a b")
    with pytest.raises(ConfigError, match="needs scopes"):
        read(account(provider))


def test_a_refusal_shows_neither_key_nor_assertion(provider, server, caplog):
    with pytest.raises(AuthError, match="invalid_client"):
        me(provider, login(client_id="someone-else"))
    caplog.set_level(logging.DEBUG, "clientsmith")
    server.answer(lambda seen: Reply(400, seen.body))
    with pytest.raises(AuthError) as error:
        me(server, login(issuer="curved"))
    assert "assertion=***" in str(error.value)
    assert "eyJ" not in f"{error.value} {caplog.text}"


@pytest.mark.parametrize(
    ("key", "options", "message"),
    [
        (EC_PEM, {}, "give an issuer"),
        (EC_PEM, {"client_id": "a", "subject": "ann"}, "give an issuer"),
        (EC_PEM, {"client_id": "a"}, "cannot sign with RS256"),
        (EC_PEM, {"client_id": "a", "claims": "x"}, "must be dicts"),
        ("key.pem", {"client_id": "a"}, "pathlib.Path"),
        (Path(EC_PEM), {"client_id": "a"}, "cannot read the key's file"),
        (Path("no/key.pem"), {"client_id": "a"}, "the key's file 'no.+key.pem': No"),
        ("key.pem", {"client_id": "a", "algorithm": "HS256"}, "pathlib.Path"),
        ("key.pem", {"client_id": "a", "headers": {"alg": "HS256"}}, "pathlib.Path"),
        (EC_PEM, {"client_id": "a", "algorithm": "HS256"}, "cannot sign with HS256"),
        (EC_PEM, {"client_id": "a", "algorithm": "none"}, "cannot sign with none"),
        ("", {"client_id": "a", "algorithm": "none"}, "private key in PEM"),
    ],
    ids=range(12),
)
def test_a_bad_setting_is_refused_without_the_key(key, options, message):
    with pytest.raises(ConfigError, match=message) as error:
        auth.OAuth2JwtBearer(key, **options)
    assert "PRIVATE" not in str(error.value) and error.value.__context__ is None


@pytest.mark.parametrize("text", ['{"type": "authorized_user"}', "{oops"])
def test_another_kind_of_file_is_no_service_account(text):
    with pytest.raises(ConfigError, match="client_email"):
        auth.OAuth2JwtBearer.from_service_account(text, scopes="a")


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "jwt", None)
    with pytest.raises(ConfigError) as error:
        login(client_id="a")
    assert str(error.value).endswith(
        "needs the PyJWT[crypto] package: pip install 'PyJWT[crypto]'"
    )


def from_environment(**values):
    environment = {f"T_{name}": str(value) for name, value in values.items()}
    return options_from(environment, Api(env_prefix="T"))["auth"]


@pytest.mark.parametrize(
    "pasted",
    [
        EC_PEM,
        EC_PEM.replace("\n", "\\n"),
        "".join(EC_PEM.splitlines()[1:-1]),
        json.dumps({"private_key": EC_PEM}),
    ],
    ids=range(4),
)
def test_a_key_in_place_of_its_file_names_only_the_variable(pasted):
    with pytest.raises(ConfigError, match="ASSERTION_KEY_FILE: cannot read") as error:
        from_environment(ASSERTION_KEY_FILE=pasted, CLIENT_ID="a")
    assert EC_PEM.splitlines()[1][:12] not in str(error.value)


def test_the_environment_gives_each_kind(provider, tmp_path):
    common = {"ASSERTION_KEY_ID": "k1", "ASSERTION_ALGORITHM": "ES256"}
    common |= {"ASSERTION_KEY": EC_PEM.replace("\n", "\\n"), "TOKEN_URL": "/token"}
    as_client = from_environment(CLIENT_ID="curved", **common)
    assert me(provider, as_client) == {"client": "curved", "user": None, "scope": ""}
    grant = from_environment(ASSERTION_ISSUER="curved", ASSERTION_SUBJECT="a", **common)
    assert me(provider, grant)["user"] == "a"
    path = tmp_path / "account.json"
    path.write_text(json.dumps(account(provider)))
    google = from_environment(
        ASSERTION_KEY_FILE=path, ASSERTION_SUBJECT="b", SCOPES="s"
    )
    assert me(provider, google)["user"] == "b"
    assert isinstance(from_environment(TOKEN="t", **common)[0], auth.Bearer)
