"""What tells an API's events apart, and which of them a delivery can be.

No model is needed for this, so a delivery loads only the models of its own event.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from ..operations import JSON
from ..schema.json_data import MISSING

NAME_FORMS = (
    re.compile(r"[A-Za-z][\w-]*(\.[A-Za-z][\w-]*)+"),
    re.compile(r"[\w.:/-]{,99}([_.:/-][A-Za-z]|[a-z][A-Z])[A-Za-z]+(ed|ED)"),
)
"""The forms of an event's name: as in "invoice.paid", and as in "PaymentFailed"."""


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
    likely: Mapping[str, str] = field(default_factory=dict)
    """Paths or headers that may hold this name, but no other of the same form."""
    required: Sequence[str] = ()
    """The paths that the body must have, where headers and fields do not suffice."""
    optional: Sequence[str] = ()
    """The other paths that it may have there."""


def fold(value: Any) -> str:
    """Return a name without case or punctuation, in which specs and senders differ.

    A plus sign stays, and so does a break between digits: "v1.1" is not "v11".
    """
    parts = re.split(r"(?<=\d)[\W_]+(?=\d)", str(value))
    return ".".join(re.sub(r"[^\w+]|_", "", p) for p in parts).casefold() or str(value)


def value_at(data: Any, path: str) -> Any:
    """Return the value at a path, or MISSING."""
    if isinstance(data, dict) and path in data:
        return data[path]
    key, dot, rest = path.partition(".")
    is_inside = dot and isinstance(data, dict) and key in data
    return value_at(data[key], rest) if is_inside else MISSING


def candidates(
    events: Mapping[str, Webhook], data: Any, headers: Mapping[str, str]
) -> list[str]:
    """Return the events with the best evidence, which are several if it is not enough.

    A batch is the events that all its items can be, or else those that it mixes.
    """
    items = data if isinstance(data, list) and data else [data]
    found = [_best(events, item, headers) for item in items]
    mixed = [name for name in events if all(found) and any(name in f for f in found)]
    return [name for name in mixed if all(name in f for f in found)] or mixed


def _best(
    events: Mapping[str, Webhook], data: Any, headers: Mapping[str, str]
) -> list[str]:
    ranks = {name: _rank(event, data, headers) for name, event in events.items()}
    if best := max(filter(None, ranks.values()), default=None):
        named = {name: events[name] for name in events if ranks[name] == best}
        return _by_shape(named, data) or list(named)
    # A body that names some other event is not read by its shape.
    naming = (path for event in events.values() for path in event.fields)
    stated = _top_keys(path for path in naming if value_at(data, path) is not MISSING)
    possible = {
        name: event
        for name, event in events.items()
        if ranks[name] == () and stated <= _top_keys(_paths(event))
    }
    # An API's only event needs no evidence if the spec gives none.
    is_open = any(e.payload and not _paths(e) and not e.fields for e in events.values())
    return list(possible) if is_open and len(events) == 1 else _by_shape(possible, data)


def _rank(
    event: Webhook, data: Any, headers: Mapping[str, str]
) -> tuple[int, ...] | None:
    """Rank an event by how many of its headers and fields agree, and how many exactly.

    Of equals, the one with fewer absent is ahead. The rank is empty if all are absent,
    and None if one disagrees.
    """
    for key, name in event.likely.items():
        if _is_another(value_at(data, key), name) or _is_another(
            headers.get(key), name
        ):
            return None
    pairs = [(headers.get(k, MISSING), v) for k, v in event.headers.items()]
    pairs += [(value_at(data, k), v) for k, v in event.fields.items()]
    present = [(sent, allowed) for sent, allowed in pairs if sent is not MISSING]
    if any(fold(sent) not in map(fold, allowed) for sent, allowed in present):
        return None
    exact = sum(sent in allowed for sent, allowed in present)
    return (len(present), exact, -len(pairs)) if present else ()


def _is_another(sent: Any, name: str) -> bool:
    """Return whether a value is plainly another event's name. A namespace is allowed."""
    if not isinstance(sent, str) or fold(sent) == fold(name):
        return False
    is_alike = any(form.fullmatch(name) and form.fullmatch(sent) for form in NAME_FORMS)
    return is_alike and f".{name}.".lower() not in f".{sent}.".lower()


def _by_shape(events: Mapping[str, Webhook], data: Any) -> list[str]:
    """Return the events that a body resembles, unless another knows more of it."""
    found = {
        name: {path for path in _paths(event) if value_at(data, path) is not MISSING}
        for name, event in events.items()
    }
    return [
        name
        for name, paths in found.items()
        if paths and paths.issuperset(events[name].required)
        if not any(paths < other for other in found.values())
        if _resembles(data, _paths(events[name]))
    ]


def _resembles(item: Any, paths: list[str]) -> bool:
    """Return whether most names agree, at each level, as many events share an envelope."""
    if not (paths and item and isinstance(item, dict)):
        return True
    keys, declared = _top_keys(item), _top_keys(paths)
    return 2 * len(declared & keys) > min(len(declared), len(keys)) and all(
        _resembles(value, [p[len(key) + 1 :] for p in paths if p.startswith(f"{key}.")])
        for key, value in item.items()
    )


def _paths(event: Webhook) -> list[str]:
    return [*event.required, *event.optional]


def _top_keys(paths: Iterable[str]) -> set[str]:
    return {path.partition(".")[0] for path in paths}
