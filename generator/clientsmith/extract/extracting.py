"""Every item of every page, into files."""

import hashlib
import os
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from clientsmith.diagnostics import InputError
from clientsmith.extract import outcomes, values
from clientsmith.extract.job import AnyPath, Job
from clientsmith.extract.ordering import in_order
from clientsmith.extract.outcomes import CallFailed, Failure, Summary, Tally
from clientsmith.extract.outputs import format_of
from clientsmith.extract.outputs.base import Added, Output
from clientsmith.extract.pages import Pages, Piece, style_identity
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import Position
from clientsmith.extract.tasks import Tasks, tasks_of
from clientsmith.names import singular, snake
from clientsmith_runtime.base.masking import SECRET_NAME
from clientsmith_runtime.schema.json_data import to_json_data

_LOOKUP = re.compile(r"(find|search|list|get|query|filter)(_all)?($|_by_)|by_|all$")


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
    on_failure: Literal["fail", "retry", "ignore"] = "fail",
    errors: AnyPath | None = None,
    resume: bool = False,
    overwrite: bool = False,
    on_progress: Callable[[Summary], object] | None = None,
    on_skip: Callable[[Failure], object] | None = None,
) -> Summary:
    """Write the job's rows in the format that the ending of `to` names.

    Raises InputError for bad input, and CallFailed for a call that is not passed over.
    """
    path, errors = Path(to), None if errors is None else Path(errors)
    kind = format_of(path)
    if resume and overwrite:
        raise InputError("Pass either --resume or --overwrite.")
    if limit is not None and limit < 1:
        raise InputError("--limit must be 1 or more.")
    with tasks_of(client, job, on_failure) as tasks:
        check_distinct(tasks.job, path, errors)
        pages = Pages(tasks)
        for task in tasks:
            tasks.request(task, pages.style)
        usual = _table_name(tasks.operation.path, pages.row_shape)
        name = prefix + (table or (usual if kind.holds_tables else path.stem))
        if not name.isprintable() or (
            not kind.holds_tables and re.search(r"[/\\:]", name)
        ):
            raise InputError(f"{name!r} cannot be the name of a table in {path}.")
        if errors:
            errors.parent.mkdir(parents=True, exist_ok=True)
        output = kind(path, name, errors)
        errors_place = errors and Path(os.path.relpath(errors, path.parent)).as_posix()
        identity = [_identity(tasks), style_identity(pages.style)]
        subject, without_errors = (
            values.digest([*identity, [name, add_status, list(add_headers), place]])
            for place in (errors_place, None)
        )
        with output.locked():
            if resume and errors:
                output.admit_errors(without_errors, subject)
            output.open(subject, pages.row_shape, resume, overwrite)
            run = _Run(tasks, pages, output, limit, on_failure, add_status, add_headers)
            return run.to_the_end(on_progress, on_skip)


def check_distinct(job: Job, *outputs: Path | None) -> None:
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


def _table_name(path: str, row: Shape) -> str:
    """The path's last word; for /pets/search or /pet/findByTag, what is looked for."""
    path = re.sub(r"^\w+://[^/]*|\.\w+$", "", path)
    parts = [re.sub(r"\{[^{}]*\}", "", part) for part in path.split("/")]
    words = [snake(part) if re.search(r"[^\W\d]", part) else "" for part in parts]
    while words and not words[-1]:
        words.pop()
    noun, last = ["", "", *(words or ["items"])][-2:]
    if _LOOKUP.match(last):
        if singular(noun):
            return noun
        if noun in (snake(model.__name__) for model in row.models):
            plurals = (f"{noun[:-1]}ies", f"{noun}s", f"{noun}es")
            return next((each for each in plurals if singular(each) == noun), noun)
    return last


