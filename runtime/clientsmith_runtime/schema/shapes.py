"""Reading a value as a type, without changing it.

A shape builds models from JSON data and notes each place that breaks the schema. It
never stops at a fault and never converts one JSON type to another, so the same walk
serves lenient replies, strict replies and the check of a request.
"""

from __future__ import annotations

import datetime as dt
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pydantic
from pydantic_core import SchemaValidator, ValidationError, core_schema

from .json_data import to_json_data
from .markers import Forward, Tagged

JSON_TYPES: dict[type, str] = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
    type(None): "null",
    list: "an array",
    dict: "an object",
}


class MapKey(str):
    """A step in a path that is data, not a declared name."""


@dataclass
class Problem:
    message: str
    value: Any
    steps: list[str | int] = field(default_factory=list)
    # Whether the model that holds the value has noted that it came so.
    is_noted: bool = False

    def path(self, root: str = "$", *, general: bool = False) -> str:
        """The place; with `general`, the same text for every item of a list or map."""
        for step in self.steps:
            if isinstance(step, int):
                root += "[]" if general else f"[{step}]"
            else:
                root += ".*" if general and isinstance(step, MapKey) else f".{step}"
        return root


@dataclass(slots=True)
class ValidationContext:
    """One walk over a value."""

    request: bool = False
    # Inside pydantic's own pass, where a fault only has to be seen, not located.
    fail_fast: bool = False
    problems: list[Problem] = field(default_factory=list)

    def flag(self, message: str, value: Any) -> Any:
        self.problems.append(Problem(message, value))
        return value

    def mismatch(self, expected: str, value: Any) -> Any:
        found = JSON_TYPES.get(type(value), type(value).__name__)
        return self.flag(f"expected {expected}, got {found}", value)

    def enter(self, step: str | int, shape: Shape, value: Any) -> Any:
        before = len(self.problems)
        value = shape.read(value, self)
        if len(self.problems) > before:
            for problem in self.problems[before:]:
                problem.steps.insert(0, step)
        return value


class Shape:
    """Any value at all, and the base of the other shapes."""

    json_types: frozenset[type] = frozenset(JSON_TYPES)
    # Whether strict pydantic reads such a value exactly as `read` does.
    native = True

    def read(self, value: Any, reading: ValidationContext) -> Any:
        return value

    def fit(self, value: Any) -> tuple[int, int]:
        """At a glance: the faults of this shape for `value`, and the fields it knows."""
        return 0, 0

    def options(self) -> list[Shape]:
        """The shapes that this one stands for, without unions, limits or stand-ins."""
        return [self]

    def expected(self) -> str:
        return " or ".join(v for k, v in JSON_TYPES.items() if k in self.json_types)


class ScalarShape(Shape):
    def __init__(self, kind: type) -> None:
        self.kind = kind
        self.json_types = frozenset({kind})

    def read(self, value: Any, reading: ValidationContext) -> Any:
        if type(value) is self.kind:
            return value
        if reading.request and type(to_json_data(value)) is self.kind:
            return to_json_data(value)
        if self.kind is int and type(value) is float and value.is_integer():
            return int(value) if reading.request else value  # an integer to JSON Schema
        if self.kind is float and type(value) is int:
            return value
        return reading.mismatch(self.expected(), value)


class LiteralShape(Shape):
    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values
        # With their types, since Python holds True equal to 1; so does pydantic.
        self.typed = {(type(value), value) for value in values}
        self.json_types = frozenset(map(type, values))
        self.native = self.json_types == {str}

    def read(self, value: Any, reading: ValidationContext) -> Any:
        value = to_json_data(value) if reading.request else value
        if type(value) not in self.json_types:
            return reading.mismatch(self.expected(), value)
        if (type(value), value) not in self.typed:
            reading.flag(f"{value!r:.60} is not {self.expected()}", value)
        return value

    def expected(self) -> str:
        more = ", ..." if len(self.values) > 8 else ""
        return f"one of {', '.join(map(repr, self.values[:8]))}{more}"


