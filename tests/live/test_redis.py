"""A quota and a login in Redis. Objects made apart stand for separate workers."""

import asyncio
import json
import pickle
import subprocess
import sys
import time
import traceback
from contextlib import ExitStack

import pytest

from clientsmith_runtime import (
    Async,
    AsyncClient,
    Client,
    ConfigError,
    QuotaError,
    RateLimit,
    Retry,
    SharedStateError,
    Sync,
    auth,
)
from tests.live.redis_server import RedisServer
from tests.support.server import Reply, reply
from tests.support.waiting import wait_until

KEY = "clientsmith:quota:pets"
# docs/workers.md promises these two times.
TICKET_LEASE_SECONDS, LOCK_LEASE_SECONDS = 60, 10


@pytest.fixture
def redis():
    with RedisServer() as running:
        yield running


@pytest.fixture
def worker(mode, server, redis):
    def worker(*rates, name="pets", **options):
        limit = RateLimit(*rates, redis=redis.url, name=name)
        return mode.client(base_url=server.url, rate_limit=limit, **options)

    return worker


class Waits(Exception):
    pass


@pytest.fixture
def wait_of(monkeypatch):
    """The seconds that a client would wait before its next request."""

    async def sleep(_, seconds):
        raise Waits(seconds)

    def wait_of(client):
        with pytest.raises(Waits) as caught:
            get(client)
        return caught.value.args[0]

    for driver in (Sync, Async):
        monkeypatch.setattr(driver, "sleep", sleep)
    return wait_of


def get(client):
    return client.request("GET", "/")


def tickets(redis):
    """For each counted request, the seconds from now by which it has arrived."""
    found = redis.admin.zrangebyscore(KEY, 1, "+inf", withscores=True)
    return [score / 1e6 - time.time() for _, score in found]


def shown(error):
    assert error.__context__ is None
    return "".join(traceback.format_exception_only(error))


def logging_in(redis):
    store = auth.RedisTokenStore(redis.url)
    return auth.OAuth2ClientCredentials("id", "secret", token_url="/t", store=store)


def test_workers_share_each_rate_of_a_name(worker, wait_of):
    first, second = worker("9/m", "3/h"), worker("9/m", "3/h")
    get(first), get(second), get(first)
    assert 3500 < wait_of(second) <= 3600
    assert get(worker("1/h", name="other")).ok


def test_the_window_slides(worker, server):
    times = []
    server.answer(lambda _: times.append(time.monotonic()) or Reply(204))
    for client in [worker("3/0.2s"), worker("3/0.2s")] * 6:
        get(client)
    assert min(b - a for a, b in zip(times, times[3:], strict=False)) >= 0.2


ENDPOINT_WORKER = """
import asyncio, inspect, sys
import clientsmith_runtime as runtime
from clientsmith_runtime import Operation, Path, RateLimit

client_class, base_url, redis_url = sys.argv[1:]
get_pet = Operation(
    "GET", "/pets/{id}", parameters={"id": Path("id")}, rate_limit=RateLimit("2/s")
)
limit = RateLimit("100/s", redis=redis_url, name="pets")
client = getattr(runtime, client_class)(base_url=base_url, rate_limit=limit)

async def main():
    for number in range(3):
        if inspect.isawaitable(result := client.execute(get_pet.call(id=number))):
            await result

print("ready", flush=True)
sys.stdin.read()
asyncio.run(main())
"""


def test_processes_share_an_endpoints_rate(server, redis):
    times = []
    server.answer(lambda _: times.append(time.monotonic()) or Reply(204))
    command = [sys.executable, "-c", ENDPOINT_WORKER]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with ExitStack() as stack:
        processes = [
            stack.enter_context(
                subprocess.Popen([*command, name, server.url, redis.url], **pipes)
            )
            for name in ("Client", "AsyncClient")
        ]
        # They start together, or they could keep to the rate without sharing it.
        assert [each.stdout.readline() for each in processes] == [b"ready\n"] * 2
        for each in processes:
            each.stdin.close()
        assert [each.wait() for each in processes] == [0, 0]
    assert len(times) == 6
    assert min(b - a for a, b in zip(times, times[2:], strict=False)) >= 1
    keys = {key.decode() for key in redis.admin.keys("*")}
    assert keys == {KEY, f"{KEY}:GET /pets/{{id}}"}


def test_a_shorter_rate_keeps_the_count_for_a_longer(worker, wait_of):
    hourly = worker("2/h")
    get(hourly), get(worker("9/0.000001s"))
    assert wait_of(hourly) > 3500


def test_the_count_stays_small(worker, redis):
    client = worker("5/0.000001s")
    for _ in range(20):
        get(client)
    assert len(tickets(redis)) == 1


def test_a_429_pauses_every_worker(worker, server, wait_of):
    server.answer(reply({}, 429, {"Retry-After": "300"}))
    get(worker(retry=None))
    assert 200 < wait_of(worker()) <= 300
    with pytest.raises(QuotaError, match="server's quota is spent"):
        get(worker(retry=Retry(budget=10)))
    assert len(server.requests) == 1


