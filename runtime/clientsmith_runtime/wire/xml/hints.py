"""Looking up a model's XML hints, for both reading and writing."""

from typing import Any

from ...schema.markers import Xml
from ...schema.model_shapes import ObjectShape

NO_HINT = Xml()
"""The hint for a value of which the spec says nothing."""
XSI = "http://www.w3.org/2001/XMLSchema-instance"
"""The namespace of the `nil` and `type` attributes."""


def hint_for(model: ObjectShape | None, key: str) -> Xml:
    """Return the hint for the property whose wire name is `key`."""
    return model.model.__xml__.properties.get(key, NO_HINT) if model else NO_HINT


def element_name(model: ObjectShape) -> str:
    """Return the name of a model's element where no property gives it one."""
    return model.model.__xml__.name or model.model.__name__


def misfit_score(model: ObjectShape, data: dict[str, Any]) -> int:
    """Return a score that is lower the better `data` fits the model."""
    penalty, known = model.estimate_fit(data)
    return penalty - known
