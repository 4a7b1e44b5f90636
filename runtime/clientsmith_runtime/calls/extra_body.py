"""The `extra_body` option: fields that the spec lacks, merged into a call's body."""

import copy
from collections.abc import Mapping
from typing import Any

from ..errors import ArgumentError, ConfigError
from ..operations import AnyCall, Body, Part
from ..schema.outgoing import to_request_data
from ..schema.shapes import Shape
from ..wire.media import family
from ..wire.text import array_in, objects_in

_Fields = Mapping[str, Any]


def merge_extra_body(old: _Fields | None, new: object) -> dict[str, Any]:
    """Return the option's value, as JSON data, once `new` is added to `old`."""
    try:
        data = to_request_data(new, None)
    except RecursionError:
        raise ConfigError("extra_body contains itself") from None
    if not isinstance(data, dict) or not all(isinstance(key, str) for key in data):
        raise ConfigError("extra_body must be a dict of fields, by their wire names")
    return _merge(old or {}, data)


def with_extra_body(call: AnyCall, data: Any, extra: _Fields | None) -> Any:
    """Return the JSON data of a call's body with the extra fields. None is no body."""
    if not extra or (data is None and not _expects_a_body(call)):
        return data
    body = call.operation.body
    is_raw = body and all(family(t) in ("binary", "text") for t in body.media_types)
    if not isinstance(data, dict) and (data is not None or is_raw):
        raise ArgumentError(
            "extra_body has fields, but only a model or a dict can take them, and this"
            " body is neither; use with_options(extra_body=None) for this call"
        )
    return _merge(data or {}, extra)


def with_list_style(body: Body, shape: Shape, extra: _Fields) -> Body:
    """Return a form's description, in which extra lists are written as its own lists are.

    A server that reads `tags[0]=a&tags[1]=b` may keep only the last of `tags=a&tags=b`.
    """
    declared = {
        k: p for model in objects_in(shape) for k, p in model.properties.items()
    }
    lists = [name for name, each in declared.items() if array_in(each.shape)]
    styles = {(p.style, p.explode) for p in (body.parts.get(n, Part()) for n in lists)}
    if len(styles) != 1:
        return body
    [(style, explode)] = styles
    added = [k for k, v in extra.items() if isinstance(v, list) and k not in declared]
    parts = dict.fromkeys(added, Part(style=style, explode=explode))
    changed = copy.copy(body)
    changed.parts = {**parts, **body.parts}
    return changed


def _expects_a_body(call: AnyCall) -> bool:
    """Return whether the extra fields alone are sent, where the call gives no body."""
    method = call.operation.method
    # Some specs give every GET an optional body, which their servers would refuse.
    is_declared = bool(call.operation.body) and method not in ("GET", "HEAD")
    return is_declared or method in ("POST", "PUT", "PATCH")


def _merge(old: _Fields, new: _Fields) -> dict[str, Any]:
    """Merge objects at every depth. Any other value in `new` replaces the old one."""
    merged = dict(old)
    for key, value in new.items():
        are_objects = isinstance(value, dict) and isinstance(old.get(key), dict)
        merged[key] = _merge(old[key], value) if are_objects else value
    return merged
