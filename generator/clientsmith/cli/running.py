"""What `call`, `extract` and `sync` share: their options, their client and their reports."""

import logging
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from clientsmith.cli.options import Command, header
from clientsmith.cli.terminal import printable
from clientsmith.diagnostics import InputError, counted
from clientsmith.extract import (
    CallFailed,
    Children,
    Each,
    Failure,
    Job,
    Summary,
    connect,
    preview,
)
from clientsmith.extract.bodies import read_json
from clientsmith.extract.clients import (
    facts_of,
    runtime_of,
)
from clientsmith.extract.reporting import log

Given = dict[str, Any]
FILE = click.Path(dir_okay=False, path_type=Path)
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY")
_SKIPS_SHOWN = 10
_CLIENT_OPTION = re.compile(r"\b(trusted_origins|max_reply_size|max_redirects)\b")
_NEED_EACH = ("fields", "concurrency", "as_body", "template", "batch", "children")


def _pairs(
    context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, Any]:
    """A name that is repeated has a list."""
    found: dict[str, list[str]] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not (name.strip() and equals):
            raise click.BadParameter(f"write it as {option.metavar}")
        found.setdefault(name.strip(), []).append(value)
    return {name: each if each[1:] else each[0] for name, each in found.items()}


prefetch_option = click.option(
    "--prefetch",
    type=int,
    default=0,
    metavar="PAGES",
    help="Request up to this many pages before they are needed, such as 8.",
)
client_option = click.option(
    "--client",
    "factory",
    metavar="MODULE:FUNCTION",
    help="A function that returns a configured client.",
)
_OPTIONS: list[Callable[[Command], Command]] = [
    click.argument("target", metavar="DIR|METHOD"),
    click.argument("operation", metavar="OPERATION|URL"),
    click.option(
        "--base-url", metavar="URL", help="The server, in place of the spec's."
    ),
    click.option(
        "--param",
        "params",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_pairs,
        help="A parameter, by its Python or wire name. Repeat it for a list.",
    ),
    click.option(
        "--query",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_pairs,
        help="A query parameter for every request, even if the spec lacks it.",
    ),
    header("A header for every request. Credentials come from the environment."),
    click.option(
        "--body", metavar="TEXT|@FILE", help="The request's body; @- is stdin."
    ),
    client_option,
    click.option(
        "--rate-limit",
        "rates",
        multiple=True,
        metavar="RATE",
        help="A rate limit, such as 10/s.",
    ),
    click.option(
        "--retries", type=click.IntRange(0), help="The most retries for one request."
    ),
    click.option(
        "--timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="The timeout for connecting, and for each read.",
    ),
    click.option(
        "--wait",
        is_flag=True,
        help="Wait for the result of the long job that the call starts.",
    ),
    click.option(
        "--wait-timeout",
        type=click.FloatRange(0),
        metavar="SECONDS",
        help="The longest time to wait for a job. Implies --wait.",
    ),
    click.option("--dry-run", is_flag=True, help="Show the request, and send nothing."),
    click.option(
        "--each",
        metavar="FILE",
        help="Run once per record of JSON Lines, a JSON array or CSV.",
    ),
    click.option(
        "--field",
        "fields",
        multiple=True,
        metavar="PARAMETER=FIELD",
        callback=_pairs,
        help="Take a parameter from this field of the record, such as owner.login.",
    ),
    click.option(
        "--concurrency",
        type=click.IntRange(1),
        help="How many records to process at once. Default: 8.",
    ),
    click.option("--as-body", is_flag=True, help="Send each record as the body."),
    click.option(
        "--template",
        metavar="JSON|@FILE",
        help='The body, with "{{field}}" for a value of the record.',
    ),
    click.option(
        "--on-failure",
        type=click.Choice(["fail", "retry", "ignore"]),
        default="fail",
        help="Stop (the default), retry what is safe to repeat, or skip the call.",
    ),
    click.option(
        "--on-drift",
        type=click.Choice(["warn", "fail"]),
        default="warn",
        help="Warn (the default) or stop if a response does not match its schema.",
    ),
    click.option("--errors", type=FILE, help="Write the skipped calls to this file."),
    click.option(
        "--overwrite", is_flag=True, help="Replace existing output, on success."
    ),
]


