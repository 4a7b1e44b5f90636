"""Classifying and matching media types, and reading their charsets."""

import codecs
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

OCTET_STREAM = "application/octet-stream"
"""The media type of bytes of which nothing more is known."""

Family = Literal[
    "json", "lines", "events", "xml", "form", "multipart", "text", "binary", "any"
]
"""A group of media types that are encoded alike. "lines" is JSON Lines and its like."""
STREAMED: set[Family] = {"events", "lines"}
"""The families whose schema is that of one record."""
# The first pattern that matches decides.
_FAMILIES: dict[Family, str] = {
    "any": r"|(\*|application)/\*",
    "lines": r".*[/+](x-|stream\+)?(nd-?json|jsonl|json-?lines|json-seq)|.*/stream\+json",
    "json": r".*[/+](x-)?(json|amz-json.*|json-patch)|json",
    "events": r"text/event-stream",
    "xml": r"(?!image/|application/xhtml).*[/+]xml",
    "form": r"application/x-www-form-urlencoded",
    "multipart": r"multipart/.*",
    "text": r"text/.*|.*[/+](x-)?(yaml|javascript|graphql|sql|jwt)|.*/xhtml\+xml",
}


def essence(content_type: str) -> str:
    """Return "type/subtype" in lower case, without parameters."""
    return content_type.partition(";")[0].strip().lower()


@lru_cache(maxsize=256)
def family(content_type: str) -> Family:
    """Return the family of a media type, which is "binary" if it is unknown."""
    name = essence(content_type)
    matches = (key for key, regex in _FAMILIES.items() if re.fullmatch(regex, name))
    return next(matches, "binary")


def charset_of(content_type: str) -> str | None:
    """Return the value of the charset parameter, if there is one."""
    match = re.search(r";\s*charset=[\"']?([^\s;,\"']+)", content_type, re.IGNORECASE)
    return match[1] if match else None


def codec_for(charset: str | None) -> str:
    """Return the codec for a response. The one for UTF-8 drops a byte-order mark."""
    name = codecs.lookup(charset or "utf-8").name
    return "utf-8-sig" if name == "utf-8" else name


def best_match(content_type: str, declared: Iterable[str]) -> str | None:
    """Return the declared media type that covers `content_type`, if there is one.

    The same type is preferred, then a range such as "image/*", then the same family.
    """
    by_essence = {essence(name): name for name in reversed(list(declared))}
    name = essence(content_type)
    for key in (name, name.partition("/")[0] + "/*", "*/*"):
        if key in by_essence:
            return by_essence[key]
    if family(name) == "text":  # Text types differ too much: HTML is not CSV.
        return None
    related = (v for k, v in reversed(by_essence.items()) if family(k) == family(name))
    return next(related, None)
