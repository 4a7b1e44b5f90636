"""A task's rows, page by page, as the server sent them."""

import dataclasses
import warnings
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import Position
from clientsmith.extract.tasks import Task, Tasks
from clientsmith.extract.tooling import Tooling
from clientsmith_runtime import ConfigError
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.paging.more_pages import arrays_in, sign_of_more
from clientsmith_runtime.paging.style_data import style_from
from clientsmith_runtime.schema.json_data import MISSING, find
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


def style_of(tasks: Tasks) -> Any:
    """Return the job's paging style in the client's own classes, or None for no paging."""
    job, style = tasks.job, tasks.operation.style
    if job.pagination is False:
        return None
    if job.pagination is not None:
        try:
            style = _rebuild(style_from(job.pagination), tasks.runtime)
        except ConfigError as error:
            raise InputError(str(error)) from None
        except (AttributeError, TypeError):
            raise InputError(
                "This client is too old for that pagination. Generate it again."
            ) from None
    return dataclasses.replace(style, items=job.items) if style and job.items else style


def _settings(style: Any) -> dict[str, Any]:
    """Return the fields of a style that differ from their defaults."""
    pairs = ((f, getattr(style, f.name)) for f in dataclasses.fields(style))
    return {f.name: value for f, value in pairs if value != f.default}


def _rebuild(style: Any, runtime: Any) -> Any:
    """Return a copy of a style that is made of the classes of `runtime`."""
    if not dataclasses.is_dataclass(style):
        return style
    settings = {name: _rebuild(v, runtime) for name, v in _settings(style).items()}
    return getattr(runtime.paging, type(style).__name__)(**settings)


def style_identity(style: Any) -> Any:
    """Return a style as plain data, to compare with that of a resumed run."""
    if not dataclasses.is_dataclass(style):
        return style
    settings = {name: style_identity(v) for name, v in _settings(style).items()}
    return [type(style).__name__, settings]


def body_of(tooling: Tooling, response: Any) -> Any:
    """Return a response's body as plain data.

    Models would drop nanoseconds, and floats would drop digits of a decimal.
    """
    media_family = family(response.headers.get("Content-Type", ""))
    with suppress(ValueError):
        if media_family == "json":
            return values.loads(response.text)
        if media_family == "lines":
            lines = (line.strip("\x1e \t\r") for line in response.text.split("\n"))
            return [values.loads(line) for line in lines if line]
    body = tooling.untyped_body(response)
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")):
        # Some servers send JSON under another media type.
        with suppress(ValueError):
            return values.loads(body)
    return body


def _find_wrapped_rows(body: dict[str, Any]) -> str | None:
    """Return the place of the rows, if the object seems to be only their envelope."""
    places = [p for p, items in arrays_in(body).items() if isinstance(items[0], dict)]
    return places[0] if len(places) == 1 and "id" not in map(str.lower, body) else None


class Pages:
    """Fetches the pages of a job's tasks and finds the rows in them."""

    def __init__(self, tasks: Tasks) -> None:
        self._tasks, self.style = tasks, style_of(tasks)
        self._place = self.style.items if self.style else tasks.job.items or "$"

    @property
    def row_shape(self) -> Shape:
        """The declared type of one row."""
        shape = self._tasks.operation.result.at(self._place)
        return shape.item if "array" in shape.kinds else shape

    def read(self, task: Task, start: Position) -> Iterator[Piece]:
        """Yield a task's pages from `start` on, ending with the error if one fails."""
        following = Position(start.task + 1)
        try:
            for response, rows, checkpoint, total in self._fetch(task, start):
                rows, skip = rows[start.skip :], max(0, start.skip - len(rows))
                end = following
                if checkpoint:
                    end = Position(start.task, checkpoint, skip, start.rows + len(rows))
                yield Piece(task, start, end, rows, response, total)
                start = end
        except self._tasks.runtime.ClientsmithError as error:
            yield Piece(task, start, following, [], error=error)

    def _fetch(
        self, task: Task, start: Position
    ) -> Iterator[tuple[Any, list[Any], str | None, int | None]]:
        client, operation = self._tasks.client, self._tasks.operation
        if not self.style:
            response = operation.send(client, task.arguments)
            response.raise_for_status()
            # Reading it as its declared type finds drift, and HTML in place of JSON.
            body = (
                None
                if response.data is None
                else body_of(self._tasks.tooling, response)
            )
            if rows := self._find_rows(response, body):
                self._warn_of_oversights(response, body, len(rows))
            yield response, rows, None, None
            return
        pager = client.paginate(operation.call(task.arguments), self.style)
        for page in pager.resume(start.checkpoint).pages():
            rows = []
            if page.items:
                body = body_of(self._tasks.tooling, page.response)
                # The pager leaves out the first rows of a page that it has met before.
                rows = self._find_rows(page.response, body)[-len(page.items) :]
            checkpoint = None if page.is_last else page.checkpoint
            yield page.response, rows, checkpoint, page.total

    def _find_rows(self, response: Any, body: Any) -> list[Any]:
        rows = None if body is None else find(body, self._place)
        if rows is MISSING:
            if body in ({}, ""):  # XML and some JSON spell an empty list this way.
                return []
            hint = did_you_mean(str(self._place), arrays_in(body), 0)
            problem = f"the reply has nothing at {self._place}{hint}"
            raise self._tasks.runtime.DecodeError(problem, response)
        label = essence(response.headers.get("Content-Type", ""))
        if isinstance(rows, bytes) or (label in _DOCUMENTS and isinstance(body, str)):
            problem = "the reply is not data; `clientsmith call --output` saves it"
            raise self._tasks.runtime.DecodeError(problem, response)
        return rows if isinstance(rows, list) else [] if rows is None else [rows]

    def _warn_of_oversights(self, response: Any, body: Any, rows: int) -> None:
        """Warn if an unpaged response seems to wrap its rows, or to have more pages."""
        job = self._tasks.job
        is_whole = find(body, self._place) is body and isinstance(body, dict)
        if is_whole:
            place = None if job.items else _find_wrapped_rows(body)
            if not place:
                return  # It is a single record, so its fields are not about paging.
            self._warn(
                f"the reply is one row; --items {place} makes a row of each item"
            )
            rows = len(arrays_in(body)[place])
        sign = sign_of_more(body, response.headers, rows)
        if sign and job.pagination is not False:
            self._warn(
                f"one page was read, but {sign} tells of more; --pagination reads them"
            )

    def _warn(self, message: str) -> None:
        warnings.warn(message, self._tasks.runtime.PaginationWarning, stacklevel=2)
