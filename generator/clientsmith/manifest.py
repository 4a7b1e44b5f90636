"""clientsmith.json: the files that the generator owns, and the names that it chose."""

import hashlib
import json
import keyword
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from clientsmith import ir
from clientsmith.diagnostics import InputError
from clientsmith_runtime.paging.styles import style_data

FILE_NAME = "clientsmith.json"
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    operations: Mapping[str, Any] = field(default_factory=dict)
    """By "METHOD path": its name, its arguments' names and its pagination."""
    models: Mapping[str, Any] = field(default_factory=dict)
    """By location: its name and module, and its fields' names or its twin."""
    files: Mapping[str, str] = field(default_factory=dict)
    """By path: the digest of what was written."""

    def field_names(self, location: str) -> Mapping[str, str]:
        entry = self.models.get(location, {})
        names: Mapping[str, str] = self.models.get(entry.get("same_as"), entry).get(
            "fields", {}
        )
        return names

    def text(self) -> str:
        data = {"format": FORMAT, **vars(self)}
        return json.dumps(data, indent=2, sort_keys=True) + "\n"


def digest(content: bytes) -> str:
    """The same for a checkout with CRLF line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def describe(api: ir.Api, files: Mapping[str, str]) -> Manifest:
    operations = {
        operation.key: {
            "name": operation.full_name,
            "arguments": {each.key: each.name for each in operation.parameters},
            "pagination": (
                style_data(operation.pagination.style) if operation.pagination else None
            ),
        }
        for operation in api.operations
    }
    models: dict[str, Any] = {}
    for location, definition in api.definitions.items():
        models[location] = {"name": definition.name, "module": definition.module}
        if definition.same_as:
            models[location]["same_as"] = definition.same_as
        elif definition.fields:
            models[location]["fields"] = {
                f.wire_name: f.name for f in definition.fields
            }
    digests = {path: digest(text.encode()) for path, text in files.items()}
    return Manifest(operations, models, digests)


def read(folder: Path) -> Manifest:
    """The manifest of the client in `folder`; an empty one if there is none."""
    path = folder / FILE_NAME
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise InputError(f"{path}: a newer Clientsmith wrote it; upgrade yours")
        manifest = Manifest(data["operations"], data["models"], data["files"])
        # These become code and paths, and anyone may have edited the file.
        for name in _names(manifest):
            if not name.isidentifier() or keyword.iskeyword(name) or name[0] == "_":
                raise ValueError(f"{name!r} cannot be a name")
        for name in manifest.files.keys():  # noqa: SIM118 (a list must fail here)
            if re.search(r"^/|[\\:\0]|(^|/)\.{0,2}(/|$)", name):
                raise ValueError(f"{name!r} is not a file inside the client")
    except (FileNotFoundError, NotADirectoryError):
        return Manifest()
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path}: cannot be read ({problem}). Restore it from version control: it"
            " pins the client's names"
        ) from None
    return manifest


def _names(manifest: Manifest) -> Iterator[str]:
    for entry in manifest.operations.values():
        group, name = entry["name"].split(".")
        yield from (group, name, *entry["arguments"].values())
    for entry in manifest.models.values():
        yield from (entry["name"], entry["module"], *entry.get("fields", {}).values())
