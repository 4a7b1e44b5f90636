"""Decoding response bodies into JSON data, text or bytes."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

from pydantic import ValidationError

from ..schema.model_shapes import ANY_SHAPE, ObjectShape
from ..schema.pydantic_compat import json_parser
from ..schema.shapes import ArrayShape, PydanticShape, Shape
from .media import Family, best_match, codec_for, family
from .text import is_text, json_types_of, parse_fields, parse_value


def decode_text(body: bytes, charset: str | None) -> str:
    """Return a body as text. Without a charset, it is read as UTF-8."""
    return body.decode(codec_for(charset))


def decode_json(body: bytes, charset: str | None) -> Any:
    """Parse a body as JSON. Without a charset, UTF-8, -16 and -32 are detected."""
    return json.loads(decode_text(body, charset) if charset else body)


def decode(
    body: bytes, content_type: str, content: dict[str, Shape], charset: str | None
) -> tuple[Any, Shape]:
    """Return a body's data, and the shape that the data should have.

    `content` has the shapes that the spec declares, by media type. A body that is not
    what it claims to be raises ValueError or LookupError.
    """
    match = best_match(content_type, content) if len(content) > 1 else None
    media_type = match or next(iter(content), "*/*")
    shape = content.get(media_type, ANY_SHAPE)
    received, declared = family(content_type), family(media_type)
    if isinstance(shape, PydanticShape) and shape.annotation is bytes:
        return body, ANY_SHAPE
    read_as = _choose_format(received, declared, shape if media_type else ANY_SHAPE)
    if read_as == "text" and declared == "json" and body.startswith((b'"', b"<")):
        read_as = "json"  # It is a mislabelled JSON string, or an HTML page to refuse.
    if read_as in ("lines", "events"):
        from .event_reader import EventReader

        reader = EventReader(declared, received, shape, charset, len(body))
        items = [event.data for chunk in (body, b"") for event in reader.feed(chunk)]
        return items, ArrayShape(shape) if read_as == declared else shape
    if read_as == "text" and (body or is_text(shape)):
        return parse_value(decode_text(body, charset), shape), shape
    if not body or (body.isspace() and read_as != "binary"):
        return None, ANY_SHAPE
    if read_as == "json":
        return _decode_json_or_text(body, charset, shape), shape
    if read_as == "xml":
        from . import xml

        return xml.read(decode_text(body, charset) if charset else body, shape), shape
    if read_as == "form":
        return parse_fields(_decode_form(body, charset), shape), shape
    return body, shape


def decode_valid_models(
    body: bytes, content_type: str, content: dict[str, Shape], charset: str | None
) -> Any:
    """Build a model, or a list of models, straight from valid JSON.

    This is twice as fast as `decode`. It returns None for any other body, including
    one with drift, and the caller then falls back on `decode`.
    """
    if len(content) != 1 or family(content_type) != "json":
        return None
    [(media_type, shape)] = content.items()
    is_utf8 = charset is None or charset.lower() == "utf-8"
    parse = _model_parser(shape) if is_utf8 and family(media_type) == "json" else None
    try:
        return parse(body) if parse else None
    except ValidationError:
        return None


@lru_cache(maxsize=1024)
def _model_parser(shape: Shape) -> Callable[[bytes], Any] | None:
    item = shape.item if isinstance(shape, ArrayShape) else shape
    if not isinstance(item, ObjectShape) or not item.native:
        return None
    return json_parser(item.model, as_list=item is not shape)


def _choose_format(received: Family, declared: Family, shape: Shape) -> Family:
    """Decide how to read a body whose Content-Type may disagree with the spec."""
    if declared in ("lines", "events"):
        return declared
    if received == "json" and declared in ("json", "any"):
        return "json"
    if is_text(shape):
        return "text"
    for candidate in (received, declared):
        if candidate in ("json", "lines", "xml", "form"):
            return candidate
    if shape is ANY_SHAPE:
        return "text" if received in ("text", "events") else "binary"
    return "json" if json_types_of(shape) & {dict, list} else "text"


def _decode_json_or_text(body: bytes, charset: str | None, shape: Shape) -> Any:
    """Parse JSON, but accept a declared string that was sent without its quotes."""
    try:
        return decode_json(body, charset)
    except json.JSONDecodeError:
        if is_text(shape) and not body.lstrip().startswith((b'"', b"{", b"[", b"<")):
            return decode_text(body, charset)
        raise


def _decode_form(body: bytes, charset: str | None) -> dict[str, list[str]]:
    text = decode_text(body, charset).strip()
    if text.startswith(("<", "{")):
        raise ValueError("it is not a form")
    return parse_qs(text, True, encoding=charset or "utf-8", errors="strict")
