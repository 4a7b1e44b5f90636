"""A client's default retry, rate limit and routes, checked by the runtime itself."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from typing import Any

from clientsmith.spec.entries import Entry
from clientsmith_runtime import RateLimit, Retry
from clientsmith_runtime.base.checks import did_you_mean
from clientsmith_runtime.errors import ConfigError
from clientsmith_runtime.policies.routes import Action, RouteTable


@contextmanager
def blamed_on(entry: Entry) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise entry.error(str(error)) from None


def _retry(entry: Entry) -> Retry:
    given = entry.mapping([field.name for field in fields(Retry)])
    for key, setting in given.items():
        with blamed_on(setting):
            Retry(**{key: setting.value})
    return Retry(**{key: setting.value for key, setting in given.items()})


def _rate_limit(entry: Entry) -> RateLimit:
    given = {"rates": entry}
    if isinstance(entry.value, dict):
        given = entry.mapping(["rates", "concurrency"])
    rates = given["rates"].items() if "rates" in given else []
    for rate in rates:
        with blamed_on(rate):
            RateLimit(rate.text())
    concurrency = given.get("concurrency")
    with blamed_on(concurrency or entry):
        return RateLimit(
            *(rate.text() for rate in rates),
            concurrency=concurrency.value if concurrency else None,
        )


def _routes(entry: Entry) -> dict[int | str, Action]:
    routes: dict[int | str, Action] = {}
    for key, given in entry.mapping().items():
        name = given.text().upper()
        if name not in Action.__members__:
            hint = did_you_mean(name, Action.__members__)
            hint = hint or f"; use one of {', '.join(Action.__members__)}"
            raise given.error(f"{given.text()!r} is not an action{hint}")
        route = {int(key) if key.isdecimal() else key: Action[name]}
        with blamed_on(given):
            RouteTable(route)
        routes |= route
    return routes


READERS = {"retry": _retry, "rate_limit": _rate_limit, "routes": _routes}


def defaults(settings: Mapping[str, Entry]) -> dict[str, Any]:
    return {
        key: read(settings[key]) for key, read in READERS.items() if key in settings
    }
