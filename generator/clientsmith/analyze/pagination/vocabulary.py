"""What the names, types and descriptions of paging fields look like."""

import re

from clientsmith.analyze.pagination.slots import Slot
from clientsmith.ir import Scalar

_TOKEN_WORDS = (
    "token|cursor|marker|continuation|continue|bookmark|position|key|id|pointer"
)
_NOT_PAGING = (
    r".*(access|auth|api|csrf|client|idempot|sync|refresh|session|security|bearer|user"
    r"|device|card|payment|upload|change|consisten|delta|lock|verif|oauth).*"
)
_BACKWARD = r"(prev|previous|before|endingbefore|backward).*|.*(before|prev|previous)(cursor|token|id)?"
PAGING_TEXT = r"pagina|paging|next (page|set|batch|group|result)|(previous|prior|last|earlier) (\w+ )?(call|request|response|page)|cursor|more results|continu"
_IN_TIME = r"\b(time(stamp|zone)?|date|epoch|seconds|millis\w*|bytes?|utc|minutes|characters?)\b"
_OF_PAGES = r"^\W*(\w+ ){0,3}(page (number|index)|(number|index) of (the )?pages?\b|which page|pages to skip)"
_OF_THIS_PAGE = r"(this|current|per|the) (page|response|batch)|(items|results|records) returned|returned in|this (set|result set)\b"


def _is_scalar(slot: Slot) -> bool:
    return slot.can_be(Scalar.STRING, Scalar.INTEGER, Scalar.NUMBER)


def _is_counter(slot: Slot) -> bool:
    """Specs often declare numbers in a query as strings."""
    return slot.is_number or (
        _is_scalar(slot)
        and not slot.says("token|cursor|opaque|marker|url|name|previous|identifier")
    )


def is_foreign(slot: Slot) -> bool:
    """A token of another kind, such as one for syncing or logging in."""
    return slot.named(_NOT_PAGING)


def is_backward(slot: Slot) -> bool:
    return slot.named(_BACKWARD) or bool(re.search("(^|_)prev", slot.context))


def is_size(slot: Slot) -> bool:
    sizes = r"(page|pagination|paging)?(limit|size|count|take|top|rows|max|length|num|first)|.*perpage|max(imum)?(results?|items|records|count|rows|entries|keys|pagesize)|(result|num|number|batch)(s|size|limit|count|results|ofresults)"
    return slot.named(sizes) and _is_scalar(slot)


def is_page_number(slot: Slot) -> bool:
    in_page_object = slot.context.endswith(
        ("page", "paging", "pagination")
    ) and slot.named("number|index|no|num")
    pages = (
        r"(pagination|paging|current|start)?(page|pg)(number|num|no|nr|index|idx|nbr)?"
    )
    is_misnamed = slot.named("offset|start|index") and slot.says(_OF_PAGES)
    return (slot.named(pages) or in_page_object or is_misnamed) and _is_counter(slot)


def is_offset(slot: Slot, has_size: bool) -> bool:
    if not _is_counter(slot):
        return False
    about_rows = slot.says(
        r"pagina|paging|skip|index|offset|first (result|item|record|row)"
    )
    if slot.says(_OF_PAGES) or slot.says(r"^\W*(the )?(identifier|id)\b"):
        return False
    if slot.named(
        r"(page|pagination|paging|result|row)?(offset|skip)|skip(count|results)|start(at|index|row|record|position|offset)|first(result|index)"
    ):
        is_other = slot.says(_IN_TIME) and not slot.says(
            "pagina|paging|results|items|records"
        )
        return not is_other and (has_size or about_rows or slot.named("offset|skip"))
    return (
        slot.named("(page)?start|from|index")
        and has_size
        and not slot.says(_IN_TIME)
        and (slot.is_number or about_rows)
    )


def is_token_input(slot: Slot) -> bool:
    if slot.named(_NOT_PAGING) or (
        slot.can_be(Scalar.BOOLEAN) and Scalar.ANY not in slot.options
    ):
        return False
    plain = r".*(cursor|marker|continuation|bookmark).*|continue|iterator|next|(page)?after|(next|page|pagination|paging|skip|scroll|resume|start|continue|nextpage)(token|key|id)|.*(page|next|pagination)token|nextpage|exclusivestart.*|startafter|searchafter"
    return slot.named(plain) or (
        slot.named(f".*({_TOKEN_WORDS})|start|from|offset|page")
        and slot.says(PAGING_TEXT)
        and not slot.is_number
    )


