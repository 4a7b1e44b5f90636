"""Routes, retries and rate limits, as clientsmith.yaml and a spec's extensions write them.

The runtime's own classes check the values, so what is read here can be generated.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from clientsmith.spec.entries import Entry
from clientsmith_runtime import RateLimit, Retry
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.base.headers import check_header
from clientsmith_runtime.errors import ConfigError
from clientsmith_runtime.policies.route_table import RouteTable
from clientsmith_runtime.policies.routes import Action


@contextmanager
def blamed_on(entry: Entry) -> Iterator[None]:
    """Turn the runtime's refusal of a value into an error at `entry`."""
    try:
        yield
    except ConfigError as error:
        raise entry.error(str(error)) from None
    except (OverflowError, ValueError):
        raise entry.error("a number is too large") from None


def _read_retry(entry: Entry) -> Retry:
    if entry.value is False:
        return Retry(0)
    if not isinstance(entry.value, dict):
        example = "such as {retries: 3}"
        raise entry.error(f"{entry.label} must be a mapping {example}, or false")
    arguments = entry.mapping([field.name for field in fields(Retry)])
    for key, argument in arguments.items():
        with blamed_on(argument):
            Retry(**{key: argument.value})
    return Retry(**{key: argument.value for key, argument in arguments.items()})


def _read_rate_limit(entry: Entry) -> RateLimit:
    arguments = {"rates": entry}
    if isinstance(entry.value, dict):
        arguments = entry.mapping(["rates", "concurrency"])
    rates = arguments["rates"].items() if "rates" in arguments else []
    for rate in rates:
        with blamed_on(rate):
            RateLimit(rate.text())
    concurrency = arguments.get("concurrency")
    with blamed_on(concurrency or entry):
        return RateLimit(
            *(rate.text() for rate in rates),
            concurrency=concurrency.value if concurrency else None,
        )


def _read_routes(entry: Entry) -> dict[int | str, Action]:
    routes: dict[int | str, Action] = {}
    for key, action in entry.mapping().items():
        name = action.text().upper()
        if name not in Action.__members__:
            hint = did_you_mean(name, Action.__members__)
            hint = hint or f"; use one of {', '.join(Action.__members__)}"
            raise action.error(f"{action.text()!r} is not an action{hint}")
        with blamed_on(action):
            route = {int(key) if key.isdecimal() else key: Action[name]}
            RouteTable(route)
        routes |= route
    return routes


READERS = {
    "retry": _read_retry,
    "rate_limit": _read_rate_limit,
    "routes": _read_routes,
}


def read_for_client(settings: Mapping[str, Entry]) -> dict[str, Any]:
    """Return the policies among an API's settings, as the runtime's objects."""
    return {
        key: read(settings[key]) for key, read in READERS.items() if key in settings
    }


def read_key(settings: Mapping[str, Entry]) -> dict[str, str]:
    """Return the `idempotency_header` among an API's settings, as a client's option."""
    if not (entry := settings.get("idempotency_header")):
        return {}
    if not isinstance(entry.value, str):
        raise entry.error(f"{entry.label} must be a name, such as Idempotency-Key")
    with blamed_on(entry):
        check_header(entry.text(), "", ConfigError)
    return {entry.label: entry.text()}


def read_for_operation(settings: Mapping[str, Entry]) -> dict[str, Any]:
    """Return the policies among an operation's settings; None for one that is removed."""
    removed = {
        key: None
        for key in ("routes", "rate_limit")
        if key in settings and settings[key].value is False
    }
    kept = {key: entry for key, entry in settings.items() if key not in removed}
    return read_for_client(kept) | removed


def as_data(policy: Retry | RateLimit | Mapping[int | str, Action]) -> dict[str, Any]:
    """Return a policy as clientsmith.yaml would write it, without needless defaults."""
    if isinstance(policy, Retry):
        return {"retries": policy.retries} | {
            field.name: value
            for field in fields(Retry)
            if (value := getattr(policy, field.name)) != field.default
        }
    if isinstance(policy, RateLimit):
        arguments = {"rates": list(policy.rates), "concurrency": policy.concurrency}
        return {key: value for key, value in arguments.items() if value}
    return {str(status): action.name for status, action in policy.items()}
