"""An in-memory server for users' tests. Only a client's `testing` module imports it."""

from .fake import BaseFake
from .stubs import Received, Reply, Stub

__all__ = ["BaseFake", "Received", "Reply", "Stub"]
