"""Reading a stream into a temporary file, from which dlt gets its rows.

Only a complete read shows which version of a row is the last, what type a column has,
and whether absent rows are gone. dlt needs all of these before its first row.
"""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from clientsmith.dlt.columns import IS_GONE, KEY, PARENT_KEY, Columns, is_by_parent
from clientsmith.dlt.state import State, Stored
from clientsmith.extract import values
from clientsmith.extract.layout import Cells
from clientsmith.extract.outcomes import Failure
from clientsmith.extract.reporting import sync_log
from clientsmith.extract.running import run_job
from clientsmith.streams import Feed
from clientsmith.syncing import messages
from clientsmith.syncing.listening import listening
from clientsmith.syncing.parts import Part, new_number
from clientsmith.syncing.reading import Reader
from clientsmith.syncing.records import Record
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.series import Batch
from clientsmith.syncing.sources import Source

_ROWS_AT_ONCE = 1000


@dataclass
class Spool:
    """The `Destination` of a stream. It brings `state` up to date with what it holds."""

    source: Source
    columns: Columns
    state: State

    def __post_init__(self) -> None:
        self._stream = stream = self.source.stream
        self._is_by_parent = is_by_parent(stream)
        self.replaces = not self.state.subject
        """Whether the rows are all that the table should have."""
        self._reader, self._fetch = Reader(self.source), new_number()
        self._parents: dict[str, list[Any]] = {"": [self._fetch, "{}"]}
        self._warnings: set[str] = set()
        self._declared: set[str] = set()
        self._part, self._has_shifted, self._skipped = Part(), False, 0
        self._run = self.source.tasks.store.execute
        self._run(
            "CREATE TABLE spool (part, key, hash, version, links, is_gone, cells)"
        )
        self._run("CREATE INDEX spool_keys ON spool (part, key)")

    def fill(self, parent: State | None) -> None:
        """Read the parts that are due, or raise StreamError."""
        stream, runtime = self._stream, self.source.tasks.runtime
        self._warn(*self.source.list_doubts())
        self.columns.declare(self.source.pages.row_shape())
        if parent:
            self._parents = parent.list_rows()
        for key in self.state.parts.keys() - self._parents.keys():
            self._delete_earlier_rows(key, self.state.parts.pop(key))
        takes_all = stream.parent and stream.parent.all
        parts = (
            self.state.restore_part(key, inputs)
            for key, (fetch, inputs) in self._parents.items()
            if takes_all or self.state.parts.get(key, {}).get("fetch") != fetch
        )
        concurrency = stream.concurrency if stream.parent else None
        with listening(runtime.PaginationWarning, runtime.DriftWarning):
            failure = run_job(runtime, map(self._reader.read, parts), self, concurrency)
        if failure:
            raise StreamError(messages.explain_failure(stream, self._part.key, failure))
        if self._skipped > messages.MOST_SKIPS_SHOWN:
            sync_log.warning("%s: skipped %d parents", stream.name, self._skipped)
        self.columns.settle()

    def drain(self) -> Iterator[list[Cells]]:
        """Yield the rows. Unless they replace the table's, some mark others as gone."""
        query = "SELECT part, key, cells FROM spool WHERE NOT (is_gone AND ?)"
        found = self._run(query, [self.replaces])
        while rows := found.fetchmany(_ROWS_AT_ONCE):
            yield [
                (pickle.loads(cells) if cells else {IS_GONE: True})
                | ({KEY: key, PARENT_KEY: part} if self._stream.parent else {KEY: key})
                for part, key, cells in rows
            ]

    def is_full(self, piece: Batch | None) -> bool:
        """Return False, since a stream has no limit."""
        return False

    def may_skip(self, piece: Batch) -> bool:
        """Return whether the stream may pass over a parent."""
        self._part = piece.part
        return self._reader.may_skip(piece)

    def skip(self, piece: Batch, failure: Failure) -> None:
        """Give up a parent's read, which leaves its earlier children as they are."""
        key, self._has_shifted = piece.part.key, False
        self._skipped += 1
        if self._skipped <= messages.MOST_SKIPS_SHOWN:
            self._warn(messages.explain_skip(key, failure))
        self._run("DELETE FROM spool WHERE part = ?", [key])
        if not piece.part.is_due:
            stored = self.state.parts.get(key, Stored())
            self.state.parts[key] = stored | Stored(fetch=self._parents[key][0])

    def write(self, piece: Batch) -> None:
        """Take a page."""
        self._warn(*piece.warnings)
        place = piece.settled_items
        if place and piece.rows and str(place) not in self._declared:
            self._declared.add(str(place))
            self.columns.declare(self.source.pages.row_shape(place))
        live = [record.row for record in piece.records if not record.is_gone]
        rows = iter(self.columns.convert(live, piece.task.carried))
        for record in piece.records:
            version = record.point and float(record.point.rank)
            if self._stream.key:
                self._drop_earlier_version(piece, record, version)
            cells = None if record.is_gone else pickle.dumps(next(rows))
            entry = record.key, record.hash, version, record.links, record.is_gone
            self._run(
                "INSERT INTO spool VALUES (?, ?, ?, ?, ?, ?, ?)",
                [piece.part.key, *entry, cells],
            )
        if not piece.part.progress:
            self._finish(piece.part)

    def _drop_earlier_version(
        self, piece: Batch, record: Record, version: float | None
    ) -> None:
        """Make way for a row, or raise StreamError if another row only shares its key."""
        stream, place = self._stream, (piece.part.key, record.key)
        same = "FROM spool WHERE part = ? AND key = ?"
        if not (earlier := self._run(f"SELECT hash, version {same}", place).fetchone()):
            return
        self._run(f"DELETE {same}", place)
        if earlier[0] == record.hash or isinstance(stream.incremental, Feed):
            return
        self._has_shifted = piece.part.is_by_position
        if piece.may_repeat(record):
            return
        if None in (version, earlier[1]) or version == earlier[1]:
            raise StreamError(
                messages.explain_clash(stream, record.key, is_in_one_page=False)
            )
        self._warn(messages.explain_versions(stream, record.key))

    def _finish(self, part: Part) -> None:
        """Record a part that has come to its last page."""
        if self._has_shifted:
            self._has_shifted = False
            part = replace(part, reached=part.watermark, is_whole=False, is_due=True)
            self._warn(messages.SHIFTED)
        earlier = self.state.parts.get(part.key)
        if self._is_by_parent and earlier is not None and not part.is_whole:
            self._warn(
                "dlt replaces a parent's children together, so here the absent ones are"
                " deleted all the same"
            )
        if part.is_whole and not self._stream.parent:
            self.replaces = True
        elif part.is_whole or self._is_by_parent:
            self._delete_earlier_rows(part.key, earlier)
        stored = self.state.parts[part.key] = Stored()
        if self._stream.parent and not part.is_due:
            stored["fetch"] = self._parents[part.key][0]
        if part.reached is not None:
            stored["inputs"] = part.inputs
            stored["watermark"] = values.dumps(part.reached)
        if self.source.linked or (self._stream.parent and not self._is_by_parent):
            is_merged = not (part.is_whole or self._is_by_parent)
            rows = dict(earlier.get("rows", {})) if earlier and is_merged else {}
            stored["rows"] = self._update_rows(part.key, rows)

    def _update_rows(
        self, part: str, rows: dict[str, list[Any]]
    ) -> dict[str, list[Any]]:
        query = "SELECT key, links, is_gone FROM spool WHERE part = ?"
        for key, links, is_gone in self._run(query, [part]):
            if is_gone:
                rows.pop(key, None)
            else:
                rows[key] = [self._fetch, links] if links else []
        return rows

    def _delete_earlier_rows(self, part: str, earlier: Stored | None) -> None:
        """Add tombstones for the rows that a part had, and that this read has not brought."""
        if earlier is None:
            return
        # Where dlt replaces by the parent's key, one tombstone stands for all the rows.
        for key in [part] if self._is_by_parent else earlier.get("rows", ()):
            self._run(
                "INSERT INTO spool (part, key, is_gone) SELECT :part, :key, 1 WHERE"
                " NOT EXISTS (SELECT 1 FROM spool WHERE part = :part AND key = :key)",
                {"part": part, "key": key},
            )

    def _warn(self, *warnings: str) -> None:
        for text in warnings:
            if (
                text not in self._warnings
                and len(self._warnings) < messages.MOST_WARNINGS
            ):
                self._warnings.add(text)
                sync_log.warning("%s: %s", self._stream.name, text)
