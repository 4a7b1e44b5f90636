"""The one lock on the runtime's shared state.

It is held only for a few steps, never across a wait or a user's code. Having just one
rules out two threads taking locks in opposite orders. It is reentrant because a finalizer
may run in a thread that holds it. A fork waits for it and for imports under way, so a
child starts with no lock held.
"""

import os
import sys
import threading
import time

_QUIET_SECONDS = 0.1
_MAX_QUIET_WAITS = 30
_modules_at_fork = 0

state_lock = threading.RLock()


def _wait_for_imports() -> None:
    """Delay a fork while threads import, or its child could hang on a half-made module.

    Python has no public list of the imports under way, so this waits for a lull.
    """
    global _modules_at_fork
    for _ in range(_MAX_QUIET_WAITS):
        if threading.active_count() == 1 or _modules_at_fork == len(sys.modules):
            return
        _modules_at_fork = len(sys.modules)
        time.sleep(_QUIET_SECONDS)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=state_lock.acquire,
        after_in_parent=state_lock.release,
        after_in_child=state_lock.release,
    )
    # Hooks run in reverse order, so this one waits before the lock is taken.
    os.register_at_fork(before=_wait_for_imports)
