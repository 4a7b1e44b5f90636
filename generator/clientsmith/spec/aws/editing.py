"""Finding and changing the parts of a converted spec, whose schemas may have any shape."""

from collections.abc import Iterator
from typing import Any

from clientsmith.spec.grammar import path_operations
from clientsmith.spec.pointers import Json, child, follow
from clientsmith.spec.trail import Trail

XML = "text/xml"


class Editor:
    """A repaired document that is being changed in place."""

    def __init__(self, data: Json, trail: Trail) -> None:
        self.data, self._trail = data, trail

    def operations(self) -> Iterator[tuple[str, Json, str]]:
        """Yield the path key, the object and the pointer of each operation."""
        for key, item in self.data["paths"].items():
            for _, operation, pointer in path_operations(item, child("#/paths", key)):
                yield key, operation, pointer

    def resolve(self, node: Any) -> Json:
        """Return the object that `node` is or refers to, or else an empty one."""
        target, _ = follow(self.data, node, "#")
        return target if isinstance(target, dict) else {}

    def parameters(self, operation: Json) -> list[Json]:
        """Return an operation's parameters."""
        return list(map(self.resolve, operation["parameters"]))

    def successes(self, operation: Json) -> list[Json]:
        """Return an operation's successful responses."""
        responses = operation["responses"].items()
        return [self.resolve(each) for status, each in responses if status[0] == "2"]

    def schema_in(self, holder: Json, media_type: str) -> Json:
        """Return the schema of a request body or a response, in one media type."""
        return self.resolve(holder.get("content", {}).get(media_type, {}).get("schema"))

    def parts(self, node: Any) -> list[Json]:
        """Return a schema and the members of its `allOf`, which often only annotate it."""
        schema = self.resolve(node)
        members = schema.get("allOf")
        return [
            schema,
            *map(self.resolve, members if isinstance(members, list) else ()),
        ]

    def keyword(self, node: Any, name: str) -> Any:
        """Return the last value that a schema or one of its parts gives a keyword."""
        return next((p[name] for p in reversed(self.parts(node)) if name in p), None)

    def named_schemas(self) -> list[Json]:
        """Return the schemas among the components."""
        schemas = self.data["components"]["schemas"].values()
        return [schema for schema in schemas if isinstance(schema, dict)]

    def times(self) -> list[Json]:
        """Return the named schemas of date-times."""
        return [
            schema
            for schema in self.named_schemas()
            if (schema.get("type"), schema.get("format")) == ("string", "date-time")
        ]

    def relabel(self, operation: Json, pointer: str, old: str, new: str) -> Json:
        """Give a request body another media type, and return what it says of that one."""
        content = self.resolve(operation.get("requestBody")).get("content", {})
        if old not in content or new in content:
            return {}
        media: Json = content.pop(old)
        content[new], at = media, child(pointer, "requestBody", "content")
        self._trail.moved(child(at, old), child(at, new))
        return media


def properties_of(schema: Json) -> Json:
    """Return a schema's own properties."""
    found = schema.get("properties")
    return found if isinstance(found, dict) else {}


def hints_of(schema: Json) -> Json:
    """Return a schema's `xml` object, which is added if it has none."""
    if not isinstance(schema.get("xml"), dict):
        schema["xml"] = {}
    hints: Json = schema["xml"]
    return hints


def wrap_lists(schema: Json) -> None:
    """Mark lists as wrapped. The converter marks only those that are not."""
    if schema.get("type") == "array":
        hints_of(schema).setdefault("wrapped", True)
    for inner in properties_of(schema).values():
        if isinstance(inner, dict):
            wrap_lists(inner)
