"""Playing a long job, in the way that its endpoint's poller expects."""

from __future__ import annotations

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from typing import Any

from ..operations import Operation
from ..polling.rules import Fetch, Polling
from ..schema.json_data import MISSING, find, with_value
from ..wire.text import field_shapes

FOLDER = "/fake-jobs/"
_ANY_ID = object()


@dataclass(frozen=True)
class Job:
    """An answer that starts a job, which runs for some polls and then ends."""

    result: Any
    polls: int
    has_failed: bool


@dataclass(frozen=True)
class Step:
    """One response of a job: the example, with some values put into it."""

    status: int | None = None
    values: dict[str, Any] = field(default_factory=dict)
    """The values by their sources, such as "job.id" and "header:Location"."""


def script(job: Job, operation: Operation, number: int) -> dict[str, list[Step]]:
    """Return a job's responses in order, by the endpoint's name or the end of the URL.

    The empty key has the response that starts it.
    """
    url, rules = f"{FOLDER}{number}", operation.polling or Polling()
    fields = {k for shape in operation.success.values() for k in field_shapes(shape)}
    if not rules.done and {"name", "done", "response"} <= fields:
        name = {"name": f"operations{url}"}
        outcome = {} if job.result is MISSING else job.result
        if job.has_failed and isinstance(outcome, str):
            outcome = {"message": outcome}
        last = {"done": True, "error" if job.has_failed else "response": outcome}
        running = Step(values={"$": name})
        ending = Step(values={"$": name | last})
        return {"": [running], url: [*[running] * job.polls, ending]}
    if not rules.done:
        # A status monitor leaves the poller nothing to guess, whatever the result holds.
        last = {"status": "succeeded", "resourceLocation": f"{url}/result"}
        last = {"status": "failed", "error": job.result} if job.has_failed else last
        running = Step(200, {"$": {"status": "running"}})
        return {
            "": [Step(202, {"$": None, "header:Operation-Location": url})],
            url: [*[running] * job.polls, Step(200, {"$": last})],
            f"{url}/result": [Step(200, {"$": job.result})],
        }
    return _script_by_rules(job, rules, url)


def _script_by_rules(job: Job, rules: Polling, url: str) -> dict[str, list[Step]]:
    def point_at(fetch: Fetch, target: str) -> dict[str, Any]:
        if fetch.operation:
            return dict.fromkeys(fetch.arguments.values(), _ANY_ID)
        return {fetch.url or "header:Location": target}

    steps: dict[str, list[Step]] = {"": [Step(values=point_at(rules, url))]}
    waiting = [*rules.running, False if rules.done[0] is True else "running"][0]
    running = Step(values={rules.status: waiting, rules.error: None})
    last = {rules.status: rules.done[0], rules.error: None}
    if job.has_failed:
        last = {rules.status: [*rules.failed, *rules.done][0], rules.error: job.result}
    elif isinstance(rules.result, str):
        last = {rules.result: job.result} | last
    else:
        last |= point_at(rules.result, f"{url}/result")
        steps[rules.result.operation or f"{url}/result"] = [
            Step(values={"$": job.result})
        ]
    steps[rules.operation or url] = [*[running] * job.polls, Step(values=last)]
    return steps


def put_value(
    data: Any, headers: MutableMapping[str, str], source: str, value: Any
) -> Any:
    """Return a body with a value at a source, unless that is a header or an argument."""
    if source.startswith("header:"):
        headers[source.removeprefix("header:")] = "1" if value is _ANY_ID else value
    elif value is _ANY_ID and find(data, source) not in (None, MISSING):
        return data
    elif value is not MISSING and not source.startswith("argument:"):
        return with_value(data, source, "1" if value is _ANY_ID else value)
    return data
