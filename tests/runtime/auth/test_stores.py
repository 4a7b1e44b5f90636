import json
import os
import pickle
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import httpx
import pytest

from clientsmith_runtime import AuthError, Client, ConfigError, UnsharedWarning, auth
from tests.support.oauth2 import CLIENT_SECRET

CLIENT = {"client_id": "header", "client_secret": CLIENT_SECRET, "token_url": "/token"}
FORMAT_1 = Path(__file__).parent / "fixtures" / "tokens-format-1.json"
LOGINS = {
    "credentials": lambda store: auth.OAuth2ClientCredentials(
        "id",
        "secret",
        token_url="/t",
        scopes=["b", "a"],
        parameters={"p": "é"},
        store=store,
    ),
    "password": lambda store: auth.OAuth2Password(
        "ann", "pw", token_url="/t", store=store
    ),
    "code": lambda store: auth.OAuth2AuthorizationCode(
        "id", discovery_url="/d", store=store
    ),
    "implicit": lambda store: auth.OAuth2Implicit(
        "id", authorization_url="/a", store=store
    ),
    "device": lambda store: auth.OAuth2DeviceCode(
        "id", discovery_url="/d", store=store
    ),
    "provided": lambda store: auth.OAuth2Token(
        refresh_token="r", token_url="/t", store=store
    ),
    "login": lambda store: auth.Login(
        "/in", body={"user": "ann", "pin": 1}, token_path="t", store=store
    ),
    "oauth1": lambda store: auth.OAuth1ThreeLegged(
        "key",
        "secret",
        request_token_url="http://127.0.0.1/1",
        authorization_url="http://127.0.0.1/2",
        access_token_url="http://127.0.0.1/3",
        store=store,
    ),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tokens.json"


@pytest.mark.parametrize("name", LOGINS)
def test_a_file_of_format_1_always_works(path, name):
    """Never edit the fixture. Its keys are hashes, and users' files hold the same."""
    shutil.copy(FORMAT_1, path)
    echo = httpx.MockTransport(
        lambda request: httpx.Response(200, text=request.headers.get("Authorization"))
    )
    login = LOGINS[name](auth.FileTokenStore(path))
    with Client(base_url="http://127.0.0.1/v1", auth=login, transport=echo) as client:
        assert f"stored-{name}" in client.request("GET", "/").text


def test_the_file_is_private_and_replaced_whole(tmp_path, monkeypatch):
    path = tmp_path / "new" / "tokens.json"
    store = auth.FileTokenStore(path)
    store.save("a", auth.Token("1", "r", expires_at=5))
    path.chmod(0o644)
    with path.open() as reader:
        store.save("b", auth.Token("2"))
        assert list(json.load(reader)["tokens"]) == ["a"]
    assert [each.stat().st_mode & 0o777 for each in (path, path.parent)] == [
        0o600,
        0o700,
    ]
    assert json.loads(path.read_text())["format"] == 1

    monkeypatch.setattr(os, "fsync", lambda _: os.close(-1))
    with pytest.raises(OSError):
        store.save("a", auth.Token("3"))
    assert store.load("a") == auth.Token("1", "r", expires_at=5)
    assert list(path.parent.iterdir()) == [path]


def test_the_new_file_is_private_before_it_replaces_the_old(path, monkeypatch):
    store, modes = auth.FileTokenStore(path), []
    monkeypatch.setattr(os, "fsync", lambda file: modes.append(os.fstat(file).st_mode))
    umask = os.umask(0)
    try:
        store.save("a", auth.Token("1"))
    finally:
        os.umask(umask)
    assert [mode & 0o777 for mode in modes] == [0o600]


class WithOwnLock(auth.TokenStore):
    def try_lock(self, key):
        return lambda: None


class LocalWithOwnLock(WithOwnLock):
    shared = False


class SharedByProperty(auth.TokenStore):
    @property
    def shared(self):
        return True


class SharedByInstance(auth.TokenStore):
    def __init__(self):
        self.shared = True


@pytest.mark.parametrize(
    ("store_class", "is_shared"),
    [
        (auth.TokenStore, False),
        (WithOwnLock, True),
        (LocalWithOwnLock, False),
        (SharedByProperty, True),
        (SharedByInstance, True),
    ],
)
def test_a_store_may_say_whether_workers_share_it(store_class, is_shared):
    store = store_class()
    with warnings.catch_warnings(record=True, action="always") as caught:
        pickle.dumps(LOGINS["provided"](store))
    assert store.shared is is_shared
    assert [each.category for each in caught] == [UnsharedWarning] * (not is_shared)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 2}', "newer"),
        ('{"format": 1, "tok', "not a token file"),
        ('{"format": 1, "tokens": {"a": {"access_token": 1}}}', "not a token file"),
        ('{"other": "program"}', "not a token file"),
        ("[]", "not a token file"),
    ],
)
def test_another_file_is_refused_and_left_alone(path, content, message):
    path.write_text(content)
    with pytest.raises(ConfigError, match=message) as caught:
        auth.FileTokenStore(path)
    assert str(path) in str(caught.value) and path.read_text() == content


