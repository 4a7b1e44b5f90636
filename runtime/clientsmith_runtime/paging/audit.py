"""Holding each page against the signs in it that the style does not go by.

Each function yields what it finds as the text of a warning.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import replace

from ..base.masking import mask_excerpt
from ..base.urls import query_items
from ..messages.response import context_of
from ..schema.json_data import KeyPath
from .checkpoints import Position
from .endings import is_expected
from .envelope import Envelope, Field, has_value
from .identity import KeyedRows
from .more_pages import pointer_to_more
from .paths import steps_of
from .protocol import Fetched
from .rules import Rules
from .styles import (
    BuiltIn,
    LastId,
    Offset,
    PageNumber,
    read_has_more,
    step_of,
    whole_number,
)
from .vocabulary import is_named

ERROR_FIELDS = "errors?|error(code|message|msg|messages)|fault|exception"
_NO_ERROR = ("ok", "success", "200")


def envelope_of(page: Fetched, rules: Rules) -> Envelope:
    """Return what a page says beside its rows."""
    items = rules.style.items
    body = page.data if steps_of(items) else None
    return Envelope(body, page.response.headers, items)


def find_total(page: Fetched, rules: Rules) -> KeyPath | None:
    """Return where a walk's pages state their total, whether or not the style knows."""
    if rules.is_backwards:
        return None
    if rules.built_in is None or page.find(rules.total_path) is not None:
        return rules.total_path
    found = envelope_of(page, rules).total(page.count, rules.size)
    return found.path if found else rules.total_path


def with_total(
    after: Position, before: Position, page: Fetched, path: KeyPath | None
) -> Position:
    """Return the position after a page, with the total that the page states."""
    total = whole_number(page.find(path))
    # A page past the end often states no total, or 0, so the earlier one is kept.
    if total is None or not (total or page.count):
        return after
    is_again_the_count = before.total in (None, before.previous_count)
    if total == page.count and page.pages > 1 and is_again_the_count:
        return replace(after, total=None, highest_total=0)  # It counts one page.
    return replace(after, total=total, highest_total=max(total, before.highest_total))


def check_total(before: Position, after: Position, may_shift: bool) -> Iterator[str]:
    """Find a total that has shrunk under a count, or that the rows have passed."""
    if after.total is None:
        return
    if may_shift and before.total is not None and after.total < before.total:
        yield (
            f"the total fell from {before.total} to {after.total} between two pages, so"
            " rows may have slipped past; a cursor is safe from that, if the API has one"
        )
    if (before.seen or 0) <= after.highest_total < (after.seen or 0):
        yield (
            f"more rows have come than the stated total of {after.highest_total}; either"
            " the total is stale, or rows repeat"
        )


def check_errors(page: Fetched, rules: Rules) -> Iterator[str]:
    """Find errors that the server reports beside the rows."""
    steps = steps_of(rules.style.items)
    body = page.data if steps and steps[0] != "*" else None
    for name, value in body.items() if isinstance(body, dict) else ():
        is_failure = value is False and is_named(name, "ok|success")
        is_error = (
            name != steps[0] and is_named(name, ERROR_FIELDS) and has_value(value)
        )
        if is_failure or (is_error and str(value).lower() not in _NO_ERROR):
            text = json.dumps({name: value}, ensure_ascii=False, default=str)
            secrets = context_of(page.response).secrets
            yield (
                "the server reports an error beside the rows, so some may be missing:"
                f" {mask_excerpt(text.encode(errors='replace'), secrets)}"
            )


def check_key(page: KeyedRows, rules: Rules) -> Iterator[str]:
    """Find that the key which the style states does not identify the rows."""
    if rules.stated_key and page.rows and not page.keys:
        key = " and ".join(map(str, rules.stated_key))
        yield f"the key {key} is missing from a row, or is the same in two rows of a page"


def looks_cut(page: Fetched, rules: Rules) -> bool:
    """Return whether a page without any pointer, total or flag looks like a first part."""
    style = rules.built_in
    if not style or style.total or style.has_more or style.is_last:
        return False
    # Servers' own limits are round numbers.
    is_round = page.count >= 10 and (page.count % 10 == 0 or page.count % 25 == 0)
    return page.count == rules.size or (is_round and page.count < (rules.size or 10**9))


