"""Which place in a reply feeds which parameter with a cursor."""

import re

from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.signs import Signs
from clientsmith.analyze.pagination.slots import Slot
from clientsmith.ir import Scalar
from clientsmith_runtime.paging.vocabulary import TOKENS_IN

# How surely a place in the reply feeds a parameter.
WEAK, LIKELY, STRONG, CERTAIN = 1, 2, 3, 4


def cursor_pair(signs: Signs) -> tuple[tuple[Slot, Slot] | None, int]:
    """Return the parameter, the place in the reply that feeds it, and how surely."""
    inputs = [slot for slot in signs.inputs if not words.is_backward(slot)]
    if not inputs:
        return None, 0
    link_objects = {s.keys[:-1] for s in signs.outputs if words.is_url(s)}
    scored = [
        (strength, taker, giver)
        for giver in signs.outputs
        if not giver.item
        and giver.keys not in link_objects
        and not words.is_url(giver)
        and not words.is_backward(giver)
        for taker in inputs
        if (strength := _strength(taker, giver))
    ]
    best = max((strength for strength, _, _ in scored), default=0)
    pairs = [(taker, giver) for strength, taker, giver in scored if strength == best]
    pairs = [pair for pair in pairs if not pair[0].deprecated] or pairs
    if len({giver.word for _, giver in pairs}) > 1 and best == CERTAIN:
        # Several cursors that belong together; one of them alone would lose rows.
        pairs = [
            pair
            for pair in pairs
            if not words.is_page_number(pair[0]) and not words.is_offset(pair[0], True)
        ] or pairs[:1]
        pairs = pairs if len({giver.word for _, giver in pairs}) == 1 else []
    if len({taker.word for taker, _ in pairs}) > 1:
        tokens = [pair for pair in pairs if words.is_token_input(pair[0])]
        pairs = tokens if len({taker.word for taker, _ in tokens}) == 1 else []
    return (pairs[0], best) if pairs else (None, 0)


def _strength(taker: Slot, giver: Slot) -> int:
    """How surely the reply's `giver` is the value to send as `taker`; 0 if it is not."""
    if giver.options == (Scalar.BOOLEAN,) or taker.options == (Scalar.BOOLEAN,):
        return 0
    if words.is_foreign(taker) or words.is_foreign(giver):
        return 0
    takes_token, gives_token = words.is_token_input(taker), words.is_token_output(giver)
    is_next = words.is_next(giver)
    own, other = (slot.word.replace("_", "") for slot in (taker, giver))
    counts = words.is_page_number(taker) or words.is_offset(taker, True)
    is_its_next = is_next and other.replace("next", "", 1) == own.replace("next", "", 1)
    is_position = taker.named("page|start|from|offset|position|.*(token|id|key)")
    if is_its_next and (takes_token or counts or is_position):
        return CERTAIN
    is_own = other == own and (takes_token or counts or is_position)
    if is_own and words.ends_as_null(giver):
        return STRONG if counts else LIKELY
    if is_own and giver.is_number and words.is_opaque(taker):
        # `auto` would take such a number for an echo of the request.
        return 0 if words.is_echo(giver) else WEAK
    if other == own and (takes_token or (gives_token and taker.named(".*token"))):
        if words.is_echo(giver):
            return 0
        is_explained = giver.says(words.PAGING_TEXT)
        if gives_token and (is_explained or not giver.named("after|.*cursor|marker")):
            return LIKELY
        return WEAK if gives_token or is_explained else 0
    if takes_token and gives_token:
        return STRONG if is_next or giver.named("(end|last).*") else WEAK
    if taker.named("startingafter") and gives_token and is_next:
        return WEAK
    if takes_token and words.ends_as_null(giver) and giver.can_be(Scalar.STRING):
        return WEAK
    if giver.named("lastid") and (
        taker.named("after|(starting|start)after")
        or (taker.says(words.PAGING_TEXT) and giver.keys[-1] in taker.description)
    ):
        return LIKELY
    return WEAK if counts and giver.named("next") and giver.is_number else 0


def plain_cursor(signs: Signs) -> Slot | None:
    """Return a parameter that is a cursor, although no place is seen to feed it."""
    token = signs.token
    if token is None:
        # Only beside a size is a bare `token` likelier a cursor than a credential.
        bare = signs.input(lambda s: s.named("token") and s.location == "query")
        is_open = bare and not bare.required and not bare.description
        return bare if is_open and signs.size and signs.items else None
    is_told = token.says(words.PAGING_TEXT) or words.is_opaque(token)
    if words.is_bound(token) or token.named("after"):  # These are often filters.
        return token if token.says("cursor|token|opaque") else None
    if token.named(
        "cursor|offset|page|.*(page|next|continuation|pagination)(token|cursor)"
    ):
        return token
    # Any two of its name, its description and a size will do.
    marks = [token.named(TOKENS_IN), is_told, signs.size is not None]
    return token if sum(marks) >= 2 else None


def joint_cursors(signs: Signs) -> list[str]:
    """Return the parameters, if several each take a value of their own from the reply."""
    given = {slot.word for slot in signs.outputs}
    takers = {
        slot.word: slot.parameter
        for slot in signs.inputs
        if words.is_token_input(slot) and f"next_{slot.word}" in given
    }
    return list(takers.values()) if len(takers) > 1 else []


def lone_pointer(signs: Signs) -> Slot | None:
    """Return a place in the reply that tells of a next page, without its parameter."""
    giver = signs.output(lambda s: words.is_next(s) and words.is_token_output(s))
    is_plain = giver and re.search(
        "pag|cursor|token|marker", giver.context + giver.word
    )
    if giver and (is_plain or signs.size or signs.facts()):
        return giver
    if signs.output(words.is_has_more) and (page := signs.output(words.is_page_number)):
        return page
    link = signs.output(lambda s: s.location == "header" and s.named("link"))
    return link if signs.subject.is_listing and not signs.subject.takes_key else None
