"""Running jobs side by side: in threads for the sync driver, in tasks for the async."""

from __future__ import annotations

import contextvars
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from .drivers import Driver, load_asyncio, run, stop_signal


def is_stopping() -> bool:
    """Return whether this is a worker thread whose result is no longer wanted."""
    event = stop_signal.get()
    return event is not None and event.is_set()


class Workers(ABC):
    """Runs jobs, which are async functions without arguments."""

    has_failed = False
    """Whether any job has raised."""

    @abstractmethod
    def start(self, job: Callable[[], Any]) -> Any:
        """Start a job, and return a handle for `result`."""

    @abstractmethod
    async def result(self, handle: Any) -> Any:
        """Wait for a job, and return its result or raise its error."""

    @abstractmethod
    async def stop(self) -> None:
        """Cancel all jobs, and return once none is running."""

    async def _run(self, job: Callable[[], Any]) -> Any:
        try:
            return await job()
        except BaseException:
            self.has_failed = True
            raise


def create_workers(driver: Driver, count: int) -> Workers:
    """Return the kind of workers that suits the driver, for `count` jobs at once."""
    return _Tasks() if driver.is_async else _Threads(count)


class _Threads(Workers):
    def __init__(self, count: int) -> None:
        self._executor = ThreadPoolExecutor(count, "clientsmith")
        self._stop_signal = threading.Event()

    def start(self, job: Callable[[], Any]) -> Any:
        context = contextvars.copy_context()
        context.run(stop_signal.set, self._stop_signal)
        return self._executor.submit(context.run, lambda: run(self._run(job)))

    async def result(self, handle: Any) -> Any:
        return handle.result()

    async def stop(self) -> None:
        self._stop_signal.set()
        self._executor.shutdown(cancel_futures=True)


class _Tasks(Workers):
    def __init__(self) -> None:
        self._tasks: set[Any] = set()

    def start(self, job: Callable[[], Any]) -> Any:
        task = load_asyncio().ensure_future(self._run(job))
        self._tasks.add(task)
        return task

    async def result(self, handle: Any) -> Any:
        result = await handle
        self._tasks.discard(handle)
        return result

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await load_asyncio().gather(*self._tasks, return_exceptions=True)
