"""`Plan`, which says what to paginate, and `Page`, which is what comes back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic

from ..errors import DriftError
from ..messages.response import AnyResponse
from ..operations import AnyCall, Item

if TYPE_CHECKING:
    from .protocol import Style

OnInvalid = Callable[[Any, DriftError], object]
"""A function that takes a record that breaks its schema, and the error."""


@dataclass(frozen=True)
class Page(Generic[Item]):
    """One page of items, as `pager.pages()` yields it.

    Save the checkpoint after the items, so that a crash loses none of them:

        for page in client.orders.list_orders.paginate().resume(saved).pages():
            store(page.items)
            saved = page.checkpoint
    """

    items: list[Item]
    """The items that the pager has not yielded before. There may be none."""
    is_last: bool
    """Whether the pages end here. It is False where only a `limit` stops them."""
    checkpoint: str
    """A string for `pager.resume`, which continues after this page's items."""
    response: AnyResponse = field(repr=False)
    """The response that held the page."""
    total: int | None = None
    """The number of items on all pages together, if the server states it."""


@dataclass(frozen=True)
class Plan:
    """A call to paginate, with the options of its pager."""

    call: AnyCall
    style: Style
    items: int | None = None
    """The most items to deliver."""
    requests: int | None = None
    """The most pages to request."""
    on_invalid: OnInvalid | None = None
    checkpoint: str | None = None
    is_reversed: bool = False
    """Whether `style` is the result of `backwards`."""
    prefetch: int = 0
    """The most pages to request before they are needed."""
