"""The endpoints as Jedi reads them, for the editors that complete with it. This never runs.

Jedi knows neither ParamSpec nor overloads of `__get__`, so it learns nothing from the
types in `endpoints.py`. It does follow arguments and results through code that is typed
as Any. It finds a signature whole only through a closure that is not a method, which
is why these classes are built as they are.
"""

# Jedi would drop the first parameter of the signature if `*args` had a type.
# mypy: disable-error-code="misc, no-untyped-def, valid-type"

from typing import Any

from .endpoints import Group, Mode
from .messages.response import Response
from .operations import Call, Error, Headers, Item, PagedCall, Record, Result
from .paging.pagers import AsyncPager, Pager
from .streams import AsyncStream, Stream


def endpoint(function: Any) -> Any:
    """Stand for the decorator of an endpoint."""
    return _unbound(function, _sync_class(function), _async_class(function))


def paged_endpoint(function: Any) -> Any:
    """Stand for the decorator of an endpoint whose responses are pages."""
    sync_class = _paged_class(function, _sync_class(function), _pager)
    async_class = _paged_class(function, _async_class(function), _async_pager)
    return _unbound(function, sync_class, async_class)


def _unbound(function: Any, sync_class: Any, async_class: Any) -> Any:
    def call(self, *args, **kwargs):
        return function(*args, **kwargs)

    class Endpoint:
        __call__ = staticmethod(call)

        def __get__(self, group: Any, owner: Any) -> Any:
            if _mode(group).is_async:
                return async_class()
            return sync_class()

    return Endpoint()


def _sync_class(function: Any) -> Any:
    def call(self, *args, **kwargs):
        return _result(function(*args, **kwargs))

    def raw(*args, **kwargs):
        """Make the call, and return its response, of any status."""
        return _response(function(*args, **kwargs))

    def stream(*args, **kwargs):
        """Return a stream that reads the response's body as it arrives."""
        return _stream(function(*args, **kwargs))

    class SyncEndpoint:
        __call__ = staticmethod(call)

        def __init__(self) -> None:
            self.raw, self.stream = raw, stream

    return SyncEndpoint


def _async_class(function: Any) -> Any:
    async def call(self, *args, **kwargs):
        return _result(function(*args, **kwargs))

    async def raw(*args, **kwargs):
        """Make the call, and return its response, of any status."""
        return _response(function(*args, **kwargs))

    def stream(*args, **kwargs):
        """Return a stream that reads the response's body as it arrives."""
        return _async_stream(function(*args, **kwargs))

    class AsyncEndpoint:
        __call__ = staticmethod(call)

        def __init__(self) -> None:
            self.raw, self.stream = raw, stream

    return AsyncEndpoint


def _paged_class(function: Any, base: Any, pager_of: Any) -> Any:
    def paginate(*args, **kwargs):
        """Iterate over the items of all pages, which are fetched as they are needed."""
        return pager_of(function(*args, **kwargs))

    class PagedEndpoint(base):
        def __init__(self) -> None:
            self.paginate = paginate

    return PagedEndpoint


# Jedi reads only the types of these.


def _mode(group: Group[Mode]) -> Mode:
    raise NotImplementedError


def _result(call: Call[Result, Any, Any, Any]) -> Result:
    raise NotImplementedError


def _response(
    call: Call[Result, Error, Headers, Any],
) -> Response[Result, Error, Headers]:
    raise NotImplementedError


def _stream(call: Call[Any, Any, Any, Record]) -> Stream[Record]:
    raise NotImplementedError


def _async_stream(call: Call[Any, Any, Any, Record]) -> AsyncStream[Record]:
    raise NotImplementedError


def _pager(call: PagedCall[Any, Any, Item, Any]) -> Pager[Item]:
    raise NotImplementedError


def _async_pager(call: PagedCall[Any, Any, Item, Any]) -> AsyncPager[Item]:
    raise NotImplementedError
