"""The filters that hide rows unless a request says otherwise."""

import re
from collections.abc import Iterator

from clientsmith.analyze.pagination.slots import Slot
from clientsmith.discovery.arguments import EVERYTHING, place_of
from clientsmith.discovery.listings import Listing, choices_of
from clientsmith.discovery.proposals import Setting
from clientsmith.ir import Scalar

_STATES = ".*(state|status)(es)?"
# These choose a reply's fields, or how other filters combine.
_NO_FILTERS = ".*(fields?|expand|embed|include|view|sort|order|projection|match|mode).*"
_HIDDEN = (
    "archived|inactive|disabled|closed|completed|cancell?ed|expired|hidden|drafts?"
)
_SHOWS = "(include|show|with)"
_GONE = "(soft)?deleted|removed|deletes"
_TOLD_WIDEST = re.compile(r"""(?:[`'"]|, |\b(?:and|or) )(all|any)(?=[`'".,]|$)""")
_DEFAULT = re.compile(
    r"\bdefaults?(?: value)?(?: is| to|:| =) [`'\"*]*(\w+)", re.IGNORECASE
)


def propose_filters(listing: Listing) -> Iterator[Setting]:
    """Yield the values that show all rows, and a doubt for a filter that has none."""
    for slot in listing.inputs:
        keys = place_of(slot, listing)
        if not keys or slot.location == "header":
            continue
        if _is_switch(slot, listing, _HIDDEN):
            yield Setting(keys, True, "Without it, some rows are hidden.")
        elif found := _widen(slot, keys, _find_default(slot, listing)):
            yield found


def propose_deleted_switch(listing: Listing) -> Setting | None:
    """Return the setting with which a list includes its deleted rows, if it has one."""
    for slot in listing.inputs:
        if slot.named(f"{_SHOWS}({_GONE}).*") and _is_switch(slot, listing, _GONE):
            keys = place_of(slot, listing)
            return Setting(keys, True, "It shows the tombstones.") if keys else None
    return None


def _is_switch(slot: Slot, listing: Listing, hidden: str) -> bool:
    """Return whether a slot is a flag that is off, and that shows more rows when on."""
    is_named = slot.named(f"{_SHOWS}({hidden})[a-z]*") or (
        slot.named("(show)?all") and slot.says(r"\b(show|include|return|list)")
    )
    is_on = _find_default(slot, listing) == "true"
    return is_named and Scalar.BOOLEAN in slot.options and not is_on


def _widen(slot: Slot, keys: tuple[str, ...], default: str) -> Setting | None:
    choices = [each for each in choices_of(slot) if isinstance(each, str)]
    is_state = slot.named(_STATES)
    if default in EVERYTHING or slot.named(_NO_FILTERS) or slot.required:
        return None
    widest = [each for each in choices if each.lower() in EVERYTHING]
    if is_state and not choices and Scalar.STRING in slot.options:
        widest = _TOLD_WIDEST.findall(slot.description)[:1]
    is_narrow = default in map(str.lower, choices)
    if len(widest) == 1 and (is_state or is_narrow):
        evidence = (
            f"The default is {default}." if default else "A default may hide rows."
        )
        return Setting(keys, widest if slot.item else widest[0], evidence)
    if is_state and is_narrow and len(choices) > 1:
        if slot.item and all(map(str.isidentifier, choices)):
            return Setting(keys, choices, f"The default is {default}.")
        doubt = f"{slot.name} is {default} by default, and no value shows all rows."
        return Setting((), doubt=doubt)
    return None


def _find_default(slot: Slot, listing: Listing) -> str:
    """Return a slot's default in lower case, from its schema or its description."""
    default = getattr(listing.parameter_for(slot), "default", None)
    if isinstance(default, list) and default:
        default = default[0]
    if default is not None:
        return str(default).lower()
    told = _DEFAULT.search(slot.description)
    return told[1].lower() if told else ""
