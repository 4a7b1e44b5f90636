from urllib.parse import quote

import httpx
import pytest

from clientsmith_runtime import ACCEPT, ApiError, Call, Hooks, auth
from tests.support.calls import SECRET, get, post
from tests.support.server import Reply, reply

CREDENTIALS = {
    "bearer": {"auth": auth.Bearer(SECRET)},
    "key in a header": {"auth": auth.ApiKey(SECRET, header="X-Pass")},
    "key in the query": {"auth": auth.ApiKey(SECRET, query="k", prefix="Key")},
    "key in a cookie": {"auth": auth.ApiKey(SECRET, cookie="k")},
    "default header": {"headers": {"X-Pass": SECRET}},
    "default query": {"query": {"api_key": SECRET}},
    "default cookie": {"cookies": {"k": SECRET}},
}
each_credential = pytest.mark.parametrize(
    "credential", CREDENTIALS.values(), ids=CREDENTIALS
)


def to(location, status=302, **headers):
    return Reply(status, headers={"Location": location, **headers})


def moved_to(origin):
    """As servers do, with the path and the query repeated."""
    return lambda seen: to(origin + seen.target.replace("/old", "/new"))


def carried(server):
    return [SECRET in f"{seen.target} {seen.headers}" for seen in server.requests]


@each_credential
def test_credentials_follow_within_the_origin(mode, server, credential):
    server.answer(moved_to(""), reply(1))
    assert get(mode.client(base_url=server.url, **credential), "/old") == 1
    assert (server.last.path, carried(server)) == ("/new", [True, True])


@each_credential
def test_credentials_neither_leave_nor_return(mode, server, other_server, credential):
    server.answer(moved_to(other_server.url), reply(1))
    other_server.answer(moved_to(server.url))
    assert get(mode.client(base_url=server.url, **credential), "/old?a=%2F") == 1
    assert (carried(server), carried(other_server)) == ([True, False], [False])
    assert other_server.last.target == "/new?a=%2F"


@each_credential
def test_an_absolute_url_elsewhere_gets_none(mode, server, other_server, credential):
    other_server.answer(moved_to(server.url))
    client = mode.client(base_url=server.url, **credential)
    get(client, other_server.url)
    get(client, server.url)
    assert (carried(server), carried(other_server)) == ([False, True], [False])


def test_parameters_and_a_hooks_headers_stay(connect, server, other_server):
    server.answer(to(other_server.url, **{"Set-Cookie": f"s={SECRET}"}))
    hooks = Hooks(request=lambda request: request.headers.update({"X-Sign": SECRET}))
    connect(hooks=hooks).pets.get_pet(1, x_tenant=SECRET, visit=SECRET)
    assert (carried(server), carried(other_server)) == ([True], [False])


def test_a_retry_starts_at_home_again(mode, server, other_server, clock):
    server.answer(to(other_server.url))
    other_server.answer(Reply(503), Reply(204))
    get(mode.client(base_url=server.url, auth=auth.Bearer(SECRET)))
    assert (carried(server), carried(other_server)) == ([True] * 2, [False] * 2)


def test_trusted_origins_share_credentials(connect, server, other_server):
    other_server.answer(to(server.url), Reply(204))
    server.answer(to(other_server.url))
    client = connect(auth=auth.Bearer(SECRET), trusted_origins=[other_server.url])
    get(client, other_server.url)
    assert (carried(server), carried(other_server)) == ([True], [True, True])


def test_without_a_base_url_credentials_stay_too(mode, server, other_server):
    server.answer(to(other_server.url))
    get(mode.client(auth=auth.Bearer(SECRET)), server.url)
    assert (carried(server), carried(other_server)) == ([True], [False])


@pytest.mark.parametrize(
    ("start", "end", "kept"),
    [
        ("http://a.test", "https://a.test", True),
        ("https://a.test", "https://A.test:443", True),
        ("https://a.test", "http://a.test", False),
        ("https://a.test", "https://b.a.test", False),
        ("https://a.test", "https://a.test@b.test", False),
        ("http://a.test:8080", "https://a.test", False),
    ],
)
def test_what_counts_as_the_same_origin(mode, start, end, kept):
    def answer(request):
        if request.url.path == "/":
            return httpx.Response(302, headers={"Location": f"{end}/new"})
        return httpx.Response(200, json="Authorization" in request.headers)

    options = {"transport": httpx.MockTransport(answer), "auth": auth.Bearer(SECRET)}
    assert get(mode.client(base_url=start, **options)) is kept


def test_the_replys_url_holds_no_key(mode, server):
    server.answer(moved_to(""), reply(1))
    client = mode.client(base_url=server.url, auth=auth.ApiKey(SECRET, query="k"))
    assert client.request("GET", "/old").url == f"{server.url}/new"


