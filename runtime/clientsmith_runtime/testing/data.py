"""Data that fits a shape: an example where one fits, and made up where none does.

A hint has `values` (examples), hints for its `properties` and `items`, and others that
`also` apply, which may be given by their key among the shared ones.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..schema import shapes
from ..schema.json_data import MISSING
from ..schema.model_shapes import ObjectShape
from ..schema.shapes import Shape, ValidationContext

_SAMPLES: dict[Any, Any] = {
    bool: True,
    type(None): None,
    dt.date: "2030-01-31",
    dt.datetime: "2030-01-31T12:00:00Z",
}
# Below this many models only what is required is made, or one reply could hold them all.
_FULL_DEPTH = 3


def faults(shape: Shape, value: Any) -> int:
    reading = ValidationContext()
    shape.read(value, reading)
    return len(reading.problems)


@dataclass(frozen=True)
class Maker:
    shared: Mapping[str, Any]
    hints: list[Any]
    inside: tuple[ObjectShape, ...] = ()
    limits: Mapping[str, Any] = field(default_factory=dict)

    def stated(self, key: str) -> list[Any]:
        """What each hint says under `key`, the most specific first."""
        found, seen, waiting = [], set(), list(self.hints)
        while waiting:
            hint = waiting.pop(0)
            if not isinstance(hint, str):
                found += [hint[key]] if key in hint else []
                waiting[:0] = hint.get("also", ())
            elif hint not in seen:
                seen.add(hint)
                waiting.insert(0, self.shared[hint])
        return found

    def make(self, shape: Shape) -> Any:
        """The first candidate that fits, else the last; MISSING if none has an end."""
        examples = [value for values in self.stated("values") for value in values]
        tags = getattr(shape, "tags", None)
        for example in examples:
            lacks_tag = tags and isinstance(example, dict) and tags.key not in example
            if not lacks_tag and not faults(shape, example):
                return example
        value = MISSING
        for value in self._candidates(shape, examples):
            if not faults(shape, value):
                break
        return value

    def _candidates(self, shape: Shape, broken: list[Any]) -> Iterator[Any]:
        if isinstance(shape, shapes.WrapperShape):
            limits = getattr(shape, "limits", self.limits)
            yield from replace(self, limits=limits)._candidates(shape.inner, broken)
        elif isinstance(shape, shapes.UnionShape | ObjectShape):
            yield from self._variants(shape, broken)
        elif isinstance(shape, shapes.ArrayShape | shapes.MapShape):
            yield from self._collections(shape, broken)
        elif isinstance(shape, shapes.LiteralShape):
            yield from sorted(shape.values, key=lambda value: value is None)
        elif isinstance(shape, shapes.ScalarShape | shapes.DateShape):
            yield from self._scalars(shape.kind)
        else:
            yield b"example" if isinstance(shape, shapes.PydanticShape) else {}

    def _scalars(self, kind: type) -> Iterator[Any]:
        limits = self.limits
        if kind is str:
            text = "string".ljust(limits.get("min_length", 0), "x")
            yield text[: limits.get("max_length")]
        elif kind in (int, float):
            edges = [limits[key] for key in ("ge", "gt", "le", "lt") if key in limits]
            yield 1
            yield from (int(edge) + step for edge in edges for step in (0, 1, -1))
            yield from [sum(edges) / len(edges)] if edges else ()
        else:
            yield _SAMPLES[kind]

    def _variants(
        self, shape: shapes.UnionShape | ObjectShape, broken: list[Any]
    ) -> Iterator[Any]:
        if tags := shape.tags:
            for tag, variant in tags.variants.items():
                for option in variant.options():
                    if isinstance(option, ObjectShape):
                        for data in self._objects(option, broken):
                            yield from [data] if tags.pick(data) is variant else ()
                            yield data | {tags.key: tag}
        if isinstance(shape, ObjectShape):
            yield from self._objects(shape, broken)
            return
        step = -1 if len(self.inside) > _FULL_DEPTH else 1
        for member in sorted(shape.members, key=lambda m: step * (not faults(m, None))):
            yield from self._candidates(member, broken)

    def _objects(
        self, shape: ObjectShape, broken: list[Any]
    ) -> Iterator[dict[str, Any]]:
        if self.inside.count(shape) > 1:
            return
        given = next((each for each in broken if isinstance(each, dict)), {})
        is_full = len(self.inside) < _FULL_DEPTH and shape not in self.inside
        stated, data = self.stated("properties"), {}
        for key, found in shape.properties.items():
            is_wanted = key in given if given else is_full and not found.in_requests
            if found.in_replies or is_wanted:
                hints = [{"values": [given[key]]}] if key in given else []
                hints += [each[key] for each in stated if key in each]
                maker = Maker(self.shared, hints, (*self.inside, shape))
                value = maker.make(found.shape)
                if value is MISSING and found.in_replies:
                    return
                if value is not MISSING and (
                    found.in_replies or not faults(found.shape, value)
                ):
                    data[key] = value
        yield data

    def _collections(
        self, shape: shapes.ArrayShape | shapes.MapShape, broken: list[Any]
    ) -> Iterator[Any]:
        given = [each[0] for each in broken if isinstance(each, list) and each]
        maker = Maker(
            self.shared, [{"values": given}, *self.stated("items")], self.inside
        )
        least = self.limits.get("min_length", 0)
        is_full = given or len(self.inside) < _FULL_DEPTH
        item = maker.make(shape.item) if least or is_full else MISSING
        for count in (0,) if item is MISSING else (least or 1, least):
            keyed = {f"key{index + 1}": item for index in range(count)}
            yield keyed if isinstance(shape, shapes.MapShape) else [item] * count
