"""Stdout, gzip, exact CSV, and what is said when output is in the way or has no room."""

import json
import sqlite3
import subprocess
import sys
import zlib

import pytest

from tests.extract.support import FORMATS, column, lines, paged, tables, write_lines
from tests.support.server import Reply, reply

PETS = [{"id": n, "tags": [{"label": "t"}]} for n in range(5)]
LIST = ["extract", "pets.list_pets"]


def test_stdout_has_the_rows_and_nothing_else(run, server, tmp_path):
    server.answer(paged(PETS))
    result = run(*LIST, "--to", "-")
    assert list(map(json.loads, result.stdout.splitlines())) == PETS
    assert "5 rows" in result.stderr
    result = run(*LIST, "--to", "-", "--limit", 1, "--add-status")
    assert json.loads(result.stdout) == PETS[0] | {"_status": 200}
    assert "--resume" not in result.stderr
    assert "needs a file" in run(*LIST, "--to", "-", "--resume", code=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_closed_stdout_is_refused(server):
    command = ["-m", "clientsmith", "extract", "GET", server.url, "--to", "-"]
    shell = ["sh", "-c", '"$@" >&-', "sh", sys.executable]
    done = subprocess.run([*shell, *command], capture_output=True, text=True)
    assert (done.returncode, server.requests) == (2, [])
    assert "stdout, which is closed" in done.stderr


def test_stdout_with_a_file_of_errors(run, server, tmp_path):
    server.answer(lambda s: Reply(404) if s.path == "/pets/1" else reply({"id": 2}))
    records = write_lines(tmp_path / "in.jsonl", [{"petId": 1}, {"petId": 2}])
    command = ["extract", "pets.get_pet", "--each", records, "--to", "-"]
    command += ["--on-failure", "ignore", "--errors", "errors.jsonl"]
    assert json.loads(run(*command).stdout) == {"id": 2, "_input": {"pet_id": 2}}
    run(*command, code=2)
    run(*command, "--overwrite")
    assert column(lines(tmp_path / "errors.jsonl"), "line") == [1]


@pytest.mark.parametrize("rows", [PETS, []])
def test_a_closed_gzip_file_has_one_member(run, server, tmp_path, rows):
    server.answer(paged(rows))
    run(*LIST, "--to", "p.JSONL.gz")
    first_member = zlib.decompressobj(31).decompress(
        (tmp_path / "p.JSONL.gz").read_bytes()
    )
    assert list(map(json.loads, first_member.splitlines())) == rows


def test_exact_csv_changes_no_text(run, server, tmp_path):
    texts = ["+49 30 1234", "=1+1", "'=1", "-x", "@a", "\t1"]
    server.answer(paged([{"name": text, "photoUrls": [text]} for text in texts]))
    assert run(*LIST, "--to", "guarded/p.csv").stderr.count("--exact") == 1
    run(*LIST, "--to", "p.csv", "--exact", "--limit", 1)
    assert "other arguments" in run(*LIST, "--to", "p.csv", "--resume", code=2).stderr
    assert "--exact" not in run(*LIST, "--to", "p.csv", "--exact", "--resume").stderr
    found = tables(tmp_path / "p.csv")
    assert column(found["p"], "name") == column(found["p_photo_urls"], "value") == texts


@pytest.mark.parametrize(("flag", "path"), [("--exact", "p.db"), ("--typed", "p.csv")])
def test_a_flag_of_another_format_is_refused(run, server, flag, path):
    assert f"{flag} is for" in run(*LIST, "--to", path, flag, code=2).stderr
    assert not server.requests


def test_advice_names_the_flag_that_helps(run, server, tmp_path):
    server.answer(reply([{"id": 1}, {"id": 2}]))
    run("extract", "GET", "/a/items", "--to", "x.sqlite", "--limit", 1)
    same = run("extract", "GET", "/a/items", "--to", "x.sqlite", code=2).stderr
    assert "--resume" in same
    other = ["extract", "GET", "/b/items", "--to", "x.sqlite"]
    assert "--resume" not in run(*other, code=2).stderr
    for flags in ([], ["--resume"]):
        assert "--table" in run(*other, *flags, code=2).stderr
    run(*other, "--table", "others")
    (tmp_path / "p_tags.csv").touch()
    assert "--table" in run(*LIST, "--to", "p.csv", code=2).stderr


WITH_SMALL_FILES = """
import resource
from clientsmith.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
main()
"""


@pytest.fixture
def run_out_of_room(pets, server):
    pytest.importorskip("resource")

    def run(command, *arguments, stdout=subprocess.PIPE):
        flags = [command, pets, *arguments, "--base-url", server.url]
        done = subprocess.run(
            [sys.executable, "-Bc", WITH_SMALL_FILES, *flags],
            stdout=stdout,
            stderr=subprocess.PIPE,
            text=True,
        )
        assert done.returncode == 2, done.stderr
        return done.stderr.splitlines()[-1]

    return run


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
@pytest.mark.parametrize("ending", FORMATS)
def test_a_full_disk_names_the_file(
    run, run_out_of_room, server, tmp_path, ending, flags
):
    server.answer(paged([{"id": n, "name": "x" * 10_000} for n in range(9)]))
    command = [*LIST, "--to", f"pets.{ending}", *flags]
    assert f"pets.{ending}" in run_out_of_room(*command)
    run(*command, "--resume")
    found = column(tables(tmp_path / f"pets.{ending}")["pets"], "id")
    assert list(map(int, found)) == list(range(9))


def test_a_full_database_says_how_to_go_on(run, server, tmp_path, monkeypatch):
    def small(*arguments, connect=sqlite3.connect, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 20")
        return database

    server.answer(paged([{"id": n, "name": "x" * 10_000} for n in range(9)]))
    command = [*LIST, "--to", "pets.sqlite", "--overwrite"]
    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", small)
        said = run(*command, code=2).stderr
    assert "pets.sqlite: database or disk is full. Once there is room" in said
    run(*command, "--resume")
    assert column(tables(tmp_path / "pets.sqlite")["pets"], "id") == list(range(9))


@pytest.mark.slow
def test_a_full_disk_names_the_file_of_a_call(run_out_of_room, server):
    server.answer(Reply(200, b"x" * 100_000), Reply(400, b"x" * 100_000))
    command = ["call", "pets.list_pets"]
    assert "big.bin" in run_out_of_room(*command, "--output", "big.bin")
    assert "errors.log" in run_out_of_room(*command, "--errors", "errors.log")


@pytest.mark.slow
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", [["call"], ["extract", "--to", "-"]])
def test_stdout_that_is_cut_short_is_a_failure(
    run_out_of_room, server, tmp_path, monkeypatch, command, unbuffered
):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    server.answer(reply({"name": "x" * 61_000}))
    with (tmp_path / "out").open("wb") as out:
        said = run_out_of_room(*command, "pets.get_pet", "--param=petId=1", stdout=out)
    assert "'stdout'" in said
