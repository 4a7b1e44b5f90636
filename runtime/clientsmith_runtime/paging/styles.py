"""The built-in pagination styles. Each is plain data, and decides on the next page.

The class names, the `name` values and the fields are stored in specs, checkpoints and
the state of `clientsmith extract`, so they cannot be renamed.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Literal
from urllib.parse import quote

from ..base.urls import query_of, without_query
from ..errors import ConfigError, PaginationError
from ..schema.json_data import MISSING, KeyPath
from .links import find_link
from .paths import select
from .protocol import Fetched, Next, split_parameter

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}
_TEXT_FIELDS = ("param", "size_param", "previous_param", "method", "rel")
_OWNERS = {"alone": "cursor", "keep": "cursor", "params": "auto", "step": "offset"}
_POINTER_FIELDS = ("cursor", "url", "id", "previous")
_PATH_FIELDS = (
    "items",
    "total",
    "total_pages",
    "has_more",
    "is_last",
    *_POINTER_FIELDS,
)


def whole_number(value: Any) -> int | None:
    """Return `value` as a whole number, or None if it is not one.

    Text counts, because XML and headers have only text, and some servers quote numbers.
    A range of rows such as "items 0-9/42" counts as its total.
    """
    pattern = r"(?:(?!bytes)(?:[a-z]+ )?\d+-\d+/)?(\d{1,30})(\.0+)?"
    match = re.fullmatch(pattern, str(value), re.ASCII)
    return int(match[1]) if match else None


def looks_full(count: int, size: int | None) -> bool:
    """Return whether a page has the size asked for, or one that may be a server's cap."""
    is_round = count >= 10 and (count % 10 == 0 or count % 25 == 0)
    return count == size or (is_round and (size is None or count < size))


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list | tuple) and all(type(v) is kind for v in value)


@dataclass(frozen=True, kw_only=True)
class BuiltIn:
    """The fields that every built-in style has.

    A path is a place in the response: "meta.next", a list of keys, or "header:X-Next".
    In it, `*` stands for each member of a list or a map, as in "edges.*.node".
    A parameter is a place in the request: "page" in the query, "header:X-Page" or
    "body:paging.after". A field with an impossible value raises ConfigError.
    """

    name: ClassVar[str]
    """The style's name in a spec or in clientsmith.yaml."""
    _never_none: ClassVar[tuple[str, ...]] = ("param", "cursor", "url", "id", "rel")

    items: KeyPath = "$"
    """The path of the items. "$" is the whole body."""
    total: KeyPath | Literal[False] | None = None
    """The path of the number of items on all pages together.

    By default the pager looks for one, to check the rows. False says that there is none.
    """
    has_more: KeyPath | None = None
    """The path of a flag that is true if more pages follow."""
    is_last: KeyPath | None = None
    """The path of a flag that is true on the last page. It overrides `has_more`."""
    key: str | Sequence[str] | Literal[False] | None = None
    """The field that tells one row from another, or several that do so together.

    By default it is a field such as `id` or `uuid`. False says that there is none.
    """
    end_statuses: Sequence[int] | None = None
    """The HTTP statuses with which the server answers a request past the last page."""

    def __post_init__(self) -> None:
        for field in fields(self):
            if not self._is_valid(field.name, value := getattr(self, field.name)):
                raise ConfigError(f"pagination: {field.name} cannot be {value!r}")

    def _is_valid(self, name: str, value: Any) -> bool:
        if value is None:
            return name not in ("items", *self._never_none)
        if name in ("first", "last"):
            return type(value) is int and value >= 0
        if name == "otherwise":
            return isinstance(value, BuiltIn) and not isinstance(value, Auto)
        is_of_a_subclass = name in _OWNERS and _OWNERS[name] != getattr(
            self, "name", ""
        )
        if is_of_a_subclass or (name == "total" and value is False):
            return True
        if name == "alone":
            return isinstance(value, bool)
        if name == "step":
            return value == "size" or (type(value) is int and value > 0)
        if name == "end_statuses":
            return _is_list_of(value, int) and all(200 < each < 600 for each in value)
        if name in ("key", "keep", "params") and _is_list_of(value, str):
            return all(value)
        if name == "key":
            return value is False or (isinstance(value, str) and value != "")
        if name in _PATH_FIELDS and isinstance(value, list | tuple):
            return all(type(key) in (str, int) for key in value)
        if name in _PATH_FIELDS or name in _TEXT_FIELDS:
            return isinstance(value, str) and value != ""
        # Any other field belongs to a user's subclass.
        return name not in ("keep", "params")

    def next(self, page: Fetched, /) -> Next | None:
        """Return the request for the page after this one, or None if this is the last.

        Raises:
            PaginationError: The page does not show how to go on, although it should.
        """
        has_more = read_has_more(self, page)
        if has_more is False:
            return None
        request = self._find_next(page, has_more)
        if request is None and has_more:
            raise PaginationError("the server says that there is more, but not where")
        return request

    def _find_next(self, page: Fetched, has_more: bool | None) -> Next | None:
        """Return the next request. `has_more` is None if the server does not say."""
        raise NotImplementedError

    def _is_below_total(self, page: Fetched) -> bool:
        total = whole_number(page.find(self.total or None))
        return page.seen is not None and page.seen < (total or 0)


