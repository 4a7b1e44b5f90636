import asyncio
import math
import threading

import httpx
import pytest

from clientsmith_runtime import (
    ApiError,
    AsyncClient,
    Call,
    NetworkError,
    QuotaError,
    RateLimit,
    Retry,
    Timeout,
    auth,
)
from tests.support.calls import at_once, get, post
from tests.support.server import HANG_UP, Reply

NOON, UNIX_NOON = "Tue, 01 Jan 2030 12:00:00 GMT", 1893499200


def busiest(times, seconds):
    return max(sum(t <= other < t + seconds for other in times) for t in times)


@pytest.fixture
def arrivals(server, clock):
    """When each request reached the server, from the start."""
    times, start = [], clock.now
    server.answer(lambda _: (times.append(clock.now - start), Reply(204))[1])
    return times


@pytest.mark.parametrize(
    ("rate", "seconds"),
    [("2/s", 1), ("2 / min", 60), ("2/15m", 900), ("2/Hour", 3600), ("2/d", 86400)],
)
def test_units(connect, arrivals, rate, seconds):
    client = connect(rate_limit=RateLimit(rate))
    for _ in range(5):
        get(client)
    assert arrivals == [0, 0, seconds, seconds, 2 * seconds]


def test_the_window_slides(mode, server, arrivals, clock):
    client = mode.client(base_url=server.url, rate_limit=RateLimit("2/m"))
    get(client)
    clock.now += 50
    for _ in range(3):
        get(client)
    assert arrivals == [0, 50, 60, 110]


def test_clients_threads_and_retries_share_a_limit(mode, clock):
    times, failed = [], set()

    def answer(request):
        times.append(clock.now)
        is_new = request.url.path not in failed
        failed.add(request.url.path)
        return httpx.Response(503 if is_new else 204)

    async def answer_later(request):
        await asyncio.sleep(0)
        return answer(request)

    options = {
        "base_url": "http://api.test",
        "transport": httpx.MockTransport(answer_later if mode.is_async else answer),
        "rate_limit": RateLimit("5/s", "12/m"),
        "retry": Retry(delays=[0], budget=math.inf),
    }
    at_once(mode, 24, options, options)
    assert len(times) == 48
    assert busiest(times, 1) <= 5
    assert busiest(times, 60) <= 12


def test_redirects_and_failures_count(mode, server, clock):
    server.answer(HANG_UP, Reply(302, headers={"Location": "/new"}), Reply(204))
    options = {"rate_limit": RateLimit("1/m"), "retry": Retry(delays=[0])}
    get(mode.client(base_url=server.url, **options))
    assert clock.sleeps == [0, 60, 60]


def test_a_request_that_leaves_late_counts_late(mode, server, arrivals, clock):
    delays = [5, 0]

    def slow_token():
        clock.now += delays.pop(0)
        return "token"

    options = {"rate_limit": RateLimit("1/s"), "auth": auth.Bearer(slow_token)}
    client = mode.client(base_url=server.url, **options)
    get(client), get(client)
    assert arrivals == [5, 6]


def test_a_token_function_may_use_the_same_limiter(mode, server, arrivals):
    inner = mode.bare_client(base_url=server.url, rate_limit=RateLimit("1/m"))

    async def token_later():
        return str((await inner.request("GET", "/token")).status)

    def token():
        return str(inner.request("GET", "/token").status)

    credential = auth.Bearer(token_later if mode.is_async else token)
    get(mode.blocking(inner.with_options(auth=credential)))
    assert [seen.path for seen in server.requests] == ["/token", "/"]


def test_a_slow_response_does_not_lower_the_rate(mode, server, clock):
    def slow(_):
        clock.now += 5
        return Reply(204)

    server.answer(slow)
    client = mode.client(base_url=server.url, rate_limit=RateLimit("1/s"))
    # The server waits for the body, so time passes only after the request is written.
    post(client), post(client)
    assert clock.sleeps == []


def test_derived_clients_share_the_limiter(mode, server, arrivals):
    client = mode.client(base_url=server.url, rate_limit=RateLimit("1/m"))
    get(client)
    get(client.with_options(timeout=30))
    get(client.with_options(rate_limit=None))
    assert arrivals == [0, 60, 60]


def test_the_concurrency_cap(mode, server):
    three = threading.Barrier(3, timeout=30)
    server.answer(lambda _: (three.wait(), Reply(204))[1])
    limit = RateLimit(concurrency=3)
    at_once(mode, 12, {"base_url": server.url, "rate_limit": limit})
    assert (len(server.requests), server.connections) == (12, 3)


