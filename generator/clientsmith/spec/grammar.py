"""Which kind of object is where in a Swagger 2 or OpenAPI 3 document.

This is what tells a reference from an example that happens to contain "$ref".
"""

from collections.abc import Iterable, Iterator
from enum import StrEnum, auto
from functools import lru_cache
from typing import Any

from clientsmith.spec.pointers import Json, child

METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")


class Kind(StrEnum):
    """A kind of object, or of collection, in a spec."""

    DOCUMENT = auto()
    COMPONENTS = auto()
    PATHS = auto()
    PATH_ITEMS = auto()
    PATH_ITEM = auto()
    WEBHOOKS = auto()
    WEBHOOK = auto()  # a path item, or path items under URLs as in a callback
    OPERATIONS = auto()
    OPERATION = auto()
    CALLBACKS = auto()
    PARAMETERS = auto()
    PARAMETER = auto()
    HEADERS = auto()
    HEADER = auto()
    BODIES = auto()
    BODY = auto()
    STATUSES = auto()
    RESPONSES = auto()
    RESPONSE = auto()
    CONTENT = auto()
    MEDIA_TYPE = auto()
    ENCODINGS = auto()
    ENCODING = auto()
    SCHEMAS = auto()
    SCHEMA = auto()
    LEAVES = auto()
    LEAF = auto()  # may be a reference, but holds none


def _all(kind: Kind, fields: str) -> dict[str, Kind]:
    return dict.fromkeys(fields.split(), kind)


_PARAMETER_FIELDS = {
    **_all(Kind.SCHEMA, "schema items"),
    "content": Kind.CONTENT,
    "examples": Kind.LEAVES,
}
_ENCODING_FIELDS = {
    **_all(Kind.ENCODINGS, "encoding prefixEncoding"),
    "itemEncoding": Kind.ENCODING,
}
_FIELDS: dict[Kind, dict[str, Kind]] = {
    Kind.DOCUMENT: {
        **_all(Kind.LEAVES, "servers tags securityDefinitions"),
        **_all(Kind.WEBHOOKS, "webhooks x-webhooks"),
        **_all(Kind.PATHS, "paths x-ms-paths"),
        "info": Kind.LEAF,
        "components": Kind.COMPONENTS,
        "definitions": Kind.SCHEMAS,
        "parameters": Kind.PARAMETERS,
        "responses": Kind.RESPONSES,
    },
    Kind.COMPONENTS: {
        **_all(Kind.LEAVES, "examples links securitySchemes"),
        "schemas": Kind.SCHEMAS,
        "parameters": Kind.PARAMETERS,
        "headers": Kind.HEADERS,
        "requestBodies": Kind.BODIES,
        "responses": Kind.RESPONSES,
        "callbacks": Kind.CALLBACKS,
        "pathItems": Kind.PATH_ITEMS,
        "mediaTypes": Kind.CONTENT,
    },
    Kind.PATH_ITEM: {
        **dict.fromkeys(METHODS, Kind.OPERATION),
        "additionalOperations": Kind.OPERATIONS,
        "parameters": Kind.PARAMETERS,
        "servers": Kind.LEAVES,
    },
    Kind.OPERATION: {
        "parameters": Kind.PARAMETERS,
        "requestBody": Kind.BODY,
        "responses": Kind.STATUSES,
        "callbacks": Kind.CALLBACKS,
        "servers": Kind.LEAVES,
    },
    Kind.PARAMETER: _PARAMETER_FIELDS,
    Kind.HEADER: _PARAMETER_FIELDS,
    Kind.BODY: {"content": Kind.CONTENT, "schema": Kind.SCHEMA},
    Kind.RESPONSE: {
        "content": Kind.CONTENT,
        "schema": Kind.SCHEMA,
        "headers": Kind.HEADERS,
        "links": Kind.LEAVES,
    },
    Kind.MEDIA_TYPE: {
        **_all(Kind.SCHEMA, "schema itemSchema"),
        **_ENCODING_FIELDS,
        "examples": Kind.LEAVES,
    },
    Kind.ENCODING: {**_ENCODING_FIELDS, "headers": Kind.HEADERS},
    Kind.SCHEMA: {
        **_all(Kind.SCHEMA, "items additionalItems unevaluatedItems contains"),
        **_all(Kind.SCHEMA, "additionalProperties unevaluatedProperties"),
        **_all(Kind.SCHEMA, "propertyNames contentSchema not if then else"),
        **_all(Kind.SCHEMA, "allOf anyOf oneOf prefixItems"),
        **_all(Kind.SCHEMAS, "properties patternProperties $defs definitions"),
        **_all(Kind.SCHEMAS, "dependentSchemas dependencies"),
    },
    Kind.LEAF: {},
}
# Collections are lists, or objects whose keys the author chooses.
MEMBERS = {
    Kind.PATHS: Kind.PATH_ITEM,
    Kind.PATH_ITEMS: Kind.PATH_ITEM,
    Kind.WEBHOOKS: Kind.WEBHOOK,
    Kind.OPERATIONS: Kind.OPERATION,
    Kind.CALLBACKS: Kind.PATHS,
    Kind.PARAMETERS: Kind.PARAMETER,
    Kind.HEADERS: Kind.HEADER,
    Kind.BODIES: Kind.BODY,
    Kind.RESPONSES: Kind.RESPONSE,
    Kind.STATUSES: Kind.RESPONSE,
    Kind.CONTENT: Kind.MEDIA_TYPE,
    Kind.ENCODINGS: Kind.ENCODING,
    Kind.SCHEMAS: Kind.SCHEMA,
    Kind.LEAVES: Kind.LEAF,
}
_EXTENSIBLE = {Kind.PATHS, Kind.STATUSES}
HOLDS_OPERATIONS = {
    *(Kind.PATHS, Kind.PATH_ITEMS, Kind.PATH_ITEM, Kind.OPERATIONS),
    *(Kind.WEBHOOKS, Kind.WEBHOOK),
}


