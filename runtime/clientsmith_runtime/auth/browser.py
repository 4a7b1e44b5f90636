"""Sending a person to a page, and getting the address that they come back to."""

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
from ..base.urls import origin_of
from ..errors import AuthError, ConfigError

Prompt = Callable[[str], str | Awaitable[str | None] | None]
"""Shows the URL to visit. Returns the URL that the browser ended on, or None to wait
for the browser to call back."""

ANY_PORT = "http://127.0.0.1:0/callback"
PATIENCE_SECONDS = 300
_DONE = b"<!doctype html><p>You can close this tab."
# Browsers keep a fragment to themselves, so the page sends it on as a query.
_FORWARD = b"<!doctype html><script>if(location.hash)location.replace('?'+location.hash.slice(1))</script>"


@dataclass
class Visit:
    redirect_uri: str
    arrival: Future[str] | None

    async def outcome(
        self, url: str, prompt: Prompt | None, driver: Driver
    ) -> dict[str, str]:
        """The values in the query and fragment of the address that comes back."""
        address = await show(prompt or self._on_terminal, url, driver)
        if not isinstance(address, str):
            if self.arrival is None:
                raise AuthError(
                    "with this redirect_uri, prompt must return the final URL"
                )
            try:
                address = await driver.wait(self.arrival, PATIENCE_SECONDS)
            except TimeoutError:
                raise AuthError(
                    f"nobody logged in within {PATIENCE_SECONDS} s"
                ) from None
        address = address.strip().strip("'\"<>")
        pairs = parse_qsl(address.replace("?", "&", 1).replace("#", "&"))
        return dict(pairs) or {"": address}

    def _on_terminal(self, url: str) -> str | None:
        import webbrowser

        print(f"To log in, open:\n\n  {url}\n", file=sys.stderr)
        if webbrowser.open(url) and self.arrival:
            return None
        print(
            "Then paste the address that you are sent to: ",
            end="",
            file=sys.stderr,
            flush=True,
        )
        if line := sys.stdin.readline().strip():
            return line
        raise AuthError(
            "this login needs a person; log in once at a terminal, with a token store"
        )


def check_prompt(name: str, prompt: object) -> None:
    if prompt is not None and not callable(prompt):
        raise ConfigError(f"{name}: prompt must be a function")


def check_redirect(name: str, uri: str) -> str:
    """It may also be an application's own scheme, or OAuth 1's "oob"."""
    check_secret(f"{name}: redirect_uri", uri)
    if uri.startswith(("http", "localhost", "127.")) and not origin_of(uri):
        raise ConfigError(f"{name}: redirect_uri must be a URL such as {ANY_PORT}")
    return uri


async def show(prompt: Callable[[Any], Any], subject: object, driver: Driver) -> Any:
    answer = await driver.run_blocking(prompt, subject)
    return await answer if inspect.isawaitable(answer) else answer


@contextlib.contextmanager
def listening(redirect_uri: str) -> Iterator[Visit]:
    """Serve `redirect_uri`, if it is on this machine. Port 0 takes a free one."""
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

    parts = urlsplit(redirect_uri)
    if parts.scheme != "http" or parts.hostname not in ("127.0.0.1", "localhost"):
        yield Visit(redirect_uri, None)
        return
    arrival: Future[str] = Future()

    class Callback(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path, _, query = self.path.partition("?")
            is_ours = path == (parts.path or "/")
            has_answer = query not in ("", parts.query)
            self.send_response(200 if is_ours else 404)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write((_DONE if has_answer else _FORWARD) if is_ours else b"")
            if is_ours and has_answer:
                with contextlib.suppress(InvalidStateError):
                    arrival.set_result(self.path)

        def log_message(self, format: str, *args: Any) -> None:
            """The request line holds the code."""

    try:
        server = ThreadingHTTPServer(
            ("127.0.0.1", 80 if parts.port is None else parts.port), Callback
        )
    except OSError as error:
        raise AuthError(f"cannot listen at {redirect_uri}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    if parts.port == 0:
        redirect_uri = redirect_uri.replace(":0", f":{server.server_port}", 1)
    try:
        yield Visit(redirect_uri, arrival)
    finally:
        server.shutdown()
        server.server_close()
