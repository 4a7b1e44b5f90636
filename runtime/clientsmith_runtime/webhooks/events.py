"""What tells an API's events apart, and which of them a delivery can be.

No model is needed for this, so a delivery loads only the models of its own event.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ..operations import JSON
from ..schema.json_data import MISSING


@dataclass(frozen=True)
class Webhook:
    """One event, as generated code describes it. A path has dots, as in "data.type"."""

    payload: Callable[[], Any] | None = None
    """Returns the body's type. None if the spec gives none, or a filter left it out."""
    _: KW_ONLY
    media_type: str = JSON
    headers: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The headers that name the event, with the values that each may have."""
    fields: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """The same for properties of the body, by path."""
    required: Sequence[str] = ()
    """The paths that the body must have, where headers and fields do not suffice."""
    optional: Sequence[str] = ()
    """The other paths that it may have there."""


def fold(value: Any) -> str:
    """Return a name without case or punctuation, in which specs and senders differ."""
    return re.sub(r"[\W_]", "", str(value)).casefold() or str(value)


def value_at(data: Any, path: str) -> Any:
    """Return the value at a path, or MISSING. A batch is judged by its first item."""
    data = data[0] if isinstance(data, list) and data else data
    if isinstance(data, dict) and path in data:
        return data[path]
    key, dot, rest = path.partition(".")
    is_inside = dot and isinstance(data, dict) and key in data
    return value_at(data[key], rest) if is_inside else MISSING


def candidates(
    events: Mapping[str, Webhook], data: Any, headers: Mapping[str, str]
) -> list[str]:
    """Return the events with the best evidence, which are several if it is not enough."""
    ranks = {name: _rank(event, data, headers) for name, event in events.items()}
    best = max(filter(None, ranks.values()), default=None)
    names = [name for name, rank in ranks.items() if best and rank == best]
    if best and best[0] and len(names) == 1:
        return names
    found = {name: _matching_paths(events[name], data) for name in names}
    fitting = [
        name
        for name, paths in found.items()
        if paths and not any(paths < other for other in found.values())
    ]
    if not fitting and best and not best[0]:
        # A spec's only event needs no evidence if there is none to be had.
        is_open = len(events) == 1 and events[names[0]].payload
        return names if is_open and not _paths(events[names[0]]) else []
    return fitting or names


def _rank(
    event: Webhook, data: Any, headers: Mapping[str, str]
) -> tuple[int, int] | None:
    """Count the headers and fields that agree, then those that are absent as a minus.

    The result is None if one disagrees.
    """
    pairs = [(headers.get(k, MISSING), v) for k, v in event.headers.items()]
    pairs += [(value_at(data, k), v) for k, v in event.fields.items()]
    present = [(sent, allowed) for sent, allowed in pairs if sent is not MISSING]
    if any(fold(sent) not in map(fold, allowed) for sent, allowed in present):
        return None
    if present:
        return len(present), len(present) - len(pairs)
    return (0, 0) if _paths(event) or not pairs else None


def _paths(event: Webhook) -> list[str]:
    return [*event.required, *event.optional]


def _matching_paths(event: Webhook, data: Any) -> set[str]:
    """Return the event's paths that the body has, or none if it does not resemble it."""
    found = {path for path in _paths(event) if value_at(data, path) is not MISSING}
    item = data[0] if isinstance(data, list) and data else data
    keys = item.keys() if isinstance(item, dict) else set()
    declared = {path if path in keys else path.split(".")[0] for path in _paths(event)}
    is_alike = 2 * len(declared & keys) > min(len(declared), len(keys))
    return found if is_alike and found.issuperset(event.required) else set()
