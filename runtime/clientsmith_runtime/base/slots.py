"""A line of slots, of which the first `size` are let in.

Each change to the line is one operation on a list, so it needs no lock, and no
interruption can leave it half done.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from typing import Any

from .drivers import Driver


class Slot:
    """A place in a line. One that is dropped unreleased frees itself."""

    wake: Callable[[], None] | None = None
    """While the caller is waiting, a function that makes it look at the line again."""

    def __init__(self, line: Line, driver: Driver) -> None:
        self.line, self.owner = line, driver.owner()
        self.thread: int | None = threading.get_ident()
        """The thread that must run for the slot to be released, if that is known."""
        self.entry: Any = weakref.ref(self, line.remove)

    def release(self) -> None:
        """Leave the line. A second call does nothing."""
        self.line.remove(self.entry)
        self.entry = None


class Line:
    """Weak references to slots: first those that are let in, and then those that wait."""

    def __init__(self, size: int = 1) -> None:
        self.size = size
        self.entries: list[weakref.ref[Slot]] = []

    def remove(self, entry: weakref.ref[Slot]) -> None:
        """Take a slot out of the line, and wake those that move to its front."""
        try:
            self.entries.remove(entry)
        except ValueError:
            return
        for each in self.entries[: self.size + 1]:
            if (slot := each()) and (wake := slot.wake):
                wake()
