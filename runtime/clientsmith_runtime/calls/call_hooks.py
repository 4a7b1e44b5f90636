"""Running the context managers that `Hooks(call=...)` puts around a whole call.

They are entered and left in a `contextvars.Context` of their own. A stream hands control
back to its caller before it ends, and any thread or task may close it. Variables that
were set in the caller's context would leak into the caller's code, and could not be reset.
"""

from __future__ import annotations

import contextvars
import weakref
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from ..errors import ConfigError
from ..operations import AnyCall
from .hooks import CallHook


class CallScope:
    """The context managers around one call."""

    def __init__(self) -> None:
        self._context, self._managers = contextvars.copy_context(), ExitStack()
        self._has_ended = False

    @contextmanager
    def around(
        self, call: AnyCall, hooks: Iterable[CallHook], stream: object | None
    ) -> Iterator[None]:
        """Enter the managers, and show their variables to the block.

        They are left with the block, unless it has opened a `stream`. Then they are left
        by `end`, or else when that object is dropped.
        """
        try:
            before = self._context.copy()
            for hook in hooks:
                self._context.run(self._enter, hook, call)
            with ExitStack() as shown:
                for variable, value in self._context.items():
                    if variable not in before or before[variable] is not value:
                        shown.callback(variable.reset, variable.set(value))
                yield
        except BaseException as error:
            self.end(error)
            raise
        if stream is None:
            self.end(None)
        else:
            weakref.finalize(stream, self.end, None)

    def end(self, error: BaseException | None) -> None:
        """Leave the managers, which cannot suppress `error`. A second call does nothing."""
        details = (type(error), error, error.__traceback__) if error else (None,) * 3
        had_ended, self._has_ended = self._has_ended, True
        if not had_ended:
            self._context.run(self._managers.__exit__, *details)

    def _enter(self, hook: CallHook, call: AnyCall) -> None:
        manager = hook(call)
        if not isinstance(manager, AbstractContextManager):
            raise ConfigError(
                "Hooks: call must return a context manager for `with`, as a function"
                " under @contextlib.contextmanager does"
            )

        def leave(*details: Any) -> None:
            manager.__exit__(*details)

        manager.__enter__()
        self._managers.push(leave)
