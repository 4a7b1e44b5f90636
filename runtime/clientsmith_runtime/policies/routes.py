"""What to do with each kind of reply."""

from __future__ import annotations

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any, Final, TypeAlias

from pydantic import PydanticUserError, TypeAdapter

from ..base.drivers import invoke
from ..errors import ConfigError, NetworkError
from ..operations import content_of

if TYPE_CHECKING:
    from ..messages.response import Response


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

    def __post_init__(self) -> None:
        if not _is_readable(self.target):
            raise ConfigError(
                "ReadAs takes a type that pydantic can read, or a status such as 200,"
                f" '4XX' or 'default', not {self.target!r}"
            )


def _is_readable(target: Any) -> bool:
    if isinstance(target, int | str):
        return bool(re.fullmatch(r"[1-5](\d\d|XX)|default", str(target)))
    try:
        TypeAdapter(target)
    except PydanticUserError:
        return False
    return True


Decision: TypeAlias = Action | ReadAs | None
Route: TypeAlias = Action | ReadAs | Callable[[Any], Decision | Awaitable[Decision]]
Routes: TypeAlias = Mapping[Any, Route]
"""Keys are such as 404, "4XX", "200-203,206", (404, 410), "network" and "default"."""

NETWORK, DEFAULT = "network", "default"


class RouteTable:
    """A status's own route comes first, then the usual rules, then the default."""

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
        self._named = {span[0] for size, _, span, _ in spans if size == 1}

    def get(self, key: int | str) -> Route | None:
        return self._routes.get(key)

    def examines(self, status: int) -> bool:
        """Whether a function will look at a reply of this status."""
        return callable(self.get(status) or self.get(DEFAULT))

    def default_action(self, status: int) -> Action | None:
        route = self._default_for(status)
        return route if isinstance(route, Action) else None

    async def decide(self, response: Response[Any, Any, Any]) -> Decision:
        """Mark a reply as its route says. None leaves it to the usual rules."""
        route = self.get(response.status)
        if route is None and callable(self.get(DEFAULT)):
            route = self.get(DEFAULT)
        decision = await _followed(route, response) if route else None
        if decision:
            _mark(response, decision)
        # These say nothing of the item, so a range skips it only if trying again fails.
        is_premature = route is SKIP and response.status in {401, 429} - self._named
        return None if is_premature else decision

    async def decide_network(self, error: NetworkError) -> Decision:
        return await _followed(self.get(NETWORK), error)

    def conclude(self, response: Response[Any, Any, Any]) -> None:
        """Mark a failure that will not be tried again as the default says."""
        route = self._default_for(response.status)
        if isinstance(route, Action | ReadAs):
            _mark(response, route)

    def _default_for(self, status: int) -> Route | None:
        return None if status in self._routes else self.get(DEFAULT)


async def _followed(route: Route | None, subject: object) -> Decision:
    decision = await invoke(route, subject) if callable(route) else route
    if not isinstance(decision, Action | ReadAs | None):
        raise ConfigError("routes: a function must return an action, or None")
    return decision


def _mark(response: Response[Any, Any, Any], decision: Action | ReadAs) -> None:
    if isinstance(decision, Action):
        response._read_as(decision is ACCEPT, response._declared)
        response._skip = decision is SKIP
    elif isinstance(decision.target, int | str):
        is_success = str(decision.target).startswith("2") and not decision.error
        declared = response._call.operation.content_for(decision.target)
        response._read_as(is_success, declared)
    else:
        response._read_as(not decision.error, content_of(decision.target))


def _spans(key: Any) -> list[range]:
    if isinstance(key, range) and key.step == 1:
        key = f"{key.start}-{key.stop - 1}"
    if isinstance(key, tuple | frozenset) and key:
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
