"""Choosing the evidence for each event: its signs first, and then its shape.

A sign is a header or a property whose value names the event. A delivery with another
value there is another event, while in any other place it is drift. So only places that
are meant to name an event are signs, and further ones only where those do not suffice.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import Any

from clientsmith import names
from clientsmith.analyze.webhooks.events import Event, Fact, Place
from clientsmith_runtime.webhooks.events import NAME_FORMS, fold
from clientsmith_runtime.wire.media import family

# Each is matched against the words of a place's name, with underscores between them.
_NAMES_AN_EVENT = re.compile(
    r"(.*_)?((event|topic)|(event|notification|webhook|callback)_(type|name|key|code))"
)
_MAY_NAME_AN_EVENT = re.compile("type|action|kind")
_NAMES_MANY_EVENTS = re.compile(
    r"(.*_)?(event|notification|(web)?hook|callback|batch)s?"
)
_MOST_IN_AN_ENVELOPE = 4


def add_signs(events: Sequence[Event]) -> None:
    """Give each event its signs: stated ones, those that its name implies, then others."""
    for event in events:
        event.signs = {
            place: fact.values
            for place, fact in event.facts.items()
            if fact.values and _is_naming(event, place, fact)
        } or {
            place: fact.values
            for place, fact in event.facts.items()
            if fact.is_tag and "." not in place.name
        }
    for place in dict.fromkeys(place for event in events for place in event.signs):
        _share_out(place, [event for event in events if place in event.signs])
    if any(can_be_confused(*pair) for pair in combinations(events, 2)):
        open_places: dict[Place, list[Event]] = {}
        for event in events:
            for place in _open_places(event):
                open_places.setdefault(place, []).append(event)
        for place, holders in open_places.items():
            _infer_from_names(place, holders)
    _close_open_places(events)
    unnamed = {event for event in events if not event.signs}
    for one, other in combinations(events, 2):
        if can_be_confused(one, other) and (
            {one, other} <= unnamed or _share_a_sign(one, other)
        ):
            _separate(one, other)
    for event in [each for each in events if not each.signs]:
        _expect_own_name(event)


def can_be_confused(one: Event, other: Event) -> bool:
    """Return whether a delivery could have the signs of both events."""
    for place, values in one.signs.items():
        if place in other.signs and not _overlap(values, other.signs[place]):
            return False
    return True


def _share_a_sign(one: Event, other: Event) -> bool:
    return not one.signs.keys().isdisjoint(other.signs)


def _overlap(values: Iterable[Any], others: Iterable[Any]) -> bool:
    return not _folded(*values).isdisjoint(_folded(*others))


@lru_cache(maxsize=4096, typed=True)
def _folded(*values: Any) -> frozenset[str]:
    """Each event is compared with every other, so its values are folded only once."""
    return frozenset(map(fold, values))


@lru_cache(maxsize=4096)
def _words(text: str) -> str:
    return "_".join(names.words(text)).lower()


def _is_naming(event: Event, place: Place, fact: Fact) -> bool:
    """Return whether a place is meant to say which event a delivery is."""
    depth = 0 if place.is_header else place.name.count(".")
    if depth > 1:
        return False
    if fact.values and _overlap(fact.values, _own_names(event)):
        return True
    if _NAMES_AN_EVENT.fullmatch(_words(place.name)):
        return bool(fact.values) or not depth
    is_usual = not place.is_header and _MAY_NAME_AN_EVENT.fullmatch(place.name)
    # With several values, such a property more likely says what sort of thing was sent.
    return bool(is_usual) and len(fact.values) < 2


def _open_places(event: Event) -> list[Place]:
    """Return the places that allow any text, and could hold the event's name."""
    name = _words(event.declared.webhook.name)
    # The items of a batch such as "mail-events" have names of their own.
    is_mixed = event.is_batch and _NAMES_MANY_EVENTS.fullmatch(name)
    return [
        place
        for place, fact in event.facts.items()
        if fact.is_text and not fact.values and _is_naming(event, place, fact)
        if place.is_header or not is_mixed
    ]


def _expect_own_name(event: Event) -> None:
    """Keep other events from passing for one that no rival has given a sign.

    A property such as `type` may mean something else. So unless an example shows that
    it names the event, only a value in the form of another event's name counts.
    """
    name = event.declared.webhook.name
    if _NAMES_MANY_EVENTS.fullmatch(_words(name)):
        return
    for place in _open_places(event):
        examples = event.examples(place)
        if any(fold(each) != fold(name) for each in examples):
            continue
        if examples and _NAMES_AN_EVENT.fullmatch(_words(place.name)):
            event.signs[place] = examples
        elif any(form.fullmatch(name) for form in NAME_FORMS):
            event.likely.append(place)


def _own_names(event: Event) -> list[str]:
    declared = event.declared
    return [declared.webhook.name, *filter(None, [declared.spec.get("operationId")])]


