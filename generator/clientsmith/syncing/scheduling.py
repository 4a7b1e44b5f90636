"""Running streams: each after its parent, and past the failures of others."""

import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from clientsmith.diagnostics import InputError
from clientsmith.extract.databases import Database, DatabaseError
from clientsmith.extract.reporting import sync_log
from clientsmith.syncing.absences import schedule_second_read
from clientsmith.syncing.merging import merge
from clientsmith.syncing.parts import new_number
from clientsmith.syncing.preparing import prepare
from clientsmith.syncing.reports import StreamError, StreamReport, SyncReport
from clientsmith.syncing.sources import Source
from clientsmith.syncing.staging import Outcome, read_slice
from clientsmith.syncing.store import Slice, Store
from clientsmith.syncing.tables import Tables

OnProgress = Callable[[StreamReport], object]


class Workers(Protocol):
    """Other processes, which read slices."""

    def count_slices(self, parts: int) -> int:
        """Return how many slices to cut so many parts into."""

    def submit(self, source: Source, run: int, within: Slice) -> Future[Outcome]:
        """Start to read a slice."""


@dataclass
class Plan:
    """One stream of a run."""

    source: Source
    children: Mapping[str, list[str]]
    """The fields that each child stream takes, whether or not it is in the run."""
    is_full: bool
    began: float = 0.0
    fetched_before: int = 0
    is_reading_again: bool = False
    futures: list[Future[Outcome]] = field(default_factory=list)


@dataclass
class Scheduler:
    """Prepares and merges the streams, and has their slices read here or by workers."""

    plans: Sequence[Plan]
    database: Database
    all_streams: Sequence[str]
    workers: Workers | None
    on_progress: OnProgress | None

    def __post_init__(self) -> None:
        self._run = new_number()
        self._reports: dict[str, StreamReport] = {}

    def run(self) -> SyncReport:
        """Run each stream whose parent completes, and return how they all went."""
        waiting, running = list(self.plans), list[Plan]()
        while waiting or running:
            if ready := next(filter(self._is_ready, waiting), None):
                waiting = [plan for plan in waiting if plan is not ready]
                self._guard(ready, self._start)
                running.append(ready)
            else:
                futures = [f for plan in running for f in plan.futures if not f.done()]
                wait(futures, timeout=1, return_when=FIRST_COMPLETED)
            for plan in filter(self._is_running, running):
                self._guard(plan, self._follow)
            running = list(filter(self._is_running, running))
        names = [plan.source.stream.name for plan in self.plans]
        return SyncReport({name: self._reports[name] for name in names})

    def _is_running(self, plan: Plan) -> bool:
        return self._reports[plan.source.stream.name].status == "running"

    def _is_ready(self, plan: Plan) -> bool:
        parent = plan.source.stream.parent
        report = self._reports.get(parent.stream) if parent else None
        return not parent or (report is not None and report.status != "running")

    def _guard(self, plan: Plan, step: Callable[[Plan, Store, Tables], None]) -> None:
        """Take a step, whose failure is that of its stream alone."""
        stream = plan.source.stream
        store = Store(self.database, stream.name)
        try:
            step(plan, store, Tables(self.database, stream, self.all_streams))
        except (StreamError, InputError) as error:
            for future in plan.futures:
                future.cancel()
            # This stops the slices that are under way, at their next commit.
            with suppress(InputError, DatabaseError), store.changing() as state:
                state.run = None
            self._report(plan, status="failed", error=str(error))

    def _start(self, plan: Plan, store: Store, tables: Tables) -> None:
        source, parent = plan.source, plan.source.stream.parent
        plan.began = time.monotonic()
        if parent and self._reports[parent.stream].status != "complete":
            state = store.load()
            error = f"its parent {parent.stream} has not completed"
            self._report(
                plan, status="blocked", error=error, rows=state.rows if state else 0
            )
            return
        self._report(plan, list(source.list_doubts()))
        state = prepare(source, store, tables, plan.children, self._run, plan.is_full)
        plan.fetched_before = state.fetched
        self._report(plan, rows=state.rows)
        self._read(plan, store)

    def _read(self, plan: Plan, store: Store) -> None:
        """Read the parts that need it, or give them to the workers."""
        source, earlier = plan.source, [future.result() for future in plan.futures]
        if self.workers:
            slices = store.cut_slices(self.workers.count_slices(store.count_parts()))
            plan.futures += [self.workers.submit(source, self._run, s) for s in slices]
            return
        for within in store.cut_slices(1):
            outcome = read_slice(
                source,
                self.database,
                self.all_streams,
                self._run,
                within,
                lambda so_far: self._count(plan, [*earlier, so_far]),
            )
            plan.futures.append(Future())
            plan.futures[-1].set_result(outcome)

    def _follow(self, plan: Plan, store: Store, tables: Tables) -> None:
        """Count the slices that have ended, and merge the stream after the last."""
        outcomes = [future.result() for future in plan.futures if future.done()]
        self._count(plan, outcomes)
        # The state also has the rows of slices that are under way, and of dead workers.
        if self.workers and (state := store.load()):
            self._report(plan, fetched=state.fetched - plan.fetched_before)
        if error := next((each.error for each in outcomes if each.error), None):
            raise StreamError(error)
        if len(outcomes) < len(plan.futures):
            return
        stream = plan.source.stream
        if not plan.is_reading_again and schedule_second_read(stream, store, tables):
            plan.is_reading_again = True
            self._read(plan, store)
            self._follow(plan, store, tables)
        else:
            counts = merge(stream, store, tables)._asdict()
            self._report(plan, counts.pop("warnings"), status="complete", **counts)

    def _count(self, plan: Plan, outcomes: Sequence[Outcome]) -> None:
        names = ["requests", "skipped"] + ["fetched"] * (not self.workers)
        sums = {name: sum(getattr(each, name) for each in outcomes) for name in names}
        self._report(
            plan, [text for each in outcomes for text in each.warnings], **sums
        )

    def _report(self, plan: Plan, warnings: Sequence[str] = (), **changes: Any) -> None:
        stream = plan.source.stream
        report = self._reports.get(stream.name)
        report = report or StreamReport(api=stream.api, stream=stream.name)
        new = [text for text in dict.fromkeys(warnings) if text not in report.warnings]
        for text in new:
            sync_log.warning("%s: %s", stream.name, text)
        report = self._reports[stream.name] = replace(
            report,
            seconds=round(time.monotonic() - plan.began, 3),
            warnings=(*report.warnings, *new),
            **changes,
        )
        if self.on_progress:
            self.on_progress(report)
