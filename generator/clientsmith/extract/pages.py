"""A task's rows, page by page, as the server sent them."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from clientsmith.extract import values
from clientsmith.extract.cuts import Cut, Rest, keys_of
from clientsmith.extract.outcomes import ONLY_A_RECEIPT
from clientsmith.extract.oversights import unpaged_oversights, wide_row
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import Position
from clientsmith.extract.styles import is_auto
from clientsmith.extract.tasks import Task, Tasks
from clientsmith.extract.tooling import Tooling
from clientsmith.extract.waiting import start_job, wait_for_result
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.paging.envelope import arrays_in
from clientsmith_runtime.paging.paths import select
from clientsmith_runtime.schema.json_data import MISSING
from clientsmith_runtime.wire.json_reader import read_values
from clientsmith_runtime.wire.media import essence, family

_DOCUMENTS = ("text/html", "text/csv", "text/tab-separated-values")


@dataclass(frozen=True)
class Piece:
    """A page, or the error in its place."""

    task: Task
    start: Position
    end: Position
    rows: list[Any]
    response: Any = None
    total: int | None = None
    error: Exception | None = None
    passed: list[Any] = field(default_factory=list)
    """The page's rows that an earlier run has dealt with."""
    settled_items: Any = None
    """The path of the rows, if the style left it to the server."""
    style: Any = None
    """The style that the page was read in, as far as the server has settled it."""


class _Page(NamedTuple):
    response: Any
    rows: list[Any]
    place: Any
    checkpoint: str | None = None
    """None for the last page."""
    total: int | None = None
    style: Any = None


def body_of(
    tooling: Tooling, response: Any, loads: Callable[[str], Any] = values.loads
) -> Any:
    """Return a response's body as plain data.

    Models would drop nanoseconds, and floats would drop digits of a decimal.
    """
    media_family = family(response.headers.get("Content-Type", ""))
    with suppress(ValueError):
        if media_family == "json":
            return loads(response.text)
    with suppress(ValueError):
        if media_family in ("json", "lines") and response.content.strip():
            return read_values(response.text, loads)
    body = tooling.untyped_body(response)
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")):
        # Some servers send JSON under another media type.
        with suppress(ValueError):
            return loads(body)
    return body


