"""Checking, reading and writing header values."""

import re
from collections.abc import Mapping, MutableMapping, Sequence

import httpx

from ..errors import ArgumentError

_HEADER_NAME = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+")
_BAD_HEADER_VALUE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]|^[ \t]|[ \t]$")


def check_header(name: str, value: str, error: type[Exception] = ArgumentError) -> None:
    """Refuse an invalid header. httpx would too, but with the value in its message."""
    if not _HEADER_NAME.fullmatch(name):
        raise error(f"{name!r} cannot be the name of a header")
    if _BAD_HEADER_VALUE.search(value):
        raise error(
            f"the value for the header {name} has a line break, a control character"
            " or a space at one end"
        )


def quote_string(text: str) -> str:
    """Write `text` as a quoted string (RFC 9110, section 5.6.4)."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def header_items(headers: Mapping[str, str], name: str) -> list[str]:
    """Return the items of a header that is repeated or separated by commas."""
    # Set-Cookie is not split, because the dates in it hold commas.
    split_commas = name.lower() != "set-cookie"
    items = httpx.Headers(headers).get_list(name, split_commas=split_commas)
    return [item for item in items if item]


def add_cookies(
    headers: MutableMapping[str, str], cookies: Sequence[tuple[str, str]]
) -> None:
    """Add encoded cookies to the Cookie header, replacing those of the same names."""
    if cookies:
        replaced = {"", *dict(cookies)}
        earlier = headers.get("Cookie", "").split("; ")
        kept = [pair for pair in earlier if pair.partition("=")[0] not in replaced]
        headers["Cookie"] = "; ".join([*kept, *map("=".join, cookies)])
