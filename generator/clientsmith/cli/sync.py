"""clientsmith sync"""

import gc
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import click

from clientsmith import project as projects
from clientsmith.cli import running
from clientsmith.cli.terminal import printable, progress
from clientsmith.diagnostics import counted
from clientsmith.extract import connect
from clientsmith.extract.reporting import sync_log
from clientsmith.project.appending import fit_to_file
from clientsmith.syncing import command
from clientsmith.syncing.messages import is_about_a_skip
from clientsmith.syncing.reports import StreamReport, SyncFailed, SyncReport
from clientsmith.syncing.selection import read_project

_COUNTS = ("added", "changed", "deleted", "rows", "requests")
_SECONDS_BETWEEN_LINES = 30


@click.command()
@click.argument("names", nargs=-1, metavar="[API[.STREAM]]...")
@click.option(
    "--to",
    metavar="FILE|URL",
    envvar="CLIENTSMITH_DESTINATION",
    show_envvar=True,
    help="A .sqlite or .duckdb file, or a postgresql:// URL.",
)
@click.option(
    "--schema", metavar="NAME", help="The tables' schema in DuckDB or PostgreSQL."
)
@click.option("--full", is_flag=True, help="Read everything, and delete what is gone.")
@click.option("--strict", is_flag=True, help="Exit 1 if a stream has a warning.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
@click.option("--discover", is_flag=True, help="Propose streams from an API's spec.")
@click.option(
    "--project",
    type=running.FILE,
    default=projects.FILE_NAME,
    help=f"The project file, in place of ./{projects.FILE_NAME}.",
)
@running.client_option
@click.option(
    "--rate-limit",
    multiple=True,
    metavar="RATE",
    help="A rate limit for each API, such as 10/s.",
)
@running.prefetch_option
@click.option("--dask", metavar="ADDRESS", help="Read on this Dask cluster.")
@click.option(
    "--redis",
    metavar="URL",
    envvar="CLIENTSMITH_REDIS_URL",
    show_envvar=True,
    help="Share each API's rate limit with other processes.",
)
def sync(
    names: tuple[str, ...],
    strict: bool,
    as_json: bool,
    discover: bool,
    factory: str | None,
    **options: Any,
) -> None:
    """Keep a database equal to the streams of clientsmith.yaml.

    The same command does the first load, each later increment, and the rest of a run
    that has stopped. Exit 1 means that a stream has failed.
    """
    if discover:
        _print_proposal(options["project"], names)
        return
    if not options["to"]:
        raise click.UsageError("Give --to, such as --to api.sqlite.")
    with (
        connect(factory=factory) if factory else nullcontext() as client,
        running.showing_notes(sync_log),
        _showing_progress() as show,
        _collecting_garbage_rarely(),
    ):
        try:
            report = command.sync(*names, client=client, on_progress=show, **options)
        except SyncFailed as error:
            report = error.report
        except KeyboardInterrupt:
            running.note(
                "\nEach table is as it was, or complete. The same command goes on."
            )
            raise
    click.echo(json.dumps(report.to_dict(), indent=2) if as_json else _tabulate(report))
    if not report.ok:
        advice = (
            "The failed streams' tables are as they were. The same command tries again."
        )
        raise click.ClickException(printable(f"{SyncFailed(report)}\n{advice}"))
    if strict:
        _fail_on_warnings(report)


def _fail_on_warnings(report: SyncReport) -> None:
    warned = [
        name
        for name, stream in report.streams.items()
        if not all(map(is_about_a_skip, stream.warnings))
    ]
    if warned:
        problem = f"--strict: there are warnings for {', '.join(warned)}."
        raise click.ClickException(printable(f"{problem} The rows have been written."))


@contextmanager
def _collecting_garbage_rarely() -> Iterator[None]:
    """Save the collector's scans of each page, which reference counting frees anyway."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _print_proposal(file: Path, names: tuple[str, ...]) -> None:
    from clientsmith.discovery import discover

    project = read_project(file)
    [name, *others] = names or project.names
    if others:
        raise click.UsageError(f"--discover takes one API, such as {project.names[0]}.")
    with progress() as stage:
        text = discover(project.job(name), stage)
    text = fit_to_file(text, file, name, _is_stdout(file))
    click.echo(text.rstrip("\n"))


def _is_stdout(file: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(os.fstat(sys.stdout.fileno()), file.stat())
    return False


def _tabulate(report: SyncReport) -> str:
    rows = [["Stream", *map(str.title, _COUNTS), "Status"]]
    for each in report.streams.values():
        remarks = [
            each.status,
            f"{counted(each.skipped, 'parent')} skipped" * bool(each.skipped),
            counted(len(each.warnings), "warning") * bool(each.warnings),
        ]
        counts = [f"{getattr(each, name):,}" for name in _COUNTS]
        rows.append([each.stream, *counts, ", ".join(filter(None, remarks))])
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, counts, widths), status])
        for name, *counts, status in rows
    )


def _describe(report: StreamReport) -> str:
    fetched, requests = counted(report.fetched, "row"), counted(
        report.requests, "request"
    )
    return f"{report.stream}: {report.status}, {fetched} in {requests}, {report.seconds:.0f} s"


@contextmanager
def _showing_progress() -> Iterator[Callable[[StreamReport], None]]:
    """Provide a function that keeps a line on a terminal, or adds some to a log."""
    running_now: dict[str, StreamReport] = {}
    told_at = time.monotonic()
    status: Any = None
    if sys.stderr.isatty():
        from rich.console import Console

        status = Console(stderr=True, markup=False, highlight=False).status("")

    def show(report: StreamReport) -> None:
        nonlocal told_at
        running_now[report.stream] = report
        if report.status != "running":
            running.note(_describe(running_now.pop(report.stream)))
        lines = "\n".join(map(_describe, running_now.values()))
        # The spinner waits for the first rows, because a login may need the terminal.
        if status and report.fetched:
            status.update(_plain(lines))
            status.start()
        elif (
            lines and not status and time.monotonic() > told_at + _SECONDS_BETWEEN_LINES
        ):
            told_at = time.monotonic()
            running.note(lines)

    try:
        yield show
    finally:
        if status:
            status.stop()


def _plain(text: str) -> Any:
    from rich.text import Text

    return Text(text)
