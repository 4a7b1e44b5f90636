"""The English that names are made of: verbs, small words and plurals."""

import re
from collections.abc import Sequence
from functools import cache

from clientsmith import names

Words = tuple[str, ...]


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


GETTING = _set("get gets fetch read retrieve retrieves return returns show view")
READING = GETTING | _set("""
    autocomplete browse calculate check compare convert count describe download
    estimate export find generate has is list lists login logout lookup ping preview query
    resolve search suggest translate validate verify
    """)
"""The verbs that a GET can have."""
CREATING = _set("add adds create creates insert new post save store")
UPDATING = _set("change edit modify patch put replace set update updates")
DELETING = _set("del delete deletes destroy remove removes")
PLAIN_VERBS = GETTING | CREATING | UPDATING | DELETING | _set("find index list")
"""The verbs that say no more than a method and a path do."""
_ACTIONS = _set("""
    abort accept acknowledge activate adjust advance analyze append apply approve
    archive assign associate attach authenticate authorize ban block cancel capture
    claim clear clone close commit complete compute configure confirm connect copy
    decline decode decrypt deny deploy detach detect disable disassociate discard disconnect dismiss dispatch
    do duplicate enable encode encrypt enroll evaluate execute expire extend extract
    fail finalize finish flush follow forgot fulfill fund grant hide ignore import increment initiate
    install invite invoke join kill launch leave link load lock make mark merge migrate
    move mute notify open parse pause pay perform pin predict process promote publish
    purge push redeem refresh refund register reject release render renew reply report
    request reserve reset restore resume retry reverse revert revoke rollback rotate
    run scan schedule select sell send share ship sign signin signup simulate skip
    split star start stop submit subscribe succeed suspend swap switch sync terminate
    test toggle track transfer trigger upgrade upload upsert void vote watch withdraw
    """)
_UNDOING = DELETING | _set("""
    abort cancel clear close flush kill leave logout purge reject release reset revoke
    stop terminate withdraw
    """)
CHANGING = _set("""
    abort accept activate add approve cancel create deactivate delete destroy disable
    enable execute invoke kill purge reject remove reset restart restore revoke send
    submit subscribe suspend terminate unsubscribe
    """)
"""The verbs that are no nouns, and so say that a GET changes something."""
ASKING = _set("fetch find get list query retrieve search")
"""The verbs that say of a POST that it only reads, wherever they stand."""
_VERBS = (READING | PLAIN_VERBS | _ACTIONS) - {"new", "index"}
ARTICLES = _set("a an the")
PREPOSITIONS = _set("""
    about after against as at before between by for from in into of on per to under
    using via with within without
    """)
JOINERS = PREPOSITIONS | _set("and or that which if when")
_ADJECTIVES = _set("""
    active all any available batch best bulk closest current custom daily default draft
    every existing external first full global historical inactive individual internal
    last latest live local manual many monthly multi multiple nearby nearest new next one
    open other outgoing incoming own particular pending popular previous private public
    random raw recent recurring running similar single specific top trending upcoming
    weekly
    """)
# These end as a plural does, but a GET of them gives one thing.
COLLECTIVES = _set("""
    analytics contents credentials details diagnostics preferences settings statistics
    stats totals
    """)
_VERSION = re.compile(r"v\d+((alpha|beta|p)\d*)*")


@cache
def split(text: str) -> Words:
    """Return the words of a name in lower case; none if it has only punctuation."""
    if not any(letter.isalnum() for letter in text):
        return ()
    return tuple(word.lower() for word in names.words(text))


@cache
def stem(word: str) -> str:
    """Return what a word's singular and plural have in common."""
    return re.sub(r"(?<![su])s$", "", singular(word))


@cache
def singular(word: str) -> str:
    """Return a word in the singular, or as it is if that is not safe."""
    return (names.singular(word.capitalize()) or word).lower()


def key(words: Sequence[str]) -> str:
    """Return a text by which `RatePlans`, `rateplans` and `rate_plan` are equal."""
    return "".join(map(stem, words))


def is_plural(words: Words) -> bool:
    """Return whether a noun phrase names several things of a kind."""
    last = words[-1]
    is_regular = singular(last) != last and last not in COLLECTIVES
    return is_regular or last in ("apis", "ids", "ips")


@cache
def is_verb(word: str) -> bool:
    """Return whether a word is a verb in the imperative, as `cancel` and `unlock` are."""
    if singular(word) != word:
        return False
    is_derived = re.sub(r"^(un|re|de)", "", word) in _VERBS
    return word in _VERBS or (
        is_derived and word not in ("design", "research", "review")
    )


def is_call(words: Words) -> bool:
    """Return whether words say what to do, rather than name things as `test_clocks` does."""
    is_sure = words[0] in (READING | PLAIN_VERBS) - {"list", "post", "store", "view"}
    return is_verb(words[0]) and (is_sure or not is_plural(words))


def is_undoing(verb: str) -> bool:
    """Return whether a verb can be all the name of a DELETE."""
    return verb in _UNDOING or verb.startswith(("un", "de", "dis"))


def is_adjective(word: str) -> bool:
    """Return whether a word can stand for its noun, as `deleted` in `list_deleted`."""
    return word in _ADJECTIVES or bool(re.fullmatch(r"\w{2,}([^e]ed|able)", word))


def is_version(word: str) -> bool:
    """Return whether a word is a version, such as `v2` or `v1beta1`."""
    return bool(_VERSION.fullmatch(word))


def find(phrase: Words, words: Words) -> list[tuple[int, int]]:
    """Return the start and end of each run of `words` that says `phrase`."""
    wanted = key(phrase)
    return [
        (start, end)
        for start in range(len(words))
        for end in range(start + 1, min(len(words), start + len(phrase) + 2) + 1)
        if key(words[start:end]) == wanted
    ]
