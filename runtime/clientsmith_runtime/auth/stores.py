"""Tokens, and the stores that keep them in memory or in a file."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Callable
from dataclasses import KW_ONLY, asdict, dataclass, field
from functools import partial
from pathlib import Path
from weakref import WeakSet, WeakValueDictionary

from pydantic import TypeAdapter

from ..base.files import PendingFile
from ..base.lazy import cached_property
from ..base.lock import state_lock
from ..errors import AuthError, ConfigError

FORMAT = 1
# These are kept outside the stores, whose subclasses need not call `__init__`.
# They are weak, so that a lock is free once Ctrl-C has made its holder drop it.
_lock_owners = WeakValueDictionary[tuple[int, str], Callable[[], object]]()
_file_locks = WeakSet[contextlib.ExitStack]()


def _forget_locks() -> None:
    """In a forked child, drop the locks of its parent's threads, which it lacks."""
    _lock_owners.clear()
    for file_lock in _file_locks:
        file_lock.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_locks)


@dataclass(frozen=True)
class Token:
    """What a login gives, and a `TokenStore` keeps. Its repr shows no secret.

    A store can write one as `dataclasses.asdict(token)`, and read it as `Token(**data)`.
    """

    access_token: str = field(repr=False)
    """The token that requests carry."""
    refresh_token: str | None = field(default=None, repr=False)
    """The token that gets the next one, if the server gave one."""
    _: KW_ONLY
    issued_at: float | None = None
    """When it arrived, in seconds since 1970."""
    expires_at: float | None = None
    """When it expires, in seconds since 1970. With None, it serves until refused."""
    secret: str | None = field(default=None, repr=False)
    """OAuth 1's token secret."""


class TokenStore:
    """Keeps tokens in memory. To keep them elsewhere, override `load` and `save`.

        class VaultStore(auth.TokenStore):
            def load(self, key):
                data = vault.get(key)
                return auth.Token(**data) if data else None

            def save(self, key, token):
                vault.put(key, dataclasses.asdict(token))

    A key stands for one login, so one store can serve several. The methods may block,
    since an `AsyncClient` runs them in a thread. Their OSError becomes an AuthError.
    """

    def __init__(self) -> None:
        self._tokens: dict[str, Token] = {}

    def load(self, key: str) -> Token | None:
        """Return the token of a login, or None if there is none."""
        return self._tokens.get(key)

    def save(self, key: str, token: Token) -> None:
        """Keep the token of a login, in place of any earlier one."""
        self._tokens[key] = token

    def try_lock(self, key: str) -> Callable[[], object] | None:
        """Take the sole right to renew a login's token, without waiting for it.

        This lock holds within one process. A store that processes share needs its own.

        Returns:
            A function that releases the lock, or None if the lock is taken.
        """
        lock_id = id(self), key
        unlock = partial(_lock_owners.pop, lock_id, None)
        with state_lock:
            owner = _lock_owners.setdefault(lock_id, unlock)
        return unlock if owner is unlock else None

    # Unlike a plain property, this one lets an instance assign to it.
    @cached_property
    def shared(self) -> bool:
        """Whether workers on every machine see the same tokens. A subclass may set it.

        If they do not, pickling a refresh token gives an UnsharedWarning. By default, a
        store counts as shared if it has a `try_lock` of its own.
        """
        return type(self).try_lock not in (TokenStore.try_lock, FileTokenStore.try_lock)


class FileTokenStore(TokenStore):
    """Keeps tokens, unencrypted, in a file that only its owner can read.

        store = auth.FileTokenStore("~/.petstore/tokens.json")
        Client(auth=auth.OAuth2AuthorizationCode(client_id, store=store))

    Processes may share the file. They take turns to renew, through a lock beside it.

    Args:
        path: The file. It and its folders are created if they are missing.

    Raises:
        ConfigError: The folder cannot be written, or the file is not a token file.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        # A problem that showed only at the first save would lose a rotated refresh token.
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
        text = json.dumps({"format": FORMAT, "tokens": tokens}, indent=2)
        with PendingFile(self._path, mode=0o600) as pending:
            pending.path.write_text(text, encoding="utf-8")
            pending.commit()

    def try_lock(self, key: str) -> Callable[[], object] | None:
        # SQLite's lock works on every system, and is released when the process ends.
        import sqlite3

        path = f"{self._path}.lock"
        # The state lock keeps a fork from copying SQLite in the middle of a step.
        with state_lock, contextlib.ExitStack() as cleanup:
            try:
                connection = sqlite3.connect(path, timeout=0, check_same_thread=False)
                cleanup.callback(connection.close)
                connection.execute("BEGIN EXCLUSIVE")
            except sqlite3.Error as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    return None
                raise AuthError(f"cannot lock {path}: {error}") from None
            _file_locks.add(file_lock := cleanup.pop_all())

        def unlock() -> None:
            with state_lock:
                file_lock.close()

        return unlock
