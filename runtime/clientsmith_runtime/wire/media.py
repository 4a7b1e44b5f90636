"""Media types."""

import codecs
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

Family = Literal[
    "json", "lines", "events", "xml", "form", "multipart", "text", "binary", "any"
]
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
    return content_type.partition(";")[0].strip().lower()


@lru_cache(maxsize=256)
def family(content_type: str) -> Family:
    name = essence(content_type)
    found = (key for key, form in _FAMILIES.items() if re.fullmatch(form, name))
    return next(found, "binary")


def charset_of(content_type: str) -> str | None:
    found = re.search(r";\s*charset=[\"']?([^\s;,\"']+)", content_type, re.IGNORECASE)
    return found[1] if found else None


def codec_for(charset: str | None) -> str:
    """The codec that reads a reply; for UTF-8, the one that drops a byte-order mark."""
    name = codecs.lookup(charset or "utf-8").name
    return "utf-8-sig" if name == "utf-8" else name


def best_match(content_type: str, declared: Iterable[str]) -> str | None:
    """The declared type that covers `content_type`: itself, a range, or its family."""
    by_essence = {essence(name): name for name in reversed(list(declared))}
    name = essence(content_type)
    for key in (name, name.partition("/")[0] + "/*", "*/*"):
        if key in by_essence:
            return by_essence[key]
    if family(name) == "text":  # an HTML page is no kin of CSV
        return None
    kin = (v for k, v in reversed(by_essence.items()) if family(k) == family(name))
    return next(kin, None)
