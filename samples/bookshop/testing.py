"""A fake of this API for your own tests. Nothing else imports it."""

from ._runtime.testing import BaseFake, Delivery, Received, Reply, Stub
from .client import AsyncClient, Client

__all__ = ["Delivery", "Fake", "Received", "Reply", "Stub"]


class Fake(BaseFake[Client, AsyncClient]):
    """A server in memory: see `client`, `async_client`, `on`, `calls` and `webhook`."""

    _clients = Client, AsyncClient
