"""The API's servers, security schemes and groups."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from . import _runtime
from ._runtime import (
    Api,
    Async,
    BaseClient,
    Mode,
    Options,
    RateLimit,
    Retry,
    Server,
    Sync,
)

if TYPE_CHECKING:
    from .api.orders import OrdersApi


class _Groups(BaseClient[Mode]):
    _groups = f"{__package__}.api"
    _api = Api(servers=[Server("https://orders.example.com")], env_prefix="ORDERS")
    # Every Client and AsyncClient of this API in a process shares the one limiter.
    _defaults: ClassVar[Options] = {
        "rate_limit": RateLimit("10/s"),
        "retry": Retry(retries=3, delays=[1, 5]),
    }

    orders: OrdersApi[Mode]


class Client(_Groups[Sync], _runtime.Client):
    """Orders 2"""


class AsyncClient(_Groups[Async], _runtime.AsyncClient):
    """`Client` for asyncio."""
