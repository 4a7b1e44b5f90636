"""Dates, times and decimals in columns of their own types, with no value lost.

A column's type is settled when all of its values are known. Where that type would change
a value, the value also goes to the column `NAME__json`, as it does for any other misfit.
"""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

from clientsmith.extract import values
from clientsmith.extract.layout import Cells, Table, misfit_columns
from clientsmith.extract.readings import (
    UNREADABLE,
    Kind,
    Reading,
    digits_of,
    read_decimal,
    read_time,
)
from clientsmith.extract.reporting import log

DECIMAL_DIGITS = 38
# Most outputs get this scale, so that the files of different days have the same types.
_USUAL_SCALE = 9


@dataclass
class _Column:
    """What the values of one column have shown so far."""

    name: str
    is_number: bool
    format: str | None
    """What the spec calls the column's text: date, date-time, decimal, or nothing."""
    misfits: str
    kinds: set[Kind | None] = field(default_factory=set)
    is_exact: bool = True
    whole_digits: int = 0
    fraction_digits: int = 0

    def value_in(self, row: Cells) -> Any:
        """Return the value that the server sent, or None."""
        misfit = row.get(self.misfits)
        return row.get(self.name) if misfit is None else values.loads_exact(misfit)

    def read(self, value: Any) -> Reading:
        """Return a value as a date, a time or a decimal, whichever the column is for."""
        if self.is_number:
            return UNREADABLE if isinstance(value, str) else read_decimal(value)
        return read_decimal(value) if self.format == "decimal" else read_time(value)

    def survey(self, row: Cells) -> None:
        """Take note of a row's value."""
        is_ruled_out = None in self.kinds and not (self.format or self.is_number)
        if is_ruled_out or (value := self.value_in(row)) is None:
            return
        kind, typed, is_exact = self.read(value)
        self.kinds.add(kind)
        self.is_exact &= is_exact
        if kind == "decimal":
            whole, fraction = digits_of(typed)
            self.whole_digits = max(self.whole_digits, whole)
            self.fraction_digits = max(self.fraction_digits, fraction)

    def settle(self) -> Kind | None:
        """Return the column's kind, or None if it has to stay as it is."""
        if self.is_number or self.format == "decimal":
            digits = self.whole_digits + self.fraction_digits
            if digits <= DECIMAL_DIGITS:
                return "decimal"
            log.info("The column %s has too many digits for a decimal.", self.name)
            return None
        if self.format == "date":
            return "date"
        if self.format == "date-time":
            is_local = "local time" in self.kinds and "instant" not in self.kinds
            return "local time" if is_local else "instant"
        return next(iter(self.kinds)) if len(self.kinds) == 1 else None

    @property
    def scale(self) -> int:
        """The digits after the point, if the column is a decimal."""
        usual = min(_USUAL_SCALE, DECIMAL_DIGITS - self.whole_digits)
        return max(self.fraction_digits, usual)


class RealTypes:
    """Gives one table its real types. Call `survey` with all rows, and then `settle`."""

    def __init__(self, table: Table) -> None:
        self._table, formats = table, table.get("formats", {})
        misfits = misfit_columns(table)
        self._columns = [
            _Column(name, kind == "number", formats.get(name), misfits[name])
            for name, kind in table["columns"].items()
            if kind in ("number", "string") and formats.get(name) != "text"
        ]
        self._settled: list[tuple[_Column, Kind]] = []
        self.scales: dict[str, int] = {}
        """The scale of each decimal column."""

    def survey(self, rows: list[Cells]) -> None:
        """Take note of the values in some rows."""
        for column, row in product(self._columns, rows):
            column.survey(row)

    def settle(self) -> dict[str, str | None]:
        """Return the kind of each of the table's columns."""
        kinds = dict(self._table["columns"])
        for column in self._columns:
            if kind := column.settle():
                self._settled.append((column, kind))
                kinds[column.name] = kind
                if kind == "decimal":
                    self.scales[column.name] = column.scale
                if column.is_exact and column.kinds <= {kind}:
                    kinds.pop(column.misfits, None)
                else:
                    kinds[column.misfits] = "json"
        return kinds

    def convert(self, rows: list[Cells]) -> list[Cells]:
        """Change the cells of some rows to the settled types, and return the rows."""
        for (column, wanted), row in product(self._settled, rows):
            if (value := column.value_in(row)) is not None:
                kind, typed, is_exact = column.read(value)
                row[column.name] = typed if kind == wanted else None
                is_whole = is_exact and kind == wanted
                row[column.misfits] = None if is_whole else values.dumps(value)
        return rows
