"""The styles "awsQuery" and "ec2Query", which write a value as fields such as "Tag.1.Key".

The names come from the same hints as those of the XML that such an API answers with.
"""

from collections.abc import Iterator
from typing import Any

from ..operations import AnyCall, argument_shapes
from ..schema.markers import Xml
from ..schema.model_shapes import ANY_SHAPE
from ..schema.shapes import Shape
from .text import array_in, field_shapes, objects_in, value_shape
from .xml.hints import NO_HINT, hint_for


def numbered_argument(call: AnyCall, argument: str, value: Any) -> dict[str, Any]:
    """Return the innermost values of a call's parameter, by the names of their fields."""
    parameter = call.operation.parameters[argument]
    shape = argument_shapes(call).get(argument, ANY_SHAPE)
    hint, style = parameter.xml or NO_HINT, str(parameter.style)
    return _fields(parameter.name, value, shape, hint, style)


def numbered_property(key: str, value: Any, owner: Shape, style: str) -> dict[str, Any]:
    """Return the same for one property of an object whose shape is `owner`."""
    hint = hint_for(next(iter(objects_in(owner)), None), key)
    shape = field_shapes(owner).get(key, ANY_SHAPE)
    return _fields(key, value, shape, hint, style)


def _fields(
    name: str, value: Any, shape: Shape, hint: Xml, style: str
) -> dict[str, Any]:
    # The items of a list that has no element of its own stand under their own name.
    item_name = hint.items.name if hint.items and not hint.wrapped else None
    name = item_name or hint.name or name
    name = name[:1].upper() + name[1:] if style == "ec2Query" else name
    return dict(_leaves(name, value, shape, hint, style))


def _leaves(
    name: str, value: Any, shape: Shape, hint: Xml, style: str
) -> Iterator[tuple[str, Any]]:
    if isinstance(value, list):
        array, item_hint = array_in(shape), hint.items or NO_HINT
        if style == "awsQuery" and not value:
            yield name, ""  # This tells "none" from "leave them as they are".
        elif style == "awsQuery" and hint.wrapped:
            name += f".{item_hint.name or 'member'}"
        for number, item in enumerate(value, 1):
            item_shape = array.item if array else ANY_SHAPE
            yield from _leaves(f"{name}.{number}", item, item_shape, item_hint, style)
    elif isinstance(value, dict) and hint.entry:
        item_shape, (key_name, value_name) = value_shape(shape), hint.entry
        for number, (key, item) in enumerate(value.items(), 1):
            entry = f"{name}{'.entry' * hint.wrapped}.{number}"
            yield f"{entry}.{key_name}", key
            at = f"{entry}.{value_name}"
            yield from _leaves(at, item, item_shape, Xml(wrapped=True), style)
    elif isinstance(value, dict):
        for key, item in value.items():
            for inner, leaf in numbered_property(key, item, shape, style).items():
                yield f"{name}.{inner}", leaf
    elif value is not None:
        yield name, value
