"""Judging a walk's progress by its rows: which are new, and which came before."""

from __future__ import annotations

import json
import math
from collections import deque
from contextlib import suppress
from typing import Any

from ..base.urls import query_of
from ..errors import PaginationError
from . import endings
from .checkpoints import Position, digest
from .draft import LAST_ROWS_KEPT, Draft
from .identity import KeyedRows, Trust, field_of, is_same_row
from .places import find_place
from .protocol import Next
from .style_data import style_data
from .styles import Offset, read_has_more

_MAX_RECENT_DIGESTS = 1000
_KEYS_PER_GENERATION = 4000
_MAX_EMPTY_PAGES = 1000
_MAX_PAGES_ALIKE = 20


class _LoopDetector:
    """A set of digests that stays small, and yet catches a loop of any length.

    It holds the latest digests. It also keeps the 1st, 2nd, 4th, 8th and so on for good,
    and one of those is sure to come round again in a long loop.
    """

    def __init__(self) -> None:
        self._recent: deque[str] = deque()
        self._digests: set[str] = set()
        self._count = 0

    def __contains__(self, value: str) -> bool:
        return value in self._digests

    def add(self, value: str) -> None:
        """Remember a digest, and forget an old one if there are too many."""
        self._count += 1
        self._digests.add(value)
        if self._count.bit_count() > 1:  # It is not a power of two.
            self._recent.append(value)
        if len(self._recent) > _MAX_RECENT_DIGESTS:
            self._digests.discard(self._recent.popleft())


def _digest_of(request: Next) -> str:
    return digest([request.values, request.url])


def is_same_request(request: Next, other: Next) -> bool:
    """Return whether two requests ask for the same place."""
    return request.url == other.url and request.values == other.values


