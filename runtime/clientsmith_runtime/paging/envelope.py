"""What a response says about its page, beside the rows: pointers, totals and flags."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from ..schema.json_data import KeyPath
from . import vocabulary as words
from .paths import path_from, steps_of
from .protocol import parameter_name
from .styles import whole_number
from .vocabulary import is_named, plain_name

_MAX_DEPTH = 6
_EMPTY_VALUES = ("none", "null", "false", "no", "n", "", "0", "-1", "[]")
_FLAGS = {"true": True, "false": False}
_NEXT = "(odata)?next(page|results)?(link)?"
_NEXT_POINTERS = (
    f"(odata)?next(page|results|records)?({words.TOKEN_WORDS}|offset|start|after|skip"
    "|number|link|url|uri|href|path)?|next.*(token|cursor|marker)|(cursor|token|link)next"
)
_HEADERS = "|".join(
    [
        ".*(next|page|total).*|contentrange",
        words.TOKENS_OUT,
        words.TOTALS,
        words.HAS_MORE,
    ]
)
_ADDRESSES = "href|url|uri|link|path"


class Field(NamedTuple):
    """A header, or a field of the body that is not inside a list."""

    path: KeyPath
    name: str
    parent: str
    """The name of the object that holds it, or "" at the top."""
    value: Any

    @property
    def has_value(self) -> bool:
        """Whether it holds more than one of the ways to write "nothing"."""
        return has_value(self.value)

    @property
    def is_next(self) -> bool:
        """Whether its name, or its parent's, says that it leads to the next page."""
        if isinstance(self.value, bool) or is_named(self.name, words.OTHER_TOKENS):
            return False
        if is_named(self.parent, _NEXT):
            return not is_named(self.name, f"{words.SIZES}|rel|title|method|type")
        return is_named(self.name, _NEXT_POINTERS)

    @property
    def is_url(self) -> bool:
        """Whether it holds an address, or would if it were not empty."""
        is_named_so = is_named(self.name, f"{words.URLS}|{_ADDRESSES}")
        is_named_so = is_named_so or is_named(self.parent, "links?")
        if not isinstance(self.value, str) or not self.value:
            return is_named_so and not self.value
        # A cursor in base64 may hold a slash, but no colon and no question mark.
        return bool(re.search("[/?]" if is_named_so else r"^https?:|\?", self.value))


def has_value(value: Any) -> bool:
    """Return whether a value is more than one of the ways to write "nothing"."""
    if isinstance(value, dict):
        return any(map(has_value, value.values()))
    return str(value).lower() not in _EMPTY_VALUES


def body_fields(data: Any, keys: tuple[str, ...] = ()) -> Iterator[Field]:
    """Yield each field of a body, and each link in a list of links with a relation."""
    if not isinstance(data, dict) or len(keys) == _MAX_DEPTH:
        return
    for key, value in data.items():
        path = path_from((*keys, key))
        parent = "".join(keys[-1:])
        # A total may be an object, with the number as its value.
        is_total = key == "value" and is_named(parent, words.TOTALS)
        yield Field(path, parent if is_total else key, parent, value)
        yield from body_fields(value, (*keys, key))
        if isinstance(value, list) and is_named(key, ".*links?"):
            yield from _next_links(value, path)


def _next_links(links: list[Any], path: KeyPath) -> Iterator[Field]:
    for link in (each for each in links if isinstance(each, dict)):
        for relation in ("rel", "relation"):
            if link.get(relation) == "next":
                name = "href" if "href" in link else "url"
                place = f'{path}[?(@.{relation}=="next")].{name}'
                yield Field(place, name, "next", link.get(name))


def arrays_in(body: Any) -> dict[str, list[Any]]:
    """Return a body's non-empty arrays by their paths, but not arrays inside them."""
    return {
        f.path if isinstance(f.path, str) else ".".join(map(str, f.path)): f.value
        for f in body_fields(body)
        if f.value and isinstance(f.value, list)
    }


def _header_name(name: str) -> str:
    """Return a header's name as a field would have it, without a vendor's prefix."""
    if is_named(name, "contentrange"):
        return "total"
    vendor = r"x-(?!rate|quota|limit|request|api)[a-z]+-(?=total(-?(pages|count))?$)"
    return re.sub(f"^{vendor}", "", name, flags=re.IGNORECASE)


class Envelope:
    """The headers and fields of a response that speak of the page.

    Those of other objects are left out, as an owner may have a total too.
    """

    def __init__(self, body: Any, headers: Mapping[str, str], items: KeyPath) -> None:
        *around_items, last_step = steps_of(items) or [""]
        self._list_name = re.escape(plain_name(str(last_step)).removesuffix("s"))
        self.fields = [
            field
            for field in body_fields(body)
            if not f"{field.path}.".startswith(f"{items}.".removesuffix("*."))
            and (
                not field.parent
                or field.parent in around_items
                or words.is_envelope(field.parent)
                or is_named(field.parent, _NEXT)
            )
        ]
        self.fields.sort(key=lambda field: bool(field.parent))
        self.fields += [
            Field(f"header:{name}", _header_name(name), "", headers[name])
            for name in headers
            if is_named(name, _HEADERS)
        ]

    def number(self, pattern: str) -> Field | None:
        """Return the first field with one of a pattern's names and a whole number."""
        named = (f for f in self.fields if is_named(f.name, pattern))
        return next((f for f in named if whole_number(f.value) is not None), None)

    def total(self, rows: int, sent: Collection[str] = ()) -> Field | None:
        """Return the number of rows on all pages, given this page's and the parameters sent."""
        own = f"{self._list_name}s?" if self._list_name else "-"
        found = self.number(words.TOTALS) or self.number(
            f"total{own}(count)?|{own}total"
        )
        if found and (whole_number(found.value) or 0) >= rows:
            return found
        # A bare count is often that of this page, or the echo of a parameter.
        count = self.number("count") or self.number(f"{own}count")
        number = whole_number(count.value) if count else None
        is_echo = any(is_named(parameter_name(each), "count") for each in sent)
        return count if number and number > rows and not is_echo else None

    def total_pages(self) -> Field | None:
        """Return the number of pages."""
        return self.number(f"{words.PAGE_TOTALS}|lastpage")

    def flags(self) -> Iterator[tuple[Field, bool]]:
        """Yield each flag, and whether it says that more pages follow."""
        for field in self.fields:
            # A bare "truncated" is more often about a text than about the list.
            if is_named(field.name, "truncated") or isinstance(
                field.value, list | dict
            ):
                continue
            flag = _FLAGS.get(str(field.value).lower())
            if is_named(field.name, words.HAS_MORE):
                if flag is not None or str(field.value) in ("0", "1"):
                    yield field, field.has_value
            elif flag is not None and is_named(field.name, words.IS_LAST):
                yield field, not flag
