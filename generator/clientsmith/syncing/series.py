"""One series of requests for a part: what its pages hold, and how far they bring it."""

import email.utils
import math
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from clientsmith.extract.pages import Piece, body_of
from clientsmith.streams import Feed, Since
from clientsmith.syncing import feeds, messages
from clientsmith.syncing.listening import collecting
from clientsmith.syncing.parts import Part, Progress
from clientsmith.syncing.records import (
    Record,
    check_key_fields,
    find_clash,
    read_records,
)
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.sources import Source
from clientsmith.syncing.watermarks import Bound, Span
from clientsmith_runtime.paging.envelope import Envelope
from clientsmith_runtime.paging.paths import select
from clientsmith_runtime.paging.styles import looks_full
from clientsmith_runtime.wire.media import family

# The pager's warnings of rows that come twice. Its other warnings may mean that some never
# came. A client's runtime may be an older one, so only their text can tell them apart.
_REPEATS = re.compile("the repeats are left out|different rows share a key")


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
    known: Collection[str] = ()
    """The keys that a second series reads again, or that new rows pushed onto this page."""

    def may_repeat(self, record: Record) -> bool:
        """Return whether there is a reason for a row to come again with other content."""
        is_recent = record.point and self.span and self.span.is_recent(record.point)
        return bool(is_recent) or record.key in self.known


