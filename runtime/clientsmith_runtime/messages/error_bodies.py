"""Telling whether an error's body has the type that an endpoint declares for it."""

import inspect
import typing
from collections.abc import Callable
from typing import Any

from ..schema.model_shapes import ObjectShape, shape_of
from ..schema.shapes import ArrayShape, MapShape, Shape, ValidationContext


def if_declared(body: Any, endpoint: Callable[..., Any]) -> Any:
    """Return a body that has been read, or None if no error of `endpoint` has its type."""
    hints = typing.get_type_hints(inspect.unwrap(endpoint), include_extras=True)
    declared = typing.get_args(hints["return"])[1]
    return body if _has_type(body, shape_of(declared)) else None


def _has_type(value: Any, shape: Shape) -> bool:
    return any(_is_one(value, option) for option in shape.alternatives())


def _is_one(value: Any, shape: Shape) -> bool:
    # A model counts even if it has drifted, as it does in a success.
    if isinstance(shape, ObjectShape):
        return isinstance(value, shape.model)
    if isinstance(shape, ArrayShape) and isinstance(value, list):
        return all(_has_type(v, shape.item_at(i)) for i, v in enumerate(value))
    if isinstance(shape, MapShape) and isinstance(value, dict):
        return all(_has_type(item, shape.item) for item in value.values())
    validation = ValidationContext()
    shape.read(value, validation)
    return not validation.problems
