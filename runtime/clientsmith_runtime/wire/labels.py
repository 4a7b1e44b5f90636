"""What a request's content is said to be: a file's name and type, and a charset."""

import codecs
import mimetypes
import os
from typing import Any

from ..errors import ArgumentError
from .media import charset_of
from .uploads import File


def as_file(value: Any) -> File:
    """Return `value` as a File, with the name and type that its source suggests."""
    file = value if isinstance(value, File) else File(value)
    source: Any = file.content
    path = source if isinstance(source, os.PathLike) else getattr(source, "name", None)
    name = file.name
    if name is None and isinstance(path, str | os.PathLike):
        name = os.path.basename(path)
    guessed_type, compression = mimetypes.guess_type(name) if name else (None, None)
    # The guess for "a.csv.gz" is text/csv, which the compressed bytes are not.
    content_type = file.content_type or (None if compression else guessed_type)
    return File(source, name=name, content_type=content_type, size=file.size)


def request_charset(media_type: str) -> str | None:
    """Return the charset parameter, or raise ArgumentError if Python lacks its codec."""
    name = charset_of(media_type)
    try:
        return name and codecs.lookup(name) and name
    except LookupError:
        raise ArgumentError(f"there is no encoding {name!r}") from None
