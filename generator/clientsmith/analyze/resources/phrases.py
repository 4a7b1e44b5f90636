"""Shortening a name that a person chose, without changing what it says."""

from collections.abc import Sequence

from clientsmith.analyze.resources import vocabulary
from clientsmith.analyze.resources.routes import Route
from clientsmith.analyze.resources.vocabulary import (
    ARTICLES,
    JOINERS,
    PREPOSITIONS,
    Words,
    find,
    is_adjective,
    is_verb,
    key,
    stem,
)

COMFORTABLE = 36
"""A longer name loses the words that its call says anyway."""
_READS = vocabulary.PLAIN_VERBS & vocabulary.READING
_NOISE = frozenset({"controller", "handler"})
_CONDITIONS = frozenset({"by", "for", "in", "of", "on", "using", "via", "within"})


def without_noun(words: Words, noun: Words, route: Route, shared: int) -> Words:
    """Return `words` less a group's `noun`, wherever the rest still says the same.

    The first `shared` steps of the path are those of the whole group.
    """
    is_short_form = words[0][2:] and noun[0].startswith(words[0]) if words else False
    if is_short_form and words[1:] and is_verb(words[1]) and not is_verb(words[0]):
        words = words[1:]  # as repo_delete_tag in the group `repository`
    # Of the group "Issue resolutions", a name may say only "resolution".
    for phrase in (noun[start:] for start in range(len(noun))):
        for start, end in reversed(find(phrase, words)):
            is_own_verb = not start and phrase != noun and is_verb(words[0])
            if key(words[start:end]) == key(phrase) and not is_own_verb:
                words = _without(words, start, end, route, shared)
    return words


def _without(words: Words, start: int, end: int, route: Route, shared: int) -> Words:
    before, after = words[:start], words[end:]
    ends_phrase = not after or after[0] in JOINERS
    if after[:1] in (("and",), ("or",)) and not (after[1:] and is_verb(after[1])):
        return words  # get_post_and_comments
    if not before:
        # In the group `invites`, invite_user needs its verb. `search.users` has one.
        is_write = route.method != "GET" and words[0] not in vocabulary.READING
        is_needed = words[0] in _READS or (is_write and is_verb(words[0]))
        return words if is_needed and after and not any(map(is_verb, after)) else after
    if before[-1] in ("and", "or") or after[:2] == ("of", "the") or before[-1] == "my":
        return words
    if before[-2:] == ("by", "id") and ends_phrase:
        return before + after
    if before[-1] in PREPOSITIONS:
        if not ends_phrase:  # get_by_user_id
            return before + after
        # The group says whose they are in list_orders_for_user, but convert_to_order
        # needs its object.
        is_needed = len(before) < 3 and before[-1] not in ("for", "of", "by")
        return words if is_needed else before[:-1] + after
    if len(before) == 1:
        return before + after
    if not ends_phrase and not is_verb(after[0]):
        # It qualifies the next word, unless it is a plural, as in set_allowed_actions_org.
        is_spare = _is_bare(before) and not vocabulary.is_plural(words[:end])
        if _is_shared(before[1:], route, shared):
            return before[:1] + after
        return before + after if is_spare else words
    if not PREPOSITIONS.isdisjoint(before):
        return words
    if _is_bare(before):
        return before + after
    # In get_project_users, the noun is what is got: `get_project` would mislead.
    for index, step in enumerate(route.steps[:-1]):
        for first, last in find(step.words, before):
            if last == start and first and _is_bare(before[:first]):
                owner = () if index < shared else ("for", *before[first:])
                return before[:first] + owner + after
    ending = route.steps[-1].words if route.steps else ()
    is_in_path = bool(ending) and before[-len(ending) :] == ending
    return before + after if is_in_path else words


def _is_shared(words: Words, route: Route, shared: int) -> bool:
    """Return whether `words` name what all operations of the group belong to."""
    return any(key(step.words) == key(words) for step in route.steps[:shared])


def _is_bare(words: Words) -> bool:
    """Return whether the last of `words` is not a noun, which would seem the object."""
    last = words[-1]
    if last in ("up", "out", "off", "down") or is_adjective(last):
        return True
    if words[1:]:
        return is_verb(last) and (words[-2] in JOINERS or is_adjective(words[-2]))
    return True


def tidied(words: Words, route: Route) -> Words:
    """Return `words` without articles, and without what a framework has added."""
    in_path = route.path_words
    kept = tuple(
        word
        for index, word in enumerate(words)
        if not (word in ARTICLES and 0 < index < len(words) - 1 and word not in in_path)
    )
    while kept[2:] and kept[-1] in _NOISE and kept[-1] not in map(stem, in_path):
        kept = kept[:-1]
    return kept


def shortened(words: Words, route: Route) -> Words:
    """Return a name without its version and, if long, what its arguments say."""
    if words[1:] and vocabulary.is_version(words[-1]) and words[-1] in route.path_words:
        words = words[:-1]
    said = set(map(stem, route.path_words)) | JOINERS | {"id", "given", "specified"}
    while _length(words) > COMFORTABLE:
        starts = [i for i, word in enumerate(words) if i > 1 and word in _CONDITIONS]
        if not starts:
            break
        phrase = words[starts[-1] + 1 :]
        if not all(stem(word) in said or is_adjective(word) for word in phrase):
            break
        words = words[: starts[-1]]
    # The resources above it are named by its arguments.
    for step in route.steps[:-1]:
        for start, end in find(step.words, words)[:1] if step.keys else ():
            is_modifier = words[end:] and words[end] not in JOINERS
            if _length(words) > COMFORTABLE and start and is_modifier:
                words = words[:start] + words[end:]
    return words


def _length(words: Sequence[str]) -> int:
    return len("_".join(words))
