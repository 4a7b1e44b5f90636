"""The listing whose rows fill another's required parameters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from clientsmith import ir
from clientsmith.analyze.resources import vocabulary as english
from clientsmith.discovery.arguments import find_unknown, lacks_body
from clientsmith.discovery.links import Link
from clientsmith.discovery.listings import Listing, models_of
from clientsmith.discovery.proposals import Setting
from clientsmith.discovery.references import (
    Reference,
    find_namesake,
    find_reference,
    guess_reference,
    subject_of,
)
from clientsmith.discovery.routes import SLOT, Route, Shape

_DEEPEST = 8
_MOST_RIVALS = 12


@dataclass(frozen=True)
class Tie:
    """A listing's parent, and the parent's field for each parameter by its key."""

    parent: Listing
    fields: Mapping[str, Reference]
    evidence: str = ""
    doubt: str = ""


@dataclass(frozen=True)
class _Lead:
    """A listing that may be the parent."""

    parent: Listing
    is_sure: bool
    evidence: str = ""
    stated: Mapping[str, str] = field(default_factory=dict)


class Parents:
    """Finds parents by links, then by paths, then by the names of things."""

    def __init__(
        self,
        keys: Mapping[Listing, Setting | None],
        links: Sequence[Link],
        by_shape: Mapping[Shape, Sequence[ir.Operation]],
    ) -> None:
        self._operations = by_shape
        self._ties: dict[Listing, Tie | None] = {}
        self._open: list[Listing] = []
        self._by_shape: dict[Shape, list[Listing]] = defaultdict(list)
        self._by_noun: dict[str, list[Listing]] = defaultdict(list)
        self._links: dict[Shape, list[Link]] = defaultdict(list)
        for listing in sorted(filter(keys.get, keys), key=_rank):
            self._by_shape[listing.route.shape].append(listing)
            if _is_named_for_rows(listing):
                self._by_noun[english.key(listing.noun)].append(listing)
        for link in sorted(links, key=lambda link: _rank(link.source)):
            if keys.get(link.source):
                self._links[Route(link.target.path).shape].append(link)

    def find_tie(self, listing: Listing) -> Tie | None:
        """Return a listing's parent, or None if it needs none or has none."""
        if listing not in self._ties:
            self._open.append(listing)
            self._ties[listing] = self._choose(listing)
            self._open.pop()
        return self._ties[listing]

    def _can_run(self, listing: Listing) -> bool:
        tie = self.find_tie(listing)
        filled = len(tie.fields) if tie else 0
        is_whole = filled == len(find_unknown(listing)) and not lacks_body(listing)
        return is_whole and (not tie or self._can_run(tie.parent))

    def _choose(self, listing: Listing) -> Tie | None:
        unknown = find_unknown(listing)
        if not unknown or len(self._open) > _DEEPEST:
            return None
        in_path = [each for each in unknown if each.location == "path"]
        in_query = [each for each in unknown if each.location == "query"]
        found: list[tuple[_Lead, dict[str, Reference]]] = []
        for parameter in [*in_query, *in_path[-1:]]:
            for lead in self._find_leads(listing, parameter):
                if lead.parent in self._open:
                    continue
                fields = self._fill(listing, parameter, lead)
                if fields and (
                    lead.is_sure or _is_likely(listing, lead.parent, fields)
                ):
                    found.append((lead, fields))
        if not found:
            return None
        lead, fields = min(
            found,
            key=lambda pair: (-len(pair[1]), not self._can_run(pair[0].parent)),
        )
        if lead.is_sure:
            return Tie(lead.parent, fields, lead.evidence)
        others = (each.parent for each, _ in found if each.parent is not lead.parent)
        rivals = list(dict.fromkeys(each.operation.key for each in others))[:3]
        doubt = "The parent is chosen by its name."
        doubt += f" It could also be {' or '.join(rivals)}." if rivals else ""
        return Tie(lead.parent, fields, doubt=doubt)

    def _find_leads(self, listing: Listing, parameter: ir.Parameter) -> Iterator[_Lead]:
        """Yield the listings whose rows a parameter may name, the likeliest first."""
        route = listing.route
        index = route.index_of(parameter.wire_name)
        owner = () if index is None else route.shape[: index + 1]
        for link in [*self._links[route.shape], *self._links[owner]]:
            if stated := _carry_over(link, listing):
                yield _Lead(link.source, True, f"The link {link.name} says so.", stated)
        nouns = [subject_of(parameter)]
        if index is not None:
            while index >= 0 and route.shape[index] == SLOT:
                above = self._by_shape[route.shape[:index]] if index else []
                yield from (_Lead(each, True) for each in above[:_MOST_RIVALS])
                index -= 1
            nouns.append(route.noun_before(index + 1))
        elif parameter.location == "path":
            return
        for noun in dict.fromkeys(map(english.key, nouns)):
            alike = (e for e in self._by_noun[noun] if self._may_be_at(e, owner))
            for each, _ in zip(alike, range(_MOST_RIVALS), strict=False):
                yield _Lead(each, False)

    def _may_be_at(self, listing: Listing, owner: Shape) -> bool:
        """Return whether a listing's rows resemble what a GET of a path returns."""
        if english.key(listing.noun) not in owner:
            return True
        own = {slot.name for slot in listing.fields}
        for operation in self._operations.get(owner, ()):
            if operation.method == "GET" and models_of(
                operation.result, listing.definitions
            ):
                fields = list(listing.slots.fields(operation.result, depth=2))
                fewest = min(len(own), sum(len(slot.keys) == 1 for slot in fields))
                return 2 * len(own & {slot.name for slot in fields}) >= fewest
        return True

    def _fill(
        self, listing: Listing, naming: ir.Parameter, lead: _Lead
    ) -> dict[str, Reference]:
        """Return the parent's fields for the parameters. `naming` must get one."""
        parent, fields = lead.parent, {}
        for parameter in find_unknown(listing):
            found: Reference | None
            if parameter.wire_name in lead.stated:
                found = Reference(lead.stated[parameter.wire_name])
            elif parameter is naming:
                found = find_reference(parameter, parent)
                if not found and lead.is_sure and listing.route.shape[-1:] != (SLOT,):
                    found = guess_reference(parameter, parent)
            elif twin := _find_twin(parameter, listing, parent):
                tie = self.find_tie(parent)
                is_read = tie and twin.key in tie.fields
                found = Reference(f"_input.{parent.name_of(twin)}") if is_read else None
            else:
                # A bare `id` beside the row's own parameter is that of something else.
                is_named = subject_of(parameter) or _is_beside(parameter, listing)
                found = find_namesake(parameter, parent) if is_named else None
            if found:
                fields[parameter.key] = found
        return fields if naming.key in fields else {}


