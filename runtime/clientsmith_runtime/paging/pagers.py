"""`Pager` and `AsyncPager`, which `paginate` returns. They load the walk on first use."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, cast

from ..base.checks import check_number
from ..base.drivers import iterate, run
from ..calls.session import Session
from ..errors import ConfigError
from ..messages.request import Request
from ..operations import AnyCall, Item
from ..schema.json_data import MISSING
from .page import OnInvalid, Page, Plan

if TYPE_CHECKING:
    # Each is Any where it is not installed. For pandas, mypy needs pandas-stubs too.
    import pandas  # type: ignore[import, unused-ignore]
    import polars  # type: ignore[import, unused-ignore]

    from .protocol import Style

# Jedi takes Self for the class that defines a method, which cannot be iterated.
_Self = TypeVar("_Self", bound="_Pager[Any]")


def plan_for(call: AnyCall, style: Style | None) -> Plan:
    """Return a plan to paginate a call in `style`, or else in its endpoint's style."""
    style = style or call.operation.pagination
    if style is None:
        raise ConfigError(f"{call.name} has no known pagination; pass a style")
    if not hasattr(style, "items") or not callable(getattr(style, "next", None)):
        raise ConfigError("a style is one of paging's, or has `items` and `next(page)`")
    return Plan(call, style)


def first_request(session: Session, plan: Plan) -> Request:
    """Return the unsigned request for the first page, without sending it."""
    from .walk import Walk

    return Walk(session, plan).first_request()


class _Pager(Generic[Item]):
    def __init__(self, session: Session, plan: Plan) -> None:
        from .reader import Reader

        self._session, self._plan = session, plan
        self._reader = Reader(session, plan)

    def _with_options(self, **changes: Any) -> Self:
        if self._reader.page:
            raise ConfigError("set a pager's options before reading from it")
        return type(self)(self._session, replace(self._plan, **changes))

    def limit(
        self: _Self, *, items: int | None = None, requests: int | None = None
    ) -> _Self:
        """Return a pager that stops early. Its `checkpoint` then resumes with the rest.

        Args:
            items: The most items to yield.
            requests: The most pages to request. Retries do not count, nor does the
                one with which a resumed pager finds its place.
        """
        limits = {"items": items, "requests": requests}
        limits = {name: count for name, count in limits.items() if count is not None}
        for name, count in limits.items():
            check_number(f"limit: {name}", count, whole=True)
        return self._with_options(**limits)

    def prefetch(self: _Self, pages: int) -> _Self:
        """Return a pager that requests pages in the background, before they are needed.

        Offsets and page numbers are requested several at once. With a cursor, only the
        next page is requested, while the caller handles this one. The items, their order
        and the checkpoints stay the same, and every request waits for the rate limit.

        Args:
            pages: The most pages to have under way or waiting in memory. 0 turns it off.
        """
        check_number("prefetch", pages, whole=True)
        return self._with_options(prefetch=pages)

    def resume(self: _Self, checkpoint: str | None) -> _Self:
        """Return a pager that continues from a checkpoint, or from the start for None.

        The checkpoint goes on in the style that it began with, unless the caller has
        chosen another than `Auto`.

        Raises:
            PaginationError: The checkpoint is damaged, or is for another operation,
                other arguments, another style or the other direction.
        """
        return self._with_options(checkpoint=checkpoint)

    def using(self: _Self, style: Style) -> _Self:
        """Return a pager with another style, such as `paging.Offset(param="skip")`."""
        style = plan_for(self._plan.call, style).style
        return self._with_options(style=style, is_reversed=False)

    def backwards(self: _Self) -> _Self:
        """Return a pager that goes to the previous pages. Each keeps its own order.

        Raises:
            ConfigError: The style has no pointer to the previous page.
        """
        style = self._reader.walk.reversed_style()
        return self._with_options(style=style, is_reversed=True)

    def on_invalid(self: _Self, handler: OnInvalid) -> _Self:
        """Return a pager that leaves out the records that strict validation refuses.

        Args:
            handler: A function that takes each such record and its DriftError.
        """
        return self._with_options(on_invalid=handler)

    @property
    def style(self) -> Style:
        """The style in use. For `Auto`, it is what the first response has settled."""
        return self._reader.walk.rules.style

    @property
    def has_more(self) -> bool:
        """Whether items may remain. It is False once the last page is read in full."""
        return self._reader.has_more()

    @property
    def checkpoint(self) -> str:
        """A string for `resume`, which continues after the last item that was read.

        It holds no credentials, and works in another process.
        """
        return self._reader.checkpoint()

    async def _read_frame(self, library_name: str) -> Any:
        from .frames import read_frame

        return await read_frame(self._reader, self._plan.call, library_name)


class Pager(_Pager[Item]):
    """An iterator over the items of all pages, which it fetches as they are needed.

        pager = client.orders.list_orders.paginate(status="open").limit(items=500)
        for order in pager:
            print(order.id)
        saved = pager.checkpoint

    `limit`, `prefetch`, `resume`, `using`, `backwards` and `on_invalid` each return a
    new pager, and raise ConfigError once a page has been read.

    Reading raises whatever a single call raises. It raises PaginationError where rows
    could be lost or repeated, as when the server sends a page again. A pager is read
    once, and after an error it goes on with the page that failed.
    """

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Item:
        reader = self._reader
        item = reader.unread.popleft() if reader.unread else run(reader.next_item())
        if item is MISSING:
            raise StopIteration
        return cast("Item", item)

    def pages(self) -> Iterator[Page[Item]]:
        """Iterate over whole pages, starting with the unread part of the current one."""
        return iterate(self._reader.pages())

    def to_pandas(self) -> pandas.DataFrame:
        """Read the remaining items into a pandas DataFrame with the models' types.

        Columns have wire names, and those of nested objects are dotted. A column that
        no one type can hold keeps its values, with a warning. After an error, all the
        items are still unread, and another call goes on with the page that failed.

        Raises:
            ConfigError: pandas is not installed. No request has been sent.
        """
        return cast("pandas.DataFrame", run(self._read_frame("pandas")))

    def to_polars(self) -> polars.DataFrame:
        """Do as `to_pandas` does, for polars. Nested objects become structs."""
        return cast("polars.DataFrame", run(self._read_frame("polars")))


class AsyncPager(_Pager[Item]):
    """`Pager` for an `AsyncClient`, with the same options and errors.

    Read it with `async for`:

        async for order in client.orders.list_orders.paginate(status="open"):
            print(order.id)
    """

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Item:
        item = await self._reader.next_item()
        if item is MISSING:
            raise StopAsyncIteration
        return cast("Item", item)

    def pages(self) -> AsyncIterator[Page[Item]]:
        """Iterate over whole pages, starting with the unread part of the current one."""
        return self._reader.pages()

    async def to_pandas(self) -> pandas.DataFrame:
        """Read the remaining items into a pandas DataFrame, as `Pager.to_pandas` does."""
        return cast("pandas.DataFrame", await self._read_frame("pandas"))

    async def to_polars(self) -> polars.DataFrame:
        """Read the remaining items into a polars DataFrame, as `Pager.to_polars` does."""
        return cast("polars.DataFrame", await self._read_frame("polars"))
