"""Routes: what to do with each kind of response."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any, Final, TypeAlias

from ..errors import NetworkError
from ..messages.response import AnyResponse


class Action(Enum):
    """What a route does with a response, as in `routes={409: RETRY, 404: SKIP}`."""

    RETRY = "RETRY"
    """Wait and try again, within the limits of `Retry`."""
    FAIL = "FAIL"
    """Raise at once."""
    SKIP = "SKIP"
    """Leave the call out of a `map`. A single call raises."""
    REAUTHENTICATE = "REAUTHENTICATE"
    """Refresh the credentials and try again, once."""
    ACCEPT = "ACCEPT"
    """Count the response as a success."""

    def __repr__(self) -> str:
        return self.name


RETRY: Final = Action.RETRY
FAIL: Final = Action.FAIL
SKIP: Final = Action.SKIP
REAUTHENTICATE: Final = Action.REAUTHENTICATE
ACCEPT: Final = Action.ACCEPT


@dataclass(frozen=True)
class ReadAs:
    """A route that reads a response as another declared status, or as a type of yours.

    It is a success if that status is one; with a type, unless `error` is set.
    """

    target: Any
    """A status such as 200, "4XX" or "default", or a type that pydantic can read."""
    error: bool = False
    """Whether to count the response as a failure in any case."""

    def __post_init__(self) -> None:
        from .route_targets import check_target

        check_target(self.target)


Decision: TypeAlias = Action | ReadAs | None
Route: TypeAlias = Action | ReadAs | Callable[[Any], Decision | Awaitable[Decision]]
Routes: TypeAlias = Mapping[Any, Route]
"""Keys are such as 404, "4XX", "200-203,206", (404, 410), "network" and "default"."""


class Router:
    """The base of `RouteTable`, which serves a client that has no routes.

    Where no route decides, the usual rules apply: `Retry` names the statuses to retry,
    a 401 refreshes the credentials, and any other failure is final.
    """

    def covers(self, status: int) -> bool:
        """Return whether the status has a route of its own."""
        return False

    def inspects(self, status: int) -> bool:
        """Return whether a function will look at a response of this status."""
        return False

    async def decide(self, response: AnyResponse) -> Decision:
        """Return the route's decision. None leaves the response to the usual rules."""
        return None

    async def decide_network(self, error: NetworkError) -> Decision:
        """Return the decision for a network error. None leaves it to the usual rules."""
        return None

    def fallback(self, status: int) -> Decision:
        """Return the decision for a failure that remains after the usual rules."""
        return None

    def apply(self, decision: Decision, response: AnyResponse) -> None:
        """Make a response the success, the failure or the skip that was decided on."""
