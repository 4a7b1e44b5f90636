import asyncio
import gc
import gzip
import threading

import httpx
import pytest

from clientsmith_runtime import (
    AsyncClient,
    ConfigError,
    ReplyTooLargeError,
    Retry,
    auth,
)
from clientsmith_runtime.transport import idle
from tests.support.calls import at_once, get
from tests.support.server import Reply, reply
from tests.support.tls import Http2Server, server_context
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {"connect": 10, "read": 60, "write": 60, "pool": 5}),
        ({"timeout": 3}, {"connect": 3, "read": 3, "write": 3, "pool": 3}),
        ({"timeout": None}, dict.fromkeys(["connect", "read", "write", "pool"])),
    ],
)
def test_a_transport_is_told_the_timeouts(connect, options, expected):
    def echo(request):
        return httpx.Response(200, json=request.extensions["timeout"])

    assert get(connect(transport=httpx.MockTransport(echo), **options)) == expected


def test_the_pool_size_bounds_connections(mode, tls_server, trusting):
    three = threading.Barrier(3, timeout=30)
    tls_server.answer(lambda _: (three.wait(), Reply(204))[1])
    options = {"base_url": tls_server.url, "tls": trusting, "timeout": None}
    at_once(mode, 12, {**options, "pool_size": 3})
    assert (len(tls_server.requests), tls_server.connections) == (12, 3)


def test_derived_clients_share_connections(mode, tls_server, trusting):
    client = mode.client(base_url=tls_server.url, tls=trusting)
    get(client)
    with client.with_options(timeout=30, retry=Retry(1)) as derived:
        get(derived)
    get(client)
    assert tls_server.connections == 1


def test_a_closed_client(mode, server):
    client = mode.client(base_url=server.url)
    client.close()
    for each in (client, client.with_options(pool_size=3)):
        with pytest.raises(ConfigError, match="closed"):
            get(each)


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_async_client_outlives_its_loop(server):
    client = AsyncClient(base_url=server.url, retry=None)
    assert [asyncio.run(client.request("GET", "/")).status for _ in "12"] == [204, 204]


def test_http2(connect, authority, trusting):
    with Http2Server(server_context(authority.issue_cert("127.0.0.1"))) as server:
        options = {"base_url": server.url, "tls": trusting, "auth": auth.Bearer("t")}
        assert connect(http2=True, **options).request("GET", "/a?b=1").text == "/a?b=1"
    assert server.requests[0]["authorization"] == "Bearer t"


def test_http2_at_once(mode, authority, trusting):
    with Http2Server(server_context(authority.issue_cert("127.0.0.1"))) as server:
        options = {"base_url": server.url, "tls": trusting, "retry": None}
        replies = at_once(mode, 16, {**options, "http2": True})
    assert [each.text for each in replies] == [f"/{n}" for n in range(16)]
    assert server.connections == 1 or not mode.is_async


def test_http2_outlasts_cancelled_calls(authority, trusting, clock):
    async def scenario(url):
        async with AsyncClient(base_url=url, tls=trusting, http2=True) as client:
            for steps in range(40):
                cancelled = asyncio.create_task(client.request("GET", "/cancelled"))
                kept = asyncio.create_task(client.request("GET", f"/{steps}"))
                for _ in range(steps):
                    await asyncio.sleep(0)
                cancelled.cancel()
                async with asyncio.timeout(20):
                    assert (await kept).text == f"/{steps}"

    with Http2Server(server_context(authority.issue_cert("127.0.0.1"))) as server:
        asyncio.run(scenario(server.url))


def test_http2_falls_back(mode, tls_server, trusting):
    client = mode.client(tls=trusting, http2=True)
    assert client.request("GET", tls_server.url).status == 204


def test_a_transport_gets_the_policies(connect, clock):
    seen = []

    def flaky(request):
        seen.append((request.headers["Authorization"], request.content))
        if len(seen) == 1:
            raise httpx.ConnectError("down")
        return httpx.Response(200, json=1)

    client = connect(transport=httpx.MockTransport(flaky), auth=auth.Bearer("t"))
    assert client.request("POST", "/", body=b"x").data == 1
    assert seen == [("Bearer t", b"x")] * 2


class Reading(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """Reads each reply, as one that logs or caches would."""

    def handle_request(self, request):
        with httpx.HTTPTransport() as inner:
            response = inner.handle_request(request)
            response.read()
        return response

    async def handle_async_request(self, request):
        async with httpx.AsyncHTTPTransport() as inner:
            response = await inner.handle_async_request(request)
            await response.aread()
        return response


def test_a_transport_that_reads_the_reply(connect, server):
    server.answer(Reply(200, gzip.compress(b"data"), {"Content-Encoding": "gzip"}))
    assert connect(transport=Reading()).request("GET", "/").content == b"data"


def test_a_transport_of_the_other_kind(mode):
    wrong = httpx.BaseTransport() if mode.is_async else httpx.AsyncBaseTransport()
    with pytest.raises(ConfigError, match="transport must be an httpx"):
        mode.client(transport=wrong)


def test_a_reply_that_is_too_large(connect, server):
    server.answer(reply("x" * 9), reply("x" * 8))
    client = connect(max_reply_size=10, pool_size=1)
    with pytest.raises(ReplyTooLargeError, match="max_reply_size"):
        get(client)
    assert get(client) == "x" * 8


def test_rotating_proxies_keep_few_sockets(mode, server):
    client = mode.client(base_url=server.url, pool_size=3)
    for number in range(20):
        get(client.with_options(proxy=server.url.replace("//", f"//user{number}:x@")))
    assert server.connections == 20
    wait_until(lambda: server.open_connections == 3)


def test_a_stale_connection_is_closed_by_any_later_call(
    mode, server, other_server, monkeypatch
):
    monkeypatch.setattr(idle, "_MAX_IDLE_SECONDS", 0)
    client = mode.client()
    get(client, server.url)
    get(client, other_server.url)
    wait_until(lambda: server.open_connections == 0)


@pytest.mark.parametrize("http2", [False, True])
def test_cancelled_calls_leave_no_sockets(server, http2):
    async def scenario():
        async with AsyncClient(base_url=server.url, http2=http2) as client:
            for steps in range(60):
                task = asyncio.create_task(client.request("GET", "/"))
                for _ in range(steps):
                    await asyncio.sleep(0)
                task.cancel()
                await asyncio.wait([task])
            await client.request("GET", "/")
            del task
            gc.collect()
            await asyncio.to_thread(wait_until, lambda: server.open_connections == 1)

    asyncio.run(scenario())
