import logging
import subprocess
import sys

import httpx
import pytest

from clientsmith_runtime import (
    ApiError,
    Call,
    ClientsmithError,
    Retry,
    auth,
)
from tests.support.calls import SECRET, get, recording, whole_story
from tests.support.server import HANG_UP, Reply, reply
from tests.support.tls import Http2Server, server_context


def test_the_debug_log(connect, server, caplog, clock):
    server.answer(Reply(503), reply({}, headers={"X-Request-Id": "r1"}))
    get(connect(debug=True, retry=Retry(delays=[2])), "/pets?limit=2")
    lines = [r.message for r in caplog.records if r.name == "clientsmith"]
    url = f"{server.url}/pets?limit=2"
    assert [line.partition(" {")[0] for line in lines] == [
        f"> GET {url}",
        f"< 503 {url} (0 bytes)",
        f"GET {server.url}/pets: 503 Service Unavailable; trying again in 2.0 s",
        f"> GET {url}",
        f"< 200 {url} (2 bytes)",
    ]
    assert "'x-request-id': 'r1'" in lines[-1]


def test_requests_are_logged_only_when_asked(mode, server, caplog):
    caplog.set_level(logging.DEBUG)
    client = mode.client(base_url=server.url)
    client.with_options(debug=True)
    get(client)
    assert [r for r in caplog.records if r.name == "clientsmith"] == []


def test_the_debug_log_needs_no_setup(server):
    program = "import sys, clientsmith_runtime as r\n"
    program += "r.Client(debug=True).request('GET', sys.argv[1])"
    command = [sys.executable, "-c", program, server.url]
    assert "< 204" in subprocess.run(command, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    "credential",
    [
        {"auth": auth.Bearer(SECRET)},
        {"auth": auth.ApiKey(SECRET, header="X-RateLimit-Pass")},
        {"auth": auth.ApiKey(SECRET, query="k")},
        {"auth": auth.ApiKey(SECRET, cookie="k")},
        {"headers": {"X-Auth": f"Token {SECRET}"}},
        {"query": {"token": SECRET}},
        {"cookies": {"c": SECRET}},
    ],
)
@pytest.mark.parametrize(
    "last",
    [
        reply({"error": f"no such key: {SECRET}"}, 400),
        Reply(200, headers={f"Broken {SECRET}": "header"}),
    ],
)
def test_no_secret_is_shown(mode, server, caplog, clock, credential, last):
    caplog.set_level(logging.DEBUG)
    echo = {"Location": f"/new?x={SECRET}", "Set-Cookie": f"s={SECRET}", "ETag": SECRET}
    server.answer(HANG_UP, Reply(302, headers=echo), reply(SECRET, 503), last)
    seen = []
    options = {"debug": True, "hooks": recording(mode, seen), **credential}
    client = mode.client(base_url=server.url, **options)
    with pytest.raises(ClientsmithError) as caught:
        get(client)
    assert "connect_tcp" in caplog.text
    assert SECRET not in f"{caplog.text} {seen} {client} {whole_story(caught.value)}"


def test_http2_logs_no_secret(mode, authority, trusting, caplog):
    caplog.set_level(logging.DEBUG)
    with Http2Server(server_context(authority.issue_cert("127.0.0.1"))) as server:
        options = {"tls": trusting, "http2": True, "auth": auth.Bearer(SECRET)}
        client = mode.client(base_url=server.url, debug=True, **options)
        get(client)
        list(client.open_stream(Call.to("GET", "/")))
    ours = [r for r in caplog.records if "process_request" not in r.threadName]
    assert any(SECRET in r.message for r in caplog.records)  # the server's own hpack
    assert not any(SECRET in r.message or "hpack" in r.name for r in ours)


def test_a_transport_of_ones_own_logs_no_secret(mode, server, caplog):
    caplog.set_level(logging.DEBUG)
    server.answer(Reply(204, headers={"Set-Cookie": SECRET, "Connection": "close"}))
    transport = httpx.AsyncHTTPTransport() if mode.is_async else httpx.HTTPTransport()
    get(mode.client(transport=transport), server.url)
    assert SECRET not in caplog.text
    httpx.get(server.url)
    assert SECRET in caplog.text  # others' records are left alone


def test_a_short_cookie_does_not_garble_messages(mode, server):
    server.answer(Reply(404))
    with pytest.raises(ApiError, match=server.url):
        get(mode.client(base_url=server.url, cookies={"consent": "1"}))


@pytest.mark.parametrize(
    "body",
    [
        b'{"token": "Bearer hidden", "why": "shown"}',
        b'{"password": "a \\" hidden b", "why": "shown"}',
        b'<login password="a hidden b" why="shown"/>',
        b"next=/in?token=hidden&why=shown",
    ],
)
def test_a_secret_field_of_an_error_body_is_masked_whole(mode, server, body):
    server.answer(Reply(400, body))
    with pytest.raises(ApiError, match="shown") as caught:
        get(mode.client(base_url=server.url))
    assert "hidden" not in str(caught.value)


def test_a_secret_server_variable_is_masked(generate, mode, server, caplog):
    place = {"url": server.url + "/bot{token}", "variables": {"token": {"default": ""}}}
    package = generate({"servers": [place], "paths": {}})
    options = {"server_variables": {"token": SECRET}, "debug": True}
    server.answer(Reply(400))
    client = mode.client(package, **options)
    with pytest.raises(ApiError) as caught:
        get(client)
    assert server.last.path == f"/bot{SECRET}/"
    with package.Client(**options) as plain:
        assert SECRET not in f"{caught.value} {caplog.text} {plain!r}"
