"""Middleware around each send."""

import asyncio
import base64
import dataclasses
import pickle

import pytest

from clientsmith_runtime import (
    ApiError,
    AsyncClient,
    Call,
    Client,
    ConfigError,
    Hooks,
    NetworkError,
    RateLimit,
    ReadAs,
    Response,
    Retry,
    auth,
    paging,
)
from tests.support.server import HANG_UP, Reply, reply

NO_WAIT = Retry(delays=[0])
JSON = {"Content-Type": "application/json"}
GET = Call.to("GET", "/")


async def passes(request, send):
    return await send(request)


async def twice(request, send):
    await send(request)
    return await send(request)


def tagging(tag):
    async def middleware(request, send):
        request.headers["X-Tags"] = request.headers.get("X-Tags", "") + tag
        response = await send(request)
        response.content += tag.encode()
        return response

    return middleware


def answering(*responses):
    left = list(responses)

    async def middleware(request, send):
        return left.pop(0) if left else await send(request)

    return middleware


def test_it_adds_up_under_with_options_with_the_first_outermost(mode, server):
    server.answer(Reply(200))
    client = mode.client(base_url=server.url, middleware=[tagging("a"), tagging("b")])
    more = client.with_options(middleware=[tagging("c")])
    clients = [
        more,
        more.with_options(timeout=5),
        client,
        more.with_options(middleware=None),
    ]
    bodies = [each.request("GET", "/").content for each in clients]
    assert bodies == [b"cba", b"cba", b"ba", b""]
    assert [s.headers["X-Tags"] for s in server.requests] == ["abc", "abc", "ab", None]


def test_it_wraps_each_attempt_and_each_hop_with_a_fresh_request(mode, server):
    server.answer(Reply(503), Reply(307, headers={"Location": "/b"}), Reply(200))
    client = mode.client(base_url=server.url, middleware=[tagging("a")], retry=NO_WAIT)
    response = client.request("GET", "/a")
    assert [(s.path, s.headers["X-Tags"]) for s in server.requests] == [
        ("/a", "a"),
        ("/a", "a"),
        ("/b", "a"),
    ]
    assert (response.url, response.attempts) == (f"{server.url}/b", 2)


def test_it_sees_the_request_unsigned_and_the_response_has_the_signed_one(mode, server):
    seen = []

    async def watches(request, send):
        seen.append((request.headers.get("Authorization"), len(request.credentials)))
        return await send(request)

    token = auth.Bearer("hunter2")
    client = mode.client(base_url=server.url, auth=token, middleware=[watches])
    response = client.request("GET", "/")
    assert seen == [(None, 1)]
    assert response.request.headers["Authorization"] == "Bearer hunter2"
    assert b"hunter2" not in pickle.dumps(response)


def test_a_response_of_its_own_costs_no_request_and_no_quota(mode, server, clock):
    own = Response(200, JSON, b'{"id": 1}')
    client = mode.client(
        base_url=server.url,
        middleware=[answering(own, own, own)],
        rate_limit=RateLimit("1/h"),
    )
    assert [client.execute(GET) for _ in range(3)] == [{"id": 1}] * 3
    assert (server.requests, clock.sleeps, client.call_counts.requests) == ([], [], 0)


def test_a_response_of_its_own_is_read_as_the_declared_model(mode, generate):
    api = generate("""
        paths:
          /pet:
            get:
              operationId: getPet
              tags: [pets]
              responses:
                200:
                  description: ok
                  content: {application/json: {schema: {properties: {id: {type: integer}}}}}
        """)
    own = answering(Response(200, JSON, b'{"id": 1}'), Response(404, content=b"gone"))
    client = mode.client(api, base_url="http://127.0.0.1:1", middleware=[own])
    assert client.pets.get_pet().id == 1
    with pytest.raises(
        api.NotFoundError, match=r"pets\.get_pet: GET .*/pet: 404.*gone"
    ):
        client.pets.get_pet()


