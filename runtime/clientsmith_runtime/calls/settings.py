"""A client's options, checked and in the form that the call loop uses."""

from __future__ import annotations

import codecs
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any, NamedTuple, TypeVar

import httpx

from ..base.checks import check_function, check_number, check_optional
from ..base.headers import check_header
from ..base.masking import MIN_GUESSED_SECRET, may_be_credential
from ..base.urls import has_userinfo, origin_of, query_items
from ..errors import ConfigError, Drift
from ..operations import AnyCall, Api, Operation, Server
from ..policies.keyring import Keyring
from ..policies.rate_limit import RateLimit
from ..policies.retry import Retry
from ..policies.routes import Router
from ..schema.json_data import to_json_data
from ..transport.connection import Connection, Timeout, check_timeout
from ..wire.styles import text_of
from .hooks import Hooks, Middleware
from .options import merge_options

T = TypeVar("T")


class CallerChoices(NamedTuple):
    """The routes and the retry that the caller set, as opposed to generated defaults.

    They are kept apart because only the caller's override an endpoint's own.
    """

    routes: Mapping[Any, Any] = {}
    """A value of None removes the endpoint's route with that key."""
    sets_retry: bool = False

    def merge(self, options: Mapping[str, Any]) -> CallerChoices:
        """Return these choices, updated by those in `options`."""
        routes = {**self.routes, **(options.get("routes") or {})}
        return CallerChoices(routes, self.sets_retry or "retry" in options)


