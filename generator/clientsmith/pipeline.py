"""A spec and its options to the text of a client. Nothing is written here.

The later stages are imported late, so that a large spec can be loaded meanwhile.
"""

import gc
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from clientsmith import cores, ir, manifest, spec
from clientsmith.diagnostics import Diagnostic, Diagnostics, InputError
from clientsmith.files import digest, digest_at
from clientsmith.job import PROJECT_RUNTIME, is_module, is_name
from clientsmith.job import Job as Job
from clientsmith.stamp import Receipts

Progress = Callable[[str], object]
_BYTES_PER_OPERATION = 10_000

# A type checker reads both imports, and only one of them resolves.
_IMPORT_EITHER_WAY = """\
# mypy: disable-error-code="import-not-found, misc"
# pyright: reportMissingImports=false

if str(__package__).count(".") > 1:  # the project's folder is imported as a package
    from ...{module} import *  # noqa: F403
else:  # it is on sys.path
    from {module} import *  # noqa: F403
"""


@dataclass(frozen=True)
class Built:
    """A client in memory, with its manifest and the warnings about its spec."""

    api: ir.Api
    files: dict[str, str]
    """By path in the package, without the manifest."""
    manifest: manifest.Manifest
    warnings: list[Diagnostic]
    pyproject: str | None
    inputs: Mapping[str, str | None] | None
    """The digests of the spec's files and the overlays; None if any was a URL."""
    receipts: Receipts


def build(
    job: Job,
    previous: manifest.Manifest,
    progress: Progress = len,
    receipts: Receipts | None = None,
) -> Built:
    """Build a job's client in memory, keeping the names that `previous` pins.

    With the `receipts` of the last run, the files that they still fit are not rendered.
    """
    _check(job)
    with _no_garbage_collection():
        document, api, warnings = read_spec(job, previous, progress, will_render=True)
        from clientsmith import render

        progress("Writing the code")
        target = render.Target(
            job.package,
            job.runtime,
            job.templates,
            job.defaults,
            previous.earlier_styles(),
            distribution=job.distribution,
            is_wheel=job.pyproject or job.builds_in_place,
            module=job.module,
        )
        earlier = None if receipts is None else render.Earlier(job.out, receipts)
        files, receipts = render.render_package(api, target, earlier)
        inputs = document.inputs
        if own := _find_users_webhooks(job.out, previous):
            del files["webhooks.py"]
            inputs = inputs and {**inputs, str(own): digest_at(own)}
        if job.runtime == PROJECT_RUNTIME:
            files |= _reexports(files)
        if job.builds_in_place:
            files |= render.build_files(api, target)
        pyproject = render.pyproject_text(api, target) if job.pyproject else None
        ids = {
            f"{method} {path}": operation["operationId"]
            for method, path, operation, _ in document.operations()
            if operation.get("operationId")
        }
        described = replace(
            manifest.describe(api, ids, files),
            runtime=job.runtime,
            restored=document.is_restored,
            pyproject=pyproject and digest(pyproject.encode()),
        )
        described = manifest.keeping_earlier_styles(described, previous)
        described = manifest.keeping_earlier_arguments(described, previous)
        if job.filters:
            pins = previous.in_edition(job.edition)
            described = manifest.setting_aside(described, pins)
        return Built(api, files, described, warnings, pyproject, inputs, receipts)


def _find_users_webhooks(folder: Path, previous: manifest.Manifest) -> Path | None:
    """Return a module that a user has added to a client from before it had that name."""
    if not previous.files or "webhooks.py" in {*previous.files, *previous.unfinished}:
        return None
    places = folder / "webhooks.py", folder / "webhooks" / "__init__.py"
    return next(filter(Path.exists, places), None)


def read_api(
    job: Job, pins: manifest.Manifest, progress: Progress = len
) -> tuple[ir.Api, list[Diagnostic]]:
    """Return a job's API and the warnings about its spec, without rendering code."""
    with _no_garbage_collection():
        return read_spec(job, pins, progress)[1:]


def read_spec(
    job: Job, pins: manifest.Manifest, progress: Progress, will_render: bool = False
) -> tuple[spec.Document, ir.Api, list[Diagnostic]]:
    """Return a job's document, its API and the warnings about it."""
    progress("Reading the spec")
    if will_render and (size := _size_in_operations(job)) >= cores.FEWEST_ITEMS:
        document, diagnostics = _load_while_warming_up(job, pins, size)
    else:
        document, diagnostics = _load(job, pins)
    from clientsmith.analyze import analyze

    progress("Naming operations and models")
    try:
        api = analyze(document, pins, diagnostics, job)
    except RecursionError:
        raise InputError(
            "the spec's schemas are nested, or refer to one another through arrays and"
            " allOf, more than about 100 levels deep"
        ) from None
    warnings = [replace(d, pointer=document.origin(d.pointer)) for d in diagnostics]
    return document, api, warnings


def _load(job: Job, pins: manifest.Manifest) -> tuple[spec.Document, Diagnostics]:
    diagnostics = Diagnostics()
    document = spec.load(
        job.spec,
        diagnostics,
        headers=job.headers,
        allow_refs=job.allow_refs,
        overlays=job.overlays,
        strict=job.strict,
        # A client that was made from the spec as written keeps its arguments and types.
        may_restore=pins.restored or not pins.in_edition(job.edition).operations,
    )
    return document, diagnostics


def _load_while_warming_up(
    job: Job, pins: manifest.Manifest, size: int
) -> tuple[spec.Document, Diagnostics]:
    def load() -> tuple[spec.Document, Diagnostics] | str:
        try:
            return _load(job, pins)
        except InputError as error:
            # If the fork raised, the spec and any remote references would be read again.
            return str(error)

    with cores.meanwhile(load, size) as wait_for_load:
        from clientsmith import analyze, render  # noqa: F401

        render.warm_up()
        loaded = wait_for_load()
    if isinstance(loaded, str):
        raise InputError(loaded)
    return loaded


def _size_in_operations(job: Job) -> int:
    """Guess it from the file's size. A URL or a pipe, which is read only once, has none."""
    if not all(map(os.path.isfile, [Path(job.spec), *job.overlays])):
        return 0
    return os.path.getsize(job.spec) // _BYTES_PER_OPERATION


def _reexports(files: Iterable[str]) -> dict[str, str]:
    """A client's `_runtime` modules, for the copy that lies beside the client."""
    stems = {name: Path(name).stem for name in files if name.startswith("_runtime/")}
    return {
        name: _IMPORT_EITHER_WAY.format(
            module=f"{PROJECT_RUNTIME}.{stem}".removesuffix(".__init__")
        )
        for name, stem in stems.items()
    }


def _check(job: Job) -> None:
    if not is_name(job.package):
        raise InputError(
            f"{job.out}: the folder's name is the import name, so {job.package!r} will"
            " not do; use letters, digits and underscores"
        )
    for folder in job.out.parents:
        if folder.is_file():
            raise InputError(f"{job.out}: cannot be made, as {folder} is a file")
    if job.runtime is not None and not is_module(job.runtime):
        raise InputError(f"--runtime: {job.runtime!r} is not the name of a module")
    if job.templates and not job.templates.is_dir():
        raise InputError(f"{job.templates}: there is no such folder of templates")


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """A large spec is millions of objects that all stay alive; scanning them is waste."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            # Together these file it all as old, or enabling would scan it at once.
            gc.freeze()
            gc.unfreeze()
            gc.enable()
