"""The names of groups, operations and arguments."""

import keyword
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from clientsmith import editions, ir, names
from clientsmith.analyze.renaming import (
    CLIENT_MEMBERS,
    LATER_MEMBERS,
    MODULE_NAMES,
    Name,
    completed,
    refuse_clashes,
    renamed,
    split_name,
    with_parents,
)
from clientsmith.analyze.resources import (
    PLACEHOLDER,
    Wishes,
    argument_name,
    resource_wishes,
)
from clientsmith.diagnostics import Diagnostics, Flaw, InputError
from clientsmith.job import Override, Rename
from clientsmith.manifest import Manifest, own_name
from clientsmith.spec import Document
from clientsmith_runtime.base.checks import did_you_mean

DUPLICATE_ID = Flaw("operation-id-duplicate", "Give each operation an id of its own.")

_VERSION = r"v\d[\w.-]*|\d[\d._-]*((alpha|beta|preview)\w*)?"
_SAYS_NOTHING = re.compile(rf"api|apis|rest|{_VERSION}|\W*", re.IGNORECASE)
_EXTENSION = re.compile(r"\.(json|xml)$")

Entry = tuple[str, str, dict[str, Any], str]


def spelled(operation: str) -> str:
    """As in the manifest: `get  /pets` is `GET /pets`."""
    found = re.fullmatch(r"([A-Za-z]+)\s+(/.*)", operation)
    return f"{found[1].upper()} {found[2]}" if found else operation


def overrides_by_key(
    entries: Sequence[Entry], overrides: Sequence[Override]
) -> dict[str, Override]:
    """Return the overrides by "METHOD path", refusing any that lacks one operation."""
    known: dict[str, list[str]] = {}
    for method, path, operation, _ in entries:
        key = f"{method} {path}"
        for label in dict.fromkeys([key, operation.get("operationId") or key]):
            known.setdefault(label, []).append(key)
    found: dict[str, Override] = {}
    for override in overrides:
        given = spelled(override.operation)
        keys = known.get(given, [])
        if not keys:
            hint = did_you_mean(given, known, cutoff=0.4)
            problem = f"the spec has no operation {given!r}{hint}"
        elif keys[1:]:
            problem = f"several operations have that id; write {' or '.join(keys)}"
        elif keys[0] in found:
            problem = f"{keys[0]} is already set, at {found[keys[0]].origin}"
        else:
            found[keys[0]] = override
            continue
        raise InputError(f"{override.origin}: {problem}")
    return found


@dataclass(frozen=True)
class Naming:
    """The names of all operations. Its mappings are by "METHOD path"."""

    chosen: Mapping[str, Name]
    own: Mapping[str, Name]
    """The names that they have without the project file's `rename`."""
    tags: Mapping[str, str]
    """The tag that an operation's group is named for, if there is one."""

    def marked(self, operation: ir.Operation) -> ir.Operation:
        """Return `operation`, with its own name if it has been renamed."""
        own = ".".join(self.own[operation.key])
        is_renamed = own != operation.full_name
        return replace(operation, renamed_from=own) if is_renamed else operation

    def without_outdated_models(self, pins: Manifest) -> Manifest:
        """Return `pins` less the models that are named after an operation's old name."""
        if not _has_resource_names(pins):
            return pins
        outdated = tuple(
            f"{key} > "
            for key, name in self.chosen.items()
            if key in pins.operations and pins.operations[key]["name"] != ".".join(name)
        )
        kept = {at: e for at, e in pins.models.items() if not at.startswith(outdated)}
        return replace(pins, models=kept)

    def with_descriptions(self, api: ir.Api, document: Document) -> ir.Api:
        """Return `api`, where each group that is no longer spelled as its tag has its text."""
        tags = document.data.get("tags")
        by_tag = {
            str(tag.get("name")): str(tag.get("description") or "")
            for tag in (tags if isinstance(tags, list) else ())
            if isinstance(tag, dict)
        }
        texts = {self.chosen[k][0]: by_tag.get(tag, "") for k, tag in self.tags.items()}
        groups = [
            replace(group, description=group.description or texts.get(group.name, ""))
            for group in api.groups
        ]
        return replace(api, groups=tuple(groups))


