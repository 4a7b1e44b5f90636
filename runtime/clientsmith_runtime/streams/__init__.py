"""`Stream` and `AsyncStream`, which read a response as it arrives.

The modules that read a body, save it and parse its events are loaded on first use.
"""

from __future__ import annotations

import os
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Self

from ..base.drivers import iterate, run
from ..calls.session import Session
from ..errors import ConfigError
from ..messages.response import AnyResponse
from ..operations import Call, Record
from ..wire.events import LAST_EVENT, Event

if TYPE_CHECKING:
    from .body import Progress


class _Stream(Generic[Record]):
    def __init__(self, session: Session, call: Call[Any, Any, Any, Record]) -> None:
        from .body import StreamedBody

        self._body = StreamedBody(session, call)

    @property
    def response(self) -> AnyResponse:
        """The response, for its status and headers.

        Raises:
            ConfigError: The stream is not inside `with`, and reading has not begun.
        """
        if self._body.response is None:
            raise ConfigError("the stream has not been opened: read it, or use `with`")
        return self._body.response

    async def _save(self, path: Path, append: bool, progress: Progress | None) -> Path:
        from .saving import save_body

        return await save_body(self._body, path, append, progress)

    def _events(
        self, until: str | None, unfiltered: bool
    ) -> AsyncGenerator[Event[Record], None]:
        from .events import read_events

        return read_events(self._body, until, unfiltered)

    def _records(self, until: str | None) -> AsyncGenerator[Record, None]:
        from .events import read_records

        return read_records(self._body, until)


class Stream(_Stream[Record]):
    """A response that is read as it arrives. Iterating over it yields its bytes.

        client.reports.export.stream().save("report.csv")

        with client.jobs.watch.stream(job_id) as stream:
            for event in stream.events():
                print(event.data)

    The request is sent by `with`, or else by the first read, and a failure raises there.
    Use `with` if you may stop early, so that the connection is freed. A stream can be
    read only once, and a second read raises ConfigError.
    """

    def __enter__(self) -> Self:
        run(self._body.open())
        return self

    def __exit__(self, *_: object) -> None:
        run(self._body.close())

    def __iter__(self) -> Iterator[bytes]:
        return self.chunks()

    def chunks(self, *, progress: Progress | None = None) -> Iterator[bytes]:
        """Iterate over the body's bytes, decompressed.

        Args:
            progress: A function that takes the bytes so far, and the total or None.

        Raises:
            NetworkError: The transfer broke. It is not retried.
        """
        return iterate(self._body.chunks(progress))

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        append: bool = False,
        progress: Progress | None = None,
    ) -> Path:
        """Write the whole body to a file, and return the file's real path.

        After any failure, the file is as it was. Outside `with`, a broken transfer is
        retried from its start.

        Args:
            path: The file to create or replace. Its folder must exist.
            append: Whether to add to the file. With a Range header, this completes a
                partial download.
            progress: A function that takes the bytes so far, and the total or None.

        Raises:
            ArgumentError: `path` exists, and is not a regular file.
            DecodeError: The server sent another part than the one that the file lacks.
            OSError: The file cannot be written.
        """
        return run(self._save(Path(path), append, progress))

    def events(
        self, *, until: str | None = LAST_EVENT, unfiltered: bool = False
    ) -> Iterator[Event[Record]]:
        """Iterate over server-sent events. A broken stream is not reconnected.

        Args:
            until: The data of the event that ends the stream, and is not yielded.
                With None, only the end of the body does.
            unfiltered: Whether to yield errors and keep-alives too, with their data
                untyped. Otherwise an error raises, and a keep-alive is skipped.

        Raises:
            StreamError: The server reports an error in the stream.
            DecodeError: The body is not a stream of events, or ends inside one.
            ReplyTooLargeError: One event is larger than `max_reply_size`.
        """
        return iterate(self._events(until, unfiltered))

    def records(self, *, until: str | None = LAST_EVENT) -> Iterator[Record]:
        """Iterate over the values of JSON Lines, or the data of server-sent events.

        `until` and the errors are those of `events`.
        """
        return iterate(self._records(until))


class AsyncStream(_Stream[Record]):
    """`Stream` for an `AsyncClient`, with the same arguments and errors.

    Use it with `async with`, `async for` and `await`:

        await client.reports.export.stream().save("report.csv")
    """

    async def __aenter__(self) -> Self:
        await self._body.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._body.close()

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self.chunks()

    def chunks(self, *, progress: Progress | None = None) -> AsyncIterator[bytes]:
        """Iterate over the body's bytes, as `Stream.chunks` does."""
        return self._body.chunks(progress)

    async def save(
        self,
        path: str | os.PathLike[str],
        *,
        append: bool = False,
        progress: Progress | None = None,
    ) -> Path:
        """Write the whole body to a file or leave it as it was, as `Stream.save` does."""
        return await self._save(Path(path), append, progress)

    def events(
        self, *, until: str | None = LAST_EVENT, unfiltered: bool = False
    ) -> AsyncIterator[Event[Record]]:
        """Iterate over server-sent events, as `Stream.events` does."""
        return self._events(until, unfiltered)

    def records(self, *, until: str | None = LAST_EVENT) -> AsyncIterator[Record]:
        """Iterate over the values of JSON Lines, or the data of server-sent events."""
        return self._records(until)
