"""Parsing untyped text, as in XML, headers and forms, by the shape it should have."""

import re
from typing import Any

from ..schema.model_shapes import ANY_SHAPE, ObjectShape
from ..schema.shapes import ArrayShape, DateShape, MapShape, Shape

_INTEGER = re.compile(r"[-+]?\d{1,4000}", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def json_types_of(shape: Shape) -> set[type]:
    """Return the types of JSON data that `shape` accepts, resolving references."""
    return {each for alt in shape.alternatives() for each in alt.json_types}


def is_text(shape: Shape) -> bool:
    """Return whether `shape` accepts strings and, apart from null, nothing else."""
    return json_types_of(shape) - {type(None)} == {str}


def parse_value(text: str, shape: Shape) -> Any:
    """Return the JSON value that `text` stands for, or the text if it fits no type."""
    json_types, stripped = json_types_of(shape), text.strip()
    # Where any string is valid, the text is already the value.
    non_dates = (alt for alt in shape.alternatives() if not isinstance(alt, DateShape))
    if any(str in alt.json_types for alt in non_dates):
        return text
    if json_types & {int, float} and _INTEGER.fullmatch(stripped):
        return int(stripped)
    if float in json_types and _NUMBER.fullmatch(stripped):
        return float(stripped)
    if bool in json_types and stripped.lower() in _BOOLEANS:
        return _BOOLEANS[stripped.lower()]
    if not stripped and type(None) in json_types:
        return None
    return stripped if str in json_types else text  # Spaces around a date are dropped.


def array_in(shape: Shape) -> ArrayShape | None:
    """Return the first array among the shape's alternatives, if there is one."""
    return next((s for s in shape.alternatives() if isinstance(s, ArrayShape)), None)


def value_shape(shape: Shape) -> Shape:
    """Return the shape of the values in the first map among the shape's alternatives."""
    maps = (each.item for each in shape.alternatives() if isinstance(each, MapShape))
    return next(maps, ANY_SHAPE)


def objects_in(shape: Shape) -> list[ObjectShape]:
    """Return the models among the shape's alternatives."""
    return [alt for alt in shape.alternatives() if isinstance(alt, ObjectShape)]


def field_shapes(shape: Shape) -> dict[str, Shape]:
    """Return the shapes of the properties of all its models, by wire name."""
    return {k: v.shape for o in objects_in(shape) for k, v in o.properties.items()}


def parse_fields(fields: dict[str, list[str]], shape: Shape) -> dict[str, Any]:
    """Return an object's JSON data from the texts that were sent for each name."""
    declared = field_shapes(shape)
    data: dict[str, Any] = {}
    for key, texts in fields.items():
        field = declared.get(key, ANY_SHAPE)
        array = array_in(field)
        values = [parse_value(text, array.item if array else field) for text in texts]
        data[key] = values if array or len(values) > 1 else values[0]
    return data
