"""The names that APIs give to the parts of pagination.

The generator looks for them in specs, and the pager in responses. Each pattern must
match a whole name in the spelling of `plain_name`.
"""

import re
from functools import lru_cache

TOKEN_WORDS = (
    "token|cursor|marker|continuation|continue|bookmark|position|key|id|pointer"
)
OTHER_TOKENS = (
    "(?!.*marker$)"
    ".*(access|auth|api|csrf|client|idempot|sync|refresh|session|security|bearer|user"
    "|device|card|payment|upload|change|consisten|delta|lock|verif|oauth).*"
)
"""Tokens of another kind, such as those for syncing or logging in."""
BACKWARD = (
    "(prev|previous|before|endingbefore|backward).*"
    "|.*(before|prev|previous)(cursor|token|id)?"
)

# These are the names of parameters.
_GROUP = (
    "pagination|paginate|paging|pageable"
    "|(query|list|request|search)?(options|params|parameters|criteria)"
)
SIZES = (
    f"({_GROUP})?(page)?(limit|size|count|take|top|rows|max|length|num|first)|.*perpage"
    "|max(imum)?(results?|items|records|count|rows|entries|keys|pagesize)"
    "|(result|num|number|batch)(s|size|limit|count|results|ofresults)"
)
PAGE_NUMBERS = (
    f"({_GROUP})?(current|start)?(page|pg)(number|num|no|nr|index|idx|nbr)?|skippages"
)
OFFSETS = (
    f"({_GROUP}|page|result|row)?(offset|skip)|skip(count|results|records|rows|items)"
    "|start(at|index|row|record|position|offset)|first(result|index)"
)
LOOSE_OFFSETS = "(page)?start|from|index"
"""Names that mean an offset only beside a page size."""
COUNTERS = f"{PAGE_NUMBERS}|{OFFSETS}|{LOOSE_OFFSETS}"
TOKENS_IN = (
    ".*(cursor|marker|continuation|bookmark).*|continue|iterator|next|(page)?after|scrollparam"
    "|(next|page|pagination|paging|skip|scroll|resume|start|continue|nextpage)"
    "(token|key|id)"
    "|.*(page|next|pagination)token|nextpage|exclusivestart.*|startafter|searchafter"
)
AFTER_IDS = "(starting|start)after(id)?|afterid"
BEFORE_IDS = "(ending|end)?before(id)?"
BACKWARD_TOKENS = (
    "endingbefore|(page)?(before|prev(ious)?)(page)?(cursor|token|marker)"
    "|(cursor|token|marker)(before|prev(ious)?)"
)
BEFORE_BOUNDS = f"{BEFORE_IDS}|{BACKWARD_TOKENS}|pagebefore|prev(ious)?"

# These are the names of a response's fields and headers.
TOKENS_OUT = (
    "(end|last|after|page|pagination|paging|scroll)?(cursor|marker|bookmark)"
    "|.*continuation.*|continue|iterator|after|lastevaluated.*|scrollparam"
    "|(page|pagination|paging|skip|scroll|resume)(token|id|key)"
)
URLS = (
    "(odata)?(next|prev|previous)(page|records|results|set)?(link|url|uri|href|path)"
    "|(link|url|uri)(next|prev|previous)(page)?"
)
THINGS = "count|results?|items?|records?|elements|entries|rows|hits|(set)?size|matches"
TOTALS = (
    f"(pagination|odata)?total(number)?(of)?({THINGS})?(count)?|({THINGS})total"
    "|numfound|odatacount"
)
PAGE_TOTALS = (
    "(pagination)?"
    "(total(number)?(of)?pages?(count)?|pages?(count|total)|num(berof)?pages|pages)"
)
HAS_MORE = (
    "has(more|next)(page|pages|results|items|data|records)?"
    "|more(results|items|records|data|pages)?(available|exist)?|(is)?truncated"
)
IS_LAST = "islast(page)?|last(page)?|endof(results|list|stream)"
USUAL_LISTS = (
    "data|items?|results?|values?|records|entries|elements|contents?|objects|rows|hits"
    "|list|resources|edges|nodes|docs|collection|embedded|members?"
)
SIDE_LISTS = (
    ".*(error|warning|failure|failed|unreachable|unprocessed|facet|aggregation|link)s?"
    "|.*errors.*|unreachable.*|failed.*|included?|includes|sorts?|filters?|schemas"
    "|meta(data)?|columns?|headers|notices|suggestions|expand|related.*"
)
"""Lists that come beside the items."""

_ENVELOPE_WORDS = re.compile(
    r"meta|metadata|pag\w*|links?|cursors?|info|next|prev|previous|data|results?"
    "|response|list|summary|embedded|header|hits|view|total"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+")
_FILLERS = {"list", "summary", "info", "detail", "set", "array"}


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    """Return a name in one spelling. For example, "X-Page[Size]" becomes "pagesize"."""
    return re.sub(r"^x[-_](ms[-_])?|^\w+:(?=\w)|[\W_]", "", name.lower())


@lru_cache(maxsize=4096)
def is_named(name: str, pattern: str) -> bool:
    """Return whether a name, in any spelling, is one of a pattern's."""
    return bool(re.fullmatch(pattern, plain_name(name)))


def is_envelope(name: str) -> bool:
    """Return whether an object of this name speaks of the page, as "meta" does."""
    words = _WORD.findall(name)
    return bool(words and _ENVELOPE_WORDS.fullmatch(words[-1].lower()))


def stems_of(text: str) -> set[str]:
    """Return the words of a name, without their plural endings and without fillers."""
    return set(map(_stem, _WORD.findall(text))) - set(map(_stem, _FILLERS))


def _stem(word: str) -> str:
    return re.sub("ies$", "y", word.lower()).removesuffix("s").removesuffix("e")
