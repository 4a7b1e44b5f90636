"""The type that a caller may pass for a value: its own, or a plainer form of it."""

import math
from dataclasses import dataclass, replace

from clientsmith import ir
from clientsmith.ir import Scalar

# Deeper than this, spelling out aliases makes a signature unreadable.
_MOST_ALIASES = 4
_MOST_COPIES = 100
_OTHER_FORMS = {
    Scalar.DATE: Scalar.ISO_TEXT,
    Scalar.DATETIME: Scalar.ISO_TEXT,
    Scalar.UUID: Scalar.STRING,
}
_WRITTEN_LAST = (Scalar.JSON_OBJECT, Scalar.ISO_TEXT)


def as_argument(kind: ir.Type, definitions: ir.Definitions) -> ir.Type:
    """Return the type of an endpoint's argument. The runtime checks values against it."""
    return _Widening(definitions, is_static=False).of(kind)


def as_static(kind: ir.Type, definitions: ir.Definitions) -> ir.Type:
    """Return the type of a dict's key or a constructor's, for type checkers alone."""
    return _Widening(definitions, is_static=True).of(kind)


def without_limits(kind: ir.Type) -> ir.Type:
    """Return a type without the bounds and patterns that type checkers ignore."""
    if isinstance(kind, ir.Limited):
        return without_limits(kind.item)
    if isinstance(kind, ir.Union):
        return ir.union(map(without_limits, kind.members))
    if isinstance(kind, ir.Array | ir.Map):
        return replace(kind, item=without_limits(kind.item))
    return kind


@dataclass(frozen=True)
class _Widening:
    definitions: ir.Definitions
    is_static: bool
    inside: tuple[str, ...] = ()
    """The definitions that are being spelled out, outermost first."""

    def of(self, kind: ir.Type) -> ir.Type:
        if isinstance(kind, ir.Union):
            found = _merge_arrays(ir.members(ir.union(map(self.of, kind.members))))
            return ir.union(sorted(found, key=_WRITTEN_LAST.__contains__))
        if isinstance(kind, ir.Limited):
            item = self.of(kind.item)
            own = item if self.is_static else replace(kind, item=item)
            is_duration = not ir.DURATION_TEXTS.isdisjoint(kind.limits)
            return ir.union([own, Scalar.TIMEDELTA]) if is_duration else own
        if isinstance(kind, ir.Array):
            return ir.Array(self.of(kind.item), self._container_for(kind.item))
        if isinstance(kind, ir.Map):
            item = self.of(kind.item)
            is_exact = isinstance(item, Scalar) and item is not Scalar.NUMBER
            return ir.Map(item, "dict" if is_exact else "Mapping")
        if isinstance(kind, Scalar) and kind in _OTHER_FORMS:
            return ir.union([kind, _OTHER_FORMS[kind]])
        return self._of_reference(kind) if isinstance(kind, ir.Ref) else kind

    def _container_for(self, item: ir.Type) -> str:
        """Return the widest container in which type checkers still infer such items."""
        options = ir.options(item, self.definitions)
        if any(isinstance(each, ir.Ref | ir.Array | ir.Map) for each in options):
            return "Sequence"
        # pyright takes ["a"] for a list[str] in a ListLike, even where Literal is wanted.
        is_enum = any(isinstance(each, ir.Constants) for each in options)
        return (
            "SequenceOrSet" if is_enum and Scalar.STRING not in options else "ListLike"
        )

    def _of_reference(self, kind: ir.Ref) -> ir.Type:
        definition = self.definitions[kind.location]
        is_again = kind.location in self.inside
        twin = ir.DictRef(kind.location)
        if not definition.has_dict:
            if is_again:
                return kind
            if definition.alias is None or definition.tags:
                return ir.union([kind, Scalar.JSON_OBJECT])
            return self._spell_out(kind, definition.alias) or kind
        if definition.alias is None:
            others = definition.additional
            if others is None or others is Scalar.ANY or is_again:
                return ir.union([kind, twin])
            values = self._within(kind).of(without_limits(others))
            return ir.union([kind, twin, ir.Map(values, "AnyKeys")])
        if self.is_static:
            return twin  # An alias's twin has its models too.
        # mypy infers no dict inside a list that fits two members of a union.
        options = ir.options(kind, self.definitions)
        has_container = any(isinstance(each, ir.Array | ir.Map) for each in options)
        if has_container and not definition.tags and not is_again:
            return self._spell_out(kind, definition.alias) or ir.union([kind, twin])
        return ir.union([kind, twin])

    def _within(self, kind: ir.Ref) -> "_Widening":
        return replace(self, inside=(*self.inside, kind.location))

    def _spell_out(self, kind: ir.Ref, alias: ir.Type) -> ir.Type | None:
        """Return the wider type of an alias, or None if that is too long."""
        # Each container in the aliases around it may hold a copy of what is spelled out.
        path = [self.definitions[at].alias for at in (*self.inside, kind.location)]
        copies = math.prod(ir.count_containers(each) or 1 for each in path)
        if len(self.inside) >= _MOST_ALIASES or copies > _MOST_COPIES:
            return None
        wider = self._within(kind).of(alias)
        added = set(ir.members(wider)) - set(ir.members(alias))
        return ir.union([kind, *added]) if added <= {Scalar.JSON_OBJECT} else wider


def _merge_arrays(members: tuple[ir.Type, ...]) -> list[ir.Type]:
    """Join a union's arrays if one holds dicts, which mypy infers only in a lone array."""
    bare = {
        each: each.item if isinstance(each, ir.Limited) else each for each in members
    }
    arrays = {
        each: kind.item for each, kind in bare.items() if isinstance(kind, ir.Array)
    }
    leaves = (leaf for item in arrays.values() for leaf in ir.leaves(item))
    if len(arrays) < 2 or not any(isinstance(leaf, ir.DictRef) for leaf in leaves):
        return list(members)
    merged = ir.Array(ir.union(arrays.values()), "Sequence")
    return [merged if member in arrays else member for member in members]
