"""Real clients on a driver that answers from memory and only pretends to sleep."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import cache
from importlib import resources
from typing import Any, Generic, Never, TypeVar, Unpack, overload

import httpx

from ..auth.simple import ApiKey, Basic, Bearer
from ..base.drivers import Async, Driver, Sync, invoke
from ..base.urls import origin_of
from ..calls.options import Options
from ..calls.session import Session, SharedState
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
from ..policies.rate_limit import Limiter
from .responses import response_for
from .stubs import Error, Item, Received, Result, Stub

SyncClient = TypeVar("SyncClient", bound=Client)
AwaitedClient = TypeVar("AwaitedClient", bound=AsyncClient)
AnyClient = TypeVar("AnyClient", bound=Client | AsyncClient)


class BaseFake(Generic[SyncClient, AwaitedClient]):
    """A server in memory. An endpoint answers with its example until told otherwise."""

    _clients: tuple[type[SyncClient], type[AwaitedClient]]

    def __init__(self) -> None:
        self.calls: list[Received] = []
        self.sleeps: list[float] = []
        """The seconds that its clients would have waited."""
        self._stubs: dict[str, Stub[Any, Any, Any]] = {}
        self._package = package_of(self._clients[0])

    def client(self, **options: Unpack[Options]) -> SyncClient:
        return self.wrap(self._clients[0](**options))

    def async_client(self, **options: Unpack[Options]) -> AwaitedClient:
        return self.wrap(self._clients[1](**options))

    def wrap(self, client: AnyClient) -> AnyClient:
        """A copy of a client, of any subclass, that talks to this fake."""
        driver = (_Async if isinstance(client, AsyncClient) else _Sync)(self)
        session = _Session(driver, session_of(client).settings, SharedState())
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
        """An endpoint's answers; outside the spec, those of such as "GET /health"."""
        own: Any = unbind(endpoint)
        if isinstance(own, str) and " " in own:
            return self._stubs.setdefault(own, Stub())
        if not getattr(own, "__module__", "").startswith(f"{self._package}.api."):
            raise ConfigError(
                f"on takes an endpoint of {self._package}, or such as 'GET /health'"
            )
        return self._stubs.setdefault(own.name, Stub())

    async def _answer(self, sent: httpx.Request, content: bytes) -> httpx.Response:
        request = replace(sent.extensions["clientsmith"], content=content)
        call = sent.extensions["clientsmith.call"]
        given = {k: v for k, v in call.arguments.items() if v is not None}
        self.calls.append(received := Received(call.name, given, request))
        if not call.is_declared and call.name not in self._stubs:
            raise ConfigError(f"not in the spec, so it needs fake.on({call.name!r})")
        function = self._stubs.setdefault(call.name, Stub())._next(received)
        answer = await invoke(function, received)
        return response_for(answer, call.operation, request, _examples(self._package))


@cache
def _examples(package: str) -> Any:
    return json.loads(resources.files(package).joinpath("examples.json").read_bytes())


class _Session(Session):
    """Leaves alone what real clients share: limiters, logins and stored tokens."""

    def __init__(self, driver: Driver, settings: Settings, shared: SharedState) -> None:
        own: dict[str, Any] = {"rate_limit": None, "proxy": False}
        if not origin_of(settings.base_url):
            own["base_url"] = "http://fake.invalid"
        settings = settings.with_options(own)
        settings.keyring.keep_only(
            lambda auth: isinstance(auth, ApiKey | Basic | Bearer)
        )
        super().__init__(driver, settings, shared)

    def limiters_for(self, operation: Operation) -> tuple[Limiter, ...]:
        return (self.limiter,)


class _Pretending:
    def __init__(self, fake: BaseFake[Any, Any]) -> None:
        self._fake, self._now = fake, 0.0

    def now(self) -> float:
        return self._now

    async def sleep(self, seconds: float) -> None:
        self._fake.sleeps.append(seconds)
        self._now += seconds


class _Sync(_Pretending, Sync):
    async def send(self, transport: Any, request: httpx.Request) -> httpx.Response:
        return await self._fake._answer(request, request.read())


class _Async(_Pretending, Async):
    async def send(self, transport: Any, request: httpx.Request) -> httpx.Response:
        return await self._fake._answer(request, await request.aread())
