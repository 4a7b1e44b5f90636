"""The base class of generated models."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler, ValidationError
from pydantic_core import CoreSchema, core_schema

from ..base.checks import did_you_mean
from ..base.masking import MASK, SECRET_NAME
from ..errors import ArgumentError, Drift, DriftError, DriftWarning
from .json_data import model_data
from .markers import Tagged, Xml
from .model_shapes import ObjectShape, object_shape
from .shapes import DateShape, Problem, Shape, ValidationContext, problems_of

# pydantic builds nested models by recursion; deeper ones are built when first met.
_MOST_NESTED_BUILDS = 10
_nested_builds = ContextVar("nested_builds", default=0)
_VALIDATORS = ("function-before", "function-after", "function-wrap")
_AS_IT_IS = core_schema.simple_ser_schema("any")


class Model(BaseModel):
    """A pydantic model that keeps what it was given, and sends only what was set."""

    model_config = ConfigDict(
        strict=True,
        extra="allow",
        defer_build=True,
        serialize_by_alias=True,
        protected_namespaces=(),
        hide_input_in_errors=True,
        ser_json_inf_nan="constants",
    )

    __additional__: ClassVar[Any] = None
    """The type of undeclared properties, where the schema gives one."""
    __variants__: ClassVar[Tagged | None] = None
    __xml__: ClassVar[Xml] = Xml()
    __shape__: ClassVar[ObjectShape]

    def to_dict(self) -> dict[str, Any]:
        """The JSON data by wire name, without the fields that are not set."""
        return model_data(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], *, strict: bool = False) -> Self:
        """Read JSON data as a reply is read: drift is kept, or raised if `strict`."""
        if not isinstance(data, Mapping):
            raise ArgumentError(f"{cls.__name__}.from_dict takes a dict")
        reading = ValidationContext()
        model = object_shape(cls).read(data, reading)
        drifts = [
            Drift(cls.__name__, p.path(general=not strict), p.message, p.value)
            for p in reading.problems
        ]
        if drifts and strict:
            raise DriftError(drifts)
        for drift in {drift.path: drift for drift in drifts}.values():
            warnings.warn(str(drift), DriftWarning, stacklevel=2)
        return cast(Self, model)

    if not TYPE_CHECKING:  # type checkers derive both from the fields

        def __init__(self, /, **fields: Any) -> None:
            _construct(object_shape(type(self)), fields, super().__init__)

        # Otherwise pydantic would call it for replies too.
        __init__.__pydantic_base_init__ = True

        def __setattr__(self, name: str, value: Any) -> None:
            if not name.startswith("_") and not hasattr(type(self), name):
                self._refuse_unknown(name)
            super().__setattr__(name, value)

        def __delattr__(self, name: str) -> None:
            if name in self.__pydantic_fields__:
                self.__dict__[name] = None
            else:
                super().__delattr__(name)
            self.__pydantic_fields_set__.discard(name)

        def model_copy(self, *, update: Any = None, deep: bool = False) -> Self:
            for name in update or ():
                self._refuse_unknown(name)
            return super().model_copy(update=update, deep=deep)

    def _refuse_unknown(self, name: str) -> None:
        if name not in self.__dict__ and name not in (self.__pydantic_extra__ or ()):
            _refuse_unknown(object_shape(type(self)), name)

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        for name, value in super().__repr_args__():
            if name in self.__pydantic_fields_set__ or value is not None:
                hidden = isinstance(value, str) and SECRET_NAME.search(name or "")
                yield name, MASK if hidden else value

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /
    ) -> CoreSchema:
        shape, depth = object_shape(cls), _nested_builds.get()
        if depth > _MOST_NESTED_BUILDS:
            return _delegated(shape, core_schema.any_schema())
        token = _nested_builds.set(depth + 1)
        try:
            schema = handler(source)
        finally:
            _nested_builds.reset(token)
        try:
            inner: Any = handler.resolve_ref_schema(schema)
        except LookupError:  # a model's reference to itself
            return schema
        while inner["type"] != "model-fields":
            inner = inner["schema"]
        if "extras_keys_schema" not in inner:
            _make_exact(inner, shape)
        return schema


def _make_exact(schema: dict[str, Any], shape: ObjectShape) -> None:
    """Take from pydantic the values that it would convert or guess at."""
    for found in shape.properties.values():
        outer = holder = schema["fields"][found.name]
        if holder["schema"]["type"] == "default":
            outer = holder = holder["schema"]
        serialization = outer["schema"].get("serialization", _AS_IT_IS)
        if not found.shape.native:
            while holder["schema"]["type"] in _VALIDATORS:  # a subclass's own still run
                holder = holder["schema"]
            holder["schema"] = _dated(found.shape, holder["schema"]) or _delegated(
                found.shape, holder["schema"]
            )
        # Dumped by its declared type, a drifted value would be converted or warned of.
        outer["schema"] = {**outer["schema"], "serialization": serialization}
    if shape.additional:
        schema["extras_schema"] = _delegated(shape.additional, core_schema.any_schema())
    schema["extras_keys_schema"] = core_schema.no_info_plain_validator_function(
        partial(_unlike_a_field, shape.wire_names)
    )


def _unlike_a_field(wire_names: dict[str, str], key: str) -> str:
    # pydantic would mark the field of that name as set.
    if key in wire_names:
        raise ArgumentError(f"this field's key is {wire_names[key]!r}")
    return key


def _dated(shape: Shape, declared: Any) -> CoreSchema | None:
    """For a lone date, the commonest case by far, the same reading at pydantic's speed."""
    if declared["type"] == "nullable":
        inner = _dated(shape, declared["schema"])
        return inner and core_schema.nullable_schema(inner)
    if declared["type"] not in ("date", "datetime") or declared.keys() - {
        "type",
        "microseconds_precision",
    }:
        return None
    moment = getattr(shape, "members", [shape])[0]
    if not isinstance(moment, DateShape):
        return None
    text = core_schema.str_schema(
        pattern=f"^{moment.form.pattern}$".replace(r"\d", "[0-9]")
    )
    parsed = core_schema.chain_schema([text, {**declared, "strict": False}])
    either = core_schema.union_schema([parsed, declared], mode="left_to_right")
    return core_schema.json_or_python_schema(parsed, either)


