"""A key in the query, which servers repeat in their links and redirects."""

import base64
from urllib.parse import quote, unquote

import pytest

from clientsmith_runtime import ApiError, Hooks, auth, paging
from tests.support.calls import get, whole_story
from tests.support.server import Reply, reply

KEYS = {
    "long": {"auth": auth.ApiKey("S3KR/ET+123456", query="appid")},
    "short": {"auth": auth.ApiKey("S3KR", query="appid")},
    "prefixed": {"auth": auth.ApiKey("S3KRET123456", query="appid", prefix="token")},
    "default query": {"query": {"api_key": "S3KRET123456"}},
}
each_key = pytest.mark.parametrize("key", KEYS.values(), ids=KEYS)
NEXT_URL = paging.NextUrl(url="next", items="items")
CURSOR = paging.Cursor(param="c", cursor="next", items="items")


def to(location):
    return Reply(307, headers={"Location": location})


def nested(url, depth):
    for _ in range(depth):
        url = "/login?next=" + quote(url, safe="")
    return url


@each_key
def test_a_later_page_is_redirected_without_the_key(mode, server, other_server, key):
    server.answer(
        lambda seen: reply({"items": [1], "next": f"{seen.target}&after=x"}),
        lambda seen: to(other_server.url + seen.target),
    )
    other_server.answer(reply({"items": [2]}))
    client = mode.client(base_url=server.url, **key)
    assert list(client.paginate("/items", NEXT_URL)) == [1, 2]
    assert other_server.last.target == "/items?after=x"


@each_key
@pytest.mark.parametrize("depth", [1, 2, 5])
@pytest.mark.parametrize("own_hops", [0, 1])
def test_a_url_within_urls_takes_no_key(
    mode, server, other_server, key, depth, own_hops
):
    server.answer(
        *[lambda seen: to(nested(seen.target, depth))] * own_hops,
        lambda seen: to(f"{other_server.url}{nested(seen.target, depth)}&state=1"),
    )
    get(mode.client(base_url=server.url, **key))
    assert "S3KR" not in other_server.last.target
    assert other_server.last.query["state"] == "1"


def test_a_key_under_another_name_is_removed(mode, server, other_server):
    server.answer(lambda seen: to(f"{other_server.url}/?a=1&u=x:{seen.query['appid']}"))
    get(mode.client(base_url=server.url, **KEYS["long"]))
    assert other_server.last.target == "/?a=1"


def test_a_key_that_a_hook_added_is_removed(mode, server, other_server):
    def add_key(request):
        request.url += "&api_key=S3KRET123456&lang=en"

    server.answer(lambda seen: to(other_server.url + seen.target))
    get(mode.client(base_url=server.url, hooks=Hooks(request=add_key)), "/?a=1")
    assert other_server.last.target == "/?a=1&lang=en"


def test_a_key_in_the_path_stops_the_redirect(mode, server, other_server):
    server.answer(lambda seen: to(f"{other_server.url}/{quote(seen.target, '')}"))
    with pytest.raises(ApiError, match="trusted_origins") as caught:
        get(mode.client(base_url=server.url, **KEYS["long"]))
    assert not other_server.requests
    assert "S3KR" not in whole_story(caught.value)


@each_key
@pytest.mark.parametrize("depth", [0, 1, 3])
@pytest.mark.parametrize("style", [NEXT_URL, CURSOR])
def test_a_checkpoint_keeps_its_place_and_no_key(mode, server, key, depth, style):
    server.answer(
        lambda seen: reply({"items": [1], "next": nested(f"{seen.target}&a=z", depth)}),
        reply({"items": [2]}),
    )
    client = mode.client(base_url=server.url, **key)
    checkpoint = next(iter(client.paginate("/items", style).pages())).checkpoint
    assert b"S3KR" not in base64.urlsafe_b64decode(checkpoint[4:] + "==")
    assert list(client.paginate("/items", style).resume(checkpoint)) == [2]
    assert "a=z" in unquote(unquote(unquote(unquote(server.last.target))))
    assert "S3KR" in server.last.target


@each_key
def test_a_cursor_that_is_a_bare_query_keeps_no_key(mode, server, key):
    server.answer(
        lambda seen: reply({"items": [1], "next": f"a=z&{seen.target.split('?')[1]}"}),
        reply({"items": [2]}),
    )
    client = mode.client(base_url=server.url, **key)
    checkpoint = next(iter(client.paginate("/items", CURSOR).pages())).checkpoint
    assert b"S3KR" not in base64.urlsafe_b64decode(checkpoint[4:] + "==")
    assert list(client.paginate("/items", CURSOR).resume(checkpoint)) == [2]
    assert server.last.query["c"] == "a=z"
