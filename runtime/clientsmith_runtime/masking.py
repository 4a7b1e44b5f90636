"""Keeping secrets out of logs, errors and reprs."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, quote_plus

MASK = "***"
SECRET_NAME = re.compile(
    r"passw|secret|credential|signature|authorization|(^|[^a-z])(sig|pwd|jwt)$"
    r"|(^|access|refresh|auth|api|id|private|session|security|bearer)[-_]?token$"
    r"|(api|access|private|subscription)[-_]?key",
    re.IGNORECASE,
)
_CREDENTIAL_WORD = re.compile("token|key|auth|session", re.IGNORECASE)
# Any other header could be a credential under a name that we cannot know.
_HARMLESS_HEADER = re.compile(
    r"accept.*|content-(?!location).*|user-agent|host|date|server|etag|last-modified|allow|vary"
    r"|cache-control|connection|transfer-encoding|range|if-.*|retry-after"
    r"|.*rate-?limit.*|.*request-id|x-total.*",
    re.IGNORECASE,
)


def may_be_credential(name: str) -> bool:
    """A wider net than SECRET_NAME, for where a needless mask costs little."""
    return bool(SECRET_NAME.search(name) or _CREDENTIAL_WORD.search(name))


def scrub(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        # A very short secret would also match inside ordinary words.
        edge = r"\b" if len(secret) < 6 and secret.isalnum() else ""
        for spelling in {secret, quote(secret, safe=""), quote_plus(secret)}:
            text = re.sub(edge + re.escape(spelling) + edge, MASK, text)
    return text


def masked_url(url: str, secrets: Iterable[str] = ()) -> str:
    address, mark, query = re.sub(r"//[^/?#]*@", "//", url, count=1).partition("?")
    pairs = []
    for pair in query.split("&"):
        name = pair.partition("=")[0]
        hidden = name.lower() == "code" or may_be_credential(name)
        pairs.append(f"{name}={MASK}" if hidden else pair)
    return scrub(address + mark + "&".join(pairs), secrets)


def masked_headers(headers: Mapping[str, str], secrets: set[str]) -> dict[str, str]:
    return {
        name: scrub(value, secrets) if _is_harmless(name) else MASK
        for name, value in headers.items()
    }


def _is_harmless(header: str) -> bool:
    return bool(_HARMLESS_HEADER.fullmatch(header)) and not may_be_credential(header)
