"""Finding the pager's place again in a page whose rows may have moved."""

from collections.abc import Sequence
from itertools import pairwise

from .draft import Draft
from .identity import is_same_row

_MOVED = "rows have moved since the checkpoint"


def find_place(draft: Draft, skip: int) -> tuple[int, str | None]:
    """Return how many rows to skip, and what to warn of, where `skip` were delivered.

    If the number exceeds the page, the rest of those rows are on the next.
    """
    before, page = draft.before, draft.keyed
    last_rows = before.last_rows
    if not last_rows or _index_of(last_rows[-1], page.marks(skip - 1, skip)) == 0:
        return skip, None
    marks = page.marks()
    if found := _find_last_rows(last_rows, marks):
        place, is_in_order = found
        if not is_in_order:
            return place, f"{_MOVED}, so the pager may repeat some"
        # The page may just be shorter than it was, and a cursor's rows do not shift.
        is_harmless = place == skip or not draft.is_by_position
        return place, None if is_harmless else f"{_MOVED}; the pager found its place"
    start = _index_of(before.marks[0], marks) if before.marks else 0
    if start is not None and 0 < draft.count < start + skip:
        return start + skip, f"{_MOVED}, towards the end" if start else None
    if draft.count and not page.has_sure_keys:
        return skip, (
            "rows without a key have changed since the checkpoint, so the pager goes on"
            " by counting; set the style's `key` if they have one"
        )
    return 0, "the last item read has left its page, so rows may be missed or repeated"


def _index_of(mark: str, marks: Sequence[str]) -> int | None:
    return next((i for i, each in enumerate(marks) if is_same_row(mark, each)), None)


def _find_last_rows(
    last_rows: Sequence[str], marks: list[str]
) -> tuple[int, bool] | None:
    """Return how many rows to skip, and whether the last rows are still side by side."""
    # Several rows may share a doubtful key, so the content is tried first.
    for part in (0, -1):
        indexes = {each.split(":")[part]: index for index, each in enumerate(marks)}
        wanted = enumerate((row.split(":")[part] for row in last_rows), 1)
        if found := [(indexes[row], n) for n, row in wanted if row in indexes]:
            break
    else:
        return None
    for (index, _), (following, _) in pairwise(found):
        if following != index + 1:
            # A row that has moved on is no guide, as unread rows may lie before it.
            return index + 1, False
    index, number = found[-1]
    # If they end the page, the rest of them are on the next.
    rest = len(last_rows) - number if index + 1 == len(marks) else 0
    return index + 1 + rest, True
