"""A spec's paths as a tree of resources, and the verb for each method on one."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

from clientsmith.analyze.resources import vocabulary
from clientsmith.analyze.resources.vocabulary import (
    Words,
    is_call,
    is_plural,
    is_verb,
    split,
)
from clientsmith.spec import Document

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_NOISE = re.compile(
    r"api|rest|restapi|json|v|(api[-_]?)?v\d[\w.-]*|\d[\d._-]*((alpha|beta|preview)\w*)?",
    re.IGNORECASE,
)
_FORMAT = re.compile(r"\.(json|xml|php|aspx?|\{[^{}]*\})$")
_VERBS = {"PUT": "replace", "PATCH": "update"}
# A start that this share of the operations have says nothing about any of them.
_NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Step:
    """A fixed segment of a path, with the placeholders that follow it."""

    words: Words
    keys: tuple[str, ...] = ()


@dataclass(frozen=True)
class Route:
    """An operation, with what its path and its responses say about it."""

    method: str
    path: str
    spec: dict[str, Any]
    steps: tuple[Step, ...]
    returns_array: bool
    start: int = 0
    """How many of the steps nearly all operations share."""

    @property
    def key(self) -> str:
        """Its "METHOD path"."""
        return f"{self.method} {self.path}"

    @property
    def placeholders(self) -> list[str]:
        """The names in its path's braces."""
        return PLACEHOLDER.findall(self.path)

    @property
    def path_words(self) -> Words:
        """Every word of its path, noise and placeholders included."""
        return split(self.path)

    def place(self, index: int) -> tuple[Words, ...]:
        """Return what the paths through its step at `index` have in common."""
        return tuple(step.words for step in self.steps[: index + 1])


def read_routes(document: Document) -> list[Route]:
    """Return the document's operations, in its order."""
    routes = [
        Route(method, path, spec, _steps(path), _returns_array(document, spec, at))
        for method, path, spec, at in document.operations()
    ]
    start = 0
    while prefix := _shared_start(routes, start):
        start += 1
        routes = [
            (
                replace(route, start=start)
                if route.steps[start:] and route.place(start - 1) == prefix
                else route
            )
            for route in routes
        ]
    return routes


def _steps(path: str) -> tuple[Step, ...]:
    steps: list[Step] = []
    for segment in re.split(r"/|:(?![^{]*\})", re.split(r"[?#]", path)[0]):
        segment = _FORMAT.sub("", segment)
        text = PLACEHOLDER.sub(" ", segment).strip()
        if (words := split(text)) and not _NOISE.fullmatch(text):
            is_dotted = is_verb(words[-1]) and "." in text  # as /chat.messages.send
            parts = map(split, text.split(".")) if is_dotted else [words]
            steps += [Step(part) for part in parts if part]
        if steps:
            keys = (*steps[-1].keys, *PLACEHOLDER.findall(segment))
            steps[-1] = replace(steps[-1], keys=keys)
    return tuple(steps)


def _shared_start(routes: Sequence[Route], index: int) -> tuple[Words, ...]:
    """Return the steps up to `index`, if they only lead to the API's resources."""
    below = [r for r in routes if r.start == index and r.steps[index + 1 :]]
    for prefix, count in Counter(r.place(index) for r in below).most_common(1):
        own = [r for r in below if r.place(index) == prefix]
        # One resource with its parts is an API too, as /pets/{id}/toys is.
        fewest = 5 if any(r.steps[index].keys for r in own) else 3
        children = {
            r.steps[index + 1].words
            for r in own
            if not is_verb(r.steps[index + 1].words[0])
        }
        is_corridor = count == len(routes) and all(r.steps[index + 2 :] for r in own)
        if count >= _NEARLY_ALL * len(routes) and (
            len(children) >= fewest or (is_corridor and len(children) == 1)
        ):
            return prefix
    return ()