def operation_names(
    document: Document,
    pins: Manifest,
    overrides: Mapping[str, Override],
    renames: Sequence[Rename],
) -> Naming:
    """Name each operation: as the user says, else as it is pinned, else as it wishes."""
    entries = list(document.operations())
    if _has_resource_names(pins):
        wishes = resource_wishes(document)
    else:
        wishes = {
            f"{entry[0]} {entry[1]}": _tag_wishes(*entry[:3]) for entry in entries
        }
    fixed = {
        key: split_name(own_name(pins.operations[key]))
        for key in wishes
        if key in pins.operations
    }
    pinned_methods = {".".join(name) for name in fixed.values()}
    groups = {key: _usable(each.group, pinned_methods) for key, each in wishes.items()}
    configured = {key: each for key, each in overrides.items() if each.name}
    for key, override in configured.items():
        usual = fixed[key][0] if key in fixed else groups[key]
        fixed[key] = completed(str(override.name), usual, override.origin)
    origins = {key: override.origin for key, override in configured.items()}
    refuse_clashes({key: (group, "") for key, group in groups.items()} | fixed, origins)
    own = _distinct(
        wishes, groups | {key: name[0] for key, name in fixed.items()}, fixed
    )
    tags = {
        key: each.tag
        for key, each in wishes.items()
        if each.tag and own[key][0] == groups[key]
    }
    return Naming(renamed(own, configured, renames), own, tags)


def _has_resource_names(pins: Manifest) -> bool:
    return editions.BY_NUMBER[pins.edition].resource_names


def warn_of_duplicates(entries: Sequence[Entry], diagnostics: Diagnostics) -> None:
    """Warn of each operation that has the id of an earlier one."""
    ids = set()
    for _, _, operation, pointer in entries:
        given = operation.get("operationId", "")
        if given and given in ids:
            diagnostics.warn(DUPLICATE_ID, pointer, f"{given!r} is used more than once")
        ids.add(given)


def _tag_wishes(method: str, path: str, operation: dict[str, Any]) -> Wishes:
    """Return the names for a client whose groups are its tags, and do not nest."""
    label = _group_label(path, operation)
    found = _from_path(method, path, label)
    if own := own_id(method, path, operation):
        whole = names.snake(operation["operationId"], "call")
        found = [_from_id(own, label), whole, *found]
    tag = label if label in operation.get("tags", ()) else ""
    return Wishes((names.snake(label, "api"),), found, tag)


def _usable(levels: Sequence[str], methods: Collection[str]) -> str:
    """Return a group's name, clear of reserved names and of the pinned `methods`."""
    group = ""
    for level in levels:
        reserved = names.DEVICE_FILES if group else CLIENT_MEMBERS | names.DEVICE_FILES
        group = f"{group}.{level}" if group else level
        if group in LATER_MEMBERS and not any(
            m.startswith(f"{group}.") for m in methods
        ):
            reserved |= LATER_MEMBERS
        if keyword.iskeyword(level) or level in reserved:
            group += "_"
        while group in methods:
            group += "_"
    return group


def _distinct(
    wishes: Mapping[str, Wishes], groups: Mapping[str, str], fixed: Mapping[str, Name]
) -> dict[str, Name]:
    """A group's methods and subgroups lie in one folder, so they share its names."""
    members: dict[str, dict[str, Sequence[str]]] = {}
    for key, each in wishes.items():
        members.setdefault(groups[key], {})[key] = each.methods
    subgroups: dict[str, list[str]] = {}
    for parent, child in map(split_name, with_parents(*members)):
        subgroups.setdefault(parent, []).append(child)
    pinned = {key: name for key, (_, name) in fixed.items()}
    chosen = {}
    for group, found in members.items():
        space = names.Namespace(MODULE_NAMES | names.DEVICE_FILES, fold=True)
        # Two merged manifests may pin a name twice, which must not pass in silence.
        free = set(subgroups.get(group, ())) - {pinned.get(key) for key in found}
        space.keep({subgroup: subgroup for subgroup in free}, free)
        for key, name in space.assign(found, pinned).items():
            chosen[key] = group, name
    return chosen


