"""A style from the names, types and shapes of an operation's parameters and reply."""

import re
from dataclasses import dataclass
from typing import Any

from clientsmith import ir
from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.cursors import (
    LIKELY,
    WEAK,
    cursor_pair,
    joint_cursors,
    lone_pointer,
    plain_cursor,
)
from clientsmith.analyze.pagination.items import is_detail
from clientsmith.analyze.pagination.replies import stands_for_a_list, why_no_page
from clientsmith.analyze.pagination.signs import Signs
from clientsmith.analyze.pagination.slots import Slot, Slots
from clientsmith.analyze.pagination.unsettled import (
    as_fallback,
    auto,
    cursor_parameters,
)
from clientsmith.ir import Scalar
from clientsmith_runtime import paging
from clientsmith_runtime.paging.styles import BuiltIn
from clientsmith_runtime.paging.vocabulary import AFTER_IDS, stems_of

_POSITION_IN_PATH = r"(?i)\{(page(_?(number|no|token))?|offset|skip)\}"


class Unclear(ir.Unpaged):
    """An operation that is paged, but in a way that no response would settle."""


_LAST_ID = r"\b(id|identifier) of the last\b|\blast[- ](seen |\w+'s |\w+ )?id\b"


@dataclass(frozen=True)
class _Way:
    """A way to ask for the next page, with the evidence for it."""

    style: BuiltIn
    evidence: str


