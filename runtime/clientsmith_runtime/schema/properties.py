"""Reading a model one property at a time, for requests and for what pydantic refuses.

pydantic alone reads a valid response, so a call may never need this module.
"""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from ..errors import ArgumentError
from . import pydantic_compat as compat
from .json_data import model_items
from .shapes import MapKey, ModelShape, Problem, ValidationContext

# A model lists its drift in this private attribute. Pickles hold the name.
_DRIFTED = "drifted"


def read_properties(
    shape: ModelShape,
    data: Mapping[str, Any],
    context: ValidationContext,
    is_typed: bool = True,
) -> Any:
    """Build the model property by property, and keep invalid values as they are.

    `is_typed` is false for the keys of another model, which nobody has misspelled.
    """
    values: dict[str, Any] = dict.fromkeys(shape.wire_names)
    set_names, extras, is_request = set(), {}, context.request
    problems, start = context.problems, len(context.problems)
    given = data
    if is_request and not context.is_undecided:
        data = {**shape.fixed, **data}
    for key, item in data.items():
        if prop := shape.properties.get(key):
            values[prop.name] = _read_declared(shape, key, data, context)
            set_names.add(prop.name)
        else:
            if shape.additional:
                item = context.read_child(MapKey(key), shape.additional, item)
            elif is_request and is_typed:
                from .spelling import find_misspelling

                name = shape.model.__name__
                problems += find_misspelling(name, shape.wire_names, key, given)
            extras[key] = item
            if key not in values:  # A field of that Python name must stay unset.
                set_names.add(key)
    drifted = {_drift_key(p) for p in problems[start:] if not p.is_recorded}
    for key, prop in shape.properties.items():
        if key not in data and (
            prop.required_in_requests if is_request else prop.required_in_responses
        ):
            problems.append(Problem("is required but missing", None, [key]))
    for problem in problems[start:]:
        problem.is_recorded = True
    model = compat.build_unchecked(
        shape.model, values, set_names, extras, run_post_init=not is_request
    )
    if drifted:
        compat.set_private(model, _DRIFTED, drifted)
    return model


def _read_declared(
    shape: ModelShape, key: str, data: Mapping[str, Any], context: ValidationContext
) -> Any:
    start = len(context.problems)
    value = context.read_child(key, shape.properties[key].shape, data[key])
    if key not in shape.conditions or len(context.problems) == start:
        return value
    for condition in shape.conditions[key]:
        if all(data.get(k, ...) in allowed for k, allowed in condition.items()):
            return value
    del context.problems[start:]
    return data[key]


def check_model(
    shape: ModelShape, model: BaseModel, context: ValidationContext
) -> BaseModel:
    """Check a model's current values, except for drift that a response put there."""
    data = model_items(model)
    drifted = (compat.get_private(model) or {}).get(_DRIFTED, ())
    trial = ValidationContext(request=True)
    for key, item in data.items():
        if key in shape.properties:
            _read_declared(shape, key, data, trial)
        elif shape.additional:
            trial.read_child(key, shape.additional, item)
    context.problems += [p for p in trial.problems if _drift_key(p) not in drifted]
    return model


def _drift_key(problem: Problem) -> tuple[str | int, str]:
    """Identify a drifted value, to tell it from a bad one that is assigned later."""
    return problem.steps[0], repr(problem.value)


def user_validator_problems(error: ValidationError) -> list[Problem]:
    """Return what a subclass's validators refused. The runtime's raise ArgumentError."""
    return [
        Problem(detail["msg"], detail["input"], list(detail["loc"]))
        for detail in error.errors()
        if detail["type"] in ("value_error", "assertion_error")
        and not isinstance(detail.get("ctx", {}).get("error"), ArgumentError)
    ]
