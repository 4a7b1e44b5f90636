"""The field that tells one row from another."""

from collections.abc import Sequence

from clientsmith import ir
from clientsmith.analyze.pagination.slots import Slot
from clientsmith.analyze.resources import vocabulary as english
from clientsmith.discovery.listings import Listing
from clientsmith.discovery.proposals import Setting
from clientsmith.discovery.references import find_reference
from clientsmith.discovery.routes import Route
from clientsmith.ir import Scalar
from clientsmith_runtime.paging.identity import key_names
from clientsmith_runtime.paging.vocabulary import plain_name, stems_of

_OTHER_IDS = "sid|gid|uid|arn|pk|identifier"
_LABELS = ("key", "slug", "code", "number", "name", "sha")
_UNIQUE = r"^\W*(an? |the )?(\w+ )?unique\b[^.]* (id|identifier|key|name)\b"


def propose_key(listing: Listing, on_one_row: Sequence[ir.Operation]) -> Setting | None:
    """Return a listing's key, if any. `on_one_row` has the operations at its /{id}."""
    stated = getattr(getattr(listing.operation.pagination, "style", None), "key", None)
    if stated:
        value = stated if isinstance(stated, str) else list(stated)
        return Setting(("key",), value, "The pagination has this key.")
    facts = [s for s in listing.facts if s.options != (Scalar.BOOLEAN,)]
    if own := _find_own_id(facts, listing):
        return Setting(("key",), own.path)
    if english.key(listing.noun) == "commit" and any(s.name == "sha" for s in facts):
        return Setting(("key",), "sha")
    if addressed := _find_address(listing, on_one_row):
        return addressed
    if listing.is_open:
        doubt = "The spec declares no fields for these rows."
        return Setting(("key",), "id", doubt=doubt)
    noun = english.key(listing.noun)
    guesses = [
        *(slot for slot in facts if slot.says(_UNIQUE)),
        *(
            s
            for end in _LABELS
            for s in facts
            if plain_name(s.name) in (end, noun + end)
        ),
    ]
    doubt = "The rows have no id, and this field may not be unique."
    return Setting(("key",), guesses[0].path, doubt=doubt) if guesses else None


def _find_own_id(facts: list[Slot], listing: Listing) -> Slot | None:
    models = [listing.definitions[each].name for each in sorted(listing.models)]
    nouns = [" ".join(listing.noun), *models[:1], listing.noun[-1]]
    by_name = {slot.name: slot for slot in reversed(facts)}
    names = tuple(slot.name for slot in facts)
    for noun in nouns:
        if own := key_names(names, frozenset(stems_of(noun)))[0]:
            return by_name[own[0]]
    own_ids = [f"{english.key(listing.noun)}{end}" for end in _OTHER_IDS.split("|")]
    return next(
        (s for s in facts if s.named(_OTHER_IDS) or plain_name(s.name) in own_ids),
        None,
    )


def _find_address(
    listing: Listing, on_one_row: Sequence[ir.Operation]
) -> Setting | None:
    """Return the field by which another operation asks for one of the rows."""
    for operation in sorted(on_one_row, key=lambda each: each.method != "GET"):
        key = f"path:{Route(operation.path).parts[-1].parameter}"
        for parameter in operation.parameters:
            found = parameter.key == key and find_reference(parameter, listing)
            if found and found.is_sure:
                return Setting(("key",), found.path, f"{operation.key} takes it.")
            if found and listing.is_open:
                doubt = f"The rows are not declared, but {operation.key} takes it."
                return Setting(("key",), found.path, doubt=doubt)
    return None
