"""Reply bodies as JSON data, text or bytes."""

import codecs
import json
from typing import Any
from urllib.parse import parse_qs

from ..objects import ANYTHING
from ..shapes import Array, Foreign, Shape
from . import xml
from .events import Lines, Records
from .media import Family, best_match, charset_of, family
from .text import typed, typed_fields

LAST_EVENT = "[DONE]"


def declared_for(content_type: str, content: dict[str, Shape]) -> tuple[str, Shape]:
    """The declared media type and shape to read a reply by."""
    if len(content) > 1 and (match := best_match(content_type, content)):
        return match, content[match]
    return next(iter(content.items()), ("*/*", ANYTHING))


def decode_text(body: bytes, charset: str | None) -> str:
    return body.decode(charset or "utf-8-sig")


def decode_json(body: bytes, charset: str | None) -> Any:
    if charset and codecs.lookup(charset).name != "utf-8":
        return json.loads(body.decode(charset))
    return json.loads(body)


def decode(
    body: bytes, content_type: str, content: dict[str, Shape], charset: str | None
) -> tuple[Any, Shape]:
    """A body's data, and the shape that it should have.

    Raises ValueError or LookupError for a body that is not what it claims to be.
    """
    declared, shape = declared_for(content_type, content)
    charset = charset_of(content_type) or charset
    labelled, promised = family(content_type), family(declared)
    if isinstance(shape, Foreign) and shape.annotation is bytes:
        return body, ANYTHING
    if promised in ("lines", "events") or labelled == "lines":
        is_events = promised == "events"
        records = Records(is_events, shape, LAST_EVENT)
        lines = Lines(charset or "utf-8", len(body))
        found = [e.data for e in records.feed(lines.feed(body) + lines.feed(b""))]
        records.finish()
        return found, Array(shape) if promised in ("lines", "events") else shape
    is_text = {o.json_types for o in shape.options()} - {frozenset({type(None)})} == {
        frozenset({str})
    }
    if is_text and not (labelled == "json" and promised in ("json", "any")):
        return decode_text(body, charset), shape
    if not body or (body.isspace() and labelled != "text"):
        return None, ANYTHING
    if labelled == "xml" or (promised == "xml" and labelled != "json"):
        return xml.read(body.decode(charset) if charset else body, shape), shape
    if labelled == "form":
        fields = parse_qs(decode_text(body, charset), keep_blank_values=True)
        return typed_fields(fields, shape), shape
    is_loose = not declared or (shape is ANYTHING and promised != "json")
    if is_loose and labelled != "json":
        return _untyped(body, labelled, charset), shape
    try:
        return decode_json(body, charset), shape
    except json.JSONDecodeError:
        if is_text and not body.startswith((b'"', b"{", b"[")):
            return decode_text(body, charset), shape  # a string without its quotes
        if promised == "text" and not shape.json_types & {dict, list}:
            return typed(decode_text(body, charset), shape), shape
        raise


def _untyped(body: bytes, labelled: Family, charset: str | None) -> Any:
    return decode_text(body, charset) if labelled in ("text", "events") else body
