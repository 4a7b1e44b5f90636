"""What the spec says of one event's headers and of the properties of its body."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from clientsmith import ir
from clientsmith_runtime.webhooks.events import value_at

# An envelope seldom hides what names its event deeper than this.
_DEPTH = 3


class Header(NamedTuple):
    """A header of an event, with the `enum` and the example that the spec gives it."""

    name: str
    values: Any
    example: Any


class Declared(NamedTuple):
    """A webhook or a callback as the spec declares it."""

    webhook: ir.Webhook
    spec: Mapping[str, Any]
    pointer: str
    types: list[ir.Type]
    """Those of its body, in each media type."""
    headers: list[Header]


class Place(NamedTuple):
    """A header by its name in lower case, or a property by its path."""

    is_header: bool
    name: str


@dataclass
class Fact:
    """What is known of the value in one place."""

    values: list[Any] = field(default_factory=list)
    """All that are allowed, or none if any is."""
    is_required: bool = False
    is_text: bool = False
    is_tag: bool = False
    """Whether it is a discriminator, or else has a constant in each member of a union."""


_ABSENT = Fact()


@dataclass(eq=False)
class Event:
    """An event while its evidence is being chosen."""

    name: str
    declared: Declared
    facts: dict[Place, Fact]
    spellings: dict[Place, str]
    """The names of its headers, as the spec writes them."""
    is_batch: bool
    """Whether the body is an array, whose items may be of different events."""
    signs: dict[Place, list[Any]] = field(default_factory=dict)
    """The places that name it, with the values that they may have."""
    likely: list[Place] = field(default_factory=list)
    """The places that may hold its name, or may mean something else."""
    shape: dict[str, bool] = field(default_factory=dict)
    """The paths by which it is known, and whether each is required."""

    def examples(self, place: Place) -> list[str]:
        """Return the texts that the spec's examples have in a place."""
        if not place.is_header:
            return list(dict.fromkeys(_examples(self.declared.webhook, place.name)))
        own = (
            each for each in self.declared.headers if each.name.lower() == place.name
        )
        return [each.example for each in own if isinstance(each.example, str)]


class EventReader:
    """Collects the facts of events, and remembers those of each model."""

    def __init__(self, definitions: ir.Definitions) -> None:
        self._definitions = definitions
        self._known: dict[tuple[str, int], dict[str, Fact]] = {}

    def event(self, name: str, declared: Declared) -> Event:
        """Return an event with the facts of each of its places."""
        facts, spellings = {}, {}
        for header, values, _ in declared.headers:
            spellings[place := Place(True, header.lower())] = header
            listed = values if isinstance(values, list) else []
            texts = [str(value) for value in listed if value is not None]
            facts[place] = Fact(texts, True, is_text=True)
        webhook = declared.webhook
        kind = webhook.payload.type if webhook.payload else ir.NEVER
        options = ir.options(kind, self._definitions)
        items = [each.item if isinstance(each, ir.Array) else each for each in options]
        is_batch = items != options
        kind = ir.union(items) if is_batch else kind
        for path, fact in self._properties(kind, _DEPTH).items():
            facts[Place(False, path)] = fact
        return Event(name, declared, facts, spellings, is_batch)

    def _properties(self, kind: ir.Type, depth: int) -> dict[str, Fact]:
        """Return what holds for each path in every model that `kind` can be."""
        options = ir.options(kind, self._definitions)
        models = [each.location for each in options if isinstance(each, ir.Ref)]
        found = [self._fields(location, depth) for location in models]
        are_models = len(found) == len(options)
        merged = {
            path: _in_common([each.get(path, _ABSENT) for each in found], are_models)
            for path in dict.fromkeys(chain(*found))
        }
        tags = isinstance(kind, ir.Ref) and self._definitions[kind.location].tags
        if tags and tags.variants and not tags.default:
            names = [tag for tag, _ in tags.variants]
            merged[tags.key] = Fact(names, is_required=True, is_tag=True)
        return merged

    def _fields(self, location: str, depth: int) -> dict[str, Fact]:
        if (location, depth) in self._known:
            return self._known[location, depth]
        found = self._known[location, depth] = {}
        for each in self._definitions[location].fields:
            options = ir.options(each.type, self._definitions)
            constants = [kind for kind in options if isinstance(kind, ir.Constants)]
            values = [value for kind in constants for value in kind.values]
            # A place that may be null or any text cannot name an event.
            values = values if constants == options and None not in values else []
            is_required = each.required and not each.write_only and not each.read_only
            # Of the innermost properties, which are many, only constants are of use.
            if values or depth > 1:
                is_text = ir.Scalar.STRING in options
                found[each.wire_name] = Fact(values, is_required, is_text)
            inner = self._properties(each.type, depth - 1) if depth > 1 else {}
            for path, fact in inner.items():
                fact.is_required &= is_required
                found[f"{each.wire_name}.{path}"] = fact
        return found


def _in_common(facts: list[Fact], can_be_required: bool) -> Fact:
    """Return what holds for a place in all the models that these are the facts of."""
    if len(facts) == 1 and not facts[0].values:  # This is by far the most usual.
        return Fact([], can_be_required and facts[0].is_required, facts[0].is_text)
    values = list(dict.fromkeys(v for fact in facts for v in fact.values))
    return Fact(
        values if all(fact.values for fact in facts) else [],
        is_required=can_be_required and all(fact.is_required for fact in facts),
        is_text=all(fact.is_text for fact in facts),
        is_tag=len(values) > 1 and all(len(f.values) == 1 for f in facts),
    )


def _examples(webhook: ir.Webhook, path: str) -> Iterator[str]:
    """Yield the texts that the examples of a body have at a path."""
    pending: list[tuple[Any, str]] = [(webhook.hint, path)]
    seen = set()
    while pending:
        hint, rest = pending.pop()
        if isinstance(hint, str):
            if (hint, rest) not in seen:
                seen.add((hint, rest))
                pending.append((webhook.shared_hints[hint], rest))
            continue
        pending += [(each, rest) for each in hint.get("also", ())]
        pending += [(hint["items"], rest)] if "items" in hint else []
        key, _, inner = rest.partition(".")
        if rest and key in hint.get("properties", {}):
            pending.append((hint["properties"][key], inner))
        given = hint.get("values", ())
        items = (i for v in given for i in (v if isinstance(v, list) else [v]))
        values = (value_at(v, rest) if rest else v for v in items)
        yield from (value for value in values if isinstance(value, str))
