"""Styles as plain data, the form that they have in specs, manifests and checkpoints."""

from collections.abc import Mapping
from dataclasses import MISSING as REQUIRED
from dataclasses import fields
from typing import Any

from ..base.checks import UnknownOptionError, did_you_mean
from ..errors import ConfigError
from .styles import (
    Auto,
    BuiltIn,
    Cursor,
    LastId,
    LinkHeader,
    NextUrl,
    Offset,
    PageNumber,
)

_BY_NAME = {
    cls.name: cls
    for cls in (Auto, Offset, PageNumber, Cursor, LastId, NextUrl, LinkHeader)
}


def style_from(data: Any) -> BuiltIn:
    """Build a style from its form in a spec, a project file or the command line."""
    name = data.get("style") if isinstance(data, Mapping) else None
    if not isinstance(name, str) or name not in _BY_NAME:
        raise ConfigError(f"pagination: style must be one of {', '.join(_BY_NAME)}")
    options = {key: value for key, value in data.items() if key != "style"}
    known = {field.name: field for field in fields(_BY_NAME[name])}
    for key in sorted(options.keys() - known.keys(), key=str):
        problem = f"the style {name} has no {key!r}{did_you_mean(str(key), known)}"
        raise UnknownOptionError(f"pagination: {problem}", key)
    for key, field in known.items():
        if field.default is REQUIRED and key not in options:
            raise ConfigError(f"pagination: the style {name} needs {key!r}")
    if options.get("otherwise") is not None:
        options["otherwise"] = style_from(options["otherwise"])
    return _BY_NAME[name](**options)


def is_stored_as_data(style: BuiltIn) -> bool:
    """Return whether `style_from` can build a style again, as it cannot a subclass."""
    fallback = getattr(style, "otherwise", None)
    is_known = type(style) in _BY_NAME.values()
    return is_known and (fallback is None or is_stored_as_data(fallback))


def style_data(style: BuiltIn) -> dict[str, Any]:
    """Return the form that `style_from` reads, without the fields at their defaults."""
    data: dict[str, Any] = {"style": style.name}
    for field in sorted(fields(style), key=lambda field: field.default is not REQUIRED):
        value = getattr(style, field.name)
        value = list(value) if isinstance(value, tuple) else value
        if value != field.default:
            data[field.name] = (
                style_data(value) if isinstance(value, BuiltIn) else value
            )
    return data
