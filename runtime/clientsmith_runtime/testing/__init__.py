"""An in-memory server for users' tests. Only a client's `testing` module imports it."""

from .fake import BaseFake
from .stubs import Received, Reply, Stub
from .webhooks import Delivery

__all__ = ["BaseFake", "Delivery", "Received", "Reply", "Stub"]
