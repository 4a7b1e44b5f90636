"""OpenTelemetry spans for the `tracing` option, made by a call hook and a middleware.

The attributes are those of OpenTelemetry's semantic conventions for HTTP clients. An
error's message is never recorded, since it may quote a signed URL or a body.
"""

from __future__ import annotations

import sys
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from ..base.lazy import require
from ..base.urls import without_query
from ..errors import ClientsmithError, ConfigError, NetworkError
from ..messages.request import Request
from ..messages.response import AnyResponse, ApiError
from ..operations import AnyCall, Call
from .attributes import redact_url, request_attributes, secrets_in_path


@dataclass
class _TracedCall:
    call: AnyCall
    sends: int = 0
    address: str = ""
    """The URL of its first request, without the query."""


_current_call = ContextVar[_TracedCall]("current_call")


class Tracing:
    """Makes a client's spans. A login's requests get spans, and carry no context."""

    def __init__(self, provider: Any, is_login: bool) -> None:
        self._trace = require("opentelemetry.trace", "tracing", "opentelemetry-api")
        self._inject = require("opentelemetry.propagate", "tracing").inject
        if provider is not True and not hasattr(provider, "get_tracer"):
            raise ConfigError("tracing must be True, False or a TracerProvider")
        source = self._trace if provider is True else provider
        self._tracer, self._is_login = source.get_tracer("clientsmith"), is_login

    @contextmanager
    def trace_call(self, call: AnyCall) -> Iterator[None]:
        """Put a span around a whole call."""
        # Outside the spec, a call's name has its path, which may hold an ID or a key.
        other_name = "login" if self._is_login else "request"
        # The variable needs no reset, because a call hook has a context of its own.
        _current_call.set(_TracedCall(call))
        with self._span(call.name if call.is_declared else other_name):
            yield

    async def trace_request(
        self, request: Request, send: Callable[[Request], Awaitable[AnyResponse]]
    ) -> AnyResponse:
        """Put a span around one request, and pass its context on to the API."""
        address = without_query(request.url)
        # Other middleware may send from a thread that does not have the call's context.
        traced = _current_call.get(None) or _TracedCall(Call.to(request.method, ""))
        call, traced.address = traced.call, traced.address or address
        # A redirect's path, or one on another origin, may be a signed link.
        is_own_path = request.is_trusted and address == traced.address
        template = call.operation.path if call.is_declared and is_own_path else None
        name, attributes = request_attributes(request, template, traced.sends)
        traced.sends += 1
        kind, secret_count = self._trace.SpanKind.CLIENT, len(request.secrets)
        with self._span(name, kind=kind, attributes=attributes) as span:
            if request.is_trusted and not self._is_login:
                self._inject(request.headers)
            response = None
            try:
                with _without_other_http_spans():
                    response = await send(request)
            finally:
                # A server's link may repeat a key, which is known only after signing.
                is_signed = response or len(request.secrets) > secret_count
                if is_own_path and (is_signed or not request.credentials):
                    secrets = request.secrets | secrets_in_path(call)
                    url = redact_url(request.url, secrets, shows_path=True)
                    span.set_attribute("url.full", url)
            span.set_attribute("http.response.status_code", response.status)
            if response.status >= 400:
                self._fail(span, str(response.status))
            return response

    @contextmanager
    def _span(self, name: str, **options: Any) -> Iterator[Any]:
        with self._tracer.start_as_current_span(
            name, record_exception=False, set_status_on_exception=False, **options
        ) as span:
            try:
                yield span
            except BaseException as error:
                if isinstance(error, CancelledError) or not isinstance(
                    error, Exception
                ):
                    span.set_attribute("clientsmith.cancelled", True)
                elif not (isinstance(error, ClientsmithError) and error.skipped):
                    self._fail(span, *_describe(error))
                raise

    def _fail(self, span: Any, error_type: str, description: str | None = None) -> None:
        span.set_attribute("error.type", error_type)
        span.set_status(self._trace.StatusCode.ERROR, description)


def _describe(error: Exception) -> tuple[str, str | None]:
    """Return an error's type, and a description that holds none of its text."""
    if isinstance(error, NetworkError):
        return "NetworkError", f"{error.layer} error"
    status = f"status {error.status}" if isinstance(error, ApiError) else None
    return type(error).__name__, status


def _without_other_http_spans() -> AbstractContextManager[object]:
    """Keep OpenTelemetry's instrumentation of httpx, if it is loaded, off our requests.

    It would record the signed URL, replace a header that a signature covers, and pass
    the context to any origin.
    """
    utils = sys.modules.get("opentelemetry.instrumentation.utils")
    return utils.suppress_http_instrumentation() if utils else nullcontext()
