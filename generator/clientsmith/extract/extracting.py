"""Writing every item of every page to files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from clientsmith.diagnostics import InputError
from clientsmith.extract import outcomes
from clientsmith.extract.destinations import open_sink
from clientsmith.extract.job import AnyPath, Job
from clientsmith.extract.outcomes import CallFailed, Failure, Summary, Tally
from clientsmith.extract.outputs import STDOUT, format_of
from clientsmith.extract.outputs.base import Added, Sink
from clientsmith.extract.pages import Pages, Piece
from clientsmith.extract.running import run_job
from clientsmith.extract.state import Position
from clientsmith.extract.styles import mended
from clientsmith.extract.subjects import Subject
from clientsmith.extract.tasks import Tasks, tasks_of
from clientsmith.extract.unpacking import with_unpacking


def extract(
    client: Any,
    job: Job | str,
    to: AnyPath,
    *,
    limit: int | None = None,
    table: str | None = None,
    prefix: str = "",
    add_status: bool = False,
    add_headers: Sequence[str] = (),
    typed: bool = False,
    exact: bool = False,
    on_failure: Literal["fail", "retry", "ignore"] = "fail",
    on_drift: Literal["warn", "fail"] = "warn",
    errors: AnyPath | None = None,
    resume: bool = False,
    overwrite: bool = False,
    on_progress: Callable[[Summary], object] | None = None,
    on_skip: Callable[[Failure], object] | None = None,
) -> Summary:
    """Write the job's rows to files, and return their counts.

        extract(client, "pets.list_pets", "pets.csv", resume=True)

    Args:
        client: A sync client, such as `connect` returns.
        job: What to ask for, or only the operation's name.
        to: The output file, whose ending picks the format, or "-" for stdout.
        limit: The most rows to write, counting those of the runs that this one resumes.
        table: The main table's name, in place of one made from the URL or from `to`.
        prefix: Text to put before the main table's name.
        add_status: Whether each row gets its response's status.
        add_headers: The response headers that each row gets.
        typed: Whether Parquet gets real dates, times and decimals.
        exact: Whether CSV has text as it is, even where a spreadsheet would run it.
        on_failure: Whether to stop, to retry what is safe to, or to skip the call.
        on_drift: Whether to go on or to stop when a response breaks its schema.
        errors: A JSON Lines file for the skipped calls.
        resume: Whether to continue the run that wrote `to`.
        overwrite: Whether to replace existing output, once the run has succeeded.
        on_progress: Receives the counts so far after each page.
        on_skip: Receives each failure that is skipped.

    Raises:
        InputError: The job, one of its records or the existing output is wrong.
        CallFailed: A call failed and was not skipped. The rows so far are kept.
    """
    path, errors = Path(to), None if errors is None else Path(errors)
    output_class = format_of(path, typed, exact)
    if resume and path == STDOUT:
        raise InputError("--resume needs a file for --to, since stdout keeps no state.")
    if limit is not None and limit < 1:
        raise InputError("--limit must be 1 or more.")
    with tasks_of(with_unpacking(client), job, on_failure, on_drift) as tasks:
        check_distinct(tasks.job, None if path == STDOUT else path, errors)
        # A reply that is asked for as a whole may be the receipt itself.
        if not (tasks.operation.only_accepts or tasks.job.items == "$"):
            tasks.refuse_unfinished(on_failure)
        flags = ["typed"] * typed + ["exact"] * exact
        subject = Subject(
            tasks,
            path,
            output_class,
            errors,
            table,
            prefix,
            add_status,
            add_headers,
            flags,
        )
        plan = subject.plan(resume, overwrite, limit)
        for task in tasks:
            tasks.request(task, plan.style)
        style = mended(plan.style, tasks)
        with open_sink(
            plan, Pages(tasks, style).row_shape(), resume, overwrite
        ) as sink:
            pages = Pages(tasks, style, sink.state.items, keeps_digits=typed)
            run = _Run(
                tasks,
                pages,
                sink,
                limit,
                on_failure,
                on_drift,
                add_status,
                add_headers,
                on_progress,
                on_skip,
            )
            return run.complete()


def check_distinct(job: Job, *outputs: Path | None) -> None:
    """Raise InputError unless each output is a regular file with no other purpose."""
    each = job.each
    inputs = (
        [each.path, *([each.children.path] if each.children else [])] if each else []
    )
    taken = {Path(path).resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path} is given for two purposes. Choose another file.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file.")
        taken.add(path.resolve())


@dataclass
class _Run:
    """One run of an extract: the `Destination` that commits pages to its output."""

    tasks: Tasks
    pages: Pages
    output: Sink
    limit: int | None
    on_failure: str
    on_drift: str
    add_status: bool
    add_headers: Sequence[str]
    on_progress: Callable[[Summary], object] | None
    on_skip: Callable[[Failure], object] | None

    def __post_init__(self) -> None:
        self._tally = Tally(self.tasks.client)
        self._expected: int | None = None
        self._is_cut = False

    def complete(self) -> Summary:
        """Write the remaining rows, close the output and return the counts."""
        is_done, failure, each = self.output.state.is_done, None, self.tasks.job.each
        try:
            if not is_done:
                concurrency = each.concurrency if each else None
                sources = self._list_sources()
                failure = run_job(self.tasks.runtime, sources, self, concurrency)
                is_done = not (failure or self._is_cut)
            # With no records there are no pages, but the files are still created.
            if is_done and not self.output.has_begun:
                self.output.commit([], {}, [], Position())
        finally:
            self.output.close(is_done)
        if failure:
            raise CallFailed(failure, self._summary())
        return self._summary()

    def _list_sources(self) -> Iterator[Iterator[Piece]]:
        start = self.output.state.position
        for index, task in islice(enumerate(self.tasks), start.task, None):
            yield self.pages.read(
                task, start if index == start.task else Position(index)
            )

    @property
    def _room(self) -> int | None:
        return None if self.limit is None else self.limit - self.output.state.rows

    def is_full(self, piece: Piece | None) -> bool:
        """Return whether the limit has stopped the run."""
        # Only a row beyond the limit shows that there are more.
        if piece and (piece.rows or piece.error) and self._room is not None:
            self._is_cut = self._room <= 0
        return self._is_cut

    def write(self, piece: Piece) -> None:
        """Commit as many of a page's rows as the limit allows."""
        rows, end, room = piece.rows, piece.end, self._room
        if room is not None and len(rows) > room > 0:
            rows, end = rows[:room], self.pages.position_in(piece, room)
            self._is_cut = True
        self._keep_place(piece)
        self._expected = None if self.tasks.job.each else piece.total
        self.output.commit(rows, self._added_columns(piece), [], end)
        if self.on_progress:
            self.on_progress(self._summary())

    def skip(self, piece: Piece, failure: Failure) -> None:
        """Commit a failure in place of the rest of a task's rows."""
        self.output.commit([], {}, [failure], piece.end)
        if self.on_skip:
            self.on_skip(failure)
        if self.on_progress:
            self.on_progress(self._summary())

    def _keep_place(self, piece: Piece) -> None:
        """Record where the server has put the rows, if the style left that open."""
        state, place = self.output.state, piece.settled_items
        # Of an empty reply, "$" may be the envelope.
        if place and (piece.rows or place != "$") and not self.output.has_begun:
            self.output.declare(self.pages.row_shape(place))
        if not (place and piece.rows):
            return
        state.items = state.items or place
        if place != state.items:
            self.pages.warn(
                f"some rows are from {state.items} and others from"
                f" {place}; --items chooses one"
            )

    def may_skip(self, piece: Piece) -> bool:
        """Return whether a route or `on_failure` lets the run go on."""
        # Skipping a later page leaves incomplete rows, so the user must ask for that.
        if piece.start.rows and not (
            self.tasks.job.each and self.on_failure == "ignore"
        ):
            return False
        return outcomes.should_skip(
            self.tasks.runtime, piece.error, self.on_failure, self.on_drift
        )

    def _added_columns(self, piece: Piece) -> Added:
        """Return the columns that are added to each of the piece's rows."""
        added: Added = {"_input": piece.task.carried} if piece.task.carried else {}
        if self.add_status:
            added["_status"] = piece.response.status
        if self.add_headers:
            headers = piece.response.headers
            added["_header"] = {name: headers.get(name) for name in self.add_headers}
        return added

    def _summary(self) -> Summary:
        state = self.output.state
        return self._tally.summary(
            rows=state.rows,
            skips=state.skips,
            has_more=not state.is_done,
            tables=self.output.counts,
            expected=self._expected,
        )
