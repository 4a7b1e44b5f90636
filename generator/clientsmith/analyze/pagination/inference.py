"""A style from the names, types and shapes of an operation's parameters and reply."""

from dataclasses import dataclass
from typing import Any

from clientsmith import ir
from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.cursors import LIKELY, WEAK, cursor_pair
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


class Unclear(ir.Unpaged):
    """An operation that is paged, but in a way that no response would settle."""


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
        self._common = {"items": signs.items.path if signs.items else "$"}
        self._common |= signs.facts()

    def result(self) -> ir.Pagination | ir.Unpaged | None:
        """Return the pagination, or why there is none. None if no style fits at all."""
        signs, counting = self._signs, self._counting()
        by_id, pointing = self._last_id(), self._pointing(counting)
        found = pointing or by_id or counting
        if found is None:
            return self._from_half()
        is_asked = signs.counter or signs.token or signs.size
        if not is_asked and (not signs.items or is_detail(signs.items, signs.slots)):
            # Single things often share an envelope with lists.
            return ir.Unpaged(f"{found.evidence}, but it has no clear list of items")
        if found is counting and signs.counter and signs.counter.deprecated:
            if signs.token and not signs.token.deprecated:
                return self._auto(f"{signs.token.parameter} replaces a deprecated one")
        if signs.items and not stands_for_a_list(signs):
            item = signs.slots.item_at(found.style.items)
            return ir.Pagination(found.style, item, found.evidence)
        fallback = by_id or counting
        taker = found.style.param if isinstance(found.style, paging.Cursor) else None
        return self._auto(found.evidence, taker, fallback.style if fallback else None)

    def _auto(
        self, evidence: str, taker: str | None = None, otherwise: BuiltIn | None = None
    ) -> ir.Pagination | ir.Unpaged:
        signs = self._signs
        if not signs.items and (problem := why_no_page(signs)):
            return ir.Unpaged(f"{evidence}, but {problem}")
        params = [taker] if taker else cursor_parameters(signs)
        return auto(signs, evidence, params, otherwise)

    def _from_half(self) -> ir.Pagination | ir.Unpaged | None:
        """Judge an operation that shows a parameter or a pointer, but not both."""
        signs, token = self._signs, self._signs.token
        if joint := _joint_cursors(signs):
            problem = f"the next page needs {' and '.join(joint)} together"
            return Unclear(f"{problem}, which takes a style of your own")
        bound = self._input(words.is_bound)
        if token and token is not bound and _is_plain_cursor(token, signs):
            return self._auto(f"{token.parameter} takes a cursor")
        if bound and (signs.size or bound.named("offset")):
            return self._from_bound(bound)
        if not signs.items or is_detail(signs.items, signs.slots):
            return None
        # Only beside a size can a bare `token` be taken for a cursor, not a credential.
        bare = self._input(lambda s: s.named("token") and not s.required)
        if bare and signs.size and bare.location != "header" and not bare.description:
            return self._auto(f"{bare.parameter} may take a cursor", bare.parameter)
        return self._from_reply()

    def _from_bound(self, bound: Slot) -> ir.Pagination | ir.Unpaged:
        signs = self._signs
        evidence = f"{bound.parameter} may take the last item's id"
        if not signs.items and (problem := why_no_page(signs)):
            return ir.Unpaged(f"{evidence}, but {problem}")
        # No response shows the order of the items, or whether the bound is included.
        doubt = f"{evidence}, but the spec does not say that this gives the next page"
        key = self._key_for(bound)
        if not key:
            return Unclear(doubt)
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
        giver = self._output(lambda s: words.is_next(s) and words.is_token_output(s))
        has_more = self._output(words.is_has_more)
        # A wrong guess at the parameter repeats the first page, which the pager sees.
        guess = "page" if signs.slots.operation.body is None else None
        if giver and (signs.size or has_more or "pag" in giver.context):
            is_number = giver.is_number and giver.named("nextpage(number)?")
            evidence = f"the reply has {giver.path}, but no parameter plainly takes it"
            return self._auto(evidence, guess if is_number else None)
        if has_more and self._output(words.is_page_number):
            evidence = "the reply counts pages, but no parameter plainly asks for one"
            counting = paging.PageNumber(param=guess) if guess else None
            return self._auto(evidence, otherwise=counting)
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
        common: dict[str, Any] = dict(self._common)
        if counting and common.keys() & {"total", "has_more", "is_last"}:
            common["otherwise"] = as_fallback(counting.style)
        pair, strength = cursor_pair(signs)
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
        common: dict[str, Any] = self._common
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
        fields = self._item_fields()
        key = _id_among(fields)
        # Where the items are not declared, the pager raises if one has no `id`.
        if (fields and not key) or not (
            "has_more" in common or takes_id or is_customary
        ):
            return None
        path = key.path if key else "id"
        style = paging.LastId(
            param=after.parameter, id=path, previous_param=before, **common
        )
        return _Way(style, f"{after.parameter} takes the last item's {path}")

    def _item_fields(self) -> list[Slot]:
        items = self._signs.items
        return (
            list(self._signs.slots.fields(items.item)) if items and items.item else []
        )


def _is_plain_cursor(token: Slot, signs: Signs) -> bool:
    """Whether a parameter is a cursor although nothing in the reply is seen to feed it."""
    is_vague = token.named("(page)?after|next|continue|.*(key|id|marker|bookmark).*")
    is_told = token.says(words.PAGING_TEXT) or words.is_opaque(token)
    if token.named("after"):  # It is often a time.
        return is_told
    return is_told or bool(signs.size) or not is_vague


def _joint_cursors(signs: Signs) -> list[str]:
    """Return the parameters, if several each take a value of their own from the reply."""
    given = {slot.word for slot in signs.outputs}
    takers = [
        slot.parameter
        for slot in signs.inputs
        if words.is_token_input(slot) and f"next_{slot.word}" in given
    ]
    return takers if len(takers) > 1 else []


def _id_among(fields: list[Slot]) -> Slot | None:
    """An item's id, which is one level down if the item only wraps another."""
    depth = 2 if len({slot.keys[0] for slot in fields}) == 1 else 1
    ids = (s for s in fields if s.keys[-1] in ("id", "Id") and len(s.keys) <= depth)
    return next(ids, None)
