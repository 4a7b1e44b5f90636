"""Remembering that a folder is up to date, so that the next run need not build it.

A stamp only ever saves time: one that is missing, broken or out of date is not used.
"""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import platformdirs

from clientsmith import files
from clientsmith.diagnostics import Diagnostic, Flaw

FORMAT = 2
MOST_BYTES = 50_000_000
"""The size of all stamps together, past which the oldest are removed."""
_NAME = re.compile(r"[0-9a-f]{16}\.stamp")
_OWN_PACKAGES = ("clientsmith", "clientsmith_runtime", "clientsmith_templates")

Receipts = Mapping[str, Sequence[str]]
"""By path, what shows that a generated file need not be rendered again."""


@dataclass(frozen=True)
class Report:
    """What a run tells its user about one folder."""

    summary: str
    first_call: str = ""
    warnings: list[Diagnostic] = field(default_factory=list)


class Stamp:
    """A record, in the user's cache, of what a folder was last built from."""

    def __init__(self, folder: Path, options: str, templates: Path | None) -> None:
        """Make it before building, so that a change during the build is noticed."""
        self._path: Path | None = None
        with contextlib.suppress(OSError):
            facts = [options, os.getcwd(), _program(), _tree(templates)]
            self._key = json.dumps(facts).encode()
            cache = os.environ.get("CLIENTSMITH_CACHE")
            cache = cache or platformdirs.user_cache_dir("clientsmith", False)
            name = files.digest(os.fsencode(folder.resolve()))
            self._path = Path(cache, f"{name}.stamp")

    def recall(self) -> Report | None:
        """The last run's report, if all that it read and wrote is unchanged."""
        if not (run := self._section(0)):
            return None
        report, links, digests = run
        try:
            if links != _targets(links) or any(
                files.digest_at(path) != digest for path, digest in digests
            ):
                return None
        except OSError:
            return None
        warnings = [
            Diagnostic(Flaw(**each["flaw"]), each["pointer"], each["message"])
            for each in report["warnings"]
        ]
        return Report(report["summary"], report["first_call"], warnings)

    def receipts(self) -> Receipts:
        """Return the last run's receipts, which hold whether or not the spec has changed."""
        return self._section(1) or {}

    def save(
        self,
        report: Report,
        inputs: Mapping[str, str | None] | None,
        outputs: Mapping[str, str | None],
        receipts: Receipts,
    ) -> None:
        """Store a run's report and receipts, and the digests of what it read and wrote.

        Without `inputs`, nothing can show that the report holds, so it is left out.
        """
        run = None
        if inputs is not None:
            digests = [*inputs.items(), *outputs.items()]
            run = [asdict(report), _targets(inputs), digests]
        body = f"{json.dumps(run)}\n{json.dumps(receipts)}".encode()
        if self._path:
            with contextlib.suppress(OSError):
                files.replace(self._path, self._seal(body) + b"\n" + body)
                _remove_oldest(self._path)

    def _section(self, number: int) -> Any:
        """Return the data on one line of the stamp, or None if the seal does not fit."""
        if self._path:
            with contextlib.suppress(OSError):
                seal, _, body = self._path.read_bytes().partition(b"\n")
                if seal == self._seal(body):
                    return json.loads(body.split(b"\n")[number])
        return None

    def _seal(self, body: bytes) -> bytes:
        """It differs for other options or another generator, and for a damaged stamp."""
        return f"{FORMAT} {files.digest(self._key + body)}".encode()


def _remove_oldest(newest: Path) -> None:
    """Keep the cache within its limit, since stamps outlive their clients' folders."""
    with os.scandir(newest.parent) as entries:
        stamps = [each for each in entries if _NAME.fullmatch(each.name)]
    total = 0
    for entry in sorted(stamps, key=lambda each: -each.stat().st_mtime):
        total += entry.stat().st_size
        if total > MOST_BYTES and entry.name != newest.name:
            os.unlink(entry)


def _targets(paths: Iterable[str]) -> dict[str, str]:
    """References start from where a file really is."""
    return {path: os.path.realpath(path) for path in paths}


def _program() -> list[object]:
    """The interpreter, the generator's own code and every installed version."""
    found: list[object] = [sys.version]
    for spec in filter(None, map(find_spec, _OWN_PACKAGES)):
        found += [_tree(Path(root)) for root in spec.submodule_search_locations or ()]
    # An installed package's version is in the name of its metadata folder.
    return found + [
        name
        for folder in filter(os.path.isdir, sys.path)
        for name in sorted(os.listdir(folder))
        if name.endswith((".dist-info", ".egg-info"))
    ]


def _tree(root: Path | None) -> list[tuple[str, str | None]] | None:
    if root is None or not root.is_dir():
        return None
    found = []
    for folder, below, names in os.walk(root, followlinks=True):
        below[:] = sorted(set(below) - {"__pycache__"})
        paths = [os.path.join(folder, name) for name in sorted(names)]
        found += [(path, files.digest_at(path)) for path in paths]
    return found