class Settings:
    """Options that have been checked. A bad one raises ConfigError here."""

    def __init__(
        self,
        options: Mapping[str, Any],
        api: Api,
        caller: CallerChoices,
        is_login: bool = False,
    ) -> None:
        self.options, self.api, self.caller = options, api, caller
        self.keyring = Keyring(options.get("auth"), api)
        self.headers = _to_texts(options.get("headers", {}))
        self.cookies = _to_texts(options.get("cookies", {}))
        self.query: Mapping[str, Any] = options.get("query", {})
        self._explicit_url = self._get("base_url", str)
        self.base_url = self._resolve_base_url()
        self.secrets = self._find_secrets()
        for name, value in self.headers.items():
            check_header(name, value, ConfigError)

        is_off = options.get("retry", True) is None
        self.retry = self._get("retry", Retry) or (Retry(0) if is_off else Retry())
        self.idempotency_header = self._get("idempotency_header", str)
        if self.idempotency_header is not None:
            check_header(self.idempotency_header, "", ConfigError)
        self.rate_limit = self._get("rate_limit", RateLimit)
        self.routes = Router()
        if options.get("routes"):
            from ..policies.route_table import RouteTable

            self.routes = RouteTable(options["routes"])
        self.hooks = self._get("hooks", Hooks) or Hooks()
        self.middleware: Sequence[Middleware] = options.get("middleware") or ()
        self.call_hooks = [] if self.hooks.call is None else [self.hooks.call]
        is_held = "tracing" in api.client_parameters
        if options.get("tracing") not in (None, False) and not is_held:
            from ..tracing import Tracing

            tracing = Tracing(options["tracing"], is_login)
            self.call_hooks.insert(0, tracing.trace_call)
            # As the innermost, it sees just the requests that are really sent.
            self.middleware = (*self.middleware, tracing.trace_request)
        self.debug = bool(self._get("debug", bool))

        if options.get("validation", "lenient") not in ("lenient", "strict"):
            raise ConfigError("validation must be 'lenient' or 'strict'")
        self.strict = options.get("validation") == "strict"
        self.check_requests = self._get("check_requests", bool) is not False
        self.on_drift: Callable[[Drift], object] | None = options.get("on_drift")
        check_function("on_drift", self.on_drift)
        self.accept = self._get("accept", str)
        self.content_type = self._get("content_type", str)
        check_header("Accept", self.accept or "", ConfigError)
        check_header("Content-Type", self.content_type or "", ConfigError)
        self.charset = _check_charset(self._get("charset", str))
        self.max_reply_size = self._get_count("max_reply_size", 256 * 2**20)

        self.timeout = _to_timeout(options.get("timeout", Timeout()))
        self.deadline: float | None = options.get("deadline")
        check_timeout("deadline", self.deadline)
        self.max_redirects = self._get_count("max_redirects", 10)
        self.trusted_origins = self._get_origins("trusted_origins")
        self.alias_origins = self._get_origins("alias_origins")
        names = [f.name for f in fields(Connection) if options.get(f.name) is not None]
        self.connection = Connection(**{name: options[name] for name in names})

    def with_options(self, options: Mapping[str, Any]) -> Settings:
        """Return these settings, updated by the caller's `options`."""
        merged = merge_options(self.options, options, self.api)
        return Settings(merged, self.api, self.caller.merge(options))

    def complete(self, call: AnyCall) -> AnyCall:
        """Return a call with the client's value for each parameter that it leaves to it."""
        if not self.api.client_parameters:
            return call
        from .client_parameters import with_client_values

        return with_client_values(call, self.options, self.api.client_parameters)

    def key_header_for(self, operation: Operation) -> str | None:
        """Return the header in which an operation gets an idempotency key, if any."""
        is_read = operation.method in ("GET", "HEAD", "OPTIONS", "TRACE", "QUERY")
        own = operation.idempotency_header
        return own if own or is_read else self.idempotency_header

    def _get(self, name: str, expected: type[T]) -> T | None:
        return check_optional(name, self.options.get(name), expected)

    def _get_count(self, name: str, default: int) -> int:
        count: int = self.options.get(name, default)
        check_number(name, count, whole=True)
        return count

    def _get_origins(self, name: str) -> set[str]:
        value = self.options.get(name) or ()
        urls = value if isinstance(value, Collection) else [""]
        origins = {origin_of(str(url)) for url in urls}
        if "" in origins:
            raise ConfigError(
                f"{name} must be a list such as ['https://eu.example.com']"
            )
        return origins

    def _find_secrets(self) -> set[str]:
        """Return the cookies, and the other values whose names suggest a credential."""
        secrets = {v for v in self.cookies.values() if len(v) >= MIN_GUESSED_SECRET}
        in_url = _to_texts(self.options.get("server_variables", {}))
        in_url |= dict(query_items(self.base_url)) | _to_texts(self.query)
        for name, value in (self.headers | self.cookies | in_url).items():
            if value and may_be_credential(name):
                secrets |= {value, value.rpartition(" ")[2]}
        return secrets

    def _resolve_base_url(self) -> str:
        url = self._explicit_url
        if url is None:
            return self._server_url(self._choose_server()) if self.api.servers else ""
        if not origin_of(url) or re.search(r"[\s#]", url):
            raise ConfigError(
                "base_url must be a URL such as https://api.example.com/v1"
            )
        if has_userinfo(url):
            raise ConfigError("base_url holds a password; use auth=auth.Basic(...)")
        return url

    def _choose_server(self) -> Server:
        choice = self.options.get("server", 0)
        for index, server in enumerate(self.api.servers):
            if choice in (index, server.description, server.url):
                return server
        names = ", ".join(repr(s.description or s.url) for s in self.api.servers)
        raise ConfigError(f"server must be an index or one of {names}")

    def _server_url(self, server: Server) -> str:
        values = _to_texts(self.options.get("server_variables", {}))
        if not (values or server.variables):
            return server.url
        from .server_variables import fill_variables

        return fill_variables(server, values, self.api)

    def base_url_for(self, operation: Operation) -> str:
        """Return the base URL of an operation, which may have a server of its own."""
        if self._explicit_url or not operation.servers:
            return self.base_url
        url = self._server_url(operation.servers[0])
        return url if origin_of(url) else str(httpx.URL(self.base_url).join(url))

    def origins_trusted_for(self, operation: Operation) -> set[str]:
        """Return the origins that the credentials are meant for."""
        return {origin_of(self.base_url_for(operation)), *self.trusted_origins}

    def trusts(self, url: str, operation: Operation) -> bool:
        """Return whether a request that starts at `url` carries the credentials."""
        base, origin = origin_of(self.base_url_for(operation)), origin_of(url)
        return not base or origin == base or origin in self.trusted_origins


def _to_texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {str(name): text_of(to_json_data(value)) for name, value in values.items()}


def _check_charset(name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name) and name
    except LookupError:
        raise ConfigError(f"charset: there is no encoding {name!r}") from None


def _to_timeout(value: float | Timeout | None) -> Timeout:
    if isinstance(value, Timeout):
        return value
    check_timeout("timeout", value)
    return Timeout(connect=value, read=value, pool=value)
