"""Path items and their operations. Each operation ends up standing on its own."""

from dataclasses import dataclass

from clientsmith.spec import flaws
from clientsmith.spec.grammar import METHODS, path_operations
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.repair.bodies import repair_request_body, repair_responses
from clientsmith.spec.repair.parameters import match_path, usable_parameters
from clientsmith.spec.repair.security import repair_requirements
from clientsmith.spec.repair.servers import repair_servers
from clientsmith.spec.repair.webhooks import warn_of_unread_parts
from clientsmith.spec.shapes import Shapes
from clientsmith.spec.swagger import bodies


@dataclass
class OperationRepair:
    """Repairs path items and the operations in them."""

    shapes: Shapes
    spec_url: str | None

    def path_items(
        self, holder: Json, key: str, pointer: str, *, are_paths: bool
    ) -> None:
        """Repair the paths, the webhooks or a callback, under `key`."""
        items = self.shapes.object(holder, key, pointer)
        pointer = child(pointer, key)
        for name in list(items):
            if name.startswith("x-") and not key.endswith("webhooks"):
                del items[name]
                continue
            is_wrong_type = items[name] and not isinstance(items[name], dict)
            item = self.shapes.object(items, name, pointer)
            # A callback that leads back to itself is empty, and nothing is lost by that.
            is_event = not are_paths and (item or key.endswith("webhooks"))
            if is_event and not is_wrong_type:
                warn_of_unread_parts(self.shapes, item, child(pointer, name))
            self._path_item(item, child(pointer, name), name if are_paths else None)

    def _path_item(self, item: Json, pointer: str, path: str | None) -> None:
        shapes = self.shapes
        self._repair_methods(item, pointer)
        shapes.texts(item, pointer, "summary", "description")
        self._servers(item, pointer)
        shared = usable_parameters(shapes, item, pointer)
        inherited = self._in_body(item, pointer)
        item.pop("parameters", None)
        for _, operation, place in path_operations(item, pointer):
            self._adopt_body(operation, inherited, place)
            own = usable_parameters(shapes, operation, place)
            parameters = list({p.identity: p for p in [*shared, *own]}.values())
            if path is not None:
                parameters = match_path(shapes, parameters, path, place)
            operation["parameters"] = [parameter.entry for parameter in parameters]
            for index, parameter in enumerate(parameters):
                shapes.moved(parameter.pointer, child(place, "parameters", index))
            self._operation(operation, place)
            if "servers" in item:
                operation.setdefault("servers", item["servers"])

    def _in_body(self, holder: Json, pointer: str) -> list[bodies.Located]:
        listed = self.shapes.items(holder, "parameters", pointer)
        found = (self.shapes.follow(entry, place) for entry, place in listed)
        return [each for each in found if bodies.is_in_body(each[0])]

    def _adopt_body(
        self, operation: Json, inherited: list[bodies.Located], pointer: str
    ) -> None:
        """Read the parameters of Swagger 2 that a careless upgrade left behind."""
        shapes, own = self.shapes, self._in_body(operation, pointer)
        if operation.get("requestBody"):
            for _, place in inherited + own:
                bodies.warn_of_second_body(shapes, place)
        elif inherited or own:
            for _, place in inherited + own:
                message = "OpenAPI 3 has no such location; it is sent in the body."
                shapes.warn(flaws.INVALID_PARAMETER, place, message)
            consumes = shapes.strings(operation, "consumes", pointer)
            operation["requestBody"] = bodies.request_body(
                shapes, inherited, own, consumes, child(pointer, "requestBody")
            )

    def _repair_methods(self, item: Json, pointer: str) -> None:
        for key in [key for key in item if key.lower() in METHODS]:
            self.shapes.object(item, key, pointer)
            if key not in METHODS:
                message = f"{key!r} is read as the method {key.lower()!r}."
                self.shapes.warn(flaws.METHOD_CASE, child(pointer, key), message)
        if "additionalOperations" in item:
            others = self.shapes.object(item, "additionalOperations", pointer)
            for method in others:
                self.shapes.object(
                    others, method, child(pointer, "additionalOperations")
                )

    def _operation(self, operation: Json, pointer: str) -> None:
        shapes = self.shapes
        shapes.texts(operation, pointer, "operationId", "summary", "description")
        shapes.flags(operation, pointer, "deprecated")
        operation["tags"] = shapes.strings(operation, "tags", pointer)
        repair_request_body(shapes, operation, pointer)
        repair_responses(shapes, operation, pointer)
        repair_requirements(shapes, operation, pointer)
        self._servers(operation, pointer)
        if "callbacks" in operation:
            callbacks = shapes.object(operation, "callbacks", pointer)
            for name in callbacks:
                self.path_items(
                    callbacks, name, child(pointer, "callbacks"), are_paths=False
                )

    def _servers(self, holder: Json, pointer: str) -> None:
        repair_servers(self.shapes, holder, pointer, self.spec_url)
        if not holder["servers"]:
            del holder["servers"]
