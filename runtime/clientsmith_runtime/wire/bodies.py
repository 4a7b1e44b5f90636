"""Encoding request bodies. Multipart, XML and streamed uploads load on first use."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from ..operations import JSON, Body, Parameter, Part
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from . import forms, styles
from .labels import as_file, request_charset
from .media import OCTET_STREAM, essence, family
from .text import array_in
from .uploads import UPLOAD, File, is_chunks, is_upload

if TYPE_CHECKING:
    from .payload import Payload

# Bytes beyond this size are sent in chunks, because the HTTP library copies what is
# left of a body after each write to the socket.
_MAX_UNCHUNKED_SIZE = 8 * 2**20


def encode_body(
    data: Any, media_type: str, body: Body, shape: Shape, charset: str | None
) -> tuple[bytes | Payload, str]:
    """Return the content and the Content-Type for `data`: JSON data or an upload.

    `charset` is the client's option, which a charset in `media_type` overrides.
    """
    send_as = family(media_type)
    is_range = "*" in essence(media_type)
    file_type = getattr(data, "content_type", None) or ""
    # A boundary in either type means that the caller has encoded the parts already.
    if (
        send_as == "multipart"
        and "boundary=" not in f"{media_type} {file_type}".lower()
    ):
        # Some specs declare only the files, with no field to put them in.
        if isinstance(data, list) and array_in(shape):
            data = {"file": data}
        elif is_upload(data) or is_chunks(data):
            data = {"file": as_file(data)}
    if is_upload(data) or is_chunks(data):
        return _encode_upload(data, media_type, is_range)
    if send_as == "multipart":
        from .multipart import encode_multipart

        return encode_multipart(data, essence(media_type), body.parts, shape)
    if is_range and isinstance(data, str):
        media_type, send_as = "text/plain", "text"
    elif is_range:
        media_type, send_as = JSON, "json"

    declared_charset = request_charset(media_type)
    encoding = declared_charset or charset or "utf-8"
    is_str = isinstance(data, str)
    # Text that stands for a file is its content, even if the file is said to be JSON.
    is_json = send_as == "json" and not (is_str and shape is UPLOAD)
    if is_json or (send_as in ("text", "binary") and not is_str):
        return styles.json_text(data).encode(declared_charset or "ascii"), media_type
    if send_as == "lines" and isinstance(data, list):
        prefix = "\x1e" if essence(media_type).endswith("json-seq") else ""
        text = "".join(f"{prefix}{styles.json_text(item)}\n" for item in data)
    elif is_str:
        text = data
    elif send_as == "form":
        text = form_text(data, body.parts, encoding, shape)
    elif send_as == "xml":
        from . import xml

        return xml.write(data, shape, body.xml, encoding), media_type
    else:
        text = styles.json_text(data)
    if not declared_charset and (charset or (send_as == "text" and not text.isascii())):
        media_type += f"; charset={encoding}"
    return text.encode(encoding), media_type


def _encode_upload(
    upload: Any, media_type: str, is_range: bool
) -> tuple[bytes | Payload, str]:
    file = as_file(upload)
    if isinstance(upload, File) and upload.content_type:
        media_type = upload.content_type
    elif is_range:
        media_type = file.content_type or OCTET_STREAM
    if isinstance(upload, bytes) and len(upload) <= _MAX_UNCHUNKED_SIZE:
        return upload, media_type
    from .payload import Payload

    return Payload([file]), media_type


def whole_query(parameter: Parameter, value: Any) -> list[str]:
    """Return the fields of a query that is one value, written as a body would be."""
    if family(parameter.media_type or "") == "form":
        return form_text(value, parameter.parts).split("&")
    return [styles.escape(styles.text_of(styles.apply_media_type(parameter, value)))]


def form_text(
    data: Any,
    parts: Mapping[str, Part],
    charset: str = "utf-8",
    shape: Shape = ANY_SHAPE,
) -> str:
    """Return a dict as a URL-encoded form. `parts` says how each field is encoded."""
    pairs = []
    for name, value, part in forms.body_fields(data, parts):
        if part.content_type and family(part.content_type) == "json":
            value = styles.json_text(value)
        escape = (
            styles.escape_allowing_reserved if part.allow_reserved else styles.escape
        )
        encode = partial(escape, charset=charset)
        if part.style in styles.NUMBERED:
            from .numbered import numbered_property

            value = numbered_property(name, value, shape, part.style)
            part = Part(explode=True)
        pairs += forms.field_pairs(name, value, part, encode)
    return "&".join(f"{name}={value}" for name, value in pairs)
