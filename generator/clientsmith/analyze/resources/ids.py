"""Telling an operationId that a person chose from one that a machine made."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto

from clientsmith.analyze.resources import vocabulary
from clientsmith.analyze.resources.routes import Route
from clientsmith.analyze.resources.vocabulary import Words, is_verb, is_version, split

_METHODS = frozenset({"get", "post", "put", "patch", "delete", "head", "options"})
# What Django REST framework, Rails, Laravel and API Platform put after a path.
_AFTER_PATH = re.compile(
    r"(bulk_)?(list|create|read|retrieve|(partial_)?update|delete|destroy|index|show"
    r"|store)|(get|post|put|patch|delete)_(collection|item|subresource)"
)
_JSON_API = re.compile(r"-[a-z]+_(instance|collection|to_(one|many)_relat\w+)$")
_HUMAN = frozenset({"list", "get", "create", "update", "delete"})
# Fewer IDs than this may be alike by chance.
_MANY = 8
_TEMPLATE = re.compile(r"(Create|Fetch|List|Update|Delete)[A-Z][A-Za-z\d]*")
_CLASS_WORDS = (
    "controller",
    "handler",
    "resource",
    "api",
    "service",
    "view",
    "viewset",
)
_NO_NAME = re.compile(r"[\da-f]{32}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|[\W\d_]*")


@dataclass(frozen=True)
class Id:
    """The parts of an operationId."""

    words: Words = ()
    """What a person wrote, which may be the name of a function inside a machine's ID."""
    owners: tuple[Words, ...] = ()
    """What stands before it, as `storage` and `buckets` in `storage.buckets.list`."""
    is_chosen: bool = False
    """Whether it was meant as the operation's name."""


class _Echo(Enum):
    """Whether an ID only repeats its method and path."""

    NO = auto()
    MAYBE = auto()
    """As `getUsers`, which a person may have written too."""
    SURELY = auto()


def read_ids(routes: Sequence[Route]) -> dict[str, Id]:
    """Return each operation's ID, by "METHOD path"."""
    given = {route.key: route.spec.get("operationId", "") for route in routes}
    named = [route for route in routes if given[route.key]]
    echoes = {route.key: _echo(route, given[route.key]) for route in named}
    counts = Counter(echoes.values())
    is_habit = counts[_Echo.NO] <= len(named) / 2 and (
        counts[_Echo.SURELY] >= len(named) / 4
        or counts[_Echo.NO] <= (len(named) - _MANY) / 10
    )
    made = {_Echo.SURELY, _Echo.MAYBE} if is_habit else {_Echo.SURELY}
    ids = {
        route.key: (
            Id() if echoes.get(route.key) in made else _read(route, given[route.key])
        )
        for route in routes
    }
    if _is_templated(named) or _says_methods(named):
        return {key: replace(each, is_chosen=False) for key, each in ids.items()}
    return _without_common_start(ids)


def _without_common_start(ids: dict[str, Id]) -> dict[str, Id]:
    """The service's name before every ID tells none from another."""
    found = [each for each in ids.values() if each.words]
    nested = [each for each in found if each.owners[1:]]
    if len({each.owners[:1] for each in found}) == 1 and len(nested) > len(found) / 2:
        return {k: replace(each, owners=each.owners[1:]) for k, each in ids.items()}
    if (
        found[_MANY:]
        and len({each.words[0] for each in found}) == 1
        and all(each.words[1:] and not is_verb(each.words[0]) for each in found)
    ):
        return {k: replace(each, words=each.words[1:]) for k, each in ids.items()}
    return ids


def _says_methods(routes: Sequence[Route]) -> bool:
    """Return whether the IDs are the names of classes or paths, with the HTTP method."""
    methods = [
        route.method
        for route in routes
        if (words := split(route.spec["operationId"]))
        and route.method.lower() in (words[0], words[-1])
    ]
    return len(methods) >= max(_MANY, 0.95 * len(routes)) and "POST" in methods


def _is_templated(routes: Sequence[Route]) -> bool:
    """Return whether one template made all IDs, as `FetchCall` and `ListCall`."""
    found = [_TEMPLATE.fullmatch(r.spec.get("operationId", "")) for r in routes]
    lists = [split(each[0]) for each in found if each and each[1] == "List"]
    return (
        all(found)
        and any(each and each[1] == "Fetch" for each in found)
        and sum(map(vocabulary.is_plural, lists)) <= len(lists) / 2
    )


