"""What a client logs, and what it keeps the HTTP libraries from logging."""

import logging
from contextvars import ContextVar
from functools import cache

from ..base.masking import mask_headers, mask_url
from ..errors import ClientsmithError
from ..messages.request import Request
from ..messages.response import AnyResponse, context_of

log = logging.getLogger("clientsmith")
in_transfer = ContextVar("in_transfer", default=False)
"""True while the HTTP libraries are working for us."""

# At DEBUG level, these log whole headers or a proxy's password.
_LOGGERS_THAT_LEAK_SECRETS = (
    "httpcore.http11",
    "httpcore.http2",
    "httpcore.socks",
    "hpack.hpack",
    "hpack.table",
)


def show_debug_log() -> None:
    """Send our debug log to stderr, unless logging is set up already."""
    log.setLevel(logging.DEBUG)
    if not log.hasHandlers():
        log.addHandler(logging.StreamHandler())


# Once is enough, and Ctrl-C can leave the lock that `getLogger` takes held.
@cache
def hide_library_logs() -> None:
    """Drop the libraries' records of our requests. Other users of them keep theirs."""
    for name in _LOGGERS_THAT_LEAK_SECRETS:
        logging.getLogger(name).addFilter(_is_from_other_client)


def _is_from_other_client(record: logging.LogRecord) -> bool:
    return not in_transfer.get()


def log_request(request: Request) -> None:
    """Log a signed request, with its secrets masked."""
    url = mask_url(request.url, request.secrets)
    headers = mask_headers(request.headers, request.secrets)
    log.debug("> %s %s %s", request.method, url, headers)


def log_response(response: AnyResponse) -> None:
    """Log a response's status, size and headers, with its secrets masked."""
    secrets = context_of(response).secrets
    size = "streamed" if response.is_streamed else f"{len(response.content)} bytes"
    url, headers = mask_url(response.url, secrets), mask_headers(
        response.headers, secrets
    )
    log.debug("< %s %s (%s) %s", response.status, url, size, headers)


def log_retry(error: ClientsmithError, delay: float) -> None:
    """Log a failure that will be retried."""
    log.info("%s; trying again in %.1f s", str(error), delay)
