"""Holding each page against the signs in it that the style does not go by.

Each check yields what it finds as the text of a warning.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ..base.urls import query_items
from ..messages.response import context_of
from ..schema.json_data import KeyPath
from .checkpoints import Position
from .draft import Draft
from .endings import is_expected
from .envelope import Envelope, Field
from .failures import describe_errors
from .more_pages import pointer_to_more
from .paths import steps_of
from .protocol import Next
from .rules import Rules
from .styles import (
    BuiltIn,
    LastId,
    Offset,
    PageNumber,
    looks_full,
    read_has_more,
    step_of,
)
from .vocabulary import is_named


def find_total(draft: Draft) -> KeyPath | None:
    """Return where a walk's pages state their total, whether or not the style knows."""
    rules = draft.rules
    if rules.is_backwards or (rules.built_in and rules.built_in.total is False):
        return None
    if rules.built_in is None or draft.as_received.find(rules.total_path) is not None:
        return rules.total_path
    found = draft.envelope.total(draft.count, [rules.size_param or ""])
    return found.path if found else rules.total_path


def with_total(after: Position, draft: Draft) -> Position:
    """Return the position after a page, with the total that the page states."""
    before, total = draft.before, draft.total
    # A page past the end often states no total, or 0, so the earlier one is kept.
    if total is None or not (total or draft.count):
        return after
    was_the_count = before.total in (None, before.previous_count)
    if total == draft.count and after.pages > 1 and was_the_count:
        return replace(after, total=None, highest_total=0)  # It counts one page.
    return replace(after, total=total, highest_total=max(total, before.highest_total))


def check_page(draft: Draft, after: Position, is_resumed: bool) -> Iterator[str]:
    """Find what is amiss on any page. `is_resumed` is for the first after a resume."""
    yield from _check_errors(draft)
    yield from _check_total(draft, after, is_resumed)
    if draft.rules.stated_key and draft.count and not draft.keyed.keys:
        yield "the style's `key` is missing from a row, or is the same in two rows of a page"
    if draft.before.ending == "window" and draft.count:
        yield (
            "the server hides rows after cutting a page, so others may have been missed;"
            " set the offset's `step`"
        )


def _check_errors(draft: Draft) -> Iterator[str]:
    items, secrets = draft.rules.style.items, context_of(draft.response).secrets
    if steps_of(items):
        yield from filter(
            None, [describe_errors(draft.as_received.data, items, secrets)]
        )


def _check_total(draft: Draft, after: Position, is_resumed: bool) -> Iterator[str]:
    before = draft.before
    if after.total is None:
        return
    fall = (before.total or 0) - after.total
    # A cursor may hold an offset too, and much can be deleted before a resume. Some
    # servers state how many rows remain, which falls by one page each time.
    may_shift = draft.is_by_position or (is_resumed and fall != before.previous_count)
    # A page that was fetched again has shown by its rows whether they have moved.
    if fall > 0 and may_shift and not before.marks:
        yield (
            f"the total fell from {before.total} to {after.total} between two pages, so"
            " rows may have slipped past"
        )
    is_passed = (before.seen or 0) <= after.highest_total < (after.seen or 0)
    if is_passed and not draft.problems:
        yield (
            f"more rows have come than the stated total of {after.highest_total}; either"
            " the total is stale, or rows repeat"
        )


def check_count(position: Position, rules: Rules) -> Iterator[str]:
    """Find that a walk has ended short of the stated total."""
    seen, total = position.seen, position.total
    # With a step, the total counts the hidden rows too.
    is_stepping = isinstance(rules.style, Offset) and rules.style.step
    if seen is not None and seen < (total or 0) and not is_stepping:
        yield f"the pages ended after {seen} of {total} items"


def check_last_page(
    draft: Draft, after: Position, previous: Draft | None
) -> Iterator[str]:
    """Find the most telling sign of more pages, where the style has stopped."""
    style, problem = draft.rules.built_in, next(check_count(after, draft.rules), None)
    if style and _stops_by_choice(style, after):
        problem = problem if style.total else None
    elif style and not problem:
        if draft.rules.is_backwards:
            problem = _check_backwards_end(draft, style)
        else:
            problem = (
                _check_signs(draft, after, style)
                or _check_empty_end(draft, previous)
                or _check_step(draft, after, style)
            )
    yield from filter(None, [problem])


def _stops_by_choice(style: BuiltIn, after: Position) -> bool:
    if isinstance(style, PageNumber) and style.last is not None:
        return True
    return type(style).next is not BuiltIn.next and after.pages > 1


