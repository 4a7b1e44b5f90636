"""Swagger 2 operations, with their bodies and responses."""

import re
from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.grammar import METHODS, members
from clientsmith.spec.pointers import Json, child, is_reference, relocate
from clientsmith.spec.shapes import Shapes, take_inline_schema
from clientsmith.spec.swagger.parameters import form_body, upgrade_parameter
from clientsmith.spec.swagger.servers import servers

_JSON = "application/json"
_BYTES = "application/octet-stream"
_JSON_OR_XML = re.compile("json|xml", re.IGNORECASE)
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
        if written.get("schemes"):
            own_servers = servers(self._shapes, written, pointer)
            if own_servers != servers(self._shapes, self._shapes.data, "#"):
                operation["servers"] = own_servers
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
        media_types = _request_types(self._target(schema), consumes)
        return body | {"content": self._content(schema, media_types, old, pointer)}

    def _response(self, entry: Any, produces: list[str], old: str, new: str) -> Any:
        if is_reference(entry) and produces == self._produces:
            return {"$ref": relocate(entry["$ref"], _SHARED)}
        written, old = self._shapes.follow(entry, old)
        if not isinstance(written, dict):
            return written
        self._shapes.moved(old, new)
        response = {k: v for k, v in written.items() if k not in ("schema", "examples")}
        if (schema := written.get("schema")) is not None:
            media_types = _response_types(self._target(schema), produces)
            response["content"] = self._content(schema, media_types, old, new)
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
        for media_type in media_types:
            self._shapes.moved(old, child(new, "content", media_type))
        return {media_type: {"schema": schema} for media_type in media_types}

    def _target(self, schema: Any) -> Json:
        target, _ = self._shapes.follow(schema, "#")
        return target if isinstance(target, dict) else {}

    def _media_types(self, holder: Json, key: str, pointer: str) -> list[str]:
        return [each for each in self._shapes.strings(holder, key, pointer) if each]


def _is_in_body(parameter: Any) -> bool:
    if not isinstance(parameter, dict):
        return False
    location = parameter.get("in")
    return location == "body" or (
        location == "formData" and bool(parameter.get("name"))
    )


def _request_types(schema: Json, consumes: list[str]) -> list[str]:
    default = _BYTES if schema.get("format") == "binary" else _JSON
    return [default if each == "*/*" else each for each in consumes] or [default]


def _response_types(schema: Json, produces: list[str]) -> list[str]:
    """`produces` covers a whole operation, so it need not fit each of its responses."""
    if schema.get("format") == "binary":
        return [each for each in produces if "json" not in each.lower()] or [_BYTES]
    has_members = schema.keys() & {"properties", "allOf", "additionalProperties"}
    is_structured = has_members or schema.get("type") in ("object", "array")
    if is_structured and not any(map(_JSON_OR_XML.search, produces)):
        return [_JSON, *(each for each in produces if each != "*/*")]
    return produces or [_JSON]