def is_callback_url(key: str) -> bool:
    """Return whether a key is a URL or an expression for one, as a callback's are."""
    return not key.startswith("x-") and ("{" in key or "/" in key)


def member_kind(kind: Kind, key: str) -> Kind | None:
    """What an object or list of this kind holds under `key`; None for plain data."""
    if kind is Kind.WEBHOOK:
        kind = Kind.PATHS if is_callback_url(key) else Kind.PATH_ITEM
    fields = _FIELDS.get(kind)
    if fields is None:
        if kind is Kind.CONTENT and key == "schema":  # the media type was left out
            return Kind.SCHEMA
        return None if key.startswith("x-") and kind in _EXTENSIBLE else MEMBERS[kind]
    if key in fields:
        return fields[key]
    if kind is Kind.PATH_ITEM and key.lower() in METHODS:
        return Kind.OPERATION
    # A list stands where one schema could: under allOf, or `items` for a tuple.
    return kind if kind is Kind.SCHEMA and key.isdecimal() else None


@lru_cache(maxsize=4096)
def kind_at(keys: tuple[str, ...], start: Kind = Kind.DOCUMENT) -> Kind | None:
    """Return the kind that `keys` lead to from `start`, or None for plain data."""
    kind: Kind | None = start
    for key in keys:
        kind = kind and member_kind(kind, key)
    return kind


def members(node: Any) -> Iterable[tuple[str, Any]]:
    """The keys and values of an object or a list; nothing for a scalar."""
    if isinstance(node, list):
        return ((str(index), item) for index, item in enumerate(node))
    return node.items() if isinstance(node, dict) else ()


def walk(
    node: Any, kind: Kind = Kind.DOCUMENT, pointer: str = "#"
) -> Iterator[tuple[Json, Kind, str]]:
    """Every object of a known kind, in document order. References are not followed."""
    if isinstance(node, dict):
        yield node, kind, pointer
    for key, value in members(node):
        if isinstance(value, dict | list) and (inner := member_kind(kind, key)):
            yield from walk(value, inner, child(pointer, key))


def path_operations(item: Json, pointer: str) -> Iterator[tuple[str, Any, str]]:
    """The method, value and pointer of each operation of a path item."""
    for key, value in item.items():
        if key.lower() in METHODS:
            yield key.upper(), value, child(pointer, key)
        elif key == "additionalOperations" and isinstance(value, dict):
            for method, operation in value.items():
                yield method.upper(), operation, child(pointer, key, method)
