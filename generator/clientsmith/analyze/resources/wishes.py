"""The names that each operation could have, from its extensions, its ID and its path."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from clientsmith import names
from clientsmith.analyze.resources import phrases, vocabulary
from clientsmith.analyze.resources.extensions import stated_group, stated_method
from clientsmith.analyze.resources.ids import Id, read_ids
from clientsmith.analyze.resources.routes import (
    PLACEHOLDER,
    Route,
    Step,
    Tree,
    common_steps,
    read_routes,
)
from clientsmith.analyze.resources.tags import Group, first_tag, tag_groups
from clientsmith.analyze.resources.vocabulary import (
    Words,
    is_plural,
    is_verb,
    key,
    split,
)
from clientsmith.spec import Document

# Groups are folders, and Windows allows a path 260 characters.
_DEEPEST, _LONGEST_GROUP, _LONGEST_METHOD = 5, 48, 60
_DEFAULT: Group = (("default",),)


@dataclass(frozen=True)
class Wishes:
    """An operation's group, and the names that it could have there, the best first."""

    group: tuple[str, ...]
    methods: Sequence[str]
    tag: str
    """The tag that describes the group, if one does."""


def resource_wishes(document: Document) -> dict[str, Wishes]:
    """Return the wishes by "METHOD path", in the order in which they may choose."""
    routes = read_routes(document)
    namer = _Namer(routes, document)

    def rank(route: Route) -> tuple[object, ...]:
        return (
            not stated_method(route.spec, document.data),
            route.spec.get("deprecated") is True,
            len(route.steps),
            not route.path.rstrip("/").endswith("}"),
            len(route.placeholders),
        )

    return namer.all_wishes(sorted(routes, key=rank))


