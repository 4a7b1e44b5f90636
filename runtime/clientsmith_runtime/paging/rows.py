"""Finding a page's rows, and telling a page from what only looks like one."""

from __future__ import annotations

import re
from dataclasses import fields
from typing import Any

from ..base.checks import did_you_mean
from ..errors import PaginationError
from ..messages.response import (
    AnyResponse,
    DecodeError,
    decode_body,
    decode_models,
    describe,
)
from ..schema.json_data import MISSING, KeyPath, find, keys_of, to_json_data
from ..schema.model_shapes import ANY_SHAPE, ObjectShape
from ..schema.shapes import ArrayShape, MapShape, Shape, UnionShape, ValidationContext
from ..wire.media import family
from .checkpoints import digest
from .more_pages import arrays_in
from .protocol import Style
from .styles import BuiltIn

_COMPLAINT = re.compile(
    r"errors?|error_?(code|message|msg)|fault|exception", re.IGNORECASE
)


def rows_of(response: AnyResponse, style: Style) -> tuple[list[Any], Shape]:
    """The reply's rows and the shape of one. Sound rows may be models already."""
    if style.items == "$" and isinstance(models := decode_models(response), list):
        return models, ANY_SHAPE
    return raw_rows(response, style)


def raw_rows(response: AnyResponse, style: Style) -> tuple[list[Any], Shape]:
    try:
        data, shape = decode_body(response)
    except DecodeError as error:
        raise PaginationError(f"this is not a page: {error}") from None
    rows = find(data, style.items)
    if family(response.content_type) == "xml" and not isinstance(rows, list):
        # Without a schema, XML does not tell one item from a list of one.
        rows = rows if rows is MISSING else [rows] if rows else []
    if rows is MISSING or rows is None:
        is_page, rows = _is_empty_page(response, data, shape, style), []
    else:
        is_page = isinstance(rows, list) and (bool(rows) or not _complains(data))
    if not is_page:
        hint = did_you_mean(str(style.items), arrays_in(data), 0.4)
        problem = f"this is not a page: it has no list of items at {style.items}{hint}"
        raise PaginationError(describe(response, problem))
    return rows, _row_shape(shape, style.items, data)


def _complains(data: Any) -> bool:
    return isinstance(data, dict) and any(
        (value and _COMPLAINT.fullmatch(key))
        or (key.lower() in ("ok", "success") and value is False)
        or (
            key.lower() == "status"
            and str(value).lower() in ("error", "fail", "failed")
        )
        for key, value in data.items()
    )


def _is_empty_page(
    response: AnyResponse, data: Any, shape: Shape, style: Style
) -> bool:
    if not isinstance(data, dict):
        is_null = response.content.strip() == b"null" and not keys_of(style.items)
        return response.status == 204 or is_null
    known = {
        key
        for o in shape.options()
        if isinstance(o, ObjectShape)
        for key in o.properties
    }
    named = (
        [getattr(style, f.name) for f in fields(style)]
        if isinstance(style, BuiltIn)
        else [style.items]
    )
    known |= {
        str(key)
        for path in named
        if isinstance(path, str)
        for key in (path, *keys_of(path)[:1])
    }
    unknown = data.keys() - known
    if _complains(data) or (unknown and unknown == data.keys()):
        return False
    # Rows under another name than the spec or the style has would be lost without a word.
    if _item_shapes(shape, style.items, data):
        suspects = data.keys() & {*unknown, *keys_of(style.items)[:1]}
        lists = arrays_in({key: data[key] for key in suspects})
        if not all(_item_shapes(shape, place, data) for place in lists):
            return False
    elif arrays_in(data):
        return False
    reading = ValidationContext()
    shape.read(data, reading)
    return all(
        p.value is None and p.steps and find(data, p.steps) is None
        for p in reading.problems
    )


def _row_shape(shape: Shape, path: KeyPath, data: Any) -> Shape:
    found = _item_shapes(shape, path, data)
    return UnionShape(found) if found[1:] else found[0] if found else ANY_SHAPE


def _item_shapes(shape: Shape, path: KeyPath, data: Any) -> list[Shape]:
    """Those of the arrays that the schema declares at `path`."""
    is_one_key = isinstance(path, str) and isinstance(data, dict) and path in data
    options = shape.options()
    for key in [path] if is_one_key else keys_of(path):
        inner = [o.item for o in options if isinstance(o, ArrayShape | MapShape)]
        inner += [
            o.properties[str(key)].shape
            for o in options
            if isinstance(o, ObjectShape) and key in o.properties
        ]
        options = [option for each in inner for option in each.options()]
    return [option.item for option in options if isinstance(option, ArrayShape)]


def ids_of(rows: list[Any]) -> list[Any]:
    """Each row's id; nothing unless they tell all the rows apart."""
    records = (r if isinstance(r, dict) else getattr(r, "__dict__", {}) for r in rows)
    ids = [own for record in records if type(own := record.get("id")) in (str, int)]
    return ids if len(set(ids)) == len(rows) else []


def page_digest(rows: list[Any], ids: list[Any]) -> str:
    """By the ids if there are any, since other fields may change between requests."""
    return digest(ids or to_json_data(rows)) if rows else ""
