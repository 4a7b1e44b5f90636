"""`Client` and `AsyncClient`: the same names over the same call loop."""

from __future__ import annotations

import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self, Unpack, cast, overload

from .base.counts import CallCounts
from .base.drivers import Async, Driver, Sync, iterate, run
from .base.lazy import import_submodule, list_submodules
from .base.masking import scrub
from .calls.exchange import Exchange, result_of
from .calls.session import Session, Shared
from .calls.settings import Options, Settings, combined
from .endpoints import Group, Mode
from .fanout import (
    Input,
    Job,
    Many,
    Outcome,
    all_items,
    in_order,
    one_outcome,
    one_result,
)
from .messages.response import Response
from .operations import Api, Call, Item, PagedCall, Record, RequestParts, Result
from .paging import Style
from .paging.pagers import AsyncPager, Pager, plan_for
from .paging.walk import Plan
from .streams import AsyncStream, Stream
from .transport.logs import show_debug_log

AnyCall = Call[Any, Any, Any, Any]


def _plan(call: AnyCall | str, style: Style | None) -> Plan:
    return plan_for(Call.to("GET", call) if isinstance(call, str) else call, style)


class BaseClient(Generic[Mode]):
    """What does not depend on sync or async. A generated client adds its groups."""

    _api: ClassVar[Api] = Api()
    _defaults: ClassVar[Options] = {}
    _groups: ClassVar[str] = ""
    """The package that holds the groups."""
    _driver: ClassVar[Driver]

    def __init__(self, **options: Unpack[Options]) -> None:
        settings = Settings(combined(combined({}, self._defaults), options), self._api)
        self._start(Session(self._driver, settings, Shared()), is_owner=True)

    @classmethod
    def from_env(cls, **options: Unpack[Options]) -> Self:
        """A client from the variables that its README lists, and from `options`."""
        from .auth.environment import options_from  # it loads every kind of login

        return cls(**{**options_from(os.environ, cls._api), **options})

    def _start(self, session: Session, is_owner: bool) -> None:
        self._session, self._is_owner = session, is_owner
        if session.settings.debug:
            show_debug_log()

    @property
    def base_url(self) -> str:
        return self._session.settings.base_url

    @property
    def call_counts(self) -> CallCounts:
        return self._session.counts

    def with_options(self, **options: Unpack[Options]) -> Self:
        """A client with these options changed, on the same connections and limiter."""
        derived = object.__new__(type(self))
        own = {k: v for k, v in vars(self).items() if not isinstance(v, Group)}
        vars(derived).update(own)
        derived._start(self._session.with_options(options), is_owner=False)
        return derived

    def _fan_out(
        self,
        job: Callable[..., Job],
        shared: tuple[Any, ...],
        inputs: Many[Any],
        concurrency: int,
    ) -> AsyncGenerator[Any, None]:
        return in_order(
            self._session, partial(job, self._session, *shared), inputs, concurrency
        )

    async def _close(self) -> None:
        if self._is_owner or self._session.is_unpickled:
            await self._session.close()

    if not TYPE_CHECKING:  # or a misspelled group would pass

        def __getattr__(self, name: str) -> Any:
            if not self._groups:
                raise AttributeError(f"{type(self).__name__} has no {name!r}")
            module = import_submodule(self._groups, name)
            own = (v for v in vars(module).values() if isinstance(v, type))
            group = next(v for v in own if v.__module__ == module.__name__)
            setattr(self, name, group(self._session))
            return vars(self)[name]

    def __dir__(self) -> list[str]:
        return [
            *super().__dir__(),
            *(list_submodules(self._groups) if self._groups else ()),
        ]

    def __repr__(self) -> str:
        address = scrub(self.base_url.partition("?")[0], self._session.settings.secrets)
        return f"<{type(self).__name__} {address}>"


class Client(BaseClient[Sync]):
    """Runs calls, and may be shared between threads. It works without a spec too."""

    _driver = Sync()

    def request(self, method: str, url: str, **parts: Unpack[RequestParts]) -> Response:
        """A call outside the spec. Like `raw`, it returns a reply of any status."""
        return run(Exchange(self._session, Call.to(method, url, **parts)).reply())

    def execute(self, call: Call[Result, Any, Any, Any]) -> Result:
        return cast("Result", run(result_of(self._session, call)))

    def open_stream(self, call: Call[Any, Any, Any, Record]) -> Stream[Record]:
        return Stream(self._session, call)

    @overload
    def paginate(
        self, call: PagedCall[Any, Any, Item, Any], style: Style | None = None
    ) -> Pager[Item]: ...
    @overload
    def paginate(self, call: AnyCall | str, style: Style) -> Pager[Any]: ...
    def paginate(self, call: AnyCall | str, style: Style | None = None) -> Pager[Any]:
        """Every item of any call, or of a URL to GET, in the style given."""
        return Pager(self._session, _plan(call, style))

    def map(
        self, calls: Iterable[Call[Result, Any, Any, Any]], *, concurrency: int = 8
    ) -> Iterator[Result]:
        """Each call's result, in order. The first failure that is not skipped ends it."""
        return iterate(self._fan_out(one_result, (), calls, concurrency))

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
        """The items of all the pages of each call, in order."""
        return iterate(self._fan_out(all_items, (style,), calls, concurrency))

    def map_outcomes(
        self,
        call: Callable[[Input], Call[Result, Any, Any, Any]],
        inputs: Iterable[Input],
        *,
        concurrency: int = 8,
    ) -> Iterator[Outcome[Input, Result]]:
        """Each input with the result or the error of its call, in order."""
        return iterate(self._fan_out(one_outcome, (call,), inputs, concurrency))

    def close(self) -> None:
        run(self._close())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(BaseClient[Async]):
    """`Client` for asyncio."""

    _driver = Async()

    async def request(
        self, method: str, url: str, **parts: Unpack[RequestParts]
    ) -> Response:
        """A call outside the spec. Like `raw`, it returns a reply of any status."""
        return await Exchange(self._session, Call.to(method, url, **parts)).reply()

    async def execute(self, call: Call[Result, Any, Any, Any]) -> Result:
        return cast("Result", await result_of(self._session, call))

    def open_stream(self, call: Call[Any, Any, Any, Record]) -> AsyncStream[Record]:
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
        """Every item of any call, or of a URL to GET, in the style given."""
        return AsyncPager(self._session, _plan(call, style))

    def map(
        self, calls: Many[Call[Result, Any, Any, Any]], *, concurrency: int = 8
    ) -> AsyncIterator[Result]:
        """Each call's result, in order. The first failure that is not skipped ends it."""
        return self._fan_out(one_result, (), calls, concurrency)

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
        """The items of all the pages of each call, in order."""
        return self._fan_out(all_items, (style,), calls, concurrency)

    def map_outcomes(
        self,
        call: Callable[[Input], Call[Result, Any, Any, Any]],
        inputs: Many[Input],
        *,
        concurrency: int = 8,
    ) -> AsyncIterator[Outcome[Input, Result]]:
        """Each input with the result or the error of its call, in order."""
        return self._fan_out(one_outcome, (call,), inputs, concurrency)

    async def close(self) -> None:
        await self._close()

    aclose = close

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
