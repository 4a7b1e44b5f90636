"""The names of groups, operations and arguments."""

import keyword
import re
from collections.abc import Mapping, Sequence
from typing import Any

from clientsmith import names
from clientsmith.diagnostics import Diagnostics, Flaw, InputError
from clientsmith.job import Override, is_name
from clientsmith.manifest import Manifest
from clientsmith_runtime.base.checks import did_you_mean

DUPLICATE_ID = Flaw("operation-id-duplicate", "Give each operation an id of its own.")

CLIENT_MEMBERS = frozenset("""
    aclose base_url call_counts close execute from_env map map_items map_outcomes
    open_stream paginate request with_options
    """.split())  # noqa: SIM905
# An endpoint's module needs these names for itself.
_MODULE_NAMES = frozenset({"builtins", "dt", "endpoint", "paged_endpoint", "paging"})
_VERSION = r"v\d[\w.-]*|\d[\d._-]*((alpha|beta|preview)\w*)?"
_SAYS_NOTHING = re.compile(rf"api|apis|rest|{_VERSION}|\W*", re.IGNORECASE)
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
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


def operation_names(
    entries: Sequence[Entry],
    pins: Manifest,
    overrides: Mapping[str, Override],
    diagnostics: Diagnostics,
) -> dict[str, tuple[str, str]]:
    """The group and the name of each operation, by "METHOD path"."""
    wishes: dict[str, dict[str, list[str]]] = {}
    pinned, ids = {}, set()
    owners: dict[str, list[str]] = {}
    for method, path, operation, pointer in entries:
        key, given = f"{method} {path}", operation.get("operationId", "")
        label = _group_label(path, operation)
        group = names.snake(label, "api")
        if keyword.iskeyword(group) or group in CLIENT_MEMBERS | names.DEVICE_FILES:
            group += "_"
        if key in pins.operations:
            group, pinned[key] = pins.operations[key]["name"].rsplit(".", 1)
        if key in overrides and overrides[key].name:
            group, pinned[key] = _configured(overrides[key], group)
        if key in pinned:
            owners.setdefault(f"{group}.{pinned[key]}", []).append(key)
        found = _from_path(method, path, label)
        if own := own_id(method, path, operation):
            found = [_from_id(own, label), names.snake(given, "call"), *found]
        wishes.setdefault(group, {})[key] = found
        if given and given in ids:
            diagnostics.warn(DUPLICATE_ID, pointer, f"{given!r} is used more than once")
        ids.add(given)
    _refuse_shared_names(owners, overrides)
    return {
        key: (group, name)
        for group, found in wishes.items()
        for key, name in names.Namespace(_MODULE_NAMES | names.DEVICE_FILES, fold=True)
        .assign(found, pinned)
        .items()
    }


def _configured(override: Override, group: str) -> tuple[str, str]:
    given, dot, name = str(override.name).rpartition(".")
    checks = [(name, _MODULE_NAMES), *([(given, CLIENT_MEMBERS)] if dot else [])]
    for part, reserved in checks:
        usual = names.snake(part, "call")
        if part in reserved | names.DEVICE_FILES or not is_name(usual):
            usual += "_"
        if part not in (usual, f"{usual}_"):
            raise InputError(
                f"{override.origin}: {part!r} cannot be a name here; use {usual!r}"
            )
    return given or group, name


def _refuse_shared_names(
    owners: Mapping[str, list[str]], overrides: Mapping[str, Override]
) -> None:
    """Callers of the name's old owner would reach another operation unawares."""
    for name, keys in owners.items():
        for key in keys if keys[1:] else ():
            if key in overrides and overrides[key].name:
                other = next(each for each in keys if each != key)
                raise InputError(
                    f"{overrides[key].origin}: {name} is the name of {other};"
                    " choose another, or rename that operation too"
                )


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
