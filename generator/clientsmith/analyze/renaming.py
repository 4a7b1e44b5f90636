"""The names that a project file gives to operations and groups, and their limits."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from clientsmith import names
from clientsmith.diagnostics import InputError
from clientsmith.job import Override, Rename, is_name
from clientsmith.renames import Rules

CLIENT_MEMBERS = frozenset("""
    aclose base_url call_counts close execute from_env map map_items map_outcomes
    open_stream paginate request with_options
    """.split())  # noqa: SIM905
LATER_MEMBERS = frozenset({"poll"})
"""A group keeps one of these names if the manifest pins it, or the user gives it."""
MODULE_NAMES = frozenset({"builtins", "dt", "endpoint", "paged_endpoint", "paging"})
"""An endpoint's module needs these names for itself."""

Name = tuple[str, str]
"""A group, with dots if it is nested, and a method."""


def split_name(full_name: str) -> Name:
    """Return what stands before the last dot, and what stands after it."""
    group, _, name = full_name.rpartition(".")
    return group, name


def with_parents(*groups: str) -> list[str]:
    """Return the groups and those that hold them, each before its own subgroups."""
    lines = (accumulate(group.split("."), "{}.{}".format) for group in groups)
    return sorted({name for line in lines for name in line})


def completed(given: str, group: str, origin: str) -> Name:
    """Return a name that the user wrote, in `group` unless it has its own."""
    own_group, name = split_name(given)
    _check(name, MODULE_NAMES, origin)
    if "." in given:
        _check_group(own_group, origin)
    return own_group or group, name


def _check_group(group: str, origin: str) -> None:
    for depth, level in enumerate(group.split(".")):
        _check(level, frozenset() if depth else CLIENT_MEMBERS, origin)


def _check(part: str, reserved: frozenset[str], origin: str) -> None:
    if not part:
        raise InputError(f"{origin}: a name, or a part of one between dots, is empty")
    usual = names.snake(part, "call")
    if part in reserved | names.DEVICE_FILES or not is_name(usual):
        usual += "_"
    if part not in (usual, f"{usual}_"):
        raise InputError(f"{origin}: {part!r} cannot be a name here; use {usual!r}")


def renamed(
    own: Mapping[str, Name],
    configured: Mapping[str, Override],
    renames: Sequence[Rename],
) -> dict[str, Name]:
    """Return the names by "METHOD path", after the rules for operations and groups.

    What an operation's `configured` name spells out is left as it is.
    """
    for_operations, for_groups = Rules(renames, "operation"), Rules(renames, "group")
    chosen, origins = {}, {}
    for key, (group, name) in own.items():
        given = str(configured[key].name) if key in configured else ""
        if (found := for_operations.find(f"{group}.{name}")) and not given:
            rule, _, new = found
            group, name = completed(new, group, rule.origin)
            origins[key] = rule.origin
        # A subgroup follows its group, unless a rule has its whole name.
        parents = with_parents(group)
        found = for_groups.find(*parents)
        found = next(filter(None, map(for_groups.find_whole, parents[::-1])), found)
        if found and "." not in given:
            rule, old, new = found
            _check_group(new, rule.origin)
            group = new + group.removeprefix(old)
            origins.setdefault(key, rule.origin)
        chosen[key] = group, name
    for_operations.refuse_unused(_full(own), _full(chosen))
    for_groups.refuse_unused(_groups(own), _groups(chosen))
    refuse_clashes(chosen, {k: at for k, at in origins.items() if chosen[k] != own[k]})
    return chosen


def _full(chosen: Mapping[str, Name]) -> list[str]:
    return [".".join(name) for name in chosen.values()]


def _groups(chosen: Mapping[str, Name]) -> list[str]:
    return with_parents(*(group for group, _ in chosen.values()))


def refuse_clashes(chosen: Mapping[str, Name], origins: Mapping[str, str]) -> None:
    """Raise InputError where a name that was written at one of `origins` is taken.

    Callers of the name's old owner would reach another operation unawares.
    """
    methods: dict[str, list[str]] = {}
    for key, parts in chosen.items():
        methods.setdefault(".".join(parts), []).append(key)
    groups = set(_groups(chosen))
    for key, origin in origins.items():
        full_name = ".".join(chosen[key])
        for name in (*with_parents(chosen[key][0]), full_name):
            for other in (each for each in methods.get(name, ()) if each != key):
                raise InputError(
                    f"{origin}: {name} is the name of {other}; choose another"
                    f" for {key}, or rename that operation too"
                )
        if full_name in groups:
            raise InputError(
                f"{origin}: {full_name} is the name of a group; choose another"
                f" for {key}, or rename that group too"
            )
