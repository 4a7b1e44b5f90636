"""A stream bound to its client, with every setting checked before anything is fetched."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import clients, values
from clientsmith.extract.job import Job
from clientsmith.extract.operations import Operation, find_operation
from clientsmith.extract.pages import Pages
from clientsmith.extract.parameters import Parameter
from clientsmith.extract.shapes import Shape
from clientsmith.extract.styles import has_auto, style_of
from clientsmith.extract.subjects import job_identity
from clientsmith.extract.tasks import Tasks, tasks_of
from clientsmith.extract.unpacking import with_unpacking
from clientsmith.streams import Feed, Since, Stream
from clientsmith.syncing import feeds
from clientsmith.syncing.messages import reword
from clientsmith.syncing.slots import fill_slot, find_slot
from clientsmith_runtime.base.checks import did_you_mean


class RequestCounter:
    """Middleware that counts one stream's requests, where a client counts those of all."""

    count = 0

    async def __call__(self, request: Any, send: Any) -> Any:
        self.count += 1
        return await send(request)


@dataclass(frozen=True)
class Source:
    """What is needed to read a stream."""

    stream: Stream
    tasks: Tasks
    pages: Pages
    parent_slots: dict[str, tuple[Parameter, str]]
    """For each name under `parent.fields`, its place and the parent's field."""
    since_slot: Parameter | None
    linked: Sequence[str]
    """The fields that child streams take."""
    optional: Sequence[str]
    """The parent's fields that its model declares, so that an absent one is a null."""
    counter: RequestCounter

    @property
    def subject(self) -> str:
        """A digest of the settings that decide which rows the table has."""
        stream, since = self.stream, self.stream.incremental
        increments: Any = since and vars(since)
        if isinstance(since, Since):
            increments = [since.field, since.param, since.start]
        parent = stream.parent and [stream.parent.stream, dict(stream.parent.fields)]
        rows = [list(stream.key), dict(stream.deleted_when), stream.pagination]
        # The job's identity omits all that is named like a secret, such as `api_key_id`.
        rows += [stream.params, stream.query]
        return values.digest([job_identity(self.tasks), rows, increments, parent])

    @cached_property
    def row_shape(self) -> Shape:
        """The declared type of a row."""
        return self.pages.row_shape()

    def list_doubts(self) -> Iterator[str]:
        """Yield a warning for each field that is undeclared, but like a declared one."""
        stream, shape, since = self.stream, self.row_shape, self.stream.incremental
        named = [("key", field) for field in stream.key]
        named += [("deleted_when", field) for field in stream.deleted_when]
        named += (
            [("incremental.field", since.field)] if isinstance(since, Since) else []
        )
        for setting, field in named:
            if not shape.at(field).kinds and (
                hint := did_you_mean(field, shape.fields)
            ):
                yield f"{stream.origin(setting)}: the spec declares no field {field!r}{hint}"


@contextmanager
def open_source(
    client: Any, stream: Stream, family: Sequence[Stream]
) -> Iterator[Source]:
    """Provide a stream's source, or raise InputError at the line of a wrong setting.

    `family` has all the streams of its API.
    """
    runtime, counter = clients.runtime_of(client), RequestCounter()
    if not has_auto(runtime):
        raise InputError(f"The client of {stream.api} is too old. Generate it again.")
    client = with_unpacking(client).with_options(middleware=[counter])
    with _blamed_on(stream, "operation"):
        operation = find_operation(client, stream.operation, {})
    slots = _find_slots(runtime, operation, stream)
    with ExitStack() as stack:
        with _blamed_on(stream, ""):
            supplied = [slot.name for slot in slots.values()]
            job = _build_job(operation, stream, slots)
            opening = tasks_of(client, job, "fail", stream.on_drift, supplied)
            tasks = stack.enter_context(opening)
        tasks.refuse_unfinished("fail")
        routes = dict.fromkeys(stream.skip_statuses, runtime.SKIP)
        tasks.client = tasks.tooling.with_fallback_routes(tasks.client, routes)
        style = _choose_style(tasks, stream)
        since_slot = slots.get("incremental.param")
        _check_request(tasks, stream, style, since_slot)
        fields = stream.parent.fields if stream.parent else {}
        yield Source(
            stream,
            tasks,
            Pages(tasks, style),
            {name: (slots[f"parent.fields.{name}"], fields[name]) for name in fields},
            since_slot,
            sorted({f for fs in fields_taken(stream, family).values() for f in fs}),
            _declared_by_parent(client, stream, family),
            counter,
        )


