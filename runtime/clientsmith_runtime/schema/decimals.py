"""Numbers that were given as a `Decimal`, and remember its digits until they are sent.

Models and JSON data promise an `int` or a `float`, and "9.10" is neither.
"""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ..errors import ArgumentError
from .markers import Exact
from .pydantic_compat import get_fields

_MAX_EXPONENT = 4000


class _Shown(Exact):
    def __repr__(self) -> str:
        return format(self.digits, "f")


class _WholeNumber(_Shown, int):
    """A number such as 10.00."""


class _Fraction(_Shown, float):
    """A number such as 9.10, whose value a float keeps."""


class LongNumber(Decimal):
    """A number that a float would change, and so is never made one."""


def from_decimal(value: Decimal) -> int | float | Decimal:
    """Return the JSON data for a Decimal: a plain number, if that has the same digits."""
    if not value.is_finite() or abs(value.adjusted()) > _MAX_EXPONENT:
        raise ArgumentError(f"the Decimal {value:.3} cannot be sent as a number")
    is_whole = value == value.to_integral_value()
    number = int(value) if is_whole else float(value)
    if repr(number) == format(value, "f"):
        return number
    if Decimal(repr(number)) != value:
        return LongNumber(value)
    exact = _WholeNumber(number) if is_whole else _Fraction(number)
    exact.digits = value
    return exact


def without_digits(value: Any) -> Any:
    """Return `value` with plain numbers for those of this module; itself if it has none."""
    if isinstance(value, Exact | LongNumber):
        return int(value) if isinstance(value, int) else float(value)  # type: ignore[arg-type]
    if type(value) not in (list, dict):
        return value
    items = value.values() if isinstance(value, dict) else value
    plain = list(map(without_digits, items))
    if all(new is old for new, old in zip(plain, items, strict=True)):
        return value
    return dict(zip(value, plain, strict=True)) if isinstance(value, dict) else plain


def restore_digits(given: Any, built: Any) -> Any:
    """Return `built`, with the digits that pydantic dropped as it read it from `given`."""
    if given is built:
        return built
    if isinstance(given, Decimal | Exact) and type(built) in (int, float):
        digits = given.digits if isinstance(given, Exact) else given
        # A user's validator may have changed the value.
        return from_decimal(digits) if built in (digits, float(digits)) else built
    if isinstance(given, list) and isinstance(built, list) and len(given) == len(built):
        built[:] = map(restore_digits, given, built)
    elif isinstance(given, Mapping) and isinstance(built, dict):
        for key in given.keys() & built.keys():
            built[key] = restore_digits(given[key], built[key])
    elif isinstance(given, Mapping) and hasattr(type(built), "__additional__"):
        for name, field in get_fields(type(built)).items():
            if (key := name if field.alias is None else field.alias) in given:
                built.__dict__[name] = restore_digits(given[key], built.__dict__[name])
        restore_digits(given, built.model_extra)
    return built
