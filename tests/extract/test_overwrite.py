"""`--overwrite` keeps the old output until the new one is complete."""

import itertools
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx
import pytest

from clientsmith.extract import Each, Job, extract
from clientsmith_runtime import Client
from tests.extract.support import FORMATS, column, lines, paged, tables, write_lines
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

ENDINGS = [*FORMATS, "jsonl.gz"]
OLD = [{"id": n, "gone": [n]} for n in range(3)]
NEW = [{"id": n, "tags": [{"label": "t"}], f"late{n // 3}": [n]} for n in range(10, 15)]


def ids(path):
    return [int(each) for each in column(tables(path)["pets"], "id")]


def visible(folder):
    return {p.name: p.read_bytes() for p in folder.glob("[!.]*") if p.is_file()}


@pytest.fixture
def failed(run, server, tmp_path):
    """Return a function that writes OLD, fails to replace it, and gives the command."""

    def fail(ending):
        command = ["extract", "pets.list_pets", "--to", f"pets.{ending}"]
        server.answer(paged(OLD))
        run(*command)
        before = visible(tmp_path)
        server.answer(paged(NEW), Reply(400))
        assert "is left as it was" in run(*command, "--overwrite", code=1).stderr
        assert visible(tmp_path) == before
        server.answer(paged(NEW))
        return command

    return fail


@pytest.mark.parametrize("flags", [["--resume"], ["--resume", "--overwrite"]])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failed_run_is_resumed_and_changes_over(run, failed, tmp_path, ending, flags):
    command = failed(ending)
    assert "5 rows, 2 requests" in run(*command, *flags).stderr
    assert ids(tmp_path / f"pets.{ending}") == column(NEW, "id")
    assert "pets_gone" not in tables(tmp_path / f"pets.{ending}")
    assert {p.suffix for p in tmp_path.glob(".*")} <= {".state"}
    assert "had finished" in run(*command, "--resume").stderr


@pytest.mark.parametrize("ending", ["csv", "sqlite"])
def test_overwrite_alone_starts_again(run, failed, tmp_path, ending):
    assert "5 rows, 3 requests" in run(*failed(ending), "--overwrite").stderr
    assert ids(tmp_path / f"pets.{ending}") == column(NEW, "id")


def test_a_stopped_run_with_other_arguments(run, failed, tmp_path):
    command = [*failed("jsonl"), "--param", "code=1", "--resume"]
    assert "other arguments" in run(*command, code=2).stderr
    assert "starts afresh" in run(*command, "--overwrite").stderr
    assert ids(tmp_path / "pets.jsonl") == column(NEW, "id")


def test_a_stopped_run_is_not_dropped_without_leave(run, failed, tmp_path):
    command = failed("jsonl")
    (tmp_path / "pets.jsonl").unlink()
    assert "Pass --resume" in run(*command, code=2).stderr


@pytest.mark.parametrize("limit", [[], ["--limit", 3]])
def test_both_flags_read_new_rows_each_night(run, server, tmp_path, limit):
    for rows in (NEW, OLD):
        server.answer(paged(rows))
        flags = ["--to", "pets.csv", "--overwrite", "--resume", *limit]
        run("extract", "pets.list_pets", *flags)
        assert ids(tmp_path / "pets.csv")[:3] == column(rows, "id")[:3]


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_limit_is_a_success_that_can_be_resumed(run, failed, tmp_path, ending):
    command = failed(ending)
    run(*command, "--overwrite", "--limit", 1)
    assert ids(tmp_path / f"pets.{ending}") == [10]
    run(*command, "--resume")
    assert ids(tmp_path / f"pets.{ending}") == column(NEW, "id")


def test_the_file_of_errors_changes_over_too(run, server, tmp_path):
    records = write_lines(tmp_path / "in.txt", [{"petId": n} for n in (1, 2, 3)])
    command = ["extract", "pets.get_pet", "--each", records, "--concurrency", 1]
    command += ["--to", "pets.csv", "--overwrite", "--resume"]
    command += ["--on-failure", "ignore", "--errors", "log/errors"]
    server.answer(Reply(404), reply({"id": 1}))
    run(*command)
    server.answer(reply({"id": 2}), Reply(404), Reply(401), reply({"id": 3}))
    run(*command, code=1)
    assert column(lines(tmp_path / "log/errors"), "line") == [1]
    run(*command)
    assert column(lines(tmp_path / "log/errors"), "line") == [2]


def test_resuming_gives_no_leave_to_replace_another_file(run, failed, tmp_path):
    command = failed("csv")
    (tmp_path / "mine").write_text("mine")
    run(*command, "--resume", "--errors", "mine", code=2)
    assert (tmp_path / "mine").read_text() == "mine"


def test_the_rest_of_a_database_is_kept(run, failed, tmp_path):
    command = failed("sqlite")
    with closing(sqlite3.connect(tmp_path / "pets.sqlite")) as database:
        database.execute("CREATE VIEW ids AS SELECT id FROM pets")
        database.execute("CREATE TABLE pets_late4 AS SELECT 1 AS mine")
        assert "--table" in run(*command, "--resume", code=2).stderr
        assert ids(tmp_path / "pets.sqlite") == column(OLD, "id")
        database.execute("ALTER TABLE pets_late4 RENAME TO mine")
        run(*command, "--resume")
        assert database.execute("SELECT min(id) FROM ids").fetchone() == (10,)
    assert tables(tmp_path / "pets.sqlite")["mine"] == [{"mine": 1}]


