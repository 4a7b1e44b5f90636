"""The calls that a job stands for, each checked before any is sent."""

import sqlite3
import warnings
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import clients
from clientsmith.extract.bindings import Bindings
from clientsmith.extract.bodies import fill_template, read_body, with_declared_types
from clientsmith.extract.job import Each, Job
from clientsmith.extract.operations import find_operation
from clientsmith.extract.record_files import Record, without_empty_cells
from clientsmith.extract.records import Records
from clientsmith.extract.tooling import tooling_of
from clientsmith_runtime.base.masking import SECRET_NAME, mask_url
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
    options: dict[str, Any] = field(default_factory=dict)
    """The client's options for this call, such as an undeclared `query`."""


@contextmanager
def tasks_of(
    client: Any,
    job: Job | str,
    on_failure: str = "fail",
    on_drift: str = "warn",
    supplied: Collection[str] = (),
) -> Iterator["Tasks"]:
    """Provide a job's tasks, and turn the client's errors for bad input into InputError.

    `supplied` has the parameters that the caller will add to each task.
    """
    runtime = clients.runtime_of(client)
    if on_failure not in ("fail", "retry", "ignore"):
        raise InputError("on_failure must be 'fail', 'retry' or 'ignore'.")
    if on_drift not in ("warn", "fail"):
        raise InputError("on_drift must be 'warn' or 'fail'.")
    if on_drift == "fail":
        client = client.with_options(validation="strict")
    if on_failure == "retry":
        # The client still refuses to repeat an unsafe write.
        routes = dict.fromkeys(("default", "network"), runtime.RETRY)
        client = tooling_of(runtime).with_fallback_routes(client, routes)
    # With no name, the database is a temporary file that goes with the process.
    with closing(sqlite3.connect("")) as store:
        try:
            tasks = Tasks(
                client, Job(job) if isinstance(job, str) else job, store, supplied
            )
            if on_drift == "fail" and not tasks.operation.is_declared:
                message = "--on-drift has no effect, since no spec describes the reply"
                warnings.warn(message, stacklevel=2)
            yield tasks
        except (runtime.ConfigError, runtime.ArgumentError) as error:
            raise InputError(str(error)) from None


def _read_records(store: sqlite3.Connection, each: Each) -> Records:
    try:
        records = Records(store, each.path)
        if each.children:
            records.nest(each.children)
    except sqlite3.OperationalError as error:
        raise InputError(
            f"{each.path} cannot be copied to a temporary file: {error}. The variable"
            " TMPDIR names another folder for it."
        ) from None
    return records


class Tasks:
    """The calls of a job. Iterating gives one Task for each, as often as is needed."""

    def __init__(
        self,
        client: Any,
        job: Job,
        store: sqlite3.Connection,
        supplied: Collection[str] = (),
    ) -> None:
        self.job, self.store, self.runtime = job, store, clients.runtime_of(client)
        self.tooling = tooling_of(self.runtime)
        self.operation = operation = find_operation(client, job.operation, job.headers)
        if job.wait:
            self._prepare_to_wait()
        if job.prefetch and not hasattr(self.runtime.Pager, "prefetch"):
            raise InputError(
                "The client is too old for prefetching. Generate it again."
            )
        self.undeclared_query = {
            name: value
            for name, value in job.query.items()
            if not operation.query_parameter(name)
        }
        self.client = self._configure(client)
        self.fixed_arguments = self._read_fixed_arguments()
        self.records: Records | None = None
        self.renamed_bindings: list[str] = []
        """The parameters that records fill, and that once had another name."""
        if job.each:
            self._bindings = Bindings(operation, job.each, self.fixed_arguments)
            self.records = _read_records(store, job.each)
            self._bindings.report(record for _, record in self.records)
            self.renamed_bindings = self._bindings.renamed(
                (record for _, record in self.records), operation.earlier_names
            )
        elif missing := [
            p.name
            for p in operation.parameters.values()
            if p.is_required and p.name not in {*self.fixed_arguments, *supplied}
        ]:
            wanted = " ".join(f"--param {name}=VALUE" for name in missing)
            raise InputError(f"{operation.identity} needs {wanted}")

    def _prepare_to_wait(self) -> None:
        if not hasattr(self.runtime, "polling"):
            raise InputError("The client is too old for --wait. Generate it again.")
        self.operation.result = self.operation.job_result

    def _configure(self, client: Any) -> Any:
        """Return the client with the job's headers and query, and with a base URL."""
        options: dict[str, Any] = {"headers": self.job.headers}
        options["query"] = self.undeclared_query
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
        given = [(operation.parameter(name), v) for name, v in job.params.items()]
        for name, value in job.query.items():
            if in_query := operation.query_parameter(name):
                given.append((in_query, value))
        for parameter, value in given:
            if parameter.location == "header":
                self._refuse_credential(self.client, parameter.wire_name)
            if parameter.name in arguments:
                raise InputError(
                    f"{parameter.name.removeprefix('query:')} is given under two names."
                )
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

    def __iter__(self) -> Iterator[Task]:
        each = self.job.each
        if each is None or self.records is None:
            yield Task(self.fixed_arguments, {})
            return
        records = self.records
        tasks = (self._build_task(each, records, *numbered) for numbered in records)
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

    def _build_task(
        self, each: Each, records: Records, line: int, record: Record
    ) -> Task:
        with records.file.at(line):
            arguments = self._bindings.arguments_from(record)
            carried = {
                name.removeprefix("query:"): self._without_secrets(name, value)
                for name, value in arguments.items()
                if not SECRET_NAME.search(name)
            }
            if each.makes_bodies:
                arguments["body"] = self._build_body(each, records, record)
        return Task(self.fixed_arguments | arguments, carried, line, record)

    def _without_secrets(self, name: str, value: Any) -> Any:
        """Return a value, with the secrets in its query masked if it is a link."""
        path = self.operation.path
        is_link = f"{{+{name}}}" in path or path.startswith(f"{{{name}}}")
        return mask_url(value) if is_link and isinstance(value, str) else value

    def _build_body(self, each: Each, records: Records, record: Record) -> Any:
        body = record if each.template is None else fill_template(each.template, record)
        if not records.has_csv:
            return body
        if each.template is None and records.file.is_csv:
            body = without_empty_cells(body)
        shape = self.operation.body.at(each.batch_into or "$")
        return with_declared_types(body, shape.item if each.batch else shape)

    def client_for(self, task: Task) -> Any:
        """Return the client that makes a task's calls."""
        return self.client.with_options(**task.options) if task.options else self.client

    def at_line_of(self, task: Task) -> AbstractContextManager[None]:
        """Return a context that puts the task's line in front of an InputError."""
        records = self.records
        return records.file.at(task.line) if records and task.line else nullcontext()

    def refuse_unfinished(self, on_failure: str) -> None:
        """Make a 202 a failure from now on, unless a route or a poller takes it."""
        if self.job.wait:
            return
        action = self.runtime.RETRY if on_failure == "retry" else self.runtime.FAIL
        self.client = self.tooling.with_fallback_routes(self.client, {202: action})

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
                return self.tooling.build_request(self.client_for(task), call, style)
        except self.runtime.ArgumentError as error:
            with self.at_line_of(self._blame_member(task, error)):
                raise InputError(str(error)) from None
        except self.runtime.ConfigError as error:
            if problem := self.tooling.missing_base_url(error):
                raise self.runtime.ConfigError(f"{problem}; pass --base-url") from None
            raise