class Inference:
    """Works out a pagination style from an operation's inputs and outputs."""

    def __init__(self, slots: Slots) -> None:
        self._signs = signs = Signs(slots)
        self._input, self._output = signs.input, signs.output
        self._common: dict[str, Any] = {
            "items": signs.items.path if signs.items else "$"
        }
        self._common |= signs.facts()

    def result(self) -> ir.Pagination | ir.Unpaged | None:
        """Return the pagination, or why there is none. None if no style fits at all."""
        signs, counting = self._signs, self._counting()
        by_id, pointing = self._last_id(), self._pointing(counting)
        found = pointing or by_id or counting
        if found is None:
            return self._from_half()
        is_asked = signs.counter or signs.token or signs.size or by_id
        if not is_asked and not self._lists_things():
            # Single things often share an envelope with lists.
            return ir.Unpaged(f"{found.evidence}, but the reply seems to be one object")
        counter, token = signs.counter, signs.token
        is_retired = found is counting and counter and counter.deprecated
        if is_retired and token and not token.deprecated:
            return self._auto(f"{token.parameter} replaces a deprecated parameter")
        if signs.items and not stands_for_a_list(signs):
            item = signs.slots.item_at(found.style.items)
            return ir.Pagination(found.style, item, found.evidence)
        fallback = by_id or counting
        taker = found.style.param if isinstance(found.style, paging.Cursor) else None
        return self._auto(found.evidence, taker, fallback.style if fallback else None)

    def _lists_things(self) -> bool:
        """Whether the reply's list, or else the operation's words, show a listing."""
        signs = self._signs
        if signs.items:
            return not is_detail(signs.items, signs.slots)
        return signs.subject.is_listing and not signs.subject.takes_key

    def _auto(
        self, evidence: str, taker: str | None = None, otherwise: BuiltIn | None = None
    ) -> ir.Pagination | ir.Unpaged:
        signs = self._signs
        if problem := why_no_page(signs):
            return ir.Unpaged(f"{evidence}, but {problem}")
        params = [taker] if taker else cursor_parameters(signs)
        return auto(signs, evidence, params, otherwise)

    def _from_half(self) -> ir.Pagination | ir.Unpaged | None:
        """Judge an operation that shows a parameter or a pointer, but not both."""
        signs = self._signs
        if joint := joint_cursors(signs):
            problem = f"the next page needs {' and '.join(joint)} together"
            return Unclear(f"{problem}, which takes a style of your own")
        if token := plain_cursor(signs):
            by_id = (
                paging.LastId(param=token.parameter) if token.says(_LAST_ID) else None
            )
            return self._auto(
                f"{token.parameter} takes a cursor", token.parameter, by_id
            )
        # Of two bounds, `since_id` is the one for polling.
        bound = self._input(lambda s: words.is_bound(s) and not s.named("sinceid"))
        bound = bound or self._input(words.is_bound)
        if bound and (signs.size or bound.named("offset")):
            return self._from_bound(bound)
        return self._from_reply()

    def _from_bound(self, bound: Slot) -> ir.Pagination | ir.Unpaged:
        signs = self._signs
        evidence = f"{bound.parameter} may take the last item's id"
        if problem := why_no_page(signs):
            return ir.Unpaged(f"{evidence}, but {problem}")
        # No response shows the order of the items, or whether the bound is included.
        doubt = f"{evidence}, but the spec does not say that this gives the next page"
        key = self._key_for(bound)
        if not key:
            return Unclear(doubt)
        if bound.named("sinceid|maxid"):
            first = "oldest" if bound.named("sinceid") else "newest"
            doubt += f"; the style below fits a server that lists the {first} first"
        return Unclear(
            doubt, paging.LastId(param=bound.parameter, id=key.path, **self._common)
        )

    def _key_for(self, bound: Slot) -> Slot | None:
        """Return the field of an item that a bound's name or description points to."""
        fields = self._item_fields()
        if bound.word.endswith("id") or bound.says(r"\bid\b|identifier"):
            return _id_among(fields)
        told = stems_of(bound.description)
        named = [s for s in fields if len(s.keys) == 1 and stems_of(s.name) <= told]
        return named[0] if len(named) == 1 else None

    def _from_reply(self) -> ir.Pagination | ir.Unpaged | None:
        """Judge a reply that tells of more pages, for which no parameter is declared."""
        signs = self._signs
        if re.search(_POSITION_IN_PATH, signs.slots.operation.path):
            return ir.Unpaged("its position is in the path, which no style can change")
        giver = lone_pointer(signs)
        if giver and self._lists_things():
            return self._auto(f"the reply has {giver.path}, but no parameter for it")
        return None

    def _counting(self) -> _Way | None:
        signs, counter = self._signs, self._signs.counter
        if counter is None:
            return None
        first = words.first_position(counter)
        given: dict[str, Any] = self._common | {
            "param": counter.parameter,
            "size_param": signs.size.parameter if signs.size else None,
        }
        if signs.counts_rows:
            offset = paging.Offset(first=first or 0, **given)
            return _Way(offset, f"{counter.parameter} is an offset")
        pages = self._output(words.is_total_pages)
        total_pages = pages.path if pages else None
        style = paging.PageNumber(first=first, total_pages=total_pages, **given)
        return _Way(style, f"{counter.parameter} is a page number")

    def _pointing(self, counting: _Way | None) -> _Way | None:
        """The server's own pointer, which is better than any arithmetic."""
        signs = self._signs
        common = dict(self._common)
        if counting and common.keys() & {"total", "has_more", "is_last"}:
            common["otherwise"] = as_fallback(counting.style)
        pair, strength = cursor_pair(signs)
        if pair and pair[0].deprecated and signs.counter:
            pair = pair if signs.counter.deprecated else None
        url = self._output(lambda s: words.is_url(s) and words.is_next(s))
        has_link = self._output(lambda s: s.location == "header" and s.named("link"))
        if pair and strength > (LIKELY if url else WEAK if has_link else 0):
            return self._cursor(*pair, common)
        # A bare "next" that no parameter could take back can only be an address.
        url = url or self._output(
            lambda s: s.named("next(page)?")
            and s.options == (Scalar.STRING,)
            and bool(counting or signs.size or self._output(words.is_backward))
        )
        is_rivalled = url and lone_pointer(signs) not in (None, url, has_link)
        if url and url.location == "header" and is_rivalled and not counting:
            return None  # Only a response shows which of the two the server sends.
        common["previous_param"] = signs.backward_bound(signs.token)
        if url:
            return self._next_url(url, common)
        if has_link and (
            counting or signs.size or (signs.items and not signs.items.keys)
        ):
            return _Way(paging.LinkHeader(**common), "the reply has a Link header")
        return None

    def _next_url(self, url: Slot, common: dict[str, Any]) -> _Way:
        back = self._output(
            lambda s: words.is_backward(s)
            and s.can_be(Scalar.STRING)
            and (words.is_url(s) or s.named("prev(ious)?(page)?"))
        )
        # Beside links both ways, a bare count is by convention that of all the pages.
        count = self._output(lambda s: s.named("count") and s.is_number)
        if count and back and count.keys[:-1] == url.keys[:-1]:
            common.setdefault("total", count.path)
        previous = back.path if back else None
        style = paging.NextUrl(url=url.path, previous=previous, **common)
        return _Way(style, f"the reply's {url.path} is the next page's URL")

    def _cursor(self, taker: Slot, giver: Slot, common: dict[str, Any]) -> _Way:
        previous_param = self._signs.backward_bound(taker)
        back = self._output(
            lambda s: words.is_backward(s)
            and s.can_be(Scalar.STRING)
            and not words.is_url(s)
        )
        if previous_param and not back:
            back = self._output(lambda s: s.named("firstid|(start|first)cursor"))
        if getattr(common.get("otherwise"), "param", None) == taker.parameter:
            del common["otherwise"]
        style = paging.Cursor(
            param=taker.parameter,
            cursor=giver.path,
            previous=back.path if back else None,
            previous_param=previous_param,
            **common,
        )
        return _Way(style, f"the reply's {giver.path} feeds {taker.parameter}")

    def _last_id(self) -> _Way | None:
        common = self._common
        after = self._input(lambda s: s.named(AFTER_IDS))
        if not after and "has_more" in common:
            after = self._input(
                lambda s: s.named("after|sinceid|lastid")
                and s.says(r"\bid\b|identifier")
            )
        if not after or {Scalar.DATE, Scalar.DATETIME} & {*after.options}:
            return None
        before = self._signs.backward_bound(after)
        takes_id = after.word.endswith("id") or after.says(r"\bid\b")
        is_customary = not after.description and self._input(
            lambda s: s.named("endingbefore")
        )
        key = _id_among(self._item_fields())
        # Where the items are not declared, the pager raises if one has no `id`.
        is_undeclared = all(s.item is Scalar.ANY for s in self._signs.candidates)
        is_successor = self._signs.counter and self._signs.counter.deprecated
        is_said = "has_more" in common or takes_id or is_customary or is_successor
        if not is_said or not (key or is_undeclared):
            return None
        path = key.path if key else "id"
        style = paging.LastId(
            param=after.parameter, id=path, previous_param=before, **common
        )
        return _Way(style, f"{after.parameter} takes the last item's {path}")

    def _item_fields(self) -> list[Slot]:
        item = self._signs.items.item if self._signs.items else None
        return list(self._signs.slots.fields(item, depth=2)) if item else []


def _id_among(fields: list[Slot]) -> Slot | None:
    """An item's id, which is one level down if the item only wraps another."""
    depth = 2 if len({slot.keys[0] for slot in fields}) == 1 else 1
    ids = (s for s in fields if s.keys[-1] in ("id", "Id") and len(s.keys) <= depth)
    return next(ids, None)
