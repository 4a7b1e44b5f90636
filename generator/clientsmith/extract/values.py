"""JSON text and data, with no digit lost on the way in or out."""

import hashlib
import json
from decimal import Decimal, InvalidOperation
from typing import Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def _number(text: str) -> float | Decimal:
    """A Decimal only where a float would change the number."""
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
    return json.loads(text, parse_float=_number, **hooks)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not a JSON value")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {max(keys, key=keys.count)!r} is there twice")
    return found


def loads_typed(text: str | bytes) -> Any:
    """JSON from a person. Raises ValueError for whatever is doubtful."""
    try:
        return loads(text, object_pairs_hook=_object, parse_constant=_refuse_constant)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def dumps(value: Any) -> str:
    # Half a surrogate pair has no UTF-8 form, and Python's escape for it is JSON's too.
    return _text(value).encode(errors="backslashreplace").decode()


def _text(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except TypeError:
        if isinstance(value, Decimal):
            return str(value)
        if isinstance(value, dict):
            pairs = (f"{_text(key)}:{_text(item)}" for key, item in value.items())
            return "{" + ",".join(pairs) + "}"
        if isinstance(value, list):
            return "[" + ",".join(map(_text, value)) + "]"
        raise


def line_of(value: Any) -> bytes:
    return f"{dumps(value)}\n".encode()


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else dumps(value)


def as_key(value: Any) -> Any:
    """Data frames write the id 12 as 12.0, which no server would find."""
    is_whole = type(value) is float and value.is_integer() and abs(value) <= 2**53
    return int(value) if is_whole else value


def digest(value: Any) -> str:
    text = json.dumps(value, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
