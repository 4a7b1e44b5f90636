"""Schemas as lists of parts that all hold at once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from clientsmith.diagnostics import Diagnostics, Flaw
from clientsmith.spec import Document, child, segments
from clientsmith_runtime import Xml

NOT_A_SCHEMA = Flaw(
    "schema-invalid", "Write the keyword in the form that JSON Schema gives it."
)
_FORMS: dict[str, Any] = {
    **dict.fromkeys(("allOf", "oneOf", "anyOf", "prefixItems", "enum"), list),
    **dict.fromkeys(("properties", "patternProperties", "xml", "discriminator"), dict),
    **dict.fromkeys(("description", "title", "format", "pattern", "$ref"), str),
    "dependentSchemas": dict,
    "required": list | bool,
}
# The keywords that make a schema more than a remark on the one that it refers to.
_SHAPING = (
    "properties",
    "patternProperties",
    "items",
    "prefixItems",
    "enum",
    "oneOf",
    "anyOf",
)


class Node(NamedTuple):
    """A schema, and where it stands in the spec."""

    schema: dict[str, Any]
    pointer: str
    home: str | None = None
    """The named schema that this is a part of, where a reference led here."""

    def without(self, *keys: str) -> Node:
        """Return a copy that lacks these keywords."""
        kept = {key: value for key, value in self.schema.items() if key not in keys}
        return self._replace(schema=kept)

    @property
    def is_shaping(self) -> bool:
        """Whether it has a keyword that shapes its type, such as `properties`."""
        extra = self.schema.get("additionalProperties")
        has_values = isinstance(extra, dict) and bool(extra)
        return (
            has_values or "const" in self.schema or any(map(self.schema.get, _SHAPING))
        )


@lru_cache(maxsize=4096)
def name_at(pointer: str) -> str | None:
    """The name of the schema at `pointer`, if the spec gives it one."""
    keys = segments(pointer)
    is_component = len(keys) == 3 and keys[:2] == ["components", "schemas"]
    is_local = (
        len(keys) > 1
        and keys[-2] in ("$defs", "definitions")
        and keys[-3:-2] != ["properties"]
    )
    return keys[-1] if is_component or is_local else None


class Nodes:
    """Reads schemas, setting aside keywords that have the wrong form."""

    def __init__(self, document: Document, diagnostics: Diagnostics) -> None:
        self.document, self.diagnostics = document, diagnostics
        self._targets: dict[str, Node] = {}

    def node(self, schema: Any, pointer: str) -> Node:
        """Return a schema as a node, leaving out what is malformed, with a warning."""
        if not isinstance(schema, dict):
            if not isinstance(schema, bool | None):
                self.diagnostics.warn(
                    NOT_A_SCHEMA, pointer, "not a schema; read as Any"
                )
            return Node({}, pointer)
        wrong = [
            k for k, v in schema.items() if k in _FORMS and not isinstance(v, _FORMS[k])
        ]
        for key in wrong:
            if schema[key] is not None:
                problem = f"`{key}` has the wrong form; ignored"
                self.diagnostics.warn(NOT_A_SCHEMA, child(pointer, key), problem)
        return Node(schema, pointer).without(*wrong) if wrong else Node(schema, pointer)

    def at(self, pointer: str) -> Node:
        """Return the node at `pointer`, which is read only once."""
        if pointer not in self._targets:
            self._targets[pointer] = self.node(self.document.at(pointer), pointer)
        return self._targets[pointer]

    def under(self, node: Node, *keys: str | int) -> Node:
        """Return the subschema that `keys` lead to from `node`."""
        schema: Any = node.schema
        for key in keys:
            schema = schema[key]
        return self.node(schema, child(node.pointer, *keys))

    def each(self, node: Node, key: str) -> list[Node]:
        """The schemas in the list or mapping under `key`."""
        if key not in node.schema:
            return []
        found = node.schema[key]
        steps = found if isinstance(found, dict) else range(len(found))
        return [self.under(node, key, step) for step in steps]

    def parts(self, nodes: Iterable[Node], *, follow: bool = True) -> list[Node]:
        """`nodes` and all that their allOf brings in, the most general first.

        With `follow`, references bring in their targets too.
        """
        nodes = list(nodes)
        if len(nodes) == 1 and nodes[0].schema.keys().isdisjoint(("$ref", "allOf")):
            return nodes
        found: list[Node] = []
        seen: set[str] = set()

        def visit(node: Node, home: str | None) -> None:
            if node.pointer in seen:
                return
            seen.add(node.pointer)
            target = node.schema.get("$ref") if follow else None
            if target:
                visit(self.at(target), target if name_at(target) else None)
            for member in self.each(node, "allOf"):
                visit(member, home)
            found.append(node if node.home == home else node._replace(home=home))

        for node in nodes:
            visit(node, node.home)
        return found

    def properties(self, parts: Iterable[Node]) -> dict[str, list[tuple[Node, Node]]]:
        """Each property's schemas, with the part that states each."""
        found: dict[str, list[tuple[Node, Node]]] = {}
        for part in parts:
            for name in part.schema.get("properties", ()):
                found.setdefault(name, []).append(
                    (part, self.under(part, "properties", name))
                )
        return found

    def xml(self, parts: Sequence[Node], *, with_items: bool = True) -> Xml | None:
        """Return how a schema is written as XML, or None if it does not say."""
        hints = {k: v for part in parts for k, v in part.schema.get("xml", {}).items()}
        items = None
        if with_items and (holder := last_with(parts, "items")):
            items = self.xml(
                self.parts([self.under(holder, "items")]), with_items=False
            )
        if not hints and not items:
            return None
        texts = {
            k: v
            for k in ("name", "namespace", "prefix")
            if isinstance(v := hints.get(k), str) and v
        }
        kind = hints.get("nodeType")
        entry, root = hints.get("x-clientsmith-entry"), hints.get("x-clientsmith-root")
        entry = tuple(map(str, entry)) if isinstance(entry, list) else ()
        entry = entry if len(entry) == 2 else ()
        is_array = last_with(parts, "items") is not None or bool(entry)
        is_attribute = hints.get("attribute") is True or kind == "attribute"
        if is_attribute and last_with(parts, "properties"):
            return Xml(texts.get("name"))  # an object can only be an element
        return Xml(
            texts.get("name"),
            texts.get("namespace"),
            texts.get("prefix"),
            attribute=is_attribute,
            text=kind in ("text", "cdata")
            or True in (hints.get("x-text"), hints.get("x-ms-text")),
            wrapped=is_array and (hints.get("wrapped") is True or kind == "element"),
            items=items,
            entry=entry,
            root=root if root in ("envelope", "property") else None,
        )


