"""Making one call, or one for each record, and reporting each response unchanged."""

import os
import re
import sqlite3
import threading
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from clientsmith.diagnostics import InputError
from clientsmith.extract import outcomes
from clientsmith.extract.extracting import check_distinct
from clientsmith.extract.job import AnyPath, Job
from clientsmith.extract.ordering import in_order
from clientsmith.extract.outcomes import CallFailed, Failure, Summary, Tally
from clientsmith.extract.records import value_at
from clientsmith.extract.reporting import writing_to
from clientsmith.extract.tasks import Task, Tasks, tasks_of
from clientsmith.extract.values import text_of
from clientsmith.extract.waiting import start_job, wait_for_result
from clientsmith.files import replacing
from clientsmith.names import DEVICE_FILES

_LONGEST_FILE_NAME = 255
_PLACEHOLDER = re.compile(r"\{([\w.-]+)\}")


@dataclass(frozen=True)
class Reply:
    """The response to one call, with the record that the call was made for."""

    line: int | None
    input: dict[str, Any]
    """The parameters that came from the record."""
    response: Any
    """The client's own `Response`. Its body is empty if it went to `file`."""
    file: Path | None = None


def call(
    client: Any,
    job: Job | str,
    *,
    output: AnyPath | None = None,
    on_failure: Literal["fail", "retry", "ignore"] = "fail",
    on_drift: Literal["warn", "fail"] = "warn",
    errors: AnyPath | None = None,
    overwrite: bool = False,
    on_reply: Callable[[Reply], object] | None = None,
    on_skip: Callable[[Failure], object] | None = None,
) -> Summary:
    """Make the job's calls, and return their counts.

        call(client, Job("pets.get_pet", params={"petId": 1}), on_reply=print)

    After a failure no call is started, and those under way are still reported: a later
    failure goes to `errors` and `on_skip`. Then CallFailed is raised.

    Args:
        client: A sync client, such as `connect` returns.
        job: What to ask for, or only the operation's name.
        output: A file for the body. With `each`, a pattern such as "out/{id}.pdf".
        on_failure: Whether to stop, to retry what is safe to, or to skip the call.
        on_drift: Whether to go on or to stop when a response breaks its schema.
        errors: A JSON Lines file for the failures.
        overwrite: Whether to replace existing files.
        on_reply: Receives each successful response, in input order.
        on_skip: Receives each failure that is not raised.

    Raises:
        InputError: The job or one of its records is wrong.
        CallFailed: A call failed and was not skipped.
    """
    errors = None if errors is None else Path(errors)
    with tasks_of(client, job, on_failure, on_drift) as tasks, ExitStack() as stack:
        if output is not None and not tasks.operation.only_accepts:
            tasks.refuse_unfinished(on_failure)
        calls = _Calls(tasks, output, on_failure, on_drift)
        check_distinct(tasks.job, errors)
        _check_free(errors, overwrite)
        calls.check(errors, overwrite)
        if errors:
            errors.parent.mkdir(parents=True, exist_ok=True)
            errors.write_bytes(b"")
        tally, replies, skips = Tally(client), 0, 0
        fatal: Failure | None = None
        for outcome, is_fatal in stack.enter_context(closing(calls.outcomes())):
            if isinstance(outcome, Reply):
                replies += 1
                if on_reply:
                    on_reply(outcome)
                continue
            if errors:
                with writing_to(errors), errors.open("ab") as file:
                    file.write(outcomes.failure_line(outcome))
            if is_fatal and not fatal:
                fatal = outcome
            else:
                skips += 1
                if on_skip:
                    on_skip(outcome)
        summary = tally.summary(rows=replies, skips=skips, has_more=bool(calls.unsent))
        if fatal:
            raise CallFailed(fatal, summary, calls.unsent)
        return summary


def _check_free(path: Path | None, overwrite: bool) -> None:
    if path and path.exists() and not overwrite:
        raise InputError(f"{path} exists. Pass --overwrite to replace it.")


