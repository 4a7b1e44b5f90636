"""clientsmith inspect"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from clientsmith import ir, manifest, pipeline, policies, project
from clientsmith.analyze.pagination import hint_line
from clientsmith.cli import options
from clientsmith.cli.terminal import printable, progress, show_warnings
from clientsmith_runtime.paging.style_data import style_data


@click.command()
@click.argument("spec")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, not tables.")
@options.edition
@options.selection
@options.spec_header
@options.allow_ref
@options.verbose
def inspect(as_json: bool, verbose: bool, **given: Any) -> None:
    """Show SPEC's operations, auth schemes and pagination, with the evidence.

    SPEC may also be the name of an API in ./clientsmith.yaml, with its settings.
    """
    job, pins = pipeline.Job(out=Path(), **given), manifest.Manifest()
    if own := project.job_named(given.pop("spec")):
        own = replace(own, edition=given.pop("edition") or own.edition)
        if any(given.values()):
            raise click.UsageError(
                f"{own.package} takes its settings from {project.FILE_NAME}"
            )
        job, pins = own, manifest.read(own.out)
    with progress() as stage:
        api, warnings = pipeline.read_api(job, pins, stage)
    show_warnings(warnings, verbose)
    schemes = [_scheme(name, api) for name in api.schemes]
    operations = [_operation(operation, api) for operation in api.operations]
    if as_json:
        facts = {
            "title": api.title,
            "version": api.version,
            "schemes": schemes,
            "operations": operations,
        }
        click.echo(json.dumps(facts, indent=2))
        return
    _table(
        ["Scheme", "Kind", "Details"],
        [[s["name"], s["kind"], s["details"]] for s in schemes],
    )
    rows = [
        [
            o["name"],
            o["operation"],
            " or ".join(map(" and ".join, o["security"])),
            _style(o["pagination"]),
            _explanation(o),
        ]
        for o in operations
    ]
    _table(["Call", "Request", "Auth", "Pagination", "Evidence"], rows)
    _table(
        ["Call", "Setting", "Value"],
        [
            [operation.full_name, key, json.dumps(policies.as_data(policy))]
            for operation in api.operations
            for key, policy in operation.policies.items()
        ],
    )


def _scheme(name: str, api: ir.Api) -> dict[str, Any]:
    scheme = api.schemes[name]
    places = [
        f"{place} {key}"
        for place in ("header", "query", "cookie")
        if (key := getattr(scheme, place))
    ]
    return {
        "name": name,
        "kind": scheme.kind,
        "details": ", ".join([*places, *scheme.flows]),
    }


def _operation(operation: ir.Operation, api: ir.Api) -> dict[str, Any]:
    security = api.security if operation.security is None else operation.security
    found, unpaged = operation.pagination, operation.unpaged
    return {
        "name": operation.full_name,
        "operation": operation.key,
        "security": [list(needs) for needs in security or () if needs],
        "pagination": style_data(found.style) if found else None,
        "evidence": found.evidence if found else None,
        "unsettled": (found.unsettled or None) if found else None,
        "reason": unpaged.reason if unpaged else None,
        "hint": style_data(unpaged.hint) if unpaged and unpaged.hint else None,
        **{key: policies.as_data(value) for key, value in operation.policies.items()},
    }


def _explanation(operation: dict[str, Any]) -> str:
    """Return the evidence for a style, or the reason why there is none."""
    if operation["reason"]:
        hint = operation["hint"]
        remedy = f". To page it all the same: {hint_line(hint)}" if hint else ""
        return f"no paginate: {operation['reason']}{remedy}"
    if operation["unsettled"]:
        later = f"The first response settles {operation['unsettled']}"
        return f"{operation['evidence']}. {later}"
    return str(operation["evidence"] or "")


def _style(data: dict[str, Any] | None) -> str:
    return (
        f"{data['style']}, items at {data['items']}"
        if data and "items" in data
        else data["style"] if data else ""
    )


def _table(headings: list[str], rows: list[list[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    if rows:
        table = Table(
            *(Column(text, overflow="fold") for text in headings), box=box.SIMPLE_HEAD
        )
        for row in rows:
            table.add_row(*map(printable, row))
        console = Console(markup=False, highlight=False, emoji=False)
        # In a pipe, each row stays on one line.
        console.width = console.width if console.is_terminal else 10_000
        with console.capture() as captured:
            console.print(table)
        click.echo("\n".join(line.rstrip() for line in captured.get().splitlines()))
