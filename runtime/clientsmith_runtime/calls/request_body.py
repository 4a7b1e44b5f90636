"""Choosing the media type of a request's body, and adding the body to the request."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..base.headers import check_header
from ..messages.request import Request
from ..operations import AnyCall, Body, argument_data, argument_shapes
from ..schema.json_data import KeyPath, with_value
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from ..wire.bodies import encode_body
from ..wire.media import best_match, family
from ..wire.text import array_in, objects_in
from ..wire.uploads import UPLOAD, File, as_file, is_chunks, is_upload
from .settings import Settings


def add_body(
    request: Request,
    call: AnyCall,
    settings: Settings,
    changes: Iterable[tuple[KeyPath, Any]],
) -> None:
    """Give `request` the call's body, with `changes` made to it, and its Content-Type."""
    body = call.operation.body or Body(required=False)
    shape = argument_shapes(call).get("body", ANY_SHAPE)
    data = argument_data(call, "body")
    for path, value in changes:
        data = with_value(data, path, value)
    if data is None and not body.required:
        return
    media_type = _choose_media_type(data, body.media_types)
    wanted = settings.content_type or request.headers.get("Content-Type")
    if wanted and (settings.content_type or best_match(wanted, body.media_types)):
        media_type = wanted
    if family(media_type) == "multipart" and isinstance(data, dict):
        data = _wrap_file_fields(data, shape)
    request.content, content_type = encode_body(
        data, media_type, body, shape, settings.charset
    )
    check_header("Content-Type", content_type)
    request.headers["Content-Type"] = content_type


def _choose_media_type(data: Any, media_types: tuple[str, ...]) -> str:
    """Return the first media type, unless only another can carry `data`."""
    if len(media_types) == 1:
        return media_types[0]
    type_of_file = as_file(data).content_type if is_upload(data) else None
    if type_of_file in media_types:
        return type_of_file
    fields = data.values() if isinstance(data, dict) else ()
    items = [item for v in fields for item in (v if isinstance(v, list) else [v])]
    needed = "text" if isinstance(data, str) else "binary" if is_upload(data) else None
    if any(map(is_upload, items)):
        needed = "multipart"
    return next((m for m in media_types if family(m) == needed), media_types[0])


def _wrap_file_fields(data: dict[str, Any], shape: Shape) -> dict[str, Any]:
    """In each file field, make a File of text or a list of chunks, and drop None."""
    files = {}
    for model in objects_in(shape):
        for key in model.properties.keys() & data.keys():
            value, field_shape = data[key], model.properties[key].shape
            array = array_in(field_shape)
            if UPLOAD in (array.item if array else field_shape).alternatives():
                items = value if array and isinstance(value, list) else [value]
                files[key] = [
                    File(item) if isinstance(item, str) or is_chunks(item) else item
                    for item in items
                    if item is not None
                ]
    return data | files
