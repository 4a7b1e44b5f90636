"""Reading XML as JSON data."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import replace
from functools import lru_cache
from typing import Any

from ...schema.markers import Xml
from ...schema.model_shapes import ANY_SHAPE, ObjectShape
from ...schema.shapes import Shape
from ..text import (
    array_in,
    field_shapes,
    json_types_of,
    objects_in,
    parse_value,
    value_shape,
)
from .hints import XSI, element_name, hint_for, misfit_score
from .parsing import Node, parse, strip_prefix


def read(content: bytes | str, shape: Shape, is_success: bool = False) -> Any:
    """Return a document's JSON data, or raise ValueError if it cannot be read."""
    root = parse(content)
    if root.local == "html":
        raise ValueError("it is an HTML page")
    if (array := array_in(shape)) and _is_lone_item(root, objects_in(array.item)):
        return [_read_value(root, array.item)]
    if is_success and root.local == "Error":
        _refuse_failure(root, shape)
    return _read_value(_model_element(root, shape), shape)


def _refuse_failure(root: Node, shape: Shape) -> None:
    """Raise for an error that came as a success, and would pass for an empty model."""
    texts = {node.local: node.text for node in root.elements}
    names = {name.lower() for name in field_shapes(shape)}
    if names and "code" not in names and texts.keys() >= {"Code", "Message"}:
        raise ValueError(f"it reports the error {texts['Code']}: {texts['Message']}")


def _model_element(root: Node, shape: Shape) -> Node:
    """Return the element that holds the model's properties, which may not be the root."""
    roles = {model.model.__xml__.root for model in objects_in(shape)}
    if "property" in roles and root.local in field_shapes(shape):
        return Node("", children=[root])
    inner = root.local.removesuffix("Response") + "Result"
    results = [node for node in root.elements if node.local == inner]
    return results[0] if results and "envelope" in roles else root


def _is_lone_item(root: Node, models: list[ObjectShape]) -> bool:
    """Return whether the root is a list's only item, with no wrapper around it."""
    child_names = {node.local for node in root.elements}
    is_empty = not root.text.strip() and not any(map(_is_content, root.children))
    return not is_empty and root.local in {*map(element_name, models)} - child_names


def _read_value(node: Node, shape: Shape) -> Any:
    xsi = (c for c in node.children if c.namespace == XSI)
    is_nil = any(c.local == "@nil" and c.text in ("true", "1") for c in xsi)
    is_leaf = all(c.namespace == XSI or not _is_content(c) for c in node.children)
    if is_nil and is_leaf and not node.text.strip():
        return None
    if shape is ANY_SHAPE:
        return _read_undeclared(node, ANY_SHAPE) if node.children else node.text
    node = replace(node, children=[c for c in node.children if _is_content(c)])
    if (array := array_in(shape)) and not node.text.strip():
        return [_read_value(child, array.item) for child in node.elements]
    if is_leaf and (json_types_of(shape) - {dict, type(None)} or node.name[0] == "@"):
        return parse_value(node.text, shape)
    if models := objects_in(shape):
        hints = [h for m in models for h in m.model.__xml__.properties.values()]
        holds_text = not is_leaf or any(h.text or h.attribute for h in hints)
        if node.text.strip() and not holds_text:
            return node.text  # Keep it as drift, not as a model without fields.
        return _read_object(node, _pick_model(node, models))
    return _read_undeclared(node, value_shape(shape))


def _is_content(node: Node) -> bool:
    """Return whether a node is anything but a namespace declaration."""
    return node.name.partition(":")[0] != "@xmlns"


def _pick_model(node: Node, models: list[ObjectShape]) -> ObjectShape:
    if len(models) == 1 and not models[0].discriminator:
        return models[0]
    # Only one level is compared, or nested unions would take exponential time.
    shallow = replace(node, children=[replace(c, children=[]) for c in node.children])

    def rank(model: ObjectShape) -> tuple[int, bool]:
        score = misfit_score(model, _read_object(shallow, model))
        return score, element_name(model) != node.local

    best = min(models, key=rank)
    return best.pick_variant(_read_object(shallow, best))


def _read_object(node: Node, model: ObjectShape) -> dict[str, Any]:
    unread, data = replace(node), {}
    names = _names_by_property(model)
    claimed = {candidates[0] for candidates in names.values()}
    for key, prop in model.properties.items():
        hint = hint_for(model, key)
        if hint.text:
            data[key], unread.text = parse_value(unread.text, prop.shape), ""
        elif nodes := _pop_children(unread, names[key], claimed):
            data |= _read_property(key, nodes, prop.shape, hint)
        elif prop.required_in_responses and array_in(prop.shape) and not hint.wrapped:
            data[key] = []  # An empty list leaves no trace in XML.
    for name, value in _read_undeclared(unread, model.additional or ANY_SHAPE).items():
        # The "#" keeps an undeclared element from replacing a property of its name.
        data[f"{name}#" if name in model.properties else name] = value
    return data


