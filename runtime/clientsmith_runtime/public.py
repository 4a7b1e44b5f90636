"""What programs use. A generated package offers these names as its own."""

from . import auth, paging, polling
from .base.counts import CallCounts
from .calls.hooks import Hooks, Middleware, RetryEvent, Send
from .calls.options import Options
from .client import AsyncClient, Client
from .errors import (
    ArgumentError,
    AuthError,
    ClientsmithError,
    ConfigError,
    Drift,
    DriftError,
    DriftWarning,
    NetworkError,
    PaginationError,
    PaginationWarning,
    QuotaError,
    ReplyTooLargeError,
    SharedStateError,
    UnsharedWarning,
)
from .fanout import Outcome
from .messages.request import Request
from .messages.response import (
    ApiError,
    BadRequestError,
    ConflictError,
    DecodeError,
    ForbiddenError,
    NotFoundError,
    Response,
    ServerError,
    StreamError,
    TooManyRequestsError,
    UnauthorizedError,
    UnprocessableError,
)
from .operations import Call, PagedCall
from .paging.page import Page
from .paging.pagers import AsyncPager, Pager
from .policies.rate_limit import RateLimit
from .policies.retry import Retry
from .policies.routes import ACCEPT, FAIL, REAUTHENTICATE, RETRY, SKIP, Action, ReadAs
from .schema.model import Model
from .streams import AsyncStream, Stream
from .transport.connection import Timeout
from .transport.tls import Tls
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
    "Middleware",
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
    "Send",
    "ServerError",
    "SharedStateError",
    "Stream",
    "StreamError",
    "Timeout",
    "Tls",
    "TooManyRequestsError",
    "UnauthorizedError",
    "UnprocessableError",
    "UnsharedWarning",
    "auth",
    "paging",
    "polling",
]
