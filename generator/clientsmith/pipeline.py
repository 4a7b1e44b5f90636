"""A spec and its options to the text of a client. Nothing is written here."""

import gc
import keyword
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from clientsmith import ir, manifest, spec
from clientsmith.analyze import analyze
from clientsmith.diagnostics import Diagnostic, Diagnostics, InputError
from clientsmith.render import Target, render

Progress = Callable[[str], object]


@dataclass(frozen=True, kw_only=True)
class Job:
    """One client to make."""

    spec: str
    out: Path
    runtime: str | None = None
    strict: bool = False
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    allow_refs: Sequence[str] = ()

    @property
    def package(self) -> str:
        return self.out.absolute().name


@dataclass(frozen=True)
class Built:
    api: ir.Api
    files: dict[str, str]
    """By path in the package, without the manifest."""
    manifest: manifest.Manifest
    warnings: list[Diagnostic]


def build(job: Job, previous: manifest.Manifest, progress: Progress = len) -> Built:
    _check_names(job)
    with _no_garbage_collection():
        api, warnings = read_api(job, previous, progress)
        progress("Writing the code")
        files = render(api, Target(job.package, job.runtime))
        return Built(api, files, manifest.describe(api, files), warnings)


def read_api(
    job: Job, pins: manifest.Manifest, progress: Progress = len
) -> tuple[ir.Api, list[Diagnostic]]:
    diagnostics = Diagnostics()
    progress("Reading the spec")
    document = spec.load(
        job.spec,
        diagnostics,
        headers=job.headers,
        allow_refs=job.allow_refs,
        strict=job.strict,
    )
    progress("Naming operations and models")
    try:
        api = analyze(document, pins, diagnostics)
    except RecursionError:
        raise InputError(
            "the spec's schemas are nested, or refer to one another through arrays and"
            " allOf, more than about 100 levels deep"
        ) from None
    return api, [
        Diagnostic(d.flaw, document.origin(d.pointer), d.message) for d in diagnostics
    ]


def _check_names(job: Job) -> None:
    if not _is_name(job.package):
        raise InputError(
            f"{job.out}: the folder's name is the import name, so {job.package!r} will"
            " not do; use letters, digits and underscores"
        )
    if job.runtime is not None and not all(
        map(_is_name, job.runtime.lstrip(".").split("."))
    ):
        raise InputError(f"--runtime: {job.runtime!r} is not the name of a module")


def _is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """A large spec is millions of objects that all stay alive; scanning them is waste."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
