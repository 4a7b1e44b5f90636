"""Judging by the rows whether a walk still moves on, has ended, or is in a loop."""

from __future__ import annotations

import json
import math
from contextlib import suppress

from ..base.urls import query_of
from ..errors import PaginationError
from . import endings
from .checkpoints import Position
from .draft import LAST_ROWS_KEPT, Draft
from .history import History
from .identity import KeyedRows, Trust, content_of, is_same_row
from .overlaps import COME_AGAIN, explain, find_overlap, labelled
from .places import find_place
from .protocol import Next, is_same_request
from .style_data import style_data
from .styles import read_has_more

_MAX_EMPTY_PAGES = 1000
_MAX_PAGES_ALIKE = 20


class Progress:
    """Judges each page by those before it. With `is_auto`, the style may be a guess."""

    def __init__(self, start: Position, is_auto: bool) -> None:
        self.history, self._is_auto = History(start.last_rows), is_auto

    def raise_if_idle(self) -> None:
        """Raise PaginationError, once, after a very long run of empty pages."""
        if self.history.empty_pages == _MAX_EMPTY_PAGES:
            self.history.empty_pages = 0
            raise PaginationError(
                f"{_MAX_EMPTY_PAGES:,} pages in a row were empty, yet said that more"
                " follow; read again or resume to go on"
            )

    def skip_known_rows(self, draft: Draft) -> None:
        """Set how many of a page's first rows were delivered before.

        Raises:
            NoPage: The page is a repeat, where that means the end.
            PaginationError: The page is a repeat, where it does not.
        """
        before, problem = draft.before, None
        draft.is_first_again = draft.request.may_repeat and self._is_first_again(draft)
        if before.marks:
            draft.skip, problem = find_place(draft, before.skip)
        elif draft.is_first_again:
            first_count = before.seen or before.previous_count or draft.count
            draft.skip, problem = find_place(draft, before.skip + first_count)
        elif before.skip:
            if draft.count and draft.keyed.digest == before.page_before:
                raise self._repeat_error(draft)
            draft.skip, problem = find_place(draft, before.skip)
        elif draft.count and (before.pages or before.page_before):
            draft.skip, problem = find_overlap(draft, self.history)
            self._raise_if_repeated(draft)
            if not (problem or draft.skip) and _starts_with_the_first_row(draft):
                problem = explain(COME_AGAIN, draft)
        draft.problems += filter(None, [problem])

    def should_follow(self, draft: Draft, request: Next, after: Position) -> bool:
        """Return whether the request that a page points to can still bring new rows.

        Raises:
            PaginationError: The pages go round in a circle.
        """
        if draft.count and (draft.count > draft.skip or draft.before.skip):
            return True
        style = draft.rules.built_in
        has_more = bool(style and read_has_more(style, draft.view))
        if is_same_request(request, draft.request):
            if has_more:
                raise PaginationError(
                    "the server says that there is more, but points at the same page"
                )
            # A full page of known rows may hide others, so it is left to be a repeat.
            return bool(draft.count) and draft.count >= after.longest
        if draft.count:
            return True
        if self.history.has_request(request):
            raise PaginationError("the next page's cursor or URL was used before")
        # Some feeds give a new cursor with each empty page for ever.
        is_complete = after.seen is not None and after.seen == after.total
        return not (style and is_complete and self.history.empty_pages and not has_more)

    def _is_first_again(self, draft: Draft) -> bool:
        """Return whether a page is the first again, which may have had another size."""
        page, before, previous = draft.keyed, draft.before, self.history.previous
        if page.has_sure_keys and before.row_before in page.marks():
            return True
        # Format 1 of the checkpoints knew rows by their keys only if those were named `id`.
        if not page.rows or before.page_before in (page.digest, page.content_digest):
            return bool(page.rows)
        shared = min(len(page.rows), len(previous.rows))
        if shared and page.rows[:shared] == previous.rows[:shared]:
            return True
        old, new = labelled(previous, previous), labelled(page, previous)
        return (
            bool(shared)
            and page.trust is Trust.POSSIBLE
            and old[:shared] == new[:shared]
        )

    def _raise_if_repeated(self, draft: Draft) -> None:
        before, is_again = draft.before, self._is_page_again(draft)
        # A total that has changed shows that the rows have moved, and have not run out.
        is_settled = not (draft.total and before.total) or draft.total == before.total
        if (
            endings.is_expected(before)
            and is_settled
            and (
                self._is_back_at_the_start(draft)
                or self._has_nothing_new(draft, is_again)
            )
        ):
            # If the pages before were alike too, they only seemed to add up to the total.
            if self.history.pages_alike and draft.count > 1:
                raise self._repeat_error(draft)
            raise endings.NoPage(draft.response, is_repeat=True)
        # Rows that were added may have pushed a whole page along.
        has_grown = (draft.total or 0) > (before.total or math.inf)
        if is_again and not (has_grown and draft.is_by_position):
            raise self._repeat_error(draft)

    def _is_back_at_the_start(self, draft: Draft) -> bool:
        before, page = draft.before, draft.keyed
        # One doubtful key alone may be the same by chance.
        matches = list(map(is_same_row, page.marks(0, 2), before.first_rows))
        is_first_page = page.digest == before.first_page
        if draft.is_by_position or draft.request.may_end:
            return is_first_page or matches == [True, True]
        # Under a new cursor, the first keys may come again with new versions.
        if first_row := self.history.first_row:
            return first_row == page.rows[:1] and (is_first_page or all(matches))
        return is_first_page

    def _is_page_again(self, draft: Draft) -> bool:
        page, before, history = draft.keyed, draft.before, self.history
        if page.digest == before.page_before or history.has_page(page):
            return True
        if page.has_sure_keys:
            return False
        # Rows without a sure key may differ only in a field such as a signed URL.
        is_previous = history.is_previous_request(draft.request)
        if not history.is_alike(page):
            return not is_previous and history.has_request(draft.request)
        if not (is_previous or draft.is_by_position):
            return False
        if draft.count > 1 and (is_previous or _is_restamped(page, history.previous)):
            return True
        is_below_total = (before.seen or 0) < (before.total or 0)
        return history.pages_alike >= _MAX_PAGES_ALIKE and not is_below_total

    def _has_nothing_new(self, draft: Draft, is_again: bool) -> bool:
        page, history, previous = draft.keyed, self.history, self.history.previous
        # Known rows on a page that points on have been pushed there by new ones.
        is_sure = draft.rules.is_counting or is_again or draft.request.may_end
        if draft.is_by_position and not is_sure:
            return _points_at_itself(draft) and (
                draft.skip == draft.count or history.is_alike(page)
            )
        if draft.skip == draft.count or (is_again and not page.has_sure_keys):
            return True
        if page.has_sure_keys:
            is_known = is_again or all(history.find_known(page) or [False])
        elif previous.rows:
            is_alike = history.is_alike(page)
            is_known = is_alike and labelled(page, previous) == labelled(
                previous, previous
            )
        else:
            # After a resume, only the checkpoint's last rows are known.
            marks, last_rows = page.marks(-LAST_ROWS_KEPT), draft.before.last_rows
            is_known = all(map(is_same_row, marks[::-1], last_rows[::-1] or [""]))
        # Under a new cursor, rows with known keys may be new versions, or other rows.
        is_same_place = draft.is_by_position or history.has_request(draft.request)
        return is_known and (is_same_place or _points_at_itself(draft))

    def _repeat_error(self, draft: Draft) -> PaginationError:
        page, previous, style = draft.keyed, self.history.previous, draft.rules.built_in
        problem = "the server sent a page again"
        if self.history.has_request(draft.request):
            problem += ", for a cursor or URL that was used before"
        problem += "; it may be ignoring the paging parameter"
        if page.keys and page.keys == previous.keys and page.rows != previous.rows:
            problem += ". If these are other rows, set the style's `key`"
        if self._is_auto and style:
            problem += (
                f". Auto settled on {json.dumps(style_data(style))}; to show it another"
                " parameter, pass that, as in page=1 or offset=0"
            )
        return PaginationError(problem)


