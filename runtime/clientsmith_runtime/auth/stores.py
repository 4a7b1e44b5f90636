"""Tokens, and the places that keep them."""

from __future__ import annotations

import dataclasses
import json
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import AuthError, ConfigError

FORMAT = 1


@dataclass(frozen=True)
class Token:
    """Times are seconds since 1970."""

    access_token: str = field(repr=False)
    refresh_token: str | None = field(default=None, repr=False)
    issued_at: float | None = None
    expires_at: float | None = None
    secret: str | None = field(default=None, repr=False)
    """OAuth 1's token secret."""

    def _is_fresh(self, now: float) -> bool:
        if self.expires_at is None:
            return bool(self.access_token)
        lifetime = self.expires_at - (self.issued_at or 0)
        return bool(self.access_token) and now < self.expires_at - min(30, lifetime / 4)


class TokenStore:
    """Keeps tokens in memory. A subclass may keep them anywhere.

    A key stands for one login, so one store can serve several.
    """

    def __init__(self) -> None:
        self._tokens: dict[str, Token] = {}

    def load(self, key: str) -> Token | None:
        return self._tokens.get(key)

    def save(self, key: str, token: Token) -> None:
        self._tokens[key] = token

    def try_lock(self, key: str) -> Any:
        """Take the sole right to renew, among processes: a handle, or None if taken."""
        return True

    def unlock(self, key: str, handle: Any) -> None:
        """Give back what `try_lock` gave."""


class FileTokenStore(TokenStore):
    """A file that only its owner can read, which processes may share."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path).expanduser().resolve()
        # Found out later, this would cost a refresh token that was already spent.
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._path.parent).close()
            self._read()
        except (OSError, AuthError) as error:
            raise ConfigError(f"FileTokenStore: {error}") from None

    def _read(self) -> dict[str, Token]:
        try:
            content = self._path.read_bytes()
            data: Any = (
                json.loads(content) if content else {"format": FORMAT, "tokens": {}}
            )
            if data["format"] > FORMAT:
                raise AuthError(f"{self._path} was written by a newer Clientsmith")
            return {key: Token(**token) for key, token in data["tokens"].items()}
        except FileNotFoundError:
            return {}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise AuthError(f"{self._path} is not a token file; move it away") from None

    def load(self, key: str) -> Token | None:
        return self._read().get(key)

    def save(self, key: str, token: Token) -> None:
        tokens = {
            k: dataclasses.asdict(t) for k, t in (self._read() | {key: token}).items()
        }
        handle, partial = tempfile.mkstemp(dir=self._path.parent)  # mode 600
        try:
            with open(handle, "w", encoding="utf-8") as file:
                json.dump({"format": FORMAT, "tokens": tokens}, file, indent=2)
                file.flush()
                os.fsync(handle)
            os.replace(partial, self._path)
        finally:
            Path(partial).unlink(missing_ok=True)

    def try_lock(self, key: str) -> Any:
        import sqlite3  # its lock works on every system, and ends with the process

        lock = sqlite3.connect(f"{self._path}.lock", timeout=0, check_same_thread=False)
        try:
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            lock.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            return None
        return lock

    def unlock(self, key: str, handle: Any) -> None:
        handle.close()
