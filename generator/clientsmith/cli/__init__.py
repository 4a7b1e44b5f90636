"""The command line. Exit 0 is success, 1 a finding, 2 bad input."""

from typing import Any

import click

from clientsmith.cli.generate import generate
from clientsmith.cli.terminal import printable
from clientsmith.diagnostics import InputError


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise _BadInput(printable(str(error))) from None


@click.group(cls=_Commands, commands=[generate])
@click.version_option(package_name="clientsmith")
def main() -> None:
    """Typed Python clients from OpenAPI documents."""
