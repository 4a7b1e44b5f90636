"""Remembering that a folder is up to date, so that the next run need not build it.

A stamp only ever saves time: one that is missing, broken or out of date is not used.
"""

import contextlib
import json
import os
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path

import platformdirs

from clientsmith import files
from clientsmith.diagnostics import Diagnostic, Flaw

_OWN_PACKAGES = ("clientsmith", "clientsmith_runtime", "clientsmith_templates")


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
            self._path = Path(cache, files.digest(os.fsencode(folder.resolve())))

    def recall(self) -> Report | None:
        """The last run's report, if all that it read and wrote is unchanged."""
        if not self._path:
            return None
        try:
            seal, _, body = self._path.read_bytes().partition(b"\n")
            if seal != self._seal(body):
                return None
            report, links, digests = json.loads(body)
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

    def save(
        self,
        report: Report,
        inputs: Mapping[str, str | None],
        outputs: Mapping[str, str | None],
    ) -> None:
        """Store a run's report with the digests of what it read and wrote."""
        digests = [*inputs.items(), *outputs.items()]
        body = json.dumps([asdict(report), _targets(inputs), digests]).encode()
        if self._path:
            with contextlib.suppress(OSError):
                files.replace(self._path, self._seal(body) + b"\n" + body)

    def _seal(self, body: bytes) -> bytes:
        """It differs for other options or another generator, and for a damaged stamp."""
        return files.digest(self._key + body).encode()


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
