"""OpenAPI's styles, which write JSON data as the text of parameters and form fields."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any
from urllib.parse import quote, unquote

from ..errors import ArgumentError
from ..operations import Parameter
from ..schema.markers import Exact
from .media import family

Escape = Callable[[str], str]
"""A function that escapes one name or value for its place in the request."""
NUMBERED = ("awsQuery", "ec2Query")
"""The styles that `numbered` writes."""
_DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


def escape(text: str, safe: str = "", charset: str = "utf-8") -> str:
    """Percent-encode all but unreserved characters and those in `safe`."""
    return quote(text, safe=safe, encoding=charset)


def escape_allowing_reserved(
    text: str, safe: str = ":/?@!$'()*,;=[]", charset: str = "utf-8"
) -> str:
    """Percent-encode for `allowReserved`, which keeps the escapes that are there.

    By default, `safe` has the reserved characters that cannot end or change a query's value.
    """
    return escape(re.sub("%(?![0-9A-Fa-f]{2})", "%25", text), safe + "%", charset)


# The encoder cannot write a number's digits. It writes a string that starts with this
# mark instead, and `json_text` takes the mark and the quotes away.
_NUMBER_MARK = os.urandom(16).hex()


def _mark_decimal(value: Any) -> str:
    if isinstance(value, Decimal):
        return f"{_NUMBER_MARK}{value:f}"
    raise ArgumentError(f"a {type(value).__name__} cannot be sent as JSON or text")


_ENCODER = json.JSONEncoder(
    separators=(",", ":"), allow_nan=False, default=_mark_decimal
)


def json_text(value: Any) -> str:
    """Return compact, ASCII-only JSON, or raise ArgumentError if there is none."""
    try:
        return re.sub(f'"{_NUMBER_MARK}(.*?)"', r"\1", _ENCODER.encode(value))
    except (ValueError, TypeError) as error:
        raise ArgumentError(str(error)) from None


def text_of(value: Any) -> str:
    """Return a value as text: a string as it is, None as "", and the rest as JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, Exact) or (isinstance(value, float) and math.isfinite(value)):
        return format(Decimal(repr(value)), "f")  # Few servers can read "1e-07".
    return "" if value is None else json_text(value)


def _check_delimiter(name: str, pieces: list[str], delimiter: str) -> list[str]:
    """Return `pieces`, unless one holds the delimiter and would be read as two."""
    if any(delimiter in piece for piece in pieces):
        raise ArgumentError(
            f"{name}: an item holds {unquote(delimiter)!r}, which is a separator there"
        )
    return pieces


def _escape_pairs(
    name: str, items: Iterable[tuple[Any, Any]], encode: Escape
) -> list[tuple[str, str]]:
    pairs = [(encode(text_of(key)), encode(text_of(item))) for key, item in items]
    _check_delimiter(name, [key for key, _ in pairs], "=")
    return pairs


def join_value(
    name: str, value: Any, explode: bool, encode: Escape, delimiter: str = ","
) -> str:
    """Write a value in the simple style, on which the other styles build."""
    if not isinstance(value, list | dict):
        return encode(text_of(value))
    if isinstance(value, list):
        pieces = [encode(text_of(item)) for item in value]
    elif explode:
        pieces = ["=".join(pair) for pair in _escape_pairs(name, value.items(), encode)]
    else:
        pieces = [encode(text_of(item)) for pair in value.items() for item in pair]
    return delimiter.join(_check_delimiter(name, pieces, delimiter))


def path_segment(
    name: str, value: Any, style: str, explode: bool, encode: Escape
) -> str:
    """Return the text that replaces a parameter's placeholder in the path."""
    if style == "label":
        return "." + join_value(name, value, explode, encode, "." if explode else ",")
    if style == "matrix":
        pairs = form_pairs(name, value, "form", explode, encode)
        return "".join(f";{key}={item}" if item else f";{key}" for key, item in pairs)
    if style in _DELIMITERS:
        return join_value(name, value, False, encode, encode(_DELIMITERS[style]))
    return join_value(name, value, explode, encode)


def form_pairs(
    name: str, value: Any, style: str, explode: bool, encode: Escape
) -> list[tuple[str, str]]:
    """Return the escaped pairs for one value in a query, a cookie or a form."""
    # An empty object has no fields, and some servers read "name=" as "erase them all".
    if style == "deepObject" or value == {}:
        return _escape_pairs(name, _flatten(name, value), encode)
    if not explode or not isinstance(value, list | dict):
        delimiter = encode(_DELIMITERS[style]) if style in _DELIMITERS else ","
        return [(encode(name), join_value(name, value, False, encode, delimiter))]
    members = value.items() if isinstance(value, dict) else [(name, value)]
    leaves = (leaf for key, item in members for leaf in _explode(key, item))
    return _escape_pairs(name, leaves, encode)


def apply_media_type(parameter: Parameter, value: Any) -> Any:
    """Return the value as one text, if the parameter is declared by a media type."""
    if parameter.media_type is None:
        return value
    if family(parameter.media_type) == "json":
        return json_text(value)
    return text_of(value)


def parameter_pairs(
    parameter: Parameter, value: Any, encode: Escape
) -> list[tuple[str, str]]:
    """Return the escaped pairs for a parameter in the query or a cookie."""
    style = parameter.style or "form"
    if style == "flag":
        return [(encode(parameter.name), "")] if value else []
    explodes_by_default = style in ("form", "cookie", *NUMBERED)
    explode = explodes_by_default if parameter.explode is None else parameter.explode
    value = apply_media_type(parameter, value)
    return form_pairs(parameter.name, value, style, explode, encode)


def _explode(name: str, value: Any) -> Iterable[tuple[str, Any]]:
    """Repeat the name for each item of a flat list, and flatten any other value."""
    if isinstance(value, list) and not any(isinstance(v, list | dict) for v in value):
        return [(name, item) for item in value]
    # OpenAPI defines no style for nested values, but servers know the bracket form.
    return _flatten(name, value)


def _flatten(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield each innermost value, under a name such as "filter[tags][0]"."""
    if not isinstance(value, list | dict):
        yield name, value
    else:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            _check_delimiter(name, [str(key)], "][")
            yield from _flatten(f"{name}[{key}]", item)
