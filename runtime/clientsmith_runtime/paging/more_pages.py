"""Searching a response for signs of rows that a pagination style would miss."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..base.checks import did_you_mean

# These two match names in lower case, with everything but the letters removed.
_NEXT_PAGE_NAME = re.compile(
    r"x?((odata)?next(page)?(cursor|token|link|url|uri|offset|marker)?"
    r"|continuation(token)?|has(more|next(page)?))"
)
_TOTAL_NAME = re.compile(r"x?total(count|results|items|records|elements)?")
_NEXT_LINK = re.compile(r"""\brel\s*=\s*["']?next\b""", re.IGNORECASE)
_EMPTY_VALUES = ("none", "null", "false", "no", "n", "", "0", "-1", "[]")
_MAX_DEPTH = 4


def arrays_in(body: Any) -> dict[str, list[Any]]:
    """Return a body's non-empty arrays by their paths, but not arrays inside them."""
    return {path: v for path, _, v in _fields(body) if v and isinstance(v, list)}


def sign_of_more(
    body: Any, headers: Mapping[str, str], rows: int, style_paths: Collection[str] = ()
) -> str | None:
    """Return the field or header which suggests that more pages follow, or None.

    Args:
        body: The response's body as plain data.
        headers: The response's headers.
        rows: The number of rows on the page. A stated total above it is a sign.
        style_paths: The paths that the style reads, which are not signs. If one is
            absent, a field with a similar name is a sign, as the style may misspell it.
    """
    if _NEXT_LINK.search(headers.get("Link", "")):
        return "its Link header"
    in_headers = [(f"header:{name}", name, value) for name, value in headers.items()]
    candidates = [*_fields(body), *in_headers]
    absent = set(style_paths) - {path for path, _, _ in candidates}
    for path, key, value in candidates:
        is_read = any(f"{each}.".startswith(f"{path}.") for each in style_paths)
        if is_read or not _has_value(value):
            continue
        name = re.sub("[^a-z]", "", key.lower())
        is_total = _TOTAL_NAME.fullmatch(name) and re.fullmatch(
            r"[0-9]{1,18}", str(value)
        )
        is_misspelled = "prev" not in name and any(_is_similar(path, p) for p in absent)
        if _NEXT_PAGE_NAME.fullmatch(name) or is_misspelled:
            return path
        if is_total and int(value) > rows:
            return path
    return None


def _fields(data: Any, prefix: str = "") -> Iterator[tuple[str, str, Any]]:
    """Yield the path, the key and the value of each field that is not in an array."""
    if isinstance(data, dict) and prefix.count(".") < _MAX_DEPTH:
        for key, value in data.items():
            yield prefix + key, key, value
            yield from _fields(value, f"{prefix}{key}.")


def _has_value(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_has_value, value.values()))
    return str(value).lower() not in _EMPTY_VALUES


def _is_similar(path: str, other: str) -> bool:
    # Compared as whole strings, any two fields under one long path would be similar.
    keys, other_keys = path.split("."), other.split(".")
    return len(keys) == len(other_keys) and all(
        did_you_mean(key, [other_key], 0.85)
        for key, other_key in zip(keys, other_keys, strict=True)
    )
