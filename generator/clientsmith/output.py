"""Putting a client on disk, touching only what the manifest owns."""

import contextlib
import os
from collections.abc import Mapping
from pathlib import Path

from clientsmith.diagnostics import InputError
from clientsmith.files import digest
from clientsmith.manifest import FILE_NAME, Manifest


def write(folder: Path, files: Mapping[str, str], new: Manifest, old: Manifest) -> None:
    contents = {name: text.encode() for name, text in files.items()}
    changed = [name for name in files if _on_disk(folder, name) != new.files[name]]
    stale = [name for name in old.files if name not in files and _on_disk(folder, name)]
    foreign = [n for n in changed if n not in old.files and os.path.lexists(folder / n)]
    parents = sorted({str(p) for name in changed for p in Path(name).parents})
    foreign += [
        n for n in parents if os.path.lexists(folder / n) and not (folder / n).is_dir()
    ]
    if foreign:
        raise InputError(
            f"{folder / foreign[0]} is in the way, and Clientsmith did not write it."
            " Move it, or choose another --out"
        )
    for name in changed:
        _replace(folder / name, contents[name])
    for name in stale:
        (folder / name).unlink()
        with contextlib.suppress(OSError):
            (folder / name).parent.rmdir()
    if new != old:
        _replace(folder / FILE_NAME, new.text().encode())


def _on_disk(folder: Path, name: str) -> str | None:
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(
            f"{path} leads out of {folder} through a link; remove the link"
        )
    return digest(path.read_bytes()) if path.is_file() else None


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.clientsmith")
    partial.write_bytes(content)
    partial.replace(path)
