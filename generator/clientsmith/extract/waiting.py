"""Waiting for the long job that a task starts."""

from typing import Any

from clientsmith.extract import values
from clientsmith.extract.tasks import Task, Tasks
from clientsmith_runtime.schema.json_data import MISSING, find
from clientsmith_runtime.wire.media import family


def start_job(tasks: Tasks, task: Task, checkpoint: str | None = None) -> Any:
    """Return the poller of a task's job, which is started unless there is a checkpoint."""
    # On the client itself, a group may have this name.
    poll = tasks.runtime.Client.poll
    call = tasks.operation.call(task.arguments)
    return poll(tasks.client_for(task), call).resume(checkpoint).start()


def wait_for_result(tasks: Tasks, poller: Any) -> Any:
    """Return a response whose body is the job's result, with all that the server wrote."""
    poller.result(tasks.job.wait_timeout)
    response, path = poller.response, poller.result_path
    if path == "$":
        return response
    is_json = family(response.content_type) == "json"
    untyped = tasks.tooling.untyped_body
    result = find(
        values.loads_exact(response.text) if is_json else untyped(response), path
    )
    content = values.dumps({} if result is MISSING else result).encode()
    copy = tasks.runtime.Response(response.status, dict(response.headers), content)
    copy.headers["Content-Type"], copy.url = "application/json", response.url
    return copy
