"""Every use of pydantic's internals, so that a new release can break only this file.

Each entry names the internal that it depends on. Elsewhere the runtime uses only what
pydantic documents, which includes the `__get_pydantic_core_schema__` hook.
"""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, TypeVar

from pydantic import BaseModel, GetCoreSchemaHandler
from pydantic.fields import FieldInfo
from pydantic_core import CoreSchema, SchemaSerializer, SchemaValidator, core_schema

ModelT = TypeVar("ModelT", bound=BaseModel)
Validate = Callable[[Any, Any], Any]
"""A function that takes a value and pydantic's handler, and returns the value read."""

_USER_VALIDATORS = ("function-before", "function-after", "function-wrap")
_PLAIN_DATE_KEYS = {"type", "microseconds_precision"}
_DUMP_UNCHANGED = core_schema.simple_ser_schema("any")

# These run for every model that is read or sent. They skip pydantic's documented
# properties, such as `model_fields_set`, because each of those costs a Python call.
get_fields: Callable[[Any], dict[str, FieldInfo]] = attrgetter("__pydantic_fields__")
"""Return the fields that a model class declares, by Python name."""
get_set_names: Callable[[Any], set[str]] = attrgetter("__pydantic_fields_set__")
"""Return the model's own, mutable set of the names that were given a value."""
get_extras: Callable[[Any], dict[str, Any] | None] = attrgetter("__pydantic_extra__")
"""Return a model's undeclared properties."""
get_private: Callable[[Any], dict[str, Any] | None] = attrgetter("__pydantic_private__")
"""Return a model's private attributes."""
get_validator: Callable[[Any], Any] = attrgetter("__pydantic_validator__")
"""Return the `SchemaValidator` of a model class, which is built on first use."""


def set_private(model: BaseModel, name: str, value: Any) -> None:
    """Store a value on a model without making it a field.

    It goes into `__pydantic_private__`, which pydantic copies and pickles but never
    dumps. Declaring a private attribute would slow the building of every model.
    """
    private = {**(get_private(model) or {}), name: value}
    object.__setattr__(model, "__pydantic_private__", private)


def put_set_names(model: BaseModel, names: set[str]) -> None:
    """Replace the model's `__pydantic_fields_set__`."""
    object.__setattr__(model, "__pydantic_fields_set__", names)


def build_unchecked(
    model_class: type[ModelT],
    values: dict[str, Any],
    set_names: set[str],
    extras: dict[str, Any],
    run_post_init: bool,
) -> ModelT:
    """Build a model from values that need not fit their types.

    This depends on the state that `__setstate__` takes, and on `__pydantic_post_init__`.
    `model_construct` would mistake an undeclared key for a field of the same name.
    `run_post_init` sets up the private attributes of a user's subclass.
    """
    model = model_class.__new__(model_class)
    state = {
        "__dict__": values,
        "__pydantic_fields_set__": set_names,
        "__pydantic_extra__": extras,
        "__pydantic_private__": None,
    }
    BaseModel.__setstate__(model, state)
    if run_post_init and model.__pydantic_post_init__:
        model.model_post_init(None)
    return model


def skip_when_validating(init: Any) -> Any:
    """Mark an `__init__` as one that only the user calls.

    Without the flag `__pydantic_base_init__`, pydantic calls it for responses too.
    """
    init.__pydantic_base_init__ = True
    return init


def dump_as_text(cls: Any) -> Any:
    """Make pydantic write a UUID subclass to JSON with `str`, and not from its number.

    pydantic looks for `__pydantic_serializer__` on any value that it dumps.
    """
    schema = core_schema.uuid_schema(serialization=core_schema.to_string_ser_schema())
    cls.__pydantic_serializer__ = SchemaSerializer(schema)
    return cls


def has_early_validators(model_class: type[BaseModel]) -> bool:
    """Return whether a user's validator may change a value before it is checked.

    This reads `__pydantic_decorators__`, since no documented API lists validators.
    """
    declared = model_class.__pydantic_decorators__
    groups: list[Any] = [declared.field_validators, declared.model_validators]
    return any(each.info.mode != "after" for group in groups for each in group.values())


