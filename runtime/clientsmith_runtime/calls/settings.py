"""A client's options: checked when given, and combined by `with_options`."""

from __future__ import annotations

import codecs
import re
import ssl
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any, Literal, TypedDict, TypeVar
from urllib.parse import parse_qsl

import httpx

from ..base.checks import check_number, did_you_mean
from ..base.headers import check_header
from ..base.masking import may_be_credential
from ..base.urls import origin_of
from ..errors import ConfigError, Drift
from ..operations import Api, Operation, Server
from ..policies.credentials import Credentials, Keyring
from ..policies.rate_limit import RateLimit
from ..policies.retry import Retry
from ..policies.routes import Routes, RouteTable
from ..schema.json_data import to_json_data
from ..transport.connection import Connection, Timeout, check_timeout
from ..transport.tls import Tls
from ..wire.styles import text_of
from .hooks import Hooks

T = TypeVar("T")


class Options(TypedDict, total=False):
    """What a client's constructor and `with_options` take."""

    base_url: str | None
    server: int | str
    server_variables: Mapping[str, str]
    auth: Credentials | None
    headers: Mapping[str, str | None]
    query: Mapping[str, Any]
    cookies: Mapping[str, str | None]

    retry: Retry | None
    rate_limit: RateLimit | None
    routes: Routes
    hooks: Hooks | None
    debug: bool

    validation: Literal["lenient", "strict"]
    check_requests: bool
    on_drift: Callable[[Drift], object] | None
    accept: str | None
    content_type: str | None
    charset: str | None
    max_reply_size: int

    timeout: float | Timeout | None
    max_redirects: int
    trusted_origins: Sequence[str]
    alias_origins: Sequence[str]
    tls: Tls | ssl.SSLContext | None
    proxy: str | bool
    pool_size: int
    http2: bool
    transport: httpx.BaseTransport | httpx.AsyncBaseTransport | None


_MERGED = ("headers", "query", "cookies", "server_variables", "routes")


