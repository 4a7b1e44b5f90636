"""Swagger 2 parameters, headers and form fields."""

from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.shapes import Shapes, take_inline_schema

_URLENCODED = "application/x-www-form-urlencoded"
_MULTIPART = "multipart/form-data"
_DELIMITED = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


def upgrade_parameter(shapes: Shapes, written: Any, old: str, new: str) -> Any:
    """A parameter outside the body, or a response's header."""
    if not isinstance(written, dict):
        return written
    parameter = dict(written)
    collection_format = str(parameter.pop("collectionFormat", "csv"))
    schema = take_inline_schema(parameter)
    shapes.moved(old, new)
    if schema and "schema" not in parameter:
        parameter["schema"] = schema
        shapes.moved(old, child(new, "schema"))
    if schema.get("type") != "array":
        return parameter
    if parameter.get("in") == "query":
        return parameter | _array_style(collection_format)
    if collection_format != "csv":
        message = (
            f"Only a query or a form can use {collection_format}; commas are used."
        )
        shapes.warn(flaws.INVALID_STYLE, old, message)
    return parameter


def _array_style(collection_format: str) -> Json:
    style = _DELIMITED.get(collection_format, "form")
    return {"style": style, "explode": collection_format == "multi"}


def form_body(
    shapes: Shapes, fields: list[tuple[Json, str]], consumes: list[str], pointer: str
) -> Json:
    """The request body, at `pointer`, that formData parameters describe."""
    properties: Json = {}
    required = []
    encoding = {}
    for written, place in fields:
        field = dict(written)
        name = str(field["name"])
        shapes.flags(field, place, "required")
        schema = take_inline_schema(field)
        notes = {k: v for k, v in field.items() if k == "description" or k[:2] == "x-"}
        properties[name] = field.get("schema") or schema | notes
        if field.get("required"):
            required.append(name)
        if schema.get("type") == "array" and not _holds_files(schema):
            encoding[name] = _array_style(str(field.get("collectionFormat", "csv")))

    schema = {"type": "object", "properties": properties}
    if required:
        schema["required"] = required
    media = {"schema": schema, "encoding": encoding} if encoding else {"schema": schema}
    usable = (_MULTIPART, _URLENCODED)
    if any(_holds_files(each) for each in properties.values()):
        media_types = [_MULTIPART]
    else:
        media_types = [t for t in consumes if t.lower().startswith(usable)] or [
            _URLENCODED
        ]
    for media_type in media_types:
        parent = child(pointer, "content", media_type, "schema", "properties")
        for field, place in fields:
            shapes.moved(place, child(parent, field["name"]))
    return {"required": bool(required), "content": dict.fromkeys(media_types, media)}


def _holds_files(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    is_file = schema.get("format") == "binary" or schema.get("type") == "file"
    return is_file or _holds_files(schema.get("items"))
