"""Reading a slice of a stream into its hidden tables, with its progress."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract.databases import Database
from clientsmith.extract.layout import Layout, Rows
from clientsmith.extract.outcomes import Failure
from clientsmith.extract.running import run_job
from clientsmith.syncing import messages
from clientsmith.syncing.listening import listening
from clientsmith.syncing.parts import new_number
from clientsmith.syncing.reading import Reader
from clientsmith.syncing.reports import StreamError
from clientsmith.syncing.series import Batch
from clientsmith.syncing.sources import Source
from clientsmith.syncing.store import Slice, State, Store
from clientsmith.syncing.tables import ENTRY_COLUMNS, Tables

# Pages are committed together, up to any of these. The first two bound the memory.
_MOST_ROWS = 1000
_MOST_BYTES = 2 * 2**20
_MOST_SECONDS = 2
# A kill costs at most this share of the pages so far, so the first are committed singly.
_SHARE_AT_RISK = 1 / 16


@dataclass
class Outcome:
    """What reading a slice has come to, so far."""

    fetched: int = 0
    requests: int = 0
    skipped: int = 0
    warnings: dict[str, None] = field(default_factory=dict)
    error: str | None = None


def read_slice(
    source: Source,
    database: Database,
    all_streams: Sequence[str],
    run: int,
    within: Slice,
    on_progress: Callable[[Outcome], object],
) -> Outcome:
    """Stage the parts of a slice that need it. A failure is a part of the outcome."""
    stream, runtime = source.stream, source.tasks.runtime
    store, reader = Store(database, stream.name), Reader(source)
    tables = Tables(database, stream, all_streams)
    staging = _Staging(source, reader, store, tables, run, within, on_progress)
    outcome, before = staging.outcome, source.counter.count
    sources = map(reader.read, store.list_pending(within))
    try:
        staging.claim()
        with listening(runtime.PaginationWarning, runtime.DriftWarning):
            try:
                concurrency = stream.concurrency if stream.parent else None
                failure = run_job(runtime, sources, staging, concurrency)
            finally:
                staging.commit()
        if failure:
            outcome.error = messages.explain_failure(
                stream, staging.failed_part, failure
            )
    except (StreamError, InputError, runtime.ClientsmithError) as error:
        outcome.error = messages.reword(error)
    outcome.requests = source.counter.count - before
    return outcome


@dataclass
class _Staging:
    """The `Destination` of a slice. It commits rows and progress in one transaction."""

    source: Source
    reader: Reader
    store: Store
    tables: Tables
    run: int
    within: Slice
    on_progress: Callable[[Outcome], object]

    def __post_init__(self) -> None:
        self.outcome, self._number = Outcome(), new_number()
        self._requests_before = self.source.counter.count
        self._waiting: list[Batch] = []
        self._pages = self._rows = self._bytes = 0
        self._committed_at = time.monotonic()
        self._declared: set[str] = set()
        self.failed_part = ""

    def claim(self) -> None:
        """Take the slice over from any earlier reader, such as a worker that seems dead."""
        with self.store.changing() as state:
            state.readers[self.within.first] = self._number
            self._check_claim(state)

    def _check_claim(self, state: State) -> None:
        if (state.run, state.readers.get(self.within.first)) != (
            self.run,
            self._number,
        ):
            raise StreamError(
                "this run has ended, or another has taken the stream over"
            )

    def is_full(self, piece: Batch | None) -> bool:
        """Return False, since a stream has no limit."""
        return False

    def may_skip(self, piece: Batch) -> bool:
        """Return whether the stream may pass over a parent."""
        self.failed_part = piece.part.key
        return self.reader.may_skip(piece)

    def skip(self, piece: Batch, failure: Failure) -> None:
        """Give up a parent's read, which leaves its earlier children as they are."""
        self.outcome.skipped += 1
        if self.outcome.skipped <= messages.MOST_SKIPS_SHOWN:
            self._warn([messages.explain_skip(piece.part.key, failure)])
        self.write(piece)

    def write(self, piece: Batch) -> None:
        """Take a page, and commit it when enough are waiting."""
        self._waiting.append(piece)
        self._pages += 1
        self._rows += len(piece.records)
        self._bytes += len(piece.response.content) if piece.response else 0
        self._warn(piece.warnings)
        self.outcome.fetched += len(piece.records)
        self.outcome.requests = self.source.counter.count - self._requests_before
        stream = self.source.stream
        fewest = 2 * stream.concurrency if stream.parent else 1
        if (
            len(self._waiting)
            >= min(max(self._pages * _SHARE_AT_RISK, fewest), _MOST_ROWS)
            or self._rows >= _MOST_ROWS
            or self._bytes >= _MOST_BYTES
            or time.monotonic() - self._committed_at >= _MOST_SECONDS
        ):
            self.commit()
        self.on_progress(self.outcome)

    def _warn(self, warnings: list[str]) -> None:
        known = self.outcome.warnings
        known |= dict.fromkeys(warnings[: max(messages.MOST_WARNINGS - len(known), 0)])

    def commit(self) -> None:
        """Write the waiting pages, and the progress that they make."""
        batches, self._waiting, self._rows, self._bytes = self._waiting, [], 0, 0
        if not batches:
            return
        database, tables = self.store.database, self.tables
        with self.store.changing() as state:
            self._check_claim(state)
            before = {table["name"]: dict(table["columns"]) for table in state.tables}
            layout, entries = tables.layout(state.tables), list[dict[str, Any]]()
            rows: Rows = {}
            for batch in batches:
                self._declare(layout, batch)
                entries += self._flatten(layout, batch, state, rows)
            grown = [
                index
                for index, table in enumerate(state.tables)
                if table["columns"] != before.get(table["name"])
            ]
            tables.apply(state.tables, grown)
            for index, table in enumerate(state.tables):
                columns = tables.columns_of(state.tables, index)
                database.insert(
                    tables.hidden(index), columns, rows.get(table["name"], [])
                )
            database.insert(tables.entries, ENTRY_COLUMNS, entries)
            self.store.save_parts([*{b.part.key: b.part for b in batches}.values()])
        self._committed_at = time.monotonic()

    def _declare(self, layout: Layout, batch: Batch) -> None:
        """Add the declared columns of the list that the server has put the rows in."""
        place = batch.settled_items
        if place and batch.rows and str(place) not in self._declared:
            self._declared.add(str(place))
            layout.declare(self.source.stream.name, self.source.pages.row_shape(place))

    def _flatten(
        self, layout: Layout, batch: Batch, state: State, rows: Rows
    ) -> list[dict[str, Any]]:
        """Add a page's rows to `rows`, and return its entries."""
        live = [record.row for record in batch.records if not record.is_gone]
        added = {f"_input {name}": value for name, value in batch.task.carried.items()}
        flat, part, entries = layout.flatten(live, added), batch.part, []
        for name, table_rows in flat.items():
            rows.setdefault(name, []).extend(table_rows)
        main_rows = iter(flat.get(state.tables[0]["name"], ()))
        for record in batch.records:
            cells = {} if record.is_gone else next(main_rows)
            cells.update(_key=record.key, _hash=record.hash, _parent_key=part.key)
            point, state.fetched = record.point, state.fetched + 1
            entries.append(
                {
                    "part": part.key,
                    "row_key": record.key,
                    "links": record.links,
                    "number": state.fetched,
                    "row_number": cells.get("_row"),
                    "read_number": part.read,
                    "series": batch.series,
                    "hash": record.hash,
                    "is_gone": int(record.is_gone),
                    "may_repeat": int(batch.may_repeat(record)),
                    "version": point and float(point.rank),
                }
            )
        return entries
