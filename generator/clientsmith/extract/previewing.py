"""The requests that a job would send, as text without secrets."""

import re
from collections.abc import Iterator
from typing import Any

from clientsmith.extract import values
from clientsmith.extract.job import Job
from clientsmith.extract.styles import style_of
from clientsmith.extract.tasks import Task, Tasks, tasks_of
from clientsmith_runtime.base import masking
from clientsmith_runtime.base.masking import MASK, SECRET_NAME
from clientsmith_runtime.base.urls import with_query_value

# A name and its value, in a form or in XML.
_NAMED_VALUE = re.compile(r"""([\w.%-]+)(=|>)("[^"]*"|'[^']*'|[^&<]*)""")


def preview(client: Any, job: Job | str, *, paged: bool = False) -> Iterator[str]:
    """Yield the text of each request that the job would send, with secrets masked.

    Nothing is sent, not even a login. With `paged`, each is the request for the first
    page that `extract` would ask for. Bad input raises InputError.
    """
    with tasks_of(client, job) as tasks:
        style = style_of(tasks) if paged else None
        for task in tasks:
            yield _format_request(tasks, task, tasks.request(task, style))


def _format_request(tasks: Tasks, task: Task, request: Any) -> str:
    call = tasks.operation.call(task.arguments)
    placements = tasks.tooling.placements(tasks.client, call, request.url)
    url = masking.mask_url(request.url, request.secrets)
    headers = _mask_headers(tasks, task, request)
    # The first credential wins, so it is written last.
    for _, place in reversed(placements):
        value = place.prefix + MASK
        if place.header:
            headers[place.header.lower()] = value
        elif place.query:
            url = with_query_value(url, place.query, place.prefix) + MASK
        elif place.cookie:
            pairs = [headers.get("cookie"), f"{place.cookie}={value}"]
            headers["cookie"] = "; ".join(filter(None, pairs))
    lines = [f"{request.method} {url}"]
    lines += [f"{name.title()}: {value}" for name, value in headers.items()]
    lines.append(
        f"(credentials: {', '.join(name for name, _ in placements) or 'none'})"
    )
    if request.content is not None:
        lines += ["", masking.scrub(_format_body(request.content), request.secrets)]
    return "\n".join(lines)


def _mask_headers(tasks: Tasks, task: Task, request: Any) -> dict[str, str]:
    # A header that the user has just typed is no secret, unless its name says so.
    typed = {name.lower() for name in tasks.job.headers} | {
        p.wire_name.lower()
        for p in tasks.operation.parameters.values()
        if p.location == "header" and p.name in task.arguments
    }
    headers = masking.mask_headers(request.headers, request.secrets)
    for name in headers.keys() & typed - {"cookie"}:
        if not masking.may_be_credential(name):
            headers[name] = masking.scrub(request.headers[name], request.secrets)
    return headers


def _format_body(content: Any) -> str:
    if not isinstance(content, bytes):
        return "(an upload)"
    try:
        return values.dumps(_mask_data(values.loads(content)))
    except ValueError:
        text = content.decode(errors="replace")
    if "\ufffd" in text or "\0" in text:
        return f"({len(content):,} bytes)"
    return _NAMED_VALUE.sub(
        lambda match: (
            match[1] + match[2] + MASK if SECRET_NAME.search(match[1]) else match[0]
        ),
        text,
    )


def _mask_data(data: Any) -> Any:
    if isinstance(data, dict):
        return {
            k: MASK if SECRET_NAME.search(k) else _mask_data(v) for k, v in data.items()
        }
    return list(map(_mask_data, data)) if isinstance(data, list) else data
