"""All the settings of one stream, made to agree with one another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from clientsmith import ir
from clientsmith.discovery.arguments import propose_required, propose_size
from clientsmith.discovery.filters import propose_deleted_switch, propose_filters
from clientsmith.discovery.increments import propose_increments
from clientsmith.discovery.listings import Listing
from clientsmith.discovery.parents import Tie
from clientsmith.discovery.proposals import Proposal, Setting
from clientsmith.discovery.tombstones import propose_tombstone
from clientsmith_runtime.paging.style_data import style_data

# With these, a server says that one parent has no such list.
_REFUSALS = (404, 405, 409, 410)
# To read the parent of so many lists whole costs little, and keeps them all fresh.
_MANY_CHILDREN = 8
_NO_KEY = "No field looks like a key. A stream can do without one."
_POST = "Its name says that it only reads."


def propose_settings(
    proposal: Proposal,
    tie: Tie | None,
    key: Setting | None,
    on_one_row: Sequence[ir.Operation],
) -> list[Setting]:
    """Return a stream's settings. Its parent must have its own already."""
    listing = proposal.listing
    filters = list(propose_filters(listing))
    increments = propose_increments(listing, on_one_row) if key else None
    if increments and increments.is_active and any(each.doubt for each in filters):
        doubt = "With this, a row that leaves the default filter would stay as it was."
        increments = replace(increments, doubt=doubt, is_active=False)
    is_container = not proposal.parent and len(proposal.children) > _MANY_CHILDREN
    if increments and increments.is_active and is_container:
        doubt = "With this, each child that changes on its own needs `all: true`."
        increments = replace(increments, doubt=doubt, is_active=False)
    is_incremental = bool(increments and increments.is_active)
    if key and key.doubt and not (is_incremental or proposal.children):
        key = replace(key, is_active=False)  # A wrong key would fail the stream.
    required = list(propose_required(listing, tie.fields if tie else ()))
    if increments and is_incremental:
        required, increments = _move_start(required, increments)
    is_post = listing.operation.method == "POST"
    return [
        Setting(("operation",), listing.operation.key, _POST * is_post),
        *_propose_reading(listing),
        *required,
        *filters,
        *propose_size(listing),
        *(_propose_parent(proposal, tie, is_incremental) if tie else ()),
        key or Setting(("key",), doubt=_NO_KEY, is_active=False),
        *filter(None, [increments]),
        *(_propose_deletions(listing, is_incremental) if key else ()),
    ]


def _move_start(
    required: list[Setting], increments: Setting
) -> tuple[list[Setting], Setting]:
    """Return the settings with a required bound's first value as the `start`."""
    keys = ("params", increments.value.get("param"))
    for each in required:
        if each.keys == keys:
            value = increments.value | {"start": each.value}
            others = [other for other in required if other is not each]
            return others, replace(increments, value=value)
    return required, increments


def _propose_reading(listing: Listing) -> Iterator[Setting]:
    operation, items = listing.operation, listing.signs.items
    if operation.pagination:
        return
    if items and items.keys:
        yield Setting(("items",), items.path)
    elif not items:
        yield Setting(("pagination",), "auto")
    unpaged = operation.unpaged
    if unpaged and not unpaged.reason.endswith(("switches it off", "come at once")):
        doubt = f"This may read only the first page: {unpaged.reason}."
        if unpaged.hint:
            style = style_data(unpaged.hint)
            yield Setting(("pagination",), style, doubt=doubt, is_active=False)
        else:
            yield Setting((), doubt=doubt)


def _propose_parent(
    proposal: Proposal, tie: Tie, is_incremental: bool
) -> Iterator[Setting]:
    listing, parent = proposal.listing, proposal.parent
    assert parent is not None
    parameters = [p for p in listing.operation.parameters if p.key in tie.fields]
    fields = {listing.name_of(p): tie.fields[p.key].path for p in parameters}
    guesses = [p.wire_name for p in parameters if not tie.fields[p.key].is_sure]
    doubt = guesses and f"The spec does not say what {' and '.join(guesses)} takes."
    for setting in (
        Setting(("parent", "stream"), parent.name, tie.evidence, tie.doubt),
        Setting(("parent", "fields"), fields, doubt=doubt or ""),
    ):
        # One mark for the same doubt is enough, on the first child that has it.
        marked = (
            p for p in parent.children if setting in p.settings and not p.obstacle
        )
        first = next(marked, None) if setting.doubt else None
        yield (
            replace(setting, doubt="", evidence=f"As in {first.name}.")
            if first
            else setting
        )
    # A list with a bound of its own evidently changes on its own.
    reads_all = parent.is_incremental and is_incremental
    if reads_all:
        evidence = f"These rows may change while {parent.name} do not."
        yield Setting(("parent", "all"), True, evidence)
    elif parent.is_incremental:
        doubt = f"This is needed if these rows can change while {parent.name} do not."
        yield Setting(("parent", "all"), True, doubt=doubt, is_active=False)
    declared = {reply.status for reply in listing.operation.replies}
    statuses = [status for status in _REFUSALS if str(status) in declared]
    if reads_all and not statuses:
        yield Setting(("skip_statuses",), [404], "A stored parent may be gone.")
    elif statuses and not guesses:  # Skipping would hide a wrong guess.
        yield Setting(("skip_statuses",), statuses)


def _propose_deletions(listing: Listing, is_incremental: bool) -> Iterator[Setting]:
    tombstone, switch = propose_tombstone(listing), propose_deleted_switch(listing)
    if not is_incremental:
        if tombstone:
            evidence = "This would drop the rows that are marked as deleted."
            yield replace(tombstone, evidence=evidence, doubt="", is_active=False)
    elif tombstone:
        yield from filter(None, [switch, tombstone])
    elif listing.is_open:
        doubt = "This is only the usual name. It does nothing if no row has the field."
        yield Setting(("deleted_when",), "deleted", doubt=doubt)
    else:
        hint = f" {switch.keys[-1]} would show such rows." if switch else ""
        doubt = (
            f"No field marks a deleted row, so it stays until a run with --full.{hint}"
        )
        yield Setting(("deleted_when",), doubt=doubt, is_active=False)
