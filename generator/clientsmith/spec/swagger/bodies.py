"""The request body that `in: body` or `in: formData` parameters describe."""

from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.shapes import Shapes, take_inline_schema
from clientsmith.spec.swagger.parameters import form_body

JSON = "application/json"
BYTES = "application/octet-stream"
Located = tuple[Json, str]


def is_in_body(parameter: Any) -> bool:
    """Return whether a parameter is the request body or a named field of a form."""
    if not isinstance(parameter, dict):
        return False
    location = str(parameter.get("in")).lower()
    is_field = location == "formdata" and bool(parameter.get("name"))
    return is_field or location == "body"


def request_body(
    shapes: Shapes,
    inherited: list[Located],
    own: list[Located],
    consumes: list[str],
    pointer: str,
) -> Json | None:
    """The body, at `pointer`, from the path item's parameters and the operation's."""
    bodies = list(filter(_is_whole, own)) or list(filter(_is_whole, inherited))
    fields = {
        str(each[0]["name"]): each for each in inherited + own if not _is_whole(each)
    }
    for _, place in bodies if fields else bodies[:-1]:
        warn_of_second_body(shapes, place)
    if fields:
        return form_body(shapes, list(fields.values()), consumes, pointer)
    if not bodies:
        return None
    written, old = bodies[-1]
    shapes.moved(old, pointer)
    kept = ("description", "required")
    body = {k: v for k, v in written.items() if k in kept or k.startswith("x-")}
    if written.get("content") and "schema" not in written:
        return body | {"content": written["content"]}
    schema = written.get("schema") or take_inline_schema(dict(written))
    default = BYTES if target(shapes, schema).get("format") == "binary" else JSON
    media_types = [default if each == "*/*" else each for each in consumes] or [default]
    return body | {"content": content(shapes, schema, media_types, old, pointer)}


def warn_of_second_body(shapes: Shapes, pointer: str) -> None:
    """Warn that the body parameter at `pointer` is dropped in favour of another."""
    message = "The operation has another body or a form; this one is dropped."
    shapes.warn(flaws.INVALID_BODY, pointer, message)


def content(
    shapes: Shapes, schema: Any, media_types: list[str], old: str, new: str
) -> Json:
    """Return a `content` object that has `schema` for each of the media types."""
    for media_type in media_types:
        shapes.moved(old, child(new, "content", media_type))
    return {media_type: {"schema": schema} for media_type in media_types}


def target(shapes: Shapes, schema: Any) -> Json:
    """Return the object that `schema` is or refers to, or else an empty one."""
    found, _ = shapes.follow(schema, "#")
    return found if isinstance(found, dict) else {}


def _is_whole(parameter: Located) -> bool:
    return str(parameter[0]["in"]).lower() == "body"
