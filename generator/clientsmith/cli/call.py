"""clientsmith call"""

import base64
import sys
from functools import partial
from pathlib import Path
from typing import Any

import click

from clientsmith import extract as api
from clientsmith.cli import running
from clientsmith.cli.terminal import printable
from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.clients import runtime_of
from clientsmith.extract.pages import body_of
from clientsmith.extract.reporting import write_stdout
from clientsmith.extract.tooling import Tooling, tooling_of


@click.command()
@running.shared_options
@click.option(
    "--output",
    metavar="FILE",
    help="Save the response here. With --each, a pattern such as 'out/{id}.pdf'.",
)
@click.option(
    "--batch", type=click.IntRange(1), help="Send arrays of this many records."
)
@click.option("--batch-into", metavar="KEY", help="Send each array under this key.")
@click.option("--children", metavar="FILE", help="Records to nest in those of --each.")
@click.option(
    "--join",
    metavar="CHILD_FIELD=PARENT_FIELD",
    help="The fields that match a child to its parent, such as order_id=id.",
)
@click.option(
    "--nest",
    metavar="FIELD",
    help="The field for the children. Default: their file's name.",
)
def call(**given: Any) -> None:
    """Make one call, to test a connection or to see a response.

    Give a generated client and an operation, such as pets.get_pet or
    "GET /pets/{petId}"; or, without a spec, a method and a URL.
    """
    job = running.job_from(given, _children(given))
    must_last = job.each or job.wait or given["factory"]
    is_a_test = not (must_last or given["on_failure"] == "retry")
    if is_a_test and given["retries"] is None:
        given["retries"] = 0
    with running.connected(given) as client:
        if given["dry_run"]:
            running.show_requests(client, job)
            return
        show_line = partial(_show_line, tooling_of(runtime_of(client)))
        try:
            summary = api.call(
                client,
                job,
                output=None if given["output"] == "-" else given["output"],
                on_failure=given["on_failure"],
                on_drift=given["on_drift"],
                errors=given["errors"],
                overwrite=given["overwrite"],
                on_reply=show_line if job.each else _show_reply,
                on_skip=running.skip_reporter(),
            )
        except api.CallFailed as error:
            _show_counts(job, error.summary)
            raise
        _show_counts(job, summary)


def _children(given: running.Given) -> api.Children | None:
    if not given["children"]:
        if given["join"] or given["nest"]:
            raise InputError("--join and --nest need --children.")
        return None
    if not given["join"]:
        raise InputError("--children needs --join, such as --join order_id=id.")
    key, _, parent_key = given["join"].partition("=")
    into = given["nest"] or Path(given["children"]).stem
    return api.Children(
        given["children"], key=key, parent_key=parent_key or key, into=into
    )


def _show_counts(job: api.Job, summary: api.Summary) -> None:
    if job.each:
        noun = "reply" if summary.rows == 1 else "replies"
        running.show_counts(summary, f"{summary.rows:,} {noun}")


def _show_reply(reply: api.Reply) -> None:
    response = reply.response
    running.note(f"{response.status}{f', saved as {reply.file}' if reply.file else ''}")
    if not sys.stdout.isatty():
        write_stdout(response.content)
    elif response.content:
        text = response.content.decode(errors="backslashreplace")
        click.echo(printable(text.replace("\r\n", "\n").expandtabs()))


def _show_line(tooling: Tooling, reply: api.Reply) -> None:
    line = {"line": reply.line, "input": reply.input, "status": reply.response.status}
    if reply.file:
        line["file"] = str(reply.file)
    elif isinstance(body := body_of(tooling, reply.response), bytes):
        line["body_base64"] = base64.b64encode(body).decode()
    else:
        line["body"] = body
    write_stdout(values.line_of(line))
