"""How to follow a job whose server keeps to no known convention."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..base.checks import check_number, check_optional, check_text
from ..errors import ConfigError

Status = str | int | bool
FINAL_STATES = (
    "location",
    "original-uri",
    "azure-async-operation",
    "operation-location",
)


@dataclass(frozen=True, kw_only=True)
class Fetch:
    """A request that follows from a response: an operation, or a GET of a URL.

    A source is a path in the response's body such as "job.id", or "header:NAME", or
    "argument:NAME" for an argument of the call that has started the job.
    """

    operation: str | None = None
    """The endpoint's name, such as "jobs.get_job"."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The source of each argument. Other required ones keep their earlier values."""
    url: str | None = None
    """The source of the URL, in place of an operation."""

    def __post_init__(self) -> None:
        check_optional("arguments", self.arguments, dict)
        for source in (self.operation, self.url, *self.arguments.values()):
            check_optional("each operation, url and source", source, str)
        if self.url and (self.operation or self.arguments):
            raise ConfigError("give either an operation with its arguments, or a url")
        if self.arguments and not self.operation:
            raise ConfigError("arguments need an operation")


@dataclass(frozen=True, kw_only=True)
class Polling(Fetch):
    """Where to ask for a job's status, what it means, and where the result is.

        Polling(operation="exports.get", arguments={"export_id": "id"},
                done=["complete"], failed=["failed"], result="rows")

    Without an operation or a url, the status is at the first response's Location.
    """

    status: str = "status"
    """The path of the status in the body."""
    done: Sequence[Status] = ()
    """The statuses that mean success, in any case. Without them, conventions apply."""
    failed: Sequence[Status] = ()
    """Those that mean failure. Without them, a job that is done with an `error` fails."""
    running: Sequence[Status] = ()
    """Those that mean neither. With them, a status in none of the lists is an error."""
    error: str = "error"
    """The path of the reason for a failure."""
    result: str | Fetch = "$"
    """The path of the result in the last status, or the request that fetches it."""
    interval: float | None = None
    """The seconds between requests, unless the server says. By default they grow."""
    final_state_via: str | None = None
    """Where the result is, for a server that sends the URL of a status monitor."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("done", "failed", "running"):
            if not isinstance(getattr(self, name), list | tuple):
                raise ConfigError(f"{name} must be a list of statuses")
        if self.interval is not None:
            check_number("interval", self.interval if self.interval != math.inf else -1)
        for name in ("status", "error"):
            check_text(name, getattr(self, name))
        if {*self.done} & {*self.failed}:
            raise ConfigError("a status cannot be both done and failed")
        if self.final_state_via not in (None, *FINAL_STATES):
            raise ConfigError(
                f"final_state_via must be one of {', '.join(FINAL_STATES)}"
            )
        result = self.result
        is_fetch = isinstance(result, Fetch) and (result.operation or result.url)
        if not (is_fetch or isinstance(result, str)):
            raise ConfigError(
                "result is a path, or a Fetch that needs an operation or a url"
            )
        usual = Polling.status, Polling.error, Polling.result
        is_set = (self.status, self.error, result) != usual or self.failed
        if not self.done and (is_set or self.running or self.operation or self.url):
            raise ConfigError("polling needs `done`, the statuses that mean success")