class Series:
    """Takes a part's pages in turn. After the last, `part` may have begun another series."""

    has_ended = False

    def __init__(self, source: Source, part: Part, bound: Bound | None) -> None:
        assert part.progress
        self.part, self._progress = part, part.progress
        self._source, self._stream, self._bound = source, source.stream, bound
        self._keys: list[str] = []
        self._total: int | None = None
        self._has_total: bool | None = None

    def take(self, piece: Piece, caught: list[Warning], seconds: float) -> Batch:
        """Return a page's batch. The page gave these warnings, and took so long."""
        stream, part = self._stream, self.part
        self._check_list(piece)
        is_null = self._is_null_list(piece)
        caught = caught + (self._find_drift(piece) if is_null else [])
        records = read_records(
            stream, piece.rows, part.key, piece.task.carried, self._source.linked
        )
        check_key_fields(stream, piece.rows, self._source.row_shape)
        warnings = [messages.reword(each) for each in caught]
        is_by_position = feeds.is_by_position(piece.style, piece.response.url)
        has_gaps = self._may_have_gaps(piece, caught, is_by_position)
        # After a full page, an empty one may have lost its only row to a shift.
        may_have_rows = records or looks_full(len(self._keys), None)
        may_skip = bool(is_by_position and self._progress.checkpoint and may_have_rows)
        progress = replace(
            self._progress,
            checkpoint=piece.end.checkpoint,
            has_gaps=self._progress.has_gaps or has_gaps,
        )
        if isinstance(stream.incremental, Feed):
            cursor = feeds.find_cursor(self._source.tasks, stream.incremental, piece)
            progress = replace(progress, cursor=cursor or progress.cursor)
        elif stream.key and (key := find_clash(records)):
            raise StreamError(messages.explain_clash(stream, key, is_in_one_page=True))
        if isinstance(stream.incremental, Since):
            # An earlier batch may still be waiting with the old span, so this is a copy.
            span = replace(
                progress.span or Span(_time_before(piece, seconds, warnings))
            )
            span.add_page([each.point for each in records if each.point])
            progress = replace(progress, span=span)
            if may_skip and self._may_have_shifted(piece, span, records):
                progress = replace(progress, may_have_shifted=True)
            warnings += self._check_increments(stream.incremental, records)
        # A null may be a passing fault, so it too needs a second read to delete rows.
        may_skip = may_skip or is_null or part.is_by_position
        part = replace(part, is_by_position=may_skip, progress=progress, refusals=0)
        self.has_ended = not progress.checkpoint
        self.part = part if progress.checkpoint else self._end(part, progress, warnings)
        keys = [record.key for record in records]
        overlap = _find_overlap(self._keys, keys) if is_by_position else set()
        self._progress, self._keys, self._total = progress, keys, piece.total
        return Batch(
            **vars(piece),
            part=self.part,
            series=progress.number,
            span=progress.span,
            records=records,
            warnings=warnings,
            known=set(keys) if progress.is_second else overlap,
        )

    def _check_list(self, piece: Piece) -> None:
        """Refuse an unpaged reply that has another value in place of its declared list."""
        tasks, response = self._source.tasks, piece.response
        if (
            piece.style
            or len(piece.rows) != 1
            or family(response.content_type) != "json"
        ):
            return
        place = self._stream.items or "$"
        found = select(body_of(tasks.tooling, response), place)
        is_declared = tasks.operation.result.at(place).kinds == {"array"}
        if is_declared and not isinstance(found, list):
            raise StreamError(
                f"{tasks.operation.identity}: the reply is not the list that the spec"
                " declares, so it may be an error"
            )

    def _is_null_list(self, piece: Piece) -> bool:
        """Return whether a page has a null, which the pager takes for an empty list."""
        tasks, response = self._source.tasks, piece.response
        if piece.rows or not piece.style or family(response.content_type) != "json":
            return False
        return select(body_of(tasks.tooling, response), piece.style.items) is None

    def _find_drift(self, piece: Piece) -> list[Warning]:
        """Hold a whole response against its schema, and not only its rows."""
        tasks, response = self._source.tasks, piece.response
        with collecting() as caught:
            try:
                _ = response.data
            except tasks.runtime.DriftError as error:
                raise StreamError(str(error)) from None
        return caught

    def _may_have_gaps(
        self, piece: Piece, caught: list[Warning], is_by_position: bool
    ) -> bool:
        category = self._source.tasks.runtime.PaginationWarning
        texts = [str(each) for each in caught if isinstance(each, category)]
        # Unless rows were added, a counted page repeats one row in place of another.
        has_grown = (piece.total or 0) > (self._total or math.inf)
        may_repeat = has_grown or not is_by_position
        return any(not (may_repeat and _REPEATS.search(text)) for text in texts)

    def _may_have_shifted(
        self, piece: Piece, span: Span, records: list[Record]
    ) -> bool:
        """Return whether a deletion before this counted page could go unseen.

        The pager sees a total that falls, unless a new or changed row makes up for it.
        """
        if any(each.point and span.is_recent(each.point) for each in records):
            return True
        if self._has_total is None:
            body = body_of(self._source.tasks.tooling, piece.response)
            envelope = Envelope(body, piece.response.headers, piece.style.items)
            self._has_total = bool(piece.total or envelope.total(len(records), []))
        return not self._has_total

    def _check_increments(self, since: Since, records: list[Record]) -> Iterator[str]:
        points, bound = [
            each.point for each in records if not each.is_gone
        ], self._bound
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

    def _end(self, part: Part, progress: Progress, warnings: list[str]) -> Part:
        """Return the part as it is after its last page."""
        stream, incremental = self._stream, self._stream.incremental
        if progress.has_gaps:
            warnings.append(
                messages.GAPS if stream.key else messages.GAPS_WITHOUT_A_KEY
            )
            was_whole_before = part.is_whole and progress.since is not None
            is_whole = was_whole_before or not stream.key
            return replace(part, progress=None, is_due=True, is_whole=is_whole)
        # The watermark would pass a skipped row for good. Two reads will hardly both skip it.
        if stream.reread and progress.may_have_shifted and not progress.is_second:
            return replace(
                part, progress=Progress(since=progress.since, is_second=True)
            )
        reached = progress.cursor or progress.since
        if isinstance(incremental, Since) and progress.span:
            is_key = tuple(stream.key) == (incremental.field,)
            reached = progress.span.settle(progress.since, is_key)
        if isinstance(incremental, Feed) and incremental.cursor and not progress.cursor:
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
    # At least a second is taken off, which also serves a server whose bound is exclusive.
    elapsed = max(math.ceil(seconds), 1)
    if stated := email.utils.parsedate_tz(piece.response.headers.get("Date", "")):
        with suppress(ValueError, OverflowError):
            return email.utils.mktime_tz(stated) - elapsed
    warnings.append(
        "the server sends no Date header, so this machine's clock bounds the watermark;"
        " a `lag` allows for one that is ahead"
    )
    return time.time() - elapsed
