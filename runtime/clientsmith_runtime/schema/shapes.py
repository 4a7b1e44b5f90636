"""Shapes, which check a value against a type without coercing it.

A shape builds models from JSON data and records each place that breaks the schema. It
never stops at a problem and never converts one JSON type to another, so the same code
serves lenient responses, strict responses and the check of a request.
"""

from __future__ import annotations

import datetime as dt
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

import pydantic

from ..base.lazy import cached_property
from ..errors import ArgumentError
from .json_data import items_of, model_items, to_json_data
from .markers import Exact, Tagged

JSON_TYPES: dict[type, str] = {
    str: "a string",
    int: "an integer",
    float: "a number",
    bool: "a boolean",
    type(None): "null",
    list: "an array",
    dict: "an object",
}
"""The Python types of JSON data, and what messages call each."""
WRONG_CONSTANT = 5
"""The penalty in `estimate_fit` for a constant with another value."""


class MapKey(str):
    """A step in a path that is the key of a map, rather than a declared name."""


@dataclass(eq=False, repr=False)
class Problem:
    """One place where a value breaks its schema."""

    message: str
    value: Any
    steps: list[str | int] = field(default_factory=list)
    """The keys and indexes that lead to the value, outermost first."""
    kind: Literal["wrong_type", "invalid"] = "invalid"
    """Whether the value has the wrong type altogether, or breaks some other rule."""
    is_recorded: bool = False
    """Whether the innermost model around the value has recorded it as drift."""
    notes: tuple[str, ...] = ()
    """Sentences for the end of a request's error, such as how to send the value anyway."""

    def path(self, root: str = "$", *, general: bool = False) -> str:
        """Return the place as text. `general` leaves out indexes and keys of maps."""
        for step in self.steps:
            if isinstance(step, int):
                root += "[]" if general else f"[{step}]"
            else:
                root += ".*" if general and isinstance(step, MapKey) else f".{step}"
        return root


def raise_for_problems(root: str, problems: list[Problem]) -> None:
    """Raise an ArgumentError if there are problems in the argument named `root`."""
    if problems:
        text = "; ".join(f"{p.path(root)}: {p.message}" for p in problems[:5])
        notes = dict.fromkeys(note for p in problems[:5] for note in p.notes)
        end = "." if notes and not text.endswith("?") else ""
        error = ArgumentError(" ".join([text + end, *notes]))
        error.path = (root, *problems[0].steps)
        raise error from None


def mapping_of(value: Any) -> Mapping[str, Any] | None:
    """Return a mapping or a model by wire name, or None for any other value.

    The items stay the same objects, so that a union knows those it has read before.
    """
    if isinstance(value, pydantic.BaseModel):
        return model_items(value)
    return value if isinstance(value, Mapping) else None


@dataclass(slots=True, eq=False, repr=False)
class ValidationContext:
    """The mode of one validation, and the problems that it has met so far."""

    request: bool = False
    """Whether the value is the user's input, rather than a server's response."""
    fail_fast: bool = False
    """Whether it is enough to know that there is a problem, as when pydantic asks."""
    problems: list[Problem] = field(default_factory=list)
    is_undecided: bool = False
    """Whether the value is inside a union whose member it does not settle.

    To fill in a constant there would be to guess which member is meant.
    """

    def add_problem(self, message: str, value: Any) -> Any:
        """Record a problem with `value`, and return the value unchanged."""
        self.problems.append(Problem(message, value))
        return value

    def add_wrong_type(self, expected: str, value: Any) -> Any:
        """Record that `value` has the wrong type, and return it unchanged."""
        actual = JSON_TYPES.get(type(value), type(value).__name__)
        message = f"expected {expected}, got {actual}"
        self.problems.append(Problem(message, value, [], "wrong_type"))
        return value

    def read_child(self, step: str | int, shape: Shape, value: Any) -> Any:
        """Read an item or a property, and put `step` in the paths of its problems."""
        start = len(self.problems)
        value = shape.read(value, self)
        if len(self.problems) > start:
            for problem in self.problems[start:]:
                problem.steps.insert(0, step)
        return value


