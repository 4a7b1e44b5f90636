"""JSON values from text that has no types of its own: XML, headers and forms."""

import re
from typing import Any

from ..schema.model_shapes import ANY_SHAPE, ObjectShape
from ..schema.shapes import ArrayShape, DateShape, Shape

_INTEGER = re.compile(r"[-+]?\d{1,4000}", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}


def kinds_of(shape: Shape) -> set[type]:
    return {kind for option in shape.options() for kind in option.json_types}


def is_text(shape: Shape) -> bool:
    return kinds_of(shape) - {type(None)} == {str}


def typed(text: str, shape: Shape) -> Any:
    """The value that `text` spells for `shape`; text that spells none stays text."""
    kinds, bare = kinds_of(shape), text.strip()
    if any(
        str in o.json_types and not isinstance(o, DateShape) for o in shape.options()
    ):
        return text
    if kinds & {int, float} and _INTEGER.fullmatch(bare):
        return int(bare)
    if float in kinds and _NUMBER.fullmatch(bare):
        return float(bare)
    if bool in kinds and bare.lower() in _BOOLEANS:
        return _BOOLEANS[bare.lower()]
    if not bare and type(None) in kinds:
        return None
    return bare if str in kinds else text  # space around a date is layout


def array_in(shape: Shape) -> ArrayShape | None:
    return next((o for o in shape.options() if isinstance(o, ArrayShape)), None)


def objects_in(shape: Shape) -> list[ObjectShape]:
    return [option for option in shape.options() if isinstance(option, ObjectShape)]


def field_shapes(shape: Shape) -> dict[str, Shape]:
    return {k: v.shape for o in objects_in(shape) for k, v in o.properties.items()}


def parse_fields(fields: dict[str, list[str]], shape: Shape) -> dict[str, Any]:
    declared = field_shapes(shape)
    data: dict[str, Any] = {}
    for key, texts in fields.items():
        field = declared.get(key, ANY_SHAPE)
        array = array_in(field)
        values = [typed(text, array.item if array else field) for text in texts]
        data[key] = values if array or len(values) > 1 else values[0]
    return data
