"""The variants of a oneOf or anyOf, and the subclasses of a discriminator."""

from __future__ import annotations

import json
import math
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from clientsmith import names
from clientsmith.models.merging import merged
from clientsmith.models.nodes import Node, Nodes, all_stated, last_with, name_at, stated
from clientsmith.spec import child

# Several unions in one allOf multiply. Past this many classes, one with all fields
# is easier to use.
MOST_COMBINATIONS = 16
# So do unions inside one another's variants, which a short spec can do without end.
MOST_NESTED_COMBINATIONS = 128
_MOST_NESTED_UNIONS = 30
_UNIONS = ("oneOf", "anyOf")


@dataclass
class Variant:
    """One alternative of a union, with the discriminator values that select it."""

    nodes: list[Node]
    parts: list[Node]
    """Of the variant alone."""
    label: str = ""
    tags: list[str] = field(default_factory=list)
    is_default: bool = False

    @property
    def target(self) -> str | None:
        """The pointer of the schema that it refers to, or None if it is inline."""
        found = list(all_stated([p for p in self.parts if p.home is None], "$ref"))
        return found[-1] if found else None


@dataclass
class Choice:
    """The variants of a union, and what tells them apart."""

    variants: list[Variant]
    key: str | None
    """The discriminator's property, if every variant has a tag."""