class Shape:
    """The shape that accepts any value, and the base class of the others."""

    json_types: frozenset[type] = frozenset(JSON_TYPES)
    """The types of JSON data that this shape can accept."""
    native = True
    """Whether strict pydantic reads such a value exactly as `read` does."""

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Return `value` with its models and dates built; add problems to `context`."""
        return value

    def estimate_fit(self, value: Any) -> tuple[int, int]:
        """Return a penalty for evident problems, and the count of known properties.

        This is much cheaper than `read`, and ranks the members of a union.
        """
        return 0, 0

    def alternatives(self) -> list[Shape]:
        """Return the shapes behind any unions, constraints and forward references."""
        return [self]

    def first_member(self) -> Shape:
        """Return a union's first member, such as `T` of `T | None`, or else itself."""
        return self

    def describe(self) -> str:
        """Return what the shape accepts, in words that can follow "expected"."""
        return " or ".join(v for k, v in JSON_TYPES.items() if k in self.json_types)


class ScalarShape(Shape):
    """A string, an integer, a number, a boolean or null."""

    def __init__(self, python_type: type) -> None:
        self.python_type = python_type
        self.json_types = frozenset({python_type})

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Check the type. A request may also give an enum, a UUID or the like."""
        if type(value) is self.python_type:
            return value
        if context.request and type(value) not in JSON_TYPES:
            data = to_json_data(value)
            if self.python_type is str and isinstance(value, Decimal):
                return format(value, "f")
            numbers = (float, Decimal) if self.python_type is float else ()
            if isinstance(data, (self.python_type, numbers)):
                return data
        # JSON Schema counts 2.0 as an integer.
        if self.python_type is int and type(value) is float and value.is_integer():
            return int(value) if context.request else value
        if self.python_type is float and type(value) is int:
            return value
        return context.add_wrong_type(self.describe(), value)


class LiteralShape(Shape):
    """One of a fixed set of values: an `enum` or a `const`."""

    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values
        # Types are compared too, because to Python and to pydantic True equals 1.
        self._allowed = {(type(value), value) for value in values}
        self.json_types = frozenset(map(type, values))
        self.native = self.json_types == {str}

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Check that `value` is one of the values."""
        if context.request and type(value) not in JSON_TYPES:
            value = to_json_data(value)
            if isinstance(value, Exact) and isinstance(value, int):
                value = int(value)
        if type(value) not in self.json_types:
            return context.add_wrong_type(self.describe(), value)
        if (type(value), value) not in self._allowed:
            context.add_problem(f"{value!r:.60} is not {self.describe()}", value)
        return value

    def describe(self) -> str:
        """List the first eight values."""
        more = ", ..." if len(self.values) > 8 else ""
        return f"one of {', '.join(map(repr, self.values[:8]))}{more}"


class DateShape(Shape):
    """A date or a date-time. pydantic alone would take "20240101" for a timestamp."""

    json_types = frozenset({str})
    native = False

    def __init__(self, python_type: type[dt.date]) -> None:
        self.python_type, self._has_time = python_type, python_type is dt.datetime
        time = r"[Tt ]\d\d:\d\d:\d\d(\.\d+)?([Zz]|[+-]\d\d:?\d\d)?"
        self.regex = re.compile(r"\d{4}-\d\d-\d\d" + time * self._has_time)

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Parse RFC 3339 text, or accept an object of the right class."""
        if type(value) is str and self.regex.fullmatch(value):
            try:
                return self.python_type.fromisoformat(value.upper())
            except ValueError:
                return context.add_problem("no such day or time", value)
        has_time = isinstance(value, dt.datetime)
        if isinstance(value, dt.date) and has_time == self._has_time:
            return value
        return context.add_wrong_type(self.describe(), value)

    def describe(self) -> str:
        """Name the format."""
        return f"an RFC 3339 {'date-time' if self._has_time else 'date'}"


class ArrayShape(Shape):
    """An array whose items have the shape `item`."""

    json_types = frozenset({list})

    def __init__(self, item: Shape) -> None:
        self.item = item
        self.native = item.native

    def item_at(self, index: int) -> Shape:
        """Return the shape of the item at `index`."""
        return self.item

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Read each item into a new list."""
        if (items := items_of(value)) is None:
            return context.add_wrong_type("an array", value)
        return [context.read_child(i, self.item_at(i), v) for i, v in enumerate(items)]

    def estimate_fit(self, value: Any) -> tuple[int, int]:
        """Add up the estimates for the first twenty items."""
        if (items := items_of(value)) is None:
            return 1, 0
        fits = [self.item_at(i).estimate_fit(v) for i, v in enumerate(items[:20])]
        return sum(penalty for penalty, _ in fits), sum(known for _, known in fits)


