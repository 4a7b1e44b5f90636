"""The client of each API in a run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

from clientsmith.diagnostics import InputError
from clientsmith.extract import clients
from clientsmith.project import Project


@contextmanager
def connecting(
    project: Project,
    apis: Sequence[str],
    given: Any = None,
    rates: Sequence[str] = (),
    redis: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Provide each API's client: the one given, or else one from the environment.

    `given` is a client, or several by the names of their APIs. `rates` replace each
    client's own, and `redis` shares them with other processes.
    """
    if given is not None and not isinstance(given, Mapping):
        package = clients.package_of(given)
        name = package.__name__.rpartition(".")[2] if package else None
        if name not in apis:
            raise InputError(f"The client must be the Client of {' or '.join(apis)}.")
        given = {name: given}
    if unknown := set(given or ()) - set(project.names):
        raise InputError(f"{project.file} has no API {min(unknown)!r}.")
    with ExitStack() as stack:
        found = {}
        for api in apis:
            folder = project.out / api
            if given and api in given:
                client = given[api]
                _check_rates_are_known(api, client, rates, redis)
            elif (folder / clients.MANIFEST).is_file():
                client = stack.enter_context(clients.connect(folder))
            else:
                raise InputError(f"{folder} has no client. Run `clientsmith generate`.")
            found[api] = _limit_rates(project, api, client, rates, redis)
        yield found


def _check_rates_are_known(
    api: str, client: Any, rates: Sequence[str], redis: str | None
) -> None:
    # A client does not tell its rates, so a shared quota would silently lift them.
    if redis and not rates and not clients.facts_of(client).has_shared_quota:
        raise InputError(
            f"--redis cannot see the rates of the client that is given for {api}. Name"
            " them with --rate-limit, or give that client a RateLimit with redis= and"
            " name=."
        )


def _limit_rates(
    project: Project, api: str, client: Any, rates: Sequence[str], redis: str | None
) -> Any:
    """Return a client with other rates, or with a quota that is shared through Redis."""
    is_shared = clients.facts_of(client).has_shared_quota
    if not rates and (is_shared or not redis):
        return client
    if is_shared:
        raise InputError(
            f"The client of {api} shares a quota through Redis already. Change it there."
        )
    runtime, own = clients.runtime_of(client), project.defaults(api).get("rate_limit")
    try:
        limit = runtime.RateLimit(
            *(rates or (own.rates if own else ())),
            concurrency=own and own.concurrency,
            redis=redis,
            name=api if redis else None,
        )
    except runtime.ConfigError as error:
        raise InputError(str(error)) from None
    return client.with_options(rate_limit=limit)
