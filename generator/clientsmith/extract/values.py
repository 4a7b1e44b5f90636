"""JSON text and data, with no digit lost on the way in or out."""

import hashlib
import json
from decimal import Decimal, InvalidOperation
from typing import Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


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


def loads(text: str | bytes, **hooks: Any) -> Any:
    """Parse JSON without losing digits. `hooks` go to `json.loads`."""
    return json.loads(text, parse_float=_parse_number, **hooks)


def loads_exact(text: str | bytes) -> Any:
    """Parse JSON, and keep even the digits that only spell out the nearest float."""
    return json.loads(text, parse_float=_parse_exact_number)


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
        return loads(
            text, object_pairs_hook=_build_object, parse_constant=_refuse_constant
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