def _returns_array(document: Document, spec: dict[str, Any], pointer: str) -> bool:
    response, _ = document.follow(spec["responses"].get("200", {}), pointer)
    for media in response.get("content", {}).values():
        schema, _ = document.follow(media.get("schema"), pointer)
        return isinstance(schema, dict) and schema.get("type") == "array"
    return False


class Tree:
    """What the other paths say about a step: whether it is a resource, and of what kind."""

    def __init__(self, routes: Sequence[Route]) -> None:
        self._methods: dict[tuple[tuple[Words, ...], bool], set[str]] = {}
        self._most_keys: dict[tuple[Words, ...], int] = {}
        self._parents: set[tuple[Words, ...]] = set()
        for route in routes:
            for index, step in enumerate(route.steps):
                place = route.place(index)
                if step.keys:
                    most = max(len(step.keys), self._most_keys.get(place, 0))
                    self._most_keys[place] = most
                if route.steps[index + 1 :]:
                    self._parents.add(place)
                else:
                    end = place, bool(step.keys)
                    self._methods.setdefault(end, set()).add(route.method)

    def is_namespace(self, route: Route, index: int) -> bool:
        """Return whether a step only holds others, as `chat` in /chat/completions."""
        place = route.place(index)
        return place not in self._most_keys and (place, False) not in self._methods

    def is_resource(self, route: Route) -> bool:
        """Return whether the last step deserves a group, rather than one method."""
        step, place = route.steps[-1], route.place(len(route.steps) - 1)
        methods = self._beside(route, keyed=False) | self._beside(route, keyed=True)
        if step.words[0] in vocabulary.PREPOSITIONS:
            return False
        has_members = place in self._most_keys and bool(
            self._beside(route, keyed=False)
        )
        if is_call(
            step.words
        ):  # such as /search, but not /transfer beside /transfer/{id}
            is_noun = step.words[0] not in vocabulary.PLAIN_VERBS and (
                step.words[0] not in vocabulary.READING or is_plural(step.words)
            )
            return place in self._parents or (has_members and is_noun)
        if is_verb(step.words[0]) and methods == {"POST"}:  # as /verify_deposits
            return place in self._parents
        is_busy = place in self._parents or len(methods) > 1
        return is_busy or has_members or is_plural(step.words)

    def verb(self, route: Route) -> str:
        """Return what the method does to the resource at the end of the path."""
        if route.method == "GET":
            return "list" if self.is_listing(route) else "get"
        if route.method == "POST":
            return self._post_verb(route)
        return _VERBS.get(route.method, route.method.lower())

    def is_bulk(self, route: Route) -> bool:
        """Return whether it does to a collection what another does to one member."""
        return (
            route.method not in ("GET", "POST")
            and bool(route.steps)
            and not route.steps[-1].keys
            and route.method in self._beside(route, keyed=True)
        )

    def is_listing(self, route: Route) -> bool:
        """Return whether the path ends in a collection, and not in one member."""
        if not route.steps:
            return route.returns_array
        if (step := route.steps[-1]).keys:  # as /flags/{project} beside its /{flag}
            is_outer = (
                len(step.keys) < self._most_keys[route.place(len(route.steps) - 1)]
            )
            is_many = route.returns_array or (is_outer and is_plural(step.words))
            return is_many and "GET" not in self._beside(route, keyed=False)
        has_members = "GET" in self._beside(route, keyed=True)
        return route.returns_array or has_members or is_plural(route.steps[-1].words)

    def action(self, route: Route) -> Words:
        """Return the method's name for a last step that is not a resource."""
        step = route.steps[-1]
        first, *_ = words = step.words
        if step.keys and words[-1] in vocabulary.PREPOSITIONS:  # as /for/{thing}
            words += split(step.keys[0])
        methods = self._beside(route, keyed=bool(step.keys))
        if route.method == "GET" and _is_done(route):
            return words if methods == {"GET"} else (*words, "via", "get")
        if route.method == "GET":
            is_own = first in vocabulary.READING and (
                first in vocabulary.GETTING or "POST" not in methods
            )
            if is_own or (first in vocabulary.PLAIN_VERBS and words[1:]):
                return words
            is_many = route.returns_array or is_plural(words)
            return ("list" if is_many and not is_verb(first) else "get", *words)
        if is_verb(first):
            is_other = route.method in ("HEAD", "OPTIONS") or (
                route.method == "DELETE" and not vocabulary.is_undoing(first)
            )
            return (self.verb(route), *words) if is_other else words
        if route.method == "POST" and not step.keys and not _is_thing(route):
            return words
        return self.verb(route), *words

    def _beside(self, route: Route, *, keyed: bool) -> set[str]:
        """Return the methods on the last step's members, or on the step itself."""
        return self._methods.get((route.place(len(route.steps) - 1), keyed), set())

    def _post_verb(self, route: Route) -> str:
        """A POST can do anything, so its summary is heard before its path."""
        said = summary_verb(route)
        step = route.steps[-1] if route.steps else Step(("post",))
        if said == "return" and step.words[-1] == "returns":
            return "create"  # "Return a payment" at /returns reads nothing
        if step.keys and is_verb(said) and said not in vocabulary.PLAIN_VERBS:
            return said
        if "201" in route.spec["responses"] or said in vocabulary.CREATING - {"post"}:
            return "create"
        if said in vocabulary.UPDATING:
            return "update"
        if said in vocabulary.DELETING:
            return "delete"
        if said in vocabulary.READING:
            return "get" if said in vocabulary.GETTING else vocabulary.singular(said)
        methods = self._beside(route, keyed=bool(step.keys))
        has_members = bool(self._beside(route, keyed=True))
        if not step.keys and has_members:
            return "create"
        if is_verb(step.words[0]) and "GET" not in methods and not step.keys:
            return "post"
        if not step.keys and is_plural(step.words):
            return "create"
        if is_verb(said):
            return said
        if step.keys:
            is_stored = "GET" in methods or "POST" in self._beside(route, keyed=False)
        else:  # many searches take both a GET and a POST
            is_part = route.placeholders or step.words[-1] in vocabulary.COLLECTIVES
            is_stored = "GET" in methods and bool(is_part)
        if is_stored and not is_call(step.words):
            return "post" if methods & {"PUT", "PATCH"} else "update"
        return "create" if _is_thing(route) and not step.keys else "post"