class _Namer:
    def __init__(self, routes: Sequence[Route], document: Document) -> None:
        self._root = document.data
        self._tree, self._ids = Tree(routes), read_ids(routes)
        self._tags = tag_groups(routes)
        self._members: dict[Group, list[Route]] = {}
        for route in routes:
            self._members.setdefault(self._given_group(route), []).append(route)
        self._shared = {
            group: _shared_steps(members) for group, members in self._members.items()
        }
        self._common = {
            group: common_steps(members) if group else 0
            for group, members in self._members.items()
        }
        self._owners = {
            group: Counter(self._ids[route.key].owners for route in members)
            for group, members in self._members.items()
        }
        self._nested = {
            (self._given_group(route), route.place(index))
            for route in routes
            if (index := self._collection(route)) and self._spells(route, index)
        }

    def all_wishes(self, routes: Sequence[Route]) -> dict[str, Wishes]:
        found = [(route, *self._choices(route)) for route in routes]
        briefest = {
            route.key: self._briefest(route, group, each[0])
            for route, group, each in found
        }
        uses = Counter(
            (group, method)
            for route, group, methods in found
            for method in {briefest[route.key], methods[0]}
        )
        shared = Counter(
            (group, methods[0], method)
            for _, group, methods in found
            for method in set(methods[1:])
        )
        wishes = {}
        for route, group, methods in found:
            # Where a rival has the same key, only its owner says which of them is meant.
            first, *longer = methods
            own = [each for each in longer if shared[group, first, each] == 1]
            if longer[:1] != own[:1] and own and own[0][len(first) :][:1] == ("for",):
                methods.insert(1, own[0])
            if uses[group, briefest[route.key]] == 1:
                methods.insert(0, briefest[route.key])
            tag = first_tag(route)
            levels = (*group[:2], *group[2:][2 - _DEEPEST :])
            wishes[route.key] = Wishes(
                tuple(names.joined(level, "api", _LONGEST_GROUP) for level in levels),
                [names.joined(method, "call", _LONGEST_METHOD) for method in methods],
                tag if group == self._tags[tag] else "",
            )
        return wishes

    def _choices(self, route: Route) -> tuple[Group, list[Words]]:
        given = self._ids[route.key]
        if given.is_chosen or self._says_more(route, given):
            group, methods = self._from_id(route, given)
        else:
            group, methods = self._from_path(route)
            if given.words:
                methods[0] = _corrected(methods[0], given.words[0], route)
                methods.insert(1, self._less_nouns(given.words, group, route))
        if (stated := stated_group(route.spec)) and stated != group:
            below = [word for level in group[len(stated) :] for word in level]
            group, methods = stated, [(*m[:1], *below, *m[1:]) for m in methods]
        if method := stated_method(route.spec, self._root):
            group = self._given_group(route) or group
            methods.insert(0, method)
        methods = [each for each in methods if each]
        return group, [*methods, *_told_apart(methods[0], group, route)]

    def _given_group(self, route: Route) -> Group:
        return stated_group(route.spec) or self._tags[first_tag(route)]

    def _own_step(self, route: Route, group: Group) -> int | None:
        """Return the index of the step that a group is named for."""
        noun, steps = group[-1], route.steps
        for phrase in (noun[start:] for start in range(len(noun))):
            for end in range(len(steps)):
                for start in range(max(end - 2, 0), end + 1):
                    said = [
                        word for step in steps[start : end + 1] for word in step.words
                    ]
                    if key(said) == key(phrase):
                        return end
        for index, step in enumerate(steps):  # as /apps for the tag Application
            short = key(step.words)
            if not noun[1:] and short[2:] and noun[0].startswith(short):
                return index
        return None

    def _from_path(self, route: Route) -> tuple[Group, list[Words]]:
        tree, group = self._tree, self._given_group(route)
        first = route.start
        if group:
            own = self._own_step(route, group)
            first = max(first, self._shared[group]) if own is None else own + 1
        below = tuple(step.words for step in route.steps[first:])
        verb = (
            (tree.verb(route), "many") if tree.is_bulk(route) else (tree.verb(route),)
        )
        if not below:
            # DELETE /teams/{id}/users/{id} does not delete a user.
            owner = self._owner(route)
            return group or _DEFAULT, [(*verb, "for", *owner) if owner else verb]
        if tree.is_resource(route):
            return group + below, [verb]
        group += below[:-1]
        if not group:
            group = self._first_group(route)
            if group == below:
                return group, [verb]
        action = tree.action(route)
        return group, [self._less_nouns(action, group[-1:], route), action]

    def _says_more(self, route: Route, given: Id) -> bool:
        """Return whether a function's name says what its method and path do not."""
        if not given.words:
            return False
        verb = given.words[0]
        if verb in vocabulary.PLAIN_VERBS:
            return not route.steps
        return is_verb(verb) and verb not in route.path_words

    def _from_id(self, route: Route, given: Id) -> tuple[Group, list[Words]]:
        group = self._group_for_id(route, given)
        whole = phrases.tidied(given.words, route)
        short = self._less_nouns(whole, group, route)
        if route.method == "DELETE" and not any(map(is_verb, whole)):
            short = "delete", *short
        methods = [short]
        if short != whole and route.method != "GET" and is_plural(whole):
            methods += [(*short, "many")] if len(short) == 1 else []
        return group, [*methods, whole, given.words]

    def _first_group(self, route: Route) -> Group:
        """Return the group that the start of a path names."""
        step = route.steps[route.start]
        if route.steps[route.start + 1 :] or self._tree.is_resource(route):
            return (step.words,)
        if route.start and is_verb(step.words[0]):
            return (route.steps[route.start - 1].words,)
        return (_as_group(step),)

    def _briefest(self, route: Route, group: Group, method: Words) -> Words:
        """Return a name without what only a rival in its group could make necessary."""
        if stated_method(route.spec, self._root):
            return method
        last = len(route.steps) - 1
        if self._own_step(route, group) == last and not self._owner(route):
            # At GET /health, the server's health is the only one that there is.
            for start, end in vocabulary.find(group[-1], method):
                is_object = vocabulary.JOINERS.isdisjoint(method[:start]) and (
                    not method[end:] or method[end] in vocabulary.PREPOSITIONS
                )
                if start and is_object and is_verb(method[0]):
                    method = self._less_nouns(
                        (method[0], *method[start:]), group, route
                    )
                    break
        return phrases.shortened(method, route)

    def _owner(self, route: Route) -> Words:
        """Return what a resource belongs to, if not all of its group belong to that."""
        above = route.steps[self._shared_by_group(route) : -1]
        return next((_one(step.words) for step in reversed(above) if step.keys), ())

    def _shared_by_group(self, route: Route) -> int:
        return max(route.start, self._common[self._given_group(route)])

    def _less_nouns(self, words: Words, group: Group, route: Route) -> Words:
        """Return a name less its groups' nouns, with a verb if it has lost its own."""
        short, shared = words, self._shared_by_group(route)
        for noun in (tuple(w for level in group for w in level), *reversed(group)):
            short = phrases.without_noun(short, noun, route, shared)
        if short == words:
            return words
        if not short or short[0] in vocabulary.PREPOSITIONS:
            return self._tree.verb(route), *short
        if short[0] in vocabulary.GETTING:
            if short[1:] == ("list",):
                return ("list",)
            # Of `getPets`, `get` alone would promise one pet.
            lost = tuple(word for word in words if word not in short)
            is_bare = short[1:2] in ((), ("for",), ("by",))
            if is_bare and lost and is_plural(lost) and self._tree.is_listing(route):
                return "list", *short[1:]
        return short

    def _group_for_id(self, route: Route, given: Id) -> Group:
        group = self._given_group(route)
        if stated_group(route.spec):
            return group
        if given.owners:
            return self._with_owners(route, group, given.owners)
        index = self._collection(route)
        if index and (group, route.place(index)) in self._nested:
            outer = group or (route.steps[index - 1].words,)
            return *outer, route.steps[index].words
        return group or (self._first_group(route) if route.steps else _DEFAULT)

    def _with_owners(self, route: Route, group: Group, owners: Group) -> Group:
        """Return the group for an ID such as `shop.orders.items.list`."""
        if not group:
            return owners
        keys = [key(owner) for owner in owners]
        noun = group[-1]
        for phrase in (noun[start:] for start in range(len(noun))):
            if key(phrase) in keys:
                return group + owners[keys.index(key(phrase)) + 1 :]
        own = self._own_step(route, group)
        if own is not None and own == self._own_step(route, owners):
            return group
        is_synonym = self._owners[group][owners] > len(self._members[group]) / 2 and (
            own is not None or self._own_step(route, owners) is None
        )
        return group if is_synonym else group + owners[-1:]

    def _collection(self, route: Route) -> int | None:
        """Return the index of a collection in the group's namespace, as in /chat/completions."""
        group = self._given_group(route)
        own = self._own_step(route, group) if group else route.start
        if own is None or not route.steps[own + 1 :]:
            return None
        is_inside = self._tree.is_namespace(route, own)
        is_inside &= not is_verb(route.steps[own].words[0])
        return own + 1 if is_inside and is_plural(route.steps[own + 1].words) else None

    def _spells(self, route: Route, index: int) -> bool:
        """Return whether an ID is only a verb and the path, as `createChatCompletion`."""
        outer, inner = route.steps[index - 1].words, route.steps[index].words
        words = self._ids[route.key].words or ("",)
        return any(
            is_verb(verb) and key(noun) in (key(outer + inner), key(inner))
            for verb, noun in ((words[0], words[1:]), (words[-1], words[:-1]))
        )


