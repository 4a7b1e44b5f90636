"""`Client` and `AsyncClient`: the same names over the same call loop."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Generic,
    TypeVar,
    Unpack,
    cast,
    overload,
)

from . import polling
from .base.counts import CallCounts
from .base.drivers import Async, Driver, Sync, iterate, run
from .base.lazy import cached_property, import_submodule, list_submodules
from .base.masking import scrub
from .base.urls import without_query
from .calls.exchange import Exchange, result_of
from .calls.options import Options, merge_options
from .calls.session import Session, SharedState
from .calls.settings import CallerChoices, Settings
from .endpoints import Group, Mode, group_class
from .fanout import Input, Many, Outcome
from .messages.response import Response
from .operations import (
    AnyCall,
    Api,
    Call,
    Item,
    JobResult,
    PagedCall,
    Record,
    RequestParts,
    Result,
)
from .paging.page import Plan
from .paging.pagers import AsyncPager, Pager, plan_for
from .streams import AsyncStream, Stream

if TYPE_CHECKING:
    from .fanout.jobs import FanOut
    from .paging.protocol import Style

# Methods return this and not Self, which Jedi takes for the class that defines them.
AnyClient = TypeVar("AnyClient", bound="BaseClient[Any]")
_JobCall = Call[Any, Any, Any, Any, JobResult]


def _plan(call: AnyCall | str, style: Style | None) -> Plan:
    return plan_for(Call.to("GET", call) if isinstance(call, str) else call, style)


class BaseClient(Generic[Mode]):
    """What `Client` and `AsyncClient` share. A generated client adds its groups."""

    _api: ClassVar[Api] = Api()
    _defaults: ClassVar[Options] = {}
    _groups: ClassVar[str] = ""
    """The package that holds the groups."""
    _driver: ClassVar[Driver]

    def __init__(self, **options: Unpack[Options]) -> None:
        """Make a client. It connects at its first call. Every option is optional.

        Args:
            base_url: The URL that paths are added to. By default, the spec's server.
            server: One of the spec's servers, by its index, description or URL.
            server_variables: Values for the placeholders in the server's URL.
            auth: Credentials such as `auth.Bearer(token)`, or any `httpx.Auth`: one, a
                list, or a dict by the names of the spec's schemes.
            headers: Headers for every request. A call's own argument wins.
            query: Query parameters for every request.
            cookies: Cookies for every request. Those that a server sets are not kept.
            extra_body: Fields that the spec lacks, to merge unchecked into every body.
            retry: A `Retry`, by default with 5 retries. None switches retries off.
            idempotency_header: The header in which each write gets a key, so that it can
                be retried, for a server that takes one though its spec does not say so.
            rate_limit: A quota to keep to, such as `RateLimit("10/s", "1000/h")`.
            routes: What to do for a status, such as `{409: RETRY, 404: SKIP}`.
            hooks: `Hooks` that run around a call, before each attempt, after it, before
                a retry, and on failure.
            middleware: A list of `async def (request, send)` that wrap each send. The
                first is the outermost.
            debug: Whether to log each request and response, with secrets masked.
            tracing: True for an OpenTelemetry span for each call and each request, or
                the TracerProvider to use in place of the global one.
            validation: "lenient", the default, reports values that break the spec and
                keeps them. "strict" raises DriftError.
            check_requests: Whether to check arguments before sending. True by default.
            on_drift: A function that takes each `Drift`, in place of a warning.
            accept: The Accept header, in place of the spec's media type.
            content_type: The media type in which to send bodies.
            charset: The encoding of responses that state none.
            max_reply_size: The most bytes of a response to hold. 256 MiB by default.
            timeout: A `Timeout`, or seconds for each of its waits. None means no limit.
            deadline: The most seconds for a whole call, with its waits, its retries and
                the reading of its response. By default there is none.
            max_redirects: The most redirects to follow in one attempt. 10 by default.
            trusted_origins: Other origins that may get the credentials.
            alias_origins: Origins in next-page URLs that stand for the base URL's.
            tls: A `Tls` or an `ssl.SSLContext`, for other authorities or a certificate.
            proxy: A proxy's URL, or False for none. By default, from the environment.
            pool_size: The most requests in flight at once. 200 by default.
            http2: Whether to offer HTTP/2, which needs the h2 package.
            transport: An httpx transport, in place of `tls`, `proxy` and `http2`.

        Raises:
            ConfigError: An option is unknown, or its value cannot work.
        """
        defaults = merge_options(self._api.client_parameters, self._defaults, self._api)
        merged = merge_options(defaults, options, self._api)
        settings = Settings(merged, self._api, CallerChoices().merge(options))
        self._session = Session(self._driver, settings, SharedState())
        self._is_owner = True

    @classmethod
    def from_env(cls: type[AnyClient], **options: Unpack[Options]) -> AnyClient:
        """Make a client from the environment variables in its README. `options` win."""
        from .auth.environment import options_from

        return cls(**options_from(os.environ, cls._api, **options))

    @property
    def base_url(self) -> str:
        """The URL that paths are added to."""
        return self._session.settings.base_url

    @property
    def call_counts(self) -> CallCounts:
        """How many requests, retries, skips and drifted values there have been."""
        return self._session.counts

    def with_options(self: AnyClient, **options: Unpack[Options]) -> AnyClient:
        """Return a client with other options, on the same connections and limiter.

            client.with_options(timeout=300, routes={404: SKIP}).reports.export()

        It takes the constructor's options. `headers`, `query`, `cookies`,
        `server_variables` and `routes` merge by key, and None removes a key. `middleware`
        is added inside the earlier middleware, and `extra_body` is merged at every depth.
        Any other option is replaced.
        """
        return with_session(self, self._session.with_options(options), is_owner=False)

    def _fan_out(self, concurrency: int) -> FanOut:
        from .fanout.jobs import FanOut

        return FanOut(self._session, concurrency)

    async def _close(self) -> None:
        if self._is_owner or self._session.is_unpickled:
            await self._session.close()

    # Type checkers must not see this, or they would accept a misspelled group.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if not self._groups:
                raise AttributeError(f"{type(self).__name__} has no {name!r}")
            module = import_submodule(self._groups, name)
            return vars(self).setdefault(
                name, group_class(module.__name__)(self._session)
            )

        def __init_subclass__(cls, **options: Any) -> None:
            super().__init_subclass__(**options)
            # A group that had this name before the method did keeps it.
            if "_groups" in vars(cls) and "poll" in cls.__annotations__:
                cls.poll = cached_property(lambda self: self.__getattr__("poll"))
                cls.poll.__set_name__(cls, "poll")

    def __dir__(self) -> list[str]:
        return [
            *super().__dir__(),
            *(list_submodules(self._groups) if self._groups else ()),
        ]

    def __repr__(self) -> str:
        url = scrub(without_query(self.base_url), self._session.settings.secrets)
        return f"<{type(self).__name__} {url}>"


def session_of(client: BaseClient[Any]) -> Session:
    """Return the session in which a client makes its calls."""
    return client._session  # noqa: SLF001


def package_of(client_class: type[BaseClient[Any]]) -> str:
    """Return the name of the generated package that a client's class is from."""
    return client_class._groups.rpartition(".")[0]  # noqa: SLF001


