"""Writing JSON data as XML."""

import re
from dataclasses import replace
from typing import Any

from ...errors import ArgumentError
from ...schema.markers import Xml
from ...schema.model_shapes import ANY_SHAPE, ObjectShape
from ...schema.shapes import Shape
from ..styles import text_of
from ..text import array_in, objects_in
from .hints import NO_HINT, XSI, element_name, hint_for, misfit_score

# These are XML 1.0's NameStartChar and NameChar, without the colon.
_NAME_START = (
    r"A-Z_a-z\xc0-\xd6\xd8-\xf6\xf8-\u02ff\u0370-\u037d\u037f-\u1fff\u200c\u200d"
    r"\u2070-\u218f\u2c00-\u2fef\u3001-\ud7ff\uf900-\ufdcf\ufdf0-\ufffd"
    r"\U00010000-\U000effff"
)
_NAME = rf"[{_NAME_START}][-.0-9\xb7\u0300-\u036f\u203f\u2040{_NAME_START}]*"
_VALID_NAME = re.compile(rf"{_NAME}(:{_NAME})?")
_ILLEGAL_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Line ends and tabs are escaped where a parser would normalize them.
_TEXT_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_ATTRIBUTE_ESCAPES = _TEXT_ESCAPES | str.maketrans(
    {'"': "&quot;", "\n": "&#10;", "\t": "&#9;"}
)


def write(data: Any, shape: Shape, hint: Xml | None, charset: str) -> bytes:
    """Return `data` as an XML document. `hint` describes the root element."""
    model, array, hint = _pick_model(data, shape), array_in(shape), hint or NO_HINT
    if isinstance(data, list) and not hint.items:
        models = objects_in(array.item) if array else []
        hint = replace(hint, items=Xml(element_name(models[0]) if models else "item"))
    name = hint.name or (element_name(model) if model else "root")
    text = f'<?xml version="1.0" encoding="{charset}"?>'
    text += _write_element(name, data, shape, hint, {})
    return text.encode(charset, "xmlcharrefreplace")


def _pick_model(data: Any, shape: Shape) -> ObjectShape | None:
    models = objects_in(shape) if isinstance(data, dict) else []
    best = min(models, key=lambda model: misfit_score(model, data), default=None)
    return best and best.pick_variant(data)


def _write_element(
    name: str, value: Any, shape: Shape, hint: Xml, extras: dict[str, Any]
) -> str:
    """Write one element. `extras` has what was kept for it under "name/..." keys."""
    attributes: dict[str, Any] = {}
    model = _pick_model(value, shape)
    model_hint = model.model.__xml__ if model else NO_HINT
    namespace_hint = hint if hint.namespace or hint.prefix else model_hint
    tag = _qualify(name, namespace_hint, attributes)
    inner = _write_content(extras, None, attributes)
    if value is None:
        attributes |= {"xmlns:xsi": XSI, "xsi:nil": True}
    elif isinstance(value, list):
        inner += _write_items(name, value, shape, hint)
    elif isinstance(value, dict):
        inner += _write_content(value, model, attributes)
    else:
        inner += _escape(value, _TEXT_ESCAPES)
    for key in (tag, *attributes):
        if not _VALID_NAME.fullmatch(key):
            raise ArgumentError(f"{key!r} cannot be a name in XML")
    pairs = (f' {k}="{_escape(v, _ATTRIBUTE_ESCAPES)}"' for k, v in attributes.items())
    return f"<{tag}{''.join(pairs)}>{inner}</{tag}>"


def _qualify(name: str, hint: Xml, attributes: dict[str, Any]) -> str:
    """Return `name` with its prefix, and declare its namespace in `attributes`."""
    prefix = hint.prefix
    if hint.namespace:
        prefix = prefix or (f"ns{len(attributes)}" if hint.attribute else None)
        attributes[f"xmlns:{prefix}" if prefix else "xmlns"] = hint.namespace
    return f"{prefix}:{name}" if prefix and ":" not in name else name


def _write_items(name: str, values: list[Any], shape: Shape, hint: Xml) -> str:
    array = array_in(shape)
    item_hint = hint.items or Xml(namespace=hint.namespace, prefix=hint.prefix)
    shape = array.item if array else shape
    name = item_hint.name or name
    return "".join(_write_element(name, v, shape, item_hint, {}) for v in values)


def _write_content(
    data: dict[str, Any], model: ObjectShape | None, attributes: dict[str, Any]
) -> str:
    """Return an object's elements and text, and add its attributes to `attributes`."""
    fields: dict[str, Any] = {}
    extras: dict[str, dict[str, Any]] = {}
    for key, value in data.items():
        owner, slash, name = str(key).partition("/")
        if slash and owner in data:
            extras.setdefault(owner, {})[name] = value
        else:
            fields[str(key)] = value
    text = ""
    for key, value in fields.items():
        hint, prop = hint_for(model, key), model and model.properties.get(key)
        shape = prop.shape if prop else (model and model.additional) or ANY_SHAPE
        name = hint.name or key.strip("@#")
        if hint.text or key == "#text":
            text += _escape(value, _TEXT_ESCAPES)
        elif (hint.attribute and key not in extras) or key.startswith("@"):
            if value is not None:
                attributes[_qualify(name, hint, attributes)] = value
        elif isinstance(value, list) and not (hint.wrapped or key in extras):
            text += _write_items(name, value, shape, hint)
        elif value is None and array_in(shape) and not hint.wrapped:
            continue  # One nil element would be read as a list that holds a null.
        else:
            text += _write_element(name, value, shape, hint, extras.get(key, {}))
    return text


def _escape(value: Any, table: dict[int, str]) -> str:
    text = text_of(value)
    if _ILLEGAL_CHARACTER.search(text):
        raise ArgumentError("a value has a control character, which XML cannot hold")
    return text.translate(table)
