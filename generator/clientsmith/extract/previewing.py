"""The requests that a job would send, as text without secrets."""

import re
from collections.abc import Iterator
from typing import Any

from clientsmith.extract import clients, values
from clientsmith.extract.job import Job
from clientsmith.extract.pages import style_of
from clientsmith.extract.tasks import Task, Tasks, tasks_of
from clientsmith_runtime import masking
from clientsmith_runtime.masking import MASK, SECRET_NAME

# A name and its value, in a form or in XML.
_NAMED_VALUE = re.compile(r"""([\w.%-]+)(=|>)("[^"]*"|'[^']*'|[^&<]*)""")


def preview(client: Any, job: Job | str, *, paged: bool = False) -> Iterator[str]:
    """Sends nothing, not even a login. With `paged`, the first page that `extract` asks for."""
    with tasks_of(client, job) as tasks:
        style = style_of(tasks) if paged else None
        for task in tasks:
            yield _text(tasks, task, tasks.request(task, style))


def _text(tasks: Tasks, task: Task, request: Any) -> str:
    call = tasks.operation.call(task.arguments)
    signers = clients.signers(tasks.client, call, request.url)
    # A header that the user has just typed is no secret, unless its name says so.
    typed = {name.lower() for name in tasks.job.headers} | {
        p.wire_name.lower()
        for p in tasks.operation.parameters.values()
        if p.location == "header" and p.name in task.arguments
    }
    lines = [f"{request.method} {masking.masked_url(request.url, request.secrets)}"]
    for name, value in masking.masked_headers(request.headers, request.secrets).items():
        if name in typed - {"cookie"} and not masking.may_be_credential(name):
            value = masking.scrub(request.headers[name], request.secrets)
        lines.append(f"{name.title()}: {value}")
    lines.append(
        f"(credentials: {', '.join(f'{s} {MASK}' for s in signers) or 'none'})"
    )
    if request.content is not None:
        lines += ["", masking.scrub(_body(request.content), request.secrets)]
    return "\n".join(lines)


def _body(content: Any) -> str:
    if not isinstance(content, bytes):
        return "(an upload)"
    try:
        return values.dumps(_masked(values.loads(content)))
    except ValueError:
        text = content.decode(errors="replace")
    if "\ufffd" in text or "\0" in text:
        return f"({len(content):,} bytes)"
    return _NAMED_VALUE.sub(
        lambda found: (
            found[1] + found[2] + MASK if SECRET_NAME.search(found[1]) else found[0]
        ),
        text,
    )


def _masked(data: Any) -> Any:
    if isinstance(data, dict):
        return {
            k: MASK if SECRET_NAME.search(k) else _masked(v) for k, v in data.items()
        }
    return list(map(_masked, data)) if isinstance(data, list) else data
