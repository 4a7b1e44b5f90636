"""The shape of a string that holds a length of time, and may be given as a timedelta."""

import datetime as dt
from typing import Any

from .shapes import ScalarShape, ValidationContext


class DurationShape(ScalarShape):
    """A string in ISO 8601's form, "PT1M30S", or if `in_seconds` in the form "90s"."""

    def __init__(self, in_seconds: bool) -> None:
        super().__init__(str)
        self._in_seconds = in_seconds

    def read(self, value: Any, context: ValidationContext) -> Any:
        """Check that `value` is a string. A request may also give a timedelta."""
        if context.request and isinstance(value, dt.timedelta):
            return self.text_of(value)
        return super().read(value, context)

    def text_of(self, value: dt.timedelta) -> str:
        """Return the text for a timedelta, with no years or months, whose lengths vary."""
        sign, value = "-" if value < dt.timedelta() else "", abs(value)
        fraction = (
            f".{value.microseconds:06}".rstrip("0.") if value.microseconds else ""
        )
        if self._in_seconds:
            return f"{sign}{value // dt.timedelta(seconds=1)}{fraction}s"
        hours, rest = divmod(value.seconds, 3600)
        parts = [f"{hours}H", f"{rest // 60}M", f"{rest % 60}{fraction}S"]
        # RFC 3339 lets zeros be left out at the ends, but not between two other units.
        used = [index for index, part in enumerate(parts) if part[:-1] != "0"]
        time = "T" + "".join(parts[used[0] : used[-1] + 1]) if used else ""
        days = f"{value.days}D" if value.days else ""
        return f"{sign}P{days + time or 'T0S'}"
