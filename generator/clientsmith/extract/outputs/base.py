"""Output that a run can be killed in at any point, and resumed.

A file is claimed in the state before it is made, and its size is saved after its rows
are on disk. So whatever lies beyond the saved sizes is ours, and can be cut off.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, Protocol

from clientsmith.diagnostics import InputError
from clientsmith.extract import state as states
from clientsmith.extract.layout import Layout, Rows
from clientsmith.extract.outcomes import Failure, failure_line
from clientsmith.extract.reporting import writing_to
from clientsmith.extract.shapes import Shape
from clientsmith.extract.state import Position, State
from clientsmith.extract.values import digest
from clientsmith.files import replacing
from clientsmith.locking import lock

ERRORS = "(errors)"
Added = dict[str, Any]


@contextmanager
def replacing_output(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of `path` in one step, and name it in errors."""
    with writing_to(path), replacing(path) as file:
        yield file


def other_run_error(path: Path, advice: str = "") -> InputError:
    """Return the error for output whose run is not the one that was asked for."""
    return InputError(
        f"{path} is from a run with other arguments or input, so it cannot be resumed."
        f" Repeat those, or start again with --overwrite.{advice}"
    )


def _state_beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.state")


class Sink(Protocol):
    """What a run needs of the place that its rows go to."""

    state: State
    has_begun: bool

    @property
    def counts(self) -> dict[str, int]:
        """The number of rows in each table."""

    def declare(self, shape: Shape) -> None:
        """Prepare for rows of `shape`, unless some have been committed."""

    def commit(
        self, rows: list[Any], added: Added, failures: list[Failure], position: Position
    ) -> None:
        """Write rows and failures, which bring the run to `position`."""

    def close(self, is_done: bool) -> None:
        """End the run, which may have more rows to give."""


