import asyncio
from dataclasses import dataclass
from http import HTTPStatus

import pydantic
import pytest

import clientsmith_runtime as runtime
from clientsmith_runtime import (
    ACCEPT,
    FAIL,
    REAUTHENTICATE,
    RETRY,
    SKIP,
    ApiError,
    Call,
    ConfigError,
    NetworkError,
    ReadAs,
    Retry,
    auth,
)
from tests.support.calls import get
from tests.support.server import HANG_UP, Reply, reply


def accepted(client, server, statuses):
    server.answer(lambda seen: Reply(int(seen.path[1:])))
    return [status for status in statuses if client.request("GET", f"/{status}").ok]


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        (404, [404]),
        ("404", [404]),
        (HTTPStatus.NOT_FOUND, [404]),
        ("4xx", [400, 404, 405, 410]),
        ("400-404", [400, 404]),
        ("404-405, 501", [404, 405, 501]),
        ((400, "5XX"), [400, 501]),
        (range(404, 410), [404, 405]),
        ("default", [400, 404, 405, 410, 501]),
    ],
)
def test_keys(mode, server, key, expected):
    client = mode.client(base_url=server.url, routes={key: ACCEPT})
    assert accepted(client, server, [400, 404, 405, 410, 501]) == expected


@pytest.mark.parametrize("order", [list, reversed])
def test_the_most_specific_wins(connect, server, order):
    routes = {404: ACCEPT, "404,405": FAIL, "403-406": ACCEPT, "4XX": FAIL}
    client = connect(routes=dict(order([*routes.items(), ("default", ACCEPT)])))
    assert accepted(client, server, [400, 403, 404, 405, 501]) == [403, 404, 501]


def test_with_options_adds_and_removes_routes(mode, server):
    client = mode.client(base_url=server.url, routes={404: ACCEPT, 409: ACCEPT})
    derived = client.with_options(routes={409: None, 410: ACCEPT})
    assert accepted(derived, server, [404, 409, 410]) == [404, 410]
    assert accepted(client, server, [404, 409, 410]) == [404, 409]


def test_unrouted_statuses_raise_their_class(mode, server):
    for status, kind in {
        304: ApiError,
        400: runtime.BadRequestError,
        401: runtime.UnauthorizedError,
        403: runtime.ForbiddenError,
        404: runtime.NotFoundError,
        409: runtime.ConflictError,
        418: ApiError,
        422: runtime.UnprocessableError,
        429: runtime.TooManyRequestsError,
        599: runtime.ServerError,
    }.items():
        server.answer(Reply(status))
        with pytest.raises(ApiError) as caught:
            get(mode.client(base_url=server.url, retry=None))
        assert (type(caught.value), caught.value.status) == (kind, status)


def test_retry_and_fail(connect, server, clock):
    server.answer(Reply(202), Reply(404), Reply(503), Reply(204))
    client = connect(routes={"202,404": RETRY, 503: FAIL})
    with pytest.raises(ApiError, match=r"503.*3 attempts"):
        get(client)


def test_a_success_that_is_retried_to_the_end_raises(mode, server, clock):
    server.answer(Reply(202))
    with pytest.raises(ApiError, match=r"202.*6 attempts"):
        get(mode.client(base_url=server.url, routes={202: RETRY}))


def test_skip_still_raises_on_a_plain_call(connect, server):
    server.answer(reply({"reason": "gone"}, 404))
    with pytest.raises(runtime.NotFoundError) as caught:
        connect(routes={404: SKIP}).pets.get_pet(1)
    assert (caught.value.body.reason, caught.value.skipped) == ("gone", True)


@pytest.mark.parametrize("action", [SKIP, ACCEPT, FAIL, RETRY])
def test_the_default_comes_after_the_usual_retries(mode, server, clock, action):
    client = mode.client(base_url=server.url, routes={"default": action})
    server.answer(reply(1), Reply(503))
    assert get(client) == 1
    last = client.request("GET", "/")
    assert (last.attempts, last.ok) == (6, action is ACCEPT)
    if action is not ACCEPT:
        with pytest.raises(ApiError) as caught:
            last.raise_for_status()
        assert caught.value.skipped == (action is SKIP)


@pytest.mark.parametrize(
    ("route", "attempts", "skipped"),
    [
        (FAIL, 1, False),
        (SKIP, 1, True),
        (RETRY, 3, False),
        (lambda error: None, 3, False),
        (lambda error: RETRY if error.attempts < 2 else SKIP, 2, True),
    ],
)
def test_network_errors(connect, server, clock, route, attempts, skipped):
    server.answer(HANG_UP)
    with pytest.raises(NetworkError) as caught:
        get(connect(routes={"network": route}, retry=Retry(2)))
    assert (len(server.requests), caught.value.skipped) == (attempts, skipped)


