"""Finding the rows of a page, and refusing a response that is not a page."""

from __future__ import annotations

import re
from typing import Any

from ..base.checks import did_you_mean
from ..errors import PaginationError
from ..messages.response import (
    AnyResponse,
    DecodeError,
    context_of,
    decode_body,
    decode_models,
    describe,
)
from ..schema.json_data import MISSING, KeyPath, find, split_path, to_json_data
from ..schema.model_shapes import ANY_SHAPE, ObjectShape
from ..schema.shapes import ArrayShape, MapShape, Shape, UnionShape, ValidationContext
from ..wire.media import family
from .checkpoints import digest
from .more_pages import arrays_in
from .rules import Rules

_ERROR_KEY = re.compile(
    r"errors?|error_?(code|message|msg)|fault|exception", re.IGNORECASE
)


class NamedPaginationError(PaginationError):
    """An error whose message names the call already, so `Walk` does not add the name."""


def read_rows(response: AnyResponse, rules: Rules) -> tuple[list[Any], Shape]:
    """Return what `read_plain_rows` does, or the models if the body is a valid list."""
    if rules.style.items == "$" and isinstance(models := decode_models(response), list):
        return models, ANY_SHAPE
    return read_plain_rows(response, rules)


def read_plain_rows(response: AnyResponse, rules: Rules) -> tuple[list[Any], Shape]:
    """Return a page's rows as plain data, and the shape that each should have.

    Raises:
        PaginationError: The response is not a page.
    """
    try:
        data, shape = decode_body(response)
    except DecodeError as error:
        raise _not_a_page(response, f"this is not a page: {error}") from None
    path = rules.style.items
    rows = find(data, path)
    if family(response.content_type) == "xml" and not isinstance(rows, list):
        # Without a schema, XML does not tell one item from a list of one.
        rows = rows if rows is MISSING else [rows] if rows else []
    if rows is MISSING or rows is None:
        is_page, rows = _is_empty_page(response, data, shape, rules), []
    else:
        is_page = isinstance(rows, list) and (bool(rows) or not _reports_error(data))
    if not is_page:
        hint = did_you_mean(str(path), arrays_in(data), 0.4)
        problem = f"this is not a page: it has no list of items at {path}{hint}"
        raise _not_a_page(response, describe(response, problem))
    return rows, _row_shape(shape, path, data)


def _not_a_page(response: AnyResponse, message: str) -> PaginationError:
    """Return the error for a message that has the text of `describe` in it."""
    # That text has an endpoint's name, and the method and URL of the response. A call
    # outside the spec is named by its method and whatever URL or path it was given.
    call = context_of(response).call
    request_line = f"{call.operation.method} {response.url}"
    is_named = call.is_declared or request_line.startswith(call.name)
    return (NamedPaginationError if is_named else PaginationError)(message)


def _reports_error(data: Any) -> bool:
    """Return whether a body reports a failure, as some servers do with status 200."""
    return isinstance(data, dict) and any(
        (value and _ERROR_KEY.fullmatch(key))
        or (key.lower() in ("ok", "success") and value is False)
        or (
            key.lower() == "status"
            and str(value).lower() in ("error", "fail", "failed")
        )
        for key, value in data.items()
    )


def _is_empty_page(
    response: AnyResponse, data: Any, shape: Shape, rules: Rules
) -> bool:
    """Return whether a response whose items are absent or null is still a page."""
    items_path = rules.style.items
    if not isinstance(data, dict):
        is_null = response.content.strip() == b"null" and not split_path(items_path)
        return response.status == 204 or is_null
    objects = [each for each in shape.alternatives() if isinstance(each, ObjectShape)]
    known_keys = {key for each in objects for key in each.properties}
    for path in rules.paths():
        if isinstance(path, str):
            known_keys.update(map(str, (path, *split_path(path)[:1])))
    unknown_keys = data.keys() - known_keys
    if _reports_error(data) or (unknown_keys and unknown_keys == data.keys()):
        return False
    # An array that neither the spec nor the style expects may hold the rows, which
    # would then be lost silently.
    if _item_shapes(shape, items_path, data):
        keys_to_search = data.keys() & {*unknown_keys, *split_path(items_path)[:1]}
        arrays = arrays_in({key: data[key] for key in keys_to_search})
        if not all(_item_shapes(shape, path, data) for path in arrays):
            return False
    elif arrays_in(data):
        return False
    # The rest must fit the schema, except that any value may be null.
    validation = ValidationContext()
    shape.read(data, validation)
    return all(
        problem.value is None and problem.steps and find(data, problem.steps) is None
        for problem in validation.problems
    )


def _row_shape(shape: Shape, path: KeyPath, data: Any) -> Shape:
    shapes = _item_shapes(shape, path, data)
    if len(shapes) > 1:
        return UnionShape(shapes)
    return shapes[0] if shapes else ANY_SHAPE


def _item_shapes(shape: Shape, path: KeyPath, data: Any) -> list[Shape]:
    """Return the item's shape for each array that the schema allows at `path`."""
    is_one_key = isinstance(path, str) and isinstance(data, dict) and path in data
    alternatives = shape.alternatives()
    for key in [path] if is_one_key else split_path(path):
        inner = [s.item for s in alternatives if isinstance(s, ArrayShape | MapShape)]
        inner += [
            alt.properties[str(key)].shape
            for alt in alternatives
            if isinstance(alt, ObjectShape) and key in alt.properties
        ]
        alternatives = [alt for each in inner for alt in each.alternatives()]
    return [alt.item for alt in alternatives if isinstance(alt, ArrayShape)]


def ids_of(rows: list[Any]) -> list[Any]:
    """Return the rows' ids, or an empty list unless each row has a different one."""
    records = (r if isinstance(r, dict) else getattr(r, "__dict__", {}) for r in rows)
    ids = [value for each in records if type(value := each.get("id")) in (str, int)]
    return ids if len(set(ids)) == len(rows) else []


def page_digest(rows: list[Any], ids: list[Any]) -> str:
    """Return a digest by which to recognize a page that comes again."""
    # The ids are preferred, because other fields may change between requests.
    return digest(ids or to_json_data(rows)) if rows else ""
