"""Reading a stream's parts from the server. Nothing here knows where the rows go."""

import time
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.outcomes import should_skip
from clientsmith.extract.state import Position
from clientsmith.extract.tasks import Task
from clientsmith.streams import Feed
from clientsmith.syncing.listening import collecting
from clientsmith.syncing.parts import Part, Progress, new_number
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.series import Batch, Series
from clientsmith.syncing.slots import fill_slot, find_slot
from clientsmith.syncing.sources import Source
from clientsmith.syncing.watermarks import Bound, bound_of

# Any other status may be the server's way to refuse a checkpoint that has expired.
_UNRELATED_STATUSES = (None, 401, 403, 429)
_GONE_STATUSES = (404, 410)
# A server may say so by mistake, but many parents without children would cost every run.
_RUNS_UNTIL_GONE = 3


class Reader:
    """Reads parts of one stream. Several threads may each read a part at once."""

    def __init__(self, source: Source) -> None:
        self._source, self._stream = source, source.stream
        self._runtime = source.tasks.runtime

    def read(self, part: Part) -> Iterator[Batch]:
        """Yield a part's pages, so that all that the server has now is staged after them.

        An error ends them. It needs `listening` for the client's PaginationWarning.
        """
        task, stream = self._build_task(part), self._stream
        if task is None:
            empty = Part(
                part.key, part.inputs, is_due=False, read=new_number(), is_whole=True
            )
            yield Batch(Task({}, {}), Position(), Position(), [], part=empty)
            return
        # The rows of an earlier run are stale by now, and only increments catch them up.
        accepts_stale = stream.resume and part.read and not stream.incremental
        if part.progress and (stream.incremental or accepts_stale or not part.is_due):
            resumed = yield from self._read_series(task, part)
            if resumed is None:
                return
            part = resumed
        is_unfinished = part.progress is not None
        if is_unfinished or (part.is_due and not accepts_stale):
            yield from self._read_series(task, _begin_series(part))

    def may_skip(self, batch: Batch) -> bool:
        """Return whether a route or `skip_statuses` lets the stream pass over a parent."""
        return self._stream.parent is not None and should_skip(
            self._runtime, batch.error, "fail", self._stream.on_drift
        )

    def _build_task(self, part: Part) -> Task | None:
        """Return the call for a part, or None if its parent has no value for it."""
        [task], inputs = self._source.tasks, values.loads(part.inputs)
        for name, (slot, field) in self._source.parent_slots.items():
            origin = self._stream.origin(f"parent.fields.{name}")
            if field not in inputs and field not in self._source.optional:
                raise StreamError(
                    f"{origin}: the parent {part.key} has no field {field!r}"
                )
            if (value := inputs.get(field)) in (None, ""):
                return None
            try:
                task = fill_slot(task, slot, value)
            except InputError as error:
                problem = (
                    f"the parent {part.key} has {field} {value!r:.60}, but {error}"
                )
                raise StreamError(f"{origin}: {problem}") from None
            task = replace(task, carried=task.carried | {name: value})
        return task

    def _read_series(
        self, task: Task, part: Part
    ) -> Generator[Batch, None, Part | None]:
        """Yield the pages that a part's progress leaves, or an error and return None.

        If its checkpoint has expired, this yields nothing and returns the part as it was.
        """
        assert part.progress
        bounded, bound = self._add_bound(task, part.progress.since)
        checkpoint, series = part.progress.checkpoint, Series(self._source, part, bound)
        pieces = self._source.pages.read(bounded, Position(checkpoint=checkpoint))
        while not series.has_ended:
            began = time.monotonic()
            with collecting() as caught:
                piece = next(pieces)
            if not piece.error:
                try:
                    batch = series.take(piece, caught, time.monotonic() - began)
                except StreamError:
                    # The same job would give the same unusable result to every run.
                    if checkpoint and self._source.tasks.job.wait:
                        return part
                    raise
                yield batch
            elif checkpoint and series.part is part and self._may_be_stale(piece.error):
                return part
            else:
                yield Batch(**vars(piece), part=_give_up(part, piece.error))
                return None
        if series.part.progress:
            return (yield from self._read_series(task, series.part))
        return series.part

    def _may_be_stale(self, error: Exception) -> bool:
        status = getattr(error, "status", None)
        if not self._source.tasks.job.wait:
            is_refused = status not in _UNRELATED_STATUSES
            return is_refused or isinstance(error, self._runtime.PaginationError)
        # Another job is started only if this one can give no result any more.
        polling = self._runtime.polling
        is_dead = isinstance(error, polling.JobFailedError | polling.PollingError)
        return status in _GONE_STATUSES or (
            is_dead and not isinstance(error, TimeoutError)
        )

    def _add_bound(self, task: Task, since: Any) -> tuple[Task, Bound | None]:
        incremental, slot = self._stream.incremental, self._source.since_slot
        if isinstance(incremental, Feed):
            for name, value in (since or {}).items():
                slot = find_slot(self._runtime, self._source.tasks.operation, name)
                task = fill_slot(task, slot, value)
        elif incremental and slot and since is not None:
            bound = bound_of(since, incremental, slot, time.time())
            return fill_slot(task, slot, bound.value), bound
        elif incremental and slot and incremental.start:
            task = fill_slot(task, slot, incremental.start)
        return task, None


def _give_up(part: Part, error: Exception) -> Part:
    """Return a part as it is once an error has been skipped."""
    is_gone = getattr(error, "status", None) in _GONE_STATUSES
    refusals = part.refusals + 1 if is_gone else 0
    is_due = refusals < _RUNS_UNTIL_GONE
    return Part(part.key, part.inputs, part.watermark, is_due, refusals=refusals)


def _begin_series(part: Part) -> Part:
    """Return a part with a new series of requests, which takes up what is due."""
    since = part.watermark if part.read is None else part.reached
    # Only increments can be added to the staged rows. A read of everything replaces them.
    if since is None or part.read is None:
        part = replace(
            part, read=new_number(), is_whole=since is None, is_by_position=False
        )
    return replace(part, is_due=False, reached=since, progress=Progress(since=since))
