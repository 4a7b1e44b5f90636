"""A style from the names, types and shapes of an operation's parameters and reply."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.items import is_detail, item_candidates
from clientsmith.analyze.pagination.slots import Slot, Slots
from clientsmith.ir import Scalar
from clientsmith_runtime import paging
from clientsmith_runtime.paging.style_data import style_data
from clientsmith_runtime.paging.styles import BuiltIn
from clientsmith_runtime.schema.json_data import KeyPath

# How surely a place in the reply feeds a parameter.
WEAK, LIKELY, STRONG, CERTAIN = 1, 2, 3, 4


@dataclass(frozen=True)
class Finding:
    """A pagination style with its evidence, or a guess for the user to complete."""

    style: BuiltIn | None
    evidence: str
    """Why it is this style; without one, what is unclear."""
    guess: dict[str, Any] | None = None


class Inference:
    """Works out a pagination style from an operation's inputs and outputs."""

    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self._inputs = sorted(slots.inputs, key=lambda slot: slot.deprecated)
        self._candidates = item_candidates(slots)
        self._items = self._candidates[0] if len(self._candidates) == 1 else None
        self._items_path = self._candidates[0].path if self._candidates else None
        home = self._items.keys[:-1] if self._items else ()
        # Not every nested object speaks of the page: an owner may have a total too.
        self._outputs = [
            slot
            for slot in slots.outputs[1:]
            if slot.keys[:-1] == home or words.in_envelope(slot)
        ]
        self._size = self._input(words.is_size)
        self._token = self._input(
            lambda s: words.is_token_input(s) and not words.is_backward(s)
        )
        if self._token and not self._output(words.is_next):
            self._outputs += words.headers_told_of(self._token)

    def _input(self, test: Callable[[Slot], bool]) -> Slot | None:
        return next(filter(test, self._inputs), None)

    def _output(self, test: Callable[[Slot], bool]) -> Slot | None:
        return next(filter(test, self._outputs), None)

    def finding(self) -> Finding | None:
        """None for an operation that does not look paged."""
        counting = self._counting()
        found = self._pointing(counting) or self._last_id() or counting
        if found is None:
            return self._unpaired()
        is_asked = counting or self._token or self._size
        if self._items and (is_asked or not is_detail(self._items, self._slots)):
            return found
        if not is_asked:
            return None  # an envelope that single things share with lists
        problem = "the reply declares no list of items"
        if rivals := [str(slot.path) for slot in self._candidates[:4]]:
            problem = f"the items could be {' or '.join(rivals)}"
        assert found.style
        guess = style_data(found.style) | {"items": self._items_path}
        return Finding(None, f"{found.evidence}, but {problem}", guess)

    def _unpaired(self) -> Finding | None:
        """Half of a style, which is worth a warning."""
        guess = {"style": "cursor", "param": None, "cursor": None}
        token, items = self._token, {"items": self._items_path}
        if token and (
            self._size or token.says(words.PAGING_TEXT) or "cursor" in token.word
        ):
            problem = f"nothing in the reply is plainly the next {token.parameter}"
            return Finding(None, problem, guess | {"param": token.parameter} | items)
        if not self._items:
            return None
        giver = self._output(lambda s: words.is_next(s) and words.is_token_output(s))
        has_more = self._output(words.is_has_more)
        if giver and (self._size or has_more or "pag" in giver.context):
            problem = f"no parameter plainly takes the reply's {giver.path}"
            return Finding(None, problem, guess | {"cursor": giver.path} | items)
        if has_more and self._output(words.is_page_number):
            problem = "the reply counts pages, but no parameter plainly asks for one"
            return Finding(None, problem, {"style": "page", "param": None} | items)
        bound = self._input(words.is_bound)
        if bound and (self._size or bound.named("offset")):
            # It depends on the order of the items, and on whether the bound is included.
            problem = f"{bound.parameter} may or may not take the last item's id"
            last_id = {"style": "last_id", "param": bound.parameter}
            return Finding(None, problem, last_id | items)
        return None

    def items_path(self) -> KeyPath:
        """Return where a page's items are, or raise ValueError if that is unclear."""
        if self._items is None:
            raise ValueError("it does not say where the items are")
        return self._items.path

    def _common(self) -> dict[str, Any]:
        facts = {
            "total": words.is_total,
            "has_more": words.is_has_more,
            "is_last": words.is_last_flag,
        }
        found = {name: self._output(test) for name, test in facts.items()}
        if self._items and not found["total"]:
            own = re.escape(self._items.word.replace("_", ""))
            found["total"] = self._output(
                lambda s: s.is_number and s.named(f"total{own}(count)?")
            )
        return {"items": self._items_path or "$"} | {
            k: slot.path for k, slot in found.items() if slot
        }

    def _counting(self) -> Finding | None:
        size = self._size.parameter if self._size else None
        offset = self._input(lambda slot: words.is_offset(slot, size is not None))
        page = self._input(words.is_page_number)
        if offset and not (page and (offset.deprecated or not offset.is_number)):
            first = words.first_position(offset) or 0
            style: BuiltIn = paging.Offset(
                param=offset.parameter, size_param=size, first=first, **self._common()
            )
            return Finding(style, f"{offset.parameter} is an offset")
        if page is None:
            return None
        pages = self._output(words.is_total_pages)
        style = paging.PageNumber(
            param=page.parameter,
            size_param=size,
            first=words.first_position(page),
            total_pages=pages.path if pages else None,
            **self._common(),
        )
        return Finding(style, f"{page.parameter} is a page number")

    def _pointing(self, counting: Finding | None) -> Finding | None:
        """The server's own pointer, which is better than any arithmetic."""
        common = self._common()
        if (
            counting
            and counting.style
            and common.keys() & {"total", "has_more", "is_last"}
        ):
            common["otherwise"] = _bare(counting.style)
        pair, strength = self._cursor_pair()
        url = self._output(lambda s: words.is_url(s) and words.is_next(s))
        has_link = self._output(lambda s: s.location == "header" and s.named("link"))
        if pair and strength > (LIKELY if url else WEAK if has_link else 0):
            return self._cursor(*pair, common)
        # A bare "next" that no parameter could take back can only be an address.
        url = url or self._output(
            lambda s: s.named("next(page)?")
            and s.options == (Scalar.STRING,)
            and bool(counting or self._size or self._output(words.is_backward))
        )
        if url:
            return self._next_url(url, common)
        if has_link and (
            counting or self._size or (self._items and not self._items.keys)
        ):
            return Finding(paging.LinkHeader(**common), "the reply has a Link header")
        return None

    def _next_url(self, url: Slot, common: dict[str, Any]) -> Finding:
        back = self._output(
            lambda s: words.is_backward(s)
            and s.can_be(Scalar.STRING)
            and (words.is_url(s) or s.named("prev(ious)?(page)?"))
        )
        # Beside links both ways, a bare count is by convention that of all the pages.
        count = self._output(lambda s: s.named("count") and s.is_number)
        if count and back and count.keys[:-1] == url.keys[:-1]:
            common.setdefault("total", count.path)
        operation = self._slots.operation
        style = paging.NextUrl(
            url=url.path,
            previous=back.path if back else None,
            method="GET" if operation.method == "POST" and not operation.body else None,
            **common,
        )
        return Finding(style, f"the reply's {url.path} is the next page's URL")

    def _cursor_pair(self) -> tuple[tuple[Slot, Slot] | None, int]:
        """The parameter, the place in the reply that feeds it, and how sure that is."""
        inputs = [slot for slot in self._inputs if not words.is_backward(slot)]
        link_objects = {s.keys[:-1] for s in self._outputs if words.is_url(s)}
        scored = [
            (strength, taker, giver)
            for giver in self._outputs
            if not giver.item
            and giver.keys not in link_objects
            and not words.is_url(giver)
            and not words.is_backward(giver)
            for taker in inputs
            if (strength := _strength(taker, giver))
        ]
        best = max((strength for strength, _, _ in scored), default=0)
        pairs = [
            (taker, giver) for strength, taker, giver in scored if strength == best
        ]
        pairs = [pair for pair in pairs if not pair[0].deprecated] or pairs
        if len({giver.word for _, giver in pairs}) > 1 and best == CERTAIN:
            # Several cursors that belong together; one of them alone would lose rows.
            pairs = [
                pair
                for pair in pairs
                if not words.is_page_number(pair[0])
                and not words.is_offset(pair[0], True)
            ] or pairs[:1]
            pairs = pairs if len({giver.word for _, giver in pairs}) == 1 else []
        if len({taker.word for taker, _ in pairs}) > 1:
            tokens = [pair for pair in pairs if words.is_token_input(pair[0])]
            pairs = tokens if len({taker.word for taker, _ in tokens}) == 1 else []
        return (pairs[0], best) if pairs else (None, 0)

    def _cursor(self, taker: Slot, giver: Slot, common: dict[str, Any]) -> Finding:
        back = self._output(
            lambda s: words.is_backward(s)
            and s.can_be(Scalar.STRING)
            and not words.is_url(s)
        )
        back_taker = self._input(
            lambda s: s.named(
                "(page|ending)?before(cursor|token)?|prev(ious)?(page)?(cursor|token|marker)"
            )
            and s.options == (Scalar.STRING,)
        )
        if getattr(common.get("otherwise"), "param", None) == taker.parameter:
            del common["otherwise"]
        style = paging.Cursor(
            param=taker.parameter,
            cursor=giver.path,
            previous=back.path if back else None,
            previous_param=back_taker.parameter if back and back_taker else None,
            **common,
        )
        return Finding(style, f"the reply's {giver.path} feeds {taker.parameter}")

    def _last_id(self) -> Finding | None:
        common = self._common()
        sure = self._input(lambda s: s.named("(starting|start)after(id)?|afterid"))
        after = sure or (
            "has_more" in common
            and self._input(
                lambda s: s.named("after|sinceid|lastid")
                and s.says(r"\bid\b|identifier")
            )
        )
        item = self._items.item if self._items else None
        key = _id_among(list(self._slots.fields(item or Scalar.ANY)))
        if not after or (
            after.can_be(Scalar.DATE, Scalar.DATETIME)
            and Scalar.ANY not in after.options
        ):
            return None
        before = self._input(lambda s: s.named("(ending|end)?before(id)?"))
        takes_id = after.word.endswith("id") or after.says(r"\bid\b")
        is_customary = before and before.named("endingbefore") and not after.description
        if not key or not ("has_more" in common or takes_id or is_customary):
            return None
        style = paging.LastId(
            param=after.parameter,
            id=key.path,
            previous_param=before.parameter if before else None,
            **common,
        )
        return Finding(style, f"{after.parameter} takes the last item's {key.path}")


def _id_among(fields: list[Slot]) -> Slot | None:
    """An item's id, which is one level down if the item only wraps another."""
    depth = 2 if len({slot.keys[0] for slot in fields}) == 1 else 1
    ids = (s for s in fields if s.keys[-1] in ("id", "Id") and len(s.keys) <= depth)
    return next(ids, None)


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
    if other == own and (takes_token or (gives_token and taker.named(".*token"))):
        if words.is_echo(giver):
            return 0
        is_explained = giver.says(words.PAGING_TEXT)
        if gives_token and (is_explained or not giver.named("after|.*cursor|marker")):
            return LIKELY
        return WEAK if gives_token or is_explained else 0
    if takes_token and gives_token:
        return STRONG if is_next or giver.named("(end|last).*") else WEAK
    if giver.named("lastid") and (
        taker.named("after|(starting|start)after")
        or (taker.says(words.PAGING_TEXT) and giver.keys[-1] in taker.description)
    ):
        return LIKELY
    return WEAK if counts and giver.named("next") and giver.is_number else 0


def _bare(style: BuiltIn) -> BuiltIn:
    """As the fallback of another style, which reads the items and the signals."""
    return replace(style, items="$", total=None, has_more=None, is_last=None)
