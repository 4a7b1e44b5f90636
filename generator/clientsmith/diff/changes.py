"""A difference, and whom it breaks."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from enum import Flag, auto
from typing import Literal


class Use(Flag):
    """Which way a value travels."""

    NEITHER = 0
    SENT = auto()
    RECEIVED = auto()
    BOTH = SENT | RECEIVED


@dataclass(frozen=True)
class Finding:
    """A difference, and the uses of a value that it breaks."""

    message: str
    breaks: Use = Use.NEITHER
    renamed: tuple[str, str] | None = None

    def used(self, use: Use) -> "Finding":
        """Return the finding for a value that travels only as `use` says."""
        return replace(self, breaks=self.breaks & use)


@dataclass(frozen=True)
class Change:
    """One line of the report: a difference in a part of the client."""

    scope: Literal["client", "group", "operation", "webhook", "model"]
    subject: str
    message: str
    is_breaking: bool
    also: tuple[str, ...] = ()
    """Other models that share the changed class or inherit the changed field."""
    renamed: tuple[str, str] | None = None
    """The old name and the new one, if the change is a rename."""


def about(part: str, findings: Iterable[Finding], use: Use) -> Iterator[Finding]:
    """Yield the findings with `part` before each message, narrowed to `use`."""
    for finding in findings:
        yield Finding(f"{part}: {finding.message}", finding.breaks & use)


def policy_changes(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Finding]:
    """Compare the code of routes, retries and rate limits. No change is breaking."""
    for option in sorted(old.keys() | new.keys()):
        was, now = (side.get(option, "not set") for side in (old, new))
        if was != now:
            yield Finding(f"{option}: {was} -> {now}")


def listed(texts: Iterable[str], most: int) -> str:
    """Join texts with commas, and give only a count for a long tail after `most`."""
    items = list(texts)
    if len(items) <= most + 1:
        return ", ".join(items)
    return f"{', '.join(items[:most])} and {len(items) - most} more"
