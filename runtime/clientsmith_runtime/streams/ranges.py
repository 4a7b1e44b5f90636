"""Checking that a partial response is the part that a file lacks."""

import re

from ..messages.response import AnyResponse, DecodeError, describe
from ..transport.compression import compressions_in

_CONTENT_RANGE = re.compile(
    r"(?:bytes[ =]*)?(\d{1,30})-(\d{1,30})/(?:(\d{1,30})|\*)", re.ASCII | re.IGNORECASE
)
_LAST_ASKED = re.compile(r"bytes=\s*\d+-(\d{1,30})", re.ASCII | re.IGNORECASE)


def check_range(
    response: AnyResponse, asked: str | None, held: int | None
) -> int | None:
    """Return how many bytes the body must have, or None if any number will do.

    `asked` is the Range header, and `held` the size of the file, if it is added to.

    Raises:
        DecodeError: Saving the body would leave the file with a gap, a repeat or no end.
    """
    is_resuming = asked is not None and held is not None
    if response.status != 206:
        if is_resuming and (held or response.status != 200):
            raise refuse(response, "the server ignored Range")
        return None
    stated = response.headers.get("Content-Range", "")
    match = _CONTENT_RANGE.fullmatch(stated)
    if asked is None:
        # Some servers give this status to a page of rows, whose range is not of bytes.
        if not (match and stated.lower().startswith("bytes")):
            return None
        held = 0
    elif held is None or not asked.lower().startswith("bytes="):
        return None
    if not match or (match[3] and int(match[2]) >= int(match[3])):
        raise refuse(response, "the reply has no valid Content-Range")
    first, last = int(match[1]), int(match[2])
    if first != held:
        problem = f"the file needs the bytes from {held} on, but the reply has {stated}"
        raise refuse(response, problem)
    if last < _last_wanted(asked or "", match[3], last):
        raise refuse(response, f"the reply has only {stated}")
    codings = response.headers.get("Content-Encoding", "").split(",")
    if not compressions_in(codings):
        return last - first + 1
    if first or match[3] != str(last + 1):
        raise refuse(response, "the reply is a part of a compressed body")
    return None


def _last_wanted(asked: str, total: str | None, default: int) -> int:
    """Return the position of the last byte that was asked for and is known to exist."""
    if total is None:
        return default
    bound = _LAST_ASKED.fullmatch(asked)
    return min(int(total) - 1, int(bound[1] if bound else total))


def refuse(response: AnyResponse, problem: str) -> DecodeError:
    """Return the error for a response that is not saved."""
    return DecodeError(describe(response, f"{problem}, so nothing was saved"), response)
