"""The shape of a model, and the shape that an annotation stands for."""

from __future__ import annotations

import datetime as dt
import types
import typing
from collections import abc
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from ..base.checks import did_you_mean
from ..errors import ArgumentError
from . import shapes
from .json_data import to_json_data
from .markers import Forward, Mark, Tagged
from .shapes import Problem, Shape, ValidationContext

if TYPE_CHECKING:
    from .model import Model

ANY_SHAPE = Shape()
_SIMPLE: dict[Any, Shape] = {
    Any: ANY_SHAPE,
    None: shapes.ScalarShape(type(None)),
    **{kind: shapes.ScalarShape(kind) for kind in (str, int, float, bool, type(None))},
    **{kind: shapes.DateShape(kind) for kind in (dt.date, dt.datetime)},
}


def shape_of(annotation: Any) -> Shape:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is None:
        if annotation in _SIMPLE:
            return _SIMPLE[annotation]
        if hasattr(annotation, "__additional__"):
            return object_shape(annotation)
        if isinstance(annotation, type) and issubclass(annotation, Forward):
            return shapes.ForwardShape(annotation, shape_of)
    elif origin is Annotated:
        return _annotated(arguments[0], arguments[1:])
    elif origin in (typing.Union, types.UnionType):
        return shapes.UnionShape(_members(annotation))
    elif origin is Literal:
        return shapes.LiteralShape(arguments)
    elif origin in (list, abc.Sequence):
        return shapes.ArrayShape(shape_of(arguments[0]))
    elif origin in (dict, abc.Mapping):
        return shapes.MapShape(shape_of(arguments[1]))
    return shapes.PydanticShape(annotation)


def _members(annotation: Any) -> list[Shape]:
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return [
        shape_of(member)
        for member in (typing.get_args(annotation) if is_union else [annotation])
        if Mark.OTHER_FORM not in getattr(member, "__metadata__", ())
    ]


def _annotated(annotation: Any, metadata: abc.Iterable[Any]) -> Shape:
    shape: Shape | None = None
    limits: dict[str, Any] = {}
    for item in metadata:
        if isinstance(item, Shape):
            return item
        if isinstance(item, Tagged):
            shape = shapes.UnionShape(
                _members(annotation), shapes.Discriminator(item, shape_of)
            )
        for rule in item.metadata if isinstance(item, FieldInfo) else [item]:
            for name in shapes.ConstrainedShape.NAMES:
                if getattr(rule, name, None) is not None:
                    limits[name] = getattr(rule, name)
    shape = shape or shape_of(annotation)
    return shapes.ConstrainedShape(shape, limits) if limits else shape


def object_shape(model: type[Model]) -> ObjectShape:
    shape: ObjectShape | None = model.__dict__.get("__shape__")
    if shape is None:
        shape = model.__shape__ = ObjectShape(model)
    return shape


@dataclass(frozen=True, slots=True)
class Property:
    name: str
    shape: Shape
    in_replies: bool
    in_requests: bool