def test_a_pause_holds_for_the_workers_with_that_credential(worker, server, wait_of):
    server.answer(reply({}, 429, {"Retry-After": "300"}), Reply(204))
    get(worker(retry=None, auth=auth.Bearer("one")))
    assert get(worker(auth=auth.Bearer("two"))).ok
    assert 200 < wait_of(worker(auth=auth.Bearer("one"))) <= 300


RELEASED_WORKER = """
import sys
from clientsmith_runtime import Client, QuotaError, RateLimit, Retry

limit = RateLimit(redis=sys.argv[2], name="pets")
try:
    print(Client(rate_limit=limit, retry=Retry(0, budget=9)).request("GET", sys.argv[1]).status)
except QuotaError:
    print("paused")
"""


@pytest.mark.parametrize("is_released_first", [False, True])
def test_a_pause_is_shared_with_released_workers(
    release, server, redis, is_released_first
):
    server.answer(reply({}, 429, {"Retry-After": "300"}))
    limit = RateLimit(redis=redis.url, name="pets")
    client = Client(base_url=server.url, rate_limit=limit, retry=Retry(0, budget=9))
    released = "-c", RELEASED_WORKER, server.url, redis.url
    if is_released_first:
        assert release.python(*released) == "429\n"
        with pytest.raises(QuotaError):
            get(client)
    else:
        assert get(client).status == 429
        assert release.python(*released) == "paused\n"


def test_a_request_counts_from_its_writing_if_the_reply_is_slow(worker, server, redis):
    before = []

    def token():
        before.extend(tickets(redis))
        return "t"

    server.answer(lambda _: wait_until(lambda: tickets(redis)[0] < 0) or Reply(204))
    assert get(worker("1/h", auth=auth.Bearer(token), retry=None, timeout=20)).ok
    assert before[0] > TICKET_LEASE_SECONDS / 2  # it had not left


def test_a_request_that_is_slow_to_leave_keeps_its_place(server, redis):
    def token():
        # Without a renewal, the time left on the lease would only fall.
        wait_until(lambda: tickets(redis)[0] < TICKET_LEASE_SECONDS - 2)
        wait_until(lambda: tickets(redis)[0] > TICKET_LEASE_SECONDS - 2, 30)
        return "t"

    limit = RateLimit("1/h", redis=redis.url, name="pets")
    with Client(
        base_url=server.url, rate_limit=limit, auth=auth.Bearer(token)
    ) as client:
        assert get(client).ok
    assert tickets(redis)[0] <= 0


def test_a_cancelled_admission_does_not_hold_its_place(server, redis):
    limit = RateLimit("1/0.1s", redis=redis.url, name="pets")

    async def scenario():
        async with AsyncClient(base_url=server.url, rate_limit=limit) as client:
            redis.admin.client_pause(300)
            task = asyncio.create_task(client.request("GET", "/cancelled"))
            await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
            wait_until(lambda: tickets(redis))  # Redis has admitted it all the same.
            async with asyncio.timeout(TICKET_LEASE_SECONDS / 4):
                await client.request("GET", "/next")

    asyncio.run(scenario())
    assert [seen.path for seen in server.requests] == ["/next"]


def test_losing_redis_keeps_the_response_and_stops_the_next(mode, server, redis):
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "300"}
    server.answer(lambda _: redis.stop() or reply("made", 201, spent))
    limit = RateLimit("9/s", redis=redis.url, name="pets")
    client = mode.client(base_url=server.url, rate_limit=limit, retry=Retry(budget=10))
    assert client.request("POST", "/").data == "made"
    with pytest.raises(SharedStateError, match=f"127.0.0.1:{redis.port}") as caught:
        get(client)
    assert "hunter2" not in f"{shown(caught.value)} {limit!r} {client!r}"
    redis.start_empty()
    with pytest.raises(QuotaError, match="server's quota is spent"):
        get(client)
    assert len(server.requests) == 1


def test_a_redis_that_restarts_empty_gives_no_new_quota(worker, redis, wait_of):
    client = worker("5/m")
    get(client)
    redis.start_empty()
    assert 30 < wait_of(client) <= 60
    assert 30 < wait_of(worker("5/m")) <= 60
    with pytest.raises(QuotaError, match="Redis has lost its count"):
        get(client.with_options(retry=Retry(budget=1)))


def test_work_goes_on_one_window_after_a_restart(worker, redis):
    client = worker("5/0.1s")
    get(client)
    redis.start_empty()
    assert get(client).ok


def test_a_wrong_password_is_not_shown(mode, server, redis):
    url = f"redis://127.0.0.1:{redis.port}?password=hunter2"
    limit = RateLimit("1/s", redis=url, name="pets")
    with pytest.raises(SharedStateError, match="password") as caught:
        get(mode.client(base_url=server.url, rate_limit=limit))
    assert "hunter2" not in shown(caught.value)
    assert not server.requests


