"""The two drivers, which do everything that blocks or awaits.

The call loop is written once, as coroutines that do I/O only through a driver. The async
driver really awaits. The sync driver blocks instead, so under it a coroutine never
suspends, and `run` finishes it in one step with no event loop.
"""

from __future__ import annotations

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
from contextvars import ContextVar
from functools import cache
from inspect import isawaitable
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, cast

import httpx

from ..errors import ConfigError

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
Owner = tuple[int, Any]
"""A process, and an event loop or None."""
CHUNK_SIZE = 256 * 1024
current_workers = ContextVar[Any]("current_workers", default=None)
"""In a worker thread, the workers that it is one of."""
current_deadline = ContextVar[Any]("current_deadline", default=None)
"""In a sync call with the `deadline` option, its `calls.deadline.Deadline`."""


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that uses the sync driver, and return its result."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        result: T = finished.value
        return result
    coroutine.close()
    raise ConfigError("an async function or iterator needs AsyncClient, not Client")


def iterate(source: AsyncGenerator[T, None]) -> Generator[T, None, None]:
    """Turn an async generator that uses the sync driver into a plain one."""
    try:
        while True:
            yield run(source.__anext__())
    except StopAsyncIteration:
        return
    finally:
        # A generator that `run` refused is still running, and cannot be closed.
        if not getattr(source, "ag_running", False):
            run(source.aclose())


async def invoke(function: Callable[..., Any], /, *arguments: Any) -> Any:
    """Call a function of the user's, which may be sync or async."""
    result = function(*arguments)
    return await result if result is not None and isawaitable(result) else result


def is_gone(owner: Owner) -> bool:
    """Return whether a driver's `owner` is another process, or a loop that has closed."""
    process, loop = owner
    return process != os.getpid() or bool(loop and loop.is_closed())


class Driver(Protocol):
    """The clock, the waits and the I/O of either kind of client."""

    is_async: bool
    transport_class: type[Any]

    def owner(self) -> Owner:
        """Identify the process and event loop, outside which a connection is unusable."""

    def now(self) -> float:
        """Return the seconds on a monotonic clock."""
        return time.monotonic()

    def limit_wait(self, seconds: float) -> float:
        """Return how much of a wait to make before asking again, or raise to end the call."""
        return seconds

    async def sleep(self, seconds: float) -> None:
        """Wait, without holding up an event loop."""

    async def wait(self, future: Future[T], timeout: float | None = None) -> T:
        """Wait for a future that any thread may complete, or raise TimeoutError."""

    async def run_blocking(self, function: Callable[..., T], /, *arguments: Any) -> T:
        """Call a function that blocks, in a thread if there is an event loop."""

    async def shield(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work` to its end, even if the caller is cancelled or out of time."""

    def to_stream(self, chunks: AsyncGenerator[bytes, None]) -> Any:
        """Return an upload as the kind of iterator that the transport takes."""

    async def send(self, transport: Any, request: httpx.Request) -> httpx.Response:
        """Send a request, and return when the response's headers have arrived."""

    def chunks(self, response: httpx.Response) -> AsyncIterable[bytes]:
        """Iterate over a response's body, still compressed."""

    async def close(self, closable: Any) -> None:
        """Close a transport or a response."""


class Sync(Driver):
    """The driver of `Client`, which blocks."""

    is_async = False
    transport_class = httpx.HTTPTransport

    def owner(self) -> Owner:
        return os.getpid(), None

    def limit_wait(self, seconds: float) -> float:
        for limit in filter(None, [current_workers.get(), current_deadline.get()]):
            seconds = limit.limit_wait(seconds)
        return seconds

    async def sleep(self, seconds: float) -> None:
        ends_at = time.monotonic() + seconds
        while (left := self.limit_wait(ends_at - time.monotonic())) > 0:
            time.sleep(left)

    async def wait(self, future: Future[T], timeout: float | None = None) -> T:
        return future.result(timeout)

    async def run_blocking(self, function: Callable[..., T], /, *arguments: Any) -> T:
        return function(*arguments)

    async def shield(self, work: Coroutine[Any, Any, T]) -> T:
        deadline = current_deadline.get()
        return await (deadline.shield(work) if deadline else work)

    def to_stream(self, chunks: AsyncGenerator[bytes, None]) -> Any:
        return iterate(chunks)

    async def send(
        self, transport: httpx.BaseTransport, request: httpx.Request
    ) -> httpx.Response:
        # A worker that has been stopped must not start another request.
        self.limit_wait(0)
        if deadline := current_deadline.get():
            return cast(httpx.Response, deadline.send(transport, request))
        return transport.handle_request(request)

    async def chunks(self, response: httpx.Response) -> AsyncIterator[bytes]:
        assert isinstance(response.stream, httpx.SyncByteStream)
        deadline = current_deadline.get()
        for chunk in deadline.read(response.stream) if deadline else response.stream:
            yield chunk

    async def close(self, closable: Any) -> None:
        closable.close()


class Async(Driver):
    """The driver of `AsyncClient`, which awaits on asyncio."""

    is_async = True
    transport_class = httpx.AsyncHTTPTransport

    def owner(self) -> Owner:
        return os.getpid(), load_asyncio().get_running_loop()

    async def sleep(self, seconds: float) -> None:
        await load_asyncio().sleep(seconds)

    async def wait(self, future: Future[T], timeout: float | None = None) -> T:
        async with load_asyncio().timeout(timeout):
            result: T = await load_asyncio().wrap_future(future)
        return result

    async def run_blocking(self, function: Callable[..., T], /, *arguments: Any) -> T:
        result: T = await load_asyncio().to_thread(function, *arguments)
        return result

    async def shield(self, work: Coroutine[Any, Any, T]) -> T:
        task = load_asyncio().ensure_future(work)
        # This keeps asyncio from logging an error whose caller has left.
        task.add_done_callback(lambda _: task.cancelled() or task.exception())
        await load_asyncio().wait([task])
        return cast(T, task.result())

    def to_stream(self, chunks: AsyncGenerator[bytes, None]) -> Any:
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
def load_asyncio() -> Any:
    """Import asyncio, which is slow to load and which sync programs never need."""
    import asyncio

    return asyncio
