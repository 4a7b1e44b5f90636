"""The API's servers, security schemes and groups."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _runtime
from ._runtime import Api, Async, BaseClient, Mode, Scheme, Server, Sync

if TYPE_CHECKING:
    from .api.covers import CoversApi
    from .api.products import ProductsApi


class _Groups(BaseClient[Mode]):
    _groups = f"{__package__}.api"
    _api = Api(
        servers=[Server("http://127.0.0.1:8321/v1", description="The sample server")],
        schemes={"token": Scheme("bearer")},
        security=[{"token": []}],
        env_prefix="BOOKSHOP",
    )

    covers: CoversApi[Mode]
    products: ProductsApi[Mode]


class Client(_Groups[Sync], _runtime.Client):
    """Bookshop 1.0

    The catalogue of a small bookshop.
    """


class AsyncClient(_Groups[Async], _runtime.AsyncClient):
    """`Client` for asyncio."""
