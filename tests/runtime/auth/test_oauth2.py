import asyncio
import io
import socket
import webbrowser
from concurrent.futures import Future

import pytest

from clientsmith_runtime import AuthError, auth
from tests.support.oauth2 import CLIENT_SECRET, PASSWORD, browse, paste
from tests.support.server import Reply, reply

URLS = {"token_url": "/token", "authorization_url": "/authorize"}
DEVICE_URLS = {"token_url": "/token", "device_url": "/device"}


@pytest.fixture
def me(provider, mode):
    def me(login, path="/me"):
        response = mode.client(base_url=provider.url, auth=login).request("GET", path)
        response.raise_for_status()
        return response.json()

    return me


@pytest.mark.parametrize("place", ["header", "body"])
@pytest.mark.parametrize("scopes", ["read write", ["read", "write"]])
def test_client_credentials(provider, me, place, scopes):
    login = auth.OAuth2ClientCredentials(
        client_id=place,
        client_secret=CLIENT_SECRET,
        token_url=f"{provider.url}/token",
        secret_in=place,
        scopes=scopes,
        parameters={"audience": "a b"},
    )
    for _ in range(2):
        assert me(login) == {"client": place, "user": None, "scope": "read write"}
    [form] = provider.forms
    assert (form["audience"], "client_secret" in form) == ("a b", place == "body")


def test_a_wrong_secret_gives_the_servers_reason(me):
    with pytest.raises(AuthError, match=r"/token: 401.*invalid_client"):
        me(auth.OAuth2ClientCredentials("header", "wrong", **URLS))


def test_the_token_in_the_url(me):
    login = auth.OAuth2ClientCredentials(
        "header", CLIENT_SECRET, token_in="query", **URLS
    )
    assert me(login, "/by-query") == {"client": "header", "header": None}


@pytest.mark.parametrize(
    ("name", "secret"), [("header", CLIENT_SECRET), ("public", None)]
)
def test_password(provider, me, name, secret):
    client = {"client_id": name, "client_secret": secret, **URLS}
    login = auth.OAuth2Password("ann", PASSWORD, **client)
    for _ in range(3):
        assert me(login)["user"] == "ann"
        provider.revoke()
    provider.refresh_tokens.clear()
    me(login)
    assert provider.grants == ["password", *["refresh_token"] * 3, "password"]
    with pytest.raises(AuthError, match="400"):
        me(auth.OAuth2Password("ann", "wrong", **client))


@pytest.mark.parametrize("prompt", [browse, paste])
@pytest.mark.parametrize(
    ("name", "secret"), [("header", CLIENT_SECRET), ("public", None)]
)
def test_authorization_code(provider, me, name, secret, prompt):
    login = auth.OAuth2AuthorizationCode(
        name, secret, prompt=prompt, scopes=["a", "b"], parameters={"x": "&"}, **URLS
    )
    assert me(login) == {"client": name, "user": "ann", "scope": "a b"}
    provider.revoke()
    me(login)
    [page] = provider.pages
    assert (page["code_challenge_method"], page["x"]) == ("S256", "&")
    assert provider.grants == ["authorization_code", "refresh_token"]


@pytest.mark.parametrize("prompt", [browse, paste])
def test_implicit(provider, me, prompt):
    login = auth.OAuth2Implicit("public", prompt=prompt, authorization_url="/authorize")
    assert me(login)["user"] == "ann"
    assert provider.forms == []


def test_by_default_a_browser_is_opened(me, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda url: browse(url) or True)
    assert me(auth.OAuth2AuthorizationCode("public", **URLS))["user"] == "ann"


@pytest.mark.parametrize("typed", ["{}\n", ' "{}" \r\n'])
def test_without_a_browser_the_address_is_pasted(me, monkeypatch, capsys, typed):
    class Person:
        def readline(self):
            shown = capsys.readouterr().err.split()
            return typed.format(paste(next(w for w in shown if "/authorize?" in w)))

    monkeypatch.setattr("sys.stdin", Person())
    login = auth.OAuth2AuthorizationCode("public", redirect_uri="app://done", **URLS)
    assert me(login)["user"] == "ann"


def test_an_async_prompt(me):
    async def prompt(url):
        return paste(url)

    login = auth.OAuth2AuthorizationCode("public", prompt=prompt, **URLS)
    assert me(login)["user"] == "ann"


@pytest.mark.parametrize("kind", [auth.OAuth2AuthorizationCode, auth.OAuth2Implicit])
@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"prompt": lambda url: paste(url).replace("state=", "state=x")},
            "wrong state",
        ),
        ({"prompt": lambda url: paste(url).replace("state=", "x=")}, "wrong state"),
        ({"prompt": lambda url: "http://[oops"}, "whole final URL"),
        ({"prompt": lambda url: None, "redirect_uri": "app://done"}, "must return"),
        ({}, "needs a person"),
    ],
)
def test_a_login_that_goes_wrong(provider, me, monkeypatch, kind, options, message):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    with pytest.raises(AuthError, match=message):
        me(kind("public", **options, **URLS))
    assert provider.forms == []


