"""Running jobs side by side: in threads for the sync driver, in tasks for the async."""

from __future__ import annotations

import contextvars
import threading
from collections.abc import Callable, Coroutine
from typing import Any

stopping = contextvars.ContextVar[threading.Event | None]("stopping", default=None)
"""In a worker thread: set when nobody wants its result any more."""


def is_stopping() -> bool:
    event = stopping.get()
    return event is not None and event.is_set()


class Workers:
    has_failed = False

    def start(self, job: Callable[[], Any]) -> Any:
        raise NotImplementedError

    async def result(self, handle: Any) -> Any:
        raise NotImplementedError

    async def stop(self) -> None:
        """Returns once nothing runs any more."""

    async def _watched(self, job: Callable[[], Any]) -> Any:
        try:
            return await job()
        except BaseException:
            self.has_failed = True
            raise


class Threads(Workers):
    def __init__(
        self, count: int, run: Callable[[Coroutine[Any, Any, Any]], Any]
    ) -> None:
        from concurrent.futures import ThreadPoolExecutor

        self._executor = ThreadPoolExecutor(count, "clientsmith")
        self._run, self._stopping = run, threading.Event()

    def start(self, job: Callable[[], Any]) -> Any:
        context = contextvars.copy_context()
        context.run(stopping.set, self._stopping)
        return self._executor.submit(context.run, lambda: self._run(self._watched(job)))

    async def result(self, handle: Any) -> Any:
        return handle.result()

    async def stop(self) -> None:
        self._stopping.set()
        self._executor.shutdown(cancel_futures=True)


class Tasks(Workers):
    def __init__(self, asyncio: Any) -> None:
        self._asyncio = asyncio
        self._tasks: set[Any] = set()

    def start(self, job: Callable[[], Any]) -> Any:
        task = self._asyncio.ensure_future(self._watched(job))
        self._tasks.add(task)
        return task

    async def result(self, handle: Any) -> Any:
        result = await handle
        self._tasks.discard(handle)
        return result

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await self._asyncio.gather(*self._tasks, return_exceptions=True)
