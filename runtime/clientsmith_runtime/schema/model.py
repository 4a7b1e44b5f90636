"""The base class of generated models."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from pydantic import BaseModel, ConfigDict, GetCoreSchemaHandler
from pydantic_core import CoreSchema

from ..base.masking import MASK, SECRET_NAME
from ..errors import ArgumentError
from . import pydantic_compat as compat
from .json_data import to_json_data
from .markers import Tagged, Xml
from .model_shapes import ObjectShape, object_shape
from .shapes import DateShape, Shape, ValidationContext

# pydantic builds the schemas of nested models by recursion, which a long chain of
# models would overflow. Those below this depth are built when a value first needs them.
_MAX_BUILD_DEPTH = 10
_build_depth = ContextVar("build_depth", default=0)


class Model(BaseModel):
    """A pydantic model that keeps what it was given, and sends only what was set.

    Pass fields as keywords, by their Python names. A field that is not set reads as
    None and is left out of requests, while a field set to None is sent as null. `del`
    unsets a field. No value is converted to another JSON type, and the undeclared
    properties of a response are kept in `model_extra`.

    Example:
        pet = Pet(name="Rex", room_name=None)
        pet.to_dict()  # {"name": "Rex", "roomName": None}
        del pet.room_name
        assert pet == Pet.from_dict({"name": "Rex"})

    Raises:
        ArgumentError: A value breaks the schema, a required field is missing, or a
            name is not a field and the schema declares no additional properties.
    """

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
    """The discriminator that picks a subclass, where the schema has one."""
    __conditions__: ClassVar[Mapping[str, Any]] = {}
    """For each property that is declared under an `if`, when its type is known to hold.

    That is when one of its listed conditions is met. A condition gives the allowed
    values of other properties, among which `...` stands for a missing one.
    """
    __xml__: ClassVar[Xml] = Xml()
    """How the model and its properties are written in XML."""

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON data by wire name, without the fields that are not set."""
        return cast(dict[str, Any], to_json_data(self))

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], *, strict: bool = False) -> Self:
        """Build a model from JSON data, in the way that a response is read.

        Args:
            data: The properties by wire name, as `to_dict` returns them.
            strict: Whether to refuse data that breaks the schema. By default such a
                value is kept as it came, with a `DriftWarning`.

        Raises:
            ArgumentError: `data` is not a mapping.
            DriftError: `strict` is set and the data breaks the schema.
        """
        from .arguments import read_dict

        return cast(Self, read_dict(object_shape(cls), data, strict))

    # Type checkers would stop checking field names if they saw these methods.
    if not TYPE_CHECKING:

        @compat.skip_when_validating
        def __init__(self, /, **fields: Any) -> None:
            from .arguments import initialize

            initialize(self, object_shape(type(self)), fields, super().__init__)

        def __setstate__(self, state: dict[Any, Any]) -> None:
            # pydantic 2.12.0 cannot dump a nested model whose class it has not built.
            type(self).model_rebuild()
            super().__setstate__(state)

        def __setattr__(self, name: str, value: Any) -> None:
            if not name.startswith("_") and not hasattr(type(self), name):
                self._check_assignable(name)
            super().__setattr__(name, value)

        def __delattr__(self, name: str) -> None:
            if name in compat.get_fields(self):
                self.__dict__[name] = None
            else:
                super().__delattr__(name)
            compat.get_set_names(self).discard(name)

        @classmethod
        def model_validate(cls, obj: Any, **options: Any) -> Self:
            """Validate as pydantic does, but keep the digits of a Decimal."""
            from .decimals import restore_digits

            return restore_digits(obj, super().model_validate(obj, **options))

        def model_copy(self, *, update: Any = None, deep: bool = False) -> Self:
            """Copy the model as pydantic does, but refuse unknown names in `update`."""
            for name in update or ():
                self._check_assignable(name)
            return super().model_copy(update=update, deep=deep)

    def _check_assignable(self, name: str) -> None:
        if name not in self.__dict__ and name not in (compat.get_extras(self) or ()):
            from .arguments import check_undeclared_name

            check_undeclared_name(object_shape(type(self)), name)

    def __repr_args__(self) -> Iterable[tuple[str | None, Any]]:
        for name, value in super().__repr_args__():
            if name in compat.get_set_names(self) or value is not None:
                is_secret = isinstance(value, str) and SECRET_NAME.search(name or "")
                yield name, MASK if is_secret else value

    @classmethod
    def __get_pydantic_core_schema__(
        cls, source: type[BaseModel], handler: GetCoreSchemaHandler, /
    ) -> CoreSchema:
        shape, depth = object_shape(cls), _build_depth.get()
        if depth > _MAX_BUILD_DEPTH:
            return compat.function_schema(_make_validator(shape))
        token = _build_depth.set(depth + 1)
        try:
            schema = handler(source)
        finally:
            _build_depth.reset(token)
        if fields_node := compat.find_unedited_fields(schema, handler):
            _disable_coercion(fields_node, shape)
        return schema


def _disable_coercion(fields_node: Any, shape: ObjectShape) -> None:
    """Replace pydantic's validator on fields where it would coerce or guess."""
    for prop in shape.properties.values():
        validate = None if prop.shape.native else _make_validator(prop.shape)
        # Dates are by far the commonest such fields, so they get a faster validator.
        member = prop.shape.first_member()
        date_pattern = member.regex.pattern if isinstance(member, DateShape) else None
        compat.edit_field(fields_node, prop.name, validate, date_pattern)
    validate = _make_validator(shape.additional) if shape.additional else None
    check_key = partial(_check_extra_key, shape.wire_names)
    compat.edit_extras(fields_node, check_key, validate)


def _check_extra_key(wire_names: dict[str, str], key: str) -> str:
    """Refuse a key that is a field's Python name: pydantic would mark the field set."""
    if key in wire_names:
        raise ArgumentError(f"this field's key is {wire_names[key]!r}")
    return key


def _make_validator(shape: Shape) -> compat.Validate:
    """Return a function that pydantic can call to read a value as `shape`."""

    def read(value: Any, _handler: Any) -> Any:
        context = ValidationContext(fail_fast=True)
        value = shape.read(value, context)
        if context.problems:
            raise ArgumentError(context.problems[0].message)
        return value

    return read
