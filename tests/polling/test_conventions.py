"""A poller follows each convention to the result, and starts the job once."""

import base64
from contextlib import nullcontext

import pytest

from clientsmith_runtime import (
    Call,
    ConfigError,
    Hooks,
    NetworkError,
    Retry,
    ServerError,
    auth,
    polling,
)
from tests.polling.jobs import ROWS, accepted, call, requests_to
from tests.support.server import HANG_UP, Reply, reply

MONITOR = {"Azure_AsyncOperation": "/monitor?v=1"}
RUNNING, SUCCEEDED = reply({"status": "InProgress"}), reply({"status": "Succeeded"})


def test_a_location_is_followed_at_the_pace_that_the_server_asks(
    api, poll, server, clock
):
    busy = reply({}, 503, {"Retry-After": "1"})
    server.answer(accepted(Retry_After="5"), busy, accepted("2"), accepted(None), ROWS)
    poller = poll(call(api, "report", body={"a": 1}))
    assert poller.result() == [api.models.Row(id=1), api.models.Row(id=2)]
    assert poller.result() and poller.status == "succeeded"
    assert requests_to(server) == [
        "POST /reports",
        *["GET /jobs/1"] * 2,
        *["GET /jobs/2"] * 2,
    ]
    assert [clock.sleeps[0], *clock.sleeps[2:]] == [5, 0.5, 0.75]


def test_a_poll_has_the_credentials_but_nothing_that_is_only_the_starts(
    api, poll, server
):
    server.answer(accepted(), ROWS)
    started = call(api, "report", body={}, x_tenant="t", if_match="e", year=1)
    poll(
        started, auth=auth.Bearer("t0ken"), query={"v": 2}, extra_body={"a": 1}
    ).result()
    last = server.last
    assert (last.target, last.body) == ("/jobs/1?v=2", b"")
    assert (last.headers["Authorization"], last.headers["X-Tenant"]) == (
        "Bearer t0ken",
        "t",
    )
    assert not {"If-Match", "Idempotency-Key", "Content-Type"} & {*last.headers}


def test_a_result_at_once_needs_no_poll(api, poll, server):
    server.answer(ROWS)
    poller = poll(call(api, "report"))
    assert len(poller.result()) == 2 and len(server.requests) == 1
    with pytest.raises(polling.PollingError, match="nothing to resume"):
        poll(call(api, "report")).resume(poller.checkpoint)


def test_a_location_is_followed_where_the_response_is_no_result(api, poll, server):
    creating = {"id": 1, "properties": {"provisioningState": "Creating"}}
    for first in (reply(creating, 201), Reply(200)):
        first.headers["Location"] = "/jobs/1"
        server.answer(first, accepted(), reply({"id": 2}))
        assert poll(call(api, "create", "d")).result().id == 2


def test_a_read_without_a_location_is_asked_again(api, poll, server):
    server.answer(accepted(None), accepted(None), ROWS)
    assert len(poll(call(api, "statistics")).result()) == 2
    assert requests_to(server) == ["GET /reports"] * 3


@pytest.mark.parametrize("first", [accepted(None), reply({"status": "queued"}, 201)])
def test_a_job_without_an_address_is_no_result(api, poll, server, first):
    server.answer(first)
    poller = poll(call(api, "report"))
    for _ in range(2):
        with pytest.raises(polling.PollingError, match="has no URL"):
            poller.result()
    assert len(server.requests) == 1 and poller.response.status == first.status


def test_a_status_page_is_not_taken_for_the_result(api, poll, server):
    pages = [reply({"state": word}) for word in ("pending", "validating")]
    server.answer(accepted(), *pages, Reply(303, b"", {"Location": "/rows"}), ROWS)
    with pytest.warns(polling.PollingWarning, match="seems unfinished") as caught:
        assert len(poll(call(api, "report")).result()) == 2
    assert len(caught) == 1 and server.last.target == "/rows"


def test_a_start_that_fails_is_never_sent_again(poll, server):
    server.answer(HANG_UP, accepted())
    poller = poll(Call.to("POST", "/reports"))
    for _ in range(2):
        with pytest.raises(NetworkError):
            poller.result()
    assert len(server.requests) == 1 and poller.status == "unknown"


