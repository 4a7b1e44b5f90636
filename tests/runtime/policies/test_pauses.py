"""Whom a server's word that a quota is spent holds up."""

import math
import random

import pytest

from clientsmith_runtime import QuotaError, RateLimit, Retry, auth
from clientsmith_runtime.policies.retry_after import quota_reset_delay, requested_delay
from tests.support.calls import get
from tests.support.fuzzing import seeds
from tests.support.server import Reply, reply


def quota(resource, left, status=200, **more):
    headers = {"X-RateLimit-Remaining": str(left), "X-RateLimit-Reset": "3000", **more}
    if resource:
        headers["X-RateLimit-Resource"] = resource
    return reply({}, status, headers)


def is_paused(client, path="/"):
    try:
        client.with_options(retry=Retry(0)).request("GET", path)
    except QuotaError:
        return True
    return False


@pytest.mark.parametrize("rates", [None, "100/s"])
def test_a_spent_resource_pauses_the_operations_that_use_it(connect, server, rates):
    client = connect(rate_limit=rates and RateLimit(rates))
    server.answer(quota("core", 2), quota("search", 9), quota("core", 0), Reply(204))
    for path in ("/users/1", "/search?q=a", "/repos"):
        get(client, path)
    paths = ["/repos", "/repos?page=2", "/users/2", "/search?q=b", "/not-yet-called"]
    assert [is_paused(client, path) for path in paths] == [True] * 3 + [False] * 2


@pytest.mark.parametrize(
    "answer", [quota(None, 0), quota("core", 50, 403, **{"Retry-After": "3000"})]
)
def test_any_other_pause_holds_for_every_operation(connect, server, answer):
    server.answer(answer)
    client = connect(retry=None)
    client.request("GET", "/one")
    assert is_paused(client, "/other")


def logged_in(person):
    """Return a store that has a person's token from an earlier login."""
    store = auth.TokenStore()
    store.load = lambda _: auth.Token(person)
    return store


CREDENTIALS = {
    "a person in a browser": lambda text: {
        "auth": auth.OAuth2AuthorizationCode(
            "app", authorization_url="/ask", token_url="/token", store=logged_in(text)
        )
    },
    "bearer": lambda text: {"auth": auth.Bearer(text)},
    "key": lambda text: {"auth": auth.ApiKey(text, query="k")},
    "basic": lambda text: {"auth": auth.Basic(text, "")},
    "header": lambda text: {"headers": {"X-Api-Key": text}},
    "query": lambda text: {"query": {"api_key": text}},
    "OAuth 2": lambda text: {
        "auth": auth.OAuth2ClientCredentials(text, "secret", token_url="/token")
    },
}


@pytest.mark.parametrize("credential", CREDENTIALS.values(), ids=CREDENTIALS)
def test_a_pause_holds_for_equal_credentials_only(mode, server, credential):
    token = reply({"access_token": "a-token"})
    server.answer(lambda seen: token if seen.path == "/token" else quota(None, 0))
    client = mode.client(base_url=server.url)
    get(client.with_options(**credential("one")))
    assert is_paused(client.with_options(**credential("one")))
    assert not is_paused(client.with_options(**credential("two")))


def test_a_key_in_a_calls_own_header_tells_credentials_apart(connect, server):
    server.answer(quota(None, 0))
    client = connect()
    for key in ("one", "two"):
        client.request("GET", "/", headers={"X-Api-Key": key})
    with pytest.raises(QuotaError):
        client.request("GET", "/", headers={"X-Api-Key": "one", "Idempotency-Key": "k"})


class Own(auth.Auth):
    def __init__(self, account=None):
        self.account = account

    def sign(self, request, context):
        request.headers["X-Signed"] = "yes"

    def quota_key(self, context):
        return self.account


@pytest.mark.parametrize("account", [None, "ann"])
def test_a_credential_of_ones_own_says_whom_it_shares_with(connect, server, account):
    server.answer(quota(None, 0))
    client = connect(auth=Own(account))
    get(client)
    assert is_paused(client)
    assert is_paused(client.with_options(auth=Own(account))) == bool(account)


def test_a_pause_holds_for_one_origin(connect, server, other_server):
    server.answer(quota(None, 0, 302, Location=other_server.url))
    client = connect()
    assert client.request("GET", "/").status == 204
    assert is_paused(client)


def test_a_paused_call_leaves_its_slot_to_another_credential(mode, server, clock):
    server.answer(quota(None, 0), Reply(204))
    limit, retry = RateLimit("1/s", concurrency=1), Retry(budget=math.inf)
    client = mode.client(base_url=server.url, rate_limit=limit, retry=retry)
    for token in ("one", "two", "one"):
        get(client.with_options(auth=auth.Bearer(token)))
    assert clock.sleeps == [1, 2999]


@pytest.mark.parametrize("reset", ["1800000000000000000", "9" * 400, "9999-01-01"])
def test_a_reset_that_is_years_away_is_not_believed(connect, server, reset):
    server.answer(quota(None, 0, **{"X-RateLimit-Reset": reset}))
    client = connect()
    get(client)
    assert not is_paused(client)


NAMES = ["retry-after", "ratelimit", "date", "x-ratelimit-reset"]
NAMES += ["x-ratelimit-reset-after", "x-ratelimit-remaining"]
PIECES = ["0", "0", "1", "60", ".", "-", "e9", "9" * 400, "s", "ms", "m", "h", " ", ","]
PIECES += [
    ";",
    "r=0",
    "t=",
    "remaining=0",
    "reset=",
    '"a"',
    "٣",
    "²",
    "nan",
    "1800000000",
]
PIECES += [
    "Sun, 06 Nov 1994 08:49:37 ",
    "GMT",
    "+9999",
    "0001-01-01T00:00:00",
    "+23:59",
]
PIECES += ["9999-12-31T23:59:59", "Z", "\0", "06 Nov ", " 08:49", ":"]


def test_any_quota_headers_give_a_wait_that_can_be_slept_or_none():
    for seed in seeds(3000):
        choose = random.Random(seed)
        headers = {"x-ratelimit-remaining": "0"} | {
            name: "".join(choose.choices(PIECES, k=choose.randint(1, 4)))
            for name in choose.sample(NAMES, choose.randint(1, 3))
        }
        for delay in (requested_delay(headers), quota_reset_delay(headers)):
            assert delay is None or 0 <= delay < math.inf, headers
