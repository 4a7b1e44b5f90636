"""What a `$dynamicRef` means, which depends on the schemas that lead to it.

A schema *binds* the names of its dynamic anchors for all that it leads to, and the
outermost binding of a name counts. That makes generics: `Page` has a `$dynamicRef` to
`#item`, and `PetPage` refers to `Page` and binds `item` to a pet.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from clientsmith.spec.grammar import Kind, member_kind, members
from clientsmith.spec.places import Place, identifier_of
from clientsmith.spec.pointers import is_reference, step
from clientsmith.spec.resolver import Resolver
from clientsmith.spec.sources import UnreachableError

Bindings = Mapping[str, Place]
DEFINITIONS = ("$defs", "definitions")


class DynamicScope:
    """Works out bindings, and which schemas they make a difference to."""

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._declared: dict[Place, Bindings] = {}
        self._around: dict[tuple[Place, bool], Bindings] = {}
        self._steps: dict[Place, list[Place]] = {}
        self._used: dict[tuple[Place, str], bool] = {}

    def declared(self, node: Any, place: Place) -> Bindings:
        """Return what the schema `node` binds.

        With an `$id`, that is each anchor in it. Without, it is its own anchor and those
        of its `$defs`, since the schemas of an OpenAPI document are not one resource.
        """
        if not isinstance(node, dict) or node.keys().isdisjoint(_MAY_BIND):
            return {}
        if place not in self._declared:
            inside = _in_resource(node, place) if identifier_of(node) else ()
            self._declared[place] = {
                **_anchors_in([*inside]),
                **_anchors_in([*_with_definitions(node, place)]),
            }
        return self._declared[place]

    def as_written(self, place: Place) -> Bindings:
        """Return the bindings at `place` when no reference has led there."""
        return self._bound_around(place, in_resource=False)

    def entering(self, place: Place, bindings: Bindings) -> Bindings:
        """Return the bindings after a reference has been followed to `place`."""
        return {**self._bound_around(place, in_resource=True), **bindings}

    def target(self, place: Place, bindings: Bindings) -> Place | None:
        """Return where the `$dynamicRef` at `place` leads, or raise UnreachableError.

        It is None where only other schemas' `$defs` bind the name.
        """
        reference = self._resolver.value(place)["$dynamicRef"]
        name = self._name_at(place)
        if name is not None and name in bindings:
            return bindings[name]
        target = self._resolver.find(reference, place)
        is_borrowed = name and reference.startswith("#") and is_argument(target)
        return None if is_borrowed else target

    def changes(self, place: Place, bindings: Bindings) -> bool:
        """Return whether `bindings` give a schema another meaning than it has alone."""
        alone = self.as_written(place)
        return any(
            (
                self._uses(place, name)
                if name in alone
                else any(each != bindings[name] for each in self._meanings(place, name))
            )
            for name in {**alone, **bindings}
            if alone.get(name) != bindings.get(name)
        )

    def bound_again(self, argument: Place, bindings: Bindings) -> list[str]:
        """Return the names for which `argument` leads to a generic with another one."""
        reached = [(each, self.entering(each, {})) for each in self._reach(argument)]
        names = []
        for name, bound in bindings.items():
            anchors = {own[name] for _, own in reached if name in own}
            defaults = {o.get(name) for p, o in reached if self._name_at(p) == name}
            if any(map(is_argument, anchors - defaults - {bound})):
                names.append(name)
        return names

    def _bound_around(self, place: Place, *, in_resource: bool) -> Bindings:
        if (place, in_resource) not in self._around:
            found: Bindings = {}
            node = self._resolver.value(Place(place.url))
            for depth in range(len(place.keys) + 1):
                if in_resource and identifier_of(node):
                    found = {}
                around = Place(place.url, place.keys[:depth])
                found = {**self.declared(node, around), **found}
                if depth < len(place.keys):
                    node = step(node, place.keys[depth])
            self._around[place, in_resource] = found
        return self._around[place, in_resource]

    def _name_at(self, place: Place) -> str | None:
        """The name that a `$dynamicRef` looks up; None if it acts as a plain `$ref`."""
        node = self._resolver.value(place)
        reference = node.get("$dynamicRef") if isinstance(node, dict) else None
        if not isinstance(reference, str):
            return None
        name = unquote(reference.partition("#")[2])
        try:
            target = self._resolver.value(self._resolver.find(reference, place))
        except UnreachableError:
            # The standard wants a default in the generic itself, but authors omit it.
            return name if reference.startswith("#") else None
        return name if _anchor_of(target) == name else None

    def _meanings(self, start: Place, name: str) -> Iterator[Place | None]:
        """Yield what `name` comes to mean below `start`, if nothing outside binds it."""
        for place in self._reach(start, until_bound=name):
            if bound := self.entering(place, {}).get(name):
                if self._uses(place, name):
                    yield bound
            elif self._name_at(place) == name:
                yield None

    def _uses(self, start: Place, name: str) -> bool:
        if (start, name) not in self._used:
            names = map(self._name_at, self._reach(start))
            self._used[start, name] = name in names
        return self._used[start, name]

    def _reach(self, start: Place, until_bound: str | None = None) -> Iterator[Place]:
        """Yield each schema that `start` leads to, the nearest first."""
        found, seen = [start], {start}
        for place in found:
            yield place
            if until_bound and until_bound in self.entering(place, {}):
                continue
            if place not in self._steps:
                self._steps[place] = [*self._steps_from(place)]
            found += [each for each in self._steps[place] if each not in seen]
            seen.update(self._steps[place])

    def _steps_from(self, place: Place) -> Iterator[Place]:
        node = self._resolver.value(place)
        for _, inner in _subschemas(node, place):
            if not is_argument(inner):
                yield inner
        yield from self.declared(node, place).values()
        # The bundler reports a broken reference, if it is ever needed.
        with suppress(UnreachableError):
            if is_reference(node):
                yield self._resolver.find(node["$ref"], place)
            if isinstance(node, dict) and isinstance(node.get("$dynamicRef"), str):
                yield from filter(None, [self.target(place, self.entering(place, {}))])


_MAY_BIND = {"$id", "$dynamicAnchor", *DEFINITIONS}


def is_argument(place: Place) -> bool:
    """Return whether a schema stands in `$defs`, as the argument of a generic does."""
    keys = place.keys
    return len(keys) > 1 and keys[-2] in DEFINITIONS and keys[-3:-2] != ("properties",)


def _anchor_of(node: Any) -> str | None:
    name = node.get("$dynamicAnchor") if isinstance(node, dict) else None
    return name if isinstance(name, str) else None


def _anchors_in(schemas: list[tuple[Any, Place]]) -> Bindings:
    """Of schemas that have the same anchor, each binds it only for itself."""
    named = [(name, place) for node, place in schemas if (name := _anchor_of(node))]
    uses = Counter(name for name, _ in named)
    return {name: place for name, place in named if uses[name] == 1}


def _subschemas(node: Any, place: Place) -> Iterator[tuple[Any, Place]]:
    for key, value in members(node):
        kind = member_kind(Kind.SCHEMA, key)
        if kind is Kind.SCHEMA:
            yield value, place.below(key)
        elif kind is Kind.SCHEMAS:
            yield from ((each, place.below(key, name)) for name, each in members(value))


def _in_resource(node: Any, place: Place) -> Iterator[tuple[Any, Place]]:
    yield node, place
    for inner, inner_place in _subschemas(node, place):
        if not identifier_of(inner):
            yield from _in_resource(inner, inner_place)


def _with_definitions(node: Any, place: Place) -> Iterator[tuple[Any, Place]]:
    yield node, place
    for inner, inner_place in _subschemas(node, place):
        if is_argument(inner_place) and not identifier_of(inner):
            yield inner, inner_place