def common_steps(routes: Sequence[Route]) -> int:
    """Return how many steps all of `routes` start with."""
    levels = zip(*([step.words for step in r.steps] for r in routes), strict=False)
    return sum(1 for _ in takewhile(lambda level: len(set(level)) == 1, levels))


def summary_verb(route: Route) -> str:
    """Return the verb that starts the summary, or a reading one from the description."""
    if summary := route.spec.get("summary"):
        return _first_verb(summary)
    verb = _first_verb(route.spec.get("description", ""))
    return verb if verb in vocabulary.ASKING else ""


def _first_verb(text: str) -> str:
    first = "".join(split(text[:40])[:1])
    verb = first if first in vocabulary.PLAIN_VERBS else vocabulary.singular(first)
    return verb if verb in vocabulary.PLAIN_VERBS or is_verb(verb) else ""


def _is_done(route: Route) -> bool:
    """Return whether a GET does what its last step says, and does not read about it."""
    verb, *rest = words = route.steps[-1].words
    is_noun = is_plural(words) or (rest and verb not in vocabulary.PLAIN_VERBS)
    is_read = route.returns_array or summary_verb(route) in vocabulary.READING
    return verb in vocabulary.CHANGING and not (is_noun or is_read)


def _is_thing(route: Route) -> bool:
    """Return whether the last step of a POST is a noun, rather than an unknown verb."""
    words = route.steps[-1].words
    return not any(map(is_verb, words)) and (
        "201" in route.spec["responses"]
        or summary_verb(route) in vocabulary.PLAIN_VERBS - vocabulary.DELETING
        or bool(re.search(r"(ion|ment|ity|nce|token)$", words[0]))
    )
