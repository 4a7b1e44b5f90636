"""Copies a spec and all it refers to into one document with only local references."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from clientsmith.diagnostics import Flaw
from clientsmith.spec import flaws, limits
from clientsmith.spec.component_names import component_name
from clientsmith.spec.dynamic_scope import (
    DEFINITIONS,
    Bindings,
    DynamicScope,
    is_argument,
)
from clientsmith.spec.grammar import (
    HOLDS_OPERATIONS,
    MEMBERS,
    Kind,
    kind_at,
    member_kind,
    members,
)
from clientsmith.spec.places import Place
from clientsmith.spec.pointers import Json, child, is_reference, segments
from clientsmith.spec.resolver import Resolver
from clientsmith.spec.schema_links import SchemaLinks
from clientsmith.spec.scheme_names import SCHEMES, SchemeNames
from clientsmith.spec.sources import Sources, UnreachableError
from clientsmith.spec.trail import Trail

# Where the kinds that stay references are kept. Any other kind is inlined.
_OPENAPI_HOMES = {
    Kind.SCHEMA: "#/components/schemas",
    Kind.PARAMETER: "#/components/parameters",
    Kind.HEADER: "#/components/headers",
    Kind.BODY: "#/components/requestBodies",
    Kind.RESPONSE: "#/components/responses",
}
_SWAGGER_HOMES = {
    Kind.SCHEMA: "#/definitions",
    Kind.PARAMETER: "#/parameters",
    Kind.RESPONSE: "#/responses",
}
_NESTED = (dict, list)
# The usual keywords that hold no schema, and neither name nor refer to one.
_LEAF_KEYWORDS = frozenset("""
    type format nullable title description default example enum readOnly deprecated
    """.split())  # noqa: SIM905
_WRAPS_A_SCHEMA = {Kind.RESPONSE, Kind.BODY, Kind.MEDIA_TYPE, Kind.HEADER}
_HAS_SECURITY = {Kind.DOCUMENT, Kind.OPERATION}
# These stay with a generic schema when an instance is made of it.
_NOT_IN_INSTANCES = {"$id", "$anchor", "$dynamicAnchor", "$schema", *DEFINITIONS}


def bundle(sources: Sources, trail: Trail) -> tuple[Json, SchemaLinks]:
    """The whole spec, still in its own OpenAPI version, and its schema references."""
    bundler = _Bundler(sources, trail)
    data = bundler.run()
    trail.end_pass()
    bundler.links.bind(data, trail)
    return data, bundler.links


class _Bundler:
    def __init__(self, sources: Sources, trail: Trail) -> None:
        self.links = SchemaLinks()
        self._trail = trail
        self._resolver = Resolver(sources)
        self._root = Place(sources.root)
        self._is_swagger = "swagger" in sources.documents[sources.root]
        self._homes = _SWAGGER_HOMES if self._is_swagger else _OPENAPI_HOMES
        self._names: dict[Kind, dict[str, Place]] = {kind: {} for kind in self._homes}
        self._placed: dict[tuple[Place, Kind], str] = {}
        self._adopted: dict[str, Place] = {}
        self._waiting: deque[tuple[Place, Kind, str]] = deque()
        self._inlining: list[Place] = []
        self._copied: set[int] = set()
        self._copied_again = 0
        declared = self._components(SCHEMES)
        self._schemes = SchemeNames(self._resolver, self._root, declared, trail)
        self._dynamic = DynamicScope(self._resolver)
        self._bindings: Bindings = {}
        self._instances: dict[tuple[Place, frozenset[tuple[str, Place]]], str] = {}

    def run(self) -> Json:
        for kind in self._homes:
            self._register_components(kind)
        data: Json = self._copy_place(self._root, Kind.DOCUMENT, "#")
        for name, place in self._schemes.added.items():
            self._waiting.append((place, Kind.LEAF, child(SCHEMES, name)))
        while self._waiting:
            place, kind, pointer = self._waiting.popleft()
            *parents, name = segments(pointer)
            home = data
            for key in parents:
                if not isinstance(home.get(key), dict):
                    home[key] = {}
                home = home[key]
            home[name] = self._copy_place(place, kind, pointer)
        return data

    def _register_components(self, kind: Kind) -> None:
        """Reserve the author's names. One that only names a file takes its content."""
        home = self._homes[kind]
        for name, entry in self._components(home).items():
            self._names[kind][name] = entry
            self._placed[entry, kind] = child(home, name)
        for name, entry in self._names[kind].items():
            target = self._skip_aliases(entry, kind)
            if target.url != self._root.url and (target, kind) not in self._placed:
                self._placed[target, kind] = child(home, name)
                self._adopted[child(home, name)] = target

    def _components(self, home: str) -> dict[str, Place]:
        """The entries of a section, which may itself be in another file."""
        entries = self._resolver.entries(self._root)
        for key in segments(home):
            entries = self._resolver.entries(entries[key]) if key in entries else {}
        return entries

    def _skip_aliases(self, place: Place, kind: Kind) -> Place:
        """Follow bare references as far as the first place that has a name here."""
        seen = set()
        while place not in seen and _is_alias(self._resolver.value(place)):
            if self._dynamic.as_written(place):
                break  # It gives its target a meaning of its own.
            seen.add(place)
            place = self._resolver.target(place)
            if (place, kind) in self._placed:
                break
        return place

    def _copy_place(self, place: Place, kind: Kind, pointer: str) -> Any:
        self._trail.moved(self._resolver.describe(place), pointer)
        with self._bound(self._dynamic.as_written(place)):
            return self._copy(self._resolver.value(place), kind, place, pointer)

    @contextmanager
    def _bound(self, bindings: Bindings) -> Iterator[None]:
        outer, self._bindings = self._bindings, bindings
        yield
        self._bindings = outer

    def _copy(self, node: Any, kind: Kind, place: Place, pointer: str) -> Any:
        if not isinstance(node, _NESTED):
            return node
        self._check_growth(node, place, pointer)
        if pointer in self._adopted and place != self._adopted[pointer]:
            return self._copy_place(self._adopted.pop(pointer), kind, pointer)
        if isinstance(node, list) and node and kind in HOLDS_OPERATIONS:
            raise self._resolver.error(place, "this is a list. Write it as an object.")
        if kind is Kind.PARAMETERS and _is_parameter(node):
            kind = Kind.PARAMETER
        if kind is Kind.SCHEMA and (declared := self._dynamic.declared(node, place)):
            with self._bound({**declared, **self._bindings}):
                return self._copy_members(node, kind, place, pointer)
        return self._copy_members(node, kind, place, pointer)

    def _copy_members(self, node: Any, kind: Kind, place: Place, pointer: str) -> Any:
        copy = {}
        for key, value in members(node):
            if isinstance(value, _NESTED) and (inner := member_kind(kind, key)):
                if inner is Kind.SCHEMA and self._is_new_leaf(value, pointer):
                    self._copied.add(id(value))
                    value = dict(value)
                else:
                    value = self._copy(
                        value, inner, place.below(key), child(pointer, key)
                    )
            copy[key] = value
        if isinstance(node, list):
            return list(copy.values())
        if "$ref" in copy and not is_reference(copy) and kind not in MEMBERS:
            self._drop_malformed_reference(copy, place)
        if kind in _HAS_SECURITY and "security" in copy and not self._is_swagger:
            written = place.below("security")
            copy["security"] = self._schemes.renamed(copy["security"], written)
        if kind is Kind.SCHEMA:
            return self._link_schema(copy, place, pointer)
        if is_reference(copy):
            return self._link_object(copy, kind, place, pointer)
        return copy

    def _is_new_leaf(self, schema: Any, parent: str) -> bool:
        """Whether a schema needs only a plain copy, as most of a large spec's do."""
        return (
            isinstance(schema, dict)
            and schema.keys() <= _LEAF_KEYWORDS
            and id(schema) not in self._copied
            and not self._adopted
            and parent.count("/") < limits.MAX_DEPTH
        )

    def _check_growth(self, node: Any, place: Place, pointer: str) -> None:
        if id(node) in self._copied:
            self._copied_again += 1 + len(node)
        self._copied.add(id(node))
        if self._copied_again > limits.MAX_EXPANSION:
            limit = f"{limits.MAX_EXPANSION:,} values"
        elif max(pointer.count("/"), 2 * len(self._inlining)) > limits.MAX_DEPTH:
            limit = f"{limits.MAX_DEPTH} levels"
        else:
            return
        problem = f"references expand past the limit of {limit}. Nest fewer of them."
        raise self._resolver.error(place, problem)

    def _drop_malformed_reference(self, node: Json, place: Place) -> None:
        if node.pop("$ref") is None:
            problem = "$ref is empty. In YAML, quote it: # starts a comment."
            raise self._resolver.error(place, problem)
        self._warn(flaws.WRONG_TYPE, place, "'$ref' is not text; it is ignored.")

    def _link_object(self, node: Json, kind: Kind, place: Place, pointer: str) -> Any:
        _, target, *further = self._resolver.chain(place)
        end = further[-1] if further else target
        if kind in _WRAPS_A_SCHEMA and self._kind(end) is Kind.SCHEMA:
            message = "This refers to a schema; it is read as this object's schema."
            self._warn(flaws.REFERENCE_KIND, place, message)
            schema = {"$ref": node["$ref"]}
            return {
                "schema": self._link_schema(schema, place, child(pointer, "schema"))
            }
        if kind is Kind.SCHEMAS and self._kind(end) is Kind.SCHEMA:
            message = "This refers to a schema; the properties of that are used."
            self._warn(flaws.REFERENCE_KIND, place, message)
            if not (properties := self._resolver.entries(end).get("properties")):
                return {}
            target = properties
        is_external = target.url != self._root.url
        if (target, kind) in self._placed or (is_external and kind in self._homes):
            return node | {"$ref": self._component(target, kind)}
        del node["$ref"]
        if target in self._inlining:
            # A callback that leads back to its own operation adds nothing new.
            return node
        self._inlining.append(target)
        content = self._copy_place(target, kind, pointer)
        self._inlining.pop()
        for key in node:
            sibling = self._resolver.describe(place.below(key))
            self._trail.moved(sibling, child(pointer, key))
        return content | node if isinstance(content, dict) else content

    def _link_schema(self, schema: Json, place: Place, pointer: str) -> Any:
        """Return `schema` with its references made local, or what replaces it."""
        uses = []
        if is_reference(schema):
            target = self._inner_schema(self._resolver.target(place), place)
            bindings = self._dynamic.entering(target, self._bindings)
            if self._dynamic.changes(target, bindings):
                del schema["$ref"]
                uses.append((target, bindings))
            else:
                schema["$ref"] = self._schema_pointer(target)
                self.links.add(schema, "$ref")
        if isinstance(schema.get("$dynamicRef"), str):
            del schema["$dynamicRef"]
            uses += self._dynamic_use(place)
        if len(uses) == 1 and not schema:
            return self._instance(*uses[0], pointer)
        for target, bindings in uses:
            parts = schema["allOf"] if isinstance(schema.get("allOf"), list) else []
            part = self._instance(target, bindings, child(pointer, "allOf", len(parts)))
            schema["allOf"] = [*parts, part]
        written = schema.get("discriminator")
        if isinstance(written, dict):
            schema["discriminator"] = self._discriminator(dict(written), place)
        elif isinstance(written, str) and not self._is_swagger:
            schema["discriminator"] = {"propertyName": written}
            message = "The discriminator is not an object; it is read as propertyName."
            self._warn(flaws.WRONG_TYPE, place, message)
        return schema

    def _dynamic_use(self, place: Place) -> list[tuple[Place, Bindings]]:
        """The target of the `$dynamicRef` at `place` with its bindings, if it has one."""
        try:
            target = self._dynamic.target(place, self._bindings)
        except UnreachableError as error:
            message = f"$dynamicRef leads nowhere, so it allows any value. {error}"
            self._warn(flaws.DYNAMIC_REFERENCE, place, message)
            return []
        if target is None:
            return []
        bindings = dict(self._dynamic.entering(target, self._bindings))
        if is_argument(target) and target in bindings.values():
            # By the standard, the pets of each owner in a page of owners are owners.
            for name in self._dynamic.bound_again(target, bindings):
                del bindings[name]
                message = (
                    f"This leads to another $dynamicAnchor {name!r}, which is used there."
                    " A validator would use the outer one."
                )
                self._warn(flaws.DYNAMIC_REFERENCE, target, message)
        return [(target, bindings)]

    def _instance(self, target: Place, bindings: Bindings, pointer: str) -> Any:
        """Return the schema to put at `pointer` for `target` under `bindings`.

        Where it differs from the schema as written, it is a copy, which gets its name
        from the place of use. Further uses refer to that copy.
        """
        is_bound = is_argument(target) and target in self._bindings.values()
        key = (target, frozenset(bindings.items()))
        node = self._resolver.value(target)
        if not isinstance(node, dict):
            return node
        if key in self._instances:
            link = {"$ref": self._instances[key]}
        elif is_bound or self._dynamic.changes(target, bindings):
            return self._copy_instance(node, target, bindings, pointer)
        else:
            link = {"$ref": self._schema_pointer(target)}
        self.links.add(link, "$ref")
        return link

    def _copy_instance(
        self, node: Json, place: Place, bindings: Bindings, pointer: str
    ) -> Any:
        self._instances[place, frozenset(bindings.items())] = pointer
        self._trail.moved(self._resolver.describe(place), pointer)
        self._check_growth(node, place, pointer)
        kept = {key: node[key] for key in node if key not in _NOT_IN_INSTANCES}
        self._inlining.append(place)
        with self._bound(bindings):
            copy = self._copy_members(kept, Kind.SCHEMA, place, pointer)
        self._inlining.pop()
        self.links.expect(pointer, copy)
        return copy

    def _discriminator(self, discriminator: Json, schema: Place) -> Json:
        if "defaultMapping" in discriminator:
            self._link_mapping(discriminator, "defaultMapping", schema)
        mapping = discriminator.pop("mapping", None)
        if isinstance(mapping, dict):
            discriminator["mapping"] = dict(mapping)
            for value in mapping:
                self._link_mapping(discriminator["mapping"], value, schema)
        elif mapping:
            message = "The mapping is not an object; it is ignored."
            self._warn(flaws.WRONG_TYPE, schema.below("discriminator"), message)
        return discriminator

    def _link_mapping(self, holder: Json, key: str, schema: Place) -> None:
        name = holder[key]["$ref"] if is_reference(holder[key]) else str(holder[key])
        try:
            target = self._mapped_schema(name, schema)
        except UnreachableError as error:
            del holder[key]
            message = f"The mapping of {key!r} is dropped. {error}"
            self._warn(flaws.DANGLING_MAPPING, schema.below("discriminator"), message)
        else:
            bindings = self._dynamic.entering(target, self._bindings)
            instance = self._instances.get((target, frozenset(bindings.items())))
            holder[key] = instance or self._schema_pointer(target)
            self.links.add(holder, key)

    def _mapped_schema(self, name: str, schema: Place) -> Place:
        """A mapping's value is the name of a schema, or else a reference."""
        if schema.url != self._root.url and schema.keys:
            neighbours = self._resolver.entries(Place(schema.url, schema.keys[:-1]))
            if name in neighbours:
                return neighbours[name]
        if name in self._names[Kind.SCHEMA]:
            return self._names[Kind.SCHEMA][name]
        if not set(name) & set("#/.:"):
            raise UnreachableError(f"No schema is named {name!r}.")
        return self._resolver.find(name, schema)

    def _inner_schema(self, target: Place, place: Place) -> Place:
        """For a schema that refers to a parameter or a body, the schema in that."""
        kind = self._kind(target)
        if kind is Kind.SCHEMA or kind not in self._homes:
            return target
        holder = self._resolver.entries(target)
        if "content" in holder and (
            media_types := self._resolver.entries(holder["content"])
        ):
            holder = self._resolver.entries(next(iter(media_types.values())))
        message = f"This refers to a {kind}; the schema of that is used."
        self._warn(flaws.REFERENCE_KIND, place, message)
        return holder.get("schema", target)

    def _schema_pointer(self, target: Place) -> str:
        stays = self._kind(target) is Kind.SCHEMA
        if stays and isinstance(self._resolver.value(target), dict):
            return child("#", *target.keys)
        return self._component(target, Kind.SCHEMA)

    def _component(self, target: Place, kind: Kind) -> str:
        """The pointer of the component that holds `target`, made on first use."""
        if (target, kind) not in self._placed:
            target = self._skip_aliases(target, kind)
        if (target, kind) not in self._placed:
            url = "" if target.url == self._root.url else target.url
            name = component_name(url, target.keys, self._names[kind])
            self._names[kind][name] = target
            self._placed[target, kind] = pointer = child(self._homes[kind], name)
            self._waiting.append((target, kind, pointer))
        return self._placed[target, kind]

    def _kind(self, place: Place) -> Kind | None:
        """What a place in the root document is. Other files have no fixed layout."""
        return kind_at(place.keys) if place.url == self._root.url else None

    def _warn(self, flaw: Flaw, place: Place, message: str) -> None:
        self._trail.warn(flaw, self._resolver.describe(place), message)


def _is_parameter(node: Any) -> bool:
    """Whether one parameter stands where a list of them should."""
    return isinstance(node, dict) and isinstance(node.get("in"), str)


def _is_alias(node: Any) -> bool:
    return is_reference(node) and len(node) == 1
