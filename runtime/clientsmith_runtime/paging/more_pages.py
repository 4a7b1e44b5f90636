"""Searching a response for signs of rows that a pagination style would miss."""

from collections.abc import Collection, Mapping
from typing import Any

from ..base.checks import did_you_mean
from ..schema.json_data import KeyPath
from .envelope import Envelope, Field
from .links import find_link
from .styles import whole_number
from .vocabulary import is_named


def sign_of_more(
    body: Any,
    headers: Mapping[str, str],
    rows: int,
    items: KeyPath = "$",
) -> str | None:
    """Return the field or header which suggests that an only page has successors.

    Args:
        body: The response's body as plain data.
        headers: The response's headers.
        rows: The number of rows on the page. A stated total above it is a sign.
        items: The path of the rows.
    """
    envelope = Envelope(body, headers, items)
    flags = list(envelope.flags())
    signs = [field for field, has_more in flags if has_more]
    for field, limit in ((envelope.total(rows), rows), (envelope.total_pages(), 1)):
        if field and (whole_number(field.value) or 0) > limit:
            signs.append(field)
    pointer = pointer_to_more(envelope, headers, ())
    # A feed keeps its pointer on the last page, and says by a flag that it is the last.
    is_said_to_be_last = bool(flags) and not any(has_more for _, has_more in flags)
    if pointer and not is_said_to_be_last:
        return str(pointer.path)
    return str(signs[0].path) if signs else None


def pointer_to_more(
    envelope: Envelope, headers: Mapping[str, str], style_paths: Collection[str]
) -> Field | None:
    """Return a pointer to the next page, other than those at a style's paths.

    If one of those is absent, a field with a similar name counts too, as the style may
    misspell it.
    """
    if url := find_link(headers, "next"):
        return Field("its Link header", "Link", "", url)
    absent = set(style_paths) - {str(field.path) for field in envelope.fields}
    for field in envelope.fields:
        path = str(field.path)
        is_read = any(f"{each}.".startswith(f"{path}.") for each in style_paths)
        if is_read or isinstance(field.value, list) or not field.has_value:
            continue
        # A next id may as well be the one that a new record would get.
        is_next = field.is_next and not is_named(field.name, "next(id|key)")
        if is_next or is_named(field.name, "continu(e|ation(token)?)"):
            return field
        if "prev" not in path.lower() and any(_is_similar(path, p) for p in absent):
            return field
    return None


def _is_similar(path: str, other: str) -> bool:
    # Compared as whole strings, any two fields under one long path would be similar.
    keys, other_keys = path.split("."), other.split(".")
    return len(keys) == len(other_keys) and all(
        did_you_mean(key, [other_key], 0.85)
        for key, other_key in zip(keys, other_keys, strict=True)
    )
