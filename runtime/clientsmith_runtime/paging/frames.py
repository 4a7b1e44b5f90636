"""Turning a pager's items into a data frame of pandas or polars.

Left to infer types, both libraries round large integers and turn odd values into nulls.
So each column's type is settled here, from all of its values, before they convert it.
"""

import datetime as dt
import json
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel

from ..base.lazy import require
from ..messages.drift import user_stacklevel
from ..operations import AnyCall
from ..schema.json_data import KeyPath, to_json_data
from ..schema.markers import Forward
from ..schema.pydantic_compat import get_fields
from ..schema.shapes import mapping_of
from .paths import EACH, steps_of
from .reader import Reader

# A column's kind is a key of this table, which names its type in pandas and in polars.
# Or it is the scale of its decimals, a list of its items' kind, or its fields' kinds.
_DTYPES: dict[Any, tuple[str, str]] = {
    str: ("string", "String"),
    bool: ("boolean", "Boolean"),
    int: ("Int64", "Int64"),
    float: ("Float64", "Float64"),
    dt.date: ("datetime64[s]", "Date"),
    dt.datetime: ("datetime64[us]", "Datetime"),
    dt.UTC: ("datetime64[us, UTC]", "Datetime"),
    NoneType: ("object", "Null"),
    object: ("object", "String"),
}
_NUMERAL = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?", re.ASCII)
# An object with more keys is a map by ID or the like, whose columns would fill the memory.
_MAX_KEYS = 1000


async def read_frame(reader: Reader, call: AnyCall, library_name: str) -> Any:
    """Return the remaining items as a frame of "pandas" or "polars"."""
    library, is_polars = require(library_name, "A data frame"), library_name == "polars"

    def warn(name: str, problem: str) -> None:
        message = f"{call.name}: column {name or 'value'!r} {problem}"
        warnings.warn(message, UserWarning, user_stacklevel())

    def settle(name: str, values: list[Any], types: list[Any]) -> tuple[Any, list[Any]]:
        """Return a column's kind, and its values in the form that the kind takes."""
        present = [value for value in values if value is not None]
        classes = list(dict.fromkeys(map(type, present)))
        kinds = set(map(_kind_of, classes or types))
        # Schemas may be huge or endless, so without values they are followed only a step.
        is_open = bool(present) or not ("." in name or name.endswith("[][][]"))
        if kinds == {list} and is_open:
            flat = [item for value in present for item in value]
            kind, flat = settle(f"{name}[]", flat, _types_inside(types)[None])
            rest = iter(flat)
            return [kind], [v and list(islice(rest, len(v))) for v in values]
        if kinds == {dict} and is_open:
            rows, inside = list(map(mapping_of, values)), _types_inside(types + classes)
            found = dict.fromkeys(key for row in rows if row for key in row)
            keys = [key for key in {**inside, **found} if key is not None]
            if keys and (not name or len(found) <= _MAX_KEYS):
                fields = {}
                settled: list[Any] = [None if row is None else {} for row in rows]
                for key in keys:
                    cells = [row.get(key) if row else None for row in rows]
                    path = f"{name}.{key}" if name else key
                    declared = inside.get(key, inside[None])
                    fields[key], cells = settle(path, cells, declared)
                    for row, cell in zip(settled, cells, strict=True):
                        if row is not None:
                            row[key] = cell
                return fields, settled
        with suppress(ValueError, OverflowError):
            kind, convert = _scalar_kind(kinds, present, types)
            return kind, [None if v is None else convert(v) for v in values]
        if not present:
            return NoneType, values
        values = to_json_data(values)
        is_text = kinds <= {str, dt.date, dt.datetime} and _is_unicode(values)
        if any(value not in (None, {}) for value in values):
            form = "text" if is_text else "JSON text" if is_polars else "Python objects"
            warn(name, f"has values that no one type can hold, and is kept as {form}")
        if is_polars and not is_text:
            values = [None if v is None else json.dumps(v, default=str) for v in values]
        return str if is_text else object, values

    def build(items: list[Any]) -> Any:
        kind, rows = settle("", items, _item_types(call, reader.walk.rules.style.items))
        if not isinstance(kind, dict):
            kind = {"value": kind} if items or kind is not NoneType else {}
            rows = [{"value": row} for row in rows]
        columns: dict[str, Any] = {}
        for name, each, cells in _split(kind, rows, is_deep=not is_polars):
            while name in columns:
                warn(name, f"comes twice, so the later one is named {name + '_'!r}")
                name += "_"
            if is_polars:
                columns[name] = library.Series(cells, dtype=_in_polars(library, each))
            else:
                is_plain = not isinstance(each, list | int)
                dtype = _DTYPES[each if is_plain else object][0]
                columns[name] = library.Series(cells, dtype=dtype)
        return library.DataFrame(columns)

    return await reader.read_all(build)


