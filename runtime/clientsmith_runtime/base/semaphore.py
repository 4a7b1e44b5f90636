"""A semaphore that threads and tasks, of any event loop, can share.

It is a line of slots, of which the first `size` are let in. Each change to the line is
one operation on a list, so it needs no lock, and no interruption can leave it half done.
"""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from typing import Any

from .drivers import Driver


class Slot:
    """A place in a semaphore's line. One that is dropped unreleased frees itself."""

    wake: Callable[[], None] | None = None
    """While the caller is waiting, a function that makes it look at the line again."""

    def __init__(self, semaphore: Semaphore, driver: Driver) -> None:
        self.semaphore, self.owner = semaphore, driver.owner()
        self.thread: int | None = threading.get_ident()
        """The thread that must run for the slot to be released, if that is known."""
        self.entry: Any = weakref.ref(self, semaphore.remove)

    def release(self) -> None:
        """Leave the line. A second call does nothing."""
        self.semaphore.remove(self.entry)
        self.entry = None


class Semaphore:
    """Lets `size` callers in at once, in the order that they came."""

    def __init__(self, size: int = 1) -> None:
        self.size = size
        self.line: list[weakref.ref[Slot]] = []

    async def acquire(self, driver: Driver, **options: Any) -> Slot:
        """Return a slot once it is let in. The options are those of `wait_in_line`."""
        slot = Slot(self, driver)
        self.line.append(slot.entry)
        if len(self.line) > self.size:
            from .waiting import wait_in_line

            await wait_in_line(slot, driver, **options)
        return slot

    def remove(self, entry: weakref.ref[Slot]) -> None:
        """Take a slot out of the line, and wake those that move to its front."""
        try:
            self.line.remove(entry)
        except ValueError:
            return
        for each in self.line[: self.size + 1]:
            if (slot := each()) and (wake := slot.wake):
                wake()

    def __reduce__(self) -> tuple[Any, ...]:
        return Semaphore, (self.size,)
