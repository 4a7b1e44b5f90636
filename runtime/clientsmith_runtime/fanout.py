"""Many calls at once, with their results in order."""

from __future__ import annotations

from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Callable, Iterable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from .base.checks import check_number
from .base.counts import increment
from .base.workers import create_workers, is_stopping
from .calls.exchange import result_of
from .calls.session import Session
from .errors import ArgumentError, ClientsmithError
from .operations import Call, Result
from .paging.pagers import plan_for
from .paging.protocol import Style
from .paging.walk import Walk

Input = TypeVar("Input")
Many = Iterable[Input] | AsyncIterable[Input]
# A piece of work: it gives some results, and the work that is left of it, if any.
Job = Callable[[], Awaitable[tuple[list[Any], "Job | None"]]]
# How far a paged call may run ahead of its turn. This bounds the memory.
_PAGES_AHEAD = 10


@dataclass(frozen=True)
class Outcome(Generic[Input, Result]):
    input: Input
    result: Result | None = None
    error: ClientsmithError | None = None


def in_order(
    session: Session, start: Callable[[Any], Job], inputs: Many[Any], concurrency: int
) -> AsyncGenerator[Any, None]:
    check_number("concurrency", concurrency, least=1, whole=True)
    return _in_order(session, start, inputs, concurrency)


async def _in_order(
    session: Session, start: Callable[[Any], Job], inputs: Many[Any], concurrency: int
) -> AsyncGenerator[Any, None]:
    workers = create_workers(session.driver, concurrency)
    running: deque[Any] = deque()
    try:
        async with aclosing(_jobs(start, inputs)) as jobs:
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
    finally:
        await workers.stop()


async def _jobs(
    start: Callable[[Any], Job], inputs: Many[Any]
) -> AsyncGenerator[Job, None]:
    try:
        if isinstance(inputs, AsyncIterable):
            async for each in inputs:
                yield start(each)
        else:
            for each in inputs:
                yield start(each)
    except Exception as error:  # in its turn, after the results of the calls before it
        yield partial(_fail, error)


async def _fail(error: Exception) -> Any:
    raise error


def _checked(call: Any) -> Call[Any, Any, Any, Any]:
    if not isinstance(call, Call):
        raise ArgumentError(
            "map takes calls: import the endpoint from its module, as in"
            " `from petstore.api.pets.get_pet import get_pet`, and call that"
        )
    return call


def _is_skipped(session: Session, error: ClientsmithError) -> bool:
    increment(session.counts, "skips", error.skipped)
    return error.skipped


def one_result(session: Session, call: Any) -> Job:
    async def job() -> tuple[list[Any], None]:
        try:
            return [await result_of(session, _checked(call))], None
        except ClientsmithError as error:
            if not _is_skipped(session, error):
                raise
            return [], None

    return job


def one_outcome(session: Session, make: Callable[[Any], Any], given: Any) -> Job:
    call = _checked(make(given))

    async def job() -> tuple[list[Any], None]:
        try:
            return [Outcome(given, await result_of(session, call))], None
        except ClientsmithError as error:
            _is_skipped(session, error)
            return [Outcome(given, error=error)], None

    return job


def all_items(session: Session, style: Style | None, call: Any) -> Job:
    walk = Walk(session, plan_for(_checked(call), style))
    start = walk.position

    async def job() -> tuple[list[Any], Job | None]:
        items: list[Any] = []
        try:
            for _ in range(_PAGES_AHEAD):
                if is_stopping() or (page := await walk.page()) is None:
                    return items, None
                items += page.items
        except ClientsmithError as error:
            # To skip half-way would pass off a part of the items as all of them.
            if walk.position is start and _is_skipped(session, error):
                return [], None
            if not items:
                raise
            return items, partial(_fail, error)
        return items, job

    return job
