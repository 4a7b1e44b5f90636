"""The lists whose rows another stream has already."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from clientsmith.analyze.resources import vocabulary as english
from clientsmith.discovery.arguments import find_unknown, lacks_body
from clientsmith.discovery.listings import Listing, models_of
from clientsmith.discovery.proposals import Proposal
from clientsmith.discovery.routes import SLOT, Shape

# The plain list usually leaves these out.
_APART = ("deleted", "archived", "trashed", "closed", "inactive", "hidden", "pending")
_OF_THE_CALLER = ("authenticated", "current", "my", "your", "public")


def find_variants(listings: Sequence[Listing]) -> dict[Listing, Listing]:
    """Map each search or subset, such as /issues/pinned, to the plain list."""
    kept: dict[Shape, list[Listing]] = defaultdict(list)
    found = {}
    for listing in sorted((each for each in listings if each.models), key=_rank):
        shape, last = listing.route.shape, listing.noun[-1]
        is_subset = shape[-1:] == (SLOT,) or (
            english.is_adjective(last) and last not in _APART
        )
        above = kept[shape[:-1]] if is_subset else []
        rivals = [*kept[shape], *(each for each in above if not _count_lacking(each))]
        plain = next((each for each in rivals if _is_alike(each, listing)), None)
        if plain and shape:
            found[listing] = plain
        else:
            kept[shape].append(listing)
    return found


def _count_lacking(listing: Listing) -> int:
    """Return how many values a listing lacks apart from those in its path."""
    unknown = find_unknown(listing)
    return sum(each.location != "path" for each in unknown) + lacks_body(listing)


def find_covered(proposals: Sequence[Proposal]) -> Iterator[tuple[Proposal, Proposal]]:
    """Yield each childless child whose rows come with another stream, and that one."""
    alike = defaultdict(list)
    for each in proposals:
        if each.listing.models and not each.obstacle:
            alike[each.listing.models, english.key(each.listing.noun)].append(each)
    for each in proposals:
        listing = each.listing
        if not each.parent or each.children or not _names_parent(each.parent, listing):
            continue
        rivals = alike[listing.models, english.key(listing.noun)]
        wider = (other for other in rivals if _is_wider(other.listing, listing))
        if other := min(wider, key=lambda o: len(o.listing.route.shape), default=None):
            yield each, other


def is_embedded(proposal: Proposal) -> bool:
    """Return whether each row of the parent has this list in an array of its own."""
    if not proposal.parent or proposal.children or not proposal.listing.models:
        return False
    listing = proposal.listing
    # Where the list has pages, the array may hold only the first.
    return not listing.operation.pagination and any(
        slot.item
        and english.key(english.split(slot.name)) == english.key(listing.noun)
        and models_of(slot.item, listing.definitions) == listing.models
        for slot in proposal.parent.listing.fields
    )


def _is_alike(one: Listing, other: Listing) -> bool:
    """Return whether two listings' rows have one class, or nearly the same fields."""
    ours, theirs = ({slot.name for slot in each.fields} for each in (one, other))
    return one.models == other.models or 5 * len(ours & theirs) > 4 * len(ours | theirs)


def _rank(listing: Listing) -> tuple[object, ...]:
    operation = listing.operation
    return (
        len(listing.route.shape),
        _count_lacking(listing),
        not operation.pagination,
        not english.is_plural(listing.noun),
        operation.method != "GET",
        listing.route.has_verb,
        len(operation.path),
    )


def _names_parent(parent: Proposal, listing: Listing) -> bool:
    """Return whether a row says whose it is, so that no relation is lost."""
    owner = english.singular(parent.listing.noun[-1])
    names = (english.split(slot.name) for slot in listing.facts)
    return any(owner in words and words[-1] in (owner, "id", "url") for words in names)


def _is_wider(wide: Listing, narrow: Listing) -> bool:
    """Return whether a path is another without one owner, as /notes is to /pets/{}/notes."""
    summary = english.split(wide.operation.summary)
    if wide.route.is_personal or set(summary) & set(_OF_THE_CALLER):
        return False
    shape = narrow.route.shape
    return any(
        shape[:start] + shape[index + 1 :] == wide.route.shape
        for index, part in enumerate(shape)
        if part == SLOT
        for start in (index, index - 1)
    )
