"""Today's `tooling` interface for older runtimes.

Those can no longer change, so their private names and their messages are as stable as an
interface. No other code may rely on them.
"""

import re
import typing
from collections.abc import Mapping
from typing import Any

from clientsmith_runtime.auth import Placement
from clientsmith_runtime.tooling import Bounds, ClientFacts

_AUTHORIZATION_PREFIXES = {
    "Basic": "Basic ",
    "BasicOrDigest": "",
    "Bearer": "Bearer ",
    "Digest": "Digest ",
    "OAuth1": "OAuth ",
    "OAuth1ThreeLegged": "OAuth ",
    "OAuth2": "Bearer ",
}


class _RequestBuilt(Exception):
    """Ends a call once its request exists: before any login, and before it is sent."""


def _raise_request(request: Any) -> None:
    raise _RequestBuilt(request)


def _bounds_of(settings: Any) -> Bounds:
    return Bounds(
        settings.trusted_origins, settings.alias_origins, settings.max_reply_size
    )


class ToolingVersion2:
    """A `tooling` module of version 2, with what version 3 has added."""

    def __init__(self, module: Any) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)

    def client_parameters(self, client: Any) -> dict[str, Any]:
        """Return no values, since such a client cannot hold any."""
        return {}


class ToolingVersion1(ToolingVersion2):
    """A `tooling` module of version 1, with what later versions have added."""

    def describe_bounds(self, client: Any) -> Bounds:
        """Return a client's bounds."""
        return _bounds_of(self._module.session_of(client).settings)


class LegacyTooling:
    """For the runtime of commit 9ba46c2, which has no `tooling` module.

    Each method does what the function of its name in today's module does.
    """

    def __init__(self, runtime: Any) -> None:
        self._runtime = runtime

    def client_parameters(self, client: Any) -> dict[str, Any]:
        return {}

    def describe_client(self, client: Any) -> ClientFacts:
        api, settings = client._api, client._session.settings
        return ClientFacts(
            api.env_prefix,
            {s.header.lower() for s in api.schemes.values() if s.header},
            [type(credential).__name__ for credential, _ in settings.keyring._held],
            getattr(settings.rate_limit, "_name", None) is not None,
        )

    def describe_bounds(self, client: Any) -> Bounds:
        return _bounds_of(client._session.settings)

    def with_fallback_routes(self, client: Any, routes: Mapping[Any, Any]) -> Any:
        existing = client._session.settings.options.get("routes", {})
        return client.with_options(routes={**routes, **existing})

    def build_request(self, client: Any, call: Any, style: Any) -> Any:
        builder = client.with_options(hooks=self._runtime.Hooks(request=_raise_request))
        try:
            return (
                next(builder.paginate(call, style)) if style else builder.execute(call)
            )
        except _RequestBuilt as built:
            return built.args[0]

    def placements(
        self, client: Any, call: Any, url: str
    ) -> list[tuple[str, Placement]]:
        settings = client._session.settings
        if not settings.trusts(url, call.operation):
            return []
        uses = settings.keyring.for_security(call.operation.security)
        return [
            (type(auth).__name__, _placement(auth, scheme)) for auth, scheme in uses
        ]

    def secrets_of(self, response: Any) -> set[str]:
        return set(response._secrets)

    def untyped_body(self, response: Any) -> Any:
        return response._decoded[0]

    def is_skipped(self, error: Any) -> bool:
        return bool(error._skip)

    def bad_item_index(self, error: Any) -> int | None:
        match = re.search(r": body[^\[:]*\[(\d+)\]", str(error))
        return int(match[1]) if match else None

    def missing_base_url(self, error: Any) -> str | None:
        problem, advice, _ = str(error).partition("; pass base_url")
        return problem if advice else None

    def is_other_form(self, annotation: Any) -> bool:
        mark = self._runtime.JsonObject.__metadata__[0]
        return mark in typing.get_args(annotation)[1:]

    def referenced_types(self, cls: type) -> list[Any]:
        if "package" in vars(cls) and hasattr(cls, "resolve"):
            return [cls.resolve()]
        tagged = vars(cls).get("__variants__")
        return list(tagged.variants.values()) if tagged else []


def _placement(auth: Any, scheme: Any) -> Placement:
    classes = [cls.__name__ for cls in type(auth).__mro__]
    if "ApiKey" in classes:
        at, prefix = auth._place or scheme, auth._value.removesuffix(auth._key)
        return Placement(
            header=at.header, query=at.query, cookie=at.cookie, prefix=prefix
        )
    if "Login" in classes:
        places = {"header": auth._header, "query": auth._query, "cookie": auth._cookie}
        return Placement(**places, prefix=auth._prefix)
    if "OAuth2" in classes and auth._options.get("token_in") == "query":
        return Placement(query="access_token")
    for name in filter(_AUTHORIZATION_PREFIXES.__contains__, classes):
        return Placement(header="Authorization", prefix=_AUTHORIZATION_PREFIXES[name])
    return Placement()
