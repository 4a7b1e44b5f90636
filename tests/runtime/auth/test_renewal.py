import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs

import pytest

from clientsmith_runtime import AsyncClient, AuthError, Hooks, RateLimit, auth
from tests.support.oauth2 import CLIENT_SECRET, LIFETIME, PASSWORD
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

CLIENT = {"client_id": "header", "client_secret": CLIENT_SECRET, "token_url": "/token"}


def test_a_token_is_renewed_just_before_it_expires(provider, mode, advance):
    client = mode.client(
        base_url=provider.url, auth=auth.OAuth2ClientCredentials(**CLIENT)
    )
    logins = []
    for seconds in (0, LIFETIME - 120, 100):
        advance(seconds)
        client.request("GET", "/me")
        logins.append(len(provider.forms))
    assert (logins, provider.refusals) == ([1, 1, 2], 0)


def test_a_401_renews_once_even_for_a_post(server, other_server, mode):
    other_server.answer(*(reply({"access_token": token}) for token in "abc"))
    server.answer(Reply(401))
    login = auth.OAuth2ClientCredentials("i", "s", token_url=other_server.url)
    client = mode.client(base_url=server.url, auth=login)
    assert client.request("POST", "/", body=b"x").status == 401
    sent = [(seen.headers["Authorization"], seen.body) for seen in server.requests]
    assert sent == [("Bearer a", b"x"), ("Bearer b", b"x")]


@pytest.mark.parametrize("in_file", [False, True])
def test_many_callers_cause_one_renewal(provider, crowd, advance, tmp_path, in_file):
    store = auth.FileTokenStore(tmp_path / "tokens") if in_file else None
    login = auth.OAuth2Password("ann", PASSWORD, store=store, **CLIENT)
    for spoil in (lambda: None, lambda: advance(LIFETIME), provider.revoke):
        spoil()
        assert crowd("/me", base_url=provider.url, auth=login) == [200] * 16
    assert provider.grants == ["password", "refresh_token", "refresh_token"]


def test_a_failed_login_is_one_attempt_for_all_who_wait(provider, crowd):
    login = auth.OAuth2Password("ann", "wrong", **CLIENT)
    started = threading.Semaphore(0)
    hooks = Hooks(request=lambda _: started.release())

    def wait_for_all_callers():
        for _ in range(16):
            started.acquire(timeout=9)
        time.sleep(0.25)  # The hook runs a moment before its caller starts to wait.

    provider.before_token_reply = wait_for_all_callers
    for attempts in (1, 2):  # and the failure is not remembered for later callers
        errors = crowd("/me", base_url=provider.url, auth=login, hooks=hooks)
        assert {type(error) for error in errors} == {AuthError}
        assert len(provider.forms) == attempts


def test_a_renewal_needs_no_slot_of_the_limiter(provider, crowd):
    login = auth.OAuth2Token(**provider.issue(), **CLIENT)
    provider.revoke()
    limit = RateLimit(concurrency=1)
    assert (
        crowd("/me", base_url=provider.url, auth=login, rate_limit=limit) == [200] * 16
    )
    assert provider.grants == ["refresh_token"]


def test_credentials_that_share_a_store_renew_once(provider, mode):
    options = {**provider.issue(), **CLIENT, "store": auth.TokenStore()}
    provider.revoke()
    logins = [auth.OAuth2Token(**options) for _ in range(8)]
    clients = [mode.client(base_url=provider.url, auth=login) for login in logins]
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(lambda c: c.request("GET", "/me").status, clients)) == {200}
    assert provider.grants == ["refresh_token"]


def test_a_cancelled_program_keeps_the_rotated_token(provider, tmp_path):
    spent, cancelled = threading.Event(), threading.Event()
    given = {"refresh_token": provider.issue()["refresh_token"], **CLIENT}
    provider.before_token_reply = lambda: (spent.set(), cancelled.wait(9))

    async def program(cancel):
        login = auth.OAuth2Token(**given, store=auth.FileTokenStore(tmp_path / "t"))
        async with AsyncClient(base_url=provider.url, auth=login) as client:
            task = asyncio.create_task(client.request("GET", "/me"))
            if cancel:
                await asyncio.to_thread(spent.wait, 9)
                task.cancel()
                asyncio.get_running_loop().call_later(0.05, cancelled.set)
            return (await task).status

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(program(cancel=True))
    assert asyncio.run(program(cancel=False)) == 200
    assert provider.grants == ["refresh_token"]


def test_an_outage_or_a_silent_reply_keeps_the_refresh_token(
    server, other_server, mode
):
    other_server.answer(
        reply({"access_token": "a", "refresh_token": "r"}),
        Reply(503),
        reply({"access_token": "b"}),
        reply({"error": "bad_refresh_token"}),
        reply({"access_token": "c"}),
    )
    server.answer(Reply(401), Reply(401), Reply())
    login = auth.OAuth2Password(
        "u", "p", token_url=other_server.url, refresh_url=f"{other_server.url}/again"
    )
    client = mode.client(base_url=server.url, auth=login, retry=None)
    with pytest.raises(AuthError, match="503"):
        client.request("GET", "/")
    assert client.request("GET", "/").status == 200
    sent = [
        (s.path, parse_qs(s.body).get(b"refresh_token")) for s in other_server.requests
    ]
    assert sent == [("/", None), *[("/again", [b"r"])] * 3, ("/", None)]


def test_a_login_is_retried_like_a_call(server, mode, clock):
    server.answer(Reply(503), reply({"access_token": "t"}), Reply())
    client = mode.client(
        base_url=server.url, auth=auth.OAuth2ClientCredentials(**CLIENT)
    )
    assert client.request("GET", "/").status == 200
    assert [seen.path for seen in server.requests] == ["/token", "/token", "/"]


@pytest.mark.parametrize(
    "make",
    [
        lambda: auth.OAuth2ClientCredentials(**CLIENT),
        lambda: auth.Login("/token", token_path="access_token"),
    ],
)
def test_one_servers_token_does_not_go_to_another(server, other_server, mode, make):
    server.answer(reply({"access_token": "one"}))
    other_server.answer(reply({"access_token": "two"}))
    client = mode.client(base_url=server.url, auth=make())
    for each in (client, client.with_options(base_url=other_server.url), client):
        each.request("GET", "/")
    assert other_server.last.headers["Authorization"] == "Bearer two"
    assert [s.headers["Authorization"] for s in server.requests[1:]] == [
        "Bearer one"
    ] * 2
