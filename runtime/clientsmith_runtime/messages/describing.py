"""The parts of an error's message that come from a response, as harmless text."""

import re
from collections.abc import Iterable, Mapping
from http import HTTPStatus

from ..base.masking import MASK, SECRET_NAME, mask_url, scrub
from ..base.urls import without_query
from ..operations import AnyCall

# The first pattern that a header matches wins. Later ones name a wider piece of work.
_ID_HEADERS = (
    r"(?!.*(client|correlation|original|parent))(.*[-_])?req(uest)?[-_]?(uu)?id",
    r".*(correlation|debug|transaction|tracking)[-_]?(request[-_]?)?id",
    r".*(request|trace)[-_]?id",
    r"(.*-)?ray",
)
_MOST_ID_CHARACTERS = 200


def request_id_in(headers: Mapping[str, str], secrets: Iterable[str]) -> str | None:
    """Return the ID under which the server knows a request, as one masked line."""
    for pattern in _ID_HEADERS:
        names = [name for name in headers if re.fullmatch(pattern, name, re.I)]
        # A longer name, such as x-ms-routing-request-id, is for a part of the way.
        for name in sorted(names, key=len):
            text = "".join(filter(str.isprintable, scrub(headers[name], secrets)))
            if text.strip():
                return text.strip()[:_MOST_ID_CHARACTERS]
    return None


def headline(call: AnyCall, url: str, status: int, attempts: int) -> str:
    """Return the start of an error's message: the request, and how it was answered."""
    phrase = next((s.phrase for s in HTTPStatus if s == status), "")
    marked = [name for name, each in call.operation.parameters.items() if each.secret]
    secrets = [str(call.arguments.get(name) or "") for name in marked]
    request = f"{call.operation.method} {mask_url(without_query(url), secrets)}"
    text = f"{request}: {status} {phrase}".rstrip()
    if call.is_declared:
        text = f"{call.name}: {text}"
    return f"{text} after {attempts} attempts" if attempts > 1 else text


def mask_excerpt(body: bytes, secrets: Iterable[str]) -> str:
    """Return the start of a body as one masked line, for an error message."""
    text = scrub(body[:8000].decode(errors="replace"), secrets)
    if title := re.search(r"<title>(.*?)</title>", text, re.I | re.S):
        text = f"an HTML page titled {title[1].strip()!r}"
    text = mask_fields(" ".join(text.split())[:400])
    return "".join(filter(str.isprintable, text))[:300]


def mask_fields(text: str) -> str:
    """In JSON or a form, mask the values whose names say that they are secret."""
    fields = re.finditer(r"""(?<![\w-])([\w-]+)("\s*:\s*"|=["']?)""", text)
    for field in reversed([each for each in fields if SECRET_NAME.search(each[1])]):
        quote = field[2][-1]
        value = r'^[^"&\s]*' if quote == "=" else rf"^(\\.|[^{quote}])*"
        text = text[: field.end()] + re.sub(value, MASK, text[field.end() :], count=1)
    return text