def combined(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Later options replace earlier ones; those that are mappings, key by key."""
    options = {**old, **new}
    for name, value in new.items():
        if name not in Options.__annotations__:
            hint = did_you_mean(name, Options.__annotations__)
            raise ConfigError(f"there is no option {name!r}{hint}")
        if name in _MERGED:
            if not isinstance(value, Mapping | None):
                raise ConfigError(f"{name} must be a dict")
            kept, value = old.get(name, {}), value or {}
            if name == "headers":
                replaced = {str(key).lower() for key in value}
                kept = {k: v for k, v in kept.items() if k.lower() not in replaced}
            merged = {**kept, **value}
            options[name] = {k: v for k, v in merged.items() if v is not None}
    return options


class Settings:
    """Options in the form that the call loop uses."""

    def __init__(self, options: Mapping[str, Any], api: Api) -> None:
        self.options, self.api = options, api
        self.keyring = Keyring(options.get("auth"), api)
        self.headers = _texts(options.get("headers", {}))
        self.cookies = _texts(options.get("cookies", {}))
        self.query: Mapping[str, Any] = options.get("query", {})
        # Masking a cookie such as "1" would garble every message.
        self.secrets = {value for value in self.cookies.values() if len(value) >= 8}
        self._explicit_url = self._typed("base_url", str)
        self.base_url = self._base_url()
        in_url = _texts(options.get("server_variables", {}))
        in_url |= dict(parse_qsl(self.base_url.partition("?")[2])) | _texts(self.query)
        for name, value in (self.headers | self.cookies | in_url).items():
            if may_be_credential(name):
                self.secrets |= {value, value.rpartition(" ")[2]}
        for name, value in self.headers.items():
            check_header(name, value, ConfigError)

        is_off = options.get("retry", True) is None
        self.retry = self._typed("retry", Retry) or (Retry(0) if is_off else Retry())
        self.rate_limit = self._typed("rate_limit", RateLimit)
        self.routes = RouteTable(options.get("routes", {}))
        self.hooks = self._typed("hooks", Hooks) or Hooks()
        self.debug = bool(self._typed("debug", bool))

        if options.get("validation", "lenient") not in ("lenient", "strict"):
            raise ConfigError("validation must be 'lenient' or 'strict'")
        self.strict = options.get("validation") == "strict"
        self.check_requests = self._typed("check_requests", bool) is not False
        self.on_drift: Callable[[Drift], object] | None = options.get("on_drift")
        if self.on_drift is not None and not callable(self.on_drift):
            raise ConfigError("on_drift must be a function")
        self.accept = self._typed("accept", str)
        self.content_type = self._typed("content_type", str)
        check_header("Accept", self.accept or "", ConfigError)
        check_header("Content-Type", self.content_type or "", ConfigError)
        self.charset = _charset(self._typed("charset", str))
        self.max_reply_size = self._count("max_reply_size", 256 * 2**20)

        self.timeout = _timeout(options.get("timeout", Timeout()))
        self.max_redirects = self._count("max_redirects", 10)
        self.trusted_origins = self._origins("trusted_origins")
        self.alias_origins = self._origins("alias_origins")
        names = [field.name for field in fields(Connection)]
        given = {n: options[n] for n in names if options.get(n) is not None}
        self.connection = Connection(**given)

    def _typed(self, name: str, kind: type[T]) -> T | None:
        value = self.options.get(name)
        if value is not None and not isinstance(value, kind):
            found = type(value).__name__
            raise ConfigError(f"{name} must be a {kind.__name__}, not {found}")
        return value

    def _count(self, name: str, default: int) -> int:
        count: int = self.options.get(name, default)
        check_number(name, count, whole=True)
        return count

    def _origins(self, name: str) -> set[str]:
        given = self.options.get(name) or ()
        urls = given if isinstance(given, Collection) else [""]
        origins = {origin_of(str(url)) for url in urls}
        if "" in origins:
            raise ConfigError(
                f"{name} must be a list such as ['https://eu.example.com']"
            )
        return origins

    def _base_url(self) -> str:
        url = self._explicit_url
        if url is None:
            return self._server_url(self._chosen_server()) if self.api.servers else ""
        if not origin_of(url) or re.search(r"[\s#]", url):
            raise ConfigError(
                "base_url must be a URL such as https://api.example.com/v1"
            )
        if re.match(r"\w+://[^/?]*@", url):
            raise ConfigError("base_url holds a password; use auth=auth.Basic(...)")
        return url

    def _chosen_server(self) -> Server:
        choice = self.options.get("server", 0)
        for index, server in enumerate(self.api.servers):
            if choice in (index, server.description, server.url):
                return server
        known = ", ".join(repr(s.description or s.url) for s in self.api.servers)
        raise ConfigError(f"server must be an index or one of {known}")

    def _server_url(self, server: Server) -> str:
        given = _texts(self.options.get("server_variables", {}))
        url = server.url
        for name, default in server.variables.items():
            value, choices = given.get(name, default), server.choices.get(name)
            if name in given and choices and value not in choices:
                raise ConfigError(f"server_variables: {name} must be one of {choices}")
            url = url.replace(f"{{{name}}}", value)
        for name in given.keys() - self.api.variables:
            hint = did_you_mean(name, self.api.variables)
            raise ConfigError(f"server_variables: no server has {name!r}{hint}")
        return url

    def base_url_for(self, operation: Operation) -> str:
        if self._explicit_url or not operation.servers:
            return self.base_url
        url = self._server_url(operation.servers[0])
        return url if origin_of(url) else str(httpx.URL(self.base_url).join(url))

    def home(self, operation: Operation) -> set[str]:
        """The origins that credentials are meant for."""
        return {origin_of(self.base_url_for(operation)), *self.trusted_origins}

    def trusts(self, url: str, operation: Operation) -> bool:
        """Whether a request that starts at `url` carries the credentials."""
        home, origin = origin_of(self.base_url_for(operation)), origin_of(url)
        return not home or origin == home or origin in self.trusted_origins


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {str(name): text_of(to_json_data(value)) for name, value in values.items()}


def _charset(name: str | None) -> str | None:
    try:
        return name and codecs.lookup(name) and name
    except LookupError:
        raise ConfigError(f"charset: there is no encoding {name!r}") from None


def _timeout(value: float | Timeout | None) -> Timeout:
    if isinstance(value, Timeout):
        return value
    check_timeout("timeout", value)
    return Timeout(connect=value, read=value, pool=value)
