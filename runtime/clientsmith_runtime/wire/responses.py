"""Decoding response bodies. What is not one JSON value is left to `formats`."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from ..schema.model_shapes import ANY_SHAPE, ObjectShape
from ..schema.pydantic_compat import json_parser
from ..schema.shapes import ArrayShape, Shape
from .media import best_match, codec_for, family


class UndeclaredRecords(ArrayShape):
    """The records of a stream that came where the call's type says one value."""


def explain_list(shape: Shape) -> str | None:
    """Return why a plain call cannot return a list that was read as `shape`, or None."""
    if isinstance(shape, UndeclaredRecords):
        return "the reply is a stream; read it with .stream(...).records()"
    options = shape.alternatives()
    takes_list = any(list in each.json_types for each in options)
    if not takes_list and any(isinstance(each, ObjectShape) for each in options):
        return "the reply is an array, not an object; read it with .raw(...).json()"
    return None


def decode_text(body: bytes, charset: str | None) -> str:
    """Return a body as text. Without a charset, it is read as UTF-8."""
    return body.decode(codec_for(charset))


def decode_json_text(body: bytes, charset: str | None) -> str:
    """Return the text of JSON. `charset` counts only if the bytes are not Unicode."""
    try:
        return body.decode(json.detect_encoding(body), "surrogatepass")
    except UnicodeDecodeError:
        return decode_text(body, charset)


def decode_json(body: bytes, charset: str | None) -> Any:
    """Parse a body as JSON."""
    # This is twice as fast, but refuses other encodings, lone surrogates and deep nesting.
    with suppress(ValueError):
        return from_json(body, cache_strings="keys")
    return json.loads(decode_json_text(body, charset))


def declared_for(content_type: str, content: dict[str, Shape]) -> tuple[str, Shape]:
    """Return the declared media type that a body is read as, and its shape."""
    match = best_match(content_type, content) if len(content) > 1 else None
    media_type = match or next(iter(content), "*/*")
    return media_type, content.get(media_type, ANY_SHAPE)


def decode_declared_json(
    body: bytes, content_type: str, content: dict[str, Shape], charset: str | None
) -> tuple[Any, Shape] | None:
    """Return the data and shape of one JSON value, or None for any other body."""
    media_type, shape = declared_for(content_type, content)
    is_json = family(content_type) == "json" and family(media_type) in ("json", "any")
    if is_json and getattr(shape, "annotation", None) is not bytes:
        with suppress(json.JSONDecodeError):
            return decode_json(body, charset), shape
    return None


def decode_valid_models(
    body: bytes, content_type: str, content: dict[str, Shape]
) -> Any:
    """Build a model, or a list of models, straight from valid JSON.

    This is twice as fast as parsing first. It returns None for any other body,
    including one with drift, and the caller then falls back on the other decoders.
    """
    if len(content) != 1 or family(content_type) != "json":
        return None
    [(media_type, shape)] = content.items()
    parse = _model_parser(shape) if family(media_type) == "json" else None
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
