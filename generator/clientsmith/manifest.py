"""clientsmith.json: the files that the generator owns, and the names that it chose."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from clientsmith import editions, ir
from clientsmith.diagnostics import InputError
from clientsmith.files import digest
from clientsmith.job import is_module, is_name
from clientsmith_runtime.paging.style_data import style_data

FILE_NAME = "clientsmith.json"
FORMAT = 3
PYPROJECT = "../pyproject.toml"
_EARLIER_ARGUMENTS = "earlier_arguments"
_EARLIER = "earlier_pagination"
_SAME = "same"
_RENAMED = "renamed_from"
_ALWAYS = ("operations", "models", "files")
_WHICH_VARIANT = re.compile(r" \| \S+| \(\d+\)")
_BY_POSITION = re.compile(r" \| Option\d+| \(\d+\)")
_IN_OPERATION = re.compile(r"\S+ /")
_CONFLICT = re.compile(
    rb"^<{7}.*?\n(?P<ours>.*?)(^\|{7}.*?)?^={7}\r?\n(?P<theirs>.*?)^>{7}[^\n]*",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Manifest:
    """The content of a client's clientsmith.json."""

    operations: Mapping[str, Any] = field(default_factory=dict)
    """By "METHOD path": its id, its name, its arguments' names and its pagination.

    An operation that paged under a manifest of format 1 also has `earlier_pagination`:
    its style at that time, or "same". The checkpoints and extracts of that time do not
    hold their style, so it is kept here for good.

    One whose arguments were ever renamed has `earlier_arguments`: for each earlier
    version, the names that differ from today's. An extract's state depends on them.
    """
    models: Mapping[str, Any] = field(default_factory=dict)
    """By location: its name and module, and its fields' names or its twin."""
    files: Mapping[str, str] = field(default_factory=dict)
    """By path: the digest of what was written."""
    groups: Mapping[str, str] = field(default_factory=dict)
    """By group: its class's name."""
    runtime: str | None = None
    """The shared runtime's module, if the client has no copy."""
    pyproject: str | None = None
    """The digest of the pyproject.toml that was written beside the client."""
    set_aside: Mapping[str, Any] = field(default_factory=dict)
    """The `operations` and `models` that were generated before a filter dropped them."""
    unfinished: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """By path: the digests that interrupted runs may have written."""
    edition: int = editions.FIRST.number
    restored: bool = False
    """Whether its spec's protocol was restored, which changes arguments and results."""

    def in_edition(self, number: int | None) -> "Manifest":
        """Return the pins that hold for a client of that edition, by default its own.

        Another edition names the operations afresh, and the models that are named
        after them.
        """
        if number is None or number == self.edition:
            return self
        models = {k: v for k, v in self.models.items() if not _IN_OPERATION.match(k)}
        return replace(
            self, operations={}, models=models, groups={}, set_aside={}, edition=number
        )

    def model(self, location: str) -> dict[str, Any]:
        """A model's entry, with its twin's fields if it is a twin."""
        entry = self.models.get(location, {})
        twin = self.models.get(entry.get("same_as"), {})
        return {**({"fields": twin["fields"]} if "fields" in twin else {}), **entry}

    def earlier_styles(self) -> dict[str, Any]:
        """Return the style that each operation had under format 1, by "METHOD path"."""
        entries = {**self.set_aside.get("operations", {}), **self.operations}
        return {
            key: entry["pagination"] if entry[_EARLIER] == _SAME else entry[_EARLIER]
            for key, entry in entries.items()
            if _EARLIER in entry
        }

    def text(self) -> str:
        """Return the file's text, with sorted keys and no empty optional section."""
        data = {k: v for k, v in vars(self).items() if v or k in _ALWAYS}
        return json.dumps({"format": FORMAT, **data}, indent=2, sort_keys=True) + "\n"


def site(location: str) -> str:
    """A model's location, whichever variant of a union it is or is part of."""
    return _WHICH_VARIANT.sub("", location)


def is_positional(location: str) -> bool:
    """Return whether a location tells a union's variant only by its position."""
    return bool(_BY_POSITION.search(location.rpartition(" > ")[2]))


