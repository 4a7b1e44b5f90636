"""The code of a client's or an endpoint's routes, retry and rate limit."""

from typing import Any

from clientsmith.policies import as_data
from clientsmith.render import python
from clientsmith.render.scope import Scope
from clientsmith_runtime import RateLimit, Retry


def client_policy(policy: Any, scope: Scope) -> python.Code:
    """Return the expression that makes one of a client's defaults."""
    if not isinstance(policy, RateLimit):
        return scope.literal(policy)
    return python.call(
        scope.name("RateLimit"),
        *map(python.quote, policy.rates),
        concurrency=str(policy.concurrency) if policy.concurrency else None,
    )


def endpoint_policy(policy: Any, scope: Scope) -> python.Code:
    """Return the same for an endpoint, whose `Retry` always starts with its count."""
    if not isinstance(policy, Retry):
        return client_policy(policy, scope)
    arguments = {key: scope.literal(value) for key, value in as_data(policy).items()}
    return python.call(scope.name("Retry"), arguments.pop("retries"), **arguments)
