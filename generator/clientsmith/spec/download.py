"""Fetches documents, and keeps credentials from other origins and from messages."""

import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Mapping
from functools import cached_property

import httpx

from clientsmith.diagnostics import InputError
from clientsmith.spec import limits
from clientsmith_runtime.base.drivers import Sync, iterate
from clientsmith_runtime.base.urls import without_fragment, without_query
from clientsmith_runtime.errors import ClientsmithError
from clientsmith_runtime.transport.compression import decompress

# These are the codings that can be undone in pieces of bounded size.
_ACCEPTED = {"Accept-Encoding": "gzip, deflate"}


def is_url(source: str) -> bool:
    """Return whether `source` is an HTTP or HTTPS URL, and not a path."""
    return source.lower().startswith(("http://", "https://"))


def public(url: str) -> str:
    """The URL without the parts that may be secret: userinfo, query and fragment."""
    # The runtime's `without_userinfo` would keep a password that has "?" or "#" in it.
    return without_query(without_fragment(re.sub(r"(?<=//)[^/]*@", "", url, count=1)))


def origin_of(url: str) -> str:
    """Return the scheme and host that httpx would connect to, as a user would type them.

    The runtime's `origin_of` differs: it adds the default port, leaves an international
    host unencoded, and returns "" for every URL that it cannot read.
    """
    parsed = _parse(url)
    return f"{parsed.scheme}://{parsed.netloc.decode()}"


def _parse(url: str) -> httpx.URL:
    try:
        return httpx.URL(url)
    except (httpx.InvalidURL, UnicodeError):
        # A password with "/" in it is the usual cause, so show nothing before an "@".
        shown = public(url.rpartition("@")[2])
        raise InputError(
            f"{shown} is not a valid URL. Percent-encode its special characters."
        ) from None


class Downloader:
    """Sends `headers`, and the login in the spec's URL, to the spec's origin only."""

    def __init__(self, source: str, headers: Mapping[str, str]) -> None:
        self._origin = origin_of(source) if is_url(source) else None
        self._login = _login(_parse(source)) if is_url(source) else None
        self._headers = {**_ACCEPTED, **headers}

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return httpx.create_ssl_context()

    def get(self, url: str, check: Callable[[str], None]) -> tuple[str, bytes]:
        """The final URL and its content. `check` sees each URL before it is fetched."""
        name = public(url)
        try:
            for _ in range(limits.MAX_REDIRECTS + 1):
                check(url)
                target = _parse(url)
                bare = target.copy_with(userinfo=b"", fragment=None)
                own = origin_of(url) == self._origin
                with httpx.stream(
                    "GET",
                    bare,
                    headers=self._headers if own else _ACCEPTED,
                    auth=self._login if own else _login(target),
                    timeout=limits.TIMEOUT_SECONDS,
                    verify=self._tls,
                ) as response:
                    if not response.has_redirect_location:
                        return str(bare), _content(response, name)
                    url = str(bare.join(response.headers["location"]))
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"{name} cannot be fetched: {_reason(error)}") from None
        raise InputError(f"{name} redirects too many times. Give the final URL.")


def _login(url: httpx.URL) -> tuple[str, str] | None:
    return (url.username, url.password) if url.userinfo else None


def _content(response: httpx.Response, name: str) -> bytes:
    if not response.is_success:
        needs_login = response.status_code in (401, 403)
        remedy = "Pass credentials with --header." if needs_login else "Check the URL."
        raise InputError(f"{name} answered HTTP {response.status_code}. {remedy}")
    codings = response.headers.get_list("Content-Encoding", split_commas=True)
    if len(codings) > limits.MAX_CODINGS:
        raise InputError(
            f"{name} is compressed over the limit of {limits.MAX_CODINGS} times."
        )
    # httpx would inflate a whole chunk at once. Each layer is held to the limit, since
    # a huge one can inflate to nothing.
    chunks = _limited(Sync().chunks(response), name)
    for coding in reversed(codings):
        chunks = _limited(decompress(chunks, [coding]), name)
    try:
        return b"".join(iterate(chunks))
    except ClientsmithError as error:
        raise InputError(f"{name} cannot be read: {error}. Check the URL.") from None


async def _limited(
    chunks: AsyncIterable[bytes], name: str
) -> AsyncGenerator[bytes, None]:
    size = 0
    async for chunk in chunks:
        size += len(chunk)
        limits.check_size(size, name)
        yield chunk


def _reason(error: Exception) -> str:
    if isinstance(error, httpx.ConnectError):
        return f"{error}. Check the URL and the network."
    # The text of other errors can quote a header or the whole URL.
    return f"{type(error).__name__}. Check the URL, any --header and the network."
