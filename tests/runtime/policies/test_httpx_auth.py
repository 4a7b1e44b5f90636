"""Any httpx.Auth as a credential."""

import asyncio
import gzip
import hashlib
import itertools
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from clientsmith_runtime import (
    ApiError,
    ArgumentError,
    AsyncClient,
    AuthError,
    Call,
    Client,
    NetworkError,
    Operation,
    RateLimit,
    Retry,
    auth,
)
from tests.support.server import HANG_UP, Reply, reply

NO_WAIT = Retry(delays=[0])


def flow(function, **flags):
    members = {"auth_flow": lambda self, request: function(request), **flags}
    return type("Flow", (httpx.Auth,), members)()


def by_path(request):
    request.headers["X-Signature"] = request.url.path
    if (yield request).status_code == 401:
        request.headers["X-Answer"] = "42"
        yield request


def sent(server, header):
    return [seen.headers[header] for seen in server.requests]


def test_each_attempt_and_each_hop_has_a_flow_of_its_own(mode, server):
    moved = Reply(307, headers={"Location": "/b"})
    server.answer(Reply(503), Reply(401), moved, Reply(401), reply({}))
    client = mode.client(base_url=server.url, auth=flow(by_path), retry=NO_WAIT)
    response = client.request("GET", "/a")
    assert (response.status, response.attempts) == (200, 2)
    assert sent(server, "X-Signature") == ["/a", "/a", "/a", "/b", "/b"]
    assert sent(server, "X-Answer") == [None, None, "42", None, "42"]


def test_it_signs_after_the_wait_and_its_answer_waits_too(mode, server, clock):
    def stamped(request):
        request.headers["X-Time"] = str(clock.now)
        if (yield request).status_code == 401:
            yield request

    server.answer(Reply(204), Reply(401), Reply(204))
    limit = RateLimit("1/m", concurrency=1)
    client = mode.client(base_url=server.url, auth=flow(stamped), rate_limit=limit)
    client.request("GET", "/"), client.request("GET", "/")
    first, second, _ = map(float, sent(server, "X-Time"))
    assert second - first >= 60
    assert clock.now - first >= 120


def test_another_origin_is_never_signed_for(mode, server, other_server):
    server.answer(Reply(307, headers={"Location": other_server.url}))
    other_server.answer(Reply(401))
    client = mode.client(base_url=server.url, auth=flow(by_path))
    client.request("GET", "/a"), client.request("GET", other_server.url)
    assert sent(other_server, "X-Signature") == [None, None]


def test_a_flow_cannot_move_the_call_to_another_origin(mode, server, other_server):
    def moves(request):
        request.url = httpx.URL(other_server.url)
        yield request

    client = mode.client(base_url=server.url, auth=[auth.Bearer("t"), flow(moves)])
    with pytest.raises(AuthError, match="another origin"):
        client.request("GET", "/")
    assert other_server.requests == server.requests == []


@pytest.mark.parametrize("is_same_origin", [True, False])
def test_a_token_request_gets_nothing_of_the_clients(
    mode, server, other_server, is_same_origin
):
    issuer = server if is_same_origin else other_server

    def logs_in(request):
        if (yield request).status_code == 401:
            url = f"{issuer.url}/token"
            response = yield httpx.Request("POST", url, data={"user": "a b"})
            request.headers["Authorization"] = response.json()["token"]
            yield request

    def answer(seen):
        if seen.path == "/token":
            body = gzip.compress(b'{"token": "t"}')
            return Reply(200, body, {"Content-Encoding": "gzip"})
        return reply({"id": 1}) if seen.headers["Authorization"] else Reply(401)

    server.answer(answer), other_server.answer(answer)
    client = mode.client(
        base_url=server.url,
        auth=[flow(logs_in), auth.ApiKey("key", header="X-Key")],
        headers={"X-Tenant": "a"},
        rate_limit=RateLimit(concurrency=1),
    )
    assert client.request("POST", "/items", body={"a": 1}).json() == {"id": 1}
    [login] = [seen for seen in issuer.requests if seen.path == "/token"]
    assert (login.body, login.headers["X-Key"], login.headers["X-Tenant"]) == (
        b"user=a+b",
        None,
        None,
    )
    assert login.headers["Content-Type"] == "application/x-www-form-urlencoded"
    assert (server.last.json, server.last.headers["X-Key"]) == ({"a": 1}, "key")


