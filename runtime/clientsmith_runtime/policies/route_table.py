"""Finding the route for a response."""

from __future__ import annotations

import re
from typing import Any

from ..base.drivers import invoke
from ..errors import ConfigError, NetworkError
from ..messages.response import AnyResponse, context_of, read_as
from ..operations import content_of
from .routes import (
    ACCEPT,
    FAIL,
    RETRY,
    SKIP,
    Action,
    Decision,
    ReadAs,
    Route,
    Router,
    Routes,
)

NETWORK, DEFAULT = "network", "default"


class RouteTable(Router):
    """A status's own route comes first, then the usual rules, then the default route."""

    def __init__(self, routes: Routes) -> None:
        self._routes: dict[int | str, Route] = {}
        # For each status, this is the size of the range that gave it its route.
        self._range_sizes: dict[int | str, int] = {}
        entries = []
        for key, route in routes.items():
            _check_route(key, route)
            if key in (NETWORK, DEFAULT):
                self._routes[key] = route
            else:
                ranges = _parse_key(key)
                total = sum(map(len, ranges))
                entries += [(len(each), total, each, route) for each in ranges]
        # The narrowest is written last, so it wins; among equals, the later key does.
        for size, _, statuses, route in sorted(entries, key=lambda e: (-e[0], -e[1])):
            self._routes |= dict.fromkeys(statuses, route)
            self._range_sizes |= dict.fromkeys(statuses, size)

    def override(self, other: RouteTable, unless: RouteTable) -> None:
        """Copy in the routes of `other`. Where `unless` has the same status, it wins."""
        for key in other._routes:
            source: RouteTable = unless if key in unless._routes else other
            self._routes[key] = source._routes[key]
            self._range_sizes[key] = source._range_sizes.get(key, 1)

    def covers(self, status: int) -> bool:
        return status in self._routes

    def inspects(self, status: int) -> bool:
        return callable(self._routes.get(status) or self._routes.get(DEFAULT))

    async def decide(self, response: AnyResponse) -> Decision:
        route = self._routes.get(response.status)
        if route is None and callable(self._routes.get(DEFAULT)):
            route = self._routes[DEFAULT]
        if route is None or self._skips_after_retries(response.status):
            return None
        return await _evaluate(route, response)

    async def decide_network(self, error: NetworkError) -> Decision:
        return await _evaluate(self._routes.get(NETWORK), error)

    def fallback(self, status: int) -> Decision:
        if self.covers(status):
            return SKIP if self._skips_after_retries(status) else None
        default = self._routes.get(DEFAULT)
        return None if callable(default) else default

    def apply(self, decision: Decision, response: AnyResponse) -> None:
        if decision is None:
            return
        context = context_of(response)
        if isinstance(decision, Action):
            read_as(response, decision is ACCEPT, context.declared)
            context.is_skipped = decision is SKIP
        elif isinstance(decision.target, int | str):
            is_success = str(decision.target).startswith("2") and not decision.error
            declared = context.call.operation.content_for(decision.target)
            read_as(response, is_success, declared)
        else:
            read_as(response, not decision.error, content_of(decision.target))

    def _skips_after_retries(self, status: int) -> bool:
        # 401 and 429 are temporary. With a range such as `"4XX": SKIP`, we refresh or
        # retry first, and skip only if that fails.
        is_temporary = status in (401, 429) and self._range_sizes.get(status, 1) > 1
        return is_temporary and self._routes[status] is SKIP


def _check_route(key: object, route: object) -> None:
    if callable(route) and not isinstance(route, type):
        return
    if not isinstance(route, Action | ReadAs):
        raise ConfigError(
            f"routes: the value for {key!r} must be RETRY, FAIL, SKIP,"
            " REAUTHENTICATE, ACCEPT, a ReadAs or a function"
        )
    if key == NETWORK and route not in (RETRY, FAIL, SKIP):
        raise ConfigError("routes: a network error takes RETRY, FAIL or SKIP")


async def _evaluate(route: Route | None, subject: object) -> Decision:
    decision = await invoke(route, subject) if callable(route) else route
    if not isinstance(decision, Action | ReadAs | None):
        raise ConfigError("routes: a function must return an action, or None")
    return decision


def _parse_key(key: Any) -> list[range]:
    if isinstance(key, range) and key.step == 1:
        key = f"{key.start}-{key.stop - 1}"
    if isinstance(key, tuple | frozenset) and key:
        return [statuses for part in key for statuses in _parse_key(part)]
    ranges = []
    for part in str(key).upper().replace(" ", "").split(","):
        if re.fullmatch("[1-5]XX", part):
            part = f"{part[0]}00-{part[0]}99"
        ends = re.fullmatch(r"([1-9]\d\d)(?:-([1-9]\d\d))?", part)
        statuses = range(int(ends[1]), int(ends[2] or ends[1]) + 1) if ends else None
        if not statuses:
            raise ConfigError(
                f"routes: cannot read the key {key!r}; write one such as 404, '4XX',"
                " '200-203,206', 'network' or 'default'"
            )
        ranges.append(statuses)
    return ranges
