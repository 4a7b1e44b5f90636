"""Why an operation that looks paged has no pagination."""

from clientsmith import ir
from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.slots import Slot, Slots


def why_unpaged(slots: Slots) -> ir.Unpaged | None:
    """Return why no style fits a read, or None if nothing in it looks like paging."""
    if position := next(filter(words.is_position, slots.inputs), None):
        problem = (
            "its type, its description and the reply do not show it to choose a page"
        )
        return ir.Unpaged(f"{position.parameter} is named for paging, but {problem}")
    if pointer := next(filter(_is_pointer, slots.outputs[1:]), None):
        problem = "no list of items and no parameter plainly go with it"
        return ir.Unpaged(f"the reply has {pointer.path}, but {problem}")
    size = next(filter(words.is_size, slots.inputs), None)
    if size and any(slot.item for slot in slots.outputs):
        problem = "nothing in the spec asks for a later page"
        return ir.Unpaged(f"{size.parameter} limits the items, but {problem}")
    return None


def looks_paged(slots: Slots) -> bool:
    """Return whether a parameter, or a field at the top of the reply, is one for paging."""
    body = slots.content.type if slots.content else ir.Scalar.ANY
    return any(map(words.is_position, slots.inputs)) or any(
        map(_is_pointer, slots.fields(body, depth=1))
    )


def _is_pointer(slot: Slot) -> bool:
    if slot.location == "header" and slot.named("link"):
        return True
    is_next = words.is_next(slot) and (
        words.is_url(slot) or words.is_token_output(slot)
    )
    return (is_next or words.is_has_more(slot)) and words.in_envelope(slot)
