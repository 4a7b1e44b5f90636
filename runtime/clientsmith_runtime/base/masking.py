"""Keeping secrets out of logs, errors and reprs."""

import json
import re
from collections.abc import Iterable, Mapping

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
        is_word = len(secret) < 6 and secret.isalnum()
        pattern = re.sub("[^A-Za-z0-9]", lambda found: _spellings(found[0]), secret)
        text = re.sub(rf"(?<!\w){pattern}(?!\w)" if is_word else pattern, MASK, text)
    return text


def _spellings(character: str) -> str:
    """A pattern for it as it is, or escaped. Servers differ in which ones they escape."""
    code = ord(character)
    in_url = "%" + character.encode(errors="surrogatepass").hex("%")
    in_json = json.dumps(character)[1:-1]
    twice = in_url.replace("%", "%25")  # in a URL that is in another's query
    forms = [twice, in_url, f"\\u{code:04x}", in_json, f"\\{character}"]
    forms += ["+", "%2b"] if character == " " else []
    escaped = "|".join(map(re.escape, dict.fromkeys(forms)))
    in_html = rf"\\?&(?:[a-z]+|#0*{code}|#x0*{code:x});"
    return f"(?:(?i:{in_html}|{escaped})|{re.escape(character)})"


def masked_fields(text: str) -> str:
    """JSON or a form, without the values whose names say that they are secret."""
    found = re.finditer(r"""(?<![\w-])([\w-]+)("\s*:\s*"|=["']?)""", text)
    for field in reversed([each for each in found if SECRET_NAME.search(each[1])]):
        quote = field[2][-1]
        value = r'^[^"&\s]*' if quote == "=" else rf"^(\\.|[^{quote}])*"
        text = text[: field.end()] + re.sub(value, MASK, text[field.end() :], count=1)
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
