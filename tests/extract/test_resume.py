import base64
import itertools
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from clientsmith.extract import InputError, Job, extract
from clientsmith_runtime import Client
from tests.extract.support import (
    CURSOR,
    FORMATS,
    column,
    lines,
    paged,
    tables,
    write_lines,
)
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

FORMATS = [*FORMATS, "jsonl.gz"]
PETS = [{"id": n, "tags": [{"label": f"t{n}"}], f"late{n // 3}": n} for n in range(9)]


def ids(path):
    return [int(each) for each in column(tables(path)["pets"], "id")]


def visible(folder):
    return {p.name: p.read_bytes() for p in folder.iterdir() if p.name[0] != "."}


@pytest.mark.parametrize("ending", FORMATS)
def test_limits_failures_and_resuming(run, server, tmp_path, ending):
    path = tmp_path / f"pets.{ending}"
    flags = ["pets.list_pets", "--to", path, "--resume"]
    server.answer(paged(PETS))
    for limit in (1, 1, 3, 4):
        assert "more remain" in run("extract", *flags, "--limit", limit).stderr
        assert ids(path) == list(range(limit))
    server.answer(paged(PETS), Reply(400))
    assert "--resume goes on" in run("extract", *flags, code=1).stderr
    assert ids(path) == list(range(6))
    server.answer(paged(PETS))
    assert "more remain" not in run("extract", *flags, "--limit", 9).stderr
    resumed, requests = tables(path), len(server.requests)
    said = run("extract", *flags).stderr
    assert "had finished, so nothing was fetched" in said
    assert "9 rows, 0 requests" in said
    assert (tables(path), len(server.requests)) == (resumed, requests)
    run("extract", *flags[:-1], "--overwrite")
    assert tables(path) == resumed
    assert {p.suffix for p in tmp_path.glob(".*")} <= {".state"}


@pytest.mark.parametrize("ending", FORMATS)
def test_existing_output_is_safe(run, server, tmp_path, ending):
    path = tmp_path / f"pets.{ending}"
    flags = ["pets.list_pets", "--to", path]
    server.answer(paged([{"id": 1, "extra": [1]}]), Reply(401), paged([{"id": 2}]))
    run("extract", *flags)
    before = visible(tmp_path)
    assert "--overwrite" in run("extract", *flags, code=2).stderr
    other = run("extract", *flags, "--resume", "--param", "code=1", code=2)
    assert "other arguments" in other.stderr
    run("extract", *flags, "--overwrite", code=1)
    assert visible(tmp_path) == before
    run("extract", *flags, "--overwrite")
    assert ids(path) == [2]
    assert "pets_extra" not in tables(path)


def test_files_that_are_not_the_runs_are_left_alone(run, server, tmp_path):
    server.answer(paged([{"id": 1}, {"id": 2}, {"id": 3, "notes": [1]}]))
    (tmp_path / "a.csv").write_text("mine")
    run("extract", "pets.list_pets", "--to", "a.csv", "--resume", code=2)
    theirs = (tmp_path / "a.csv").rename(tmp_path / "pets_notes.csv")
    run("extract", "pets.list_pets", "--to", "pets.csv", code=2)
    assert theirs.read_text() == "mine"
    theirs.unlink()
    run("extract", "pets.list_pets", "--to", "pets.csv", "--resume")
    assert ids(tmp_path / "pets.csv") == [1, 2, 3]


def test_changed_output_or_input_is_not_resumed(run, server, tmp_path):
    server.answer(paged(PETS))
    records = write_lines(tmp_path / "in.jsonl", [{"code": "a"}])
    flags = [
        "pets.list_pets",
        "--each",
        records,
        "--to",
        "p.csv",
        "--resume",
        "--limit",
        2,
    ]
    run("extract", *flags)
    with (tmp_path / "p.csv").open("a") as file:
        file.write("mine")
    assert "has changed" in run("extract", *flags, code=2).stderr
    write_lines(records, [{"code": "b"}])
    assert "other arguments or input" in run("extract", *flags, code=2).stderr


@pytest.mark.parametrize("ending", FORMATS)
def test_a_failed_run_goes_on_with_a_file_of_errors(run, server, tmp_path, ending):
    server.answer(lambda s: Reply(404) if s.path == "/pets/2" else reply({"id": 0}))
    records = write_lines(tmp_path / "in.txt", [{"petId": n} for n in (1, 2, 3)])
    flags = ["pets.get_pet", "--each", records, "--to", f"pets.{ending}", "--resume"]
    run("extract", *flags, code=1)
    flags += ["--on-failure", "ignore", "--errors"]
    (tmp_path / "mine.txt").write_text("mine")
    run("extract", *flags, "mine.txt", code=2)
    assert "2 rows" in run("extract", *flags, "errors.txt").stderr
    assert column(lines(tmp_path / "errors.txt"), "line") == [2]
    run("extract", *flags, "mine.txt", code=2)
    assert (tmp_path / "mine.txt").read_text() == "mine"