@pytest.mark.parametrize("content", ["", "\n", '\ufeff{"format": 1, "tokens": {}}\r\n'])
def test_an_empty_file_is_an_empty_store(path, content):
    path.write_text(content, encoding="utf-8")
    assert auth.FileTokenStore(path).load("a") is None


def test_a_place_that_cannot_be_written_fails_at_once(path):
    path.touch()
    for place in (path.parent, path / "under-a-file"):
        with pytest.raises(ConfigError, match="FileTokenStore"):
            auth.FileTokenStore(place)


def test_a_lock_that_cannot_be_taken(path, server, mode):
    Path(f"{path}.lock").mkdir()
    login = LOGINS["provided"](auth.FileTokenStore(path))
    with pytest.raises(AuthError, match="cannot lock"):
        mode.client(base_url=server.url, auth=login).request("GET", "/")
    assert server.requests == []


def test_a_token_that_could_not_be_saved_is_saved_later(provider, mode):
    class Flaky(auth.TokenStore):
        def __init__(self):
            self.saved, self.is_full = {}, True

        def load(self, key):
            return self.saved.get(key)

        def save(self, key, token):
            if self.is_full:
                raise OSError("disk full")
            self.saved[key] = token

    store, given = Flaky(), provider.issue()["refresh_token"]
    login = auth.OAuth2Token(refresh_token=given, store=store, **CLIENT)
    client = mode.client(base_url=provider.url, auth=login)
    with pytest.raises(AuthError, match="disk full"):
        client.request("GET", "/me")
    store.is_full = False
    assert client.request("GET", "/me").status == 200
    assert [t.refresh_token for t in store.saved.values()] == [*provider.refresh_tokens]
    assert provider.grants == ["refresh_token"]


PROGRAM = """
import asyncio, json, sys
from clientsmith_runtime import AsyncClient, Client, auth

class Store(auth.FileTokenStore):
    def try_lock(self, key):
        unlock = super().try_lock(key)
        print("locked" if unlock else "waiting", flush=True)
        return unlock

kind, url, path, options = sys.argv[1:]
login = auth.OAuth2Token(store=Store(path), **json.loads(options))
if kind == "sync":
    Client(base_url=url, auth=login).request("GET", "/me").raise_for_status()
else:
    asyncio.run(AsyncClient(base_url=url, auth=login).request("GET", "/me")).raise_for_status()
"""


@pytest.mark.slow
def test_two_processes_renew_once(provider, path):
    options = json.dumps({"refresh_token": provider.issue()["refresh_token"], **CLIENT})
    processes, said = [], []
    # The renewal is held up until both have tried the lock.
    provider.before_token_reply = lambda: said.extend(
        process.stdout.readline().strip() for process in processes
    )
    for kind in ("sync", "async"):
        command = [sys.executable, "-c", PROGRAM, kind, provider.url, path, options]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
    for process in processes:
        assert process.wait(60) == 0
    for process in processes:
        process.stdout.close()
    assert "waiting" in said and provider.grants == ["refresh_token"]
