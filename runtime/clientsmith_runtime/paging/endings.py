"""Deciding whether a refusal or a repeated page is the end, or a fault.

Many servers never say that a page is the last, and only fail the request for the next.
That is the end if the page before gave a reason to expect it. One reason is that it
reached the stated total, which sets `Next.may_end`. The others set `Position.ending`:

- "short": it was shorter than all earlier pages, so paging has been seen to work.
- "only": it was the first, and shorter than asked. The server may have capped its size,
  so the end is warned of.
- "window": it was short, and the offset after it has brought no new row. The request is
  now for one whole window further on.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ..messages.response import AnyResponse
from ..wire.media import family
from .checkpoints import Position
from .draft import Draft
from .protocol import Next
from .rules import Rules
from .styles import Offset, looks_full, read_has_more

_NOT_FOUND = (404, 416)
_INVALID = (400, 422)
_OTHER_CAUSE = re.compile(
    rb"expired|time.?out|timed.out|rate.?limit|quota|throttl|try (again|later)|busy"
    rb"|unavailable|unauthori|internal|result.window|too (deep|many)",
    re.IGNORECASE,
)
_LOST_CURSOR = re.compile(rb"token|cursor|scroll|context|marker", re.IGNORECASE)
_TOO_DEEP = re.compile(
    rb"not exceed|exceeds? (the )?(max|limit)|less than or equal", re.IGNORECASE
)
_KEYS_AND_PATHS = re.compile(rb'"\w+"\s*:|(?<![\w<])(https?:)?/[^\s"<]*')
_PAST_THE_END = re.compile(
    rb"(no such|invalid|last) page|page not found|out of (range|bounds)"
    rb"|no (more|data|results|records)",
    re.IGNORECASE,
)
_MAX_TEXT_READ = 2000


class NoPage(Exception):
    """A request has found no further page, where that was to be expected."""

    def __init__(self, response: AnyResponse, *, is_repeat: bool = False) -> None:
        self.response, self.is_repeat = response, is_repeat


def expect_ending(position: Position, draft: Draft) -> Position:
    """Return the position after a page, with any reason to think that it was the last."""
    rules, page = draft.rules, draft.view
    request, style = position.request, rules.built_in
    if not request or not style or read_has_more(style, page):
        return position
    total, seen = position.total, position.seen
    if total is not None and seen is not None and seen < total:
        return position
    if page.pages == 1:
        is_short = page.count < (rules.size or 0)
        return replace(position, ending="only") if is_short else position
    if total is not None and seen == total:
        return replace(position, request=replace(request, may_end=True))
    is_short = page.count < draft.before.shortest
    return replace(position, ending="short") if is_short else position


def is_expected(position: Position) -> bool:
    """Return whether the previous page was probably the last."""
    if position.skip or not position.request:
        return False
    return position.request.may_end or position.ending in ("short", "window")


def is_ended_by(response: AnyResponse, position: Position, rules: Rules) -> bool:
    """Return whether a failure, or a success that is no page, means the end."""
    status, request = response.status, position.request
    if position.skip or not request:
        return False
    if status in (getattr(rules.built_in, "end_statuses", None) or ()):
        # On the first page, the status more likely means that the call is wrong.
        return position.pages > 0
    if status == 500:
        return request.may_end and position.pages > 1
    text = _message_of(response)
    if _OTHER_CAUSE.search(text):
        return False
    if request.may_end:
        return response.ok or status in (*_NOT_FOUND, *_INVALID)
    is_lost = not rules.is_counting and _LOST_CURSOR.search(text)
    if is_lost or _TOO_DEEP.search(text) or not position.ending:
        return False
    if status in _NOT_FOUND:
        return True
    if position.ending == "only" or not (response.ok or status in _INVALID):
        return False
    # A server that calls its own cursor invalid has more likely lost it than run out.
    is_counted = not response.ok and rules.is_by_position(request)
    return is_counted or bool(_PAST_THE_END.search(text))


def _message_of(response: AnyResponse) -> bytes:
    """Return the start of a body, without the keys and paths, which may be any words."""
    return _KEYS_AND_PATHS.sub(b"", response.content[:_MAX_TEXT_READ])


def check_ending(end: NoPage, position: Position, rules: Rules) -> Iterator[str]:
    """Yield a warning if the end came before paging was seen to work."""
    status, count = end.response.status, position.previous_count
    if status in (getattr(rules.built_in, "end_statuses", None) or ()):
        return
    request, is_at_total = position.request or Next(), position.seen == position.total
    if end.is_repeat:
        if position.pages == 1 and looks_full(count, rules.size):
            yield (
                f"the server sent its first page of {count} rows again; if its total"
                " counts one page, it is ignoring the paging parameter and rows were missed"
            )
        return
    # A proxy's own error page says "page not found" too.
    is_data = family(end.response.content_type) == "json"
    is_told = is_data and _PAST_THE_END.search(_message_of(end.response))
    is_doubtful = position.ending == "only" or not (
        is_told or rules.is_by_position(request)
    )
    if end.response.ok and not is_told and b"error" in end.response.content.lower():
        yield "the server reported an error after the last row of its total"
    elif is_doubtful and not (request.may_end or is_at_total):
        yield (
            f"the server answered {status} after a short page, which was taken for the"
            f" last; if it ends its pages so, set end_statuses to [{status}]"
        )


def advice_on(status: int, position: Position, rules: Rules) -> str | None:
    """Return what to add to the error for a refusal that may have been the end."""
    is_below_total = (position.seen or 0) < (position.total or 0)
    if (
        status in _NOT_FOUND
        and position.pages
        and rules.built_in
        and not is_below_total
    ):
        return f"(If the server ends its pages so, set end_statuses to [{status}].)"
    return None


def look_further(position: Position, rules: Rules) -> Next | None:
    """Return the request that tells hidden rows from the end, after a repeat.

    A server that hides rows after cutting a page repeats a short page's rows, just as
    one does that has no more. The next whole window of rows shows which it is.
    """
    style = rules.style
    if not (
        isinstance(style, Offset) and position.request and position.ending == "short"
    ):
        return None
    sent = rules.sent_value(position.request, style.param)
    offset = int(sent) + position.longest - position.previous_count
    return Next({style.param: str(offset) if isinstance(sent, str) else offset})
