"""How a run went: its counts, and each failure with the layer that failed."""

from dataclasses import dataclass, field
from typing import Any

from clientsmith.extract import values
from clientsmith.extract.tasks import Task
from clientsmith.extract.tooling import tooling_of
from clientsmith_runtime.base.masking import SECRET_NAME, scrub
from clientsmith_runtime.base.urls import query_items

ONLY_A_RECEIPT = (
    "a reply has status 202, so it tells of work under way, not of its result"
)
_UNFINISHED = (
    "the server has taken the request but not done the work, so this is not data"
)
_ROUTED_TO_FAILURE = "a route counts this reply as a failure"


@dataclass(frozen=True)
class Summary:
    """The counts of a run."""

    rows: int = 0
    """The rows written, including by the runs resumed. For `call`, the responses."""
    requests: int = 0
    retries: int = 0
    skips: int = 0
    drifts: int = 0
    has_more: bool = False
    """Whether the run stopped before the end."""
    tables: dict[str, int] = field(default_factory=dict)
    """The number of rows in each table."""
    expected: int | None = None
    """The rows on all pages, where the server says."""


@dataclass(frozen=True)
class Failure:
    """A call that failed. Its fields are those of a line in the errors file."""

    line: int | None
    input: Any = field(repr=False)
    layer: str
    """dns, connect, proxy, tls, timeout, transfer, auth, status, quota, redis or reply."""
    status: int | None
    body: str | None = field(repr=False)
    error: str
    rows_kept: int = 0
    """The rows that this input had given before it failed."""

    def __str__(self) -> str:
        place = f"line {self.line}: " if self.line else ""
        kept = f" (after {self.rows_kept:,} of its rows)" if self.rows_kept else ""
        return f"{place}{self.layer} failure{kept}: {self.error}"


class CallFailed(Exception):
    """A call failed, and the run stopped. What it had written is kept."""

    def __init__(
        self, failure: Failure, summary: Summary, unsent: int | None = None
    ) -> None:
        super().__init__(failure, summary, unsent)
        self.failure, self.summary = failure, summary
        self.unsent = unsent
        """From `call`: the first line of those that were never sent."""

    def __str__(self) -> str:
        rest = f"\nLine {self.unsent} and those after it were not sent."
        return f"{self.failure}{rest if self.unsent else ''}"


def failure_of(runtime: Any, error: Any, task: Task) -> Failure:
    """Return an error as a Failure with secrets masked, or raise it if it is bad input."""
    if isinstance(error, runtime.ConfigError | runtime.ArgumentError):
        raise error
    status = body = None
    layer, message = "reply", str(error)
    if isinstance(error, runtime.ApiError):
        status, response = error.status, error.response
        try:
            text = response.text
        except runtime.DecodeError:
            text = response.content.decode(errors="backslashreplace")
        # The user may have put a key in the query, if the spec has no scheme for it.
        in_query = [v for k, v in query_items(response.url) if SECRET_NAME.search(k)]
        secrets = {*tooling_of(runtime).secrets_of(response), *in_query}
        body, message = scrub(text, secrets), scrub(message, secrets)
        if status == 202 and not response.ok:
            message = message.replace(_ROUTED_TO_FAILURE, _UNFINISHED)
        if not isinstance(error, runtime.DecodeError):
            layer = {401: "auth", 403: "auth", 407: "proxy"}.get(status, "status")
    elif isinstance(error, runtime.NetworkError):
        layer = error.layer
    elif isinstance(error, runtime.AuthError):
        layer = "auth"
    elif isinstance(error, runtime.QuotaError):
        layer = "quota"
    elif isinstance(error, runtime.SharedStateError):
        layer = "redis"
    return Failure(task.line, task.input, layer, status, body, message)


def should_skip(runtime: Any, error: Any, on_failure: str, on_drift: str) -> bool:
    """Return whether a route or `on_failure` lets the run skip a failed call."""
    if on_drift == "fail" and isinstance(error, runtime.DriftError):
        return False
    # Without a login, a quota or Redis, every input that follows would fail as well.
    general = (
        runtime.AuthError,
        runtime.UnauthorizedError,
        runtime.QuotaError,
        runtime.SharedStateError,
    )
    return tooling_of(runtime).is_skipped(error) or (
        on_failure == "ignore" and not isinstance(error, general)
    )


def failure_line(failure: Failure) -> bytes:
    """Return a failure as a line of the errors file."""
    return values.line_of(vars(failure))


class Tally:
    """Counts a client's requests, retries and drifts from the moment it is created."""

    def __init__(self, client: Any) -> None:
        self._counts = client.call_counts
        names = ("requests", "retries", "drifts")
        self._before = {name: getattr(self._counts, name) for name in names}

    def summary(self, **others: Any) -> Summary:
        """Return a Summary of the counts so far, with `others` as its other fields."""
        counts = {
            name: getattr(self._counts, name) - before
            for name, before in self._before.items()
        }
        return Summary(**counts, **others)
