"""Reads the spec and the files it refers to, and decides which may be read."""

import os
import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from clientsmith.diagnostics import InputError
from clientsmith.files import digest, relative_path
from clientsmith.spec import limits, uris
from clientsmith.spec.download import Downloader, is_url, origin_of, public
from clientsmith.spec.parsing import parse
from clientsmith.spec.trail import Trail

_A_SPEC = "the path or URL of an OpenAPI document"


class UnreachableError(Exception):
    """Why a reference leads nowhere, and what to do about it."""


class Sources:
    """The parsed documents of one spec, by the URL (file: or http:) of each."""

    def __init__(
        self,
        source: str,
        headers: Mapping[str, str],
        allow_refs: Sequence[str],
        trail: Trail,
    ) -> None:
        self._trail = trail
        self.inputs: dict[str, str | None] = {}
        """The digest of each file that was looked for, by its path as it was named."""
        self.is_local = not is_url(source)
        self._downloader = Downloader(source, headers)
        self._folders = [Path(a).resolve() for a in allow_refs if not is_url(a)]
        self.offered = [each.as_uri() for each in self._folders if each.is_file()]
        """The files that the user allowed by name, which may define identifiers."""
        self._prefixes = [allowed for allowed in allow_refs if is_url(allowed)]
        if is_url(source):
            self.name = public(source)
            self.root, content = self._downloader.get(source, lambda url: None)
            self._prefixes += [origin_of(source), origin_of(self.root)]
        else:
            self.name = source
            content = self.read_file(Path(source), source)
            path = Path(source).resolve()
            self.root = path.as_uri()
            self._folders.append(path.parent)
        self.documents: dict[str, Any] = {self.root: parse(content, self.name, trail)}
        self._opened = {self.root: self.root, public(self.root): self.root}
        self._failed: dict[str, str] = {}

    def open(self, url: str, referrer: str) -> str:
        """Read `url`, which the document `referrer` names. Returns where it really is."""
        if url.startswith("file:") and is_url(referrer):
            raise UnreachableError("A remote document cannot refer to a local file.")
        if url in self._failed:
            raise UnreachableError(self._failed[url])
        if url not in self._opened:
            if len(self._opened) > limits.MAX_FILES:
                raise UnreachableError(
                    f"The spec is over the limit of {limits.MAX_FILES:,} files."
                )
            try:
                self._opened[url] = self._fetch(url) if is_url(url) else self._read(url)
            except UnreachableError as error:
                self._failed[url] = str(error)
                raise
        return self._opened[url]

    def label(self, url: str) -> str:
        """How pointers name a document: relative to the spec, and "" for the spec."""
        if url == self.root:
            return ""
        if is_url(url):
            return public(url).removeprefix(public(self.root).rpartition("/")[0] + "/")
        return relative_path(_path(url), _path(self.root).parent)

    def read_file(self, path: Path, name: str, what: str = _A_SPEC) -> bytes:
        """Return a file's bytes and record their digest; errors ask for `what`."""
        try:
            with path.open("rb") as file:
                content = file.read(limits.MAX_BYTES + 1)
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}. Give {what}.") from None
        limits.check_size(len(content), name)
        self.inputs[str(path)] = digest(content)
        return content

    def _fetch(self, url: str) -> str:
        try:
            self._check_url(url)
            self.is_local = False
            return self._keep(*self._downloader.get(url, self._check_url))
        except InputError as error:
            raise UnreachableError(str(error)) from None

    def _check_url(self, url: str) -> None:
        if not any(_is_below(url, prefix) for prefix in self._prefixes):
            raise UnreachableError(
                f"{public(url)} is outside the spec's own location."
                f" If you trust it, pass --allow-ref {origin_of(url)}"
            )

    def _read(self, url: str) -> str:
        if not url.startswith("file://") or "\0" in unquote(url):
            raise UnreachableError(
                "Refer to a file, an http(s) URL or a schema's $id. If a file that"
                " nothing refers to has that $id, pass --allow-ref FILE"
            )
        # Merely looking at a path on a share would log in to its host.
        if uris.is_on_other_share(_path(url), self._folders):
            raise _outside(_path(url))
        self.inputs[str(_path(url))] = None
        path = Path(os.path.realpath(_path(url)))
        if not any(path.is_relative_to(folder) for folder in self._folders):
            raise _outside(path)
        label = self.label(path.as_uri())
        if not os.path.isfile(path):
            raise UnreachableError(f"There is no file {label}. Correct the reference.")
        return self._keep(path.as_uri(), self.read_file(_path(url), label))

    def _keep(self, url: str, content: bytes) -> str:
        if url not in self.documents:
            label = self.label(url)
            self.documents[url] = parse(content, label, self._trail, prefix=label)
        return url


def _path(url: str) -> Path:
    return uris.path_of(url, Path)


def _outside(path: Path) -> UnreachableError:
    return UnreachableError(
        f"{path} is outside the spec's folder."
        f" If you trust it, pass --allow-ref {path.parent}"
    )


def _is_below(url: str, prefix: str) -> bool:
    def folder(address: str) -> str:
        # Servers decode before they resolve "..", so compare the same way.
        path = unquote(urlsplit(address).path).replace("\\", "/")
        return posixpath.normpath("/" + path.lstrip("/")).rstrip("/") + "/"

    same_origin = origin_of(url) == origin_of(prefix)
    return same_origin and folder(url).startswith(folder(prefix))
