"""How far a pager has come, as a string that holds no secret."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Sequence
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
    marks: Sequence[str] = ()
    """Digests of the ids of the first and the last row to skip, to find them again."""


def dump(position: Position, subject: str, style: str) -> str:
    """`subject` is a digest of the operation and its filters; `style`, of its paging."""
    request = position.request and vars(position.request)
    data = json.dumps(
        {"subject": subject, "style": style, **vars(position), "request": request},
        separators=(",", ":"),
        default=dict,
    )
    return f"cs{FORMAT}.{base64.urlsafe_b64encode(data.encode()).decode().rstrip('=')}"


def load(checkpoint: str, subject: str, style: str) -> Position:
    try:
        version, _, text = checkpoint.strip().partition(".")
        if version != f"cs{FORMAT}" and int(version.removeprefix("cs")) > FORMAT:
            raise PaginationError("this checkpoint is from a newer Clientsmith")
        data = json.loads(base64.urlsafe_b64decode(text + "=="))
        found, request = data.pop("subject"), data.pop("request")
        is_same_style = data.pop("style", style) == style
        position = Position(request and Next(**request), **data)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise PaginationError("this is not a checkpoint, or it is cut short") from None
    if found != subject:
        raise PaginationError(
            "this checkpoint is for another operation or other arguments"
        )
    if position.request and not is_same_style:
        raise PaginationError(
            "this checkpoint is for another pagination style or direction;"
            " go on with `.using(style)` of the old one, or start afresh"
        )
    return position
