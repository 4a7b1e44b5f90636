"""Choosing which of an operation's media types a body is sent as."""

from typing import Any

from pydantic import BaseModel

from ..operations import Body
from ..schema.json_data import to_json_data
from ..schema.model_shapes import shape_of
from ..schema.shapes import Shape, ValidationContext
from .labels import as_file
from .media import essence, family
from .text import array_in, field_shapes, objects_in
from .uploads import is_upload

JSON_PATCH = "application/json-patch+json"
"""The media type of a list of operations on a document (RFC 6902)."""


def choose_media_type(body: Body, value: Any, data: Any) -> str:
    """Return the media type that suits a body best, and the first of equal ones.

    `value` is the body as the caller gave it, and `data` is its JSON data.
    """
    media_types = body.media_types
    if len(media_types) == 1:
        return media_types[0]
    type_of_file = as_file(data).content_type if is_upload(data) else None
    if type_of_file in media_types:
        return type_of_file
    needed = _needed_family(data)
    candidates = [name for name in media_types if family(name) == needed]
    is_data = isinstance(data, dict | list | str | int | float)
    if not candidates and is_data and body.types:
        misfits = {k: _misfit(value, data, shape_of(v)) for k, v in body.types.items()}
        least = min(misfits.values())
        candidates = [name for name, misfit in misfits.items() if misfit == least]
    candidates = candidates or list(media_types)
    # Specs often give every kind of patch one schema, but only one kind is a list.
    is_patch = _is_json_patch(data)
    for name in candidates:
        is_alike = family(name) == family(candidates[0])
        is_wrong = "merge-patch" in name and isinstance(data, list)
        if is_alike and not is_wrong and (essence(name) == JSON_PATCH) == is_patch:
            return name
    return candidates[0]


def _needed_family(data: Any) -> str | None:
    """Return the family that is made for text or files, if `data` is or has them."""
    fields = data.values() if isinstance(data, dict) else ()
    items = [item for v in fields for item in (v if isinstance(v, list) else [v])]
    if any(map(is_upload, items)):
        return "multipart"
    return "text" if isinstance(data, str) else "binary" if is_upload(data) else None


def _misfit(value: Any, data: Any, shape: Shape) -> tuple[bool, bool, int]:
    """Return whether a body is another's model, whether it is invalid, and its strange keys."""
    # A Decimal that is to be sent as a number must not pass for a string.
    data, validation = to_json_data(data), ValidationContext(request=True)
    shape.read(data, validation)
    if isinstance(value, list | tuple) and value and (array := array_in(shape)):
        value, data, shape = value[0], data[0], array.item
    models = tuple(each.model for each in objects_in(shape))
    is_foreign = isinstance(value, BaseModel) and not isinstance(value, models)
    keys = data.keys() if models and isinstance(data, dict) else set()
    return is_foreign, bool(validation.problems), len(keys - field_shapes(shape).keys())


def _is_json_patch(data: Any) -> bool:
    items = data if isinstance(data, list) else []
    return bool(items) and all(isinstance(v, dict) and "op" in v for v in items)
