"""OAuth 2 logins by a JWT that the client signs (RFC 7523), with PyJWT."""

from __future__ import annotations

import json
import os
import re
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self, Unpack

from ..base.checks import check_secret
from ..base.lazy import require
from ..errors import ConfigError
from ..messages.request import Request
from ..policies.credentials import Auth, AuthContext
from .oauth2 import OAuth2, OAuth2Options, read_token
from .settings import without_none
from .stores import Token

_NAME = "OAuth2JwtBearer"
_GRANT_TYPE = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
_LIFETIME_SECONDS = 180
# No private key is this short or ends like a file's name, in any of its encodings.
_SURELY_A_PATH = re.compile(r".{0,39}|[^\n{]{0,250}\.\w{1,5}")


class OAuth2JwtBearer(OAuth2):
    """OAuth 2 with a private key in place of a secret. It needs the `jwt` extra.

        auth.OAuth2JwtBearer(Path("key.pem"), client_id="etl")
        auth.OAuth2JwtBearer(Path("key.pem"), issuer="etl", subject="ann@example.com")

    With an `issuer`, the JWT is the grant. Without one, it authenticates `client_id` in
    the client credentials flow, which servers call `private_key_jwt`.

    Args:
        key: An unencrypted private key in PEM, or the `Path` of a file that holds one.
        client_id: The ID of the OAuth 2 client. A grant sends it if it is given.
        client_secret: Its secret, for a server that wants one beside the grant.
        issuer: The grant's `iss`.
        subject: The grant's `sub`, on whose behalf it acts. By default, the issuer.
        audience: The JWT's `aud`. By default, the token URL.
        key_id: The `kid` by which the server finds the public key.
        algorithm: Any of PyJWT's for a private key, such as "PS256" or "ES256".
        claims: More claims, which replace those of the same names.
        headers: More fields for the JWT's header, such as `x5t`.
        options: Those of `OAuth2ClientCredentials`, such as `token_url` and `scopes`.

    Raises:
        ConfigError: An argument cannot work, or PyJWT is not installed.
    """

    _flow = "clientCredentials"
    _is_service_account = False

    def __init__(
        self,
        key: str | bytes | os.PathLike[str],
        *,
        client_id: str | None = None,
        client_secret: str | None = None,
        issuer: str | None = None,
        subject: str | None = None,
        audience: str | None = None,
        key_id: str | None = None,
        algorithm: str = "RS256",
        claims: Mapping[str, Any] | None = None,
        headers: Mapping[str, Any] | None = None,
        **options: Unpack[OAuth2Options],
    ) -> None:
        super().__init__(client_id, client_secret, options)
        texts = without_none(
            issuer=issuer, subject=subject, audience=audience, key_id=key_id
        )
        for name, value in texts.items():
            check_secret(f"{_NAME}: {name}", value)
        if not issuer and (subject or client_secret or not client_id):
            raise ConfigError(
                f"{_NAME}: give an issuer for a grant, or else a client_id with no"
                " subject and no client_secret"
            )
        if not all(isinstance(each, Mapping | None) for each in (claims, headers)):
            raise ConfigError(f"{_NAME}: claims and headers must be dicts")
        self._is_grant, issuer = bool(issuer), issuer or client_id
        stated = without_none(iss=issuer, sub=subject or issuer, aud=audience)
        self._claims = {**stated, **(claims or {})}
        self._headers = {**without_none(kid=key_id), **(headers or {})}
        self._key = read_key_file(key) if isinstance(key, os.PathLike) else key
        self._algorithm = algorithm
        self._encode({})

    @classmethod
    def from_service_account(
        cls,
        account: str | os.PathLike[str] | Mapping[str, Any],
        *,
        subject: str | None = None,
        **options: Unpack[OAuth2Options],
    ) -> Self:
        """Log in as a Google service account.

            auth.OAuth2JwtBearer.from_service_account("account.json", spec_scopes=True)

        Args:
            account: The account's JSON key: the path of its file, its text, or a dict.
            subject: The user to act as, under domain-wide delegation.
            options: Those of `OAuth2ClientCredentials`. Give `scopes` or `spec_scopes`.
                `token_url` defaults to the key's own.
        """
        fields = _read_account(account)
        if not (options.get("scopes") or options.get("spec_scopes")):
            raise ConfigError(f"{_NAME}: a service account needs scopes or spec_scopes")
        options["token_url"] = options.get("token_url") or fields["token_uri"]
        login = cls(
            fields["private_key"],
            issuer=fields["client_email"],
            key_id=fields.get("private_key_id"),
            subject=subject,
            claims={"sub": subject},
            **options,
        )
        login._is_service_account = True
        return login

    def _identity(self) -> list[object]:
        return [*super()._identity(), "jwt", self._is_grant, self._claims]

    async def _log_in(self, context: AuthContext) -> Token:
        claims = {"aud": await self._find_url("token_url", context)}
        fields = self._with_scope(context, grant_type=_GRANT_TYPE)
        if self._is_service_account:
            claims["scope"] = fields.pop("scope", "")
        if not self._is_grant:
            fields["grant_type"] = "client_credentials"
            fields["client_assertion_type"] = _ASSERTION_TYPE
        field = "assertion" if self._is_grant else "client_assertion"
        assertion = _Assertion(field, partial(self._encode, claims))
        response = await self._post_form("token_url", fields, context, auth=assertion)
        # The key can always get a new token, so a refresh token is only a secret to lose.
        return replace(read_token(response), refresh_token=None)

    def _encode(self, defaults: Mapping[str, str]) -> str:
        """Return a new JWT."""
        require("cryptography", _NAME, "'PyJWT[crypto]'")
        library, now = require("jwt", _NAME, "'PyJWT[crypto]'"), int(time.time())
        fresh = {"iat": now, "exp": now + _LIFETIME_SECONDS, "jti": uuid.uuid4().hex}
        claims = without_none(**{**fresh, **defaults, **self._claims})
        key = self._key
        # The library's errors may quote the key.
        with suppress(Exception):
            # An HMAC would take any other text for its secret, and "none" needs no key.
            if "PRIVATE KEY-----" in repr(key):
                return str(library.encode(claims, key, self._algorithm, self._headers))
        raise ConfigError(
            f"{_NAME}: cannot sign with {self._algorithm}; the key must be an unencrypted"
            " private key in PEM that fits the algorithm, or the pathlib.Path of one, and"
            " claims and headers must be JSON data"
        )


