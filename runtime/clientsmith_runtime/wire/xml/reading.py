"""From XML to JSON data."""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NoReturn
from xml.parsers import expat

from ...schema.markers import Xml
from ...schema.model_shapes import ANY_SHAPE, ObjectShape, Property
from ...schema.shapes import MapShape, Shape
from ..text import array_in, kinds_of, objects_in, typed
from .hints import XSI, hint_for, own_name, rank


@dataclass
class _Node:
    """An element, or an attribute, whose name then starts with "@"."""

    name: str
    namespaces: dict[str, str]
    """The declarations in force, as attributes."""
    text: str = ""
    children: list[_Node] = field(default_factory=list)

    @property
    def local(self) -> str:
        return _local(self.name)

    @property
    def declaration(self) -> str:
        """The attribute that binds this name's prefix."""
        return "@xmlns:" + self.name.lstrip("@").rpartition(":")[0]

    @property
    def elements(self) -> list[_Node]:
        return [child for child in self.children if child.name[0] != "@"]


def _local(name: str) -> str:
    return re.sub("[^@]*:", "", name) if ":" in name else name


def _parse(content: bytes | str) -> _Node:
    stack, texts = [_Node("", {})], [list[str]()]

    def start(name: str, attributes: dict[str, str]) -> None:
        own = {f"@{k}": v for k, v in attributes.items() if k.startswith("xmlns:")}
        namespaces = stack[-1].namespaces | own if own else stack[-1].namespaces
        children = [_Node(f"@{k}", namespaces, v) for k, v in attributes.items()]
        stack.append(_Node(name, namespaces, "", children))
        texts.append([])

    def end(_: str) -> None:
        stack[-1].text = "".join(texts.pop())
        stack[-2].children.append(stack.pop())

    def refuse(*_: object) -> NoReturn:
        raise ValueError("it has entities or defaults of its own, which are not read")

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = lambda text: texts[-1].append(text)
    parser.EntityDeclHandler = parser.AttlistDeclHandler = refuse
    parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(content, True)
    except expat.ExpatError as error:
        raise ValueError(error) from None
    return stack[0].children[0]


def read(content: bytes | str, shape: Shape) -> Any:
    root = _parse(content)
    if root.local == "html":
        raise ValueError("it is an HTML page")
    if (array := array_in(shape)) and _is_lone_item(root, objects_in(array.item)):
        return [_value(root, array.item)]
    return _value(root, shape)


def _is_lone_item(root: _Node, models: list[ObjectShape]) -> bool:
    """Whether the root is a list's only item, with no wrapper around it."""
    inside = {node.local for node in root.elements}
    is_empty = not root.text.strip() and not any(map(_is_content, root.children))
    return not is_empty and root.local in {*map(own_name, models)} - inside


def _value(node: _Node, shape: Shape) -> Any:
    typing = [c for c in node.children if c.namespaces.get(c.declaration) == XSI]
    if any(c.local == "@nil" and c.text in ("true", "1") for c in typing):
        return None
    if shape is ANY_SHAPE:
        return _undeclared(node, ANY_SHAPE) if node.children else node.text
    node = replace(node, children=[c for c in node.children if _is_content(c)])
    if (array := array_in(shape)) and not node.text.strip():
        return [_value(child, array.item) for child in node.elements]
    is_bare = all(child in typing for child in node.children)
    if is_bare and (kinds_of(shape) - {dict, type(None)} or node.name[0] == "@"):
        return typed(node.text, shape)
    if models := objects_in(shape):
        hints = [h for m in models for h in m.model.__xml__.properties.values()]
        holds_text = not is_bare or any(h.text or h.attribute for h in hints)
        if node.text.strip() and not holds_text:
            return node.text  # drift, and not a model without fields
        return _fields(node, _model_of(node, models))
    maps = [option.item for option in shape.options() if isinstance(option, MapShape)]
    return _undeclared(node, maps[0] if maps else ANY_SHAPE)


def _is_content(node: _Node) -> bool:
    return node.name.partition(":")[0] != "@xmlns"


def _model_of(node: _Node, models: list[ObjectShape]) -> ObjectShape:
    if len(models) == 1 and not models[0].tags:
        return models[0]
    # One level only, or nested unions would take exponential time.
    top = replace(node, children=[replace(c, children=[]) for c in node.children])
    best = min(
        models, key=lambda m: (rank(m, _fields(top, m)), own_name(m) != node.local)
    )
    return best.variant(_fields(top, best))


