"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from clientsmith import editions

Command = Callable[..., Any]


def _headers(
    context: click.Context, option: click.Parameter, lines: tuple[str, ...]
) -> dict[str, str]:
    headers = {}
    for line in lines:
        from clientsmith_runtime.base.headers import check_header

        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon:
            raise click.BadParameter("write it as 'Name: value'")
        check_header(name, value, click.BadParameter)
        headers[name] = value
    return headers


def header(purpose: str) -> Callable[[Command], Command]:
    """Return a repeatable `--header` option whose help is `purpose`."""
    return click.option(
        "--header",
        "headers",
        multiple=True,
        metavar="'NAME: VALUE'",
        callback=_headers,
        help=purpose,
    )


spec_header = header("A header for fetching a spec that is behind a login.")
allow_ref = click.option(
    "--allow-ref",
    "allow_refs",
    multiple=True,
    metavar="FOLDER_OR_URL",
    help="Let references reach this folder, or URLs that start so.",
)
edition = click.option(
    "--edition",
    type=click.IntRange(editions.FIRST.number, editions.LATEST.number),
    metavar="NUMBER",
    help="The edition of names and types; 2 is the latest. A client remembers its own.",
)
verbose = click.option("--verbose", "-v", is_flag=True, help="List every warning.")
_FILTERS = {
    "tag": "with this tag",
    "operation": "with this operationId, Python name, or method and path",
    "path": "whose path matches this glob",
}


def selection(command: Command) -> Command:
    """Overlays and filters, under the names that a Job has for them."""
    for verb, effect in (("exclude", "Drop"), ("include", "Keep")):
        for noun, which in reversed(_FILTERS.items()):
            command = click.option(
                f"--{verb}-{noun}",
                f"{verb}_{noun}s",
                multiple=True,
                metavar=noun.upper(),
                help=f"{effect} the operations {which}.",
            )(command)
    return click.option(
        "--overlay",
        "overlays",
        multiple=True,
        type=click.Path(dir_okay=False, path_type=Path),
        help="Correct the spec with this OpenAPI Overlay.",
    )(command)
