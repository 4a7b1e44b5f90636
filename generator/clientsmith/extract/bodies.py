"""Request bodies: from text or a file, and from a template."""

import re
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.operations import Operation
from clientsmith.extract.records import value_at
from clientsmith.extract.shapes import Shape
from clientsmith_runtime.wire.media import family

_SLOT = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}")


def read_body(body: Any, operation: Operation, content_type: str | None) -> Any:
    """JSON data where the request is built from data; else the bytes as they are."""
    if not isinstance(body, bytes | Path):
        return body
    kind = family(content_type or operation.media_types[0])
    is_named_json = isinstance(body, Path) and body.suffix.lower() == ".json"
    if kind in ("binary", "text", "lines") or (
        kind == "any" and isinstance(body, Path) and not is_named_json
    ):
        return body
    content = body.read_bytes() if isinstance(body, Path) else body
    looks_like_json = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
    if not (looks_like_json or is_named_json or kind in ("json", "multipart")):
        return content
    data = read_json(content, str(body) if isinstance(body, Path) else "--body")
    return _with_files(data, operation.body)


def read_json(content: bytes, name: str) -> Any:
    try:
        return values.loads_typed(content)
    except ValueError as error:
        raise InputError(
            f"{name} is not JSON: {error}. Give JSON text, or a file as @FILE."
        ) from None


def _with_files(data: Any, shape: Shape) -> Any:
    """In a field that takes a file, "@photo.jpg" is that file."""
    if isinstance(data, dict):
        fields = shape.fields
        return {
            k: _with_files(v, fields[k]) if k in fields else v for k, v in data.items()
        }
    if isinstance(data, list):
        return [_with_files(item, shape.item) for item in data]
    if "file" in shape.kinds and isinstance(data, str) and data.startswith("@"):
        if not Path(data[1:]).is_file():
            raise InputError(f"--body names the file {data[1:]}, which does not exist.")
        return Path(data[1:])
    return data


def filled(template: Any, record: dict[str, Any]) -> Any:
    """A string that is one slot becomes the value, with its type."""
    if isinstance(template, dict):
        keys = [_filled_text(key, record) for key in template]
        if len(set(keys)) < len(keys):
            raise InputError("it gives two keys of the template the same name")
        return dict(zip(keys, filled(list(template.values()), record), strict=True))
    if isinstance(template, list):
        return [filled(item, record) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _SLOT.fullmatch(template):
        return value_at(record, whole[1], nullable=True)
    return _filled_text(template, record)


def _filled_text(text: str, record: dict[str, Any]) -> str:
    return _SLOT.sub(lambda slot: values.text_of(value_at(record, slot[1])), text)
