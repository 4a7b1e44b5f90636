import asyncio
import threading
import time
import webbrowser
from concurrent.futures import ThreadPoolExecutor

import pytest

from clientsmith_runtime import AsyncClient, Client
from tests.support.oauth2 import Provider, serving


@pytest.fixture(autouse=True)
def no_real_browser(monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda url: False)


@pytest.fixture
def provider():
    provider = Provider()
    with serving(provider.app) as provider.url:
        yield provider


@pytest.fixture
def advance(monkeypatch):
    """Moves the time of day forward, for clients and servers alike."""
    real, skipped = time.time, []
    monkeypatch.setattr(time, "time", lambda: real() + sum(skipped))
    return skipped.append


@pytest.fixture(params=["threads", "tasks"])
def crowd(request):
    """Makes 16 calls at once. Gives each one's status, or its error."""

    def threads(path, **options):
        start = threading.Barrier(16)

        def call():
            start.wait()
            return client.request("GET", path).status

        with Client(**options) as client, ThreadPoolExecutor(16) as pool:
            futures = [pool.submit(call) for _ in range(16)]
            return [future.exception() or future.result() for future in futures]

    async def tasks(path, **options):
        async def call():
            return (await client.request("GET", path)).status

        async with AsyncClient(**options) as client:
            calls = (call() for _ in range(16))
            return await asyncio.gather(*calls, return_exceptions=True)

    if request.param == "threads":
        return threads
    return lambda path, **options: asyncio.run(tasks(path, **options))
