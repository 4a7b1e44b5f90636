"""Credentials that a user writes by subclassing Auth."""

import hashlib
import logging

import pytest

from clientsmith_runtime import (
    ApiError,
    Call,
    Client,
    ConfigError,
    RateLimit,
    Retry,
    auth,
)
from tests.support.server import Reply, reply

NO_WAIT = Retry(delays=[0])


class SignsUrl(auth.Auth):
    def sign(self, request, context):
        request.headers["X-Signature"] = f"{request.method} {request.url}"
        request.headers["X-Time"] = str(context.driver.now())


class SignsBody(auth.Auth):
    async def sign(self, request, context):
        body = await context.body(request)
        request.headers["X-Hash"] = hashlib.sha256(body).hexdigest()


def signatures(server):
    return [seen.headers["X-Signature"] for seen in server.requests]


def test_each_attempt_and_each_hop_is_signed_for_its_own_url(mode, server):
    moved = Reply(307, headers={"Location": "/b"})
    server.answer(moved, Reply(503), moved, reply({}))
    client = mode.client(base_url=server.url, auth=SignsUrl(), retry=NO_WAIT)
    assert client.request("GET", "/a").ok
    assert signatures(server) == [f"GET {server.url}/{path}" for path in "abab"]


def test_signing_follows_the_limiters_wait(mode, server, clock):
    limit = RateLimit("1/m")
    client = mode.client(base_url=server.url, auth=SignsUrl(), rate_limit=limit)
    client.request("GET", "/a")
    client.request("GET", "/a")
    first, second = (float(seen.headers["X-Time"]) for seen in server.requests)
    assert second - first >= 60


def test_another_origin_is_never_signed_for(mode, server, other_server):
    server.answer(Reply(307, headers={"Location": other_server.url}), Reply(204))
    other_server.answer(Reply(307, headers={"Location": server.url}), Reply(401))
    client = mode.client(base_url=server.url, auth=SignsUrl())
    client.request("GET", "/a")
    client.request("GET", other_server.url)
    assert signatures(other_server) == [None, None]
    # A way that has once left the trusted origins stays unsigned when it returns.
    assert signatures(server) == [f"GET {server.url}/a", None]


def test_a_trusted_origin_is_signed_for(mode, server, other_server):
    server.answer(Reply(307, headers={"Location": f"{other_server.url}/b"}))
    trusted = [other_server.url]
    client = mode.client(base_url=server.url, auth=SignsUrl(), trusted_origins=trusted)
    client.request("GET", "/a")
    assert signatures(other_server) == [f"GET {other_server.url}/b"]


def test_it_signs_after_a_key_is_added_to_the_query(mode, server):
    key = auth.ApiKey("secret", query="key")
    for credentials in ([key, SignsUrl()], [SignsUrl(), key]):
        mode.client(base_url=server.url, auth=credentials).request("GET", "/a")
    assert signatures(server) == [f"GET {server.url}/a?key=secret"] * 2


@pytest.mark.parametrize("source", ["json", "path", "iterator", "nothing"])
def test_the_body_that_is_signed_is_the_one_that_is_sent(
    mode, server, tmp_path, source
):
    (tmp_path / "file").write_bytes(b"x" * 600_000)
    body = {
        "json": {"a": 1},
        "path": tmp_path / "file",
        "iterator": iter([b"ab", b"cd"]),
        "nothing": None,
    }[source]
    mode.client(base_url=server.url, auth=SignsBody()).request("PUT", "/", body=body)
    assert bool(server.last.body) == (body is not None)
    assert server.last.headers["X-Hash"] == hashlib.sha256(server.last.body).hexdigest()


class AnswersChallenge(auth.Auth):
    def sign(self, request, context):
        if context.state:
            request.headers["X-Answer"] = context.state

    def refresh(self, request, response, context):
        context.state = response.headers["X-Challenge"][::-1]
        return True


def test_a_challenge_is_answered_even_for_a_write(mode, server):
    server.answer(Reply(401, headers={"X-Challenge": "abc"}), reply({}))
    client = mode.client(base_url=server.url, auth=AnswersChallenge())
    assert client.request("POST", "/", body={"a": 1}).ok
    assert [seen.headers["X-Answer"] for seen in server.requests] == [None, "cba"]
    assert server.last.json == {"a": 1}


