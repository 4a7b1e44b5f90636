"""What has another name in a client's next version, as its two manifests tell."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from clientsmith.analyze.resources import PLACEHOLDER
from clientsmith.diagnostics import counted
from clientsmith.diff.changes import Change, listed
from clientsmith.manifest import Manifest

Names = dict[str, str]
"""New names, by the old ones."""


class Renames:
    """Pairs the operations and the models of two versions by their places in the spec."""

    def __init__(self, old: Manifest, new: Manifest) -> None:
        self._old, self._new = old, new
        self._keys = _paired_keys(old.operations, new.operations)
        pairs = [(old.operations[a], new.operations[b]) for a, b in self._keys.items()]
        self.heirs: Names = {was["name"]: now["name"] for was, now in pairs}
        """Each operation that stays, whether or not it is renamed."""
        self.operations = {was: now for was, now in self.heirs.items() if was != now}
        self.arguments = {
            was["name"]: _differing(was["arguments"], now["arguments"])
            for was, now in pairs
        }
        """By the operation's old name."""
        self.replaced = {
            old.operations[was]["name"]
            for was, now in self._keys.items()
            if _is_another(was, now, old.operations[was], new.operations[now])
        }
        """The names that have passed to an operation with another ID and path."""
        self.groups = self._emptied_groups()
        self.models: Names = {}
        self.fields: dict[str, Names] = {}
        """By the model's old name."""
        self._pair_models()

    def _emptied_groups(self) -> dict[str, list[str]]:
        """Return the groups that have no operation left, each with where they went."""
        kept = {_group(entry["name"]) for entry in self._new.operations.values()}
        found: dict[str, set[str]] = {}
        for was, now in self.operations.items():
            if _group(was) not in kept:
                found.setdefault(_group(was), set()).add(_group(now))
        return {name: sorted(found[name]) for name in sorted(found)}

    def _pair_models(self) -> None:
        old, new = self._old, self._new
        before, after = ({e["name"] for e in m.models.values()} for m in (old, new))
        pinned = old.in_edition(new.edition).models
        for location in old.models:
            owner, separator, rest = location.partition(" > ")
            was = old.model(location)
            now = new.model(self._keys.get(owner, owner) + separator + rest)
            if not now:
                continue
            # A pinned name follows its model to another location, which is no rename.
            if location not in pinned:
                wire_names = was.get("fields", {}), now.get("fields", {})
                self.fields[was["name"]] = _differing(*wire_names)
            elif was["name"] in after or now["name"] in before:
                continue
            if was["name"] != now["name"]:
                self.models[was["name"]] = now["name"]

    def model_names(self) -> Names:
        """Return what to call the old models, so that no two of them share a name."""
        before = {entry["name"] for entry in self._old.models.values()}
        displaced = (before - self.models.keys()) & set(self.models.values())
        return {name: f"{name} (the earlier one)" for name in displaced} | self.models

    def group_changes(self) -> Iterator[Change]:
        """Yield a change for each group whose operations have all gone to others."""
        for name, heirs in self.groups.items():
            if heirs[1:]:
                yield Change("group", name, f"split into {listed(heirs, 5)}", True)
            else:
                message = f"group renamed to {heirs[0]}"
                yield Change("group", name, message, True, renamed=(name, heirs[0]))

    def model_changes(self) -> Iterator[Change]:
        """Yield a change for each model and each field that is renamed."""
        after = {entry["name"] for entry in self._new.models.values()}
        for was, now in self.models.items():
            message = rename_message(now, "model" if was in after else "")
            yield Change("model", was, message, True, renamed=(was, now))
        for model, fields in self.fields.items():
            for was, now in fields.items():
                message = rename_message(now)
                yield Change("model", f"{model}.{was}", message, True, (), (was, now))

    def summary(self) -> str:
        """Return how many names have changed, and of what."""
        counts = {
            "group": len(self.groups),
            "operation": len(self.operations),
            "argument": sum(map(len, self.arguments.values())),
            "model": len(self.models),
            "field": sum(map(len, self.fields.values())),
        }
        parts = ", ".join(counted(n, noun) for noun, n in counts.items() if n)
        total = counted(sum(counts.values()), "name")
        return f"{total} changed ({parts})" if parts else "no name changed"


def rename_message(name: str, successor: str = "") -> str:
    """`successor` is the sort of thing that takes the old name, if any does."""
    # Code that is not corrected would go on running, with another meaning.
    warning = f"; another {successor} now has its old name" if successor else ""
    return f"renamed to {name}{warning}"


def move_notes(old: Manifest, new: Manifest) -> list[str]:
    """Return a line for a client that moves to another edition, or else none."""
    if not old.files or old.edition == new.edition:
        return []
    summary = Renames(old, new).summary()
    return [f"moved the client from edition {old.edition} to {new.edition}: {summary}"]


def _paired_keys(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, str]:
    """Return the new "METHOD path" of each operation that stays, by its old one."""
    traits: list[Callable[[str, Any], Any]] = [
        lambda key, entry: key,
        lambda key, entry: entry.get("id"),
        lambda key, entry: entry["name"],
    ]
    pairs: dict[str, str] = {}
    for trait in traits:
        taken = set(pairs.values())
        before, after = _by_trait(old, trait, set(pairs)), _by_trait(new, trait, taken)
        for value in before.keys() & after.keys():
            if value and len(before[value]) == len(after[value]) == 1:
                pairs[before[value][0]] = after[value][0]
    return dict(sorted(pairs.items()))


def _is_another(old_key: str, new_key: str, old: Any, new: Any) -> bool:
    old_path, new_path = (PLACEHOLDER.sub("{}", key) for key in (old_key, new_key))
    return bool(old_path != new_path and old.get("id") != new.get("id"))


def _by_trait(
    entries: Mapping[str, Any], trait: Callable[[str, Any], Any], paired: set[str]
) -> dict[Any, list[str]]:
    found: dict[Any, list[str]] = {}
    for key in entries.keys() - paired:
        found.setdefault(trait(key, entries[key]), []).append(key)
    return found


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> Names:
    """Both have Python names by wire name."""
    return {name: new[key] for key, name in old.items() if new.get(key, name) != name}


def _group(operation: str) -> str:
    return operation.rpartition(".")[0]
