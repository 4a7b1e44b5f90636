"""What a client logs, and what it keeps the HTTP libraries from logging."""

import logging
from contextvars import ContextVar
from typing import Any

from ..base.masking import masked_headers, masked_url
from ..errors import ClientsmithError
from ..messages.request import Request
from ..messages.response import Response

log = logging.getLogger("clientsmith")
in_transfer = ContextVar("in_transfer", default=False)
"""True while the HTTP libraries are working for us."""

# At DEBUG these log whole headers, or a proxy's password.
_TELLING = (
    "httpcore.http11",
    "httpcore.http2",
    "httpcore.socks",
    "hpack.hpack",
    "hpack.table",
)


def show_debug_log() -> None:
    log.setLevel(logging.DEBUG)
    if not log.hasHandlers():
        log.addHandler(logging.StreamHandler())


def hide_library_logs() -> None:
    """Other users of these libraries keep their records."""
    for name in _TELLING:
        logging.getLogger(name).addFilter(_is_anothers)


def _is_anothers(record: logging.LogRecord) -> bool:
    return not in_transfer.get()


def request(sent: Request) -> None:
    headers = masked_headers(sent.headers, sent.secrets)
    log.debug("> %s %s %s", sent.method, masked_url(sent.url, sent.secrets), headers)


def reply(response: Response[Any, Any, Any], streamed: bool) -> None:
    url = masked_url(response.url, response._secrets)
    size = "streamed" if streamed else f"{len(response.content)} bytes"
    headers = masked_headers(response.headers, response._secrets)
    log.debug("< %s %s (%s) %s", response.status, url, size, headers)


def retry(error: ClientsmithError, delay: float) -> None:
    log.info("%s; trying again in %.1f s", str(error), delay)
