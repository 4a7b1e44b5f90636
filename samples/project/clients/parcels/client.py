"""The API's servers, security schemes and groups."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from . import _runtime
from ._runtime import SKIP, Api, Async, BaseClient, Mode, Options, Server, Sync

if TYPE_CHECKING:
    from .api.parcels import ParcelsApi


class _Groups(BaseClient[Mode]):
    _groups = f"{__package__}.api"
    _api = Api(servers=[Server("https://parcels.example.com")], env_prefix="PARCELS")
    _defaults: ClassVar[Options] = {"routes": {404: SKIP}}

    parcels: ParcelsApi[Mode]


class Client(_Groups[Sync], _runtime.Client):
    """Parcels 1"""


class AsyncClient(_Groups[Async], _runtime.AsyncClient):
    """`Client` for asyncio."""
