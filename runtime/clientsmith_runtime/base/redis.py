"""Talking to Redis, where workers keep what they share."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from ..errors import ConfigError, SharedStateError
from .lazy import require
from .masking import mask_url, scrub
from .urls import without_query

_TIMEOUT_SECONDS = 5
# An unescaped password would be read as the host or the database, and then be shown.
_URL = re.compile(
    r"(rediss?://([^/?#]*@)?[^/?#@\s]+(/\d*)?|unix://([^/?#]*@)?/[^?#@]+)(\?[^#@\s]*)?"
)


class RedisLink:
    """A Redis server. All links to one URL share their connections."""

    def __init__(self, url: str, setting: str) -> None:
        if not (isinstance(url, str) and _URL.fullmatch(url) and _client_for(url)):
            raise ConfigError(
                f"{setting} must be a URL such as redis://:password@host:6379/0, with any"
                " '/', '?' or '#' in the password percent-encoded, and only options that"
                " the redis package knows"
            )
        self._url = url

    def run(self, *command: str | float) -> Any:
        """Send a command and block for its result. It must be safe to send twice."""
        client = _client_for(self._url)
        try:
            return client.execute_command(*command)
        except (require("redis", "Redis").RedisError, OSError) as error:
            password = client.connection_pool.connection_kwargs.get("password")
            problem = scrub(str(error), [password])
        # This is outside the handler, so that the unmasked error is not its `__context__`.
        raise self.error(problem)

    def error(self, problem: str) -> SharedStateError:
        """Return an error that names this server."""
        return SharedStateError(f"cannot use Redis at {self}: {problem}")

    def __str__(self) -> str:
        return mask_url(without_query(self._url))


@cache
def _client_for(url: str) -> Any:
    """Return a client that connects at its first command, or None for a bad URL."""
    redis = require("redis", "Sharing through Redis")
    # The library's errors may quote the URL with its password.
    with suppress(ValueError, TypeError, redis.RedisError):
        client = redis.Redis.from_url(
            url,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
            # One retry replaces a connection that died while it was idle.
            retry_on_error=[redis.ConnectionError],
            # Each thread that is waiting for Redis needs a connection of its own.
            max_connections=2**31,
        )
        # Building a connection refuses an unknown option now, and not at the first use.
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)
        return client
    return None