def _starts_with_the_first_row(draft: Draft) -> bool:
    """Return whether a page starts as the walk did, where that is unlikely by chance."""
    first_rows = list(map(content_of, draft.before.first_rows))
    marks = list(map(content_of, draft.keyed.marks(0, len(first_rows))))
    if draft.keyed.keys or endings.is_expected(draft.before):
        return bool(marks) and marks[0] == first_rows[0]
    return len(marks) > 1 and marks == first_rows


def _is_restamped(page: KeyedRows, previous: KeyedRows) -> bool:
    """Return whether rows with the same ids differ only as if they were sent again.

    That is in signed URLs, or in one field that is the same for the whole page. Readings
    from the same sensors, for example, differ in more.
    """
    rows = list(zip(page.plain_rows, previous.plain_rows, strict=True))
    changed = [
        [str(row.get(name)) for row, _ in rows]
        for name in rows[0][0]
        if any(row.get(name) != old.get(name) for row, old in rows)
    ]
    others = [values for values in changed if not all("?" in value for value in values)]
    is_stamp = not others or (len(others) == 1 and len(set(others[0])) == 1)
    return page.trust is Trust.POSSIBLE and is_stamp


def _points_at_itself(draft: Draft) -> bool:
    request = draft.request
    with suppress(PaginationError):
        if following := draft.rules.style.next(draft.view):
            is_same_query = query_of(following.url or "") == query_of(request.url or "")
            return is_same_query and following.values == request.values
    return False
