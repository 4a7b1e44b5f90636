"""Running a few jobs at a time, and yielding their results in the jobs' order."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from ..base.drivers import Driver
from ..base.workers import create_workers
from . import Many

Job = Callable[[], Awaitable[tuple[list[Any], "Job | None"]]]
"""An async function that returns some results, and a job for the rest if any is left."""


async def run_in_order(
    driver: Driver, make_job: Callable[[Any], Job], inputs: Many[Any], concurrency: int
) -> AsyncGenerator[Any, None]:
    """Yield the results of a job for each input. No job starts after one has failed."""
    workers = create_workers(driver, concurrency)
    running: deque[Any] = deque()
    try:
        async with aclosing(_make_jobs(make_job, inputs)) as jobs:
            while True:
                while len(running) < concurrency and not workers.has_failed:
                    if (job := await anext(jobs, None)) is None:
                        break
                    running.append(workers.start(job))
                if not running:
                    return
                results, rest = await workers.result(running.popleft())
                if rest:
                    running.appendleft(workers.start(rest))
                for result in results:
                    yield result
    except Exception:
        # A caller that handles the error must find no write still under way.
        await workers.join()
        raise
    finally:
        # This may be a finalizer, in any thread, or Ctrl-C. Neither may wait for a thread.
        await workers.stop()


async def _make_jobs(
    make_job: Callable[[Any], Job], inputs: Many[Any]
) -> AsyncGenerator[Job, None]:
    try:
        if isinstance(inputs, AsyncIterable):
            async for each in inputs:
                yield make_job(each)
        else:
            for each in inputs:
                yield make_job(each)
    except Exception as error:
        yield failing_job(error)


def failing_job(error: Exception) -> Job:
    """Return a job that raises `error` in its turn, after the results before it."""

    async def job() -> Any:
        raise error

    return job
