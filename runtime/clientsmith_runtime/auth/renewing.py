"""The base of credentials that fetch a token, and renew it once for all their callers."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import json
import os
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from ..base.drivers import is_gone
from ..base.lock import state_lock
from ..base.pickling import OnePerProcess
from ..base.semaphore import Semaphore
from ..errors import AuthError, ClientsmithError, ConfigError, UnsharedWarning
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..policies.credentials import Auth, AuthContext
from .stores import Token, TokenStore

T = TypeVar("T")
_LOCK_POLL_SECONDS = 0.05
_CANCEL_GRACE_SECONDS = 5
_EXPIRY_MARGIN_SECONDS = 30


class _RenewalLock(Semaphore):
    """The right to renew a token in this process. Its holder may take the store's lock."""

    def __init__(self) -> None:
        super().__init__()
        # A forked child must not release its parent's lock.
        self.unlock_by_process: dict[int, Callable[[], object]] = {}

    async def unlock_store(self, context: AuthContext) -> None:
        """Release the store's lock, if this holder or an earlier one has it."""
        if unlock := self.unlock_by_process.pop(os.getpid(), None):
            await _call_store(context, unlock)


# Credentials for one login share a lock, so that none polls a store's lock for ever while
# it blocks the holder's thread.
_renewal_locks = WeakValueDictionary[tuple[str, int], _RenewalLock]()


def _is_fresh(token: Token) -> bool:
    """Return whether a token is not yet in its last 30 seconds, or its last quarter."""
    if not token.access_token or token.expires_at is None:
        return bool(token.access_token)
    lifetime = token.expires_at - (token.issued_at or 0)
    return time.time() < token.expires_at - min(_EXPIRY_MARGIN_SECONDS, lifetime / 4)


@dataclass(eq=False, repr=False)
class _TokenCache:
    """The token from one issuer, and the state of its renewal."""

    store_key: str
    token: Token | None = None
    refused_token: Token | None = None
    last_error: ClientsmithError | None = None
    is_unsaved: bool = False
    """Whether `token` is newer than the one in the store."""
    is_rotating: bool = False
    """Whether a refresh token is being spent, and its successor is not yet saved."""

    def if_usable(self, token: Token | None) -> Token | None:
        """Return `token` if it is fresh and the server has not refused it."""
        is_usable = token and token != self.refused_token and _is_fresh(token)
        return token if is_usable else None

    def ready_token(self) -> Token | None:
        """Return the cached token, unless it must first be renewed or saved."""
        return None if self.is_unsaved else self.if_usable(self.token)


