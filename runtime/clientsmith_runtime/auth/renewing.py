"""Credentials that get a token, and renew it once however many callers wait."""

from __future__ import annotations

import copy
import hashlib
import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from ..credentials import Auth, Context, check_secret
from ..errors import AuthError, ClientsmithError, ConfigError, DecodeError
from ..flow import Exchange, Reply
from ..gate import Gate
from ..operation import Call
from ..request import Request
from .stores import Token, TokenStore

_LOCK_POLL_SECONDS = 0.05


class Renewing(Auth):
    def __init__(self, store: TokenStore | None) -> None:
        if not isinstance(store, TokenStore | None):
            raise ConfigError(
                "store must be a TokenStore, such as FileTokenStore(path)"
            )
        self._store = store or TokenStore()
        self._gate = Gate()
        self._token: Token | None = None
        self._refused: Token | None = None
        self._unsaved = False
        self._failure: ClientsmithError | None = None

    def _identity(self, context: Context) -> Iterable[object]:
        """What tells this login from others in a store. Never a password."""
        raise NotImplementedError

    async def _obtain(self, old: Token | None, context: Context) -> Token:
        raise NotImplementedError

    def _usable(self, token: Token | None) -> Token | None:
        is_good = token and token != self._refused and token._is_fresh(time.time())
        return token if is_good else None

    async def _prepare(self, context: Context) -> None:
        await self._current(context)

    async def _current(self, context: Context) -> Token:
        if not self._unsaved and (token := self._usable(self._token)):
            return token
        # Cancelled half-way, a renewal would lose a refresh token that was just rotated.
        return await context.session.driver.shielded(self._renewed(context))

    async def _renewed(self, context: Context) -> Token:
        before = self._token, self._failure
        async with self._gate.held(context.session.driver):
            if self._failure and self._failure is not before[1]:
                raise copy.copy(self._failure)  # one bad password, not one per caller
            if self._token and self._token is not before[0]:
                return self._token
            try:
                return await self._renewed_in_store(context)
            except ClientsmithError as error:
                self._failure = error
                raise

    async def _renewed_in_store(self, context: Context) -> Token:
        driver, store = context.session.driver, self._store
        identity = "\n".join(map(str, self._identity(context)))
        key = hashlib.sha256(identity.encode()).hexdigest()[:32]
        while (lock := await _stored(context, store.try_lock, key)) is None:
            await driver.sleep(_LOCK_POLL_SECONDS)
        try:
            old = self._token
            if not self._unsaved:  # another process may have renewed it
                old = await _stored(context, store.load, key) or old
            token = self._usable(old) or await self._obtain(old, context)
            self._token, self._refused = token, None
            if token is not old or self._unsaved:
                self._unsaved = True
                await _stored(context, store.save, key, token)
                self._unsaved = False
            return token
        finally:
            await _stored(context, store.unlock, key, lock)

    async def _signing_token(self, request: Request, context: Context) -> Token:
        token = request._signed_with[id(self)] = await self._current(context)
        request.secrets.update(filter(None, [token.access_token, token.secret]))
        return token

    async def _renew(self, request: Request, response: Reply, context: Context) -> bool:
        if request._signed_with[id(self)] is self._token:  # else it is renewed already
            self._refused = self._token
        return True


async def _stored(context: Context, method: Any, *arguments: Any) -> Any:
    try:
        return await context.session.driver.blocking(method, *arguments)
    except OSError as error:
        raise AuthError(f"the token store failed: {error}") from error


async def ask(
    context: Context,
    call: Call[Any, Any],
    secrets: Iterable[str | None],
    **options: Any,
) -> Reply:
    """Make one of a login's own requests."""
    exchange = Exchange(context.session.for_login(options), call, only_reads=True)
    exchange.original.secrets.update(filter(None, secrets))
    return await exchange.reply()


def data_of(response: Reply) -> Any:
    """Token servers answer in JSON, XML or a form, and do not always say which."""
    try:
        data = response._decoded[0]
        if isinstance(data, str | bytes):
            is_json = response.content.lstrip().startswith(b"{")
            return response.json() if is_json else dict(parse_qsl(response.text))
    except DecodeError:
        return None
    return data


def refusal(response: Reply, problem: str = "") -> AuthError:
    if response.ok:  # its body may hold the token under a name that we do not know
        response.content = b""
    return AuthError(f"the login failed: {response._message(problem)}")


def received(value: object) -> str:
    try:
        return check_secret("the server's token", str(value).strip())
    except ConfigError as error:
        raise AuthError(str(error)) from None
