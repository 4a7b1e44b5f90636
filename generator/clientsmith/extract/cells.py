"""The kinds of column, and the values that each holds without changing them."""

import math
from decimal import Decimal
from typing import Any

from clientsmith.extract.shapes import Shape

_EXACT_IN_A_FLOAT = 2**53
_INT64 = range(-(2**63), 2**63)
# No model says what it is, and it has held only integers that a float could hold too.
WHOLE = "whole"
_BY_TYPE = {
    str: "string",
    bool: "boolean",
    int: WHOLE,
    float: "number",
    Decimal: "number",
}


def declared_kind(shape: Shape) -> str | None:
    """None where the data must tell."""
    if "any" in shape.kinds or not shape.kinds:
        return None
    if shape.kinds <= {"integer", "number"}:
        return max(shape.kinds)
    return min(shape.kinds) if shape.kinds in ({"string"}, {"boolean"}) else "json"


def settled_kind(kind: str | None, value: Any) -> str:
    """The kind of an undeclared column, once it has met `value`."""
    kind = kind or _BY_TYPE.get(type(value), "json")
    if kind == WHOLE and type(value) in (float, Decimal):
        return "number"
    if kind == WHOLE and type(value) is int and abs(value) > _EXACT_IN_A_FLOAT:
        return "integer"
    return kind


def is_encodable(text: str) -> bool:
    """False with half a surrogate pair, which JSON can spell and UTF-8 cannot."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


def fitted(kind: str, value: Any) -> tuple[Any, bool]:
    """What a column of this kind can hold of `value`, and whether that is all of it."""
    found = type(value)
    if kind == "string":
        fits = found is str and is_encodable(value)
    elif kind == "boolean":
        fits = found is bool
    elif kind != "number":
        if found is float and value.is_integer() and abs(value) <= _EXACT_IN_A_FLOAT:
            return int(value), True
        fits = found is int and value in _INT64
    elif found is Decimal or (found is int and abs(value) > _EXACT_IN_A_FLOAT):
        nearest = float(Decimal(value))
        return nearest if math.isfinite(nearest) else None, False
    else:
        fits = found is int or (found is float and math.isfinite(value))
    return value if fits else None, fits
