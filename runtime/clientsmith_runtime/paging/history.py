"""What a walk remembers of its pages, rows and requests, in bounded memory."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import Any

from .checkpoints import digest
from .draft import Draft
from .identity import KeyedRows, content_of
from .protocol import Next, is_same_request

_MAX_RECENT_DIGESTS = 1000
_ROWS_PER_GENERATION = 4000
_PAGES_NEAR_A_CHECKPOINT = 3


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


class History:
    """The recent past of a walk. `resumed_after` has the marks of a checkpoint's rows."""

    def __init__(self, resumed_after: Sequence[str]) -> None:
        self.previous = KeyedRows([])
        """The latest page that had rows."""
        self.first_row: list[Any] = []
        """The walk's first row, in a list that is empty if the walk was resumed."""
        self.empty_pages = 0
        """How many of the latest pages were empty."""
        self.pages_alike = 0
        """How many of the latest pages had the doubtful keys of the one before."""
        self._requests, self._pages = _LoopDetector(), _LoopDetector()
        self._previous_request: Next | None = None
        self._rows: set[Any] = set()
        self._older_rows: set[Any] = set()
        self._resumed_after = set(map(content_of, resumed_after))
        self._page_count = 0

    def add(self, draft: Draft) -> None:
        """Record a page whose rows have all been delivered."""
        page, request = draft.keyed, draft.request
        self._previous_request = request
        self._requests.add(digest([request.values, request.url]))
        self.empty_pages = 0 if page.rows else self.empty_pages + 1
        if page.rows:
            self.pages_alike = self.pages_alike + 1 if self.is_alike(page) else 0
            self.previous = page
            if not draft.before.first_page:
                self.first_row = page.rows[:1]
            self._page_count += 1
            self._pages.add(page.digest)
        if len(self._rows) > _ROWS_PER_GENERATION:
            self._rows, self._older_rows = set(), self._rows
        self._rows.update(page.identities)

    def has_request(self, request: Next) -> bool:
        """Return whether a request was made before."""
        return digest([request.values, request.url]) in self._requests

    def is_previous_request(self, request: Next) -> bool:
        """Return whether a request is the latest one again."""
        previous = self._previous_request
        return previous is not None and is_same_request(request, previous)

    def has_page(self, page: KeyedRows) -> bool:
        """Return whether a whole page came before."""
        return page.digest in self._pages

    def is_alike(self, page: KeyedRows) -> bool:
        """Return whether a page has the previous page's doubtful keys."""
        is_doubtful = bool(page.keys) and not page.has_sure_keys
        return is_doubtful and page.keys == self.previous.keys

    def find_known(self, page: KeyedRows) -> list[bool]:
        """Return whether each row came before, or an empty list if none did."""
        rows, older, identities = self._rows, self._older_rows, page.identities
        known = []
        if not (rows.isdisjoint(identities) and older.isdisjoint(identities)):
            known = [each in rows or each in older for each in identities]
        # Marks cost more than keys, so they are tried only where a shift is likely.
        is_near = self._resumed_after and self._page_count < _PAGES_NEAR_A_CHECKPOINT
        if is_near and identities:
            marks = map(content_of, page.marks())
            pairs = zip(marks, known or [False] * len(identities), strict=True)
            known = [was or mark in self._resumed_after for mark, was in pairs]
        return known if any(known) else []
