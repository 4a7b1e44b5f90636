"""The streams of a project file: which tables `sync` keeps equal to which operations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from clientsmith.diagnostics import InputError


@dataclass(frozen=True, kw_only=True)
class Since:
    """Increments by a field of the rows, whose highest value bounds the next read."""

    field: str
    param: str
    """A parameter's name, "query:NAME" for an undeclared one, or "body:PATH"."""
    lag: timedelta | int = 0
    """How far to go back from the watermark. A number is in the field's own unit."""
    start: str | None = None
    """The bound of a first read, as the parameter takes it."""
    format: str | None = None
    """How the parameter takes a time: "seconds", "milliseconds" or a strftime pattern."""


@dataclass(frozen=True, kw_only=True)
class Feed:
    """Increments by a change feed, which goes on from its last cursor."""

    cursor: str | None = None
    """Where a response has the cursor or link for the next run, if paging uses another."""
    param: str | None = None
    """The parameter that takes `cursor`. A link needs none."""


@dataclass(frozen=True, kw_only=True)
class Parent:
    """The stream for each of whose rows another stream is read."""

    stream: str
    fields: Mapping[str, str]
    """For each parameter, the parent's field that fills it."""
    all: bool = False
    """Whether every stored parent counts, or only those that a run has fetched."""


@dataclass(frozen=True, kw_only=True)
class Stream:
    """One table, and the operation whose rows it holds."""

    api: str
    name: str
    operation: str
    params: Mapping[str, Any] = field(default_factory=dict, repr=False)
    query: Mapping[str, Any] = field(default_factory=dict, repr=False)
    body: Any = field(default=None, repr=False)
    items: str | None = None
    pagination: Any = None
    """A style as data, or False for none. By default, the operation's."""
    key: Sequence[str] = ()
    incremental: Since | Feed | None = None
    deleted_when: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The values by which each field marks a tombstone. None at all means any true one."""
    parent: Parent | None = None
    on_drift: str = "warn"
    concurrency: int = 8
    skip_statuses: Sequence[int] = ()
    resume: bool = False
    """Whether a stopped read goes on even where that leaves its earlier rows stale."""
    wait: bool | timedelta = False
    """Whether the rows are the result of a long job, or the longest time to wait for it."""
    reread: bool = True
    """Whether counted pages are read twice where a deletion could have shifted them."""
    prefetch: int | None = None
    """The most pages to request before they are needed. By default, the run says."""
    origins: Mapping[str, str] = field(default_factory=dict)
    """The file and line of each setting, such as "parent.fields.id", and of "" for all."""

    def origin(self, setting: str) -> str:
        """Return the file and line of a setting, or else of the nearest one around it."""
        while setting and setting not in self.origins:
            setting = setting.rpartition(".")[0]
        return self.origins.get(setting, self.name)

    def error(self, setting: str, problem: object) -> InputError:
        """Return an error, for the caller to raise, that names a setting's line."""
        return InputError(f"{self.origin(setting)}: {problem}")
