"""clientsmith generate"""

import textwrap
from pathlib import Path
from typing import Any

import click

from clientsmith import manifest, output, pipeline
from clientsmith.cli import options
from clientsmith.cli.terminal import counted, progress, show_warnings
from clientsmith.render.guide import first_call


@click.command()
@click.argument("spec")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The package's folder. Its last part is the import name.",
)
@click.option(
    "--runtime", metavar="MODULE", help="Use this shared runtime, not a copy."
)
@click.option(
    "--strict", is_flag=True, help="Validate in full, and fail on any warning."
)
@options.selection
@options.spec_header
@options.allow_ref
@options.verbose
def generate(verbose: bool, **given: Any) -> None:
    """Write a client for SPEC, a path or URL of an OpenAPI or Swagger document."""
    job = pipeline.Job(**given)
    previous = manifest.read(job.out)
    with progress() as stage:
        built = pipeline.build(job, previous, stage)
    show_warnings(built.warnings, verbose)
    warnings = counted(len(built.warnings), "warning")
    if job.strict and built.warnings:
        raise click.ClickException(f"--strict allows no warning, and found {warnings}")
    output.write(job.out, built.files, built.manifest, previous)
    operations = counted(len(built.api.operations), "operation")
    models = counted(len(built.api.definitions), "model")
    click.echo(f"Wrote {job.out}: {operations}, {models}, {warnings}. A first call:\n")
    click.echo(textwrap.indent(first_call(built.api, job.package), "    "))
