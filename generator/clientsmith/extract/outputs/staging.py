"""Replacing output only when its successor is complete.

The new output is written as a draft in a hidden folder, where it can be killed and
resumed like any other. When it is complete, a marker file says so. From then on the
change-over is only ever carried forward, by the next run if this one is killed.
"""

import shutil

from clientsmith.extract.outputs.base import Output, replacing_output
from clientsmith.extract.state import State


class Stage:
    """The place for the draft of an output. Only a change to it needs the lock."""

    def __init__(self, final: Output) -> None:
        self._final = final
        self._folder = final.hidden_path("staged")
        self._marker = self._folder / "complete"
        self._intent = self._folder / "intent"
        errors = final.errors and self._folder / "errors"
        self.draft = type(final)(self._folder / final.path.name, final.table, errors)

    def find_run(self) -> State | None:
        """Return the state of the run that was to replace the output, if there is one."""
        if not self._marker.exists():
            return self.draft.find_run()
        with self.draft.connected():
            return self.draft.load_state()

    def is_meant_for(self, subject: str) -> bool:
        """Return whether a run with this digest was to replace the output.

        Such a run may have stopped before its first page, and so have no state.
        """
        return self._intent.exists() and self._intent.read_bytes() == subject.encode()

    def prepare(self, subject: str) -> None:
        """Make room for the draft of the run with this digest."""
        self.clear()
        self._folder.mkdir()
        with replacing_output(self._intent) as file:
            file.write(subject.encode())

    def change_over(self) -> None:
        """Put the draft, which must be closed, in the place of the output."""
        self._final.check_replaceable(self.draft.state)
        # The next run may not know where this file goes, so it cannot be left to that.
        if self._final.errors and self.draft.errors and self.draft.errors.exists():
            with (
                self.draft.errors.open("rb") as source,
                replacing_output(self._final.errors) as target,
            ):
                shutil.copyfileobj(source, target)
        self._marker.touch()
        self.carry_forward()

    def carry_forward(self) -> bool:
        """Finish a change-over that has begun, and return whether there was one."""
        if not self._marker.exists():
            return False
        if state := self.find_run():
            self._final.take_over(self.draft.path, state)
        self.clear()
        return True

    def clear(self) -> None:
        """Delete the draft."""
        if self._folder.exists():
            # These go first, so that a half-deleted folder cannot be resumed.
            self._intent.unlink(missing_ok=True)
            self.draft.state_path.unlink(missing_ok=True)
            shutil.rmtree(self._folder)