def is_next(slot: Slot) -> bool:
    """Whether a place in a reply is called the next something."""
    words = slot.word.split("_")
    return any(word.startswith("next") for word in words) or slot.context.endswith(
        "next"
    )


def is_token_output(slot: Slot) -> bool:
    if slot.named(_NOT_PAGING) or is_backward(slot) or is_url(slot) or slot.item:
        return False
    if slot.options == (Scalar.BOOLEAN,) or slot.word.startswith(("has_", "is_")):
        return False
    if is_next(slot):
        return slot.named(f"next|.*({_TOKEN_WORDS}|page|after)") and not slot.named(
            ".*(run|billing|step|action).*"
        )
    return slot.named(
        r"(end|last|after|page|pagination|paging|scroll)?(cursor|marker|bookmark)|.*continuation.*|continue|iterator|after|(page|pagination|paging|skip|scroll|resume)(token|id|key)|lastevaluated.*"
    )


def is_url(slot: Slot) -> bool:
    """Whether it is the address of a page; `is_next` tells which."""
    if not slot.can_be(Scalar.STRING) or (
        slot.location == "header" and slot.named("link")
    ):
        return False
    if slot.named(
        r"(odata)?(next|prev|previous)(page|records|results|set)?(link|url|uri|href|path)|(link|url|uri)(next|prev|previous)(page)?"
    ):
        return True
    if slot.named("href|url|uri|link|path"):
        return bool(re.search(r"(next|prev|previous)(_page)?$", slot.context))
    is_bare = slot.named("(next|prev|previous)(page|results)?")
    return is_bare and (
        "link" in slot.context
        or (slot.says(r"\b(url|uri|link)\b") and not slot.says("token|cursor"))
    )


def is_total(slot: Slot) -> bool:
    things = "count|results?|items?|records?|elements|entries|rows|hits|size|matches"
    named = slot.named(
        rf"(pagination|odata)?total(number)?(of)?({things})?(count)?|({things})total|numfound|odatacount"
    )
    named = named or (slot.named("count") and slot.says(r"\btotal\b"))
    return (
        named
        and _is_counter(slot)
        and not slot.says(
            f"{_OF_THIS_PAGE}|amount|price|cost|bytes|estimat|approx|pages\\b"
        )
    )


def is_total_pages(slot: Slot) -> bool:
    return (
        slot.named(
            r"(pagination)?(total(number)?(of)?pages?(count)?|pages?(count|total)|num(berof)?pages|pages)"
        )
        and slot.is_number
    )


def is_has_more(slot: Slot) -> bool:
    named = slot.named(
        r"has(more|next)(page|pages|results|items|data|records)?|more(results|items|records|data|pages)?(available|exist)?|(is)?truncated"
    )
    return (
        named
        and slot.can_be(Scalar.BOOLEAN)
        and not (slot.named("truncated") and not slot.says("more|pagina"))
    )


def is_last_flag(slot: Slot) -> bool:
    return slot.named(
        "islast(page)?|last(page)?|done|endof(results|list|stream)"
    ) and slot.options == (Scalar.BOOLEAN,)


def first_position(slot: Slot) -> int | None:
    """0 or 1, if the spec says where counting starts."""
    for number, word in ((0, "(0|zero)"), (1, "(1|one)")):
        if slot.says(
            rf"\b{word}[- ](based|indexed|relative)|(start|begin|count|number|index)\w* (at|from|with) (page |index )?`?{word}\b"
            rf"|first (page|result|item|record|row)( \w+)? (is|has|being)( \w+){{0,3}} `?{word}\b"
        ):
            return number
    if str(slot.least) in ("0", "1"):
        return int(str(slot.least))
    stated = re.search(
        r"default\w*( value)?( is| to|:| =)? [`\"']?([01])\b",
        slot.description,
        re.IGNORECASE,
    )
    return int(stated[3]) if stated else None
