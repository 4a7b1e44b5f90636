"""XML to and from the JSON data of a model, by the spec's `xml` objects."""

import re
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from ..errors import ArgumentError
from ..markers import Xml
from ..objects import ANYTHING, Object
from ..shapes import Map, Shape
from .styles import text_of
from .text import array_in, objects_in, typed

_PLAIN = Xml()
_XSI = "http://www.w3.org/2001/XMLSchema-instance"
_NAME = re.compile(r"[^\W\d][-.\w]*(:[^\W\d][-.\w]*)?")
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser would turn these line ends and tabs into others.
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, name: str, pubid: str | None, system: str | None) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could be of any size")


def read(content: bytes | str, shape: Shape) -> Any:
    try:
        root = ElementTree.fromstring(content, ElementTree.XMLParser(target=_Builder()))
    except ElementTree.ParseError as error:
        raise ValueError(error) from None
    if _local(root.tag) == "html":
        raise ValueError("it is an HTML page")
    return _value(root, shape)


def _local(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2]


def _value(element: Element, shape: Shape) -> Any:
    if element.get(f"{{{_XSI}}}nil") in ("true", "1"):
        return None
    has_text = bool((element.text or "").strip())
    if (array := array_in(shape)) and not has_text:
        return [_value(child, array.item) for child in element]
    attributes = [key for key in element.attrib if not key.startswith(f"{{{_XSI}}}")]
    only_objects = not {str, int, float, bool} & {
        kind for option in shape.options() for kind in option.json_types
    }
    # A declared scalar's attributes, such as type="integer", only describe it.
    if not (len(element) or only_objects or (attributes and shape is ANYTHING)):
        return typed(element.text or "", shape)
    models = objects_in(shape)
    if not models:
        maps = [option for option in shape.options() if isinstance(option, Map)]
        return _fields(element, None, maps[0].item if maps else ANYTHING)
    readings = [(model, _fields(element, model, ANYTHING)) for model in models]
    model, data = min(readings, key=lambda r: r[0].fit(r[1])[0] - r[0].fit(r[1])[1])
    variant = model.variant(data)
    return data if variant is model else _fields(element, variant, ANYTHING)


def _hint(model: Object, key: str) -> Xml:
    return model.model.__xml__.properties.get(key, _PLAIN)


def _tag(key: str, hint: Xml, shape: Shape) -> str:
    """The name of the elements that stand directly under the parent."""
    if array_in(shape) and not hint.wrapped:
        return (hint.items and hint.items.name) or hint.name or key
    return hint.name or key


def _fields(element: Element, model: Object | None, other: Shape) -> dict[str, Any]:
    attributes = {
        _local(k): v for k, v in element.items() if not k.startswith(f"{{{_XSI}}}")
    }
    children: dict[str, list[Element]] = {}
    for child in element:
        children.setdefault(_local(child.tag), []).append(child)
    text = "".join([element.text or "", *(child.tail or "" for child in element)])
    data: dict[str, Any] = {}
    for key, found in model.properties.items() if model else ():
        assert model
        hint, array = _hint(model, key), array_in(found.shape)
        tag = _local(_tag(key, hint, found.shape))
        if hint.text:
            data[key], text = typed(text, found.shape), ""
        elif tag in attributes and (hint.attribute or tag not in children):
            data[key] = typed(attributes.pop(tag), found.shape)
        elif not array:
            if elements := children.pop(tag, None):
                values = [_value(each, found.shape) for each in elements]
                data[key] = values[0] if len(values) == 1 else values
        elif elements := children.pop(tag, None) or children.pop(key, None):
            if hint.wrapped or _wraps(elements, array.item, hint):
                elements = [item for wrapper in elements for item in wrapper]
            data[key] = [_value(each, array.item) for each in elements]
        elif found.in_replies and not hint.wrapped:
            data[key] = []  # an empty list leaves no trace in XML
    other = (model and model.additional) or other
    for tag, elements in children.items():
        values = [_value(each, other) for each in elements]
        data["#" + tag if tag in data else tag] = values if values[1:] else values[0]
    data |= {f"@{name}": value for name, value in attributes.items()}
    return data | ({"#text": text} if text.strip() else {})