class ObjectShape(Shape):
    """A model. pydantic builds it when the data is sound, and a walk when it is not."""

    json_types = frozenset({dict})

    def __init__(self, model: type[Model]) -> None:
        self.model = model
        tagged = model.__dict__.get("__variants__")
        self.tags = shapes.Discriminator(tagged, shape_of) if tagged else None
        fields = model.__pydantic_fields__
        self._read_only = {n for n, f in fields.items() if Mark.READ_ONLY in f.metadata}
        self.native = not self.tags and not self._read_only

    @cached_property
    def properties(self) -> dict[str, Property]:
        """By wire name."""
        return {
            name if field.alias is None else field.alias: Property(
                name,
                _annotated(field.annotation, field.metadata),
                field.is_required() or name in self._read_only,
                field.is_required() or Mark.WRITE_ONLY in field.metadata,
            )
            for name, field in self.model.__pydantic_fields__.items()
        }

    @cached_property
    def wire_names(self) -> dict[str, str]:
        return {found.name: key for key, found in self.properties.items()}

    @cached_property
    def additional(self) -> Shape | None:
        declared = self.model.__additional__
        return None if declared is None else shape_of(declared)

    @cached_property
    def _constants(self) -> dict[str, Shape]:
        """The properties that may tell this model from its siblings in a union."""
        return {
            key: found.shape
            for key, found in self.properties.items()
            for members in [getattr(found.shape, "members", [found.shape])]
            if isinstance(members[0], shapes.LiteralShape)
            and len(members[0].values) < 3
        }

    def variant(self, value: abc.Mapping[str, Any]) -> ObjectShape:
        """The subclass that the value's tag names, or this model."""
        picked = self.tags and self.tags.pick(value)
        found = picked.options()[0] if picked else self
        if isinstance(found, ObjectShape) and found is not self:
            return found.variant(value) if self.model in found.model.__mro__ else found
        return self

    def read(self, value: Any, reading: ValidationContext) -> Any:
        if type(value) is not dict:
            if isinstance(value, self.model):
                return self._check(value, reading) if reading.request else value
            if not isinstance(value, abc.Mapping | BaseModel):
                return reading.mismatch("an object", value)
            value = to_json_data(value)
        shape = self.variant(value) if self.tags else self
        if reading.request:
            return shape.walk(value, reading)
        refusal = None
        try:
            model = shape.model.__pydantic_validator__.validate_python(value)
            if shape._read_only <= model.__pydantic_fields_set__:
                return model
        except ValidationError as error:
            refusal = error
        if reading.fail_fast:
            return reading.flag("does not fit its schema", value)
        before = len(reading.problems)
        model = shape.walk(value, reading)
        if refusal and len(reading.problems) == before:
            reading.problems += _from_validators(refusal)
        return model

    def walk(self, data: abc.Mapping[str, Any], reading: ValidationContext) -> Model:
        values: dict[str, Any] = dict.fromkeys(self.wire_names)
        given, extra = set(), {}
        problems, before = reading.problems, len(reading.problems)
        for key, item in data.items():
            if found := self.properties.get(key):
                values[found.name] = reading.enter(key, found.shape, item)
                given.add(found.name)
            else:
                extra[key] = self._undeclared(key, data, reading)
                if key not in values:
                    given.add(key)
        drifted = {_mark(p) for p in problems[before:] if not p.is_noted}
        for key, found in self.properties.items():
            required = found.in_requests if reading.request else found.in_replies
            if required and key not in data:
                problems.append(Problem("is required but missing", None, [key]))
        for problem in problems[before:]:
            problem.is_noted = True
        model = self.model.__new__(self.model)
        state = {"__pydantic_fields_set__": given, "__pydantic_extra__": extra}
        model.__setstate__({"__dict__": values, "__pydantic_private__": None, **state})
        if model.__pydantic_post_init__ and not reading.request:
            model.model_post_init(None)  # a subclass's private attributes
        if drifted:
            private = {**(model.__pydantic_private__ or {}), "drifted": drifted}
            object.__setattr__(model, "__pydantic_private__", private)
        return model

    def _undeclared(
        self, key: str, data: abc.Mapping[str, Any], reading: ValidationContext
    ) -> Any:
        if self.additional:
            return reading.enter(shapes.MapKey(key), self.additional, data[key])
        if reading.request:
            # Servers ignore unknown keys, so a slip in a declared one would lose data.
            absent = self.properties.keys() - data.keys()
            hint = did_you_mean(self.wire_names.get(key, str(key)), absent, 0.75)
            if hint:
                reading.problems.append(Problem(f"is not a field{hint}", None, [key]))
        return data[key]

    def _check(self, model: Model, reading: ValidationContext) -> Model:
        """Check what was assigned to a model; what a reply put there passes."""
        shape = object_shape(type(model))
        drifted = (model.__pydantic_private__ or {}).get("drifted", ())
        values = [
            (key, found.shape, model.__dict__[found.name])
            for key, found in shape.properties.items()
            if found.name in model.__pydantic_fields_set__
        ]
        if shape.additional:
            extra = model.__pydantic_extra__ or {}
            values += [(key, shape.additional, item) for key, item in extra.items()]
        own = ValidationContext(request=True)
        for key, item_shape, item in values:
            own.enter(key, item_shape, item)
        reading.problems += [p for p in own.problems if _mark(p) not in drifted]
        return model

    def fit(self, value: Any) -> tuple[int, int]:
        if not isinstance(value, abc.Mapping):
            return (0, 1) if isinstance(value, self.model) else (1, 0)
        glance = ValidationContext()
        for key in self._constants.keys() & value.keys():
            self._constants[key].read(to_json_data(value[key]), glance)
        missing = sum(
            found.in_replies and found.in_requests and key not in value
            for key, found in self.properties.items()
        )
        known = len(self.properties.keys() & value.keys())
        return missing + 5 * len(glance.problems), known


def _mark(problem: Problem) -> tuple[str | int, str]:
    """What tells a drifted value in a model from one that was put there later."""
    return problem.steps[0], repr(problem.value)


def _from_validators(error: ValidationError) -> list[Problem]:
    """What a subclass's own validators refused. Ours raise ArgumentError."""
    return [
        Problem(found["msg"], found["input"], list(found["loc"]))
        for found in error.errors()
        if found["type"] in ("value_error", "assertion_error")
        and not isinstance(found.get("ctx", {}).get("error"), ArgumentError)
    ]