def _shared_steps(routes: Sequence[Route]) -> int:
    """Return how many steps lead to all of `routes` and end none of them."""
    count = 0
    while all(r.steps[count + 2 :] or _leads_on(r, count) for r in routes):
        if len({route.place(count) for route in routes}) > 1:
            break
        count += 1
    return count


def _leads_on(route: Route, index: int) -> bool:
    """Return whether the last step, which follows `index`, can do without that one."""
    return len(route.steps) == index + 2 and is_plural(route.steps[-1].words)


def _told_apart(method: Words, group: Group, route: Route) -> Iterator[Words]:
    """Yield longer names for an operation that has to yield `method` to another."""
    said = {vocabulary.stem(word) for words in (*group, method) for word in words}

    def unsaid(text: str) -> Words:
        words = split(text)
        return tuple(w for w in words if vocabulary.stem(w) not in said) or words

    # Some specs tell the operations of one path apart by `?view=status`.
    for query in re.split(r"[?#]", PLACEHOLDER.sub("", route.path))[1:2]:
        if words := [word for word in split(query) if word != "true"]:
            yield *method, *words[-3:]
    if route.spec.get("deprecated") is True:
        yield *method, "deprecated"
    if route.method == "POST" and method[0] in vocabulary.ASKING and not method[1:]:
        yield *method, "via", "post"
    if not is_verb(method[0]) and method[0] != route.method.lower():
        yield route.method.lower(), *method
    last = route.steps[-1] if route.steps else Step(())
    is_other = said.isdisjoint(map(vocabulary.stem, last.words))
    if last.keys and is_other and not method[1:] and is_plural(last.words):
        yield *method, *_one(
            last.words
        )  # `clients.delete_by_id` would delete a client.
    if last.keys:
        yield *method, "by", *unsaid(last.keys[-1])
    for step in reversed(route.steps[route.start : -1]):
        if not said.issuperset(map(vocabulary.stem, step.words)):
            yield *method, "for", *_one(step.words)
    yield from ((*method, w) for w in route.path_words if vocabulary.is_version(w))
    for name in reversed(route.placeholders):
        yield *method, "by", *unsaid(name)
    if method[0] != route.method.lower():
        yield route.method.lower(), *method


def _corrected(method: Words, said: str, route: Route) -> Words:
    """Return `method` with the verb that a machine's ID has `said`, if that is surer."""
    guesses = {"GET": ("get", "list"), "POST": ("create", "update", "post")}
    doubtful = guesses.get(route.method, ())
    is_surer = said in doubtful and said != route.method.lower()
    is_surer |= route.method == "POST" and said in vocabulary.ASKING
    return (said, *method[1:]) if is_surer and method[0] in doubtful else method


def _one(noun: Words) -> Words:
    return *noun[:-1], vocabulary.singular(noun[-1])


def _as_group(step: Step) -> Words:
    """Return the noun of a path such as /closeAccount, and any other step whole."""
    verb, *noun = step.words
    is_call = is_verb(verb) and noun and noun[0] not in vocabulary.JOINERS
    return tuple(noun) if is_call else step.words
