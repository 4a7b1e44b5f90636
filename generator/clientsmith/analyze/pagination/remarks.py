"""Settings of a style that a spec gives only in the words of its descriptions."""

import re
from dataclasses import replace

from clientsmith.analyze.pagination import vocabulary as words
from clientsmith.analyze.pagination.slots import Slot, Slots
from clientsmith.spec import Document, child
from clientsmith_runtime import paging
from clientsmith_runtime.paging.styles import BuiltIn

_OTHERS = r"(other (?!pag)(\w+ ){0,3}(param|filter|argument|field|option)\w*|filters\b)"
_GIVEN = "(sent|used|passed|set|given|specified|provided|supplied|combined|included)"
_ALONE = (
    rf"{_OTHERS} (must|should) (be (omitted|left out|absent|unset|removed)|not be {_GIVEN})"
    rf"|{_OTHERS} (cannot be {_GIVEN}|are not (allowed|permitted|accepted))"
    rf"|\bno {_OTHERS} ((may|can|must|should) be {_GIVEN}|(is|are) (allowed|permitted))"
    rf"|(not|never|n't) (be )?{_GIVEN} (together |along |in \w+ )?with (any )?{_OTHERS}"
    rf"|(omit|(do not|don't) (send|pass|include|set|repeat)|(exclusive|incompatible) with)"
    rf" (all |any )?(the )?{_OTHERS}"
    rf"|((must|should) be {_GIVEN}|(send|pass|use)( it| this)?)"
    rf" (alone|on its own|by itself|without (any )?{_OTHERS})"
    r"|must be the only (\w+ )?(param|argument|field)"
    rf"|\bonly [^.]+ (may|can) be {_GIVEN} (together |along )?with (it|this)\b"
)
# These ask for the same filters again. To drop them would give other rows.
_REPEATED = (
    r"(not|never|n't) (omit|(send|pass|use)( it| this)? (alone|on its own|by itself))"
    r"|(filters|param\w*|arguments) (other than|than|that differ from) (those|the ones)"
    r"|(must|should) (match|be (the same|identical|repeated|unchanged))"
)
_EXCEPTIONS = (
    r"\b(?:except|other than|apart from|besides|aside from|only(?= [^.]+ (?:may|can) be))"
    r"\b(.*?)(?:\.\s|$)"
)
_MULTIPLE = r"(multiple of|divisible by) (the )?\W?(page.?size|limit|{size})\b"
_PAST_THE_END = (
    r"\b(page|offset)\b.*\b(past|beyond|after|exceeds|greater than) the "
    r"(last|final|end\b|total|number of)"
    r"|\b(past|beyond) the (last|final) page|\bpage (number )?(is )?out of (range|bounds)"
    r"|\bno more (pages|results|items|records)"
)
# A status that has other causes too, or that tells of a cap, would hide lost rows.
_OTHER_CAUSES = r"\bor\b|\bmax|\blimit|allowed|\n\s*[*-]"


def with_remarks(
    style: BuiltIn, slots: Slots, document: Document, pointer: str
) -> BuiltIn:
    """Return a style with the settings that the operation's descriptions call for."""
    taker = _input(slots, getattr(style, "param", None))
    if taker and isinstance(style, paging.Cursor):
        return _with_alone(style, taker, slots)
    if taker and isinstance(style, paging.Offset):
        style = _with_step(style, taker, slots)
    counting = style.otherwise if isinstance(style, paging.Auto) else style
    if isinstance(counting, paging.Offset | paging.PageNumber):
        return replace(style, end_statuses=_end_statuses(document, pointer) or None)
    return style


def _input(slots: Slots, parameter: str | None) -> Slot | None:
    return next((slot for slot in slots.inputs if slot.parameter == parameter), None)


def _with_alone(style: paging.Cursor, taker: Slot, slots: Slots) -> paging.Cursor:
    sentences = re.split(r"(?<=\.)\s", slots.operation.description)
    about = [taker.description, *(each for each in sentences if taker.name in each)]
    text = " ".join(" ".join(about).split())
    if not re.search(_ALONE, text, re.I) or re.search(_REPEATED, text, re.I):
        return style
    excepted = " ".join(re.findall(_EXCEPTIONS, text, re.IGNORECASE))

    def is_kept(slot: Slot) -> bool:
        is_named = re.search(rf"(?<!\w){re.escape(slot.name)}(?!\w)", excepted)
        is_size = words.is_size(slot) and "page size" in excepted.lower()
        return bool(is_named) or is_size or (slot.required and len(slot.keys) == 1)

    others = [s for s in slots.inputs if s is not taker and s.location != "header"]
    keep = [slot.parameter for slot in others if is_kept(slot)]
    return replace(style, alone=True, keep=keep or None)


def _with_step(style: paging.Offset, taker: Slot, slots: Slots) -> paging.Offset:
    """Advance by the size only if it is required, as the step is otherwise unknown."""
    size = _input(slots, style.size_param)
    if (
        size
        and size.required
        and taker.says(_MULTIPLE.format(size=re.escape(size.name)))
    ):
        return replace(style, step="size")
    return style


def _end_statuses(document: Document, pointer: str) -> list[int]:
    """Return the declared statuses that mean only that the page is past the last."""
    found = []
    for status, entry in document.at(pointer)["responses"].items():
        if status in ("400", "404", "416", "422"):
            reply, _ = document.follow(entry, child(pointer, "responses", status))
            text = str(reply.get("description") or "").lower()
            if re.search(_PAST_THE_END, text) and not re.search(_OTHER_CAUSES, text):
                found.append(int(status))
    return sorted(found)
