"""The two things that Swagger 2 schemas spell differently: files and discriminators."""

from collections import defaultdict
from typing import Any

from clientsmith.spec.grammar import Kind, members, walk
from clientsmith.spec.pointers import Json, child, is_reference
from clientsmith.spec.shapes import as_text

_VALUE_EXTENSIONS = ("x-discriminator-value", "x-ms-discriminator-value")


def upgrade_schemas(data: Json) -> None:
    """Rewrite file types and discriminators in place, as OpenAPI 3 has them."""
    definitions = data["definitions"]
    heirs = defaultdict(list)
    for name, schema in definitions.items():
        for _, parent in members(
            schema.get("allOf") if isinstance(schema, dict) else None
        ):
            if is_reference(parent):
                heirs[parent["$ref"]].append(name)

    for schema, kind, pointer in walk(data):
        if kind is not Kind.SCHEMA:
            continue
        if schema.get("type") == "file":
            schema.update(type="string", format="binary")
        if isinstance(schema.get("discriminator"), str):
            schema["discriminator"] = {"propertyName": schema["discriminator"]}
            if mapping := _mapping(schema, pointer, definitions, heirs):
                schema["discriminator"]["mapping"] = mapping


def _mapping(
    base: Json, pointer: str, definitions: Json, heirs: dict[str, list[str]]
) -> dict[str, str]:
    """Every definition that inherits from `base`, by its discriminator value."""
    names = list(heirs[pointer])
    for name in names:  # grows as it goes, to reach every generation
        names += [n for n in heirs[child("#/definitions", name)] if n not in names]
    own = [name for name, schema in definitions.items() if schema is base]
    return {
        _stated_value(definitions[name]) or name: child("#/components/schemas", name)
        for name in (own if _stated_value(base) else []) + names
    }


def _stated_value(schema: Json) -> str | None:
    parts: list[Any] = [schema, *(part for _, part in members(schema.get("allOf")))]
    values = (
        as_text(part.get(key))
        for part in parts
        if isinstance(part, dict)
        for key in _VALUE_EXTENSIONS
    )
    return next(filter(None, values), None)
