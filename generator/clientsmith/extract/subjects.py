"""What a run is of: its style, its table, and the digest that a resumed run must match."""

import hashlib
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.outputs.base import Output, other_run_error
from clientsmith.extract.outputs.staging import Stage
from clientsmith.extract.reporting import log
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import State
from clientsmith.extract.styles import (
    style_data,
    style_identity,
    style_of,
    styles_to_resume,
)
from clientsmith.extract.tasks import Tasks
from clientsmith.files import relative_path
from clientsmith.names import singular, snake
from clientsmith_runtime.base.masking import SECRET_NAME
from clientsmith_runtime.schema.json_data import to_json_data

_LOOKUP = re.compile(r"(find|search|list|get|query|filter)(_all)?($|_by_)|by_|all$")


class Plan(NamedTuple):
    """Which run is to be made: a new one, or the rest of one that has stopped."""

    style: Any
    style_data: Any
    output: Output
    digest: str
    digest_without_errors: str
    resumes: Literal["output", "draft"] | None
    """Where the stopped run is. A draft replaces the output when it is complete."""


@dataclass(frozen=True)
class Subject:
    """A job, with the options that decide what its output holds."""

    tasks: Tasks
    path: Path
    output_class: type[Output]
    errors: Path | None
    table: str | None
    prefix: str
    add_status: bool
    add_headers: Sequence[str]
    flags: Sequence[str]
    """The flags that change how values are written, such as "typed"."""

    def plan(self, resume: bool, overwrite: bool, limit: int | None) -> Plan:
        """Return the plan for a stopped run of this job, or else for a new one."""
        style = style_of(self.tasks)
        place = style.items if style else self.tasks.job.items or "$"
        names = self._table_names(self.tasks.operation.result.rows_at(place))
        outputs = [self._output(name) for name in names]
        for output in outputs if resume else ():
            stage, fresh = Stage(output), self._plan(style, output, "draft")
            draft, state = stage.find_run(), output.find_run()
            digests = fresh.digest, fresh.digest_without_errors
            if not draft and any(map(stage.is_meant_for, digests)):
                return fresh
            if draft and (plan := self._plan_to_resume(draft, output, "draft")):
                return plan
            if state and (plan := self._plan_to_resume(state, output, "output")):
                # With both flags, the same command reads new rows each time that it ends.
                has_ended = state.is_done or (limit and state.rows >= limit)
                if not (overwrite and has_ended):
                    return plan
            if (other := draft or state) and output is outputs[0] and not overwrite:
                raise other_run_error(self.path, self._advice(other))
            if draft and output is outputs[0]:
                log.info(
                    "The stopped run had other arguments, so this one starts afresh."
                )
        return self._plan(style, outputs[0], None)

    def _plan(
        self,
        style: Any,
        output: Output,
        resumes: Literal["output", "draft"] | None,
        names: Mapping[str, str] | None = None,
    ) -> Plan:
        digests = self._digests(style, output.table, names or {})
        return Plan(style, style_data(style), output, *digests, resumes)

    def _plan_to_resume(
        self, state: State, output: Output, place: Literal["output", "draft"]
    ) -> Plan | None:
        for style in styles_to_resume(self.tasks, state.style):
            for names in ({}, *self.tasks.operation.earlier_names):
                if state.subject in self._digests(style, output.table, names):
                    return self._plan(style, output, place, names)
        return None

    def _digests(
        self, style: Any, table: str, names: Mapping[str, str]
    ) -> tuple[str, str]:
        """Return the digest of a run, and that of the same run without `errors`.

        `names` has what the arguments were called when the run began, if not as today.
        """
        folder = self.path.parent
        errors = self.errors and relative_path(self.errors, folder)
        identity = [_identity(self.tasks, names), style_identity(style)]
        # These count only where they are used, since stored digests lack them.
        identity += filter(
            None, [_without_secrets(self.tasks.undeclared_query), list(self.flags)]
        )
        # A parameter's name chooses the record's field, and names a column of the output.
        # So a run cannot go on across a rename of one that records fill.
        if self.tasks.renamed_bindings:
            identity.append({"renamed": self.tasks.renamed_bindings})
        # The same `--param` must not resume a run in which it meant another parameter.
        if not names and (passed_on := _passed_on(self.tasks)):
            identity.append({"passed_on": passed_on})
        options = [table, self.add_status, list(self.add_headers)]
        return (
            values.digest([*identity, [*options, errors]]),
            values.digest([*identity, [*options, None]]),
        )

    def _advice(self, state: State) -> str:
        beside = " To put this extract beside that one, name it with --table."
        advice = beside * self.output_class.holds_tables + self._advice_on_style(state)
        if renamed := ", ".join(self.tasks.renamed_bindings):
            advice += (
                f" The records fill {renamed}, which had another name in an earlier version"
                " of the client. A run that began with that version needs it to finish."
            )
        return advice

    def _advice_on_style(self, state: State) -> str:
        if state.style is None:
            return (
                " If the operation paged in another style when the run began, give that"
                " one with --pagination. The clientsmith.json of that time has it."
            )
        if self.tasks.job.pagination is None:
            return ""
        style = shlex.quote(values.dumps(state.style)) if state.style else "none"
        return f" The run began with --pagination {style}."

    def _table_names(self, row: Shape) -> list[str]:
        """Return the main table's name, then any that another style would give it."""
        if self.table or not self.output_class.holds_tables:
            return [self.table or self.path.stem]
        return _names_from_path(self.tasks.operation.path, row)

    def _output(self, table: str) -> Output:
        name, output_class = self.prefix + table, self.output_class
        if not name.isprintable() or (
            not output_class.holds_tables and re.search(r"[/\\:]", name)
        ):
            raise InputError(f"{name!r} cannot be the name of a table in {self.path}.")
        return output_class(self.path, name, self.errors)


