"""What a walk needs to know about its style, apart from `items` and `next`.

The styles are public, so this is kept beside them and not among their methods.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any, Generic, TypeVar

from ..errors import ConfigError, PaginationError
from ..schema.json_data import KeyPath, find, split_path
from .checkpoints import Position, digest
from .more_pages import sign_of_more
from .protocol import Fetched, Next, Style
from .styles import (
    BuiltIn,
    Cursor,
    LastId,
    LinkHeader,
    NextUrl,
    Offset,
    PageNumber,
    parameters_of,
    read_has_more,
    reverse_style,
    whole_number,
)

AnyBuiltIn = TypeVar("AnyBuiltIn", bound=BuiltIn)
# These attributes give a position its meaning. Checkpoints store their digest, because
# a client that was generated again may page in another way.
_TRAITS = ("name", "param", "cursor", "url", "rel")


class Rules:
    """The rules for a user's own style, of which nothing more is known."""

    parameters: Sequence[str] = ()
    """The parameters that select a page."""
    sends_numbers = False
    """Whether the client works out the positions, and so must choose their type."""

    def __init__(self, style: Style) -> None:
        self.style = style

    def digest(self) -> str:
        """Return the digest by which a checkpoint knows the style."""
        return digest([None for _ in _TRAITS])

    def paths(self) -> list[Any]:
        """Return the style's values that may name a place in a response."""
        return [self.style.items]

    def total_path(self) -> KeyPath:
        """Return where a response may state the number of items on all pages."""
        return getattr(self.style, "total", None) or "header:X-Total-Count"

    def start(self, sent: Mapping[str, Any]) -> Position:
        """Return the first position. `sent` has the caller's values of `parameters`."""
        is_at_start = all(value is None for value in sent.values())
        return Position(Next(), seen=0 if is_at_start else None)

    def check(self, page: Fetched) -> None:
        """Raise PaginationError for a page whose rows must not be delivered."""

    def missed_sign(self, page: Fetched) -> str | None:
        """Return what suggests more pages, in a first page that seems to be the last."""
        return None

    def reverse(self) -> Style:
        """Return the style that goes to the previous pages, or raise ConfigError."""
        raise ConfigError("only the built-in styles go backwards")


def rules_for(style: Style) -> Rules:
    """Return the rules for a built-in style, or for a user's own."""
    if isinstance(style, Offset | PageNumber):
        return _CountingRules(style)
    if isinstance(style, LastId):
        return _LastIdRules(style)
    if isinstance(style, Cursor | NextUrl | LinkHeader):
        return _PointerRules(style)
    return _BuiltInRules(style) if isinstance(style, BuiltIn) else Rules(style)


class _BuiltInRules(Rules, Generic[AnyBuiltIn]):
    style: AnyBuiltIn

    def __init__(self, style: AnyBuiltIn) -> None:
        super().__init__(style)
        self.parameters = parameters_of(style)

    def digest(self) -> str:
        return digest([getattr(self.style, trait, None) for trait in _TRAITS])

    def paths(self) -> list[Any]:
        return [getattr(self.style, field.name) for field in fields(self.style)]

    def reverse(self) -> Style:
        return reverse_style(self.style)


class _CountingRules(_BuiltInRules[Offset | PageNumber]):
    sends_numbers = True

    def start(self, sent: Mapping[str, Any]) -> Position:
        param, first = self.style.param, self.style.first
        if sent[param] is None:
            return Position(Next({} if first is None else {param: first}))
        return Position(Next(), seen=0 if whole_number(sent[param]) == first else None)


class _LastIdRules(_BuiltInRules[LastId]):
    def check(self, page: Fetched) -> None:
        param = self.style.param
        sent_id = page.sent(param)
        ids = (find(item, self.style.id) for item in page.items)
        if sent_id is not None and page.pages > 1 and sent_id in ids:
            raise PaginationError(
                f"the server sent the item at {param} again, so rows would repeat"
            )


class _PointerRules(_BuiltInRules[Cursor | NextUrl | LinkHeader]):
    def missed_sign(self, page: Fetched) -> str | None:
        style = self.style
        if isinstance(style, LinkHeader):
            pointer, is_backwards = None, style.rel != "next"
        else:
            pointer = style.cursor if isinstance(style, Cursor) else style.url
            is_backwards = bool(pointer) and pointer == style.previous
        # Going backwards, a pointer to the next page is no sign of missed rows.
        if is_backwards or read_has_more(style, page) is False:
            return None
        paths = [".".join(map(str, split_path(p))) for p in (pointer, style.total) if p]
        body = None if style.items == "$" else page.data
        return sign_of_more(body, page.response.headers, page.count, paths)
