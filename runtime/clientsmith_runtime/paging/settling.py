"""How `Auto` becomes a style, by the evidence of a response."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ..errors import PaginationError
from . import vocabulary as words
from .envelope import Envelope, Field
from .item_lists import find_item_lists
from .links import find_link, links_of
from .more_pages import sign_of_more
from .paths import select
from .protocol import Fetched, parameter_name, split_parameter
from .requests import PageRequests
from .style_data import style_data
from .styles import (
    Auto,
    BuiltIn,
    Cursor,
    LastId,
    LinkHeader,
    NextUrl,
    Offset,
    PageNumber,
    common_settings,
    parameters_of,
    whole_number,
)
from .vocabulary import is_named, plain_name

_SHOWN_OPTIONS = ("items", "param", "cursor", "url", "params", "total", "has_more")


def with_items(
    auto: Auto, body: Any, headers: Mapping[str, str], noun: frozenset[str]
) -> Auto:
    """Return `auto` with the path of the rows. `noun` is what the call lists.

    Raises:
        PaginationError: Several lists could hold the rows.
    """
    places = [auto.items] if auto.items else find_item_lists(body, noun)
    filled = [place for place in places if select(body, place)]
    if len(places) > 1 and len(filled) == 1:
        # Either the other lists are beside the rows, or this one is beside no rows.
        envelope = Envelope(body, headers, filled[0])
        total = envelope.number(words.TOTALS)
        if total and not total.has_value:
            places = [next(place for place in places if place not in filled)]
        elif total or sign_of_more(body, headers, 0, filled[0]):
            places = filled
    readings = [replace(auto, items=place) for place in places]
    if len(readings) > 1:
        raise _ambiguous(
            f"the items could be {' or '.join(map(str, places))}", readings
        )
    return readings[0]


def _ambiguous(problem: str, readings: Sequence[BuiltIn]) -> PaginationError:
    lines = "".join(f"\n    {json.dumps(style_data(style))}" for style in readings)
    first = style_data(readings[0])
    options = ", ".join(f"{k}={v!r}" for k, v in first.items() if k in _SHOWN_OPTIONS)
    return PaginationError(
        f"{problem}. Choose one as `pagination` in clientsmith.yaml or for"
        f" --pagination:{lines}\nIn code, the first is"
        f" .using(paging.{type(readings[0]).__name__}({options}))"
    )


@dataclass(frozen=True)
class Evidence:
    """A response, and the call that it answers."""

    auto: Auto
    """The style to settle, with its items."""
    page: Fetched
    requests: PageRequests

    def settle(self) -> BuiltIn:
        """Return the style that the response shows, or `auto` if it shows none.

        Raises:
            PaginationError: Two readings fit.
        """
        auto, page = self.auto, self.page
        body = None if auto.items == "$" else page.data
        envelope = Envelope(body, page.response.headers, auto.items)
        common = self._common_fields(envelope)
        counting = self._find_counting(envelope, common)
        style = self._find_pointer(envelope, counting)
        if isinstance(style, Cursor | NextUrl | LinkHeader):
            style = self._with_way_back(style, envelope)
            is_usable = counting and parameters_of(counting)[0] not in parameters_of(
                style
            )
            return replace(style, **common, otherwise=counting if is_usable else None)
        return replace(counting or auto, **common)

    @property
    def size_param(self) -> str | None:
        """The parameter for the page size, preferably one that the caller set."""
        return self.auto.size_param or self._find_parameter(
            words.SIZES, self.requests.parameters
        )

    def _find_parameter(self, pattern: str, among: Sequence[str]) -> str | None:
        named = [each for each in among if is_named(parameter_name(each), pattern)]
        return max(named, key=lambda p: self.page.sent(p) is not None, default=None)

    @property
    def _candidates(self) -> Sequence[str]:
        """The parameters that may select a page."""
        auto = self.auto
        if auto.params is None and auto.otherwise is None:
            return self.requests.parameters
        return [*(auto.params or ()), *parameters_of(auto.otherwise or auto)[:1]]

    def _undeclared(self, name: str) -> str:
        return f"body:{name}" if self.requests.has_body else name

    def _common_fields(self, envelope: Envelope) -> dict[str, Any]:
        """Return the fields that every style has. What `auto` states comes first."""
        found: dict[str, Any] = {}
        if total := envelope.total(self.page.count, self.requests.given):
            found["total"] = total.path
        for field, _ in envelope.flags():
            name = "has_more" if is_named(field.name, words.HAS_MORE) else "is_last"
            found.setdefault(name, field.path)
        stated = common_settings(self.auto)
        return found | {name: v for name, v in stated.items() if v is not None}

    def _find_counting(
        self, envelope: Envelope, common: dict[str, Any]
    ) -> BuiltIn | None:
        """Return the style to use if there is no pointer."""
        style = self._known_counting or self._counting_by_response(envelope, common)
        if not isinstance(style, Offset | PageNumber):
            return style
        style = replace(style, size_param=style.size_param or self.size_param)
        is_unnumbered = self.page.sent(style.param) is None and self.page.pages == 1
        pattern = words.OFFSETS if isinstance(style, Offset) else words.PAGE_NUMBERS
        echo = envelope.number(pattern) if is_unnumbered else None
        first = whole_number(echo.value) if echo else None
        if isinstance(style, Offset):
            return replace(style, first=first) if first in (0, 1) else style
        pages = envelope.total_pages()
        return replace(
            style,
            # Without a number, the first page shows nothing of where the numbers start,
            # unless the response tells its own.
            first=(
                (first if first in (0, 1) else None) if is_unnumbered else style.first
            ),
            total_pages=style.total_pages or (pages.path if pages else None),
        )

    @property
    def _known_counting(self) -> BuiltIn | None:
        """The way to count that `auto` states, or that a parameter's name shows."""
        if self.auto.otherwise or self.auto.params is not None:
            return self.auto.otherwise
        parameters, size = self.requests.parameters, self.size_param
        offsets = f"{words.OFFSETS}|{words.LOOSE_OFFSETS}" if size else words.OFFSETS
        name = self._find_parameter(f"{offsets}|{words.PAGE_NUMBERS}", parameters)
        sent = self.page.sent(name) if name else None
        if name and (sent is None or whole_number(sent) is not None):
            is_page = is_named(parameter_name(name), words.PAGE_NUMBERS)
            return PageNumber(param=name) if is_page else Offset(param=name)
        if after := self._find_parameter(words.AFTER_IDS, parameters):
            before = self._find_parameter(words.BEFORE_IDS, parameters)
            return LastId(param=after, previous_param=before)
        return None

    def _counting_by_response(
        self, envelope: Envelope, common: dict[str, Any]
    ) -> BuiltIn | None:
        """Guess an undeclared parameter. If the guess is wrong, a page comes again."""
        offsets = f"{words.OFFSETS}|start" if common.get("total") else words.OFFSETS
        page, offset = map(envelope.number, (words.PAGE_NUMBERS, offsets))
        if envelope.total_pages() or (page and not offset):
            is_own_name = page and not page.parent and not _is_header(page)
            name = page.name if page and is_own_name else "page"
            return PageNumber(param=self._undeclared(_without("current", name)))
        if offset and not _is_header(offset):
            return Offset(param=self._undeclared(offset.name))
        total = whole_number(self.page.find(common.get("total") or None))
        if self.page.seen is None or (total or 0) <= self.page.seen:
            return None
        if "page" in plain_name(self.size_param or ""):
            return PageNumber(param=self._undeclared("page"))
        return Offset(param=self._undeclared("offset"))

    def _find_pointer(
        self, envelope: Envelope, counting: BuiltIn | None
    ) -> BuiltIn | None:
        links = links_of(self.page.response.headers, self.page.response.url)
        relations = {name for link in links for name in link.relations}
        filled = [field for field in envelope.fields if field.has_value]
        urls = [field for field in filled if field.is_next and field.is_url]
        is_linked = bool(relations & {"first", "last", "prev"})
        if is_linked and not any(field.is_next for field in filled):
            return LinkHeader()
        # A URL does not say how to send a body to it, so a cursor is safer for a POST.
        if self.requests.has_body and (cursor := self._fit_cursor(filled, counting)):
            return cursor
        if "next" in relations:
            return LinkHeader()
        if urls:
            return self._choose_url(urls)
        if cursor := self._fit_cursor(filled, counting):
            return cursor
        if not self._known_counting and (
            cursor := self._guess_cursor(filled, counting)
        ):
            return cursor
        # A pointer that is there but empty shows that this is the only page.
        for field in envelope.fields:
            if field.is_next and not field.has_value:
                if field.is_url or is_named(field.name, "next"):
                    return NextUrl(url=field.path)
                return Cursor(param=self._parameter_for(field), cursor=field.path)
        return None

    def _with_way_back(
        self, style: Cursor | NextUrl | LinkHeader, envelope: Envelope
    ) -> Cursor | NextUrl | LinkHeader:
        """Add the pointer to the previous page, if the caller gave a backwards bound."""
        bound = self.requests.find_given(words.BEFORE_BOUNDS)
        if isinstance(style, LinkHeader):
            has_way = find_link(self.page.response.headers, "prev")
            return replace(style, previous_param=bound) if has_way else style
        for field in envelope.fields if bound else ():
            is_back = any(
                is_named(n, words.BACKWARD) for n in (field.name, field.parent)
            )
            is_same_kind = field.is_url == isinstance(style, NextUrl)
            if (
                is_back
                and is_same_kind
                and type(field.value) is str
                and field.has_value
            ):
                return replace(style, previous=field.path, previous_param=bound)
        return style

    def _choose_url(self, urls: list[Field]) -> BuiltIn:
        # One address is often given twice, as a path and as a whole URL.
        by_query = {field.value.partition("?")[2]: field for field in reversed(urls)}
        if len(by_query) > 1 and len({field.parent for field in urls}) > 1:
            places = " or ".join(str(field.path) for field in urls)
            readings = [NextUrl(url=f.path, items=self.auto.items) for f in urls]
            raise _ambiguous(f"the next page's URL could be {places}", readings)
        return NextUrl(url=max(urls, key=lambda f: f.value.startswith("http")).path)

    def _fit_cursor(
        self, filled: list[Field], counting: BuiltIn | None
    ) -> Cursor | None:
        """Return the cursor that best fits a known parameter."""
        scored = [
            (score, parameter, field)
            for field in filled
            for parameter in self._candidates
            if (score := self._score(field, parameter))
            # What only repeats the request is no pointer, if there is another way on.
            and not (counting and str(field.value) == str(self.page.sent(parameter)))
        ]
        best = max((score for score, _, _ in scored), default=0)
        pairs = {(p, str(f.value)): f for score, p, f in scored[::-1] if score == best}
        return self._only_cursor([(p, f) for (p, _), f in reversed(pairs.items())])

    def _score(self, field: Field, parameter: str) -> int:
        """Return how surely a field is the value to send as a parameter, or 0."""
        name = parameter_name(parameter)
        if field.is_url or is_named(name, words.BACKWARD):
            return 0
        counts = is_named(name, f"{words.PAGE_NUMBERS}|{words.OFFSETS}")
        takes_token = parameter in (self.auto.params or ()) or (
            is_named(name, words.TOKENS_IN) and not is_named(name, words.OTHER_TOKENS)
        )
        own, other = (plain_name(n).replace("next", "", 1) for n in (name, field.name))
        is_number = whole_number(field.value) is not None
        if own == other and (
            field.is_next
            or (takes_token and _is_token(field))
            or (
                (takes_token or counts)
                and isinstance(field.value, str)
                and not is_number
            )
        ):
            return 4 if field.is_next else 2
        if takes_token and _is_token(field) and not (counts and is_number):
            return 3 if field.is_next else 1
        return 0

    def _guess_cursor(
        self, filled: list[Field], counting: BuiltIn | None
    ) -> Cursor | None:
        """Guess an undeclared parameter. If the guess is wrong, a page comes again."""
        tokens = [field for field in filled if _is_token(field) and not field.is_url]
        named = [field for field in tokens if field.is_next]
        if counting:
            # Counting is a guess too, and gives way only to what is plainly a cursor.
            tokens = [
                field
                for field in named
                if whole_number(field.value) is None
                or is_named(field.name, f".*({words.TOKEN_WORDS})")
            ]
        else:
            tokens = named or tokens
        by_value = {str(field.value): field for field in reversed(tokens)}
        pairs = [(self._parameter_for(f), f) for f in reversed(by_value.values())]
        return self._only_cursor(pairs)

    def _parameter_for(self, field: Field) -> str:
        """Return the parameter that by custom takes a field."""
        if _is_header(field):
            if not field.is_next:
                return str(field.path)
            return _without("next", field.name.lower().removeprefix("x-")) or "cursor"
        is_page_number = self.page.pages == 1 and field.value == 2 != self.page.count
        name = _without("next", field.name) or ("page" if is_page_number else "cursor")
        if is_named(name, "endcursor"):
            return self._undeclared("after")
        return self._undeclared(field.name if is_named(name, "token") else name)

    def _only_cursor(self, pairs: list[tuple[str, Field]]) -> Cursor | None:
        items = self.auto.items
        readings = [Cursor(param=p, cursor=f.path, items=items) for p, f in pairs]
        if len(readings) > 1:
            ways = " or ".join(f"{field.path} for {name}" for name, field in pairs)
            raise _ambiguous(f"the cursor could be {ways}", readings)
        return next(iter(readings), None)


def _is_header(field: Field) -> bool:
    return split_parameter(str(field.path))[0] == "header"


def _is_token(field: Field) -> bool:
    """Return whether a field may be the next page's cursor."""
    names = (field.name, field.parent)
    if isinstance(field.value, bool) or any(is_named(n, words.BACKWARD) for n in names):
        return False
    # An object is a cursor only under a name such as "LastEvaluatedKey". One that is
    # named "next" or "cursor" holds the cursor among other things.
    if isinstance(field.value, dict) and not is_named(field.name, ".*(key|token)"):
        return False
    is_text = isinstance(field.value, str) and whole_number(field.value) is None
    if is_text and is_named(field.name, "offset"):
        return True
    return field.is_next or (
        is_named(field.name, words.TOKENS_OUT)
        and not is_named(field.name, words.OTHER_TOKENS)
    )


def _without(word: str, name: str) -> str:
    """Remove a name's first word, as from "nextPageToken", and keep its spelling."""
    rest = re.sub(f"(?i)^{word}[-_]?", "", name)
    return rest if name[:1].isupper() else rest[:1].lower() + rest[1:]
