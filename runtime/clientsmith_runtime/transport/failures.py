"""What a failure of the HTTP library means."""

import socket
import ssl
from collections.abc import Iterator

import httpx

from ..base.masking import masked_url, scrub
from ..errors import Layer, NetworkError
from ..messages.request import Request

LIBRARY_ERRORS = (httpx.TransportError, ssl.SSLError)
_UNSENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)
# These tell of a connection that broke, and nothing about certificates or protocols.
_BROKEN_TLS = (
    ssl.SSLEOFError,
    ssl.SSLSyscallError,
    ssl.SSLWantReadError,
    ssl.SSLWantWriteError,
    ssl.SSLZeroReturnError,
)


class ProxyLoginError(NetworkError):
    """The proxy answered 407."""


def is_lasting(error: NetworkError) -> bool:
    """Whether a retry would meet the same refusal."""
    return error.layer == "tls" or isinstance(error, ProxyLoginError)


def failure(request: Request, problem: str, layer: Layer, sent: bool) -> NetworkError:
    return NetworkError(_message(request, problem, layer), layer, sent)


def proxy_refusal(request: Request) -> NetworkError:
    problem = "407: the proxy's user or password is wrong or missing"
    return ProxyLoginError(_message(request, problem, "proxy"), "proxy", sent=False)


def explained(error: Exception, request: Request, proxied: bool) -> NetworkError:
    """Our error for one of the library's, which holds the request and its secrets."""
    problem = str(error) or type(error).__name__
    if isinstance(error, httpx.ProxyError):
        if problem.startswith("407"):
            return proxy_refusal(request)
        return failure(request, problem, "proxy", sent=False)
    sent = not isinstance(error, _UNSENT)
    return failure(request, problem, _layer(error, sent, proxied), sent)


def _layer(error: Exception, sent: bool, proxied: bool) -> Layer:
    if isinstance(error, httpx.TimeoutException):
        return "timeout"
    causes = list(_causes(error))
    if any(map(_is_tls_refusal, causes)):
        return "tls"
    if sent:
        return "transfer"
    if proxied:  # the only address that we look up and connect to is the proxy's
        return "proxy"
    return "dns" if any(isinstance(c, socket.gaierror) for c in causes) else "connect"


def _is_tls_refusal(error: BaseException) -> bool:
    is_garbled = "BAD_RECORD_MAC" in str(error)
    is_tls = isinstance(error, ssl.SSLError) and not isinstance(error, _BROKEN_TLS)
    return is_tls and not is_garbled


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        # Not __context__, which leads on to whatever the caller is handling.
        wrapped = (each for each in error.args if isinstance(each, BaseException))
        error = error.__cause__ or next(wrapped, None)


def _message(request: Request, problem: str, layer: Layer) -> str:
    address = masked_url(request.url.partition("?")[0])
    text = f"{request.method} {address}: {layer} error: {problem}"
    return scrub(text, request.secrets)
