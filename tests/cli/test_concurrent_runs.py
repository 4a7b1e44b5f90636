"""Several runs of `generate` into one folder."""

import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from clientsmith import output
from clientsmith.locking import LockedError, lock
from tests.cli.folders import contents
from tests.support.clients import cli, write_spec

pytestmark = pytest.mark.slow

# This run stops after its third file, until its standard input is closed.
PAUSING = """
import itertools, sys
from clientsmith import cli, files

def replace(path, content, write=files.replace, count=itertools.count(1)):
    write(path, content)
    if next(count) == 3:
        print("paused", file=sys.stderr, flush=True)
        sys.stdin.read()

files.replace = replace
cli.main()
"""


@pytest.fixture
def out(tmp_path):
    return tmp_path / "petstore"


@pytest.fixture
def arguments(tmp_path, out):
    def arguments(group):
        (tmp_path / group).mkdir(exist_ok=True)
        operation = {"responses": {"204": {"description": "Done."}}}
        spec = write_spec(
            tmp_path / group, {"paths": {f"/{group}": {"get": operation}}}
        )
        return ["generate", spec, "--out", out, "--runtime", "clientsmith_runtime"]

    return arguments


@contextmanager
def running(*arguments):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, *arguments], text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_second_run_waits_and_leaves_only_its_own_client(arguments, out, is_killed):
    with ExitStack() as stack:
        first = stack.enter_context(running("-c", PAUSING, *arguments("cats")))
        assert first.stderr.readline() == "paused\n"
        half_written = contents(out)
        second = stack.enter_context(running("-m", "clientsmith", *arguments("dogs")))
        assert "waiting for it" in second.stderr.readline()
        assert contents(out) == half_written
        if is_killed:
            first.kill()
        first.communicate()
        second.communicate()
    assert (bool(first.returncode), second.returncode) == (is_killed, 0)
    assert cli(*arguments("dogs"), "--check").exit_code == 0
    assert [name for name in contents(out) if "cats" in name or "lock" in name] == []


def test_a_run_gives_up_on_one_that_never_ends(arguments, out, monkeypatch):
    monkeypatch.setattr(output, "LOCK_WAIT_SECONDS", 0.2)
    with running("-c", PAUSING, *arguments("cats")) as first:
        assert first.stderr.readline() == "paused\n"
        half_written = contents(out)
        result = cli(*arguments("dogs"))
        assert contents(out) == half_written
    assert result.exit_code == 2
    assert f"Another run is writing {out}. Try again" in result.stderr


def test_a_lock_has_one_holder_and_leaves_no_file(tmp_path):
    path = tmp_path / "lock"
    refusal = pytest.raises(LockedError, match="Another run is writing")
    with lock(path, tmp_path), refusal, lock(path, tmp_path):
        pass
    assert os.listdir(tmp_path) == []


def test_a_link_in_the_place_of_the_lock_is_not_written_through(
    arguments, out, tmp_path
):
    out.mkdir()
    (out / ".clientsmith.lock").symlink_to(tmp_path / "outside")
    result = cli(*arguments("cats"))
    assert (result.exit_code, "is a link" in result.stderr) == (2, True)
    assert not (tmp_path / "outside").exists()
