"""Increments by a change feed: the cursor from which the next read goes on."""

import re
from typing import Any

from clientsmith.extract.pages import Piece, body_of
from clientsmith.extract.tasks import Tasks
from clientsmith.streams import Feed
from clientsmith.syncing.reports import StreamError
from clientsmith_runtime.base.urls import query_items
from clientsmith_runtime.paging import vocabulary
from clientsmith_runtime.paging.links import find_link
from clientsmith_runtime.paging.paths import select
from clientsmith_runtime.paging.protocol import split_parameter
from clientsmith_runtime.schema.json_data import MISSING

Cursor = dict[str, Any]
"""The values that continue a feed, by the names of their slots."""
COUNTING_STYLES = ("offset", "page")
NEEDS_A_CURSOR = (
    "`incremental: cursor` needs an operation that pages by a cursor, a link or the last"
    " id. If the response has another token for the next run, write"
    " {cursor: PATH, param: NAME}"
)


def find_cursor(tasks: Tasks, feed: Feed, piece: Piece) -> Cursor | None:
    """Return the values that continue after a page, or None if the page has none."""
    style, name = piece.style, getattr(piece.style, "name", None)
    param = feed.param
    if feed.cursor:
        value = _find(tasks, piece, feed.cursor)
    elif name in COUNTING_STYLES:
        raise StreamError(NEEDS_A_CURSOR)
    elif name == "link":
        value = find_link(piece.response.headers, style.rel, piece.response.url)
    elif name == "next_url":
        value = _find(tasks, piece, style.url)
    elif name in ("cursor", "last_id"):
        param = ":".join(split_parameter(style.param))
        if name == "cursor":
            value = _find(tasks, piece, style.cursor)
        else:
            value = select(piece.rows[-1], style.id) if piece.rows else None
    else:
        return None
    value = value.get("href", value) if isinstance(value, dict) else value
    if value is MISSING or not value or value == -1:
        return None
    is_link = isinstance(value, str) and re.match(r"(https?://|/)[^?]*\?|\?", value)
    if param and not is_link:
        return {param: value}
    if not is_link:
        raise StreamError(
            "the feed's cursor is not a link with a query, so `incremental` needs the"
            " `param` that takes it"
        )
    if not feed.cursor and is_by_position(None, value):
        raise StreamError(f"the next page's link only counts rows. {NEEDS_A_CURSOR}")
    return _query_of(tasks, piece, value)


def is_by_position(style: Any, url: str) -> bool:
    """Return whether a page is asked for by a count, which shifts as rows change."""
    counters = f"{vocabulary.PAGE_NUMBERS}|{vocabulary.OFFSETS}"
    return getattr(style, "name", None) in COUNTING_STYLES or any(
        vocabulary.is_named(name, counters) and value.isdecimal()
        for name, value in query_items(url)
    )


def _find(tasks: Tasks, piece: Piece, path: Any) -> Any:
    if isinstance(path, str) and path.startswith("header:"):
        return piece.response.headers.get(path.removeprefix("header:"))
    return select(body_of(tasks.tooling, piece.response), path)


def _query_of(tasks: Tasks, piece: Piece, link: str) -> Cursor:
    """Return what a link adds to the stream's own query, which may hold a secret."""
    secrets, own = tasks.tooling.secrets_of(piece.response), tasks.job.query
    fixed = [tasks.operation.parameters.get(name) for name in tasks.fixed_arguments]
    known = {*own, *(parameter.wire_name for parameter in fixed if parameter)}
    found: dict[str, list[str]] = {}
    for name, value in query_items(link):
        if name not in known and value not in secrets:
            found.setdefault(f"query:{name}", []).append(value)
    return {name: each if each[1:] else each[0] for name, each in found.items()}
