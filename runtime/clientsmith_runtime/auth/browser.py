"""Sending a person to a login page, and getting the URL that it redirects them to."""

from __future__ import annotations

import contextlib
import inspect
import sys
import threading
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from ..base.checks import check_secret
from ..base.drivers import Driver
from ..base.urls import origin_of, query_of, without_query
from ..errors import AuthError, ConfigError

Prompt = Callable[[str], str | Awaitable[str | None] | None]
"""A function that shows the URL to visit. It returns the URL that the browser ended on,
or None to wait for the browser to call back."""

DEFAULT_REDIRECT_URI = "http://127.0.0.1:0/callback"
_LOGIN_TIMEOUT_SECONDS = 300
_DONE_PAGE = b"<!doctype html><p>You can close this tab."
# Browsers do not send a URL's fragment, so this page sends it on as a query.
_FORWARD_FRAGMENT_PAGE = b"<!doctype html><script>if(location.hash)location.replace('?'+location.hash.slice(1))</script>"


@dataclass
class BrowserLogin:
    """One visit to a login page."""

    redirect_uri: str
    """Where the page sends the browser afterwards, with the real port in place of 0."""
    callback: Future[str] | None
    """The path and query that the browser calls back with. None if nothing listens."""

    async def run(
        self, url: str, prompt: Prompt | None, driver: Driver
    ) -> dict[str, str]:
        """Send the person to `url`, and return the fields of the URL that they end on.

        Text without fields, such as a pasted PIN, is returned under the empty name.
        """
        final_url = await call_prompt(prompt or self._prompt_on_terminal, url, driver)
        if not isinstance(final_url, str):
            final_url = await self._wait_for_callback(driver)
        final_url = final_url.strip().strip("'\"<>")
        # The fields may be in the query or the fragment, or be pasted without the URL.
        fields = parse_qsl(final_url.replace("?", "&", 1).replace("#", "&"))
        return dict(fields) or {"": final_url}

    async def _wait_for_callback(self, driver: Driver) -> str:
        if self.callback is None:
            raise AuthError("with this redirect_uri, prompt must return the final URL")
        try:
            return await driver.wait(self.callback, _LOGIN_TIMEOUT_SECONDS)
        except TimeoutError:
            message = f"nobody logged in within {_LOGIN_TIMEOUT_SECONDS} s"
            raise AuthError(message) from None

    def _prompt_on_terminal(self, url: str) -> str | None:
        import webbrowser

        print(f"To log in, open:\n\n  {url}\n", file=sys.stderr)
        if webbrowser.open(url) and self.callback:
            return None
        question = "Then paste the address that you are sent to: "
        print(question, end="", file=sys.stderr, flush=True)
        if line := sys.stdin.readline().strip():
            return line
        raise AuthError(
            "this login needs a person; log in once at a terminal, with a token store"
        )


def check_redirect_uri(owner: str, uri: str) -> str:
    """Return `uri` if it is an HTTP URL, of an app's own scheme, or OAuth 1's "oob"."""
    setting = f"{owner}: redirect_uri"
    check_secret(setting, uri)
    if uri.startswith(("http", "localhost", "127.")) and not origin_of(uri):
        raise ConfigError(f"{setting} must be a URL such as {DEFAULT_REDIRECT_URI}")
    return uri


async def call_prompt(prompt: Callable[[Any], Any], value: Any, driver: Driver) -> Any:
    """Call the user's prompt, which may block for input or be async."""
    result = await driver.run_blocking(prompt, value)
    return await result if inspect.isawaitable(result) else result


@contextlib.contextmanager
def listen_at(redirect_uri: str) -> Iterator[BrowserLogin]:
    """Serve `redirect_uri`, if it is on this machine. Port 0 takes a free one."""
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    parts = urlsplit(redirect_uri)
    if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost"):
        yield BrowserLogin(redirect_uri, None)
        return
    callback: Future[str] = Future()

    class Handler(BaseHTTPRequestHandler):
        """Answers the browser, and passes on the first callback that has fields."""

        def do_GET(self) -> None:
            """Answer one request."""
            is_callback = without_query(self.path) == (parts.path or "/")
            has_fields = query_of(self.path) not in ("", parts.query)
            self.send_response(200 if is_callback else 404)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            if is_callback:
                self.wfile.write(_DONE_PAGE if has_fields else _FORWARD_FRAGMENT_PAGE)
            if is_callback and has_fields:
                with contextlib.suppress(InvalidStateError):
                    callback.set_result(self.path)

        def log_message(self, format: str, *args: Any) -> None:
            """Log nothing, because the request line holds the authorization code."""

    port = 80 if parts.port is None else parts.port
    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except OSError as error:
        raise AuthError(f"cannot listen at {redirect_uri}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    if port == 0:
        redirect_uri = redirect_uri.replace(":0", f":{server.server_port}", 1)
    try:
        yield BrowserLogin(redirect_uri, callback)
    finally:
        server.shutdown()
        server.server_close()