def test_the_wait_goes_on_after_an_error_or_a_timeout(api, poll, server, clock):
    server.answer(accepted(Retry_After="60"), reply({}, 500), ROWS)
    poller = poll(call(api, "report"), retry=Retry(0))
    with pytest.raises(TimeoutError, match="after 45 s"):
        poller.result(timeout=45)
    assert not poller.wait(0) and poller.status == "running"
    with pytest.raises(ServerError):
        poller.result()
    assert len(poller.result()) == 2 and clock.sleeps == [45, 15]
    assert [seen.method for seen in server.requests] == ["POST", "GET", "GET"]


@pytest.mark.parametrize("header", ["Location", "Operation-Location"])
def test_another_origin_must_be_trusted(api, poll, server, other_server, header):
    server.answer(Reply(202, b"", {header: f"{other_server.url}/jobs/1"}))
    other_server.answer(reply({"status": "succeeded"}))
    poller = poll(Call.to("POST", "/reports"), auth=auth.Bearer("t0ken"))
    with pytest.raises(polling.PollingError, match="trusted_origins"):
        poller.result()
    assert not other_server.requests
    trusting = poll(Call.to("POST", "/reports"), trusted_origins=[other_server.url])
    assert trusting.resume(poller.checkpoint).result() == {"status": "succeeded"}


@pytest.mark.parametrize(
    ("name", "last", "expected"),
    [
        ("create", SUCCEEDED, "GET /disks/d"),
        ("create", reply({"status": "Succeeded", "resourceLocation": "/x"}), "GET /x"),
        ("report", SUCCEEDED, "GET /jobs/1"),
    ],
)
def test_a_monitor_leads_to_the_result(api, poll, server, name, last, expected):
    result = reply({"id": 1}) if name == "create" else ROWS
    server.answer(accepted(**MONITOR), RUNNING, last, result)
    found = poll(call(api, name, *["d"] * (name == "create"))).result()
    assert (found if name == "create" else found[0]) == api.models.Row(id=1)
    assert requests_to(server)[1:] == [*["GET /monitor?v=1"] * 2, expected]


@pytest.mark.parametrize("fields", [{"id": 7}, {"result": {"id": 7}}])
def test_a_monitor_may_hold_the_result(api, poll, server, fields):
    server.answer(accepted(**MONITOR), reply({"status": "Succeeded", **fields}))
    assert poll(call(api, "scan", "d")).result().id == 7
    assert server.last.path == "/monitor"


def test_a_deletion_has_no_result(api, poll, server):
    server.answer(accepted(**MONITOR), SUCCEEDED)
    assert poll(call(api, "remove", "d")).result() is None
    server.answer(accepted(), Reply(204))
    assert poll(call(api, "remove", "d")).result() is None


def provisioning(state, status=200):
    return reply({"id": 1, "properties": {"provisioningState": state}}, status)


def test_a_resource_is_read_until_it_is_provisioned(api, poll, server):
    server.answer(
        provisioning("Creating", 201), *map(provisioning, ["Updating", "Succeeded"])
    )
    assert poll(call(api, "create", "d")).result().id == 1
    assert requests_to(server) == ["PUT /disks/d", *["GET /disks/d"] * 2]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("projects/p/operations/a b", "/v1/projects/p/operations/a%20b"),
        ("123", "/v1/operations/123"),
    ],
)
def test_an_operation_is_read_until_it_is_done(api, poll, server, name, target):
    last = {"name": name, "done": True, "response": {"loss": 0.5}}
    server.answer(reply({"name": name}), reply({"name": name}), reply(last))
    assert poll(call(api, "train")).result() == {"loss": 0.5}
    assert requests_to(server)[1:] == [f"GET {target}"] * 2


def test_a_record_that_has_a_name_and_is_not_done_is_no_operation(poll, server):
    server.answer(reply({"name": "Buy milk", "done": False}, 201))
    assert poll(Call.to("POST", "/v1/todos")).result()["name"] == "Buy milk"


REASON = {"code": 8, "message": "no room"}


@pytest.mark.parametrize(
    "answers",
    [
        [accepted(**MONITOR), reply({"status": "Canceled", "error": REASON})],
        [accepted(), reply({"status": "failed", "error": REASON})],
        [accepted(), reply({"error": REASON}, 409)],
        [accepted(**MONITOR), reply({"status": "ValidationFailed", "error": REASON})],
        [reply({"status": "rejected", "error": REASON}, 202)],
        [reply({"status": "DONE", "error": REASON})],
        [reply({"done": True, "error": REASON})],
        [reply({"name": "operations/1", "done": True, "error": REASON})],
        [
            reply(
                {
                    "id": 1,
                    "error": REASON,
                    "properties": {"provisioningState": "Failed"},
                }
            )
        ],
    ],
)
def test_a_failed_job_raises_with_its_reason(poll, server, answers):
    server.answer(*answers)
    poller = poll(Call.to("PUT", "/v1/disks/d"))
    assert poller.wait() and poller.status == "failed"
    with pytest.raises(polling.JobFailedError, match="has failed: no room") as caught:
        poller.result()
    assert caught.value.reason == REASON and len(server.requests) == len(answers)


