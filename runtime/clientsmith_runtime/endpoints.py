"""Endpoints: one signature, which a client's group turns into sync or async calls."""

from __future__ import annotations

import functools
import inspect
import sys
import typing
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, cast, overload

from .base.drivers import Async, Sync, run
from .base.lazy import cached_property, import_submodule, list_submodules
from .calls.exchange import Exchange, result_of
from .calls.session import Session
from .messages.response import ApiError, Response
from .operations import (
    AnyCall,
    Call,
    Error,
    Headers,
    Item,
    JobResult,
    PagedCall,
    Record,
    Result,
    set_source,
)
from .paging.pagers import AsyncPager, Pager, plan_for
from .schema.model_shapes import shape_of
from .schema.shapes import Shape
from .streams import AsyncStream, Stream

P = ParamSpec("P")
Mode = TypeVar("Mode", Sync, Async)


class Group(Generic[Mode]):
    """The endpoints of one tag, and the groups in it. Each is imported on first use."""

    def __init__(self, session: Session) -> None:
        self._session = session

    # Type checkers must not see this, or they would accept a misspelled endpoint.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            module = import_submodule(type(self).__module__, name)
            make = group_class(module.__name__)
            bound = make(self._session) if make else getattr(module, name).__get__(self)
            setattr(self, name, bound)
            return bound

    def __dir__(self) -> list[str]:
        return list_submodules(type(self).__module__)


def group_class(module: str) -> Any:
    """Return the last group that an imported module defines, or else None."""
    # The values are copied, since another thread may be importing an endpoint.
    values = list(getattr(sys.modules.get(module), "__dict__", {}).values())
    own = (v for v in values[::-1] if isinstance(v, type) and v.__module__ == module)
    return next((cls for cls in own if issubclass(cls, Group)), None)


