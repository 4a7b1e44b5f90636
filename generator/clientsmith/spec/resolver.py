"""Finds the place that a reference names."""

import difflib
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from clientsmith.diagnostics import InputError
from clientsmith.spec import limits, uris
from clientsmith.spec.download import public
from clientsmith.spec.grammar import members
from clientsmith.spec.places import Identifiers, Place, objects_in
from clientsmith.spec.pointers import child, is_reference, segments, step
from clientsmith.spec.sources import Sources, UnreachableError

_EXTENSIONS = (".yaml", ".yml", ".json")


class Resolver:
    """Finds the places that references lead to, across a spec's files."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._identifiers = Identifiers(sources.documents)
        self._found: dict[tuple[Place, str], Place] = {}
        self._explored = 0
        self._depth = 0

    def value(self, place: Place) -> Any:
        """Return what is written at `place`."""
        node = self._sources.documents[place.url]
        for key in place.keys:
            node = node[key] if type(node) is dict else step(node, key)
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
        scope, _ = self._identifiers.scope(place)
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

    def _resource(self, address: str, scope: Place) -> Place:
        try:
            return self._locate(address, scope)
        except UnreachableError:
            # A document that nothing has needed so far may give something that name.
            self._explore()
            uri = uris.join(self._identifiers.scope(scope)[1], address)
            if found := self._identifiers.resource(uri):
                return found
            raise

    def _locate(self, address: str, scope: Place) -> Place:
        """Return what has the URI as its name, or else read a document for it."""
        uri = uris.join(self._identifiers.scope(scope)[1], address)
        if found := self._identifiers.resource(uri):
            return found
        # An $id need not be a place to download from. Local copies usually keep the same
        # relative paths as their $ids, and many authors expect $id to change nothing.
        route = uris.route(self._identifiers.scope(Place(scope.url))[1], uri)
        copy = uris.join(scope.url, route) if route else uri
        problems = []
        for url in dict.fromkeys([uri, copy, uris.join(scope.url, address)]):
            try:
                return Place(self._sources.open(url, scope.url))
            except UnreachableError as error:
                problems.append(str(error))
        # Names often lack the file's extension. Such a file counts if it has the name.
        for extension in _EXTENSIONS if copy.startswith("file:") else ():
            with suppress(UnreachableError):
                self._sources.open(copy + extension, scope.url)
            if found := self._identifiers.resource(uri):
                return found
        is_location = uri.startswith(("file:", "http:", "https:"))
        raise UnreachableError(problems[0 if is_location else -1])

    def _explore(self) -> None:
        """Read the files that the user offered, and all that references can reach."""
        for url in self._sources.offered:
            self._sources.open(url, url)
        documents = self._sources.documents
        while unexplored := list(documents)[self._explored :]:
            self._explored = len(documents)
            for url in unexplored:
                for node, place in objects_in(documents[url], Place(url)):
                    address = is_reference(node) and node["$ref"].partition("#")[0]
                    if address:
                        with suppress(UnreachableError, InputError):
                            self._locate(address, place)

    def _within(self, resource: Place, fragment: str) -> Place:
        if fragment in ("", "/"):
            return resource
        if not fragment.startswith("/"):
            if found := self._identifiers.anchor(resource, fragment):
                return found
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
