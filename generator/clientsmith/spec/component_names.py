"""Names for objects that move into components."""

import re
from collections.abc import Container, Sequence
from itertools import count
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

_STRUCTURE = re.compile(r"\d+|.*/.*|schema|items|content|properties|(all|any|one)Of")


def component_name(url: str, keys: Sequence[str], taken: Container[str]) -> str:
    """The last key that means something, else the file's stem; unlike any taken."""
    stem = PurePosixPath(unquote(urlsplit(url).path)).stem
    telling = [key for key in keys if len(keys) == 1 or not _STRUCTURE.fullmatch(key)]
    name = _plain(telling[-1] if telling else stem) or "Schema"
    choices = [name, f"{_plain(stem)}_{name}"] if telling and stem else [name]
    for choice in choices:
        if choice not in taken:
            return choice
    return next(f"{name}{n}" for n in count(2) if f"{name}{n}" not in taken)


def _plain(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text).strip("_")
