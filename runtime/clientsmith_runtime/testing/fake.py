"""Real clients on a driver that answers from memory and only pretends to sleep."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any, Generic, Never, TypeVar, Unpack, overload

import httpx

from ..auth.api_key import ApiKey
from ..auth.basic import Basic
from ..auth.bearer import Bearer
from ..base.drivers import Async, Driver, Sync, invoke
from ..base.urls import origin_of, path_of
from ..calls.options import Options
from ..calls.session import Policies, Session, SharedState
from ..calls.settings import Settings
from ..client import AsyncClient, Client, package_of, session_of, with_session
from ..endpoints import (
    AsyncEndpoint,
    AsyncPaged,
    Endpoint,
    PagedEndpoint,
    SyncEndpoint,
    SyncPaged,
    unbind,
)
from ..errors import ConfigError
from ..operations import Operation
from ..polling.requests import POLL_SUFFIX
from .jobs import FOLDER, Job, Step, script
from .responses import build_response
from .stubs import Error, Item, Received, Result, Stub, receive
from .webhooks import WebhookSender

SyncClientT = TypeVar("SyncClientT", bound=Client)
AsyncClientT = TypeVar("AsyncClientT", bound=AsyncClient)
AnyClient = TypeVar("AnyClient", bound=Client | AsyncClient)


class BaseFake(WebhookSender, Generic[SyncClientT, AsyncClientT]):
    """A server in memory. An endpoint answers with its example until told otherwise.

        fake = petstore.testing.Fake()
        fake.on(get_pet).fails(503).returns(Pet(name="Rex"))
        assert fake.client().pets.get_pet(7).name == "Rex"

    Its clients are real ones, with their checks, routes, retries, hooks, middleware and
    paging, but they open no socket and never sleep. They ignore rate limits, and drop
    every credential that could log in: only ApiKey, Basic, Digest and Bearer are kept.
    """

    calls: list[Received]
    """The requests that it has received, in order."""
    sleeps: list[float]
    """The seconds of each wait that its clients would have made."""
    _clients: tuple[type[SyncClientT], type[AsyncClientT]]
    """The two client classes, which a generated subclass sets."""

    def __init__(self) -> None:
        self.calls, self.sleeps = [], []
        self._stubs: dict[str, Stub[Any, Any, Any]] = {}
        self._steps: dict[str, list[Step]] = {}
        self._package = package_of(self._clients[0])

    def client(self, **options: Unpack[Options]) -> SyncClientT:
        """Return a `Client`, with any of its options, that talks to this fake."""
        return self.wrap(self._clients[0](**options))

    def async_client(self, **options: Unpack[Options]) -> AsyncClientT:
        """Return an `AsyncClient`, with any of its options, that talks to this fake."""
        return self.wrap(self._clients[1](**options))

    def wrap(self, client: AnyClient) -> AnyClient:
        """Return a copy of a client, of any subclass, that talks to this fake.

        The original is unchanged. What `with_options` makes of the copy is fake too.
        """
        driver_class = _FakeAsync if isinstance(client, AsyncClient) else _FakeSync
        driver = driver_class(self, self._respond)
        session = _FakeSession(driver, session_of(client).settings, SharedState())
        return with_session(client, session, is_owner=True)

    @overload
    def on(
        self,
        endpoint: (
            PagedEndpoint[..., Result, Error, Item, Any]
            | SyncPaged[..., Result, Error, Item, Any]
            | AsyncPaged[..., Result, Error, Item, Any]
        ),
    ) -> Stub[Result, Error, Item]: ...
    @overload
    def on(
        self,
        endpoint: (
            Endpoint[..., Result, Error, Any, Any]
            | SyncEndpoint[..., Result, Error, Any, Any]
            | AsyncEndpoint[..., Result, Error, Any, Any]
        ),
    ) -> Stub[Result, Error, Any]: ...
    @overload
    def on(self, endpoint: str) -> Stub[Any, Any, Never]: ...
    def on(self, endpoint: Any) -> Stub[Any, Any, Any]:
        """Return the `Stub` that holds an endpoint's answers and its calls.

        Args:
            endpoint: A client's endpoint, such as `client.pets.get_pet`, or the function
                `get_pet`. For a call outside the spec, text such as "GET /health".

        Raises:
            ConfigError: The argument is not an endpoint of this fake's package.
        """
        endpoint = unbind(endpoint)
        if isinstance(endpoint, str) and " " in endpoint:
            return self._stubs.setdefault(endpoint, Stub())
        if not getattr(endpoint, "__module__", "").startswith(f"{self._package}.api."):
            raise ConfigError(
                f"on takes an endpoint of {self._package}, or such as 'GET /health'"
            )
        return self._stubs.setdefault(endpoint.name, Stub())

    async def _respond(self, sent: httpx.Request, content: bytes) -> httpx.Response:
        request = replace(sent.extensions["clientsmith"], content=content)
        call = sent.extensions["clientsmith.call"]
        name = request.operation = call.name.removesuffix(POLL_SUFFIX)
        arguments = {k: v for k, v in call.arguments.items() if v is not None}
        self.calls.append(received := Received(call.name, arguments, request))
        url = "".join(path_of(request.url).partition(FOLDER)[1:])
        if not (call.is_declared or url or name in self._stubs):
            raise ConfigError(f"not in the spec, so it needs fake.on({call.name!r})")
        stub = self._stubs.setdefault(name, Stub())
        if steps := self._steps.get(url or call.name):
            # The last response repeats, as a job that has ended stays so.
            answer: Any = steps.pop(0) if steps[1:] else steps[0]
        else:
            answer = await invoke(receive(stub, received), received)
        if isinstance(answer, Job):
            steps_by_target = script(answer, call.operation, len(self.calls))
            [answer] = steps_by_target.pop("")
            self._steps |= steps_by_target
        examples = _load_examples(self._package)
        return build_response(answer, call.operation, request, examples)


@cache
def _load_examples(package: str) -> Any:
    return json.loads(resources.files(package).joinpath("examples.json").read_bytes())


class _FakeSession(Session):
    """A session that uses nothing of real clients: no quota, login or stored token."""

    def __init__(self, driver: Driver, settings: Settings, shared: SharedState) -> None:
        overrides: dict[str, Any] = {"rate_limit": None, "proxy": False}
        if not origin_of(settings.base_url):
            overrides["base_url"] = "http://fake.invalid"
        # These settings are a copy, so the wrapped client keeps all its credentials.
        settings = settings.with_options(overrides)
        settings.keyring.keep_only(
            lambda auth: isinstance(auth, ApiKey | Basic | Bearer)
        )
        super().__init__(driver, settings, shared)

    def policies_for(self, operation: Operation) -> Policies:
        # An endpoint's own limiter is left out, because real clients count in it too.
        return super().policies_for(operation)._replace(limiters=(self.limiter,))


class _FakeDriver:
    """What both fake drivers share: a clock that moves only when the client sleeps."""

    def __init__(
        self,
        fake: BaseFake[Any, Any],
        respond: Callable[[httpx.Request, bytes], Awaitable[httpx.Response]],
    ) -> None:
        self._fake, self._respond, self._now = fake, respond, 0.0

    def now(self) -> float:
        """Return the seconds that the client has slept in all."""
        return self._now

    async def sleep(self, seconds: float) -> None:
        """Record the wait, and return at once."""
        self._fake.sleeps.append(seconds)
        self._now += seconds


class _FakeSync(_FakeDriver, Sync):
    async def send(self, transport: Any, request: httpx.Request) -> httpx.Response:
        return await self._respond(request, request.read())


class _FakeAsync(_FakeDriver, Async):
    async def send(self, transport: Any, request: httpx.Request) -> httpx.Response:
        return await self._respond(request, await request.aread())
