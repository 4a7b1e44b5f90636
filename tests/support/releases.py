"""Released versions of Clientsmith, taken from git history and run in a subprocess."""

import io
import os
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.environment import python_path

ROOT = Path(__file__).parents[2]
# These wrote manifests, checkpoints and extract states of format 1.
EARLY_RELEASES = ["9ba46c2", "a54998d"]
RELEASES = [*EARLY_RELEASES, "2e4a454", "39c3010", "e5cf733"]
only_early_releases = pytest.mark.parametrize("release", EARLY_RELEASES, indirect=True)
_PACKAGE_FOLDERS = ["generator", "runtime", "templates"]


def python(*arguments, cwd=None, **environment):
    """Run Python in a new process, and return what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@dataclass(frozen=True)
class Release:
    """The source of one released commit, unpacked in a folder."""

    folder: Path
    is_early: bool

    def python(self, *arguments, cwd=None):
        path = python_path(*(self.folder / name for name in _PACKAGE_FOLDERS))
        return python(*arguments, cwd=cwd, **path)

    def cli(self, *arguments, cwd=None):
        return self.python("-m", "clientsmith", *arguments, cwd=cwd)


def unpack(commit, folder):
    """Without the commit in the clone, the test is skipped, or fails in CI."""
    command = ["git", "archive", commit, *_PACKAGE_FOLDERS]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True)
    if archive.returncode:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"this clone lacks commit {commit}; run `git fetch --unshallow`")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    release = Release(folder, commit in EARLY_RELEASES)
    where = "import clientsmith as g, clientsmith_runtime as r; print(g.__file__, r.__file__)"
    assert release.python("-c", where).count(str(folder)) == 2
    return release
