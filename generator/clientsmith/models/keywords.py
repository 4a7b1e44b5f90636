"""What a schema's keywords say of its JSON types, constants and limits."""

import json
import math
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic_core import SchemaError, SchemaValidator, core_schema

from clientsmith import ir
from clientsmith.diagnostics import Diagnostics, Flaw
from clientsmith.ir import Scalar
from clientsmith.models.nodes import Node, all_stated, last_with, stated

MISSPELLED_TYPE = Flaw("type-misspelled", "Use one of JSON Schema's seven type names.")
UNTYPED = Flaw("schema-untyped", "Give the schema a JSON Schema type.")
TYPE_CONFLICT = Flaw("type-conflict", "Make the parts of the allOf agree on one type.")
ENUM_TYPE = Flaw("enum-type", "Write the enum's values in the schema's own type.")
PATTERN = Flaw(
    "pattern-unchecked",
    "To have it checked, write it without look-arounds, back-references or /slashes/,"
    " and with [, &, ~ and - escaped in a set.",
)

_SYNONYMS = {
    "string": "str text file date datetime date-time uuid binary",
    "integer": "int long int32 int64",
    "number": "float double decimal numeric",
    "boolean": "bool",
    "array": "list",
    "object": "dict map hash",
    "null": "none",
}
_TYPE_NAMES = {
    word: name for name, others in _SYNONYMS.items() for word in (name, *others.split())
}
_IMPLIED_BY = {
    "object": ("properties", "additionalProperties", "patternProperties"),
    "array": ("items", "prefixItems"),
}
_OF_VALUE = {str: "string", bool: "boolean", int: "integer", float: "number"}
_FORMATS = {"date": Scalar.DATE, "date-time": Scalar.DATETIME, "binary": Scalar.UPLOAD}
_TEXT_MARKS = {
    "decimal": "decimal",
    "duration": "duration",
    "google-duration": "seconds",
}
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
# Plain text to JavaScript; to pydantic's engine, word edges and operations on sets.
_READ_DIFFERENTLY = re.compile(r"\\[<>]|\[[^]]*?(&&|~~|--|\[(?!:))")
_LENGTHS = {"string": ("minLength", "maxLength"), "array": ("minItems", "maxItems")}
AFTER_TUPLE = ("additionalItems", "unevaluatedItems")
"""The keywords, beside `items`, for the items that follow those of a tuple."""


def is_nullable(parts: Sequence[Node]) -> bool:
    """Return whether a schema allows null, in the spelling of any OpenAPI version."""
    for part in parts:
        schema, kind = part.schema, part.schema.get("type")
        if True in (schema.get("nullable"), schema.get("x-nullable")):
            return True
        if isinstance(kind, list) and ("null" in kind or None in kind):
            return True
    return None in stated(parts, "enum", ())


def json_types(parts: Sequence[Node], diagnostics: Diagnostics) -> list[str]:
    """The types that the parts agree on or imply; empty where they leave it open."""
    agreed: list[str] = []
    for part in parts:
        if own := _declared(part, diagnostics):
            both = [name for name in own if name in agreed]
            if not both and {"integer", "number"} <= {*own, *agreed} and agreed:
                both = ["integer"]
            if agreed and not both:
                problem = f"cannot be both {agreed[0]} and {own[0]}; read as {own[0]}"
                diagnostics.warn(TYPE_CONFLICT, part.pointer, problem)
            agreed = both or own
    if agreed:
        return agreed
    for name, keywords in _IMPLIED_BY.items():
        if any(last_with(parts, keyword) for keyword in keywords):
            return [name]
    if values := _values(parts):
        kinds = {**_OF_VALUE, list: "array", dict: "object", type(None): "null"}
        return list(dict.fromkeys(kinds[type(value)] for value in values))
    return ["string"] if stated(parts, "format") in _FORMATS else []


def _declared(part: Node, diagnostics: Diagnostics) -> list[str]:
    given = part.schema.get("type")
    names = []
    for word in given if isinstance(given, list) else [] if given is None else [given]:
        name = _TYPE_NAMES.get(str(word).lower())
        if name is None:
            diagnostics.warn(UNTYPED, part.pointer, f"there is no type {word!r:.40}")
            return []
        if name != word and word != "file":
            diagnostics.warn(MISSPELLED_TYPE, part.pointer, f"{word!r} read as {name}")
        names.append(name)
    return names


def _values(parts: Sequence[Node]) -> list[Any]:
    lists = [
        [part.schema["const"]] if "const" in part.schema else part.schema.get("enum")
        for part in parts
    ]
    agreed: list[Any] = []
    for values in filter(None, lists):
        agreed = [value for value in values if value in agreed] or values
    return agreed


def scalar(
    name: str, parts: Sequence[Node], diagnostics: Diagnostics, only: bool
) -> ir.Type:
    """The type for the JSON type `name`; `only` if the schema allows no other."""
    if name == "null":
        return Scalar.NULL
    base = Scalar[name.upper()]
    values = [value for value in _values(parts) if value is not None]
    if values:
        return _constants(base, values, parts, diagnostics, only)
    if name == "string":
        is_file = "file" in all_stated(parts, "type") or _is_raw_content(parts)
        base = Scalar.UPLOAD if is_file else _FORMATS.get(stated(parts, "format"), base)
        if base is not Scalar.STRING:
            return base
    return limited(base, name, parts, diagnostics)