def test_a_flow_may_rebuild_the_request(mode, server):
    def rebuilds(request):
        url = request.url.copy_merge_params({"key": "k"})
        content = request.content + b"!"
        yield httpx.Request(
            request.method, url, headers=request.headers, content=content
        )

    client = mode.client(base_url=server.url, auth=flow(rebuilds))
    response = client.request("PUT", "/a?b=1", body=b"abc")
    assert (server.last.target, server.last.body) == ("/a?b=1&key=k", b"abc!")
    assert response.url == f"{server.url}/a?b=1"


def test_the_flow_for_the_clients_mode_is_used(mode, server):
    class Both(httpx.Auth):
        def sync_auth_flow(self, request):
            request.headers["X-Mode"] = "sync"
            yield request

        async def async_auth_flow(self, request):
            request.headers["X-Mode"] = "async"
            yield request

    mode.client(base_url=server.url, auth=Both()).request("GET", "/")
    assert sent(server, "X-Mode") == ["async" if mode.is_async else "sync"]


def test_a_file_is_sent_again_whole(mode, server, tmp_path):
    (tmp_path / "file").write_bytes(content := b"x" * 600_000)
    server.answer(Reply(401), Reply(204))
    client = mode.client(base_url=server.url, auth=flow(by_path))
    assert client.request("POST", "/", body=tmp_path / "file").ok
    assert [seen.body for seen in server.requests] == [content, content]
    assert sent(server, "Transfer-Encoding") == [None, None]


def test_a_stream_that_was_read_is_not_sent_again_empty(mode, server):
    server.answer(Reply(401), Reply(204))
    client = mode.client(base_url=server.url, auth=flow(by_path))
    with pytest.raises(ApiError, match="its body is a stream that was read"):
        client.execute(Call.to("POST", "/", body=iter([b"ab", b"cd"])))
    assert [seen.body for seen in server.requests] == [b"abcd"]


def test_a_flow_that_requires_the_body_gets_it_and_may_resend_it(mode, server):
    def hashes(request):
        request.headers["X-Hash"] = hashlib.md5(request.content).hexdigest()
        yield from by_path(request)

    server.answer(Reply(401), Reply(204))
    credential = flow(hashes, requires_request_body=True)
    client = mode.client(base_url=server.url, auth=credential)
    assert client.request("POST", "/", body=iter([b"ab", b"cd"])).ok
    assert [seen.body for seen in server.requests] == [b"abcd"] * 2
    assert sent(server, "X-Hash") == [hashlib.md5(b"abcd").hexdigest()] * 2


@pytest.mark.parametrize("reads_body", [False, True])
def test_a_stream_is_whole_after_a_challenge(mode, server, reads_body):
    bodies = []

    def checks(request):
        yield request
        response = yield request
        bodies.append(response.content if reads_body else None)

    server.answer(Reply(401), Reply(200, b"abc"))
    credential = flow(checks, requires_response_body=reads_body)
    limit = RateLimit(concurrency=1)
    client = mode.client(base_url=server.url, auth=credential, rate_limit=limit)
    for _ in range(2):
        assert b"".join(client.open_stream(Call.to("GET", "/"))) == b"abc"
    assert bodies == [b"abc" if reads_body else None] * 2


def test_a_write_that_a_flow_repeated_is_not_retried_as_if_it_were_new(mode, server):
    def twice(request):
        yield request
        yield request

    server.answer(Reply(500), Reply(429))
    client = mode.client(base_url=server.url, auth=flow(twice), retry=NO_WAIT)
    with pytest.raises(ApiError, match="may have acted"):
        client.execute(Call.to("POST", "/"))
    assert len(server.requests) == 2


