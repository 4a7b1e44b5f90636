"""Recognising a file's content, and replacing a file in one step."""

import hashlib
import os
from pathlib import Path


def digest(content: bytes) -> str:
    """The same for a checkout with CRLF line ends."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]


def digest_at(path: Path | str) -> str | None:
    """None where there is no file."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return digest(file.read())


def partial(path: Path) -> Path:
    """Where a file is written before it takes its place."""
    return path.with_name(f".{path.name}.clientsmith")


def replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = partial(path)
    unfinished.unlink(missing_ok=True)  # a link would be written through
    try:
        unfinished.write_bytes(content)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
