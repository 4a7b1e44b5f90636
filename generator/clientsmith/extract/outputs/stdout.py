"""JSON Lines on stdout, which has no state and so cannot be resumed."""

import sys
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import values
from clientsmith.extract.outcomes import Failure, failure_line
from clientsmith.extract.outputs.base import Added
from clientsmith.extract.outputs.text import with_added
from clientsmith.extract.reporting import write_stdout, writing_to
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import Position, State


class Stdout:
    """A `Sink` that passes each page on as it comes."""

    def __init__(self, errors: Path | None) -> None:
        if sys.stdout is None:
            raise InputError("--to - needs stdout, which is closed.")
        self.state, self.has_begun, self._errors = State(subject=""), False, errors
        self.counts: dict[str, int] = {}

    def declare(self, shape: Shape) -> None:
        """Do nothing, since rows stay nested."""

    def commit(
        self, rows: list[Any], added: Added, failures: list[Failure], position: Position
    ) -> None:
        """Print the rows, and add the failures to their file."""
        write_stdout(values.lines_of(with_added(rows, added)))
        if self._errors and (failures or not self.has_begun):
            mode = "ab" if self.has_begun else "wb"
            with writing_to(self._errors), self._errors.open(mode) as file:
                file.writelines(map(failure_line, failures))
        self.has_begun = True
        self.state.advance(position, len(rows), len(failures))

    def close(self, is_done: bool) -> None:
        """Record whether the rows are complete."""
        self.state.is_done = is_done
