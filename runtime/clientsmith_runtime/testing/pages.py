"""A server's side of each style of pagination."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any
from urllib.parse import parse_qsl

from ..base.urls import with_query_value
from ..messages.request import Request
from ..paging.more_pages import sign_of_more
from ..paging.protocol import located
from ..paging.styles import BuiltIn, LastId, LinkHeader, Offset, PageNumber
from ..paging.styles import whole_number as number
from ..schema.json_data import MISSING, KeyPath, find, keys_of
from ..schema.shapes import Shape
from ..wire.text import objects_in
from .data import faults

_MARK = "fake_page"


def page_for(
    request: Request,
    style: BuiltIn,
    pages: Sequence[list[Any]],
    data: Any,
    shape: Shape,
) -> tuple[Any, dict[str, str]]:
    """`data` as the page that `request` asks for, and its headers."""
    rows = [row for page in pages for row in page]
    index, items = _chosen(request, style, pages, rows)
    more, onward = index + 1 < len(pages), index + 2
    url = with_query_value(request.url, _MARK, str(onward))
    nothing = [MISSING, None, "", 0]
    facts: dict[str, list[Any]] = {
        "items": [items],
        "total": [len(rows), str(len(rows))],
        "total_pages": [len(pages), str(len(pages))],
        "has_more": [more, str(more).lower(), int(more)],
        "is_last": [not more, str(not more).lower(), int(not more)],
        "cursor": [str(onward), onward, {_MARK: onward}] if more else nothing,
        "url": [url, {"href": url}, onward] if more else [*nothing, {"href": ""}],
    }
    is_linked = more and isinstance(style, LinkHeader)
    headers = (
        {"Link": f'<{url}>; rel="{getattr(style, "rel", "")}"'} if is_linked else {}
    )
    for source in filter(None, [getattr(style, "otherwise", None), style]):
        for name, forms in facts.items():
            path = getattr(source, name, None)
            if isinstance(path, str) and path.startswith("header:"):
                if forms[0] is not MISSING:
                    headers[located(path)[1]] = str(forms[0])
            elif path is not None:
                data = _with_best(data, path, forms, shape)
    # An example may tell of more pages in fields that the style does not read.
    cleared: list[str] = []
    while not more and (sign := sign_of_more(data, {}, len(rows), cleared)):
        data = _with_best(data, sign, [*nothing, False], shape)
        cleared.append(sign)
    return data, headers


def _with_best(data: Any, path: KeyPath, forms: list[Any], shape: Shape) -> Any:
    """With the first of these values that fits the schema best."""
    tried = (_with(data, _keys(path, shape), form) for form in forms)
    return min(tried, key=lambda each: faults(shape, each))


def _chosen(
    request: Request, style: BuiltIn, pages: Sequence[list[Any]], rows: list[Any]
) -> tuple[int, list[Any]]:
    """The index and the rows of the page. A position that is unknown is the start."""
    sent = _sent(request, getattr(style, "param", _MARK))
    if isinstance(style, Offset | LastId):
        if isinstance(style, Offset):
            start = max((number(sent) or 0) - style.first, 0)
        else:
            after = {str(find(row, style.id)): n for n, row in enumerate(rows, 1)}
            start = 0 if sent is None else after.get(str(sent), 0)
        ends = enumerate(accumulate(map(len, pages)))
        index, end = next(((i, e) for i, e in ends if e > start), (len(pages), 0))
        return index, rows[start:end]
    position = number(sent.get(_MARK) if isinstance(sent, dict) else sent)
    if isinstance(style, PageNumber):
        first = 1 if style.first is None else style.first
        index = max((position or 0) - first, 0)
    else:
        index = position - 1 if position and position <= len(pages) else 0
    return index, pages[index] if index < len(pages) else []


def _sent(request: Request, parameter: str) -> Any:
    location, name = located(parameter)
    if location == "header":
        return request.headers.get(name)
    text = request.url.partition("?")[2]
    if location == "body" and isinstance(request.content, bytes):
        text = request.content.decode(errors="replace")
        with suppress(ValueError):
            value = find(json.loads(text), name)
            return None if value is MISSING else value
    return dict(parse_qsl(text)).get(name)


def _keys(path: KeyPath, shape: Shape) -> list[str | int]:
    declared = {key for each in objects_in(shape) for key in each.properties}
    return [path] if isinstance(path, str) and path in declared else keys_of(path)


def _with(data: Any, keys: list[str | int], value: Any) -> Any:
    if not keys:
        return value
    if value is MISSING and find(data, keys) is MISSING:
        return data
    key, *rest = keys
    if isinstance(data, list) and str(key).isdigit():
        own = _with(dict(enumerate(data)), [int(key), *rest], value)
        return list(own.values())
    data = data if isinstance(data, dict) else {}
    changed = {**data, key: _with(data.get(key), rest, value)}
    return {name: item for name, item in changed.items() if item is not MISSING}
