"""Signs in a reply that rows would be left behind."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ..errors import did_you_mean

# Names, in lower case and without separators.
_NEXT = re.compile(
    r"x?((odata)?next(page)?(cursor|token|link|url|uri|offset|marker)?"
    r"|continuation(token)?|has(more|next(page)?))"
)
_TOTAL = re.compile(r"x?total(count|results|items|records|elements)?")
_NEXT_LINK = re.compile(r"""\brel\s*=\s*["']?next\b""", re.IGNORECASE)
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


def sign_of_more(
    body: Any, headers: Mapping[str, str], rows: int, heeded: Collection[str] = ()
) -> str | None:
    """What says that pages follow, other than the places that a style has `heeded`."""
    if _NEXT_LINK.search(headers.get("Link", "")):
        return "its Link header"
    in_headers = [(f"header:{name}", name, value) for name, value in headers.items()]
    found = [*_fields(body), *in_headers]
    perhaps_misspelled = set(heeded) - {path for path, _, _ in found}
    for path, key, value in found:
        is_heeded = any(f"{own}.".startswith(f"{path}.") for own in heeded)
        if is_heeded or value in (None, False, "", "false", {}):
            continue
        name = re.sub("[^a-z]", "", key.lower())
        is_count = _TOTAL.fullmatch(name) and re.fullmatch("[0-9]{1,18}", str(value))
        is_meant = "prev" not in name and did_you_mean(path, perhaps_misspelled, 0.87)
        if _NEXT.fullmatch(name) or is_meant or (is_count and int(value) > rows):
            return path
    return None
