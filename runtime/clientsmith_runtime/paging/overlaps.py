"""Finding the rows of a page that came on an earlier one."""

from __future__ import annotations

from typing import Any

from .draft import Draft
from .history import History
from .identity import KeyedRows, Trust, field_of
from .styles import Offset

_OVERLAP = "a page overlaps the one before"
COME_AGAIN = "rows come again on a later page"


def find_overlap(draft: Draft, history: History) -> tuple[int, str | None]:
    """Return how many first rows are surely repeats, and what to warn of."""
    if getattr(draft.rules.built_in, "key", None) is False:
        return 0, None
    page, known = draft.keyed, history.find_known(draft.keyed)
    if not page.has_sure_keys:
        if _starts_inside_previous(draft, history.previous):
            return 0, explain(f"{_OVERLAP}, so rows repeat", draft)
        return 0, explain(COME_AGAIN, draft) if known else None
    if not known:
        return 0, None
    skip = _count_same_first_rows(page, known, history.previous)
    if any(known[skip:]):
        return skip, explain(COME_AGAIN, draft)
    # A pointer that includes its own row loses nothing.
    is_inclusive = page.marks(skip - 1, skip)[0] in draft.before.last_rows[-1:]
    if is_inclusive and not draft.is_by_position:
        return skip, None
    return skip, explain(f"{_OVERLAP}, and the repeats are left out", draft)


def _count_same_first_rows(
    page: KeyedRows, known: list[bool], previous: KeyedRows
) -> int:
    if page.trust is not Trust.STATED:
        # Under an inferred key, a changed row may be a new version or another row.
        rows = dict(zip(previous.keys, previous.rows, strict=False))
        pairs = zip(page.keys, page.rows, strict=True)
        known = [key in rows and rows[key] == row for key, row in pairs]
    return [*known, False].index(False)


def _starts_inside_previous(draft: Draft, previous: KeyedRows) -> bool:
    """Return whether rows without a sure key seem to have shifted by a few places."""
    page = draft.keyed
    if _continues(previous.rows, page.rows):
        return True
    # A field may have changed, but a label alone may be one that comes round.
    has_ids = page.trust is previous.trust is Trust.POSSIBLE and draft.is_by_position
    if not page.keys or not (has_ids or draft.request.may_repeat):
        return False
    return _continues(labelled(previous, previous), labelled(page, previous))


def labelled(page: KeyedRows, model: KeyedRows) -> list[tuple[Any, Any]]:
    """Return each row's key, with the field that tells apart the rows of `model`."""
    labels = (field_of(row, model.label) for row in page.rows)
    return list(zip(page.keys, labels, strict=False))


def _continues(old: list[Any], new: list[Any]) -> bool:
    """Return whether `new` starts inside `old`, and goes on as that does."""
    # Where a page has equal rows of its own, equal rows across pages mean nothing.
    if old.count(new[0]) != 1 or new.count(new[0]) != 1:
        return False
    start = old.index(new[0])
    return all(a == b for a, b in zip(old[start:], new, strict=False))


def explain(problem: str, draft: Draft) -> str:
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
