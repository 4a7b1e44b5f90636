"""clientsmith init"""

import os
import re
from pathlib import Path

import click

from clientsmith import editions, files, manifest, project
from clientsmith.cli import options
from clientsmith.diagnostics import Diagnostics, InputError
from clientsmith.job import is_name
from clientsmith.project import starter
from clientsmith.spec import load


@click.command()
@click.argument("spec")
@click.option("--name", help="The client's import name. Default: from the title.")
@click.option(
    "--out", default="clients", show_default=True, help="The folder for the clients."
)
@options.edition
@options.spec_header
@options.allow_ref
def init(
    spec: str,
    name: str | None,
    out: str,
    edition: int | None,
    headers: dict[str, str],
    allow_refs: tuple[str, ...],
) -> None:
    """Write a first clientsmith.yaml, with SPEC as its one API."""
    if name is not None and not is_name(name):
        raise InputError(
            f"--name: {name!r} will not do; use letters, digits and underscores"
        )
    document = load(spec, Diagnostics(), headers=headers, allow_refs=allow_refs)
    name = name or starter.name_for(document.data["info"]["title"])
    edition = edition or _edition_for(Path(out, name))
    entry = starter.entry(name, spec, edition, headers, allow_refs)
    if os.path.lexists(project.FILE_NAME):
        raise InputError(
            f"{project.FILE_NAME} exists. Add this under `apis`:\n\n{entry}"
        )
    files.replace(Path(project.FILE_NAME), (starter.head(out) + entry).encode())
    variables = " and ".join(re.findall(r"\$\{(\w+)\}", entry))
    step = f"Set {variables}, then run" if variables else "Run"
    click.echo(
        f"Wrote {project.FILE_NAME}. {step} `clientsmith generate` for {out}/{name}."
    )


def _edition_for(folder: Path) -> int:
    """Return the latest edition, unless it would rename a client that is there already."""
    existing = manifest.read(folder)
    return existing.edition if existing.files else editions.LATEST.number
