"""Tokens, and the places that keep them."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import KW_ONLY, asdict, dataclass, field
from pathlib import Path

from pydantic import TypeAdapter

from ..errors import AuthError, ConfigError

FORMAT = 1
_claims: dict[tuple[int, str], object] = {}


@dataclass(frozen=True)
class Token:
    """Times are seconds since 1970."""

    access_token: str = field(repr=False)
    refresh_token: str | None = field(default=None, repr=False)
    _: KW_ONLY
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

    def try_lock(self, key: str) -> Callable[[], object] | None:
        """Take the sole right to renew: a function that gives it back, or None if taken.

        This one holds within a process. A store that processes share needs its own.
        """
        place, claim = (id(self), key), object()
        is_ours = _claims.setdefault(place, claim) is claim
        return (lambda: _claims.pop(place)) if is_ours else None

    @property
    def _spans_machines(self) -> bool:
        """A store with a lock of its own is taken to be one that workers share."""
        return type(self).try_lock not in (TokenStore.try_lock, FileTokenStore.try_lock)


class FileTokenStore(TokenStore):
    """A file that only its owner can read, which processes may share."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # Found out later, this would cost a refresh token that was already spent.
        try:
            self._path = Path(path).expanduser().resolve()
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._path.parent).close()
            self._read()
        except (OSError, TypeError, AuthError) as error:
            raise ConfigError(f"FileTokenStore: {error}") from None

    def _read(self) -> dict[str, Token]:
        content = self._path.read_bytes().strip() if self._path.exists() else b""
        if not content:
            return {}
        # These errors quote the file, so they must not become the cause of ours.
        with contextlib.suppress(ValueError, LookupError, TypeError):
            data = json.loads(content)
            if data["format"] > FORMAT:
                raise AuthError(f"{self._path} was written by a newer Clientsmith")
            return TypeAdapter(dict[str, Token]).validate_python(data["tokens"])
        raise AuthError(f"{self._path} is not a token file; move it away")

    def load(self, key: str) -> Token | None:
        return self._read().get(key)

    def save(self, key: str, token: Token) -> None:
        tokens = {k: asdict(t) for k, t in (self._read() | {key: token}).items()}
        folder, name = os.path.split(self._path)
        handle, partial = tempfile.mkstemp(".partial", f"{name}.", folder)  # mode 600
        try:
            with open(handle, "w", encoding="utf-8") as file:
                json.dump({"format": FORMAT, "tokens": tokens}, file, indent=2)
                file.flush()
                os.fsync(handle)
            os.replace(partial, self._path)
        finally:
            Path(partial).unlink(missing_ok=True)

    def try_lock(self, key: str) -> Callable[[], object] | None:
        import sqlite3  # its lock works on every system, and ends with the process

        path = f"{self._path}.lock"
        with contextlib.ExitStack() as held:
            try:
                lock = sqlite3.connect(path, timeout=0, check_same_thread=False)
                held.callback(lock.close)
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.Error as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    return None
                raise AuthError(f"cannot lock {path}: {error}") from None
            return held.pop_all().close
