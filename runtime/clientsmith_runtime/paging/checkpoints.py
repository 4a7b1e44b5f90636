"""Checkpoints: a pager's position as a string that holds no secret."""

from __future__ import annotations

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, NamedTuple

from ..errors import PaginationError
from .protocol import Next

FORMAT = 2
_encode_sorted = json.JSONEncoder(sort_keys=True, default=str).encode


def digest(data: Any) -> str:
    """Return a short hash of JSON data, which is the same in every process."""
    text = str(data) if type(data) is int else _encode_sorted(data)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Position:
    """How far a pager has come. Checkpoints store these fields by their names.

    Format 1 had the fields up to `marks`.
    """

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
    """The mark of the previous page's first row, for the same purpose."""
    marks: Sequence[str] = ()
    """The marks of the first and last rows to skip, to find them if rows have moved."""
    last_rows: Sequence[str] = ()
    """The marks of the last few rows delivered, for the same purpose."""
    first_rows: Sequence[str] = ()
    """The marks of the first two rows, to which some servers return after the last."""
    first_page: str = ""
    """The digest of the first page, for the same purpose."""
    total: int | None = None
    """The latest total that the server stated."""
    highest_total: int = 0
    longest: int = 0
    """The number of rows on the longest page."""
    shortest: int = 0
    """The number of rows on the shortest page that had any."""
    previous_count: int = 0
    """The number of rows on the previous page."""
    ending: Literal["", "short", "only", "window"] = ""
    """Why the previous page may have been the last. See `endings.py`."""
    is_scroll: bool = False
    """Whether a page with rows has pointed at itself, as when the server keeps the place."""
    obeyed: Sequence[str] = ()
    """The filters that the first page's rows matched, and that its next URL left out."""


_DEFAULTS = {field.name: field.default for field in fields(Position)}


class Checkpoint(NamedTuple):
    """The content of a checkpoint."""

    position: Position
    subject: str
    """The digest of the operation and its filters."""
    style: str | None
    """The digest of the pagination style."""
    style_data: Any = None
    """The style as data, if it is a built-in one and the pager was not reversed."""
    format: int = FORMAT

    def dump(self) -> str:
        """Return the checkpoint as text."""
        data = {k: v for k, v in vars(self.position).items() if v != _DEFAULTS[k]}
        request = self.position.request and vars(self.position.request)
        # As in a link, an empty URL stands for the one that the caller asked for.
        request = request and request | {"url": request["url"] or ""}
        data |= {"subject": self.subject, "style": self.style, "request": request}
        data["style_data"] = self.style_data
        text = json.dumps(data, separators=(",", ":"), default=dict)
        return (
            f"cs{FORMAT}.{base64.urlsafe_b64encode(text.encode()).decode().rstrip('=')}"
        )


def load_checkpoint(text: str, subject: str) -> Checkpoint:
    """Read a checkpoint, and refuse one that was written for another subject."""
    try:
        prefix, _, encoded = text.strip().partition(".")
        version = int(prefix.removeprefix("cs"))
        if version > FORMAT:
            raise PaginationError("this checkpoint is from a newer Clientsmith")
        data = json.loads(base64.urlsafe_b64decode(encoded + "=="))
        stored_subject, request = data.pop("subject"), data.pop("request")
        style, style_data = data.pop("style", None), data.pop("style_data", None)
        data.setdefault("last_rows", data.get("marks", ())[-1:])
        if request and request.get("url") == "":
            request["url"] = None
        position = Position(None if request is None else Next(**request), **data)
        _check_types(position)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise PaginationError("this is not a checkpoint, or it is cut short") from None
    if stored_subject != subject:
        raise PaginationError(
            "this checkpoint is for another operation or other arguments"
        )
    return Checkpoint(position, subject, style, style_data, version)


def _check_types(position: Position) -> None:
    """Raise ValueError unless a pager could have written the position."""
    counts = {"skip", "seen", "pages", "longest", "shortest", "previous_count"}
    for name, value in vars(position).items():
        if name == "request" or (value is None and name in ("seen", "total")):
            continue
        default: Any = 0 if name == "total" else _DEFAULTS[name]
        if default == ():
            fits = isinstance(value, list | tuple) and {*map(type, value)} <= {str}
        else:
            fits = type(value) is type(default) and not (name in counts and value < 0)
        if not fits:
            raise ValueError(name)
    request = position.request or Next()
    texts = {type(request.url), type(request.method)} <= {str, type(None)}
    if not (texts and isinstance(request.values, dict)):
        raise ValueError("request")
