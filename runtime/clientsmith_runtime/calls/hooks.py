"""Functions of the user's that a client calls along the way."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

from ..errors import ClientsmithError, ConfigError
from ..messages.request import Request
from ..messages.response import Response


@dataclass(frozen=True)
class RetryEvent:
    operation: str
    attempt: int
    """The number of the attempt that failed, from 1."""
    delay: float
    error: ClientsmithError


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """Each is a function or, with AsyncClient, an async function."""

    request: Callable[[Request], object] | None = None
    """Before each attempt is signed. It may change the request, its URL included."""
    response: Callable[[Response[Any, Any, Any]], object] | None = None
    """After each attempt that got a reply."""
    retry: Callable[[RetryEvent], object] | None = None
    """Before the wait that precedes a retry."""
    error: Callable[[ClientsmithError], object] | None = None
    """When a request has failed for good."""

    def __post_init__(self) -> None:
        for field in fields(self):
            hook = getattr(self, field.name)
            if hook is not None and not callable(hook):
                raise ConfigError(f"Hooks: {field.name} must be a function")
