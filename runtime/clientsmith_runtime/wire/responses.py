"""Reply bodies as JSON data, text or bytes."""

import json
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qs

from pydantic_core import SchemaValidator, ValidationError, core_schema

from ..schema.model_shapes import ANY_SHAPE, ObjectShape
from ..schema.shapes import ArrayShape, PydanticShape, Shape
from . import xml
from .events import EventReader
from .media import Family, best_match, codec_for, family
from .text import is_text, kinds_of, parse_fields, typed


def decode_text(body: bytes, charset: str | None) -> str:
    return body.decode(codec_for(charset))


def decode_json(body: bytes, charset: str | None) -> Any:
    return json.loads(decode_text(body, charset) if charset else body)


def decode(
    body: bytes, content_type: str, content: dict[str, Shape], charset: str | None
) -> tuple[Any, Shape]:
    """A body's data, and the shape that it should have.

    Raises ValueError or LookupError for a body that is not what it claims to be.
    """
    matched = best_match(content_type, content) if len(content) > 1 else None
    declared = matched or next(iter(content), "*/*")
    shape = content.get(declared, ANY_SHAPE)
    labelled, promised = family(content_type), family(declared)
    if isinstance(shape, PydanticShape) and shape.annotation is bytes:
        return body, ANY_SHAPE
    kind = _format(labelled, promised, shape if declared else ANY_SHAPE)
    if kind == "text" and promised == "json" and body.startswith((b'"', b"<")):
        kind = "json"  # a mislabelled JSON string, or an HTML page to refuse
    if kind in ("lines", "events"):
        reader = EventReader(promised, labelled, shape, charset, len(body))
        items = [event.data for part in (body, b"") for event in reader.feed(part)]
        return items, ArrayShape(shape) if kind == promised else shape
    if kind == "text" and (body or is_text(shape)):
        return typed(decode_text(body, charset), shape), shape
    if not body or (body.isspace() and kind != "binary"):
        return None, ANY_SHAPE
    if kind == "json":
        return _json(body, charset, shape), shape
    if kind == "xml":
        return xml.read(decode_text(body, charset) if charset else body, shape), shape
    if kind == "form":
        return parse_fields(_form(body, charset), shape), shape
    return body, shape


def decode_directly(
    body: bytes, content_type: str, content: dict[str, Shape], charset: str | None
) -> Any:
    """A sound model, or list of them, straight from JSON: twice as fast as `decode`.

    None for anything else, drift included.
    """
    if len(content) != 1 or family(content_type) != "json":
        return None
    [(declared, shape)] = content.items()
    is_utf8 = charset is None or charset.lower() == "utf-8"
    validator = _validator(shape) if is_utf8 and family(declared) == "json" else None
    try:
        return validator and validator.validate_json(body)
    except ValidationError:
        return None


@lru_cache(maxsize=1024)
def _validator(shape: Shape) -> Any:
    item = shape.item if isinstance(shape, ArrayShape) else shape
    if not isinstance(item, ObjectShape) or not item.native:
        return None
    item.model.model_rebuild()
    if item is shape:
        return item.model.__pydantic_validator__
    items = item.model.__pydantic_core_schema__
    return SchemaValidator(core_schema.list_schema(items, fail_fast=True))


def _format(labelled: Family, promised: Family, shape: Shape) -> Family:
    """How to read a body, where its label and the spec may disagree."""
    if promised in ("lines", "events"):
        return promised
    if labelled == "json" and promised in ("json", "any"):
        return "json"
    if is_text(shape):
        return "text"
    for kind in (labelled, promised):
        if kind in ("json", "lines", "xml", "form"):
            return kind
    if shape is ANY_SHAPE:
        return "text" if labelled in ("text", "events") else "binary"
    return "json" if kinds_of(shape) & {dict, list} else "text"


def _json(body: bytes, charset: str | None, shape: Shape) -> Any:
    try:
        return decode_json(body, charset)
    except json.JSONDecodeError:
        if is_text(shape) and not body.lstrip().startswith((b'"', b"{", b"[", b"<")):
            return decode_text(body, charset)  # a string without its quotes
        raise


def _form(body: bytes, charset: str | None) -> dict[str, list[str]]:
    text = decode_text(body, charset).strip()
    if text.startswith(("<", "{")):
        raise ValueError("it is not a form")
    return parse_qs(text, True, encoding=charset or "utf-8", errors="strict")
