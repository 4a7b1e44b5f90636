import itertools
import threading

import pytest

from clientsmith_runtime import (
    SKIP,
    ArgumentError,
    Call,
    ConfigError,
    NotFoundError,
    RateLimit,
    Retry,
)
from tests.support.paged import STYLES, paged
from tests.support.server import reply


def get(number):
    return Call.to("GET", f"/{number}")


def echo(request):
    number = int(request.path[1:])
    return reply({}, 404) if number == 13 else reply(number)


def test_calls_run_side_by_side_and_come_in_order(server, mode):
    together, lock, active, most = (
        threading.Barrier(4, timeout=20),
        threading.Lock(),
        [],
        [],
    )

    def answer(request):
        with lock:
            active.append(request)
            most.append(len(active))
        together.wait()
        with lock:
            active.remove(request)
        return echo(request)

    server.answer(answer)
    client = mode.client(base_url=server.url)
    assert list(client.map(map(get, range(12)), concurrency=4)) == list(range(12))
    assert max(most) == 4


def test_the_calls_are_taken_lazily(server, mode):
    server.answer(echo)
    numbers = itertools.count()
    results = iter(
        mode.client(base_url=server.url).map(map(get, numbers), concurrency=3)
    )
    assert [next(results), next(results)] == [0, 1]
    assert next(numbers) <= 5


def test_the_first_failure_stops_the_rest(server, mode):
    server.answer(echo)
    got = []
    with pytest.raises(NotFoundError):
        got.extend(
            mode.client(base_url=server.url).map(map(get, range(1000)), concurrency=4)
        )
    assert got == list(range(13))
    assert len(server.requests) <= 17


def test_a_failure_wakes_calls_that_wait_to_retry(server, mode):
    waiting = threading.Event()

    def answer(request):
        if request.path == "/13":
            waiting.wait(20)
            return echo(request)
        waiting.set()
        return reply({}, 503)

    server.answer(answer)
    client = mode.client(base_url=server.url, retry=Retry(delays=[500]))
    with pytest.raises(NotFoundError):
        list(client.map([get(13), get(14)]))
    assert len(server.requests) == 2


def test_skip_drops_a_call_and_counts_it(server, mode):
    server.answer(echo)
    client = mode.client(base_url=server.url, routes={404: SKIP})
    assert list(client.map(map(get, [12, 13, 14]))) == [12, 14]
    assert client.call_counts.skips == 1


def test_outcomes_pair_each_input_with_its_result_or_error(server, mode):
    server.answer(echo)
    outcomes = mode.client(base_url=server.url).map_outcomes(get, [12, 13, 14])
    found = [(o.input, o.result, o.error and o.error.status) for o in outcomes]
    assert found == [(12, 12, None), (13, None, 404), (14, 14, None)]


def test_each_child_is_paged_to_its_end(server, mode):
    def answer(request):
        total = int(request.path[1:])
        return reply({}, 404) if total == 13 else paged(total, lambda: 2)(request)

    server.answer(answer)
    client = mode.client(base_url=server.url, routes={404: SKIP})
    items = client.map_items(
        map(get, [45, 0, 13, 3]), style=STYLES["cursor"], concurrency=3
    )
    assert [item["id"] for item in items] == [*range(1, 46), 1, 2, 3]
    assert client.call_counts.skips == 1


def test_a_child_that_fails_half_way_is_not_skipped(server, mode):
    server.answer(paged(9, lambda: 2), reply({}, 404))
    client, got = mode.client(base_url=server.url, routes={404: SKIP}), []
    with pytest.raises(NotFoundError):
        got.extend(client.map_items([get(1)], style=STYLES["cursor"]))
    assert got == [{"id": 1}, {"id": 2}]


def test_a_failing_input_comes_after_the_results_before_it(server, mode):
    server.answer(echo)
    got = []
    with pytest.raises(ZeroDivisionError):
        got.extend(mode.client(base_url=server.url).map(get(6 // n) for n in (1, 2, 0)))
    assert got == [6, 3]


def test_all_calls_share_the_limiter(server, mode, clock):
    server.answer(echo)
    client = mode.client(base_url=server.url, rate_limit=RateLimit("2/m"))
    assert list(client.map(map(get, range(6)))) == list(range(6))
    assert clock.now - 1000 >= 120


def test_misuse_is_explained(server, mode):
    client = mode.client(base_url=server.url)
    with pytest.raises(ConfigError, match="concurrency"):
        client.map([], concurrency=0)
    with pytest.raises(ArgumentError, match="import the endpoint"):
        list(client.map([{"id": 1}]))
