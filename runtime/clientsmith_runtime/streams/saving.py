"""Saving a streamed body to a file, either whole or not at all."""

from __future__ import annotations

import os
import shutil
from collections.abc import AsyncGenerator
from pathlib import Path

from ..base.files import PendingFile
from ..errors import ArgumentError
from ..messages.response import AnyResponse
from .body import Progress, StreamedBody, report_progress
from .ranges import check_range, refuse


async def save_body(
    body: StreamedBody, path: Path, append: bool, progress: Progress | None
) -> Path:
    """Download to a temporary file, and then replace `path` with it or append it."""
    body.begin_reading()
    exchange, run_blocking = body.exchange, body.exchange.driver.run_blocking
    path = Path(os.path.realpath(path))
    if path.exists() and not path.is_file():
        raise ArgumentError(f"cannot save to {path}: it is not a regular file")
    pending = PendingFile(path)

    async def write(response: AnyResponse, chunks: AsyncGenerator[bytes, None]) -> None:
        held = (path.stat().st_size if path.exists() else 0) if append else None
        length = check_range(response, exchange.sent.headers.get("Range"), held)
        with pending.path.open("wb") as file:
            if path.exists() and not append:
                # The new content of a private file is private from its first byte.
                shutil.copymode(path, pending.path)
            async for chunk in report_progress(chunks, response, progress):
                await run_blocking(file.write, chunk)
            if length not in (None, file.tell()):
                problem = f"it has {file.tell()} bytes, and its Content-Range {length}"
                raise refuse(response, problem)

    async with body:
        # The file is created first, so that an unwritable folder costs no request.
        with pending:
            if body.response:
                await write(body.response, exchange.chunks(body.response))
            else:
                body.response = await exchange.open(write)
            if append and path.exists():
                await run_blocking(_append, pending.path, path)
            else:
                await run_blocking(pending.commit)
    return path


def _append(source: Path, target: Path) -> None:
    """Add one file to the end of another, and undo that if it fails part of the way."""
    size = target.stat().st_size
    try:
        with source.open("rb") as reader, target.open("ab") as writer:
            shutil.copyfileobj(reader, writer)
            writer.flush()
            os.fsync(writer.fileno())
    except BaseException:
        os.truncate(target, size)
        raise
