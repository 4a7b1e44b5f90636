"""Keeping an operation's pinned names when its path changes."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from clientsmith.analyze.naming import Entry
from clientsmith.analyze.resources import PLACEHOLDER
from clientsmith.manifest import Manifest
from clientsmith.spec import child

Traits = Callable[[str, str], str]


def follow_moves(pins: Manifest, entries: Sequence[Entry]) -> Manifest:
    """`pins` under today's keys, with those that a filter had set aside."""
    operations = {**pins.set_aside.get("operations", {}), **pins.operations}
    models = {**pins.set_aside.get("models", {})}
    models |= {location: pins.model(location) for location in pins.models}
    ids = {f"{m} {path}": spec.get("operationId", "") for m, path, spec, _ in entries}
    gone = {k: entry.get("id", "") for k, entry in operations.items() if k not in ids}
    fresh = {key: given for key, given in ids.items() if key not in operations}
    traits: list[Traits] = [
        lambda key, given: given,
        lambda key, given: PLACEHOLDER.sub("{}", key),
    ]
    for trait in traits:
        before, after = _unique(gone, trait), _unique(fresh, trait)
        for old, new in [(before[t], after[t]) for t in before if t in after]:
            del gone[old], fresh[new]
            renamed = _renamed_parameters(old, new)
            entry = operations.pop(old)
            arguments = {renamed.get(k, k): v for k, v in entry["arguments"].items()}
            operations[new] = {**entry, "arguments": arguments}
            _move_models(models, old, new, renamed)
    return replace(pins, operations=operations, models=models)


def _unique(ids: Mapping[str, str], trait: Traits) -> dict[str, str]:
    """The keys by trait, where only one has it."""
    found: dict[str, list[str]] = {}
    for key, given in ids.items():
        found.setdefault(trait(key, given), []).append(key)
    return {value: keys[0] for value, keys in found.items() if value and not keys[1:]}


def _renamed_parameters(old: str, new: str) -> dict[str, str]:
    before, after = PLACEHOLDER.findall(old), PLACEHOLDER.findall(new)
    if PLACEHOLDER.sub("{}", old) != PLACEHOLDER.sub("{}", new):
        # In another path, a position says less than a name.
        before, after = (
            [name for name in before if name not in after],
            [name for name in after if name not in before],
        )
    if len(before) != len(after):
        return {}
    return {f"path:{a}": f"path:{b}" for a, b in zip(before, after, strict=True)}


def _move_models(
    models: dict[str, Any], old: str, new: str, renamed: Mapping[str, str]
) -> None:
    def callbacks(key: str) -> str:
        method, _, path = key.partition(" ")
        return child("paths", path, method.lower(), "")

    for before, after in (f"{old} > ", f"{new} > "), (callbacks(old), callbacks(new)):
        moved = {at: models.pop(at) for at in list(models) if at.startswith(before)}
        for location, entry in moved.items():
            rest = location.removeprefix(before)
            rest = re.sub(r"^path:\S+", lambda key: renamed.get(key[0], key[0]), rest)
            models[after + rest] = entry
