"""Joining URIs of any scheme, and the paths that file URLs stand for."""

import os
import posixpath
import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import TypeVar
from urllib.parse import unquote_to_bytes, urldefrag, urljoin, urlsplit

P = TypeVar("P", bound=PurePath)
_DRIVE = re.compile(r"[A-Za-z]:/")
_LOCAL_ROOT = re.compile(r"/|[A-Za-z]:\\")


def join(base: str, address: str) -> str:
    """Return the URI that `address` stands for, without a fragment."""
    # Authors on Windows write paths where URIs belong.
    address = address.replace("\\", "/")
    if _DRIVE.match(address):
        address = f"file:///{address}"
    scheme, _, rest = base.partition(":")
    try:
        if scheme in ("file", "http", "https") or urlsplit(address).scheme:
            return urldefrag(urljoin(base, address)).url
        # urljoin ignores a base whose scheme it does not know.
        return f"{scheme}:{urldefrag(urljoin(rest, address)).url}"
    except ValueError:
        return "invalid:" + address


def route(start: str, end: str) -> str | None:
    """Return the relative URI that leads from `start` to `end`, if there is one."""
    try:
        here, there = urlsplit(start), urlsplit(end)
    except ValueError:
        return None
    if here[:2] != there[:2] or not there.path.startswith("/"):
        return None
    folder = "/" + posixpath.dirname(here.path).lstrip("/")
    return "./" + posixpath.relpath(there.path, folder)


def path_of(url: str, kind: type[P]) -> P:
    """Return the path of a file URL. A URL with a host is a share, as on Windows."""
    parts = urlsplit(url)
    is_local = parts.netloc.lower() in ("", "localhost")
    written = parts.path if is_local else f"//{parts.netloc}{parts.path}"
    text = os.fsdecode(unquote_to_bytes(written))
    # A URL has a slash before the drive, which a path has not.
    return kind(text[1:]) if kind(text[1:]).drive else kind(text)


def is_on_other_share(path: PurePath, folders: Iterable[PurePath]) -> bool:
    """Return whether `path` may be on a network share that none of `folders` is on."""
    is_known = any(each.is_relative_to(path.anchor) for each in folders)
    return not (is_known or _LOCAL_ROOT.fullmatch(path.anchor))