def test_the_state_holds_no_secret_and_outlives_one(run, server, tmp_path):
    def answer(seen):
        link = {"Link": f'</x?p=2&api_key={seen.query["api_key"]}>; rel="next"'}
        return reply(
            [seen.query.get("p", "1")], headers={} if "p" in seen.query else link
        )

    server.answer(answer)
    flags = ["GET", "/x", "--pagination", "link", "--to", "x.jsonl", "--resume"]
    run("extract", *flags, "--param", "api_key=s3cret", "--limit", 1)
    text = (tmp_path / ".x.jsonl.state").read_text()
    checkpoint = json.loads(text)["position"]["checkpoint"].partition(".")[2]
    assert "s3cret" not in text + base64.urlsafe_b64decode(checkpoint + "==").decode()
    run("extract", *flags, "--param", "api_key=rotated")
    assert (tmp_path / "x.jsonl").read_text() == '"1"\n"2"\n'


def test_one_run_at_a_time(server, tmp_path):
    def again(summary):
        with pytest.raises(InputError, match="Another run"):
            extract(client, "GET /x", tmp_path / "x.csv", resume=True)
        tried.append(summary.rows)

    server.answer(reply([1]))
    tried = []
    with Client(base_url=server.url) as client:
        extract(client, "GET /x", tmp_path / "x.csv", on_progress=again)
    assert tried == [1]


def extract_offline(path, **options):
    """From a fixed address, which is a part of what a state is for."""

    def answer(request):
        start = int(request.url.params.get("after", 0))
        following = str(start + 2) if start < 8 else None
        return httpx.Response(
            200, json={"data": PETS[start : start + 2], "next": following}
        )

    style = {"style": "cursor", "param": "after", "cursor": "next", "items": "data"}
    transport = httpx.MockTransport(answer)
    with Client(base_url="http://127.0.0.1", transport=transport) as client:
        return extract(client, Job("GET /pets", pagination=style), path, **options)


def test_a_state_of_format_1_resumes(tmp_path):
    saved = json.loads(Path(__file__).with_name("format1.json").read_bytes())
    (tmp_path / "old").mkdir()
    for name, text in saved.items():
        (tmp_path / "old" / name).write_bytes(text.encode())
    assert extract_offline(tmp_path / "old/pets.csv", resume=True).requests == 4
    extract_offline(tmp_path / "new/pets.csv")
    assert visible(tmp_path / "old") == visible(tmp_path / "new")
    for text, message in (('{"format": 3}', "newer"), ("{", "damaged")):
        (tmp_path / "old/.pets.csv.state").write_text(text)
        with pytest.raises(InputError, match=message):
            extract_offline(tmp_path / "old/pets.csv", resume=True)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_run_that_dies_at_each_replacement_resumes(tmp_path, monkeypatch, ending):
    """Closing rewrites files, and is too short for random kills to be sure to hit."""

    def replace(source, target):
        nonlocal left
        left -= 1
        if left < 0:  # and so does each one after, as if the process were gone
            raise KeyboardInterrupt
        real(source, target)

    extract_offline(tmp_path / f"unbroken/pets.{ending}")
    real = Path.replace
    for steps in itertools.count():
        path, left = tmp_path / f"{steps}/pets.{ending}", steps
        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            patch.setattr(Path, "replace", replace)
            extract_offline(path)
        extract_offline(path, resume=True)
        assert visible(path.parent) == visible(tmp_path / "unbroken")
        if left >= 0:
            break
    assert steps > 8


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
@pytest.mark.parametrize("ending", FORMATS)
def test_killed_runs_equal_an_unbroken_one(pets, server, tmp_path, ending):
    def answer(seen):
        owner = int(seen.query["ownerId"])
        rows = [pet | {f"list{owner}": [owner], "name": 'a"\n'} for pet in PETS]
        return Reply(404) if owner % 2 else paged(rows, 4)(seen)

    server.answer(answer)
    records = write_lines(tmp_path / "in.jsonl", [{"ownerId": n} for n in range(5)])
    flags = ["extract", pets, "pets.list_pets", "--base-url", server.url, "--resume"]
    flags += ["--each", records, "--on-failure", "ignore"]
    flags += ["--to", f"out/pets.{ending}", "--errors", "out/errors.log"]
    killer = [sys.executable, Path(__file__).with_name("killer.py"), "1", *flags]
    kills = subprocess.run(killer, check=True, stdout=subprocess.PIPE).stdout
    assert int(kills) >= 10
    resumed, unbroken = tmp_path / "out", tmp_path / "unbroken/out"
    if ending != "sqlite":
        assert visible(resumed) == visible(unbroken)
    assert tables(resumed / f"pets.{ending}") == tables(unbroken / f"pets.{ending}")
    assert (resumed / "errors.log").read_bytes() == (
        unbroken / "errors.log"
    ).read_bytes()
    assert len(tables(resumed / f"pets.{ending}")["pets"]) == 27


def test_another_style_is_refused_with_the_one_that_the_run_has(run, server, tmp_path):
    server.answer(paged(PETS))
    flags = ["extract", "pets.list_pets", "--to", "pets.jsonl", "--resume"]
    run(*flags, "--limit", 3)
    refusal = run(*flags, "--pagination", "link", code=2).stderr
    run(*flags, "--pagination", refusal.split("began with --pagination '")[1][:-3])
    assert ids(tmp_path / "pets.jsonl") == list(range(9))


def test_a_setting_that_mends_a_failure_may_be_added(run, server, tmp_path):
    server.answer(paged(PETS), paged(PETS), Reply(410))
    flags = ["extract", "pets.list_pets", "--to", "pets.jsonl", "--resume"]
    run(*flags, code=1)
    run(*flags, "--pagination", CURSOR.replace("}", ", end_statuses: [410]}"))
    assert ids(tmp_path / "pets.jsonl") == list(range(4))
