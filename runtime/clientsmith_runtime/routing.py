"""What to do with each kind of reply."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, Final, TypeAlias

from .errors import ConfigError


class Action(Enum):
    RETRY = "RETRY"
    FAIL = "FAIL"
    SKIP = "SKIP"
    REAUTHENTICATE = "REAUTHENTICATE"
    ACCEPT = "ACCEPT"

    def __repr__(self) -> str:
        return self.name


RETRY: Final = Action.RETRY
FAIL: Final = Action.FAIL
SKIP: Final = Action.SKIP
REAUTHENTICATE: Final = Action.REAUTHENTICATE
ACCEPT: Final = Action.ACCEPT


@dataclass(frozen=True)
class ReadAs:
    """Read a reply as another declared status would be read, or as a type of yours.

    It is a success if that status is one; with a type, unless `error` is set.
    """

    target: Any
    error: bool = False


Decision: TypeAlias = Action | ReadAs | None
Route: TypeAlias = Action | ReadAs | Callable[[Any], Decision | Awaitable[Decision]]
Routes: TypeAlias = Mapping[Any, Route]
"""Keys are such as 404, "4XX", "200-203,206", (404, 410), "network" and "default"."""

NETWORK, DEFAULT = "network", "default"


class RouteTable:
    def __init__(self, routes: Routes) -> None:
        self._routes: dict[int | str, Route] = {}
        spans = []
        for key, route in routes.items():
            is_function = callable(route) and not isinstance(route, type)
            if not (isinstance(route, Action | ReadAs) or is_function):
                raise ConfigError(
                    f"routes: the value for {key!r} must be RETRY, FAIL, SKIP,"
                    " REAUTHENTICATE, ACCEPT, a ReadAs or a function"
                )
            if key == NETWORK and not is_function and route not in (RETRY, FAIL, SKIP):
                raise ConfigError("routes: a network error takes RETRY, FAIL or SKIP")
            if key in (NETWORK, DEFAULT):
                self._routes[key] = route
            else:
                found = _spans(key)
                total = sum(map(len, found))
                spans += [(len(span), total, span, route) for span in found]
        # The narrowest is written last, so it wins; among equals, the later key does.
        for _, _, span, route in sorted(spans, key=lambda s: (-s[0], -s[1])):
            self._routes |= dict.fromkeys(span, route)

    def get(self, key: int | str) -> Route | None:
        return self._routes.get(key)


def _spans(key: Any) -> list[range]:
    if isinstance(key, range):
        return [key]
    if isinstance(key, tuple | frozenset):
        return [span for part in key for span in _spans(part)]
    spans = []
    for part in str(key).upper().replace(" ", "").split(","):
        if re.fullmatch("[1-5]XX", part):
            part = f"{part[0]}00-{part[0]}99"
        found = re.fullmatch(r"([1-9]\d\d)(?:-([1-9]\d\d))?", part)
        span = range(int(found[1]), int(found[2] or found[1]) + 1) if found else None
        if not span:
            raise ConfigError(
                f"routes: cannot read the key {key!r}; write one such as 404, '4XX',"
                " '200-203,206', 'network' or 'default'"
            )
        spans.append(span)
    return spans
