"""Finds the place that a reference names."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote, urldefrag, urljoin

from clientsmith.diagnostics import InputError
from clientsmith.spec import limits
from clientsmith.spec.download import public
from clientsmith.spec.grammar import members
from clientsmith.spec.pointers import child, is_reference, segments, step
from clientsmith.spec.sources import Sources, UnreachableError

_DATA_KEYWORDS = {"example", "examples", "default", "enum", "const"}
_NAMED_SCHEMAS = {"properties", "schemas", "$defs", "definitions", "responses"}


class Place(NamedTuple):
    """A place in one of the documents as they were written."""

    url: str
    keys: tuple[str, ...] = ()

    def below(self, *keys: str) -> "Place":
        """Return the place that `keys` lead to from here."""
        return Place(self.url, self.keys + keys)


class Resolver:
    """Finds the places that references lead to, across a spec's files."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._identified: dict[str, Place] = {}
        self._anchors: dict[tuple[Place, str], Place] = {}
        self._found: dict[tuple[Place, str], Place] = {}
        self._indexed = 0
        self._depth = 0

    def value(self, place: Place) -> Any:
        """Return what is written at `place`."""
        node = self._sources.documents[place.url]
        for key in place.keys:
            node = step(node, key)
        return node

    def describe(self, place: Place) -> str:
        """Return a place as a pointer, after its file unless that is the main one."""
        return child(self._sources.label(place.url) + "#", *place.keys)

    def error(self, place: Place, problem: str) -> InputError:
        """Return an error, for the caller to raise, that names the file and place."""
        name = self._sources.label(place.url) or self._sources.name
        return InputError(f"{name}, at {child('#', *place.keys)}: {problem}")

    def target(self, place: Place) -> Place:
        """Where the reference object at `place` points. It must point somewhere."""
        reference = self.value(place)["$ref"]
        try:
            return self.find(reference, place)
        except UnreachableError as error:
            address, mark, fragment = reference.partition("#")
            shown = public(address) + mark + fragment
            problem = f"cannot follow the reference {shown!r}. {error}"
            raise self.error(place, problem) from None

    def chain(self, place: Place) -> list[Place]:
        """`place` and the targets of its references, up to the first real object."""
        chain = [place]
        while is_reference(self.value(chain[-1])):
            target = self.target(chain[-1])
            if target in chain or len(chain) > limits.MAX_DEPTH:
                problem = (
                    "this chain of references never ends. Point it at a definition."
                )
                raise self.error(chain[-1], problem)
            chain.append(target)
        return chain

    def entries(self, place: Place) -> dict[str, Place]:
        """The members of the object at `place`, which may be given by reference."""
        entries: dict[str, Place] = {}
        for link in self.chain(place):
            if isinstance(node := self.value(link), dict):
                entries = {k: link.below(k) for k in node if k != "$ref"} | entries
        return entries

    def find(self, reference: str, place: Place) -> Place:
        """Where `reference`, written at `place`, points. Raises UnreachableError."""
        scope, _ = self._scope(place)
        if (scope, reference) not in self._found:
            self._found[scope, reference] = self._search(reference, scope)
        return self._found[scope, reference]

    def _search(self, reference: str, scope: Place) -> Place:
        address, _, fragment = reference.partition("#")
        if address:
            return self._within(self._resource(address, scope), fragment)
        if scope.keys:
            # Below an $id, "#" is that schema; but many authors mean the document.
            with suppress(UnreachableError):
                return self._within(scope, fragment)
        return self._within(Place(scope.url), fragment)

    def _resource(self, address: str, place: Place) -> Place:
        self._index_new_documents()
        address = address.replace("\\", "/")
        identifier = _join(self._scope(place)[1], address)
        if identifier in self._identified:
            return self._identified[identifier]
        return Place(self._sources.open(_join(place.url, address), place.url))

    def _scope(self, place: Place) -> tuple[Place, str]:
        """The innermost schema with an $id around `place`, and its full identifier."""
        scope, base = Place(place.url), place.url
        node = self._sources.documents[place.url]
        for depth in range(len(place.keys) + 1):
            if identifier := _identifier(node):
                scope = Place(place.url, place.keys[:depth])
                base = _join(base, identifier)
            if depth < len(place.keys):
                node = step(node, place.keys[depth])
        return scope, base

    def _within(self, resource: Place, fragment: str) -> Place:
        if fragment in ("", "/"):
            return resource
        if not fragment.startswith("/"):
            self._index_new_documents()
            if (resource, fragment) in self._anchors:
                return self._anchors[resource, fragment]
            raise UnreachableError(
                "No schema has that $anchor. Pointers start with #/."
            )
        if "%" in fragment:
            with suppress(UnreachableError):
                return self._descend(resource, segments(unquote(fragment)))
        return self._descend(resource, segments(fragment))

    def _descend(self, place: Place, keys: list[str]) -> Place:
        node = self.value(place)
        for position, key in enumerate(keys):
            if is_reference(node) and key not in node:
                return self._descend_through(place, keys[position:])
            try:
                node = step(node, key)
            except LookupError:
                raise self._missing(place, key) from None
            place = place.below(key)
        return place

    def _descend_through(self, reference: Place, keys: list[str]) -> Place:
        """Go on in a reference's target, as tools that inline references do."""
        if self._depth > limits.MAX_DEPTH // 4:
            raise UnreachableError("It leads through itself. Point it at a definition.")
        self._depth += 1
        try:
            target = self.find(self.value(reference)["$ref"], reference)
            return self._descend(target, keys)
        finally:
            self._depth -= 1

    def _missing(self, parent: Place, key: str) -> UnreachableError:
        names = [name for name, _ in members(self.value(parent))]
        close = difflib.get_close_matches(key, names, n=1)
        hint = f" (did you mean {close[0]!r}?)" if close else ""
        return UnreachableError(
            f"{self.describe(parent)} has no {key!r}{hint}."
            " Define it, or correct the reference."
        )

    def _index_new_documents(self) -> None:
        documents = self._sources.documents
        if self._indexed == len(documents):
            return
        for url in list(documents)[self._indexed :]:
            for node, place in _named_schemas(documents[url], Place(url)):
                scope, base = self._scope(place)
                if _identifier(node):
                    self._identified.setdefault(base, place)
                for keyword in ("$anchor", "$dynamicAnchor", "$id"):
                    if isinstance(name := node.get(keyword), str):
                        anchor = name.removeprefix("#")
                        self._anchors.setdefault((scope, anchor), place)
                        self._anchors.setdefault((Place(url), anchor), place)
        self._indexed = len(documents)


def _identifier(node: Any) -> str | None:
    identifier = node.get("$id") if isinstance(node, dict) else None
    return identifier.partition("#")[0] if isinstance(identifier, str) else None


def _join(base: str, address: str) -> str:
    try:
        return urldefrag(urljoin(base, address)).url
    except ValueError:
        return "invalid:" + address


def _named_schemas(node: Any, place: Place) -> Iterator[tuple[Any, Place]]:
    """The objects with an $id or an anchor. A referenced file can have any layout."""
    if isinstance(node, dict) and node.keys() & {"$id", "$anchor", "$dynamicAnchor"}:
        yield node, place
    keys_are_names = bool(place.keys) and place.keys[-1] in _NAMED_SCHEMAS
    for key, value in members(node):
        is_data = key in _DATA_KEYWORDS and not keys_are_names
        if isinstance(value, dict | list) and not is_data:
            yield from _named_schemas(value, place.below(key))
