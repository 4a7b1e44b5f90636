"""Short names for the streams, which become those of tables."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from clientsmith import names
from clientsmith.analyze.resources import vocabulary as english
from clientsmith.analyze.resources.vocabulary import Words
from clientsmith.discovery.proposals import Proposal
from clientsmith.discovery.routes import SLOT
from clientsmith.project.streams import LONGEST_NAME

# This leaves room for a number that tells two equal names apart.
_LONGEST = LONGEST_NAME - 5


def name_streams(proposals: Sequence[Proposal], kinds: Collection[Proposal]) -> None:
    """Give each proposal a name. In `kinds`, each row has a path of its own."""
    shared = _count_shared_parts(proposals)
    qualifiers = {each: _find_qualifiers(each, shared) for each in proposals}
    wishes = {each: _wish(each, qualifiers[each]) for each in proposals}
    wanted = Counter(name for p in proposals if not p.obstacle for name in {*wishes[p]})
    rivals = defaultdict(list)
    for each in proposals:
        rivals[english.key(each.listing.noun)].append(each)
    owners = {_choose_owner(group, qualifiers) for group in rivals.values()}
    space = names.Namespace(fold=True)
    for each in sorted(proposals, key=lambda p: (bool(p.obstacle), p not in owners)):
        own = [name for name in wishes[each] if wanted[name] <= (not each.obstacle)]
        if each in owners and _stands_alone(each, each in kinds):
            own.insert(0, _join(each.listing.noun))
        each.name = space.claim(*own, *wishes[each])
        for slot in each.listing.fields:
            if slot.item:
                space.claim(f"{each.name}_{names.snake(slot.name)}")


def _count_shared_parts(proposals: Sequence[Proposal]) -> int:
    """Return how many fixed parts all the paths start with, before their nouns."""
    columns = zip(*(each.listing.route.nouns[:-1] for each in proposals), strict=False)
    is_shared = [len(set(column)) == 1 for column in columns]
    return [*is_shared, False].index(False) if len(proposals) > 1 else 0


def _find_qualifiers(proposal: Proposal, shared: int) -> list[Words]:
    """Return the fixed parts before a path's noun, the nearest first."""
    route = proposal.listing.route
    earlier = route.nouns[shared:-1]
    if route.is_personal and ("me",) in earlier:
        earlier = [("my",), *earlier[earlier.index(("me",)) + 1 :]]
    elif route.is_personal and not shared:
        earlier = [("my",), *earlier[1:]]
    return earlier[::-1]


def _choose_owner(
    rivals: list[Proposal], qualifiers: dict[Proposal, list[Words]]
) -> Proposal | None:
    """Return the one stream that may be called by the noun alone, if one stands out."""
    rivals = [each for each in rivals if not each.obstacle] or rivals
    plain = [each for each in rivals if not qualifiers[each]]
    parents = [each for each in rivals if each.children and _stands_alone(each, True)]
    return next((each[0] for each in (rivals, plain, parents) if len(each) == 1), None)


def _stands_alone(proposal: Proposal, is_kind: bool) -> bool:
    """Return whether a noun is clear on its own, as "pages" in /wiki/pages is not."""
    route, parent = proposal.listing.route, proposal.parent
    if not english.is_plural(proposal.listing.noun):
        return False
    if not parent:
        return route.is_personal and len(route.nouns) == 2 and bool(proposal.children)
    return route.shape[-2:-1] == (SLOT,) and (is_kind or not parent.parent)


def _wish(proposal: Proposal, qualifiers: list[Words]) -> list[str]:
    """Return the noun with more and more of what stands before it in the path."""
    words, found = proposal.listing.noun, []
    is_subset = (
        english.is_adjective(words[-1])
        and SLOT not in proposal.listing.route.shape[-2:]
    )
    if is_subset and qualifiers and english.is_plural(qualifiers[0]):  # /runs/latest
        words, qualifiers = (*words, *qualifiers[0]), qualifiers[1:]
        found.append(_join(words))
    for owner in qualifiers:
        single = (*owner[:-1], english.singular(owner[-1]))
        words = words if words[: len(single)] == single else (*single, *words)
        found.append(_join(words))
    return found or [_join(words)]


def _join(words: Words) -> str:
    name = names.joined(words, "list", _LONGEST)
    # SQLite keeps such names for its own tables.
    name = f"list_{name}" if name.startswith("sqlite") else name
    return name.encode()[:_LONGEST].decode(errors="ignore")
