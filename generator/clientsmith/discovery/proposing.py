"""From an API's lists to a tree of streams."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from clientsmith import ir
from clientsmith.discovery.arguments import find_unknown, lacks_body
from clientsmith.discovery.duplicates import find_covered, find_variants, is_embedded
from clientsmith.discovery.keys import propose_key
from clientsmith.discovery.links import find_links
from clientsmith.discovery.listings import Listing, find_listings
from clientsmith.discovery.naming import name_streams
from clientsmith.discovery.parents import Parents, Tie
from clientsmith.discovery.proposals import Findings, Proposal
from clientsmith.discovery.routes import SLOT, Route, Shape
from clientsmith.discovery.settings import propose_settings
from clientsmith.spec import Document


def propose(api: ir.Api, document: Document) -> Findings:
    """Return a stream for each of an API's lists, or the reason why it gets none."""
    by_shape: dict[Shape, list[ir.Operation]] = defaultdict(list)
    for operation in api.operations:
        by_shape[Route(operation.path).shape].append(operation)
    listings, left_out = _sift(find_listings(api))
    on_one_row = {each: by_shape[*each.route.shape, SLOT] for each in listings}
    keys = {each: propose_key(each, on_one_row[each]) for each in listings}
    parents = Parents(keys, find_links(api, document, listings), by_shape)
    ties = {each: parents.find_tie(each) for each in listings}
    proposals = _build_tree(ties)
    left_out |= _prune(proposals)
    proposals = [p for p in proposals if p.listing.operation.key not in left_out]
    name_streams(proposals, {each for each in proposals if on_one_row[each.listing]})
    for each in proposals:
        own = each.listing
        each.settings = propose_settings(each, ties[own], keys[own], on_one_row[own])
    return Findings(proposals, left_out)


def _sift(listings: list[Listing]) -> tuple[list[Listing], dict[str, str]]:
    """Return the listings that count, and the reason for each of the others."""
    current = [each for each in listings if not each.operation.deprecated]
    current = current or listings
    variants = find_variants(current)
    left_out = {each.operation.key: "it is deprecated" for each in listings}
    for each in current:
        del left_out[each.operation.key]
    for each, plain in variants.items():
        left_out[each.operation.key] = (
            f"it seems to be a variant of {plain.operation.key}"
        )
    return [each for each in current if each not in variants], left_out


def _build_tree(ties: Mapping[Listing, Tie | None]) -> list[Proposal]:
    """Return the proposals, each followed by its descendants."""
    by_listing = {listing: Proposal(listing) for listing in ties}
    for listing, tie in ties.items():
        if tie:
            child, parent = by_listing[listing], by_listing[tie.parent]
            child.parent = parent
            parent.children.append(child)
    ordered = list(_walk(each for each in by_listing.values() if not each.parent))
    for each in ordered:
        each.obstacle = _find_obstacle(each, ties[each.listing])
    return ordered


def _walk(proposals: Iterable[Proposal]) -> Iterator[Proposal]:
    for each in proposals:
        yield each
        yield from _walk(each.children)


def _find_obstacle(proposal: Proposal, tie: Tie | None) -> str:
    listing = proposal.listing
    unknown = [p for p in find_unknown(listing) if not tie or p.key not in tie.fields]
    lacking = [parameter.wire_name for parameter in unknown]
    lacking += ["the body"] if lacks_body(listing) else []
    if lacking:
        return f"Give a value for {' and '.join(lacking)}."
    if proposal.parent and proposal.parent.obstacle:
        return "Its parent is commented out."
    if not listing.operation.pagination and not listing.signs.items:
        return "The spec does not declare the reply. Only the path suggests a list."
    return ""


def _prune(proposals: list[Proposal]) -> dict[str, str]:
    """Take out the children that add no rows, and return the reason for each."""
    reasons = {
        each: f"it seems to be a part of {wider.listing.operation.key}"
        for each, wider in find_covered(proposals)
    }
    for each in filter(is_embedded, proposals):
        reasons[each] = "its parent's rows have it as an array"
    for each in reasons:
        if each.parent:
            each.parent.children.remove(each)
    return {each.listing.operation.key: reason for each, reason in reasons.items()}
