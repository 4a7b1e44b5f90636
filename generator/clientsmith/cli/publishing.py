"""The options of `generate` that describe a distribution."""

from typing import Any

import click

from clientsmith.cli.options import Command
from clientsmith.distribution import CHECKS, Distribution, check_url

_HELP = {
    "name": "The distribution's name, which the User-Agent has too.",
    "version": "Its version, which is also __version__.",
    "description": "Its description, in one line.",
    "license": "Its licence, as an SPDX expression such as MIT.",
}


def _text(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is not None:
        try:
            CHECKS[str(option.name).removeprefix("dist_")](text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
    return text


def _urls(
    context: click.Context, option: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    urls = {}
    for pair in pairs:
        label, equals, url = (part.strip() for part in pair.partition("="))
        if not equals or "://" in label:
            raise click.BadParameter(
                "write it as LABEL=URL, such as Source=https://..."
            )
        if label in urls:
            raise click.BadParameter(f"the label {label!r} is repeated")
        try:
            check_url(label, url)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None
        urls[label] = url
    return urls


def distribution_options(command: Command) -> Command:
    """Add an option for each field of a Distribution."""
    command = click.option(
        "--dist-url",
        "dist_urls",
        multiple=True,
        metavar="LABEL=URL",
        callback=_urls,
        help="A link for its page on the package index.",
    )(command)
    for key, purpose in reversed(_HELP.items()):
        command = click.option(f"--dist-{key}", callback=_text, help=purpose)(command)
    return command


def with_distribution(given: dict[str, Any]) -> dict[str, Any]:
    """Return the options as a Job takes them, with those of a distribution in one."""
    own = {k.removeprefix("dist_"): v for k, v in given.items() if k[:5] == "dist_"}
    others = {k: v for k, v in given.items() if k[:5] != "dist_"}
    for key in ("description", "license", "urls"):
        if own[key] and not given["pyproject"]:
            raise click.UsageError(f"--dist-{key.rstrip('s')} goes with --pyproject")
    return others | {"distribution": Distribution(**own) if any(own.values()) else None}
