"""The parameters that ask only for rows from some time on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from clientsmith.analyze.pagination.slots import Slot
from clientsmith.analyze.resources import vocabulary as english
from clientsmith.discovery.listings import Listing
from clientsmith.ir import Scalar
from clientsmith_runtime.paging.style_data import style_data

_INCLUSIVE = {"gte", "ge", "gteq", "min", "minimum", "from", "start", "begin", "since"}
_EXCLUSIVE = {"gt", "after", "newer", "greater", "later"}
_CHANGE = {"updated", "update", "updates", "modified", "modification", "modify", "mod"}
_CHANGE |= {"changed", "change", "changes", "edited", "mtime", "lastmodified"}
_CREATION = {"created", "create", "creation", "inserted", "added", "occurred"}
_TIME = {"at", "on", "date", "time", "datetime", "timestamp", "ts", "utc", "gmt"}
_FILLERS = {"last", "filter", "if", "than", "or", "equal", "range", "only", "when"}
_GROUPS = "filters?|query|where|criteria|search|params|options"
_LATER = r"(after|since|newer than|later than|greater than)\b"
_SAYS_CHANGE = rf"\b(updated|modified|changed|edited|changes)\b[^.]{{0,40}}\b{_LATER}"
_SAYS_CREATION = rf"\b(created|added|occurred)\b[^.]{{0,40}}\b{_LATER}"
_DEEPEST = 4


class Moment(IntEnum):
    """What a time is the time of. The more useful comes first."""

    CHANGE = 0
    UNTOLD = 1
    CREATION = 2


@dataclass(frozen=True)
class Bound:
    """A lower bound on a time of the rows."""

    slot: Slot
    moment: Moment
    words: frozenset[str]
    """Those that name the field, such as "updated" and "at"."""
    is_exclusive: bool


def find_bounds(listing: Listing) -> list[Bound]:
    """Return a listing's lower bounds, the best for increments first."""
    paging = listing.operation.pagination
    taken = list(style_data(paging.style).values()) if paging else []
    taken += [each for v in taken if isinstance(v, list) for each in v]
    slots = [slot for slot in listing.inputs if slot.location != "body"]
    slots += _walk_body(listing, listing.body_fields)
    found = (_read_bound(s, listing) for s in slots if s.parameter not in taken)
    return sorted(filter(None, found), key=lambda b: (b.moment, b.is_exclusive))


def moment_of(slot: Slot, listing: Listing) -> Moment | None:
    """Return what a row's field is the time of, if it is a time of the row itself."""
    words = _without_noun(english.split(slot.name), listing)
    if not holds_time(slot) or not words <= _CHANGE | _CREATION | _TIME | _FILLERS:
        return None
    if words & _CHANGE:
        # A bare `changes` is a count.
        is_time = words & _TIME or not words & {
            "change",
            "changes",
            "update",
            "updates",
        }
        return Moment.CHANGE if is_time else None
    return Moment.CREATION if words & (_CREATION | _TIME) else None


def holds_time(slot: Slot) -> bool:
    """Return whether a slot's type allows a time, as text or as a number."""
    kinds = (Scalar.DATETIME, Scalar.DATE, Scalar.STRING, Scalar.INTEGER, Scalar.NUMBER)
    return slot.can_be(*kinds)


def _walk_body(listing: Listing, slots: list[Slot]) -> Iterator[Slot]:
    """Yield the body's fields, but not the filters that are on other things."""
    known = _CHANGE | _CREATION | _TIME | _FILLERS | _INCLUSIVE | _EXCLUSIVE
    for slot in slots:
        if slot.name.isidentifier() and not slot.deprecated:
            yield slot
            is_own = _is_group(slot.name, listing) or known & {
                *english.split(slot.name)
            }
            if is_own and len(slot.keys) < _DEEPEST:
                yield from _walk_body(listing, listing.fields_in(slot))


def _is_group(name: str, listing: Listing) -> bool:
    words = english.split(name)
    is_own = english.key(words) == english.key(listing.noun)
    return is_own or bool(re.fullmatch(_GROUPS, "".join(words)))


def _without_noun(words: english.Words, listing: Listing) -> set[str]:
    own = set(map(english.stem, listing.noun)) - _CHANGE
    return {word for word in words if english.stem(word) not in own}


def _read_bound(slot: Slot, listing: Listing) -> Bound | None:
    keys = [key for key in slot.keys[:-1] if not _is_group(key, listing)]
    name = " ".join([*keys, slot.name]).replace(">=", " gte").replace(">", " gt")
    words = _without_noun(english.split(name.replace("<", " lt ")), listing)
    lower = words & (_INCLUSIVE | _EXCLUSIVE)
    own = words - lower - _FILLERS
    if not holds_time(slot) or not own <= _CHANGE | _CREATION | _TIME:
        return None
    is_field = any(each.word == slot.word for each in listing.facts)
    if lower & {"start", "begin"} and (len(lower) > 1 or is_field):
        return None  # It is about when a row's subject starts.
    says_change = slot.says(_SAYS_CHANGE)
    if slot.location == "header" and not (says_change and slot.says(r"\bonly\b")):
        return None  # If-Modified-Since usually asks for all or nothing.
    is_told = says_change or slot.says(_SAYS_CREATION)
    if not lower and not (own and is_told and not slot.says("before|less than")):
        return None
    is_dated = Scalar.DATETIME in slot.options or Scalar.DATE in slot.options
    if not (own or is_told or is_dated or "since" in lower):
        return None
    if slot.says(r"\b(id|sequence|version|revision|number of \w+)\b") and not (
        is_dated or own or is_told
    ):
        return None
    if own & _CHANGE or (says_change and not own & _CREATION):
        moment = Moment.CHANGE
    elif own or is_told or "since" not in lower:
        moment = Moment.CREATION
    else:
        moment = Moment.UNTOLD
    is_exclusive = bool(lower & _EXCLUSIVE) and not {"equal", "on"} & words
    return Bound(slot, moment, frozenset(own), is_exclusive)
