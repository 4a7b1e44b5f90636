"""The fields of a form, whether it is sent URL-encoded or as multipart."""

from collections.abc import Iterator, Mapping
from typing import Any

from ..errors import ArgumentError
from ..operations import Part
from . import styles


def body_fields(
    data: Any, parts: Mapping[str, Part]
) -> Iterator[tuple[str, Any, Part]]:
    """Yield the name, value and encoding of each field of a form or multipart body."""
    if not isinstance(data, dict):
        raise ArgumentError("a form or multipart body must be a model or a dict")
    for name, value in data.items():
        yield name, value, parts.get(name) or Part()


def field_pairs(
    name: str, value: Any, part: Part, encode: styles.Escape
) -> list[tuple[str, str]]:
    """Return the escaped pairs for one field of a body, in the style of its `part`."""
    is_unstyled_object = isinstance(value, dict) and part.explode is None
    style = part.style or ("deepObject" if is_unstyled_object else "form")
    explode = style == "form" if part.explode is None else part.explode
    return styles.form_pairs(name, value, style, explode, encode)
