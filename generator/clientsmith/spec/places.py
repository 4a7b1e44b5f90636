"""Places in a spec's documents, and the names that their authors gave them."""

from collections.abc import Iterator, Mapping
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import unquote

from clientsmith.spec import uris
from clientsmith.spec.grammar import Kind, kind_at, members
from clientsmith.spec.pointers import Json, step

_DATA_KEYWORDS = {"example", "examples", "default", "enum", "const"}
_NAMED_SCHEMAS = {
    *("properties", "patternProperties", "dependentSchemas"),
    *("schemas", "$defs", "definitions", "responses"),
}


class Place(NamedTuple):
    """A place in one of the documents as they were written."""

    url: str
    keys: tuple[str, ...] = ()

    def below(self, *keys: str) -> "Place":
        """Return the place that `keys` lead to from here."""
        return Place(self.url, self.keys + keys)


class Identifiers:
    """The places that `$self`, `$id` and anchors name, in the documents read so far."""

    def __init__(self, documents: Mapping[str, Any]) -> None:
        self._documents = documents
        self._indexed = 0
        self._resources: dict[str, Place] = {}
        self._anchors: dict[tuple[Place, str], Place] = {}
        self._inner_anchors: dict[tuple[Place, str], Place] = {}

    def scope(self, place: Place) -> tuple[Place, str]:
        """The innermost schema with an $id around `place`, or its document, and its URI."""
        scope, base = Place(place.url), place.url
        node = self._documents[place.url]
        if isinstance(node, dict) and isinstance(node.get("$self"), str):
            base = uris.join(base, node["$self"])
        for depth, each in enumerate(accumulate(place.keys, step, initial=node)):
            is_named = isinstance(each, dict) and "$id" in each
            if is_named and (identifier := identifier_of(each)):
                scope = Place(place.url, place.keys[:depth])
                base = uris.join(base, identifier)
        return scope, base

    def resource(self, uri: str) -> Place | None:
        """Return the document or the schema that calls itself `uri`."""
        self._index_new_documents()
        return self._resources.get(unquote(uri))

    def anchor(self, resource: Place, name: str) -> Place | None:
        """Return a resource's anchor. A document also has those below its $ids."""
        self._index_new_documents()
        key = (resource, unquote(name))
        return self._anchors.get(key) or self._inner_anchors.get(key)

    def _index_new_documents(self) -> None:
        if self._indexed == len(self._documents):
            return
        for url in list(self._documents)[self._indexed :]:
            document = Place(url)
            self._resources.setdefault(unquote(self.scope(document)[1]), document)
            objects = objects_in(self._documents[url], document)
            named = [(node, place) for node, place in objects if _anchor_names(node)]
            # An extension may hold a copy of a schema, which must not take its name.
            named.sort(key=lambda each: not _is_known_as_schema(each[1]))
            for node, place in named:
                for name in _anchor_names(node):
                    self._anchors.setdefault((self.scope(place)[0], name), place)
                    self._inner_anchors.setdefault((document, name), place)
                if identifier_of(node):
                    self._resources.setdefault(unquote(self.scope(place)[1]), place)
        self._indexed = len(self._documents)


def identifier_of(node: Any) -> str | None:
    """Return the `$id` of a schema as it is written, without a fragment."""
    identifier = node.get("$id") if isinstance(node, dict) else None
    return identifier.partition("#")[0] if isinstance(identifier, str) else None


def objects_in(node: Any, place: Place) -> Iterator[tuple[Json, Place]]:
    """Yield each object that is not sample data. A referenced file can have any layout."""
    if isinstance(node, dict):
        yield node, place
    keys_are_names = bool(place.keys) and place.keys[-1] in _NAMED_SCHEMAS
    for key, value in members(node):
        is_data = key in _DATA_KEYWORDS and not keys_are_names
        if isinstance(value, dict | list) and not is_data:
            yield from objects_in(value, place.below(key))


def _is_known_as_schema(place: Place) -> bool:
    """Return whether a schema belongs here, in an OpenAPI document or a schema's file."""
    return Kind.SCHEMA in (kind_at(place.keys), kind_at(place.keys, Kind.SCHEMA))


def _anchor_names(node: Json) -> list[str]:
    """Before `$anchor` existed, an anchor was written as the fragment of an `$id`."""
    written = map(node.get, ("$anchor", "$dynamicAnchor", "$id"))
    return [name.rpartition("#")[2] for name in written if isinstance(name, str)]
