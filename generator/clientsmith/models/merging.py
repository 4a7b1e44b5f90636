"""Properties that only some branches of a schema declare, as the fields of one class."""

from collections.abc import Iterator
from typing import Any

from clientsmith import ir
from clientsmith.models.nodes import Node, Nodes
from clientsmith.spec import child

_REMARKS = {"description", "title", "$comment", "type"}


def merged(nodes: Nodes, branches: list[Node], parts: list[Node], pointer: str) -> Node:
    """A part with the properties that `branches`, and those inside them, add to `parts`.

    None is required, and each may have the type that any branch gives it.
    """
    found = {part.pointer: part for part in nodes.parts(branches)}
    outer = {part.pointer for part in parts}
    pending = list(found.values())
    for part in pending:
        if part.pointer not in outer:
            inner = [*nodes.each(part, "oneOf"), *nodes.each(part, "anyOf")]
            for each in nodes.parts([*inner, *_branches(nodes, part)]):
                if found.setdefault(each.pointer, each) is each:
                    pending.append(each)
    shared = nodes.properties(parts)
    properties = {
        name: {"anyOf": [{"$ref": node.pointer} for _, node in statements]}
        for name, statements in nodes.properties(found.values()).items()
        if name not in shared
    }
    return Node({"properties": properties}, f"{pointer}-merged")


def _branches(nodes: Nodes, part: Node) -> list[Node]:
    found = [nodes.under(part, key) for key in ("then", "else") if key in part.schema]
    return found + nodes.each(part, "dependentSchemas")


def conditional_part(nodes: Nodes, parts: list[Node]) -> Node | None:
    """A part with the properties that are declared only under a condition, if any are."""
    holders = [part for part in parts if _branches(nodes, part)]
    if not holders:
        return None
    branches = [branch for part in holders for branch in _branches(nodes, part)]
    pointer = child(holders[0].pointer, *(part.pointer for part in holders[1:]), "if")
    whole = merged(nodes, branches, parts, pointer)
    return whole if whole.schema["properties"] else None


def conditions(
    nodes: Nodes, parts: list[Node]
) -> tuple[tuple[str, tuple[ir.Condition, ...]], ...]:
    """Return when each conditional property of `parts` is known to have its type.

    Only tests for constants are understood. Under any other, the property is unchecked.
    """
    names = nodes.properties(p for p in parts if p.pointer.endswith("/if-merged"))
    found = {name: tuple(_conditions_for(nodes, name, parts)) for name in names}
    return tuple((name, tests) for name, tests in found.items() if () not in tests)


def _conditions_for(
    nodes: Nodes, name: str, parts: list[Node]
) -> Iterator[ir.Condition]:
    """Yield the conditions that give a property its type; an empty one always holds."""

    def declares(*branch: Node) -> bool:
        return name in nodes.properties(nodes.parts(branch))

    for part in parts:
        if {"if", "then"} <= part.schema.keys() and declares(nodes.under(part, "then")):
            if "else" in part.schema and declares(nodes.under(part, "else")):
                yield ()
            elif (condition := _condition(nodes, nodes.under(part, "if"))) is not None:
                yield condition


def _condition(nodes: Nodes, test: Node) -> ir.Condition | None:
    schema = test.schema
    tested, required = schema.get("properties", {}), schema.get("required", [])
    is_simple = not schema.keys() - {"properties", "required"} - _REMARKS
    if not (is_simple and tested and isinstance(required, list)):
        return None
    allowed = {key: _constants(nodes.under(test, "properties", key)) for key in tested}
    if not all(allowed.values()) or any(str(key) not in tested for key in required):
        return None
    return tuple(
        (key, (*values, *([] if key in required else [...])))
        for key, values in allowed.items()
    )


def _constants(node: Node) -> list[Any]:
    schema = node.schema
    values = [schema["const"]] if "const" in schema else schema.get("enum", [])
    is_simple = not schema.keys() - {"const", "enum"} - _REMARKS
    are_plain = all(isinstance(value, str | int | None) for value in values)
    return values if is_simple and are_plain else []
