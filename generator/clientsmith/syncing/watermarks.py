"""Increments by a field: where the next read may begin, and how to tell the server.

A watermark is a value in the form that the rows have it: ISO 8601 text, or a number.
"""

import datetime as dt
import math
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from clientsmith.extract.parameters import Parameter
from clientsmith.extract.readings import read_decimal, read_time
from clientsmith.streams import Since
from clientsmith.syncing.reports import StreamError

_EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
_DAY = 86400
_YEAR = 365 * _DAY
# No zone is further behind UTC, so a time without a zone is never taken for a later one.
_FURTHEST_ZONE = 12 * 3600
_UNITS = {"seconds": 1, "milliseconds": 1000, "microseconds": 1_000_000}
# A smaller number, which as a time would be before 1973, is taken for a counter.
_EARLIEST = 10**8


class Point(NamedTuple):
    """A value of the field, and its place among the others."""

    value: Any
    kind: str
    """One of "instant", "local time", "date" and "number"."""
    rank: Any
    """For a time, the seconds since 1970."""


def point_of(value: Any) -> Point:
    """Return a value with its rank, or raise StreamError if it has no order."""
    if type(value) is int:
        return Point(value, "number", value)
    kind, time, _ = read_time(value)
    if kind is None and isinstance(value, str) and value[4:5] == "-":
        # This also reads the rarer forms, such as an offset without minutes.
        with suppress(ValueError):
            time = dt.datetime.fromisoformat(value)
            kind = "instant" if time.tzinfo else "local time"
    if kind is None:
        found, number, _ = read_decimal(value)
        if not found:
            raise StreamError(
                f"the incremental field has the value {value!r:.60}, which is neither a"
                " number nor a time in ISO 8601"
            )
        return Point(value, "number", number)
    if kind != "instant":
        time = dt.datetime.fromisoformat(time.isoformat()).replace(tzinfo=dt.UTC)
    return Point(value, kind, time.timestamp())


def unit_of(point: Point, now: float) -> int | None:
    """Return how many of a rank's units make a second, or None if it is no time."""
    if point.kind != "number":
        return 1
    fitting = (u for u in _UNITS.values() if _EARLIEST <= point.rank / u <= now + _DAY)
    return next(fitting, None)


def _time_at(seconds: Any) -> dt.datetime:
    try:
        return _EPOCH + dt.timedelta(seconds=float(seconds))
    except OverflowError:
        return dt.datetime(1, 1, 2, tzinfo=dt.UTC)


def _like(model: Point, rank: Any) -> Point:
    """Return the point at `rank`, with a value in the form of another's."""
    if model.kind == "number":
        rank = int(rank) if rank == int(rank) else Decimal(str(rank))
        return Point(str(rank) if type(model.value) is str else rank, "number", rank)
    time = _time_at(rank)
    text = time.replace(tzinfo=None).isoformat() + "Z" * (model.kind == "instant")
    return point_of(text[:10] if model.kind == "date" else text)


@dataclass
class Span:
    """What the field's values have shown during one read. The state stores these fields."""

    began: float
    """The server's time before the read's first request."""
    highest: Any = None
    first_highest: Any = None
    """The highest value on the first page that had any."""
    lowest: Any = None
    is_ascending: bool = True

    def add_page(self, points: list[Point]) -> None:
        """Take note of a page's values."""
        if not points:
            return
        ends = [point_of(v) for v in (self.lowest, self.highest) if v is not None]
        if len({point.kind == "number" for point in ends + points}) > 1:
            raise StreamError("the incremental field has both times and numbers")
        ranks = [point.rank for point in ends + points]
        self.is_ascending &= ranks == sorted(ranks)
        self.lowest = min(ends + points, key=_rank).value
        self.highest = max(ends + points, key=_rank).value
        if self.first_highest is None:
            self.first_highest = self.highest

    def is_recent(self, point: Point) -> bool:
        """Return whether a row has changed since the read began."""
        unit = unit_of(point, self.began)
        return unit is not None and point.rank >= self._ceiling(point, unit)

    def _ceiling(self, point: Point, unit: int) -> int:
        has_no_zone = point.kind in ("local time", "date")
        return int(self.began - _FURTHEST_ZONE * has_no_zone) * unit

    def settle(self, earlier: Any, is_key: bool) -> Any:
        """Return the watermark after a complete read that began at `earlier`.

        A row may change behind the reader while a later page brings a newer one, so the
        highest value alone would pass over it.
        """
        if self.highest is None:
            return earlier
        point = point_of(self.highest)
        unit = unit_of(point, self.began) or unit_of(point_of(self.lowest), self.began)
        # A number that would be a Unix time of over a year ago may be a counter instead.
        is_time = unit and (
            point.kind != "number" or point.rank / unit > self.began - _YEAR
        )
        if unit and point.rank > self._ceiling(point, unit):
            point = _like(point, self._ceiling(point, unit))
        elif not (is_time or is_key or self.is_ascending):
            point = point_of(self.first_highest)
        if earlier is not None and point_of(earlier).rank >= point.rank:
            return earlier
        return point.value


def _rank(point: Point) -> Any:
    return point.rank


class Bound(NamedTuple):
    """What a read asks the server for."""

    value: Any
    floor: Any
    """The rank below which a row shows that the server has ignored the bound."""


def bound_of(watermark: Any, since: Since, slot: Parameter, now: float) -> Bound:
    """Return a watermark, less the lag, in the form that its parameter takes."""
    point = point_of(watermark)
    unit, form = unit_of(point, now), since.format or _form_for(point, slot)
    if unit is None and (form or isinstance(since.lag, dt.timedelta)):
        raise StreamError(
            f"{since.field} has the value {watermark!r:.60}, which is no time, but"
            f" {'its parameter' if form else 'the lag'} needs one"
        )
    if lag := since.lag:
        back = (
            int(lag.total_seconds()) * (unit or 1) if not isinstance(lag, int) else lag
        )
        point = _like(point, point.rank - back)
    if not (form and unit):
        if slot.shape.kinds == {"integer"}:
            point = _like(point, math.floor(point.rank))
        return Bound(point.value, point.rank - (unit or 0))
    seconds, slack = point.rank / unit, 1
    if form in _UNITS:
        value: Any = int(point.rank * _UNITS[form] // unit)
    elif form == "date-time":
        value = _like(Point(None, "instant", 0), seconds).value
    elif form == "date":
        # The server's day may begin later than that of UTC.
        seconds -= _FURTHEST_ZONE * (point.kind in ("instant", "number"))
        value, slack = _time_at(seconds).date().isoformat(), 2 * _DAY
    else:
        value, slack = _time_at(seconds).strftime(form), 2 * _DAY
    return Bound(value, point.rank - slack * unit)


def _form_for(point: Point, slot: Parameter) -> str | None:
    """Return the form that a parameter needs, unless the watermark has it already."""
    shape = slot.shape
    if shape.kinds == {"string"} and shape.formats == {"date"}:
        return None if point.kind == "date" else "date"
    if shape.kinds == {"string"} and shape.formats == {"date-time"}:
        return "date-time" if point.kind in ("date", "number") else None
    takes_numbers = shape.kinds and shape.kinds <= {"integer", "number"}
    return "seconds" if takes_numbers and point.kind != "number" else None
