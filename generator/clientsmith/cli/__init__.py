"""The command line. Exit 0 is success, 1 a finding, 2 bad input."""

import atexit
import gc
import importlib
from typing import Any

import click

from clientsmith.cli.terminal import printable
from clientsmith.diagnostics import InputError

# Each is the function of that name in the module of that name.
COMMANDS = ("generate", "init", "inspect", "diff", "call", "extract", "sync")


class _BadInput(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    """Imports only the command that runs: some of them are slow to import."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name}")
        command: click.Command = getattr(module, cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError, UnicodeEncodeError) as error:
            raise _BadInput(printable(str(error))) from None


@click.group(cls=_Commands)
@click.version_option(package_name="clientsmith")
def main() -> None:
    """Typed Python clients from OpenAPI documents."""
    atexit.register(gc.freeze)  # or Python scans a whole spec on its way out
