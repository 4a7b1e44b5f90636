"""A tally of what a client has done."""

import threading
from dataclasses import dataclass

_lock = threading.Lock()


@dataclass
class CallCounts:
    """Shared by a client and those made from it with `with_options`."""

    requests: int = 0
    retries: int = 0
    skips: int = 0
    drifts: int = 0
    """Values that broke their schema, each time they were met."""

    def _add(self, name: str, amount: int = 1) -> None:
        with _lock:
            setattr(self, name, getattr(self, name) + amount)
