"""Waiting for a semaphore, without counting on a holder that cannot go on."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from ..errors import ConfigError
from .drivers import Driver, is_gone, load_asyncio
from .slots import Slot
from .workers import POLL_SECONDS, blocked_threads

# The line refers to a task weakly, so only its timer may keep it from being collected.
_DOZE_SECONDS = 60


class _ThreadWakeup:
    """Wakes a thread. Unlike an Event, a SimpleQueue is safe to use in a finalizer."""

    def __init__(self) -> None:
        self._signals: SimpleQueue[None] = SimpleQueue()

    def set(self) -> None:
        self._signals.put(None)

    async def wait(self, seconds: float) -> None:
        with suppress(Empty):
            self._signals.get(timeout=seconds)


class _TaskWakeup:
    """Wakes a task, from any thread."""

    def __init__(self) -> None:
        asyncio = load_asyncio()
        self._loop, self._event = asyncio.get_running_loop(), asyncio.Event()
        self._process = os.getpid()

    def set(self) -> None:
        # A closed loop raises, and a forked child must not signal its parent's loop.
        if self._process == os.getpid():
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._event.set)

    async def wait(self, seconds: float) -> None:
        with suppress(TimeoutError):
            async with load_asyncio().timeout(seconds):
                await self._event.wait()
        self._event.clear()


async def wait_in_line(
    slot: Slot,
    driver: Driver,
    timeout: float | None = None,
    is_urgent: bool = False,
    reclaim: Callable[[], None] | None = None,
) -> None:
    """Return when a slot has moved up far enough to be let in.

    Args:
        slot: A slot that is in its line. It leaves the line if this raises.
        driver: The caller's driver.
        timeout: The most seconds to wait.
        is_urgent: Whether to go ahead of the others that wait.
        reclaim: A function that frees the slots of holders that should give way.

    Raises:
        TimeoutError: The timeout has passed.
        ConfigError: No holder can go on while the caller waits.
    """
    entries, size = slot.line.entries, slot.line.size
    wakeup = _TaskWakeup() if driver.is_async else _ThreadWakeup()
    started = checked = time.monotonic()
    try:
        slot.wake = wakeup.set
        if is_urgent:
            _move_to_front(slot)
        while slot.entry not in entries[:size]:
            now = time.monotonic()
            if (left := started + (timeout or math.inf) - now) <= 0:
                raise TimeoutError
            if reclaim:
                reclaim()
            if now - checked >= POLL_SECONDS:
                checked = now
                _pass_stuck_holders(slot, driver)
            # Thousands of tasks may be waiting, so only the first keeps watching.
            is_watching = checked == started or slot.entry in entries[: size + 1]
            step = POLL_SECONDS if is_watching or not driver.is_async else _DOZE_SECONDS
            await wakeup.wait(driver.limit_wait(min(left, step)))
    except BaseException:
        slot.release()
        raise
    finally:
        slot.wake = None


def _pass_stuck_holders(slot: Slot, driver: Driver) -> None:
    """Get past those in the line that have ended, or that the caller keeps from running."""
    line, blocked = slot.line, blocked_threads(driver)
    while slot.entry not in (front := line.entries[: line.size]):
        holders = [holder for entry in front if (holder := entry())]
        stuck = [holder for holder in holders if holder.thread in blocked]
        if gone := [holder for holder in holders if is_gone(holder.owner)]:
            for holder in gone:
                holder.release()
        elif unaware := next((holder for holder in stuck if holder.wake), None):
            _move_to_front(slot)
            _move_to_front(unaware)
        elif len(stuck) == line.size:
            raise ConfigError(
                "this call would wait for ever: it needs a login or a `concurrency` slot"
                " that is held by a call which cannot go on while this thread is blocked."
                " On an event loop, use AsyncClient or asyncio.to_thread"
            )
        else:
            return


def _move_to_front(slot: Slot) -> None:
    """Make a slot the first of those that wait."""
    line = slot.line
    line.remove(slot.entry)
    line.entries.insert(line.size, slot.entry)