def _wraps(elements: list[Element], item: Shape, hint: Xml) -> bool:
    """Whether a list that the spec does not call wrapped is plainly so."""
    tags = {_local(child.tag) for child in elements[0]}
    if len(elements) > 1 or len(tags) != 1 or item is ANYTHING:
        return False
    names = {
        _local(_tag(key, _hint(model, key), found.shape))
        for model in objects_in(item)
        for key, found in model.properties.items()
    }
    is_map = any(isinstance(option, Map) for option in item.options())
    own = {_local(hint.items.name)} if hint.items and hint.items.name else set()
    own |= {m.model.__xml__.name or m.model.__name__ for m in objects_in(item)}
    return not is_map and not tags & names and (not names or bool(tags & own))


def write(data: Any, shape: Shape, hint: Xml | None, charset: str) -> bytes:
    model, array = _model_for(data, shape), array_in(shape)
    hint = hint or _PLAIN
    name = hint.name or (_root_name(model) if model else "root")
    if isinstance(data, list) and array and not hint.items:
        items = objects_in(array.item)
        hint = Xml(
            name,
            hint.namespace,
            hint.prefix,
            items=Xml(_root_name(items[0]) if items else "item"),
        )
    text = _element(name, data, shape, hint)
    declaration = f'<?xml version="1.0" encoding="{charset}"?>'
    return (declaration + text).encode(charset, "xmlcharrefreplace")


def _root_name(model: Object) -> str:
    return model.model.__xml__.name or model.model.__name__


def _model_for(data: Any, shape: Shape) -> Object | None:
    models = objects_in(shape) if isinstance(data, dict) else []
    best = min(models, key=lambda m: m.fit(data)[0] - m.fit(data)[1], default=None)
    return best and best.variant(data)


def _qualified(name: str, hint: Xml, attributes: dict[str, Any]) -> str:
    """`name` with its prefix, whose namespace is declared among `attributes`."""
    prefix = hint.prefix or ("ns" if hint.attribute and hint.namespace else None)
    if hint.namespace:
        attributes[f"xmlns:{prefix}" if prefix else "xmlns"] = hint.namespace
    return f"{prefix}:{name}" if prefix and ":" not in name else name


def _element(name: str, value: Any, shape: Shape, hint: Xml) -> str:
    attributes: dict[str, Any] = {}
    model = _model_for(value, shape)
    own = model.model.__xml__ if model else _PLAIN
    name = _qualified(name, hint if hint.namespace or hint.prefix else own, attributes)
    if value is None:
        attributes |= {"xmlns:xsi": _XSI, "xsi:nil": True}
        inner = ""
    elif isinstance(value, list):
        inner = _items(_local(name), value, shape, hint)
    elif isinstance(value, dict):
        inner = "".join(_child(k, v, model, attributes) for k, v in value.items())
    else:
        inner = _escaped(value, _IN_TEXT)
    for key in (name, *attributes):
        if not _NAME.fullmatch(key):
            raise ArgumentError(f"{key!r} cannot be a name in XML")
    written = "".join(
        f' {k}="{_escaped(v, _IN_ATTRIBUTE)}"' for k, v in attributes.items()
    )
    return f"<{name}{written}>{inner}</{name}>"


def _items(name: str, values: list[Any], shape: Shape, hint: Xml) -> str:
    array = array_in(shape)
    item = hint.items or Xml(namespace=hint.namespace, prefix=hint.prefix)
    item_shape = array.item if array else ANYTHING
    return "".join(_element(item.name or name, v, item_shape, item) for v in values)


def _child(
    key: str, value: Any, model: Object | None, attributes: dict[str, Any]
) -> str:
    found = model and model.properties.get(key)
    hint = _hint(model, key) if model else _PLAIN
    shape = found.shape if found else (model and model.additional) or ANYTHING
    if hint.text or key == "#text":
        return _escaped(value, _IN_TEXT)
    if hint.attribute or key.startswith("@"):
        if value is not None:
            attributes[_qualified(hint.name or key.lstrip("@"), hint, attributes)] = (
                value
            )
        return ""
    name = hint.name or key.lstrip("#")
    if isinstance(value, list) and not hint.wrapped:
        return _items(name, value, shape, hint)
    return _element(name, value, shape, hint)


def _escaped(value: Any, table: dict[int, str]) -> str:
    text = text_of(value)
    if _UNWRITABLE.search(text):
        raise ArgumentError("a value has a control character, which XML cannot hold")
    return text.translate(table)