def fields_taken(stream: Stream, family: Sequence[Stream]) -> dict[str, list[str]]:
    """Return the fields that each child of a stream takes, by the child's name."""
    return {
        each.name: sorted(each.parent.fields.values())
        for each in family
        if each.parent and each.parent.stream == stream.name
    }


@contextmanager
def _blamed_on(stream: Stream, setting: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise stream.error(setting, reword(error)) from None


def _find_slots(
    runtime: Any, operation: Operation, stream: Stream
) -> dict[str, Parameter]:
    """Return the places that a run fills, by their settings, and check the others."""
    fields = stream.parent.fields if stream.parent else ()
    names = {f"parent.fields.{name}": name for name in fields}
    if stream.incremental and stream.incremental.param:
        names["incremental.param"] = stream.incremental.param
    given: dict[str, Parameter] = {}
    for name, value in stream.params.items():
        with _blamed_on(stream, f"params.{name}"):
            given[f"params.{name}"] = operation.parameter(name)
            operation.parameter(name).read(value)
    slots = {}
    for setting, name in names.items():
        with _blamed_on(stream, setting):
            slot = find_slot(runtime, operation, name)
            if slot.name in (each.name for each in given.values()):
                raise InputError(f"{name} has a value from another setting already")
            slots[setting] = given[setting] = slot
    filled = {each.name for each in given.values()}
    for each in operation.parameters.values():
        is_in_query = each.location == "query" and each.wire_name in stream.query
        if each.is_required and each.name not in filled and not is_in_query:
            raise stream.error(
                "operation",
                f"{operation.identity} needs {each.wire_name}; give it under `params`,"
                " or under the `fields` of a `parent`",
            )
    return slots


def _build_job(
    operation: Operation, stream: Stream, slots: dict[str, Parameter]
) -> Job:
    is_filled = any(slot.location == "body" for slot in slots.values())
    needs_empty_body = stream.body is None and operation.needs_body and is_filled
    return Job(
        stream.operation,
        params=stream.params,
        query=stream.query,
        body={} if needs_empty_body else stream.body,
        pagination=stream.pagination,
        items=stream.items,
        prefetch=stream.prefetch or 0,
        wait=stream.wait is not False,
        wait_timeout=(
            None if isinstance(stream.wait, bool) else stream.wait.total_seconds()
        ),
    )


def _choose_style(tasks: Tasks, stream: Stream) -> Any:
    with _blamed_on(stream, "items" if stream.pagination is None else "pagination"):
        style = style_of(tasks)
    feed = stream.incremental if isinstance(stream.incremental, Feed) else None
    if feed and not feed.cursor and (not style or style.name in feeds.COUNTING_STYLES):
        raise stream.error("incremental", feeds.NEEDS_A_CURSOR)
    # A feed tells of the same row each time that it changes. Nor does any other pager get
    # the stream's key, since it would leave out a row that only shares it with another.
    return replace(style, key=False) if feed and style and style.key is None else style


def _check_request(
    tasks: Tasks, stream: Stream, style: Any, since_slot: Parameter | None
) -> None:
    """Build the first request, unless it needs a parent's values."""
    if not tasks.client.base_url:
        prefix = clients.facts_of(tasks.client).env_prefix
        raise InputError(f"{stream.api} has no server. Set {prefix}_BASE_URL.")
    [task], since = tasks, stream.incremental
    if since_slot and isinstance(since, Since):
        if since.start:
            with _blamed_on(stream, "incremental.start"):
                task = fill_slot(task, since_slot, since.start)
        elif since_slot.is_required:
            problem = f"the server needs {since_slot.wire_name}, so give a `start`"
            raise stream.error("incremental", problem)
    if stream.parent:
        return
    try:
        tasks.request(task, style)
    except InputError as error:
        named = {
            f"params.{name}": tasks.operation.parameter(name) for name in stream.params
        }
        named |= {"incremental.start": since_slot} if since_slot else {}
        meant = (key for key, each in named.items() if f": {each.name}:" in str(error))
        setting = next(meant, "body" * bool(stream.body))
        example = ", such as 2026-01-31T00:00:00Z" * (
            "RFC 3339 date-time" in str(error)
        )
        raise stream.error(
            setting, f"{error}. Mend `{setting or stream.name}`{example}"
        ) from None


def _declared_by_parent(
    client: Any, stream: Stream, family: Sequence[Stream]
) -> list[str]:
    if not stream.parent:
        return []
    parent = next(each for each in family if each.name == stream.parent.stream)
    operation = find_operation(client, parent.operation, {})
    place = parent.items or (operation.style.items if operation.style else "$")
    shape = (operation.job_result if parent.wait else operation.result).rows_at(place)
    return [field for field in stream.parent.fields.values() if shape.at(field).kinds]
