"""A request on its way out, as hooks, middleware and credentials see it."""

from __future__ import annotations

import re
from collections.abc import MutableMapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import quote

import httpx

from ..base.headers import add_cookies
from ..base.masking import mask_url
from ..base.urls import with_query_value

if TYPE_CHECKING:
    from ..wire.payload import Payload

# No server can have set these. All else in a cookie must go back as it came.
_NOT_IN_COOKIE = re.compile(r"[;\x00-\x08\x0a-\x1f\x7f]|^[ \t]|[ \t]$")


def _escape(match: re.Match[str]) -> str:
    return quote(match[0])


@dataclass(repr=False)
class Request:
    """One request. Hooks, middleware and credentials each get a copy to change."""

    operation: str
    """The endpoint's name, such as "pets.get_pet"; outside the spec, "GET /path"."""
    method: str
    """The HTTP method, in upper case."""
    url: str
    """The whole URL, with its query percent-encoded."""
    headers: MutableMapping[str, str]
    """The headers, whose names ignore case."""
    content: bytes | Payload | None = None
    """The body. It is not bytes if it is large, or is read while it is sent."""
    secrets: set[str] = field(default_factory=set)
    """Values to mask wherever this request or its response is shown."""
    _: KW_ONLY
    credentials: tuple[str, ...] = field(default=(), compare=False)
    """Random text that stands for each object from the `auth` option that will sign it."""
    is_trusted: bool = True
    """False once it goes to an origin that must get no credentials."""

    def set_query(self, name: str, value: str) -> None:
        """Set one query parameter, in place of any of that name."""
        self.url = with_query_value(self.url, name, value)

    def set_cookie(self, name: str, value: str) -> None:
        """Set one cookie, in place of any of that name."""
        name, value = (_NOT_IN_COOKIE.sub(_escape, text) for text in (name, value))
        add_cookies(self.headers, [(name.replace("=", "%3D"), value)])

    def copy(self) -> Request:
        """Return a request that can be changed without changing this one."""
        return Request(
            self.operation,
            self.method,
            self.url,
            httpx.Headers(self.headers, encoding="utf-8"),
            self.content,
            set(self.secrets),
            credentials=self.credentials,
            is_trusted=self.is_trusted,
        )

    @property
    def replayable(self) -> bool:
        """False if the body is a stream that has been read and cannot be sent again."""
        return getattr(self.content, "replayable", True)

    def __repr__(self) -> str:
        return f"<Request {self.method} {mask_url(self.url, self.secrets)}>"
