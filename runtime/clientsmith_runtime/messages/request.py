"""A request on its way out, as hooks and credentials see it."""

from __future__ import annotations

from collections.abc import MutableMapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx

from ..base.headers import COOKIE_SAFE
from ..base.masking import masked_url
from ..base.urls import with_query_value
from ..wire.payload import Payload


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
        self.url = with_query_value(self.url, name, value)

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
