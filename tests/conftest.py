import asyncio
import gc
import socket

import pytest

from clientsmith_runtime import Async, Sync
from tests.support import clients, releases
from tests.support.modes import Mode
from tests.support.server import Server
from tests.support.shop import SHOP_SPEC


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def other_server():
    """Another origin."""
    with Server() as running:
        yield running


@pytest.fixture(params=["sync", "async"])
def mode(request):
    mode = Mode(request.param == "async")
    yield mode
    mode.close()


@pytest.fixture(scope="session")
def generate(tmp_path_factory):
    def generate(spec, *flags):
        return clients.generate(tmp_path_factory.mktemp("client"), spec, *flags)

    return generate


@pytest.fixture(scope="session", params=releases.RELEASES)
def release(request, tmp_path_factory):
    return releases.unpack(request.param, tmp_path_factory.mktemp(request.param))


class Clock:
    """Time that passes only when the runtime sleeps."""

    def __init__(self):
        self.now, self.sleeps = 1000.0, []

    async def sleep(self, seconds):
        self.sleeps.append(seconds)
        self.now += seconds

    async def sleep_and_yield(self, seconds):
        await self.sleep(seconds)
        await asyncio.sleep(0)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    for driver in (Sync, Async):
        monkeypatch.setattr(driver, "now", lambda _: clock.now)
    monkeypatch.setattr(Sync, "sleep", clock.sleep)
    monkeypatch.setattr(Async, "sleep", clock.sleep_and_yield)
    return clock


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLIENTSMITH_CACHE", str(tmp_path_factory.mktemp("cache")))
        # With one cache for all tests, mypy reads pydantic, httpx and the runtime once.
        patch.setenv("MYPY_CACHE_DIR", str(tmp_path_factory.mktemp("mypy")))
        yield


@pytest.fixture(scope="session")
def shop(generate):
    return generate(SHOP_SPEC)


@pytest.fixture(params=["constructor", "with_options"])
def connect(request, mode, server, shop):
    """Makes a client of `server`, with its options given in each of the two ways."""

    def connect(**options):
        if request.param == "constructor":
            return mode.client(shop, **{"base_url": server.url, **options})
        return mode.client(shop, base_url=server.url).with_options(**options)

    return connect


@pytest.fixture
def refusing():
    """The address of a port of ours that refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


def pytest_collection_finish():
    # Otherwise each full garbage collection walks all the modules and tests again.
    gc.freeze()
