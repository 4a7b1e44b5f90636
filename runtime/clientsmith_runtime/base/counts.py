"""A tally of what a client has done."""

from dataclasses import dataclass
from typing import Literal

from .lock import state_lock


@dataclass
class CallCounts:
    """Totals that a client shares with those made from it by `with_options`."""

    requests: int = 0
    """Requests that were sent, with retries, redirects and logins."""
    retries: int = 0
    """Attempts that were repeated after a wait."""
    skips: int = 0
    """Calls that a SKIP route left out of a `map`."""
    drifts: int = 0
    """Values that broke their schema, each time they were met."""


def increment(
    counts: CallCounts,
    name: Literal["requests", "retries", "skips", "drifts"],
    amount: int = 1,
) -> None:
    """Add to one count, safely from any thread."""
    with state_lock:
        setattr(counts, name, getattr(counts, name) + amount)
