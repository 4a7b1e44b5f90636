"""Reading the headers that a spec declares for a response."""

from collections.abc import Mapping
from typing import Any

from ..base.headers import header_items
from ..schema.model_shapes import ObjectShape
from .text import array_in, parse_fields


def parse_headers(headers: Mapping[str, str], shape: ObjectShape) -> dict[str, Any]:
    """Return the JSON data of the headers that are properties of `shape`."""
    fields = {
        name: header_items(headers, name) if array_in(header.shape) else [text]
        for name, header in shape.properties.items()
        if (text := headers.get(name)) is not None
    }
    return parse_fields(fields, shape)
