"""The JSON forms of dates, UUIDs, decimals and subclasses of JSON's own types."""

import datetime as dt
import numbers
from decimal import Decimal
from typing import Any
from uuid import UUID

from .markers import Exact


def convert_scalar(value: Any) -> Any:
    """Return a value as a JSON scalar, or unchanged if it has no such form."""
    if isinstance(value, dt.datetime):
        whole_milliseconds = value.microsecond and not value.microsecond % 1000
        text = value.isoformat(
            timespec="milliseconds" if whole_milliseconds else "auto"
        )
        return text.replace("+00:00", "Z")
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, UUID | str):
        return str(value)
    if isinstance(value, Decimal | Exact):
        from .decimals import from_decimal

        return from_decimal(value.digits if isinstance(value, Exact) else value)
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, float) else value
