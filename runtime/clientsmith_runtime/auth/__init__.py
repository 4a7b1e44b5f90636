"""Credentials, for a client's `auth` option."""

from typing import TYPE_CHECKING

from ..base.lazy import import_on_first_use
from ..policies.credentials import Auth, AuthContext, Placement

if TYPE_CHECKING:
    from .api_key import ApiKey
    from .aws import AwsSigV4
    from .basic import Basic
    from .bearer import Bearer
    from .digest import BasicOrDigest, Digest
    from .interactive import (
        DeviceCode,
        OAuth2AuthorizationCode,
        OAuth2DeviceCode,
        OAuth2Implicit,
    )
    from .jwt_bearer import OAuth2JwtBearer
    from .login import Login
    from .oauth1 import OAuth1, OAuth1ThreeLegged
    from .oauth2 import OAuth2ClientCredentials, OAuth2Password, OAuth2Token
    from .redis_store import RedisTokenStore
    from .stores import FileTokenStore, Token, TokenStore

import_on_first_use(
    __name__,
    {
        "AwsSigV4": "aws",
        "BasicOrDigest": "digest",
        "Digest": "digest",
        "DeviceCode": "interactive",
        "OAuth2AuthorizationCode": "interactive",
        "OAuth2DeviceCode": "interactive",
        "OAuth2Implicit": "interactive",
        "OAuth2JwtBearer": "jwt_bearer",
        "Login": "login",
        "OAuth1": "oauth1",
        "OAuth1ThreeLegged": "oauth1",
        "OAuth2ClientCredentials": "oauth2",
        "OAuth2Password": "oauth2",
        "OAuth2Token": "oauth2",
        "RedisTokenStore": "redis_store",
        "ApiKey": "api_key",
        "Basic": "basic",
        "Bearer": "bearer",
        "FileTokenStore": "stores",
        "Token": "stores",
        "TokenStore": "stores",
    },
)

__all__ = [
    "ApiKey",
    "Auth",
    "AuthContext",
    "AwsSigV4",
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
    "OAuth2JwtBearer",
    "OAuth2Password",
    "OAuth2Token",
    "Placement",
    "RedisTokenStore",
    "Token",
    "TokenStore",
]