def json_parser(model_class: type[BaseModel], as_list: bool) -> Callable[[bytes], Any]:
    """Return a function that reads JSON as a model, or raises ValidationError.

    The parser for a list wraps `__pydantic_core_schema__`, which spares the generation
    of a second schema that a `TypeAdapter` would need.
    """
    model_class.model_rebuild()
    validator: SchemaValidator = get_validator(model_class)
    if as_list:
        item = model_class.__pydantic_core_schema__
        validator = SchemaValidator(core_schema.list_schema(item, fail_fast=True))
    return validator.validate_json


def pattern_matcher(pattern: str) -> Callable[[Any], bool]:
    """Return a function that tests whether a value is a string that fits `pattern`.

    It uses pydantic_core's regex engine, so that it agrees with a model's validator.
    """
    return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python


def function_schema(validate: Validate, declared: Any = None) -> CoreSchema:
    """Return a core schema that reads with `validate` and dumps values unchanged.

    pydantic never validates with `declared`, but still builds JSON Schema from it.
    """
    return core_schema.no_info_wrap_validator_function(
        validate, declared or core_schema.any_schema(), serialization=_DUMP_UNCHANGED
    )


def find_unedited_fields(schema: CoreSchema, handler: GetCoreSchemaHandler) -> Any:
    """Return the "model-fields" node of a model's core schema, for editing in place.

    The result is None if there is nothing to edit. This depends on each node above it
    holding the next under "schema". Only `edit_extras` sets "extras_keys_schema".
    """
    try:
        node: Any = handler.resolve_ref_schema(schema)
    except LookupError:  # The model refers to itself, and is still being built.
        return None
    while node["type"] != "model-fields":
        node = node["schema"]
    return None if "extras_keys_schema" in node else node


def edit_field(
    fields_node: Any, name: str, validate: Validate | None, date_pattern: str | None
) -> None:
    """Make a field dump its value unchanged, and read it with `validate` if given.

    With `date_pattern`, a plain date field is left to pydantic, which is faster, but
    only for text of that form. This depends on how a field's core schema nests: first
    the default, then the user's validators, then the type.
    """
    field = fields_node["fields"][name]
    if field["schema"]["type"] == "default":
        field = field["schema"]
    serialization = field["schema"].get("serialization", _DUMP_UNCHANGED)
    if validate:
        parent = field
        while parent["schema"]["type"] in _USER_VALIDATORS:  # They must still run.
            parent = parent["schema"]
        declared = parent["schema"]
        date_schema = date_pattern and _date_schema(date_pattern, declared)
        parent["schema"] = date_schema or function_schema(validate, declared)
    # Dumping a drifted value by its declared type would convert it, or warn.
    field["schema"] = {**field["schema"], "serialization": serialization}


def edit_extras(
    fields_node: Any, check_key: Callable[[str], str], validate: Validate | None
) -> None:
    """Check the key of each undeclared property, and read its value with `validate`.

    This depends on two keys of the "model-fields" node.
    """
    if validate:
        fields_node["extras_schema"] = function_schema(validate)
    key_schema = core_schema.no_info_plain_validator_function(check_key)
    fields_node["extras_keys_schema"] = key_schema


def _date_schema(pattern: str, declared: Any) -> CoreSchema | None:
    """Return a schema that parses only text of `pattern`, for a plain date type."""
    if declared["type"] == "nullable":
        inner = _date_schema(pattern, declared["schema"])
        return inner and core_schema.nullable_schema(inner)
    is_date = declared["type"] in ("date", "datetime")
    if not is_date or declared.keys() - _PLAIN_DATE_KEYS:
        return None
    text = core_schema.str_schema(pattern=f"^{pattern}$".replace(r"\d", "[0-9]"))
    from_text = core_schema.chain_schema([text, {**declared, "strict": False}])
    text_or_date = core_schema.union_schema([from_text, declared], mode="left_to_right")
    return core_schema.json_or_python_schema(from_text, text_or_date)
