"""The one lock on the runtime's shared state.

It is held only for a few steps, never across a wait or a user's code. Having just one
rules out two threads taking locks in opposite orders. It is reentrant because a finalizer
may run in a thread that holds it. A fork waits for it, so a child starts with it free.
"""

import os
import threading

state_lock = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=state_lock.acquire,
        after_in_parent=state_lock.release,
        after_in_child=state_lock.release,
    )
