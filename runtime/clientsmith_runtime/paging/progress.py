"""Judging a walk's progress by its rows: which are new, and which came before."""

from __future__ import annotations

import json
from collections import deque
from typing import Any

from ..errors import PaginationError
from . import endings
from .checkpoints import Position, digest
from .draft import LAST_ROWS_KEPT, Draft
from .identity import KeyedRows, Trust
from .places import find_place
from .protocol import Next
from .style_data import style_data
from .styles import read_has_more

_MAX_RECENT_DIGESTS = 1000
_KEYS_PER_GENERATION = 4000
_MAX_EMPTY_PAGES = 1000
_KEY_HINT = "if different rows share a key, set the style's `key`"
_SHIFT_HINT = (
    "either rows were added meanwhile, or the style is wrong, as in where it starts to"
    " count. If the server hides rows, set the offset's `step`"
)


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


class Progress:
    """The recent pages, rows and requests of a walk, in bounded memory."""

    def __init__(self, is_guessing: bool) -> None:
        self._is_guessing = is_guessing
        self._requests, self._pages = _LoopDetector(), _LoopDetector()
        self._keys: set[Any] = set()
        self._older_keys: set[Any] = set()
        self._previous = KeyedRows([])
        self._previous_request = ""
        self._empty_pages = 0

    def remember(self, draft: Draft) -> None:
        """Record a page whose rows have all been delivered."""
        page = draft.page
        self._previous_request = _digest_of(draft.request)
        self._requests.add(self._previous_request)
        self._empty_pages = 0 if page.rows else self._empty_pages + 1
        if page.rows:
            self._previous = page
            self._pages.add(page.digest)
        if page.trust > Trust.POSSIBLE:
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
        draft.is_first_again = draft.request.may_repeat and _is_first_again(draft)
        if before.marks or (before.skip and not draft.is_first_again):
            draft.skip, problem = find_place(draft)
        elif draft.is_first_again:
            draft.skip = before.skip + (before.seen or draft.count)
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
        if _digest_of(request) == _digest_of(draft.request):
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

    def _find_overlap(self, draft: Draft) -> tuple[int, str | None]:
        """Return how many first rows are surely repeats, and what to warn of."""
        page, keys = draft.page, draft.page.keys
        cause = _SHIFT_HINT if draft.is_by_position else _KEY_HINT
        problem = f"a page overlaps the one before, so rows repeat; {cause}"
        if page.trust <= Trust.POSSIBLE:
            is_shifted = draft.is_by_position and self._starts_with_previous_end(page)
            return 0, problem if is_shifted else None
        if not self._previous.rows:
            # After a resume, only the checkpoint's last rows are known.
            last_rows = draft.before.last_rows
            digests = page.row_digests(0, LAST_ROWS_KEPT) if last_rows else []
            known = [each in last_rows for each in digests]
            if page.trust is Trust.STATED:
                return [*known, False].index(False), None
            return 0, problem if any(known) else None
        if self._keys.isdisjoint(keys) and self._older_keys.isdisjoint(keys):
            return 0, None
        skip = self._count_same_first_rows(page)
        if any(map(self._is_known, keys[skip:])):
            return skip, f"rows come again on a later page; {cause}"
        # A pointer that includes its own row loses nothing.
        if not draft.is_by_position and keys[:skip] == self._previous.keys[-skip:]:
            return skip, None
        return (
            skip,
            f"a page overlaps the one before; the repeats are left out; {cause}",
        )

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

    def _starts_with_previous_end(self, page: KeyedRows) -> bool:
        """Return whether rows without a sure key seem to have shifted by a few places."""
        previous = self._previous
        old, new = previous.rows, page.rows
        if previous.keys and page.keys:
            old, new = list(previous.keys), list(page.keys)
        # Where a page has equal rows of its own, equal rows across pages mean nothing.
        if len(old) < 2 or old.count(new[0]) != 1 or new.count(new[0]) != 1:
            return False
        end = old[old.index(new[0]) :]
        return end == new[: len(end)]

    def _raise_if_repeated(self, draft: Draft) -> None:
        page, is_again = draft.page, self._is_page_again(draft)
        is_keyed = page.trust > Trust.POSSIBLE
        if not is_again and not (is_keyed and all(map(self._is_known, page.keys))):
            return
        was_requested = _digest_of(draft.request) in self._requests
        is_first = page.digest == draft.before.first_page
        # Under a new cursor, rows with known keys may be new versions of those rows.
        may_be_news = is_keyed and draft.skip < draft.count and not draft.is_by_position
        is_old = was_requested or is_first or draft.request.may_end or not may_be_news
        if is_old and endings.is_expected(draft.before):
            raise endings.NoPage(draft.response, repeats_the_end=not is_first)
        if is_again:
            problem = "the server sent a page again"
            if was_requested:
                problem += ", for a cursor or URL that was used before"
            problem += "; it may be ignoring the paging parameter"
            if self._is_guessing and draft.rules.built_in:
                problem += (
                    f". Auto settled on {json.dumps(style_data(draft.rules.built_in))}"
                )
            raise PaginationError(problem)

    def _is_page_again(self, draft: Draft) -> bool:
        page, before = draft.page, draft.before
        if page.digest in (before.page_before, before.first_page):
            return True
        if page.digest in self._pages or page.trust > Trust.POSSIBLE:
            return page.digest in self._pages
        # Rows without a sure key may differ only in a field such as a signed URL.
        is_previous = self.is_previous(draft.request)
        if len(page.keys) > 1 and page.keys == self._previous.keys:
            return draft.is_by_position or is_previous
        return not is_previous and _digest_of(draft.request) in self._requests


def _is_first_again(draft: Draft) -> bool:
    """Return whether a page is the first one again, which may have had another size."""
    page, before = draft.page, draft.before
    if before.row_before and before.row_before in page.row_digests():
        return True
    # Format 1 of the checkpoints knew rows by their keys only if those were named `id`.
    return bool(page.rows) and before.page_before in (page.digest, page.content_digest)
