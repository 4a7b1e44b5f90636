"""The one call loop: attempt > redirect > limiter > auth > send > route.

It does no I/O of its own; see drivers.py.
"""

from __future__ import annotations

import logging
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from . import quota, redirects
from .credentials import Auth, Context
from .drivers import invoke
from .errors import ClientsmithError, ConfigError, NetworkError, ReplyTooLargeError
from .hooks import RetryEvent
from .masking import masked_headers, masked_url
from .operation import Call, content_of
from .pool import Incoming
from .request import Request, origin_of
from .response import Response
from .retry import IDEMPOTENT_METHODS
from .routing import (
    ACCEPT,
    DEFAULT,
    FAIL,
    NETWORK,
    REAUTHENTICATE,
    RETRY,
    SKIP,
    Action,
    Decision,
    ReadAs,
    Route,
)
from .session import Session
from .wire.build import NO_CHANGES, Changes, build_request
from .wire.media import family

log = logging.getLogger("clientsmith")
Reply = Response[Any, Any, Any]
Sink = Callable[[Reply, AsyncGenerator[bytes, None]], Awaitable[None]]


class Exchange:
    """One call, from its first attempt to its last reply."""

    def __init__(
        self,
        session: Session,
        call: Call[Any, Any, Any, Any],
        changes: Changes = NO_CHANGES,
        *,
        only_reads: bool = False,
    ) -> None:
        self.session, self.call, self.settings = session, call, session.settings
        self.driver, self.retry = session.driver, session.settings.retry
        self.original = build_request(call, self.settings, changes)
        self.sent = self.original  # the latest request, signed
        self.only_reads = only_reads
        uses = self.settings.keyring.for_security(call.operation.security)
        if not self.settings.trusts(self.original.url, call.operation):
            uses = []
        self.credentials = [(each, Context(session, scheme)) for each, scheme in uses]
        self.signers: list[tuple[Auth, Context]] = []
        self.attempts = self.retries = 0
        self.first_failure: float | None = None
        self.streaming = self.redirected = False
        self.incoming: Incoming | None = None

    async def reply(self) -> Reply:
        """The last reply, of any status, with its body read."""
        return await self._run(None)

    async def success(self) -> Reply:
        return await self._raising(await self._run(None))

    async def open(self, sink: Sink | None = None) -> Reply:
        """A success whose body is left to `sink`, or to `chunks` and `close`.

        A sink is part of the attempt, so a transfer that breaks in it is retried.
        """
        self.streaming = True
        return await self._raising(await self._run(sink))

    async def chunks(self, response: Reply) -> AsyncGenerator[bytes, None]:
        if self.incoming:
            async with aclosing(self.incoming.chunks()) as chunks:
                async for chunk in chunks:
                    yield chunk
        elif response.content:
            yield response.content

    async def close(self) -> None:
        incoming, self.incoming = self.incoming, None
        if incoming:
            try:
                await incoming.close()
            finally:
                self.session.limiter._leave()

    async def _raising(self, response: Reply) -> Reply:
        if not response.ok:
            await self.close()
            raise response._failure()
        return response

    async def _run(self, sink: Sink | None) -> Reply:
        try:
            response = await self._attempts(sink)
        except BaseException as error:
            await self.close()
            if isinstance(error, ClientsmithError):
                await self._hook("error", error)
            raise
        if not response.ok and self.settings.hooks.error:
            await self._hook("error", response._failure())
        return response

    async def _attempts(self, sink: Sink | None) -> Reply:
        renewed = False
        while True:
            self.attempts += 1
            try:
                response = await self._attempt()
                decision = await self._decide(response)
                if sink and response.ok:
                    async with aclosing(self.chunks(response)) as chunks:
                        await sink(response, chunks)
            except NetworkError as error:
                await self.close()
                await self._recover(error)
                continue
            if sink or not response.ok:
                await self.close()
            if (
                decision is REAUTHENTICATE
                and not renewed
                and await self._renew(response)
            ):
                renewed = True
                continue
            if decision is RETRY:
                acted = response.status != 429 or self.redirected
                note = await self._pause(
                    response._failure(), acted, self._asked(response)
                )
                if note is None:
                    renewed = False
                    continue
                response._note = note
            if decision in (RETRY, REAUTHENTICATE):
                response._skip = self.settings.routes.get(DEFAULT) is SKIP and (
                    self.settings.routes.get(response.status) is None
                )
            return response

    async def _recover(self, error: NetworkError) -> None:
        """Wait for the next attempt, or raise."""
        if error.attempts:  # from a login, which has made its own attempts
            raise error
        error.attempts = self.attempts
        route = self.settings.routes.get(NETWORK)
        decision = await self._follow(route, error)
        note: str | None = ""
        if decision is RETRY or (decision is None and error.layer != "tls"):
            note = await self._pause(error, error.sent or self.redirected, None)
        if note is not None:
            tries = f"{self.attempts} attempt{'s' * (self.attempts > 1)}"
            error.args = ("; ".join(filter(None, [f"{error} ({tries})", note])),)
            error._skip = decision is SKIP
            raise error

    async def _attempt(self) -> Reply:
        request = self.original._copy()
        await self._hook("request", request)
        if not origin_of(request.url):
            raise ConfigError(f"{request.operation}: {request!r} is not an HTTP URL")
        home = {origin_of(request.url), *self.settings.trusted_origins}
        self.signers, self.redirected = self.credentials, False
        for hops in range(self.settings.max_redirects, -1, -1):
            response = await self._send(request)
            routed = self.settings.routes.get(response.status) is not None
            onward = None if routed else redirects.onward(request, self.sent, response)
            if not onward or not hops:
                if onward and self.settings.max_redirects:
                    response._note = "there were more redirects than max_redirects"
                break
            # Having turned a write into a GET, the server has acted on it.
            self.redirected |= onward.method != request.method
            if origin_of(onward.url) not in home and not redirects.is_upgrade(
                request, onward
            ):
                self.signers = []
                redirects.strip_credentials(onward)
            home.add(origin_of(onward.url) if self.signers else "")
            request = onward
        await self._hook("response", response)
        return response

    async def _send(self, request: Request) -> Reply:
        session, limiter = self.session, self.session.limiter
        for credential, context in self.signers:
            await credential._prepare(context)
        ticket = await limiter._enter(self.driver, self.retry.budget)
        try:
            self.sent = request._copy() if self.signers else request
            for credential, context in reversed(self.signers):  # so that the first wins
                await credential._sign(self.sent, context)
            self._log_request()
            session.counts._add("requests")
            self.incoming = await session.pool.send(self.sent, self.settings.timeout)
        except BaseException:
            limiter._leave()
            raise
        await limiter._ledger.settle(self.driver, ticket)
        reply = self.incoming.reply
        response: Reply = Response(
            reply.status_code,
            reply.headers,
            request.url,
            b"",
            self.call,
            session.drift,
            self.settings.charset,
            self.sent.secrets,
            self.attempts,
        )
        wait = (
            self._asked(response)
            if response.status == 429
            else quota.spent_for(reply.headers)
        )
        if wait:
            await limiter._ledger.pause(self.driver, wait)
        if not self._leaves_open(response):
            response.content = await self._read(response)
            await self.close()
        self._log_reply(response)
        return response

    def _leaves_open(self, response: Reply) -> bool:
        if not self.streaming or not response.ok:
            return False
        # A route's function may be looking for an error that is sent as a success.
        routes = self.settings.routes
        examined = callable(routes.get(response.status) or routes.get(DEFAULT))
        return not (examined and family(response._content_type) in ("json", "xml"))

    async def _read(self, response: Reply) -> bytes:
        pieces, room = [], self.settings.max_reply_size
        assert self.incoming
        async with aclosing(self.incoming.chunks()) as chunks:
            async for chunk in chunks:
                pieces.append(chunk)
                if (room := room - len(chunk)) < 0:
                    raise ReplyTooLargeError(
                        f"{self.call.name}: the reply ({response.status}) is over"
                        f" {self.settings.max_reply_size:,} bytes; use .stream(), or"
                        " raise max_reply_size"
                    )
        return b"".join(pieces)

    async def _decide(self, response: Reply) -> Decision:
        """Route a reply, and mark it as the route says."""
        routes, status = self.settings.routes, response.status
        decision = await self._follow(routes.get(status), response)
        fallback = routes.get(DEFAULT) if routes.get(status) is None else None
        if callable(fallback):
            decision = await self._follow(fallback, response)
        if decision is None and not response.ok:
            spent = status == 403 and self._asked(response) is not None
            if status in self.retry.statuses or spent:
                decision = RETRY
            elif status == 401 and self.signers:
                decision = REAUTHENTICATE
            elif not callable(fallback):
                decision = fallback
        if isinstance(decision, ReadAs):
            target = decision.target
            if isinstance(target, int | str):
                declared = self.call.operation.content_for(target)
                response._read_as(
                    str(target)[0] == "2" and not decision.error, declared
                )
            else:
                response._read_as(not decision.error, content_of(target))
        elif decision:
            response._read_as(decision is ACCEPT, response._declared)
            response._skip = decision is SKIP
        return decision

    async def _follow(self, route: Route | None, subject: object) -> Decision:
        decision = await invoke(route, subject) if callable(route) else route
        if not isinstance(decision, Action | ReadAs | None):
            raise ConfigError(
                f"routes: a function must return an action such as {FAIL!r}, or None"
            )
        return decision

    async def _renew(self, response: Reply) -> bool:
        # Asked even if this request cannot be resent, for the sake of the next.
        answers = [await c._renew(self.sent, response, at) for c, at in self.signers]
        if any(answers) and not self.sent._replayable:
            response._note = _UNREPLAYABLE
        return any(answers) and self.sent._replayable and not self.redirected

    def _asked(self, response: Reply) -> float | None:
        """The wait that the server asks for."""
        wait = quota.retry_after(response.headers)
        if wait is None:
            wait = quota.spent_for(response.headers)
        if wait is None and response.status == 429:
            return self.retry.throttled_delay
        return wait

    async def _pause(
        self, error: ClientsmithError, acted: bool, asked: float | None
    ) -> str | None:
        """Wait until a retry is due; or say why there will be none."""
        if self.retries >= self.retry.retries:
            return ""
        if acted and not self._is_repeatable():
            return (
                f"not retried, since the server may have acted on the {self.original.method};"
                " Retry(repeat_writes=True) allows that"
            )
        if not self.original._replayable:
            return _UNREPLAYABLE
        delay = self.retry._delay(self.retries) if asked is None else asked
        now = self.driver.now()
        if self.first_failure is None:
            self.first_failure = now
        if now + delay - self.first_failure > self.retry.budget:
            return (
                f"not retried, since a wait of {delay:.4g} s would pass the retry"
                f" budget of {self.retry.budget:g} s"
            )
        self.retries += 1
        self.session.counts._add("retries")
        log.info("%s; trying again in %.1f s", error, delay)
        await self._hook(
            "retry", RetryEvent(self.call.name, self.attempts, delay, error)
        )
        await self.driver.sleep(delay)
        return None

    def _is_repeatable(self) -> bool:
        request = self.original
        key = self.call.operation.idempotency_header or "Idempotency-Key"
        has_key = key in request.headers or "X-Idempotency-Key" in request.headers
        allowed = self.only_reads or self.retry.repeat_writes
        return request.method in IDEMPOTENT_METHODS or has_key or allowed

    async def _hook(self, name: str, subject: object) -> None:
        if hook := getattr(self.settings.hooks, name):
            await invoke(hook, subject)

    def _log_request(self) -> None:
        if self.settings.debug:
            url = masked_url(self.sent.url, self.sent.secrets)
            log.debug(
                "> %s %s %s", self.sent.method, url, masked_headers(self.sent.headers)
            )

    def _log_reply(self, response: Reply) -> None:
        if self.settings.debug:
            size = "streamed" if self.incoming else f"{len(response.content)} bytes"
            headers = masked_headers(response.headers)
            log.debug("< %s %s (%s) %s", response.status, self.call.name, size, headers)


_UNREPLAYABLE = "not sent again, since its body is a stream that was already read"


def show_debug_log() -> None:
    log.setLevel(logging.DEBUG)
    if not log.hasHandlers():
        log.addHandler(logging.StreamHandler())


async def result_of(session: Session, call: Call[Any, Any, Any, Any]) -> Any:
    return (await Exchange(session, call).success()).data
