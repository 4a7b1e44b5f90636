"""What is proposed, as data."""

from dataclasses import dataclass, field
from typing import Any

from clientsmith.discovery.listings import Listing


@dataclass(frozen=True)
class Setting:
    """One line of a stream, and why it is proposed."""

    keys: tuple[str, ...]
    """Its place, such as ("params", "state"). Without keys, it is only a remark."""
    value: Any = None
    """None stands for a value that the user must give."""
    evidence: str = ""
    doubt: str = ""
    """What the spec does not tell, for the user to check."""
    is_active: bool = True
    """Whether it takes effect, or is only a comment: an offer, or without a value a gap."""


@dataclass(eq=False)
class Proposal:
    """A stream, which gets its name and its settings once all parents are known."""

    listing: Listing
    parent: "Proposal | None" = None
    children: "list[Proposal]" = field(default_factory=list)
    name: str = ""
    settings: list[Setting] = field(default_factory=list)
    obstacle: str = ""
    """Why it cannot run as it is."""

    @property
    def is_incremental(self) -> bool:
        """Whether a later run fetches only some of its rows."""
        return any(s.keys == ("incremental",) and s.is_active for s in self.settings)


@dataclass(frozen=True)
class Findings:
    """All the lists of an API."""

    proposals: list[Proposal]
    """Each stands after its parent."""
    left_out: dict[str, str]
    """The reason for each list that gets no stream, by its operation."""
