"""Opening a streamed response, reading its body once, and closing it."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from ..base.drivers import invoke
from ..calls.exchange import Exchange
from ..calls.session import Session
from ..errors import ConfigError
from ..messages.response import AnyResponse
from ..operations import AnyCall

Progress = Callable[[int, int | None], object]
"""A function that takes the bytes so far, and the total if the server states it."""


class StreamedBody:
    """The state behind a `Stream`. `async with` closes it, with any error of its block."""

    def __init__(self, session: Session, call: AnyCall) -> None:
        self.exchange = Exchange(session, call)
        self.response: AnyResponse | None = None
        self._is_consumed = self._is_closed = False

    async def open(self) -> AnyResponse:
        """Return the response with its body unread, and send the request if need be."""
        self.response = self.response or await self.exchange.open()
        return self.response

    def begin_reading(self) -> None:
        """Claim the body for one reader, or raise if it has been read or closed."""
        if self._is_consumed:
            raise ConfigError("a stream can be read only once")
        self._is_consumed = True

    async def close(self, error: BaseException | None = None) -> None:
        """Free the connection. The body cannot be read afterwards."""
        self._is_consumed = self._is_closed = True
        # A reader that stops early has not failed.
        await self.exchange.close(None if isinstance(error, GeneratorExit) else error)

    async def __aenter__(self) -> None:
        pass

    async def __aexit__(
        self, _type: object, error: BaseException | None, _traceback: object
    ) -> None:
        await self.close(error)

    async def chunks(self, progress: Progress | None) -> AsyncGenerator[bytes, None]:
        """Yield the body's bytes, and then close it."""
        self.begin_reading()
        response = await self.open()
        chunks = report_progress(self.exchange.chunks(response), response, progress)
        async with self, aclosing(chunks):
            async for chunk in chunks:
                yield chunk
                if self._is_closed:
                    raise ConfigError("the stream was closed before its end")


async def report_progress(
    chunks: AsyncGenerator[bytes, None],
    response: AnyResponse,
    progress: Progress | None,
) -> AsyncGenerator[bytes, None]:
    """Yield the chunks, and call `progress` before each."""
    length = response.headers.get("Content-Length", "")
    # A compressed body's length says nothing about the bytes that are yielded.
    has_total = length.isdigit() and "Content-Encoding" not in response.headers
    received = 0
    async with aclosing(chunks):
        async for chunk in chunks:
            received += len(chunk)
            if progress:
                await invoke(progress, received, int(length) if has_total else None)
            yield chunk
