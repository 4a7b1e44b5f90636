"""What the names, types and descriptions of paging fields look like."""

import re

from clientsmith.analyze.pagination.slots import Slot
from clientsmith.ir import Scalar

# Names, which are matched whole, in lower case and without separators.
_TOKEN_WORDS = (
    "token|cursor|marker|continuation|continue|bookmark|position|key|id|pointer"
)
_NOT_PAGING = (
    "(?!.*marker$)"
    ".*(access|auth|api|csrf|client|idempot|sync|refresh|session|security|bearer|user"
    "|device|card|payment|upload|change|consisten|delta|lock|verif|oauth).*"
)
_BACKWARD = (
    "(prev|previous|before|endingbefore|backward).*"
    "|.*(before|prev|previous)(cursor|token|id)?"
)
_ENVELOPES = (
    "(.*_)?(meta|metadata|pag\\w*|links?|cursors?|info|next|prev|previous|data|results?"
    "|response|list|summary|embedded|header|hits)"
)
_GROUP = (
    "pagination|paginate|paging|pageable"
    "|(query|list|request|search)?(options|params|parameters|criteria)"
)
_SIZES = (
    f"({_GROUP})?(page)?(limit|size|count|take|top|rows|max|length|num|first)|.*perpage"
    "|max(imum)?(results?|items|records|count|rows|entries|keys|pagesize)"
    "|(result|num|number|batch)(s|size|limit|count|results|ofresults)"
)
_PAGES = (
    f"({_GROUP})?(current|start)?(page|pg)(number|num|no|nr|index|idx|nbr)?|skippages"
)
_OFFSETS = (
    f"({_GROUP}|page|result|row)?(offset|skip)|skip(count|results|records|rows|items)"
    "|start(at|index|row|record|position|offset)|first(result|index)"
)
_TOKENS_IN = (
    ".*(cursor|marker|continuation|bookmark).*|continue|iterator|next|(page)?after"
    "|(next|page|pagination|paging|skip|scroll|resume|start|continue|nextpage)"
    "(token|key|id)"
    "|.*(page|next|pagination)token|nextpage|exclusivestart.*|startafter|searchafter"
)
_TOKENS_OUT = (
    "(end|last|after|page|pagination|paging|scroll)?(cursor|marker|bookmark)"
    "|.*continuation.*|continue|iterator|after|lastevaluated.*"
    "|(page|pagination|paging|skip|scroll|resume)(token|id|key)"
)
_URLS = (
    "(odata)?(next|prev|previous)(page|records|results|set)?(link|url|uri|href|path)"
    "|(link|url|uri)(next|prev|previous)(page)?"
)
_THINGS = "count|results?|items?|records?|elements|entries|rows|hits|(set)?size|matches"
_TOTALS = (
    f"(pagination|odata)?total(number)?(of)?({_THINGS})?(count)?|({_THINGS})total"
    "|numfound|odatacount"
)
_PAGE_TOTALS = (
    "(pagination)?"
    "(total(number)?(of)?pages?(count)?|pages?(count|total)|num(berof)?pages|pages)"
)
_MORE = (
    "has(more|next)(page|pages|results|items|data|records)?"
    "|more(results|items|records|data|pages)?(available|exist)?|(is)?truncated"
)

# Descriptions, which are searched.
PAGING_TEXT = (
    "pagina|paging|next (page|set|batch|group|result)|cursor|more results|continu"
    r"|(previous|prior|last|earlier) (\w+ )?(call|request|response|page)"
)
_IN_TIME = (
    r"\b(time(stamp|zone)?|date|epoch|seconds|millis\w*|bytes?|utc|minutes"
    r"|characters?)\b"
)
_OF_PAGES = (
    r"^\W*(\w+ ){0,3}"
    r"(page (number|index)|(number|index) of (the )?pages?\b|which page|pages to skip"
    r"|offset,? in pages)"
)
_OF_KEYS = r"^\W*(the )?(identifier|id)\b|greater than (the|this) offset"
_OF_THIS_PAGE = (
    "(this|current|per|the) (page|response|batch)|(items|results|records) returned"
    r"|returned in|this (set|result set)\b"
)
_HEADERS = r"\bLink(?=\W+header)|\b[A-Z]\w*(?:-[A-Z]\w*)+"
_AS_SENT = (
    "current (page|cursor|position)|was (sent|used|passed|specified|provided)"
    "|that you (specified|sent)|echo"
)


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


def in_envelope(slot: Slot) -> bool:
    """At the top of the reply, or in an object that speaks of the page."""
    return not slot.context or bool(re.fullmatch(_ENVELOPES, slot.context))


def is_echo(slot: Slot) -> bool:
    """Whether a place in a reply only repeats what was sent."""
    return slot.says(_AS_SENT) and not slot.says("next|more|subsequent|additional")


def is_backward(slot: Slot) -> bool:
    """Return whether a slot leads to earlier pages."""
    return slot.named(_BACKWARD) or bool(re.search("(^|_)prev", slot.context))