@dataclass(frozen=True, kw_only=True)
class _Counting(BuiltIn):
    """A style in which the client works out the next position."""

    param: str
    """The parameter that takes the offset or the page number."""
    first: int | None = None
    """The number of the first page."""
    size_param: str | None = None
    """The parameter for the page size. It is never set, as servers may cap it silently."""

    def _may_be_full(self, page: Fetched) -> bool:
        """Return whether the page may be as long as the server allows.

        A total that is reached on such a page is no proof of the end. It may be stale
        or capped, or count this page alone.
        """
        if page.seen is None:
            return True
        if page.seen > page.count:
            return page.count * page.pages >= page.seen
        size = whole_number(page.sent(self.size_param)) if self.size_param else None
        return size is None or page.count > size or looks_full(page.count, size)

    def _is_at_total(self, page: Fetched, seen: int | None) -> bool:
        return seen is not None and seen == whole_number(page.find(self.total or None))

    def _sent_position(self, page: Fetched) -> int | None:
        sent = page.sent(self.param)
        if sent is not None and whole_number(sent) is None:
            raise PaginationError(f"{self.param} must be a whole number")
        return whole_number(sent)

    def _request_at(self, page: Fetched, position: int, **flags: Any) -> Next:
        """Return a request for `position`, as text if the previous one was text."""
        value = str(position) if isinstance(page.sent(self.param), str) else position
        return Next({self.param: value}, **flags)


@dataclass(frozen=True, kw_only=True)
class Offset(_Counting):
    """Asks for the rows from an offset on, as in `?offset=200`.

        paging.Offset(param="offset", items="data", total="meta.total")

    The offset advances by the rows received, so a server may cap the page size.
    """

    name = "offset"
    _never_none = ("param", "first")
    first: int = 0
    """The offset of the first row."""
    step: int | Literal["size"] | None = None
    """How far the offset advances, for a server that hides rows after cutting a page.

    "size" stands for the value that the call gives to `size_param`.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.step == "size" and not self.size_param:
            raise ConfigError("pagination: a step of 'size' needs size_param")

    def _find_next(self, page: Fetched, has_more: bool | None) -> Next | None:
        offset = self._sent_position(page)
        offset = self.first if offset is None else offset
        if self.step:
            next_offset = offset + step_of(self, page)
            # Every row of a page may be hidden, so an empty one yields to the total.
            total = whole_number(page.find(self.total or None)) or 0
            goes_on = page.count or has_more or next_offset - self.first < total
            may_end = not has_more and 0 < total <= next_offset - self.first
            request = self._request_at(page, next_offset, may_end=may_end)
            return request if goes_on else None
        next_offset = offset + page.count
        may_end = not has_more and self._is_at_total(page, next_offset - self.first)
        if not page.count or (may_end and not self._may_be_full(page)):
            return None
        return self._request_at(page, next_offset, may_end=may_end)


@dataclass(frozen=True, kw_only=True)
class PageNumber(_Counting):
    """Asks for pages by their numbers, as in `?page=3`.

        paging.PageNumber(param="page", first=1, items="data")

    Without `first`, one extra request finds out whether pages start at 0 or 1.
    """

    name = "page"
    last: int | None = None
    """The highest page number to ask for."""
    total_pages: KeyPath | None = None
    """The path of the number of pages."""

    def _find_next(self, page: Fetched, has_more: bool | None) -> Next | None:
        number = self._sent_position(page)
        total_pages = whole_number(page.find(self.total_pages))
        if self.last is not None and number is not None and number >= self.last:
            return None
        pages_done = page.pages
        if page.seen is None:
            # The caller began further on. Without `first`, this is a lower bound.
            pages_done = (number or 0) + 1 - (1 if self.first is None else self.first)
        may_end = not has_more and self._is_at_total(page, page.seen)
        if total_pages is not None and not has_more:
            # A server that caps the size may still count pages of the size asked for.
            is_doubtful = self._is_below_total(page) or (
                pages_done > 1 and self._may_be_full(page)
            )
            if pages_done == total_pages and not is_doubtful:
                return None
            has_more = pages_done < total_pages
        is_end = not page.count or (may_end and not self._may_be_full(page))
        if is_end and not has_more:
            return None
        may_end = not has_more and (may_end or total_pages is not None)
        next_number = 1 + ((self.first or 0) if number is None else number)
        # After page 0 or no number, page 1 is either the second page or the first again.
        may_repeat = next_number == 1
        return self._request_at(
            page, next_number, may_repeat=may_repeat, may_end=may_end
        )


@dataclass(frozen=True, kw_only=True)
class LastId(BuiltIn):
    """Asks for the rows after the last one received, as in `?starting_after=ch_42`.

        paging.LastId(param="starting_after", items="data", has_more="has_more")

    Without `has_more` or `is_last`, the pages end with an empty one.
    """

    name = "last_id"
    param: str
    """The parameter that takes the id."""
    id: KeyPath = "id"
    """The path of the id inside an item."""
    previous_param: str | None = None
    """The parameter that asks for the rows before an id, to page backwards."""
    _item_index: ClassVar[int] = -1

    def _find_next(self, page: Fetched, has_more: bool | None) -> Next | None:
        if not page.count:
            return None
        value = select(page.items[self._item_index], self.id)
        if value is MISSING or value is None:
            raise PaginationError(f"an item has no {self.id} to continue from")
        return Next({self.param: value})


class _FirstId(LastId):
    """`LastId` going backwards, which continues from each page's first item."""

    _item_index = 0


