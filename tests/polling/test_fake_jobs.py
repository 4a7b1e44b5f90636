"""The fake plays a long job in the way that each endpoint's poller expects."""

import importlib

import pytest

from clientsmith_runtime.polling import JobFailedError
from tests.polling.jobs import call

JOBS = {
    "report": ((), [{"id": 4}]),
    "create": (("d",), {"id": 4}),
    "train": ((), {"id": 4}),
    "export": (("a",), [{"id": 4}]),
    "archive": (("a",), [{"id": 4}]),
}


@pytest.fixture
def fake(api):
    return importlib.import_module(f"{api.__name__}.testing").Fake()


@pytest.mark.parametrize("name", JOBS)
def test_a_job_runs_and_then_gives_its_result(api, fake, name):
    (arguments, result), client = JOBS[name], fake.client(validation="strict")
    stub = fake.on(getattr(client.jobs, name)).runs_job(result, polls=3)
    poller = client.poll(call(api, name, *arguments))
    assert not poller.wait(0) and poller.status == "running"
    found = poller.result()
    first = found[0] if isinstance(found, list) else found
    assert (first["id"] if name == "train" else first.id) == 4
    assert len(fake.sleeps) == 4 and len(stub.calls) == 1
    resumed = client.poll(call(api, name, *arguments)).resume(poller.checkpoint)
    assert resumed.result() == found


@pytest.mark.parametrize("name", JOBS)
def test_a_job_fails_or_gives_an_example(api, fake, name):
    client, started = fake.client(), call(api, name, *JOBS[name][0])
    fake.on(getattr(client.jobs, name)).fails_job("no room").runs_job()
    with pytest.raises(JobFailedError, match="no room"):
        client.poll(started).result()
    assert isinstance(client.poll(started).result(), list | dict | api.models.Row)


def test_a_call_outside_the_spec_may_be_a_job(api, fake):
    fake.on("POST /other").runs_job({"status": "pending"})
    poller = fake.client().poll(api.Call.to("POST", "/other"))
    assert poller.result() == {"status": "pending"}
