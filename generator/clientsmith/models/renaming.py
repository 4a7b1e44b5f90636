"""The names that a project file gives to models."""

from collections.abc import Mapping, Sequence

from clientsmith import names
from clientsmith.diagnostics import InputError
from clientsmith.job import Rename, is_name
from clientsmith.manifest import Manifest
from clientsmith.models.places import Draft
from clientsmith.renames import Rules

RESERVED_CLASSES = frozenset({"OPERATION"})


def renamed_classes(
    own: Mapping[str, str],
    drafts: Mapping[str, Draft],
    renames: Sequence[Rename],
    pins: Manifest,
) -> dict[str, str]:
    """Return each class's name by location, given the `own` that it has without rules.

    A class that is named after the one that holds it follows that one's new name.
    """
    rules = Rules(renames, "model")
    chosen = dict(own)
    causes: dict[str, Rename] = {}
    followers = []
    for location, draft in drafts.items():  # a parent precedes its children
        name, parent = own[location], draft.place.parent
        rule, found = None, rules.find(name)
        if draft.is_named:
            found = rules.find_whole(draft.place.label) or found
        if found:
            rule, _, name = found
            causes[location] = rule
        if parent and parent in causes and name.startswith(own[parent]):
            is_own = rule and ("*" not in rule.old or rule == causes[parent])
            if not is_own:
                name = chosen[parent] + name.removeprefix(own[parent])
                causes.setdefault(location, causes[parent])
                followers += [] if rule else [location]
        if rule:
            _check(name, own[location], rule)
        chosen[location] = name if rule or name == own[location] else names.pascal(name)
    rules.refuse_unused(own.values(), chosen.values())

    owners: dict[str, list[str]] = {}
    for location, name in chosen.items():
        owners.setdefault(name, []).append(location)
    for location in followers:
        # Nobody asked for a follower's new name, so it yields until callers know it.
        is_known = pins.models.get(location, {}).get("name") == chosen[location]
        if owners[chosen[location]][1:] and not is_known:
            owners[chosen[location]].remove(location)
            chosen[location] = own[location]
            owners.setdefault(own[location], []).append(location)
    for name, locations in owners.items():
        if locations[1:]:
            blamed = next(at for at in locations if own[at] != name)
            other = next(at for at in locations if at != blamed)
            raise InputError(
                f"{causes[blamed].origin}: {own[blamed]} would be {name}, which is the"
                f" name of {other}; choose another, or rename that model too"
            )
    return chosen


def _check(name: str, old: str, rule: Rename) -> None:
    usual = names.pascal(name or old)
    if not is_name(usual) or usual in RESERVED_CLASSES:
        usual += "Model"
    is_sound = is_name(name) and name not in RESERVED_CLASSES
    is_sound &= usual.replace("_", "") == name.replace("_", "")
    if not (is_sound and name[0].isupper()):
        raise InputError(
            f"{rule.origin}: {old} would be {name!r}, which cannot be a model's name;"
            f" use {usual!r}"
        )