class Variants:
    """Finds the union in a schema, and splits it into its variants."""

    def __init__(self, nodes: Nodes) -> None:
        self._nodes = nodes

    def split(self, parts: list[Node]) -> tuple[list[Node], Choice | None]:
        """The first union among `parts` that makes a difference to the type."""
        unions = self._unions(parts)
        if not unions:
            return parts, None
        (holder, keyword), *others = unions
        rest = [part.without("$ref", "allOf") for part in parts]
        is_wide = math.prod(len(p.schema[k]) for p, k in unions) > MOST_COMBINATIONS
        is_combined = others or any(part.is_shaping for part in _plain(rest))
        is_endless = is_combined and self._multiplies(parts)
        if is_endless or (others and is_wide):
            whole = [
                merged(self._nodes, self._nodes.each(p, k), parts, child(p.pointer, k))
                for p, k in unions
            ]
            if is_endless or any(node.schema["properties"] for node in whole):
                return _plain(rest) + [n for n in whole if n.schema["properties"]], None
        rest = [
            p.without(keyword, "discriminator") if p.pointer == holder.pointer else p
            for p in rest
        ]
        discriminator = stated(parts, "discriminator", {})
        members = self._nodes.each(holder, keyword)
        listed = {part.pointer for part in self._nodes.parts(members)} | {
            holder.pointer
        }
        mapped = [
            *discriminator.get("mapping", {}).values(),
            discriminator.get("defaultMapping"),
        ]
        if any("$ref" in member.schema for member in members):
            for target in dict.fromkeys(mapped):
                if target and target not in listed:
                    members.append(
                        Node({"$ref": target}, child(holder.pointer, "mapped", target))
                    )
        variants = [self._variant(member, rest, holder) for member in members]
        key = discriminator.get("propertyName")
        is_tagged = isinstance(key, str) and self._tag(variants, key, discriminator)
        self._label(variants, rest)
        return parts, Choice(variants, key if is_tagged else None)

    def _unions(self, parts: list[Node]) -> list[tuple[Node, str]]:
        return [
            (part, keyword)
            for part in parts
            for keyword in _UNIONS
            if part.schema.get(keyword) and self._matters(part, keyword, parts)
        ]

    def _multiplies(self, parts: list[Node]) -> bool:
        """Whether choosing a variant at each level would make too many combinations.

        Unions that only add up, however wide, make one class for each schema.
        """
        counts: dict[str, float] = {}

        def count(parts: list[Node], depth: int) -> float:
            total = 1.0
            for holder, keyword in self._unions(parts):
                members = self._nodes.each(holder, keyword)
                for member in members:
                    if member.pointer not in counts:
                        counts[member.pointer] = 1  # for a union that names itself
                        counts[member.pointer] = (
                            count(self._nodes.parts([member]), depth + 1)
                            if depth < _MOST_NESTED_UNIONS
                            else math.inf
                        )
                total *= sum(counts[member.pointer] for member in members)
            return total

        return count(parts, 0) > max(MOST_NESTED_COMBINATIONS, 2 * len(counts))

    def _matters(self, holder: Node, keyword: str, parts: list[Node]) -> bool:
        members = self._nodes.each(holder, keyword)
        inside = {part.pointer for part in parts} - {holder.pointer}
        if any(member.schema.get("$ref") in inside for member in members):
            return False  # we are one of the variants, and this is our parent's list
        shared = self._nodes.properties(parts).keys()
        for member in members:
            own = self._nodes.parts([member])
            types = [kind for kind in all_stated(own, "type") if kind != "object"]
            if shared:
                adds = not self._nodes.properties(own).keys() <= shared
                nests = (
                    any(last_with(own, other) for other in _UNIONS)
                    and "$ref" in member.schema
                )
                if (
                    adds
                    or types
                    or nests
                    or ("$ref" in member.schema and last_with(parts, "discriminator"))
                ):
                    return True
            elif any(p.is_shaping or p.schema.keys() & {"type", "format"} for p in own):
                return True
        return False

    def _variant(self, member: Node, rest: list[Node], holder: Node) -> Variant:
        own = self._nodes.parts([member])
        inherits = any(part.pointer == holder.pointer for part in own)
        shared = self._nodes.properties(rest).keys()
        covers = (
            "$ref" in member.schema and shared <= self._nodes.properties(own).keys()
        )
        has_more = any(part.schema.get(keyword) for part in rest for keyword in _UNIONS)
        kind, common = stated(own, "type"), stated(
            rest, "type", "object" if shared else None
        )
        differs = isinstance(kind, str) and isinstance(common, str) and kind != common
        is_whole = inherits or (covers and not has_more) or differs
        return Variant([member] if is_whole else [*rest, member], own)

    def constants(self, parts: list[Node], key: str) -> list[str]:
        """The values that the property `key` may have, as tags."""
        return self._constants(self._nodes.properties(parts).get(key, []))

    def _constants(self, statements: list[tuple[Node, Node]]) -> list[str]:
        for part in reversed(self._nodes.parts(node for _, node in statements)):
            values = (
                [part.schema["const"]]
                if "const" in part.schema
                else part.schema.get("enum")
            )
            if values:
                return [v if isinstance(v, str) else json.dumps(v) for v in values]
        return []

    def implied(self, parts: list[Node], key: str, tags: list[str]) -> list[str]:
        """The default of the property `key`, if it is one of several `tags` of a class."""
        default = self._default(parts, key)
        text = default if isinstance(default, str) else json.dumps(default)
        return [text] if len(tags) > 1 and text in tags else []

    def _default(self, parts: list[Node], key: str) -> Any:
        nodes = [node for _, node in self._nodes.properties(parts).get(key, ())]
        return stated(self._nodes.parts(nodes), "default")

    def _tag(
        self, variants: list[Variant], key: str, discriminator: dict[str, Any]
    ) -> bool:
        mapping = discriminator.get("mapping", {})
        allowed = [self.constants(variant.parts, key) for variant in variants]
        uses = Counter(tag for tags in allowed for tag in tags)
        defaults = [self._default(variant.parts, key) for variant in variants]
        taken = {*uses, *mapping, *(name_at(v.target) for v in variants if v.target)}
        for variant, own, default in zip(variants, allowed, defaults, strict=True):
            target = variant.target or variant.nodes[-1].pointer
            variant.is_default = target == discriminator.get("defaultMapping")
            variant.tags = [
                tag for tag, pointer in mapping.items() if pointer == target
            ]
            variant.tags += [
                tag for tag in own if uses[tag] == 1 and tag not in mapping
            ]
            name = name_at(target)
            if not variant.tags and name and (not own or name in own):
                variant.tags = [name]
                # A default that only this variant has is its tag as much as its name is.
                is_distinct = isinstance(default, str) and defaults.count(default) == 1
                if is_distinct and not own and default not in taken:
                    variant.tags.append(default)
            if any(
                last_with(variant.parts[-2:], union) for union in _UNIONS
            ) and not last_with(variant.parts, "properties"):
                return False  # a union of unions: its tags are further down
        objects = [v for v in variants if stated(v.parts, "type", "object") == "object"]
        return bool(objects) and all(v.tags or v.is_default for v in objects)

    def _label(self, variants: list[Variant], rest: list[Node]) -> None:
        """Name each variant that needs a class for what sets it apart."""
        fields = [self._nodes.properties(variant.parts) for variant in variants]
        shared = self._nodes.properties(rest)
        objects = [i for i, own in enumerate(fields) if own or shared]
        if len(objects) < 2:
            return
        uses = Counter(name for own in fields for name in own)
        wishes = {}
        for index in objects:
            variant, own = variants[index], fields[index]
            fixed = [c[0] for c in map(self._constants, own.values()) if len(c) == 1]
            listed = stated(variant.parts, "required", [])
            required = (
                [str(name) for name in listed] if isinstance(listed, list) else []
            )
            unique = sorted(
                (n for n in own if uses[n] == 1), key=lambda n: n not in required
            )
            title = variant.parts[-1].schema.get("title", "")
            wishes[index] = [
                name_at(variant.target or "#") or "",
                title if len(title) < 50 else "",
                *variant.tags[:1],
                *fixed,
                *(f"with {name}" for name in (*unique, *required)),
            ]
        labels = _distinct(wishes)
        # A variant may have no field of its own, and still differ from those left.
        left = [index for index in objects if index not in labels]
        others = _distinct({i: [f"with {name}" for name in fields[i]] for i in left})
        for position, index in enumerate(objects, 1):
            wish = others.get(index)
            if wish is None or wish in labels.values():
                wish = f"option {position}"
            variants[index].label = names.capitalized(labels.get(index, wish))

    @cached_property
    def _children(self) -> dict[str, list[str]]:
        """The named schemas that have each schema in their allOf."""
        found: dict[str, list[str]] = {}
        for name in self._nodes.document.data["components"]["schemas"]:
            node = self._nodes.at(child("#/components/schemas", name))
            if "allOf" in node.schema or node.is_shaping:
                for target in all_stated(
                    self._nodes.parts([node], follow=False), "$ref"
                ):
                    found.setdefault(target, []).append(node.pointer)
        return found

    def subclasses(self, parts: list[Node]) -> tuple[str, dict[str, str], str | None]:
        """A named object's discriminator: its property, schemas by tag, and default."""
        holder, pointer = last_with(parts, "discriminator"), parts[-1].pointer
        discriminator = holder.schema["discriminator"] if holder else {}
        key = discriminator.get("propertyName")
        if not holder or not isinstance(key, str):
            return "", {}, None
        descendants = [pointer]
        for parent in descendants:
            descendants += [
                c for c in self._children.get(parent, ()) if c not in descendants
            ]
        is_own = holder.home is None
        tagged = {
            tag: target
            for tag, target in discriminator.get("mapping", {}).items()
            if name_at(target) and (is_own or target in descendants)
        }
        for target in descendants[1:]:
            node = self._nodes.at(target)
            own = self.constants(self._nodes.parts([node]), key)
            stated_tag = node.schema.get(
                "x-ms-discriminator-value", node.schema.get("x-discriminator-value")
            )
            tags = [stated_tag] if isinstance(stated_tag, str) else []
            tags += own if len(own) == 1 else []
            if not tags and target not in tagged.values():
                tags = [name_at(target) or ""]
            tagged = dict.fromkeys(tags, target) | tagged
        default = discriminator.get("defaultMapping") if is_own else None
        return key, tagged, default if default and name_at(default) else None


def _plain(parts: list[Node]) -> list[Node]:
    return [part.without(*_UNIONS) for part in parts]


def _distinct(wishes: dict[int, list[str]]) -> dict[int, str]:
    """For each key, the first of its wishes that no other has."""
    counts = Counter(wish for found in wishes.values() for wish in set(found))
    return {
        key: wish
        for key, found in wishes.items()
        if (wish := next((w for w in found if w and counts[w] == 1), None))
    }
