"""Generate clients for many real specs, and report how well that went.

python -m tests.benchmarks.corpus SPECS [--list FILE | --sample N]
"""

import importlib
import json
import multiprocessing
import pkgutil
import random
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import black  # noqa: F401 (loaded once here, not in each forked process)
import click
import pydantic

from clientsmith import editions, pipeline, spec
from clientsmith.diagnostics import Diagnostics
from clientsmith.manifest import Manifest
from tests.benchmarks.untyped import survey

MOST_UNTYPED = 0.005
CLIENTS_PER_RUN = 25  # of mypy, whose start costs more than a small client does
METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
TOOLS = {
    "mypy": ["mypy", "--strict", "--config-file="],
    "black": ["black", "--check", "--fast", "--workers=1", "--no-cache"],
}


@dataclass
class Outcome:
    fault: str | None = None
    typed: int = 0
    untyped: tuple[str, ...] = ()


def declared_operations(path, document):
    """From the file as written where that is JSON, so that the loader is checked too."""
    found = {f"{method} {key}" for method, key, _, _ in document.operations()}
    if path.suffix == ".json":
        data = json.loads(path.read_bytes())
        for section in ("paths", "x-ms-paths"):
            for key, item in (data.get(section) or {}).items():
                if key.startswith("/"):
                    found |= {f"{m.upper()} {key}" for m in METHODS if m in item}
    return found


def load_everything(name):
    """Import every module of a client and build every model."""
    package = importlib.import_module(name)
    reraise = importlib.import_module
    for found in pkgutil.walk_packages(package.__path__, f"{name}.", reraise):
        for value in list(vars(importlib.import_module(found.name)).values()):
            is_model = isinstance(value, type) and issubclass(value, pydantic.BaseModel)
            if is_model and value.__module__ == found.name:
                value.model_rebuild()


def examine(path, out, edition):
    """Runs in a process of its own, which takes the imported client away with it."""
    try:
        job = pipeline.Job(
            spec=str(path), out=out, runtime="clientsmith_runtime", edition=edition
        )
        built = pipeline.build(job, Manifest())
        for name, text in built.files.items():
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (out / name).write_bytes(text.encode())
        document = spec.load(str(path), Diagnostics())
        written = {
            operation.key
            for operation in built.api.operations
            if (out / "api" / f"{operation.full_name.replace('.', '/')}.py").exists()
        }
        if missing := declared_operations(path, document) - written:
            return Outcome(f"{len(missing)} operations missing, as {min(missing)}")
        sys.path.insert(0, str(out.parent))
        sys.dont_write_bytecode = True
        warnings.simplefilter("error")
        load_everything(out.name)
        typed, untyped = survey(document, built.api)
        return Outcome(None, len(typed), tuple(sorted(untyped)))
    except Exception:
        return Outcome(traceback.format_exc(limit=-2)[-900:])


def complaints(tool, packages, folder):
    """The first thing that the tool says against each package."""
    command = [sys.executable, "-m", *TOOLS[tool], *packages]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    said, found = done.stdout + done.stderr, {}
    for line in said.splitlines():
        if named := re.search(r"\b(client_\d+)[/\\]", line):
            found.setdefault(named[1], line[:300])
    if done.returncode not in (0, 1) or (done.returncode and not found):
        return dict.fromkeys(packages, said[-300:])  # it checked none of them
    return found


def run(specs, names, tools, folder, verbose, edition):
    """Print each fault and the totals. True if all is well."""
    passed = dict.fromkeys(["whole", *tools], 0)
    typed = untyped = 0
    packages = [(f"client_{number}", name) for number, name in enumerate(names)]
    for start in range(0, len(packages), CLIENTS_PER_RUN):
        whole = {}
        for package, name in packages[start : start + CLIENTS_PER_RUN]:
            shutil.rmtree(folder / package, ignore_errors=True)
            with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
                outcome = pool.submit(
                    examine, specs / name, folder / package, edition
                ).result()
            if outcome.fault:
                click.echo(f"{name}: {outcome.fault}")
                continue
            whole[package] = name
            typed, untyped = typed + outcome.typed, untyped + len(outcome.untyped)
            for pointer in outcome.untyped if verbose else ():
                click.echo(f"{name}: Any at {pointer}")
        passed["whole"] += len(whole)
        for tool in tools if whole else ():
            found = complaints(tool, list(whole), folder)
            passed[tool] += len(whole) - len(found)
            for package, line in found.items():
                click.echo(f"{whole[package]}: {tool}: {line}")
    share = untyped / max(typed, 1)
    for check, count in passed.items():
        click.echo(f"{check}: {count} of {len(names)}")
    click.echo(f"left as Any: {untyped:,} of {typed:,} typed schemas ({share:.3%})")
    return set(passed.values()) == {len(names)} and share < MOST_UNTYPED


@click.command()
@click.argument("specs", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--list",
    "listing",
    type=click.File(encoding="utf-8-sig"),
    help="Paths under SPECS, one to a line.",
)
@click.option("--sample", type=click.IntRange(1), help="Take this many at random.")
@click.option("--seed", default=0, help="For --sample.")
@click.option("--max-kb", type=int, help="Leave out larger files.")
@click.option("--skip", multiple=True, type=click.Choice(list(TOOLS)))
@click.option("--keep", type=Path, help="Leave the clients and mypy's cache here.")
@click.option("--edition", default=editions.LATEST.number, show_default=True)
@click.option("--verbose", is_flag=True, help="List the schemas left as Any.")
def main(specs, listing, sample, seed, max_kb, skip, keep, verbose, edition):
    """Check a client for each JSON or YAML file under SPECS."""
    if listing:
        names = [line.strip() for line in listing if line.strip()]
    else:
        found = (p for p in specs.rglob("*") if p.suffix in (".json", ".yaml", ".yml"))
        names = sorted(p.relative_to(specs).as_posix() for p in found if p.is_file())
    if max_kb:
        names = [n for n in names if (specs / n).stat().st_size <= max_kb * 1000]
    if sample:
        names = random.Random(seed).sample(names, min(sample, len(names)))
    if not names:
        raise click.UsageError(f"there is no spec to check under {specs}")
    tools = [tool for tool in TOOLS if tool not in skip]
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).absolute()
        sys.exit(0 if run(specs, names, tools, folder, verbose, edition) else 1)


if __name__ == "__main__":
    main()
