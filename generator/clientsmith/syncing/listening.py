"""Telling which of several threads a warning came from."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_local = threading.local()
_lock = threading.Lock()
_restore = ExitStack()
_listeners = 0


@contextmanager
def listening(*categories: type[Warning]) -> Iterator[None]:
    """Let `collecting` have each warning of these kinds, whatever the user's filters.

    The filters belong to the whole process, so the last run to end restores them.
    """
    global _listeners
    with _lock:
        if not _listeners:
            _restore.enter_context(warnings.catch_warnings())
            show = warnings.showwarning

            def collect(message: Warning | str, *place: Any, **more: Any) -> None:
                if (caught := getattr(_local, "caught", None)) is None:
                    show(message, *place, **more)
                else:
                    caught.append(message)

            warnings.showwarning = collect
        _listeners += 1
        for category in categories:
            warnings.simplefilter("always", category)
    try:
        yield
    finally:
        with _lock:
            _listeners -= 1
            if not _listeners:
                _restore.close()


@contextmanager
def collecting() -> Iterator[list[Warning]]:
    """Provide a list that takes the warnings of this thread, while `listening`."""
    _local.caught = caught = list[Warning]()
    try:
        yield caught
    finally:
        _local.caught = None
