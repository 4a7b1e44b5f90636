"""Converting Python values to JSON data, and finding values in that data by path."""

from collections.abc import Mapping, Sequence, Set
from enum import Enum
from typing import Any

from pydantic import BaseModel

from .pydantic_compat import get_extras, get_fields, get_set_names

KeyPath = str | Sequence[str | int]
"""A place in JSON data: "meta.next", "$.rows[0].id", or the keys as a list."""

MISSING: Any = object()
"""Stands for a value that is not there, as opposed to one that is None."""
_TEXTS = (str, bytes, bytearray, memoryview)
_JSON_SCALARS = frozenset({str, int, float, bool, type(None)})


def to_json_data(value: Any) -> Any:
    """Return `value` as JSON data. What has no JSON form, such as a file, is kept."""
    if type(value) in _JSON_SCALARS:
        return value
    if isinstance(value, BaseModel):
        return to_json_data(model_items(value))
    if isinstance(value, Mapping):
        return {key: to_json_data(item) for key, item in value.items()}
    if (items := items_of(value)) is not None:
        return [to_json_data(item) for item in items]
    if isinstance(value, Enum):
        return to_json_data(value.value)
    from .scalars import convert_scalar

    return convert_scalar(value)


def items_of(value: Any) -> list[Any] | None:
    """Return the items of a value that is sent as an array, or else None."""
    if isinstance(value, set | frozenset):
        # A set's own order differs between processes, and a checkpoint compares requests.
        return sorted(
            value, key=lambda v: (v if type(v) in (int, float) else 0, str(v))
        )
    if isinstance(value, Sequence | Set) and not isinstance(value, _TEXTS):
        return value if type(value) is list else list(value)
    return None


def model_items(model: BaseModel) -> dict[str, Any]:
    """Return a model's values by wire name, without the fields that are not set."""
    # Unlike isinstance, this also knows a Model from another copy of the runtime.
    if not hasattr(type(model), "__additional__"):
        return model.model_dump(mode="json", by_alias=True, exclude_unset=True)
    values, set_names = model.__dict__, get_set_names(model)
    return {
        name if field.alias is None else field.alias: values[name]
        for name, field in get_fields(type(model)).items()
        if name in set_names
    } | (get_extras(model) or {})


def split_path(path: KeyPath) -> list[str | int]:
    """Split a path into its keys. An index that was written in text stays a string."""
    if not isinstance(path, str):
        return list(path)
    dotted = path.replace("[", ".").replace("]", "")
    keys = [key for key in dotted.split(".") if key]
    return list(keys[1:] if keys[:1] == ["$"] else keys)


def find(data: Any, path: KeyPath) -> Any:
    """Return the value at `path`, or MISSING."""
    if isinstance(path, str) and isinstance(data, dict) and path in data:
        return data[path]  # A key may hold dots, as "@odata.nextLink" does.
    for key in split_path(path):
        try:
            data = data[int(key)] if isinstance(data, list) else data[key]
        except (LookupError, TypeError, ValueError):
            return MISSING
    return data


def with_value(data: Any, path: KeyPath, value: Any) -> Any:
    """Return a copy of `data` that has `value` at `path`."""
    keys = split_path(path)
    if not keys:
        return value
    data = data or {}
    return {**data, keys[0]: with_value(data.get(keys[0]), keys[1:], value)}
