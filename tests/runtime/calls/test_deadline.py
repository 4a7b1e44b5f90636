"""`deadline` ends a whole call. The servers here would otherwise hold it for ever."""

import asyncio
import gc
import socket
import threading
import time
from contextlib import suppress

import httpx
import pytest

from clientsmith_runtime import (
    SKIP,
    Call,
    Client,
    ConfigError,
    Hooks,
    NetworkError,
    RateLimit,
    Retry,
    auth,
)
from tests.support.calls import SECRET, get, post, whole_story
from tests.support.server import Reply, reply
from tests.support.waiting import wait_until

SHORT = 0.15
OK = b"HTTP/1.1 200 OK\r\n"


@pytest.fixture
def dripping():
    """Serves `start` and then `drop` for ever. It first answers `whole` requests in full."""
    listener = socket.create_server(("127.0.0.1", 0))

    def serve(start, drop, whole):
        with suppress(OSError), listener.accept()[0] as connection:
            for _ in range(whole):
                connection.recv(65536)
                connection.sendall(OK + b"Content-Length: 0\r\n\r\n")
            connection.recv(65536)
            connection.sendall(start)
            while True:
                connection.sendall(drop)
                time.sleep(0.02)

    def dripping(start, drop, whole=0):
        threading.Thread(target=serve, args=(start, drop, whole), daemon=True).start()
        return f"http://127.0.0.1:{listener.getsockname()[1]}"

    with listener:
        yield dripping


@pytest.fixture
def stalled():
    """An answer that comes only when its `release` is set."""
    release = threading.Event()

    def answer(_):
        release.wait(60)
        return reply({"access_token": "new-access", "refresh_token": "new-refresh"})

    answer.release = release
    yield answer
    release.set()


def out_of_time(call, *arguments):
    with pytest.raises(NetworkError, match="the deadline of") as caught:
        call(*arguments)
    assert caught.value.layer == "timeout"
    return caught.value


DRIPS = {
    "headers": (OK + b"X-Long: ", b"a"),
    "body": (OK + b"Content-Length: 99999999\r\n\r\n", b" "),
    "chunk size": (OK + b"Transfer-Encoding: chunked\r\n\r\n1;", b"a"),
    "interim responses": (b"", b"HTTP/1.1 102 Processing\r\n\r\n"),
}


@pytest.mark.parametrize("drip", DRIPS.values(), ids=DRIPS)
@pytest.mark.parametrize("earlier_calls", [0, 1])
def test_a_response_that_drips_in(mode, dripping, drip, earlier_calls):
    client = mode.client(base_url=dripping(*drip, earlier_calls), timeout=None)
    for _ in range(earlier_calls):
        get(client)
    error = out_of_time(get, client.with_options(deadline=SHORT))
    assert (error.attempts, error.sent) == (1, True)


def test_a_stream_that_never_ends(mode, dripping):
    client = mode.client(base_url=dripping(*DRIPS["body"]), deadline=SHORT)
    out_of_time(list, client.open_stream(Call.to("GET", "/")))


def test_a_download_leaves_no_file(mode, dripping, tmp_path):
    client = mode.client(base_url=dripping(*DRIPS["body"]), deadline=SHORT)
    out_of_time(client.open_stream(Call.to("GET", "/")).save, tmp_path / "file")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_server_that_reads_nothing(mode, scheme):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"{scheme}://127.0.0.1:{deaf.getsockname()[1]}"
        client = mode.client(base_url=url, timeout=None, deadline=SHORT)
        out_of_time(post, client, b"x" * 20_000_000)


def test_a_handshake_that_is_cut_short_closes_its_socket(mode, request):
    gc.disable()
    request.addfinalizer(gc.enable)
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        url = f"https://127.0.0.1:{deaf.getsockname()[1]}"
        out_of_time(get, mode.client(base_url=url, deadline=1))
        deaf.settimeout(10)
        with deaf.accept()[0] as connection:
            connection.settimeout(10)
            while connection.recv(65536):
                pass


def test_a_transport_of_ones_own_that_drips():
    def for_ever():
        while True:
            yield b" "
            time.sleep(0.01)

    transport = httpx.MockTransport(lambda _: httpx.Response(200, content=for_ever()))
    out_of_time(get, Client(base_url="http://t", transport=transport, deadline=SHORT))


