"""Naming a file, recognising its content, and replacing it in one step."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO


def digest(content: bytes) -> str:
    """The same for a checkout with CRLF line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def digest_at(path: Path | str) -> str | None:
    """None where there is no file."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return digest(file.read())
    except FileNotFoundError:  # another run has just removed it
        return None


def relative_path(path: Path | str, start: Path | str = os.curdir) -> str:
    """Return the way from `start` to `path` with slashes; the full path if there is none."""
    try:
        found = os.path.relpath(path, start)
    except ValueError:  # Windows has no relative path to another drive or share
        found = os.path.abspath(path)
    return found.replace(os.path.sep, "/")


def partial(path: Path) -> Path:
    """Where a file is written before it takes its place."""
    return path.with_name(f".{path.name}.clientsmith")


def replace(path: Path, content: bytes) -> None:
    """Replace a file that can be made again, without waiting for the disk."""
    if not os.path.isdir(os.path.dirname(path)):
        path.parent.mkdir(parents=True, exist_ok=True)
    with _pending(path) as unfinished:
        unfinished.write_bytes(content)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Open a file whose content is on disk before it takes the place of `path`."""
    with _pending(path) as unfinished, unfinished.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _pending(path: Path) -> Iterator[Path]:
    """Yield the place to write to, and then move what is there to `path`.

    Unlike the runtime's `PendingFile`, that place has a fixed name, so the next run
    removes what a killed one left.
    """
    unfinished = partial(path)
    unfinished.unlink(missing_ok=True)  # A link would be written through.
    try:
        yield unfinished
        unfinished.replace(path)
    except BaseException:
        unfinished.unlink(missing_ok=True)
        raise
