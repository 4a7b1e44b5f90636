"""Jobs that name their own status operation, and checkpoints."""

import base64
import subprocess
import sys
from pathlib import Path

import pytest

from clientsmith_runtime import Call, ConfigError, auth
from clientsmith_runtime.polling import (
    Fetch,
    JobFailedError,
    Polling,
    PollingError,
    PollingWarning,
)
from tests.polling.jobs import ROWS, accepted, call, requests_to
from tests.support.server import reply


def export(state, **fields):
    return reply({"id": 7, "state": state, **fields})


def test_the_status_operation_gives_the_typed_result(api, poll, server):
    server.answer(
        export("running"), export("running"), export("complete", rows=[{"id": 1}])
    )
    assert poll(call(api, "export", "a")).result() == [api.models.Row(id=1)]
    assert requests_to(server)[1:] == ["GET /teams/a/exports/7"] * 2


def test_another_operation_gives_the_result(api, poll, server, clock):
    server.answer(
        accepted(None, X_Job="7"), export("running"), export("complete"), ROWS
    )
    assert poll(call(api, "archive", "a")).result()[1] == api.models.Row(id=2)
    assert server.last.target == "/teams/a/exports/7/rows" and clock.sleeps == [7, 7]


@pytest.mark.parametrize(
    ("last", "error", "text"),
    [
        (export("BROKEN", problem="too big"), JobFailedError, "has failed: too big"),
        (export("cancelled"), JobFailedError, "has failed"),
        (export("finished"), PollingError, "'finished' is not listed"),
        (export("complete"), PollingError, "no result at rows"),
        (reply({"state": {"is": "complete"}}), PollingError, "no status at state"),
        (reply({"id": 7}), PollingError, "no status at state"),
    ],
)
def test_an_ending_without_a_result_raises(api, poll, server, last, error, text):
    server.answer(export("running"), last)
    with pytest.raises(error, match=text):
        poll(call(api, "export", "a")).result()


def test_rules_work_without_a_spec(poll, server):
    rules = Polling(url="self", done=[2], running=[0, 1], result=Fetch(url="file"))
    steps = [reply({"status": step, "file": "file"}) for step in (1, 2)]
    server.answer(reply({"self": "/jobs/1/"}), *steps, ROWS)
    assert poll(Call.to("POST", "/x"), rules).result() == [{"id": 1}, {"id": 2}]
    assert server.last.target == "/jobs/1/file"
    server.answer(reply({"self": "/jobs/1"}), reply({"status": 3}))
    with pytest.raises(PollingError, match="3 is not listed"):
        poll(Call.to("POST", "/x"), rules).result()


@pytest.mark.parametrize(
    ("rules", "text"),
    [
        ({"operation": "jobs.nothing"}, "no endpoint 'jobs.nothing'"),
        ({"operation": "jobs.get_export"}, "missing a required argument: 'export_id'"),
        (
            {"operation": "jobs.download", "arguments": {"export_id": "argument:x"}},
            "'x'",
        ),
        ({"operation": "jobs.download", "url": "self"}, "either an operation"),
        ({"url": "self", "done": []}, "needs `done`"),
        ({"result": {"url": "file"}}, "or a Fetch"),
        ({"status": None}, "status must be"),
        ({"failed": ["x"]}, "both done and failed"),
        ({"final_state_via": "Location"}, "must be one of"),
        ({"done": "ready"}, "must be a list"),
        ({"interval": float("inf")}, "interval"),
    ],
)
def test_wrong_rules_start_no_job(api, poll, server, rules, text):
    with pytest.raises(ConfigError, match=text):
        poll(call(api, "export", "a"), Polling(**{"done": ["x"], **rules})).result()
    assert not server.requests


def test_a_checkpoint_holds_no_key_and_works_on_another_host(
    api, poll, server, other_server
):
    server.answer(accepted(f"{server.url}/jobs/1?key=old-s3cret&part=2"))
    first = poll(
        call(api, "report", year=1), auth=auth.ApiKey("old-s3cret", query="key")
    )
    first.start()
    assert b"s3cret" not in base64.urlsafe_b64decode(first.checkpoint[5:] + "==")
    other_server.answer(ROWS)
    options = {"base_url": other_server.url, "auth": auth.ApiKey("new", query="key")}
    poll(call(api, "report", year=1), **options).resume(first.checkpoint).result()
    assert requests_to(other_server) == ["GET /jobs/1?part=2&key=new"]
    for checkpoint, text in [
        (first.checkpoint, "other arguments"),
        (first.checkpoint[:-9], "cut short"),
        ("job2.e30", "newer"),
        ("", "not a job's checkpoint"),
    ]:
        with pytest.raises(PollingError, match=text):
            poll(call(api, "report", year=2)).resume(checkpoint)


FORMAT_1 = (
    "job1.eyJzdWJqZWN0IjoiYTFjODQ4M2U5NjdkYjY1NCIsImNvbnZlbnRpb24iOiJydWxlcyIsInVybCI"
    "6bnVsbCwiYXJndW1lbnRzIjp7ImV4cG9ydF9pZCI6N30sInJlc3VsdF91cmwiOm51bGx9"
)


def test_a_checkpoint_of_format_1_resumes(api, poll, server):
    server.answer(export("complete", rows=[]))
    assert poll(call(api, "export", "a")).resume(FORMAT_1).result() == []
    assert requests_to(server) == ["GET /teams/a/exports/7"]


PROGRAM = """
import sys
from {0} import Client
from {0}.api.jobs.report import report

poller = Client(base_url=sys.argv[1]).poll(report(body={{"ids": {{"a", "b", "c"}}}}))
print(poller.checkpoint)
"""


@pytest.mark.slow
def test_another_process_resumes_the_wait(api, poll, server):
    server.answer(accepted(), ROWS)
    command = [sys.executable, "-c", PROGRAM.format(api.__name__), server.url]
    checkpoint = subprocess.check_output(command, cwd=Path(api.__file__).parents[1])
    resumed = poll(call(api, "report", body={"ids": {"a", "b", "c"}}))
    assert len(resumed.resume(checkpoint.decode()).result()) == 2
    assert requests_to(server) == ["POST /reports", "GET /jobs/1"]


def test_a_status_that_no_list_has_is_said_aloud(api, poll, server):
    server.answer(export("running"), export("stuck"), export("complete", rows=[]))
    with pytest.warns(PollingWarning, match="'stuck' is unknown"):
        assert poll(call(api, "export", "a")).result() == []
