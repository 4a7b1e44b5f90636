"""Following redirects, without taking credentials along."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote_plus, urljoin, urlsplit

from ..base.masking import may_be_credential
from ..base.urls import origin_of
from ..messages.request import Request
from ..messages.response import Response

# The only headers that go to another origin. Without its condition or its key, a write
# could overwrite a newer one or happen twice.
_TRAVELS = re.compile(
    r"accept(-encoding|-language)?|user-agent|content-(type|encoding|language|range)"
    r"|range|if-(match|none-match|range|(un)?modified-since)|.*idempotency.?(key|token)",
    re.IGNORECASE,
)


class RedirectChain:
    """The way that one attempt takes. Credentials stay behind once it leaves `home`."""

    def __init__(self, request: Request, home: set[str], max_redirects: int) -> None:
        self._request, self._home = request, {origin_of(request.url), *home}
        self._limit, self._followed = max_redirects, 0
        self.has_left_home = False

    def follow(
        self, signed: Request, response: Response[Any, Any, Any]
    ) -> Request | None:
        """The unsigned request that a reply redirects to, if it is to be made."""
        is_redirect = response.status in (301, 302, 303, 307, 308)
        if not (is_redirect and self._limit and "Location" in response.headers):
            return None
        onward = _asked_for(self._request, response)
        if self._followed == self._limit:
            response._note = "there were more redirects than max_redirects"
        elif not origin_of(onward.url):
            response._note = "the redirect's address is not an HTTP URL"
        elif response.status == 302 and _is_in_doubt(self._request, onward):
            response._note = (
                "not followed, since a 302 does not say whether the"
                f" {self._request.method} was carried out"
            )
        elif not onward._replayable:
            response._note = "not followed, since the body is a stream that was read"
        else:
            self._guard(onward, signed)
            self._request, self._followed = onward, self._followed + 1
            return onward
        return None

    def _guard(self, onward: Request, signed: Request) -> None:
        onward.secrets |= signed.secrets
        # Servers often repeat the query in a redirect, a key in it included.
        private = _pairs(signed.url) - _pairs(self._request.url)
        here, there = origin_of(self._request.url), origin_of(onward.url)
        stays_home = there in self._home and not self.has_left_home
        if not (stays_home or there in (here, _upgraded(here))):
            self.has_left_home = True
            private |= {p for p in _pairs(signed.url) if _is_secret(p, signed.secrets)}
            for name in [n for n in onward.headers if not _TRAVELS.fullmatch(n)]:
                del onward.headers[name]
        address, _, query = onward.url.partition("?")
        kept = "&".join(p for p in query.split("&") if not _repeats(p, private))
        if kept != query:
            onward.url = f"{address}?{kept}" if kept else address


def _asked_for(request: Request, response: Response[Any, Any, Any]) -> Request:
    onward = request._copy()
    try:
        location = urljoin(request.url, response.headers["Location"])
    except ValueError:
        location = ""
    onward.url = location.partition("#")[0]
    # A moved resource (301) gets the same method: a GET would drop the write unnoticed.
    status, method = response.status, request.method
    if (status == 303 and method != "HEAD") or (status == 302 and method == "POST"):
        onward.method, onward.content = "GET", None
        for name in ("Content-Type", "Content-Length"):
            onward.headers.pop(name, None)
    for name, value in response.cookies.items():
        onward.set_cookie(name, value)
    return onward


def _is_in_doubt(request: Request, onward: Request) -> bool:
    """Whether following a 302 could repeat a write, or drop it.

    Servers send one both for "done, see there" and for "moved". After a POST it means
    the first, unless it leads to the same path on another origin or with another slash.
    """
    if request.method != "POST":
        return request.method not in ("GET", "HEAD", "OPTIONS", "QUERY")
    old, new = ((origin_of(r.url), urlsplit(r.url).path) for r in (request, onward))
    return old != new and old[1].rstrip("/") == new[1].rstrip("/")


def _upgraded(origin: str) -> str:
    """From HTTP to HTTPS on the usual ports, which is safer than staying."""
    return re.sub(r"^http://(.*):80$", r"https://\1:443", origin)


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return unquote_plus(name), unquote_plus(value)


def _pairs(url: str) -> set[tuple[str, str]]:
    return {_pair(text) for text in url.partition("?")[2].split("&") if text}


def _repeats(text: str, private: set[tuple[str, str]]) -> bool:
    """The value may itself be our URL, as in a login page's `next=`."""
    pair = _pair(text)
    return pair in private or not private.isdisjoint(_pairs(pair[1]))


def _is_secret(pair: tuple[str, str], secrets: set[str]) -> bool:
    return may_be_credential(pair[0]) and pair[1] in secrets
