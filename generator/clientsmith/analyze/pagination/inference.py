"""A style from the names, types and shapes of an operation's parameters and reply."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from clientsmith import names
from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.slots import Slot, Slots
from clientsmith.ir import Scalar
from clientsmith_runtime import paging
from clientsmith_runtime.paging.styles import BuiltIn, style_data
from clientsmith_runtime.plain import KeyPath

_ASIDES = r"(.*(error|warning|failure|failed|unreachable|unprocessed|facet|aggregation|link)s?|.*errors.*|unreachable.*|failed.*|included?|includes|sorts?|filters?|schemas|meta(data)?|columns?|headers|notices|suggestions|expand)"
_USUAL = "data|items?|results?|values?|records|entries|elements|content|objects|rows|hits|list|resources|edges|nodes|docs|collection|members?"
_ENVELOPES = r"|(.*_)?(meta|metadata|pag\w*|links?|cursors?|info|next|prev|previous|data|results?|response|list|summary|embedded|header|hits)"


@dataclass(frozen=True)
class Finding:
    style: BuiltIn | None
    evidence: str
    """Why it is this style; without one, what is unclear."""
    guess: dict[str, Any] | None = None


class Inference:
    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        self._inputs = sorted(slots.inputs, key=lambda slot: slot.deprecated)
        self._items, self._rivals = self._find_items()
        home = self._items.keys[:-1] if self._items else ()
        # Not every nested object speaks of the page: an owner may have a total too.
        self._outputs = [
            slot
            for slot in slots.outputs[1:]
            if slot.keys[:-1] == home or re.fullmatch(_ENVELOPES, slot.context)
        ]
        self._size = self._input(words.is_size)

    def _input(self, test: Callable[[Slot], bool]) -> Slot | None:
        return next(filter(test, self._inputs), None)

    def _output(self, test: Callable[[Slot], bool]) -> Slot | None:
        return next(filter(test, self._outputs), None)

    def finding(self) -> Finding | None:
        """None for an operation that does not look paged."""
        counting = self._counting()
        found = self._pointing(counting) or self._last_id() or counting
        token = self._input(
            lambda s: words.is_token_input(s) and not words.is_backward(s)
        )
        if found is None:
            if token is None or not (
                self._size or token.says(words.PAGING_TEXT) or "cursor" in token.word
            ):
                return None
            guess = {
                "style": "cursor",
                "param": token.parameter,
                "cursor": None,
                "items": self._items_path,
            }
            return Finding(
                None,
                f"nothing in the reply is plainly the next {token.parameter}",
                guess,
            )
        if self._items is None:
            assert found.style
            if not (counting or token or self._size):
                return None  # an envelope that single things share with lists
            problem = "the reply declares no list of items"
            if self._rivals:
                problem = f"the items could be {' or '.join(str(s.path) for s in self._rivals[:4])}"
            return Finding(
                None,
                f"{found.evidence}, but {problem}",
                style_data(found.style) | {"items": self._items_path},
            )
        return found

    def items_path(self) -> KeyPath:
        if self._items is None:
            raise ValueError("it does not say where the items are")
        return self._items.path

    @property
    def _items_path(self) -> Any:
        return (
            self._items.path
            if self._items
            else self._rivals[0].path if self._rivals else None
        )

    def _find_items(self) -> tuple[Slot | None, list[Slot]]:
        arrays = [s for s in self._slots.outputs if s.item and s.location == "body"]
        untyped = (s for s in self._slots.outputs[1:] if s.options == (Scalar.ANY,))
        arrays = arrays or [
            s for s in untyped if s.named("items|results|records|entries")
        ]
        if arrays and not arrays[0].keys:
            return arrays[0], []
        operation = self._slots.operation
        last = [s for s in re.split("[/#=:.]", operation.path) if s and "{" not in s][
            -1:
        ]
        subject = {
            _stem(w) for text in (operation.name, *last) for w in names.words(text)
        }

        def is_subject(slot: Slot) -> bool:
            own = {_stem(word) for word in slot.word.split("_")} - {
                "list",
                "summary",
                "info",
                "detail",
                "set",
            }
            return bool(own) and own <= subject

        arrays = [
            s
            for s in arrays
            if is_subject(s)
            or not any(
                re.fullmatch(_ASIDES, k.lower().replace("_", "")) for k in s.keys
            )
        ]
        arrays = [s for s in arrays if len(s.keys) == len(arrays[0].keys)]
        if arrays and len(arrays[0].keys) > 1:
            arrays = [
                s
                for s in arrays
                if is_subject(s)
                or s.named(_USUAL)
                or re.fullmatch(_ENVELOPES, s.context)
            ]
        tests: list[Callable[[Slot], bool]] = [
            lambda slot: not slot.deprecated,
            lambda slot: slot.named(_USUAL) or is_subject(slot),
            lambda slot: self._slots.is_object(slot.item or Scalar.ANY),
        ]
        for test in tests:
            arrays = list(filter(test, arrays)) or arrays
        if (
            len(arrays) > 1
            and len(usual := [s for s in arrays if s.named(_USUAL)]) == 1
        ):
            arrays = usual
        return (arrays[0], []) if len(arrays) == 1 else (None, arrays)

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
        if pair and strength > (2 if url else 1 if has_link else 0):
            return self._cursor(*pair, common)
        # A bare "next" that no parameter could take back can only be an address.
        url = url or self._output(
            lambda s: s.named("next(page)?")
            and s.options == (Scalar.STRING,)
            and bool(counting or self._size or self._output(words.is_backward))
        )
        if url:
            back = self._output(
                lambda s: words.is_backward(s)
                and s.can_be(Scalar.STRING)
                and (words.is_url(s) or s.named("prev(ious)?(page)?"))
            )
            is_post = (
                self._slots.operation.method == "POST"
                and not self._slots.operation.body
            )
            style = paging.NextUrl(
                url=url.path,
                previous=back.path if back else None,
                method="GET" if is_post else None,
                **common,
            )
            return Finding(style, f"the reply's {url.path} is the next page's URL")
        if has_link and (
            counting or self._size or (self._items and not self._items.keys)
        ):
            return Finding(paging.LinkHeader(**common), "the reply has a Link header")
        return None

    def _cursor_pair(self) -> tuple[tuple[Slot, Slot] | None, int]:
        """The parameter, the place in the reply that feeds it, and how sure that is."""
        inputs = [slot for slot in self._inputs if not words.is_backward(slot)]
        scored = [
            (strength, taker, giver)
            for giver in self._outputs
            if not giver.item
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
        if len({giver.word for _, giver in pairs}) > 1 and best == 4:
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
        key = next(
            (
                s
                for s in self._slots.fields(item or Scalar.ANY)
                if s.keys in (("id",), ("Id",))
            ),
            None,
        )
        if not after or (
            after.can_be(Scalar.DATE, Scalar.DATETIME)
            and Scalar.ANY not in after.options
        ):
            return None
        if not key or not (
            "has_more" in common or after.word.endswith("id") or after.says(r"\bid\b")
        ):
            return None
        before = self._input(lambda s: s.named("(ending|end)?before(id)?"))
        style = paging.LastId(
            param=after.parameter,
            id=key.path,
            previous_param=before.parameter if before else None,
            **common,
        )
        return Finding(style, f"{after.parameter} takes the last item's {key.path}")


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
        return 4
    if other == own and (takes_token or (gives_token and taker.named(".*token"))):
        # The same name may be only an echo of what was sent.
        is_echo = giver.says(
            r"current (page|cursor|position)|was (sent|used|passed|specified|provided)|that you (specified|sent)|echo"
        ) and not giver.says("next|more|subsequent|additional")
        is_sure = gives_token and (
            giver.says(words.PAGING_TEXT) or not giver.named("after|.*cursor|marker")
        )
        return (
            0
            if is_echo or not (gives_token or giver.says(words.PAGING_TEXT))
            else 2 if is_sure else 1
        )
    if takes_token and gives_token:
        return 3 if is_next or giver.named("(end|last).*") else 1
    if taker.named("after|(starting|start)after") and giver.named("lastid"):
        return 2
    is_bare_number = giver.named("next") and giver.is_number
    return 1 if counts and is_bare_number else 0


def _bare(style: BuiltIn) -> BuiltIn:
    """As the fallback of another style, which reads the items and the signals."""
    return replace(style, items="$", total=None, has_more=None, is_last=None)


def _stem(word: str) -> str:
    word = word.lower()
    return re.sub("ies$", "y", word).removesuffix("s").removesuffix("e")