def test_a_retry_that_would_come_too_late_fails_at_once(connect, server, clock):
    server.answer(Reply(503))
    errors = []
    hooks, key = Hooks(error=errors.append), auth.ApiKey(SECRET, query="k")
    client = connect(deadline=100, retry=Retry(delays=[40]), hooks=hooks, auth=key)
    error = out_of_time(get, client)
    assert (clock.sleeps, error.attempts, errors) == ([40, 40], 3, [error])
    assert error.__cause__.status == 503
    assert SECRET not in whole_story(error)


def test_a_write_that_was_only_throttled_counts_as_unsent(connect, server):
    server.answer(reply({}, 429, {"Retry-After": "500"}))
    assert out_of_time(post, connect(deadline=100)).sent is False


@pytest.mark.parametrize(
    ("rate", "concurrency"),
    [("1/h", None), ("9/s", 1), ("9/s", None)],
    ids=["rate", "slot", "connection"],
)
def test_a_wait_for_a_turn(mode, server, rate, concurrency):
    server.answer(Reply(200, b"open"))
    limit = RateLimit(rate, concurrency=concurrency)
    client = mode.client(
        base_url=server.url, rate_limit=limit, pool_size=1, timeout=None
    )
    with client.open_stream(Call.to("GET", "/")):
        out_of_time(post, client.with_options(deadline=SHORT))
    assert len(server.requests) == 1


def test_a_login_goes_on_and_serves_the_next_call(mode, server, stalled):
    server.answer(stalled, Reply(204))
    login = auth.OAuth2ClientCredentials("id", "secret", token_url="/token")
    client = mode.client(base_url=server.url, auth=login)
    assert out_of_time(get, client.with_options(deadline=SHORT)).sent is False
    wait_until(lambda: server.requests)
    stalled.release.set()
    get(client)
    assert [seen.path for seen in server.requests] == ["/token", "/"]


def test_calls_that_give_up_on_a_login_leave_nothing_waiting(mode, server, stalled):
    async def count_tasks():
        return len(asyncio.all_tasks())

    server.answer(stalled)
    login = auth.OAuth2ClientCredentials("id", "secret", token_url="/token")
    client = mode.client(base_url=server.url, auth=login, deadline=0.02)
    before = threading.active_count()
    for _ in range(20):
        out_of_time(get, client)
    assert threading.active_count() - before < 9
    assert not mode.is_async or mode.blocking(count_tasks()) < 9


def test_a_login_that_never_ends_makes_way_quietly(
    mode, server, stalled, monkeypatch, caplog
):
    monkeypatch.setattr(
        "clientsmith_runtime.calls.login_session._LOGIN_GRACE_SECONDS", 0.5
    )
    server.answer(stalled, reply({"access_token": "second"}), Reply(204))
    login = auth.OAuth2ClientCredentials("id", "secret", token_url="/token")
    client = mode.client(base_url=server.url, auth=login, timeout=None, deadline=SHORT)
    out_of_time(get, client)

    def has_begun_again():
        with suppress(NetworkError):
            get(client)
        return len(server.requests) > 1

    wait_until(has_begun_again, 20)
    get(client.with_options(deadline=None))
    assert server.last.headers["Authorization"] == "Bearer second"
    gc.collect()
    assert "never retrieved" not in caplog.text


def test_a_call_that_a_credential_makes_is_bounded_too(server, stalled):
    server.answer(stalled)
    issuer = Client(base_url=server.url, timeout=None, deadline=1000)
    token = auth.Bearer(lambda: get(issuer)["access_token"])
    error = out_of_time(get, Client(base_url=server.url, auth=token, deadline=SHORT))
    assert f"{SHORT} s" in str(error)


def test_each_call_of_a_map_has_its_own_and_can_be_skipped(mode, server, stalled):
    server.answer(lambda seen: stalled(seen) if seen.path == "/1" else reply(seen.path))
    client = mode.client(base_url=server.url, deadline=1, routes={"network": SKIP})
    calls = [Call.to("GET", f"/{n}") for n in range(3)]
    assert list(client.map(calls, concurrency=1)) == ["/0", "/2"]


def test_a_connection_forgets_the_deadline_of_its_last_call(mode, server, clock):
    client = mode.client(base_url=server.url)
    get(client.with_options(deadline=100))
    clock.now += 1000
    post(client, b"x" * 100_000)
    assert (server.connections, len(server.last.body)) == (1, 100_000)


@pytest.mark.parametrize("value", [0, -1, "1", True, float("nan")])
def test_a_bad_deadline_is_refused(value):
    with pytest.raises(ConfigError, match="deadline"):
        Client(deadline=value)
