"""The parts of a stream: one for each parent, or a single one if it has no parent.

Each part has its own watermark, and is read by its own series of requests. Between two
merges it goes through these states, and in each it may also be due for another series:

    idle       `read` is None
    reading    `read` marks its staged rows, and `progress` tells how to go on
    staged     `progress` is None, and `reached` waits to become the watermark
"""

import secrets
from dataclasses import dataclass, field
from typing import Any

from clientsmith.syncing.watermarks import Span


def new_number() -> int:
    """Return a number that no other process will choose."""
    return secrets.randbits(62)


@dataclass(frozen=True)
class Progress:
    """How far a series of requests has come. The state stores these fields."""

    number: int = field(default_factory=new_number)
    since: Any = None
    """The watermark that it began from."""
    checkpoint: str | None = None
    span: Span | None = None
    cursor: Any = None
    """The latest cursor of a change feed."""
    has_gaps: bool = False
    """Whether the pager has warned that rows may be missing."""
    may_have_shifted: bool = False
    """Whether its pages were counted while a row could be deleted unseen."""
    is_second: bool = False
    """Whether it reads the same rows again, as the series before may have shifted."""


@dataclass(frozen=True)
class Part:
    """One part, with what has been read of it since its table last changed over."""

    key: str = ""
    """The key of the parent's row."""
    inputs: str = "{}"
    """As JSON, the parent's values of the fields that child streams take."""
    watermark: Any = None
    is_due: bool = True
    """Whether it needs a read that has not begun yet."""
    read: int | None = None
    """The number that marks its staged rows. Rows with another are left over."""
    is_whole: bool = False
    """Whether the staged rows are all that the server has, so that others are gone."""
    reached: Any = None
    """The watermark once the staged rows are in the table."""
    is_by_position: bool = False
    """Whether a row may be missing unseen: it has several counted pages, or a null one."""
    progress: Progress | None = None
    """None if no read is under way."""
    refusals: int = 0
    """How many runs in a row the server has answered that its parent is gone."""
