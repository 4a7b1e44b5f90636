"""Choosing how many pages to prefetch, by how well that has gone so far."""

# A server that has refused requests at once is tried with one more after so many pages.
_PAGES_UNTIL_RAISED = 100


class Window:
    """The number of requests to have ahead of a walk, which is at most `most`."""

    def __init__(self, most: int) -> None:
        self.size = 1
        self._most = self._ceiling = most
        self._good_pages = 0
        self._has_closed = False

    def widen(self, is_end_known: bool) -> None:
        """Allow one more request, so that no more are wasted than have been of use.

        If the end is known, nothing is wasted there, so a new window opens fully.
        """
        self._good_pages += 1
        if self._good_pages % _PAGES_UNTIL_RAISED == 0:
            self._ceiling = min(self._ceiling + 1, self._most)
        opens_fully = is_end_known and not self._has_closed
        self.size = self._ceiling if opens_fully else min(self.size + 1, self._ceiling)

    def close(self) -> None:
        """Start again with one request, after a page that did not go as foreseen."""
        self.size, self._has_closed = 1, True

    def lower_ceiling(self, at_once: int) -> None:
        """Keep well below a number of requests at once, as one of them was of no use."""
        self._ceiling = min(self._ceiling, max(at_once // 2, 1))
        self._good_pages = 0
