"""Reading a stream's parts from the server. Nothing here knows where the rows go."""

import email.utils
import math
import re
import time
from collections.abc import Collection, Generator, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from clientsmith.extract import values
from clientsmith.extract.outcomes import should_skip
from clientsmith.extract.pages import Piece
from clientsmith.extract.state import Position
from clientsmith.extract.tasks import Task
from clientsmith.streams import Feed, Since
from clientsmith.syncing import feeds
from clientsmith.syncing.listening import collecting
from clientsmith.syncing.messages import explain_clash, reword
from clientsmith.syncing.parts import Part, Progress, new_number
from clientsmith.syncing.records import Record, find_clash, read_records
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.slots import fill_slot, find_slot
from clientsmith.syncing.sources import Source
from clientsmith.syncing.watermarks import Bound, Span, bound_of
from clientsmith_runtime.base.masking import SECRET_NAME
from clientsmith_runtime.base.urls import query_items
from clientsmith_runtime.paging import vocabulary

# The pager's warnings of rows that come twice. Any other may mean that some never came.
_ONLY_REPEATS = re.compile("the repeats are left out|different rows share a key")
_GAPS = (
    "since rows may be missing, none are deleted for being absent, and the next run"
    " reads from the same place again"
)
# With these, a server refuses a checkpoint that has expired.
_STALE_STATUSES = (400, 404, 409, 410, 416, 422)
_GONE_STATUSES = (404, 410)


@dataclass(frozen=True, kw_only=True)
class Batch(Piece):
    """A page of one part, or the error in its place."""

    part: Part
    """The part as it is after this page, or once the error has been skipped."""
    series: int = 0
    """The number of the series of requests that the page belongs to."""
    span: Span | None = None
    records: list[Record] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    overlap: Collection[str] = ()
    """The keys that new rows have pushed from the end of the page before onto this one."""

    def may_repeat(self, record: Record) -> bool:
        """Return whether there is a reason for a row to come again with other content."""
        is_recent = record.point and self.span and self.span.is_recent(record.point)
        return bool(is_recent) or record.key in self.overlap


