"""Encoding multipart request bodies."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from ..base.headers import check_header
from ..operations import JSON, Part
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from . import forms, styles
from .labels import as_file, request_charset
from .media import OCTET_STREAM, family
from .payload import Payload
from .text import array_in, field_shapes
from .uploads import File, is_upload


def encode_multipart(
    data: Any, media_type: str, parts: Mapping[str, Part], shape: Shape
) -> tuple[Payload, str]:
    """Return the content for a dict of fields, and a Content-Type with its boundary."""
    boundary = os.urandom(16).hex()
    shapes = field_shapes(shape)
    pieces = []
    for name, value, part in forms.body_fields(data, parts):
        field_shape = shapes.get(name, ANY_SHAPE)
        for part_name, file in _encode_field(name, value, part, field_shape):
            head = f"--{boundary}\r\nContent-Disposition: form-data"
            head += f'; name="{_escape_name(part_name)}"'
            if file.name is not None:
                head += f'; filename="{_escape_name(file.name)}"'
            if file.content_type:
                check_header("Content-Type", file.content_type)
                head += f"\r\nContent-Type: {file.content_type}"
            pieces += [File(head + "\r\n\r\n"), file, File(b"\r\n")]
    pieces.append(File(f"--{boundary}--\r\n"))
    media_type = media_type.replace("*", "form-data")
    return Payload(pieces), f"{media_type}; boundary={boundary}"


def _encode_field(
    name: str, value: Any, part: Part, shape: Shape
) -> Iterator[tuple[str, File]]:
    """Yield the name and the content of each part that one field becomes."""
    # The spec may list several types, and ranges such as "image/*" among them.
    declared = (part.content_type or "").partition(",")[0].strip()
    is_json = family(declared) == "json"
    is_styled = part.style or part.explode is not None
    if is_upload(value):
        file = as_file(value)
        is_exact = "*" not in declared and declared == part.content_type
        user_type = value.content_type if isinstance(value, File) else None
        spec_type = declared if is_exact and declared != OCTET_STREAM else None
        content_type = user_type or spec_type or file.content_type or OCTET_STREAM
        file_name = name if file.name is None else file.name
        yield name, File(
            file.content, name=file_name, content_type=content_type, size=file.size
        )
    elif isinstance(value, list) and (
        any(map(is_upload, value)) or not (is_styled or is_json)
    ):
        array = array_in(shape)
        for item in value:
            yield from _encode_field(name, item, part, array.item if array else shape)
    elif is_styled:
        for key, text in forms.field_pairs(name, value, part, str):
            yield key, File(text)
    elif isinstance(value, dict) and family(declared) == "xml":
        from . import xml

        content = xml.write(value, shape, None, request_charset(declared) or "utf-8")
        yield name, File(content, content_type=declared)
    elif isinstance(value, dict | list) or is_json:
        content_type = declared if is_json else JSON
        yield name, File(styles.json_text(value), content_type=content_type)
    else:
        spec_type = declared if declared and "*" not in declared else None
        content = styles.text_of(value).encode(request_charset(declared) or "utf-8")
        yield name, File(content, content_type=spec_type)


def _escape_name(name: str) -> str:
    """Escape a name for a part's header as browsers do, not as HTTP's quoted string."""
    return name.translate({0x22: "%22", 0x0D: "%0D", 0x0A: "%0A", 0x5C: "\\\\"})
