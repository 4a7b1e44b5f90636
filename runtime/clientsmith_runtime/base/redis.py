"""Talking to Redis, where workers keep what they share."""

import re
from contextlib import suppress
from functools import cache
from typing import Any

from ..errors import ConfigError, SharedStateError
from .lazy import require
from .masking import masked_url, scrub

_TIMEOUT_SECONDS = 5
# An unescaped password would be read as the host or the database, and then be shown.
_URL = re.compile(
    r"(rediss?://([^/?#]*@)?[^/?#@\s]+(/\d*)?|unix://([^/?#]*@)?/[^?#@]+)(\?[^#@\s]*)?"
)


class RedisLink:
    """All links to one URL share their connections. Its methods block."""

    def __init__(self, url: str, setting: str) -> None:
        if not (isinstance(url, str) and _URL.fullmatch(url) and _client(url)):
            raise ConfigError(
                f"{setting} must be a URL such as redis://:password@host:6379/0, with any"
                " '/', '?' or '#' in the password percent-encoded, and only options that"
                " the redis package knows"
            )
        self._url = url

    def run(self, *command: str | float) -> Any:
        """The command must be safe to send twice."""
        client = _client(self._url)
        try:
            return client.execute_command(*command)
        except (require("redis", "Redis").RedisError, OSError) as error:
            password = client.connection_pool.connection_kwargs.get("password")
            problem = scrub(str(error), [password])
        raise self.failure(problem)  # out here, so that it has no context to show

    def failure(self, problem: str) -> SharedStateError:
        return SharedStateError(f"cannot use Redis at {self}: {problem}")

    def __str__(self) -> str:
        return masked_url(self._url.partition("?")[0])


@cache
def _client(url: str) -> Any:
    """None if the library refuses the URL. It connects at the first command."""
    redis = require("redis", "Sharing through Redis")
    with suppress(ValueError, TypeError, redis.RedisError):  # they may quote the URL
        client = redis.Redis.from_url(
            url,
            socket_timeout=_TIMEOUT_SECONDS,
            socket_connect_timeout=_TIMEOUT_SECONDS,
            retry_on_error=[
                redis.ConnectionError
            ],  # once, for one that died while idle
            max_connections=2**31,  # one for each thread that is asking
        )
        pool = client.connection_pool
        pool.connection_class(**pool.connection_kwargs)  # refuses an unknown option
        return client
    return None
