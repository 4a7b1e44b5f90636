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
# A login may wait minutes for a person, so the worker keeps extending this short lease.
LEASE_SECONDS = 10.0
# This takes the lock if asked to, and then sets its time to live if the caller owns it.
# A time of zero deletes it.
_SET_LEASE_SCRIPT = """
if ARGV[3] == 'take' then redis.call('SET', KEYS[1], ARGV[1], 'NX') end
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])
"""


class RedisTokenStore(TokenStore):
    """Keeps tokens, unencrypted, in Redis. One worker logs in or renews for them all.

        store = auth.RedisTokenStore("redis://host:6379/0")
        Client(auth=auth.OAuth2ClientCredentials(client_id, secret, store=store))

    While Redis cannot be reached, a call that needs it raises SharedStateError.

    Args:
        url: The server's URL, which starts with redis://, rediss:// or unix://.

    Raises:
        ConfigError: The URL is not valid, or the redis package is not installed.
    """

    def __init__(self, url: str) -> None:
        self._link = RedisLink(url, "RedisTokenStore: url")

    def load(self, key: str) -> Token | None:
        redis_key = f"clientsmith:token:{key}"
        if (content := self._link.run("GET", redis_key)) is None:
            return None
        # These errors quote the content, so they must not become the cause of ours.
        with suppress(ValueError, LookupError, TypeError):
            data = json.loads(content)
            if data["format"] > FORMAT:
                raise self._link.error(
                    f"{redis_key} was written by a newer Clientsmith"
                )
            return TypeAdapter(Token).validate_python(data["token"])
        raise self._link.error(f"{redis_key} is not a token; delete it")

    def save(self, key: str, token: Token) -> None:
        content = json.dumps({"format": FORMAT, "token": asdict(token)})
        self._link.run("SET", f"clientsmith:token:{key}", content)

    def try_lock(self, key: str) -> Callable[[], object] | None:
        redis_key, owner = f"clientsmith:lock:{key}", uuid.uuid4().hex
        released = threading.Event()

        def set_lease(seconds: float, action: str = "keep") -> object:
            arguments = owner, round(seconds * 1000), action
            return self._link.run("EVAL", _SET_LEASE_SCRIPT, 1, redis_key, *arguments)

        def extend_until_released() -> None:
            while not released.wait(LEASE_SECONDS / 5):
                with suppress(SharedStateError):
                    set_lease(LEASE_SECONDS)

        def unlock() -> None:
            released.set()
            # If Redis cannot be told, the lease runs out by itself.
            with suppress(SharedStateError):
                set_lease(0)

        if not set_lease(LEASE_SECONDS, "take"):
            return None
        # A caller that is cancelled may never receive `unlock`, and so never call it.
        weakref.finalize(unlock, released.set)
        threading.Thread(target=extend_until_released, daemon=True).start()
        return unlock