@pytest.fixture
def long_timeouts(monkeypatch):
    """Lists each timeout of minutes, for threads and tasks, and ends it at once."""
    timeouts, result, timeout = [], Future.result, asyncio.timeout

    def shorten(seconds):
        if seconds is None or seconds < 120:
            return seconds
        timeouts.append(seconds)
        return 0.01

    monkeypatch.setattr(Future, "result", lambda f, s=None: result(f, shorten(s)))
    monkeypatch.setattr(asyncio, "timeout", lambda s: timeout(shorten(s)))
    return timeouts


@pytest.mark.parametrize("kind", [auth.OAuth2AuthorizationCode, auth.OAuth2Implicit])
def test_a_login_that_nobody_finishes_ends_after_five_minutes(
    provider, me, long_timeouts, kind
):
    with pytest.raises(AuthError, match="nobody logged in within 300 s"):
        me(kind("public", prompt=lambda url: None, **URLS))
    assert (long_timeouts, provider.forms) == ([300], [])


def test_a_fixed_callback_port(provider, me):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        uri = f"http://127.0.0.1:{taken.getsockname()[1]}/back"
        login = auth.OAuth2AuthorizationCode(
            "public", redirect_uri=uri, prompt=browse, **URLS
        )
        with pytest.raises(AuthError, match=f"cannot listen at {uri}"):
            me(login)
    provider.agrees = False
    with pytest.raises(AuthError, match="access_denied"):
        me(login)
    provider.agrees = True
    assert me(login)["user"] == "ann"
    assert provider.pages[-1]["redirect_uri"] == uri


@pytest.mark.parametrize(
    ("name", "secret"), [("header", CLIENT_SECRET), ("public", None)]
)
def test_device_code(provider, me, clock, capsys, name, secret):
    provider.device_answers = ["pending", "slow_down", "pending"]
    login = auth.OAuth2DeviceCode(name, secret, scopes="a", **DEVICE_URLS)
    assert me(login) == {"client": name, "user": "ann", "scope": "a"}
    assert clock.sleeps == [5, 5, 10, 10]
    [device] = provider.devices.values()
    shown = capsys.readouterr().err
    assert device["user_code"] in shown and f"{provider.url}/activate" in shown


def test_a_device_code_that_is_denied_or_ignored(provider, me, clock):
    shown = []
    login = auth.OAuth2DeviceCode("public", prompt=shown.append, **DEVICE_URLS)
    provider.agrees = False
    with pytest.raises(AuthError, match="access_denied"):
        me(login)
    provider.device_answers = ["slow_down"] * 100
    with pytest.raises(AuthError, match="expired"):
        me(login)
    codes = [device["user_code"] for device in provider.devices.values()]
    assert shown == [auth.DeviceCode(f"{provider.url}/activate", c) for c in codes]


def test_discovery(provider, me, clock):
    found = {"discovery_url": f"{provider.url}/.well-known/openid-configuration"}
    assert me(auth.OAuth2ClientCredentials("header", CLIENT_SECRET, **found))["client"]
    assert me(auth.OAuth2AuthorizationCode("public", prompt=paste, **found))["user"]
    assert me(auth.OAuth2DeviceCode("public", **found))["user"]
    with pytest.raises(AuthError, match="/nowhere: 404"):
        me(auth.OAuth2DeviceCode("public", discovery_url="/nowhere"))


def test_provided_tokens(provider, me):
    client = {"client_id": "header", "client_secret": CLIENT_SECRET, **URLS}
    assert me(auth.OAuth2Token(provider.issue()["access_token"]))["user"] == "ann"
    login = auth.OAuth2Token(**provider.issue(), **client)
    me(login)
    assert provider.grants == []
    me(auth.OAuth2Token(**provider.issue(), expires_at=1, **client))
    assert provider.grants == ["refresh_token"]
    me(auth.OAuth2Token(refresh_token=provider.issue()["refresh_token"], **client))
    assert (provider.grants, provider.refusals) == (["refresh_token"], 0)
    provider.revoke()
    provider.refresh_tokens.clear()
    with pytest.raises(AuthError, match="invalid_grant"):
        me(login)


@pytest.mark.parametrize(
    "answer",
    [
        reply({"access_token": "t", "expires_in": "60"}),
        reply(
            {"access_token": "t", "expires_in": 60}, 200, {"Content-Type": "text/html"}
        ),
        Reply(200, b"access_token=t&expires_in=60", {"Content-Type": "text/plain"}),
    ],
)
def test_token_replies_in_other_forms(server, other_server, mode, advance, answer):
    other_server.answer(answer)
    login = auth.OAuth2ClientCredentials("i", "s", token_url=other_server.url)
    client = mode.client(base_url=server.url, auth=login)
    for seconds in (0, 30, 30):
        advance(seconds)
        client.request("GET", "/")
    assert server.last.headers["Authorization"] == "Bearer t"
    assert len(other_server.requests) == 2
