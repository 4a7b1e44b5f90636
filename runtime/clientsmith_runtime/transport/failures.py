"""Turning the HTTP library's errors into a NetworkError that names the layer."""

import socket
import ssl
from collections.abc import Iterator

import httpx

from ..base.masking import mask_url, scrub
from ..base.urls import without_query
from ..errors import Layer, NetworkError
from ..messages.request import Request

LIBRARY_ERRORS = (httpx.TransportError, ssl.SSLError)
_BEFORE_SENDING = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
# These mean that the connection broke, not that a certificate or protocol was refused.
_BROKEN_TLS = (
    ssl.SSLEOFError,
    ssl.SSLSyscallError,
    ssl.SSLWantReadError,
    ssl.SSLWantWriteError,
    ssl.SSLZeroReturnError,
)
# OpenSSL has these codes for a record that was damaged on the way.
_DAMAGED_RECORD = ("DECRYPTION_FAILED_OR_BAD_RECORD_MAC", "SSLV3_ALERT_BAD_RECORD_MAC")
# Newer versions report the same under one general code, which Python may not know. During
# the handshake it can also mean that the server does not speak TLS.
_RECORD_FAILURE = ("RECORD_LAYER_FAILURE", None)


class ProxyLoginError(NetworkError):
    """The proxy answered 407."""


class UndecodableError(NetworkError):
    """The body arrived, but its Content-Encoding cannot be undone."""


def is_permanent(error: NetworkError) -> bool:
    """Return whether a retry would meet the same refusal."""
    return error.layer == "tls" or isinstance(error, ProxyLoginError | UndecodableError)


def network_error(
    request: Request, problem: str, layer: Layer, sent: bool
) -> NetworkError:
    """Return an error that names the request, without its secrets."""
    return NetworkError(_message(request, problem, layer), layer, sent)


def proxy_login_error(request: Request) -> NetworkError:
    """Return the error for a 407."""
    problem = "407: the proxy's user or password is wrong or missing"
    return ProxyLoginError(_message(request, problem, "proxy"), "proxy", sent=False)


def translate_error(error: Exception, request: Request, proxied: bool) -> NetworkError:
    """Return our error for one of the library's, which may hold the request's secrets."""
    problem = str(error) or type(error).__name__
    if isinstance(error, UndecodableError):
        return UndecodableError(_message(request, problem, error.layer), error.layer)
    if isinstance(error, httpx.ProxyError):
        return network_error(request, problem, "proxy", sent=False)
    sent = not isinstance(error, _BEFORE_SENDING)
    return network_error(request, problem, _layer_of(error, sent, proxied), sent)


def _layer_of(error: Exception, sent: bool, proxied: bool) -> Layer:
    if isinstance(error, httpx.TimeoutException):
        return "timeout"
    causes = list(_causes(error))
    if any(_is_tls_refusal(cause, sent) for cause in causes):
        return "tls"
    if sent:
        return "transfer"
    # Behind a proxy, the only address that we look up and connect to is the proxy's.
    if proxied:
        return "proxy"
    return "dns" if any(isinstance(c, socket.gaierror) for c in causes) else "connect"


def _is_tls_refusal(error: BaseException, sent: bool) -> bool:
    is_tls = isinstance(error, ssl.SSLError) and not isinstance(error, _BROKEN_TLS)
    reason = getattr(error, "reason", None)
    is_damaged = reason in _DAMAGED_RECORD or (sent and reason in _RECORD_FAILURE)
    return is_tls and not is_damaged


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        # `__context__` is not followed: it leads to whatever the caller was handling.
        wrapped = (each for each in error.args if isinstance(each, BaseException))
        error = error.__cause__ or next(wrapped, None)


def _message(request: Request, problem: str, layer: Layer) -> str:
    url = mask_url(without_query(request.url))
    return scrub(f"{request.method} {url}: {layer} error: {problem}", request.secrets)