class MapShape(Shape):
    """An object with any keys, whose values have the shape `item`."""

    json_types = frozenset({dict})

    def __init__(self, item: Shape) -> None:
        self.item = item
        self.native = item.native

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Read each value into a new dict. A request may give a model instead."""
        if context.request and isinstance(value, pydantic.BaseModel):
            value = model_items(value)
        if not isinstance(value, Mapping):
            return context.add_wrong_type("an object", value)
        return {
            k: context.read_child(MapKey(k), self.item, v) for k, v in value.items()
        }


@dataclass(slots=True, eq=False, repr=False)
class Property:
    """A property that a model declares."""

    name: str
    """The field's name in Python."""
    shape: Shape
    required_in_responses: bool
    """Whether a response must have the property."""
    required_in_requests: bool
    """Whether a request must have the property."""


class ModelShape(Shape):
    """The base class of `ObjectShape`, for the modules that it imports."""

    json_types = frozenset({dict})
    model: type[Any]
    properties: dict[str, Property]
    wire_names: dict[str, str]
    additional: Shape | None
    constants: dict[str, Shape]
    fixed: dict[str, Any]
    conditions: Mapping[str, Any]


class WrapperShape(Shape):
    """The base class of shapes that delegate to another shape, `inner`."""

    inner: Shape

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Read `value` as the inner shape."""
        return self.inner.read(value, context)

    def estimate_fit(self, value: Any) -> tuple[int, int]:
        """Return the inner shape's estimate."""
        return self.inner.estimate_fit(value)

    def alternatives(self) -> list[Shape]:
        """Return the inner shape's alternatives."""
        return self.inner.alternatives()


class Discriminator:
    """The shapes of a `Tagged` marker's classes, by tag."""

    def __init__(self, tagged: Tagged, shape_of: Callable[[Any], Shape]) -> None:
        self.key, self.implied = tagged.key, getattr(tagged, "implied", ())
        self.variants = {tag: shape_of(cls) for tag, cls in tagged.variants.items()}
        self.default = None if tagged.default is None else shape_of(tagged.default)

    def pick(self, value: Mapping[str, Any]) -> Shape | None:
        """Return the shape that the tag in `value` names, or else the default."""
        tag = value.get(self.key)
        text = str(tag).lower() if isinstance(tag, bool) else str(to_json_data(tag))
        return self.variants.get(text, self.default)


class PydanticShape(Shape):
    """Any other type, such as a user's own, which pydantic reads by its usual rules."""

    native = False

    def __init__(self, annotation: Any) -> None:
        self.annotation = annotation

    @cached_property
    def _adapter(self) -> pydantic.TypeAdapter[Any]:
        return pydantic.TypeAdapter(self.annotation)

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Validate with pydantic, and keep `value` unchanged if that fails."""
        try:
            return self._adapter.validate_python(value)
        except pydantic.ValidationError as error:
            context.problems += list_problems(error)
            return value


def list_problems(error: pydantic.ValidationError) -> list[Problem]:
    """Return a problem for each error that pydantic reports."""
    return [Problem(e["msg"], e["input"], list(e["loc"])) for e in error.errors()]
