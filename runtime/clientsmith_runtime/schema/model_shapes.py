"""The shape of a model, and the shape that an annotation stands for.

`Model` imports this module, so a model's class is typed here as `type[Any]`.
"""

from __future__ import annotations

import datetime as dt
import types
import typing
from collections import abc
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from ..base.lazy import cached_property
from . import pydantic_compat as compat
from . import shapes
from .json_data import model_items, to_json_data
from .markers import Forward, FromIndex, Mark, Tagged
from .shapes import Property, Shape, ValidationContext
from .unions import UnionShape

ANY_SHAPE = Shape()
"""The shape of a value that has no schema. Code compares it by identity."""
_SIMPLE_SHAPES: dict[Any, Shape] = {
    Any: ANY_SHAPE,
    None: shapes.ScalarShape(type(None)),
    **{cls: shapes.ScalarShape(cls) for cls in (str, int, float, bool, type(None))},
    **{cls: shapes.DateShape(cls) for cls in (dt.date, dt.datetime)},
}
# These are the constraints that are checked, spelled as pydantic's `Field` spells them.
_LIMIT_NAMES = ("ge", "gt", "le", "lt", "min_length", "max_length", "pattern")
# Each copy of the runtime keeps its own shape on a model, since their versions may differ.
_SHAPE_ATTRIBUTE = f"__shape_in_{__name__}__"


def shape_of(annotation: Any) -> Shape:
    """Return the shape for a type annotation."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is None:
        if annotation in _SIMPLE_SHAPES:
            return _SIMPLE_SHAPES[annotation]
        if annotation is UUID:
            from .uuids import UUID_SHAPE

            return UUID_SHAPE
        # Unlike issubclass, this also knows a Model from another copy of the runtime.
        if hasattr(annotation, "__additional__"):
            return object_shape(annotation)
        if isinstance(annotation, type) and issubclass(annotation, Forward):
            from .forward import forward_shape

            return forward_shape(typing.cast(Any, annotation), shape_of)
    elif origin is Annotated:
        return _shape_with_metadata(arguments[0], arguments[1:])
    elif origin in (typing.Union, types.UnionType):
        return UnionShape(_member_shapes(annotation))
    elif origin is Literal:
        return shapes.LiteralShape(arguments)
    elif origin in (list, abc.Sequence):
        return _array_shape(arguments[0])
    elif origin in (dict, abc.Mapping):
        return shapes.MapShape(shape_of(arguments[1]))
    return shapes.PydanticShape(annotation)


def _array_shape(item: Any) -> Shape:
    for member in typing.get_args(item):
        if isinstance(mark := getattr(member, "__metadata__", [None])[0], FromIndex):
            from .tuples import OpenTupleShape

            return OpenTupleShape(item, member, mark.start, shape_of)
    return shapes.ArrayShape(shape_of(item))


def _member_shapes(annotation: Any) -> list[Shape]:
    """Return the shapes of a union's members, except those for type checkers only."""
    is_union = typing.get_origin(annotation) in (typing.Union, types.UnionType)
    return [
        shape_of(member)
        for member in (typing.get_args(annotation) if is_union else [annotation])
        if Mark.OTHER_FORM not in getattr(member, "__metadata__", ())
    ]


def _shape_with_metadata(annotation: Any, metadata: abc.Iterable[Any]) -> Shape:
    """Apply the metadata of `Annotated`: a ready shape, a discriminator or limits."""
    shape: Shape | None = None
    limits: dict[str, Any] = {}
    for item in metadata:
        if isinstance(item, Shape):
            return item
        if item in ("duration", "seconds"):
            from .durations import DurationShape

            shape = DurationShape(in_seconds=item == "seconds")
        if isinstance(item, Tagged):
            members = _member_shapes(annotation)
            shape = UnionShape(members, shapes.Discriminator(item, shape_of))
        for rule in item.metadata if isinstance(item, FieldInfo) else [item]:
            for name in _LIMIT_NAMES:
                if getattr(rule, name, None) is not None:
                    limits[name] = getattr(rule, name)
    shape = shape or shape_of(annotation)
    if not limits:
        return shape
    from .constraints import ConstrainedShape

    return ConstrainedShape(shape, limits)


def object_shape(model: type[Any]) -> ObjectShape:
    """Return the shape of a model class, which is made once and never inherited."""
    shape: ObjectShape | None = model.__dict__.get(_SHAPE_ATTRIBUTE)
    if shape is None:
        setattr(model, _SHAPE_ATTRIBUTE, shape := ObjectShape(model))
    return shape


