"""OpenAPI's parameter styles. Values arrive as JSON data and leave as wire text."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote

from ..errors import ArgumentError

Escape = Callable[[str], str]
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def escape(text: str, safe: str = "", charset: str = "utf-8") -> str:
    return quote(text, safe=safe, encoding=charset)


def escape_unreserved(text: str) -> str:
    """For `allowReserved`: escapes pass, as does what cannot end or change a value."""
    return quote(re.sub("%(?![0-9A-Fa-f]{2})", "%25", text), ":/?@!$'()*,;=[]%")


def _no_json_form(value: Any) -> Any:
    raise ArgumentError(f"a {type(value).__name__} cannot be sent as JSON or text")


_ENCODER = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, default=_no_json_form
)


def json_text(value: Any) -> str:
    try:
        return _ENCODER.encode(value)
    except (ValueError, TypeError) as error:
        raise ArgumentError(str(error)) from None


def text_of(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return format(Decimal(repr(value)), "f")  # few servers read "1e-07"
    return "" if value is None else json_text(value)


def _apart(name: str, pieces: list[str], delimiter: str) -> list[str]:
    if any(delimiter in piece for piece in pieces):
        raise ArgumentError(
            f"{name}: an item holds {unquote(delimiter)!r}, which is a separator there"
        )
    return pieces


def _pairs(
    name: str, items: Iterable[tuple[Any, Any]], escaped: Escape
) -> list[tuple[str, str]]:
    pairs = [(escaped(text_of(key)), escaped(text_of(item))) for key, item in items]
    _apart(name, [key for key, _ in pairs], "=")
    return pairs


def join_value(
    name: str, value: Any, explode: bool, escaped: Escape, delimiter: str = ","
) -> str:
    """One text for a value: the simple style, and the core of the others."""
    if not isinstance(value, list | dict):
        return escaped(text_of(value))
    if isinstance(value, list):
        pieces = [escaped(text_of(item)) for item in value]
    elif explode:
        pieces = ["=".join(pair) for pair in _pairs(name, value.items(), escaped)]
    else:
        pieces = [escaped(text_of(item)) for pair in value.items() for item in pair]
    return delimiter.join(_apart(name, pieces, delimiter))


def path_segment(
    name: str, value: Any, style: str, explode: bool, escaped: Escape
) -> str:
    if style == "label":
        return "." + join_value(name, value, explode, escaped, "." if explode else ",")
    if style == "matrix":
        pairs = form_pairs(name, value, "form", explode, escaped)
        return "".join(f";{key}={item}" if item else f";{key}" for key, item in pairs)
    if style in _DELIMITERS:
        return form_pairs(name, value, style, False, escaped)[0][1]
    return join_value(name, value, explode, escaped)


def form_pairs(
    name: str, value: Any, style: str, explode: bool, escaped: Escape
) -> list[tuple[str, str]]:
    """The escaped pairs of one value in a query, a cookie or a form."""
    if style == "deepObject":
        return _pairs(name, _bracketed(name, value), escaped)
    if not explode or not isinstance(value, list | dict):
        delimiter = escaped(_DELIMITERS[style]) if style in _DELIMITERS else ","
        return [(escaped(name), join_value(name, value, False, escaped, delimiter))]
    if _is_nested(value):  # no style is defined; servers know the bracket form
        roots = value.items() if isinstance(value, dict) else [(name, value)]
        leaves = (leaf for root, item in roots for leaf in _bracketed(root, item))
        return _pairs(name, leaves, escaped)
    items = value.items() if isinstance(value, dict) else [(name, v) for v in value]
    return _pairs(name, items, escaped)


def _is_nested(value: list[Any] | dict[str, Any]) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return any(isinstance(item, list | dict) for item in items)


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, list | dict):
        yield name, value
    elif not value:
        yield name, ""
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _apart(name, [str(key)], "][")
            yield from _bracketed(f"{name}[{key}]", item)
