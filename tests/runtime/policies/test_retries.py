import io
import ssl
from http import HTTPStatus

import pytest

from clientsmith_runtime import (
    RETRY,
    ApiError,
    Call,
    NetworkError,
    Retry,
    ServerError,
    TooManyRequestsError,
)
from tests.support.calls import get, post
from tests.support.server import HANG_UP, Reply, reply

NOON = "Tue, 01 Jan 2030 12:00:00 GMT"
OK = reply(1)


@pytest.fixture
def client(mode, server, shop, clock):
    return mode.client(shop, base_url=server.url)


def test_what_is_retried_by_default(client, server):
    for status in (408, 429, 500, 502, 503, 504):
        server.answer(Reply(status), OK)
        assert client.request("GET", "/").attempts == 2
    for status in (304, 400, 401, 403, 404, 409, 501):
        server.answer(Reply(status), OK)
        assert client.request("GET", "/").status == status
    server.answer(HANG_UP, Reply(200, b"123", cut_after=1), OK)
    assert get(client) == 1


def test_an_error_that_the_caller_is_handling_does_not_count(client, server):
    server.answer(HANG_UP, OK)
    try:
        raise ssl.SSLError("from another connection")
    except ssl.SSLError:
        assert get(client) == 1


def test_five_retries_with_backoff_and_jitter(client, server, clock):
    server.answer(Reply(503))
    with pytest.raises(ServerError, match="after 6 attempts") as caught:
        get(client)
    assert caught.value.attempts == len(server.requests) == 6
    longest = [0.5, 1, 2, 4, 8]
    assert all(n / 2 <= s < n for s, n in zip(clock.sleeps, longest, strict=True))
    assert (client.call_counts.requests, client.call_counts.retries) == (6, 5)


def test_backoff_has_a_ceiling(connect, server, clock):
    server.answer(Reply(503))
    connect(retry=Retry(4, backoff=10, max_delay=12)).request("GET", "/")
    assert [6 <= sleep <= 12 for sleep in clock.sleeps[1:]] == [True] * 3


def test_the_last_delay_repeats(connect, server, clock):
    server.answer(HANG_UP)
    with pytest.raises(NetworkError, match=r"\(6 attempts\)") as caught:
        get(connect(retry=Retry(retries=5, delays=[1, 2, 10])))
    assert (clock.sleeps, caught.value.attempts) == ([1, 2, 10, 10, 10], 6)


@pytest.mark.parametrize("retry", [None, Retry(0)])
def test_no_retries(connect, server, retry):
    server.answer(Reply(503))
    assert connect(retry=retry).request("GET", "/").attempts == 1


def test_statuses_of_ones_own(connect, server, clock):
    server.answer(Reply(409), Reply(503))
    response = connect(retry=Retry(statuses=[HTTPStatus.CONFLICT])).request("GET", "/")
    assert (response.status, response.attempts) == (503, 2)


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, {"Retry-After": "7"}, 7),
        (503, {"Retry-After": "0"}, 0),
        (503, {"Retry-After": "120"}, 120),
        (503, {"Retry-After": "Tue, 01 Jan 2030 12:00:30 GMT", "Date": NOON}, 30),
        (503, {"Retry-After": "Sat, 01 Jan 2000 12:00:00 GMT"}, 0),
        (503, {"Retry-After": "soon"}, 1),
        (429, {"Retry-After": "-3"}, 5),
        (429, {}, 5),
        (429, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "0"}, 5),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "40"}, 40),
        (403, {"Retry-After": "9"}, 9),
    ],
)
def test_the_servers_wait(client, server, clock, status, headers, wait):
    server.answer(Reply(status, headers=headers), OK)
    assert get(client.with_options(retry=Retry(delays=[1]))) == 1
    assert clock.sleeps == [wait]


def test_the_wait_after_a_bare_429(connect, server, clock):
    server.answer(Reply(429), OK)
    get(connect(retry=Retry(throttled_delay=2)))
    assert clock.sleeps == [2]


def test_a_wait_past_the_budget_fails_at_once(client, server, clock):
    server.answer(Reply(429, headers={"Retry-After": "86400"}))
    with pytest.raises(TooManyRequestsError, match=r"86400 s.*budget of 600 s"):
        get(client)
    assert (len(server.requests), clock.sleeps) == (1, [])