class Progress:
    """The recent pages, rows and requests of a walk, in bounded memory."""

    def __init__(self, is_guessing: bool) -> None:
        self._is_guessing = is_guessing
        self._requests, self._pages = _LoopDetector(), _LoopDetector()
        self._keys: set[Any] = set()
        self._older_keys: set[Any] = set()
        self._previous = KeyedRows([])
        self._previous_request = ""
        self._empty_pages = self._pages_alike = 0

    def remember(self, draft: Draft) -> None:
        """Record a page whose rows have all been delivered."""
        page = draft.page
        self._previous_request = _digest_of(draft.request)
        self._requests.add(self._previous_request)
        self._empty_pages = 0 if page.rows else self._empty_pages + 1
        if page.rows:
            self._pages_alike = self._pages_alike + 1 if self._is_alike(page) else 0
            self._previous = page
            self._pages.add(page.digest)
        if page.has_sure_keys:
            if len(self._keys) > _KEYS_PER_GENERATION:
                self._keys, self._older_keys = set(), self._keys
            self._keys.update(page.keys)

    def is_previous(self, request: Next) -> bool:
        """Return whether a request is the previous page's again."""
        return _digest_of(request) == self._previous_request

    def raise_if_idle(self) -> None:
        """Raise PaginationError, once, after a very long run of empty pages."""
        if self._empty_pages == _MAX_EMPTY_PAGES:
            self._empty_pages = 0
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
            delivered = before.skip + (
                before.seen or before.previous_count or draft.count
            )
            draft.skip, problem = find_place(draft, delivered)
        elif before.skip:
            if draft.count and draft.page.digest == before.page_before:
                raise self._repeat_error(draft)
            draft.skip, problem = find_place(draft, before.skip)
        elif draft.count:
            draft.skip, problem = self._find_overlap(draft)
            self._raise_if_repeated(draft)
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
            return 0 < draft.count >= after.longest
        if draft.count:
            return True
        if _digest_of(request) in self._requests:
            raise PaginationError("the next page's cursor or URL was used before")
        # Some feeds give a new cursor with each empty page for ever.
        is_complete = after.seen is not None and after.seen == after.total
        return not (style and is_complete and self._empty_pages and not has_more)

    def _is_known(self, key: Any) -> bool:
        return key in self._keys or key in self._older_keys

    def _is_alike(self, page: KeyedRows) -> bool:
        """Return whether a page has the previous page's doubtful keys."""
        is_doubtful = bool(page.keys) and not page.has_sure_keys
        return is_doubtful and page.keys == self._previous.keys

    def _is_first_again(self, draft: Draft) -> bool:
        """Return whether a page is the first again, which may have had another size."""
        page, before, previous = draft.page, draft.before, self._previous
        if page.has_sure_keys and before.row_before in page.marks():
            return True
        # Format 1 of the checkpoints knew rows by their keys only if those were named `id`.
        if not page.rows or before.page_before in (page.digest, page.content_digest):
            return bool(page.rows)
        shared = min(len(page.rows), len(previous.rows))
        if shared and page.rows[:shared] == previous.rows[:shared]:
            return True
        is_keyed = shared > 1 and page.trust is Trust.POSSIBLE
        return is_keyed and page.keys[:shared] == previous.keys[:shared]

    def _find_overlap(self, draft: Draft) -> tuple[int, str | None]:
        """Return how many first rows are surely repeats, and what to warn of."""
        page, keys = draft.page, draft.page.keys
        overlap = "a page overlaps the one before"
        if not page.has_sure_keys:
            is_overlap = self._shares_rows_with_previous(draft)
            return 0, (
                _explain(f"{overlap}, so rows repeat", draft) if is_overlap else None
            )
        if not self._previous.rows:
            # After a resume, only the checkpoint's last rows are known.
            last_rows = draft.before.last_rows
            marks = page.marks(0, LAST_ROWS_KEPT) if last_rows else []
            known = [each in last_rows for each in marks]
            if page.trust is Trust.STATED or not any(known):
                return [*known, False].index(False), None
            return 0, _explain(f"{overlap}, so rows repeat", draft)
        if self._keys.isdisjoint(keys) and self._older_keys.isdisjoint(keys):
            return 0, None
        skip = self._count_same_first_rows(page)
        if any(map(self._is_known, keys[skip:])):
            return skip, _explain("rows come again on a later page", draft)
        # A pointer that includes its own row loses nothing.
        if not draft.is_by_position and keys[:skip] == self._previous.keys[-skip:]:
            return skip, None
        return skip, _explain(f"{overlap}, and the repeats are left out", draft)

    def _count_same_first_rows(self, page: KeyedRows) -> int:
        previous = dict(zip(self._previous.keys, self._previous.rows, strict=False))
        for count, (key, row) in enumerate(zip(page.keys, page.rows, strict=True)):
            # Under an inferred key, a changed row may be a new version or another row.
            if page.trust is Trust.STATED:
                is_same = self._is_known(key)
            else:
                is_same = key in previous and previous[key] == row
            if not is_same:
                return count
        return len(page.rows)

    def _shares_rows_with_previous(self, draft: Draft) -> bool:
        """Return whether rows without a sure key seem to have come on the page before."""
        page, previous = draft.page, self._previous
        if _overlaps(previous.rows, page.rows):
            return True
        if page.keys and previous.label:
            by_label = {field_of(row, previous.label): row for row in previous.rows}
            labels = (field_of(row, previous.label) for row in page.rows)
            pairs = zip(labels, page.rows, strict=True)
            if any(isinstance(k, str | int) and by_label.get(k) == r for k, r in pairs):
                return True
        # A field may have changed, but a label alone may be one that comes round.
        is_keyed = (
            page.trust is previous.trust is Trust.POSSIBLE and draft.is_by_position
        )
        if not is_keyed and not (draft.request.may_repeat and page.keys):
            return False
        old, new = (
            [
                (key, field_of(row, previous.label))
                for key, row in zip(each.keys, each.rows, strict=False)
            ]
            for each in (previous, page)
        )
        return _overlaps(old, new)

    def _raise_if_repeated(self, draft: Draft) -> None:
        before, is_again = draft.before, self._is_page_again(draft)
        matches = _match_first_rows(draft)
        is_wrapped, is_expected = bool(matches) and all(matches), endings.is_expected(
            before
        )
        if is_expected and (is_wrapped or self._is_old(draft, is_again)):
            raise endings.NoPage(draft.response, is_repeat=True)
        # Rows that were added may have pushed a whole page along.
        has_grown = (draft.total or 0) > (before.total or math.inf)
        if is_again and not (has_grown and draft.is_by_position):
            raise self._repeat_error(draft)
        is_sure = (
            is_expected or draft.page.has_sure_keys or (is_wrapped and matches[1:])
        )
        if matches and matches[0] and is_sure and not draft.skip:
            draft.problems.append(_explain("rows come again on a later page", draft))

    def _is_old(self, draft: Draft, is_again: bool) -> bool:
        """Return whether a page has nothing new."""
        page = draft.page
        if not page.has_sure_keys:
            if self._previous.rows:
                return is_again or self._is_alike(page)
            # After a resume, only the checkpoint's last rows are known.
            marks = page.marks(-LAST_ROWS_KEPT)[::-1]
            return is_again or all(
                map(is_same_row, marks, draft.before.last_rows[::-1] or [""])
            )
        if not is_again and not all(map(self._is_known, page.keys)):
            return False
        if draft.skip == draft.count or draft.is_by_position or draft.request.may_end:
            return True
        # Under a new cursor, rows with known keys may be new versions of those rows.
        return _digest_of(draft.request) in self._requests or _points_at_itself(draft)

    def _is_page_again(self, draft: Draft) -> bool:
        page, before = draft.page, draft.before
        if page.digest == before.page_before or page.digest in self._pages:
            return True
        if page.has_sure_keys:
            return False
        # Rows without a sure key may differ only in a field such as a signed URL.
        is_previous = self.is_previous(draft.request)
        if not self._is_alike(page):
            return not is_previous and _digest_of(draft.request) in self._requests
        if draft.count > 1 and (is_previous or page.trust is Trust.POSSIBLE):
            return is_previous or draft.is_by_position
        is_below_total = (before.seen or 0) < (before.total or 0)
        return self._pages_alike >= _MAX_PAGES_ALIKE and not is_below_total

    def _repeat_error(self, draft: Draft) -> PaginationError:
        problem = "the server sent a page again"
        if _digest_of(draft.request) in self._requests:
            problem += ", for a cursor or URL that was used before"
        problem += "; it may be ignoring the paging parameter"
        if (
            draft.page.rows != self._previous.rows
            and self._previous.keys == draft.page.keys
        ):
            problem += (
                ". If these are other rows with the same key, set the style's `key`"
            )
        if self._is_guessing and draft.rules.built_in:
            problem += (
                f". Auto settled on {json.dumps(style_data(draft.rules.built_in))}; to"
                " show it another parameter, pass that, as in page=1 or offset=0"
            )
        return PaginationError(problem)


