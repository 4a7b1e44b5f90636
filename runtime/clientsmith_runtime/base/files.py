"""Replacing a file in one step, so that a failure leaves the old content whole."""

import os
from pathlib import Path
from typing import Self


class PendingFile:
    """A temporary file at `path`, beside `target`, that can take the target's place.

    Use it in a `with` block, which deletes the file unless it was committed. `mode`
    holds the permissions that it is created with, before the umask.
    """

    def __init__(self, target: Path, mode: int = 0o666) -> None:
        self.target = target
        self.path = target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.part")
        self._mode = mode

    def __enter__(self) -> Self:
        self.path.touch(self._mode, exist_ok=False)
        return self

    def __exit__(self, *_: object) -> None:
        self.path.unlink(missing_ok=True)

    def commit(self) -> None:
        """Flush the content to disk, and then give it the target's name."""
        # Windows flushes only a file that is open for writing.
        access = os.O_WRONLY if os.access(self.path, os.W_OK) else os.O_RDONLY
        descriptor = os.open(self.path, access)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
        os.replace(self.path, self.target)
