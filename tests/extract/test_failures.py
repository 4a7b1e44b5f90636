import socket

import pytest

from clientsmith.extract import CallFailed, Each, Job, call, extract
from clientsmith_runtime import SKIP, Client, RateLimit, auth
from tests.extract.support import lines, write_lines
from tests.live.servers import free_port
from tests.support.clients import cli
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("answer", "layer"),
    [
        (Reply(401), "auth"),
        (Reply(403), "auth"),
        (Reply(503), "status"),
        (Reply(200, b"<html>Log in", {"Content-Type": "text/html"}), "reply"),
    ],
)
def test_a_failure_names_its_layer(run, any_pets, server, answer, layer):
    server.answer(answer)
    result = run("call", "pets.list_pets", code=1, client=any_pets)
    assert f"Error: {layer} failure" in result.stderr
    assert len(server.requests) == 1


def test_a_network_failure_names_its_layer(server):
    urls = {
        "connect": f"http://127.0.0.1:{free_port()}",
        "tls": server.url.replace("http", "https"),
    }
    for layer, url in urls.items():
        result = cli("call", "GET", url, "--timeout", "5")
        assert (result.exit_code, f"{layer} failure" in result.stderr) == (1, True)


def test_a_missing_credential_is_named(run, server, monkeypatch):
    server.answer(Reply(401))
    assert "such as CLIENTSMITH_TOKEN" in run("call", "GET", "/x", code=1).stderr
    monkeypatch.setenv("CLIENTSMITH_TOKEN", "s3cret")
    assert "no credential" not in run("call", "GET", "/x", code=1).stderr


def test_an_unknown_host_is_a_dns_failure(server, monkeypatch):
    def refuse(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    result = cli("call", "GET", server.url)
    assert (result.exit_code, "Error: dns failure" in result.stderr) == (1, True)


@pytest.mark.parametrize("scheme", ["http", "https"])
@pytest.mark.parametrize("is_up", [True, False])
def test_a_proxy_failure(server, other_server, monkeypatch, scheme, is_up):
    other_server.answer(Reply(407))
    port = other_server.server_port if is_up else free_port()
    monkeypatch.setenv(f"{scheme}_proxy", f"http://ann:s3cret@127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "")
    result = cli("call", "GET", server.url.replace("http", scheme))
    assert (result.exit_code, "Error: proxy failure" in result.stderr) == (1, True)
    assert "s3cret" not in result.output
    assert not server.requests


@pytest.mark.parametrize("holds", ["quota", "token"])
def test_losing_redis_is_not_ignored(server, tmp_path, holds):
    url = f"redis://127.0.0.1:{free_port()}"
    if holds == "quota":
        options = {"rate_limit": RateLimit("9/s", redis=url, name="pets")}
    else:
        store = auth.RedisTokenStore(url)
        options = {"auth": auth.Login("/in", token_path="t", store=store)}
    job = Job("GET /{n}", each=Each(write_lines(tmp_path / "in.jsonl", [{"n": 1}] * 3)))
    with Client(base_url=server.url, **options) as client:
        with pytest.raises(CallFailed, match="line 1: redis failure"):
            call(client, job, on_failure="ignore")
        with pytest.raises(CallFailed, match="line 1: redis failure"):
            extract(client, job, "x.jsonl", on_failure="ignore")
    assert not server.requests


def test_a_rate_limit_does_not_replace_a_shared_quota(run, server, tmp_path):
    (tmp_path / "shared_settings.py").write_text(
        "from clientsmith_runtime import Client, RateLimit\n"
        f"limit = RateLimit('1/s', redis='redis://127.0.0.1:{free_port()}', name='a')\n"
        "def client(): return Client(rate_limit=limit)\n"
    )
    flags = ["--client", "shared_settings:client", "--rate-limit", "9/s"]
    assert "Redis" in run("call", "GET", "/x", *flags, code=2).stderr
    assert not server.requests


def test_an_expired_token_is_not_ignored(run, server, tmp_path):
    server.answer(reply([1]), Reply(401), Reply(403))
    flags = ["GET", "/x", "--to", "x.jsonl", "--overwrite", "--on-failure", "ignore"]
    run("extract", *flags)
    assert "auth failure" in run("extract", *flags, code=1).stderr
    assert lines(tmp_path / "x.jsonl") == [1]
    assert "1 skip" in run("extract", *flags).stderr


def test_retry_keeps_the_clients_own_routes(server):
    server.answer(Reply(404))
    with Client(base_url=server.url, routes={"default": SKIP}) as client:
        summary = call(client, "GET /x", on_failure="retry")
    assert (summary.requests, summary.skips) == (1, 1)


def test_a_key_in_the_url_is_not_echoed(run, server, tmp_path):
    server.answer(Reply(403, b"s3cret may not"))
    flags = ["--on-failure", "ignore", "--errors", "e.jsonl"]
    result = run("call", "GET", "/x?api_key=s3cret", *flags)
    assert lines(tmp_path / "e.jsonl")[0]["body"] == "*** may not"
    assert "s3cret" not in result.output + (tmp_path / "e.jsonl").read_text()