def _rank(listing: Listing) -> tuple[object, ...]:
    """Order listings by how plainly each is the list of the caller's things."""
    route = listing.route
    return (
        len(find_unknown(listing)),
        listing.operation.method != "GET",
        route.has_verb,
        not route.is_personal,
        len(route.parts),
    )


def _is_named_for_rows(listing: Listing) -> bool:
    """Return whether a path ends with its rows' kind, as /templates/team does not."""
    parts = listing.route.parts
    is_subset = parts[1:] and parts[-2].words and english.is_plural(parts[-2].words)
    is_kind = english.is_plural(listing.noun) or not is_subset
    return is_kind and listing.route.shape[-1:] != (SLOT,)


def _is_likely(listing: Listing, parent: Listing, fields: dict[str, Reference]) -> bool:
    """Return whether enough speaks for a parent that only its name suggests."""
    is_guess = not parent.is_open and not all(each.is_sure for each in fields.values())
    is_same = bool(listing.models) and listing.models == parent.models
    if is_guess or (is_same and listing.route.shape[-1:] == (SLOT,)):
        return False
    return len(fields) == len(find_unknown(listing))


def _find_twin(
    parameter: ir.Parameter, listing: Listing, parent: Listing
) -> ir.Parameter | None:
    """Return the parent's parameter that takes the same value as a child's."""
    index = listing.route.index_of(parameter.wire_name)
    name = parameter.wire_name
    if index is not None:
        if listing.route.shape[: index + 1] == parent.route.shape[: index + 1]:
            name = parent.route.parts[index].parameter
        elif not subject_of(parameter):
            return None
    return next((p for p in find_unknown(parent) if p.wire_name == name), None)


def _is_beside(parameter: ir.Parameter, listing: Listing) -> bool:
    """Return whether only parameters stand between this one and the path's last."""
    index = listing.route.index_of(parameter.wire_name)
    later = listing.route.shape[index or 0 :]
    return index is not None and set(later[: later.count(SLOT)]) == {SLOT}


def _carry_over(link: Link, listing: Listing) -> dict[str, str]:
    """Return a link's fields by the names of a listing at or under its target."""
    if link.target is listing.operation:
        return dict(link.fields)
    pairs = zip(Route(link.target.path).parts, listing.route.parts, strict=False)
    return {
        own.parameter: link.fields[linked.parameter]
        for linked, own in pairs
        if linked.parameter in link.fields
    }
