"""clientsmith diff"""

from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import click

from clientsmith import manifest, pipeline, project
from clientsmith.cli import options
from clientsmith.cli.terminal import progress, show_warnings
from clientsmith.diagnostics import InputError
from clientsmith.diff import FORMATS, compare


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.argument("spec", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(FORMATS)),
    default="text",
    help="The report's form.",
)
@options.edition
@options.selection
@options.spec_header
@options.allow_ref
@options.verbose
def diff(
    folder: Path, spec: str | None, form: str, verbose: bool, **given: Any
) -> None:
    """Show what regenerating DIR from SPEC would change for callers.

    Writes nothing, and exits 1 if a change is breaking. For a client of
    ./clientsmith.yaml, its settings apply and SPEC may be left out.
    """
    previous = manifest.read(folder)
    if not previous.files:
        raise InputError(
            f"{folder}: not a generated client, as it has no {manifest.FILE_NAME}"
        )
    job = _job(folder, spec, given)
    with progress() as stage:
        built = pipeline.build(job, previous, stage)
        stage("Comparing")
        changes = compare(folder, previous, built.files, built.manifest)
    show_warnings(built.warnings, verbose)
    click.echo(FORMATS[form](changes))
    if any(change.is_breaking for change in changes):
        raise click.exceptions.Exit(1)


def _job(folder: Path, spec: str | None, given: dict[str, Any]) -> pipeline.Job:
    """The project's job for `folder`, if there is one, plus the command line's options."""
    job = project.job_for(folder)
    if job is None:
        if spec is None:
            raise click.UsageError(
                f"Give SPEC: {folder} is not a client of ./{project.FILE_NAME}."
            )
        return pipeline.Job(spec=spec, out=folder, **given)
    spec = job.spec if spec is None else spec
    # The project's headers are credentials for its own spec's host.
    is_same_origin = urlsplit(spec)[:2] == urlsplit(job.spec)[:2]
    headers = {**(job.headers if is_same_origin else {}), **given.pop("headers")}
    edition = given.pop("edition") or job.edition
    lists: dict[str, Any] = {k: [*getattr(job, k), *v] for k, v in given.items()}
    return replace(job, spec=spec, headers=headers, edition=edition, **lists)