def test_a_monitor_without_a_status_is_an_error(api, poll, server):
    server.answer(accepted(**MONITOR), Reply(200, b"<html>Log in</html>"))
    with pytest.raises(polling.PollingError, match="gives no status"):
        poll(call(api, "create", "d")).result()


def test_an_async_poller_starts_when_it_is_awaited(api, mode, server):
    server.answer(accepted())
    poller = mode.bare_client(api, base_url=server.url).poll(call(api, "report"))
    if mode.is_async:
        with pytest.raises(ConfigError, match="await the poller"):
            _ = poller.checkpoint
        mode.blocking(poller)
    assert poller.checkpoint and len(server.requests) == 1
    with pytest.raises(ConfigError, match="before it starts"):
        poller.resume(poller.checkpoint)


@pytest.mark.parametrize(
    "page",
    [
        {"status": "in_queue"},
        {"state": "step 2"},
        {"modelInfo": {"status": "creating"}},
    ],
)
def test_an_unknown_status_is_not_taken_for_the_result(api, poll, server, page):
    server.answer(accepted(), reply(page), ROWS)
    with pytest.warns(polling.PollingWarning):
        assert len(poll(call(api, "report")).result()) == 2


@pytest.mark.parametrize("status", ["pending", "cancelled", "paid"])
def test_a_results_own_status_says_nothing_of_the_job(api, poll, server, status):
    redirect = Reply(303, b"", {"Location": "/disks/d"})
    server.answer(accepted(), redirect, reply({"id": 1, "status": status}))
    assert poll(call(api, "create", "d")).result().status == status


@pytest.mark.parametrize(
    ("last", "target"),
    [(Reply(201, b"", {"Location": "/x"}), "/x"), (Reply(204), "/disks/d")],
)
def test_an_empty_ending_leads_on_to_the_result(api, poll, server, last, target):
    server.answer(accepted(), last, reply({"id": 1}))
    assert poll(call(api, "create", "d")).result().id == 1
    assert server.last.target == target


def test_a_key_among_the_arguments_goes_with_the_polls_only(poll, server):
    server.answer(accepted("/jobs/1?key=s3cret"), ROWS)
    poller = poll(Call.to("POST", "/x", query={"key": "s3cret", "year": 1}))
    assert poller.result() and server.last.target == "/jobs/1?key=s3cret"
    assert b"s3cret" not in base64.urlsafe_b64decode(poller.checkpoint[5:] + "==")


def test_a_checkpoint_is_not_for_another_upload(poll, server):
    server.answer(accepted())
    checkpoint = poll(Call.to("POST", "/x", body=b"one")).start().checkpoint
    with pytest.raises(polling.PollingError, match="other arguments"):
        poll(Call.to("POST", "/x", body=b"two")).resume(checkpoint)


def test_a_poll_is_not_taken_for_another_start(api, poll, server):
    server.answer(accepted(), ROWS)
    seen = []

    def note(call):
        seen.append((call.name, call.operation.path))
        return nullcontext()

    poll(call(api, "report"), hooks=Hooks(call=note)).result()
    assert seen == [("jobs.report", "/reports"), ("jobs.report (poll)", "")]


@pytest.mark.parametrize(
    ("answers", "taken_for"),
    [
        (
            [accepted(**MONITOR), reply({"status": "OnHold"}), SUCCEEDED, ROWS],
            "unfinished",
        ),
        ([provisioning("OnHold", 201), provisioning("Succeeded")], "unfinished"),
        ([reply({"id": 1, "status": "OnHold"}, 201)], "finished"),
    ],
)
def test_an_unknown_status_is_said_aloud(poll, server, answers, taken_for):
    server.answer(*answers)
    said = f"'onhold' is unknown, and is taken for {taken_for}"
    with pytest.warns(polling.PollingWarning, match=said):
        assert poll(Call.to("PUT", "/disks/d")).result()