def shape(definition: ir.Definition) -> str:
    """Tells apart the variants that have the same fields, of different types."""

    def outline(kind: ir.Type) -> object:
        if isinstance(kind, ir.Ref | ir.DictRef):
            return site(kind.location)
        if isinstance(kind, ir.Scalar | ir.Constants):
            return kind.name if isinstance(kind, ir.Scalar) else sorted(kind.texts)
        parts = kind.members if isinstance(kind, ir.Union) else [kind.item]
        return type(kind).__name__, sorted(json.dumps(outline(p)) for p in parts)

    fields = {f.wire_name: (f.required, outline(f.type)) for f in definition.fields}
    return digest(json.dumps(fields, sort_keys=True).encode())


def describe(api: ir.Api, ids: Mapping[str, str], files: Mapping[str, str]) -> Manifest:
    """`ids` are the operationIds, by "METHOD path"."""
    operations = {
        operation.key: {
            **({"id": ids[operation.key]} if operation.key in ids else {}),
            "name": operation.full_name,
            **_renaming(operation),
            "arguments": {each.key: each.name for each in operation.parameters},
            "pagination": (
                style_data(operation.pagination.style) if operation.pagination else None
            ),
        }
        for operation in api.operations
    }
    by_position = {site(at) for at in api.definitions if is_positional(at)}
    models: dict[str, Any] = {}
    for location, definition in api.definitions.items():
        entry = models[location] = {}
        entry |= {"name": definition.name, "module": definition.module}
        entry |= _renaming(definition)
        if definition.same_as:
            entry["same_as"] = definition.same_as
        elif definition.fields:
            entry["fields"] = {f.wire_name: f.name for f in definition.fields}
        if definition.fields and site(location) in by_position:
            entry["shape"] = shape(definition)
    digests = {path: digest(text.encode()) for path, text in files.items()}
    groups = {group.name: group.class_name for group in api.groups}
    return Manifest(operations, models, digests, groups, edition=api.edition.number)


def _renaming(owner: ir.Operation | ir.Definition) -> dict[str, str]:
    return {_RENAMED: owner.renamed_from} if owner.renamed_from else {}


def own_name(entry: Mapping[str, Any]) -> str:
    """Return the name that an entry has without `rename`, which is the one that is pinned.

    Rules are matched against it, so none is ever applied to its own result.
    """
    return str(entry.get(_RENAMED, entry["name"]))


def keeping_earlier_styles(new: Manifest, old: Manifest) -> Manifest:
    """Return `new` with the styles that `old` has from format 1."""
    operations = dict(new.operations)
    for key, style in old.earlier_styles().items():
        if entry := operations.get(key):
            kept = _SAME if style == entry["pagination"] else style
            operations[key] = {**entry, _EARLIER: kept}
    return replace(new, operations=operations)


def keeping_earlier_arguments(new: Manifest, old: Manifest) -> Manifest:
    """Return `new` with the other names that its operations' arguments have had."""
    operations = dict(new.operations)
    for key, was in {**old.set_aside.get("operations", {}), **old.operations}.items():
        now = operations.get(key, {}).get("arguments", {})
        versions = []
        stored: list[dict[str, str]] = was.get(_EARLIER_ARGUMENTS, [])
        for earlier in [*stored, {}]:
            names = was["arguments"] | earlier
            differing = {
                k: name for k, name in names.items() if now.get(k, name) != name
            }
            if differing and differing not in versions:
                versions.append(differing)
        if versions:
            operations[key] = {**operations[key], _EARLIER_ARGUMENTS: versions}
    return replace(new, operations=operations)


def setting_aside(new: Manifest, old: Manifest) -> Manifest:
    """`new`, keeping the names of what a filter has dropped for when it comes back."""
    former = {
        "operations": old.operations,
        "models": {location: old.model(location) for location in old.models},
    }
    aside = {}
    for section, entries in former.items():
        current = getattr(new, section)
        taken = set(map(own_name, current.values()))
        if found := {
            key: entry
            for key, entry in {**old.set_aside.get(section, {}), **entries}.items()
            if key not in current and own_name(entry) not in taken
        }:
            aside[section] = found
    return replace(new, set_aside=aside, groups={**old.groups, **new.groups})


