"""The interface of a pagination style: it takes a `Fetched` and returns a `Next`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Protocol

from ..messages.response import AnyResponse, decode_body
from ..schema.json_data import MISSING, KeyPath
from .paths import select

_LOCATIONS = ("query", "header", "body")


def split_parameter(parameter: str) -> tuple[str, str]:
    """Split "header:X-Page" into a location and a name. A bare name is in the query."""
    location, _, name = parameter.partition(":")
    return (location, name) if name and location in _LOCATIONS else ("query", parameter)


def parameter_name(parameter: str) -> str:
    """Return a parameter's own name, such as "after" for "body:paging.after"."""
    location, name = split_parameter(parameter)
    return name.rpartition(".")[2] if location == "body" else name


@dataclass(frozen=True)
class Next:
    """The request for the next page, as its differences from the caller's request.

        paging.Next({"cursor": "abc"})
        paging.Next(url="/orders?after=42")

    Checkpoints store it, so its values must be JSON data.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    """The values to set, under "page" (the query), "header:X-Page" or "body:a.b"."""
    _: KW_ONLY
    url: str | None = None
    """A whole or relative URL, which replaces the caller's path and query."""
    method: str | None = None
    """The HTTP method. If it differs from the caller's, the body is left out."""
    may_repeat: bool = False
    """Whether the answer may be the previous page again, whose rows are then skipped."""
    may_end: bool = False
    """Whether a refusal or a repeated page means the end, and is not an error."""


def is_same_request(request: Next, other: Next) -> bool:
    """Return whether two requests ask for the same place."""
    return request.url == other.url and request.values == other.values


@dataclass(frozen=True)
class Fetched:
    """A page as the server sent it, before any model is built."""

    response: AnyResponse
    """The response that holds the page."""
    count: int
    """The number of items on this page."""
    seen: int | None
    """The number of items so far, these included. None if the caller began further on."""
    pages: int
    """The number of pages so far, this one included."""
    sent: Callable[[str], Any]
    """A function that returns this page's request's value for a parameter, or None."""

    _items: Callable[[], list[Any]]

    @property
    def data(self) -> Any:
        """The whole body as plain data."""
        return decode_body(self.response)[0]

    @property
    def items(self) -> list[Any]:
        """This page's items as plain data."""
        return self._items()

    def find(self, path: KeyPath | None) -> Any:
        """Return the value at a path in the body or at "header:Name", or else None."""
        if isinstance(path, str) and path.startswith("header:"):
            return self.response.headers.get(path.removeprefix("header:"))
        value = None if path is None else select(self.data, path)
        return None if value is MISSING else value


class Style(Protocol):
    """A way to paginate. Any object with `items` and `next` is one.

        class ByToken:
            items = "rows"

            def next(self, page: paging.Fetched) -> paging.Next | None:
                token = page.find("meta.token")
                return paging.Next({"token": token}) if token else None

    A style should keep no state, because a checkpoint holds only the `Next`.
    """

    @property
    def items(self) -> KeyPath:
        """The path of the items in a response's body. "$" is the whole body."""

    def next(self, page: Fetched, /) -> Next | None:
        """Return the request for the page after this one, or None if this is the last."""
