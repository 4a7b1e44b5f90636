"""Tokens in Redis, so that workers on any machine share one login."""

import json
import threading
import uuid
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from pydantic import TypeAdapter

from ..base.redis import RedisLink
from ..errors import SharedStateError
from .stores import Token, TokenStore

FORMAT = 1
# A login may wait minutes for a person, so its worker extends the lock while it lives.
LEASE_SECONDS = 10.0
# Takes the lock, or sets the time left on one's own. No time left deletes it.
_HOLD = """
if ARGV[3] == 'take' then redis.call('SET', KEYS[1], ARGV[1], 'NX') end
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
"""


class RedisTokenStore(TokenStore):
    """Keeps tokens, unencrypted, in the Redis at a URL such as redis://host:6379/0."""

    def __init__(self, url: str) -> None:
        self._link = RedisLink(url, "RedisTokenStore: url")

    def load(self, key: str) -> Token | None:
        place = f"clientsmith:token:{key}"
        if (content := self._link.run("GET", place)) is None:
            return None
        # These errors quote the content, so they must not become the cause of ours.
        with suppress(ValueError, LookupError, TypeError):
            data = json.loads(content)
            if data["format"] > FORMAT:
                raise self._link.error(f"{place} was written by a newer Clientsmith")
            return TypeAdapter(Token).validate_python(data["token"])
        raise self._link.error(f"{place} is not a token; delete it")

    def save(self, key: str, token: Token) -> None:
        content = json.dumps({"format": FORMAT, "token": asdict(token)})
        self._link.run("SET", f"clientsmith:token:{key}", content)

    def try_lock(self, key: str) -> Callable[[], object] | None:
        place, claim = f"clientsmith:lock:{key}", uuid.uuid4().hex
        is_over = threading.Event()

        def hold(seconds: float, action: str = "keep") -> object:
            arguments = claim, round(seconds * 1000), action
            return self._link.run("EVAL", _HOLD, 1, place, *arguments)

        def keep() -> None:
            while not is_over.wait(LEASE_SECONDS / 5):
                with suppress(SharedStateError):
                    hold(LEASE_SECONDS)

        def unlock() -> None:
            is_over.set()
            with suppress(SharedStateError):  # it runs out by itself
                hold(0)

        if not hold(LEASE_SECONDS, "take"):
            return None
        weakref.finalize(unlock, is_over.set)  # a cancelled caller may never get it
        threading.Thread(target=keep, daemon=True).start()
        return unlock
