"""How an operation pages: as the user says, else as its spec says, else as it looks."""

import json
from collections.abc import Iterator
from typing import Any

from clientsmith import ir
from clientsmith.analyze.pagination.effects import changes_data
from clientsmith.analyze.pagination.extensions import READERS
from clientsmith.analyze.pagination.inference import Finding, Inference
from clientsmith.analyze.pagination.slots import Slots
from clientsmith.diagnostics import Diagnostics, Flaw, InputError
from clientsmith.spec import Document, child
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.paging.style_data import style_data, style_from
from clientsmith_runtime.paging.styles import BuiltIn

OWN_EXTENSION = "x-clientsmith-pagination"
UNCLEAR = Flaw(
    "pagination-unclear",
    "Check the style shown and fill in any null, or write false. Put it on the operation"
    " with an overlay, or under `pagination` in clientsmith.yaml.",
)
MISSPELLED = Flaw("pagination-name", "Correct the name, or declare it in the spec.")
UNUSABLE = Flaw("pagination-invalid", "Correct the extension.")


def pagination_of(
    operation: ir.Operation,
    pointer: str,
    document: Document,
    definitions: ir.Definitions,
    diagnostics: Diagnostics,
    configured: Any = None,
) -> ir.Pagination | None:
    """`configured` is the user's own word: a style as data, or False for none."""
    slots = Slots(operation, definitions)
    if configured is None:
        found = _from_spec(slots, pointer, document, diagnostics)
    else:
        try:
            found = _own(configured, operation, "the configuration")
        except ValueError as error:
            raise InputError(f"{operation.key}: {error}") from None
    if found and not found.style:
        line = f"{OWN_EXTENSION}: {json.dumps(found.guess, ensure_ascii=False)}"
        diagnostics.warn(
            UNCLEAR,
            pointer,
            f"{operation.key} has no paginate: {found.evidence}\n    {line}",
        )
    if not found or not found.style:
        return None
    for problem in _misspellings(found.style, slots):
        diagnostics.warn(MISSPELLED, pointer, f"{operation.key} pages by {problem}")
    return ir.Pagination(found.style, slots.item_at(found.style.items), found.evidence)


def _misspellings(style: BuiltIn, slots: Slots) -> Iterator[str]:
    """A name that is like no other may just be missing from the spec."""
    inputs = [slot.parameter for slot in slots.inputs]
    outputs = [str(slot.path) for slot in slots.outputs]
    for key, name in style_data(style).items():
        known = inputs if key.endswith("param") else outputs
        if key in ("style", "id", "rel", "method") or not isinstance(name, str):
            continue
        if name not in known and (hint := did_you_mean(name, known, cutoff=0.85)):
            yield f"{name!r}, which it does not have{hint}"


def _own(given: Any, operation: ir.Operation, source: str) -> Finding | None:
    if given is False:
        return None
    if operation.method in ("PUT", "PATCH", "DELETE"):
        raise ValueError(f"a {operation.method} changes data, so it cannot be paged")
    return Finding(style_from(given), source)


def _from_spec(
    slots: Slots, pointer: str, document: Document, diagnostics: Diagnostics
) -> Finding | None:
    operation, spec = slots.operation, document.at(pointer)
    for key in (OWN_EXTENSION, *READERS):
        given = document.data.get(key) if spec.get(key) is True else spec.get(key)
        if given is None:
            continue
        try:
            if key == OWN_EXTENSION or given is False:
                return _own(given, operation, key)
            if changes_data(operation, is_declared_paged=True):
                return None
            data = READERS[key](given, slots)
            if data is None:
                return None
            items = data.get("items") or Inference(slots).items_path()
            return Finding(style_from(data | {"items": items}), key)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            problem = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
            diagnostics.warn(
                UNUSABLE,
                child(pointer, key),
                f"{operation.key} has no paginate: {problem}",
            )
            return None
    return inferred(slots)


def inferred(slots: Slots) -> Finding | None:
    """Return the pagination that an operation seems to have, unless it changes data."""
    return None if changes_data(slots.operation) else Inference(slots).finding()
