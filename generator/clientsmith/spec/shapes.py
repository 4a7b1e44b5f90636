"""Reads fields as the type they should have, whatever the author wrote."""

import json
from typing import Any

from clientsmith.spec import flaws
from clientsmith.spec.pointers import Json, child, follow
from clientsmith.spec.trail import Trail


class Shapes:
    """Corrects fields of `data` in place. A null counts as an absent field."""

    def __init__(self, data: Json, trail: Trail) -> None:
        self.data = data
        self.warn = trail.warn
        self.moved = trail.moved

    def follow(self, node: Any, pointer: str) -> tuple[Any, str]:
        """Return the value and the pointer at the end of a chain of references."""
        return follow(self.data, node, pointer)

    def object(self, holder: Json, key: str, pointer: str) -> Json:
        """The object under `key`; a new, empty one in place of anything else."""
        if not isinstance(holder.get(key), dict):
            if holder.get(key):
                self._wrong(pointer, key, "an object", "it is ignored")
            holder[key] = {}
        found: Json = holder[key]
        return found

    def items(self, holder: Json, key: str, pointer: str) -> list[tuple[Any, str]]:
        """The members of the list under `key`, each with its pointer."""
        value = holder.get(key)
        if isinstance(value, list):
            return [(item, child(pointer, key, i)) for i, item in enumerate(value)]
        if not value:
            return []
        self._wrong(pointer, key, "a list", "it is read as a list of one")
        return [(value, child(pointer, key))]

    def strings(self, holder: Json, key: str, pointer: str) -> list[str]:
        """Return the items under `key` as text, without those that cannot be text."""
        values = (as_text(item) for item, _ in self.items(holder, key, pointer))
        return [value for value in values if value is not None]

    def texts(self, holder: Json, pointer: str, *keys: str) -> None:
        """Make each of these fields a string, or remove it."""
        for key in keys:
            if key not in holder or isinstance(holder[key], str):
                continue
            if (text := as_text(holder[key])) is not None:
                holder[key] = text
            elif holder.pop(key):
                self._wrong(pointer, key, "text", "it is ignored")

    def flags(self, holder: Json, pointer: str, *keys: str) -> None:
        """Make each of these fields a boolean, or remove it."""
        for key in keys:
            if key not in holder or isinstance(holder[key], bool):
                continue
            if holder[key] is None:
                del holder[key]
                continue
            holder[key] = str(holder[key]).lower() in ("true", "yes", "on", "1")
            self._wrong(
                pointer, key, "a boolean", f"it is read as {as_text(holder[key])}"
            )

    def _wrong(self, pointer: str, key: str, expected: str, outcome: str) -> None:
        message = f"{key!r} is not {expected}; {outcome}."
        self.warn(flaws.WRONG_TYPE, child(pointer, key), message)


def as_text(value: Any) -> str | None:
    """A scalar as JSON writes it; None for null, an object or a list."""
    if isinstance(value, str):
        return value
    return json.dumps(value) if isinstance(value, int | float) else None


_INLINE_KEYWORDS = (
    *("type", "format", "items", "enum", "default", "pattern", "multipleOf"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
)


def take_inline_schema(holder: Json) -> Json:
    """Remove and return the schema keywords that Swagger 2 writes on a parameter."""
    schema = {key: holder.pop(key) for key in _INLINE_KEYWORDS if key in holder}
    if schema and "x-nullable" in holder:
        schema["x-nullable"] = holder["x-nullable"]
    if schema.get("type") == "file":
        schema.update(type="string", format="binary")
    return schema
