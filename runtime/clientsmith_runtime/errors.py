"""Everything that the runtime raises or warns with."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from .messages.response import Response

Layer = Literal["dns", "connect", "proxy", "tls", "timeout", "transfer"]


class ClientsmithError(Exception):
    """The base of every error that a client raises."""

    attempts: int = 0
    """How many times the request was tried."""
    # A route asked for this failure to be skipped where there is something to skip.
    _skip = False

    def __reduce__(self) -> tuple[Any, ...]:
        # Subclasses have constructors of their own, which unpickling must not run.
        return type(self).__new__, (type(self), *self.args), self.__dict__


class ConfigError(ClientsmithError, ValueError):
    """A setting that cannot work."""


class ArgumentError(ClientsmithError, ValueError):
    """A value from the caller that breaks its schema or cannot be sent."""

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
    """A reply is larger than `max_reply_size`."""


class NetworkError(ClientsmithError):
    """No whole reply arrived. `sent` is false if the server cannot have acted."""

    def __init__(self, message: str, layer: Layer, sent: bool = True) -> None:
        super().__init__(message)
        self.layer = layer
        self.sent = sent


@dataclass(frozen=True)
class Drift:
    """One place where a reply breaks its schema."""

    operation: str
    path: str
    problem: str
    value: Any = field(repr=False)

    def __str__(self) -> str:
        return f"{self.operation}: {self.path}: {self.problem}"


class DriftError(ClientsmithError, ValueError):
    """A reply breaks its schema, under strict validation."""

    def __init__(self, drifts: list[Drift]) -> None:
        more = f" (and {len(drifts) - 1} more)" if len(drifts) > 1 else ""
        super().__init__(f"{drifts[0]}{more}")
        self.drifts = drifts
        self.operation = drifts[0].operation
        self.path = drifts[0].path


class DriftWarning(UserWarning):
    """A reply breaks its schema, under lenient validation."""


class PaginationError(ClientsmithError):
    """Going on would lose or repeat rows."""


class PaginationWarning(UserWarning):
    """The pages ended short of the total that the server stated."""


class ApiError(ClientsmithError):
    """The server answered, but not with a success."""

    def __init__(self, message: str, response: Response[Any, Any, Any]) -> None:
        super().__init__(message)
        self.response = response
        self.status = response.status
        self.attempts = response.attempts
        self._skip = response._skip

    @property
    def body(self) -> Any:
        """The declared error model; else the body as JSON data, text or bytes."""
        return self.response._error_body


class DecodeError(ApiError):
    """The body cannot be read as what it should be, such as HTML in place of JSON."""


class BadRequestError(ApiError):
    """Status 400."""


class UnauthorizedError(ApiError):
    """Status 401."""


class ForbiddenError(ApiError):
    """Status 403."""


class NotFoundError(ApiError):
    """Status 404."""


class ConflictError(ApiError):
    """Status 409."""


class UnprocessableError(ApiError):
    """Status 422."""


class TooManyRequestsError(ApiError):
    """Status 429."""


class ServerError(ApiError):
    """Status 500 or above."""


_BY_STATUS = {
    400: BadRequestError,
    401: UnauthorizedError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    422: UnprocessableError,
    429: TooManyRequestsError,
}


def error_class(status: int) -> type[ApiError]:
    return ServerError if status >= 500 else _BY_STATUS.get(status, ApiError)
