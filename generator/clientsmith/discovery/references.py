"""Which field of a row a parameter takes, to name that row."""

import re
from dataclasses import dataclass

from clientsmith import ir
from clientsmith.analyze.pagination.slots import Slot
from clientsmith.analyze.resources import vocabulary as english
from clientsmith.discovery.listings import Listing, is_single
from clientsmith.ir import Scalar
from clientsmith_runtime.paging.vocabulary import plain_name

# For each word of a parameter, the fields that it may mean, the likeliest first.
_MEANINGS = {
    "id": ("id", "uuid", "guid", "uid", "gid", "sid", "identifier"),
    "identifier": ("identifier", "id", "uuid"),
    "uuid": ("uuid", "id"),
    "guid": ("guid", "id"),
    "gid": ("gid", "id"),
    "uid": ("uid", "id"),
    "sid": ("sid",),
    "pk": ("pk", "id"),
    "index": ("index", "number"),
    "number": ("number",),
    "username": ("username", "login", "handle", "name"),
    "login": ("login", "username"),
    "slug": ("slug",),
    "sha": ("sha",),
    "key": ("key",),
    "code": ("code",),
    "name": ("login", "username", "name", "slug"),
}


@dataclass(frozen=True)
class Reference:
    """The path of a field that a parameter takes."""

    path: str
    is_sure: bool = True


def find_reference(parameter: ir.Parameter, listing: Listing) -> Reference | None:
    """Return the field for a parameter that names one of a listing's own rows."""
    if found := find_namesake(parameter, listing):
        return found
    words = english.split(parameter.wire_name)
    subject = subject_of(parameter)
    if subject and not is_same_noun(subject, listing.noun):
        return None
    if listing.is_open:
        return Reference(words[-1] if subject != words else "id", is_sure=False)
    return _choose_field(parameter, listing.facts, listing)


def find_namesake(parameter: ir.Parameter, listing: Listing) -> Reference | None:
    """Return the field of a parameter's own name, or the one inside such an object."""
    name, subject = plain_name(parameter.wire_name), "".join(subject_of(parameter))
    # In a list of namespaces, `metadata.namespace` is not the row's own name.
    is_own = english.stem(name) == english.key(listing.noun)
    for slot in listing.facts:
        if plain_name(slot.name) == name and not (is_own and slot.keys[1:]):
            return Reference(str(slot.path))
    for slot in listing.fields:
        if subject and plain_name(slot.name) == subject:
            inner = list(filter(is_single, listing.fields_in(slot)))
            return _choose_field(parameter, inner, listing)
    return None


def guess_reference(parameter: ir.Parameter, listing: Listing) -> Reference | None:
    """Return the field for a parameter whose place alone says that it names a row."""
    found = _choose_field(parameter, listing.facts, listing)
    path = "id" if listing.is_open else found and found.path
    return Reference(path, is_sure=False) if path else None


def subject_of(parameter: ir.Parameter) -> english.Words:
    """Return the thing that a parameter names, such as "order" for `order_id`."""
    words = english.split(parameter.wire_name)
    while words and words[-1] in (*_MEANINGS, "or"):
        words = words[:-1]
    return words


def is_same_noun(one: english.Words, other: english.Words) -> bool:
    """Return whether two phrases may name one thing, as "repo" and "repositories" do."""
    short, long = sorted([english.key(one), english.key(other)], key=len)
    return bool(short) and (short in long or english.key(one[-1:]) in long)


def _choose_field(
    parameter: ir.Parameter, fields: list[Slot], listing: Listing
) -> Reference | None:
    kinds = ir.options(parameter.type, listing.definitions)
    is_number = set(kinds) - {Scalar.NULL} <= {Scalar.INTEGER, Scalar.NUMBER}
    if is_number:
        # Some servers send as text the ids that they take as numbers.
        numbers = (Scalar.INTEGER, Scalar.NUMBER)
        fields = [slot for slot in fields if slot.can_be(*numbers) or slot.named("id")]
    by_name = {plain_name(slot.name): slot for slot in reversed(fields)}
    own = english.key(listing.noun)

    def find(word: str) -> Slot | None:
        names = (prefix + name for name in _MEANINGS[word] for prefix in ("", own))
        return next((by_name[name] for name in names if name in by_name), None)

    named = [word for word in english.split(parameter.wire_name) if word in _MEANINGS]
    sentence = parameter.description.lower().partition(". ")[0]
    told = [word for word in re.findall("[a-z]+", sentence) if word in _MEANINGS]
    if found := next(filter(None, map(find, named or told)), None):
        return Reference(str(found.path))
    own_id = find("id")
    if own_id and own_id.is_number == is_number and not named:
        return Reference(str(own_id.path))
    handle = by_name.get("login") or by_name.get("username")
    if handle and not named and not is_number:
        return Reference(str(handle.path))
    guesses = ("id",) if named or is_number else ("slug", "name", "key", "sha", "id")
    found = next(filter(None, map(find, guesses)), None)
    return Reference(str(found.path), is_sure=False) if found else None
