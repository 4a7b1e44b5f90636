"""Checkpoints: a pager's position as a string that holds no secret."""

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
    """Return a short hash of JSON data, which is the same in every process."""
    text = json.dumps(data, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Position:
    """How far a pager has come. Checkpoints store these fields by their names."""

    request: Next | None
    """The request for the page to fetch, or None after the last page."""
    skip: int = 0
    """How many rows of that page were delivered already."""
    seen: int | None = 0
    """The number of rows before that page, or None if the caller began further on."""
    pages: int = 0
    """The number of pages before that page."""
    page_before: str = ""
    """The digest of the previous page, to notice if the server sends it again."""
    row_before: str = ""
    """The digest of the previous page's first id, for the same purpose."""
    marks: Sequence[str] = ()
    """The digests of the first and last ids to skip, to find them if rows have moved."""


def dump_checkpoint(position: Position, subject: str, style: str) -> str:
    """Write a position as a checkpoint.

    `subject` is the digest of the operation and its filters, and `style` is the digest
    of its pagination style.
    """
    request = position.request and vars(position.request)
    data = json.dumps(
        {"subject": subject, "style": style, **vars(position), "request": request},
        separators=(",", ":"),
        default=dict,
    )
    return f"cs{FORMAT}.{base64.urlsafe_b64encode(data.encode()).decode().rstrip('=')}"


def load_checkpoint(checkpoint: str, subject: str, style: str) -> Position:
    """Read a checkpoint, and refuse one that was written for other digests."""
    try:
        version, _, text = checkpoint.strip().partition(".")
        if version != f"cs{FORMAT}" and int(version.removeprefix("cs")) > FORMAT:
            raise PaginationError("this checkpoint is from a newer Clientsmith")
        data = json.loads(base64.urlsafe_b64decode(text + "=="))
        stored_subject, request = data.pop("subject"), data.pop("request")
        is_same_style = data.pop("style", style) == style
        position = Position(request and Next(**request), **data)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise PaginationError("this is not a checkpoint, or it is cut short") from None
    if stored_subject != subject:
        raise PaginationError(
            "this checkpoint is for another operation or other arguments"
        )
    if position.request and not is_same_style:
        raise PaginationError(
            "this checkpoint is for another pagination style or direction;"
            " go on with `.using(style)` of the old one, or start afresh"
        )
    return position
