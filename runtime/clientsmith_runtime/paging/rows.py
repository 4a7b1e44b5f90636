"""Finding the rows of a page, and refusing a response that is not a page."""

from __future__ import annotations

from collections.abc import Collection, Set
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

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
from ..schema.json_data import MISSING, KeyPath, find
from ..schema.model_shapes import ANY_SHAPE, ObjectShape
from ..schema.pydantic_compat import get_set_names, get_validator
from ..schema.shapes import ArrayShape, MapShape, Shape, ValidationContext
from ..schema.unions import UnionShape
from ..wire.media import family
from . import vocabulary as words
from .envelope import arrays_in, body_fields, has_value
from .failures import has_failed, is_success
from .identity import Trust
from .paths import EACH, select, steps_of
from .rules import Rules
from .vocabulary import is_named

_ERROR_TEXTS = "message|msg|detail|error.*"
# A response with only such fields and no list is an empty page, whatever its spec says.
_PAGE_FIELDS = "|".join(
    [
        *(words.TOTALS, words.PAGE_TOTALS, words.HAS_MORE, words.IS_LAST, words.SIZES),
        *(words.PAGE_NUMBERS, words.OFFSETS, words.TOKENS_OUT, words.URLS),
        "next.*|prev.*|meta(data)?|pag(ing|ination)|links|ok|success|kind|etag",
    ]
)


class NamedPaginationError(PaginationError):
    """An error whose message names the call already, so `Walk` does not add the name."""


class RowReader:
    """Finds the rows in the responses of one walk.

    With `is_auto`, the spec is taken to be loose: it may declare one row for a list, or
    leave out the fields of a page.
    """

    def __init__(self, is_auto: bool) -> None:
        self._is_auto = is_auto
        self._field_names: Collection[str] = ()

    def read(self, response: AnyResponse, rules: Rules) -> tuple[list[Any], Shape]:
        """Return what `read_plain` does, or the models if the body is a valid list."""
        is_whole = rules.style.items == "$" and not rules.reads_plain_rows
        if is_whole and isinstance(models := decode_models(response), list):
            return models, ANY_SHAPE
        return self.read_plain(response, rules)

    def read_plain(
        self, response: AnyResponse, rules: Rules
    ) -> tuple[list[Any], Shape]:
        """Return a page's rows as plain data, and the shape that each should have.

        Raises:
            PaginationError: The response is not a page.
        """
        data, shape = read_body(response)
        path = rules.style.items
        rows = select(data, path)
        row_shape = self._row_shape(shape, path, data, rows)
        # With no list in an XML body, `Auto` has only the whole body to go by.
        is_xml = family(response.content_type) == "xml"
        if (
            is_xml
            and not isinstance(rows, list)
            and not (self._is_auto and path == "$")
        ):
            # Without a schema, XML does not tell one item from a list of one.
            rows = rows if rows is MISSING else [rows] if rows else []
        elif isinstance(rows, dict) and self._is_one_row(rows, row_shape, rules):
            rows = MISSING if has_failed(data) else [rows]
        if self._is_auto and not (isinstance(rows, list) or has_failed(data)):
            rows = [] if _only_speaks_of_the_page(data, path) else rows
        if rows is MISSING or rows is None:
            is_page, rows = _is_empty_page(response, data, shape, rules), []
        else:
            is_page = isinstance(rows, list) and bool(rows or not has_failed(data))
        # Status 202 says that the work is not done, so it cannot say that there are no rows.
        if not is_page or (response.status == 202 and not rows):
            problem = f"this is not a page: it has no list of items at {path}"
            raise _not_a_page(response, describe(response, problem + _hint(data, path)))
        if rows and isinstance(rows[0], dict):
            self._field_names = list(rows[0])
        return rows, row_shape

    def _row_shape(self, shape: Shape, path: KeyPath, data: Any, rows: Any) -> Shape:
        shapes = _item_shapes(shape, path, data)
        if not shapes and self._is_auto:
            # The spec declares one record, and the server sends a list of them.
            first = rows[0] if isinstance(rows, list) and rows else rows
            shapes = [
                each
                for each in shape.alternatives()
                if isinstance(each, ObjectShape)
                and (path == "$" or _has_fields_of(first, each.properties.keys()))
            ]
        if len(shapes) > 1:
            return UnionShape(shapes)
        return shapes[0] if shapes else ANY_SHAPE

    def _is_one_row(self, value: dict[str, Any], shape: Shape, rules: Rules) -> bool:
        """Return whether an object in the list's place is a page's only row."""
        models = [s for s in shape.alternatives() if isinstance(s, ObjectShape)]
        known = {*self._field_names, *(name for m in models for name in m.properties)}
        if any(is_named(name, _ERROR_TEXTS) for name in value.keys() - known):
            return False
        has_key = rules.identify([value]).trust >= Trust.POSSIBLE
        if not (_has_fields_of(value, known) if known else has_key):
            return False
        if 2 * len(value.keys() & self._field_names) < len(self._field_names):
            return False
        # A list of records that no row is known to have makes it an envelope.
        lists = arrays_in({k: v for k, v in value.items() if k not in known})
        return not any(isinstance(rows[0], dict) for rows in lists.values())


