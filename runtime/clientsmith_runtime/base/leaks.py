"""Finding secrets in a URL, which may hold other URLs in its query to any depth."""

from collections.abc import Callable, Iterable, Iterator
from urllib.parse import quote, unquote

from .masking import scrub
from .urls import field_value

# Each level of nesting escapes the text once more. Real URLs have two or three.
_MAX_DEPTH = 16


def decodings(text: str) -> Iterator[str]:
    """Yield the text, and each result of decoding its percent escapes once more."""
    for _ in range(_MAX_DEPTH):
        yield text
        if text == (text := unquote(text)):
            return


def reveals(text: str, secrets: Iterable[str]) -> bool:
    """Return whether any secret is in the text, however often it was escaped."""
    return any(scrub(each, secrets) != each for each in decodings(text))


def without_fields(url: str, is_secret: Callable[[str], bool], depth: int = 0) -> str:
    """Remove secret `name=value` fields from a URL or a bare query, and from those in it.

    All else stays as it is written.
    """
    if not ("?" in url or "&" in url) or depth > _MAX_DEPTH:
        return url
    kept, start = [], url.find("?") + 1
    for field in url[start:].split("&"):
        value = field_value(field)
        if (cleaned := without_fields(value, is_secret, depth + 1)) != value:
            kept.append(f"{field.partition('=')[0]}={quote(cleaned, safe='')}")
        elif not is_secret(field):
            kept.append(field)
    return url[:start] + "&".join(kept)
