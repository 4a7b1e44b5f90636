"""What a walk needs to know about its style, apart from `items` and `next`.

The styles are public, so this is kept beside them and not among their methods.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from ..base.lazy import cached_property
from ..base.urls import query_items
from ..schema.json_data import KeyPath
from . import vocabulary as words
from .checkpoints import Position, digest
from .identity import KeyedRows, Trust, with_inferred_key, with_stated_key
from .protocol import Next, Style, parameter_name
from .requests import PageRequests
from .style_data import is_stored_as_data, style_data
from .styles import (
    Auto,
    BuiltIn,
    Cursor,
    LastId,
    Offset,
    PageNumber,
    goes_backwards,
    parameters_of,
    reverse_style,
    whole_number,
)
from .vocabulary import is_named

# These attributes give a position its meaning, and checkpoints store their digest.
_TRAITS = ("name", "param", "cursor", "url", "rel")
_OFFSETS = f"{words.OFFSETS}|{words.LOOSE_OFFSETS}"


def is_time(value: Any) -> bool:
    """Return whether a value is a date or a time, and so a filter and not a position."""
    return bool(re.match(r"\d{4}-\d\d-\d\d($|[T ])", str(value)))


class Rules:
    """A style as one call uses it. Of a user's own style, little is known."""

    def __init__(
        self, style: Style, requests: PageRequests, *, is_reversed: bool = False
    ) -> None:
        self._requests, self._is_reversed = requests, is_reversed
        self.sent_value = requests.sent_value
        """A function that returns a request's value for a parameter, or None."""
        self.given = style
        """The style as it was given."""
        if isinstance(style, BuiltIn) and not is_reversed:
            style = self._orient(style)
        self.style = style
        """The style in the direction that the call's arguments ask for."""
        self.built_in = style if isinstance(style, BuiltIn) else None
        self.is_counting = isinstance(style, Offset | PageNumber)
        """Whether the client works out the positions, and so must choose their type."""
        self.is_backwards = bool(self.built_in and goes_backwards(self.built_in))
        self.parameters = parameters_of(self.built_in) if self.built_in else []
        """The parameters whose values in the call only say where to start."""
        if not self.is_backwards:
            # On the way forwards, a backwards bound limits every page.
            bound = getattr(style, "previous_param", None)
            if bound and bound != getattr(style, "param", None):
                self.parameters.remove(bound)

    def _orient(self, style: BuiltIn) -> BuiltIn:
        """Reverse a style if the call sets its backwards bound, and no other."""
        name = getattr(style, "previous_param", None)
        # One parameter for both ways does not show which of them its value is for.
        is_own = name and name != getattr(style, "param", None)
        bound = self._given(name) if name and is_own else None
        if bound is None or is_time(bound) or goes_backwards(style):
            return style
        if any(self._given(p) is not None for p in parameters_of(style) if p != name):
            return style
        return reverse_style(style) or style

    def _given(self, parameter: str) -> Any:
        return self._requests.sent_value(Next(), parameter)

    @cached_property
    def digest(self) -> str:
        """The digest by which a checkpoint knows the style."""
        return digest([getattr(self.built_in, trait, None) for trait in _TRAITS])

    @cached_property
    def data(self) -> Any:
        """The style as a checkpoint stores it, or None if it cannot."""
        style = self.given
        if isinstance(style, BuiltIn) and is_stored_as_data(style):
            return None if self._is_reversed else style_data(style)
        return None

    @cached_property
    def size_param(self) -> str | None:
        """The parameter for the page size."""
        stated: str | None = getattr(self.built_in, "size_param", None)
        return stated or self._requests.find_given(words.SIZES)

    @property
    def size(self) -> int | None:
        """The page size that the call asks for."""
        return whole_number(self._given(self.size_param)) if self.size_param else None

    @property
    def total_path(self) -> KeyPath:
        """Where the style expects the number of items on all pages."""
        return getattr(self.style, "total", None) or "header:X-Total-Count"

    def paths(self) -> list[Any]:
        """Return the style's values that may name a place in a response."""
        if self.built_in is None:
            return [self.style.items]
        return [getattr(self.style, field.name) for field in fields(self.built_in)]

    def start(self) -> Position:
        """Return the first position."""
        style = self.style
        if isinstance(style, Offset | PageNumber):
            given, first = self._given(style.param), style.first
            if given is None:
                return Position(Next({} if first is None else {style.param: first}))
            return Position(Next(), seen=0 if whole_number(given) == first else None)
        own = [] if isinstance(style, Auto) else self.parameters
        is_further_on = any(self._given(each) is not None for each in own) or any(
            _is_past_the_start(parameter_name(parameter), value)
            for parameter, value in self._requests.given.items()
        )
        return Position(Next(), seen=None if is_further_on else 0)

    def is_by_position(self, request: Next) -> bool:
        """Return whether a request counts rows or pages, which shift as rows change."""
        if self.is_counting or self.built_in is None:
            return self.is_counting
        values = [*request.values.items(), *query_items(request.url or "")]
        numbers = [(parameter_name(name), whole_number(v)) for name, v in values]
        # Beside a token, a count is only for show. A very large number is a time or an id.
        names = {name for name, _ in numbers} - self._requests.given.keys()
        if any(is_named(name, f"{words.TOKENS_IN}|token") for name in names):
            return False
        return not isinstance(self.style, LastId) and any(
            is_named(name, words.COUNTERS) and number is not None and number < 10**9
            for name, number in numbers
        )

    @cached_property
    def stated_key(self) -> list[KeyPath]:
        """The paths of the key that the style states, if it does."""
        key = getattr(self.built_in, "key", None)
        return [key] if isinstance(key, str) else list(key or ())

    @property
    def reads_plain_rows(self) -> bool:
        """Whether `identify` needs the rows as plain data, and not as models."""
        return bool(self.stated_key) or isinstance(self.style, LastId)

    @property
    def companions(self) -> Sequence[str] | None:
        """The parameters that stay with a cursor that travels alone, or else None."""
        style = self.style
        return (style.keep or ()) if isinstance(style, Cursor) and style.alone else None

    def identify(self, rows: list[Any]) -> KeyedRows:
        """Return a page's rows with their keys."""
        style = self.built_in
        if self.stated_key and rows:
            return with_stated_key(rows, self.stated_key)
        if style and style.key is not None:
            return KeyedRows(rows)
        keyed = with_inferred_key(rows, self._requests.noun)
        # The id that the next page starts from is a key, unless the rows have another.
        if isinstance(style, LastId) and rows:
            by_id = with_stated_key(rows, [style.id])
            if by_id.keys and (keyed.trust < Trust.LIKELY or by_id.keys == keyed.keys):
                return by_id
        return keyed


def _is_past_the_start(name: str, value: Any) -> bool:
    """Return whether an argument starts the call after the first row."""
    if is_named(name, words.COUNTERS) and (number := whole_number(value)) is not None:
        return number > (0 if is_named(name, _OFFSETS) else 1)
    is_position = is_named(
        name, f"{words.TOKENS_IN}|{words.AFTER_IDS}|{words.COUNTERS}"
    )
    return is_position and str(value) not in ("*", "0", "-1") and not is_time(value)
