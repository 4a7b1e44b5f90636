"""Taking URLs apart and putting them together.

A query is handled as a list of its `name=value` fields, still percent-encoded and in
their order. Fields that we do not touch therefore reach the server byte for byte, which
signed URLs and opaque cursors depend on.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, unquote_plus, urlsplit


@lru_cache(maxsize=128)
def origin_of(url: str) -> str:
    """Return "scheme://host:port" in one spelling, or "" if it is not an HTTP URL."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}[parts.scheme]
    except (ValueError, KeyError):
        return ""
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return ""
    host = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
    return f"{parts.scheme}://{host}:{port}"


def path_of(url: str) -> str:
    """Return the path, still percent-encoded."""
    return urlsplit(url).path


def query_of(url: str) -> str:
    """Return the text after the question mark."""
    return url.partition("?")[2]


def without_query(url: str) -> str:
    """Return the text before the question mark."""
    return url.partition("?")[0]


def without_fragment(url: str) -> str:
    """Return the text before the hash sign."""
    return url.partition("#")[0]


def has_userinfo(url: str) -> bool:
    """Return whether a user or a password stands before the host."""
    return bool(re.match(r"\w+://[^/?]*@", url))


def without_userinfo(url: str) -> str:
    """Remove the user and the password that stand before the host."""
    return re.sub(r"//[^/?#]*@", "//", url, count=1)


def query_fields(url: str) -> list[str]:
    """Return the query's `name=value` fields as they are written."""
    return list(filter(None, query_of(url).split("&"))) if "?" in url else []


def field_name(field: str) -> str:
    """Return the decoded name of a `name=value` field."""
    return unquote_plus(field.partition("=")[0])


def field_value(field: str) -> str:
    """Return the decoded value of a `name=value` field."""
    return unquote_plus(field.partition("=")[2])


def query_items(url: str) -> list[tuple[str, str]]:
    """Return the query's decoded names and values, empty values included."""
    return [(field_name(field), field_value(field)) for field in query_fields(url)]


def with_query_fields(url: str, fields: Iterable[str]) -> str:
    """Replace the whole query with fields that are already encoded."""
    query = "&".join(fields)
    return f"{without_query(url)}?{query}" if query else without_query(url)


def with_query_value(url: str, name: str, value: str) -> str:
    """Set one query value, and leave the other fields as they are."""
    others = [field for field in query_fields(url) if field_name(field) != name]
    field = f"{quote(name, safe='$')}={quote(value, safe='')}"
    return with_query_fields(url, [*others, field])