def _share_out(place: Place, events: Sequence[Event]) -> None:
    """Narrow a list of values that events share to those that end in each one's name."""
    claims: dict[Event, list[Any]] = {}
    for event in events:
        others = (each.signs[place] for each in events if each is not event)
        if any(_overlap(event.signs[place], values) for values in others):
            endings = tuple(f"_{_words(name)}" for name in _own_names(event))
            named = [
                value
                for value in event.signs[place]
                if f"_{_words(str(value))}".endswith(endings)
            ]
            # "item.created" is the name of ItemCreated, and "line_item.created" is not.
            fewest = min((len(names.words(str(v))) for v in named), default=0)
            closest = [v for v in named if len(names.words(str(v))) == fewest]
            claims[event] = [v for v in closest if v in _own_names(event)] or closest
    taken = {fold(value) for values in claims.values() for value in values}
    for event, own in claims.items():
        rest = [value for value in event.signs[place] if fold(value) not in taken]
        event.signs[place] = own or rest or event.signs[place]


def _infer_from_names(place: Place, events: Sequence[Event]) -> None:
    """Take a place that allows any text to hold the event's name, if the spec agrees.

    A wrong guess makes deliveries unknown events, and never other events.
    """
    guesses = {event: _name_on_the_wire(event) for event in events}
    examples = {event: event.examples(place) for event in events}
    given = [example for own in examples.values() for example in own]
    if len(set(map(fold, guesses.values()))) < 2:
        return
    if given:
        is_borne_out = _overlap(given, guesses.values())
    else:
        are_dotted = all("." in name for name in guesses.values())
        is_borne_out = are_dotted or bool(_NAMES_AN_EVENT.fullmatch(_words(place.name)))
    if is_borne_out:
        first_spellings = {fold(each): each for each in reversed(given)}
        for event, guess in guesses.items():
            event.signs[place] = [first_spellings.get(fold(guess), guess)]
    elif _NAMES_AN_EVENT.fullmatch(_words(place.name)) and _are_distinct(examples):
        for event, own in examples.items():
            # The example of a batch's item is only one of the events that it may hold.
            if place.is_header or not event.is_batch:
                event.signs[place] = own


def _close_open_places(events: Sequence[Event]) -> None:
    """Give a value to an event that allows any text where others have their names.

    By its shape alone, it would take in every event that the spec lacks.
    """
    places = dict.fromkeys(place for event in events for place in event.signs)
    for event in [each for each in events if not each.signs]:
        for place in places:
            fact = event.facts.get(place)
            if (
                fact
                and fact.is_text
                and not fact.values
                and (place.is_header or not event.is_batch)
            ):
                others = [v for each in events for v in each.signs.get(place, ())]
                own = [v for v in event.examples(place) if not _overlap([v], others)]
                event.signs[place] = own or [_name_on_the_wire(event)]


def _are_distinct(examples: dict[Event, list[Any]]) -> bool:
    pairs = combinations(examples.values(), 2)
    return all(examples.values()) and not any(_overlap(*pair) for pair in pairs)


def _name_on_the_wire(event: Event) -> str:
    """Return an event's name, less the action that its body states: "issues/opened"."""
    name, *ids = _own_names(event)
    if ids and "/" in ids[0].strip("/") and fold(ids[0]) == fold(name):
        return _words(ids[0].strip("/").partition("/")[0])
    for values in event.signs.values():
        ending = f"_{_words(str(values[0]))}"
        if len(values) == 1 and _words(name).endswith(ending):
            return _words(name).removesuffix(ending)
    return name.strip("/") or name


def _separate(one: Event, other: Event) -> None:
    """Add the outermost place in which two events allow no common value, if any."""
    places = [
        place
        for place, fact in one.facts.items()
        if place not in one.signs or place not in other.signs
        if place.is_header or one.is_batch == other.is_batch
        if fact.values and place in other.facts and other.facts[place].values
        if not _overlap(fact.values, other.facts[place].values)
    ]
    if places:
        place = min(places, key=lambda each: each.name.count("."))
        for event in one, other:
            event.signs.setdefault(place, event.facts[place].values)


def add_shapes(events: Sequence[Event]) -> None:
    """List the paths of each event that its signs may not settle."""
    for event in events:
        rivals = [e for e in events if e is not event and can_be_confused(event, e)]
        is_named = any(
            len(events) > 1 or event.facts[place].is_required for place in event.signs
        )
        payload = event.declared.webhook.payload
        # The runtime must know a form's own fields from one that only carries JSON.
        is_form = payload and family(payload.media_type) == "form"
        if (
            is_named
            and not is_form
            and not any(_share_a_sign(event, e) for e in rivals)
        ):
            continue
        top = _paths(event, 0)
        # Inner paths are listed only where the outer ones could be another event's.
        is_envelope = not is_named and len(top) <= _MOST_IN_AN_ENVELOPE
        is_alike = any(
            _required(top) <= (other := _paths(each, 0)).keys()
            or _required(other) <= top.keys()
            for each in rivals
        )
        event.shape = _paths(event, 1) if is_envelope or is_alike else top
        if len(events) == 1:
            # With no other event to be, a body that lacks a property has drifted.
            event.shape = dict.fromkeys(event.shape, False)


def _paths(event: Event, depth: int) -> dict[str, bool]:
    return {
        place.name: fact.is_required
        for place, fact in event.facts.items()
        if not place.is_header and place.name.count(".") <= depth
    }


def _required(paths: dict[str, bool]) -> set[str]:
    return {path for path, is_required in paths.items() if is_required}