class DateShape(Shape):
    """A date or a date-time. pydantic alone would take "20240101" for a timestamp."""

    json_types = frozenset({str})
    native = False

    def __init__(self, kind: type[dt.date]) -> None:
        self.kind = kind
        time = r"[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:?\d\d)?"
        self.form = re.compile(r"\d{4}-\d\d-\d\d" + time * (kind is dt.datetime))

    def read(self, value: Any, reading: ValidationContext) -> Any:
        if type(value) is str and self.form.fullmatch(value):
            try:
                return self.kind.fromisoformat(value.upper())
            except ValueError:
                return reading.flag("no such day or time", value)
        has_time = isinstance(value, dt.datetime)
        if isinstance(value, dt.date) and has_time == (self.kind is dt.datetime):
            return value
        return reading.mismatch(self.expected(), value)

    def expected(self) -> str:
        return f"an RFC 3339 {'date-time' if self.kind is dt.datetime else 'date'}"


class ArrayShape(Shape):
    json_types = frozenset({list})

    def __init__(self, item: Shape) -> None:
        self.item = item
        self.native = item.native

    def read(self, value: Any, reading: ValidationContext) -> Any:
        if not isinstance(value, list | tuple | range):
            return reading.mismatch("an array", value)
        return [reading.enter(i, self.item, item) for i, item in enumerate(value)]

    def fit(self, value: Any) -> tuple[int, int]:
        if not isinstance(value, list | tuple | range):
            return 1, 0
        fits = [self.item.fit(item) for item in value[:20]]
        return sum(faults for faults, _ in fits), sum(known for _, known in fits)


class MapShape(Shape):
    json_types = frozenset({dict})

    def __init__(self, item: Shape) -> None:
        self.item = item
        self.native = item.native

    def read(self, value: Any, reading: ValidationContext) -> Any:
        if reading.request and isinstance(value, pydantic.BaseModel):
            value = to_json_data(value)
        if not isinstance(value, Mapping):
            return reading.mismatch("an object", value)
        return {k: reading.enter(MapKey(k), self.item, v) for k, v in value.items()}


class WrapperShape(Shape):
    """A shape that leaves most questions to another."""

    inner: Shape

    def read(self, value: Any, reading: ValidationContext) -> Any:
        return self.inner.read(value, reading)

    def fit(self, value: Any) -> tuple[int, int]:
        return self.inner.fit(value)

    def options(self) -> list[Shape]:
        return self.inner.options()


_LIMITS: dict[str, tuple[Callable[[Any, Any], bool], str]] = {
    "ge": (operator.ge, "be at least {}"),
    "gt": (operator.gt, "be more than {}"),
    "le": (operator.le, "be at most {}"),
    "lt": (operator.lt, "be less than {}"),
    "min_length": (lambda value, n: len(value) >= n, "have a length of at least {}"),
    "max_length": (lambda value, n: len(value) <= n, "have a length of at most {}"),
}


class ConstrainedShape(WrapperShape):
    """A shape with bounds, a length or a pattern."""

    NAMES = (*_LIMITS, "pattern")

    def __init__(self, inner: Shape, limits: dict[str, Any]) -> None:
        self.inner, self.limits = inner, limits
        self.json_types, self.native = inner.json_types, inner.native

    @cached_property
    def _pattern(self) -> SchemaValidator:
        return SchemaValidator(core_schema.str_schema(pattern=self.limits["pattern"]))

    def read(self, value: Any, reading: ValidationContext) -> Any:
        before = len(reading.problems)
        value = self.inner.read(value, reading)
        if value is None or len(reading.problems) > before:
            return value
        for name, limit in self.limits.items():
            if name == "pattern":
                if not self._pattern.isinstance_python(value):
                    reading.flag(f"must match {limit}", value)
            elif not _LIMITS[name][0](value, limit):
                reading.flag("must " + _LIMITS[name][1].format(limit), value)
        return value


class ForwardShape(WrapperShape):
    native = False

    def __init__(self, target: type[Forward], build: Callable[[Any], Shape]) -> None:
        self.target, self.build = target, build

    @cached_property
    def inner(self) -> Shape:  # type: ignore[override]
        return self.build(self.target.resolve())


