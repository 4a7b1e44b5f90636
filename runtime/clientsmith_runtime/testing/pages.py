"""The server's side of each built-in style of pagination."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any
from urllib.parse import parse_qsl

from ..base.urls import query_of, with_query_value
from ..messages.request import Request
from ..paging.envelope import Envelope
from ..paging.failures import find_errors
from ..paging.item_lists import find_item_lists
from ..paging.more_pages import pointer_to_more
from ..paging.paths import EACH, Step, Where, select, steps_of
from ..paging.protocol import split_parameter
from ..paging.rules import is_time
from ..paging.styles import (
    Auto,
    BuiltIn,
    LastId,
    LinkHeader,
    Offset,
    PageNumber,
    goes_backwards,
    reverse_style,
    whole_number,
)
from ..paging.vocabulary import HAS_MORE, is_named
from ..schema.json_data import MISSING, KeyPath, find
from ..schema.shapes import Shape
from ..wire.text import objects_in
from .data import count_problems

# The fake's own cursors and links carry the number of their page under this name.
_PAGE_PARAMETER = "fake_page"
# A cursor that must be a UUID is this, and then the page's number.
_UUID_START = "00000000-0000-4000-8000-"
_EMPTY_VALUES = [MISSING, None, "", 0]


def style_to_play(auto: Auto, body: Any) -> BuiltIn:
    """Return a style that `Auto` will settle on, given an example of the body."""
    items = auto.items or find_item_lists(body, frozenset())[0]
    return LinkHeader(
        items=items, total=auto.total, has_more=auto.has_more, is_last=auto.is_last
    )


def build_page(
    request: Request,
    style: BuiltIn,
    pages: Sequence[list[Any]],
    body: Any,
    shape: Shape,
) -> tuple[Any, dict[str, str]]:
    """Turn an example `body` into the page that is asked for. Return it and its headers."""
    style = _in_direction_of(request, style)
    all_items = [item for page in pages for item in page]
    index, items = _choose_page(request, style, pages, all_items)
    has_more, next_number = index + 1 < len(pages), index + 2
    next_url = with_query_value(request.url, _PAGE_PARAMETER, str(next_number))
    cursors = [str(next_number), next_number, {_PAGE_PARAMETER: next_number}]
    cursors.append(f"{_UUID_START}{next_number:012}")
    links = [next_url, {"href": next_url}, next_number]
    # For each setting of a style, these are the ways in which a schema may want its value.
    spellings: dict[str, list[Any]] = {
        "items": [items],
        "total": [len(all_items), str(len(all_items))],
        "total_pages": [len(pages), str(len(pages))],
        "has_more": [has_more, str(has_more).lower(), int(has_more)],
        "is_last": [not has_more, str(not has_more).lower(), int(not has_more)],
        "cursor": cursors if has_more else _EMPTY_VALUES,
        "url": links if has_more else [*_EMPTY_VALUES, {"href": ""}],
    }
    headers = {}
    if has_more and isinstance(style, LinkHeader):
        headers["Link"] = f'<{next_url}>; rel="{style.rel}", <?>; rel="first"'
    fallback = getattr(style, "otherwise", None)
    places = [
        *_unread_places(body, style),
        *(
            (name, getattr(s, name, None))
            for s in (fallback, style)
            for name in spellings
        ),
    ]
    for setting, path in places:
        values = spellings[setting]
        if isinstance(path, str) and path.startswith("header:"):
            if values[0] is not MISSING:
                headers[split_parameter(path)[1]] = str(values[0])
        elif path:
            body = _with_best_value(body, path, values, shape)
    for name in find_errors(body).keys() - {*steps_of(style.items)[:1]}:
        values = [True] if body[name] is False else [*_EMPTY_VALUES, [], False, {}]
        body = _with_best_value(body, [name], values, shape)
    # An example may also point to more pages in fields that the style does not read.
    cleared: list[str] = []
    while not has_more:
        pointer = pointer_to_more(Envelope(body, {}, style.items), {}, cleared)
        if pointer is None:
            break
        body = _with_best_value(body, pointer.path, _EMPTY_VALUES, shape)
        cleared.append(str(pointer.path))
    return body, headers


def _in_direction_of(request: Request, style: BuiltIn) -> BuiltIn:
    """Reverse a style for a request that has its backwards bound, and no other."""
    bound, forward = (
        getattr(style, name, None) for name in ("previous_param", "param")
    )
    value = _read_parameter(request, bound) if bound else None
    is_forwards = forward and _read_parameter(request, forward) is not None
    if value is None or is_forwards or is_time(value):
        return style
    return reverse_style(style) or style


def _unread_places(body: Any, style: BuiltIn) -> list[tuple[str, KeyPath]]:
    """Return an example's totals and flags, which the pager checks in any style."""
    envelope = Envelope(body, {}, style.items)
    found = [("total", envelope.total(0)), ("total_pages", envelope.total_pages())]
    for flag, _ in envelope.flags():
        found.append(("has_more" if is_named(flag.name, HAS_MORE) else "is_last", flag))
    return [(setting, field.path) for setting, field in found if field]


