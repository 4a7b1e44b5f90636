"""Finding what to mask for a credential that does not name its secrets."""

import re

from ..base.masking import MIN_GUESSED_SECRET, is_harmless_header
from ..base.urls import path_of, query_items
from ..messages.request import Request


def guess_secrets(unsigned: Request, signed: Request) -> set[str]:
    """Return the values that signing added, since any of them may be secret."""
    added = _values_of(signed) - _values_of(unsigned)
    # A signature's header often quotes the path, which messages must still show.
    return {v for v in added if len(v) >= MIN_GUESSED_SECRET and v not in unsigned.url}


def _values_of(request: Request) -> set[str]:
    headers = request.headers
    values = [value for name, value in headers.items() if not is_harmless_header(name)]
    values += re.findall(r'="([^"]*)"', " ".join(values))
    values += [value.rpartition(" ")[2] for value in values]
    values += [pair.partition("=")[2] for pair in headers.get("Cookie", "").split("; ")]
    values += [value for _, value in query_items(request.url)]
    return {*values, *path_of(request.url).split("/")}
