"""Two types compared by what they hold.

Values that only the old type holds break senders; those that only the new one holds
break receivers.
"""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from clientsmith.diff.changes import Finding, Use
from clientsmith.diff.surface import (
    ANY,
    NONE,
    Option,
    Surface,
    Type,
    nested,
    spelled,
    without_none,
)

_LOWER, _UPPER = ("ge", "gt", "min_length"), ("le", "lt", "max_length")
_PARSED = ("date", "datetime", "UUID")


class TypeComparison:
    """`replaced` judges a class that takes the place of another."""

    def __init__(
        self, old: Surface, new: Surface, replaced: Callable[[str, str, Use], Finding]
    ) -> None:
        self._old, self._new, self._replaced = old, new, replaced
        self._shared = {
            (model.name, new.models[name].name)
            for name, model in old.models.items()
            if name in new.models
        }
        self._open: set[tuple[Type, Type]] = set()

    def compare(self, old: Type, new: Type, use: Use) -> list[Finding]:
        """Return the differences between two types, for a value that travels as `use`."""
        if old == new or (old, new) in self._open:  # a type may hold itself
            return []
        self._open.add((old, new))
        found = [each.used(use) for each in self._compare(old, new, use)]
        self._open.remove((old, new))
        return found

    def is_same_model(self, old: str, new: str) -> bool:
        """Whether one name stands for both. Its changes are reported under that name."""
        return (self._old.models[old].name, self._new.models[new].name) in self._shared

    def _compare(self, old: Type, new: Type, use: Use) -> Iterator[Finding]:
        lost, gained = self._apart(old, new)
        before, after = self._old.expanded(old), self._new.expanded(new)
        lost, gained = self._apart(self._old.expanded(lost), self._new.expanded(gained))
        # What the rest of the other union holds has not come or gone.
        lost = tuple(o for o in lost if o not in after)
        gained = tuple(o for o in gained if o not in before)
        pairs, lost, gained = _paired(lost, gained)
        retyping = _retyping(old, new)
        for was, now in pairs:
            yield from _limits(was, now)
            if was.kind == "named":
                yield self._replaced(was.name, now.name, use)
            for finding in self.compare(was.item, now.item, use):
                part = "items" if was.kind == "list" else "values"
                yield replace(finding, message=f"{part}: {finding.message}")
        if ANY in before and ANY not in after:
            # Code that reads untyped data by key would now be given objects.
            breaks = Use.BOTH if self._is_parsed(new) else Use.SENT
            yield Finding(retyping, breaks)
        elif ANY in after and ANY not in before:
            yield Finding(retyping, Use.RECEIVED)
        elif ANY not in before:
            yield from _members(lost, gained, before, after, retyping)

    def _apart(self, old: Type, new: Type) -> tuple[Type, Type]:
        """Each without the members that the other has."""
        names = [[o for o in kind if o.kind == "named"] for kind in (old, new)]
        same = [
            (was, now)
            for was in names[0]
            for now in names[1]
            if self.is_same_model(was.name, now.name)
        ]
        common = set(old) & set(new)
        kept_old = common | {was for was, _ in same}
        kept_new = common | {now for _, now in same}
        return (
            tuple(option for option in old if option not in kept_old),
            tuple(option for option in new if option not in kept_new),
        )

    def _is_parsed(self, kind: Type) -> bool:
        pending = [kind]
        seen: set[Option] = set()
        while pending:
            for option in set(nested(pending.pop())) - seen:
                seen.add(option)
                if option.kind == "named" and self._new.models[option.name].alias:
                    pending.append(self._new.models[option.name].alias)
                elif option.kind == "named" or option.name in _PARSED:
                    return True
        return False


def _retyping(old: Type, new: Type) -> str:
    if NONE in old and NONE in new:
        old, new = without_none(old), without_none(new)
    return f"{spelled(old)} -> {spelled(new)}"


def _paired(lost: Type, gained: Type) -> tuple[list[tuple[Option, Option]], Type, Type]:
    """The members that changed but are still of their sort, and those left over."""

    def sort(option: Option) -> tuple[str, str]:
        return option.kind, "" if option.kind == "named" else option.name

    pairs = []
    for each in dict.fromkeys(map(sort, lost)):
        was, now = ([o for o in side if sort(o) == each] for side in (lost, gained))
        if len(was) == len(now) == 1:
            pairs.append((was[0], now[0]))
    return (
        pairs,
        tuple(o for o in lost if all(o != was for was, _ in pairs)),
        tuple(o for o in gained if all(o != now for _, now in pairs)),
    )


def _limits(old: Option, new: Option) -> Iterator[Finding]:
    before, after = dict(old.limits), dict(new.limits)
    for key in sorted(before.keys() | after.keys()):
        was, now = before.get(key), after.get(key)
        if now is None:
            yield Finding(f"limit {key}={was!r} removed")
        elif was is None:
            yield Finding(f"new limit {key}={now!r}", Use.SENT)
        elif was != now:
            is_looser = (key in _LOWER and now < was) or (key in _UPPER and now > was)
            breaks = Use.NEITHER if is_looser else Use.SENT
            yield Finding(f"limit {key}: {was!r} -> {now!r}", breaks)


def _members(
    lost: Type, gained: Type, before: Type, after: Type, retyping: str
) -> Iterator[Finding]:
    narrower = [o for o in lost if not _holds(after, o)]
    # A receiver must expect new values of an enum, but not of another type.
    had = {_plain(option) for option in before if option.kind == "constant"}
    wider = [o for o in gained if not _holds(before, o) and _plain(o) not in had]
    breaks = Use.SENT if narrower else Use.NEITHER
    breaks |= Use.RECEIVED if wider else Use.NEITHER
    changed = [option for option in (*lost, *gained) if option != NONE]
    if any(option.kind != "constant" for option in changed):
        yield Finding(_union_change(lost, gained, before) or retyping, breaks)
        return
    if NONE in gained:
        yield Finding("may now be None", Use.RECEIVED)
    if NONE in lost:
        yield Finding("can no longer be None", Use.SENT)
    if values := [option.name for option in narrower if option != NONE]:
        yield Finding(f"{_values(values)} removed", Use.SENT)
    if values := [option.name for option in gained if option != NONE]:
        is_of_a_new_type = any(option != NONE for option in wider)
        breaks = Use.RECEIVED if is_of_a_new_type else Use.NEITHER
        yield Finding(f"new {_values(values)}", breaks)


def _union_change(lost: Type, gained: Type, before: Type) -> str:
    """For a union that is too long to be read twice."""
    if len(without_none(before)) - len(lost) < 3:
        return ""
    parts = [f"can no longer be {spelled(lost)}"] if lost else []
    parts += [f"may now be {spelled(gained)}"] if gained else []
    return "; ".join(parts)


def _values(texts: list[str]) -> str:
    return f"value{'s' * (len(texts) > 1)} {', '.join(texts)}"


def _plain(option: Option) -> str:
    """The name of the type, or of a constant's type."""
    if option.kind != "constant":
        return option.name if option.kind == "plain" else option.kind
    return type(ast.literal_eval(option.name)).__name__


def _holds(kind: Type, option: Option) -> bool:
    if option.kind not in ("plain", "constant"):
        return False
    return option in kind or Option("plain", _plain(option)) in kind
