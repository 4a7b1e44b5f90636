"""Checking what users pass to a model's constructor or to `from_dict`, or assign to it."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from ..base.checks import did_you_mean
from ..errors import ArgumentError, Drift, DriftError, DriftWarning
from . import pydantic_compat as compat
from .decimals import restore_digits, without_digits
from .model_shapes import ObjectShape
from .properties import read_properties, user_validator_problems
from .shapes import ValidationContext, list_problems, raise_for_problems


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
    data = shape.fixed | data
    context = ValidationContext(request=True)
    checked = read_properties(shape, data, context)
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


def read_dict(shape: ObjectShape, data: Mapping[str, Any], strict: bool) -> Any:
    """Build a model for `from_dict`, and warn of its drift or raise."""
    name = shape.model.__name__
    if not isinstance(data, Mapping):
        raise ArgumentError(f"{name}.from_dict takes a dict")
    context = ValidationContext()
    model = shape.read(without_digits(data), context)
    drifts = [
        Drift(name, p.path(general=not strict), p.message, p.value)
        for p in context.problems
    ]
    if drifts and strict:
        raise DriftError(drifts)
    for drift in {drift.path: drift for drift in drifts}.values():
        warnings.warn(str(drift), DriftWarning, stacklevel=3)
    return restore_digits(data, model)


def check_undeclared_name(shape: ObjectShape, name: str) -> None:
    """Refuse a name that is no field, unless the schema has additional properties."""
    if not shape.additional:
        model, hint = shape.model.__name__, did_you_mean(name, shape.wire_names)
        raise ArgumentError(
            f"{model} has no field {name!r}{hint or '.'} To send a key that the spec"
            f" does not declare, use {model}.from_dict"
        )