def test_a_second_refusal_is_final(mode, server):
    server.answer(Reply(401, headers={"X-Challenge": "abc"}))
    client = mode.client(base_url=server.url, auth=AnswersChallenge())
    assert client.request("GET", "/").status == 401
    assert len(server.requests) == 2


def test_another_origins_challenge_is_not_answered(mode, server, other_server):
    server.answer(Reply(307, headers={"Location": other_server.url}))
    other_server.answer(Reply(401, headers={"X-Challenge": "abc"}))
    client = mode.client(base_url=server.url, auth=AnswersChallenge())
    assert client.request("GET", "/").status == 401
    assert (len(server.requests), len(other_server.requests)) == (1, 1)


def test_a_login_is_retried_and_is_outside_the_limiter_and_the_headers(
    mode, server, other_server
):
    class LogsIn(auth.Auth):
        async def sign(self, request, context):
            response = await context.send(Call.to("POST", other_server.url))
            request.headers["X-Token"] = response.json()["token"]

    other_server.answer(Reply(503), reply({"token": "t"}))
    client = mode.client(
        base_url=server.url,
        auth=LogsIn(),
        headers={"X-Tenant": "a"},
        retry=NO_WAIT,
        rate_limit=RateLimit("1/d", concurrency=1),
    )
    client.request("GET", "/")
    assert server.last.headers["X-Token"] == "t"
    assert [seen.headers["X-Tenant"] for seen in other_server.requests] == [None, None]


def test_what_it_sets_is_masked_without_its_asking(mode, server, caplog):
    class Forgetful(auth.Auth):
        def sign(self, request, context):
            request.headers["X-Proof"] = "Scheme hunter2-header"
            request.set_query("proof", "hunter2-query")
            request.set_cookie("proof", "hunter2-cookie")

    server.answer(Reply(403, b"hunter2-header, hunter2-query and hunter2-cookie"))
    client = mode.client(base_url=server.url, auth=Forgetful(), debug=True)
    with caplog.at_level(logging.DEBUG), pytest.raises(ApiError) as raised:
        client.execute(Call.to("GET", "/"))
    assert "***, *** and ***" in str(raised.value)
    assert "proof=***" in caplog.text
    assert "hunter2" not in caplog.text + repr(raised.value.response.request)


def test_an_error_in_sign_reaches_the_caller_and_frees_the_limiter(mode, server):
    class Broken(auth.Auth):
        def sign(self, request, context):
            raise KeyError("no key")

    limit = RateLimit("100/s", concurrency=1)
    client = mode.client(base_url=server.url, auth=Broken(), rate_limit=limit)
    with pytest.raises(KeyError):
        client.request("GET", "/")
    assert client.with_options(auth=None).request("GET", "/").ok


def test_a_subclass_without_sign_is_refused_at_once():
    class Misspelled(auth.Auth):
        def sing(self, request, context):
            pass

    with pytest.raises(ConfigError, match="<Misspelled> has no sign"):
        Client(auth=Misspelled())


SPEC = """
components:
  securitySchemes:
    sigv4: {type: apiKey, in: header, name: Authorization}
    admin: {type: http, scheme: basic}
security: [{sigv4: []}]
paths:
  /usual: {get: {operationId: usual, tags: [t], responses: {204: {description: ok}}}}
  /open: {get: {operationId: free, tags: [t], security: [], responses: {204: {description: ok}}}}
  /admin: {get: {operationId: admin, tags: [t], security: [{admin: []}], responses: {204: {description: ok}}}}
"""


class SignsForKeys(SignsUrl):
    def supports(self, scheme):
        return scheme.kind == "apiKey"


@pytest.mark.parametrize(
    ("credentials", "signed"),
    [
        (SignsUrl(), ["/usual", "/admin"]),
        ({"sigv4": SignsUrl()}, ["/usual"]),
        (SignsForKeys(), ["/usual"]),
    ],
)
def test_the_specs_security_decides_where_it_goes(
    generate, server, credentials, signed
):
    with generate(SPEC).Client(base_url=server.url, auth=credentials) as client:
        client.t.usual(), client.t.free(), client.t.admin()
    assert [s.path for s in server.requests if s.headers["X-Signature"]] == signed
