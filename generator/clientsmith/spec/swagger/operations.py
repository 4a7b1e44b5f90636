"""Swagger 2 operations, with their bodies and responses."""

import re
from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.grammar import METHODS, members
from clientsmith.spec.pointers import Json, child, is_reference, relocate
from clientsmith.spec.shapes import Shapes, take_inline_schema
from clientsmith.spec.swagger.parameters import form_body, upgrade_parameter

_JSON = "application/json"
_CARRIES_DATA = re.compile(r"json|xml|form-data|urlencoded", re.IGNORECASE)
_SHARED = {
    "#/parameters": "#/components/parameters",
    "#/responses": "#/components/responses",
}
_Located = tuple[Json, str]


class OperationUpgrade:
    """Builds new objects around the same schemas, and leaves the old ones to be read."""

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._consumes = self._media_types(shapes.data, "consumes", "#")
        self._produces = self._media_types(shapes.data, "produces", "#")

    def shared_parameters(self) -> Json:
        shared = {}
        for name, entry in self._shapes.data["parameters"].items():
            old = child("#/parameters", name)
            if not _is_in_body(self._shapes.follow(entry, old)[0]):
                shared[name] = self._parameter(entry, old, relocate(old, _SHARED))
        return shared

    def shared_responses(self) -> Json:
        shared = {}
        for name, entry in self._shapes.data["responses"].items():
            old = child("#/responses", name)
            shared[name] = self._response(
                entry, self._produces, old, relocate(old, _SHARED)
            )
        return shared

    def paths(self) -> Json:
        paths = self._shapes.object(self._shapes.data, "paths", "#")
        return {
            key: self._path_item(item, child("#/paths", key))
            for key, item in paths.items()
            if not key.startswith("x-")
        }

    def _path_item(self, written: Any, pointer: str) -> Any:
        if not isinstance(written, dict):
            return written
        item = dict(written)
        item["parameters"], inherited = self._split_parameters(written, pointer)
        for key, operation in written.items():
            if key.lower() in METHODS and isinstance(operation, dict):
                item[key] = self._operation(operation, inherited, child(pointer, key))
        return item

    def _split_parameters(
        self, holder: Json, pointer: str
    ) -> tuple[list[Any], list[_Located]]:
        """Those that stay parameters, upgraded; and those that make up the body."""
        parameters: list[Any] = []
        in_body = []
        for entry, old in self._shapes.items(holder, "parameters", pointer):
            fields, target = self._shapes.follow(entry, old)
            if _is_in_body(fields):
                in_body.append((fields, target))
            else:
                new = child(pointer, "parameters", len(parameters))
                parameters.append(self._parameter(entry, old, new))
        return parameters, in_body

    def _parameter(self, entry: Any, old: str, new: str) -> Any:
        if is_reference(entry):
            self._shapes.moved(old, new)
            return {"$ref": relocate(entry["$ref"], _SHARED)}
        return upgrade_parameter(self._shapes, entry, old, new)

    def _operation(
        self, written: Json, inherited: list[_Located], pointer: str
    ) -> Json:
        replaced = ("consumes", "produces", "schemes")
        operation = {
            key: value for key, value in written.items() if key not in replaced
        }
        operation["parameters"], own = self._split_parameters(written, pointer)
        consumes = self._media_types(written, "consumes", pointer) or self._consumes
        if body := self._body(inherited, own, consumes, child(pointer, "requestBody")):
            operation["requestBody"] = body
        produces = self._media_types(written, "produces", pointer) or self._produces
        operation["responses"] = responses = {}
        for status, entry in self._shapes.object(written, "responses", pointer).items():
            if not status.startswith("x-"):
                place = child(pointer, "responses", status)
                responses[status] = self._response(entry, produces, place, place)
        return operation

    def _body(
        self,
        inherited: list[_Located],
        own: list[_Located],
        consumes: list[str],
        pointer: str,
    ) -> Json | None:
        bodies = [each for each in own if each[0]["in"] == "body"]
        bodies = bodies or [each for each in inherited if each[0]["in"] == "body"]
        fields = {
            str(field["name"]): (field, place)
            for field, place in inherited + own
            if field["in"] == "formData"
        }
        for _, place in bodies if fields else bodies[:-1]:
            message = "The operation has another body or a form; this one is dropped."
            self._shapes.warn(flaws.INVALID_BODY, place, message)
        if fields:
            return form_body(self._shapes, list(fields.values()), consumes, pointer)
        if not bodies:
            return None
        written, old = bodies[-1]
        self._shapes.moved(old, pointer)
        kept = ("description", "required")
        body = {k: v for k, v in written.items() if k in kept or k.startswith("x-")}
        schema = written.get("schema") or take_inline_schema(dict(written))
        return body | {"content": self._content(schema, consumes, old, pointer)}

    def _response(self, entry: Any, produces: list[str], old: str, new: str) -> Any:
        if is_reference(entry) and produces == self._produces:
            return {"$ref": relocate(entry["$ref"], _SHARED)}
        written, old = self._shapes.follow(entry, old)
        if not isinstance(written, dict):
            return written
        self._shapes.moved(old, new)
        response = {k: v for k, v in written.items() if k not in ("schema", "examples")}
        if written.get("schema") is not None:
            response["content"] = self._content(written["schema"], produces, old, new)
            for media_type, example in members(written.get("examples")):
                if media_type in response["content"]:
                    response["content"][media_type]["example"] = example
        if isinstance(written.get("headers"), dict):
            response["headers"] = {
                name: upgrade_parameter(
                    self._shapes,
                    header,
                    child(old, "headers", name),
                    child(new, "headers", name),
                )
                for name, header in written["headers"].items()
            }
        return response

    def _content(self, schema: Any, media_types: list[str], old: str, new: str) -> Json:
        target, _ = self._shapes.follow(schema, old)
        if not media_types:
            is_file = isinstance(target, dict) and target.get("format") == "binary"
            media_types = ["application/octet-stream" if is_file else _JSON]
        elif _is_structured(target) and not any(map(_CARRIES_DATA.search, media_types)):
            # The list covers the whole operation: a download's errors are still JSON.
            media_types = [_JSON, *(each for each in media_types if each != "*/*")]
        for media_type in media_types:
            self._shapes.moved(old, child(new, "content", media_type))
        return {media_type: {"schema": schema} for media_type in media_types}

    def _media_types(self, holder: Json, key: str, pointer: str) -> list[str]:
        return [each for each in self._shapes.strings(holder, key, pointer) if each]


def _is_in_body(parameter: Any) -> bool:
    if not isinstance(parameter, dict):
        return False
    location = parameter.get("in")
    return location == "body" or (
        location == "formData" and bool(parameter.get("name"))
    )


def _is_structured(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    has_members = bool(schema.keys() & {"properties", "allOf", "additionalProperties"})
    return has_members or schema.get("type") in ("object", "array")
