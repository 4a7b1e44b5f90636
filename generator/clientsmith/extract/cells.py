"""The kinds of column, and the values that each holds without changing them."""

import math
from decimal import Decimal
from typing import Any

from clientsmith.extract.shapes import Shape

_EXACT_IN_A_FLOAT = 2**53
_INT64 = range(-(2**63), 2**63)
# The kind of an undeclared column that so far has only integers that fit a float exactly.
WHOLE = "whole"
_BY_TYPE = {
    str: "string",
    bool: "boolean",
    int: WHOLE,
    float: "number",
    Decimal: "number",
}


def declared_kind(shape: Shape) -> str | None:
    """Return the kind of column for a shape, or None if the values must decide."""
    if "any" in shape.kinds or not shape.kinds:
        return None
    if shape.kinds <= {"integer", "number"}:
        return max(shape.kinds)
    return min(shape.kinds) if shape.kinds in ({"string"}, {"boolean"}) else "json"


def infer_kind(kind: str | None, value: Any) -> str:
    """Return the kind of an undeclared column once it has to hold `value`."""
    kind = kind or _BY_TYPE.get(type(value), "json")
    if kind == WHOLE and type(value) in (float, Decimal):
        return "number"
    if kind == WHOLE and type(value) is int and abs(value) > _EXACT_IN_A_FLOAT:
        return "integer"
    return kind


def is_encodable(text: str) -> bool:
    """Return whether text is free of lone surrogates, which UTF-8 cannot encode."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def fit(kind: str, value: Any) -> tuple[Any, bool]:
    """Return what a column of this kind stores for `value`, and whether that is exact."""
    value_type = type(value)
    if kind == "string":
        fits = value_type is str and is_encodable(value)
    elif kind == "boolean":
        fits = value_type is bool
    elif kind != "number":
        if (
            value_type is float
            and value.is_integer()
            and abs(value) <= _EXACT_IN_A_FLOAT
        ):
            return int(value), True
        fits = value_type is int and value in _INT64
    elif value_type is Decimal or (
        value_type is int and abs(value) > _EXACT_IN_A_FLOAT
    ):
        nearest = float(Decimal(value))
        return nearest if math.isfinite(nearest) else None, False
    else:
        fits = value_type is int or (value_type is float and math.isfinite(value))
    return value if fits else None, fits