@pytest.mark.parametrize(
    "url",
    [
        "",
        6379,
        "127.0.0.1:6379",
        "redis://:hunter2/x@127.0.0.1",
        "redis://:1?hunter2@127.0.0.1",
        "redis://:hunter2#@127.0.0.1",
        "redis://127.0.0.1:hunter2",
        "redis://127.0.0.1/zero",
        "redis://127.0.0.1?pasword=hunter2",
    ],
)
def test_a_bad_url_is_refused_when_given(url):
    for make in (auth.RedisTokenStore, lambda u: RateLimit("1/s", redis=u, name="a")):
        with pytest.raises(ConfigError, match="must be a URL") as caught:
            make(url)
        assert "hunter2" not in shown(caught.value)


@pytest.mark.parametrize("given", [{"name": "a"}, {"redis": "redis://127.0.0.1:1"}])
def test_half_of_a_shared_quota_is_refused(given):
    with pytest.raises(ConfigError, match="needs both"):
        RateLimit("1/s", **given)


def test_the_package_loads_on_first_use_and_is_named_if_missing():
    code = (
        "import sys; from clientsmith_runtime import auth;"
        "assert 'redis' not in sys.modules; sys.modules['redis'] = None;"
        "auth.RedisTokenStore('redis://127.0.0.1:1')"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.endswith("needs the redis package: pip install redis\n")


def test_a_newer_format_is_left_alone(worker, redis):
    redis.admin.zadd(KEY, {"format": -2})
    with pytest.raises(SharedStateError, match="newer Clientsmith"):
        get(worker("1/s"))
    assert redis.admin.zcard(KEY) == 1


@pytest.mark.filterwarnings("error")
def test_workers_share_a_login_and_pickle_without_a_warning(mode, server, redis):
    server.answer(reply({"access_token": "t", "refresh_token": "r"}))
    for _ in range(3):
        limit = RateLimit("9/s", redis=redis.url, name="pets")
        options = {"rate_limit": limit, "auth": logging_in(redis)}
        client = mode.bare_client(base_url=server.url, **options)
        get(mode.blocking(client))
    assert [seen.path for seen in server.requests] == ["/t", "/", "/", "/"]
    pickle.dumps(client)
    (key,) = redis.admin.keys("clientsmith:token:*")
    stored = json.loads(redis.admin.get(key))
    assert (stored["format"], stored["token"]["refresh_token"]) == (1, "r")
    assert not redis.admin.keys("clientsmith:lock:*")


def test_no_login_without_redis(mode, server, redis):
    redis.stop()
    with pytest.raises(SharedStateError):
        get(mode.client(base_url=server.url, auth=logging_in(redis)))
    assert not server.requests


def test_a_token_that_redis_missed_is_saved_later(mode, server, redis):
    server.answer(lambda _: redis.stop() or reply({"access_token": "t"}), Reply(204))
    client = mode.client(base_url=server.url, auth=logging_in(redis))
    with pytest.raises(SharedStateError):
        get(client)
    redis.start_empty()
    get(client), get(mode.client(base_url=server.url, auth=logging_in(redis)))
    assert [seen.path for seen in server.requests] == ["/t", "/", "/"]


@pytest.mark.parametrize(
    ("content", "problem"),
    [('{"format": 2}', "newer Clientsmith"), ("hunter2", "not a token")],
)
def test_a_stored_token_that_cannot_be_read(redis, content, problem):
    redis.admin.set("clientsmith:token:k", content)
    with pytest.raises(SharedStateError, match=problem) as caught:
        auth.RedisTokenStore(redis.url).load("k")
    assert "hunter2" not in shown(caught.value)


def test_a_lock_lasts_as_long_as_its_worker(redis):
    code = (
        "import sys; from clientsmith_runtime import auth;"
        "unlock = auth.RedisTokenStore(sys.argv[1]).try_lock('k'); input()"
    )
    store, lock = auth.RedisTokenStore(redis.url), "clientsmith:lock:k"
    command = [sys.executable, "-c", code, redis.url]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as holder:
        wait_until(lambda: redis.admin.exists(lock))
        redis.admin.pexpire(lock, 600_000)
        # Only the holder's next renewal can bring the time left down so soon.
        wait_until(lambda: 0 < redis.admin.pttl(lock) <= LOCK_LEASE_SECONDS * 1000)
        assert store.try_lock("k") is None
        holder.kill()
    wait_until(lambda: store.try_lock("k"), 2 * LOCK_LEASE_SECONDS)


def test_a_late_unlock_leaves_anothers_lock(redis):
    store = auth.RedisTokenStore(redis.url)
    late = store.try_lock("k")
    redis.admin.delete("clientsmith:lock:k")
    unlock = store.try_lock("k")
    late()
    assert store.try_lock("k") is None
    unlock()
    assert store.try_lock("k")


def test_a_lock_that_nobody_can_give_back_runs_out(redis):
    store = auth.RedisTokenStore(redis.url)
    assert store.try_lock("k")  # The function that unlocks it is dropped.
    assert store.try_lock("k") is None
    wait_until(lambda: store.try_lock("k"), 2 * LOCK_LEASE_SECONDS)
