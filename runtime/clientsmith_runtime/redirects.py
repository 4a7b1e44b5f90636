"""Following redirects, without taking credentials along."""

from __future__ import annotations

from typing import Any
from urllib.parse import urljoin

from .request import Request, origin_of
from .response import Response

_NOT_CREDENTIALS = {"accept", "accept-encoding", "accept-language", "user-agent"}
_NOT_CREDENTIALS |= {"content-type", "range"}


def onward(
    request: Request, signed: Request, response: Response[Any, Any, Any]
) -> Request | None:
    """The unsigned request that a redirect asks for, if it can be made."""
    if response.status not in (301, 302, 303, 307, 308):
        return None
    following = request._copy()
    following.secrets |= signed.secrets
    try:
        location = response.headers["Location"]
        following.url = urljoin(request.url, location).partition("#")[0]
    except (KeyError, ValueError):
        return None
    # A moved resource (301) gets the same method: a GET would drop the write unnoticed.
    sees_other = response.status == 303 or (response.status, request.method) == (
        302,
        "POST",
    )
    if sees_other and request.method != "HEAD":
        following.method, following.content = "GET", None
        for name in ("Content-Type", "Content-Length"):
            following.headers.pop(name, None)
    if not origin_of(following.url) or not following._replayable:
        response._note = (
            "the redirect's address is not HTTP, or the body cannot be resent"
        )
        return None
    for name, value in response.cookies.items():
        following.set_cookie(name, value)
    return following


def is_upgrade(request: Request, following: Request) -> bool:
    """From HTTP to HTTPS on the same host, which is safer than staying."""
    host = origin_of(request.url).removeprefix("http://").removesuffix(":80")
    return origin_of(following.url) == f"https://{host}:443"


def strip_credentials(request: Request) -> None:
    for name in list(request.headers):
        if name.lower() not in _NOT_CREDENTIALS:
            del request.headers[name]
