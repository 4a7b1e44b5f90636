"""What a span says about a request, with all that may be secret left out."""

import os
import re
from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from ..base import urls
from ..base.leaks import reveals
from ..base.masking import MASK, may_be_credential, scrub
from ..messages.request import Request
from ..operations import AnyCall, argument_data

_REDACTED = "REDACTED"
_KNOWN_METHODS = "CONNECT,DELETE,GET,HEAD,OPTIONS,PATCH,POST,PUT,QUERY,TRACE"


def request_attributes(
    request: Request, template: str | None, resend_count: int
) -> tuple[str, dict[str, Any]]:
    """Return the name of a request's span, and the attributes that it starts with."""
    known = os.environ.get("OTEL_INSTRUMENTATION_HTTP_KNOWN_METHODS", _KNOWN_METHODS)
    is_known = request.method in known.split(",")
    origin = urlsplit(urls.origin_of(request.url))
    host = _redact(origin.hostname or "", {each.lower() for each in request.secrets})
    attributes = {
        "http.request.method": request.method if is_known else "_OTHER",
        "http.request.method_original": None if is_known else request.method,
        "http.request.resend_count": resend_count,
        "server.address": host,
        "server.port": origin.port,
        "url.full": redact_url(request.url, request.secrets, shows_path=False),
        "url.template": template,
    }
    name = " ".join(filter(None, [request.method if is_known else "HTTP", template]))
    return name, {key: value for key, value in attributes.items() if value}


def secrets_in_path(call: AnyCall) -> set[str]:
    """Return the values of the path parameters whose names suggest a credential."""
    return {
        str(argument_data(call, argument))
        for argument, parameter in call.operation.parameters.items()
        if parameter.location == "path" and may_be_credential(parameter.name)
    }


def redact_url(url: str, secrets: Collection[str], *, shows_path: bool) -> str:
    """Return a URL without its user, its secrets and the values of its query.

    No value is kept, because a signed link's parameters may have any names.
    """
    parts = urlsplit(urls.without_userinfo(url))
    path = re.sub(";[^/]*", f";{_REDACTED}", _redact(parts.path, secrets))
    if not shows_path or reveals(path, secrets):
        path = f"/{_REDACTED}"
    # A field without a value may itself be a token, with or without Base64's padding.
    fields = [
        f"{_redact(name, secrets)}={_REDACTED}" if value.strip("=") else _REDACTED
        for name, _, value in (each.partition("=") for each in urls.query_fields(url))
    ]
    address = f"{parts.scheme}://{_redact(parts.netloc, secrets)}{path}"
    return urls.with_query_fields(address, fields)


def _redact(text: str, secrets: Collection[str]) -> str:
    return scrub(text, secrets).replace(MASK, _REDACTED)
