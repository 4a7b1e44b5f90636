"""Following redirects, without taking credentials to another origin."""

from __future__ import annotations

import re
from typing import NamedTuple
from urllib.parse import urljoin

from ..base import urls
from ..base.masking import may_be_credential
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
    """The hops of one attempt. After one leaves the trusted origins, none is trusted."""

    def __init__(
        self, request: Request, trusted_origins: set[str], max_redirects: int
    ) -> None:
        self._request = request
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
        self._strip_credentials(hop, sent)
        self._request, self._hops_left = hop, self._hops_left - 1
        return hop

    def _strip_credentials(self, hop: Request, sent: Request) -> None:
        hop.secrets |= sent.secrets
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
                if may_be_credential(name) and value in sent.secrets
            }
            for name in list(hop.headers):
                if not _CROSS_ORIGIN_HEADERS.fullmatch(name):
                    del hop.headers[name]
        fields = urls.query_fields(hop.url)
        kept = [field for field in fields if not _reveals(field, private)]
        if kept != fields:
            hop.url = urls.with_query_fields(hop.url, kept)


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


def _reveals(field: str, private: set[tuple[str, str]]) -> bool:
    name, value = urls.field_name(field), urls.field_value(field)
    # The value may itself be our URL, as in a login page's `next=`.
    return (name, value) in private or not private.isdisjoint(urls.query_items(value))