def _scalar_kind(
    kinds: set[Any], values: list[Any], types: list[Any]
) -> tuple[Any, Callable[[Any], Any]]:
    """Return the kind that holds all values and how to convert one, or raise ValueError."""
    if kinds <= {str, Decimal} and Decimal in types and str not in types:
        if not all(_NUMERAL.fullmatch(str(value)) for value in values):
            raise ValueError
        numbers: list[Any] = [Decimal(0), *map(Decimal, values)]
        scale = max(-number.as_tuple().exponent for number in numbers)
        room = 37 - max(number.adjusted() for number in numbers)
        if scale <= room:
            # The scale is 9 wherever it can be, so that the frames of two runs agree.
            return max(scale, min(9, room)), Decimal
    elif kinds == {dt.datetime}:
        if all(value.tzinfo for value in values):
            return dt.UTC, lambda value: value.astimezone(dt.UTC)
        if not any(value.tzinfo for value in values):
            return dt.datetime, lambda value: value
    elif kinds and kinds <= {int, float}:
        if float in (*kinds, *types) and all(float(v) == v for v in values):
            return float, float
        if kinds == {int} and all(-(2**63) <= value < 2**63 for value in values):
            return int, int
    elif kinds == {str} and _is_unicode(values):
        return str, str
    elif kinds in ({bool}, {dt.date}):
        return next(iter(kinds)), lambda value: value
    raise ValueError


def _is_unicode(texts: list[Any]) -> bool:
    """Return whether no text has half a surrogate pair, as a cut emoji does in JSON."""
    return not re.search(r"[\ud800-\udfff]", "".join(map(str, texts)))


def _kind_of(annotation: Any) -> Any:
    cls = get_origin(annotation) or annotation
    if isinstance(cls, type) and issubclass(cls, UUID):
        return str
    return dict if isinstance(cls, type) and issubclass(cls, BaseModel) else cls


def _alternatives(annotation: Any) -> list[Any]:
    """Return the types behind unions and marks. Shapes do not know what is a decimal."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return [Decimal] if "decimal" in arguments[1:] else _alternatives(arguments[0])
    if origin in (Union, UnionType, Literal):
        members = map(type, arguments) if origin is Literal else arguments
        return [each for member in members for each in _alternatives(member)]
    if isinstance(annotation, type) and issubclass(annotation, Forward):
        return _alternatives(annotation.resolve())
    return [] if annotation in (None, NoneType) else [annotation]


def _types_inside(types: list[Any]) -> defaultdict[Any, list[Any]]:
    """Return the types of each field by wire name, and under None of any other member."""
    inside: defaultdict[Any, list[Any]] = defaultdict(list)
    for each in dict.fromkeys(types):
        if get_args(each):
            inside[None] += _alternatives(get_args(each)[-1])
        elif hasattr(each, "__additional__"):
            inside[None] += _alternatives(each.__additional__)
            for name, field in get_fields(each).items():
                key = name if field.alias is None else field.alias
                inside[key] += _alternatives(field.rebuild_annotation())
    return inside


def _item_types(call: AnyCall, path: KeyPath) -> list[Any]:
    """Return the types that the operation declares for the items at `path`."""
    responses, steps = call.operation.responses, steps_of(path)
    successes = [body for status, body in responses.items() if str(status)[0] == "2"]
    types = []
    for body in successes or [responses.get("default")]:
        for annotation in body.values() if isinstance(body, dict) else [body]:
            types += _alternatives(annotation)
    for step in steps:
        inside = _types_inside(types)
        types = inside.get(step, inside[None])
    lists = [each for each in types if get_origin(each) is list]
    is_each_a_row = EACH in steps and (steps[-1] == EACH or not lists)
    return types if is_each_a_row else _types_inside(lists)[None]


def _split(
    kinds: dict[str, Any], rows: list[Any], is_deep: bool, prefix: str = ""
) -> Iterator[tuple[str, Any, list[Any]]]:
    """Yield each column's name, kind and values. `is_deep` splits nested objects too."""
    for key, kind in kinds.items():
        cells = [row and row[key] for row in rows]
        if is_deep and isinstance(kind, dict):
            yield from _split(kind, cells, is_deep, f"{prefix}{key}.")
        else:
            yield prefix + key, kind, cells


def _in_polars(polars: Any, kind: Any) -> Any:
    if isinstance(kind, dict):
        return polars.Struct({key: _in_polars(polars, k) for key, k in kind.items()})
    if isinstance(kind, list):
        return polars.List(_in_polars(polars, kind[0]))
    if isinstance(kind, int):
        return polars.Decimal(38, kind)
    dtype = getattr(polars, _DTYPES[kind][1])
    return dtype("us", "UTC") if kind is dt.UTC else dtype()
