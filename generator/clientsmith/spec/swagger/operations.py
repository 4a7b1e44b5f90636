"""Swagger 2 operations, with their bodies and responses."""

import re
from typing import Any

from clientsmith.spec.grammar import METHODS, is_callback_url, members, path_operations
from clientsmith.spec.pointers import Json, child, is_reference, relocate
from clientsmith.spec.shapes import Shapes
from clientsmith.spec.swagger import bodies
from clientsmith.spec.swagger.bodies import BYTES, JSON, Located, is_in_body
from clientsmith.spec.swagger.parameters import upgrade_parameter
from clientsmith.spec.swagger.servers import servers

_JSON_OR_XML = re.compile("json|xml", re.IGNORECASE)
_SHARED = {
    "#/parameters": "#/components/parameters",
    "#/responses": "#/components/responses",
}


class OperationUpgrade:
    """Builds new objects around the same schemas, and leaves the old ones to be read."""

    def __init__(self, shapes: Shapes) -> None:
        self._shapes = shapes
        self._consumes = self._media_types(shapes.data, "consumes", "#")
        self._produces = self._media_types(shapes.data, "produces", "#")

    def shared_parameters(self) -> Json:
        """Return the document's named parameters, upgraded, except those of a body."""
        shared = {}
        for name, entry in self._shapes.data["parameters"].items():
            old = child("#/parameters", name)
            if not is_in_body(self._shapes.follow(entry, old)[0]):
                shared[name] = self._parameter(entry, old, relocate(old, _SHARED))
        return shared

    def shared_responses(self) -> Json:
        """Return the document's named responses, upgraded."""
        shared = {}
        for name, entry in self._shapes.data["responses"].items():
            old = child("#/responses", name)
            shared[name] = self._response(
                entry, self._produces, old, relocate(old, _SHARED)
            )
        return shared

    def paths(self) -> Json:
        """Return the document's paths, with every operation upgraded."""
        paths = self._shapes.object(self._shapes.data, "paths", "#")
        return {
            key: self._path_item(item, child("#/paths", key))
            for key, item in paths.items()
            if not key.startswith("x-")
        }

    def webhooks(self, section: str) -> Json:
        """Return the webhooks of a section, with those in Swagger 2's form upgraded."""
        events = self._shapes.object(self._shapes.data, section, "#")
        return {
            name: self._webhook(item, child("#", section, name))
            for name, item in events.items()
        }

    def _webhook(self, written: Any, pointer: str) -> Any:
        if not isinstance(written, dict):
            return written
        item = written | {
            url: self._webhook(written[url], child(pointer, url))
            for url in filter(is_callback_url, written)
        }
        is_swagger = any(
            isinstance(operation, dict) and "requestBody" not in operation
            for _, operation, _ in path_operations(item, pointer)
        )
        return self._path_item(item, pointer) if is_swagger else item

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
    ) -> tuple[list[Any], list[Located]]:
        """Those that stay parameters, upgraded; and those that make up the body."""
        parameters: list[Any] = []
        in_body = []
        for entry, old in self._shapes.items(holder, "parameters", pointer):
            fields, target = self._shapes.follow(entry, old)
            if is_in_body(fields):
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

    def _operation(self, written: Json, inherited: list[Located], pointer: str) -> Json:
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
        place = child(pointer, "requestBody")
        if body := bodies.request_body(self._shapes, inherited, own, consumes, place):
            operation["requestBody"] = body
        produces = self._media_types(written, "produces", pointer) or self._produces
        operation["responses"] = responses = {}
        for status, entry in self._shapes.object(written, "responses", pointer).items():
            if not status.startswith("x-"):
                place = child(pointer, "responses", status)
                responses[status] = self._response(entry, produces, place, place)
        return operation

    def _response(self, entry: Any, produces: list[str], old: str, new: str) -> Any:
        if is_reference(entry) and produces == self._produces:
            return {"$ref": relocate(entry["$ref"], _SHARED)}
        written, old = self._shapes.follow(entry, old)
        if not isinstance(written, dict):
            return written
        self._shapes.moved(old, new)
        response = {k: v for k, v in written.items() if k not in ("schema", "examples")}
        if (schema := written.get("schema")) is not None:
            media_types = _response_types(bodies.target(self._shapes, schema), produces)
            response["content"] = bodies.content(
                self._shapes, schema, media_types, old, new
            )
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

    def _media_types(self, holder: Json, key: str, pointer: str) -> list[str]:
        return [each for each in self._shapes.strings(holder, key, pointer) if each]


def _response_types(schema: Json, produces: list[str]) -> list[str]:
    """`produces` covers a whole operation, so it need not fit each of its responses."""
    if schema.get("format") == "binary":
        return [each for each in produces if "json" not in each.lower()] or [BYTES]
    has_members = schema.keys() & {"properties", "allOf", "additionalProperties"}
    is_structured = has_members or schema.get("type") in ("object", "array")
    if is_structured and not any(map(_JSON_OR_XML.search, produces)):
        return [JSON, *(each for each in produces if each != "*/*")]
    return produces or [JSON]
