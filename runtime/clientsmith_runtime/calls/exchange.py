"""The call loop, which sends a call's request until a response or an error is final.

A call makes one or more attempts. An attempt has one or more hops: its first request, and
one for each redirect. Each hop goes through the middleware, waits for the limiters, and
is signed and sent. The routes and the retry policy then judge the attempt's response.

The loop does no I/O of its own (see base/drivers.py). It asks a policy for each decision,
and applies the answer.
"""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractContextManager, aclosing, nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from ..base.counts import increment
from ..base.drivers import invoke
from ..base.urls import origin_of
from ..errors import ClientsmithError, ConfigError, NetworkError
from ..messages.request import Request
from ..messages.response import AnyResponse, context_of, error_for, result_in
from ..operations import AnyCall
from ..policies.credentials import AuthContext
from ..policies.retry import IDEMPOTENT_METHODS, RetryState, has_idempotency_key
from ..policies.routes import REAUTHENTICATE, RETRY, SKIP, Action
from ..transport import logs
from ..transport.failures import is_permanent, network_error
from .build_request import NO_CHANGES, Changes, build_request
from .hooks import RetryEvent
from .sender import Sender, Signers
from .session import Session

if TYPE_CHECKING:
    from .call_hooks import CallScope
    from .deadline import Deadline

T = TypeVar("T")
Sink = Callable[[AnyResponse, AsyncGenerator[bytes, None]], Awaitable[None]]
"""An async function that takes a successful response, and consumes its body's chunks."""


