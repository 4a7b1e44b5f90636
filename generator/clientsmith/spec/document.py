"""The loaded spec."""

from collections.abc import Iterator, Mapping
from typing import Any

from clientsmith.spec import pointers
from clientsmith.spec.grammar import path_operations
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.trail import Trail

Operations = Iterator[tuple[str, str, Json, str]]


class Document:
    """One self-contained, repaired, OpenAPI 3.1-shaped document.

    Treat `data` as read-only: one object can appear in several places.
    """

    def __init__(
        self,
        data: Json,
        trail: Trail | None = None,
        inputs: Mapping[str, str | None] | None = None,
        is_restored: bool = False,
    ) -> None:
        self.data = data
        self.is_restored = is_restored
        """Whether what a conversion from a service model had lost was put back."""
        self.inputs = inputs
        """The digests of the files that it was read from; None if any was a URL."""
        self._trail = trail or Trail()
        self._ends: dict[str, tuple[Any, str]] = {}

    def at(self, pointer: str) -> Any:
        """Return the value at `pointer`, or raise LookupError."""
        return pointers.at(self.data, pointer)

    def follow(self, node: Any, pointer: str) -> tuple[Any, str]:
        """The object that `node` refers to and its pointer; `node` if no reference."""
        if not pointers.is_reference(node):
            return node, pointer
        if node["$ref"] not in self._ends:
            self._ends[node["$ref"]] = pointers.follow(self.data, node, pointer)
        return self._ends[node["$ref"]]

    def operations(self) -> Operations:
        """The method, path key, object and pointer of each operation, in order."""
        return _operations(self.data["paths"], "#/paths")

    def event_operations(self) -> Operations:
        """The same for webhooks and callbacks, with their name in place of a path."""
        for section in ("webhooks", "x-webhooks"):
            for event in _operations(self.data.get(section, {}), child("#", section)):
                yield event
                yield from _callbacks(*event[2:])
        for _, _, operation, pointer in self.operations():
            yield from _callbacks(operation, pointer)

    def origin(self, pointer: str) -> str:
        """Where a place is in the files as written. Other pointers pass through."""
        return self._trail.origin(pointer)


def _operations(items: Json, pointer: str) -> Operations:
    for key, item in items.items():
        for method, operation, place in path_operations(item, child(pointer, key)):
            yield method, key, operation, place


def _callbacks(operation: Json, pointer: str) -> Operations:
    for name, items in operation.get("callbacks", {}).items():
        callback = child(pointer, "callbacks", name)
        for method, _, event, place in _operations(items, callback):
            yield method, name, event, place
            yield from _callbacks(event, place)
