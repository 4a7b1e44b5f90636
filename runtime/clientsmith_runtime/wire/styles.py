"""OpenAPI's parameter styles. Values arrive as JSON data and leave as wire text."""

import json
import math
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from ..errors import ArgumentError

Escape = Callable[[str], str]
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def escape(text: str, safe: str = "", charset: str = "utf-8") -> str:
    return quote(text, safe=safe, encoding=charset)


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


def _pieces(value: Any, explode: bool, escaped: Escape) -> list[str]:
    if isinstance(value, dict):
        pairs = [(escaped(str(k)), escaped(text_of(v))) for k, v in value.items()]
        if explode:
            return [f"{key}={item}" for key, item in pairs]
        return [piece for pair in pairs for piece in pair]
    items = value if isinstance(value, list) else [value]
    return [escaped(text_of(item)) for item in items]


def simple(value: Any, explode: bool, escaped: Escape) -> str:
    return ",".join(_pieces(value, explode, escaped))


def in_path(name: str, value: Any, style: str, explode: bool, escaped: Escape) -> str:
    if style == "label":
        return "." + ("." if explode else ",").join(_pieces(value, explode, escaped))
    if style == "matrix":
        pairs = form(name, value, "form", explode, escaped)
        return "".join(f";{key}={item}" if item else f";{key}" for key, item in pairs)
    if style in _DELIMITERS:
        return form(name, value, style, False, escaped)[0][1]
    return simple(value, explode, escaped)


def form(
    name: str, value: Any, style: str, explode: bool, escaped: Escape
) -> list[tuple[str, str]]:
    """The escaped pairs of one value in a query, a cookie or a form."""
    if style == "deepObject" or (explode and _is_nested(value)):
        # Where no style is defined, the bracket form is the one that servers know.
        spread = isinstance(value, dict) and style != "deepObject"
        return [
            (escaped(key), escaped(text_of(leaf)))
            for root, item in (value.items() if spread else [(name, value)])
            for key, leaf in _bracketed(str(root), item)
        ]
    if explode and isinstance(value, dict):
        return [(escaped(str(k)), escaped(text_of(v))) for k, v in value.items()]
    pieces = _pieces(value, False, escaped)
    if explode:
        return [(escaped(name), piece) for piece in pieces]
    delimiter = escaped(_DELIMITERS[style]) if style in _DELIMITERS else ","
    is_list = isinstance(value, list | dict)
    if is_list and style in _DELIMITERS and any(delimiter in p for p in pieces):
        raise ArgumentError(
            f"{name}: an item holds {_DELIMITERS[style]!r}, which separates the items"
        )
    return [(escaped(name), delimiter.join(pieces))]


def _is_nested(value: Any) -> bool:
    items = value.values() if isinstance(value, dict) else value
    return isinstance(value, list | dict) and any(
        isinstance(item, list | dict) for item in items
    )


def _bracketed(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, list | dict):
        yield name, value
    elif not value:
        yield name, ""
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}[{key}]", item)
