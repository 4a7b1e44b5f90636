"""JSON text and data, with no digit lost on the way in or out."""

import hashlib
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from typing import Any

from pydantic_core import from_json

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
# A float keeps any 15 digits, so it holds each number that has no exponent, at most seven
# digits before its point and at most eight after it. These patterns find the others. Each
# starts with one fixed character, which makes its search several times as fast.
_END = r"(?:[\s,\]}]|\Z)"
_LONG_NUMBERS = (
    re.compile(rf"\.(?:(?<=[0-9]{{8}}\.)|[0-9]{{9,}}+{_END})"),
    re.compile(rf"e(?<=[0-9]e)[+-]?[0-9]++{_END}"),
    re.compile(rf"E(?<=[0-9]E)[+-]?[0-9]++{_END}"),
)
_ROW_END = "\0\n"


def _parse_number(text: str) -> float | Decimal:
    """Return a float, or a Decimal where a float would change the number."""
    near = float(text)
    if repr(near) == text:
        return near
    try:
        exact = Decimal(text)
    except InvalidOperation:
        raise ValueError("a number's exponent is too large") from None
    is_same = exact in (Decimal(repr(near)), Decimal(f"{near:.17g}"))
    return near if is_same else exact


def fits_floats(text: str) -> bool:
    """Return True if plain floats surely keep every number in JSON text."""
    return not any(pattern.search(text) for pattern in _LONG_NUMBERS)


def _parse(text: str | bytes, parse_float: Callable[[str], Any]) -> Any:
    """Parse JSON, with pydantic's faster parser where `parse_float` would change nothing."""
    if isinstance(text, str) and fits_floats(text):
        # It refuses lone surrogates and deep nesting, and words its errors otherwise.
        with suppress(ValueError):
            return from_json(text.encode())
    return json.loads(text, parse_float=parse_float)


def loads(text: str | bytes) -> Any:
    """Parse JSON without losing digits."""
    return _parse(text, _parse_number)


def loads_exact(text: str | bytes) -> Any:
    """Parse JSON, and keep even the digits that only spell out the nearest float."""
    return _parse(text, _parse_exact_number)


def _parse_exact_number(text: str) -> float | Decimal:
    number = _parse_number(text)
    return number if Decimal(str(number)) == Decimal(text) else Decimal(text)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data = dict(pairs)
    if len(data) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(keys, key=keys.count)!r} is there twice")
    return data


def loads_strict(text: str | bytes) -> Any:
    """Parse a user's JSON, and raise ValueError for NaN, Infinity or a repeated key."""
    try:
        return json.loads(
            text,
            parse_float=_parse_number,
            object_pairs_hook=_build_object,
            parse_constant=_refuse_constant,
        )
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def dumps(value: Any) -> str:
    """Return compact JSON text that keeps every digit and can be encoded as UTF-8."""
    # Half a surrogate pair has no UTF-8 form, and Python's escape for it is JSON's too.
    return _encode(value).encode(errors="backslashreplace").decode()


def _encode(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except TypeError:
        if isinstance(value, Decimal):
            return str(value)
        if isinstance(value, dict):
            pairs = (f"{_encode(key)}:{_encode(item)}" for key, item in value.items())
            return "{" + ",".join(pairs) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(_encode, value)) + "]"
        raise


def line_of(value: Any) -> bytes:
    """Return a value as one line of JSON Lines."""
    return f"{dumps(value)}\n".encode()


def lines_of(rows: Sequence[Any]) -> bytes:
    """Return values as JSON Lines."""
    # Encoding all rows at once takes half the time. A marker shows where each one ends.
    marked = [_ROW_END] * (2 * len(rows) + 1)
    marked[:-1:2] = rows
    text = _encode(marked).encode(errors="backslashreplace")
    lines = text[1:].split(f",{_encode(_ROW_END)},".encode())[:-1]
    if len(lines) != len(rows):  # A row holds the marker itself.
        return b"".join(map(line_of, rows))
    return b"\n".join([*lines, b""])


def text_of(value: Any) -> str:
    """Return a string unchanged, and any other value as JSON."""
    return value if isinstance(value, str) else dumps(value)


def as_key(value: Any) -> Any:
    """Return a whole float as an integer, and any other value unchanged.

    Data frames write the id 12 as 12.0, which no server would find.
    """
    is_whole = type(value) is float and value.is_integer() and abs(value) <= 2**53
    return int(value) if is_whole else value


def digest(value: Any) -> str:
    """Return a short hash of JSON data, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
