"""Request bodies and responses."""

import re

from clientsmith.spec import flaws
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.shapes import Shapes, take_inline_schema

_STATUS = re.compile(r"([1-5](\d\d|XX)|DEFAULT)\b", re.ASCII)


def repair_request_body(shapes: Shapes, operation: Json, pointer: str) -> None:
    """Repair an operation's request body, and drop one that has no content."""
    if "requestBody" not in operation:
        return
    body, place = shapes.follow(operation["requestBody"], child(pointer, "requestBody"))
    if isinstance(body, dict):
        shapes.texts(body, place, "description")
        shapes.flags(body, place, "required")
        repair_content(shapes, body, place)
        _move_bare_schema(shapes, body, place)
        if body.get("content"):
            return
    del operation["requestBody"]
    shapes.warn(flaws.INVALID_BODY, place, "The body has no content; none is sent.")


def repair_responses(shapes: Shapes, operation: Json, pointer: str) -> None:
    """Repair an operation's responses, correcting or dropping bad statuses."""
    written = shapes.object(operation, "responses", pointer)
    responses: Json = {}
    operation["responses"] = responses
    for key, entry in written.items():
        if key.startswith("x-"):
            continue
        place = child(pointer, "responses", key)
        status = _status(key)
        if status is None or (status != key and status in {*written, *responses}):
            message = f"{key!r} is not a status of its own; the response is dropped."
            shapes.warn(flaws.INVALID_STATUS, place, message)
            continue
        if status != key:
            shapes.warn(flaws.INVALID_STATUS, place, f"{key!r} is read as {status!r}.")
            shapes.moved(place, child(pointer, "responses", status))
        response, place = shapes.follow(entry, place)
        if isinstance(response, dict):
            _repair_response(shapes, response, place)
            responses[status] = entry
        else:
            responses[status] = {
                "description": response if isinstance(response, str) else ""
            }


def _status(key: str) -> str | None:
    match = _STATUS.match(key.strip().upper())
    return match[0].replace("DEFAULT", "default") if match else None


def _repair_response(shapes: Shapes, response: Json, pointer: str) -> None:
    shapes.texts(response, pointer, "summary", "description")
    repair_content(shapes, response, pointer)
    _move_bare_schema(shapes, response, pointer)
    if "headers" not in response:
        return
    headers = shapes.object(response, "headers", pointer)
    for name, entry in headers.items():
        header, place = shapes.follow(entry, child(pointer, "headers", name))
        if not isinstance(header, dict):
            headers[name] = {"schema": {}}
            continue
        shapes.texts(header, place, "description")
        shapes.flags(header, place, "required", "deprecated", "explode")
        repair_content(shapes, header, place)
        if "schema" not in header and not header.get("content"):
            header["schema"] = take_inline_schema(header)


def repair_content(shapes: Shapes, holder: Json, pointer: str) -> None:
    """Repair the media types and encodings under `content`, and drop stray keys."""
    if "content" not in holder:
        return
    content = shapes.object(holder, "content", pointer)
    if "schema" in content:
        holder["schema"] = content.pop("schema")
    strays = [key for key in content if "/" not in key]
    if strays and len(strays) < len(content):
        message = f"{strays[0]!r} is not a media type; such keys are left out."
        shapes.warn(flaws.MEDIA_TYPE, child(pointer, "content"), message)
        for key in strays:
            del content[key]
    for media_type in content:
        media = shapes.object(content, media_type, child(pointer, "content"))
        if "encoding" in media:
            place = child(pointer, "content", media_type)
            encodings = shapes.object(media, "encoding", place)
            for name in encodings:
                encoding = shapes.object(encodings, name, child(place, "encoding"))
                field = child(place, "encoding", name)
                shapes.texts(encoding, field, "contentType", "style")
                shapes.flags(encoding, field, "explode", "allowReserved")


def _move_bare_schema(shapes: Shapes, holder: Json, pointer: str) -> None:
    if "schema" in holder and not holder.get("content"):
        holder["content"] = {"application/json": {"schema": holder.pop("schema")}}
        new = child(pointer, "content", "application/json", "schema")
        shapes.moved(child(pointer, "schema"), new)
        shapes.warn(
            flaws.MEDIA_TYPE, pointer, "The schema has no media type; JSON is used."
        )
