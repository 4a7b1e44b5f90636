"""Python values as JSON data, and places in that data."""

import datetime as dt
import numbers
from collections.abc import Mapping, Sequence
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from ..errors import ArgumentError

KeyPath = str | Sequence[str | int]
"""A place in JSON data: "meta.next", "$.rows[0].id", or the keys as a list."""

MISSING: Any = object()
_AS_IS = frozenset({str, int, float, bool, type(None)})


def to_json_data(value: Any) -> Any:
    """JSON data for a value. What has no JSON form, such as a file, is left as is."""
    if type(value) in _AS_IS:
        return value
    if isinstance(value, BaseModel):
        if hasattr(type(value), "__additional__"):
            return model_data(value)
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    if isinstance(value, Mapping):
        return {key: to_json_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [to_json_data(item) for item in value]
    return _plain_scalar(value)


def model_data(model: BaseModel) -> dict[str, Any]:
    values, given = model.__dict__, model.__pydantic_fields_set__
    data = {
        name if field.alias is None else field.alias: to_json_data(values[name])
        for name, field in type(model).__pydantic_fields__.items()
        if name in given
    }
    for key, item in (model.__pydantic_extra__ or {}).items():
        data[key] = to_json_data(item)
    return data


def _plain_scalar(value: Any) -> Any:
    if isinstance(value, Enum):
        return to_json_data(value.value)
    if isinstance(value, dt.datetime):
        whole_milliseconds = value.microsecond and not value.microsecond % 1000
        text = value.isoformat(
            timespec="milliseconds" if whole_milliseconds else "auto"
        )
        return text.replace("+00:00", "Z")
    if isinstance(value, dt.date | dt.time):
        return value.isoformat()
    if isinstance(value, UUID | str):
        return str(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, Decimal):
        if value.is_finite() and value == value.to_integral_value():
            return int(value)
        if Decimal(repr(float(value))) != value:
            raise ArgumentError("a Decimal has more digits than a JSON number keeps")
    return float(value) if isinstance(value, Decimal | float) else value


def keys_of(path: KeyPath) -> list[str | int]:
    if not isinstance(path, str):
        return list(path)
    dotted = path.replace("[", ".").replace("]", "")
    keys = [key for key in dotted.split(".") if key]
    return list(keys[1:] if keys[:1] == ["$"] else keys)


def find(data: Any, path: KeyPath) -> Any:
    """The value at `path`, or MISSING."""
    if isinstance(path, str) and isinstance(data, dict) and path in data:
        return data[path]  # a key with dots of its own, such as "@odata.nextLink"
    for key in keys_of(path):
        try:
            data = data[int(key)] if isinstance(data, list) else data[key]
        except (LookupError, TypeError, ValueError):
            return MISSING
    return data


def with_value(data: Any, path: KeyPath, value: Any) -> Any:
    """A copy of `data` that has `value` at `path`."""
    keys = keys_of(path)
    if not keys:
        return value
    data = data or {}
    return {**data, keys[0]: with_value(data.get(keys[0]), keys[1:], value)}
