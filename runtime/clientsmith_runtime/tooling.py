"""What `clientsmith call` and `clientsmith extract` may ask of a client.

A client carries its own copy of the runtime, which may be older than the command that
runs it. Of that copy, the command uses only the public names and this module. Any change
to what is here needs a higher VERSION, and an adapter for the old one in the command.
"""

from __future__ import annotations

import typing
from typing import Any, NamedTuple

from .calls.exchange import Exchange
from .calls.settings import Settings
from .client import Client, session_of, with_session
from .errors import ArgumentError, ClientsmithError, ConfigError, MissingBaseUrlError
from .messages.request import Request
from .messages.response import AnyResponse, context_of, decode_body
from .operations import AnyCall
from .paging import Style
from .paging.pagers import first_request, plan_for
from .policies.credentials import Auth, Placement
from .policies.httpx_auth import HttpxAuth
from .policies.routes import Routes
from .schema.markers import Forward, Mark

VERSION = 3


class ClientFacts(NamedTuple):
    """How a client is set up."""

    env_prefix: str
    key_headers: set[str]
    """The headers that the spec puts API keys in, in lower case."""
    credential_classes: list[str]
    has_shared_quota: bool


def describe_client(client: Client) -> ClientFacts:
    """Return how a client is set up."""
    settings = session_of(client).settings
    return ClientFacts(
        settings.api.env_prefix,
        {s.header.lower() for s in settings.api.schemes.values() if s.header},
        [_class_name(auth) for auth in settings.keyring.credentials],
        bool(session_of(client).limiter.shared),
    )


class Bounds(NamedTuple):
    """Where a client's credentials may go besides its base URL, and how much it reads."""

    trusted_origins: set[str]
    alias_origins: set[str]
    max_reply_size: int


def describe_bounds(client: Client) -> Bounds:
    """Return a client's bounds. This is new in version 2."""
    settings = session_of(client).settings
    return Bounds(
        settings.trusted_origins, settings.alias_origins, settings.max_reply_size
    )


def client_parameters(client: Client) -> dict[str, Any]:
    """Return the values that a client holds, by keyword. This is new in version 3."""
    settings = session_of(client).settings
    values = {key: settings.options[key] for key in settings.api.client_parameters}
    return {key: value for key, value in values.items() if value is not None}


def _class_name(auth: Auth) -> str:
    return type(auth.wrapped if isinstance(auth, HttpxAuth) else auth).__name__


def with_fallback_routes(client: Client, routes: Routes) -> Client:
    """Return a client with more routes, which its own and its endpoints' override."""
    session = session_of(client)
    old = session.settings
    options = {**old.options, "routes": {**routes, **old.options.get("routes", {})}}
    settings = Settings(options, old.api, old.caller)
    derived = type(session)(session.driver, settings, session.shared)
    return with_session(client, derived, is_owner=False)


def build_request(client: Client, call: AnyCall, style: Style | None) -> Request:
    """Return a call's first request, unsigned. Nothing is sent, and no hook runs."""
    if style:
        return first_request(session_of(client), plan_for(call, style))
    return Exchange(session_of(client), call).original


def placements(client: Client, call: AnyCall, url: str) -> list[tuple[str, Placement]]:
    """Return the class and the place of each credential that a call to `url` carries.

    Where two have the same place, the first wins. None of them signs or logs in.
    """
    settings = session_of(client).settings
    if not settings.trusts(url, call.operation):
        return []
    selections = reversed(settings.keyring.select(call.operation.security))
    return [(_class_name(s.auth), s.auth.placement(s.scheme)) for s in selections]


def secrets_of(response: AnyResponse) -> set[str]:
    """Return the values to mask wherever a response is shown."""
    return context_of(response).secrets


def untyped_body(response: AnyResponse) -> Any:
    """Return a body of any media type as data, without building models."""
    return decode_body(response)[0]


def is_skipped(error: ClientsmithError) -> bool:
    """Return whether a route said SKIP."""
    return error.skipped


def bad_item_index(error: ArgumentError) -> int | None:
    """Return the index in the body's first list on the way to the bad value."""
    steps = error.path[1:] if error.path[:1] == ("body",) else ()
    return next((step for step in steps if isinstance(step, int)), None)


def missing_base_url(error: ConfigError) -> str | None:
    """Return the problem without its advice, if it is that there is no base URL."""
    return error.problem if isinstance(error, MissingBaseUrlError) else None


def is_other_form(annotation: Any) -> bool:
    """Return whether an Annotated type only offers another way to give a value."""
    return Mark.OTHER_FORM in typing.get_args(annotation)[1:]


def referenced_types(cls: type) -> list[Any]:
    """Return a model's subtypes, or the model that a lazy reference stands for."""
    if issubclass(cls, Forward):
        return [cls.resolve()]
    tagged = vars(cls).get("__variants__")
    return list(tagged.variants.values()) if tagged else []
