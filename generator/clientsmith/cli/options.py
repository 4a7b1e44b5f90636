"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from clientsmith_runtime.request import check_header

Command = Callable[..., Any]


def _headers(
    context: click.Context, option: click.Parameter, lines: tuple[str, ...]
) -> dict[str, str]:
    headers = {}
    for line in lines:
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon:
            raise click.BadParameter("write it as 'Name: value'")
        check_header(name, value, click.BadParameter)
        headers[name] = value
    return headers


def header(purpose: str) -> Callable[[Command], Command]:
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
verbose = click.option("--verbose", "-v", is_flag=True, help="List every warning.")
