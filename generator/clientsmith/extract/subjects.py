"""What a run is of: its style, its table, and the digest that a resumed run must match."""

import hashlib
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.outputs import format_of
from clientsmith.extract.outputs.base import Output, other_run_error
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import State
from clientsmith.extract.styles import style_identity, style_of, styles_to_resume
from clientsmith.extract.tasks import Tasks
from clientsmith.files import relative_path
from clientsmith.names import singular, snake
from clientsmith_runtime.base.masking import SECRET_NAME
from clientsmith_runtime.schema.json_data import to_json_data

_LOOKUP = re.compile(r"(find|search|list|get|query|filter)(_all)?($|_by_)|by_|all$")


@dataclass(frozen=True)
class Subject:
    """A job, with the options that decide what its output holds."""

    tasks: Tasks
    path: Path
    errors: Path | None
    table: str | None
    prefix: str
    add_status: bool
    add_headers: Sequence[str]

    def choose(self, resume: bool) -> tuple[Any, Output]:
        """Return the style and the output: a stopped run's, or else a new run's."""
        style = style_of(self.tasks)
        place = style.items if style else self.tasks.job.items or "$"
        names = self._table_names(self.tasks.operation.result.rows_at(place))
        outputs = [self._output(name) for name in names]
        for output in outputs if resume else ():
            if state := output.find_run():
                for each in styles_to_resume(self.tasks, state.style):
                    if state.subject in self.digests(each, output.table):
                        return each, output
                if output is outputs[0]:
                    raise other_run_error(self.path, self._advice(state))
        return style, outputs[0]

    def digests(self, style: Any, table: str) -> tuple[str, str]:
        """Return the digest of a run, and that of the same run without `errors`."""
        folder = self.path.parent
        errors = self.errors and relative_path(self.errors, folder)
        identity = [_identity(self.tasks), style_identity(style)]
        options = [table, self.add_status, list(self.add_headers)]
        return (
            values.digest([*identity, [*options, errors]]),
            values.digest([*identity, [*options, None]]),
        )

    def _advice(self, state: State) -> str:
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
        if self.table or not format_of(self.path).holds_tables:
            return [self.table or self.path.stem]
        return _names_from_path(self.tasks.operation.path, row)

    def _output(self, table: str) -> Output:
        name, output_class = self.prefix + table, format_of(self.path)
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


def _identity(tasks: Tasks) -> Any:
    """Return the inputs that decide the rows, which a resumed run must repeat.

    Secrets are left out, because they may be rotated between two runs.
    """
    job, each = tasks.job, tasks.job.each
    arguments = {
        name: _fingerprint(to_json_data(value))
        for name, value in tasks.fixed_arguments.items()
    }
    headers = {name.lower(): value for name, value in job.headers.items()}
    return [
        tasks.operation.identity,
        tasks.client.base_url.partition("?")[0].rstrip("/"),
        [
            {
                name: value
                for name, value in part.items()
                if not SECRET_NAME.search(name)
            }
            for part in (arguments, headers)
        ],
        job.items,
        tasks.records and tasks.records.digest,
        each and [dict(each.fields), each.makes_bodies, each.template, each.batch],
        each and [each.batch_into, each.children and each.children.into],
        each and each.children and [each.children.key, each.children.parent_key],
    ]


def _fingerprint(value: Any) -> Any:
    """Return the hash of a file's content, or any other value unchanged."""
    if not isinstance(value, Path):
        return value
    with value.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
