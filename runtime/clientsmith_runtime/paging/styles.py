"""The built-in styles: plain data, and a pure decision about the next page."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import MISSING as REQUIRED
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self
from urllib.parse import quote

from ..base.checks import UnknownOptionError, did_you_mean
from ..errors import ConfigError, PaginationError
from ..schema.json_data import MISSING, KeyPath, find, keys_of
from .more_pages import sign_of_more
from .protocol import Fetched, Next, located

_LINK = re.compile(r'<([^>]*)>((?:\s*;\s*[\w*-]+\s*(?:=\s*(?:"[^"]*"|[^,;]*))?)*)')
_REL = re.compile(r';\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]*))', re.IGNORECASE)


def whole_number(value: Any) -> int | None:
    """XML and headers have only text, and some servers quote their numbers."""
    found = re.fullmatch(r"(\d{1,30})(\.0+)?", str(value), re.ASCII)
    return int(found[1]) if found else None


def _flag(value: Any) -> bool | None:
    return {"true": True, "1": True, "false": False, "0": False}.get(str(value).lower())


@dataclass(frozen=True, kw_only=True)
class BuiltIn:
    """Paths are into the reply's body, or "header:Name"."""

    name: ClassVar[str]

    items: KeyPath = "$"
    total: KeyPath | None = None
    """The number of items on all pages together."""
    has_more: KeyPath | None = None
    is_last: KeyPath | None = None

    def __post_init__(self) -> None:
        for field in fields(self):
            value, kind = getattr(self, field.name), str(field.type)
            if value is None:
                is_valid = "None" in kind
            elif kind.startswith("int"):
                is_valid = type(value) is int and value >= 0
            elif kind.startswith("KeyPath") and isinstance(value, list | tuple):
                is_valid = all(type(key) in (str, int) for key in value)
            else:
                wanted = BuiltIn if kind.startswith("BuiltIn") else str
                is_valid = isinstance(value, wanted) and value != ""
            if not is_valid:
                raise ConfigError(f"pagination: {field.name} cannot be {value!r}")

    def next(self, page: Fetched, /) -> Next | None:
        more = self._more(page)
        if more is False:
            return None
        following = self._following(page, more)
        if following is None and more:
            raise PaginationError("the server says that there is more, but not where")
        return following

    def _more(self, page: Fetched) -> bool | None:
        is_last = _flag(page.find(self.is_last))
        return _flag(page.find(self.has_more)) if is_last is None else not is_last

    def _following(self, page: Fetched, more: bool | None) -> Next | None:
        raise NotImplementedError

    def _is_short(self, page: Fetched) -> bool:
        """Whether the stated total is yet to be reached."""
        total = whole_number(page.find(self.total))
        return page.seen is not None and page.seen < (total or 0)

    def _check(self, page: Fetched) -> None:
        """Refuse a page before its rows are given out."""

    def _overlooked(self, page: Fetched) -> str | None:
        """In a first page that is taken for the last, what says otherwise."""
        return None

    def _start(self) -> Next:
        """For the first request, where the caller has not set these values."""
        return Next()

    def _is_at_start(self, sent: Mapping[str, Any]) -> bool:
        return all(value is None for value in sent.values())

    def _parameters(self) -> list[str]:
        """Those that say which page is wanted."""
        found = (getattr(self, name, None) for name in ("param", "previous_param"))
        return [parameter for parameter in found if parameter]

    def _backwards(self) -> Self:
        raise ConfigError("this pagination has no pointer to the previous page")


@dataclass(frozen=True, kw_only=True)
class _Counting(BuiltIn):
    param: str
    first: int | None = None
    size_param: str | None = None
    """The page size. It is only read: a server may cap it without saying so."""

    def _is_full(self, page: Fetched) -> bool:
        """If so, a total that ends here may be stale, capped or of this page alone."""
        if page.seen is None:
            return True
        if page.seen > page.count:
            return page.count * page.pages >= page.seen
        size = whole_number(page.sent(self.size_param)) if self.size_param else None
        return size is None or page.count >= size

    def _is_at_total(self, page: Fetched, seen: int | None) -> bool:
        return seen is not None and seen == whole_number(page.find(self.total))

    def _is_at_start(self, sent: Mapping[str, Any]) -> bool:
        return sent[self.param] is None or whole_number(sent[self.param]) == self.first

    def _position(self, page: Fetched) -> int | None:
        sent = page.sent(self.param)
        if sent is not None and whole_number(sent) is None:
            raise PaginationError(f"{self.param} must be a whole number")
        return whole_number(sent)

    def _at(self, page: Fetched, position: int, **doubts: Any) -> Next:
        value = str(position) if isinstance(page.sent(self.param), str) else position
        return Next({self.param: value}, **doubts)


