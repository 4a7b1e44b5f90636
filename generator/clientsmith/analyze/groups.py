"""The groups that hold the operations, and the groups that hold those."""

from clientsmith import ir, names
from clientsmith.analyze.renaming import with_parents
from clientsmith.diagnostics import InputError
from clientsmith.manifest import Manifest
from clientsmith.spec import Document


def groups_of(
    operations: list[ir.Operation],
    every_group: set[str],
    document: Document,
    pins: Manifest,
) -> tuple[ir.Group, ...]:
    """Return the operations' groups, each before those that are nested in it.

    `every_group` includes those that a filter drops, so no class's name depends on one.
    """
    tags = document.data.get("tags")
    descriptions = {
        names.snake(str(tag.get("name")), "api"): str(tag.get("description") or "")
        for tag in (tags if isinstance(tags, list) else ())
        if isinstance(tag, dict)
    }
    members: dict[str, list[ir.Operation]] = {
        name: [] for name in with_parents(*(each.group for each in operations))
    }
    for operation in sorted(operations, key=lambda each: each.name):
        if operation.full_name in members:
            raise InputError(
                f"{operation.full_name} is the name of both a group and {operation.key};"
                " give that operation another `name` in clientsmith.yaml"
            )
        members[operation.group].append(operation)
    wishes = {name: [names.pascal(name) + "Api"] for name in with_parents(*every_group)}
    classes = names.Namespace(separator="").assign(wishes, pins.groups)
    return tuple(
        ir.Group(
            name,
            classes[name],
            descriptions.get(name.replace(".", "_").rstrip("_"), ""),
            tuple(found),
        )
        for name, found in members.items()
    )
