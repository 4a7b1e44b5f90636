"""Credentials, for a client's `auth` option."""

from .base import Auth
from .simple import ApiKey, Basic, Bearer

__all__ = ["ApiKey", "Auth", "Basic", "Bearer"]
