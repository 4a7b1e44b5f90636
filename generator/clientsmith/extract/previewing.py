"""The requests that a job would send, as text without secrets."""

import re
from collections.abc import Iterator
from typing import Any

from clientsmith.extract import values
from clientsmith.extract.job import Job
from clientsmith.extract.pages import style_of
from clientsmith.extract.tasks import Task, Tasks, tasks_of
from clientsmith_runtime.base import masking
from clientsmith_runtime.base.masking import MASK, SECRET_NAME
from clientsmith_runtime.base.urls import with_query_value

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
    placements = tasks.tooling.placements(tasks.client, call, request.url)
    url = masking.mask_url(request.url, request.secrets)
    headers = _headers(tasks, task, request)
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
        lines += ["", masking.scrub(_body(request.content), request.secrets)]
    return "\n".join(lines)


def _headers(tasks: Tasks, task: Task, request: Any) -> dict[str, str]:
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
