"""Webhooks that are written in the form of a callback, and events that cannot be read."""

from itertools import count

from clientsmith.diagnostics import Flaw
from clientsmith.spec.grammar import (
    Kind,
    is_callback_url,
    member_kind,
    path_operations,
)
from clientsmith.spec.pointers import Json, child
from clientsmith.spec.shapes import Shapes

INVALID_WEBHOOK = Flaw(
    "invalid-webhook", "Describe the event as a path item, with a method such as post."
)


def lift_callback_urls(shapes: Shapes, section: str) -> None:
    """Make a webhook of each path item that stands under a URL, as a callback's does."""
    events = shapes.object(shapes.data, section, "#")
    for name, item in list(events.items()):
        if not isinstance(item, dict):
            continue
        urls = [u for u in item if is_callback_url(u) and isinstance(item[u], dict)]
        inner = {url: item.pop(url) for url in urls}
        for url, lifted in inner.items():
            own = name
            if any(path_operations(events[name], "#")):
                own = next(n for i in count(2) if (n := f"{name} {i}") not in events)
            shared = {k: v for k, v in item.items() if k in ("parameters", "servers")}
            events[own] = (events[name] if own == name else shared) | lifted
            for key in lifted:
                written = child("#", section, name, url, key)
                shapes.moved(written, child("#", section, own, key))


def warn_of_unread_parts(shapes: Shapes, item: Json, pointer: str) -> None:
    """Report an event's path item if it has no operation, or has what may be another."""
    if not any(path_operations(item, pointer)):
        message = "There is no operation here, so no event is read from it."
        shapes.warn(INVALID_WEBHOOK, pointer, message)
        return
    for key, value in item.items():
        is_known = key.startswith("x-") or member_kind(Kind.PATH_ITEM, key)
        if not is_known and (is_callback_url(key) or isinstance(value, dict)):
            message = f"{key!r} is not a method, so no event is read from it."
            shapes.warn(INVALID_WEBHOOK, child(pointer, key), message)