def is_uuid(parts: Sequence[Node]) -> bool:
    """Return whether a string has the format of a UUID, and no example that is none."""
    if not re.fullmatch(r"uuid[1-8]?", str(stated(parts, "format"))) or _values(parts):
        return False
    listed = stated(parts, "examples")
    examples = [
        *all_stated(parts, "example"),
        *(listed if type(listed) is list else ()),
    ]
    return all(_UUID.search(each) for each in examples if each and type(each) is str)


def _is_raw_content(parts: Sequence[Node]) -> bool:
    media_type = str(stated(parts, "contentMediaType", "text/"))
    is_text = media_type.startswith("text/") or "json" in media_type
    return not is_text and not stated(parts, "contentEncoding")


def _constants(
    base: Scalar,
    values: list[Any],
    parts: Sequence[Node],
    diagnostics: Diagnostics,
    only: bool,
) -> ir.Type:
    name = base.name.lower()
    kinds = (name, "integer") if name == "number" else (name,)
    if name == "integer":
        values = [int(v) if type(v) is float and v.is_integer() else v for v in values]
    fitting = [value for value in values if _OF_VALUE.get(type(value)) in kinds]
    if only and len(fitting) < len(values):
        holder = last_with(parts, "enum") or parts[-1]
        diagnostics.warn(
            ENUM_TYPE, holder.pointer, f"has values that are not of type {name}"
        )
        if name != "string" or not all(type(value) in _OF_VALUE for value in values):
            return base
        fitting = [v if isinstance(v, str) else json.dumps(v) for v in values]
    if not fitting:
        return ir.NEVER
    if name == "number" or (name == "boolean" and len(set(fitting)) > 1):
        return base  # a Literal cannot hold a float
    constants = ir.Constants(tuple(dict.fromkeys(map(json.dumps, fitting))))
    extension = stated(parts, "x-ms-enum")
    is_open = isinstance(extension, dict) and extension.get("modelAsString") is True
    return ir.union([constants, base]) if is_open else constants


def open_tuple_length(parts: Sequence[Node]) -> int:
    """Return the length of a tuple that more items may follow, or else 0."""
    rest = [value for key in AFTER_TUPLE for value in all_stated(parts, key)]
    items = list(all_stated(parts, "items"))
    tuples = list(all_stated(parts, "prefixItems"))
    # A list of one schema under `items` is most often meant for all the items.
    tuples += [s for s in items if isinstance(s, list) and (len(s) > 1 or rest)]
    length, most = max(map(len, tuples), default=0), stated(parts, "maxItems")
    is_closed = False in (*rest, *items) or (type(most) is int and most <= length)
    return 0 if is_closed else length


def limited(
    kind: ir.Type, name: str, parts: Sequence[Node], diagnostics: Diagnostics
) -> ir.Type:
    """Return `kind` with the limits that the schema sets for the JSON type `name`."""
    limits: dict[str, Any] = {}
    for keyword in _LENGTHS.get(name, ()):
        length = stated(parts, keyword)
        if type(length) is int and 0 < length < 2**31 - 1:
            limits[keyword] = length
    if name in ("integer", "number"):
        limits = _bounds(parts, whole=name == "integer")
    if name == "string" and (holder := last_with(parts, "pattern")):
        pattern = holder.schema["pattern"]
        if not _is_usable(pattern):
            diagnostics.warn(PATTERN, holder.pointer, f"cannot check {pattern!r:.60}")
        elif pattern not in ("", ".*", "^.*$"):
            limits["pattern"] = pattern
    if name == "string" and (mark := _TEXT_MARKS.get(str(stated(parts, "format")))):
        limits["format"] = mark
    return ir.Limited(kind, tuple(limits.items())) if limits else kind


def _bounds(parts: Sequence[Node], whole: bool) -> dict[str, Any]:
    limits = {}
    for closed, opened, inward in (
        ("minimum", "exclusiveMinimum", math.ceil),
        ("maximum", "exclusiveMaximum", math.floor),
    ):
        bound, exclusive = stated(parts, closed), stated(parts, opened)
        if type(exclusive) in (int, float):
            bound, exclusive = exclusive, True
        # Larger bounds only restate the size of a machine's integer, often rounded.
        if type(bound) in (int, float) and abs(bound) < 2**53:
            if bound == int(bound):
                bound = int(bound)
            elif whole:
                bound, exclusive = inward(bound), False
            limits[opened if exclusive is True else closed] = bound
    return limits


@cache
def _is_usable(pattern: str) -> bool:
    if re.fullmatch(r"/\^.*/[gimsu]*|/.*\$/[gimsu]*|/[\[(\\].*/[gimsu]*", pattern):
        return False
    if _READ_DIFFERENTLY.search(re.sub(r"\\[^<>]", "x", pattern)):
        return False
    try:
        SchemaValidator(core_schema.str_schema(pattern=pattern))
    except (SchemaError, UnicodeError):
        return False
    return True
