"""From JSON data to XML."""

import re
from dataclasses import replace
from typing import Any

from ...errors import ArgumentError
from ...schema.markers import Xml
from ...schema.model_shapes import ANY_SHAPE, ObjectShape
from ...schema.shapes import Shape
from ..styles import text_of
from ..text import array_in, objects_in
from .hints import PLAIN, XSI, hint_for, own_name, rank

_NAME = re.compile(r"[^\W\d][-.\w]*(:[^\W\d][-.\w]*)?")
_UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# A parser would turn these line ends and tabs into others.
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_IN_ATTRIBUTE = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


def write(data: Any, shape: Shape, hint: Xml | None, charset: str) -> bytes:
    model, array, hint = _model_for(data, shape), array_in(shape), hint or PLAIN
    if isinstance(data, list) and not hint.items:
        items = objects_in(array.item) if array else []
        hint = replace(hint, items=Xml(own_name(items[0]) if items else "item"))
    name = hint.name or (own_name(model) if model else "root")
    text = f'<?xml version="1.0" encoding="{charset}"?>'
    text += _element(name, data, shape, hint, {})
    return text.encode(charset, "xmlcharrefreplace")


def _model_for(data: Any, shape: Shape) -> ObjectShape | None:
    models = objects_in(shape) if isinstance(data, dict) else []
    return min(models, key=lambda m: rank(m, data)).variant(data) if models else None


def _element(
    name: str, value: Any, shape: Shape, hint: Xml, beside: dict[str, Any]
) -> str:
    attributes: dict[str, Any] = {}
    model = _model_for(value, shape)
    own = model.model.__xml__ if model else PLAIN
    placing = hint if hint.namespace or hint.prefix else own
    qualified = _qualified(name, placing, attributes)
    inner = _content(beside, None, attributes)
    if value is None:
        attributes |= {"xmlns:xsi": XSI, "xsi:nil": True}
    elif isinstance(value, list):
        inner += _items(name, value, shape, hint)
    elif isinstance(value, dict):
        inner += _content(value, model, attributes)
    else:
        inner += _escaped(value, _IN_TEXT)
    for key in (qualified, *attributes):
        if not _NAME.fullmatch(key):
            raise ArgumentError(f"{key!r} cannot be a name in XML")
    pairs = (f' {k}="{_escaped(v, _IN_ATTRIBUTE)}"' for k, v in attributes.items())
    return f"<{qualified}{''.join(pairs)}>{inner}</{qualified}>"


def _qualified(name: str, hint: Xml, attributes: dict[str, Any]) -> str:
    """`name` with its prefix, whose namespace is declared among `attributes`."""
    prefix = hint.prefix
    if hint.namespace:
        prefix = prefix or (f"ns{len(attributes)}" if hint.attribute else None)
        attributes[f"xmlns:{prefix}" if prefix else "xmlns"] = hint.namespace
    return f"{prefix}:{name}" if prefix and ":" not in name else name


def _items(name: str, values: list[Any], shape: Shape, hint: Xml) -> str:
    array = array_in(shape)
    item = hint.items or Xml(namespace=hint.namespace, prefix=hint.prefix)
    shape = array.item if array else shape
    return "".join(_element(item.name or name, v, shape, item, {}) for v in values)


def _content(
    data: dict[str, Any], model: ObjectShape | None, attributes: dict[str, Any]
) -> str:
    """An object's elements and text. Its attributes are added to `attributes`."""
    fields: dict[str, Any] = {}
    beside: dict[str, dict[str, Any]] = {}
    for key, value in data.items():
        owner, slash, name = str(key).partition("/")
        if slash and owner in data:
            beside.setdefault(owner, {})[name] = value
        else:
            fields[str(key)] = value
    text = ""
    for key, value in fields.items():
        hint, found = hint_for(model, key), model and model.properties.get(key)
        shape = found.shape if found else (model and model.additional) or ANY_SHAPE
        name = hint.name or key.strip("@#")
        if hint.text or key == "#text":
            text += _escaped(value, _IN_TEXT)
        elif hint.attribute or key.startswith("@"):
            if value is not None:
                attributes[_qualified(name, hint, attributes)] = value
        elif isinstance(value, list) and not hint.wrapped:
            text += _items(name, value, shape, hint)
        elif value is None and array_in(shape) and not hint.wrapped:
            continue  # one nil element would read as a list that holds a null
        else:
            text += _element(name, value, shape, hint, beside.get(key, {}))
    return text


def _escaped(value: Any, table: dict[int, str]) -> str:
    text = text_of(value)
    if _UNWRITABLE.search(text):
        raise ArgumentError("a value has a control character, which XML cannot hold")
    return text.translate(table)
