"""The log of requests and responses that the `debug` option turns on."""

import logging

from ..base.masking import mask_headers, mask_url
from ..messages.request import Request
from ..messages.response import AnyResponse, context_of
from .logs import log


def show_debug_log() -> None:
    """Send our debug log to stderr, unless logging is set up already."""
    log.setLevel(logging.DEBUG)
    if not log.hasHandlers():
        log.addHandler(logging.StreamHandler())


def log_request(request: Request) -> None:
    """Log a signed request, with its secrets masked."""
    url = mask_url(request.url, request.secrets)
    headers = mask_headers(request.headers, request.secrets)
    log.debug("> %s %s %s", request.method, url, headers)


def log_response(response: AnyResponse) -> None:
    """Log a response's status, size and headers, with its secrets masked."""
    secrets = context_of(response).secrets
    size = "streamed" if response.is_streamed else f"{len(response.content)} bytes"
    url = mask_url(response.url, secrets)
    headers = mask_headers(response.headers, secrets)
    log.debug("< %s %s (%s) %s", response.status, url, size, headers)
