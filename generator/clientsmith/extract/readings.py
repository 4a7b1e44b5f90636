"""Reading text as a date, a time or a decimal, and telling whether that keeps all of it."""

import datetime as dt
import re
from decimal import Decimal
from typing import Any, Literal

from clientsmith.extract import values

Kind = Literal["date", "instant", "local time", "decimal"]
_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIME = re.compile(
    r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?:\.\d{1,6}(\d*))?([Zz]|[+-]\d\d:?[0-5]\d)?",
    re.ASCII,
)
_NUMERAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)
Reading = tuple[Kind | None, Any, bool]
"""The kind that a value is of, the value as that, and whether that says all of it."""
UNREADABLE: Reading = (None, None, False)


def read_time(value: Any) -> Reading:
    """Read ISO 8601 text. A time that has an offset is given in UTC."""
    if not isinstance(value, str):
        return UNREADABLE
    try:
        if _DATE.fullmatch(value):
            return "date", dt.date.fromisoformat(value), True
        if match := _TIME.fullmatch(value):
            time = dt.datetime.fromisoformat(value.upper())
            is_exact = not (match[1] or "").strip("0") and not time.utcoffset()
            if time.tzinfo:
                return "instant", time.astimezone(dt.UTC), is_exact
            return "local time", time, is_exact
    except (ValueError, OverflowError):
        pass  # There is no such day, or it is a leap second.
    return UNREADABLE


def read_decimal(value: Any) -> Reading:
    """Read a number, or text that spells one."""
    text = values.text_of(value)
    return ("decimal", Decimal(text), True) if _NUMERAL.fullmatch(text) else UNREADABLE


def digits_of(number: Decimal) -> tuple[int, int]:
    """Return how many digits a number has before the point, and how many after it."""
    return max(number.adjusted() + 1, 0), max(-int(number.as_tuple().exponent), 0)