class _Assertion(Auth):
    """Adds a new JWT to each attempt's form, since a server refuses one that it has seen."""

    def __init__(self, field: str, encode: Callable[[], str]) -> None:
        self._field, self._encode = field, encode

    async def sign(self, request: Request, context: AuthContext) -> None:
        token = await context.driver.run_blocking(self._encode)
        request.secrets.add(token)
        request.content = (
            await context.body(request) + f"&{self._field}={token}".encode()
        )


def read_key_file(path: str | os.PathLike[str], setting: str = _NAME) -> bytes:
    """Return a file's content. The error omits a path that may be a misplaced key."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        problem = error.strerror
    is_path = _SURELY_A_PATH.fullmatch(name := os.fspath(path))
    shown = repr(name) if is_path else "(its path is not shown, as it may be a key)"
    raise ConfigError(f"{setting}: cannot read the key's file {shown}: {problem}")


def _read_account(account: Any) -> Mapping[str, Any]:
    with suppress(json.JSONDecodeError, UnicodeError, TypeError):
        if not isinstance(account, Mapping):
            is_text = isinstance(account, str) and account.lstrip().startswith("{")
            account = json.loads(account if is_text else read_key_file(account))
        if {"private_key", "client_email", "token_uri"} <= {*account}:
            return dict(account)
    raise ConfigError(
        f"{_NAME}: a service account's key must be a JSON object with private_key,"
        " client_email and token_uri"
    )
