"""`Auth`, the base of every credential, and what the call loop gives to one."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

from ..base.drivers import Driver
from ..messages.request import Request
from ..messages.response import AnyResponse
from ..operations import AnyCall, Api, Scheme


class AuthContext:
    """One call, as a credential sees it. Each credential gets its own."""

    base_url: str
    """The client's base URL."""
    api: Api
    """The spec's servers and security schemes."""
    scheme: Scheme | None
    """The spec's scheme that the credential stands for, if there is one."""
    driver: Driver
    """It has `now()`, `sleep(seconds)` and `run_blocking(function)`, in either client."""
    state: Any = None
    """Any value that the credential keeps, as when `refresh` must know what `sign` sent."""

    def __init__(
        self,
        base_url: str,
        api: Api,
        scheme: Scheme | None,
        driver: Driver,
        send: Callable[..., Awaitable[AnyResponse]],
    ) -> None:
        self.base_url, self.api, self.scheme = base_url, api, scheme
        self.driver, self._send = driver, send

    async def send(
        self,
        call: AnyCall,
        *,
        secrets: Iterable[str | None] = (),
        repeatable: bool = True,
        **options: Any,
    ) -> AnyResponse:
        """Make a request of the credential's own, such as for a token.

        It connects and retries as the client does. It has none of the client's
        credentials, headers, hooks, middleware or rate limit, and follows no redirect.

        Args:
            call: What to send, as in `Call.to("POST", token_url, body=...)`.
            secrets: Values to mask in its logs and errors.
            repeatable: Whether a retry is harmless even if the server may have acted.
            options: Client options for this request, such as `auth` or `base_url`.

        Returns:
            The response, of any status.
        """
        return await self._send(call, secrets, repeatable, options)

    async def body(self, request: Request) -> bytes:
        """Return the bytes that `request` will send. An upload is read into memory."""
        if not isinstance(request.content, bytes | None):
            request.content = await request.content.load(self.driver)
        return request.content or b""

    async def hash_body(self, request: Request, algorithm: str) -> bytes:
        """Return the digest of what `request` will send, by one of hashlib's algorithms.

        An upload is read in pieces. One that can be read only once goes to a temporary
        file, from which it is then sent.
        """
        from ..wire.payload import hash_content

        return await hash_content(request.content or b"", algorithm, self.driver)


@dataclass(frozen=True, kw_only=True)
class Placement:
    """Where a credential goes in a request, and the text that comes before its secret."""

    header: str | None = None
    query: str | None = None
    cookie: str | None = None
    prefix: str = ""


class Auth:
    """The base of all credentials. Subclass it, and write `sign`, to make your own.

        class Signed(auth.Auth):
            async def sign(self, request, context):
                body = await context.body(request)
                request.headers["X-Signature"] = hmac.new(KEY, body, "sha256").hexdigest()

    `prepare`, `sign` and `refresh` may each be `def` or `async def`. Both kinds work in
    `Client` and `AsyncClient`, as long as they await only what `context` offers. One
    instance serves many threads and tasks at once. No secret shows in its repr.
    """

    signs_last: ClassVar[bool] = True
    """Whether to sign after other credentials, which may change the URL or the body."""

    def prepare(self, context: AuthContext) -> Awaitable[None] | None:
        """Do what is slow, such as a login, before the request waits for the limiter."""
        return None

    def sign(self, request: Request, context: AuthContext) -> Awaitable[None] | None:
        """Add the credential to `request`, which is then sent at once.

        This runs for each attempt and each redirect, after the rate limiter's wait, and
        never for an origin that is not trusted. Add to `request.secrets` the values to
        mask in logs and errors. If you add none, each value that you set is masked.
        """
        raise NotImplementedError

    def refresh(
        self, request: Request, response: AnyResponse, context: AuthContext
    ) -> Awaitable[bool] | bool:
        """Take note of a refusal, and return whether to sign and send again.

        This runs after a 401, or where a route says REAUTHENTICATE. It can drop a stale
        token or read a challenge. A second refusal in a row is final.
        """
        return False

    def quota_key(self, context: AuthContext) -> str | None:
        """Return text that is equal for credentials that count against the same quota.

        When a server says that a quota is spent, only calls with this key wait. It may be
        a secret, since only a short hash of it is kept. None stands for this object alone.
        """
        return None

    def supports(self, scheme: Scheme) -> bool:
        """Return whether this satisfies a scheme of the spec.

        One that supports none is sent with every call, except where the spec says that
        an operation needs no credentials.
        """
        return False

    def rank(self, scheme: Scheme) -> int:
        """Return a number for a scheme that this supports. The lowest is preferred."""
        # A cookie is often a browser's session, and a URL ends up in logs.
        return 2 if scheme.query else int(bool(scheme.cookie))

    def check(self, scheme: Scheme | None) -> None:
        """Raise ConfigError, when a client is made, if this cannot work with `scheme`."""

    def placement(self, scheme: Scheme | None) -> Placement:
        """Return where this goes, for previews that must not sign or log in."""
        return Placement()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"
