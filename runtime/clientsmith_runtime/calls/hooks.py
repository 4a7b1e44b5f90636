"""Hooks and middleware: the user's functions that run during a call."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from typing import TypeAlias

from ..base.checks import check_function
from ..errors import ClientsmithError
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import AnyCall

Send: TypeAlias = Callable[[Request], Awaitable[AnyResponse]]
"""Passes a request on to the next middleware, and in the end to the server."""
Middleware: TypeAlias = Callable[[Request, Send], Awaitable[AnyResponse]]
"""An `async def (request, send)` that returns a response. It works in either client."""
CallHook: TypeAlias = Callable[[AnyCall], AbstractContextManager[object]]
"""A function that returns a context manager to put around a call."""


@dataclass(frozen=True)
class RetryEvent:
    """A failed attempt that is about to be repeated."""

    operation: str
    """The endpoint's name, such as "pets.get_pet"."""
    attempt: int
    """The number of the attempt that failed, from 1."""
    delay: float
    """The seconds until the next attempt."""
    error: ClientsmithError
    """What the attempt would have raised."""


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """Callbacks that run around a call and its attempts, before a retry, and on failure.

        Client(hooks=Hooks(retry=lambda event: print(event.error)))

    Each is a function. With AsyncClient, all but `call` may be async functions.
    """

    call: CallHook | None = None
    """Returns a context manager that surrounds a whole call, or a stream until it closes."""
    request: Callable[[Request], object] | None = None
    """Runs before each attempt is signed. It may change the request and its URL."""
    response: Callable[[AnyResponse], object] | None = None
    """Runs after each attempt that got a response."""
    retry: Callable[[RetryEvent], object] | None = None
    """Runs before the wait that precedes a retry."""
    error: Callable[[ClientsmithError], object] | None = None
    """Runs when a request has failed and will not be retried."""

    def __post_init__(self) -> None:
        for field in fields(Hooks):
            check_function(f"Hooks: {field.name}", getattr(self, field.name))