def _choose_page(
    request: Request, style: BuiltIn, pages: Sequence[list[Any]], all_items: list[Any]
) -> tuple[int, list[Any]]:
    """Return the page's index and its items. An unknown position means the start."""
    position = _read_parameter(request, getattr(style, "param", _PAGE_PARAMETER))
    if isinstance(style, LastId) and goes_backwards(style):
        # The pages come in the order given, each before the first item of the last.
        firsts = [
            str(select(page[0], style.id)) if page else None for page in pages[:-1]
        ]
        index = firsts.index(str(position)) + 1 if str(position) in firsts else 0
        return index, pages[index]
    if isinstance(style, Offset | LastId):
        if isinstance(style, Offset):
            start = max((whole_number(position) or 0) - style.first, 0)
        else:
            ids = (str(select(item, style.id)) for item in all_items)
            start_after = {item_id: count for count, item_id in enumerate(ids, 1)}
            start = 0 if position is None else start_after.get(str(position), 0)
        for index, end in enumerate(accumulate(map(len, pages))):
            if end > start:
                return index, all_items[start:end]
        return len(pages), []
    if isinstance(position, dict):
        position = position.get(_PAGE_PARAMETER)
    if isinstance(position, str) and position.startswith(_UUID_START):
        position = position.removeprefix(_UUID_START).lstrip("0")
    number = whole_number(position) or 0
    if isinstance(style, PageNumber):
        index = max(number - (1 if style.first is None else style.first), 0)
    else:
        index = number - 1 if 0 < number <= len(pages) else 0
    return index, pages[index] if index < len(pages) else []


def _read_parameter(request: Request, parameter: str) -> Any:
    """Return a value from the request's headers, query or body, or None."""
    location, name = split_parameter(parameter)
    if location == "header":
        return request.headers.get(name)
    text = query_of(request.url)
    if location == "body" and isinstance(request.content, bytes):
        text = request.content.decode(errors="replace")
        # A body that is not JSON is read as a form.
        with suppress(ValueError):
            value = find(json.loads(text), name)
            return None if value is MISSING else value
    return dict(parse_qsl(text)).get(name)


def _with_best_value(body: Any, path: KeyPath, values: list[Any], shape: Shape) -> Any:
    """Return `body` with the first of the values that fits the schema best at `path`."""
    # A property's name may hold dots, and is then one key and not a path.
    names = {name for each in objects_in(shape) for name in each.properties}
    keys = steps_of([path] if isinstance(path, str) and path in names else path)
    candidates = (_with_value(body, keys, value) for value in values)
    return min(candidates, key=lambda candidate: count_problems(shape, candidate))


def _with_value(data: Any, keys: Sequence[Step], value: Any) -> Any:
    """Return a copy of `data` with `value` at `keys`. MISSING removes what is there."""
    if not keys:
        return value
    key, *rest = keys
    if isinstance(key, Where):
        others = [m for m in data or () if find(m, [key.field]) != key.value]
        member = _with_value({key.field: key.value}, rest, value)
        return others if value is MISSING else [*others, member]
    if value is MISSING and find(data, [key]) is MISSING:
        return data
    if key == EACH:
        members = [_with_value(None, rest, each) for each in value]
        by_key = {str(index): member for index, member in enumerate(members)}
        return by_key if isinstance(data, dict) else members
    if isinstance(data, list) and str(key).isdigit():
        by_index = _with_value(dict(enumerate(data)), [int(key), *rest], value)
        return list(by_index.values())
    data = data if isinstance(data, dict) else {}
    changed = {**data, key: _with_value(data.get(key), rest, value)}
    return {name: item for name, item in changed.items() if item is not MISSING}
