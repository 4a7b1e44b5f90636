"""How far an extract has come. Users keep it across upgrades, so it has a version."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import Any, Literal

from clientsmith.diagnostics import InputError
from clientsmith.extract.cuts import Cut

FORMAT = 2


@dataclass(frozen=True)
class Position:
    """The point in the input and its pages from which a run continues."""

    task: int = 0
    """The number of tasks that are done."""
    checkpoint: str | None = None
    skip: int = 0
    """The rows after the checkpoint that are written already, as format 1 tells of them."""
    rows: int = 0
    """The rows that the current task has given so far."""
    cut: Cut | None = None
    """The place in the page after the checkpoint at which a limit stopped the run."""


@dataclass
class State:
    """What a run has committed, which is all that is needed to resume it."""

    subject: str
    """A digest of the arguments and the style."""
    style: Any = None
    """The style that the run began with, as data. It is False for none, and None in
    format 1."""
    items: Any = None
    """The path of the rows, once the server has settled it for the style `auto`."""
    position: Position = field(default_factory=Position)
    rows: int = 0
    skips: int = 0
    is_done: bool = False
    phase: Literal["writing", "closing", "closed"] = "writing"
    """While writing, a file may have a tail that was not committed. While closing,
    it may have been rewritten."""
    files: dict[str, int] = field(default_factory=dict)
    """The committed size of each file that the run owns, by name."""
    tables: list[Any] = field(default_factory=list)

    def advance(self, position: Position, rows: int, skips: int) -> None:
        """Count the rows and the skips that have led to `position`."""
        self.position = position
        self.rows += rows
        self.skips += skips

    def dumps(self) -> str:
        """Return the state as JSON text, with the version of its format."""
        data = {"format": FORMAT, **vars(self), "position": asdict(self.position)}
        return json.dumps(data)


def loads(text: str | bytes, name: object) -> State:
    """Parse a stored state, or raise InputError if it is damaged or too new."""
    try:
        data = json.loads(text)
        if data.pop("format") > FORMAT:
            raise InputError(f"{name} was written by a newer Clientsmith.")
        cut = data["position"].pop("cut", None)
        position = Position(**data["position"], cut=cut and Cut(**cut))
        state = State(**data | {"position": position})
        if any(PurePath(file).name != file for file in state.files):
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError):
        raise InputError(
            f"{name} is damaged. Delete it, and use --overwrite."
        ) from None
    return state
