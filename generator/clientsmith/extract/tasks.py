"""The calls that a job stands for, each checked before any is sent."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, replace
from itertools import groupby, islice
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import clients
from clientsmith.extract.bodies import fill_template, read_body
from clientsmith.extract.job import Each, Job
from clientsmith.extract.operations import find_operation
from clientsmith.extract.parameters import Parameter
from clientsmith.extract.records import Record, Records, at_line, value_at
from clientsmith.extract.tooling import tooling_of
from clientsmith_runtime.base.masking import SECRET_NAME
from clientsmith_runtime.schema.json_data import with_value


@dataclass(frozen=True)
class Task:
    """The arguments of one call, and the records that they came from."""

    arguments: dict[str, Any]
    carried: dict[str, Any]
    """The parameters that came from the record, secrets aside."""
    line: int | None = None
    input: Any = None
    """The record, or the records of a batch."""
    members: tuple[int | None, ...] = ()
    """The lines of a batch."""


@contextmanager
def tasks_of(
    client: Any, job: Job | str, on_failure: str = "fail"
) -> Iterator["Tasks"]:
    """Provide a job's tasks, and turn the client's errors for bad input into InputError."""
    runtime = clients.runtime_of(client)
    if on_failure not in ("fail", "retry", "ignore"):
        raise InputError("on_failure must be 'fail', 'retry' or 'ignore'.")
    if on_failure == "retry":
        # The client still refuses to repeat an unsafe write.
        routes = dict.fromkeys(("default", "network"), runtime.RETRY)
        client = tooling_of(runtime).with_fallback_routes(client, routes)
    # With no name, the database is a temporary file that goes with the process.
    with closing(sqlite3.connect("")) as store:
        try:
            yield Tasks(client, Job(job) if isinstance(job, str) else job, store)
        except (runtime.ConfigError, runtime.ArgumentError) as error:
            raise InputError(str(error)) from None


class Tasks:
    """The calls of a job. Iterating gives one Task for each, as often as is needed."""

    def __init__(self, client: Any, job: Job, store: sqlite3.Connection) -> None:
        self.job, self.store, self.runtime = job, store, clients.runtime_of(client)
        self.tooling = tooling_of(self.runtime)
        self.operation = operation = find_operation(client, job.operation, job.headers)
        self.client = self._configure(client)
        self.fixed_arguments = self._read_fixed_arguments()
        self.records: Records | None = None
        self._mapped: list[tuple[Parameter, str]] = []
        self._by_name: list[Parameter] = []
        if job.each:
            self._plan(job.each)
        elif missing := [
            p.name
            for p in operation.parameters.values()
            if p.is_required and p.name not in self.fixed_arguments
        ]:
            wanted = " ".join(f"--param {name}=VALUE" for name in missing)
            raise InputError(f"{operation.identity} needs {wanted}")

    def _configure(self, client: Any) -> Any:
        """Return the client with the job's headers, and a base URL if it needs one."""
        options: dict[str, Any] = {"headers": self.job.headers}
        for name, value in self.job.headers.items():
            self._refuse_credential(client, name)
            if name.lower() == "content-type":
                options["content_type"] = value
        self._content_type = options.get("content_type")
        if self.operation.origin and not client.base_url:
            options["base_url"] = self.operation.origin
        return client.with_options(**options)

    @staticmethod
    def _refuse_credential(client: Any, header: str) -> None:
        facts = clients.facts_of(client)
        if header.lower() in {"authorization", *facts.key_headers}:
            prefix = facts.env_prefix
            raise InputError(
                f"The header {header} holds a credential, and other users can see a"
                f" command's arguments. Set {prefix}_TOKEN, {prefix}_API_KEY, or"
                f" {prefix}_USERNAME and {prefix}_PASSWORD."
            )

    def _read_fixed_arguments(self) -> dict[str, Any]:
        """Return the arguments that all the calls share."""
        job, operation = self.job, self.operation
        arguments: dict[str, Any] = {}
        headers = {name.lower(): value for name, value in job.headers.items()}
        for name, value in job.params.items():
            parameter = operation.parameter(name)
            if parameter.location == "header":
                self._refuse_credential(self.client, parameter.wire_name)
            if parameter.name in arguments:
                raise InputError(f"{parameter.name} is given under two names.")
            arguments[parameter.name] = parameter.read(value)
        for parameter in operation.parameters.values():
            value = headers.get(parameter.wire_name.lower())
            if parameter.location == "header" and value is not None:
                arguments.setdefault(parameter.name, parameter.read(value))
        from_records = bool(job.each and job.each.makes_bodies)
        has_body = job.body is not None
        if has_body and from_records:
            raise InputError("Give either --body, or bodies from the records.")
        if (has_body or from_records) and not operation.media_types:
            raise InputError(f"{operation.identity} takes no body.")
        if operation.needs_body and not (has_body or from_records):
            others = ", --as-body or --template" if job.each else ""
            raise InputError(f"{operation.identity} needs --body{others}.")
        if has_body:
            arguments["body"] = read_body(job.body, operation, self._content_type)
        return arguments

    def _plan(self, each: Each) -> None:
        """Decide which parameters come from the records, and read the records."""
        for name, place in each.fields.items():
            parameter = self.operation.parameter(name)
            if parameter.name in self.fixed_arguments:
                raise InputError(f"{name} is given by both --param and --field.")
            self._mapped.append((parameter, place))
        taken = {
            *self.fixed_arguments,
            *(parameter.name for parameter, _ in self._mapped),
        }
        # With --field, or with bodies from the records, a record has fields that are not
        # arguments. One that is named like an optional parameter must not become a filter.
        takes_optional = not each.fields and not each.makes_bodies
        self._by_name = [
            parameter
            for parameter in self.operation.parameters.values()
            if parameter.name not in taken and (parameter.is_required or takes_optional)
        ]
        self.records = Records(self.store, each.path)
        if each.children:
            self.records.nest(each.children)

    def __iter__(self) -> Iterator[Task]:
        each = self.job.each
        if each is None or self.records is None:
            yield Task(self.fixed_arguments, {})
            return
        tasks = (self._build_task(each, *numbered) for numbered in self.records)
        if not each.batch:
            yield from tasks
            return
        for _, alike in groupby(tasks, lambda task: task.arguments | {"body": None}):
            while batch := list(islice(alike, each.batch)):
                bodies = [task.arguments["body"] for task in batch]
                body = with_value(None, each.batch_into or "$", bodies)
                yield replace(
                    batch[0],
                    arguments=batch[0].arguments | {"body": body},
                    input=[task.input for task in batch],
                    members=tuple(task.line for task in batch),
                )

    def _build_task(self, each: Each, line: int, record: Record) -> Task:
        with at_line(each.path, line):
            pairs = [(p, value_at(record, place)) for p, place in self._mapped]
            for parameter in self._by_name:
                value = record.get(parameter.name, record.get(parameter.wire_name))
                if value is not None:
                    pairs.append((parameter, value))
                elif parameter.is_required:
                    raise InputError(
                        f"it has no value for {parameter.name}; name its field with"
                        f" --field {parameter.name}=FIELD"
                    )
            if not pairs and not each.makes_bodies:
                raise InputError(
                    "none of its fields is a parameter; name one with --field"
                    " PARAMETER=FIELD, or send it with --as-body"
                )
            arguments = {
                parameter.name: parameter.read(value) for parameter, value in pairs
            }
            carried = {
                name.removeprefix("query:"): value
                for name, value in arguments.items()
                if not SECRET_NAME.search(name)
            }
            if each.makes_bodies:
                template = each.template
                arguments["body"] = (
                    record if template is None else fill_template(template, record)
                )
        return Task(self.fixed_arguments | arguments, carried, line, record)

    def at_line_of(self, task: Task) -> AbstractContextManager[None]:
        """Return a context that puts the task's line in front of an InputError."""
        each = self.job.each
        return at_line(each.path, task.line) if each and task.line else nullcontext()

    def _blame_member(self, task: Task, error: Exception) -> Task:
        """Return the task with the line of the batch's member that has the bad value."""
        index = self.tooling.bad_item_index(error)
        if index is not None and task.members:
            return replace(task, line=task.members[index])
        return task

    def request(self, task: Task, style: Any = None) -> Any:
        """Return the task's first request, unsigned and unsent."""
        try:
            with self.at_line_of(task):
                call = self.operation.call(task.arguments)
                return self.tooling.build_request(self.client, call, style)
        except self.runtime.ArgumentError as error:
            with self.at_line_of(self._blame_member(task, error)):
                raise InputError(str(error)) from None
        except self.runtime.ConfigError as error:
            if problem := self.tooling.missing_base_url(error):
                raise self.runtime.ConfigError(f"{problem}; pass --base-url") from None
            raise
