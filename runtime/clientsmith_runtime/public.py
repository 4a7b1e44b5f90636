"""What programs use. A generated package offers these names as its own."""

from . import auth, paging
from .client import AsyncClient, Client
from .connection import Timeout
from .counts import CallCounts
from .errors import (
    ApiError,
    ArgumentError,
    AuthError,
    BadRequestError,
    ClientsmithError,
    ConfigError,
    ConflictError,
    DecodeError,
    Drift,
    DriftError,
    DriftWarning,
    ForbiddenError,
    NetworkError,
    NotFoundError,
    PaginationError,
    PaginationWarning,
    QuotaError,
    ReplyTooLargeError,
    ServerError,
    SharedStateError,
    TooManyRequestsError,
    UnauthorizedError,
    UnprocessableError,
    UnsharedWarning,
)
from .fanout import Outcome
from .hooks import Hooks, RetryEvent
from .model import Model
from .operation import Call, PagedCall
from .paging.pagers import AsyncPager, Pager
from .paging.walk import Page
from .ratelimit import RateLimit
from .request import Request
from .response import Response
from .retry import Retry
from .routing import ACCEPT, FAIL, REAUTHENTICATE, RETRY, SKIP, Action, ReadAs
from .settings import Options
from .streams import AsyncStream, Stream
from .tls import Tls
from .wire.events import Event
from .wire.uploads import File

__all__ = [
    "ACCEPT",
    "FAIL",
    "REAUTHENTICATE",
    "RETRY",
    "SKIP",
    "Action",
    "ApiError",
    "ArgumentError",
    "AsyncClient",
    "AsyncPager",
    "AsyncStream",
    "AuthError",
    "BadRequestError",
    "Call",
    "CallCounts",
    "Client",
    "ClientsmithError",
    "ConfigError",
    "ConflictError",
    "DecodeError",
    "Drift",
    "DriftError",
    "DriftWarning",
    "Event",
    "File",
    "ForbiddenError",
    "Hooks",
    "Model",
    "NetworkError",
    "NotFoundError",
    "Options",
    "Outcome",
    "Page",
    "PagedCall",
    "Pager",
    "PaginationError",
    "PaginationWarning",
    "QuotaError",
    "RateLimit",
    "ReadAs",
    "ReplyTooLargeError",
    "Request",
    "Response",
    "Retry",
    "RetryEvent",
    "ServerError",
    "SharedStateError",
    "Stream",
    "Timeout",
    "Tls",
    "TooManyRequestsError",
    "UnauthorizedError",
    "UnprocessableError",
    "UnsharedWarning",
    "auth",
    "paging",
]
