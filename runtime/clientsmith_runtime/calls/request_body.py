"""Adding a call's body to its request."""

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
from ..wire.media_choice import choose_media_type
from ..wire.text import array_in, objects_in
from ..wire.uploads import UPLOAD, File, is_chunks
from .extra_body import with_extra_body, with_list_style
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
    extra = settings.options.get("extra_body")
    data = with_extra_body(call, argument_data(call, "body"), extra)
    for path, value in changes:
        data = with_value(data, path, value)
    if data is None and not body.required:
        return
    media_type = choose_media_type(body, call.arguments.get("body"), data)
    wanted = settings.content_type or request.headers.get("Content-Type")
    if wanted and (settings.content_type or best_match(wanted, body.media_types)):
        media_type = wanted
    if extra and family(media_type) == "form":
        body = with_list_style(body, shape, extra)
    if family(media_type) == "multipart" and isinstance(data, dict):
        data = _wrap_file_fields(data, shape)
    request.content, content_type = encode_body(
        data, media_type, body, shape, settings.charset
    )
    check_header("Content-Type", content_type)
    request.headers["Content-Type"] = content_type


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
