"""A semaphore that threads and tasks, of any event loop, can share."""

from typing import Any

from .drivers import Driver
from .slots import Line, Slot


class Semaphore(Line):
    """Lets `size` callers in at once, in the order that they came."""

    async def acquire(self, driver: Driver, **options: Any) -> Slot:
        """Return a slot once it is let in. The options are those of `wait_in_line`."""
        slot = Slot(self, driver)
        self.entries.append(slot.entry)
        if len(self.entries) > self.size:
            from .waiting import wait_in_line

            await wait_in_line(slot, driver, **options)
        return slot

    def __reduce__(self) -> tuple[Any, ...]:
        return Semaphore, (self.size,)
