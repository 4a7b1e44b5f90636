"""clientsmith extract"""

import errno
import gc
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from clientsmith import extract as api
from clientsmith.cli import running
from clientsmith.diagnostics import counted
from clientsmith.extract.outputs import STDOUT
from clientsmith.extract.reporting import WHEN_THERE_IS_ROOM

_EXAMPLE = "'{style: cursor, param: after, cursor: meta.next, items: data}'"
_PASSED_ON = (
    *("limit", "table", "prefix", "add_status", "add_headers", "typed", "exact"),
    *("on_failure", "on_drift", "errors", "resume", "overwrite"),
)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def _style(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None or text.strip().lower() in ("none", "false"):
        return None if text is None else False
    import yaml  # Most runs have no use for it, and it is slow to import.

    try:
        data = yaml.safe_load(text)
    except yaml.YAMLError:
        data = None
    if not isinstance(data, dict | str):
        raise click.BadParameter(f"write auto, none, or a style such as {_EXAMPLE}")
    return {"style": data} if isinstance(data, str) else data


@click.command()
@running.shared_options
@click.option(
    "--to",
    required=True,
    type=running.FILE,
    help="A .jsonl, .jsonl.gz, .csv, .sqlite or .parquet file, or - for stdout.",
)
@click.option("--limit", type=click.IntRange(1), help="Stop at this many rows.")
@click.option("--resume", is_flag=True, help="Continue a run that was stopped.")
@running.prefetch_option
@click.option(
    "--pagination",
    metavar="STYLE",
    callback=_style,
    help=f"auto, to detect it from the first response; none; or a style such as {_EXAMPLE}.",
)
@click.option(
    "--items",
    metavar="PATH",
    help="Where the rows are in a response, such as data, 'edges.*.node' or 'by_id.*'.",
)
@click.option("--table", metavar="NAME", help="The name of the main table.")
@click.option("--prefix", default="", help="A prefix for the name of each table.")
@click.option(
    "--typed", is_flag=True, help="Real dates, times and decimals in Parquet."
)
@click.option("--exact", is_flag=True, help="CSV without apostrophes for spreadsheets.")
@click.option(
    "--add-status", is_flag=True, help="Add the response's status to each row."
)
@click.option(
    "--add-header",
    "add_headers",
    multiple=True,
    metavar="NAME",
    help="Add this response header to each row.",
)
def extract(**given: Any) -> None:
    """Export all rows of an operation to files or SQLite.

    Give a generated client and an operation, such as pets.list_pets or
    "GET /pets"; or, without a spec, a method and a URL.
    """
    paging = {name: given[name] for name in ("pagination", "items", "prefetch")}
    job = running.job_from(given, **paging)
    is_stdout = given["to"] == STDOUT
    with running.connected(given) as client, _sparing_the_collector():
        if given["dry_run"]:
            running.show_requests(client, job, paged=True)
            return
        try:
            with _progress_bar(given["limit"], is_stdout) as advance:
                summary = api.extract(
                    client,
                    job,
                    given["to"],
                    on_progress=advance,
                    on_skip=running.skip_reporter(),
                    **{name: given[name] for name in _PASSED_ON},
                )
        except api.CallFailed as error:
            _show_counts(error.summary)
            if error.summary.rows and not is_stdout:
                running.note("The rows so far are kept; --resume goes on from there.")
            raise
        except OSError as error:
            if error.errno in _NO_ROOM and not is_stdout:
                running.note(WHEN_THERE_IS_ROOM)
            raise
    _show_counts(summary)
    if summary.has_more:
        advice = "" if is_stdout else "; --resume goes on from there"
        running.note(f"Stopped at --limit, and more remain{advice}.")


@contextmanager
def _sparing_the_collector() -> Iterator[None]:
    """Keep the collector from scanning all that is imported again every few pages.

    Collecting less often would save more, but large responses would pile up in cycles.
    """
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _show_counts(summary: api.Summary) -> None:
    if len(summary.tables) > 1 and summary.rows:
        for name, rows in summary.tables.items():
            if rows:
                running.note(f"{name}: {counted(rows, 'row')}")
    running.show_counts(summary, counted(summary.rows, "row"))


@contextmanager
def _progress_bar(
    limit: int | None, is_stdout: bool
) -> Iterator[Callable[[api.Summary], None] | None]:
    # Rows on stdout, or what a pipe makes of them, would share the bar's terminal.
    if is_stdout or not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.BarColumn(),
        "{task.completed:,} rows",
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    task = bar.add_task("", total=limit)

    def advance(summary: api.Summary) -> None:
        bar.start()  # not before the first page: a login may need the terminal
        total = min(filter(None, (limit, summary.expected)), default=None)
        bar.update(task, completed=summary.rows, total=total)

    try:
        yield advance
    finally:
        bar.stop()
