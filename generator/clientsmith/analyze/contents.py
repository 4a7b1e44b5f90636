"""The type of a body, for each of its media types."""

import re
from dataclasses import replace
from typing import Any

from clientsmith import ir, names
from clientsmith.diagnostics import Diagnostics
from clientsmith.ir import Scalar
from clientsmith.models import keywords
from clientsmith.models.flatten import Flattener
from clientsmith.models.naming import as_text
from clientsmith.models.nodes import Node, all_stated, last_with, name_at, stated
from clientsmith.models.places import Place
from clientsmith.spec import child
from clientsmith_runtime import Part, Xml
from clientsmith_runtime.operations import JSON
from clientsmith_runtime.wire.media import essence, family
from clientsmith_runtime.wire.media_choice import JSON_PATCH

_PREFERENCE = (
    "json",
    "form",
    "multipart",
    "xml",
    "any",
    "text",
    "lines",
    "events",
    "binary",
)
_ONE_OF_SEQUENCE = {"lines": "Line", "events": "Event"}
_SCHEMA_KEYS = {"schema", "itemSchema"}
# Unknown media types that, with an object's schema, turn out to be JSON.
_PROBABLY_JSON = re.compile(
    r"text/plain|.*json.*|[^/]*|application/(vnd|x)[.-]"
    r"(?!ms-|openxml|.*(yaml|protobuf|msgpack|cbor|zip|tar\b|parquet)).*"
)


def _rank(media_type: str) -> tuple[int, bool, bool]:
    name = essence(media_type)
    return _PREFERENCE.index(family(name)), "*" in name, name != JSON