class Reader:
    """Reads parts of one stream. Several threads may each read a part at once."""

    def __init__(self, source: Source) -> None:
        self._source, self._stream = source, source.stream
        self._runtime = source.tasks.runtime

    def read(self, part: Part) -> Iterator[Batch]:
        """Yield a part's pages, so that all that the server has now is staged after them.

        An error ends them. It needs `listening` for the client's PaginationWarning.
        """
        task = self._build_task(part)
        if task is None:
            empty = replace(self._begin(part, is_afresh=True), progress=None)
            yield Batch(Task({}, {}), Position(), Position(), [], part=empty)
            return
        may_stop = self._stream.resume and part.read is not None
        # The rows of a stopped read are stale by now, unless increments catch them up.
        if part.progress and (self._stream.incremental or may_stop or not part.is_due):
            ending = yield from self._read_series(task, part)
            if ending is None:
                return
            part = ending
        may_stop &= not self._stream.incremental
        if part.progress or (part.is_due and not may_stop):
            yield from self._read_series(task, self._begin(part))

    def may_skip(self, batch: Batch) -> bool:
        """Return whether a route or `skip_statuses` lets the stream pass over a parent."""
        return self._stream.parent is not None and should_skip(
            self._runtime, batch.error, "fail", self._stream.on_drift
        )

    def _build_task(self, part: Part) -> Task | None:
        """Return the call for a part, or None if its parent has a null for it."""
        [task], inputs = self._source.tasks, values.loads(part.inputs)
        for name, (slot, parent_field) in self._source.parent_slots.items():
            if parent_field not in inputs and parent_field not in self._source.optional:
                origin = self._stream.origin(f"parent.fields.{name}")
                raise StreamError(
                    f"{origin}: the parent {part.key} has no field {parent_field!r}"
                )
            if (value := inputs.get(parent_field)) is None:
                return None
            task = fill_slot(task, slot, value)
            if not SECRET_NAME.search(name):
                task = replace(task, carried=task.carried | {name: value})
        return task

    def _begin(self, part: Part, is_afresh: bool = False) -> Part:
        """Return a part with a new series of requests, which takes up what is due."""
        # A series that was given up has not moved `reached`.
        since = part.watermark if part.read is None else part.reached
        if since is None or is_afresh:
            part, since = replace(part, read=None), None
        if part.read is None:
            part = replace(part, read=new_number(), is_whole=since is None)
        return replace(
            part, is_due=False, reached=since, progress=Progress(since=since)
        )

    def _read_series(
        self, task: Task, part: Part
    ) -> Generator[Batch, None, Part | None]:
        """Yield the pages that a part's progress leaves. Return the part, if no error."""
        assert part.progress
        task, bound = self._add_bound(task, part.progress.since)
        is_resumed = part.progress.checkpoint is not None
        start = Position(checkpoint=part.progress.checkpoint)
        pieces = self._source.pages.read(task, start)
        keys: list[str] = []
        while part.progress:
            began = time.monotonic()
            with collecting() as caught:
                piece = next(pieces)
            if piece.error and is_resumed and self._is_stale(piece.error):
                return part
            if piece.error:
                is_gone = getattr(piece.error, "status", None) in _GONE_STATUSES
                skipped = Part(part.key, part.inputs, part.watermark, not is_gone)
                yield Batch(**vars(piece), part=skipped)
                return None
            batch = self._digest(piece, part, bound, caught, time.monotonic() - began)
            part, is_resumed = batch.part, False
            earlier, keys = keys, [record.key for record in batch.records]
            overlap = _find_overlap(earlier, keys) if part.is_by_position else ()
            yield replace(batch, overlap=overlap)
        return part

    def _is_stale(self, error: Exception) -> bool:
        is_refused = getattr(error, "status", None) in _STALE_STATUSES
        return is_refused or isinstance(error, self._runtime.PaginationError)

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

    def _digest(
        self,
        piece: Piece,
        part: Part,
        bound: Bound | None,
        caught: list[Warning],
        seconds: float,
    ) -> Batch:
        """Return a page with its records, and with the part's progress after it."""
        stream, progress = self._stream, part.progress
        assert progress
        records = read_records(
            stream, piece.rows, part.key, piece.task.carried, self._source.linked
        )
        warnings = [reword(each) for each in caught]
        if any(map(self._may_mean_gaps, caught)):
            progress = replace(progress, has_gaps=True)
            warnings += [_GAPS] if stream.key else []
        if isinstance(stream.incremental, Feed):
            cursor = feeds.find_cursor(self._source.tasks, stream.incremental, piece)
            progress = replace(progress, cursor=cursor or progress.cursor)
        elif stream.key and (key := find_clash(records)):
            raise StreamError(explain_clash(stream, key, is_in_one_page=True))
        if isinstance(stream.incremental, Since):
            span = progress.span or Span(_time_before(piece, seconds, warnings))
            progress = replace(progress, span=replace(span))
            assert progress.span
            progress.span.add_page([each.point for each in records if each.point])
            warnings += _check_increments(stream.incremental, records, bound)
        part = replace(
            part,
            is_by_position=_is_by_position(piece),
            progress=replace(progress, checkpoint=piece.end.checkpoint),
        )
        return Batch(
            **vars(piece),
            part=(
                part if piece.end.checkpoint else self._finish(part, progress, warnings)
            ),
            series=progress.number,
            span=progress.span,
            records=records,
            warnings=warnings,
        )

    def _may_mean_gaps(self, warning: Warning) -> bool:
        is_of_paging = isinstance(warning, self._runtime.PaginationWarning)
        return is_of_paging and not _ONLY_REPEATS.search(str(warning))

    def _finish(self, part: Part, progress: Progress, warnings: list[str]) -> Part:
        """Return a part whose series of requests has come to its last page."""
        incremental = self._stream.incremental
        if progress.has_gaps:
            was_whole_before = part.is_whole and progress.since is not None
            # Without keys the rows cannot be merged, so they replace the old ones anyway.
            is_whole = was_whole_before or not self._stream.key
            return replace(part, progress=None, is_due=True, is_whole=is_whole)
        reached = progress.cursor or progress.since
        if isinstance(incremental, Since) and progress.span:
            is_key = tuple(self._stream.key) == (incremental.field,)
            reached = progress.span.settle(progress.since, is_key)
        elif (
            isinstance(incremental, Feed) and incremental.cursor and not progress.cursor
        ):
            warnings.append(
                f"no response has a cursor at {incremental.cursor}, so the next run"
                " reads the same rows again"
            )
        return replace(part, progress=None, reached=reached)


def _find_overlap(earlier: list[str], keys: list[str]) -> set[str]:
    """Return the keys that a page begins with, if the page before has ended with them."""
    if not keys or keys[0] not in earlier:
        return set()
    tail = earlier[earlier.index(keys[0]) :]
    return set(tail) if tail == keys[: len(tail)] else set()


def _time_before(piece: Piece, seconds: float, warnings: list[str]) -> float:
    """Return the server's time before a request that took so long was sent."""
    stated = email.utils.parsedate_tz(piece.response.headers.get("Date", ""))
    if stated is None:
        warnings.append(
            "the server sends no Date header, so this machine's clock bounds the"
            " watermark; a `lag` allows for one that is ahead"
        )
    now = email.utils.mktime_tz(stated) if stated else time.time()
    # At least a second is taken off, which also serves a server whose bound is exclusive.
    return now - max(math.ceil(seconds), 1)


def _check_increments(
    since: Since, records: list[Record], bound: Bound | None
) -> Iterator[str]:
    points = [record.point for record in records if not record.is_gone]
    if not all(points):
        yield (
            f"some rows have no {since.field}, so later runs may not see them change;"
            " if none has it, every run reads everything"
        )
    if bound and any(point and point.rank < bound.floor for point in points):
        yield (
            f"the server sends rows whose {since.field} is before {since.param}, so it"
            " ignores that parameter or applies it to another field"
        )


def _is_by_position(piece: Piece) -> bool:
    counting = f"{vocabulary.PAGE_NUMBERS}|{vocabulary.OFFSETS}"
    return getattr(piece.style, "name", None) in feeds.COUNTING_STYLES or any(
        vocabulary.is_named(name, counting) and value.isdecimal()
        for name, value in query_items(piece.response.url)
    )
