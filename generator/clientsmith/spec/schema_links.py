"""Keeps references to schemas right while later passes move the schemas."""

from contextlib import suppress
from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.component_names import component_name
from clientsmith.spec.grammar import Kind, walk
from clientsmith.spec.pointers import Json, at, child, is_reference, relocate, segments
from clientsmith.spec.trail import Trail

_SCHEMAS = "#/components/schemas"


class SchemaLinks:
    """Remembers targets by identity: a pass may move a schema but must not copy it."""

    def __init__(self) -> None:
        self._links: list[tuple[Json, str]] = []
        self._targets: dict[str, Any] = {}
        self._expected: dict[str, Any] = {}

    def add(self, holder: Json, key: str) -> None:
        """Record that `holder[key]` links to a schema."""
        self._links.append((holder, key))

    def expect(self, pointer: str, schema: Any) -> None:
        """Record a schema that links may point at, even if it is dropped meanwhile."""
        self._expected[pointer] = schema

    def bind(self, data: Json, trail: Trail) -> None:
        """Note the schema that each link points at now, and cut pure loops."""
        for holder, key in self._links:
            if holder[key] in self._expected:
                self._targets[holder[key]] = self._expected[holder[key]]
            elif holder[key] not in self._targets:
                self._targets[holder[key]] = at(data, holder[key])
        finite: set[str] = set()
        for pointer in self._targets:
            chain = set()
            while pointer not in finite and is_reference(self._targets[pointer]):
                if pointer in chain:
                    del self._targets[pointer]["$ref"]
                    message = "This schema only refers to itself; it allows any value."
                    trail.warn(flaws.REFERENCE_LOOP, pointer, message)
                    break
                chain.add(pointer)
                pointer = self._targets[pointer]["$ref"]
            finite |= chain

    def update(self, data: Json, trail: Trail) -> None:
        """Point each link at the place where its schema is now."""
        pointers = {}
        for old, target in self._targets.items():
            for pointer in (relocate(old, {"#/definitions": _SCHEMAS}), old):
                with suppress(LookupError):
                    if at(data, pointer) is target:
                        pointers[old] = pointer
                        break
        if moved := [old for old in self._targets if old not in pointers]:
            found: dict[int, str] = {}
            for node, kind, pointer in walk(data):
                if kind is Kind.SCHEMA:
                    found.setdefault(id(node), pointer)
            for old in moved:
                target = self._targets[old]
                pointers[old] = found.get(id(target)) or _rescue(
                    target, old, data, trail
                )
        for holder, key in self._links:
            if key in holder:
                holder[key] = pointers[holder[key]]
        trail.end_pass()


def _rescue(schema: Any, old: str, data: Json, trail: Trail) -> str:
    """Keep a schema that is still in use although the object around it was dropped."""
    schemas = data["components"]["schemas"]
    name = component_name("", segments(old), schemas)
    schemas[name] = schema
    trail.moved(old, child(_SCHEMAS, name))
    return child(_SCHEMAS, name)
