"""Running jobs side by side: in threads for the sync driver, in tasks for the async."""

from __future__ import annotations

import atexit
import contextvars
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from ..errors import ConfigError
from .drivers import Driver, current_workers, load_asyncio, run

POLL_SECONDS = 0.1
"""How often a wait checks that it still has a purpose."""
# This lets a request that is under way, such as for a new refresh token, come to its end.
_EXIT_GRACE_SECONDS = 5
_running: dict[threading.Thread, _Threads] = {}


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
    def cancel(self) -> None:
        """Tell all jobs to stop, from any thread, and return at once."""

    async def stop(self) -> None:
        """Cancel all jobs. This blocks no thread, so a finalizer may call it."""
        self.cancel()

    async def join(self) -> None:
        """Cancel all jobs, and return once none is running."""
        await self.stop()

    async def _run(self, job: Callable[[], Any]) -> Any:
        try:
            return await job()
        except BaseException:
            self.has_failed = True
            raise


def create_workers(driver: Driver, count: int) -> Workers:
    """Return the kind of workers that suits the driver, for `count` jobs at once."""
    return _Tasks() if driver.is_async else _Threads(driver, count)


async def run_in_thread(driver: Driver, job: Callable[[], Any]) -> Any:
    """Run a job in a thread, where it goes on if the sync driver gives up waiting."""
    threads = _Threads(driver, 1)
    try:
        handle = threads.start(job)
    finally:
        threads.end_when_idle()
    return await threads.result(handle)


def blocked_threads(driver: Driver) -> set[int]:
    """Return the threads that cannot run while the caller waits."""
    if driver.is_async:
        return set()
    waiting = (workers.waiting_thread for workers in _enclosing_workers())
    return {threading.get_ident(), *filter(None, waiting)}


def _enclosing_workers() -> list[_Threads]:
    workers = current_workers.get()
    return [workers, *workers.enclosing] if workers else []


class _Threads(Workers):
    """Daemon threads and queues, which take no lock that a finalizer could find held.

    An executor's threads would also keep the program from exiting until their retries end.
    """

    is_stopped = False
    waiting_thread: int | None = None
    """The thread that is waiting for a result, if one is."""

    def __init__(self, driver: Driver, count: int) -> None:
        self._driver, self._count, self._process = driver, count, os.getpid()
        self._jobs: SimpleQueue[Any] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self.enclosing = _enclosing_workers()

    def start(self, job: Callable[[], Any]) -> Any:
        context, outcome = contextvars.copy_context(), SimpleQueue[Any]()
        context.run(current_workers.set, self)
        self._jobs.put((context, job, outcome))
        if len(self._threads) < self._count:
            name = f"clientsmith_{len(self._threads)}"
            thread = threading.Thread(target=self._work, name=name, daemon=True)
            thread.start()
            self._threads.append(thread)
        return outcome

    def _work(self) -> None:
        _running[threading.current_thread()] = self
        while (task := self._jobs.get()) and not self.is_stopped:
            context, job, outcome = task
            try:
                outcome.put((context.run(run, self._run(job)), None))
            except BaseException as error:
                outcome.put((None, error))
        self.end_when_idle()
        del _running[threading.current_thread()]

    async def result(self, handle: Any) -> Any:
        self.waiting_thread, outcome = threading.get_ident(), None
        try:
            while not outcome:
                if self._process != os.getpid():
                    raise ConfigError("a map cannot go on in a forked process")
                with suppress(Empty):
                    outcome = handle.get(timeout=self._driver.limit_wait(POLL_SECONDS))
        finally:
            self.waiting_thread = None
        result, error = outcome
        if error is not None:
            raise error
        return result

    def end_when_idle(self) -> None:
        """Let the threads end after the jobs so far. Each passes this on to the next."""
        self._jobs.put(None)

    def cancel(self) -> None:
        self.is_stopped = True
        self.end_when_idle()

    async def join(self) -> None:
        await self.stop()
        for thread in self._threads:
            thread.join()

    def limit_wait(self, seconds: float) -> float:
        """In a worker, return how long to wait before asking again, or raise to stop."""
        if any(workers.is_stopped for workers in [self, *self.enclosing]):
            raise CancelledError
        return min(seconds, POLL_SECONDS)


@atexit.register
def _stop_at_exit() -> None:
    running, ends_at = _running.copy(), time.monotonic() + _EXIT_GRACE_SECONDS
    for workers in running.values():
        workers.cancel()
    for thread in running:
        thread.join(max(ends_at - time.monotonic(), 0))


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

    def cancel(self) -> None:
        for task in self._tasks.copy():
            # A loop that has closed runs no task any more.
            with suppress(RuntimeError):
                task.get_loop().call_soon_threadsafe(task.cancel)

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await load_asyncio().gather(*self._tasks, return_exceptions=True)
