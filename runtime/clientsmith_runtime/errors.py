"""Errors and warnings. Those that carry a response are in messages/response.py."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

Layer = Literal["dns", "connect", "proxy", "tls", "timeout", "transfer"]


class ClientsmithError(Exception):
    """The base of every error that a client raises."""

    attempts: int = 0
    """How many times the request was tried."""
    skipped: bool = False
    """Whether a route said SKIP. `map` leaves such a call out; a single call raises."""

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses have constructors of their own, which unpickling must not run.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class ConfigError(ClientsmithError, ValueError):
    """An option or a setting cannot work."""


class MissingBaseUrlError(ConfigError):
    """A call needs a base URL, and neither the spec nor the caller gives one."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem}; pass base_url")
        self.problem = problem


class ArgumentError(ClientsmithError, ValueError):
    """A value from the caller breaks its schema or cannot be sent."""

    path: tuple[str | int, ...] = ()
    """The argument's name and the keys that lead to the first bad value, if known."""


class AuthError(ClientsmithError):
    """Logging in, or renewing a token, failed."""


class QuotaError(ClientsmithError):
    """The server's quota resets later than the retry budget allows waiting for."""


class SharedStateError(ClientsmithError):
    """Redis, which holds a quota or a login for all workers, cannot be used."""


class UnsharedWarning(UserWarning):
    """A quota or a refresh token was pickled, and each worker will have its own."""


class ReplyTooLargeError(ClientsmithError):
    """A response is larger than `max_reply_size`."""


class NetworkError(ClientsmithError):
    """No complete response arrived."""

    layer: Layer
    """Where the request failed."""
    sent: bool
    """False only if the server cannot have processed any attempt."""

    def __init__(self, message: str, layer: Layer, sent: bool = True) -> None:
        super().__init__(message)
        self.layer = layer
        self.sent = sent


@dataclass(frozen=True)
class Drift:
    """One place where a response breaks its schema."""

    operation: str
    """The endpoint's name, such as "pets.get_pet"."""
    path: str
    """The place in the body, such as "$.tags[0].name"."""
    problem: str
    """What is wrong there."""
    value: Any = field(repr=False)
    """The value that the server sent."""

    def __str__(self) -> str:
        return f"{self.operation}: {self.path}: {self.problem}"


class DriftError(ClientsmithError, ValueError):
    """A response breaks its schema, under strict validation. `drifts` has each place."""

    def __init__(self, drifts: list[Drift]) -> None:
        more = f" (and {len(drifts) - 1} more)" if len(drifts) > 1 else ""
        super().__init__(f"{drifts[0]}{more}")
        self.drifts = drifts
        self.operation = drifts[0].operation
        self.path = drifts[0].path


class DriftWarning(UserWarning):
    """A response breaks its schema, under lenient validation."""


class PaginationError(ClientsmithError):
    """Going on to the next page would lose or repeat rows."""


class PaginationWarning(UserWarning):
    """The pages ended short of the total that the server stated."""
