"""The jobs behind a client's `map`, `map_items` and `map_outcomes`."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable
from functools import partial
from typing import Any

from ..base.checks import check_number
from ..base.counts import increment
from ..calls.exchange import result_of
from ..calls.session import Session
from ..errors import ArgumentError, ClientsmithError
from ..operations import AnyCall, Call
from ..paging.pagers import plan_for
from ..paging.protocol import Style
from ..paging.walk import Walk
from . import Many, Outcome
from .ordering import Job, failing_job, run_in_order

# A paged call fetches at most this many pages before its turn, which bounds the memory.
_MAX_PAGES_AHEAD = 10


class FanOut:
    """Runs calls in a session, `concurrency` at a time."""

    def __init__(self, session: Session, concurrency: int) -> None:
        check_number("concurrency", concurrency, least=1, whole=True)
        self._session = session
        self._run = partial(run_in_order, session.driver, concurrency=concurrency)

    def results(self, calls: Many[Any]) -> AsyncGenerator[Any, None]:
        """Yield each call's result, and leave out the calls that a route skips."""
        return self._run(self._result_job, calls)

    def outcomes(
        self, make_call: Callable[[Any], Any], inputs: Many[Any]
    ) -> AsyncGenerator[Any, None]:
        """Yield an `Outcome` for each input."""
        return self._run(partial(self._outcome_job, make_call), inputs)

    def items(self, calls: Many[Any], style: Style | None) -> AsyncGenerator[Any, None]:
        """Yield the items of all the pages of each call."""
        return self._run(partial(self._items_job, style), calls)

    def _result_job(self, call: Any) -> Job:
        async def job() -> tuple[list[Any], None]:
            try:
                return [await result_of(self._session, _check_call(call))], None
            except ClientsmithError as error:
                if not error.skipped:
                    raise
                increment(self._session.counts, "skips")
                return [], None

        return job

    def _outcome_job(self, make_call: Callable[[Any], Any], value: Any) -> Job:
        call = _check_call(make_call(value))

        async def job() -> tuple[list[Any], None]:
            try:
                return [Outcome(value, await result_of(self._session, call))], None
            except ClientsmithError as error:
                if error.skipped:
                    increment(self._session.counts, "skips")
                return [Outcome(value, error=error)], None

        return job

    def _items_job(self, style: Style | None, call: Any) -> Job:
        walk = Walk(self._session, plan_for(_check_call(call), style))
        start = walk.position

        async def job() -> tuple[list[Any], Job | None]:
            items: list[Any] = []
            try:
                for _ in range(_MAX_PAGES_AHEAD):
                    if (page := await walk.next_page()) is None:
                        return items, None
                    items += page.items
            except ClientsmithError as error:
                # Skipping a later page would pass off some of the items as all of them.
                if error.skipped and walk.position is start:
                    increment(self._session.counts, "skips")
                    return [], None
                if not items:
                    raise
                return items, failing_job(error)
            return items, job

        return job


def _check_call(call: Any) -> AnyCall:
    if not isinstance(call, Call):
        raise ArgumentError(
            "map takes calls: import the endpoint from its module, as in"
            " `from petstore.api.pets.get_pet import get_pet`, and call that"
        )
    return call
