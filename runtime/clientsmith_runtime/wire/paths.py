"""Filling in the placeholders of a path, so that each value stays in its place."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial
from itertools import zip_longest
from typing import Any
from urllib.parse import quote, unquote

from ..base.urls import query_of
from ..errors import ArgumentError
from ..operations import Parameter
from . import styles

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_PATH_AND_QUERY = re.compile(r"((?:\{[^{}]*\}|[^?#])*)(?:\?((?:\{[^{}]*\}|[^#])*))?")
_PATH_SAFE = "/%:@!$&'()*+,;="
# Some servers take a backslash for a slash, and ignore what follows a semicolon.
_DOT_SEGMENT = re.compile(r"(^|[/\\])\.\.?($|[/\\;])")


def fill_path(template: str, values: Iterable[tuple[Parameter, Any]]) -> str:
    """Fill in a path of the spec. It may have a fixed query; its fragment is dropped."""
    texts: dict[str | None, str] = {None: ""}
    for parameter, value in values:
        escape = _choose_escape(parameter, template)
        style, explode = parameter.style or "simple", bool(parameter.explode)
        value = styles.apply_media_type(parameter, value)
        text = styles.path_segment(parameter.name, value, style, explode, escape)
        is_path = parameter.keeps or parameter.allow_reserved
        if not text or _DOT_SEGMENT.search(unquote(text) if is_path else text):
            raise ArgumentError(
                f"the path parameter {parameter.name} cannot be empty, or have '.' or"
                " '..' as a segment: the request would reach another resource"
            )
        texts[parameter.name] = text
    target = "".join([text + texts[name] for text, name in _split_template(template)])
    # A value that is itself a path may start with a slash, which must not be doubled.
    return "/" + target.lstrip("/") if template.startswith("/{") else target


def _choose_escape(parameter: Parameter, template: str) -> styles.Escape:
    if parameter.keeps != "reserved":
        safe = "/" if parameter.keeps else "/:" if parameter.allow_reserved else ""
        return partial(styles.escape, safe=safe)
    # In a fixed query or a matrix, punctuation would start another parameter.
    is_in_query = f"{{{parameter.name}}}" in query_of(template)
    safe = "/:@" if is_in_query or parameter.style == "matrix" else _PATH_SAFE
    return partial(styles.escape_allowing_reserved, safe=safe)


@lru_cache(maxsize=1024)
def _split_template(template: str) -> list[tuple[str, str | None]]:
    """Return each piece of fixed text, encoded, with the placeholder that follows it."""
    parts = _PATH_AND_QUERY.match(template)
    assert parts
    query = f"?{parts[2]}" if parts[2] else ""
    pieces: list[tuple[str, str | None]] = []
    for part, safe in ((parts[1], _PATH_SAFE), (query, _PATH_SAFE + "?[]")):
        split = _PLACEHOLDER.split(part)
        pieces += zip_longest([quote(text, safe) for text in split[::2]], split[1::2])
    return pieces
