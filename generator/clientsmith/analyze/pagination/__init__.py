"""How an operation pages: as the user says, else as its spec says, else as it looks."""

import json
from dataclasses import replace
from typing import Any

from clientsmith import ir
from clientsmith.analyze.pagination.checks import check_paths, misspellings
from clientsmith.analyze.pagination.effects import changes_data, is_named_as_write
from clientsmith.analyze.pagination.extensions import READERS
from clientsmith.analyze.pagination.inference import Inference, Unclear
from clientsmith.analyze.pagination.items import item_candidates
from clientsmith.analyze.pagination.next_method import with_method
from clientsmith.analyze.pagination.reasons import looks_paged, why_unpaged
from clientsmith.analyze.pagination.remarks import with_remarks
from clientsmith.analyze.pagination.signs import Signs
from clientsmith.analyze.pagination.slots import Slots
from clientsmith.analyze.pagination.unsettled import left_open, likely_items
from clientsmith.diagnostics import Diagnostics, Flaw, InputError
from clientsmith.spec import Document, child
from clientsmith_runtime import paging
from clientsmith_runtime.paging.style_data import style_data, style_from
from clientsmith_runtime.paging.styles import BuiltIn

OWN_EXTENSION = "x-clientsmith-pagination"
UNCLEAR = Flaw(
    "pagination-unclear",
    "Check the vendor's manual, and write the style or false. Put it on the operation"
    " with an overlay, or under `pagination` in clientsmith.yaml.",
)
MISSPELLED = Flaw("pagination-name", "Correct the name, or declare it in the spec.")
UNUSABLE = Flaw(
    "pagination-invalid",
    "Correct the extension, or write a style under `pagination` in clientsmith.yaml.",
)

Outcome = ir.Pagination | ir.Unpaged | None
_CONFIGURATION = "the configuration"


def pagination_of(
    operation: ir.Operation,
    pointer: str,
    document: Document,
    definitions: ir.Definitions,
    diagnostics: Diagnostics,
    configured: Any = None,
) -> Outcome:
    """Return how an operation pages, or why it does not although it looks paged.

    `configured` is the user's own word: a style as data, or False for none.
    """
    slots, spec = Slots(operation, definitions), document.at(pointer)
    source, given = _declaration(spec, document, configured)
    if source is None:
        found = inferred(slots)
        if isinstance(found, ir.Unpaged) and found.hint:
            # A pasted style is taken as it is, so it must be complete.
            found = replace(
                found, hint=_completed(found.hint, slots, document, pointer)
            )
        if isinstance(found, Unclear):
            _warn(UNCLEAR, pointer, operation, found, diagnostics)
        if isinstance(found, ir.Pagination):
            return replace(
                found, style=_completed(found.style, slots, document, pointer)
            )
        return found
    style = None
    try:
        style = _declared(source, given, slots)
        if isinstance(style, ir.Unpaged):
            return style
        check_paths(style, slots)
        if source in READERS:
            style = _completed(style, slots, document, pointer)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if source == _CONFIGURATION and style is None:
            raise InputError(f"{operation.key}: {error}") from None
        problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        refusal = ir.Unpaged(f"{source} cannot be used: {problem}")
        at = pointer if source == _CONFIGURATION else child(pointer, source)
        _warn(UNUSABLE, at, operation, refusal, diagnostics)
        return refusal
    for problem in misspellings(style, slots):
        diagnostics.warn(MISSPELLED, pointer, f"{operation.key} pages by {problem}")
    item = slots.item_at(style.items) if style.items else likely_items(Signs(slots))[1]
    return ir.Pagination(style, item, source, left_open(style))


def inferred(slots: Slots) -> Outcome:
    """Return the pagination that an operation seems to have, or why it has none."""
    method = slots.operation.method
    if not changes_data(slots.operation):
        return Inference(slots).result() or why_unpaged(slots)
    if not looks_paged(slots):
        return None
    if method not in ("GET", "POST", "QUERY"):
        return ir.Unpaged(f"a {method} changes data")
    if is_named_as_write(slots.operation):
        return ir.Unpaged("its name or summary says that it changes data")
    found = Inference(slots).result()
    has_list = isinstance(found, ir.Pagination) and found.style.items
    return ir.Unpaged(
        "it may change data, as the spec does not show that it only reads",
        found.style if isinstance(found, ir.Pagination) and has_list else None,
    )


def hint_line(style: dict[str, Any]) -> str:
    """Return the line of YAML that gives an operation a style, written as data."""
    return f"{OWN_EXTENSION}: {json.dumps(style, ensure_ascii=False)}"


def _declaration(
    spec: dict[str, Any], document: Document, configured: Any
) -> tuple[str | None, Any]:
    """Return the first source that states the pagination, and what it states."""
    if configured is not None:
        return _CONFIGURATION, configured
    for key in (OWN_EXTENSION, *READERS):
        given = document.data.get(key) if spec.get(key) is True else spec.get(key)
        if given is not None:
            return key, given
    return None, None


def _declared(source: str, given: Any, slots: Slots) -> BuiltIn | ir.Unpaged:
    method = slots.operation.method
    if given is False:
        return ir.Unpaged(f"{source} switches it off")
    if source not in READERS:
        if method in ("PUT", "PATCH", "DELETE"):
            raise ValueError(f"a {method} changes data, so it cannot be paged")
        return style_from(given)
    if changes_data(slots.operation, is_declared_paged=True):
        return ir.Unpaged(f"it has {source}, but seems to change data")
    data = READERS[source](given, slots)
    if data is None:
        return ir.Unpaged(f"{source} says that all the items come at once")
    if not data.get("items"):
        candidates = item_candidates(slots)
        if len(candidates) != 1:
            raise ValueError("it does not say where the items are")
        data["items"] = candidates[0].path
    return style_from(data)


def _completed(
    style: BuiltIn, slots: Slots, document: Document, pointer: str
) -> BuiltIn:
    """Return a style with what the rest of the spec adds to it."""
    if isinstance(style, paging.NextUrl):
        return with_method(style, slots, document, pointer)
    return with_remarks(style, slots, document, pointer)


def _warn(
    flaw: Flaw,
    pointer: str,
    operation: ir.Operation,
    unpaged: ir.Unpaged,
    diagnostics: Diagnostics,
) -> None:
    hint = f"\n    {hint_line(style_data(unpaged.hint))}" if unpaged.hint else ""
    message = f"{operation.key} has no paginate: {unpaged.reason}{hint}"
    diagnostics.warn(flaw, pointer, message)
