"""A server's word that a quota is spent, and the requests that it holds for."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Sequence

from ..base.drivers import Driver
from ..base.lock import state_lock
from ..base.masking import SECRET_NAME
from ..base.urls import origin_of, query_items, without_query
from ..messages.request import Request
from ..messages.response import AnyResponse
from .credentials import Auth, AuthContext
from .rate_counter import RateCounter, Scopes
from .rate_limit import Limiter
from .retry_after import is_throttled, quota_reset_delay

_RESOURCE_HEADER = re.compile(r"rate-?limit-(resource|bucket|group)$")
_MAX_KNOWN_OPERATIONS = 2000


class Pauses:
    """The pauses that concern one request."""

    def __init__(
        self,
        limiter: Limiter,
        request: Request,
        signers: Sequence[tuple[Auth, AuthContext]],
        client_secrets: Iterable[str],
    ) -> None:
        self._limiter, self._request = limiter, request
        self._signers, self._client_secrets = signers, client_secrets

    def find_scopes(self) -> Scopes:
        """Return the request's scopes, as far as earlier responses have shown them."""
        credential = self._digest_credentials()
        resource = self._limiter.resources.get(self._operation())
        return Scopes(credential, f"{credential}/{resource or ''}")

    async def record(
        self, driver: Driver, response: AnyResponse, throttled_for: float | None
    ) -> None:
        """Note the quota that a response names, and start the pause that it asks for.

        Args:
            driver: The call's driver.
            response: The response.
            throttled_for: The wait that the response asks for, if it is a refusal.
        """
        limiter, headers = self._limiter, response.headers
        named = (v for name, v in headers.items() if _RESOURCE_HEADER.search(name))
        if resource := next(named, None):
            if len(limiter.resources) > _MAX_KNOWN_OPERATIONS:
                limiter.resources.clear()
            limiter.resources[self._operation()] = resource
        spent_for = quota_reset_delay(headers)
        if seconds := throttled_for if is_throttled(response) else spent_for:
            with state_lock:
                limiter.counter = counter = limiter.counter or RateCounter()
            # A refusal while the named quota has room comes from some wider limit.
            scopes, is_narrow = self.find_scopes(), resource and spent_for is not None
            scope = scopes.resource if is_narrow else scopes.credential
            await counter.pause(driver, scope, seconds)

    def _operation(self) -> str:
        # Outside the spec, an operation's name holds its path's numbers and its query.
        return re.sub(r"/\d+(?=/|$)", "/*", without_query(self._request.operation))

    def _digest_credentials(self) -> str:
        request = self._request
        # An object's own key differs in each process, so it cannot serve in Redis.
        own_keys = () if self._limiter.shared else request.credentials
        keys = [auth.quota_key(context) for auth, context in self._signers]
        unsigned = [*request.headers.items(), *query_items(request.url)]
        parts = [
            origin_of(request.url),
            sorted(item for item in unsigned if SECRET_NAME.search(item[0])),
            sorted(self._client_secrets),
            sorted(filter(None, keys)),
            own_keys if None in keys else (),
        ]
        # This goes to Redis, so it is too short to confirm a guess at a secret.
        return hashlib.sha256(ascii(parts).encode()).hexdigest()[:8]
