"""The two drivers: everything that blocks or awaits.

The call loop is written once, as coroutines that reach the outside only through a
driver. The async driver awaits for real. The sync driver blocks instead, so under it a
coroutine never suspends, and `run` finishes it in one step with no event loop.
"""

from __future__ import annotations

import inspect
import os
import time
from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Callable,
    Coroutine,
    Generator,
)
from concurrent.futures import CancelledError, Future
from functools import cache
from typing import Any, Protocol, TypeVar

import httpx

from ..errors import ConfigError
from .workers import Tasks, Threads, Workers, stopping

T = TypeVar("T")
CHUNK_SIZE = 256 * 1024


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    coroutine.close()
    raise ConfigError("an async function or iterator needs AsyncClient, not Client")


def iterate(source: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    try:
        while True:
            yield run(source.__anext__())
    except StopAsyncIteration:
        return
    finally:
        if not getattr(source, "ag_running", False):  # as it is after that ConfigError
            run(source.aclose())


class Driver(Protocol):
    transport_class: type[Any]

    def owner(self) -> object:
        """What open connections belong to, and cannot be used outside of."""

    def now(self) -> float: ...

    async def sleep(self, seconds: float) -> None: ...

    async def wait(self, future: Future[T], timeout: float | None = None) -> T: ...

    async def blocking(self, function: Callable[..., T], /, *arguments: Any) -> T: ...

    def workers(self, count: int) -> Workers: ...

    async def shielded(self, work: Coroutine[Any, Any, T]) -> T:
        """Do `work` to its end, even if the caller is cancelled."""

    def content(self, chunks: AsyncGenerator[bytes, None]) -> Any:
        """An upload in the form that this driver's transport takes."""

    async def send(self, transport: Any, request: httpx.Request) -> httpx.Response: ...

    def chunks(self, response: httpx.Response) -> AsyncIterable[bytes]: ...

    async def close(self, closable: Any) -> None: ...


async def invoke(function: Callable[..., Any], /, *arguments: Any) -> Any:
    """Call a function of the user's, which may be sync or async."""
    result = function(*arguments)
    return await result if inspect.isawaitable(result) else result


class Sync:
    transport_class: type[Any] = httpx.HTTPTransport

    def owner(self) -> object:
        return os.getpid()

    def now(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        stop = stopping.get()
        if stop is None:
            time.sleep(seconds)
        elif stop.wait(seconds):
            raise CancelledError

    async def wait(self, future: Future[T], timeout: float | None = None) -> T:
        return future.result(timeout)

    async def blocking(self, function: Callable[..., T], /, *arguments: Any) -> T:
        return function(*arguments)

    def workers(self, count: int) -> Workers:
        return Threads(count, run)

    async def shielded(self, work: Coroutine[Any, Any, T]) -> T:
        return await work

    def content(self, chunks: AsyncGenerator[bytes, None]) -> Any:
        return iterate(chunks)

    async def send(
        self, transport: httpx.BaseTransport, request: httpx.Request
    ) -> httpx.Response:
        return transport.handle_request(request)

    async def chunks(self, response: httpx.Response) -> AsyncIterator[bytes]:
        assert isinstance(response.stream, httpx.SyncByteStream)
        for chunk in response.stream:
            yield chunk

    async def close(self, closable: Any) -> None:
        closable.close()


class Async:
    transport_class: type[Any] = httpx.AsyncHTTPTransport

    def owner(self) -> object:
        return os.getpid(), _asyncio().get_running_loop()

    def now(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await _asyncio().sleep(seconds)

    async def wait(self, future: Future[T], timeout: float | None = None) -> T:
        async with _asyncio().timeout(timeout):
            result: T = await _asyncio().wrap_future(future)
        return result

    async def blocking(self, function: Callable[..., T], /, *arguments: Any) -> T:
        result: T = await _asyncio().to_thread(function, *arguments)
        return result

    def workers(self, count: int) -> Workers:
        return Tasks(_asyncio())

    async def shielded(self, work: Coroutine[Any, Any, T]) -> T:
        result: T = await _asyncio().shield(work)
        return result

    def content(self, chunks: AsyncGenerator[bytes, None]) -> Any:
        return chunks

    async def send(
        self, transport: httpx.AsyncBaseTransport, request: httpx.Request
    ) -> httpx.Response:
        return await transport.handle_async_request(request)

    def chunks(self, response: httpx.Response) -> AsyncIterable[bytes]:
        assert isinstance(response.stream, httpx.AsyncByteStream)
        return response.stream

    async def close(self, closable: Any) -> None:
        await closable.aclose()


@cache
def _asyncio() -> Any:
    import asyncio  # slow to import, and sync users never need it

    return asyncio
