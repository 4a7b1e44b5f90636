"""The kinds of column, and the values that each holds without changing them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from clientsmith.extract.readings import digits_of, read_decimal, read_time
from clientsmith.extract.shapes import Shape

_EXACT_IN_A_FLOAT = 2**53
_INT64 = range(-(2**63), 2**63)
# The kind of an undeclared column that so far has only integers that fit a float exactly.
WHOLE = "whole"
# The kind of a declared time, until a value shows whether it has an offset.
TIME = "time"
OPEN_KINDS = (None, WHOLE, TIME)
_BY_FORMAT = {"date": "date", "date-time": TIME, "decimal": "decimal"}
_TIME_KINDS = ("date", TIME, "instant", "local time")
# A decimal with so few digits fits every database, so it need not be parsed.
_AMOUNT = re.compile(r"-?\d{1,20}(\.\d{1,9})?", re.ASCII)
_BY_TYPE = {
    str: "string",
    bool: "boolean",
    int: WHOLE,
    float: "number",
    Decimal: "number",
}


@dataclass(frozen=True)
class Dialect:
    """What the tables of one destination can hold."""

    has_real_types: bool = False
    """Whether declared dates, times and decimals get columns of their own types."""
    decimal_digits: tuple[int, int] = (0, 0)
    """The most digits of a decimal before the point, and after it."""
    longest_name: int = 150
    """This is in bytes, because a table's name may become a file's name."""
    most_fields: int = 900
    """Each field may need two of SQLite's 2,000 columns. The others stay JSON."""
    taken_columns: Sequence[str] = ()
    holds_null_characters: bool = True


PLAIN = Dialect()


def declared_kind(shape: Shape, dialect: Dialect = PLAIN) -> str | None:
    """Return the kind of column for a shape, or None if the values must decide."""
    if dialect.has_real_types and shape.kinds == {"string"} and len(shape.formats) == 1:
        return _BY_FORMAT.get(min(shape.formats), "string")
    if "any" in shape.kinds or not shape.kinds:
        return None
    if shape.kinds <= {"integer", "number"}:
        return max(shape.kinds)
    return min(shape.kinds) if shape.kinds in ({"string"}, {"boolean"}) else "json"


def infer_kind(kind: str | None, value: Any) -> str:
    """Return the kind of a column that is still open, once it has to hold `value`."""
    if kind == TIME:
        found = read_time(value)[0]
        return found if found and found != "date" else TIME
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


def is_plain(kind: str | None, value: Any) -> bool:
    """Return True for the commonest values that a column of this kind holds as they are."""
    if kind == "string":
        return type(value) is str and value.isprintable()
    if kind == "integer":
        return type(value) is int and -(2**63) <= value < 2**63
    return kind == "boolean" and type(value) is bool


def are_plain(kind: str | None, column: list[Any], dialect: Dialect = PLAIN) -> bool:
    """Return True if a column of this kind holds values as they are, and keeps its kind."""
    types = set(map(type, column))
    if kind == "string" and types == {str}:
        return fit(kind, "".join(column), dialect)[1]
    if kind == "integer" and types == {int}:
        return min(column) in _INT64 and max(column) in _INT64
    if (kind, types) == (WHOLE, {int}) or (kind == "number" and types <= {int, float}):
        return all(abs(number) <= _EXACT_IN_A_FLOAT for number in column)
    return not types or (kind == "boolean" and types == {bool})


def fit(kind: str, value: Any, dialect: Dialect = PLAIN) -> tuple[Any, bool]:
    """Return what a column of this kind stores for `value`, and whether that is exact."""
    value_type = type(value)
    if kind == "string":
        fits = value_type is str and is_encodable(value)
        fits = fits and (dialect.holds_null_characters or "\0" not in value)
    elif kind == "boolean":
        fits = value_type is bool
    elif kind in _TIME_KINDS:
        found, time, is_exact = read_time(value)
        return (time.isoformat(), is_exact) if found == kind else (None, False)
    elif kind == "decimal":
        return _fit_decimal(value, *dialect.decimal_digits)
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


def _fit_decimal(value: Any, most_whole: int, places: int) -> tuple[str | None, bool]:
    if type(value) is str and _AMOUNT.fullmatch(value):
        return value, True
    found, number, _ = read_decimal(value)
    if not found or digits_of(number)[0] > most_whole:
        return None, False
    whole, point, fraction = f"{number:f}".partition(".")
    return whole + point + fraction[:places], not fraction[places:].strip("0")