class Discriminator:
    """A discriminator's lookup."""

    def __init__(self, tagged: Tagged, build: Callable[[Any], Shape]) -> None:
        self.key = tagged.key
        self.variants = {tag: build(kind) for tag, kind in tagged.variants.items()}
        self.default = None if tagged.default is None else build(tagged.default)

    def pick(self, value: Mapping[str, Any]) -> Shape | None:
        tag = value.get(self.key)
        text = str(tag).lower() if isinstance(tag, bool) else str(to_json_data(tag))
        return self.variants.get(text, self.default)


# Not part of a Reading, since it must reach through pydantic to the unions below.
_tried: ContextVar[dict[Any, tuple[Any, list[Problem], Any]]] = ContextVar("tried")


class UnionShape(Shape):
    """A union: the tag decides, else the member that fits without fault and best."""

    def __init__(self, members: list[Shape], tags: Discriminator | None = None) -> None:
        self.members, self.tags = members, tags
        kinds = [kind for member in members for kind in member.json_types]
        self.json_types = frozenset(kinds)
        distinct = len(kinds) == len(self.json_types)
        self.native = distinct and not tags and all(m.native for m in members)
        self._by_type = {
            kind: [member for member in members if kind in member.json_types]
            for kind in self.json_types
        }

    def read(self, value: Any, reading: ValidationContext) -> Any:
        kind = type(value)
        if value is None and kind in self.json_types:
            return None
        if self.tags and isinstance(value, Mapping):
            if variant := self.tags.pick(value):
                return variant.read(value, reading)
            if self.tags.key in value:
                known = LiteralShape(list(self.tags.variants))
                reading.enter(self.tags.key, known, value[self.tags.key])
        if kind not in JSON_TYPES and isinstance(value, Mapping | pydantic.BaseModel):
            kind = dict
        members = self._by_type.get(kind, self.members)
        if len(members) == 1:
            return members[0].read(value, reading)
        if kind in JSON_TYPES and kind not in (list, dict):
            return self._best(members, value, reading)
        return self._best_once(members, value, reading)

    def _best_once(
        self, members: list[Shape], value: Any, reading: ValidationContext
    ) -> Any:
        """Each member that is tried reads the unions below again: remember those."""
        known = _tried.get({})
        key = self, id(value), reading.request, reading.fail_fast
        if key not in known:
            trial, token = ValidationContext(
                reading.request, reading.fail_fast
            ), _tried.set(known)
            try:  # holding `value` keeps its id from being used again
                known[key] = self._best(members, value, trial), trial.problems, value
            finally:
                _tried.reset(token)
        result, problems, _ = known[key]
        reading.problems += [replace(p, steps=list(p.steps)) for p in problems]
        return result

    def _best(
        self, members: list[Shape], value: Any, reading: ValidationContext
    ) -> Any:
        fits = [(member.fit(value), member) for member in members]
        fits.sort(key=lambda pair: (pair[0][0] > 0, pair[0][0] - pair[0][1]))
        failures: list[tuple[Any, list[Problem]]] = []
        for (faults, _), member in fits:
            if faults and failures:
                break
            trial = ValidationContext(reading.request, reading.fail_fast)
            result = member.read(value, trial)
            if not trial.problems:
                return result
            failures.append((result, trial.problems))
        for result, problems in failures:
            if problems[0].steps or not problems[0].message.startswith("expected"):
                reading.problems += problems
                return result
        return reading.mismatch(self.expected(), value)

    def fit(self, value: Any) -> tuple[int, int]:
        members = self._by_type.get(type(value), self.members)
        return min((m.fit(value) for m in members), key=lambda fit: (fit[0], -fit[1]))

    def options(self) -> list[Shape]:
        return [option for member in self.members for option in member.options()]

    def expected(self) -> str:
        return " or ".join(dict.fromkeys(m.expected() for m in self.options()))


class PydanticShape(Shape):
    """A type of the user's own, which pydantic reads by its usual rules."""

    native = False

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation

    @cached_property
    def _adapter(self) -> pydantic.TypeAdapter[Any]:
        return pydantic.TypeAdapter(self.annotation)

    def read(self, value: Any, reading: ValidationContext) -> Any:
        try:
            return self._adapter.validate_python(value)
        except ValidationError as error:
            reading.problems += problems_of(error)
            return value


def problems_of(error: ValidationError) -> list[Problem]:
    return [Problem(e["msg"], e["input"], list(e["loc"])) for e in error.errors()]