def rebuilding(url):
    def rebuilds(request):
        headers, content = request.headers, request.content
        yield httpx.Request(request.method, url, headers=headers, content=content)

    return flow(rebuilds)


def test_a_call_that_is_rebuilt_with_another_path_is_still_the_call(mode, server):
    server.answer(lambda seen: Reply(500, seen.path.encode()))
    credential = rebuilding(f"{server.url}/v1/hunter2-token/charges")
    client = mode.client(base_url=server.url, auth=credential, retry=NO_WAIT)
    with pytest.raises(ApiError, match=r"may have acted.*/v1/\*\*\*/charges"):
        client.execute(Call.to("POST", "/v1/charges", body={"a": 1}))
    assert len(server.requests) == 1


def test_a_call_that_is_rebuilt_for_another_origin_is_not_sent(
    mode, server, other_server
):
    credentials = [auth.Bearer("t"), rebuilding(other_server.url)]
    with pytest.raises(AuthError, match="another origin"):
        mode.client(base_url=server.url, auth=credentials).request("POST", "/")
    assert other_server.requests == []


def test_a_flows_own_write_is_not_repeated_and_is_not_the_call(mode, server):
    def logs_in(request):
        yield httpx.Request("POST", f"{server.url}/token")
        yield request

    server.answer(Reply(500), Reply(429, headers={"Retry-After": "0"}), Reply(200))
    client = mode.client(base_url=server.url, auth=flow(logs_in), retry=NO_WAIT)
    assert client.request("POST", "/").ok
    assert [seen.path for seen in server.requests] == ["/token", "/", "/token", "/"]


class Numbers(auth.Auth):
    def __init__(self):
        self.nonces = itertools.count()

    async def sign(self, request, context):
        body = await context.body(request)
        request.headers["X-Nonce"] = f"{next(self.nonces)} {body.decode()}"


@pytest.mark.parametrize("order", [1, -1])
def test_on_a_resend_others_sign_afresh_and_the_body_is_whole(mode, server, order):
    server.answer(Reply(401), Reply(204))
    client = mode.client(base_url=server.url, auth=[Numbers(), flow(by_path)][::order])
    assert client.request("PUT", "/", body=iter([b"ab", b"cd"])).ok
    assert [seen.body for seen in server.requests] == [b"abcd"] * 2
    assert sent(server, "X-Nonce") == ["0 abcd", "1 abcd"]


def test_a_stream_that_the_flow_used_up_is_not_sent_empty(server):
    def drains(request):
        request.headers["X-Size"] = str(sum(map(len, request.stream)))
        yield request

    client = Client(base_url=server.url, auth=flow(drains))
    with pytest.raises(ArgumentError, match="read already"):
        client.request("PUT", "/", body=iter([b"ab"]))


class HoldsALock(httpx.Auth):
    token = "old"

    def __init__(self):
        self.lock, self.async_lock = threading.Lock(), asyncio.Lock()

    def sync_auth_flow(self, request):
        with self.lock:
            request.headers["Authorization"] = self.token
            if (yield request).status_code == 401:
                self.token = request.headers["Authorization"] = "new"
                yield request

    async def async_auth_flow(self, request):
        async with self.async_lock:
            request.headers["Authorization"] = self.token
            if (yield request).status_code == 401:
                self.token = request.headers["Authorization"] = "new"
                yield request


@pytest.mark.slow
@pytest.mark.timeout(60)
@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("limit", [RateLimit("2/0.2s"), RateLimit(concurrency=2)])
def test_a_flow_that_holds_a_lock_does_not_deadlock(server, is_async, limit):
    def answer(seen):
        # The other calls reach the lock while the first holds it.
        time.sleep(0.05)
        return Reply(200 if seen.headers["Authorization"] == "new" else 401)

    async def in_tasks():
        async with AsyncClient(**options) as client:
            return await asyncio.gather(*(client.request("GET", "/") for _ in range(6)))

    def in_threads():
        with Client(**options) as client, ThreadPoolExecutor(6) as pool:
            return list(pool.map(client.request, ["GET"] * 6, ["/"] * 6))

    options = {"base_url": server.url, "auth": HoldsALock(), "rate_limit": limit}
    server.answer(answer)
    responses = asyncio.run(in_tasks()) if is_async else in_threads()
    assert [response.status for response in responses] == [200] * 6