@dataclass(frozen=True, kw_only=True)
class Offset(_Counting):
    """Asks for the rows from a position on, and advances by the rows received."""

    name = "offset"
    first: int = 0

    def _start(self) -> Next:
        return Next({self.param: self.first})

    def _following(self, page: Fetched, more: bool | None) -> Next | None:
        offset = self._position(page)
        following = (self.first if offset is None else offset) + page.count
        may_end = not more and self._is_at_total(page, following - self.first)
        if not page.count or (may_end and not self._is_full(page)):
            return None
        return self._at(page, following, may_end=may_end)


@dataclass(frozen=True, kw_only=True)
class PageNumber(_Counting):
    """Without `first`, one extra request finds out whether pages start at 0 or 1."""

    name = "page"
    last: int | None = None
    total_pages: KeyPath | None = None

    def _start(self) -> Next:
        return Next({} if self.first is None else {self.param: self.first})

    def _following(self, page: Fetched, more: bool | None) -> Next | None:
        number, pages = self._position(page), whole_number(page.find(self.total_pages))
        if self.last is not None and number is not None and number >= self.last:
            return None
        done = page.pages
        if page.seen is None:  # if the first is unknown, this is at least so many
            done = (number or 0) + 1 - (1 if self.first is None else self.first)
        may_end = not more and self._is_at_total(page, page.seen)
        if pages is not None and not more:
            # A server that caps the size may still count pages of the size asked for.
            is_doubtful = self._is_short(page) or (done > 1 and self._is_full(page))
            if done == pages and not is_doubtful:
                return None
            more = done < pages
        if not more and (not page.count or (may_end and not self._is_full(page))):
            return None
        may_end = not more and (may_end or pages is not None)
        # After no number or 0, page 1 is the second page, or the first again.
        following = 1 + ((self.first or 0) if number is None else number)
        return self._at(page, following, may_repeat=following == 1, may_end=may_end)


@dataclass(frozen=True, kw_only=True)
class LastId(BuiltIn):
    """Asks for the rows after the last one received."""

    name = "last_id"
    param: str
    id: KeyPath = "id"
    previous_param: str | None = None
    _edge: ClassVar[int] = -1

    def _following(self, page: Fetched, more: bool | None) -> Next | None:
        if not page.count:
            return None
        value = find(page.items[self._edge], self.id)
        if value is MISSING or value is None:
            raise PaginationError(f"an item has no {self.id} to continue from")
        return Next({self.param: value})

    def _check(self, page: Fetched) -> None:
        sent = page.sent(self.param)
        ids = (find(item, self.id) for item in page.items)
        if sent is not None and page.pages > 1 and sent in ids:
            raise PaginationError(
                f"the server sent the item at {self.param} again, so rows would repeat"
            )

    def _backwards(self) -> Any:
        if self.previous_param is None:
            return super()._backwards()
        return _FirstId(
            items=self.items,
            has_more=self.has_more,
            param=self.previous_param,
            id=self.id,
        )


class _FirstId(LastId):
    _edge = 0


@dataclass(frozen=True, kw_only=True)
class _Pointing(BuiltIn):
    otherwise: BuiltIn | None = None
    """For a page that has no pointer although the server says that there is more."""

    def _pointer(self, page: Fetched) -> Next | None:
        raise NotImplementedError

    def _following(self, page: Fetched, more: bool | None) -> Next | None:
        following = self._pointer(page)
        if following or not self.otherwise or not (more or self._is_short(page)):
            return following
        # Counting is sound only from the start, or from a position that was sent.
        is_placed = any(page.sent(p) is not None for p in self.otherwise._parameters())
        is_first = page.seen == page.count
        return self.otherwise._following(page, more) if is_placed or is_first else None

    def _parameters(self) -> list[str]:
        return super()._parameters() + (
            self.otherwise._parameters() if self.otherwise else []
        )

    def _overlooked(self, page: Fetched) -> str | None:
        pointer = getattr(self, "cursor", None) or getattr(self, "url", None)
        is_backwards = pointer and pointer == getattr(self, "previous", None)
        is_backwards = is_backwards or getattr(self, "rel", "next") != "next"
        if is_backwards or self._more(page) is False:
            return None
        heeded = [".".join(map(str, keys_of(at))) for at in (pointer, self.total) if at]
        body = None if self.items == "$" else page.data
        return sign_of_more(body, page.response.headers, page.count, heeded)

    def _turned(self, **changes: Any) -> Self:
        return replace(
            self, total=None, has_more=None, is_last=None, otherwise=None, **changes
        )


