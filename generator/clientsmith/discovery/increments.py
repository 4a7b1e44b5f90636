"""How a later run can ask only for the rows that have changed."""

from collections.abc import Sequence

from clientsmith import ir
from clientsmith.analyze.pagination.slots import Slot
from clientsmith.analyze.resources import vocabulary as english
from clientsmith.discovery.bounds import Bound, Moment, find_bounds, moment_of
from clientsmith.discovery.listings import Listing, is_writable
from clientsmith.discovery.proposals import Setting
from clientsmith.ir import Scalar
from clientsmith_runtime import paging

_KEYS = ("incremental",)
_FEED_TOKENS = "(next|new)?(sync|delta)(token|cursor)"
_FEEDS = ("change", "delta", "sync")
_LOGS = ("log", "auditlog")
_EVENTS = ("event", "activity", "audit", "auditevent")
_EPOCH = r"\b(unix|epoch|posix)\b"
_STANDARD = r"iso.?8601|rfc.?3339|\d\dT\d\d|dd'?Thh"


def propose_increments(
    listing: Listing, on_one_row: Sequence[ir.Operation]
) -> Setting | None:
    """Return a listing's `incremental`. It is only offered if it could miss an edit."""
    if feed := _find_feed(listing):
        return feed
    times = [(slot, moment_of(slot, listing)) for slot in listing.hinted_facts]
    bounds = find_bounds(listing)
    # Among the filters that stand for undeclared fields, a bound is no field.
    times = [pair for pair in times if all(pair[0] is not b.slot for b in bounds)]
    changes = [slot for slot, moment in times if moment is Moment.CHANGE]
    creations = [slot for slot, moment in times if moment is Moment.CREATION]
    for bound in bounds:
        if bound.moment is not Moment.CREATION and changes:
            return _propose_since(bound, _choose_field(bound, changes), listing)
    for bound in bounds:
        if creations:
            field = _choose_field(bound, creations)
            value = _describe(bound, field, listing)
            is_edited = any(each.method in ("PUT", "PATCH") for each in on_one_row)
            if _is_log(listing, field, changes) and not is_edited:
                doubt = "This misses edits, but these rows seem never to change."
                return Setting(_KEYS, value, doubt=doubt)
            doubt = "This would miss edits. Use it only if rows never change."
            return Setting(_KEYS, value, doubt=doubt, is_active=False)
    if bounds and bounds[0].moment is Moment.CHANGE:
        value = {"field": None, "param": _name_parameter(bounds[0].slot, listing)}
        doubt = "The spec does not show which field has the time of a change."
        return Setting(_KEYS, value, doubt=doubt, is_active=False)
    return _offer_cursor(listing)


def _is_log(listing: Listing, field: Slot, changes: list[Slot]) -> bool:
    """Return whether rows record what has happened, as a calendar's events do not."""
    noun = english.stem(listing.noun[-1])
    is_past = field.named(".*(creat|occur|timestamp).*") and not changes
    return noun in _LOGS or (noun in _EVENTS and is_past)


def _find_feed(listing: Listing) -> Setting | None:
    outputs = [s for s in listing.signs.outputs if is_writable(s.path)]
    if link := next((s for s in outputs if s.named("(odata)?deltalink")), None):
        return Setting(_KEYS, {"cursor": link.path}, "The last page has this link.")
    giver = next((s for s in outputs if s.named(_FEED_TOKENS)), None)
    taker = next((s for s in listing.inputs if s.named(_FEED_TOKENS)), None)
    if giver and taker:
        value = {"cursor": giver.path, "param": _name_parameter(taker, listing)}
        return Setting(_KEYS, value, "The reply has a token for the next run.")
    return None


def _offer_cursor(listing: Listing) -> Setting | None:
    found = listing.operation.pagination
    is_feed = english.stem(listing.noun[-1]) in _FEEDS
    if is_feed and found and isinstance(found.style, paging.Cursor):
        doubt = "Use this if the last page's cursor later gives what has changed."
        return Setting(_KEYS, "cursor", doubt=doubt, is_active=False)
    return None


def _choose_field(bound: Bound, fields: list[Slot]) -> Slot:
    """Return the field whose name is closest to the bound's."""

    def rank(slot: Slot) -> tuple[object, ...]:
        words = set(english.split(slot.name))
        is_dated = Scalar.DATETIME in slot.options
        # An edit of the text is only one kind of change.
        is_narrow = "edited" in words - bound.words
        shared = len(words & bound.words)
        return slot.deprecated, is_narrow, -shared, not is_dated, len(words)

    return min(fields, key=rank)


def _propose_since(bound: Bound, field: Slot, listing: Listing) -> Setting:
    value, doubt = _describe(bound, field, listing), ""
    if listing.is_open:
        doubt = f"The rows are not declared. {field.name} is the name of a filter."
    elif bound.moment is Moment.UNTOLD:
        doubt = f"The spec does not say that {bound.slot.name} is about {field.name}."
    elif not (_is_clear(bound.slot) and _is_clear(field)):
        doubt = "The spec does not say how these times are written."
    evidence = bound.slot.description and f"{bound.slot.name}: {bound.slot.description}"
    return Setting(_KEYS, value, evidence, doubt)


def _is_clear(slot: Slot) -> bool:
    return slot.options != (Scalar.STRING,) or slot.says(f"{_STANDARD}|{_EPOCH}")


def _describe(bound: Bound, field: Slot, listing: Listing) -> dict[str, object]:
    value: dict[str, object] = {
        "field": field.path,
        "param": _name_parameter(bound.slot, listing),
    }
    form = _find_format(bound.slot, field)
    if bound.is_exclusive:
        # A bound that leaves out its own instant would lose a second change in it.
        is_daily = form == "%Y-%m-%d" or Scalar.DATE in field.options
        value["lag"] = 1 if field.is_number else "1d" if is_daily else "1s"
    return value | {"format": form} if form else value


def _find_format(bound: Slot, field: Slot) -> str | None:
    if field.is_number or Scalar.DATETIME in bound.options:
        return None
    if bound.is_number or (bound.says(_EPOCH) and not bound.says(_STANDARD)):
        return "milliseconds" if bound.says(r"\bmillis|\bms\b") else "seconds"
    if bound.says(r"yyyy-mm-dd hh:mm:ss") and not bound.says(_STANDARD):
        return "%Y-%m-%d %H:%M:%S"
    is_day = bound.says(r"yyyy-mm-dd\b") and not bound.says(f"hh|{_STANDARD}")
    return "%Y-%m-%d" if is_day or Scalar.DATE in bound.options else None


def _name_parameter(slot: Slot, listing: Listing) -> str:
    if slot.location == "body":
        return slot.parameter
    parameter = listing.parameter_for(slot)
    return listing.name_of(parameter) if parameter else f"query:{slot.name}"
