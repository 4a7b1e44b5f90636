"""The style `auto`, for an operation that looks paged but whose spec does not say how."""

from dataclasses import replace

from clientsmith import ir
from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.replies import stands_for_a_list
from clientsmith.analyze.pagination.signs import Signs
from clientsmith.analyze.pagination.slots import Slot
from clientsmith.ir import Scalar
from clientsmith_runtime import paging
from clientsmith_runtime.paging.styles import BuiltIn


def auto(
    signs: Signs,
    evidence: str,
    params: list[str],
    otherwise: BuiltIn | None = None,
) -> ir.Pagination:
    """Return `auto` with all that the spec shows, and with what it leaves open."""
    items, item, doubt = likely_items(signs)
    style = paging.Auto(
        items=items.path if items else "",
        params=params or None,
        size_param=signs.size.parameter if signs.size else None,
        otherwise=as_fallback(otherwise) if otherwise else None,
        **signs.facts(),
    )
    evidence = f"{evidence}; {doubt}" if doubt else evidence
    return ir.Pagination(style, item, evidence, left_open(style))


def left_open(style: BuiltIn) -> str:
    """Return what a style leaves to the first response, which only `auto` does."""
    if not isinstance(style, paging.Auto):
        return ""
    way = "how to ask for the next page"
    if style.otherwise:
        way = "whether the reply points to the next page"
    return way if style.items else f"where the items are, and {way}"


def likely_items(signs: Signs) -> tuple[Slot | None, ir.Type, str]:
    """Return the list of items if it is clear, their type, and else what is unclear."""
    slots = signs.slots
    if slots.content and stands_for_a_list(signs):
        record = ir.union(slots.outputs[0].options)
        return None, record, "the spec declares one record for a listing"
    item = ir.union([slot.item or Scalar.ANY for slot in signs.candidates])
    if signs.items:
        return signs.items, item, ""
    if rivals := [str(slot.path) for slot in signs.candidates[:4]]:
        return None, item, f"the items could be {' or '.join(rivals)}"
    return None, Scalar.ANY, "the reply declares no list of items"


def cursor_parameters(signs: Signs) -> list[str]:
    """Return the parameters that could take a cursor, without the deprecated ones."""
    found = [
        slot
        for slot in signs.inputs
        if words.is_token_input(slot) and not words.is_backward(slot)
    ]
    return [slot.parameter for slot in [s for s in found if not s.deprecated] or found]


def as_fallback(style: BuiltIn) -> BuiltIn:
    """Return a style without the items and signals, which the style around it reads."""
    return replace(style, items="$", total=None, has_more=None, is_last=None)
