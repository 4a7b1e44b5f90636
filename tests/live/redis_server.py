"""A Redis of our own on 127.0.0.1, with a password and nothing on disk."""

import tempfile
from contextlib import ExitStack

import redis

from tests.live.servers import free_port, program, running

PASSWORD = "hunter2/@"


class RedisServer:
    def __init__(self):
        self.port, self._running = free_port(), ExitStack()
        self.url = f"redis://:hunter2%2F%40@127.0.0.1:{self.port}/0"

    def __enter__(self):
        command = [program("redis-server"), "--bind", "127.0.0.1", "--save", ""]
        command += ["--port", str(self.port), "--requirepass", PASSWORD]
        folder = self._running.enter_context(tempfile.TemporaryDirectory())
        self._running.enter_context(running(command, self.port, cwd=folder))
        self.admin = self._running.enter_context(redis.Redis.from_url(self.url))
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        self._running.close()

    def start_empty(self):
        self.stop()
        self.__enter__()
