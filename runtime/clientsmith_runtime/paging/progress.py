"""Judging a walk's progress by its rows: which are new, and which came before."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from .checkpoints import Position, digest
from .identity import KeyedRows, Trust
from .protocol import Next

LAST_ROWS_KEPT = 8
"""How many of the last rows a checkpoint knows, in case that some are deleted."""
_MAX_RECENT_DIGESTS = 1000
_KEYS_PER_GENERATION = 4000
_KEY_HINT = "If different rows share a key, set the style's `key`"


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


@dataclass(frozen=True)
class Overlap:
    """The rows of a page that were delivered before."""

    skip: int = 0
    """How many first rows to leave out. If it exceeds the page, the next has the rest."""
    problem: str | None = None
    """What to warn of."""


def request_digest(request: Next) -> str:
    """Return a digest of the place that a request asks for."""
    return digest([request.values, request.url])


class Progress:
    """The recent pages, rows and requests of a walk, in bounded memory."""

    def __init__(self) -> None:
        self._requests, self._pages = _LoopDetector(), _LoopDetector()
        self._keys: set[Any] = set()
        self._older_keys: set[Any] = set()
        self._previous = KeyedRows([])
        self._previous_request = ""

    def remember(self, request: Next, page: KeyedRows) -> None:
        """Record a page whose rows have been delivered."""
        self._previous_request = request_digest(request)
        self._requests.add(self._previous_request)
        if page.rows:
            self._previous = page
            self._pages.add(page.digest)
        if page.trust > Trust.POSSIBLE:
            if len(self._keys) > _KEYS_PER_GENERATION:
                self._keys, self._older_keys = set(), self._keys
            self._keys.update(page.keys)

    def is_same_request(self, request: Next) -> bool:
        """Return whether a request is the previous one again."""
        return request_digest(request) == self._previous_request

    def was_requested(self, request: Next) -> bool:
        """Return whether a request was made before."""
        return request_digest(request) in self._requests

    def is_page_again(
        self, position: Position, page: KeyedRows, is_counting: bool
    ) -> bool:
        """Return whether the whole page has come before."""
        known = (position.page_before, position.first_page)
        if not page.rows or not position.request:
            return False
        if page.digest in known or page.digest in self._pages:
            return True
        if page.trust > Trust.POSSIBLE:
            return False
        # Rows without a sure key may differ only in a field such as a signed URL.
        is_same = self.is_same_request(position.request)
        if len(page.keys) > 1 and page.keys == self._previous.keys:
            return is_counting or is_same
        return not is_same and self.was_requested(position.request)

    def has_only_known_keys(self, page: KeyedRows) -> bool:
        """Return whether each row has the key of a recent one."""
        is_keyed = page.trust > Trust.POSSIBLE
        return is_keyed and all(map(self._is_known, page.keys))

    def _is_known(self, key: Any) -> bool:
        return key in self._keys or key in self._older_keys

    def find_overlap(
        self, position: Position, page: KeyedRows, is_by_position: bool
    ) -> Overlap:
        """Find the rows that come again on a page of which none was delivered yet.

        Only first rows that are surely the same are left out. Others are warned of.
        """
        cause = (
            "either rows were added meanwhile, or the style is wrong, as in where it"
            " starts to count. If the server hides rows, set the offset's `step`"
            if is_by_position
            else _KEY_HINT
        )
        problem = f"a page overlaps the one before, so rows repeat; {cause}"
        if page.trust <= Trust.POSSIBLE:
            is_shifted = is_by_position and self._starts_with_previous_end(page)
            return Overlap(0, problem if is_shifted else None)
        if not self._previous.rows:
            return _overlap_after_resume(position, page, problem)
        keys = page.keys
        if self._keys.isdisjoint(keys) and self._older_keys.isdisjoint(keys):
            return Overlap()
        skip = self._count_same_first_rows(page)
        if any(map(self._is_known, keys[skip:])):
            return Overlap(skip, f"rows come again on a later page. {_KEY_HINT}")
        # A pointer that includes its own row loses nothing.
        if not is_by_position and keys[:skip] == self._previous.keys[-skip:]:
            return Overlap(skip)
        left_out = "a page overlaps the one before, and the repeats were left out"
        return Overlap(skip, f"{left_out}; {cause}")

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
        if len(old) < 2 or not new or old.count(new[0]) != 1 or new.count(new[0]) != 1:
            return False
        end = old[old.index(new[0]) :]
        return end == new[: len(end)]


def _overlap_after_resume(position: Position, page: KeyedRows, problem: str) -> Overlap:
    digests = page.row_digests(0, LAST_ROWS_KEPT) if position.last_rows else []
    known = [each in position.last_rows for each in digests]
    if page.trust is Trust.STATED:
        return Overlap([*known, False].index(False))
    return Overlap(0, problem if any(known) else None)


def find_place(position: Position, page: KeyedRows, is_by_position: bool) -> Overlap:
    """Find where to go on in a page of which `position.skip` rows were delivered."""
    skip, last_rows, count = position.skip, position.last_rows, len(page.rows)
    if not last_rows or page.row_digests(skip - 1, skip) == list(last_rows[-1:]):
        return Overlap(skip)
    digests = page.row_digests()
    moved = "rows have moved since the checkpoint"
    if found := _find_last_rows(last_rows, digests):
        found_skip, is_in_order = found
        # A page may also just be shorter than it was.
        if found_skip == skip or (is_in_order and not is_by_position):
            return Overlap(found_skip)
        result = "goes on after the last row read" if is_in_order else "may repeat some"
        return Overlap(found_skip, f"{moved}; the pager {result}")
    first = position.marks[0] if position.marks else None
    start = digests.index(first) if first in digests else None if first else 0
    if start is not None and count and start + skip > count:
        return Overlap(start + skip, f"{moved}, towards the end" if start else None)
    if page.trust is Trust.NONE and count:
        return Overlap(
            skip,
            "rows without a key have changed since the checkpoint, so the pager goes on"
            " by counting; set the style's `key` if they have one",
        )
    return Overlap(
        0, "the last item read has left its page, so rows may be missed or come again"
    )


def _find_last_rows(
    last_rows: Sequence[str], digests: list[str]
) -> tuple[int, bool] | None:
    """Return how many rows to skip, and whether the last rows are still side by side."""
    indexes = {each: index for index, each in enumerate(digests)}
    found = [(indexes[row], n) for n, row in enumerate(last_rows, 1) if row in indexes]
    if not found:
        return None
    for (index, _), (following, _) in pairwise(found):
        if following != index + 1:
            # A row that has moved on is no guide, as unread rows may lie before it.
            return index + 1, False
    index, number = found[-1]
    # If they end the page, the rest of them are on the next.
    rest = len(last_rows) - number if index + 1 == len(digests) else 0
    return index + 1 + rest, True
