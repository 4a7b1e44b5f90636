"""The one lock on the runtime's shared state.

It is held only for a few steps, never across a wait or a user's code. Having just one
rules out two threads taking locks in opposite orders. It is reentrant because a finalizer
may run in a thread that holds it. A fork waits for it, so a child starts with it free.
"""

import os
import sys
import threading
import time
from types import FrameType

_ROOT = os.path.dirname(os.path.dirname(__file__))
_FORK_WAIT_SECONDS = 5

state_lock = threading.RLock()


def _is_importing(frame: FrameType | None) -> bool:
    """Return whether a thread is in an import that a call of the runtime has led to."""
    has_import = False
    while frame and not (has_import and frame.f_code.co_filename.startswith(_ROOT)):
        has_import |= frame.f_code.co_filename.startswith("<frozen importlib")
        frame = frame.f_back
    return frame is not None


def _wait_for_imports() -> None:
    """Delay a fork, whose child would wait for ever for a half-imported module."""
    end = time.monotonic() + _FORK_WAIT_SECONDS
    list_frames = sys._current_frames  # noqa: SLF001
    while any(map(_is_importing, list_frames().values())) and time.monotonic() < end:
        time.sleep(0.005)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=state_lock.acquire,
        after_in_parent=state_lock.release,
        after_in_child=state_lock.release,
    )
    # Hooks run in reverse order, so this one waits before the lock is taken.
    os.register_at_fork(before=_wait_for_imports)
