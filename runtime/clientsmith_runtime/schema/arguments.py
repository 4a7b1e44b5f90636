"""What users type into models and dicts: keywords, and keys that may be misspelled."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from ..base.checks import did_you_mean
from ..errors import ArgumentError
from . import pydantic_compat as compat
from .decimals import restore_digits, without_digits
from .model_shapes import ObjectShape, user_validator_problems
from .shapes import (
    LiteralShape,
    Problem,
    ValidationContext,
    list_problems,
    raise_for_problems,
)

# Shorter names, such as `id` and `ip`, are one slip apart by chance.
_MIN_SLIP_LENGTH = 4


def initialize(
    model: Any, shape: ObjectShape, fields: dict[str, Any], init: Callable[..., None]
) -> None:
    """Check a constructor's keywords as request data, and pass them to pydantic's `init`."""
    name = shape.model.__name__
    data = {shape.wire_names.get(key, key): item for key, item in fields.items()}
    for key in data.keys() - shape.properties.keys():
        check_undeclared_name(shape, key)
    if len(data) < len(fields):
        raise ArgumentError(f"{name}: a field is given twice")
    for key in shape.constants.keys() - data.keys():
        prop = shape.properties[key]
        if prop.required_in_requests and isinstance(prop.shape, LiteralShape):
            data |= {key: prop.shape.values[0]} if len(prop.shape.values) == 1 else {}
    context = ValidationContext(request=True)
    checked = shape.read_properties(data, context)
    # If a subclass has a validator that may repair a value, pydantic decides instead.
    if not compat.has_early_validators(shape.model):
        raise_for_problems(name, context.problems)
    values = {shape.wire_names[key]: item for key, item in checked.__dict__.items()}
    values |= compat.get_extras(checked) or {}
    values = {key: values[key] for key in data}
    try:
        init(**without_digits(values))  # This runs those validators.
    except ValidationError as error:
        # pydantic holds a conditional property to its type, whatever the condition.
        if context.problems or not shape.conditions or user_validator_problems(error):
            raise_for_problems(name, list_problems(error))
        model.__setstate__(checked.__getstate__())
    restore_digits(values, model)


def check_undeclared_name(shape: ObjectShape, name: str) -> None:
    """Refuse a name that is no field, unless the schema has additional properties."""
    if not shape.additional:
        model, hint = shape.model.__name__, did_you_mean(name, shape.wire_names)
        raise ArgumentError(
            f"{model} has no field {name!r}{hint or '.'} To send a key that the spec"
            f" does not declare, use {model}.from_dict"
        )


def find_misspelling(
    shape: ObjectShape, key: str, data: Mapping[str, Any]
) -> list[Problem]:
    """Return a problem if an undeclared key is one slip from a field that `data` lacks.

    Servers ignore unknown keys, so such a slip would lose a value in silence.
    """
    for wire_name, prop in shape.properties.items():
        first, *words = prop.name.split("_")
        spellings = wire_name, prop.name, first + "".join(map(str.capitalize, words))
        if wire_name not in data and any(_is_slip(str(key), s) for s in spellings):
            advice = (
                f"To send the key as it is, use {shape.model.__name__}.from_dict in"
                " place of that dict, or the option check_requests=False."
            )
            message = f"is not a field; did you mean {wire_name!r}?"
            return [Problem(message, None, [key], notes=(advice,))]
    return []


def _is_slip(typed: str, name: str) -> bool:
    """Return whether at most one letter was added, left out, changed or swapped."""
    if max(len(typed), len(name)) < _MIN_SLIP_LENGTH:
        return typed == name
    a, b = typed, name
    while a and a[0] == b[:1]:
        a, b = a[1:], b[1:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
