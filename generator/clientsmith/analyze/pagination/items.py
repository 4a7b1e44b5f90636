"""Which of a reply's lists holds the items."""

import re
from collections.abc import Callable

from clientsmith import names
from clientsmith.analyze.pagination.slots import Slot, Slots
from clientsmith.analyze.pagination.vocabulary import in_envelope
from clientsmith.ir import Operation, Scalar

_USUAL = (
    "data|items?|results?|values?|records|entries|elements|contents?|objects|rows|hits"
    "|list|resources|edges|nodes|docs|collection|members?"
)
# Lists that come beside the items.
_ASIDES = (
    ".*(error|warning|failure|failed|unreachable|unprocessed|facet|aggregation|link)s?"
    "|.*errors.*|unreachable.*|failed.*|included?|includes|sorts?|filters?|schemas"
    "|meta(data)?|columns?|headers|notices|suggestions|expand|related.*"
)
_FILLERS = {"list", "summary", "info", "detail", "set", "array"}


def item_candidates(slots: Slots) -> list[Slot]:
    """One if it is clear; else those that it could be."""
    arrays = [s for s in slots.outputs if s.item and s.location == "body"]
    untyped = (s for s in slots.outputs[1:] if s.options == (Scalar.ANY,))
    arrays = arrays or [s for s in untyped if s.named("items|results|records|entries")]
    if arrays and not arrays[0].keys:
        return arrays[:1]
    subject = _subject(slots.operation)

    def is_subject(slot: Slot) -> bool:
        own = set(map(_stem, slot.word.split("_"))) - _FILLERS
        return bool(own) and own <= subject

    def is_likely(slot: Slot) -> bool:
        return slot.named(_USUAL) or is_subject(slot)

    arrays = [s for s in arrays if is_subject(s) or not _is_aside(s)]
    shallowest = [s for s in arrays if len(s.keys) == len(arrays[0].keys)]
    arrays = [s for s in shallowest if is_likely(s) or in_envelope(s)]
    preferences: list[Callable[[Slot], bool]] = [
        lambda slot: not slot.deprecated,
        is_likely,
        lambda slot: slots.is_object(slot.item or Scalar.ANY),
    ]
    for is_preferred in preferences:
        arrays = list(filter(is_preferred, arrays)) or arrays
    usual = [s for s in arrays if s.named(_USUAL)]
    return usual if len(usual) == 1 else arrays


def is_detail(items: Slot, slots: Slots) -> bool:
    """Whether a list looks like a field of the one thing that the path names."""
    is_listing = items.named(_USUAL) or re.search("list|search", slots.operation.name)
    return slots.operation.path.endswith("}") and bool(items.keys) and not is_listing


def _subject(operation: Operation) -> set[str]:
    """The words of its name and of the last fixed part of its path."""
    parts = [s for s in re.split("[/#=:.]", operation.path) if s and "{" not in s]
    texts = (operation.name, *parts[-1:])
    return {_stem(word) for text in texts for word in names.words(text)}


def _is_aside(slot: Slot) -> bool:
    return any(re.fullmatch(_ASIDES, k.lower().replace("_", "")) for k in slot.keys)


def _stem(word: str) -> str:
    return re.sub("ies$", "y", word.lower()).removesuffix("s").removesuffix("e")
