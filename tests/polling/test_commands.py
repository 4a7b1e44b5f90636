"""`call`, `extract` and `sync` wait for a job, and a stopped run waits for the same one."""

import json
from pathlib import Path

import pytest

from tests.polling.jobs import ROWS, SPEC, accepted, requests_to
from tests.support.clients import cli
from tests.support.server import Reply, reply
from tests.sync.places import Place

JSON = {"Content-Type": "application/json"}
FAILED = reply({"status": "failed", "error": "no room"})


@pytest.fixture
def run(api, server, clock, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments, code=0):
        folder = Path(api.__file__).parent
        result = cli(command, folder, *arguments, "--base-url", server.url)
        assert result.exit_code == code, result.output
        return result

    return run


def test_call_shows_or_saves_the_result(run, server):
    server.answer(accepted(), reply({}, 503), ROWS)
    assert run("call", "jobs.report", "--wait").stdout_bytes == ROWS.body
    server.answer(accepted(), Reply(200, b"a,b\n", {"Content-Type": "text/csv"}))
    run("call", "jobs.remove", "--param", "name=d", "--wait", "--output", "a.csv")
    assert Path("a.csv").read_text() == "a,b\n"
    server.answer(accepted(), FAILED)
    assert "no room" in run("call", "jobs.report", "--wait", code=1).stderr


def test_extract_writes_the_result_with_all_its_digits(run, server):
    rows = (
        b'{"state": "complete", "rows": [{"id": 1, "price": 0.12345678901234567891}]}'
    )
    server.answer(reply({"id": 7}, 201), Reply(200, rows, JSON))
    run("extract", "jobs.export", "--param", "team=a", "--wait", "--to", "a.jsonl")
    assert Path("a.jsonl").read_text() == '{"id":1,"price":0.12345678901234567891}\n'


@pytest.mark.parametrize("to", ["a.csv", "a.jsonl", "a.sqlite"])
def test_a_resumed_extract_waits_for_the_same_job(run, server, to):
    command = ["extract", "jobs.report", "--to", to, "--resume"]
    server.answer(accepted())
    assert "not ended after 9 s" in run(*command, "--wait-timeout", 9, code=1).stderr
    server.answer(ROWS)
    assert "2 rows" in run(*command, "--wait").stderr
    assert requests_to(server).count("POST /reports") == 1


def test_extract_without_wait_points_to_it(run, server):
    server.answer(accepted())
    assert "--wait" in run("extract", "jobs.report", "--to", "a.csv", code=1).stderr
    paged = ["--wait", "--pagination", "auto", "--to", "b.csv"]
    assert "cannot page" in run("extract", "jobs.report", *paged, code=2).stderr


def test_sync_goes_on_with_a_job_unless_it_has_failed(
    server, clock, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REPORTS_BASE_URL", server.url)
    Path("spec.yaml").write_text(
        f"openapi: 3.1.0\ninfo: {{title: A, version: '1'}}{SPEC}"
    )
    stream = {"operation": "jobs.report", "key": "id", "wait": "1m", "resume": True}
    apis = {"reports": {"spec": "spec.yaml", "streams": {"rows": stream}}}
    project = {"format": 1, "out": ".", "runtime": "clientsmith_runtime", "apis": apis}
    Path("clientsmith.yaml").write_text(json.dumps(project))
    cli("generate")
    for answers, code, starts in [
        ([accepted()], 1, 1),
        ([reply({}, 503)], 1, 1),
        ([ROWS], 0, 1),
        ([accepted(), FAILED], 1, 2),
        ([FAILED, accepted()], 1, 3),
        ([reply({"message": "gone"}), accepted(), reply([{"id": 2}, {"id": 3}])], 0, 4),
    ]:
        server.answer(*answers)
        result = cli("sync", "--to", "a.sqlite")
        assert result.exit_code == code, result.output
        assert requests_to(server).count("POST /reports") == starts
    assert Place(tmp_path / "a.sqlite").column("SELECT id FROM rows") == [2, 3]
