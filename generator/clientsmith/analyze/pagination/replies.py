"""Whether a reply can be a page, although its schema shows no clear list of items."""

from clientsmith import ir
from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.items import is_detail
from clientsmith.analyze.pagination.signs import Signs
from clientsmith.analyze.pagination.slots import Slot
from clientsmith.ir import Scalar
from clientsmith_runtime.paging.vocabulary import (
    OFFSETS,
    PAGE_NUMBERS,
    SIZES,
    USUAL_LISTS,
)
from clientsmith_runtime.wire.media import family

# An envelope has such fields beside its items, so they do not make it a record.
_STATUS_FIELDS = (
    "ok|success|(api)?version|kind|object|type|etag|took|self|href|url|uri"
    "|.*(status|code|message|msg|errors?|requestid|traceid)"
    f"|{SIZES}|{PAGE_NUMBERS}|{OFFSETS}"
)


def is_record(signs: Signs, depth: int = 1) -> bool:
    """Return whether the body's fields at a depth are one thing's, and none a page's."""
    own = [
        slot
        for slot in signs.slots.outputs
        if len(slot.keys) == depth
        and slot.location == "body"
        and not _may_hold_rows(slot)
        and not slot.named(_STATUS_FIELDS)
    ]
    # An envelope may have a few facts of its own beside its list, such as a quota.
    least = 6 if signs.candidates else 3
    has_id = any(slot.named("id|uuid") for slot in own)
    return len(own) >= (2 if has_id else least) and not speaks_of_pages(signs)


def speaks_of_pages(signs: Signs) -> bool:
    """Return whether the body has a total, a flag, a page number or a pointer."""
    return any(
        slot.location == "body"
        and (
            words.is_total(slot)
            or words.is_total_pages(slot)
            or words.is_has_more(slot)
            or words.is_token_output(slot)
            or (words.is_url(slot) and words.is_next(slot))
            or slot.named(f"{PAGE_NUMBERS}|{OFFSETS}|pagination|paging")
        )
        for slot in signs.outputs
    )


def stands_for_a_list(signs: Signs) -> bool:
    """Return whether the spec declares one record where the server will list many.

    A list in that record is then one of its fields, and not the page's items.
    """
    subject = signs.subject
    if subject.takes_key and (subject.takes_own_id or signs.candidates):
        return False
    is_named = any(
        subject.ends_path(slot.name)
        or subject.heads_name(slot.name)
        or (slot.named(USUAL_LISTS) and not slot.named("members?"))
        for slot in signs.candidates
    )
    return subject.is_listing and not is_named and is_record(signs)


def why_no_page(signs: Signs) -> str | None:
    """Return why a reply is no page, if that is plain."""
    slots, subject = signs.slots, signs.subject
    if not slots.content:
        return "the reply has no body"
    if slots.content.is_sequence:
        return "the reply is a stream"
    body = slots.outputs[0]
    # A listing in JSON that is declared as a string is only badly declared.
    is_json = family(slots.content.media_type) == "json"
    is_vague = is_json and body.options == (Scalar.STRING,) and subject.is_listing
    if not _may_hold_rows(body) and not is_vague:
        return "the reply is a file or a single value"
    if subject.rules_out_rows and not signs.candidates:
        return "the path asks for a file or a count"
    if _holds_only_a_map(signs) and not stands_for_a_list(signs):
        return "the reply has a map in place of a list"
    return "the reply is one object" if _is_one_object(signs) else None


def _holds_only_a_map(signs: Signs) -> bool:
    """Whether the rows are the entries of a map, whose keys a pager would drop."""
    kinds = [kind for slot in signs.slots.outputs[1:] for kind in slot.options]
    values = [kind.item for kind in kinds if isinstance(kind, ir.Map)]
    has_list = any(isinstance(kind, ir.Array) for kind in kinds)
    return bool(values) and not has_list and Scalar.ANY not in [*kinds, *values]


def _is_one_object(signs: Signs) -> bool:
    subject, items = signs.subject, signs.items
    if _is_lone_record(signs):
        return True
    if stands_for_a_list(signs) or (items and not is_detail(items, signs.slots)):
        return False
    fields = [slot for slot in signs.slots.outputs[1:] if slot.location == "body"]
    has_room = not fields or any(map(_is_open, fields))
    if subject.is_listing and not subject.takes_own_id:
        return False
    if speaks_of_pages(signs):
        return not has_room
    if is_record(signs):
        return True
    is_windowed = bool(signs.size or signs.token)
    if subject.takes_key:
        return not (is_windowed and has_room)
    return not (is_windowed or has_room)


def _is_lone_record(signs: Signs) -> bool:
    """Return whether the reply is one record, bare or wrapped, whose lists are details."""
    subject, outputs = signs.subject, signs.slots.outputs
    is_listing = subject.is_listing and not subject.takes_own_id
    has_items = any(
        slot.named(USUAL_LISTS) or subject.mentions(slot.name)
        for slot in signs.candidates
    )
    if is_listing or has_items:
        return False
    top = [slot for slot in outputs if len(slot.keys) == 1 and slot.location == "body"]
    is_wrapped = len(top) == 1 and subject.takes_key
    return is_record(signs, depth=2 if is_wrapped else 1)


def _is_open(slot: Slot) -> bool:
    """Whether a field is a list, or is declared so loosely that it may hold one."""
    return any(
        isinstance(kind, ir.Array | ir.Map) or kind is Scalar.ANY
        for kind in slot.options
    )


def _may_hold_rows(slot: Slot) -> bool:
    return _is_open(slot) or any(isinstance(kind, ir.Ref) for kind in slot.options)