def model_label(
    method: str, path: str, operation: dict[str, Any], name: str, pins: Manifest
) -> str:
    """Return how the names of an operation's inline models start. `name` is its own."""
    given = "" if _has_resource_names(pins) else own_id(method, path, operation)
    return names.capitalized(given or name)


def own_id(method: str, path: str, operation: dict[str, Any]) -> str:
    """The operation's id, without the method and path that web frameworks append."""
    given: str = operation.get("operationId", "")
    appended = re.sub(r"\W", "_", f"{path}_{method.lower()}")
    own = re.sub(rf"Using{re.escape(method)}(_\d+)?$", "", given)
    return own.removesuffix(appended) or given


def _segments(path: str) -> list[str]:
    """The fixed texts of a path."""
    found = re.split(r"[/?#&:=]", PLACEHOLDER.sub(" ", path))
    return [text for each in found if (text := each.strip(" ."))]


def _meaningful(path: str) -> list[str]:
    found = (_EXTENSION.sub("", segment) for segment in _segments(path))
    return [segment for segment in found if not _SAYS_NOTHING.fullmatch(segment)]


def _group_label(path: str, operation: dict[str, Any]) -> str:
    tags: list[str] = [tag for tag in operation.get("tags", ()) if tag.strip()]
    return [*tags, *_meaningful(re.split(r"[?#]", path)[0]), "default"][0]


def _from_id(given: str, group: str) -> str:
    prefix, name = names.snake(group), names.snake(given, "call")
    if parts := re.fullmatch(r"([A-Z][A-Za-z\d]+)_([A-Z]\w*)", given):  # Runs_List
        noun, own = parts[1], names.capitalized(group)
        if names.singular(noun) == own or names.singular(own) == noun:
            return names.snake(parts[2], "call")
    pieces = re.split(r"[./]", given)
    for index, piece in enumerate(pieces[:-1]):
        if names.snake(piece) == prefix:  # as in service.group.list
            name = f"{prefix}_{names.snake(' '.join(pieces[index + 1 :]), 'call')}"
            break
    if re.search(r"_v\d\w*$", prefix):  # as in batch_v1.list_batch_v1_job
        name = name.replace(f"_{prefix}_", "_", 1)
    rest = name.removeprefix(f"{prefix}_")
    return rest if rest.isidentifier() and not re.fullmatch(r"v\d+", rest) else name


def _from_path(method: str, path: str, group: str) -> list[str]:
    """GET /v1/pets/{id}/toys is get_toys or, if that is taken, get_toys_by_id."""
    said = _meaningful(path)
    if said and names.snake(said[0]) == names.snake(group):
        del said[0]
    if said and names.words(said[0])[0].upper() == method:
        method = ""
    last = PLACEHOLDER.findall(path.rstrip("/").rpartition("/")[2])
    every = PLACEHOLDER.findall(path)
    return [
        names.snake(" ".join([method.lower(), *texts, *_by(keys)]), "call")
        for texts, keys in ((said, last), (said, every), (_segments(path), every))
    ]


def _by(parameters: list[str]) -> list[str]:
    return ["by", " and ".join(parameters)] if parameters else []


def argument_names(
    keys: Sequence[str],
    declared: Sequence[dict[str, Any]],
    operation: str,
    pins: Manifest,
) -> dict[str, str]:
    """By "location:name". Where two would be alike, the later says where it goes."""
    specs = {f"{each['in']}:{each['name']}": each for each in declared}
    wishes = {}
    for key in keys:
        location, _, wire_name = key.partition(":")
        name = names.snake(wire_name, "param")
        if _has_resource_names(pins):
            name = argument_name(specs[key])
        wishes[key] = [name, f"{name}_{location}"]
    space = names.Namespace()
    space.claim("body")
    return space.assign(wishes, pins.operations.get(operation, {}).get("arguments", {}))
