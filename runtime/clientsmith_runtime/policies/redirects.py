"""Following redirects, without taking credentials to another origin."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple
from urllib.parse import urljoin

from ..base import urls
from ..base.leaks import decodings, reveals
from ..base.masking import MIN_GUESSED_SECRET, SECRET_NAME, may_be_credential
from ..base.urls import origin_of
from ..messages.request import Request
from ..messages.response import AnyResponse

# Only these headers go to another origin. Conditions and idempotency keys are among them,
# since without them a write could overwrite a newer one or happen twice.
_CROSS_ORIGIN_HEADERS = re.compile(
    r"accept(-encoding|-language)?|user-agent|content-(type|encoding|language|range)"
    r"|range|if-(match|none-match|range|(un)?modified-since)|.*idempotency.?(key|token)",
    re.IGNORECASE,
)


class Refusal(NamedTuple):
    """The decision not to follow a redirect."""

    reason: str


class RedirectChain:
    """The hops of one attempt. After one leaves the trusted origins, none is trusted.

    `key_names` are the query parameters in which credentials are known to go, and
    `url_before_hook` tells which parameters the request hook has added.
    """

    def __init__(
        self,
        request: Request,
        trusted_origins: set[str],
        max_redirects: int,
        key_names: Collection[str | None],
        url_before_hook: str,
    ) -> None:
        added = set(urls.query_items(request.url)) - set(
            urls.query_items(url_before_hook)
        )
        request.secrets |= {value for name, value in added if SECRET_NAME.search(name)}
        self._request, self._key_names = request, key_names
        self._trusted_origins = {origin_of(request.url), *trusted_origins}
        self._hops_left = max_redirects
        self._has_left = False

    def follow(self, sent: Request, response: AnyResponse) -> Request | Refusal | None:
        """Return the next hop's unsigned request, a refusal, or None for no redirect.

        `sent` is the signed request that `response` answers.
        """
        is_redirect = response.status in (301, 302, 303, 307, 308)
        if not (is_redirect and "Location" in response.headers):
            return None
        hop = _next_hop(self._request, response)
        if not self._hops_left:
            return Refusal("there were more redirects than max_redirects")
        if not origin_of(hop.url):
            return Refusal("the redirect's address is not an HTTP URL")
        if response.status == 302 and _is_ambiguous(self._request, hop):
            return Refusal(
                "not followed, since a 302 does not say whether the"
                f" {self._request.method} was carried out"
            )
        if not hop.replayable:
            return Refusal("not followed, since the body is a stream that was read")
        if not self._strip_credentials(hop, sent):
            return Refusal(
                f"not followed, since its address would show a key to {origin_of(hop.url)};"
                " list that in trusted_origins if it may have the key"
            )
        self._request, self._hops_left = hop, self._hops_left - 1
        return hop

    def _strip_credentials(self, hop: Request, sent: Request) -> bool:
        """Remove what the next origin must not get. Return whether that was possible."""
        hop.secrets |= sent.secrets
        keys: set[str] = set()
        # Servers often repeat the query in a redirect, with any key that signing added.
        sent_items = set(urls.query_items(sent.url))
        private = sent_items - set(urls.query_items(self._request.url))
        source, target = origin_of(self._request.url), origin_of(hop.url)
        is_trusted = target in self._trusted_origins and not self._has_left
        if not (is_trusted or target in (source, _upgrade_to_https(source))):
            self._has_left, hop.is_trusted, hop.credentials = True, False, ()
            private |= {
                (name, value)
                for name, value in sent_items
                if value in hop.secrets
                and (may_be_credential(name) or name in self._key_names)
            }
            # A key of some length is known in any place, and under any name.
            keys = {
                secret
                for secret in hop.secrets
                if len(secret) >= MIN_GUESSED_SECRET
                and reveals(urls.query_of(sent.url), [secret])
            }
            for name in list(hop.headers):
                if not _CROSS_ORIGIN_HEADERS.fullmatch(name):
                    del hop.headers[name]
        fields = urls.query_fields(hop.url)
        kept = [f for f in fields if not (_holds(f, private) or reveals(f, keys))]
        if kept != fields:
            hop.url = urls.with_query_fields(hop.url, kept)
        return not reveals(hop.url, keys)


def _next_hop(request: Request, response: AnyResponse) -> Request:
    hop = request.copy()
    try:
        location = urljoin(request.url, response.headers["Location"])
    except ValueError:
        location = ""
    hop.url = urls.without_fragment(location)
    # A moved resource (301) gets the same method: a GET would drop the write unnoticed.
    status, method = response.status, request.method
    if (status == 303 and method != "HEAD") or (status == 302 and method == "POST"):
        hop.method, hop.content = "GET", None
        for name in ("Content-Type", "Content-Length"):
            hop.headers.pop(name, None)
    for name, value in response.cookies.items():
        hop.set_cookie(name, value)
    return hop


def _is_ambiguous(request: Request, hop: Request) -> bool:
    """Return whether following a 302 could repeat a write, or drop it.

    Servers send a 302 both for "done, see there" and for "moved". After a POST it means
    the first, unless it leads to the same path on another origin or with another slash.
    """
    if request.method != "POST":
        return request.method not in ("GET", "HEAD", "OPTIONS", "QUERY")
    old, new = ((origin_of(r.url), urls.path_of(r.url)) for r in (request, hop))
    return old != new and old[1].rstrip("/") == new[1].rstrip("/")


def _upgrade_to_https(origin: str) -> str:
    """Return the HTTPS origin of an HTTP one, which is safer to use than the original."""
    return re.sub(r"^http://(.*):80$", r"https://\1:443", origin)


def _holds(field: str, private: set[tuple[str, str]]) -> bool:
    """Return whether a field is private, or has a private one in a URL in its value."""
    # A login page's `next=` is our URL, and may itself be inside another's.
    inner = (each for text in decodings(field) for each in re.split("[?&]", text))
    return any(
        (urls.field_name(each), urls.field_value(each)) in private for each in inner
    )