def test_a_finished_draft_says_that_its_rows_are_not_new(run, failed, tmp_path):
    command = [*failed("csv"), "--overwrite", "--resume"]
    (tmp_path / "pets_late4.csv").mkdir()
    assert "not a regular file" in run(*command, code=2).stderr
    (tmp_path / "pets_late4.csv").rmdir()
    assert "had finished" in run(*command).stderr
    assert ids(tmp_path / "pets.csv") == column(NEW, "id")


def extract_offline(rows, path, **options):
    transport = httpx.MockTransport(lambda request: httpx.Response(200, json=rows))
    with Client(base_url="http://127.0.0.1", transport=transport) as client:
        job = Job("GET /pets/{n}", each=Each(write_lines(Path("in"), [{"n": 1}])))
        extract(client, job, path, errors=path.with_name("errors"), **options)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_run_that_dies_at_each_step_on_disk_loses_nothing(
    tmp_path, monkeypatch, ending
):
    def dying(function):
        def step(*arguments, **options):
            nonlocal left
            left -= 1
            if left < 0:  # and so does each one after, as if the process were gone
                raise KeyboardInterrupt
            return function(*arguments, **options)

        return step

    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    name = f"pets.{ending}"
    extract_offline(OLD, tmp_path / "old" / name)
    extract_offline(NEW, tmp_path / "new" / name)
    old, new = tables(tmp_path / "old" / name), tables(tmp_path / "new" / name)
    for steps in itertools.count():
        path, left = tmp_path / str(steps) / name, steps
        shutil.copytree(tmp_path / "old", path.parent)
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            for step in ("replace", "unlink", "utime", "mkdir", "rmdir"):
                patch.setattr(os, step, dying(getattr(os, step)))
            extract_offline(NEW, path, overwrite=True)
        found = tables(path)
        assert found["pets"] in (old["pets"], new["pets"])
        assert found in (old, new) or ending in ("csv", "parquet")
        extract_offline(NEW, path, overwrite=True, resume=True)
        assert tables(path) == new
        assert not list(path.parent.glob(".*.staged"))
        if left >= 0:
            break
    assert steps > 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
@pytest.mark.parametrize("ending", ENDINGS)
def test_killed_runs_equal_an_unbroken_one(pets, failed, server, tmp_path, ending):
    flags = ["extract", pets, *failed(ending)[1:], "--base-url", server.url]
    killer = [sys.executable, Path(__file__).with_name("killer.py"), "2", *flags]
    done = subprocess.run(
        [*killer, "--overwrite", "--resume"], check=True, stdout=subprocess.PIPE
    )
    assert int(done.stdout) >= 5
    name = f"pets.{ending}"
    assert tables(tmp_path / name) == tables(tmp_path / "unbroken" / name)


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_run_that_failed_at_its_first_page_is_resumed(run, server, tmp_path, ending):
    command = ["extract", "pets.list_pets", "--to", f"pets.{ending}"]
    command += ["--errors", "errors.log"]
    server.answer(paged(OLD))
    run(*command)
    before = visible(tmp_path)
    server.answer(Reply(400))
    run(*command, "--overwrite", code=1)
    run(*command, "--resume", code=1)
    assert visible(tmp_path) == before
    server.answer(paged(NEW))
    run(*command, "--resume")
    assert ids(tmp_path / f"pets.{ending}") == column(NEW, "id")
    assert "had finished" in run(*command, "--resume").stderr


@pytest.mark.parametrize("ending", ["csv", "sqlite"])
def test_errors_may_be_added_before_the_first_page(run, server, tmp_path, ending):
    command = ["extract", "pets.list_pets", "--to", f"pets.{ending}"]
    server.answer(paged(OLD))
    run(*command)
    server.answer(Reply(400))
    run(*command, "--overwrite", code=1)
    server.answer(paged(NEW))
    (tmp_path / "mine").write_text("mine")
    run(*command, "--resume", "--errors", "mine", code=2)
    run(*command, "--resume", "--errors", "errors.log")
    assert ids(tmp_path / f"pets.{ending}") == column(NEW, "id")
    assert (tmp_path / "mine").read_text() == "mine"


def test_leave_to_overwrite_ends_with_the_next_output(run, server, tmp_path):
    command = ["extract", "pets.list_pets", "--to", "pets.jsonl"]
    (tmp_path / "pets.jsonl").touch()
    server.answer(Reply(400))
    run(*command, "--overwrite", code=1)
    run(*command, "--param", "ownerId=1", "--resume", code=2)
    (tmp_path / "pets.jsonl").unlink()
    server.answer(paged(OLD))
    run(*command)
    assert "had finished" in run(*command, "--resume").stderr


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_child_table_does_not_replace_another_extract(run, server, tmp_path, ending):
    server.answer(reply(OLD))
    run("extract", "GET", "/gone", "--to", f"pets_gone.{ending}")
    before = visible(tmp_path)
    command = ["extract", "GET", "/pets", "--to", f"pets.{ending}"]
    assert "another extract" in run(*command, "--overwrite", code=2).stderr
    assert visible(tmp_path) == before
    (tmp_path / f"pets_gone.{ending}").unlink()
    run(*command, "--resume")
    run(*command, "--overwrite")
    assert ids(tmp_path / f"pets.{ending}") == column(OLD, "id")
