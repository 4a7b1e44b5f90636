"""Signs in a reply that rows would be left behind."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..base.checks import did_you_mean

# Names, in lower case and without separators.
_NEXT = re.compile(
    r"x?((odata)?next(page)?(cursor|token|link|url|uri|offset|marker)?"
    r"|continuation(token)?|has(more|next(page)?))"
)
_TOTAL = re.compile(r"x?total(count|results|items|records|elements)?")
_NEXT_LINK = re.compile(r"""\brel\s*=\s*["']?next\b""", re.IGNORECASE)
_NOTHING = ("none", "null", "false", "no", "n", "", "0", "-1", "[]")
_DEEPEST = 4


def _fields(data: Any, above: str = "") -> Iterator[tuple[str, str, Any]]:
    """The path, the key and the value of those outside any array."""
    if isinstance(data, dict) and above.count(".") < _DEEPEST:
        for key, value in data.items():
            yield above + key, key, value
            yield from _fields(value, f"{above}{key}.")


def arrays_in(body: Any) -> dict[str, list[Any]]:
    """Those that have items, by their paths."""
    return {path: v for path, _, v in _fields(body) if v and isinstance(v, list)}


def _is_set(value: Any) -> bool:
    if isinstance(value, dict):
        return any(map(_is_set, value.values()))
    return str(value).lower() not in _NOTHING


def _is_like(path: str, other: str) -> bool:
    """Key by key, or any two fields under one long path would be alike."""
    keys, others = path.split("."), other.split(".")
    return len(keys) == len(others) and all(
        did_you_mean(key, [own], 0.85) for key, own in zip(keys, others, strict=True)
    )


def sign_of_more(
    body: Any, headers: Mapping[str, str], rows: int, heeded: Collection[str] = ()
) -> str | None:
    """What says that pages follow, other than the places that a style has `heeded`."""
    if _NEXT_LINK.search(headers.get("Link", "")):
        return "its Link header"
    in_headers = [(f"header:{name}", name, value) for name, value in headers.items()]
    found = [*_fields(body), *in_headers]
    absent = set(heeded) - {path for path, _, _ in found}
    for path, key, value in found:
        is_heeded = any(f"{own}.".startswith(f"{path}.") for own in heeded)
        if is_heeded or not _is_set(value):
            continue
        name = re.sub("[^a-z]", "", key.lower())
        is_count = _TOTAL.fullmatch(name) and re.fullmatch("[0-9]{1,18}", str(value))
        is_meant = "prev" not in name and any(_is_like(path, own) for own in absent)
        if _NEXT.fullmatch(name) or is_meant or (is_count and int(value) > rows):
            return path
    return None
