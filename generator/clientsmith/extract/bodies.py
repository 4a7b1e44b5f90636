"""Request bodies: from text or a file, and from a template."""

import re
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.operations import Operation
from clientsmith.extract.parameters import Parameter
from clientsmith.extract.records import value_at
from clientsmith.extract.shapes import Shape
from clientsmith_runtime.wire.media import family

_SLOT = re.compile(r"\{\{\s*([^{}]+?)\s*\}\}")


def read_body(body: Any, operation: Operation, content_type: str | None) -> Any:
    """Return a body as JSON data if the request is built from data, else unchanged."""
    if not isinstance(body, bytes | Path):
        return body
    media_family = family(content_type or operation.media_types[0])
    # A body that can only be a file is sent as it is, even if the file holds JSON.
    kinds = operation.body.kinds
    if media_family == "any" and "file" in kinds and not kinds & {"object", "map"}:
        return body
    is_named_json = isinstance(body, Path) and body.suffix.lower() == ".json"
    if media_family in ("binary", "text", "lines") or (
        media_family == "any" and isinstance(body, Path) and not is_named_json
    ):
        return body
    content = body.read_bytes() if isinstance(body, Path) else body
    looks_like_json = content.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
    if not (looks_like_json or is_named_json or media_family in ("json", "multipart")):
        return content
    data = read_json(content, str(body) if isinstance(body, Path) else "--body")
    return _with_files(data, operation.body)


def read_json(content: bytes, name: str) -> Any:
    """Parse the JSON that the user gave as `name`, or raise InputError."""
    try:
        return values.loads_strict(content)
    except ValueError as error:
        raise InputError(
            f"{name} is not JSON: {error}. Give JSON text, or a file as @FILE."
        ) from None


def _with_files(data: Any, shape: Shape) -> Any:
    """Return data with a Path for each value such as "@photo.jpg" in a file field."""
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


def with_declared_types(data: Any, shape: Shape, name: str = "the body") -> Any:
    """Return a body from CSV with each text read as its field's type, like a parameter."""
    if isinstance(data, dict):
        fields = shape.fields
        return {
            key: (
                with_declared_types(value, fields[key], key) if key in fields else value
            )
            for key, value in data.items()
        }
    if isinstance(data, list):
        return [with_declared_types(item, shape.item, name) for item in data]
    if isinstance(data, str):
        return Parameter(name, name, "body", False, shape).read(data)
    return data


def fill_template(template: Any, record: dict[str, Any]) -> Any:
    """Return a template with the record's values in its "{{field}}" slots.

    A string that is exactly one slot becomes the value itself, and so keeps its type.
    """
    if isinstance(template, dict):
        keys = [_fill_text(key, record) for key in template]
        if len(set(keys)) < len(keys):
            raise InputError("it gives two keys of the template the same name")
        return dict(
            zip(keys, fill_template(list(template.values()), record), strict=True)
        )
    if isinstance(template, list):
        return [fill_template(item, record) for item in template]
    if not isinstance(template, str):
        return template
    if whole := _SLOT.fullmatch(template):
        return value_at(record, whole[1], nullable=True)
    return _fill_text(template, record)


def _fill_text(text: str, record: dict[str, Any]) -> str:
    return _SLOT.sub(lambda slot: values.text_of(value_at(record, slot[1])), text)
