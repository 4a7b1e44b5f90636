"""Finding each model's pinned names, though the spec has changed around it.

A union's variants are labelled for what tells them apart, so their locations change
when the union gains a member, or is reordered, or first becomes a union.
"""

import operator
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from clientsmith import ir
from clientsmith.manifest import Manifest, is_positional, shape, site
from clientsmith.models.places import Draft


def relocated(
    definitions: ir.Definitions, drafts: Mapping[str, Draft], pins: Manifest
) -> Manifest:
    """`pins`, by the locations that the models have now."""
    if not pins.models:
        return pins
    matcher = _Matcher(definitions, drafts, pins.models)
    levels: dict[int, list[str]] = {}
    for location in drafts:
        levels.setdefault(site(location).count(" > "), []).append(location)
    for depth in sorted(levels):
        matcher.match(levels[depth])
    return replace(
        pins, models={new: pins.models[old] for new, old in matcher.former.items()}
    )


class _Matcher:
    def __init__(
        self,
        definitions: ir.Definitions,
        drafts: Mapping[str, Draft],
        pinned: Mapping[str, Any],
    ) -> None:
        self._definitions, self._drafts = definitions, drafts
        self._free = dict(pinned)
        self._by_site: dict[str, list[str]] = {}
        for location in pinned:
            self._by_site.setdefault(site(location), []).append(location)
        self.former: dict[str, str] = {}

    def match(self, locations: list[str]) -> None:
        """Pair the models of one depth: the certain first, then the most alike."""
        expected = {location: self._expected(location) for location in locations}
        for new, old in expected.items():
            if old and self._is_certain(new, old):
                self._pair(new, old)
        rivals = [
            (likeness, new, old)
            for new in locations
            if new not in self.former
            for old in self._by_site.get(site(expected[new] or new), ())
            if old in self._free
            and (likeness := self._likeness(new, old, expected[new] or ""))[1]
        ]
        for _, new, old in sorted(rivals, reverse=True):
            self._pair(new, old)
        for new, old in expected.items():
            for candidate in (old, *self._drafts[new].also_at):
                self._pair(new, candidate)

    def _expected(self, location: str) -> str | None:
        """Where it was, if it has only moved with the class that holds it."""
        parent = self._drafts[location].place.parent
        if parent in self.former and parent and location.startswith(parent):
            return self.former[parent] + location.removeprefix(parent)
        if parent and self._definitions[parent].alias is None:
            return None
        return location

    def _is_certain(self, new: str, old: str) -> bool:
        if old not in self._free or self._drafts[new].is_named:
            return old in self._free
        if bool(self._definitions[new].fields) != ("fields" in self._free[old]):
            return False  # a class has become a union, or the reverse
        return not any(map(is_positional, self._by_site[site(old)])) or (
            " | " in old.rpartition(" > ")[2] and not is_positional(old)
        )

    def _likeness(self, new: str, old: str, expected: str) -> tuple[bool, float, int]:
        definition, entry = self._definitions[new], self._free[old]
        now, before = {f.wire_name for f in definition.fields}, entry.get("fields", {})
        shared = len(now.intersection(before)) / (len(now.union(before)) or 1)
        nearness = sum(map(operator.eq, expected.split(" "), old.split(" ")))
        return entry.get("shape") == shape(definition), shared, nearness

    def _pair(self, new: str, old: str | None) -> None:
        if old and old in self._free and new not in self.former:
            self.former[new] = old
            del self._free[old]