def with_session(client: AnyClient, session: Session, *, is_owner: bool) -> AnyClient:
    """Return a copy of a client in another session. Only an owner closes its session."""
    derived = object.__new__(type(client))
    # Groups hold the old session, so the copy makes its own on first use.
    kept = {k: v for k, v in vars(client).items() if not isinstance(v, Group)}
    vars(derived).update(kept, _session=session, _is_owner=is_owner)
    return derived


class Client(BaseClient[Sync]):
    """Runs calls, and may be shared between threads. It works without a spec too.

        with Client(base_url=url, auth=auth.Bearer(token)) as client:
            print(client.request("GET", "/health").json())

    The constructor's docstring lists the options.
    """

    _driver = Sync()

    def request(self, method: str, url: str, **parts: Unpack[RequestParts]) -> Response:
        """Make a call outside the spec, and return its response, of any status.

        Args:
            method: The HTTP method.
            url: A whole URL, or a path under the base URL.
            parts: `query`, `headers`, `cookies`, `body` and `content_type`.
        """
        return run(Exchange(self._session, Call.to(method, url, **parts)).response())

    def execute(self, call: Call[Result, Any, Any, Any]) -> Result:
        """Run a call, and return its body as the declared type. A failure raises."""
        return cast("Result", run(result_of(self._session, call)))

    def open_stream(self, call: Call[Any, Any, Any, Record]) -> Stream[Record]:
        """Return a stream that reads the call's response as it arrives."""
        return Stream(self._session, call)

    @overload
    def paginate(
        self, call: PagedCall[Any, Any, Item, Any], style: Style | None = None
    ) -> Pager[Item]: ...
    @overload
    def paginate(self, call: AnyCall | str, style: Style) -> Pager[Any]: ...
    def paginate(self, call: AnyCall | str, style: Style | None = None) -> Pager[Any]:
        """Iterate over the items of all pages of a call, or of a URL to GET.

        `style` is needed unless the endpoint has pagination of its own.
        """
        return Pager(self._session, _plan(call, style))

    def poll(
        self, call: _JobCall[JobResult], rules: polling.Polling | None = None
    ) -> polling.Poller[JobResult]:
        """Return a poller, which starts a long job once and waits for its result.

        `rules` is for a server that keeps to no convention, unless the endpoint has them.
        """
        return polling.Poller(self._session, call, rules, package_of(type(self)))

    def map(
        self, calls: Iterable[Call[Result, Any, Any, Any]], *, concurrency: int = 8
    ) -> Iterator[Result]:
        """Run `concurrency` calls at once, and yield their results in the calls' order.

        The first failure is raised in its turn, unless a route says SKIP.
        """
        return iterate(self._fan_out(concurrency).results(calls))

    @overload
    def map_items(
        self,
        calls: Iterable[PagedCall[Any, Any, Item, Any]],
        *,
        style: Style | None = None,
        concurrency: int = 8,
    ) -> Iterator[Item]: ...
    @overload
    def map_items(
        self, calls: Iterable[AnyCall], *, style: Style, concurrency: int = 8
    ) -> Iterator[Any]: ...
    def map_items(
        self,
        calls: Iterable[AnyCall],
        *,
        style: Style | None = None,
        concurrency: int = 8,
    ) -> Iterator[Any]:
        """Run calls as `map` does, but yield the items of all the pages of each."""
        return iterate(self._fan_out(concurrency).items(calls, style))

    def map_outcomes(
        self,
        call: Callable[[Input], Call[Result, Any, Any, Any]],
        inputs: Iterable[Input],
        *,
        concurrency: int = 8,
    ) -> Iterator[Outcome[Input, Result]]:
        """Run `call(input)` for each input, and yield each result or error, in order."""
        return iterate(self._fan_out(concurrency).outcomes(call, inputs))

    def close(self) -> None:
        """Close the connections. For a client from `with_options`, this does nothing."""
        run(self._close())

    def __enter__(self: AnyClient) -> AnyClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient[Async]):
    """`Client` for asyncio, with the same options and methods."""

    _driver = Async()

    async def request(
        self, method: str, url: str, **parts: Unpack[RequestParts]
    ) -> Response:
        """Make a call outside the spec, and return its response, of any status.

        Args:
            method: The HTTP method.
            url: A whole URL, or a path under the base URL.
            parts: `query`, `headers`, `cookies`, `body` and `content_type`.
        """
        return await Exchange(self._session, Call.to(method, url, **parts)).response()

    async def execute(self, call: Call[Result, Any, Any, Any]) -> Result:
        """Run a call, and return its body as the declared type. A failure raises."""
        return cast("Result", await result_of(self._session, call))

    def open_stream(self, call: Call[Any, Any, Any, Record]) -> AsyncStream[Record]:
        """Return a stream that reads the call's response as it arrives."""
        return AsyncStream(self._session, call)

    @overload
    def paginate(
        self, call: PagedCall[Any, Any, Item, Any], style: Style | None = None
    ) -> AsyncPager[Item]: ...
    @overload
    def paginate(self, call: AnyCall | str, style: Style) -> AsyncPager[Any]: ...
    def paginate(
        self, call: AnyCall | str, style: Style | None = None
    ) -> AsyncPager[Any]:
        """Iterate over the items of all pages of a call, or of a URL to GET.

        `style` is needed unless the endpoint has pagination of its own.
        """
        return AsyncPager(self._session, _plan(call, style))

    def poll(
        self, call: _JobCall[JobResult], rules: polling.Polling | None = None
    ) -> polling.AsyncPoller[JobResult]:
        """Return a poller, which starts a long job once and waits for its result.

        `rules` is for a server that keeps to no convention, unless the endpoint has them.
        """
        return polling.AsyncPoller(self._session, call, rules, package_of(type(self)))

    def map(
        self, calls: Many[Call[Result, Any, Any, Any]], *, concurrency: int = 8
    ) -> AsyncIterator[Result]:
        """Run `concurrency` calls at once, and yield their results in the calls' order.

        The first failure is raised in its turn, unless a route says SKIP.
        """
        return self._fan_out(concurrency).results(calls)

    @overload
    def map_items(
        self,
        calls: Many[PagedCall[Any, Any, Item, Any]],
        *,
        style: Style | None = None,
        concurrency: int = 8,
    ) -> AsyncIterator[Item]: ...
    @overload
    def map_items(
        self, calls: Many[AnyCall], *, style: Style, concurrency: int = 8
    ) -> AsyncIterator[Any]: ...
    def map_items(
        self, calls: Many[AnyCall], *, style: Style | None = None, concurrency: int = 8
    ) -> AsyncIterator[Any]:
        """Run calls as `map` does, but yield the items of all the pages of each."""
        return self._fan_out(concurrency).items(calls, style)

    def map_outcomes(
        self,
        call: Callable[[Input], Call[Result, Any, Any, Any]],
        inputs: Many[Input],
        *,
        concurrency: int = 8,
    ) -> AsyncIterator[Outcome[Input, Result]]:
        """Run `call(input)` for each input, and yield each result or error, in order."""
        return self._fan_out(concurrency).outcomes(call, inputs)

    async def close(self) -> None:
        """Close the connections. For a client from `with_options`, this does nothing."""
        await self._close()

    aclose = close

    async def __aenter__(self: AnyClient) -> AnyClient:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