def test_retries_redirects_and_routes_apply_to_a_response_of_its_own(mode, server):
    server.answer(reply("there"))
    own = answering(Response(503), Response(302, {"Location": "/b"}))
    client = mode.client(base_url=server.url, middleware=[own], retry=NO_WAIT)
    assert client.execute(GET) == "there"
    assert server.last.path == "/b"


def test_a_route_does_not_change_a_stored_response(mode):
    stored = Response(200, JSON, b"[1]")
    client = mode.client(
        base_url="http://127.0.0.1:1", middleware=[answering(*[stored] * 3)]
    )
    as_error = client.with_options(routes={200: ReadAs(list[int], error=True)})
    assert not as_error.request("GET", "/").ok
    client.execute(GET).append(2)
    assert (client.execute(GET), stored.ok) == ([1], True)


def test_a_changed_status_counts(mode, server):
    async def unwraps(request, send):
        response = await send(request)
        response.status = response.json()["code"]
        return response

    server.answer(reply({"code": 503}), reply({"code": 404}))
    client = mode.client(base_url=server.url, middleware=[unwraps], retry=NO_WAIT)
    with pytest.raises(ApiError, match="404 Not Found after 2 attempts"):
        client.execute(GET)


def test_a_request_may_be_moved_only_to_a_trusted_origin(mode, server, other_server):
    async def moves(request, send):
        request.url = other_server.url
        return await send(request)

    client = mode.client(base_url=server.url, auth=auth.Bearer("t"), middleware=[moves])
    with pytest.raises(ConfigError, match="list that in trusted_origins"):
        client.request("GET", "/")
    client.with_options(trusted_origins=[other_server.url]).request("GET", "/")
    tokens = [seen.headers["Authorization"] for seen in other_server.requests]
    assert tokens == ["Bearer t"]


def test_it_can_tell_a_hop_to_another_origin(mode, server, other_server):
    seen = []

    async def watches(request, send):
        seen.append((request.is_trusted, len(request.credentials)))
        return await send(request)

    server.answer(Reply(302, headers={"Location": other_server.url}))
    client = mode.client(
        base_url=server.url, auth=auth.Bearer("t"), middleware=[watches]
    )
    client.request("GET", "/"), client.request("GET", other_server.url)
    assert seen == [(True, 1), (False, 0), (False, 0)]


def test_a_login_does_not_pass_through_it(mode, server):
    server.answer(reply({"access_token": "t"}))
    login = auth.OAuth2ClientCredentials(
        "id", "secret", token_url=f"{server.url}/token"
    )
    client = mode.client(base_url=server.url, auth=login, middleware=[tagging("a")])
    client.request("GET", "/a")
    tags = [(seen.path, seen.headers["X-Tags"]) for seen in server.requests]
    assert tags == [("/token", None), ("/a", "a")]


def test_relative_next_pages_follow_the_url_that_it_was_given(mode, server):
    async def prefixes(request, send):
        request.url = request.url.replace("/items", "/tenant/items")
        return await send(request)

    server.answer(reply([1], headers={"Link": '<?page=2>; rel="next"'}), reply([2]))
    client = mode.client(base_url=server.url, middleware=[prefixes])
    assert list(client.paginate("/items", paging.LinkHeader())) == [1, 2]
    assert server.last.target == "/tenant/items?page=2"


def test_a_network_error_is_retried_unless_it_is_caught(mode, server):
    async def falls_back(request, send):
        try:
            return await send(request)
        except NetworkError:
            return Response(200, JSON, b'"fallback"')

    server.answer(HANG_UP, reply("retried"), HANG_UP)
    client = mode.client(base_url=server.url, middleware=[passes], retry=NO_WAIT)
    assert client.execute(GET) == "retried"
    assert client.with_options(middleware=[falls_back]).execute(GET) == "fallback"