@dataclass(frozen=True, kw_only=True)
class _Pointing(BuiltIn):
    """A style in which each response points to the next page, by a cursor or a URL."""

    otherwise: BuiltIn | None = None
    """The style to use when the pointer is missing, although more is said to follow."""
    previous_param: str | None = None
    """The parameter that asks for earlier pages. A call that sets it pages backwards."""

    def _follow_pointer(self, page: Fetched) -> Next | None:
        raise NotImplementedError

    def _find_next(self, page: Fetched, has_more: bool | None) -> Next | None:
        request, fallback = self._follow_pointer(page), self.otherwise
        if request or not fallback or not (has_more or self._is_below_total(page)):
            return request
        # Counting is only right from the first page, or from a position that was sent.
        has_position = any(page.sent(p) is not None for p in parameters_of(fallback))
        if not has_position and page.seen != page.count:
            return None
        return _find_next_with(fallback, page, has_more)


@dataclass(frozen=True, kw_only=True)
class Cursor(_Pointing):
    """Sends back a value from each response unchanged, as in `?cursor=abc`.

        paging.Cursor(param="cursor", cursor="meta.next", items="data")

    The pages end at a cursor that is missing, empty or -1. The number 0 ends them too,
    unless the server says that there is more.
    """

    name = "cursor"
    param: str
    """The parameter that takes the cursor."""
    cursor: KeyPath
    """The path of the next page's cursor."""
    previous: KeyPath | None = None
    """The path of the previous page's cursor, for `pager.backwards()`."""
    alone: bool = False
    """Whether the cursor is sent without the call's other arguments.

    Those are the body's fields for a cursor in the body, and otherwise the query's.
    """
    keep: Sequence[str] | None = None
    """The parameters that are still sent with a cursor that is `alone`."""

    def _follow_pointer(self, page: Fetched) -> Next | None:
        value = page.find(self.cursor)
        if self._is_end(page, value):
            return None
        # Specs often leave open whether "next" is a cursor or a link that holds one.
        if isinstance(value, str) and re.match(r"https?://|[/?]", value):
            query = query_of(value)
            has_cursor = f"&{quote(split_parameter(self.param)[1])}=" in f"&{query}"
            is_same_address = without_query(value) == without_query(page.response.url)
            if has_cursor or (query and is_same_address):
                return Next(url=value)
        return Next({self.param: value})

    def _is_end(self, page: Fetched, value: Any) -> bool:
        if type(value) is not int or value != 0:
            return not value or value == -1
        # 0 usually means that there is no cursor, but it is also the first row's position.
        is_backwards = self.cursor == self.previous
        is_position = is_backwards or read_has_more(self, page)
        return not is_position or whole_number(page.sent(self.param)) == 0


@dataclass(frozen=True, kw_only=True)
class NextUrl(_Pointing):
    """Follows a URL in each response, until there is none.

        paging.NextUrl(url="links.next", items="data")

    The URL may be relative. One on another origin raises PaginationError, unless the
    client lists that origin in `trusted_origins` or `alias_origins`.
    """

    name = "next_url"
    url: KeyPath
    """The path of the next page's URL, or of an object that has it under "href"."""
    previous: KeyPath | None = None
    """The path of the previous page's URL, for `pager.backwards()`."""
    method: str | None = None
    """The HTTP method for the later pages, if it differs from the first page's."""

    def _follow_pointer(self, page: Fetched) -> Next | None:
        value = page.find(self.url)
        value = value.get("href", value) if isinstance(value, dict) else value
        if not value:
            return None
        if isinstance(value, str) and re.search("[/?]", value):
            return Next(url=value, method=self.method)
        if self.otherwise and whole_number(value) is not None:
            return Next({parameters_of(self.otherwise)[0]: value})
        raise PaginationError(f"the value at {self.url} is not a URL")