def test_a_signed_link_arrives_whole(mode, server, other_server):
    target = "/file?page=1&token=a%2Fb+c&&sig="
    server.answer(to(other_server.url + target))
    get(mode.client(base_url=server.url, cookies={"session": "1"}), "/?page=1")
    assert other_server.last.target == target


@pytest.mark.parametrize(
    ("status", "method", "expected"),
    [
        (301, "POST", ("POST", b"x")),
        (302, "POST", ("GET", b"")),
        (303, "PUT", ("GET", b"")),
        (307, "POST", ("POST", b"x")),
        (308, "PATCH", ("PATCH", b"x")),
    ],
)
def test_methods(mode, server, status, method, expected):
    server.answer(to("new#part", status), Reply(204))
    mode.client(base_url=server.url).request(method, "/a/old", body=b"x")
    assert (server.last.method, server.last.body) == expected
    assert server.last.target == "/a/new"


@pytest.mark.parametrize(
    ("method", "location"),
    [
        ("PATCH", "/pets/1"),
        ("PUT", "/pets/2"),
        ("DELETE", "/pets"),
        ("POST", "/pets/1/"),
        ("POST", "{other}/pets/1"),
    ],
)
def test_a_302_neither_repeats_nor_drops_a_write(
    mode, server, other_server, method, location
):
    server.answer(to(location.format(other=other_server.url)), Reply(204))
    with pytest.raises(ApiError, match=f"whether the {method} was carried out"):
        mode.client(base_url=server.url).execute(Call.to(method, "/pets/1"))
    assert (len(server.requests), other_server.requests) == (1, [])


def test_a_post_may_lead_back_to_its_own_page(mode, server):
    server.answer(to("/?saved=1"), reply(1))
    assert post(mode.client(base_url=server.url)) == 1
    assert [seen.method for seen in server.requests] == ["POST", "GET"]


def test_a_key_stays_out_of_a_return_address(mode, server, other_server):
    page = f"{other_server.url}/login?a=1&next="
    server.answer(lambda seen: to(page + quote(seen.target, safe="")))
    get(mode.client(base_url=server.url, auth=auth.ApiKey("a+b/=", query="k")))
    assert other_server.last.target == "/login?a=1"


def test_a_write_keeps_its_condition_and_its_key(mode, server, other_server):
    server.answer(to(other_server.url, 307))
    headers = {"If-Match": '"v1"', "Idempotency-Key": "k1"}
    post(mode.client(base_url=server.url), headers=headers)
    assert {name: other_server.last.headers[name] for name in headers} == headers


@pytest.mark.parametrize("status", [429, 503])
def test_a_write_that_was_answered_is_not_repeated(mode, server, clock, status):
    server.answer(to("/result", 303), Reply(status))
    with pytest.raises(ApiError, match="may have acted"):
        post(mode.client(base_url=server.url))
    assert [seen.method for seen in server.requests] == ["POST", "GET"]


def test_a_stream_is_not_sent_twice(mode, server):
    server.answer(to("/new", 307))
    with pytest.raises(ApiError, match=r"307.*body is a stream"):
        post(mode.client(base_url=server.url), iter([b"x"]))
    assert len(server.requests) == 1


def test_a_cookie_lasts_for_the_redirect_only(mode, server):
    server.answer(to("/new", **{"Set-Cookie": "s=1; Path=/"}), Reply(204))
    client = mode.client(base_url=server.url)
    get(client), get(client)
    assert [seen.headers["Cookie"] for seen in server.requests] == [None, "s=1", None]


def test_the_limit(connect, server):
    server.answer(to("/again"))
    with pytest.raises(ApiError, match="max_redirects"):
        get(connect(max_redirects=2))
    assert len(server.requests) == 3


@pytest.mark.parametrize("options", [{"max_redirects": 0}, {"routes": {302: ACCEPT}}])
def test_not_following(connect, server, options):
    server.answer(to("/new"))
    assert connect(**options).request("GET", "/").headers["Location"] == "/new"
    assert len(server.requests) == 1


@pytest.mark.parametrize("answer", [to("mailto:me"), to("http://["), Reply(302)])
def test_a_redirect_to_nowhere_raises(mode, server, answer):
    server.answer(answer)
    with pytest.raises(ApiError, match="302 Found"):
        get(mode.client(base_url=server.url))
    assert len(server.requests) == 1


def test_a_download_follows(mode, server, other_server):
    server.answer(to(other_server.url))
    other_server.answer(Reply(200, b"data"))
    client = mode.client(base_url=server.url, pool_size=1)
    assert b"".join(client.open_stream(Call.to("GET", "/"))) == b"data"


def test_a_key_in_the_base_url_stays_at_home(mode, server, other_server):
    away = f"{other_server.url}/x?api_key={SECRET}&a=1"
    server.answer(Reply(302, headers={"Location": away}))
    get(mode.client(base_url=f"{server.url}?api_key={SECRET}"))
    assert other_server.last.query == {"a": "1"}
