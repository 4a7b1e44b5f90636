"""Hooks and middleware: the user's functions that run during a call."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TypeAlias

from ..base.checks import check_function
from ..errors import ClientsmithError
from ..messages.request import Request
from ..messages.response import AnyResponse

Send: TypeAlias = Callable[[Request], Awaitable[AnyResponse]]
"""Passes a request on to the next middleware, and in the end to the server."""
Middleware: TypeAlias = Callable[[Request, Send], Awaitable[AnyResponse]]
"""An `async def (request, send)` that returns a response. It works in either client."""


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
    """Callbacks that run before each attempt, after it, before a retry, and on failure.

        Client(hooks=Hooks(retry=lambda event: print(event.error)))

    Each is a function or, with AsyncClient, an async function.
    """

    request: Callable[[Request], object] | None = None
    """Runs before each attempt is signed. It may change the request and its URL."""
    response: Callable[[AnyResponse], object] | None = None
    """Runs after each attempt that got a response."""
    retry: Callable[[RetryEvent], object] | None = None
    """Runs before the wait that precedes a retry."""
    error: Callable[[ClientsmithError], object] | None = None
    """Runs when a request has failed and will not be retried."""

    def __post_init__(self) -> None:
        for name in ("request", "response", "retry", "error"):
            check_function(f"Hooks: {name}", getattr(self, name))
