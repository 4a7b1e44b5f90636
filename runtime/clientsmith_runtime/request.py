"""A request on its way out, as hooks and credentials see it."""

from __future__ import annotations

import re
from collections.abc import MutableMapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote_plus, urlsplit

import httpx

from .errors import ArgumentError
from .masking import masked_url
from .wire.uploads import Payload

_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_BAD_HEADER_VALUE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]|^[ \t]|[ \t]$")
COOKIE_SAFE = "!#$&'()*+/:<=>?@[]^`{|}"


@dataclass(repr=False)
class Request:
    """One attempt. A request hook may change any of its public fields."""

    operation: str
    method: str
    url: str
    headers: MutableMapping[str, str]
    content: bytes | Payload | None = None
    secrets: set[str] = field(default_factory=set)
    """Values to mask wherever this request or its reply is shown."""
    # What each credential signed with, so that it can tell if a refusal is news.
    _signed_with: dict[int, Any] = field(default_factory=dict)

    _call: Any = None

    def set_query(self, name: str, value: str) -> None:
        self.url = with_query(self.url, name, value)

    def set_cookie(self, name: str, value: str) -> None:
        pairs = self.headers.get("Cookie", "").split("; ")
        kept = [pair for pair in pairs if pair and pair.partition("=")[0] != name]
        # A value that the server has set, escaped or in quotes, goes back as it came.
        text = quote(value, safe=COOKIE_SAFE + '%"')
        pair = f"{quote(name, safe='[]$')}={text}"
        self.headers["Cookie"] = "; ".join([*kept, pair])

    def _copy(self) -> Request:
        headers = httpx.Headers(self.headers, encoding="utf-8")
        secrets = set(self.secrets)
        return Request(
            self.operation,
            self.method,
            self.url,
            headers,
            self.content,
            secrets,
            _call=self._call,
        )

    @property
    def _replayable(self) -> bool:
        return not isinstance(self.content, Payload) or self.content.replayable

    def __repr__(self) -> str:
        return f"<Request {self.method} {masked_url(self.url, self.secrets)}>"


def with_query(url: str, name: str, value: str) -> str:
    """`url` with one query value set, and the rest of it byte for byte."""
    address, _, query = url.partition("?")
    kept = [pair for pair in query.split("&") if pair and query_name(pair) != name]
    pair = f"{quote(name, safe='$')}={quote(value, safe='')}"
    return f"{address}?{'&'.join([*kept, pair])}"


def query_name(pair: str) -> str:
    return unquote_plus(pair.partition("=")[0])


@lru_cache(maxsize=128)
def origin_of(url: str) -> str:
    """Scheme, host and port, spelled one way; empty for what is not an HTTP URL."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return ""
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return ""
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}:{port}"


def check_header(name: str, value: str, error: type[Exception] = ArgumentError) -> None:
    """Refuse here what the HTTP library would refuse with the value in its message."""
    if not _HEADER_NAME.fullmatch(name):
        raise error(f"{name!r} cannot be the name of a header")
    if _BAD_HEADER_VALUE.search(value):
        raise error(
            f"the value for the header {name} has a line break, a control character"
            " or a space at one end"
        )