def build_sound_items(shape: Shape, rows: list[Any]) -> list[Any]:
    """Return the items of the first rows, as far as these need no closer look.

    They are what `shape.read` gives, in two thirds of the time.
    """
    if shape is ANY_SHAPE:
        return rows
    if not rows or not isinstance(shape, ObjectShape) or shape.discriminator:
        return []
    items = []
    validate, read_only = get_validator(shape.model).validate_python, shape.read_only
    with suppress(ValidationError):
        for row in rows:
            if type(row) is not dict:
                break
            item = validate(row)
            if read_only and not read_only <= get_set_names(item):
                break
            items.append(item)
    return items


def _has_fields_of(value: Any, names: Set[str]) -> bool:
    """Return whether most of an object's fields have these names, as an error's do not."""
    shared = names & value.keys() if isinstance(value, dict) else set()
    is_telling = bool(shared - {"message", "status", "code", "detail"})
    return is_telling and 2 * len(shared) > len(value)


def read_body(response: AnyResponse) -> tuple[Any, Shape]:
    """Return a body as plain data with its declared shape, or raise PaginationError."""
    try:
        return decode_body(response)
    except DecodeError as error:
        raise _not_a_page(response, f"this is not a page: {error}") from None


def _only_speaks_of_the_page(data: Any, path: KeyPath) -> bool:
    if not isinstance(data, dict) or arrays_in(data):
        return False
    if any(field.name == "id" for field in body_fields(data)):
        return False
    fields = [field for field in body_fields(data) if not field.parent]
    return all(
        is_named(field.name, _PAGE_FIELDS)
        or (is_named(field.name, "status|code") and is_success(field.value))
        or (field.path == path and not has_value(field.value))
        for field in fields
    )


def _hint(data: Any, path: KeyPath) -> str:
    """Return where the rows may be instead."""
    value = select(data, path)
    members = value.values() if isinstance(value, dict) else ()
    if members and all(isinstance(member, dict) for member in members):
        each = f"{path}.*" if isinstance(path, str) else [*path, EACH]
        return f"; if each of its values is a row, the items are {each!r}"
    return did_you_mean(str(path), arrays_in(data), 0.4)


def _not_a_page(response: AnyResponse, message: str) -> PaginationError:
    """Return the error for a message that has the text of `describe` in it."""
    # That text has an endpoint's name, and the method and URL of the response. A call
    # outside the spec is named by its method and whatever URL or path it was given.
    call = context_of(response).call
    request_line = f"{call.operation.method} {response.url}"
    is_named = call.is_declared or request_line.startswith(call.name)
    return (NamedPaginationError if is_named else PaginationError)(message)


def _is_empty_page(
    response: AnyResponse, data: Any, shape: Shape, rules: Rules
) -> bool:
    """Return whether a response whose items are absent or null is still a page."""
    items_path = rules.style.items
    if not isinstance(data, dict):
        is_null = response.content.strip() == b"null" and not steps_of(items_path)
        return response.status == 204 or is_null
    objects = [each for each in shape.alternatives() if isinstance(each, ObjectShape)]
    known_keys = {key for each in objects for key in each.properties}
    for path in rules.paths():
        if isinstance(path, str):
            known_keys.update(map(str, (path, *steps_of(path)[:1])))
    unknown_keys = data.keys() - known_keys
    if has_failed(data) or (unknown_keys and unknown_keys == data.keys()):
        return False
    # An array that neither the spec nor the style expects may hold the rows, which
    # would then be lost silently.
    if _item_shapes(shape, items_path, data):
        keys_to_search = data.keys() & {*unknown_keys, *steps_of(items_path)[:1]}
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


def _item_shapes(shape: Shape, path: KeyPath, data: Any) -> list[Shape]:
    """Return the item's shape for each array that the schema allows at `path`."""
    is_one_key = isinstance(path, str) and isinstance(data, dict) and path in data
    alternatives = shape.alternatives()
    steps = [path] if is_one_key else steps_of(path)
    for step in steps:
        inner = [s.item for s in alternatives if isinstance(s, ArrayShape | MapShape)]
        inner += [
            alt.properties[str(step)].shape
            for alt in alternatives
            if isinstance(alt, ObjectShape) and step in alt.properties
        ]
        alternatives = [alt for each in inner for alt in each.alternatives()]
    in_lists = [alt.item for alt in alternatives if isinstance(alt, ArrayShape)]
    # After a `*`, the values themselves are the rows, unless they are lists to be joined.
    if EACH in steps and (steps[-1] == EACH or not in_lists):
        return alternatives
    return in_lists