def _names_from_path(path: str, row: Shape) -> list[str]:
    """Return the path's last word, or for a path such as /pets/search, its noun.

    For /pet/search there are both, and the noun comes first if the rows are pets.
    """
    path = re.sub(r"^\w+://[^/]*|\.\w+$", "", path)
    parts = [re.sub(r"\{[^{}]*\}", "", part) for part in path.split("/")]
    words = [snake(part) if re.search(r"[^\W\d]", part) else "" for part in parts]
    while words and not words[-1]:
        words.pop()
    noun, last = ["", "", *(words or ["items"])][-2:]
    if not (noun and _LOOKUP.match(last)):
        return [last]
    if singular(noun):
        return [noun]
    plurals = (f"{noun[:-1]}ies", f"{noun}s", f"{noun}es")
    plural = next((each for each in plurals if singular(each) == noun), noun)
    is_noun = noun in (snake(model.__name__) for model in row.models)
    return [plural, last] if is_noun else [last, plural]


def job_identity(tasks: Tasks) -> Any:
    """Return all that decides a job's rows, apart from its style."""
    return [_identity(tasks, {}), _without_secrets(tasks.undeclared_query)]


def _identity(tasks: Tasks, names: Mapping[str, str]) -> Any:
    """Return the inputs that decide the rows, which a resumed run must repeat.

    Secrets are left out, because they may be rotated between two runs.
    """
    job, each = tasks.job, tasks.job.each
    given = {**tasks.operation.client_arguments, **tasks.fixed_arguments}
    arguments = {
        names.get(name, name): _fingerprint(to_json_data(value))
        for name, value in given.items()
    }
    headers = {name.lower(): value for name, value in job.headers.items()}
    return [
        tasks.operation.identity,
        tasks.client.base_url.partition("?")[0].rstrip("/"),
        [_without_secrets(arguments), _without_secrets(headers)],
        job.items,
        tasks.records and tasks.records.digest,
        each and [dict(each.fields), each.makes_bodies, each.template, each.batch],
        each and [each.batch_into, each.children and each.children.into],
        each and each.children and [each.children.key, each.children.parent_key],
        # This counts only where it is used, since stored digests lack it.
        *["wait"] * job.wait,
    ]


def _passed_on(tasks: Tasks) -> list[str]:
    """Return the names of the given arguments that other parameters once had."""
    pairs = (pair for names in tasks.operation.earlier_names for pair in names.items())
    return sorted(
        {old for new, old in pairs if old != new} & set(tasks.fixed_arguments)
    )


def _without_secrets(named: Mapping[str, Any]) -> dict[str, Any]:
    return {name: v for name, v in named.items() if not SECRET_NAME.search(name)}


def _fingerprint(value: Any) -> Any:
    """Return the hash of a file's content, or any other value unchanged."""
    if not isinstance(value, Path):
        return value
    with value.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
