"""What a response says of a job: where to ask for it, and whether it has ended."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import quote

from ..base.urls import path_of
from ..messages.response import (
    AnyResponse,
    DecodeError,
    context_of,
    decode_body,
    describe,
)
from ..schema.json_data import MISSING, find
from ..wire.text import field_shapes
from .errors import JobFailedError, PollingError
from .positions import Position
from .rules import Polling

# These are matched against a status in lower case, without its spaces and dashes.
_RUNNING = re.compile(
    "new|queued|inqueue|inprogress|notstarted|started|accepted|submitted|scheduled|[a-z]+ing"
)
_FAILED = re.compile(
    "[a-z]*failed|failure|error|errored|cancell?ed|aborted|rejected|terminated|skipped"
    "|timedout|expired|partial[a-z]*"
)
_DONE = re.compile(
    "succeeded|success|successful|completed?|done|finished|ready|available|active|ok"
)
_MONITOR_HEADERS = ("Operation-Location", "Azure-AsyncOperation")
_PROVISIONING = "properties.provisioningState"
_OPERATION = Polling(status="done", done=[True], result="response")
_ADVICE = "`polling` in clientsmith.yaml, or a Polling, says how to follow it"


class Ending(NamedTuple):
    """A job has succeeded. Its result is at `url`, or else at `path` in the response."""

    path: str = "$"
    url: str | None = None
    is_elsewhere: bool = False
    """Whether, without a `url`, the one that the first response gave applies."""


def data_of(response: AnyResponse) -> Any:
    """Return a body as plain data, or None if it cannot be read."""
    with suppress(DecodeError):
        return decode_body(response)[0]
    return None


def cannot_follow(response: AnyResponse, problem: str) -> PollingError:
    """Return the error for a response from which the job cannot be followed."""
    return PollingError(describe(response, problem))


def recognize(response: AnyResponse, method: str, rules: Polling) -> Position:
    """Return how to follow the job that a response has started, by its conventions.

    The URLs are as the server wrote them, and "" stands for the call's own.
    """
    headers, data = response.headers, data_of(response)
    location, replaces = headers.get("Location"), method in ("PUT", "PATCH")
    if monitor := next(filter(None, map(headers.get, _MONITOR_HEADERS)), None):
        via = rules.final_state_via or "original-uri" * replaces or "location"
        if via == "location" and location and method != "DELETE":
            return Position("monitor", monitor, result_url=location)
        is_own = replaces or via == "original-uri"
        return Position("monitor", monitor, result_url="" if is_own else None)
    if _is_operation(response):
        is_done = data.get("done") is True and "name" not in data
        return Position("operation", "" if is_done else _operation_url(response, data))
    state, (_, status) = _word(find(data, _PROVISIONING)), _find_status(response)
    if _FAILED.fullmatch(status):
        return Position("finished")
    is_unfinished = (
        response.status == 202
        or _RUNNING.fullmatch(status)
        or (state and not _DONE.fullmatch(state))
    )
    if location and (is_unfinished or not response.content):
        return Position("location", location, result_url="" if replaces else None)
    if replaces and state:
        return Position("resource", "")
    if not is_unfinished:
        return Position("finished")
    # After a redirect, the response is from the job's own page.
    if response.request and response.request.method == "GET":
        return Position("location", response.url)
    raise cannot_follow(response, f"the job has begun, but has no URL; {_ADVICE}")


def _is_operation(response: AnyResponse) -> bool:
    """Return whether a body has the `name`, `done` and `response` of an operation."""
    if not isinstance(data := data_of(response), dict):
        return False
    # A field that has its default value is left out, so only the spec may show `done`.
    fields = {*data, *_declared_fields(response)}
    has_path = re.search("(^|/)operations/[^/]+$", str(data.get("name")))
    return bool(has_path) or ("done" in fields and bool({"response", "error"} & fields))


def _declared_fields(response: AnyResponse) -> set[str]:
    shapes = context_of(response).declared.values()
    return {name for shape in shapes for name in field_shapes(shape)}


def _operation_url(response: AnyResponse, operation: dict[str, Any]) -> str:
    """Return the path of an operation, which is its name after the API's version."""
    root, name = re.match(r".*?/v\d\w*/", path_of(response.url)), operation.get("name")
    if not (root and isinstance(name, str)) or {".", ".."} & {*name.split("/")}:
        raise cannot_follow(response, f"the operation's URL is unknown; {_ADVICE}")
    return root[0] + "operations/" * ("operations/" not in name) + quote(name)


