"""A fake of this API for your own tests. Nothing else imports it."""

from ._runtime.testing import BaseFake, Received, Reply, Stub
from .client import AsyncClient, Client

__all__ = ["Fake", "Received", "Reply", "Stub"]


class Fake(BaseFake[Client, AsyncClient]):
    """A server in memory: see `client`, `async_client`, `on` and `calls`."""

    _clients = Client, AsyncClient