class Renewing(Auth, OnePerProcess):
    """A credential that keeps a token in a store, and renews it when it must.

    A subclass writes `_issuer`, `_identity`, `_fetch_token` and `sign`. The first two
    make up the key in the store, so a change to their results logs every user out.
    """

    signs_last = False
    _initial_token: Token | None = None
    """A token from the user, which serves until there is a later one."""
    _is_interactive = False
    """Whether a person picks the account, so that only the token tells which it is."""

    def __init__(self, store: TokenStore | None) -> None:
        super().__init__()
        if not isinstance(store, TokenStore | None):
            raise ConfigError(
                "store must be a TokenStore, such as FileTokenStore(path)"
            )
        self._store = TokenStore() if store is None else store
        self._cache_by_issuer: dict[str, _TokenCache] = {}

    def __getstate__(self) -> object:
        # Tokens are pickled, so that a worker need not log in. A renewal under way is not.
        caches = {
            issuer: _TokenCache(
                old.store_key, token=old.token, is_unsaved=old.is_unsaved
            )
            for issuer, old in self._cache_by_issuer.copy().items()
        }
        tokens = [self._initial_token, *(cache.token for cache in caches.values())]
        can_rotate = any(token and token.refresh_token for token in tokens)
        if can_rotate and not self._store.shared:
            warnings.warn(
                f"{self!r} is being pickled with a refresh token. If the server rotates"
                " it, the first worker to renew logs out those that do not share its"
                " store; give it store=auth.RedisTokenStore(url)",
                UnsharedWarning,
                stacklevel=3,
            )
        return vars(self) | {"_cache_by_issuer": caches}

    def _issuer(self, context: AuthContext) -> str:
        """Return the URL that issues tokens. It may depend on the client's base URL."""
        raise NotImplementedError

    def _identity(self) -> object:
        """Return JSON data that tells this login from others at the same issuer."""
        raise NotImplementedError

    def _grants(self, context: AuthContext) -> list[str]:
        """Return what a token must allow, where that depends on the client's spec."""
        return []

    async def _fetch_token(self, old: Token | None, context: AuthContext) -> Token:
        """Get a new token from the issuer, by the refresh token of `old` if it can."""
        raise NotImplementedError

    async def prepare(self, context: AuthContext) -> None:
        await self._get_token(context)

    async def _get_token_for(self, request: Request, context: AuthContext) -> Token:
        """Return the token to sign with. Mask it, and remember it for `refresh`."""
        token = context.state = await self._get_token(context)
        request.secrets.update(filter(None, [token.access_token, token.secret]))
        return token

    async def refresh(
        self, request: Request, response: AnyResponse, context: AuthContext
    ) -> bool:
        cache, sent_token = self._cache_for(context), context.state
        # If the two differ, another caller has renewed the token already.
        if sent_token == cache.token:
            cache.refused_token = sent_token
        return True

    def quota_key(self, context: AuthContext) -> str:
        cache = self._cache_for(context)
        token = cache.token if self._is_interactive else None
        return token.access_token if token else cache.store_key

    def _renewal_lock(self, cache: _TokenCache) -> _RenewalLock:
        is_private = type(self._store).try_lock is TokenStore.try_lock
        key = cache.store_key, id(self._store) if is_private else 0
        with state_lock:
            return _renewal_locks.setdefault(key, _RenewalLock())

    def _cache_for(self, context: AuthContext) -> _TokenCache:
        issuer, grants = self._issuer(context), self._grants(context)
        key = " ".join([issuer, *grants])
        if key not in self._cache_by_issuer:
            # Users' stores hold these keys: a change here would log all of them out.
            text = json.dumps([issuer, self._identity(), *grants], sort_keys=True)
            store_key = hashlib.sha256(text.encode()).hexdigest()[:32]
            self._cache_by_issuer.setdefault(key, _TokenCache(store_key))
        return self._cache_by_issuer[key]

    async def _get_token(self, context: AuthContext) -> Token:
        """Return a usable token, after a renewal if one is due."""
        cache, driver = self._cache_for(context), context.driver
        if token := cache.ready_token():
            return token
        earlier_error, lock = cache.last_error, self._renewal_lock(cache)
        # Waiting here, outside the shield, lets a caller that gives up leave nothing behind.
        (await lock.acquire(driver)).release()
        # A renewal that is cancelled half-way would lose a newly rotated refresh token.
        try:
            return await driver.shield(self._renew(cache, earlier_error, context))
        except (Exception, GeneratorExit):
            raise
        except BaseException:
            # The caller is cancelled, and the event loop may end as soon as it returns.
            if cache.is_rotating and driver.is_async:
                with contextlib.suppress(TimeoutError):
                    slot = await lock.acquire(driver, timeout=_CANCEL_GRACE_SECONDS)
                    slot.release()
            raise

    async def _renew(
        self, cache: _TokenCache, earlier_error: Exception | None, context: AuthContext
    ) -> Token:
        """Renew the token, or share the outcome of a renewal that was under way."""
        slot = await self._renewal_lock(cache).acquire(context.driver)
        try:
            # Callers share a failure, so that each does not try a bad password again.
            if cache.last_error and cache.last_error is not earlier_error:
                raise copy.copy(cache.last_error)
            if token := cache.ready_token():
                return token
            try:
                return await self._renew_in_store(cache, context)
            except ClientsmithError as error:
                cache.last_error = error
                raise
        finally:
            slot.release()

    async def _renew_in_store(self, cache: _TokenCache, context: AuthContext) -> Token:
        """Under the store's lock, take its token, or else fetch one and save it."""
        store, key = self._store, cache.store_key
        lock, owner = self._renewal_lock(cache), context.driver.owner()
        # An earlier renewal still has the store's lock if its event loop closed under it.
        await lock.unlock_store(context)
        while (unlock := await _call_store(context, store.try_lock, key)) is None:
            await context.driver.sleep(_LOCK_POLL_SECONDS)
        try:
            lock.unlock_by_process[os.getpid()] = unlock
            old = cache.token or self._initial_token
            # Another process may have renewed the token.
            if not cache.is_unsaved:
                old = await _call_store(context, store.load, key) or old
            token = cache.if_usable(old)
            if not token:
                cache.is_rotating = bool(old and old.refresh_token)
                token = await self._fetch_token(old, context)
                cache.is_unsaved = True
            cache.token, cache.refused_token = token, None
            if cache.is_unsaved:
                await _call_store(context, store.save, key, token)
                cache.is_unsaved = False
            return token
        finally:
            # The collector may close a task after its loop, when nothing can be awaited.
            if not is_gone(owner):
                cache.is_rotating = False
                await lock.unlock_store(context)


async def _call_store(
    context: AuthContext, method: Callable[..., T], *arguments: Any
) -> T:
    try:
        return await context.driver.run_blocking(method, *arguments)
    except OSError as error:
        raise AuthError(f"the token store failed: {error}") from error
