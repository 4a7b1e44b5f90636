"""The signs of pagination in one operation, from which a style is then chosen."""

import re
from collections.abc import Callable
from typing import Any

from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.items import item_candidates
from clientsmith.analyze.pagination.slots import Slot, Slots
from clientsmith.analyze.pagination.subject import Subject
from clientsmith_runtime.paging.vocabulary import OFFSETS


class Signs:
    """The parameters and the places in the reply that speak of pages."""

    def __init__(self, slots: Slots) -> None:
        self.slots, self.subject = slots, Subject(slots.operation)
        self.inputs = sorted(slots.inputs, key=lambda slot: slot.deprecated)
        self.candidates = item_candidates(slots)
        self.items = self.candidates[0] if len(self.candidates) == 1 else None
        home = self.items.keys[:-1] if self.items else ()
        # Not every nested object speaks of the page: an owner may have a total too.
        self.outputs = [
            slot
            for slot in slots.outputs[1:]
            if slot.keys[:-1] == home or words.in_envelope(slot)
        ]
        self.size = self.input(words.is_size)
        self.token = self.input(
            lambda s: words.is_token_input(s) and not words.is_backward(s)
        )
        self.counter, self.counts_rows = self._counter()
        if not self.output(words.is_next):
            retired = self.counter if self.counter and self.counter.deprecated else None
            for taker in filter(None, [self.token, retired]):
                self.outputs += words.headers_told_of(taker)

    def input(self, test: Callable[[Slot], bool]) -> Slot | None:
        """Return the first parameter that passes a test. Deprecated ones come last."""
        return next(filter(test, self.inputs), None)

    def output(self, test: Callable[[Slot], bool]) -> Slot | None:
        """Return the first place in the reply that passes a test."""
        return next(filter(test, self.outputs), None)

    def _counter(self) -> tuple[Slot | None, bool]:
        """Return the offset or the page number, and whether it is the offset."""
        offset = self.input(lambda slot: words.is_offset(slot, self.size is not None))
        page = self.input(words.is_page_number)
        if offset and not (page and (offset.deprecated or not offset.is_number)):
            return offset, True
        if page or self.output(words.is_next) or not self.output(words.is_total):
            return page, False
        # A total speaks for an offset as a size does.
        return self.input(lambda s: s.named(OFFSETS) and words.is_offset(s, True)), True

    def facts(self) -> dict[str, Any]:
        """Return the paths of the total and the flags, by their names in a style."""
        tests = {
            "total": words.is_total,
            "has_more": words.is_has_more,
            "is_last": words.is_last_flag,
        }
        found = {name: self.output(test) for name, test in tests.items()}
        if self.items and not found["total"]:
            own = re.escape(self.items.word.replace("_", ""))
            found["total"] = self.output(
                lambda s: s.is_number and s.named(f"total{own}(count)?")
            )
        return {name: slot.path for name, slot in found.items() if slot}

    def backward_bound(self, forward: Slot | None) -> str | None:
        """Return the parameter that asks for earlier pages, as `forward` for later."""
        found = self.input(lambda slot: words.is_backward_bound(slot, forward))
        return found.parameter if found else None