def _identity(tasks: Tasks) -> Any:
    """What decides the rows. A secret does not: it may be rotated between two runs."""
    job, each = tasks.job, tasks.job.each
    given = {
        name: _contents(to_json_data(value)) for name, value in tasks.given.items()
    }
    headers = {name.lower(): value for name, value in job.headers.items()}
    return [
        tasks.operation.identity,
        tasks.client.base_url.partition("?")[0].rstrip("/"),
        [
            {
                name: value
                for name, value in part.items()
                if not SECRET_NAME.search(name)
            }
            for part in (given, headers)
        ],
        job.items,
        tasks.records and tasks.records.digest,
        each and [dict(each.fields), each.makes_bodies, each.template, each.batch],
        each and [each.batch_into, each.children and each.children.into],
        each and each.children and [each.children.key, each.children.parent_key],
    ]


def _contents(value: Any) -> Any:
    if not isinstance(value, Path):
        return value
    with value.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass
class _Run:
    tasks: Tasks
    pages: Pages
    output: Output
    limit: int | None
    on_failure: str
    add_status: bool
    add_headers: Sequence[str]

    def __post_init__(self) -> None:
        self._tally = Tally(self.tasks.client)
        self._expected: int | None = None
        self._failure: Failure | None = None
        self._is_cut = False

    def to_the_end(
        self,
        on_progress: Callable[[Summary], object] | None,
        on_skip: Callable[[Failure], object] | None,
    ) -> Summary:
        is_done = self.output.state.is_done
        try:
            if not is_done:
                with closing(self._pieces()) as pieces:
                    for skipped in self._commits(pieces):
                        if skipped and on_skip:
                            on_skip(skipped)
                        if on_progress:
                            on_progress(self._summary())
                is_done = not (self._failure or self._is_cut)
            if is_done and not self.output.has_begun:  # no records, so no pages
                self.output.commit([], {}, [], Position())
        finally:
            self.output.close(is_done)
        if self._failure:
            raise CallFailed(self._failure, self._summary())
        return self._summary()

    def _pieces(self) -> Generator[Piece, None, None]:
        start, each = self.output.state.position, self.tasks.job.each
        sources = (
            self.pages.of(task, start if index == start.task else Position(index))
            for index, task in islice(enumerate(self.tasks), start.task, None)
        )
        if each:
            yield from in_order(sources, each.concurrency)
        else:
            for source in sources:
                yield from source

    def _commits(self, pieces: Iterator[Piece]) -> Iterator[Failure | None]:
        """Gives the failure that each commit has passed over, if any."""
        for piece in pieces:
            rows, end = piece.rows, piece.end
            room = None if self.limit is None else self.limit - self.output.state.rows
            # Only a row beyond the limit shows that there are more.
            if room is not None and room <= 0 and (rows or piece.error):
                self._is_cut = True
                return
            if piece.error:
                failure = outcomes.failure_of(
                    self.tasks.runtime, piece.error, piece.task
                )
                failure = replace(failure, rows_kept=piece.start.rows)
                if not self._passes_over(piece):
                    self._failure = failure
                    return
                self.output.commit([], {}, [failure], end)
                yield failure
                continue
            if room is not None and len(rows) > room > 0:
                start, rows, self._is_cut = piece.start, rows[:room], True
                end = replace(start, skip=start.skip + room, rows=start.rows + room)
            self._expected = None if self.tasks.job.each else piece.total
            self.output.commit(rows, self._added(piece), [], end)
            yield None
            if self._is_cut:
                return

    def _passes_over(self, piece: Piece) -> bool:
        # A part of the rows must not pass for all of them, unless the user says so.
        if piece.start.rows and not (
            self.tasks.job.each and self.on_failure == "ignore"
        ):
            return False
        return outcomes.is_passed_over(self.tasks.runtime, piece.error, self.on_failure)

    def _added(self, piece: Piece) -> Added:
        added: Added = {"_input": piece.task.carried} if piece.task.carried else {}
        if self.add_status:
            added["_status"] = piece.response.status
        if self.add_headers:
            found = piece.response.headers
            added["_header"] = {name: found.get(name) for name in self.add_headers}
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
