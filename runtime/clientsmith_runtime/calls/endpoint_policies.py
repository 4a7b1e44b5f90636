"""Combining an endpoint's own retry, routes and rate limit with the client's."""

from ..base.checks import check_optional
from ..operations import Operation
from ..policies.rate_limit import Limiter, RateLimit, limiter_of
from ..policies.retry import Retry
from ..policies.route_table import RouteTable
from .settings import Settings


def retry_for(operation: Operation, settings: Settings) -> Retry:
    """Return the caller's retry policy, or else the endpoint's, or else the default."""
    retry = check_optional("an endpoint's retry", operation.retry, Retry)
    return settings.retry if retry is None or settings.caller.sets_retry else retry


def routes_for(operation: Operation, settings: Settings) -> RouteTable:
    """Merge the routes. The caller's win, then the endpoint's, then the defaults."""
    chosen = settings.caller.routes
    removed = {str(key).upper() for key, route in chosen.items() if route is None}
    endpoint = {
        k: v for k, v in operation.routes.items() if str(k).upper() not in removed
    }
    caller = {key: route for key, route in chosen.items() if route is not None}
    table = RouteTable(settings.options.get("routes", {}))
    table.override(RouteTable(endpoint), unless=RouteTable(caller))
    return table


def limiters_for(operation: Operation, client_limiter: Limiter) -> tuple[Limiter, ...]:
    """Return the limiters that count an operation's requests, in the order to wait."""
    limit = check_optional("an endpoint's rate_limit", operation.rate_limit, RateLimit)
    if limit is None or (limiter := limiter_of(limit)) is client_limiter:
        return (client_limiter,)
    # Workers that share the client's quota through Redis share the endpoint's too.
    if client_limiter.shared and limiter.rates and not limiter.shared:
        link, name = client_limiter.shared
        shared = link, f"{name}:{operation.method} {operation.path}"
        in_redis = Limiter(limiter.rates, limiter.slots, shared)
        limiter = client_limiter.by_endpoint.setdefault(operation, in_redis)
    # The endpoint's comes first, so that a call which waits for it holds up no other.
    return limiter, client_limiter