class Exchange:
    """One call, from its first attempt to its last response.

    With `only_reads`, the call is safe to repeat whatever its method.
    """

    _deadline: Deadline | None = None
    _scope: CallScope | None = None

    def __init__(
        self,
        session: Session,
        call: AnyCall,
        changes: Changes = NO_CHANGES,
        *,
        only_reads: bool = False,
    ) -> None:
        self.session, self.call = session, session.settings.complete(call)
        self.driver, self.settings = session.driver, session.settings
        self.original = build_request(self.call, self.settings, changes)
        """The request that each attempt starts from."""
        self.attempted = self.original
        """The latest attempt's request, as the request hook left it."""
        self.sent = self.original
        """The latest hop's request, signed."""

        policies = session.policies_for(call.operation)
        self._routes, self._state = policies.routes, RetryState(policies.retry)
        sender_class = Sender
        if self.settings.keyring.has_httpx_auth:
            from .flow_sender import FlowSender

            sender_class = FlowSender
        self._sender = sender_class(session, self.call, policies, self._state)
        self._only_reads = only_reads
        self._signers = self._choose_signers() if self.original.is_trusted else []

    def _choose_signers(self) -> Signers:
        settings, driver = self.settings, self.driver
        selections = settings.keyring.select(self.call.operation.security)
        self.original.credentials = tuple([each.key for each in selections])
        send = partial(_send_for_credential, self.session)
        return [
            (auth, AuthContext(settings.base_url, settings.api, scheme, driver, send))
            for auth, scheme, _ in selections
        ]

    @property
    def may_have_lost_a_response(self) -> bool:
        """Whether the server may have acted on an attempt that failed."""
        return self._state.may_have_been_processed

    async def response(self) -> AnyResponse:
        """Return the last response, of any status, with its body read."""
        with self._call_hooks():
            response = await self._run(raises=False)
            if not response.ok and self.settings.hooks.error:
                await invoke(self.settings.hooks.error, error_for(response))
            return response

    async def success(self) -> AnyResponse:
        """Return a success with its body read, or raise."""
        with self._call_hooks():
            return await self._run()

    async def result(self) -> Any:
        """Return a success's body as the declared type, or raise."""
        with self._call_hooks():
            return result_in(await self._run())

    async def open(self, sink: Sink | None = None) -> AnyResponse:
        """Return a success whose body is left to `sink`, or to `chunks` and `close`.

        A sink is part of the attempt, so a transfer that breaks in it is retried.
        """
        self._sender.is_streaming = True
        with self._call_hooks():
            return await self._run(sink)

    async def chunks(self, response: AnyResponse) -> AsyncGenerator[bytes, None]:
        """Yield the body of the response that `open` returned."""
        if response.is_streamed:
            async with aclosing(self._sender.stream_of(response).chunks()) as chunks:
                while chunk := await self._in_time(partial(anext, chunks, b"")):
                    yield chunk
        elif response.content:
            yield response.content

    async def close(self, error: BaseException | None = None) -> None:
        """End a call that `open` began. `error` is what broke off its reading."""
        try:
            await self._sender.close()
        finally:
            if self._scope:
                self._scope.end(error)

    def _call_hooks(self) -> AbstractContextManager[None]:
        if not self.settings.call_hooks:
            return nullcontext()
        from .call_hooks import CallScope

        self._scope, stream = CallScope(), self if self._sender.is_streaming else None
        return self._scope.around(self.call, self.settings.call_hooks, stream)

    # A call makes attempts until one is final.

    async def _run(
        self, sink: Sink | None = None, *, raises: bool = True
    ) -> AnyResponse:
        if self.settings.deadline and not self._deadline:
            from .deadline import Deadline

            self._deadline = Deadline(self.driver, self.settings.deadline)
        try:
            response = await self._in_time(partial(self._attempt_until_final, sink))
            if raises:
                response.raise_for_status()
        except BaseException as error:
            await self._sender.close()
            if isinstance(error, ClientsmithError) and self.settings.hooks.error:
                await invoke(self.settings.hooks.error, error)
            raise
        return response

    def _in_time(self, work: Callable[[], Awaitable[T]]) -> Awaitable[T]:
        return self._deadline.bound(work, self._give_up) if self._deadline else work()

    async def _give_up(self, reason: str) -> NetworkError:
        """Return the error for a call that is out of time, after the routes have seen it."""
        sent = self._sender.last_sent
        error = network_error(sent or self.sent, reason, "timeout", sent=bool(sent))
        await self._handle_network_error(error, may_retry=False)
        return error

    async def _attempt_until_final(self, sink: Sink | None) -> AnyResponse:
        while True:
            try:
                response = await self._attempt()
                if await self._handle_response(response):
                    continue
                if sink and response.ok:
                    async with aclosing(self.chunks(response)) as chunks:
                        await sink(response, chunks)
                    await self._sender.close()
                return response
            except NetworkError as error:
                # An error with attempts is from a nested call, such as a token request,
                # which has retried it already.
                if error.attempts or not await self._handle_network_error(error):
                    raise

    async def _handle_response(self, response: AnyResponse) -> bool:
        """Apply the routes and the retry policy. Return whether to attempt again."""
        decision = await self._routes.decide(response)
        self._routes.apply(decision, response)
        if response.ok:
            return False
        await self._sender.close()
        state, fallback = self._state, self._routes.fallback(response.status)
        action = decision or self._usual_action(response) or fallback
        state.may_have_been_processed |= response.status >= 500
        if action is REAUTHENTICATE and await self._refresh_credentials(response):
            return True
        if action is RETRY:
            state.may_have_been_processed |= not state.was_refused(response)
            asked = state.delay_asked_by(response)
            if await self._wait_to_retry(error_for(response), asked):
                return True
        context = context_of(response)
        context.note = context.note or state.refusal
        self._routes.apply(fallback, response)
        return False

    def _usual_action(self, response: AnyResponse) -> Action | None:
        state = self._state
        # To a repeat with a key, a 409 says that the first attempt is still running.
        is_repeat = state.may_have_been_processed and self._has_idempotency_key
        if state.is_retryable(response) or (response.status == 409 and is_repeat):
            return RETRY
        return (
            REAUTHENTICATE
            if response.status == 401 and self._sender.was_signed
            else None
        )

    async def _handle_network_error(
        self, error: NetworkError, may_retry: bool = True
    ) -> bool:
        """Apply the routes and the retry policy. Return whether to attempt again."""
        await self._sender.close()
        state = self._state
        state.may_have_been_processed |= error.sent
        error.attempts, error.sent = state.attempts, state.may_have_been_processed
        decision = await self._routes.decide_network(error)
        is_retryable = decision is RETRY if decision else not is_permanent(error)
        if may_retry and is_retryable and await self._wait_to_retry(error):
            return True
        error.args = (f"{error} {state.summary()}",)
        error.skipped = decision is SKIP
        return False

    async def _refresh_credentials(self, response: AnyResponse) -> bool:
        """Tell the credentials of a refusal. Return whether to attempt again."""
        if self._state.has_refreshed or not self._sender.was_signed:
            return False
        self._state.has_refreshed = True
        # They are told even if this request cannot be resent, so that the next one works.
        answers = [
            await invoke(auth.refresh, self.sent, response, context)
            for auth, context in self._signers
        ]
        return any(answers) and self._state.may_resend(self.original, self._is_safe)

    async def _wait_to_retry(
        self, error: ClientsmithError, asked: float | None = None
    ) -> bool:
        """Sleep until a retry is due. Return False at once if there is to be none."""
        state, now = self._state, self.driver.now()
        delay = state.next_delay(self.original, self._is_safe, asked, now)
        if delay is None:
            return False
        # No request is under way now, which the error at a deadline must know.
        self._sender.last_sent = None
        if self._deadline:
            self._deadline.check_retry(delay, error)
        increment(self.session.counts, "retries")
        logs.log_retry(error, delay)
        if hook := self.settings.hooks.retry:
            await invoke(hook, RetryEvent(self.call.name, state.attempts, delay, error))
        await self.driver.sleep(delay)
        return True

    @property
    def _is_safe(self) -> bool:
        """Whether it does no harm if the server acts on this call twice."""
        is_idempotent = self.original.method in IDEMPOTENT_METHODS
        return self._only_reads or is_idempotent or self._has_idempotency_key

    @property
    def _has_idempotency_key(self) -> bool:
        key_header = self.settings.key_header_for(self.call.operation)
        return has_idempotency_key(self.original, key_header)

    # An attempt sends one request, and then those that its redirects ask for.

    async def _attempt(self) -> AnyResponse:
        hooks = self.settings.hooks
        self._state.attempts += 1
        request = self.attempted = self.original.copy()
        if hooks.request:
            await invoke(hooks.request, request)
            request.url = str(request.url)
        if not origin_of(request.url):
            raise ConfigError(f"{request.operation}: {request!r} is not an HTTP URL")
        response = await self._send_hop(request)
        if 300 <= response.status < 400 and self.settings.max_redirects:
            response = await self._follow_redirects(request, response)
        if hooks.response:
            await invoke(hooks.response, response)
        return response

    async def _follow_redirects(
        self, request: Request, response: AnyResponse
    ) -> AnyResponse:
        from ..policies.redirects import RedirectChain, Refusal

        settings, operation = self.settings, self.call.operation
        trusted = (
            settings.origins_trusted_for(operation) if request.is_trusted else set()
        )
        key_names = [auth.placement(each.scheme).query for auth, each in self._signers]
        chain = RedirectChain(
            request, trusted, settings.max_redirects, key_names, self.original.url
        )
        while not self._routes.covers(response.status) and (
            hop := chain.follow(self.sent, response)
        ):
            if isinstance(hop, Refusal):
                context_of(response).note = hop.reason
                break
            # A server that turns a write into a GET has acted on the write.
            self._state.may_have_been_processed |= hop.method != request.method
            response = await self._send_hop(hop)
        return response

    async def _send_hop(self, request: Request) -> AnyResponse:
        sender, signers = self._sender, self._signers if request.is_trusted else []
        sender.last_sent, sender.was_signed = None, False
        if self.settings.middleware:
            from .middleware import MiddlewareChain

            response = await MiddlewareChain(sender, request, signers).run()
        else:
            response = await sender.send(request, signers)
        self.sent = sender.last_sent or request
        return response


async def _send_for_credential(
    session: Session,
    call: AnyCall,
    secrets: Iterable[str | None],
    repeatable: bool,
    options: Mapping[str, Any],
) -> AnyResponse:
    from .login_session import session_for_login

    login_session = session_for_login(session, options)
    exchange = Exchange(login_session, call, only_reads=repeatable)
    exchange.original.secrets.update(filter(None, secrets))
    return await exchange.response()


async def result_of(session: Session, call: AnyCall) -> Any:
    """Run a call, and return its body as the declared type."""
    return await Exchange(session, call).result()