def test_the_budget_counts_slow_attempts(connect, server, clock):
    def slow(_):
        clock.now += 10
        return HANG_UP

    server.answer(slow)
    with pytest.raises(NetworkError, match=r"3 attempts.*budget of 30 s"):
        get(connect(retry=Retry(delays=[6], budget=30)))


@pytest.mark.parametrize("method", ["POST", "PATCH"])
@pytest.mark.parametrize("answer", [Reply(500), Reply(408), HANG_UP])
def test_a_write_is_not_repeated_even_by_a_route(client, server, method, answer):
    server.answer(answer)
    routed = client.with_options(routes={"400-599": RETRY, "network": RETRY})
    for each in (client, routed):
        with pytest.raises((ApiError, NetworkError), match="repeat_writes=True"):
            each.execute(Call.to(method, "/", headers={"Idempotency-Key": ""}))
    assert len(server.requests) == 2


@pytest.mark.parametrize("method", ["PUT", "DELETE", "HEAD"])
def test_an_idempotent_method_is_repeated(client, server, method):
    server.answer(Reply(500), Reply(204))
    assert client.request(method, "/").status == 204


def test_a_write_is_repeated_if_the_server_cannot_have_acted(client, server, refusing):
    server.answer(Reply(429), OK)
    assert post(client) == 1
    with pytest.raises(NetworkError) as caught:
        post(client.with_options(base_url=f"http://{refusing}"), iter([b"unread"]))
    assert (caught.value.attempts, caught.value.sent) == (6, False)


def test_repeat_writes(connect, server, clock):
    server.answer(Reply(500), HANG_UP, OK)
    assert post(connect(retry=Retry(repeat_writes=True))) == 1


def test_a_declared_key_is_generated_once_a_call(client, server):
    server.answer(Reply(500), HANG_UP, Reply(204))
    client.orders.create_order()
    client.orders.create_order()
    client.orders.create_order(x_shop_idempotency_key="mine")
    *first, second, third = (
        seen.headers["X-Shop-Idempotency-Key"] for seen in server.requests
    )
    assert first == [first[0]] * 3
    assert second not in (first[0], None)
    assert third == "mine"


def test_a_key_of_ones_own(client, server):
    server.answer(Reply(500), OK)
    assert post(client, headers={"idempotency-key": "k"}) == 1


def test_sent_tells_of_any_attempt(client, server, refusing):
    server.answer(Reply(500), Reply(307, headers={"Location": f"http://{refusing}"}))
    with pytest.raises(NetworkError) as caught:
        post(client, headers={"Idempotency-Key": "k"})
    assert (caught.value.layer, caught.value.sent) == ("connect", True)


def test_a_file_is_sent_again_from_where_it_stood(client, server):
    server.answer(Reply(503), OK)
    file = io.BytesIO(b"head body")
    file.seek(5)
    client.request("PUT", "/", body=file)
    assert [seen.body for seen in server.requests] == [b"body", b"body"]


@pytest.mark.parametrize("answer", [Reply(429), Reply(503), HANG_UP])
def test_a_stream_is_never_sent_again(client, server, answer):
    server.answer(answer, OK)
    with pytest.raises((ApiError, NetworkError), match="body is a stream"):
        client.execute(Call.to("PUT", "/", body=iter([b"a", b"b"])))
    assert [seen.body for seen in server.requests] == [b"ab"]


def test_a_download_that_breaks_starts_over(client, server, tmp_path):
    server.answer(Reply(200, b"abcdef", cut_after=3), Reply(200, b"abcdef"))
    path = client.open_stream(Call.to("GET", "/")).save(tmp_path / "file")
    assert path.read_bytes() == b"abcdef"


KEYED = {"headers": {"Idempotency-Key": "k"}}


@pytest.mark.parametrize(
    ("answers", "parts", "expected"),
    [
        ([Reply(504), Reply(409), Reply(409)], KEYED, 204),
        ([HANG_UP, Reply(409)], KEYED, 204),
        ([Reply(409)], KEYED, 409),
        ([Reply(429), Reply(409)], KEYED, 409),
        ([Reply(504), Reply(409)], {}, 409),
    ],
)
def test_a_409_is_retried_if_our_keyed_write_may_be_running(
    connect, server, clock, answers, parts, expected
):
    server.answer(*answers, Reply(204))
    assert connect().request("PUT", "/", **parts).status == expected
