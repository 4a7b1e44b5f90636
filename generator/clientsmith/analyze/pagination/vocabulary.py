"""The part that a slot plays in pagination, by its name, type and description.

The names are the runtime's, so that a spec and a response are read alike.
"""

import re

from clientsmith.analyze.pagination.slots import Slot
from clientsmith.ir import Scalar, leaves
from clientsmith_runtime.paging.vocabulary import (
    AFTER_IDS,
    BACKWARD,
    BACKWARD_TOKENS,
    BEFORE_IDS,
    HAS_MORE,
    IS_LAST,
    LOOSE_OFFSETS,
    OFFSETS,
    OTHER_TOKENS,
    PAGE_NUMBERS,
    PAGE_TOTALS,
    SIZES,
    THINGS,
    TOKEN_WORDS,
    TOKENS_IN,
    TOKENS_OUT,
    TOTALS,
    URLS,
    is_envelope,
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
_COUNTED = r"page number|\b[01][- ](based|indexed)|defaults? to [01]\b"
_OF_TIMES = r"\b(timestamp|date-?time|epoch|iso.?8601|rfc.?3339)\b"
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
_OPAQUE = (
    r"opaque|black.box|server.generated"
    r"|(not|n't|non-?) ?(\w+ ){0,3}(sequential|consecutive)"
    r"|(not|n't|never) (be )?(compute|calculate|construct|increment)"
    r"|\bnot an? (row |item )?(count|index)\b"
    r"|\b(value|token)( of \S+)?( returned)? (from|by|in) (the|a) "
    r"(previous|prior|preceding|last) (response|call|page)"
)
_NOTHING = (
    r"\b(null|nil|none|empty|absent|omitted|missing"
    r"|not (present|set|returned|included))\b"
)
_THE_END = (
    r"\b(last|final) page|\bexhausted|\bnothing (more|left)|\bno more\b(?! than)"
    r"|\bno (further|next|additional|other) (pages?|results|items|records|rows|data)"
    r"|\b(at|reached|marks) the end\b(?! of (?!the (list|results|pages)))"
)
_ONLY_IF_MORE = (
    r"(only (present|set|returned|included)|(present|set|returned|included) only)"
    r" (if|when|while) (there (are|is) )?(more|further|additional|another)\b"
)


def _is_scalar(slot: Slot) -> bool:
    return slot.can_be(Scalar.STRING, Scalar.INTEGER, Scalar.NUMBER)


def _is_counter(slot: Slot) -> bool:
    """Specs often declare numbers in a query as strings."""
    if is_opaque(slot):
        return False
    if slot.is_number or _is_number_list(slot):
        return True
    is_other = slot.says("url|name|previous|identifier") and not slot.says(_COUNTED)
    return _is_scalar(slot) and not is_other and not slot.says("token|cursor|marker")


def _is_number_list(slot: Slot) -> bool:
    """Some specs declare every value in a query as a list."""
    return slot.location == "query" and [*leaves(slot.item)] == [Scalar.INTEGER]


def is_foreign(slot: Slot) -> bool:
    """A token of another kind, such as one for syncing or logging in."""
    return slot.named(OTHER_TOKENS)


def in_envelope(slot: Slot) -> bool:
    """At the top of the reply, or in an object that speaks of the page."""
    return len(slot.keys) < 2 or is_envelope(slot.keys[-2])


def is_echo(slot: Slot) -> bool:
    """Whether a place in a reply only repeats what was sent."""
    is_onward = slot.says("next|more|subsequent|additional") or ends_as_null(slot)
    return slot.says(_AS_SENT) and not is_onward


def ends_as_null(slot: Slot) -> bool:
    """Return whether a place in a reply is said to be empty on the last page."""
    return (slot.says(_NOTHING) and slot.says(_THE_END)) or slot.says(_ONLY_IF_MORE)


def is_opaque(slot: Slot) -> bool:
    """Return whether a slot's values are said to be no numbers to count with."""
    return slot.says(_OPAQUE)


def is_backward(slot: Slot) -> bool:
    """Return whether a slot leads to earlier pages."""
    return slot.named(BACKWARD) or bool(re.search("(^|_)prev", slot.context))


def is_size(slot: Slot) -> bool:
    """Return whether a slot holds the size of a page."""
    return slot.named(SIZES) and (_is_scalar(slot) or _is_number_list(slot))


def is_page_number(slot: Slot) -> bool:
    """Return whether a slot holds the number of a page."""
    in_page_object = slot.context.endswith(
        ("page", "paging", "pagination")
    ) and slot.named("number|index|no|num")
    is_misnamed = slot.named("offset|start|index") and slot.says(_OF_PAGES)
    return (slot.named(PAGE_NUMBERS) or in_page_object or is_misnamed) and _is_counter(
        slot
    )


def is_offset(slot: Slot, has_size: bool) -> bool:
    """Return whether a slot counts items to skip, which a page size makes likelier."""
    if not (slot.named(OFFSETS) or slot.named(LOOSE_OFFSETS)) or not _is_counter(slot):
        return False
    about_rows = slot.says(
        r"pagina|paging|skip|index|offset|first (result|item|record|row)"
    )
    if slot.says(_OF_PAGES) or slot.says(_OF_KEYS):
        return False
    if slot.named(OFFSETS):
        is_other = slot.says(_IN_TIME) and not slot.says(
            "pagina|paging|results|items|records"
        )
        return not is_other and (has_size or about_rows or slot.named("offset|skip"))
    return (
        slot.named(LOOSE_OFFSETS)
        and has_size
        and not slot.says(_IN_TIME)
        and (slot.is_number or about_rows)
    )


def is_bound(slot: Slot) -> bool:
    """Whether it may take the last item's key."""
    is_misnamed = slot.named("offset") and slot.says(_OF_KEYS)
    return is_misnamed or slot.named(f"maxid|sinceid|exclusivestart.*|{AFTER_IDS}")


def is_backward_bound(slot: Slot, forward: Slot | None) -> bool:
    """Return whether a parameter takes a cursor or an id, to ask for earlier pages.

    A bare `before` is more often a filter, so it needs an `after` to be its opposite.
    """
    is_dated = Scalar.DATE in slot.options or Scalar.DATETIME in slot.options
    is_cursor = slot.says("cursor|pagina|paging|previous page")
    is_time = slot.says(_OF_TIMES) or (slot.says(_IN_TIME) and not is_cursor)
    if is_dated or is_time or not _is_scalar(slot):
        return False
    if slot.named("prev(ious)?"):
        return is_cursor or (forward is not None and forward.named("next"))
    is_opposite = forward is not None and "after" in forward.word
    return slot.named(BACKWARD_TOKENS) or (
        slot.named(f"{BEFORE_IDS}|pagebefore") and (is_opposite or is_cursor)
    )


def is_token_input(slot: Slot) -> bool:
    """Return whether a slot of the request takes a cursor."""
    if slot.named(OTHER_TOKENS) or (
        slot.can_be(Scalar.BOOLEAN) and Scalar.ANY not in slot.options
    ):
        return False
    if slot.named(TOKENS_IN):
        return True
    if slot.named("start|from|offset|page") and is_opaque(slot):
        return True
    return (
        slot.named(f".*({TOKEN_WORDS})|start|from|offset|page")
        and slot.says(PAGING_TEXT)
        and not slot.is_number
    )


def is_position(slot: Slot) -> bool:
    """Return whether a parameter is named like one that chooses a page."""
    is_named = slot.named(f"{PAGE_NUMBERS}|{OFFSETS}|{TOKENS_IN}")
    is_value = _is_scalar(slot) or slot.item is not None
    return is_value and ((is_named and not is_foreign(slot)) or is_bound(slot))


def is_next(slot: Slot) -> bool:
    """Whether a place in a reply is called the next something."""
    words = slot.word.split("_")
    return any(word.startswith("next") for word in words) or slot.context.endswith(
        "next"
    )


def is_token_output(slot: Slot) -> bool:
    """Return whether a slot of the response holds the next page's cursor."""
    if slot.named(OTHER_TOKENS) or is_backward(slot) or is_url(slot) or slot.item:
        return False
    if slot.options == (Scalar.BOOLEAN,) or slot.word.startswith(("has_", "is_")):
        return False
    if is_next(slot):
        named = slot.named(f"next|.*({TOKEN_WORDS}|page|after)|.*(cursor|token)next")
        return named and not slot.named(".*(run|billing|step|action).*")
    return slot.named(TOKENS_OUT)


def is_url(slot: Slot) -> bool:
    """Whether it is the address of a page; `is_next` tells which."""
    if not slot.can_be(Scalar.STRING) or (
        slot.location == "header" and slot.named("link")
    ):
        return False
    if slot.named(URLS):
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
    named = slot.named(TOTALS) or (slot.named("count") and slot.says(r"\btotal\b"))
    return (
        named
        and _is_counter(slot)
        and not slot.says(
            f"{_OF_THIS_PAGE}|amount|price|cost|bytes|estimat|approx|pages\\b"
        )
    )


def is_total_pages(slot: Slot) -> bool:
    """Return whether a slot holds the number of pages."""
    return slot.named(PAGE_TOTALS) and slot.is_number


def is_has_more(slot: Slot) -> bool:
    """Return whether a slot is a flag that says that more pages follow."""
    return (
        slot.named(HAS_MORE)
        and slot.can_be(Scalar.BOOLEAN)
        and not (slot.named("truncated") and not slot.says("more|pagina"))
    )


def is_last_flag(slot: Slot) -> bool:
    """Return whether a slot is a flag that marks the last page."""
    is_of_a_job = slot.description and not slot.says(f"pag|more|retriev|{THINGS}")
    return slot.options == (Scalar.BOOLEAN,) and (
        slot.named(IS_LAST) or (slot.named("done") and not is_of_a_job)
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
