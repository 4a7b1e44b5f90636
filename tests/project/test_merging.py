"""Two branches that have both regenerated a client, merged by git."""

import subprocess
from pathlib import Path

import pytest

from tests.project.support import api, get

pytestmark = pytest.mark.slow

PETS = {"/pets": get("list")}


def git(*arguments):
    user = ["-c", "user.name=a", "-c", "user.email=a@example.com"]
    return subprocess.run(["git", *user, *arguments], capture_output=True).returncode


def merge(home, ours, theirs, style="merge"):
    def commit(paths):
        home.generate(api(PETS | paths))
        assert git("add", home.out) == git("commit", "--no-gpg-sign", "-m", "x") == 0

    assert git("init", "-b", "ours") == 0
    commit({})
    assert git("switch", "-c", "theirs") == 0
    commit(theirs)
    assert git("switch", "ours") == 0
    commit(ours)
    assert git("-c", f"merge.conflictStyle={style}", "merge", "theirs") == 1
    assert b"\n=======" in Path(home.out, "clientsmith.json").read_bytes()


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_a_conflicted_manifest_keeps_the_names_and_files_of_both(home, style):
    theirs = {"/pets/b": get("second"), "/pets/c": get("third")}
    merge(home, {"/pets/a": get("first")}, theirs, style)
    spec = api(PETS | {"/pets/a": get("one"), "/pets/b": get("two", deprecated=True)})
    assert "--force" in home.generate(spec, exit_code=2).stderr
    home.generate(spec, "--force")
    assert set(home.operations().values()) == {"pets.list", "pets.first", "pets.second"}
    assert "api/pets/third.py" not in home.files()
    home.generate(spec, "--check")


@pytest.mark.parametrize(
    ("theirs", "problem"),
    [
        ({"/pets/b": get("first")}, "pets.first is both GET /pets/a and GET /pets/b"),
        ({"/pets/a": get("other")}, "GET /pets/a is both pets.first and pets.other"),
    ],
)
def test_branches_that_disagree_on_a_name_stop_it(home, theirs, problem):
    merge(home, {"/pets/a": get("first")}, theirs)
    before = home.files()
    assert problem in home.generate(api(PETS), "--force", exit_code=2).stderr
    assert home.files() == before
