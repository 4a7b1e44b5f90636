"""Output that a run can be killed in at any point, and resumed.

A file is claimed in the state before it is made, and its size is saved after its rows
are on disk. So whatever lies beyond the saved sizes is ours, and can be cut off.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import state as states
from clientsmith.extract.layout import Layout, Rows
from clientsmith.extract.outcomes import Failure, failure_line
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import Position, State
from clientsmith.extract.values import digest
from clientsmith.files import replacing
from clientsmith.locking import lock

ERRORS = "(errors)"
Added = dict[str, Any]


def exists_error(name: object) -> InputError:
    """Return the error for output that exists and may not be replaced."""
    return InputError(
        f"{name} exists. Pass --overwrite to replace it, or --resume to go on with the"
        " run that wrote it."
    )


def other_run_error(path: Path, advice: str = "") -> InputError:
    """Return the error for output whose run is not the one that was asked for."""
    return InputError(
        f"{path} is from a run with other arguments or input, so it cannot be resumed."
        f" Repeat those, or start again with --overwrite.{advice}"
    )


class Output:
    """The base of all formats, which commits rows together with the run's state."""

    holds_tables = False
    """Whether the tables are inside the path, and not files beside it."""
    is_typed = True
    state: State

    def __init__(self, path: Path, table: str, errors: Path | None) -> None:
        self.path, self.table, self._errors = path, table, errors
        self._state_path = path.with_name(f".{path.name}.state")
        self._earlier: State | None = None
        self.has_begun = self._may_replace = self._is_resuming = False

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other runs from writing this output, or raise InputError if one is."""
        part = digest(self.table.casefold())[:8] if self.holds_tables else "run"
        path = self.path.with_name(f".{self.path.name}.{part}.lock")
        with lock(path, self.path):
            yield

    def find_run(self) -> State | None:
        """Return the state of the run that can be resumed here. It needs no lock."""
        state = self._load()
        return state if state and self._existing(state) else None

    def admit_errors(self, old_subject: str, subject: str) -> None:
        """Let a resumed run add a file of errors, if it has skipped nothing so far."""
        state = self._load()
        if state and state.subject == old_subject and not state.skips:
            if self._file(ERRORS).exists():
                raise InputError(f"{self._errors} exists. Choose another for --errors.")
            state.subject = subject
            self._save(state)

    def open(self, subject: str, style: Any, resume: bool, overwrite: bool) -> None:
        """Load the state of the run to resume, or make that of a new run."""
        earlier = self._earlier = self._load()
        if resume and earlier and self._existing(earlier):
            if earlier.subject != subject:
                raise other_run_error(self.path)
            self.state, self.has_begun = replace(earlier, style=style), True
            self._restore()
            return
        self.state = State(subject, style)
        self._may_replace, self._is_resuming = overwrite, resume

    def declare(self, shape: Shape) -> None:
        """Lay out a new run's tables for rows of `shape`, and check that it may start.

        Nothing is replaced before the first commit, and until then this may be repeated.
        """
        if self.has_begun:
            return
        self.state.tables = []
        self._lay_out(shape)
        for name in self._existing(self.state) + (
            self._existing(self._earlier) if self._earlier else []
        ):
            if self._is_resuming:
                raise InputError(
                    f"{name} exists, but not the state of a run to resume. Pass"
                    " --overwrite to replace it."
                )
            if not self._may_replace:
                raise exists_error(name)

    def commit(
        self, rows: list[Any], added: Added, failures: list[Failure], position: Position
    ) -> None:
        """Write rows and failures to disk, and then save `position` as the progress."""
        if not self.has_begun:
            self._begin()
        tables = self._tabulate(rows, added)
        chunks = self._chunks(tables)
        if self._errors and (failures or not self._errors.exists()):
            chunks[ERRORS] = b"".join(map(failure_line, failures))
        self._claim()
        for name, chunk in chunks.items():
            with self._file(name).open("ab") as file:
                file.write(chunk)
                file.flush()
                os.fsync(file.fileno())
                self.state.files[name] = file.tell()
        self.state.position = position
        self.state.rows += len(rows)
        self.state.skips += len(failures)
        self._store(tables, failures)

    def close(self, is_done: bool) -> None:
        """Drop what was not committed, and leave complete files."""
        if not self.has_begun:
            return
        self.state = self._load_committed()
        self._restore()
        self.state.is_done |= is_done
        if self.state.phase != "closed" or is_done:
            self._close()

    @property
    def counts(self) -> dict[str, int]:
        """The number of rows in each table."""
        return {table["name"]: table["rows"] for table in self.state.tables}

    def _close(self) -> None:
        self.state.phase = "closing"
        self._save(self.state)
        self._finish()
        self.state.files = {name: self._size(name) for name in self.state.files}
        self.state.phase = "closed"
        self._save(self.state)

    def _restore(self) -> None:
        """Cut the files back to their committed sizes, unless they have been changed."""
        if self.state.phase == "closing":
            self._close()
        for name, size in self.state.files.items():
            path, actual = self._file(name), self._size(name)
            if actual < size or (actual > size and self.state.phase == "closed"):
                raise InputError(
                    f"{path} has changed since the run wrote it, so the run cannot be"
                    " resumed. Start again with --overwrite."
                )
        for name, size in self.state.files.items():
            if self._size(name) > size:
                self._cut(name, size)

    def _cut(self, name: str, size: int) -> None:
        if size:
            os.truncate(self._file(name), size)
        else:
            self._file(name).unlink(missing_ok=True)

    def _begin(self) -> None:
        """Record this run's and the earlier run's files as empty, and then empty them.

        The state changes in one step, so a kill leaves no file that the state does not
        own.
        """
        earlier = self._earlier.files.keys() - {ERRORS} if self._earlier else set()
        self.state.files = dict.fromkeys(
            [*self._names(self.state), *sorted(earlier)], 0
        )
        self._start()
        self.has_begun = True
        for name in self.state.files:
            self._cut(name, 0)

    def _claim(self) -> None:
        """Record the files of new tables in the state, before they are created."""
        new = [name for name in self._names(self.state) if name not in self.state.files]
        if not new and self.state.phase == "writing":
            return
        for path in map(self._file, new):
            if path.exists() and not self._may_replace:
                raise InputError(
                    f"{path} exists, and this run has a table of that name. Move it"
                    " away, and pass --resume."
                )
        committed = self._load_committed()
        for state in (committed, self.state):
            state.files |= dict.fromkeys(new, 0)
            state.phase = "writing"
        self._save(committed)
        for name in new:
            self._cut(name, 0)

    def _file(self, name: str) -> Path:
        if name == ERRORS and self._errors:
            return self._errors
        return self.path.with_name(name)

    def _size(self, name: str) -> int:
        return self._file(name).stat().st_size if self._file(name).exists() else 0

    def _file_name(self, table: str) -> str:
        return self.path.name if table == self.table else table + self.path.suffix

    def _load_committed(self) -> State:
        state = self._load()
        if state is None:
            raise InputError(f"The state of {self.path} was deleted during the run.")
        return state

    # A format may override the methods below.

    def _names(self, state: State) -> list[str]:
        """Return the names of the files that the state's tables need."""
        return [ERRORS] if self._errors else []

    def _existing(self, state: State) -> list[str]:
        """Return the parts of a state's output that exist, as messages name them."""
        paths = map(self._file, [*self._names(state), *state.files])
        return [str(path) for path in paths if path.exists()]

    def _lay_out(self, shape: Shape) -> None:
        Layout(self.state.tables, self.is_typed).declare(self.table, shape)

    def _tabulate(self, rows: list[Any], added: Added) -> Rows:
        flat: Added = {}
        for name, value in added.items():
            parts = value.items() if isinstance(value, dict) else [("", value)]
            flat |= {f"{name} {key}": part for key, part in parts}
        return Layout(self.state.tables, self.is_typed).flatten(rows, flat)

    def _chunks(self, tables: Rows) -> dict[str, bytes]:
        """Return the bytes to append to each file."""
        return {}

    def _start(self) -> None:
        self._save(self.state)

    def _store(self, tables: Rows, failures: list[Failure]) -> None:
        self._save(self.state)

    def _finish(self) -> None:
        """Put the files in their final form. This may be interrupted and run again."""

    def _load(self) -> State | None:
        path = self._state_path
        return states.loads(path.read_bytes(), path) if path.exists() else None

    def _save(self, state: State) -> None:
        with replacing(self._state_path) as file:
            file.write(state.dumps().encode())