class _Endpoint(Generic[P]):
    name: str
    """The group and the endpoint, such as "pets.get_pet"."""

    def __init__(self, function: Callable[P, AnyCall]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        # Both a group and a package around the client may be called "api".
        package = function.__module__.rsplit(".", 2)[0]
        while group_class(package):
            package = package.rpartition(".")[0]
        self.name = function.__module__.removeprefix(f"{package}.")

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        """What each argument is checked against."""
        hints = typing.get_type_hints(self._function, include_extras=True)
        return {key: shape_of(hint) for key, hint in hints.items() if key != "return"}

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> AnyCall:
        call = self._function(*args, **kwargs)
        set_source(call, self)
        if call.operation.deprecated:
            warnings.warn(
                f"{self.name} is deprecated", DeprecationWarning, stacklevel=3
            )
        return call

    def _bind(self, group: Group[Any], sync_class: Any, async_class: Any) -> Any:
        # Any public attribute of a group could clash with the name of an endpoint.
        session = group._session  # noqa: SLF001
        return (async_class if session.driver.is_async else sync_class)(self, session)

    def __reduce__(self) -> str:
        return self._function.__name__


class Endpoint(_Endpoint[P], Generic[P, Result, Error, Headers, Record, JobResult]):
    """An endpoint that is not bound to a client. It returns a `Call` and does no I/O."""

    if TYPE_CHECKING:

        def __call__(
            self, /, *args: P.args, **kwargs: P.kwargs
        ) -> Call[Result, Error, Headers, Record, JobResult]: ...

    @overload
    def __get__(
        self, group: Group[Sync], owner: Any = None
    ) -> SyncEndpoint[P, Result, Error, Headers, Record]: ...
    @overload
    def __get__(
        self, group: Group[Async], owner: Any = None
    ) -> AsyncEndpoint[P, Result, Error, Headers, Record]: ...
    def __get__(self, group: Any, owner: Any = None) -> Any:
        return self._bind(group, SyncEndpoint, AsyncEndpoint)


class _Bound(Generic[P, Result, Error, Headers, Record]):
    def __init__(self, endpoint: _Endpoint[P], session: Session) -> None:
        self._endpoint, self._session = endpoint, session
        # With these, help() and notebooks show the endpoint's own name and docstring.
        self.__name__, self.__doc__ = vars(endpoint)["__name__"], endpoint.__doc__

    @property
    def __signature__(self) -> inspect.Signature:
        signature = inspect.signature(self._endpoint)
        result = typing.get_args(signature.return_annotation)[0]
        return signature.replace(return_annotation=result)

    def error_body(self, error: ApiError) -> Error | None:
        """Return a caught error's body, if it has a type that this endpoint declares.

        Any other body, such as a proxy's HTML page, gives None, and is in `error.body`.
        """
        from .messages.error_bodies import if_declared

        return cast("Error | None", if_declared(error.body, self._endpoint))

    # Type checkers must not see this, or they would accept any attribute.
    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name != "paginate":
                return object.__getattribute__(self, name)
            raise AttributeError(
                f"{self._endpoint.name} has no paginate, as its spec shows no paging."
                " Give it `pagination` in clientsmith.yaml, or use client.paginate(call, style)"
            )

    def __repr__(self) -> str:
        return f"<endpoint {self._endpoint.name}{self.__signature__}>"


class SyncEndpoint(_Bound[P, Result, Error, Headers, Record]):
    """An endpoint of a `Client`. Calling it returns a success's body, or raises."""

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Result:
        call = self._endpoint(*args, **kwargs)
        return cast("Result", run(result_of(self._session, call)))

    def raw(
        self, /, *args: P.args, **kwargs: P.kwargs
    ) -> Response[Result, Error, Headers]:
        """Make the call, and return its response, of any status."""
        return run(Exchange(self._session, self._endpoint(*args, **kwargs)).response())

    def stream(self, /, *args: P.args, **kwargs: P.kwargs) -> Stream[Record]:
        """Return a stream that reads the response's body as it arrives."""
        return Stream(self._session, self._endpoint(*args, **kwargs))


class AsyncEndpoint(_Bound[P, Result, Error, Headers, Record]):
    """An endpoint of an `AsyncClient`. It returns a success's body, or raises."""

    async def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> Result:
        call = self._endpoint(*args, **kwargs)
        return cast("Result", await result_of(self._session, call))

    async def raw(
        self, /, *args: P.args, **kwargs: P.kwargs
    ) -> Response[Result, Error, Headers]:
        """Make the call, and return its response, of any status."""
        return await Exchange(self._session, self._endpoint(*args, **kwargs)).response()

    def stream(self, /, *args: P.args, **kwargs: P.kwargs) -> AsyncStream[Record]:
        """Return a stream that reads the response's body as it arrives."""
        return AsyncStream(self._session, self._endpoint(*args, **kwargs))


class PagedEndpoint(_Endpoint[P], Generic[P, Result, Error, Item, Headers]):
    """An `Endpoint` that a client can also `paginate`."""

    if TYPE_CHECKING:

        def __call__(
            self, /, *args: P.args, **kwargs: P.kwargs
        ) -> PagedCall[Result, Error, Item, Headers]: ...

    @overload
    def __get__(
        self, group: Group[Sync], owner: Any = None
    ) -> SyncPaged[P, Result, Error, Item, Headers]: ...
    @overload
    def __get__(
        self, group: Group[Async], owner: Any = None
    ) -> AsyncPaged[P, Result, Error, Item, Headers]: ...
    def __get__(self, group: Any, owner: Any = None) -> Any:
        return self._bind(group, SyncPaged, AsyncPaged)


class SyncPaged(
    SyncEndpoint[P, Result, Error, Headers], Generic[P, Result, Error, Item, Headers]
):
    """A client's endpoint whose responses are pages."""

    def paginate(self, /, *args: P.args, **kwargs: P.kwargs) -> Pager[Item]:
        """Iterate over the items of all pages, which are fetched as they are needed."""
        return Pager(self._session, plan_for(self._endpoint(*args, **kwargs), None))


class AsyncPaged(
    AsyncEndpoint[P, Result, Error, Headers], Generic[P, Result, Error, Item, Headers]
):
    """A client's endpoint whose responses are pages."""

    def paginate(self, /, *args: P.args, **kwargs: P.kwargs) -> AsyncPager[Item]:
        """Iterate over the items of all pages, which are fetched as they are needed."""
        plan = plan_for(self._endpoint(*args, **kwargs), None)
        return AsyncPager(self._session, plan)


def endpoint(
    function: Callable[P, Call[Result, Error, Headers, Record, JobResult]],
) -> Endpoint[P, Result, Error, Headers, Record, JobResult]:
    """Make an endpoint of a generated function that returns a `Call`."""
    return Endpoint(function)


# This is not an overload of `endpoint`, since mypy gives up on overloads that involve Any.
def paged_endpoint(
    function: Callable[P, PagedCall[Result, Error, Item, Headers]],
) -> PagedEndpoint[P, Result, Error, Item, Headers]:
    """Make an endpoint of a generated function that returns a `PagedCall`."""
    return PagedEndpoint(function)


def unbind(value: object) -> object:
    """Return the unbound form of a client's endpoint, and any other value as it is."""
    return value._endpoint if isinstance(value, _Bound) else value  # noqa: SLF001