def test_a_write_that_it_repeated_is_not_retried_as_if_it_were_new(mode, server):
    server.answer(Reply(500), Reply(429))
    client = mode.client(base_url=server.url, middleware=[twice], retry=NO_WAIT)
    with pytest.raises(ApiError, match="may have acted"):
        client.execute(Call.to("POST", "/"))
    assert len(server.requests) == 2


def test_a_stream_that_was_read_is_not_sent_again_empty(mode, server):
    client = mode.client(base_url=server.url, middleware=[twice])
    with pytest.raises(ConfigError, match="a stream that was read"):
        client.request("PUT", "/", body=iter([b"ab"]))
    assert [seen.body for seen in server.requests] == [b"ab"]


async def replaces(request, send):
    await send(request)
    return Response(200, content=b"own")


async def overwrites(request, send):
    response = await send(request)
    response.content = b"own"
    return response


@pytest.mark.parametrize(
    ("middleware", "body"),
    [(passes, b"sent"), (twice, b"sent"), (replaces, b"own"), (overwrites, b"own")],
)
def test_a_stream_gives_the_final_body_and_frees_its_slot(
    mode, server, middleware, body
):
    server.answer(Reply(200, b"sent"))
    client = mode.client(
        base_url=server.url,
        middleware=[passes, middleware, passes],
        hooks=Hooks(response=lambda response: response.content),
        rate_limit=RateLimit(concurrency=1),
        pool_size=1,
    )
    assert [b"".join(client.open_stream(GET)) for _ in range(2)] == [body] * 2


def test_a_streamed_body_cannot_be_mistaken_for_an_empty_one(mode, server):
    stored = []

    async def caches(request, send):
        stored.append(stored[0] if stored else await send(request))
        return stored[0]

    server.answer(Reply(200, b"sent"))
    client = mode.client(base_url=server.url, rate_limit=RateLimit(concurrency=1))
    with pytest.raises(ConfigError, match="cannot read a streamed body"):
        list(client.with_options(middleware=[tagging("a")]).open_stream(GET))
    caching = client.with_options(middleware=[caches])
    assert b"".join(caching.open_stream(GET)) == b"sent"
    with pytest.raises(ConfigError, match="whose body is gone"):
        caching.request("GET", "/")


def test_it_may_send_twice_at_once(server):
    async def hedges(request, send):
        tasks = [asyncio.ensure_future(send(request)) for _ in range(2)]
        done, pending = await asyncio.wait(tasks, return_when="FIRST_COMPLETED")
        for task in pending:
            task.cancel()
        return done.pop().result()

    async def main():
        limit = RateLimit("1000/s", concurrency=2)
        options = {"base_url": server.url, "middleware": [hedges], "rate_limit": limit}
        async with AsyncClient(**options) as client:
            return [await client.execute(GET) for _ in range(10)]

    server.answer(reply(1))
    assert asyncio.run(main()) == [1] * 10


@pytest.mark.parametrize("keeps_objects", [True, False])
def test_a_key_that_a_stored_response_repeats_goes_nowhere(
    mode, server, other_server, keeps_objects
):
    store = {}

    async def replays(request, send):
        if not request.is_trusted:
            return await send(request)
        if request.url not in store:
            store[request.url] = await send(request)
        stored = store[request.url]
        rebuilt = Response(stored.status, dict(stored.headers), stored.content)
        return stored if keeps_objects else rebuilt

    answers = {
        "/moved": Reply(301, headers={"Location": f"{other_server.url}/?k=hunter2"}),
        "/gone": Reply(404, b"nothing for hunter2"),
        "/items": reply([1], headers={"Link": '<?k=hunter2&after=2>; rel="next"'}),
    }
    server.answer(lambda seen: answers[seen.path])
    key = auth.ApiKey("hunter2", query="k")
    client = mode.client(base_url=server.url, auth=key, middleware=[replays])
    for _ in range(2):
        client.request("GET", "/moved")
        assert other_server.last.target == "/"
        with pytest.raises(ApiError, match=r"nothing for \*\*\*"):
            client.execute(Call.to("GET", "/gone"))
        pager = client.paginate("/items", paging.LinkHeader())
        next(iter(pager))
        state = base64.urlsafe_b64decode(pager.checkpoint.split(".")[1] + "==")
        assert b"after=2" in state and b"hunter2" not in state
    assert len(server.requests) == 3