def is_size(slot: Slot) -> bool:
    """Return whether a slot holds the size of a page."""
    return slot.named(_SIZES) and _is_scalar(slot)


def is_page_number(slot: Slot) -> bool:
    """Return whether a slot holds the number of a page."""
    in_page_object = slot.context.endswith(
        ("page", "paging", "pagination")
    ) and slot.named("number|index|no|num")
    is_misnamed = slot.named("offset|start|index") and slot.says(_OF_PAGES)
    return (slot.named(_PAGES) or in_page_object or is_misnamed) and _is_counter(slot)


def is_offset(slot: Slot, has_size: bool) -> bool:
    """Return whether a slot counts items to skip, which a page size makes likelier."""
    if not _is_counter(slot):
        return False
    about_rows = slot.says(
        r"pagina|paging|skip|index|offset|first (result|item|record|row)"
    )
    if slot.says(_OF_PAGES) or slot.says(_OF_KEYS):
        return False
    if slot.named(_OFFSETS):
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


def is_bound(slot: Slot) -> bool:
    """Whether it may take the last item's key."""
    is_misnamed = slot.named("offset") and slot.says(_OF_KEYS)
    return is_misnamed or slot.named("maxid|sinceid|(starting|start)after")


def is_token_input(slot: Slot) -> bool:
    """Return whether a slot of the request takes a cursor."""
    if slot.named(_NOT_PAGING) or (
        slot.can_be(Scalar.BOOLEAN) and Scalar.ANY not in slot.options
    ):
        return False
    return slot.named(_TOKENS_IN) or (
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
    """Return whether a slot of the response holds the next page's cursor."""
    if slot.named(_NOT_PAGING) or is_backward(slot) or is_url(slot) or slot.item:
        return False
    if slot.options == (Scalar.BOOLEAN,) or slot.word.startswith(("has_", "is_")):
        return False
    if is_next(slot):
        named = slot.named(f"next|.*({_TOKEN_WORDS}|page|after)|.*(cursor|token)next")
        return named and not slot.named(".*(run|billing|step|action).*")
    return slot.named(_TOKENS_OUT)


def is_url(slot: Slot) -> bool:
    """Whether it is the address of a page; `is_next` tells which."""
    if not slot.can_be(Scalar.STRING) or (
        slot.location == "header" and slot.named("link")
    ):
        return False
    if slot.named(_URLS):
        return True
    if slot.named("href|url|uri|link|path"):
        return bool(re.search(r"(next|prev|previous)(_page)?$", slot.context))
    is_bare = slot.named("(next|prev|previous)(page|results)?")
    return is_bare and (
        "link" in slot.context
        or (slot.says(r"\b(url|uri|link)\b") and not slot.says("token|cursor"))
    )


def headers_told_of(taker: Slot) -> list[Slot]:
    """Reply headers that only a parameter's description mentions."""
    found = re.findall(_HEADERS, taker.description) if taker.says("header") else []
    return [Slot("header", (name,), (Scalar.STRING,)) for name in dict.fromkeys(found)]


def is_total(slot: Slot) -> bool:
    """Return whether a slot holds the exact number of items on all pages."""
    named = slot.named(_TOTALS) or (slot.named("count") and slot.says(r"\btotal\b"))
    return (
        named
        and _is_counter(slot)
        and not slot.says(
            f"{_OF_THIS_PAGE}|amount|price|cost|bytes|estimat|approx|pages\\b"
        )
    )


def is_total_pages(slot: Slot) -> bool:
    """Return whether a slot holds the number of pages."""
    return slot.named(_PAGE_TOTALS) and slot.is_number


def is_has_more(slot: Slot) -> bool:
    """Return whether a slot is a flag that says that more pages follow."""
    return (
        slot.named(_MORE)
        and slot.can_be(Scalar.BOOLEAN)
        and not (slot.named("truncated") and not slot.says("more|pagina"))
    )


def is_last_flag(slot: Slot) -> bool:
    """Return whether a slot is a flag that marks the last page."""
    is_of_a_job = slot.description and not slot.says(f"pag|more|retriev|{_THINGS}")
    return slot.options == (Scalar.BOOLEAN,) and (
        slot.named("islast(page)?|last(page)?|endof(results|list|stream)")
        or (slot.named("done") and not is_of_a_job)
    )


def first_position(slot: Slot) -> int | None:
    """0 or 1, if the spec says where counting starts."""
    for number, word in ((0, "(0|zero)"), (1, "(1|one)")):
        if slot.says(
            rf"\b{word}[- ](based|indexed|relative)|(start|begin|count|number|index)\w* (at|from|with) (page |index )?`?{word}\b"
            rf"|first (page|result|item|record|row)( \w+)? (is|has|being)( \w+){{0,3}} `?{word}\b"
        ):
            return number
    if slot.named("skippages"):
        return 0
    if str(slot.least) in ("0", "1"):
        return int(str(slot.least))
    stated = re.search(
        r"default\w*( value)?( is| to|:| =)? [`\"']?([01])\b",
        slot.description,
        re.IGNORECASE,
    )
    return int(stated[3]) if stated else None
