import logging

import httpx
import pytest

from clientsmith_runtime import ConfigError, NetworkError, Retry
from clientsmith_runtime.transport.connection import Connection
from tests.support.calls import SECRET, get, whole_story
from tests.support.proxy import running_proxy
from tests.support.server import Reply


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with running_proxy(tmp_path_factory.mktemp("proxy"), f"me:{SECRET}/@") as address:
        yield address


@pytest.fixture
def proxy(address):
    return f"http://me:{SECRET}%2F%40@{address}"


def test_a_given_proxy(connect, server, proxy, caplog):
    caplog.set_level(logging.DEBUG)
    get(connect(proxy=proxy, debug=True))
    assert "proxy.py" in server.last.headers["Via"]
    assert "Proxy-Authorization" not in server.last.headers
    assert SECRET not in caplog.text


def test_a_tunnel(connect, tls_server, trusting, proxy):
    get(connect(proxy=proxy, tls=trusting), tls_server.url)
    assert "Proxy-Authorization" not in tls_server.last.headers


def test_a_bad_certificate_behind_a_proxy(mode, tls_server, proxy):
    with pytest.raises(NetworkError) as caught:
        get(mode.client(proxy=proxy), tls_server.url)
    assert (caught.value.layer, caught.value.attempts) == ("tls", 1)


@pytest.mark.parametrize("name", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_the_environments_proxy(mode, server, proxy, monkeypatch, name):
    monkeypatch.setenv(name, proxy.removeprefix("http://"))
    get(mode.client(), server.url)
    assert "Via" in server.last.headers


def test_each_scheme_has_its_variable(
    mode, server, tls_server, trusting, address, monkeypatch
):
    monkeypatch.setenv("HTTPS_PROXY", address)
    client = mode.client(tls=trusting)
    assert client.request("GET", server.url).status == 204
    with pytest.raises(NetworkError, match="407"):
        get(client, tls_server.url)


@pytest.mark.parametrize("hosts", ["127.0.0.1", "a.test, 127.0.0.1:{port}", "*"])
def test_no_proxy(mode, server, proxy, monkeypatch, hosts):
    monkeypatch.setenv("HTTP_PROXY", proxy)
    monkeypatch.setenv("NO_PROXY", hosts.format(port=server.server_port))
    get(mode.client(), server.url)
    assert "Via" not in server.last.headers


@pytest.mark.parametrize(
    "entry",
    [
        *("a.test", ".a.test", "*.a.test", "A.Test", "test", "x, *", " , a.test:81"),
        *("http://a.test", "https://a.test", "all://*.a.test", "http://a.test:81"),
        *("localhost", "127.0.0.1", "0.0.1", "127.0.0.0/8", "::1", "::2", ""),
    ],
)
def test_no_proxy_exempts_the_hosts_that_httpx_does(monkeypatch, entry):
    monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", entry)
    hosts = ["a.test", "b.a.test", "ba.test", "localhost", "b.localhost"]
    hosts += ["127.0.0.1", "[::1]"]
    origins = [f"http://{host}:{port}" for host in hosts for port in (80, 81)]
    # Nothing is sent: each side only says which way it would take.
    with httpx.Client(verify=False) as client:
        route, plain = client._transport_for_url, client._transport  # noqa: SLF001
        direct = [each for each in origins if route(httpx.URL(each)) is plain]
    assert [each for each in origins if not Connection().proxy_for(each)] == direct


def test_no_proxy_may_have_entries_for_other_programs(mode, server, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy)
    monkeypatch.setenv("NO_PROXY", "<local>,[oops,a:b,127.0.0.1")
    get(mode.client(), server.url)
    assert "Via" not in server.last.headers


def test_the_environment_can_be_ignored(connect, server, proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", proxy)
    get(connect(proxy=False))
    assert "Via" not in server.last.headers


@pytest.mark.parametrize("target", ["server", "tls_server"])
def test_a_wrong_password_is_not_retried(mode, address, request, target, clock):
    server = request.getfixturevalue(target)
    with pytest.raises(NetworkError, match="proxy's user or password") as caught:
        get(mode.client(proxy=f"http://me:not-{SECRET}@{address}"), server.url)
    error = caught.value
    assert (error.layer, error.sent, error.attempts) == ("proxy", False, 1)
    assert SECRET not in whole_story(error)
    assert server.requests == []


@pytest.mark.parametrize(("status", "attempts"), [(407, 1), (503, 3)])
@pytest.mark.parametrize("setting", ["proxy", "transport"])
def test_a_refused_tunnel_is_final_only_for_a_407(
    mode, server, tls_server, clock, setting, status, attempts
):
    server.answer(Reply(status))  # It stands in for the proxy.
    options = {"proxy": server.url}
    if setting == "transport":
        transport = httpx.AsyncHTTPTransport if mode.is_async else httpx.HTTPTransport
        options = {"transport": transport(**options)}
    with pytest.raises(NetworkError, match=f"proxy error: {status}") as caught:
        get(mode.client(retry=Retry(2), **options), tls_server.url)
    error = caught.value
    assert (error.layer, error.sent, error.attempts) == ("proxy", False, attempts)
    assert [seen.method for seen in server.requests] == ["CONNECT"] * attempts


@pytest.mark.parametrize("target", ["server", "tls_server"])
def test_a_proxy_that_is_down(mode, refusing, request, target, clock):
    client = mode.client(proxy=f"http://{refusing}", retry=Retry(1))
    with pytest.raises(NetworkError) as caught:
        get(client, request.getfixturevalue(target).url)
    assert (caught.value.layer, caught.value.attempts) == ("proxy", 2)


@pytest.mark.parametrize(
    "url", ["http://me:{}/x@host:1", "http://me:12#{}@host", "ftp://me:{}@host", ""]
)
def test_a_proxy_url_that_cannot_be_read(mode, url):
    with pytest.raises(ConfigError, match="proxy must be a URL") as caught:
        mode.client(proxy=url.format(SECRET))
    assert SECRET not in whole_story(caught.value)


def test_a_bad_variable_is_named(mode, server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://")
    with pytest.raises(ConfigError, match="HTTP_PROXY must be a URL"):
        get(mode.client(), server.url)
