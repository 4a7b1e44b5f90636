"""Models that come, go or change, each change under the names that have it."""

from collections.abc import Iterator

from clientsmith.diff.changes import Change
from clientsmith.diff.classes import ClassComparison, Replacements
from clientsmith.diff.renames import Renames
from clientsmith.diff.surface import Surface
from clientsmith.diff.types import TypeComparison
from clientsmith.diff.usage import mentioned, uses
from clientsmith.manifest import site


class ModelComparison:
    """Compares all the models of two versions of a client."""

    def __init__(self, old: Surface, new: Surface, renames: Renames) -> None:
        self._old, self._new, self._renames = old, new, renames
        self.types = TypeComparison(old, new, Replacements(old, new).judge)
        self._classes = ClassComparison(old, self.types)

    def changes(self) -> list[Change]:
        """Return the renamed, removed, changed and added models, in order of name."""
        found = [*self._renames.model_changes(), *self._removed()]
        found += [*self._changed(), *self._added()]
        return sorted(found, key=lambda change: change.subject.split("."))

    def _removed(self) -> Iterator[Change]:
        old, new = self._old, self._new
        gone = {old.locations[n]: n for n in old.models.keys() - new.models.keys()}
        holders = gone.keys() | {
            each.key
            for name, each in old.operations.items()
            if name not in self._renames.heirs
        }
        fresh = sorted(new.models.keys() - old.models.keys(), reverse=True)
        by_meaning = {
            new.outline(alias): name
            for name in fresh
            if (alias := new.models[name].alias)
        }
        for location, name in gone.items():
            if not holders & set(_enclosing(location)):
                heir = by_meaning.get(old.outline(old.models[name].alias))
                message = f"removed; {heir} means the same" if heir else "removed"
                yield Change("model", name, message, True)

    def _added(self) -> Iterator[Change]:
        """Any other comes with the new field or operation that mentions it."""
        new = self._new
        used = {new.models[name].name for name in mentioned(new)}
        for name in new.models.keys() - self._old.models.keys():
            if new.models[name].name not in used and not new.models[name].is_plain:
                yield Change("model", name, "new model", False)

    def _changed(self) -> Iterator[Change]:
        """One line for all the names that have a change from the same declaration."""
        old_uses, new_uses = uses(self._old), uses(self._new)
        sharing: dict[tuple[str, str, bool, object], list[str]] = {}
        for name in sorted(self._old.models.keys() & self._new.models.keys()):
            old, new = self._old.models[name], self._new.models[name]
            # A shape that stops being shared keeps only the uses of its own name.
            use = (old_uses[old.name] & new_uses[new.name]) or old_uses[old.name]
            for field, finding in self._classes.compare(old, new, use):
                owners = [
                    model.fields[field].owner if field in model.fields else None
                    for model in (old, new)
                ]
                origin = tuple(owners) if field else (old.name, new.name)
                key = field, finding.message, bool(finding.breaks), origin
                names = sharing.setdefault(key, [])
                names.insert(0 if name in origin else len(names), name)
        for (field, message, is_breaking, _), (first, *also) in sharing.items():
            subject = f"{first}.{field}" if field else first
            yield Change("model", subject, message, is_breaking, (*also,))


def _enclosing(location: str) -> list[str]:
    """The locations of the operation and the models that one is written inside."""
    steps = location.split(" > ")
    found = [" > ".join(steps[:end]) for end in range(1, len(steps))]
    whole = [site(each) for each in (*found, location)]
    return [each for each in (*found, *whole) if each != location]
