"""Which of a response's lists holds the rows, where no style says."""

from collections.abc import Callable
from typing import Any

from ..schema.json_data import KeyPath
from . import vocabulary as words
from .envelope import Field, body_fields
from .vocabulary import is_named, stems_of

# "members" is a usual name for the rows, but also for people who are listed beside them.
_USUAL = f"(?!members?$)({words.USUAL_LISTS})"
_PAGE_FIELDS = f"{words.TOTALS}|{words.HAS_MORE}|{words.TOKENS_OUT}|next.*|meta|pag.*"


def find_item_lists(body: Any, noun: frozenset[str]) -> list[KeyPath]:
    """Return the place of the rows, or several places if they fit equally well.

    `noun` has the stems of what the call lists.
    """

    def is_noun(field: Field) -> bool:
        return bool(stems := stems_of(field.name)) and stems <= noun

    def is_likely(field: Field) -> bool:
        return is_noun(field) or is_named(field.name, words.USUAL_LISTS)

    def holds_records(field: Field) -> bool:
        return not field.value or isinstance(field.value[0], dict)

    fields = list(body_fields(body))
    lists = [
        field
        for field in fields
        if isinstance(field.value, list)
        and (is_noun(field) or not _is_beside_the_rows(field))
    ]
    # Some servers write a list of one row as that row, and an empty one as null.
    places = [f for f in fields if is_likely(f) and isinstance(f.value, dict | None)]
    if not any(map(is_likely, lists)):
        if empty := next((f for f in places if f.value is None), None):
            return [empty.path]
        if row := next((f for f in places if "id" in (f.value or ())), None):
            return [row.path]
        names = [field.name for field in fields if not field.parent]
        # The only row may have lists of its own, such as tags.
        if "id" in names and not any(is_named(name, _PAGE_FIELDS) for name in names):
            return ["$"]
    preferences: list[Callable[[Field], bool]] = [
        is_noun,
        lambda field: not field.parent or words.is_envelope(field.parent),
        lambda field: is_named(field.name, _USUAL),
        holds_records,
    ]
    for is_preferred in preferences:
        lists = list(filter(is_preferred, lists)) or lists
    if lists:
        has_rows = any(field.value for field in lists)
        return [field.path for field in (lists if has_rows else lists[:1])]
    return [places[0].path] if places and "id" not in body else ["$"]


def _is_beside_the_rows(field: Field) -> bool:
    return any(is_named(name, words.SIDE_LISTS) for name in (field.parent, field.name))
