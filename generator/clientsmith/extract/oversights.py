"""Signs in a first reply that the arguments would leave rows behind."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from clientsmith.names import snake

_NEXT = re.compile(
    r"(odata_)?next(_page)?(_(cursor|token|link|url|uri|offset|marker))?"
    r"|continuation(_token)?|has_(more|next(_page)?)"
)
_TOTAL = re.compile(r"total(_(count|results|items|records|elements))?")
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


def wrapped_rows(body: Any) -> str | None:
    """The place of the rows, in an object that seems to be only their envelope."""
    if not isinstance(body, dict) or "id" in map(str.lower, body):
        return None
    found = [p for p, items in arrays_in(body).items() if isinstance(items[0], dict)]
    return found[0] if len(found) == 1 else None


def sign_of_more(
    body: Any, headers: Mapping[str, str], rows: int, heeded: list[Any]
) -> str | None:
    """What says that pages follow, other than the places that the style has `heeded`."""
    if _NEXT_LINK.search(headers.get("Link", "")):
        return "its Link header"
    in_headers = [(f"header:{name}", name, value) for name, value in headers.items()]
    for path, key, value in [*_fields(body), *in_headers]:
        if path in heeded or value in (None, False, "", "false"):
            continue
        name = snake(key).removeprefix("x_")
        is_count = _TOTAL.fullmatch(name) and re.fullmatch("[0-9]{1,18}", str(value))
        if _NEXT.fullmatch(name) or (is_count and int(value) > rows):
            return path
    return None