def _explain(problem: str, draft: Draft) -> str:
    """Return a warning of repeated rows with its likely causes."""
    if not draft.is_by_position:
        return (
            f"{problem}; either rows have changed meanwhile, or different rows share a"
            " key, which the style's `key` settles"
        )
    problem += (
        "; either rows were added meanwhile, or the style is wrong, as in where it starts"
        " to count"
    )
    if isinstance(draft.rules.style, Offset):
        return f"{problem}. If the server hides rows, set the offset's `step`"
    return problem


def _overlaps(old: list[Any], new: list[Any]) -> bool:
    """Return whether `new` starts inside `old`, and goes on as that does."""
    # Where a page has equal rows of its own, equal rows across pages mean nothing.
    if old.count(new[0]) != 1 or new.count(new[0]) != 1:
        return False
    return all(a == b for a, b in zip(old[old.index(new[0]) :], new, strict=False))


def _match_first_rows(draft: Draft) -> list[bool]:
    """Return whether each of a page's first two rows is that of the first page."""
    first_rows = draft.before.first_rows
    marks = draft.page.marks(0, len(first_rows))
    if len(marks) == 1:
        # One doubtful key alone may be the same by chance.
        marks = [marks[0].partition(":")[0]]
    return list(map(is_same_row, marks, first_rows))


def _points_at_itself(draft: Draft) -> bool:
    request = draft.request
    with suppress(PaginationError):
        if following := draft.rules.style.next(draft.view):
            is_same_query = query_of(following.url or "") == query_of(request.url or "")
            return is_same_query and following.values == request.values
    return False