def _check_backwards_end(draft: Draft, style: BuiltIn) -> str | None:
    is_second_empty = draft.before.pages == 1 and not draft.count
    if not (isinstance(style, LastId) and style.has_more and is_second_empty):
        return None
    if draft.rules.sent_value(Next(), style.param) is not None:
        return (
            "the server said that there is more, but has nothing before the first page;"
            " it may take the backwards bound as a filter"
        )
    return None


def _check_signs(draft: Draft, after: Position, style: BuiltIn) -> str | None:
    # The style's own flag, or a total that several pages add up to, outweighs the rest.
    is_complete = (
        after.pages > 1 and after.seen is not None and after.seen == after.total
    )
    if is_complete or read_has_more(style, draft.view) is False:
        return None
    sign = _find_sign(draft, after, style)
    read = "one page was" if after.pages == 1 else f"{after.pages} pages were"
    return sign and f"{read} read, but {sign.path} tells of more; check the style"


def _find_sign(draft: Draft, after: Position, style: BuiltIn) -> Field | None:
    envelope = draft.envelope
    if statement := _statement_of_more(envelope, after):
        return statement
    # Feeds keep a pointer on their last page, and some servers on any page at all.
    if any(envelope.flags()) or (not draft.count and draft.before.ending):
        return None
    own = [getattr(style, name, None) for name in ("cursor", "url")]
    paths = [p if isinstance(p, str) else ".".join(map(str, p)) for p in own if p]
    pointer = pointer_to_more(envelope, draft.response.headers, paths)
    return None if pointer and _leads_to(pointer, draft) else pointer


def _statement_of_more(envelope: Envelope, after: Position) -> Field | None:
    """Return a flag or a page count by which more pages follow."""
    if flag := next((field for field, has_more in envelope.flags() if has_more), None):
        return flag
    pages = envelope.total_pages()
    if pages and after.seen is not None and after.pages < int(float(pages.value)):
        return pages
    return None


def denies_the_end(draft: Draft, after: Position) -> bool:
    """Return whether a page that looks like the last says that it is not."""
    return _statement_of_more(draft.envelope, after) is not None


def _check_empty_end(draft: Draft, previous: Draft | None) -> str | None:
    """Find that a count has led to an empty page, while the server pointed elsewhere."""
    if draft.count or not draft.rules.is_counting or is_expected(draft.before):
        return None
    pointer = previous and pointer_to_more(
        previous.envelope, previous.response.headers, ()
    )
    if not pointer or _leads_to(pointer, draft):
        return None
    return (
        f"{draft.rules.parameters[0]} led to an empty page, but on the page before,"
        f" {pointer.path} points elsewhere; check the style"
    )


def _leads_to(pointer: Field, draft: Draft) -> bool:
    """Return whether a pointer asks for a page that has been fetched."""
    text, parameters = str(pointer.value), draft.rules.parameters
    query = dict(query_items(text))
    if parameters and parameters[0] in query:
        text = query[parameters[0]]
    elif query:
        return query.items() <= set(query_items(draft.response.url))
    return any(text == str(draft.view.sent(parameter)) for parameter in parameters)


def _check_step(draft: Draft, after: Position, style: BuiltIn) -> str | None:
    """Find that all pages were equally short of the step, as under a cap."""
    if not (isinstance(style, Offset) and style.step):
        return None
    step = step_of(style, draft.view)
    # The last page is empty, and the one before it may be shorter in any case.
    is_even = (after.seen or 0) > after.longest * max(after.pages - 2, 1)
    if is_even and after.longest < step:
        return (
            f"the offset advanced by {step}, but no page had over {after.longest} rows;"
            " if the server caps the size, rows were missed"
        )
    return None


def looks_cut(draft: Draft) -> bool:
    """Return whether a page without any pointer, total or flag looks like a first part."""
    style = draft.rules.built_in
    if not style or style.total or style.has_more or style.is_last:
        return False
    # For browsers, a server lists the headers that it sends when there is a next page.
    exposed = draft.response.headers.get("Access-Control-Expose-Headers", "").split(",")
    if any(is_named(name.strip(), "link|next.*") for name in exposed):
        return False
    # Where the spec has a cursor, a smaller page can show whether the server gives one.
    can_be_tried = getattr(style, "params", None) and draft.rules.size_param
    return looks_full(draft.count, draft.rules.size) or bool(
        can_be_tried and draft.count > 1
    )
