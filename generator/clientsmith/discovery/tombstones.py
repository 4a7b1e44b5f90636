"""The field by which a row says that it is deleted."""

from clientsmith.discovery.listings import Listing, choices_of
from clientsmith.discovery.proposals import Setting
from clientsmith.ir import Scalar
from clientsmith_runtime.paging.vocabulary import is_named

_FLAGS = "(is|has|was)?(soft)?(deleted|removed)(flag)?|(is)?tombstone"
_TIMES = (
    "(deleted|deletion|delete)(at|on|date|time|datetime|timestamp)|(date|time)deleted"
)
_STATES = "(lifecycle)?(state|status)"
_GONE = ("deleted", "removed", "purged")


def propose_tombstone(listing: Listing) -> Setting | None:
    """Return what marks a deleted row, if the rows have such a field."""
    keys = ("deleted_when",)
    for slot in listing.hinted_facts:
        is_flag = Scalar.BOOLEAN in slot.options or choices_of(slot) == [True]
        if slot.named(_FLAGS) and is_flag:
            return Setting(keys, slot.path, "The rows have this flag.")
    for slot in listing.hinted_facts:
        is_time = slot.can_be(Scalar.DATETIME, Scalar.DATE, Scalar.STRING)
        is_planned = slot.says(r"\bwill\b|schedul")
        if slot.named(f"{_TIMES}|deleted") and is_time and not is_planned:
            doubt = "The field must be null or missing in every live row."
            return Setting(keys, slot.path, doubt=doubt)
    for slot in listing.hinted_facts:
        gone = [each for each in choices_of(slot) if str(each).lower() in _GONE]
        if gone and is_named(slot.name, _STATES):
            return Setting(keys, {slot.path: gone}, "The field's enum has this value.")
    return None
