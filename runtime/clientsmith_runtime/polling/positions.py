"""Where a job is to be asked for, and that as a checkpoint."""

from __future__ import annotations

import base64
import json
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from .errors import PollingError

FORMAT = 1
Convention = Literal[
    "rules", "monitor", "location", "status page", "resource", "operation", "finished"
]


@dataclass(frozen=True)
class Position:
    """What the response that started a job has told. Checkpoints store these fields."""

    convention: Convention
    url: str | None = None
    """Where the status is, unless an operation gives it."""
    arguments: dict[str, Any] = field(default_factory=dict)
    """The values that the response gave for that operation."""
    result_url: str | None = None
    """Where the result will be, if the status monitor does not hold it."""

    def dump(self, subject: str) -> str:
        """Return the checkpoint, for a call whose digest is `subject`."""
        text = json.dumps({"subject": subject, **vars(self)}, separators=(",", ":"))
        return f"job{FORMAT}.{base64.urlsafe_b64encode(text.encode()).decode().rstrip('=')}"


def load_position(checkpoint: str, subject: str) -> Position:
    """Read a checkpoint, and refuse one that was written for another call."""
    try:
        prefix, _, encoded = checkpoint.strip().partition(".")
        if int(prefix.removeprefix("job")) > FORMAT:
            raise PollingError("this checkpoint is from a newer Clientsmith")
        data = json.loads(base64.urlsafe_b64decode(encoded + "=="))
        stored_subject, position = data.pop("subject"), Position(**data)
        get_args(Convention).index(position.convention)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise PollingError(
            "this is not a job's checkpoint, or it is cut short"
        ) from None
    if stored_subject != subject:
        raise PollingError(
            "this checkpoint is for another operation or other arguments"
        )
    if position.convention == "finished":
        raise PollingError(
            "the result was in the response that started this job, so there is nothing"
            " to resume"
        )
    return position
