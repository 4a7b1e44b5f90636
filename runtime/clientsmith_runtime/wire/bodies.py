"""Request bodies."""

import codecs
import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ..base.headers import check_header
from ..errors import ArgumentError
from ..operations import JSON, Body, Part
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from . import styles, xml
from .media import charset_of, essence, family
from .payload import Payload
from .text import array_in, field_shapes
from .uploads import File, as_file, is_chunks, is_upload

_BINARY = "application/octet-stream"
# The HTTP library copies what is left of a body after each write to the socket.
_MOST_AT_ONCE = 8 * 2**20


def encode_body(
    data: Any, media_type: str, body: Body, shape: Shape, charset: str | None
) -> tuple[bytes | Payload, str]:
    """The content and the Content-Type for `data`, which is JSON data or an upload."""
    kind = family(media_type)
    is_range = "*" in essence(media_type)
    label = getattr(data, "content_type", None) or ""
    if kind == "multipart" and "boundary=" not in f"{media_type} {label}".lower():
        # Some specs give the files alone, with no field to put them in.
        if isinstance(data, list) and array_in(shape):
            data = {"file": data}
        elif is_upload(data) or is_chunks(data):
            data = {"file": as_file(data)}
    if is_upload(data) or is_chunks(data):
        file = as_file(data)
        if isinstance(data, File) and data.content_type:
            media_type = data.content_type
        elif is_range:
            media_type = file.content_type or _BINARY
        is_small = isinstance(data, bytes) and len(data) <= _MOST_AT_ONCE
        return data if is_small else Payload([file]), media_type
    if kind == "multipart":
        return _multipart(data, essence(media_type), body.parts, shape)
    if is_range and isinstance(data, str):
        media_type, kind = "text/plain", "text"
    elif is_range:
        media_type, kind = JSON, "json"

    declared = _charset(media_type)
    encoding = declared or charset or "utf-8"
    if kind == "json" or (kind in ("text", "binary") and not isinstance(data, str)):
        return styles.json_text(data).encode(declared or "ascii"), media_type
    if kind == "lines" and isinstance(data, list):
        start = "\x1e" if essence(media_type).endswith("json-seq") else ""
        text = "".join(f"{start}{styles.json_text(item)}\n" for item in data)
    elif isinstance(data, str):
        text = data
    elif kind == "form":
        text = form_text(data, body.parts, encoding)
    elif kind == "xml":
        return xml.write(data, shape, body.xml, encoding), media_type
    else:
        text = styles.json_text(data)
    if not declared and (charset or (kind == "text" and not text.isascii())):
        media_type += f"; charset={encoding}"
    return text.encode(encoding), media_type


def _charset(media_type: str) -> str | None:
    name = charset_of(media_type)
    try:
        return name and codecs.lookup(name) and name
    except LookupError:
        raise ArgumentError(f"there is no encoding {name!r}") from None


def _fields(data: Any, parts: Mapping[str, Part]) -> Iterator[tuple[str, Any, Part]]:
    if not isinstance(data, dict):
        raise ArgumentError("a form or multipart body must be a model or a dict")
    for name, value in data.items():
        yield name, value, parts.get(name) or Part()


def _styled(
    name: str, value: Any, part: Part, escaped: styles.Escape
) -> list[tuple[str, str]]:
    unstyled_object = isinstance(value, dict) and part.explode is None
    style = part.style or ("deepObject" if unstyled_object else "form")
    explode = style == "form" if part.explode is None else part.explode
    return styles.form_pairs(name, value, style, explode, escaped)


def form_text(data: Any, parts: Mapping[str, Part], charset: str = "utf-8") -> str:
    escaped = partial(styles.escape, charset=charset)
    pairs = []
    for name, value, part in _fields(data, parts):
        if part.content_type and family(part.content_type) == "json":
            value = styles.json_text(value)
        pairs += _styled(name, value, part, escaped)
    return "&".join(f"{name}={value}" for name, value in pairs)


def _multipart(
    data: Any, media_type: str, parts: Mapping[str, Part], shape: Shape
) -> tuple[Payload, str]:
    boundary = os.urandom(16).hex()
    shapes = field_shapes(shape)
    pieces = []
    for name, value, part in _fields(data, parts):
        for part_name, file in _parts(name, value, part, shapes.get(name, ANY_SHAPE)):
            head = f'--{boundary}\r\nContent-Disposition: form-data; name="{_quoted(part_name)}"'
            if file.name is not None:
                head += f'; filename="{_quoted(file.name)}"'
            if file.content_type:
                check_header("Content-Type", file.content_type)
                head += f"\r\nContent-Type: {file.content_type}"
            pieces += [File(head + "\r\n\r\n"), file, File(b"\r\n")]
    pieces.append(File(f"--{boundary}--\r\n"))
    media_type = media_type.replace("*", "form-data")
    return Payload(pieces), f"{media_type}; boundary={boundary}"


def _parts(
    name: str, value: Any, part: Part, shape: Shape
) -> Iterator[tuple[str, File]]:
    """The parts for one field."""
    declared = (part.content_type or "").partition(",")[0].strip()
    is_json = family(declared) == "json"
    is_styled = part.style or part.explode is not None
    if is_upload(value):
        file = as_file(value)
        one_type = "*" not in declared and declared == part.content_type
        own = value.content_type if isinstance(value, File) else None
        fixed = declared if one_type and declared != _BINARY else None
        content_type = own or fixed or file.content_type or _BINARY
        file_name = name if file.name is None else file.name
        yield name, File(
            file.content, name=file_name, content_type=content_type, size=file.size
        )
    elif isinstance(value, list) and (
        any(map(is_upload, value)) or not (is_styled or is_json)
    ):
        array = array_in(shape)
        for item in value:
            yield from _parts(name, item, part, array.item if array else shape)
    elif is_styled:
        for key, text in _styled(name, value, part, str):
            yield key, File(text)
    elif isinstance(value, dict) and family(declared) == "xml":
        content = xml.write(value, shape, None, _charset(declared) or "utf-8")
        yield name, File(content, content_type=declared)
    elif isinstance(value, dict | list) or is_json:
        content_type = declared if is_json else JSON
        yield name, File(styles.json_text(value), content_type=content_type)
    else:
        exact = declared if declared and "*" not in declared else None
        content = styles.text_of(value).encode(_charset(declared) or "utf-8")
        yield name, File(content, content_type=exact)


def _quoted(name: str) -> str:
    """As browsers write names in a part's header."""
    return name.translate({0x22: "%22", 0x0D: "%0D", 0x0A: "%0A", 0x5C: "\\\\"})
