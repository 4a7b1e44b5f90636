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
    "queued|pending|running|inprogress|processing|started|starting|notstarted|accepted"
    "|submitted|waiting|scheduled|working|generating|preparing|exporting|importing"
)
_FAILED = re.compile("failed|failure|error|errored|cancell?ed|aborted|timedout|expired")
_DONE = re.compile(
    "succeeded|success|successful|completed?|done|finished|ready|available|active|ok"
)
_MONITOR_HEADERS = ("Operation-Location", "Azure-AsyncOperation")
_PROVISIONING = "properties.provisioningState"
_OPERATION = Polling(status="done", done=[True], result="response")
_ADVICE = "`polling` in clientsmith.yaml, or a Polling, says how to follow it"


class Ending(NamedTuple):
    """A job has succeeded. Its result is at `path` in the response, or else at `url`."""

    path: str = "$"
    url: str | None = None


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
    if is_operation(response):
        return Position("operation", _operation_url(response, data["name"]))
    state = _word(find(data, _PROVISIONING))
    is_unfinished = (
        response.status == 202
        or _RUNNING.fullmatch(_status_in(data))
        or (state and not _DONE.fullmatch(state))
    )
    if location and (is_unfinished or not response.content):
        return Position("location", location)
    if replaces and state:
        return Position("resource", "")
    if not is_unfinished:
        return Position("finished")
    # After a redirect, the response is from the job's own page.
    if response.request and response.request.method == "GET":
        return Position("location", response.url)
    raise cannot_follow(response, f"the job has begun, but has no URL; {_ADVICE}")


def is_operation(response: AnyResponse) -> bool:
    """Return whether a body has the `name`, `done` and `response` of an operation."""
    data = data_of(response)
    if not isinstance(find(data, "name"), str):
        return False
    # A field that has its default value is left out, so only the spec may show `done`.
    shapes = context_of(response).declared.values()
    fields = {*data, *(name for shape in shapes for name in field_shapes(shape))}
    has_path = re.search("(^|/)operations/[^/]+$", data["name"])
    return bool(has_path) or ("done" in fields and bool({"response", "error"} & fields))


def _operation_url(response: AnyResponse, name: str) -> str:
    """Return the path of an operation, which is its name after the API's version."""
    root = re.match(r".*?/v\d\w*/", path_of(response.url))
    if not root or {".", ".."} & {*name.split("/")}:
        raise cannot_follow(response, f"the operation's URL is unknown; {_ADVICE}")
    return root[0] + "operations/" * ("operations/" not in name) + quote(name)


def judge(
    response: AnyResponse, position: Position, rules: Polling, was_redirected: bool
) -> Ending | Position:
    """Return how a job has ended, or else where to ask again. Raise if it has failed."""
    convention, data = position.convention, data_of(response)
    if convention == "finished":
        _has_succeeded(response, _status_in(data))
        return Ending()
    if convention in ("rules", "operation"):
        rules = rules if convention == "rules" else _OPERATION
        if not _is_done(response, data, rules, convention == "operation"):
            return position
        return Ending(rules.result if isinstance(rules.result, str) else "$")
    if convention == "monitor":
        status = _word(find(data, "status"))
        if not status and response.status != 202:
            raise cannot_follow(response, "the job's status monitor gives no status")
        if not _has_succeeded(response, status):
            return position
        resource = find(data, "resourceLocation")
        return Ending(url=resource if isinstance(resource, str) else None)
    if response.status == 202:
        _has_succeeded(response, _status_in(data))
        moved = response.headers.get("Location") if convention != "resource" else None
        return replace(position, url=moved) if moved else position
    if state := _word(find(data, _PROVISIONING)):
        return Ending() if _has_succeeded(response, state) else position
    # Many servers answer 200 at a job's Location until it redirects to the result.
    status = "" if convention == "resource" else _status_in(data)
    is_same_page = convention == "status page" and not was_redirected
    is_running = is_same_page or _RUNNING.fullmatch(status)
    if status and not _has_succeeded(response, status) and is_running:
        return replace(position, convention="status page")
    return Ending()


def _is_done(response: AnyResponse, data: Any, rules: Polling, may_omit: bool) -> bool:
    """Return whether a status is among those that are done. Raise if it has failed."""
    value = find(data, rules.status)
    if value is MISSING and not (response.status == 202 or (may_omit and data)):
        raise cannot_follow(response, f"the job has no status at {rules.status}")
    status = _word(value)
    is_done, has_failed, is_running = (
        status in map(_word, listed)
        for listed in (rules.done, rules.failed, rules.running)
    )
    if has_failed or (is_done and not rules.failed and _reason(data, rules.error)):
        raise _failure(response, rules.error)
    if status and not (is_done or is_running):
        _has_succeeded(response, status, rules.error)
        # Such a status is more likely a mistake in the lists than a step of the job.
        if rules.running or _DONE.fullmatch(status):
            problem = f"the status {value!r} is not listed as done, failed or running"
            raise cannot_follow(response, problem)
    return is_done


def _has_succeeded(response: AnyResponse, status: str, error: str = "error") -> bool:
    """Return whether a status is a usual word for success. Raise at one for failure."""
    if _FAILED.fullmatch(status):
        raise _failure(response, error)
    return bool(_DONE.fullmatch(status))


def _failure(response: AnyResponse, path: str) -> JobFailedError:
    reason = _reason(data_of(response), path)
    message = find(reason, "message")
    said = message if isinstance(message, str) else reason
    problem = f"the job has failed: {said!s:.500}" if said else "the job has failed"
    error = JobFailedError(describe(response, problem), response)
    error.reason = reason
    return error


def _reason(data: Any, path: str) -> Any:
    return None if (value := find(data, path)) is MISSING else value


def _status_in(data: Any) -> str:
    return _word(find(data, "status")) or _word(find(data, "state"))


def _word(status: Any) -> str:
    is_scalar = isinstance(status, str | int | float)
    return re.sub(r"(?<=.)[-_ ]", "", str(status).lower()) if is_scalar else ""
