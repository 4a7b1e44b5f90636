"""The `deadline` option, which ends a call wherever it is waiting.

An async call is cancelled. A sync call cannot be, so each of its waits asks
`current_deadline` how long it may take, and raises once no time is left.
"""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator
from typing import Any, TypeVar

import httpx

from ..base.drivers import Driver, current_deadline, load_asyncio
from ..base.workers import run_in_thread

T = TypeVar("T")
# httpcore gives each part of one write the whole timeout, so writes are kept short.
_WRITE_SIZE = 16 * 1024


class DeadlinePassed(BaseException):
    """Unwinds a call as a cancellation does, so that no retry loop on the way catches it."""

    def __init__(self, deadline: Deadline, why: str = "has passed") -> None:
        super().__init__(f"the deadline of {deadline.seconds:g} s {why}")
        self.deadline = deadline


class Deadline:
    """The time by which one call must end. It runs from when it is made."""

    def __init__(self, driver: Driver, seconds: float) -> None:
        self._driver, self.seconds = driver, seconds
        self._ends_at = driver.now() + seconds
        self._outer: Deadline | None = current_deadline.get()
        """That of a sync call whose hook or credential is making this one."""

    async def bound(
        self,
        work: Callable[[], Awaitable[T]],
        fail: Callable[[str], Awaitable[Exception]],
    ) -> T:
        """Return the result of `work`, or raise the error that `fail` makes of a reason."""
        try:
            return await (self._cancel if self._driver.is_async else self._limit)(work)
        except DeadlinePassed as passed:
            if passed.deadline is not self:
                raise
            reason, cause = str(passed), passed.__cause__
        raise await fail(reason) from cause

    async def _cancel(self, work: Callable[[], Awaitable[T]]) -> T:
        try:
            async with load_asyncio().timeout(self._time_left()) as timeout:
                return await work()
        except TimeoutError:
            if not timeout.expired():
                raise
        raise DeadlinePassed(self)

    async def _limit(self, work: Callable[[], Awaitable[T]]) -> T:
        self._time_left()
        before = current_deadline.get()
        try:
            # This is inside the `try`, or Ctrl-C could leave it set for all later calls.
            current_deadline.set(self)
            return await work()
        finally:
            current_deadline.set(before)

    def _time_left(self) -> float:
        if (left := self._ends_at - self._driver.now()) <= 0:
            raise DeadlinePassed(self)
        return left

    def check_retry(self, delay: float, error: Exception) -> None:
        """End the call now, if its next attempt could start only after the deadline."""
        if self._driver.now() + delay >= self._ends_at:
            why = (
                f"leaves no time to wait {round(delay, 2):g} s and retry after: {error}"
            )
            raise DeadlinePassed(self, why) from error

    # The sync driver calls the rest.

    def limit_wait(self, seconds: float | None) -> float:
        """Return how much of a wait fits, or raise if no time is left."""
        left = min(self._time_left(), math.inf if seconds is None else seconds)
        return self._outer.limit_wait(left) if self._outer else left

    async def shield(self, work: Coroutine[Any, Any, T]) -> T:
        """Run `work` in a thread, where it goes on to its end after the deadline."""

        async def without_deadline() -> T:
            current_deadline.set(None)
            return await work

        result: T = await run_in_thread(self._driver, without_deadline)
        return result

    def send(
        self, transport: httpx.BaseTransport, request: httpx.Request
    ) -> httpx.Response:
        """Send a request on a socket whose every read and write keeps to the deadline."""
        extensions = request.extensions
        other_trace, timeouts = extensions.get("trace"), extensions["timeout"]

        def trace(event: str, details: dict[str, Any]) -> None:
            if event.endswith(("connect_tcp.complete", "start_tls.complete")):
                _limit_stream(details["return_value"])
            if other_trace:
                other_trace(event, details)

        _limit_stream(extensions["clientsmith.stream"])
        extensions["trace"] = trace
        extensions["timeout"] = {k: self.limit_wait(v) for k, v in timeouts.items()}
        try:
            response = transport.handle_request(request)
        except httpx.TransportError:
            self.limit_wait(0)
            raise
        _limit_stream(response.extensions.get("network_stream"))
        return response

    def read(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """Yield a body's chunks for as long as there is time."""
        try:
            for chunk in chunks:
                self.limit_wait(0)
                yield chunk
        except httpx.TransportError:
            self.limit_wait(0)
            raise


def _limit_stream(stream: Any) -> None:
    """Make an httpcore stream shorten its timeouts for the deadline of whoever uses it.

    httpcore reads its timeouts once for a whole response, so a drip would outlast them.
    """
    if stream is None or "read" in vars(stream):
        return
    read, write, start_tls = stream.read, stream.write, stream.start_tls

    def limit(timeout: float | None) -> float | None:
        deadline: Deadline | None = current_deadline.get()
        return deadline.limit_wait(timeout) if deadline else timeout

    def write_in_parts(buffer: bytes, timeout: float | None = None) -> None:
        for start in range(0, len(buffer), _WRITE_SIZE):
            write(buffer[start : start + _WRITE_SIZE], limit(timeout))

    stream.read = lambda max_bytes, timeout=None: read(max_bytes, limit(timeout))
    stream.write = write_in_parts
    stream.start_tls = lambda ssl_context, server_hostname=None, timeout=None: (
        start_tls(ssl_context, server_hostname, limit(timeout))
    )