@dataclass(frozen=True, kw_only=True)
class Cursor(_Pointing):
    """Sends back a value from the reply, as it came."""

    name = "cursor"
    param: str
    cursor: KeyPath
    previous: KeyPath | None = None
    previous_param: str | None = None

    def _pointer(self, page: Fetched) -> Next | None:
        value = page.find(self.cursor)
        if self._is_end(page, value):
            return None
        # Specs often leave open whether "next" is a cursor or a link that holds one.
        if isinstance(value, str) and re.match(r"https?://|[/?]", value):
            address, _, query = value.partition("?")
            holds_it = f"&{quote(located(self.param)[1])}=" in f"&{query}"
            if holds_it or (query and address == page.response.url.partition("?")[0]):
                return Next(url=value)
        return Next({self.param: value})

    def _is_end(self, page: Fetched, value: Any) -> bool:
        if type(value) is not int or value != 0:
            return not value or value == -1
        # 0 mostly stands for none, but it is also the position of the first row.
        is_backwards = self.cursor == self.previous
        is_wanted = is_backwards or self._more(page)
        return not is_wanted or whole_number(page.sent(self.param)) == 0

    def _backwards(self) -> Self:
        if self.previous is None:
            return super()._backwards()
        param = self.previous_param or self.param
        return self._turned(
            cursor=self.previous, param=param, previous_param=self.param
        )


@dataclass(frozen=True, kw_only=True)
class NextUrl(_Pointing):
    name = "next_url"
    url: KeyPath
    previous: KeyPath | None = None
    method: str | None = None
    """For the following pages, if not that of the first."""

    def _pointer(self, page: Fetched) -> Next | None:
        value = page.find(self.url)
        value = value.get("href", value) if isinstance(value, dict) else value
        if not value:
            return None
        if isinstance(value, str) and re.search("[/?]", value):
            return Next(url=value, method=self.method)
        if self.otherwise and whole_number(value) is not None:
            return Next({self.otherwise._parameters()[0]: value})
        raise PaginationError(f"the value at {self.url} is not a URL")

    def _backwards(self) -> Self:
        return (
            super()._backwards()
            if self.previous is None
            else self._turned(url=self.previous)
        )


@dataclass(frozen=True, kw_only=True)
class LinkHeader(_Pointing):
    name = "link"
    rel: str = "next"

    def _pointer(self, page: Fetched) -> Next | None:
        for url, parameters in _LINK.findall(page.response.headers.get("Link", "")):
            relations = " ".join(map("".join, _REL.findall(parameters))).lower()
            if self.rel in relations.replace("previous", "prev").split():
                return Next(url=url.strip())
        return None

    def _backwards(self) -> Self:
        return self._turned(rel="prev")


_BY_NAME = {
    kind.name: kind
    for kind in (Offset, PageNumber, Cursor, LastId, NextUrl, LinkHeader)
}


def style_from(data: Any) -> BuiltIn:
    """A style from its form in a spec, a project file or the command line."""
    name = data.get("style") if isinstance(data, Mapping) else None
    if not isinstance(name, str) or name not in _BY_NAME:
        raise ConfigError(f"pagination: style must be one of {', '.join(_BY_NAME)}")
    given = {key: value for key, value in data.items() if key != "style"}
    known = {field.name: field for field in fields(_BY_NAME[name])}
    for key in sorted(given.keys() - known.keys(), key=str):
        hint = did_you_mean(str(key), known)
        raise UnknownOptionError(
            f"pagination: the style {name} has no {key!r}{hint}", key
        )
    for key, field in known.items():
        if field.default is REQUIRED and key not in given:
            raise ConfigError(f"pagination: the style {name} needs {key!r}")
    if given.get("otherwise") is not None:
        given["otherwise"] = style_from(given["otherwise"])
    return _BY_NAME[name](**given)


def style_data(style: BuiltIn) -> dict[str, Any]:
    """The inverse of `style_from`."""
    data: dict[str, Any] = {"style": style.name}
    for field in sorted(fields(style), key=lambda field: field.default is not REQUIRED):
        if (value := getattr(style, field.name)) != field.default:
            data[field.name] = (
                style_data(value) if isinstance(value, BuiltIn) else value
            )
    return data
