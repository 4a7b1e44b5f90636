"""What a client logs, and what it keeps the HTTP libraries from logging."""

import logging
from contextvars import ContextVar
from functools import cache

from ..errors import ClientsmithError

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


# Once is enough, and Ctrl-C can leave the lock that `getLogger` takes held.
@cache
def hide_library_logs() -> None:
    """Drop the libraries' records of our requests. Other users of them keep theirs."""
    for name in _LOGGERS_THAT_LEAK_SECRETS:
        logging.getLogger(name).addFilter(_is_from_other_client)


def _is_from_other_client(record: logging.LogRecord) -> bool:
    return not in_transfer.get()


def log_retry(error: ClientsmithError, delay: float) -> None:
    """Log a failure that will be retried."""
    log.info("%s; trying again in %.1f s", str(error), delay)