def check_count(position: Position, rules: Rules) -> Iterator[str]:
    """Find that a walk has ended short of the stated total."""
    seen, total = position.seen, position.total
    # With a step, the total counts the hidden rows too.
    is_stepping = isinstance(rules.style, Offset) and rules.style.step
    if seen is not None and seen < (total or 0) and not is_stepping:
        yield f"the pages ended after {seen} of {total} items"


def check_last_page(
    page: Fetched, before: Position, after: Position, rules: Rules
) -> Iterator[str]:
    """Find signs of more pages on the one at which the style has stopped."""
    style = rules.built_in
    if problems := list(check_count(after, rules)):
        yield from problems
    elif style is None or _stops_by_choice(style, page):
        return
    elif rules.is_backwards:
        is_denied = isinstance(style, LastId) and style.has_more and not page.count
        if is_denied and page.pages == 2:
            yield (
                "the server said that there is more, but has nothing before the first"
                " page; it may take the backwards bound as a filter"
            )
    elif sign := _sign_of_more(page, before, after, rules, style):
        read = "one page was" if page.pages == 1 else f"{page.pages} pages were"
        yield f"{read} read, but {sign} tells of more; check the style"
    elif isinstance(style, Offset) and style.step and page.pages > 3:
        step = step_of(style, page)
        if after.longest < step and not after.is_uneven:
            yield (
                f"the offset advanced by {step}, but no page had over {after.longest}"
                " rows; if the server caps the size, rows were missed"
            )


def check_empty_end(
    page: Fetched, previous: Fetched, before: Position, rules: Rules
) -> Iterator[str]:
    """Find that a count has led to an empty page, while the server pointed elsewhere."""
    if rules.is_counting and not is_expected(before):
        envelope = envelope_of(previous, rules)
        pointer = pointer_to_more(envelope, previous.response.headers, ())
        if pointer and not _leads_to(pointer, page, rules):
            yield (
                f"{rules.parameters[0]} led to an empty page, but on the page before,"
                f" {pointer.path} points elsewhere; check the style"
            )


def _stops_by_choice(style: BuiltIn, page: Fetched) -> bool:
    if isinstance(style, PageNumber) and style.last is not None:
        return True
    return type(style).next is not BuiltIn.next and page.pages > 1


def _sign_of_more(
    page: Fetched, before: Position, after: Position, rules: Rules, style: BuiltIn
) -> str | None:
    envelope = envelope_of(page, rules)
    # The style's own flag, or a total that several pages add up to, outweighs the rest.
    is_complete = (
        page.pages > 1 and after.seen is not None and after.seen == after.total
    )
    if is_complete or read_has_more(style, page) is False:
        return None
    flags = list(envelope.flags())
    if flag := next((field for field, has_more in flags if has_more), None):
        return str(flag.path)
    pages = envelope.total_pages()
    if (
        pages
        and page.seen is not None
        and (whole_number(pages.value) or 0) > page.pages
    ):
        return str(pages.path)
    # Feeds keep a pointer on their last page, and some servers on any page at all.
    if flags or (not page.count and before.ending):
        return None
    own = [getattr(style, name, None) for name in ("cursor", "url")]
    paths = [p if isinstance(p, str) else ".".join(map(str, p)) for p in own if p]
    pointer = pointer_to_more(envelope, page.response.headers, paths)
    return (
        str(pointer.path) if pointer and not _leads_to(pointer, page, rules) else None
    )


def _leads_to(pointer: Field, page: Fetched, rules: Rules) -> bool:
    """Return whether a pointer asks for a page that has been fetched."""
    text = str(pointer.value)
    query = dict(query_items(text))
    if rules.parameters and rules.parameters[0] in query:
        text = query[rules.parameters[0]]
    elif query:
        return query.items() <= set(query_items(page.response.url))
    return any(text == str(page.sent(parameter)) for parameter in rules.parameters)