def told_apart(given: dict[str, Xml | None]) -> dict[str, Xml]:
    """An object's hints, such that no two properties are written under one name."""
    hints = {key: hint for key, hint in given.items() if hint}
    if not hints:
        return hints
    uses = Counter(_written(key, hint or Xml()) for key, hint in given.items())
    for key, hint in hints.items():
        if uses[_written(key, hint)] > 1:
            if hint.items and hint.items.name and not hint.wrapped:
                hints[key] = replace(hint, wrapped=True)
            else:
                hints[key] = replace(hint, name=None)
    return hints


def _written(key: str, hint: Xml) -> tuple[object, ...]:
    if hint.items and hint.items.name and not hint.wrapped:
        hint = hint.items
    return hint.name or key, hint.namespace, hint.prefix, hint.attribute


def last_with(parts: Sequence[Node], key: str) -> Node | None:
    """Return the last of `parts` that has the keyword, if any does."""
    for part in parts[::-1]:
        if key in part.schema:
            return part
    return None


def stated(parts: Sequence[Node], key: str, default: Any = None) -> Any:
    """What the most specific part says for `key`."""
    for part in reversed(parts):
        if key in part.schema:
            return part.schema[key]
    return default


def all_stated(parts: Sequence[Node], key: str) -> Iterator[Any]:
    """Yield the keyword's value from each of `parts` that has it."""
    return (part.schema[key] for part in parts if key in part.schema)