class Pages:
    """Fetches the pages of a job's tasks and finds the rows in them."""

    def __init__(
        self,
        tasks: Tasks,
        style: Any,
        settled_items: Any = None,
        keeps_digits: bool = False,
    ) -> None:
        """`settled_items` is where a stopped run found the rows of an `auto` style.

        With `keeps_digits`, 0.10000000000000001 is not taken for the float 0.1.
        """
        self._loads = values.loads_exact if keeps_digits else values.loads
        self._tasks, self._settled_items = tasks, settled_items
        # The pager lets an endpoint's own style give way to another, but not a copy.
        self._style = copy(style)
        self._place = style.items if style else tasks.job.items or "$"

    def row_shape(self, place: Any = None) -> Shape:
        """Return the declared type of a row, at the style's place or at `place`."""
        shape = self._tasks.operation.result.rows_at(place or self._place)
        # Until a reply shows which list it is, the columns of several would be mixed.
        is_open = not (place or self._place) and len(shape.models) > 1
        return Shape(self._tasks.runtime, []) if is_open else shape

    def read(self, task: Task, start: Position) -> Iterator[Piece]:
        """Yield a task's pages from `start` on, ending with the error if one fails."""
        following = Position(start.task + 1)
        try:
            for page in self._fetch(task, start):
                if page.response.status == 202 and not self._tasks.job.wait:
                    self.warn(ONLY_A_RECEIPT)
                rest, end = self._find_rest(page, start), following
                if page.checkpoint:
                    end = Position(
                        start.task,
                        page.checkpoint,
                        skip=max(0, start.skip - len(page.rows)),
                        rows=start.rows + len(rest.rows),
                        cut=start.cut if rest.is_ahead else None,
                    )
                yield Piece(
                    task,
                    start,
                    end,
                    rest.rows,
                    page.response,
                    page.total,
                    passed=rest.passed,
                    settled_items=None if self._place else page.place,
                    style=page.style,
                )
                start = end
        except self._tasks.runtime.ClientsmithError as error:
            yield Piece(task, start, following, [], error=error)

    def position_in(self, piece: Piece, count: int) -> Position:
        """Return the position after the first `count` of a piece's rows."""
        rows = piece.passed + piece.rows
        cut = Cut.after(len(piece.passed) + count, rows, self._keys_of(rows))
        return replace(piece.start, skip=0, rows=piece.start.rows + count, cut=cut)

    def warn(self, message: str) -> None:
        """Issue the client's own PaginationWarning."""
        warnings.warn(message, self._tasks.runtime.PaginationWarning, stacklevel=2)

    def _keys_of(self, rows: list[Any]) -> Sequence[Any]:
        key = getattr(self._style, "key", None)
        return keys_of(rows, key, self._tasks.operation.path)

    def _find_rest(self, page: _Page, start: Position) -> Rest:
        """Return the rows of a page that no earlier run has written."""
        if not start.cut:
            return Rest(page.rows[start.skip :], page.rows[: start.skip])
        rest = start.cut.rest_of(page.rows, self._keys_of(page.rows))
        if not rest.is_sure or (rest.is_ahead and not page.checkpoint):
            self.warn(
                "the rows have changed since --limit stopped the run, so some may be"
                " missing or repeated; --overwrite reads them all again"
            )
        return rest

    def _fetch(self, task: Task, start: Position) -> Iterator[_Page]:
        style = self._style
        if self._tasks.job.wait:
            yield from self._fetch_job(task, start)
            return
        if not style:
            tasks = self._tasks
            response = tasks.operation.send(tasks.client_for(task), task.arguments)
            response.raise_for_status()
            # Reading it as its declared type finds drift, and HTML in place of JSON.
            yield self._to_page(response, response.data is not None)
            return
        if self._settled_items and is_auto(style) and not start.checkpoint:
            style = replace(style, items=self._settled_items)
        call = self._tasks.operation.call(task.arguments)
        pager = (
            self._tasks.client_for(task).paginate(call, style).resume(start.checkpoint)
        )
        if pages_ahead := self._tasks.job.prefetch:
            pager = pager.prefetch(pages_ahead)
        for page in pager.pages():
            # An older runtime's pager has no `style`, and never changes the one it got.
            settled = getattr(pager, "style", style)
            rows, place = [], settled.items
            if page.items:
                body = self._body_of_page(page.response)
                # The pager leaves out the first rows of a page that it has met before.
                rows = self._find_rows(page.response, body, place)[-len(page.items) :]
            checkpoint = None if page.is_last else page.checkpoint
            yield _Page(page.response, rows, place, checkpoint, page.total, settled)

    def _body_of_page(self, response: Any) -> Any:
        """Return what `body_of` does, without parsing again what the pager has parsed."""
        tooling = self._tasks.tooling
        with suppress(ValueError):
            is_json = family(response.headers.get("Content-Type", "")) == "json"
            # The pager reads an array straight into models, and may take it for records.
            is_object = is_json and response.content.startswith(b"{")
            if is_object and values.fits_floats(response.text):
                body = tooling.untyped_body(response)
                if isinstance(body, dict):
                    return body
        return body_of(tooling, response, self._loads)

    def _fetch_job(self, task: Task, start: Position) -> Iterator[_Page]:
        poller = start_job(self._tasks, task, start.checkpoint)
        # With this page committed, a resumed run waits for the same job.
        if not start.checkpoint and poller.status == "running":
            yield _Page(poller.response, [], self._place, poller.checkpoint)
        response = wait_for_result(self._tasks, poller)
        yield self._to_page(response, poller.result() is not None)

    def _to_page(self, response: Any, has_body: bool) -> _Page:
        tasks = self._tasks
        body = body_of(tasks.tooling, response, self._loads) if has_body else None
        if rows := self._find_rows(response, body, self._place):
            for warning in unpaged_oversights(tasks, response, body, len(rows)):
                self.warn(warning)
        return _Page(response, rows, self._place)

    def _find_rows(self, response: Any, body: Any, place: Any) -> list[Any]:
        rows = None if body is None else select(body, place)
        # XML and some JSON spell an empty list this way.
        if rows is MISSING and body in ({}, ""):
            return []
        label = essence(response.headers.get("Content-Type", ""))
        is_document = label in _DOCUMENTS and isinstance(body, str)
        if is_document or isinstance(body, bytes) or isinstance(rows, bytes):
            problem = "the reply is not data; `clientsmith call --output` saves it"
            raise self._tasks.runtime.DecodeError(problem, response)
        if rows is MISSING:
            hint = did_you_mean(str(place), arrays_in(body), 0)
            problem = f"the reply has nothing at {place}{hint}"
            raise self._tasks.runtime.DecodeError(problem, response)
        if isinstance(rows, dict) and (warning := wide_row(self._tasks, body, place)):
            self.warn(warning)
        return rows if isinstance(rows, list) else [] if rows is None else [rows]