def test_a_429_pauses_all_who_share_the_limiter(mode, server, clock):
    server.answer(Reply(429, headers={"Retry-After": "30"}), Reply(204))
    options = {"base_url": server.url, "rate_limit": RateLimit("100/s")}
    mode.client(**options, retry=None).request("GET", "/")
    get(mode.client(base_url=server.url))
    assert clock.sleeps == []
    get(mode.client(**options))
    assert clock.sleeps == [30]


def spent(reset, prefix="X-RateLimit-", suffix=""):
    return {f"{prefix}Remaining{suffix}": "0", f"{prefix}Reset{suffix}": str(reset)}


@pytest.mark.parametrize(
    ("headers", "waits"),
    [
        (spent(30), [30]),
        (spent(UNIX_NOON + 30), [30]),
        (spent((UNIX_NOON + 30) * 1000), [30]),
        (spent("2030-01-01T12:00:30Z"), [30]),
        (spent(30, "RateLimit-"), [30]),
        (spent(30, "X-Rate-Limit-"), [30]),
        (spent(30, "Shop-RateLimit-Requests-"), [30]),
        (spent("1m30.5s", suffix="-Requests"), [90.5]),
        (spent(1) | {"X-RateLimit-Reset-After": "2.5"}, [2.5]),
        ({"RateLimit": "limit=10, remaining=0, reset=30"}, [30]),
        ({"RateLimit": '"day";r=9;t=900, "minute";t=30;r=0'}, [30]),
        ({"RateLimit": '"day";r=10;t=900'}, []),
        (spent(30) | {"X-RateLimit-Remaining": "10"}, []),
        (spent("later"), []),
        ({"X-RateLimit-Remaining": "0"}, []),
    ],
)
def test_headers_that_show_the_quota_spent(mode, server, clock, headers, waits):
    server.answer(Reply(204, headers={"Date": NOON, **headers}), Reply(204))
    client = mode.client(base_url=server.url)
    get(client), get(client)
    assert clock.sleeps == waits


def test_a_pause_past_the_budget(mode, server, clock):
    server.answer(Reply(204, headers=spent(3000)), Reply(204))
    client = mode.client(base_url=server.url, rate_limit=RateLimit(concurrency=1))
    get(client)
    with pytest.raises(QuotaError, match=r"3000 s.*budget"):
        get(client)
    get(client.with_options(retry=Retry(budget=3600)))
    assert clock.sleeps == [3000]


def test_no_failure_keeps_a_slot(mode, server, clock):
    def no_token():
        raise KeyError("token")

    limit = RateLimit("1/s", concurrency=1)
    client = mode.client(base_url=server.url, rate_limit=limit, pool_size=1, retry=None)
    server.answer(HANG_UP, Reply(200, b"ab", cut_after=1), Reply(404), Reply(200, b"a"))
    for error in (NetworkError, NetworkError):
        with pytest.raises(error):
            get(client)
    with pytest.raises(ApiError):
        list(client.open_stream(Call.to("GET", "/")))
    with pytest.raises(KeyError):
        get(client.with_options(auth=auth.Bearer(no_token)))
    with client.open_stream(Call.to("GET", "/")):
        pass
    assert client.request("GET", "/").content == b"a"


@pytest.mark.parametrize("cap", [{"rate_limit": RateLimit(concurrency=1)}, {}])
def test_cancelling_at_any_step_keeps_no_slot_or_connection(server, cap):
    server.answer(Reply(200, b"data"))

    async def scenario():
        options = {"pool_size": 1, "timeout": Timeout(pool=10), "retry": None, **cap}
        async with AsyncClient(base_url=server.url, **options) as client:
            for steps in range(60):
                calls = [asyncio.create_task(client.request("GET", "/")) for _ in "123"]
                for _ in range(steps):
                    await asyncio.sleep(0)
                for call in calls if steps % 2 else reversed(calls):
                    call.cancel()
                await asyncio.wait(calls)
                async with asyncio.timeout(20):
                    assert (await client.request("GET", "/")).content == b"data"

    asyncio.run(scenario())


def test_cancelling_a_wait_for_the_rate_frees_the_queue(server, clock):
    async def scenario():
        limit = RateLimit("1/h", concurrency=1)
        async with AsyncClient(base_url=server.url, rate_limit=limit) as client:
            await client.request("GET", "/first")
            waiting = asyncio.create_task(client.request("GET", "/cancelled"))
            async with asyncio.timeout(10):
                while not clock.sleeps:
                    await asyncio.sleep(0)
                waiting.cancel()
                await asyncio.wait([waiting])
                await client.request("GET", "/next")

    asyncio.run(scenario())
    assert [seen.path for seen in server.requests] == ["/first", "/next"]
    assert clock.sleeps == [3600]
