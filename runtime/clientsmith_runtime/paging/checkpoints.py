"""How far a pager has come, as a string that holds no secret."""

from __future__ import annotations

import base64
import hashlib
import json
from dataclasses import dataclass
from typing import Any

from ..errors import PaginationError
from .protocol import Next

FORMAT = 1


def digest(data: Any) -> str:
    text = json.dumps(data, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Position:
    request: Next | None
    """For the page to fetch; None once the last is done."""
    skip: int = 0
    """The rows of that page that were delivered already."""
    seen: int | None = 0
    pages: int = 0
    # Digests of the page before and of its first row, to notice it coming again.
    page_before: str = ""
    row_before: str = ""


def dump(position: Position, subject: str) -> str:
    """`subject` is a digest of the operation and its filters."""
    request = position.request and vars(position.request)
    data = json.dumps(
        {"subject": subject, **vars(position), "request": request},
        separators=(",", ":"),
        default=dict,
    )
    return f"cs{FORMAT}.{base64.urlsafe_b64encode(data.encode()).decode().rstrip('=')}"


def load(checkpoint: str, subject: str) -> Position:
    try:
        version, _, text = checkpoint.strip().partition(".")
        if version != f"cs{FORMAT}" and int(version.removeprefix("cs")) > FORMAT:
            raise PaginationError("this checkpoint is from a newer Clientsmith")
        data = json.loads(base64.urlsafe_b64decode(text + "=="))
        found, request = data.pop("subject"), data.pop("request")
        position = Position(request and Next(**request), **data)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise PaginationError("this is not a checkpoint, or it is cut short") from None
    if found != subject:
        raise PaginationError(
            "this checkpoint is for another operation or other arguments"
        )
    return position