def test_the_keys_of_credentials_are_hashable_and_hold_no_secret(server):
    @dataclasses.dataclass
    class Unhashable(auth.Auth):
        secret: str

        def sign(self, request, context):
            request.headers["X-Key"] = self.secret

    requests, mine, yours = [], Unhashable("hunter2"), Unhashable("hunter2")
    for credential in (mine, mine, yours):
        hooks = Hooks(request=requests.append)
        Client(base_url=server.url, auth=credential, hooks=hooks).request("GET", "/")
    for serialize in (hash, repr, pickle.dumps):
        first, again, other = (serialize(each.credentials) for each in requests)
        assert first == again != other
    shown = repr(pickle.dumps(requests)) + repr(dataclasses.asdict(requests[0]))
    assert "hunter2" not in shown


def test_a_response_may_be_changed_with_dataclasses_replace(mode, server):
    async def unwraps(request, send):
        response = await send(request)
        return dataclasses.replace(response, content=response.json()["inner"].encode())

    server.answer(reply({"inner": "[1]"}))
    client = mode.client(base_url=server.url, middleware=[unwraps])
    response = client.request("GET", "/")
    changed = dataclasses.replace(response, content=b"[2]")
    assert (response.data, changed.data, changed.url) == ([1], [2], response.url)
    assert not dataclasses.replace(response, status=404).ok


@pytest.mark.parametrize("answers_itself", [False, True])
def test_a_send_in_the_background_does_not_swap_a_streams_body(server, answers_itself):
    background = []

    async def prefetches(request, send):
        other = dataclasses.replace(request, url=f"{server.url}/other")
        background.append(asyncio.ensure_future(send(other)))
        if not answers_itself:
            return await send(request)
        await asyncio.sleep(0)
        return Response(200, content=b"/")

    async def main():
        limit = RateLimit(concurrency=1)
        async with AsyncClient(base_url=server.url, rate_limit=limit) as client:
            prefetching = client.with_options(middleware=[prefetches])
            async with prefetching.open_stream(GET) as stream:
                await asyncio.gather(*background, return_exceptions=True)
                assert [chunk async for chunk in stream] == [b"/"]
            assert (await asyncio.wait_for(client.request("GET", "/"), 20)).ok

    server.answer(lambda seen: Reply(200, seen.path.encode()))
    asyncio.run(main())


async def forgets(request, send):
    await send(request)


async def sends_text(request, send):
    return await send(request.url)


async def answers_text(request, send):
    return Response(200, content="text")


@pytest.mark.parametrize(
    ("middleware", "problem"),
    [
        (forgets, "must return a Response, not NoneType"),
        (sends_text, "must pass a Request"),
        (answers_text, "must be bytes"),
    ],
)
def test_a_mistake_is_named(mode, server, middleware, problem):
    with pytest.raises(ConfigError, match=problem):
        mode.client(base_url=server.url, middleware=[middleware]).request("GET", "/")


@pytest.mark.parametrize("value", [passes, [None], "passes"])
def test_the_option_is_a_list_of_functions(value):
    with pytest.raises(ConfigError, match="middleware must be a list"):
        Client(middleware=value)


def test_a_sync_client_cannot_await_asyncio(server):
    async def yields(request, send):
        await asyncio.sleep(0)
        return await send(request)

    with pytest.raises(ConfigError, match="needs AsyncClient"):
        Client(base_url=server.url, middleware=[yields]).request("GET", "/")
