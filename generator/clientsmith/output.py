"""Putting a package on disk, touching only what the manifest owns."""

import contextlib
import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from clientsmith import files
from clientsmith.diagnostics import InputError
from clientsmith.manifest import FILE_NAME, PYPROJECT, Manifest

_MOST_LISTED = 20


class Update:
    """What it takes to bring a folder up to date. Making one changes nothing."""

    def __init__(
        self, folder: Path, texts: Mapping[str, str], new: Manifest, old: Manifest
    ) -> None:
        """`texts` are by path in `folder`; one of them may be PYPROJECT."""
        self._folder, self._old = folder, old
        self._contents = {name: text.encode() for name, text in texts.items()}
        self._manifest = new.text().encode()
        self._wanted = {n: files.digest(text) for n, text in self._contents.items()}
        owned = _owned(old)
        # A pyproject.toml that is no longer asked for is left to the user.
        self._dropped = sorted(owned.keys() - texts.keys() - {PYPROJECT})
        self._found = {n: self._on_disk(n) for n in sorted([*texts, *self._dropped])}
        differing = [n for n, own in self._found.items() if own != self._wanted.get(n)]
        self._changed = [name for name in differing if name in texts]
        self._edited = [
            name
            for name in differing
            if name in owned and self._found[name] not in (None, *owned[name])
        ]
        self._foreign = self._in_the_way(owned)
        self._manifest_found = files.digest_at(folder / FILE_NAME)

    def differences(self) -> list[tuple[str, Path]]:
        """Each file that is not as it should be, after a word for what is wrong."""
        states = {n: "outdated" if self._found[n] else "missing" for n in self._changed}
        states |= {name: "obsolete" for name in self._dropped if self._found[name]}
        states |= dict.fromkeys(self._edited, "edited")
        states |= dict.fromkeys(self._foreign, "in the way")
        if self._manifest_found != files.digest(self._manifest):
            states[FILE_NAME] = "outdated" if self._manifest_found else "missing"
        return [(states[name], self._path(name)) for name in sorted(states)]

    def result(self) -> dict[str, str | None]:
        """By path, the digest of each file once the folder is up to date."""
        manifest = self._path(FILE_NAME)
        return {
            str(manifest): files.digest(self._manifest),
            str(files.partial(manifest)): None,
            **{str(self._path(name)): own for name, own in self._wanted.items()},
        }

    def refuse_losses(self, force: bool) -> None:
        """Refuse to overwrite a user's file, or a hand edit unless `force` is set."""
        if self._foreign:
            raise InputError(
                f"{self._path(self._foreign[0])} is in the way, and is not one of this"
                " client's generated files. Move it, or choose another --out"
            )
        if self._edited and not force:
            listed = [f"  {self._path(name)}" for name in self._edited[:_MOST_LISTED]]
            if more := len(self._edited) - len(listed):
                listed.append(f"  and {more} more; --check lists them")
            raise InputError(
                "these generated files were edited by hand, so nothing was written:\n"
                + "\n".join(listed)
                + "\nMove the changes to a file of your own, an overlay or a template."
                " --force discards them, and also what a merge left there."
            )

    def apply(self) -> None:
        """After any step, the manifest accounts for every file that has been written."""
        manifest = self._path(FILE_NAME)
        for name in (FILE_NAME, *self._old.unfinished):
            files.partial(self._path(name)).unlink(missing_ok=True)
        if self._changed:
            unfinished = dict(self._old.unfinished)
            for name in self._changed:
                unfinished[name] = sorted(
                    {*unfinished.get(name, ()), self._wanted[name]}
                )
            interim = replace(self._old, unfinished=unfinished)
            files.replace(manifest, interim.text().encode())
        for name in self._changed:
            files.replace(self._path(name), self._contents[name])
        for name in self._dropped:
            self._remove(name)
        if self._changed or self._manifest_found != files.digest(self._manifest):
            files.replace(manifest, self._manifest)

    def _path(self, name: str) -> Path:
        if name == PYPROJECT:
            return Path(os.path.normpath(self._folder / name))
        return self._folder / name

    def _on_disk(self, name: str) -> str | None:
        path = self._path(name)
        is_inside = Path(os.path.realpath(path)).is_relative_to(self._folder.resolve())
        if not is_inside and name != PYPROJECT:
            raise InputError(
                f"{path} leads out of {self._folder} through a link; remove the link"
            )
        return files.digest_at(path)

    def _in_the_way(self, owned: Collection[str]) -> list[str]:
        parents = {p.as_posix() for name in self._changed for p in Path(name).parents}
        suspects = [n for n in self._changed if n not in owned or not self._found[n]]
        suspects += [name for name in sorted(parents) if not self._path(name).is_dir()]
        return [name for name in suspects if os.path.lexists(self._path(name))]

    def _remove(self, name: str) -> None:
        path = self._path(name)
        if self._found[name]:
            path.unlink()
        # Bytecode would keep the folder, and Python imports any folder as a package.
        bytecode = path.with_name("__pycache__")
        if path.suffix == ".py" and not bytecode.is_symlink():
            for compiled in bytecode.glob("*.pyc"):
                if compiled.name.startswith(f"{path.stem}."):
                    compiled.unlink()
        for folder in (bytecode, *path.parents[: name.count("/")]):
            with contextlib.suppress(OSError):  # it still holds something
                folder.rmdir()


def _owned(manifest: Manifest) -> dict[str, list[str]]:
    """By path, the digests of what the generator may have left there."""
    owned = {name: [digest] for name, digest in manifest.files.items()}
    if manifest.pyproject:
        owned[PYPROJECT] = [manifest.pyproject]
    for name, digests in manifest.unfinished.items():
        owned.setdefault(name, []).extend(digests)
    return owned