def _escape_for_file_name(value: Any) -> str:
    """Return a value escaped for a file's name, so that it cannot name another folder."""
    text = re.sub(
        r"[^\w .@+,=-]|^[. ]|[. ]$",
        lambda match: "".join(
            f"%{byte:02X}" for byte in match[0].encode(errors="surrogatepass")
        ),
        text_of(value),
    )
    if not text:
        raise InputError("a value for the name of its file is empty")
    is_device = text.partition(".")[0].lower() in DEVICE_FILES
    return f"%{ord(text[0]):02X}{text[1:]}" if is_device else text


class _Calls:
    """The calls of one job, which stop being started after the first fatal failure."""

    def __init__(
        self, tasks: Tasks, output: AnyPath | None, on_failure: str, on_drift: str
    ) -> None:
        self._tasks, self._output = tasks, output
        self._on_failure, self._on_drift = on_failure, on_drift
        self._has_failed = threading.Event()
        self.unsent: int | None = None
        """The first line that a failure kept from being sent."""

    def check(self, errors: Path | None, overwrite: bool) -> None:
        """Check every request and output file before anything is sent."""
        tasks = self._tasks
        tasks.store.execute("CREATE TABLE files (name PRIMARY KEY)")
        for task in tasks:
            tasks.request(task)
            with tasks.at_line_of(task):
                if path := self._output_path(task):
                    if any(
                        len(os.fsencode(p)) > _LONGEST_FILE_NAME for p in path.parts
                    ):
                        raise InputError("the name of its file is too long")
                    check_distinct(tasks.job, errors, path)
                    _check_free(path, overwrite)
                    self._reserve(path)

    def _reserve(self, path: Path) -> None:
        # Some file systems ignore case.
        name = os.fsencode(str(path).casefold())
        try:
            self._tasks.store.execute("INSERT INTO files VALUES (?)", [name])
        except sqlite3.IntegrityError:
            raise InputError(
                f"an earlier line's reply goes to {path} too. Put a field that differs,"
                " or {_line}, in --output."
            ) from None

    def _output_path(self, task: Task) -> Path | None:
        if self._output is None or task.line is None:
            return None if self._output is None else Path(self._output)
        record = task.input if isinstance(task.input, dict) else {}
        fields = task.carried | record | {"_line": task.line}
        return Path(
            _PLACEHOLDER.sub(
                lambda match: _escape_for_file_name(value_at(fields, match[1])),
                os.fspath(self._output),
            )
        )

    def outcomes(self) -> Generator[tuple[Reply | Failure, bool], None, None]:
        """Yield each call's outcome in input order, and whether it ends the run."""
        each = self._tasks.job.each
        sources = map(self._send, takewhile(self._may_start, self._tasks))
        if each:
            yield from in_order(sources, each.concurrency)
        else:
            yield from next(sources)

    def _may_start(self, task: Task) -> bool:
        if self._has_failed.is_set():
            self.unsent = task.line
        return self.unsent is None

    def _send(self, task: Task) -> Iterator[tuple[Reply | Failure, bool]]:
        runtime = self._tasks.runtime
        try:
            yield self._fetch(task), False
        except runtime.ClientsmithError as error:
            is_fatal = not outcomes.should_skip(
                runtime, error, self._on_failure, self._on_drift
            )
            if is_fatal:
                self._has_failed.set()
            yield outcomes.failure_of(runtime, error, task), is_fatal

    def _fetch(self, task: Task) -> Reply:
        client, operation = self._tasks.client, self._tasks.operation
        if path := self._output_path(task):
            path.parent.mkdir(parents=True, exist_ok=True)
        if self._tasks.job.wait:
            response = wait_for_result(self._tasks, start_job(self._tasks, task))
            if path:
                with writing_to(path), replacing(path) as file:
                    file.write(response.content)
                response.content = b""
            return Reply(task.line, task.carried, response, path)
        if path:
            stream = client.open_stream(operation.call(task.arguments))
            with writing_to(path):
                stream.save(path)
            if stream.response.status == 202:
                warnings.warn(outcomes.ONLY_A_RECEIPT, stacklevel=2)
            return Reply(task.line, task.carried, stream.response, path)
        response = operation.send(client, task.arguments)
        response.raise_for_status()
        # Decoding the body reveals drift, and a login page in place of JSON.
        _ = response.data
        if response.status == 202 and operation.identity.startswith("GET "):
            warnings.warn(outcomes.ONLY_A_RECEIPT, stacklevel=2)
        return Reply(task.line, task.carried, response)