def _echo(route: Route, given: str) -> _Echo:
    if _JSON_API.search(given):
        return _Echo.SURELY
    words, method = split(given), route.method.lower()
    while words and words[-1].isdigit() and words[-1] not in route.path_words:
        words = words[:-1]
    if words[-1:] == (method,) and "by" in words and not is_verb(words[0]):
        return _Echo.SURELY  # as PetsByOwnerIdGet
    for size in (1, 2, 3):
        ending = "_".join(words[-size:])
        is_usual = ending == method or (
            ending in given and _AFTER_PATH.fullmatch(ending)
        )
        if is_usual and _says_path(route, words[:-size]):
            is_plain = ending in _HUMAN or given.endswith(f".{method}")
            is_human = is_plain and not _has_keys(route, words[:-size])
            return _Echo.MAYBE if is_human else _Echo.SURELY
    if words[:1] == (method,) and _says_path(route, words[1:]):
        is_versioned = any(map(is_version, words[1:2]))
        is_human = method in _HUMAN and not (
            is_versioned or _has_keys(route, words[1:])
        )
        return _Echo.MAYBE if is_human else _Echo.SURELY
    if "by" in words and words[0] in vocabulary.PLAIN_VERBS:
        return _Echo.MAYBE if _says_path(route, words[1:]) else _Echo.NO
    return _Echo.NO


def _has_keys(route: Route, words: Words) -> bool:
    """Return whether `words` spell the path's end with its placeholders in their places."""
    steps = route.steps[route.start :]
    text = "".join(w for s in steps for w in (*s.words, *split(" ".join(s.keys))))
    return any(step.keys for step in steps) and "".join(words).endswith(text)


def _says_path(route: Route, words: Words) -> bool:
    """Return whether `words` hold the path's fixed steps, and nothing that it lacks."""
    text = "".join(words)
    steps = ["".join(step.words) for step in route.steps[route.start :]]
    if not all(step in text for step in steps):
        return False
    known = {*route.path_words, *steps, "by", "and", "with", "api"}
    known |= {"".join(split(name)) for name in route.placeholders}
    return text in "".join(route.path_words) or all(
        word in known or is_version(word) for word in words
    )


def _read(route: Route, given: str) -> Id:
    if _NO_NAME.fullmatch(given) or _is_run_together(route, given):
        return Id()
    method = route.method
    appended = re.sub(r"\W", "_", f"{route.path}_{method.lower()}")
    own = re.sub(rf"_?[Uu]sing_?(?i:{re.escape(method)})(_?\d+)?$", "", given)
    own = own.removesuffix(appended)
    tags = " ".join(route.spec.get("tags", ())[:1])
    is_function = own != given or tags.endswith("-controller")
    own, is_numbered = re.subn(r"(_\d{1,2}|\(\d+\))$", "", own)
    is_function |= bool(is_numbered) and not own.islower()  # as findAll_1
    pieces = [own] if " " in own else re.split(r"[./#\\]|::", own)
    if not pieces[1:]:  # as Runs_List and UsersController_findAll
        parts = re.fullmatch(r"([A-Za-z][A-Za-z\d]+)_([A-Za-z][A-Za-z\d]*)", own)
        if parts and not own.islower() and not _has_verb(split(parts[1])):
            pieces = [*parts.groups()]
    *owners, words = [each for each in map(split, pieces) if each] or [()]
    if words[1:] and words[-1] == method.lower() and is_verb(words[0]):
        is_spare = method != "DELETE" or vocabulary.is_undoing(words[0])
        words = words[:-1] if is_spare else words
    if "controller" in words[1:-1] and not _has_verb(words):
        index = words.index("controller") + 1
        owners, words = [*owners, words[:index]], words[index:]
    is_function |= any(owner[-1] == "controller" for owner in owners)
    owners = [_without_class_word(owner) for owner in owners]
    owners = [o for o in owners if o[0] not in ("api", "controllers") or o[1:]]
    owners = [owner for owner in owners if not is_version(owner[0])]
    return Id(words, tuple(owners), bool(words) and not is_function)


def _is_run_together(route: Route, given: str) -> bool:
    """Return whether an ID is a sentence that has lost its spaces."""
    return any(
        len(word) > 18 and word.isascii() and word not in route.path_words
        for word in split(given)
    )


def _has_verb(words: Words) -> bool:
    return words[0] in vocabulary.PLAIN_VERBS - {"store", "index"} | _METHODS


def _without_class_word(words: Words) -> Words:
    """Return the name of a framework's class without its kind: `pet` for `PetHandler`."""
    while words[1:] and words[-1] in _CLASS_WORDS:
        words = words[:-1]
    return words
