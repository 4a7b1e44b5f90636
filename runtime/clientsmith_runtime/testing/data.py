"""Making data that fits a shape: from an example where one fits, or else made up.

The examples come as hints, from a client's examples.json. A hint is a dict that may have
`values` (the examples), hints for its `properties` and `items`, and a list of other hints
that `also` apply. In place of a hint there may be the key of a shared one.
"""

from __future__ import annotations

import datetime as dt
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from ..schema import shapes
from ..schema.json_data import MISSING
from ..schema.model_shapes import ObjectShape
from ..schema.shapes import Shape, ValidationContext
from ..schema.unions import UnionShape

Limits = Mapping[str, Any]
"""A schema's bounds on a value, such as `min_length` and `ge`."""

_SAMPLES: dict[Any, Any] = {
    bool: True,
    type(None): None,
    UUID: "3f2b8c1e-5a47-4d09-9c63-7e1a0b4d8f25",
    dt.date: "2030-01-31",
    dt.datetime: "2030-01-31T12:00:00Z",
}
# Deeper than this, only what is required is made. Otherwise one response could hold
# every model of the API.
_OPTIONAL_DEPTH = 3


def count_problems(shape: Shape, value: Any) -> int:
    """Return the number of places in which `value` breaks `shape`."""
    context = ValidationContext()
    shape.read(value, context)
    return len(context.problems)


def _fits(shape: Shape, value: Any) -> bool:
    return not count_problems(shape, value)


@dataclass(frozen=True)
class DataBuilder:
    """Builds the value for one place in a response's body.

    For example, `DataBuilder(examples, ["pets.get_pet 200"]).build(shape)`.
    """

    shared_hints: Mapping[str, Any]
    """The hints that others refer to, by their keys."""
    hints: list[Any]
    """The hints for this place, or their keys, with the most specific first."""
    parents: tuple[ObjectShape, ...] = ()
    """The objects that this place is inside of."""
    collections: tuple[Shape, ...] = ()
    """The arrays and maps that it is inside of, within the innermost object."""

    def examples(self) -> list[Any]:
        """Return the examples for this place, with the most specific first."""
        return [value for values in self._collect("values") for value in values]

    def build(self, shape: Shape) -> Any:
        """Return the first example or made-up value that fits, or else the last tried.

        The result is MISSING if every value of the shape would be nested without end.
        """
        examples, discriminator = self.examples(), getattr(shape, "discriminator", None)
        for example in examples:
            is_object = isinstance(example, dict)
            lacks_tag = discriminator and is_object and discriminator.key not in example
            if not lacks_tag and _fits(shape, example):
                return example
        value = MISSING
        for value in self._candidates(shape, examples, {}):
            if _fits(shape, value):
                break
        return value

    def _collect(self, key: str) -> list[Any]:
        """Return what each hint has under `key`, with the most specific first."""
        entries, visited, pending = [], set(), list(self.hints)
        while pending:
            hint = pending.pop(0)
            if not isinstance(hint, str):
                entries += [hint[key]] if key in hint else []
                pending[:0] = hint.get("also", ())
            elif hint not in visited:
                visited.add(hint)
                pending.insert(0, self.shared_hints[hint])
        return entries

    def _candidates(
        self, shape: Shape, examples: list[Any], limits: Limits
    ) -> Iterator[Any]:
        """Yield values to try. They keep the good parts of `examples`, which do not fit."""
        while isinstance(shape, shapes.WrapperShape):
            shape, limits = shape.inner, getattr(shape, "limits", limits)
        if isinstance(shape, UnionShape | ObjectShape):
            yield from self._variants(shape, examples, limits)
        elif isinstance(shape, shapes.ArrayShape | shapes.MapShape):
            yield from self._collections(shape, examples, limits)
        elif isinstance(shape, shapes.LiteralShape):
            yield from sorted(shape.values, key=lambda value: value is None)
        elif isinstance(shape, shapes.ScalarShape | shapes.DateShape):
            yield from self._scalars(shape.python_type, limits)
        else:
            yield b"example" if isinstance(shape, shapes.PydanticShape) else {}

    def _scalars(self, scalar_type: type, limits: Limits) -> Iterator[Any]:
        if scalar_type is str:
            text = "string".ljust(limits.get("min_length", 0), "x")
            yield text[: limits.get("max_length")]
        elif scalar_type in (int, float):
            bounds = [limits[key] for key in ("ge", "gt", "le", "lt") if key in limits]
            yield 1
            yield from (int(bound) + step for bound in bounds for step in (0, 1, -1))
            yield from [sum(bounds) / len(bounds)] if bounds else ()
        else:
            yield _SAMPLES[scalar_type]

    def _variants(
        self,
        shape: UnionShape | ObjectShape,
        examples: list[Any],
        limits: Limits,
    ) -> Iterator[Any]:
        if discriminator := shape.discriminator:
            for tag, variant in discriminator.variants.items():
                for alternative in variant.alternatives():
                    if isinstance(alternative, ObjectShape):
                        for data in self._objects(alternative, examples):
                            if discriminator.pick(data) is variant:
                                yield data
                            yield data | {discriminator.key: tag}
        if isinstance(shape, ObjectShape):
            yield from self._objects(shape, examples)
            return
        # Null is the last choice, except deep down, where it ends the nesting.
        is_deep = len(self.parents) > _OPTIONAL_DEPTH
        for member in sorted(shape.members, key=lambda m: _fits(m, None) != is_deep):
            yield from self._candidates(member, examples, limits)

    def _objects(
        self, shape: ObjectShape, examples: list[Any]
    ) -> Iterator[dict[str, Any]]:
        """Yield one object, or none if its required properties would never end."""
        if self.parents.count(shape) > 1:
            return
        example = next((each for each in examples if isinstance(each, dict)), {})
        adds_optional = (
            len(self.parents) < _OPTIONAL_DEPTH and shape not in self.parents
        )
        property_hints, data = self._collect("properties"), {}
        for key, prop in shape.properties.items():
            is_required = prop.required_in_responses
            # A property that only requests must have is write-only.
            may_add = adds_optional and not prop.required_in_requests
            is_wanted = key in example if example else may_add
            if not is_required and not is_wanted:
                continue
            hints = [{"values": [example[key]]}] if key in example else []
            hints += [each[key] for each in property_hints if key in each]
            builder = DataBuilder(self.shared_hints, hints, (*self.parents, shape))
            value = builder.build(prop.shape)
            if value is MISSING and is_required:
                return
            if value is not MISSING and (is_required or _fits(prop.shape, value)):
                data[key] = value
        yield data

    def _collections(
        self,
        shape: shapes.ArrayShape | shapes.MapShape,
        examples: list[Any],
        limits: Limits,
    ) -> Iterator[Any]:
        first_items = [each[0] for each in examples if isinstance(each, list) and each]
        hints = [{"values": first_items}, *self._collect("items")]
        builder = DataBuilder(
            self.shared_hints, hints, self.parents, (*self.collections, shape)
        )
        min_length = limits.get("min_length", 0)
        needs_item = min_length or first_items or len(self.parents) < _OPTIONAL_DEPTH
        is_cycle = shape in self.collections
        item = builder.build(shape.item) if needs_item and not is_cycle else MISSING
        for count in (0,) if item is MISSING else (min_length or 1, min_length):
            mapping = {f"key{index + 1}": item for index in range(count)}
            yield mapping if isinstance(shape, shapes.MapShape) else [item] * count
