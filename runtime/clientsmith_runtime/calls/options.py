"""A client's options, and how later ones are merged into earlier ones."""

from __future__ import annotations

import ssl
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypedDict

import httpx

from ..base.checks import check_option_names
from ..errors import ConfigError, Drift
from ..operations import Api
from ..policies.keyring import Credentials
from ..policies.rate_limit import RateLimit
from ..policies.retry import Retry
from ..policies.routes import Routes
from ..transport.connection import Timeout
from ..transport.tls import Tls
from .hooks import Hooks, Middleware


class TracerProvider(Protocol):
    """OpenTelemetry's class of this name, whose package a user may not have."""

    def get_tracer(self, name: str, /) -> object:
        """Return what starts the spans of one library."""


class Options(TypedDict, total=False):
    """What a client's constructor and `with_options` take. `Client` describes each."""

    base_url: str | None
    server: int | str
    server_variables: Mapping[str, str]
    auth: Credentials | None
    headers: Mapping[str, str | None]
    query: Mapping[str, Any]
    cookies: Mapping[str, str | None]
    extra_body: Mapping[str, Any] | None

    retry: Retry | None
    idempotency_header: str | None
    rate_limit: RateLimit | None
    routes: Routes
    hooks: Hooks | None
    middleware: Sequence[Middleware] | None
    debug: bool
    tracing: bool | TracerProvider | None

    validation: Literal["lenient", "strict"]
    check_requests: bool
    on_drift: Callable[[Drift], object] | None
    accept: str | None
    content_type: str | None
    charset: str | None
    max_reply_size: int

    timeout: float | Timeout | None
    deadline: float | None
    max_redirects: int
    trusted_origins: Sequence[str]
    alias_origins: Sequence[str]
    tls: Tls | ssl.SSLContext | None
    proxy: str | bool
    pool_size: int
    http2: bool
    transport: httpx.BaseTransport | httpx.AsyncBaseTransport | None


_MERGED_BY_KEY = ("headers", "query", "cookies", "server_variables", "routes")
_Values = Mapping[str, Any]


def merge_options(old: _Values, new: _Values, api: Api) -> dict[str, Any]:
    """Return `old` updated by `new`. Mappings merge by key, and middleware is appended."""
    check_option_names(new, [*Options.__annotations__, *api.client_parameters])
    options = {**old, **new}
    for name in _MERGED_BY_KEY:
        if name in new:
            options[name] = _merge_mapping(name, old.get(name, {}), new[name])
    if (fields := new.get("extra_body")) is not None:
        from .extra_body import merge_extra_body

        options["extra_body"] = merge_extra_body(old.get("extra_body"), fields)
    if (added := new.get("middleware")) is not None:
        if not isinstance(added, Sequence) or not all(map(callable, added)):
            raise ConfigError(
                "middleware must be a list of async functions that take (request, send)"
            )
        options["middleware"] = (*(old.get("middleware") or ()), *added)
    return options


def _merge_mapping(name: str, old: Mapping[Any, Any], new: object) -> dict[Any, Any]:
    """Merge key by key. A value of None removes its key."""
    if not isinstance(new, Mapping | None):
        raise ConfigError(f"{name} must be a dict")
    new = new or {}
    if name == "headers":
        replaced = {str(key).lower() for key in new}
        old = {key: value for key, value in old.items() if key.lower() not in replaced}
    return {key: value for key, value in {**old, **new}.items() if value is not None}
