"""Credentials that get a token, and renew it once however many callers wait."""

from __future__ import annotations

import contextlib
import copy
import hashlib
import json
import re
import time
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from ..base.checks import check_secret
from ..base.masking import scrub
from ..base.pickling import OnePerProcess
from ..base.semaphore import Semaphore
from ..errors import (
    AuthError,
    ClientsmithError,
    ConfigError,
    UnsharedWarning,
)
from ..messages.request import Request
from ..messages.response import (
    AnyResponse,
    DecodeError,
    context_of,
    decode_body,
    describe,
)
from ..operations import Call
from ..policies.credentials import Auth, AuthContext
from .stores import Token, TokenStore

T = TypeVar("T")
_LOCK_POLL_SECONDS = 0.05
_GRACE_SECONDS = 5
# Read as a form, a page or a padded base64 token would give names, which errors list.
_FORM = re.compile(r'[^\s<"=]+=[^=:]')


@dataclass(eq=False, repr=False)
class _Held:
    """The token from one server."""

    key: str
    gate: Semaphore = field(default_factory=Semaphore)
    token: Token | None = None
    refused: Token | None = None
    failure: ClientsmithError | None = None
    is_unsaved: bool = False
    is_rotating: bool = False

    def usable(self, token: Token | None) -> Token | None:
        is_good = token and token != self.refused and token._is_fresh(time.time())
        return token if is_good else None


class Renewing(Auth, OnePerProcess):
    signs_last = False
    _given: Token | None = None
    """The user's own token, until there is a later one."""

    def __init__(self, store: TokenStore | None) -> None:
        super().__init__()
        if not isinstance(store, TokenStore | None):
            raise ConfigError(
                "store must be a TokenStore, such as FileTokenStore(path)"
            )
        self._store = TokenStore() if store is None else store
        self._by_issuer: dict[str, _Held] = {}

    def __getstate__(self) -> object:
        # Tokens go along, so that a worker need not log in. A renewal under way stays.
        by_issuer = {
            issuer: _Held(held.key, token=held.token, is_unsaved=held.is_unsaved)
            for issuer, held in self._by_issuer.copy().items()
        }
        tokens = [self._given, *(held.token for held in by_issuer.values())]
        can_rotate = any(token and token.refresh_token for token in tokens)
        if can_rotate and not self._store._spans_machines:
            warnings.warn(
                f"{self!r} is being pickled with a refresh token. If the server rotates"
                " it, the first worker to renew logs out those that do not share its"
                " store; give it store=auth.RedisTokenStore(url)",
                UnsharedWarning,
                stacklevel=3,
            )
        return vars(self) | {"_by_issuer": by_issuer}

    def _issuer(self, context: AuthContext) -> str:
        """The URL that gives tokens. It may depend on the client that is asking."""
        raise NotImplementedError

    def _identity(self) -> object:
        """JSON data that tells this login from others at its issuer."""
        raise NotImplementedError

    async def _obtain(self, old: Token | None, context: AuthContext) -> Token:
        raise NotImplementedError

    def _held(self, context: AuthContext) -> _Held:
        issuer = self._issuer(context)
        if issuer not in self._by_issuer:
            # Users' stores hold these keys: a change here would log all of them out.
            text = json.dumps([issuer, self._identity()], sort_keys=True)
            key = hashlib.sha256(text.encode()).hexdigest()[:32]
            self._by_issuer.setdefault(issuer, _Held(key))
        return self._by_issuer[issuer]

    async def prepare(self, context: AuthContext) -> None:
        await self._current(context)

    async def _current(self, context: AuthContext) -> Token:
        held, driver = self._held(context), context.driver
        if not held.is_unsaved and (token := held.usable(held.token)):
            return token
        # Cancelled half-way, a renewal would lose a refresh token that was just rotated.
        try:
            return await driver.shield(self._renewed(held, held.failure, context))
        except Exception:
            raise
        except BaseException:
            if held.is_rotating:  # the event loop may end as soon as this caller does
                with contextlib.suppress(TimeoutError):
                    await held.gate.acquire(driver, _GRACE_SECONDS)
                    held.gate.release()
            raise

    async def _renewed(
        self, held: _Held, past_failure: Exception | None, context: AuthContext
    ) -> Token:
        async with held.gate.hold(context.driver):
            if held.failure and held.failure is not past_failure:
                raise copy.copy(held.failure)  # one bad password, not one per caller
            if not held.is_unsaved and (token := held.usable(held.token)):
                return token
            try:
                return await self._renewed_in_store(held, context)
            except ClientsmithError as error:
                held.failure = error
                raise

    async def _renewed_in_store(self, held: _Held, context: AuthContext) -> Token:
        store = self._store
        while (unlock := await _stored(context, store.try_lock, held.key)) is None:
            await context.driver.sleep(_LOCK_POLL_SECONDS)
        try:
            old = held.token or self._given
            if not held.is_unsaved:  # another process may have renewed it
                old = await _stored(context, store.load, held.key) or old
            token = held.usable(old)
            if not token:
                held.is_rotating = bool(old and old.refresh_token)
                token = await self._obtain(old, context)
                held.is_unsaved = True
            held.token, held.refused = token, None
            if held.is_unsaved:
                await _stored(context, store.save, held.key, token)
                held.is_unsaved = False
            return token
        finally:
            held.is_rotating = False
            await _stored(context, unlock)

    async def _signing_token(self, request: Request, context: AuthContext) -> Token:
        token = await self._current(context)
        context.state = token
        request.secrets.update(filter(None, [token.access_token, token.secret]))
        return token

    async def refresh(
        self, request: Request, response: AnyResponse, context: AuthContext
    ) -> bool:
        held, token = self._held(context), context.state
        if token == held.token:  # else it is renewed already
            held.refused = token
        return True


async def _stored(context: AuthContext, method: Callable[..., T], *arguments: Any) -> T:
    try:
        return await context.driver.run_blocking(method, *arguments)
    except OSError as error:
        raise AuthError(f"the token store failed: {error}") from error


async def ask(
    context: AuthContext,
    call: Call[Any, Any],
    secrets: Iterable[str | None],
    **options: Any,
) -> AnyResponse:
    """Make one of a login's own requests."""
    return await context.send(call, secrets=secrets, **options)


def data_of(response: AnyResponse) -> Any:
    """Token servers answer in JSON, XML or a form, and do not always say which."""
    try:
        data = decode_body(response)[0]
        if isinstance(data, str | bytes):
            text = response.text.strip()
            if text.startswith("{"):
                return response.json()
            return dict(parse_qsl(text)) if _FORM.match(text) else None
    except DecodeError:
        return None
    return data


def fields_of(response: AnyResponse) -> dict[str, Any]:
    data = data_of(response)
    return data if isinstance(data, dict) else {}


def refusal(response: AnyResponse, wanted: str) -> AuthError:
    """The error for a reply that lacks what was `wanted`."""
    problem = ""
    if response.status < 400:
        # Its body may hold the token under a name that we do not know.
        fields, response.content = fields_of(response), b""
        problem = (
            f"the reply has no {wanted} (it has: {', '.join(fields) or 'no fields'})"
        )
        if reason := fields.get("error_description") or fields.get("error"):
            problem += f"; {scrub(str(reason), context_of(response).secrets)!r:.300}"
    return AuthError(f"the login failed: {describe(response, problem)}")


def received(value: object) -> str:
    try:
        return check_secret("the server's token", str(value).strip())
    except ConfigError as error:
        raise AuthError(str(error)) from None