def judge(
    response: AnyResponse, position: Position, rules: Polling, was_redirected: bool
) -> Ending | Position:
    """Return how a job has ended, or else where to ask again. Raise if it has failed."""
    convention, data = position.convention, data_of(response)
    if convention == "operation":
        return _judge_by_rules(response, _OPERATION, may_omit=True) or position
    if convention == "rules":
        return _judge_by_rules(response, rules, may_omit=False) or position
    if convention == "monitor":
        return _judge_monitor(response) or position
    field, status = _find_status(response)
    if response.status == 202:
        _raise_if_failed(response, status)
        moved = response.headers.get("Location") if convention != "resource" else None
        return replace(position, url=moved) if moved else position
    if state := _word(find(data, _PROVISIONING)):
        _raise_if_failed(response, state)
        return Ending() if _DONE.fullmatch(state) else position
    if convention in ("location", "status page") and not response.content:
        return Ending(url=response.headers.get("Location"), is_elsewhere=True)
    # If the result's type has this field, the status may be the result's own.
    is_own = field in _declared_fields(response)
    if not status or convention == "resource" or (is_own and was_redirected):
        return Ending()
    _raise_if_failed(response, status)
    if _DONE.fullmatch(status) or convention == "finished":
        if _DONE.fullmatch(status) and _reason(data, "error"):
            raise job_failure(response)
        return Ending()
    # Many servers answer 200 at a job's Location while it runs, in words of their own.
    is_about_job = not was_redirected and (convention == "status page" or not is_own)
    is_running = is_about_job or _RUNNING.fullmatch(status)
    return replace(position, convention="status page") if is_running else Ending()


def find_doubt(
    response: AnyResponse, verdict: Ending | Position, rules: Polling
) -> str:
    """Return what a verdict has only guessed about a response's status, or else ""."""
    data = data_of(response)
    if isinstance(verdict, Position) and verdict.convention == "status page":
        return "the status seems unfinished, so the wait goes on"
    if rules.done:
        status = _word(find(data, rules.status))
    else:
        status = _word(find(data, _PROVISIONING)) or _find_status(response)[1]
    is_listed = status in map(_word, [*rules.done, *rules.running, False, ""])
    if is_listed or _RUNNING.fullmatch(status) or _DONE.fullmatch(status):
        return ""
    taken_for = "unfinished" if isinstance(verdict, Position) else "finished"
    return f"the status {status!r} is unknown, and is taken for {taken_for}"


def _judge_monitor(response: AnyResponse) -> Ending | None:
    data = data_of(response)
    status = _word(find(data, "status"))
    if not status and response.status != 202:
        raise cannot_follow(response, "the job's status monitor gives no status")
    _raise_if_failed(response, status)
    if not _DONE.fullmatch(status):
        return None
    resource = find(data, "resourceLocation")
    return Ending(
        url=resource if isinstance(resource, str) else None, is_elsewhere=True
    )


def _judge_by_rules(
    response: AnyResponse, rules: Polling, may_omit: bool
) -> Ending | None:
    data = data_of(response)
    value = find(data, rules.status)
    is_excused = response.status == 202 or (may_omit and data)
    if isinstance(value, dict | list) or (value is MISSING and not is_excused):
        raise cannot_follow(response, f"the job has no status at {rules.status}")
    status = _word(value)
    is_done, has_failed, is_running = (
        status in map(_word, listed)
        for listed in (rules.done, rules.failed, rules.running)
    )
    if has_failed or (is_done and not rules.failed and _reason(data, rules.error)):
        raise job_failure(response, rules.error)
    if is_done:
        return Ending(rules.result if isinstance(rules.result, str) else "$")
    if status and not is_running:
        _raise_if_failed(response, status, rules.error)
        # Such a status is more likely a mistake in the lists than a step of the job.
        if rules.running or _DONE.fullmatch(status):
            problem = f"the status {value!r} is not listed as done, failed or running"
            raise cannot_follow(response, problem)
    return None


def _raise_if_failed(response: AnyResponse, status: str, error: str = "error") -> None:
    if _FAILED.fullmatch(status):
        raise job_failure(response, error)


def job_failure(response: AnyResponse, path: str = "error") -> JobFailedError:
    """Return the error for a failed job, whose reason is at `path` in the response."""
    reason = _reason(data_of(response), path)
    message = find(reason, "message")
    said = message if isinstance(message, str) else reason
    problem = f"the job has failed: {said!s:.500}" if said else "the job has failed"
    error = JobFailedError(describe(response, problem), response)
    error.reason = reason
    return error


def _reason(data: Any, path: str) -> Any:
    return None if (value := find(data, path)) is MISSING else value


def _find_status(response: AnyResponse) -> tuple[str, str]:
    """Return the field of a body that has a status in words, and that status.

    Inside an undeclared field, as in {"job": {"status": ...}}, a known word counts too.
    """
    fields = data if isinstance(data := data_of(response), dict) else {}
    for key in ("status", "state"):
        if isinstance(fields.get(key), str):
            return key, _word(fields[key])
    for key in sorted(fields.keys() - _declared_fields(response)):
        inner = fields[key]
        status = _word(find(inner, "status")) or _word(find(inner, "state"))
        if any(words.fullmatch(status) for words in (_RUNNING, _FAILED, _DONE)):
            return key, status
    return "", ""


def _word(status: Any) -> str:
    is_scalar = isinstance(status, str | int | float)
    return re.sub(r"(?<=.)[-_ ]|\.0$", "", str(status).lower()) if is_scalar else ""
