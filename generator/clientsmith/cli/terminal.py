"""What goes to stderr: progress and warnings."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import click

from clientsmith.diagnostics import Diagnostic, Flaw

SHOWN_PER_CODE = 3


def printable(text: str) -> str:
    """A spec's text must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


@contextmanager
def progress() -> Iterator[Callable[[str], object]]:
    """A line with the current stage, on a terminal only."""
    if not sys.stderr.isatty():
        yield len
        return
    from rich.console import Console
    from rich.live import Live

    # A spinner would need a thread, and a process with threads keeps to one core.
    console = Console(stderr=True, markup=False, highlight=False)
    with Live(console=console, auto_refresh=False, transient=True) as line:
        yield lambda stage: line.update(f"{stage}...", refresh=True)


def show_warnings(
    warnings: Sequence[Diagnostic], everything: bool, prefix: str = ""
) -> None:
    """Print warnings to stderr by code: the first few of each, or `everything`."""
    by_flaw: dict[Flaw, list[Diagnostic]] = {}
    for warning in warnings:
        by_flaw.setdefault(warning.flaw, []).append(warning)
    for flaw, found in by_flaw.items():
        click.secho(
            f"{prefix}warning [{flaw.code}] ({len(found)})", fg="yellow", err=True
        )
        shown = found if everything else found[:SHOWN_PER_CODE]
        for warning in shown:
            click.echo(printable(f"  {warning.pointer}: {warning.message}"), err=True)
        if len(shown) < len(found):
            click.echo(
                f"  and {len(found) - len(shown)} more; --verbose lists them", err=True
            )
        click.echo(f"  remedy: {flaw.remedy}", err=True)