class ObjectShape(shapes.ModelShape):
    """A model. pydantic builds it from valid data, and `read_properties` from any."""

    def __init__(self, model: type[Any]) -> None:
        self.model = model
        tagged = model.__dict__.get("__variants__")
        self.discriminator = shapes.Discriminator(tagged, shape_of) if tagged else None
        self.conditions = getattr(model, "__conditions__", {})
        fields = compat.get_fields(model)
        # Responses must have these fields, but pydantic takes them for optional.
        self.read_only = {n for n, f in fields.items() if Mark.READ_ONLY in f.metadata}
        self.native = not self.discriminator and not self.read_only

    @cached_property
    def properties(self) -> dict[str, Property]:  # type: ignore[override]
        """The declared properties, by wire name."""
        return {
            name if field.alias is None else field.alias: Property(
                name,
                _shape_with_metadata(field.annotation, field.metadata),
                field.is_required() or name in self.read_only,
                field.is_required() or Mark.WRITE_ONLY in field.metadata,
            )
            for name, field in compat.get_fields(self.model).items()
        }

    @cached_property
    def wire_names(self) -> dict[str, str]:  # type: ignore[override]
        """The wire name of each field, by its Python name."""
        return {prop.name: key for key, prop in self.properties.items()}

    @cached_property
    def additional(self) -> Shape | None:  # type: ignore[override]
        """The shape of undeclared properties, if the schema gives one."""
        annotation = self.model.__additional__
        return None if annotation is None else shape_of(annotation)

    @cached_property
    def constants(self) -> dict[str, Shape]:  # type: ignore[override]
        """The properties that allow only one or two values, and so tell models apart."""
        return {
            key: prop.shape
            for key, prop in self.properties.items()
            if isinstance(member := prop.shape.first_member(), shapes.LiteralShape)
            and len(member.values) < 3
        }

    @cached_property
    def fixed(self) -> dict[str, Any]:  # type: ignore[override]
        """The value of each property that a request needs and that allows only one."""
        return {
            key: shape.values[0]
            for key, shape in self.constants.items()
            if isinstance(shape, shapes.LiteralShape) and len(shape.values) == 1
            if self.properties[key].required_in_requests
        }

    def pick_variant(self, value: abc.Mapping[str, Any]) -> ObjectShape:
        """Return the shape of the class that the value's tag names, or else this one."""
        tagged_shape = self.discriminator and self.discriminator.pick(value)
        variant = tagged_shape.alternatives()[0] if tagged_shape else self
        if isinstance(variant, ObjectShape) and variant is not self:
            is_subclass = self.model in variant.model.__mro__
            return variant.pick_variant(value) if is_subclass else variant
        return self

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Return a model for a mapping, or check a model that is about to be sent."""
        if type(value) is not dict and not isinstance(value, abc.Mapping | BaseModel):
            return context.add_wrong_type("an object", value)
        if context.request:
            from .properties import check_model, read_properties

            if isinstance(value, self.model):
                return check_model(object_shape(type(value)), value, context)
            data = model_items(value) if isinstance(value, BaseModel) else value
            is_typed = data is value
            return read_properties(self.pick_variant(data), data, context, is_typed)
        if type(value) is not dict:
            if isinstance(value, self.model):
                return value
            value = to_json_data(value)
        shape = self.pick_variant(value) if self.discriminator else self
        pydantic_error = None
        try:
            model = compat.get_validator(shape.model).validate_python(value)
            if not shape.read_only or shape.read_only <= compat.get_set_names(model):
                return model
        except ValidationError as error:
            # Its traceback would keep the response in a cycle with this frame.
            pydantic_error = error.with_traceback(None)
        if context.fail_fast:
            return context.add_problem("does not fit its schema", value)
        from .properties import read_properties, user_validator_problems

        start = len(context.problems)
        model = read_properties(shape, value, context)
        if pydantic_error and len(context.problems) == start:
            context.problems += user_validator_problems(pydantic_error)
        return model

    def estimate_fit(self, value: Any) -> tuple[int, int]:
        """Penalize each missing property by one, and each wrong constant by five."""
        if isinstance(value, self.model):
            return 0, len(self.properties) + 1
        if (data := shapes.mapping_of(value)) is None:
            return 1, 0
        trial = ValidationContext(request=True)
        for key in self.constants.keys() & data.keys() - self.conditions.keys():
            if not isinstance(data[key], list | dict | BaseModel):
                self.constants[key].read(data[key], trial)
        missing = sum(
            p.required_in_responses and p.required_in_requests and key not in data
            for key, p in self.properties.items()
        )
        wrong = shapes.WRONG_CONSTANT * len(trial.problems)
        return missing + wrong, len(self.properties.keys() & data)