class Output:
    """The base of all formats, which commits rows together with the run's state."""

    holds_tables = False
    """Whether the tables are inside the path, and not files beside it."""
    is_typed = True
    has_real_types = False
    """Whether dates, times and decimals get columns of their own types."""
    state: State

    def __init__(self, path: Path, table: str, errors: Path | None) -> None:
        self.path, self.table, self.errors = path, table, errors
        self._earlier: State | None = None
        self.has_begun = self._is_resuming = False

    @property
    def state_path(self) -> Path:
        """The file that holds the state."""
        return _state_beside(self.path)

    def hidden_path(self, ending: str) -> Path:
        """Return a path beside the output that belongs to this extract alone."""
        part = digest(self.table.casefold())[:8] if self.holds_tables else "run"
        return self.path.with_name(f".{self.path.name}.{part}.{ending}")

    @contextmanager
    def connected(self) -> Iterator[None]:
        """Hold what reading and writing need. `lock` does this too."""
        yield

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other runs from writing this output, or raise InputError if one is."""
        with lock(self.hidden_path("lock"), self.path):
            yield

    def find_run(self) -> State | None:
        """Return the state of the run that can be resumed here. It needs no lock."""
        with self.connected():
            state = self.load_state()
            return state if state and self._existing(state) else None

    def admit_errors(self, old_subject: str, subject: str) -> None:
        """Let a resumed run add a file of errors, if it has skipped nothing so far."""
        state = self.load_state()
        if state and state.subject == old_subject and not state.skips:
            if self._file(ERRORS).exists():
                raise InputError(f"{self.errors} exists. Choose another for --errors.")
            state.subject = subject
            self._save(state)

    def open(self, subject: str, style: Any, resume: bool) -> None:
        """Load the state of the run to resume, or make that of a new run."""
        earlier = self._earlier = self.load_state()
        if resume and earlier and self._existing(earlier):
            if earlier.subject != subject:
                raise other_run_error(self.path)
            self.state, self.has_begun = replace(earlier, style=style), True
            self._restore()
            return
        self.state = State(subject, style)
        self._is_resuming = resume

    def declare(self, shape: Shape) -> None:
        """Lay out a new run's tables for rows of `shape`, and check that it may start.

        Nothing is written before the first commit, and until then this may be repeated.
        """
        if self.has_begun:
            return
        self.state.tables = []
        self._lay_out(shape)
        earlier = self._existing(self._earlier) if self._earlier else []
        if existing := self._existing(self.state) + earlier:
            raise self._exists_error(existing[0])

    def _exists_error(self, name: str) -> InputError:
        earlier, ways = self._earlier, ["--overwrite to replace it"]
        if earlier and earlier.subject == self.state.subject and not earlier.is_done:
            ways.insert(0, "--resume to go on with the run that wrote it")
        elif name == str(self.errors):
            ways.append("keep it and choose another file with --errors")
        else:
            flag = "--to" if name == str(self.path) else "--table"
            ways.append(f"keep it and choose another name with {flag}")
        lacks = ", but not the state of a run to resume" * self._is_resuming
        return InputError(f"{name} exists{lacks}. Pass {', or '.join(ways)}.")

    def commit(
        self, rows: list[Any], added: Added, failures: list[Failure], position: Position
    ) -> None:
        """Write rows and failures to disk, and then save `position` as the progress."""
        if not self.has_begun:
            self._begin()
        tables = self._tabulate(rows, added)
        chunks = self._chunks(tables)
        if self.errors and (failures or not self.errors.exists()):
            chunks[ERRORS] = b"".join(map(failure_line, failures))
        self._claim()
        for name, chunk in chunks.items():
            with writing_to(self._file(name)), self._file(name).open("ab") as file:
                file.write(chunk)
                file.flush()
                os.fsync(file.fileno())
                self.state.files[name] = file.tell()
        self.state.advance(position, len(rows), len(failures))
        self._store(tables, failures)

    def close(self, is_done: bool) -> None:
        """Drop what was not committed, and leave complete files."""
        if not self.has_begun:
            return
        self.state = self._load_committed()
        self._restore()
        if self.state.phase != "closed" or is_done > self.state.is_done:
            self.state.is_done |= is_done
            self._close()

    def check_replaceable(self, new: State) -> None:
        """Raise InputError if `take_over` could not put the parts of `new` in place."""
        old = self.load_state()
        own = [self.path, *map(self._file, old.files if old else ())]
        for path in map(self._file, self._names(new)):
            if path.is_dir():
                raise InputError(f"{path} is not a regular file.")
            if path not in own and path.exists() and _state_beside(path).exists():
                raise InputError(
                    f"{path} is the output of another extract, and this run has a table"
                    " of that name. Move it away, or use --table or --prefix."
                )

    def take_over(self, draft: Path, new: State) -> None:
        """Replace this output by the closed one at `draft`, apart from its errors.

        This may be interrupted and run again.
        """
        if old := self.load_state():
            for name in old.files.keys() - new.files.keys() - {ERRORS}:
                self._file(name).unlink(missing_ok=True)
            self.state_path.unlink()
        # The main file comes last, for those who watch it for a change.
        for name in sorted(new.files.keys() - {ERRORS}, key=self.path.name.__eq__):
            if draft.with_name(name).exists():
                draft.with_name(name).replace(self._file(name))
        self._save(new)

    @property
    def counts(self) -> dict[str, int]:
        """The number of rows in each table."""
        return {table["name"]: table["rows"] for table in self.state.tables}

    def _close(self) -> None:
        self.state.phase = "closing"
        self._save(self.state)
        self._finish()
        names = [name for name in self.state.files if self._file(name).exists()]
        self.state.files = {name: self._size(name) for name in names}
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
                    " resumed. Start again with --overwrite alone."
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
        """Claim the run's files in its first state, before any of them is created."""
        self.state.files = dict.fromkeys(self._names(self.state), 0)
        self._start()
        self.has_begun = True

    def _claim(self) -> None:
        """Record the files of new tables in the state, before they are created."""
        new = [name for name in self._names(self.state) if name not in self.state.files]
        if not new and self.state.phase == "writing":
            return
        for path in map(self._file, new):
            if path.exists():
                raise InputError(
                    f"{path} exists, and this run has a table of that name. Move it"
                    " away and pass --resume, or start again with --overwrite and"
                    " another --table."
                )
        committed = self._load_committed()
        for state in (committed, self.state):
            state.files |= dict.fromkeys(new, 0)
            state.phase = "writing"
        self._save(committed)

    def _file(self, name: str) -> Path:
        if name == ERRORS and self.errors:
            return self.errors
        return self.path.with_name(name)

    def _size(self, name: str) -> int:
        return self._file(name).stat().st_size if self._file(name).exists() else 0

    def _file_name(self, table: str) -> str:
        return self.path.name if table == self.table else table + self.path.suffix

    def _load_committed(self) -> State:
        state = self.load_state()
        if state is None:
            raise InputError(f"The state of {self.path} was deleted during the run.")
        return state

    # A format may override the methods below.

    def _names(self, state: State) -> list[str]:
        """Return the names of the files that the state's tables need."""
        return [ERRORS] if self.errors else []

    def _existing(self, state: State) -> list[str]:
        """Return the parts of a state's output that exist, as messages name them."""
        paths = map(self._file, [*self._names(state), *state.files])
        return [str(path) for path in paths if path.exists()]

    def _lay_out(self, shape: Shape) -> None:
        layout = Layout(self.state.tables, self.is_typed)
        layout.declare(self.table, shape, self.has_real_types)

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

    def load_state(self) -> State | None:
        """Return the stored state, or None if there is none."""
        path = self.state_path
        return states.loads(path.read_bytes(), path) if path.exists() else None

    def _save(self, state: State) -> None:
        with replacing_output(self.state_path) as file:
            file.write(state.dumps().encode())