@dataclass(frozen=True, kw_only=True)
class LinkHeader(_Pointing):
    """Follows the Link header (RFC 8288), as in `Link: </orders?page=2>; rel="next"`.

        paging.LinkHeader(items="data")

    Its URLs are treated as those of `NextUrl` are.
    """

    name = "link"
    rel: str = "next"
    """The relation of the link to follow, in lower case. "prev" matches "previous"."""

    def _follow_pointer(self, page: Fetched) -> Next | None:
        url = find_link(page.response.headers, self.rel, page.response.url)
        return None if url is None else Next(url=url)


@dataclass(frozen=True, kw_only=True)
class Auto(BuiltIn):
    """Lets the first response show where the items are, and how to ask for more.

        pager = client.paginate("/orders?limit=100", paging.Auto())

    It looks for a Link header, a next URL, and a cursor that fits a parameter, in that
    order, and otherwise it counts. `pager.style` is then the style that it settled on.
    If two readings fit, reading raises PaginationError before the first row.

    Without `params` and `otherwise`, it judges the call's parameters by their names.
    """

    name = "auto"
    items: KeyPath = ""
    """The path of the items, if it is known."""
    params: Sequence[str] | None = None
    """The parameters that may take a cursor from the response."""
    size_param: str | None = None
    """The parameter for the page size."""
    otherwise: BuiltIn | None = None
    """The style to use if the response has no pointer to the next page."""

    def _is_valid(self, name: str, value: Any) -> bool:
        return (name == "items" and value == "") or super()._is_valid(name, value)

    def _find_next(self, page: Fetched, has_more: bool | None) -> Next | None:
        # A pager replaces this style as soon as a response shows a way to go on.
        return None


# These are functions because every method of a style is a promise to users.


def _find_next_with(
    style: BuiltIn, page: Fetched, has_more: bool | None
) -> Next | None:
    return style._find_next(page, has_more)  # noqa: SLF001


def common_settings(style: BuiltIn) -> dict[str, Any]:
    """Return the values of the fields that every style has."""
    return {field.name: getattr(style, field.name) for field in fields(BuiltIn)}


def step_of(style: Offset, page: Fetched) -> int:
    """Return how far the offset advances, in a style that has a `step`."""
    if isinstance(style.step, int):
        return style.step
    if size := whole_number(page.sent(style.size_param or "")):
        return size
    raise PaginationError(f"the offset advances by {style.size_param}, so pass it")


def read_has_more(style: BuiltIn, page: Fetched) -> bool | None:
    """Return whether the page's flags say that more follows, or None if it has none."""
    # Going backwards from a forward position, the first page's flags tell of the way on.
    is_turning = isinstance(style, _FirstId) and page.sent(style.param) is None
    if is_turning and page.sent(getattr(style, "previous_param", "")) is not None:
        return None
    is_last = _BOOLEANS.get(str(page.find(style.is_last)).lower())
    if is_last is not None:
        return not is_last
    return _BOOLEANS.get(str(page.find(style.has_more)).lower())


def parameters_of(style: BuiltIn) -> list[str]:
    """Return the parameters that select a page, those of `otherwise` included."""
    parameters = [getattr(style, name, None) for name in ("param", "previous_param")]
    if isinstance(style, _Pointing) and style.otherwise:
        parameters += parameters_of(style.otherwise)
    return [parameter for parameter in parameters if parameter]


def goes_backwards(style: BuiltIn) -> bool:
    """Return whether a style goes to the previous pages."""
    if isinstance(style, Cursor):
        return style.cursor == style.previous
    if isinstance(style, NextUrl):
        return style.url == style.previous
    return isinstance(style, _FirstId) or getattr(style, "rel", None) == "prev"


def reverse_style(style: BuiltIn) -> BuiltIn | None:
    """Return the style that goes to the previous pages, if there is one."""
    if isinstance(style, LastId) and style.previous_param is not None:
        names = ("items", "has_more", "id", "key", "end_statuses")
        kept = {name: getattr(style, name) for name in names}
        return _FirstId(param=style.previous_param, previous_param=style.param, **kept)
    # These fields describe only the way forwards.
    unset: dict[str, Any] = dict.fromkeys(["total", "has_more", "is_last", "otherwise"])
    if isinstance(style, Cursor) and style.previous is not None:
        cursor, param = style.previous, style.previous_param or style.param
        return replace(
            style, cursor=cursor, param=param, previous_param=style.param, **unset
        )
    if isinstance(style, NextUrl) and style.previous is not None:
        return replace(style, url=style.previous, **unset)
    if isinstance(style, LinkHeader):
        return replace(style, rel="prev", **unset)
    return None
