"""clientsmith generate"""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from clientsmith.cli import options
from clientsmith.cli.publishing import distribution_options, with_distribution
from clientsmith.cli.terminal import printable, progress, show_warnings
from clientsmith.diagnostics import InputError, counted
from clientsmith.job import PROJECT_RUNTIME, Job, is_taken
from clientsmith.regeneration import Plan, plan_client, plan_runtime, ready_to_write


@click.command()
@click.argument("sources", metavar="[SPEC | API...]", nargs=-1)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The package's folder. Its last part is the import name.",
)
@click.option(
    "--project",
    "project_file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The project file, if it is not ./clientsmith.yaml.",
)
@click.option("--check", is_flag=True, help="Write nothing; exit 1 if a file is stale.")
@click.option("--force", is_flag=True, help="Discard hand edits to generated files.")
@click.option(
    "--strict", is_flag=True, help="Validate in full, and fail on any warning."
)
@options.edition
@options.selection
@click.option(
    "--runtime",
    metavar="MODULE",
    help="Use this shared runtime, not a copy. Unlike a copy, clientsmith_runtime"
    " makes the client depend on the whole generator.",
)
@click.option(
    "--templates",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of templates that replace those of the same name.",
)
@click.option(
    "--pyproject", is_flag=True, help="Write a pyproject.toml beside the package."
)
@distribution_options
@options.spec_header
@options.allow_ref
@options.verbose
def generate(
    sources: tuple[str, ...],
    out: Path | None,
    project_file: Path | None,
    check: bool,
    force: bool,
    strict: bool,
    verbose: bool,
    **given: Any,
) -> None:
    """Write a client for SPEC, a path or URL of an OpenAPI or Swagger document.

    Without --out, write the clients of clientsmith.yaml: all, or the APIs named.
    """
    runtime = None
    if out is None:
        _refuse_client_options(given)
        jobs, runtime = _project_jobs(project_file, sources)
    elif len(sources) == 1 and not project_file:
        jobs = [Job(spec=sources[0], out=out, **with_distribution(given))]
    else:
        raise click.UsageError("--out goes with exactly one SPEC, and no --project")
    planners = [partial(plan_runtime, runtime)] if runtime else []
    for job in jobs:
        job = replace(job, strict=job.strict or strict)
        planners.append(partial(_planned, job, verbose, is_one_of_many=out is None))
    if check:
        _check([make_plan() for make_plan in planners])
    else:
        with ready_to_write(planners, _note) as plans:
            _write(plans, force, is_one_of_many=out is None)


def _note(text: str) -> None:
    click.echo(printable(f"note: {text}"), err=True)


def _refuse_client_options(given: dict[str, Any]) -> None:
    for option in generate.params:
        if given.get(str(option.name)):
            raise click.UsageError(
                f"{option.opts[0]} goes with SPEC and --out. A project's clients take"
                " their settings from clientsmith.yaml"
            )


def _project_jobs(
    file: Path | None, names: Sequence[str]
) -> tuple[list[Job], Path | None]:
    """The jobs, and the folder of the runtime that they share if it is a copy."""
    from clientsmith import project

    file = file or Path(project.FILE_NAME)
    if not file.exists():
        raise click.UsageError(
            f"there is no {file} here. Give a SPEC and --out DIR, or start a project"
            " with `clientsmith init SPEC`"
        )
    if not all(name.isidentifier() for name in names):
        raise click.UsageError(
            f"give a SPEC with --out DIR, or the APIs of {file} by name"
        )
    found = project.read(file)
    jobs = [found.job(name) for name in dict.fromkeys(names or found.names)]
    return jobs, (
        found.out / PROJECT_RUNTIME if found.runtime == PROJECT_RUNTIME else None
    )


def _planned(job: Job, verbose: bool, is_one_of_many: bool) -> Plan:
    prefix = f"{job.package}: " if is_one_of_many else ""
    try:
        with progress() as stage:
            plan = plan_client(job, lambda text: stage(prefix + text))
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None
    warnings = plan.report.warnings
    show_warnings(warnings, verbose, prefix)
    if is_taken(job.package) and not (job.out.parent / "__init__.py").exists():
        click.echo(
            f"note: a module named {job.package} exists, and one would hide the other."
            " Choose another name, or import the client from inside a package.",
            err=True,
        )
    if job.strict and warnings:
        found = counted(len(warnings), "warning")
        raise click.ClickException(
            f"{prefix}--strict allows no warning, and found {found}"
        )
    return plan


def _check(plans: Sequence[Plan]) -> None:
    stale = 0
    for plan in plans:
        differences = plan.differences()
        stale += len(differences)
        for state, path in differences:
            click.echo(printable(f"{state}: {path}"))
        if not differences:
            plan.remember()
            click.echo(_summary(plan))
    if stale:
        click.echo(
            f"{counted(stale, 'stale file')}; regenerate without --check", err=True
        )
        raise click.exceptions.Exit(1)


def _write(plans: Sequence[Plan], force: bool, is_one_of_many: bool) -> None:
    for plan in plans:
        if plan.update:
            plan.update.refuse_losses(force)
    for plan in plans:
        if plan.update:
            plan.update.apply()
        plan.remember()
        prefix = f"{plan.folder.name}: " if is_one_of_many else ""
        for note in plan.notes:
            click.echo(printable(f"{prefix}note: {note}"), err=True)
        if is_one_of_many:
            click.echo(_summary(plan) + (plan.advice and f"\n{prefix}{plan.advice}"))
        else:
            # As a comment, the advice leaves all that follows the summary fit to run.
            code = plan.report.first_call + (plan.advice and f"\n\n# {plan.advice}")
            call = textwrap.indent(code, "    ")
            click.echo(f"{_summary(plan)} A first call:\n\n{call}")


def _summary(plan: Plan) -> str:
    outcome = "Wrote {}" if plan.differences() else "{} is up to date"
    return printable(f"{outcome.format(plan.folder)}: {plan.report.summary}.")
