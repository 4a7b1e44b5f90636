"""An operation's own routes, retry and rate limit, between the defaults and the caller's."""

import asyncio
import pickle
from types import SimpleNamespace

import pytest

from clientsmith_runtime import (
    ACCEPT,
    FAIL,
    RETRY,
    SKIP,
    ApiError,
    AsyncClient,
    Client,
    ConfigError,
    Operation,
    QuotaError,
    RateLimit,
    Retry,
)
from tests.support.server import Reply

DEFAULTS = {"routes": {409: ACCEPT, 410: ACCEPT}, "retry": Retry(1, delays=[0])}


class GeneratedClient(Client):
    _defaults = DEFAULTS


class GeneratedAsyncClient(AsyncClient):
    _defaults = DEFAULTS


PACKAGE = SimpleNamespace(Client=GeneratedClient, AsyncClient=GeneratedAsyncClient)


def call(path="/", **policies):
    return Operation("GET", path, **policies).call()


def outcome(client, server, subject):
    server.requests.clear()
    try:
        client.execute(subject)
    except ApiError as error:
        return "skipped" if error.skipped else "failed", len(server.requests)
    return "ok", len(server.requests)


@pytest.mark.parametrize("is_later", [False, True])
@pytest.mark.parametrize(
    ("endpoint", "caller", "status", "expected"),
    [
        ({}, {}, 409, ("ok", 1)),
        ({409: RETRY}, {}, 409, ("failed", 2)),
        ({409: RETRY}, {}, 410, ("ok", 1)),
        ({"4XX": SKIP}, {}, 409, ("skipped", 1)),
        ({"4XX": SKIP}, {}, 429, ("skipped", 2)),
        ({"default": SKIP}, {}, 404, ("skipped", 1)),
        ({409: RETRY}, {409: FAIL}, 409, ("failed", 1)),
        ({409: RETRY}, {"4XX": SKIP}, 409, ("skipped", 1)),
        ({409: RETRY}, {"default": SKIP}, 409, ("failed", 2)),
        ({409: RETRY}, {404: SKIP}, 404, ("skipped", 1)),
        ({409: RETRY}, {409: None}, 409, ("failed", 1)),
        ({"4XX": ACCEPT}, {"4xx": None}, 404, ("failed", 1)),
    ],
)
def test_routes(mode, server, clock, endpoint, caller, status, expected, is_later):
    server.answer(Reply(status))
    client = mode.client(
        PACKAGE, base_url=server.url, routes={} if is_later else caller
    )
    client = client.with_options(routes=caller if is_later else {})
    assert outcome(client, server, call(routes=endpoint)) == expected


def test_retry(mode, server):
    server.answer(Reply(503))
    client = mode.client(PACKAGE, base_url=server.url)
    patient = call(retry=Retry(3, delays=[0]))
    off = client.with_options(retry=None)
    assert outcome(client, server, patient) == ("failed", 4)
    assert outcome(client, server, call()) == ("failed", 2)
    assert outcome(client, server, call(retry=Retry(0))) == ("failed", 1)
    assert outcome(client.with_options(timeout=9), server, patient) == ("failed", 4)
    assert outcome(off.with_options(timeout=9), server, patient) == ("failed", 1)
    callers = mode.client(PACKAGE, base_url=server.url, retry=Retry(2, delays=[0]))
    assert outcome(callers, server, patient) == ("failed", 3)


def test_a_pickled_client_still_tells_the_callers_options_from_its_defaults(server):
    server.answer(Reply(409))
    subject = call(routes={409: RETRY}, retry=Retry(3, delays=[0]))
    plain = GeneratedClient(base_url=server.url)
    for client, attempts in [(plain, 4), (plain.with_options(routes={409: FAIL}), 1)]:
        copy = pickle.loads(pickle.dumps(client))
        assert outcome(copy, server, subject) == ("failed", attempts)


def test_both_limits_count(mode, server, clock):
    times = []
    server.answer(lambda seen: times.append(round(clock.now - 1000)) or Reply(204))
    client = mode.client(base_url=server.url, rate_limit=RateLimit("1/10s"))
    slow, other = call(rate_limit=RateLimit("1/m")), call("/other")
    for subject in (other, slow, other, slow, other):
        client.execute(subject)
    assert times == [0, 10, 20, 70, 80]


def test_its_limit_holds_across_clients_and_without_the_clients(mode, server, clock):
    slow = call(rate_limit=RateLimit("1/m"))
    mode.client(base_url=server.url).execute(slow)
    mode.client(base_url=server.url, rate_limit=None).execute(slow)
    assert sum(clock.sleeps) == pytest.approx(60)


def test_one_object_in_both_places_counts_once(mode, server, clock):
    limit = RateLimit("2/m", concurrency=1)
    client = mode.client(base_url=server.url, rate_limit=limit)
    client.execute(call(rate_limit=limit)), client.execute(call(rate_limit=limit))
    assert clock.sleeps == []


def test_a_call_that_waits_for_its_endpoint_holds_up_no_other(server):
    async def main():
        slow = call(rate_limit=RateLimit("1/h"))
        limit = RateLimit("100/s", concurrency=1)
        async with AsyncClient(base_url=server.url, rate_limit=limit) as client:
            await client.execute(slow)
            waiting = asyncio.ensure_future(client.execute(slow))
            await asyncio.sleep(0)
            await asyncio.wait_for(client.execute(call("/other")), 20)
            waiting.cancel()

    asyncio.run(main())
    assert [seen.path for seen in server.requests] == ["/", "/other"]


def test_a_failure_at_the_clients_limiter_frees_the_endpoints(mode, server, clock):
    server.answer(Reply(429, headers={"Retry-After": "9999"}), Reply(204))
    client = mode.client(base_url=server.url)
    client.request("GET", "/")
    subject = call(rate_limit=RateLimit("1/s", concurrency=1))
    with pytest.raises(QuotaError):
        client.execute(subject)
    mode.client(base_url=server.url).execute(subject)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    "policies", [{"retry": 3}, {"rate_limit": "1/s"}, {"routes": {409: "RETRY"}}]
)
def test_a_bad_value_is_refused_before_anything_is_sent(server, policies):
    with pytest.raises(ConfigError, match=next(iter(policies))):
        Client(base_url=server.url).execute(call(**policies))
    assert server.requests == []