def _fields(node: _Node, model: ObjectShape) -> dict[str, Any]:
    rest, data = replace(node), {}
    names = _names_in(model)
    claimed = {own[0] for own in names.values()}
    for key, found in model.properties.items():
        hint = hint_for(model, key)
        if hint.text:
            data[key], rest.text = typed(rest.text, found.shape), ""
        elif nodes := _take(rest, names[key], claimed):
            data |= _property(key, nodes, found.shape, hint)
        elif found.in_replies and array_in(found.shape) and not hint.wrapped:
            data[key] = []  # an empty list leaves no trace in XML
    for name, value in _undeclared(rest, model.additional or ANY_SHAPE).items():
        data[f"{name}#" if name in model.properties else name] = value
    return data


@lru_cache(maxsize=1024)
def _names_in(model: ObjectShape) -> dict[str, list[str]]:
    return {k: _names(k, hint_for(model, k), p) for k, p in model.properties.items()}


def _names(key: str, hint: Xml, found: Property) -> list[str]:
    """What a property may be called directly under its parent, the likeliest first."""
    name = hint.name or key
    if hint.prefix and ":" not in name:
        name = f"{hint.prefix}:{name}"
    if array_in(found.shape):
        item = None if hint.wrapped else hint.items and hint.items.name
        return [item, name] if item else [name]
    if objects_in(found.shape) and not hint.attribute:
        # Many servers use a class's own name only at the root.
        return [name, key, f"@{name}"]
    return [f"@{name}", name] if hint.attribute else [name, f"@{name}"]


def _take(parent: _Node, names: list[str], claimed: Container[str] = ()) -> list[_Node]:
    """Remove and return the children of one name. A prefix only breaks a tie.

    `claimed` has each property's first name, which no other may take.
    """
    free = [c for c in parent.children if c.name == names[0] or c.name not in claimed]
    for name in names:
        local = _local(name)
        if alike := [child.name for child in free if child.local == local]:
            name = name if name in alike else alike[0]
            taken = [child for child in parent.children if child.name == name]
            parent.children = [c for c in parent.children if c.name != name]
            return taken
    return []


def _property(key: str, nodes: list[_Node], shape: Shape, hint: Xml) -> dict[str, Any]:
    """A property's value, and beside it whatever that value has no room for."""
    array, first = array_in(shape), nodes[0]
    if array and not (hint.wrapped or _wraps(nodes, array.item, hint)):
        return {key: [_value(node, array.item) for node in nodes]}
    if not array and len(nodes) > 1:
        return {key: [_value(node, shape) for node in nodes]}
    if not array and (dict in kinds_of(shape) or first.elements):
        return {key: _value(first, shape)}
    children = [child for node in nodes for child in node.children]
    rest = replace(first, text="", children=list(filter(_is_content, children)))
    kept = _take(rest, ["@nil"])
    if array:
        name = (hint.items and hint.items.name) or hint.name or key
        kept += _take(rest, [name]) or rest.elements
        taken = {node.name for node in kept}
        rest.children = [child for child in rest.children if child.name not in taken]
    beside = {f"{key}/{k}": v for k, v in _undeclared(rest, ANY_SHAPE).items()}
    return {key: _value(replace(first, children=kept), shape), **beside}


def _wraps(nodes: list[_Node], item: Shape, hint: Xml) -> bool:
    """Whether a list that the spec does not call wrapped is plainly so."""
    inside, models = {node.local for node in nodes[0].elements}, objects_in(item)
    if len(nodes) > 1 or len(inside) != 1:
        return False
    if not models:
        return not kinds_of(item) & {dict, list}
    own = {*map(own_name, models), hint.items and hint.items.name}
    fields = {hint_for(m, key).name or key for m in models for key in m.properties}
    return inside <= own - fields


def _undeclared(node: _Node, shape: Shape) -> dict[str, Any]:
    found: dict[str, list[Any]] = {}
    for child in node.children:
        found.setdefault(child.name, []).append(_value(child, shape))
    data = {name: items if items[1:] else items[0] for name, items in found.items()}
    for child in node.children:  # a prefix may be bound by an element further out
        if child.declaration in node.namespaces:
            data[child.declaration] = node.namespaces[child.declaration]
    return data | ({"#text": node.text} if node.text.strip() else {})
