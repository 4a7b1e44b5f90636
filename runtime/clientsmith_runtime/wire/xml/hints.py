"""What reading and writing both ask of a model."""

from typing import Any

from ...schema.markers import Xml
from ...schema.model_shapes import ObjectShape

PLAIN = Xml()
XSI = "http://www.w3.org/2001/XMLSchema-instance"


def hint_for(model: ObjectShape | None, key: str) -> Xml:
    return model.model.__xml__.properties.get(key, PLAIN) if model else PLAIN


def own_name(model: ObjectShape) -> str:
    return model.model.__xml__.name or model.model.__name__


def rank(model: ObjectShape, data: dict[str, Any]) -> int:
    faults, known = model.fit(data)
    return faults - known
