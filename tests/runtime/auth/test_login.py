import time

import pytest

from clientsmith_runtime import AuthError, auth
from tests.support.server import Reply, reply

FORM = "application/x-www-form-urlencoded"
NESTED = reply({"data": {"access_token": "t/1", "expired": 1000}})
PATH = {"token_path": "data.access_token"}


@pytest.fixture
def connect(server, other_server, mode):
    """`other_server` gives the tokens."""
    other_server.answer(NESTED)

    def connect(**options):
        login = auth.Login(f"{other_server.url}/login", **options)
        return mode.client(base_url=server.url, auth=login)

    return connect


@pytest.mark.parametrize(
    ("options", "sent"),
    [
        ({"body": {"u": "é"}}, ("POST", "/login", b'{"u":"\\u00e9"}')),
        ({"body": {"u": "&"}, "content_type": FORM}, ("POST", "/login", b"u=%26")),
        ({"body": "<u/>", "content_type": "text/xml"}, ("POST", "/login", b"<u/>")),
        ({"method": "get", "query": {"u": "a b"}}, ("GET", "/login?u=a%20b", b"")),
    ],
)
def test_the_request(connect, server, other_server, options, sent):
    connect(headers={"X-App": "mine"}, **options, **PATH).request("GET", "/")
    [seen] = other_server.requests
    assert (seen.method, seen.target, seen.body) == sent
    assert (seen.headers["X-App"], server.last.headers["X-App"]) == ("mine", None)


def test_a_path_is_under_the_base_url(server, mode):
    server.answer(NESTED)
    login = auth.Login("/login", **PATH)
    mode.client(base_url=f"{server.url}/v1?v=2", auth=login).request("GET", "/a")
    assert [seen.target for seen in server.requests] == ["/v1/login?v=2", "/v1/a?v=2"]


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        (NESTED, PATH),
        (NESTED, {"token_path": "$.data.access_token"}),
        (reply([{"a.b": "t/1"}]), {"token_path": [0, "a.b"]}),
        (reply("t/1"), {"token_path": "$"}),
        (Reply(200, b"t/1"), {"token_path": "$"}),
        (Reply(200, b"t/1\n", {"Content-Type": "text/plain"}), {"token_path": "$"}),
        (
            Reply(200, b"<r><t>t/1</t></r>", {"Content-Type": "text/xml"}),
            {"token_path": "t"},
        ),
        (Reply(204, headers={"X-Token": "t/1"}), {"token_header": "x-token"}),
        (
            Reply(302, headers={"A": "Bearer t/1", "Location": "/"}),
            {"token_header": "A"},
        ),
    ],
)
def test_where_the_token_is_found(connect, server, other_server, answer, source):
    other_server.answer(answer)
    connect(**source).request("GET", "/")
    assert server.last.headers["Authorization"] == "Bearer t/1"


@pytest.mark.parametrize(
    ("place", "name", "value"),
    [
        ({"send_prefix": "Token"}, "Authorization", "Token t/1"),
        ({"send_prefix": ""}, "Authorization", "t/1"),
        ({"send_header": "X-Auth"}, "X-Auth", "t/1"),
        ({"send_header": "X-Auth", "send_prefix": "id="}, "X-Auth", "id=t/1"),
        ({"send_cookie": "sid"}, "Cookie", "sid=t/1"),
    ],
)
def test_the_token_in_a_header(connect, server, place, name, value):
    connect(**place, **PATH).request("GET", "/")
    assert server.last.headers[name] == value


def test_the_token_in_the_query_or_the_body(connect, server):
    connect(send_query="sid", **PATH).request("GET", "/?a=1")
    assert server.last.target == "/?a=1&sid=t%2F1"
    client = connect(send_body="auth.sid", **PATH)
    client.request("POST", "/", body={"auth": {"n": 2**70}})
    assert server.last.json == {"auth": {"n": 2**70, "sid": "t/1"}}
    client.request("POST", "/")
    assert server.last.json == {"auth": {"sid": "t/1"}}
    client.request("POST", "/", body={"a": 1}, content_type=FORM)
    assert server.last.body == b"a=1&auth.sid=t%2F1"
    assert not any("Authorization" in seen.headers for seen in server.requests)
    for body in ([1], {"auth": "text"}, b"{"):
        with pytest.raises(AuthError, match="send_body needs a form or a JSON object"):
            client.request("POST", "/", body=body, content_type="application/json")


@pytest.mark.parametrize(
    ("lifetime", "logins"),
    [("seconds", 2), ("unix", 2), ("millis", 2), ("date", 2), (1000, 2), (None, 1)],
)
def test_lifetimes(connect, other_server, advance, lifetime, logins):
    end = int(time.time()) + 1000
    date = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(end))
    times = {"seconds": 1000, "unix": end, "millis": end * 1000, "date": date}
    other_server.answer(reply({"token": "t", **times}))
    client, seen = connect(token_path="token", lifetime=lifetime), []
    for seconds in (0, 900, 80):
        advance(seconds)
        client.request("GET", "/")
        seen.append(len(other_server.requests))
    assert seen == [1, 1, logins]


def test_many_refused_callers_cause_one_login(server, other_server, crowd):
    other_server.answer(reply({"token": "old"}), reply({"token": "new"}))
    server.answer(lambda seen: Reply(200 if seen.query["t"] == "new" else 401))
    login = auth.Login(other_server.url, token_path="token", send_query="t")
    assert crowd("/", base_url=server.url, auth=login) == [200] * 16
    assert len(other_server.requests) == 2


@pytest.mark.parametrize(
    ("answer", "options", "message"),
    [
        (NESTED, {"token_path": "token"}, r"no token at token \(it has: data\)"),
        (NESTED, {"token_path": "data"}, "no token at data"),
        (NESTED, {"token_header": "x-token"}, "no header x-token"),
        (NESTED, {"lifetime": "ttl", **PATH}, "no lifetime at ttl"),
        (reply({"ok": False, "error": "locked out"}), PATH, "locked out"),
        (reply({"why": "locked out"}, 403), PATH, "403 Forbidden.*locked out"),
        (reply({"t": "a\nb"}), {"token_path": "t"}, "token has a line break"),
    ],
)
def test_failures_say_why(connect, server, other_server, answer, options, message):
    other_server.answer(answer)
    with pytest.raises(AuthError, match=message):
        connect(**options).request("GET", "/")
    assert server.requests == []