@lru_cache(maxsize=1024)
def _names_by_property(model: ObjectShape) -> dict[str, list[str]]:
    return {key: _possible_names(model, key) for key in model.properties}


def _possible_names(model: ObjectShape, key: str) -> list[str]:
    """Return the names that a property's nodes may have, the likeliest first."""
    hint, shape = hint_for(model, key), model.properties[key].shape
    name = hint.name or key
    if hint.prefix and ":" not in name:
        name = f"{hint.prefix}:{name}"
    if array_in(shape):
        item = None if hint.wrapped else hint.items and hint.items.name
        return [item, name] if item else [name]
    if objects_in(shape) and not hint.attribute:
        # Many servers use a class's own name only at the root.
        return [name, key, f"@{name}"]
    return [f"@{name}", name] if hint.attribute else [name, f"@{name}"]


def _pop_children(
    parent: Node, names: list[str], claimed: Container[str] = ()
) -> list[Node]:
    """Remove and return the children that have the first of `names` to occur.

    Names match without their prefixes, which only break a tie. `claimed` has each
    property's likeliest name, which no other property may take.
    """
    available = [
        c for c in parent.children if c.name == names[0] or c.name not in claimed
    ]
    for name in names:
        local = strip_prefix(name)
        if matches := [child.name for child in available if child.local == local]:
            name = name if name in matches else matches[0]
            taken = [child for child in parent.children if child.name == name]
            parent.children = [c for c in parent.children if c.name != name]
            return taken
    return []


def _read_property(
    key: str, nodes: list[Node], shape: Shape, hint: Xml
) -> dict[str, Any]:
    """Return a property's value, and under "key/..." what that value cannot hold."""
    array, first = array_in(shape), nodes[0]
    if hint.entry and (pairs := _entries(first.elements if hint.wrapped else nodes)):
        return {key: {name: _read_value(v, value_shape(shape)) for name, v in pairs}}
    if array and not (hint.wrapped or _looks_wrapped(nodes, array.item, hint)):
        return {key: [_read_value(node, array.item) for node in nodes]}
    if len(nodes) > 1 and (not array or any(node.text.strip() for node in nodes)):
        return {key: [_read_value(n, ANY_SHAPE if array else shape) for n in nodes]}
    if not array and (dict in json_types_of(shape) or first.elements):
        return {key: _read_value(first, shape)}
    children = [child for node in nodes for child in node.children]
    unread = replace(first, text="", children=list(filter(_is_content, children)))
    value_nodes = _pop_children(unread, ["@nil"])
    if array:
        name = (hint.items and hint.items.name) or hint.name or key
        value_nodes += _pop_children(unread, [name]) or unread.elements
        taken = {node.name for node in value_nodes}
        unread.children = [c for c in unread.children if c.name not in taken]
    extras = {f"{key}/{k}": v for k, v in _read_undeclared(unread, ANY_SHAPE).items()}
    return {key: _read_value(replace(first, children=value_nodes), shape), **extras}


def _entries(nodes: list[Node]) -> list[tuple[str, Node]]:
    """Return the key and the value of each entry of a map, or none if any is no entry."""
    pairs = [sorted(node.elements, key=lambda c: c.local.lower()) for node in nodes]
    names = {" ".join(child.local.lower() for child in pair) for pair in pairs}
    are_entries = names <= {"key value", "name value"}
    return [(key.text, value) for key, value in pairs] if are_entries else []


def _looks_wrapped(nodes: list[Node], item: Shape, hint: Xml) -> bool:
    """Return whether a list is clearly wrapped, although the spec does not say so."""
    child_names, models = {node.local for node in nodes[0].elements}, objects_in(item)
    if len(nodes) > 1 or len(child_names) != 1:
        return False
    if not models:
        return not json_types_of(item) & {dict, list}
    item_names = {*map(element_name, models), hint.items and hint.items.name}
    field_names = {hint_for(m, key).name or key for m in models for key in m.properties}
    return child_names <= item_names - field_names


def _read_undeclared(node: Node, shape: Shape) -> dict[str, Any]:
    """Return a node's content by name. A name that repeats gives a list."""
    by_name: dict[str, list[Any]] = {}
    for child in node.children:
        by_name.setdefault(child.name, []).append(_read_value(child, shape))
    data = {name: items if items[1:] else items[0] for name, items in by_name.items()}
    for child in node.children:  # An outer element may have declared its prefix.
        if child.namespace is not None:
            data[child.declaration] = child.namespace
    return data | ({"#text": node.text} if node.text.strip() else {})
