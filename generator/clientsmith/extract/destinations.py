"""Opening the place that a run writes to: the output itself, its draft, or stdout."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from clientsmith.diagnostics import InputError
from clientsmith.extract.outputs import STDOUT
from clientsmith.extract.outputs.base import ERRORS, Output, Sink
from clientsmith.extract.outputs.staging import Stage
from clientsmith.extract.outputs.stdout import Stdout
from clientsmith.extract.reporting import log
from clientsmith.extract.shapes import Shape
from clientsmith.extract.subjects import Plan


def open_sink(
    plan: Plan, shape: Shape, resume: bool, overwrite: bool
) -> AbstractContextManager[Sink]:
    """Provide the sink for rows of `shape`. A draft changes over if nothing is raised."""
    errors = plan.output.errors
    if errors:
        errors.parent.mkdir(parents=True, exist_ok=True)
    if plan.output.path != STDOUT:
        return _open_output(plan, shape, resume, overwrite)
    if errors and errors.exists() and not overwrite:
        raise InputError(f"{errors} exists. Pass --overwrite to replace it.")
    return nullcontext(Stdout(errors))


@contextmanager
def _open_output(
    plan: Plan, shape: Shape, resume: bool, overwrite: bool
) -> Iterator[Output]:
    output, stage = plan.output, Stage(plan.output)
    with output.lock():
        has_changed_over = stage.carry_forward()
        if plan.resumes == "draft" and not has_changed_over:
            _check_errors_file(plan, stage, overwrite)
        elif overwrite and not plan.resumes:
            stage.prepare(plan.digest)
        else:
            if not plan.resumes and stage.find_run():
                raise InputError(
                    f"A run that was to replace {output.path} has stopped. Pass --resume"
                    " to go on with it, or --overwrite to start again."
                )
            _start(output, plan, shape, resume)
            if not stage.find_run():
                stage.clear()
            _tell_if_finished(output, plan)
            yield output
            return
        with _drafting(stage, plan, shape):
            yield stage.draft
        stage.change_over()


@contextmanager
def _drafting(stage: Stage, plan: Plan, shape: Shape) -> Iterator[None]:
    """Open the draft. After a failure it is kept, unless `--resume` has no need of it."""
    may_start = False
    try:
        with stage.draft.connected():
            _start(stage.draft, plan, shape, resume=bool(plan.resumes))
            plan.output.check_replaceable(stage.draft.state)
            _tell_if_finished(stage.draft, plan)
            may_start = True
            yield
    except Exception:
        # Even an empty draft keeps --resume from taking the old run for this one.
        if may_start and plan.output.path.exists():
            log.info("%s is left as it was until the run succeeds.", plan.output.path)
        elif not (stage.draft.has_begun or plan.resumes):
            stage.clear()
        raise


def _start(output: Output, plan: Plan, shape: Shape, resume: bool) -> None:
    if resume and output.errors:
        output.admit_errors(plan.digest_without_errors, plan.digest)
    output.open(plan.digest, plan.style_data, resume)
    output.declare(shape)


def _tell_if_finished(output: Output, plan: Plan) -> None:
    if output.state.is_done:
        log.info(
            "The run that wrote %s had finished, so nothing was fetched;"
            " --overwrite reads the rows again.",
            plan.output.path,
        )


def _check_errors_file(plan: Plan, stage: Stage, overwrite: bool) -> None:
    """Refuse a file of errors that a resumed draft adds, and has no leave to replace."""
    output, state = plan.output, stage.find_run()
    was_given_leave = stage.is_meant_for(plan.digest)
    may_replace = overwrite or was_given_leave or (state and ERRORS in state.files)
    if output.errors and output.errors.exists() and not may_replace:
        raise InputError(f"{output.errors} exists. Choose another for --errors.")