class ContentReader:
    """Reads the media types and the types of request and response bodies."""

    def __init__(self, flattener: Flattener) -> None:
        self._flattener, self._nodes = flattener, flattener.nodes

    def contents(
        self, holder: dict[str, Any], pointer: str, place: Place, *, sent: bool
    ) -> tuple[ir.Content, ...]:
        """Those of a request body or a reply, the one to use by default first."""
        found: list[ir.Content] = []
        seen: list[tuple[Any, ir.Type]] = []
        declared = holder.get("content") or {}
        # Within a family, one that has a schema says more than one that has none.
        ranks = {
            name: (_rank(name)[0], _SCHEMA_KEYS.isdisjoint(media), _rank(name))
            for name, media in declared.items()
        }
        for media_type in sorted(declared, key=ranks.__getitem__):
            media, at = declared[media_type], child(pointer, "content", media_type)
            kind = family(media_type)
            is_sequence = kind in _ONE_OF_SEQUENCE
            key = "itemSchema" if is_sequence and "itemSchema" in media else "schema"
            node = self._nodes.node(media.get(key), child(at, key))
            if is_sequence:
                node = self._one_of_sequence(
                    node, kind == "events", key == "itemSchema"
                )
            own = place
            if is_sequence or ir.references(type_ for _, type_ in seen):
                label = _ONE_OF_SEQUENCE.get(kind) or names.capitalized(kind)
                own = place.step(kind, place.label.removesuffix("Response") + label)
            type_ = self._opaque(node, media_type, sent)
            if sent and self._is_untyped_json_patch(node, media_type, declared):
                type_ = ir.Array(ir.Map(Scalar.ANY))
            if type_ is None:
                type_ = next((t for schema, t in seen if schema == node.schema), None)
            if type_ is None:
                type_ = self._flattener.type_of(node, own)
                seen.append((node.schema, type_))
            is_file = type_ is Scalar.UPLOAD and kind not in ("json", "xml", "form")
            if kind != "multipart" and not is_file:
                type_ = as_text(type_)
            is_sequence &= type_ not in (Scalar.BYTES, Scalar.UPLOAD)
            found.append(ir.Content(_sendable(media_type), type_, is_sequence))
        return tuple(found)

    def _is_untyped_json_patch(
        self, node: Node, media_type: str, declared: dict[str, Any]
    ) -> bool:
        """Whether "any object" stands for every kind of patch, though this one is a list."""
        if essence(media_type) != JSON_PATCH:
            return False
        parts = self._nodes.parts([node])
        return (
            any("merge-patch" in name for name in declared)
            and stated(parts, "type") == "object"
            and not self._nodes.properties(parts)
        )

    def _one_of_sequence(self, node: Node, is_events: bool, is_item: bool) -> Node:
        parts = self._nodes.parts([node])
        if not is_item and (array := last_with(parts, "items")):
            node = self._nodes.under(array, "items")
            parts = self._nodes.parts([node])
        properties = self._nodes.properties(parts)
        if (
            is_events
            and "data" in properties
            and properties.keys() <= {"data", "event", "id", "retry"}
        ):
            node = properties["data"][-1][1]  # the schema is of the event's envelope
            if holder := last_with(self._nodes.parts([node]), "contentSchema"):
                return self._nodes.under(holder, "contentSchema")
            if any(last_with(parts, key) for key in ("oneOf", "anyOf")):
                return Node({}, child(node.pointer, "varies"))
        elif not is_events and not is_item and stated(parts, "type") == "string":
            return (
                node
                if stated(parts, "format") == "binary"
                else Node({}, child(node.pointer, "line"))
            )
        return node

    def _opaque(self, node: Node, media_type: str, sent: bool) -> ir.Type | None:
        """Text or bytes, where the body is not data that the schema describes."""
        parts, kind = self._nodes.parts([node]), family(media_type)
        types = keywords.json_types(parts, Diagnostics())
        has_union = any(last_with(parts, key) for key in ("oneOf", "anyOf"))
        is_data = has_union or bool(set(types) - {"string", "null"})
        binary = Scalar.UPLOAD if sent else Scalar.BYTES
        # With no media type to say otherwise, "byte" is how Java tools write a file.
        raw = ("binary", "byte") if kind == "any" and not sent else ("binary",)
        is_binary = stated(parts, "format") in raw or "file" in all_stated(
            parts, "type"
        )
        if (is_binary and not is_data) or (kind == "multipart" and not sent):
            return binary
        if kind in ("text", "binary") and not (
            is_data and _PROBABLY_JSON.fullmatch(essence(media_type))
        ):
            return Scalar.STRING if kind == "text" else binary
        return Scalar.STRING if kind == "xml" and not is_data else None

    def root_element(self, body: dict[str, Any], pointer: str) -> Xml | None:
        """Return the root element of an XML body, or None if the spec describes none."""
        for media_type, media in body["content"].items():
            if family(media_type) == "xml":
                at = child(pointer, "content", media_type, "schema")
                node = self._nodes.node(media.get("schema"), at)
                hint = self._nodes.xml(self._nodes.parts([node])) or Xml()
                name = hint.name or name_at(node.schema.get("$ref", "#"))
                return replace(hint, name=name) if name or hint.items else None
        return None


def field_encodings(holder: dict[str, Any]) -> dict[str, Part]:
    """Return the form and multipart fields that have an encoding of their own."""
    found: dict[str, Part] = {}
    content = holder.get("content") or {}
    for media_type in sorted(content, key=_rank, reverse=True):
        encodings = content[media_type].get("encoding")
        if family(media_type) in ("form", "multipart") and isinstance(encodings, dict):
            found |= {n: _part(e) for n, e in encodings.items() if isinstance(e, dict)}
    return {name: part for name, part in found.items() if part != Part()}


def _part(encoding: dict[str, Any]) -> Part:
    texts = {key: value for key, value in encoding.items() if isinstance(value, str)}
    explode = encoding.get("explode")
    return Part(
        content_type=(
            _sendable(texts["contentType"]) if "contentType" in texts else None
        ),
        style=texts.get("style"),
        explode=explode if isinstance(explode, bool) else None,
        allow_reserved=encoding.get("allowReserved") is True,
    )


def _sendable(media_type: str) -> str:
    text = " ".join(media_type.split())
    return JSON if "*" in text and family(text) == "json" else text or "*/*"
