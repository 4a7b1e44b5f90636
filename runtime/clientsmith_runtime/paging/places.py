"""Finding a checkpoint's place again in a page whose rows may have moved."""

from collections.abc import Sequence
from itertools import pairwise

from .draft import Draft
from .identity import Trust

_MOVED = "rows have moved since the checkpoint"


def find_place(draft: Draft) -> tuple[int, str | None]:
    """Return how many rows to skip, and what to warn of, on a partly delivered page.

    If the number exceeds the page, the rest of those rows are on the next.
    """
    before, page = draft.before, draft.page
    skip, last_rows = before.skip, list(before.last_rows)
    if not last_rows or page.row_digests(skip - 1, skip) == last_rows[-1:]:
        return skip, None
    digests = page.row_digests()
    if found := _find_last_rows(last_rows, digests):
        place, is_in_order = found
        if not is_in_order:
            return place, f"{_MOVED}, so the pager may repeat some"
        # The page may just be shorter than it was, and a cursor's rows do not shift.
        is_harmless = place == skip or not draft.is_by_position
        return place, None if is_harmless else f"{_MOVED}; the pager found its place"
    start: int | None = 0
    if before.marks:
        start = digests.index(before.marks[0]) if before.marks[0] in digests else None
    if start is not None and 0 < draft.count < start + skip:
        return start + skip, f"{_MOVED}, towards the end" if start else None
    if page.trust is Trust.NONE and draft.count:
        return skip, (
            "rows without a key have changed since the checkpoint, so the pager goes on"
            " by counting; set the style's `key` if they have one"
        )
    return 0, "the last item read has left its page, so rows may be missed or repeated"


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
