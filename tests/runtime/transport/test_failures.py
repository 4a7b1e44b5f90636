import socket
import ssl

import pytest

from clientsmith_runtime import (
    Call,
    Hooks,
    NetworkError,
    Timeout,
)
from tests.support.calls import get
from tests.support.relay import Relay
from tests.support.server import HANG_UP, Reply


def failure_of(client, url="/"):
    with pytest.raises(NetworkError) as caught:
        get(client.with_options(retry=None), url)
    return caught.value.layer, caught.value.sent


def test_an_unknown_name(mode, server, monkeypatch):
    def unknown(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert failure_of(mode.client(), "http://api.invalid") == ("dns", False)
    behind_proxy = mode.client(proxy="http://proxy.invalid")
    assert failure_of(behind_proxy, server.url) == ("proxy", False)


def test_a_refused_connection(mode, refusing):
    assert failure_of(mode.client(), f"http://{refusing}") == ("connect", False)


@pytest.mark.parametrize("answer", [HANG_UP, Reply(200, b"abcdef", cut_after=2)])
@pytest.mark.parametrize("target", ["server", "tls_server"])
def test_a_broken_transfer(mode, request, trusting, target, answer):
    server = request.getfixturevalue(target)
    server.answer(answer)
    assert failure_of(mode.client(tls=trusting), server.url) == ("transfer", True)


@pytest.mark.parametrize("version", ["TLSv1_2", "TLSv1_3"])
@pytest.mark.parametrize(("receiver", "arrivals"), [("client", 3), ("server", 2)])
def test_a_damaged_tls_record_is_retried(
    mode, tls_server, trusting, clock, version, receiver, arrivals
):
    tls_server.context.maximum_version = ssl.TLSVersion[version]
    retries = []
    with Relay(tls_server) as relay:
        hooks = Hooks(retry=retries.append)
        client = mode.client(base_url=relay.url, tls=trusting, hooks=hooks)
        get(client)  # After this, the handshake is over and the connection is kept.
        relay.damage_next_bytes_to(receiver)
        assert client.request("GET", "/").status == 204
    [error] = [event.error for event in retries]
    assert (error.layer, error.sent) == ("transfer", True)
    # A connection that merely closed would be retried too, and would prove nothing.
    assert "[SSL" in str(error)
    assert len(tls_server.requests) == arrivals


def test_timeouts(connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        reading = connect(timeout=Timeout(read=0.02))
        assert failure_of(reading, f"http://{address}") == ("timeout", True)
        shaking_hands = connect(timeout=Timeout(connect=0.02))
        assert failure_of(shaking_hands, f"https://{address}") == ("timeout", False)


def test_a_full_pool_times_out(connect, server):
    server.answer(Reply(200, b"data"))
    client = connect(pool_size=1, timeout=Timeout(pool=0.02))
    with client.open_stream(Call.to("GET", "/")):
        assert failure_of(client) == ("timeout", False)
    assert client.request("GET", "/").content == b"data"
