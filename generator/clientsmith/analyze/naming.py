"""The names of groups, operations and arguments."""

import keyword
import re
from collections.abc import Mapping, Sequence
from typing import Any

from clientsmith import names
from clientsmith.diagnostics import Diagnostics, Flaw
from clientsmith.manifest import Manifest

DUPLICATE_ID = Flaw("operation-id-duplicate", "Give each operation an id of its own.")

CLIENT_MEMBERS = frozenset("""
    aclose base_url call_counts close execute from_env map map_items map_outcomes
    open_stream paginate request with_options
    """.split())  # noqa: SIM905
# An endpoint's module needs these names for itself.
_MODULE_NAMES = frozenset({"builtins", "dt", "endpoint", "paging"})
_SAYS_NOTHING = re.compile(r"api|apis|rest|v?\d[\w.-]*|.*[{}].*|", re.IGNORECASE)

Entry = tuple[str, str, dict[str, Any], str]


def operation_names(
    entries: Sequence[Entry], pins: Manifest, diagnostics: Diagnostics
) -> dict[str, tuple[str, str]]:
    """The group and the name of each operation, by "METHOD path"."""
    wishes: dict[str, dict[str, list[str]]] = {}
    pinned, ids = {}, set()
    for method, path, operation, pointer in entries:
        key, given = f"{method} {path}", operation.get("operationId", "")
        label = _group_label(path, operation)
        group = names.snake(label, "api")
        if keyword.iskeyword(group) or group in CLIENT_MEMBERS | names.DEVICE_FILES:
            group += "_"
        if key in pins.operations:
            group, pinned[key] = pins.operations[key]["name"].split(".")
        from_path = _from_path(method, path, label)
        found = [_from_id(given, label), names.snake(given, "call")] if given else []
        wishes.setdefault(group, {})[key] = [*found, from_path]
        if given and given in ids:
            diagnostics.warn(DUPLICATE_ID, pointer, f"{given!r} is used more than once")
        ids.add(given)
    return {
        key: (group, name)
        for group, found in wishes.items()
        for key, name in names.Namespace(_MODULE_NAMES | names.DEVICE_FILES, fold=True)
        .assign(found, pinned)
        .items()
    }


def _segments(path: str) -> list[str]:
    return re.split(r"[/?#&:=]", path)


def _group_label(path: str, operation: dict[str, Any]) -> str:
    tags = [tag for tag in operation.get("tags", ()) if tag.strip()]
    segments = _segments(re.split(r"[?#]", path)[0])
    meaningful = (s for s in segments if not _SAYS_NOTHING.fullmatch(s))
    return (
        tags[0] if tags else re.sub(r"\.(json|xml)$", "", next(meaningful, "default"))
    )


def _from_id(given: str, group: str) -> str:
    prefix, name = names.snake(group), names.snake(given, "call")
    pieces = re.split(r"[./]", given)
    for index, piece in enumerate(pieces[:-1]):
        if names.snake(piece) == prefix:  # as in service.group.list
            name = f"{prefix}_{names.snake(' '.join(pieces[index + 1 :]), 'call')}"
            break
    rest = name.removeprefix(f"{prefix}_")
    return rest if rest.isidentifier() else name


def _from_path(method: str, path: str, group: str) -> str:
    """GET /v1/pets/{id}/toys is get_toys, and GET /v1/pets/{id} is get_by_id."""
    segments = [segment for segment in _segments(path) if segment]
    said = [s for s in segments if not _SAYS_NOTHING.fullmatch(s)]
    if said and names.snake(said[0]) == names.snake(group):
        del said[0]
    if segments and (last := re.findall(r"\{([^{}]+)\}", segments[-1])):
        said += ["by", *last]
    return names.snake(" ".join([method.lower(), *said]), "call")


def argument_names(keys: Sequence[str], pinned: Mapping[str, str]) -> dict[str, str]:
    """By "location:name". Where two would be alike, the later says where it goes."""
    wishes = {}
    for key in keys:
        location, _, wire_name = key.partition(":")
        name = names.snake(wire_name, "param")
        wishes[key] = [name, f"{name}_{location}"]
    space = names.Namespace()
    space.claim("body")
    return space.assign(wishes, pinned)