def shared_options(command: Command) -> Command:
    """Add the options that `call` and `extract` both take."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def _content(text: str | None) -> bytes | Path | None:
    if text is None or not text.startswith("@"):
        return None if text is None else os.fsencode(text)
    if text == "@-":
        return sys.stdin.buffer.read()
    path = Path(text[1:])
    if not path.exists():
        raise InputError(f"There is no file {path}.")
    return path if path.is_file() else path.read_bytes()  # a pipe is read only once


def _each(given: Given, children: Children | None) -> Each | None:
    if given["each"] is None:
        for name in filter(given.get, _NEED_EACH):
            flag = name.replace("_", "-").replace("fields", "field")
            raise InputError(f"--{flag} needs --each.")
        return None
    if any(isinstance(place, list) for place in given["fields"].values()):
        raise InputError("--field names a parameter twice.")
    template = _content(given["template"])
    if isinstance(template, Path):
        template = template.read_bytes()
    return Each(
        given["each"],
        fields=given["fields"],
        concurrency=given["concurrency"] or Each.concurrency,
        as_body=given["as_body"],
        template=None if template is None else read_json(template, "--template"),
        batch=given.get("batch"),
        batch_into=given.get("batch_into"),
        children=children,
    )


def _is_url(given: Given) -> bool:
    target, has_host = given["target"], "://" in given["operation"].partition(" ")[0]
    if target.upper() in _METHODS:
        return has_host or not Path(target).is_dir()
    return has_host and target.isalpha() and target.isupper()  # such as PROPFIND


def job_from(given: Given, children: Children | None = None, **others: Any) -> Job:
    """Return the job that the command line's options describe."""
    files = [given["each"], given.get("children")]
    if files.count("-") + [given["body"], given["template"]].count("@-") > 1:
        raise InputError("Only one option can read stdin.")
    method = f"{given['target']} " if _is_url(given) else ""
    return Job(
        method + given["operation"],
        params=given["params"],
        query=given["query"],
        headers=given["headers"],
        body=_content(given["body"]),
        each=_each(given, children),
        wait=given["wait"] or given["wait_timeout"] is not None,
        wait_timeout=given["wait_timeout"],
        **others,
    )


def note(text: object) -> None:
    """Print a line to stderr, with control characters made harmless."""
    # With err=True, click would write past the stand-in that a progress display sets.
    click.echo(printable(str(text)), sys.stderr)


class _NoteHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note("warning: " * (record.levelno >= logging.WARNING) + record.getMessage())


@contextmanager
def showing_notes(log: logging.Logger) -> Iterator[None]:
    """Print what a logger is told to stderr, as plain lines."""
    handler, level, propagates = _NoteHandler(), log.level, log.propagate
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagates


@contextmanager
def connected(given: Given) -> Iterator[Any]:
    """The client. Inside, a warning is one plain line and a failed call is exit 1."""
    folder = None if _is_url(given) else given["target"]
    with (
        connect(folder, factory=given["factory"]) as client,
        warnings.catch_warnings(),
        showing_notes(log),
    ):
        runtime = runtime_of(client)
        warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
        warnings.simplefilter("default", UserWarning)
        try:
            yield client.with_options(**_client_options(given, client))
        except runtime.ConfigError as error:
            raise InputError(str(error)) from None
        except CallFailed as error:
            message = "\n".join([str(error), *_advise(error.failure, given, client)])
            raise click.ClickException(printable(message)) from None


def _advise(failure: Failure, given: Given, client: Any) -> Iterator[str]:
    """Yield what the command line offers against a failure."""
    facts = facts_of(client)
    if failure.layer == "auth" and not (given["factory"] or facts.credential_classes):
        yield f"The environment holds no credential, such as {facts.env_prefix}_TOKEN."
    if failure.layer == "status" and failure.status == 202:
        whole = "--items '$'" if "to" in given else "a call without --output"
        yield (
            "--wait follows the job to its result. For a read, --on-failure retry asks"
            " again, up to --retries times. If the"
            f" reply itself is wanted, {whole} gives it."
        )
    if "to" in given and (given["wait"] or given["wait_timeout"] is not None):
        yield "--resume asks for the same job again, and --overwrite alone starts a new one."
    if option := _CLIENT_OPTION.search(failure.error):
        yield f"To set {option[0]}, give a client of your own with --client."


def _client_options(given: Given, client: Any) -> Given:
    runtime = runtime_of(client)
    options = {n: given[n] for n in ("base_url", "timeout") if given[n] is not None}
    if given["rates"]:
        if facts_of(client).has_shared_quota:
            raise InputError(
                "--rate-limit would take this run out of the quota that --client shares"
                " through Redis. Change the rates there."
            )
        options["rate_limit"] = runtime.RateLimit(*given["rates"])
    if given["retries"] is not None:
        options["retry"] = runtime.Retry(given["retries"])
    return options


def show_requests(client: Any, job: Job, paged: bool = False) -> None:
    """Print the requests that a job would make, without sending them."""
    for number, text in enumerate(preview(client, job, paged=paged)):
        click.echo("\n" * (number > 0) + printable(text))


def skip_reporter() -> Callable[[Failure], None]:
    """Return a function that prints the first skips, and any that kept some rows."""
    shown = 0

    def report(failure: Failure) -> None:
        nonlocal shown
        shown += 1
        # One that has left a part of its rows is never passed over in silence.
        if shown <= _SKIPS_SHOWN or failure.rows_kept:
            note(f"skipped: {failure}")
        elif shown == _SKIPS_SHOWN + 1:
            note("skipped: more; --errors FILE keeps them all")

    return report


def show_counts(summary: Summary, done: str) -> None:
    """Print `done` and a run's numbers of requests, retries, skips and drifts."""
    retries = f"{summary.retries:,} {'retry' if summary.retries == 1 else 'retries'}"
    note(
        f"{done}, {counted(summary.requests, 'request')}, {retries},"
        f" {counted(summary.skips, 'skip')}, {counted(summary.drifts, 'drifted value')}"
    )
