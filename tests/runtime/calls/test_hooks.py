import httpx
import pytest

from clientsmith_runtime import (
    ApiError,
    ArgumentError,
    ClientsmithError,
    ConfigError,
    Hooks,
    Retry,
    auth,
)
from tests.support.calls import SECRET, get, recording, whole_story
from tests.support.server import HANG_UP, Reply, reply


def test_the_order_of_hooks(connect, mode, server, clock):
    seen = []
    server.answer(HANG_UP, Reply(503), Reply(404))
    client = connect(hooks=recording(mode, seen), retry=Retry(delays=[2]))
    with pytest.raises(ApiError) as caught:
        client.pets.get_pet(1)
    assert [type(each).__name__ for each in seen] == [
        *("Request", "RetryEvent"),
        *("Request", "Response", "RetryEvent"),
        *("Request", "Response", "NotFoundError"),
    ]
    event = seen[4]
    assert (event.operation, event.attempt, event.delay) == ("pets.get_pet", 2, 2)
    assert event.error.status == 503
    assert seen[-1] is caught.value


def test_the_error_hook_is_called_once_for_each_failure(mode, server):
    errors = []
    server.answer(Reply(204), Reply(404), HANG_UP)
    hooks = Hooks(error=errors.append)
    client = mode.client(base_url=server.url, hooks=hooks, retry=None)
    client.request("GET", "/"), client.request("GET", "/")
    with pytest.raises(ClientsmithError):
        get(client)
    assert [type(e).__name__ for e in errors] == ["NotFoundError", "NetworkError"]


@pytest.mark.parametrize("kind", [str, httpx.URL])
def test_the_request_hook_picks_a_region(connect, server, other_server, clock, kind):
    def reroute(request):
        request.url = kind(request.url.replace(server.url, f"{other_server.url}/eu"))
        request.headers["X-Hops"] = request.headers.get("X-Hops", "") + "1"

    other_server.answer(Reply(503), Reply(307, headers={"Location": "2"}), reply({}))
    connect(hooks=Hooks(request=reroute), auth=auth.Bearer("t")).pets.get_pet(1)
    assert [
        (seen.path, seen.headers["Authorization"], seen.headers["X-Hops"])
        for seen in other_server.requests
    ] == [(f"/eu/pets/{n}", "Bearer t", "1") for n in (1, 1, 2)]
    assert server.requests == []


def test_a_hook_that_spoils_the_request(mode, server):
    for change, error, message in [
        (lambda r: setattr(r, "url", "/pets"), ConfigError, "not an HTTP URL"),
        (lambda r: r.headers.update({"A": f"{SECRET}\n"}), ArgumentError, "line break"),
        (lambda r: r.missing, AttributeError, "missing"),
    ]:
        with pytest.raises(error, match=message) as caught:
            get(mode.client(base_url=server.url, hooks=Hooks(request=change)))
        assert SECRET not in whole_story(caught.value)
    assert server.requests == []
