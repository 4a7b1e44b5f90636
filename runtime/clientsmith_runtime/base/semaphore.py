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
        self._waiting: deque[Future[None]] = deque()
        self._lock = threading.Lock()

    async def enter(self, driver: Driver, timeout: float | None = None) -> None:
        with self._lock:
            if self._free:
                self._free -= 1
                return
            turn: Future[None] = Future()
            self._waiting.append(turn)
        try:
            await driver.wait(turn, timeout)
        except BaseException:
            if not turn.cancel():  # the turn came just as the wait was given up
                self.leave()
            raise

    def leave(self) -> None:
        with self._lock:
            while self._waiting:
                turn = self._waiting.popleft()
                if turn.set_running_or_notify_cancel():
                    break
            else:
                self._free += 1
                return
        turn.set_result(None)

    @asynccontextmanager
    async def held(self, driver: Driver) -> AsyncIterator[None]:
        await self.enter(driver)
        try:
            yield
        finally:
            self.leave()

    def __reduce__(self) -> tuple[Any, ...]:
        return Semaphore, (self._size,)
