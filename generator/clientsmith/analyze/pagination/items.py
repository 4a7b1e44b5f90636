"""Which of a reply's lists holds the items."""

import re
from collections.abc import Callable

from clientsmith.analyze.pagination.slots import Slot, Slots
from clientsmith.analyze.pagination.subject import Subject
from clientsmith.analyze.pagination.vocabulary import in_envelope
from clientsmith.ir import Array, Scalar
from clientsmith_runtime.paging.vocabulary import (
    SIDE_LISTS,
    USUAL_LISTS,
    is_named,
    stems_of,
)


def item_candidates(slots: Slots) -> list[Slot]:
    """Return the list of items if it is clear, or else the lists that it could be."""
    arrays = [s for s in slots.outputs if s.item and s.location == "body"]
    untyped = (s for s in slots.outputs[1:] if s.options == (Scalar.ANY,))
    arrays = arrays or [s for s in untyped if s.named("items|results|records|entries")]
    if not arrays or not arrays[0].keys:
        return arrays[:1]
    subject = Subject(slots.operation)

    def is_likely(slot: Slot) -> bool:
        is_own = subject.mentions(slot.name) and not subject.is_owner(slot.name)
        return slot.named(USUAL_LISTS) or is_own

    def holds_records(slot: Slot) -> bool:
        kind = slot.item or Scalar.ANY
        return slots.is_object(kind.item if isinstance(kind, Array) else kind)

    arrays = [s for s in arrays if subject.mentions(s.name) or not _is_aside(s)]
    shallowest = [s for s in arrays if len(s.keys) == len(arrays[0].keys)]
    deeper = [s for s in arrays[len(shallowest) :] if is_likely(s)]
    arrays = [s for s in shallowest if is_likely(s) or in_envelope(s)]
    if arrays and not any(is_likely(s) or _is_counted(s, slots) for s in arrays):
        # Notices or adverts may lie beside the envelope that holds the items.
        arrays += [s for s in deeper if _is_wrapped(s) and holds_records(s)]
    preferences: list[Callable[[Slot], bool]] = [
        lambda slot: not slot.deprecated,
        lambda slot: is_likely(slot) or _is_counted(slot, slots),
        holds_records,
        lambda slot: subject.ends_path(slot.name),
        lambda slot: subject.heads_name(slot.name),
        lambda slot: _is_counted(slot, slots) and not _has_plain_total(slots),
        lambda slot: slot.named(USUAL_LISTS),
        lambda slot: subject.is_kind(slot.name),
    ]
    for is_preferred in preferences:
        if len(arrays) > 1:
            arrays = list(filter(is_preferred, arrays)) or arrays
    if len(arrays) == 1 and _is_doubtful(arrays[0], subject):
        others = [s for s in shallowest if holds_records(s) and s not in arrays]
        return [*others, *arrays]
    return arrays


def _is_wrapped(slot: Slot) -> bool:
    """Return whether a list is inside an object with a usual name, such as `data`."""
    return all(is_named(key, f"{USUAL_LISTS}|response") for key in slot.keys[:-1])


def _is_doubtful(slot: Slot, subject: Subject) -> bool:
    """Whether a list's only claim is a name that is usual, but also a kind of thing."""
    return slot.named("members?") and not subject.mentions(slot.name)


def _is_counted(items: Slot, slots: Slots) -> bool:
    """Whether a total beside a list bears its name, as `total_threads` or `thread_count` does."""
    own = stems_of(items.name)
    return bool(own) and any(
        slot.keys[:-1] == items.keys[:-1]
        and slot.is_number
        and stems_of(slot.name) & {"total", "count"}
        and stems_of(slot.name) - {"total", "count", "number", "of"} == own
        for slot in slots.outputs
    )


def _has_plain_total(slots: Slots) -> bool:
    return any(slot.named("total(count)?") for slot in slots.outputs)


def is_detail(items: Slot, slots: Slots) -> bool:
    """Whether a list looks like a field of the one thing that the path names."""
    name = slots.operation.name
    is_listing = items.named(USUAL_LISTS) or re.search("list|search", name)
    return slots.operation.path.endswith("}") and bool(items.keys) and not is_listing


def _is_aside(slot: Slot) -> bool:
    return any(is_named(key, SIDE_LISTS) for key in slot.keys)
