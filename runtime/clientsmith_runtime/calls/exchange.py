"""The one call loop: attempt > redirect > limiter > auth > send > route.

It does no I/O of its own (see drivers.py), and leaves each decision to a policy.
"""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import Any

from ..base.drivers import invoke
from ..base.urls import origin_of
from ..errors import ClientsmithError, ConfigError, NetworkError, ReplyTooLargeError
from ..messages.request import Request
from ..messages.response import Response
from ..operations import Call
from ..policies import retry_after as quota
from ..policies.credentials import Auth, AuthContext
from ..policies.redirects import RedirectChain
from ..policies.retry import Attempts, is_idempotent
from ..policies.routes import REAUTHENTICATE, RETRY, SKIP, Action
from ..transport import logs
from ..transport.failures import is_lasting
from ..transport.pool import OpenResponse
from ..wire.media import family
from .build_request import NO_CHANGES, Changes, build_request
from .hooks import RetryEvent
from .session import Session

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
        self.session, self.call = session, call
        self.driver, self.settings = session.driver, session.settings
        self.original = build_request(call, self.settings, changes)
        self.routed = self.original  # as the request hook left it
        self.sent = self.original  # the latest request, signed

        self._only_reads = only_reads
        self._attempts = Attempts(self.settings.retry)
        self._at_home = self.settings.trusts(self.original.url, call.operation)
        self._signers: list[tuple[Auth, AuthContext]] = []
        self._incoming: OpenResponse | None = None
        self._streaming = False

    async def reply(self) -> Reply:
        """The last reply, of any status, with its body read."""
        response = await self._run(raising=False)
        if not response.ok and self.settings.hooks.error:
            await invoke(self.settings.hooks.error, response._failure())
        return response

    async def success(self) -> Reply:
        return await self._run()

    async def open(self, sink: Sink | None = None) -> Reply:
        """A success whose body is left to `sink`, or to `chunks` and `close`.

        A sink is part of the attempt, so a transfer that breaks in it is retried.
        """
        self._streaming = True
        return await self._run(sink)

    async def chunks(self, response: Reply) -> AsyncGenerator[bytes, None]:
        if self._incoming:
            async with aclosing(self._incoming.chunks()) as chunks:
                async for chunk in chunks:
                    yield chunk
        elif response.content:
            yield response.content

    async def close(self) -> None:
        """Give up the connection and the limiter's slot, if they are still held."""
        incoming, self._incoming = self._incoming, None
        if incoming:
            try:
                await incoming.close()
            finally:
                self.session.limiter._leave()

    # The call: attempts, until one is final.

    async def _run(self, sink: Sink | None = None, *, raising: bool = True) -> Reply:
        try:
            response = await self._last_reply(sink)
            if raising:
                response.raise_for_status()
        except BaseException as error:
            await self.close()
            if isinstance(error, ClientsmithError) and self.settings.hooks.error:
                await invoke(self.settings.hooks.error, error)
            raise
        return response

    async def _last_reply(self, sink: Sink | None) -> Reply:
        while True:
            try:
                response = await self._attempt()
                if await self._repeats_after_reply(response):
                    continue
                if sink and response.ok:
                    async with aclosing(self.chunks(response)) as chunks:
                        await sink(response, chunks)
                    await self.close()
                return response
            except NetworkError as error:
                # One that has made attempts is another call's, such as a login's.
                if error.attempts or not await self._repeats_after_error(error):
                    raise

    async def _repeats_after_reply(self, response: Reply) -> bool:
        decision = await self.settings.routes.decide(response)
        if response.ok:
            return False
        await self.close()
        action = decision or self._usual_action(response)
        self._attempts.acted |= response.status >= 500
        if action is REAUTHENTICATE and await self._renewed(response):
            return True
        if action is RETRY:
            self._attempts.acted |= response.status != 429
            asked = self.settings.retry._asked_by(response)
            if await self._waited(response._failure(), asked):
                return True
        response._note = response._note or self._attempts.obstacle
        self.settings.routes.conclude(response)
        return False

    def _usual_action(self, response: Reply) -> Action | None:
        if self.settings.retry._covers(response):
            return RETRY
        if response.status == 401 and self._signers:
            return REAUTHENTICATE
        return self.settings.routes.default_action(response.status)

    async def _repeats_after_error(self, error: NetworkError) -> bool:
        await self.close()
        self._attempts.acted |= error.sent
        error.attempts, error.sent = self._attempts.made, self._attempts.acted
        decision = await self.settings.routes.decide_network(error)
        wanted = decision is RETRY if decision else not is_lasting(error)
        if wanted and await self._waited(error):
            return True
        error.args = (f"{error} {self._attempts.summary()}",)
        error._skip = decision is SKIP
        return False

    async def _renewed(self, response: Reply) -> bool:
        """Renew the credentials that were refused. Is the request to be sent again?"""
        if self._attempts.renewed:
            return False
        self._attempts.renewed = True
        # Asked even if this request cannot be resent, for the sake of the next.
        answers = [await c._renew(self.sent, response, at) for c, at in self._signers]
        return any(answers) and self._attempts.may_resend(self.original, self._is_safe)

    async def _waited(
        self, error: ClientsmithError, asked: float | None = None
    ) -> bool:
        """Wait until a retry is due, if there is to be one."""
        attempts, now = self._attempts, self.driver.now()
        delay = attempts.next_delay(self.original, self._is_safe, asked, now)
        if delay is None:
            return False
        self.session.counts._add("retries")
        logs.retry(error, delay)
        if hook := self.settings.hooks.retry:
            await invoke(hook, RetryEvent(self.call.name, attempts.made, delay, error))
        await self.driver.sleep(delay)
        return True

    @property
    def _is_safe(self) -> bool:
        """Whether it does no harm if the server acts on this call twice."""
        key_header = self.call.operation.idempotency_header
        return self._only_reads or is_idempotent(self.original, key_header)

    # An attempt: one request, and those that its redirects ask for.

    async def _attempt(self) -> Reply:
        settings, operation = self.settings, self.call.operation
        self._attempts.made += 1
        request = self.routed = await self._hooked(self.original._copy())
        uses = settings.keyring.for_security(operation.security)
        self._signers = [
            (credential, AuthContext(self.session, scheme))
            for credential, scheme in (uses if self._at_home else ())
        ]
        response = await self._send(request)
        if 300 <= response.status < 400:
            response = await self._redirected(request, response)
        if settings.hooks.response:
            await invoke(settings.hooks.response, response)
        return response

    async def _hooked(self, request: Request) -> Request:
        if self.settings.hooks.request:
            await invoke(self.settings.hooks.request, request)
            request.url = str(request.url)
        if not origin_of(request.url):
            raise ConfigError(f"{request.operation}: {request!r} is not an HTTP URL")
        return request

    async def _redirected(self, request: Request, response: Reply) -> Reply:
        home = self.settings.home(self.call.operation) if self._at_home else set()
        trail = RedirectChain(request, home, self.settings.max_redirects)
        while not self.settings.routes.get(response.status) and (
            onward := trail.follow(self.sent, response)
        ):
            if trail.has_left_home:
                self._signers = []
            # Having turned a write into a GET, the server has acted on it.
            self._attempts.acted |= onward.method != request.method
            response = await self._send(onward)
        return response

    # A request: its turn, its signature, its reply.

    async def _send(self, request: Request) -> Reply:
        for credential, context in self._signers:
            await credential._prepare(context)
        reply = await self._transmit(request)
        response: Reply = Response(
            reply.status,
            reply.headers,
            request.url,
            b"",
            self.call,
            self.session.drift,
            self.settings.charset,
            self.sent.secrets,
            self._attempts.made,
        )
        if quota.is_throttled(response):
            pause = self.settings.retry._asked_by(response)
        else:
            pause = quota.spent_for(response.headers)
        if pause:
            await self.session.limiter._ledger.pause(self.driver, pause)
        if not self._leaves_open(response):
            response.content = await self._read(reply)
        if self.settings.debug:
            logs.reply(response, streamed=self._incoming is not None)
        return response

    async def _transmit(self, request: Request) -> OpenResponse:
        """Take a turn, and hold it until `close`. Signing comes last, to be fresh."""
        limiter, pool = self.session.limiter, self.session.pool
        patience = self._attempts.time_left(self.driver.now())
        turn = await limiter._enter(self.driver, patience)
        try:
            self.sent = request._copy() if self._signers else request
            for credential, context in reversed(self._signers):  # the first wins
                await credential._sign(self.sent, context)
            if self.settings.debug:
                logs.request(self.sent)
            self.session.counts._add("requests")
            self._incoming = await pool.send(
                self.sent, self.settings.timeout, turn.on_sent
            )
            return self._incoming
        except BaseException:
            limiter._leave()
            raise
        finally:
            await limiter._ledger.settle(self.driver, turn.ticket)

    def _leaves_open(self, response: Reply) -> bool:
        if not self._streaming or not response.ok:
            return False
        # A route's function may be looking for an error that is sent as a success.
        is_document = family(response._content_type) in ("json", "xml")
        return not (is_document and self.settings.routes.examines(response.status))

    async def _read(self, reply: OpenResponse) -> bytes:
        limit = self.settings.max_reply_size
        content = await reply.read(limit)
        await self.close()
        if content is None:
            raise ReplyTooLargeError(
                f"{self.call.name}: the reply ({reply.status}) is over {limit:,} bytes;"
                " use .stream(), or raise max_reply_size"
            )
        return content


async def result_of(session: Session, call: Call[Any, Any, Any, Any]) -> Any:
    return (await Exchange(session, call).success()).data
