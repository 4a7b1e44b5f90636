"""One class or alias against another."""

from collections.abc import Iterator

from clientsmith.diff.changes import Finding, Use, about, listed
from clientsmith.diff.surface import (
    ANY,
    NONE,
    Field,
    Model,
    Option,
    Presence,
    Surface,
    Tags,
    spelled,
    without_none,
)
from clientsmith.diff.types import TypeComparison

Pair = tuple[str, str]


class ClassComparison:
    """Compares two versions of a class or an alias."""

    def __init__(self, old: Surface, types: TypeComparison) -> None:
        self._old, self._types = old, types

    def compare(
        self, old: Model, new: Model, use: Use
    ) -> Iterator[tuple[str, Finding]]:
        """Each finding with its field's name, which is empty for the model itself."""
        if old.alias or new.alias:
            found = [*self._alias(old, new, use), *self._tags(old.tags, new.tags, use)]
            yield from (("", finding) for finding in found)
            return
        for base in old.bases:
            if not any(self._types.is_same_model(base, each) for each in new.bases):
                yield "", Finding(f"no longer a subclass of {base}", use)
        yield from self.contents(old, new, use)

    def _alias(self, old: Model, new: Model, use: Use) -> Iterator[Finding]:
        if old.alias and new.alias:
            yield from self._types.compare(old.alias, new.alias, use)
        elif old.alias:
            # What it stood for may have had the fields that the class has.
            found = self._types.compare(old.alias, (Option("named", new.name),), use)
            broken = use if any(each.breaks for each in found) else Use.NEITHER
            yield Finding(f"now a class, not {spelled(old.alias)}", broken)
        else:
            found = self._types.compare((Option("named", old.name),), new.alias, use)
            broken = use if any(each.breaks for each in found) else use & Use.SENT
            yield Finding(f"now {spelled(new.alias)}, not a class", broken)

    def contents(
        self, old: Model, new: Model, use: Use
    ) -> Iterator[tuple[str, Finding]]:
        """Yield the changes to fields, tags and XML form, each with its field's name."""
        for name in dict.fromkeys([*old.fields, *new.fields]):
            for finding in self._field(old.fields.get(name), new.fields.get(name), use):
                yield name, finding.used(use)
        found = list(self._tags(old.tags, new.tags, use))
        if old.additional and new.additional:
            changed = self._types.compare(old.additional, new.additional, use)
            found += about("additional fields", changed, use)
        elif old.additional and use & Use.SENT:
            found.append(Finding("no longer takes additional fields", Use.SENT))
        elif new.additional and use & Use.SENT:
            found.append(Finding("now takes additional fields"))
        if old.xml != new.xml:
            found.append(Finding("its XML form changed"))
        yield from (("", finding) for finding in found)

    def _field(
        self, old: Field | None, new: Field | None, use: Use
    ) -> Iterator[Finding]:
        if old and new:
            yield from self._kept_field(old, new, use)
        elif old:
            yield Finding("removed", old.presence.use)
        elif new:
            is_needed = new.presence.must_be_sent
            sort = f"{new.presence.value} " if use & Use.SENT else ""
            yield Finding(f"new {sort}field", Use.SENT if is_needed else Use.NEITHER)

    def _kept_field(self, old: Field, new: Field, use: Use) -> Iterator[Finding]:
        was, now = old.presence, new.presence
        if was is not now:
            breaks = was.use & ~now.use
            if now.must_be_sent and not was.must_be_sent:
                breaks |= Use.SENT
            could_be_none = {NONE, ANY} & set(self._old.expanded(old.type))
            if now is Presence.OPTIONAL and not (was.may_be_missing or could_be_none):
                breaks |= Use.RECEIVED
            yield Finding(f"now {now.value}", breaks)
        before, after = old.type, new.type
        if was.may_be_missing or now.may_be_missing:
            # There, None stands for an unset field, whatever the schema allows.
            before, after = (*without_none(before), NONE), (*without_none(after), NONE)
        yield from self._types.compare(before, after, use & was.use & now.use)
        if old.wire_name != new.wire_name:
            yield Finding(f"wire name {old.wire_name!r} -> {new.wire_name!r}", Use.BOTH)
        if old.deprecated != new.deprecated:
            yield Finding("deprecated" if new.deprecated else "no longer deprecated")

    def _tags(self, old: Tags | None, new: Tags | None, use: Use) -> Iterator[Finding]:
        if not (old and new):
            if old:
                yield Finding(
                    f"no longer told apart by {old.key!r}", use & Use.RECEIVED
                )
            elif new:
                yield Finding(f"now told apart by {new.key!r}")
            return
        if old.key != new.key:
            yield Finding(f"discriminator {old.key!r} -> {new.key!r}", use)
        for tag in dict.fromkeys([*old.variants, *new.variants]):
            if tag not in new.variants:
                yield Finding(f"tag {tag!r} removed", use & Use.SENT)
            elif tag not in old.variants:
                yield Finding(f"new tag {tag!r} for {spelled(new.variants[tag])}")
            else:
                found = self._types.compare(old.variants[tag], new.variants[tag], use)
                yield from about(f"tag {tag!r}", found, use)
        yield from about(
            "other tags", self._types.compare(old.default, new.default, use), use
        )


class Replacements:
    """A class in the place of another: receivers need only the same fields of it."""

    def __init__(self, old: Surface, new: Surface) -> None:
        self._old, self._new = old, new
        self._types = TypeComparison(old, new, self._note)
        self._classes = ClassComparison(old, self._types)
        self._noted: list[Pair] = []
        self._known: dict[Pair, tuple[list[str], list[Pair]]] = {}

    def judge(self, old: str, new: str, use: Use) -> Finding:
        """Return the finding for the model `new` standing where `old` stood."""
        bases = self._old.models[old].bases
        is_still_taken = any(self._types.is_same_model(base, new) for base in bases)
        breaks = Use.NEITHER if is_still_taken else Use.SENT
        if use & Use.RECEIVED and (reasons := self._reasons((old, new))):
            return Finding(f"{old} -> {new} ({reasons})", breaks | Use.RECEIVED)
        return Finding(f"{old} -> {new}", breaks)

    def _reasons(self, start: Pair) -> str:
        """What breaks receivers, here or in the nearest classes replaced inside."""
        queue, seen = [start], {start}
        for pair in queue:
            broken, inside = self._own(pair)
            if broken:
                place = "" if pair == start else f"in {pair[1]}, "
                return place + listed(broken, 2)
            queue += [each for each in inside if each not in seen]
            seen.update(inside)
        return ""

    def _own(self, pair: Pair) -> tuple[list[str], list[Pair]]:
        if pair not in self._known:
            self._noted = []
            old, new = self._old.models[pair[0]], self._new.models[pair[1]]
            broken = [
                f"{field}: {finding.message}" if field else finding.message
                for field, finding in self._classes.contents(old, new, Use.RECEIVED)
                if finding.breaks
            ]
            self._known[pair] = broken, self._noted
        return self._known[pair]

    def _note(self, old: str, new: str, use: Use) -> Finding:
        """Classes form long cycles, so those inside are queued, not recursed into."""
        if use:
            self._noted.append((old, new))
        return Finding("")
