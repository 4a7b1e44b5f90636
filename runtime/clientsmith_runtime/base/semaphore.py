"""A semaphore that threads and tasks, of any event loop, can share."""

import threading
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import asynccontextmanager
from typing import Any

from .drivers import Driver


class Semaphore:
    """Lets `size` callers in at once, in the order that they came."""

    def __init__(self, size: int = 1) -> None:
        self._size = self._free = size
        self._waiters: deque[Future[None]] = deque()
        self._lock = threading.Lock()

    async def acquire(self, driver: Driver, timeout: float | None = None) -> None:
        """Wait for a free slot, or raise TimeoutError."""
        with self._lock:
            if self._free:
                self._free -= 1
                return
            waiter: Future[None] = Future()
            self._waiters.append(waiter)
        try:
            await driver.wait(waiter, timeout)
        except BaseException:
            # The slot may have been handed over just as the wait was given up.
            if not waiter.cancel():
                self.release()
            raise

    def release(self) -> None:
        """Hand the slot to the caller that has waited longest, or free it."""
        with self._lock:
            while self._waiters:
                waiter = self._waiters.popleft()
                if waiter.set_running_or_notify_cancel():
                    break
            else:
                self._free += 1
                return
        waiter.set_result(None)

    @asynccontextmanager
    async def hold(self, driver: Driver) -> AsyncIterator[None]:
        """Hold a slot for the length of an `async with` block."""
        await self.acquire(driver)
        try:
            yield
        finally:
            self.release()

    def __reduce__(self) -> tuple[Any, ...]:
        return Semaphore, (self._size,)
