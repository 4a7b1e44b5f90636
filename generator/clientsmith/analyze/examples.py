"""What the spec says that replies look like, as hints for a client's fake.

The fake makes data from the models. This adds what they do not hold: examples, and
values for formats and patterns. See the runtime's testing/data.py for the form.
"""

import hashlib
import json
from typing import Any

from clientsmith import ir
from clientsmith.patterns import sample
from clientsmith.spec import Document

_FORMATS = {
    **dict.fromkeys(("uri", "url", "iri", "uri-reference"), "https://example.com"),
    **dict.fromkeys(("uuid", "guid"), "00000000-0000-4000-8000-000000000001"),
    **dict.fromkeys(("email", "idn-email"), "user@example.com"),
    **dict.fromkeys(("hostname", "idn-hostname"), "example.com"),
    **dict.fromkeys(("byte", "base64"), "ZXhhbXBsZQ=="),
    **dict.fromkeys(("int32", "int64", "uint32", "uint64", "decimal"), "1"),
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "time": "12:00:00Z",
    "duration": "PT1H",
}
# In characters of JSON. Past the first, lists keep one item; past the second, it goes.
_LONG, _TOO_LONG = 4_000, 20_000
_SHORT = 200


class ExampleReader:
    """Collects a spec's examples as hints for the fake's responses."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.shared: dict[str, ir.Hint] = {}
        """Schemas that are referred to, by their place, and examples, by their digest."""
        self._waiting: list[str] = []

    def hint(self, reply: dict[str, Any], contents: tuple[ir.Content, ...]) -> ir.Hint:
        """For a reply in its default media type."""
        declared = reply.get("content") or {}
        if not contents or not declared:
            return {}
        media = declared.get(contents[0].media_type) or next(iter(declared.values()))
        named = media.get("examples")
        first = list(named.values())[:1] if isinstance(named, dict) else []
        given = [{"value": media["example"]}] if "example" in media else first
        schema = self._schema(media.get("itemSchema", media.get("schema")))
        also = [*map(self._example, given), schema]
        also += [{"items": schema}] if contents[0].is_sequence else []
        while self._waiting:  # not by recursion: chains of references can be long
            pointer = self._waiting.pop()
            self.shared[_key(pointer)] = self._schema(self._document.at(pointer))
        return {"also": also}

    def _example(self, entry: Any) -> ir.Hint | str:
        """A long one is kept once, however many replies have it."""
        example, _ = self._document.follow(entry, "")
        keys = (
            ("dataValue", "value", "serializedValue")
            if isinstance(example, dict)
            else ()
        )
        hint = {"values": _modest([example[k] for k in keys if k in example][:1])}
        text = json.dumps(hint)
        if len(text) < _SHORT:
            return hint
        key = "#" + hashlib.sha256(text.encode()).hexdigest()[:12]
        self.shared[key] = hint
        return key

    def _schema(self, schema: Any) -> ir.Hint:
        if not isinstance(schema, dict):
            return {}
        also: list[Any] = []
        if isinstance(pointer := schema.get("$ref"), str):
            also.append(_key(pointer))
            if _key(pointer) not in self.shared:
                self.shared[_key(pointer)] = {}
                self._waiting.append(pointer)
        for keyword in ("allOf", "oneOf", "anyOf"):
            if keyword in schema and isinstance(members := schema[keyword], list):
                also += map(self._schema, members)
        hint: dict[str, Any] = {"also": also} if also else {}
        if values := _values(schema):
            hint["values"] = values
        if isinstance(properties := schema.get("properties"), dict):
            found = {name: self._schema(each) for name, each in properties.items()}
            hint["properties"] = {name: each for name, each in found.items() if each}
        inner = schema.get("items") or schema.get("additionalProperties")
        if inner and (items := self._schema(inner)):
            hint["items"] = items
        return hint


def _key(pointer: str) -> str:
    return "#" + pointer.removeprefix("#/components")


def _values(schema: dict[str, Any]) -> list[Any]:
    listed = schema.get("examples")
    found = [schema["example"]] if "example" in schema else []
    found = _modest(found or (listed[:1] if isinstance(listed, list) else []))
    if not found and schema.get("type") not in ("integer", "number"):
        found += filter(None, [_FORMATS.get(str(schema.get("format")))])
    if isinstance(pattern := schema.get("pattern"), str):
        least = schema.get("minLength")
        found += filter(None, [sample(pattern, least if type(least) is int else 0)])
    return found


def _modest(values: list[Any]) -> list[Any]:
    kept = []
    for value in values:
        if isinstance(value, list | dict | str) and len(json.dumps(value)) > _LONG:
            value = _shortened(value)
            if len(json.dumps(value)) > _TOO_LONG:
                continue
        kept.append(value)
    return kept


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    return list(map(_shortened, value[:1])) if isinstance(value, list) else value
