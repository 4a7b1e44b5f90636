"""A lock file that keeps two runs from writing in one place.

The lock is SQLite's, which works on every system and ends with the process.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from clientsmith.diagnostics import InputError

FOLDER_LOCK = ".clientsmith.lock"
"""The name of the lock file in a generated folder."""


class LockedError(InputError):
    """Another run holds the lock."""


@contextmanager
def lock(path: Path, guarded: Path) -> Iterator[None]:
    """Hold the lock file at `path`, or raise LockedError, which names `guarded`."""
    busy = LockedError(f"Another run is writing {guarded}.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.is_symlink():
        raise InputError(f"{path} is a link, where a lock file belongs. Remove it.")
    if not path.exists():
        # Unlike SQLite's error, this one names a folder that cannot be written.
        path.touch()
    opened = _file_id(path)
    with closing(sqlite3.connect(path, timeout=0)) as connection:
        try:
            connection.execute("PRAGMA journal_mode = OFF")
            connection.execute("BEGIN EXCLUSIVE")
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname == "SQLITE_BUSY" or _file_id(path) != opened:
                raise busy from None
            raise InputError(f"{path} cannot be locked: {error}.") from None
        # The lock on a file that its last holder has removed would keep nobody out.
        if opened is None or _file_id(path) != opened:
            raise busy
        try:
            yield
        finally:
            _release(path, connection)


def remove_abandoned(path: Path) -> None:
    """Remove the lock file at `path`, if a killed run has left one."""
    if path.exists():
        with suppress(InputError, OSError), lock(path, path):
            pass


def _file_id(path: Path) -> int | None:
    try:
        return os.stat(path).st_ino
    except FileNotFoundError:
        return None


def _release(path: Path, connection: sqlite3.Connection) -> None:
    """Remove the file while it is locked, or it could be the next holder's."""
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        # Windows removes no open file, so there it cannot remove the next holder's.
        connection.close()
        with suppress(PermissionError):
            path.unlink(missing_ok=True)