@pytest.mark.timeout(60)
def test_resends_do_not_deadlock_between_two_limiters(mode, server):
    server.answer(lambda seen: reply(1) if seen.headers["X-Answer"] else Reply(401))
    operation = Operation("GET", "/", rate_limit=RateLimit("2/0.02s"))
    limit = RateLimit(concurrency=1)
    client = mode.client(base_url=server.url, auth=flow(by_path), rate_limit=limit)
    assert list(client.map([operation.call()] * 4)) == [1] * 4


@pytest.mark.timeout(60)
def test_a_flow_may_log_in_through_a_client_with_the_same_limit(server):
    limit = RateLimit(concurrency=1)

    def logs_in(request):
        if (yield request).status_code == 401:
            Client(base_url=server.url, rate_limit=limit).request("POST", "/login")
            yield request

    server.answer(Reply(401), Reply(200))
    client = Client(base_url=server.url, auth=flow(logs_in), rate_limit=limit)
    assert client.request("GET", "/").ok


@pytest.mark.timeout(60)
def test_a_flow_that_refuses_a_stream_frees_its_slot(mode, server):
    def refuses_once(request):
        if (yield request).status_code == 202:
            raise KeyError

    async def tries_again(request, send):
        try:
            return await send(request)
        except KeyError:
            return await send(request)

    server.answer(Reply(202, b"first"), Reply(200, b"second"))
    client = mode.client(
        base_url=server.url,
        auth=flow(refuses_once),
        middleware=[tries_again],
        rate_limit=RateLimit(concurrency=1),
    )
    assert b"".join(client.open_stream(Call.to("GET", "/"))) == b"second"


def test_a_call_that_is_rebuilt_from_its_body_alone_is_still_the_call(mode, server):
    def rebuilds(request):
        yield httpx.Request("POST", f"{server.url}/bot1/send", content=request.content)

    server.answer(Reply(201))
    client = mode.client(base_url=server.url, auth=flow(rebuilds))
    assert client.request("POST", "/send", body={"a": 1}).status == 201


def test_a_flow_without_an_end_is_stopped(mode, server):
    def endless(request):
        while True:
            yield request

    with pytest.raises(AuthError, match="20 requests"):
        mode.client(base_url=server.url, auth=flow(endless)).request("GET", "/")
    assert len(server.requests) == 20


def test_a_flow_that_never_yields_the_call_is_an_error(mode, server):
    def other(request):
        yield httpx.Request("GET", f"{server.url}/token")

    with pytest.raises(AuthError, match="did not yield the request"):
        mode.client(base_url=server.url, auth=flow(other)).request("GET", "/items")


def test_the_flow_is_closed_when_the_network_fails(mode, server):
    ends = []

    class Locks(httpx.Auth):
        def sync_auth_flow(self, request):
            try:
                yield request
            finally:
                ends.append(time.time())

        async def async_auth_flow(self, request):
            try:
                yield request
            finally:
                ends.append(time.time())

    server.answer(HANG_UP)
    client = mode.client(base_url=server.url, auth=Locks(), retry=Retry(1, delays=[0]))
    with pytest.raises(NetworkError):
        client.request("GET", "/")
    assert len(ends) == 2


def test_its_secret_is_masked_and_the_client_pickles(server):
    server.answer(lambda seen: Reply(403, seen.headers["Authorization"].encode()))
    client = Client(base_url=server.url, auth=httpx.BasicAuth("user", "password"))
    with pytest.raises(ApiError) as raised:
        pickle.loads(pickle.dumps(client)).execute(Call.to("GET", "/"))
    assert server.last.headers["Authorization"] == "Basic dXNlcjpwYXNzd29yZA=="
    assert "dXNlcj" not in str(raised.value)