def by_body(response):
    return {"busy": RETRY, "bad": FAIL}.get(response.json().get("error"))


async def by_body_later(response):
    await asyncio.sleep(0)
    return by_body(response)


@pytest.mark.parametrize("key", [200, "default"])
def test_a_function_finds_an_error_in_a_success(connect, mode, server, clock, key):
    client = connect(routes={key: by_body_later if mode.is_async else by_body})
    server.answer(reply({"error": "busy"}), reply({}, 503), reply({"name": "Rex"}))
    assert client.pets.get_pet(1).name == "Rex"
    server.answer(reply({"error": "bad"}))
    with pytest.raises(ApiError, match=r"200 OK.*a route.*bad"):
        client.pets.get_pet(1)


def test_a_function_sees_a_download_that_is_an_error(mode, server, tmp_path):
    server.answer(reply({"error": "bad"}), reply({}))
    client = mode.client(base_url=server.url, routes={200: by_body})
    with pytest.raises(ApiError):
        client.open_stream(Call.to("GET", "/")).save(tmp_path / "file")
    assert list(tmp_path.iterdir()) == []
    assert b"".join(client.open_stream(Call.to("GET", "/"))) == b"{}"


def test_a_function_must_return_an_action(mode, server):
    with pytest.raises(ConfigError, match="must return an action"):
        get(mode.client(base_url=server.url, routes={204: lambda _: False}))


@pytest.mark.parametrize(
    ("status", "routes"), [(401, {}), (403, {403: REAUTHENTICATE})]
)
def test_reauthenticate_tries_once_more(connect, server, status, routes):
    server.answer(Reply(status), reply(1), Reply(status))
    client = connect(auth=auth.Bearer(iter("abcd").__next__), routes=routes)
    assert client.request("POST", "/").data == 1
    with pytest.raises(ApiError, match="2 attempts"):
        get(client)
    tokens = [seen.headers["Authorization"][-1] for seen in server.requests]
    assert tokens == list("abcd")


def test_reauthenticate_with_nothing_to_renew(mode, server):
    server.answer(reply({}))
    options = {"routes": {200: REAUTHENTICATE}, "auth": auth.Bearer("fixed")}
    response = mode.client(base_url=server.url, **options).request("GET", "/")
    assert (response.ok, response.attempts) == (False, 1)


def test_accept_gives_the_declared_body(connect, server, shop):
    server.answer(reply({"reason": "gone"}, 404))
    result = connect(routes={404: ACCEPT}).pets.get_pet(1)
    assert result == shop.models.Problem(reason="gone")


def test_reading_as_another_status(connect, server, shop):
    client = connect(routes={409: ReadAs(200), 200: ReadAs(404)})
    server.answer(reply({"name": "Rex"}, 409), reply({"reason": "gone"}))
    assert client.pets.get_pet(1) == shop.models.Pet(name="Rex")
    with pytest.raises(ApiError) as caught:
        client.pets.get_pet(1)
    assert caught.value.body == shop.models.Problem(reason="gone")


class OwnModel(runtime.Model):
    wait: int


class PlainPydantic(pydantic.BaseModel):
    wait: int


@dataclass
class PlainDataclass:
    wait: int


@pytest.mark.parametrize("kind", [OwnModel, PlainPydantic, PlainDataclass])
def test_reading_as_a_model_of_ones_own(mode, server, shop, kind):
    routes = {202: ReadAs(kind), 418: ReadAs(kind, error=True)}
    client = mode.client(shop, base_url=server.url, routes=routes)
    server.answer(reply({"wait": 3}, 202), reply({"wait": 4}, 418))
    assert client.pets.get_pet(1) == kind(wait=3)
    with pytest.raises(ApiError) as caught:
        client.pets.get_pet(1)
    assert caught.value.body == kind(wait=4)


def test_reauthenticate_never_repeats_a_write_that_may_have_happened(connect, server):
    server.answer(Reply(500), reply(1))
    credential = auth.Bearer(iter("ab").__next__)
    client = connect(auth=credential, routes={"5XX": REAUTHENTICATE})
    assert client.request("POST", "/").status == 500
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [401, 429])
def test_a_range_skips_no_item_that_another_try_gets(connect, server, clock, status):
    def skipping(key):
        return connect(auth=auth.Bearer(iter("abcdefgh").__next__), routes={key: SKIP})

    server.answer(Reply(status), reply(1), Reply(status))
    calls = [runtime.Call.to("GET", "/")] * 2
    assert list(skipping("4XX").map(calls, concurrency=1)) == [1]
    assert skipping(status).request("GET", "/").attempts == 1
