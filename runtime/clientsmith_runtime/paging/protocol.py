"""What a pagination style sees, and what it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from ..messages.response import decode_body
from ..schema.json_data import MISSING, KeyPath, find

if TYPE_CHECKING:
    from ..messages.response import Response

_LOCATIONS = ("query", "header", "body")


def located(parameter: str) -> tuple[str, str]:
    """The location and name in "header:X-Page" or "body:paging.after"; else the query."""
    location, _, name = parameter.partition(":")
    return (location, name) if name and location in _LOCATIONS else ("query", parameter)


@dataclass(frozen=True)
class Next:
    """How a request differs from the caller's. It must be JSON data, for checkpoints."""

    values: Mapping[str, Any] = field(default_factory=dict)
    """By parameter: "page" in the query, "header:X-Page" or "body:paging.after"."""
    _: KW_ONLY
    url: str | None = None
    """Full or partial, in place of the caller's path and query."""
    method: str | None = None
    may_repeat: bool = False
    """If this turns out to be the page before once more, pass over it."""
    may_end: bool = False
    """If the server refuses this or sends a page again, the pages have ended."""


@dataclass(frozen=True)
class Fetched:
    """A page as it came, before any model is built."""

    response: Response[Any, Any, Any]
    count: int
    """The items on this page."""
    seen: int | None
    """The items up to and with this page; None if the caller began further on."""
    pages: int
    """The pages up to and with this one."""
    sent: Callable[[str], Any]
    """The value that this page's request had for a parameter, or None."""

    _items: Callable[[], list[Any]]

    @property
    def data(self) -> Any:
        return decode_body(self.response)[0]

    @property
    def items(self) -> list[Any]:
        return self._items()

    def find(self, path: KeyPath | None) -> Any:
        """The value at a path in the body, or in "header:Name"; None if there is none."""
        if isinstance(path, str) and path.startswith("header:"):
            return self.response.headers.get(path.removeprefix("header:"))
        value = None if path is None else find(self.data, path)
        return None if value is MISSING else value


class Style(Protocol):
    @property
    def items(self) -> KeyPath:
        """Where the items are in a reply; "$" for the whole body."""

    def next(self, page: Fetched, /) -> Next | None:
        """The request for the page after this one, or None if this is the last."""