def read(folder: Path) -> Manifest:
    """The manifest of the client in `folder`; an empty one if there is none."""
    path = folder / FILE_NAME
    try:
        content = path.read_bytes()
        is_conflicted = _CONFLICT.search(content)
        data = _both_branches(path, content) if is_conflicted else json.loads(content)
        if data["format"] > FORMAT:
            raise InputError(f"{path}: a newer Clientsmith wrote it; upgrade yours")
        if data["format"] == 1:
            _mark_styles(data)
        keys = [key for key in vars(Manifest()) if key in data or key in _ALWAYS]
        manifest = Manifest(**{key: data[key] for key in keys})
        _check(manifest)
    except (FileNotFoundError, NotADirectoryError):
        return Manifest()
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path}: cannot be read ({problem}). Restore it from version control: it"
            " pins the client's names"
        ) from None
    return manifest


def _mark_styles(data: Any) -> None:
    """Bring the data of format 1 up to format 2."""
    for sections in (data, data.get("set_aside", {})):
        for entry in sections.get("operations", {}).values():
            if entry.get("pagination"):
                entry.setdefault(_EARLIER, _SAME)


def _both_branches(path: Path, content: bytes) -> Any:
    """The names and files of both sides of a merge conflict, as git marks one."""
    ours, theirs = (
        json.loads(_CONFLICT.sub(side, content))
        for side in (rb"\g<ours>", rb"\g<theirs>")
    )
    both = _joined(ours, theirs)
    numbers = {side.get("edition", editions.FIRST.number) for side in (ours, theirs)}
    if len(numbers) > 1:
        problem = f"the client is of both edition {min(numbers)} and {max(numbers)}"
        raise _disagreement(path, problem)
    for section in ("operations", "models"):
        owners: dict[str, str] = {}
        for key, entry in (*ours[section].items(), *theirs[section].items()):
            name, kept = entry["name"], both[section][key]["name"]
            if name != kept:
                problem = f"{key} is both {kept} and {name}"
            elif owners.setdefault(name, key) != key:
                problem = f"{name} is both {owners[name]} and {key}"
            else:
                continue
            raise _disagreement(path, problem)
    for name, own in theirs["files"].items():
        if own != both["files"][name]:  # the merge may have taken either file
            both.setdefault("unfinished", {}).setdefault(name, []).append(own)
    return both


def _disagreement(path: Path, problem: str) -> InputError:
    return InputError(
        f"{path}: the merged branches disagree: {problem}. Take the client's"
        " folder from one of them, regenerate, and correct the other's callers"
    )


def _joined(ours: Any, theirs: Any) -> Any:
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return ours
    # The settings of two styles do not add up to a style.
    return theirs | {
        key: own if key in ("pagination", _EARLIER) else _joined(own, theirs.get(key))
        for key, own in ours.items()
    }


def _check(manifest: Manifest) -> None:
    """Its texts become code and paths, and anyone may have edited the file."""
    for name in (*_names(vars(manifest)), *_names(manifest.set_aside)):
        if not is_name(name) or name[0] == "_":
            raise ValueError(f"{name!r} cannot be a name")
    if type(manifest.edition) is not int or manifest.edition not in editions.BY_NUMBER:
        raise ValueError(f"this Clientsmith has no edition {manifest.edition!r}")
    styles = [entry.get("pagination") for entry in manifest.operations.values()]
    for style in filter(None, [*styles, *manifest.earlier_styles().values()]):
        if not isinstance(style, dict) or "style" not in style:
            raise ValueError(f"{style!r} is not a pagination style")
    if manifest.runtime is not None and not is_module(manifest.runtime):
        raise ValueError(f"{manifest.runtime!r} cannot be a module")
    for name in manifest.files.keys() | (manifest.unfinished.keys() - {PYPROJECT}):
        if re.search(r"^/|[\\:\0]|(^|/)\.{0,2}(/|$)", name):
            raise ValueError(f"{name!r} is not a file inside the client")
    for digests in [[*manifest.files.values()], *manifest.unfinished.values()]:
        if not all(isinstance(each, str) for each in digests):
            raise ValueError("a digest is not text")


def _names(sections: Mapping[str, Any]) -> Iterator[str]:
    yield from sections.get("groups", {}).values()
    for entry in sections.get("operations", {}).values():
        for earlier in entry.get(_EARLIER_ARGUMENTS, ()):
            yield from earlier.values()
        group, name = entry["name"].rsplit(".", 1)
        yield from (*group.split("."), name, *entry["arguments"].values())
        group, name = own_name(entry).rsplit(".", 1)
        yield from (*group.split("."), name)
    for entry in sections.get("models", {}).values():
        yield from (entry["name"], entry["module"], *entry.get("fields", {}).values())
        yield own_name(entry)
