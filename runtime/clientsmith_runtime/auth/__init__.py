"""Credentials, for a client's `auth` option."""

from ..credentials import Auth
from .digest import BasicOrDigest, Digest
from .interactive import (
    DeviceCode,
    OAuth2AuthorizationCode,
    OAuth2DeviceCode,
    OAuth2Implicit,
)
from .login import Login
from .oauth1 import OAuth1, OAuth1ThreeLegged
from .oauth2 import OAuth2ClientCredentials, OAuth2Password, OAuth2Token
from .redis_store import RedisTokenStore
from .simple import ApiKey, Basic, Bearer
from .stores import FileTokenStore, Token, TokenStore

__all__ = [
    "ApiKey",
    "Auth",
    "Basic",
    "BasicOrDigest",
    "Bearer",
    "DeviceCode",
    "Digest",
    "FileTokenStore",
    "Login",
    "OAuth1",
    "OAuth1ThreeLegged",
    "OAuth2AuthorizationCode",
    "OAuth2ClientCredentials",
    "OAuth2DeviceCode",
    "OAuth2Implicit",
    "OAuth2Password",
    "OAuth2Token",
    "RedisTokenStore",
    "Token",
    "TokenStore",
]
