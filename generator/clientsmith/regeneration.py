"""Bringing a folder up to date, by way of its stamp where nothing has changed.

The stages take long to import, so only a folder that must be built imports them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from clientsmith import editions
from clientsmith.diagnostics import counted
from clientsmith.job import Job
from clientsmith.locking import FOLDER_LOCK, remove_abandoned
from clientsmith.stamp import Receipts, Report, Stamp

if TYPE_CHECKING:
    from clientsmith.output import Update

_NEWER_EDITION = (
    f"Edition {editions.LATEST.number} gives shorter names and typed dict bodies:"
    f" use --edition {editions.LATEST.number},"
    f" or `edition: {editions.LATEST.number}` in clientsmith.yaml."
)


@dataclass(frozen=True)
class Plan:
    """What a run has to write in one folder, and to tell its user."""

    folder: Path
    report: Report
    stamp: Stamp
    update: Update | None = None
    """None where there is nothing to do."""
    inputs: Mapping[str, str | None] | None = None
    """None where one is a URL, which only fetching it shows to be unchanged."""
    notes: Sequence[str] = ()
    """What the update changes in the edition and in paging. The stamp does not keep them."""
    advice: str = ""
    """A line for the user of a new client."""
    receipts: Receipts = field(default_factory=dict)

    def differences(self) -> list[tuple[str, Path]]:
        """Return each stale file, after a word for what is wrong with it."""
        return self.update.differences() if self.update else []

    def remember(self) -> None:
        """Record that the folder is now up to date."""
        if self.update:
            outputs = self.update.result()
            self.stamp.save(self.report, self.inputs, outputs, self.receipts)


@contextmanager
def ready_to_write(
    planners: Sequence[Callable[[], Plan]], tell: Callable[[str], object]
) -> Iterator[list[Plan]]:
    """Yield the planners' plans, with each folder that needs writing locked.

    Planning takes no lock, so a folder that is up to date need not be writable. A plan
    that another run has overtaken in the meantime is made again, under the lock.
    """
    plans = [make_plan() for make_plan in planners]
    writing = {
        index: plan.update
        for index, plan in enumerate(plans)
        if plan.update and plan.update.is_needed()
    }
    for index, plan in enumerate(plans):
        if index not in writing:
            remove_abandoned(plan.folder / FOLDER_LOCK)
            plan.remember()
            plans[index] = replace(plan, update=None)
    if not writing:
        yield plans
        return
    from clientsmith.output import locked

    with locked([plans[index].folder for index in writing], tell):
        for index, update in writing.items():
            if update.is_overtaken():
                tell(f"{plans[index].folder} has changed meanwhile; building it again")
                plans[index] = planners[index]()
        yield plans


def plan_client(job: Job, progress: Callable[[str], object]) -> Plan:
    """Return the plan for a job's client, building it unless its stamp is current."""
    stamp = Stamp(job.out, repr((job, job.module)), job.templates)
    if report := stamp.recall():
        return Plan(job.out, report, stamp)
    from clientsmith import manifest, output, pipeline

    previous = manifest.read(job.out)
    built = pipeline.build(job, previous, progress, stamp.receipts())
    from clientsmith.diff import move_notes, pagination_notes
    from clientsmith.render.first_call import first_call

    beside = {manifest.PYPROJECT: built.pyproject} if built.pyproject else {}
    update = output.Update(job.out, built.files | beside, built.manifest, previous)
    counts = [
        counted(len(built.api.operations), "operation"),
        counted(len(built.api.definitions), "model"),
        counted(len(built.warnings), "warning"),
    ]
    call = first_call(built.api, job.package if job.pyproject else job.module)
    report = Report(", ".join(counts), call, built.warnings)
    notes = move_notes(previous, built.manifest)
    notes += pagination_notes(previous, built.manifest)
    advice = ""
    if job.edition is None and not previous.files:
        advice = _NEWER_EDITION
    return Plan(
        job.out, report, stamp, update, built.inputs, notes, advice, built.receipts
    )


def plan_runtime(folder: Path) -> Plan:
    """The copy of the runtime that a project's clients share."""
    stamp = Stamp(folder, "the runtime", None)
    if report := stamp.recall():
        return Plan(folder, report, stamp)
    from clientsmith import files, manifest, output
    from clientsmith.render.package import runtime_files

    texts = runtime_files()
    digests = {name: files.digest(text.encode()) for name, text in texts.items()}
    new = manifest.Manifest(files=digests)
    update = output.Update(folder, texts, new, manifest.read(folder))
    return Plan(folder, Report("the shared runtime"), stamp, update, {})
