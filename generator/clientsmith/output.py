"""Putting a package on disk, touching only what the manifest owns."""

import contextlib
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path

from clientsmith import files
from clientsmith.diagnostics import InputError
from clientsmith.locking import FOLDER_LOCK, LockedError, lock
from clientsmith.manifest import FILE_NAME, PYPROJECT, Manifest
from clientsmith.manifest import read as read_manifest

LOCK_WAIT_SECONDS = 10
"""How long to wait for another run, which may be suspended and never end."""
_MOST_LISTED = 20
_SECONDS_BETWEEN_TRIES = 0.1


class Update:
    """What it takes to bring a folder up to date. Making one changes nothing."""

    def __init__(
        self, folder: Path, texts: Mapping[str, str], new: Manifest, old: Manifest
    ) -> None:
        """`texts` are by path in `folder`; one of them may be PYPROJECT."""
        self._folder, self._old = folder, old
        self._paths: dict[str, Path] = {}
        self._contents = {name: text.encode() for name, text in texts.items()}
        self._manifest = new.text().encode()
        self._wanted = {n: files.digest(text) for n, text in self._contents.items()}
        owned = _owned(old)
        # A pyproject.toml that is no longer asked for is left to the user.
        self._dropped = sorted(owned.keys() - texts.keys() - {PYPROJECT})
        self._found = self._on_disk(sorted([*texts, *self._dropped]))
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

    def is_needed(self) -> bool:
        """Return whether a file is stale, or another run has left its traces."""
        traces = [files.partial(self._path(FILE_NAME)), self._path(FOLDER_LOCK)]
        return bool(self.differences()) or any(map(os.path.lexists, traces))

    def is_overtaken(self) -> bool:
        """Return whether the folder has changed since this update was worked out."""
        return (
            read_manifest(self._folder) != self._old
            or files.digest_at(self._path(FILE_NAME)) != self._manifest_found
            or self._on_disk(self._found) != self._found
        )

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
        if name not in self._paths:
            path = self._folder / name
            is_beside = name == PYPROJECT
            self._paths[name] = Path(os.path.normpath(path)) if is_beside else path
        return self._paths[name]

    def _on_disk(self, names: Iterable[str]) -> dict[str, str | None]:
        root, found = self._folder.resolve(), {}

        @cache
        def is_inside(path: str) -> bool:
            return Path(os.path.realpath(path)).is_relative_to(root)

        for name in names:
            path = str(self._path(name))
            # Resolving is slow, and a file that is no link is where its folder is.
            is_plain = not os.path.islink(path) and is_inside(os.path.dirname(path))
            if not (is_plain or name == PYPROJECT or is_inside(path)):
                raise InputError(
                    f"{path} leads out of {self._folder} through a link; remove the link"
                )
            found[name] = files.digest_at(path)
        return found

    def _in_the_way(self, owned: Collection[str]) -> list[str]:
        one_of_each = {name.rpartition("/")[0]: name for name in self._changed}.values()
        parents = {p.as_posix() for name in one_of_each for p in Path(name).parents}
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
                if not path.with_name(f"{compiled.name.split('.')[0]}.py").exists():
                    compiled.unlink()
        _remove_empty([bytecode, *path.parents[: name.count("/")]])


@contextlib.contextmanager
def locked(folders: Iterable[Path], tell: Callable[[str], object]) -> Iterator[None]:
    """Keep other runs from writing in `folders`, after waiting for any that does."""
    # All runs take their locks in one order, so that no two wait for each other.
    ordered = sorted({folder.resolve() for folder in folders})
    missing = {p for each in ordered for p in (each, *each.parents) if not p.exists()}
    with contextlib.ExitStack() as held:
        held.callback(_remove_empty, sorted(missing, reverse=True))
        for folder in ordered:
            _wait_for_lock(folder, held, tell)
        yield


def _wait_for_lock(
    folder: Path, held: contextlib.ExitStack, tell: Callable[[str], object]
) -> None:
    has_told, deadline = False, time.monotonic() + LOCK_WAIT_SECONDS
    while True:
        try:
            return held.enter_context(lock(folder / FOLDER_LOCK, folder))
        except LockedError as error:
            if time.monotonic() >= deadline:
                raise LockedError(f"{error} Try again when it has ended.") from None
            if not has_told:
                tell(f"another run is writing {folder}; waiting for it")
            has_told = True
            time.sleep(_SECONDS_BETWEEN_TRIES)


def _remove_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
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
