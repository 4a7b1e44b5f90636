"""Why an operation that looks paged has no pagination."""

from clientsmith import ir
from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.slots import Slot, Slots

_BOUNDS = "(ending)?before(id)?|after|(until|from|min|last)id|(older|newer)than"


def why_unpaged(slots: Slots) -> ir.Unpaged | None:
    """Return why no style fits a read, or None if nothing in it looks like paging."""
    position = next(filter(words.is_position, slots.inputs), None)
    pointer = next(filter(_is_pointer, slots.outputs[1:]), None)
    size = next(filter(words.is_size, slots.inputs), None)
    has_list = any(slot.item for slot in slots.outputs)
    bound = next((slot for slot in slots.inputs if slot.named(_BOUNDS)), None)
    if bound and has_list and (size or pointer):
        sign = f"{bound.parameter} may take a value of the last item"
        return ir.Unpaged(f"{sign}, but the spec does not say which, or in what order")
    if position:
        sign = f"{position.parameter} is named like a paging parameter"
        return ir.Unpaged(f"{sign}, but is not declared as a count or a cursor")
    if pointer:
        lack = "no parameter asks for more" if has_list else "it has no list of items"
        return ir.Unpaged(f"the reply has {pointer.path}, but {lack}")
    if size and has_list:
        sign = f"{size.parameter} limits the items"
        return ir.Unpaged(f"{sign}, but no parameter asks for more")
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
    if not words.in_envelope(slot):
        return False
    return words.is_has_more(slot) or (
        words.is_next(slot) and (words.is_url(slot) or words.is_token_output(slot))
    )
