"""Finding the keys of a dict that were most likely meant for a declared property."""

from collections.abc import Mapping
from typing import Any

from .shapes import Problem

# Shorter names, such as `id` and `ip`, are one slip apart by chance.
_MIN_SLIP_LENGTH = 4


def find_misspelling(
    model: str, wire_names: Mapping[str, str], key: str, data: Mapping[str, Any]
) -> list[Problem]:
    """Return a problem if an undeclared key is one slip from a field that `data` lacks.

    Servers ignore unknown keys, so such a slip would lose a value in silence.
    """
    for name, wire_name in wire_names.items():
        first, *words = name.split("_")
        spellings = wire_name, name, first + "".join(map(str.capitalize, words))
        if wire_name not in data and any(_is_slip(str(key), s) for s in spellings):
            advice = (
                f"To send the key as it is, use {model}.from_dict in"
                " place of that dict, or the option check_requests=False."
            )
            message = f"is not a field; did you mean {wire_name!r}?"
            return [Problem(message, None, [key], notes=(advice,))]
    return []


def _is_slip(typed: str, name: str) -> bool:
    """Return whether at most one letter was added, left out, changed or swapped."""
    if max(len(typed), len(name)) < _MIN_SLIP_LENGTH:
        return typed == name
    a, b = typed, name
    while a and a[0] == b[:1]:
        a, b = a[1:], b[1:]
    return a[1:] in (b, b[1:]) or a == b[1:] or a == b[1::-1] + b[2:]