def _delegated(shape: Shape, declared: CoreSchema) -> CoreSchema:
    def read(value: Any, _: Any) -> Any:
        reading = ValidationContext(fail_fast=True)
        value = shape.read(value, reading)
        if reading.problems:
            raise ArgumentError(reading.problems[0].message)
        return value

    return core_schema.no_info_wrap_validator_function(
        read, declared, serialization=_AS_IT_IS
    )


def _construct(shape: ObjectShape, fields: dict[str, Any], initialize: Any) -> None:
    data = {shape.wire_names.get(name, name): item for name, item in fields.items()}
    for name in data.keys() - shape.properties.keys():
        _refuse_unknown(shape, name)
    if len(data) < len(fields):
        raise ArgumentError(f"{shape.model.__name__}: a field is given twice")
    reading = ValidationContext(request=True)
    checked = shape.walk(data, reading)
    if not _converts(shape.model):
        raise_for_problems(shape.model.__name__, reading.problems)
    values = {shape.wire_names[name]: item for name, item in checked.__dict__.items()}
    values |= checked.__pydantic_extra__ or {}
    try:
        initialize(**{key: values[key] for key in data})  # runs a subclass's validators
    except ValidationError as error:
        raise_for_problems(shape.model.__name__, problems_of(error))


def _converts(model: type[Model]) -> bool:
    """Whether a subclass has validators that may mend a value before it is checked."""
    own = model.__pydantic_decorators__
    found: list[Any] = [*own.field_validators.values(), *own.model_validators.values()]
    return any(validator.info.mode != "after" for validator in found)


def _refuse_unknown(shape: ObjectShape, name: str) -> None:
    if not shape.additional:
        hint = did_you_mean(name, shape.wire_names)
        raise ArgumentError(f"{shape.model.__name__} has no field {name!r}{hint}")


def raise_for_problems(root: str, problems: list[Problem]) -> None:
    if problems:
        found = [f"{problem.path(root)}: {problem.message}" for problem in problems]
        error = ArgumentError("; ".join(found[:5]))
        error.path = (root, *problems[0].steps)
        raise error from None
