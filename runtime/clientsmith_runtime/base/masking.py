"""Keeping secrets out of logs, errors and reprs."""

import json
import re
from collections.abc import Iterable, Mapping

from .urls import query_fields, with_query_fields, without_userinfo

MASK = "***"
MIN_GUESSED_SECRET = 8
"""A shorter value is not masked on suspicion alone, since that would garble messages."""
SECRET_NAME = re.compile(
    r"passw|secret|credential|signature|authorization|(^|[^a-z])(sig|pwd|jwt)$"
    r"|(^|access|refresh|auth|api|id|private|session|security|bearer)[-_]?token$"
    r"|(api|access|private|subscription)[-_]?key",
    re.IGNORECASE,
)
_CREDENTIAL_WORD = re.compile("token|key|auth|session", re.IGNORECASE)
# Any other header could be a credential under a name that we cannot know.
_HARMLESS_HEADER = (
    r"accept.*|content-(?!location).*|user-agent|host|date|server|etag|last-modified|allow|vary"
    r"|cache-control|connection|transfer-encoding|range|if-.*|retry-after"
    r"|.*rate-?limit.*|.*request-id|x-total.*"
)


def may_be_credential(name: str) -> bool:
    """Return whether a name suggests a credential.

    This matches more names than SECRET_NAME, for places where a needless mask is harmless.
    """
    return bool(SECRET_NAME.search(name) or _CREDENTIAL_WORD.search(name))


def is_harmless_header(name: str) -> bool:
    """Return whether a header is known not to hold a credential."""
    is_known = re.fullmatch(_HARMLESS_HEADER, name, re.IGNORECASE)
    return bool(is_known) and not may_be_credential(name)


def scrub(text: str, secrets: Iterable[str]) -> str:
    """Mask each secret in `text`, whether it is written plainly or escaped."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        # A very short secret would also match inside ordinary words.
        is_word = len(secret) < 6 and secret.isalnum()
        pattern = re.sub("[^A-Za-z0-9]", lambda match: _any_spelling(match[0]), secret)
        text = re.sub(rf"(?<!\w){pattern}(?!\w)" if is_word else pattern, MASK, text)
    return text


def _any_spelling(character: str) -> str:
    """Return a pattern for a character and its escapes in URLs, JSON and HTML."""
    code = ord(character)
    in_url = "%" + character.encode(errors="surrogatepass").hex("%")
    in_nested_url = in_url.replace("%", "%25")
    in_json = json.dumps(character)[1:-1]
    forms = [in_nested_url, in_url, f"\\u{code:04x}", in_json, f"\\{character}"]
    forms += ["+", "%2b"] if character == " " else []
    escaped = "|".join(map(re.escape, dict.fromkeys(forms)))
    in_html = rf"\\?&(?:[a-z]+|#0*{code}|#x0*{code:x});"
    return f"(?:(?i:{in_html}|{escaped})|{re.escape(character)})"


def mask_url(url: str, secrets: Iterable[str] = ()) -> str:
    """Drop the user and password, and mask query values that may be credentials."""
    url, fields = without_userinfo(url), []
    for field in query_fields(url):
        name = field.partition("=")[0]
        is_secret = name.lower() == "code" or may_be_credential(name)
        fields.append(f"{name}={MASK}" if is_secret else field)
    return scrub(with_query_fields(url, fields), secrets)


def mask_headers(headers: Mapping[str, str], secrets: set[str]) -> dict[str, str]:
    """Mask the value of each header that is not known to be harmless."""
    return {
        name: scrub(value, secrets) if is_harmless_header(name) else MASK
        for name, value in headers.items()
    }
