"""Paths into a response, which may go through each member of a list or a map.

A path is the part of JSONPath that pagination needs: `meta.next`, `$.rows[-1].id`,
`meta["next.url"]`, `edges[*].node`, `data.*` and `links[?(@.rel=="next")].href`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..schema.json_data import MISSING, KeyPath, find

EACH = "*"


class Where(NamedTuple):
    """A step to the first member of a list whose field has a value."""

    field: str
    value: str


Step = str | int | Where
_STEP = re.compile(
    r"""\.?\[\s*(?:(?P<quote>["'])(?P<quoted>.*?)(?P=quote)"""
    r"""|\?\s*\(?\s*@\.(?P<field>[\w-]+)\s*===?\s*["'](?P<value>[^"']*)["']\s*\)?"""
    r"""|(?P<index>-?\d+|[\w*-]+))\s*\]"""
    r"""|\.?(?P<key>[^.\[\]]+)"""
)


def steps_of(path: KeyPath) -> Sequence[Step]:
    """Split a path into its steps. An index that was written in text stays a string."""
    return _parse(path)[0] if isinstance(path, str) else path


def is_readable(path: KeyPath) -> bool:
    """Return whether a path is free of the JSONPath that `select` does not know."""
    return not isinstance(path, str) or _parse(path)[1]


@lru_cache(maxsize=256)
def _parse(path: str) -> tuple[tuple[Step, ...], bool]:
    """Return the steps, and whether they make up the whole text."""
    text = re.sub(r"^\$(?=$|[.\[])", "", path)
    matches = list(_STEP.finditer(text))
    steps = tuple(
        Where(m["field"], m["value"]) if m["field"] else m[m.lastgroup or 0]
        for m in matches
    )
    return steps, "".join(m[0] for m in matches) == text


def select(data: Any, path: KeyPath) -> Any:
    """Return the value at `path`, or MISSING.

    A path with `*` gives a list of the values under all members. If those values are
    lists themselves, they are joined, unless the path ends with the `*`.
    """
    if isinstance(path, str) and isinstance(data, dict) and path in data:
        return data[path]  # A key may hold dots, as "@odata.nextLink" does.
    return _follow(data, steps_of(path))


def _follow(data: Any, steps: Sequence[Step]) -> Any:
    for index, step in enumerate(steps):
        if isinstance(step, Where):
            members = data if isinstance(data, list) else []
            found = (m for m in members if find(m, [step.field]) == step.value)
            data = next(found, MISSING)
        elif isinstance(data, dict) and step in data:
            data = data[step]  # Even `*` may be a key.
        elif step == EACH and isinstance(data, list | dict):
            return _follow_each(data, steps[index + 1 :])
        elif step != EACH or data is not None:
            data = find(data, [step])
    return data


def _follow_each(data: list[Any] | dict[str, Any], steps: Sequence[Step]) -> Any:
    members = list(data.values()) if isinstance(data, dict) else data
    if not steps:
        return members
    values = [v for member in members if (v := _follow(member, steps)) is not MISSING]
    if members and not values:
        return MISSING
    if any(isinstance(value, list) for value in values):
        lists = (v if isinstance(v, list) else [v] for v in values if v is not None)
        return [row for rows in lists for row in rows]
    return values


def path_from(keys: Sequence[str]) -> KeyPath:
    """Return the shortest way to write the path of these keys."""
    text = ".".join(keys) or "$"
    is_one_key = len(keys) == 1 and text != "$" and not text.startswith("header:")
    return text if is_one_key or steps_of(text) == tuple(keys) else list(keys)
