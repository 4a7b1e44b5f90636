"""Schemas to types: every object becomes a flat definition with a place of its own."""

from __future__ import annotations

import json
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from clientsmith import ir, names
from clientsmith.diagnostics import Diagnostics, Flaw
from clientsmith.ir import Scalar
from clientsmith.models import keywords, merging
from clientsmith.models.modules import LARGEST_ALIAS
from clientsmith.models.nodes import (
    Node,
    Nodes,
    all_stated,
    last_with,
    name_at,
    stated,
    told_apart,
)
from clientsmith.models.places import Draft, Place
from clientsmith.models.variants import Choice, Variants
from clientsmith.spec import Document, segments
from clientsmith_runtime import Xml

UNNAMED_CYCLE = Flaw(
    "schema-cycle", "Move the schema to components/schemas and refer to it there."
)
# Named arrays and maps can lead on from one to the next without end.
_MOST_OPEN_NAMES = 10
_PLAIN_TYPES = ("string", "integer", "number", "boolean")
# With one of those types, these keywords give no warning and need no class.
_PLAIN_KEYWORDS = frozenset("""
    type format nullable title description default example enum readOnly deprecated
    """.split())  # noqa: SIM905

_Property = tuple[ir.Field, Xml | None]


class Flattener:
    """Turns schemas into types, and collects drafts of the models that they need."""

    def __init__(
        self, document: Document, diagnostics: Diagnostics, with_uuids: bool = False
    ) -> None:
        self._with_uuids = with_uuids
        self.nodes = Nodes(document, diagnostics)
        self.drafts: dict[str, Draft] = {}
        self._diagnostics = diagnostics
        self._variants = Variants(self.nodes)
        self._known: dict[tuple[str, ...], ir.Type | None] = {}
        self._first_use: dict[tuple[str, ...], str] = {}
        self._named: dict[str, ir.Ref] = {}
        # A large spec repeats the same plain properties thousands of times.
        self._plain_fields: dict[tuple[str, bool, str], _Property] = {}
        # Fields are read later, so that long chains of models need no deep recursion.
        self._later: deque[Callable[[], None]] = deque()
        self._open_names = 0
        # The named schemas being read since the last array or map.
        self._enclosing: list[str] = []

    def type_of(self, node: Node, place: Place) -> ir.Type:
        """Return the type of a schema, whose inline models are named for `place`."""
        kind = self._type([node], place)
        self._fill_all()
        return kind

    def named_type(self, pointer: str) -> ir.Ref:
        """Return a reference to the named schema at `pointer`, drafting it if needed."""
        ref = self._name(pointer)
        self._fill_all()
        return ref

    def add_model(self, place: Place, fields: Sequence[ir.Field]) -> ir.Ref:
        """A class that no single schema stands for."""
        draft = self._draft(place, fields=tuple(fields))
        return ir.Ref(draft.definition.location)

    def _fill_all(self) -> None:
        while self._later:
            self._later.popleft()()

    def _draft(self, place: Place, **facts: Any) -> Draft:
        location, number = place.location, 1
        while location in self.drafts:
            location = f"{place.location} ({(number := number + 1)})"
        self.drafts[location] = Draft(place, ir.Definition(location=location, **facts))
        return self.drafts[location]

    def _name(self, pointer: str) -> ir.Ref:
        if pointer in self._named:
            return self._named[pointer]
        node, name = self.nodes.at(pointer), name_at(pointer) or ""
        location = pointer.removeprefix("#/components/")
        description = describe(self.nodes.parts([node], follow=False))
        draft = self._draft(
            Place(location, name, suffix="Model"), description=description
        )
        draft.is_named = True
        ref = self._named[pointer] = ir.Ref(draft.definition.location)
        if self._open_names > _MOST_OPEN_NAMES and not self._enclosing:
            self._later.append(partial(self._define, draft, node))
        else:
            self._define(draft, node)
        return ref

    def _define(self, draft: Draft, node: Node) -> None:
        location = draft.definition.location
        self._enclosing.append(node.pointer)
        self._open_names += 1
        kind = self._read([node], Place(location, "", location), draft)
        self._open_names -= 1
        self._enclosing.pop()
        if ir.Ref(location) not in ir.members(kind):
            alias = Scalar.ANY if kind == ir.NEVER else kind
            draft.definition = replace(draft.definition, alias=alias)

    def _reference(self, pointer: str, place: Place) -> ir.Type:
        if name_at(pointer) is None:
            return self._unnamed(pointer, place)
        if pointer in self._enclosing:
            return ir.NEVER  # a union adds nothing by naming itself
        ref = self._name(pointer)
        alias = self.drafts[ref.location].definition.alias
        if alias is None:
            parts = self.nodes.parts([self.nodes.at(pointer)])
            return ir.union([ref, Scalar.NULL]) if keywords.is_nullable(parts) else ref
        # `int` says more than a name for it would.
        return alias if all(isinstance(m, Scalar) for m in ir.members(alias)) else ref

    def _unnamed(self, pointer: str, place: Place) -> ir.Type:
        """The type behind a reference that has no name. A huge one is given an alias."""
        kind = self._type([self.nodes.at(pointer)], place)
        if ir.count_containers(kind) > LARGEST_ALIAS:
            label = names.capitalized(segments(pointer)[-1])
            draft = self._draft(Place(pointer.removeprefix("#/"), label), alias=kind)
            kind = self._known[pointer,] = ir.Ref(draft.definition.location)
        return kind

    def _type(self, nodes: list[Node], place: Place) -> ir.Type:
        kind = self._member(nodes, place)
        return Scalar.ANY if kind == ir.NEVER else kind

    def _member(self, nodes: list[Node], place: Place) -> ir.Type:
        key = tuple(node.pointer for node in nodes)
        if key not in self._known:
            self._known[key], self._first_use[key] = None, place.location
            self._known[key] = self._read(nodes, place, None)
        if (kind := self._known[key]) is None:
            problem = "contains itself but has no name; read as Any"
            self._diagnostics.warn(UNNAMED_CYCLE, key[-1], problem)
            return Scalar.ANY
        if (first := self._first_use[key]) != place.location:
            for location in ir.references([kind]):
                if location.startswith(first) and not self.drafts[location].is_named:
                    rest = location.removeprefix(first)
                    self.drafts[location].also_at.append(place.location + rest)
        return kind

    def _contained(self, nodes: list[Node], place: Place) -> ir.Type:
        enclosing, self._enclosing = self._enclosing, []
        kind = self._type(nodes, place) if nodes else Scalar.ANY
        self._enclosing = enclosing
        return kind

    def _read(self, nodes: list[Node], place: Place, own: Draft | None) -> ir.Type:
        """`own` is the definition to fill, where the schema has a name."""
        parts = self.nodes.parts(nodes, follow=False)
        targets = list(dict.fromkeys(all_stated(parts, "$ref")))
        is_reference = len(targets) == 1 and not any(part.is_shaping for part in parts)
        if is_reference and own and "allOf" in nodes[0].schema:
            # A named child that adds nothing is still a class: its tag may name it.
            whole = self.nodes.parts(nodes)
            is_reference = not last_with(whole, "properties")
        if is_reference:
            kind = self._reference(targets[0], place)
        else:
            parts = self.nodes.parts(nodes) if targets else parts
            kind = self._combined(parts, targets, place, own)
        return ir.union([kind, Scalar.NULL]) if keywords.is_nullable(parts) else kind

    def _combined(
        self, parts: list[Node], targets: list[str], place: Place, own: Draft | None
    ) -> ir.Type:
        parts, choice = self._variants.split(parts)
        if choice:
            return self._union(choice, place, own)
        if conditional := merging.conditional_part(self.nodes, parts):
            parts = [conditional, *parts]
        kinds = keywords.json_types(parts, self._diagnostics)
        only = len(set(kinds) - {"null"}) == 1
        found: list[ir.Type] = []
        for name in kinds:
            if name == "object":
                found.append(self._object(parts, targets, place, own if only else None))
            elif name == "array":
                found.append(self._array(parts, place))
            elif name == "string" and self._with_uuids and keywords.is_uuid(parts):
                found.append(Scalar.UUID)
            else:
                found.append(keywords.scalar(name, parts, self._diagnostics, only))
        return ir.union(found) if found else Scalar.ANY

    def _union(self, choice: Choice, place: Place, own: Draft | None) -> ir.Type:
        hoisted = own or (self._draft(place) if choice.key else None)
        if hoisted:
            place = Place(hoisted.definition.location, "", hoisted.definition.location)
        found = []
        for variant in choice.variants:
            at = place.variant(variant.label) if variant.label else place
            found.append(self._member(variant.nodes, at))
        kind = ir.union(found)
        if not hoisted or not choice.key:
            return kind
        classes = [
            ir.union(m for m in ir.members(k) if m is not Scalar.NULL) for k in found
        ]
        pairs = [
            pair
            for pair in zip(choice.variants, classes, strict=True)
            if pair[1] != ir.NEVER
        ]
        tagged = {tag: k for variant, k in reversed(pairs) for tag in variant.tags}
        default = next((k for variant, k in pairs if variant.is_default), None)
        implied = tuple(
            tag
            for variant in choice.variants
            for tag in self._variants.implied(variant.parts, choice.key, variant.tags)
        )
        tags = ir.Tags(choice.key, tuple(sorted(tagged.items())), default, implied)
        is_typed = kind not in (Scalar.ANY, ir.NEVER)
        alias = kind if is_typed else Scalar.ANY
        hoisted.definition = replace(
            hoisted.definition, alias=alias, tags=tags if is_typed else None
        )
        return kind if own else ir.Ref(hoisted.definition.location)

    def _array(self, parts: list[Node], place: Place) -> ir.Type:
        same, positional = [], []
        for part in parts:
            positional += self.nodes.each(part, "prefixItems")
            if isinstance(part.schema.get("items"), list):
                positional += self.nodes.each(part, "items")
            elif part.schema.get("items"):
                same.append(self.nodes.under(part, "items"))
        if positional and not same:
            same = [
                self.nodes.under(part, key)
                for part in parts
                for key in keywords.AFTER_TUPLE
                if part.schema.get(key) not in (None, False, True, {})
            ]
        kinds = [self._contained([node], place.item()) for node in positional]
        if same or not kinds:
            kinds.append(self._contained(self._narrowest(same), place.item()))
        elif length := keywords.open_tuple_length(parts):
            kinds.append(ir.rest_of_tuple(length))
        return keywords.limited(
            ir.Array(ir.union(kinds)), "array", parts, self._diagnostics
        )

    def _values(self, parts: list[Node], place: Place) -> ir.Type | None:
        """The type of the properties that are not declared by name, if stated."""
        nodes = [
            node
            for part in parts
            for node in self.nodes.each(part, "patternProperties")
        ]
        for keyword in ("additionalProperties", "unevaluatedProperties"):
            holder = last_with(parts, keyword)
            if holder and holder.schema[keyword] not in (False, None):
                nodes.append(self.nodes.under(holder, keyword))
        return ir.union(self._contained([n], place) for n in nodes) if nodes else None

    def _object(
        self, parts: list[Node], targets: list[str], place: Place, own: Draft | None
    ) -> ir.Type:
        has_fields = any(part.schema.get("properties") for part in parts)
        if not has_fields and not (own and last_with(parts, "discriminator")):
            return ir.Map(self._values(parts, place.value()) or Scalar.ANY)
        local = [part for part in parts if part.home is None]
        if not own and place.parent and not place.label:
            place = place.variant("Object")
        draft = own or self._draft(place, description=describe(local))
        if own:
            draft.bases = [target for target in targets if name_at(target)]
        self._later.append(partial(self._fill, draft, parts))
        return ir.Ref(draft.definition.location)

    def _fill(self, draft: Draft, parts: list[Node]) -> None:
        location = draft.definition.location
        required = {
            name
            for listed in all_stated(parts, "required")
            if isinstance(listed, list)
            for name in map(str, listed)
        }
        fields, given = [], {}
        for name, statements in self.nodes.properties(parts).items():
            nodes = [node for _, node in statements]
            typing = self._narrowest(nodes)
            # An inherited property's class is named for the schema that states it.
            home = next(part.home for part, node in statements if node is typing[-1])
            owner = self._name(home).location if home and len(typing) == 1 else location
            facts = name, name in required, _plain_text(nodes)
            if not (read := self._plain_fields.get(facts)):
                read = self._field(name, name in required, nodes, typing, owner)
                if facts[-1]:
                    self._plain_fields[facts] = read
            field, given[name] = read
            fields.append(field)
        hints = told_apart(given)
        own = self.nodes.xml([part for part in parts if part.home is None])
        draft.bases = [self._name(base).location for base in draft.bases]
        draft.definition = replace(
            draft.definition,
            fields=tuple(fields),
            additional=self._values(parts, Place.inside(location, "{}", "Value")),
            xml=replace(own or Xml(), properties=hints) if own or hints else None,
            tags=self._subclasses(parts) if draft.is_named else None,
            conditions=merging.conditions(self.nodes, parts),
        )

    def _field(
        self,
        name: str,
        is_required: bool,
        nodes: list[Node],
        typing: list[Node],
        owner: str,
    ) -> _Property:
        """Read a property's `nodes`, of which `typing` decide its type."""
        kind = self._type(typing, Place.inside(owner, name, names.capitalized(name)))
        local = self.nodes.parts(nodes, follow=False)
        whole = self.nodes.parts(nodes)
        if keywords.is_nullable(local[-1:]):
            kind = ir.union([kind, Scalar.NULL])
        field = ir.Field(
            name,
            kind,
            required=is_required or stated(local, "required") is True,
            read_only=stated(whole, "readOnly") is True,
            write_only=stated(whole, "writeOnly") is True,
            deprecated=stated(local, "deprecated") is True,
            description=describe(local),
            name=names.snake(name),
        )
        return field, self.nodes.xml(whole)

    def _narrowest(self, nodes: list[Node]) -> list[Node]:
        """Of several statements about one value, those that decide its type."""
        if len(nodes) < 2:
            return nodes
        typing = [
            node
            for node in nodes
            if node.is_shaping or node.schema.keys() & {"type", "$ref", "allOf"}
        ]
        if len(typing) > 1:
            *earlier, last = typing
            if all(node.schema == last.schema for node in earlier):
                return typing[:1]
            if "$ref" in last.schema and not self._adds_to(last, earlier):
                return [last]
        return typing or nodes[:1]

    def _adds_to(self, named: Node, others: list[Node]) -> bool:
        """Whether `others` state inline a property that `named` lacks."""
        own = self.nodes.properties(self.nodes.parts([named]))
        inline = self.nodes.properties(self.nodes.parts(others, follow=False))
        return bool(own and inline.keys() - own.keys())

    def _subclasses(self, parts: list[Node]) -> ir.Tags | None:
        key, tagged, default = self._variants.subclasses(parts)
        variants = tuple(
            (tag, self._name(pointer)) for tag, pointer in sorted(tagged.items())
        )
        implied: list[str] = []
        for pointer, uses in Counter(tagged.values()).items():
            if uses > 1:
                own = [tag for tag in tagged if tagged[tag] == pointer]
                child = self.nodes.parts([self.nodes.at(pointer)])
                implied += self._variants.implied(child, key, own)
        fallback = self._name(default) if default else None
        return ir.Tags(key, variants, fallback, tuple(implied)) if variants else None


def _plain_text(nodes: list[Node]) -> str:
    """Return a schema as text if it means the same in any place, or else nothing."""
    schema = nodes[0].schema
    if len(nodes) > 1 or not schema.keys() <= _PLAIN_KEYWORDS:
        return ""
    if "enum" in schema:  # A value of another type gives a warning.
        are_texts = all(isinstance(value, str | None) for value in schema["enum"])
        return repr(schema) if are_texts and schema.get("type") == "string" else ""
    return repr(schema) if schema.get("type") in _PLAIN_TYPES else ""


def describe(parts: Sequence[Node], text: str = "") -> str:
    """The description, with the facts that a type does not show."""
    text = (text or stated(parts, "description", "")).strip()
    notes = []
    if stated(parts, "deprecated") is True and "deprecated" not in text.lower():
        notes.append("Deprecated.")
    default = stated(parts, "default")
    if default not in (None, "", [], {}) and "default" not in text.lower():
        notes.append(f"Default: {json.dumps(default, ensure_ascii=False)[:80]}.")
    gap = "\n\n" if "\n" in text else " " if text.endswith((".", "!", "?")) else ". "
    return gap.join(filter(None, [text, " ".join(notes)]))
