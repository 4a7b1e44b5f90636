"""The app of `django_app` under gunicorn on 127.0.0.1, and a way to change its rows."""

import secrets
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.live.servers import PAGE_SIZE, free_port, running

MAX_PAGE_SIZE = 25


class Django:
    """A running app. Its methods use plain HTTP, apart from the client under test."""

    def __init__(self, url, token, http):
        self.url, self.token, self._http = url, token, http
        self.spec_url = f"{url}/api/schema/"

    def add(self, rows):
        """Add notes, each with an `id`, a `title` and a `colour`."""
        self._send("POST", "bulk", rows)

    def update(self, note_id, **fields):
        """Change a note, which moves its `updated_at`, and return it."""
        return self._send("PATCH", note_id, fields).json()

    def delete(self, note_id):
        self._send("DELETE", note_id)

    def clear(self):
        self._send("DELETE", "bulk")

    def _send(self, method, name, body=None):
        url = f"{self.url}/api/notes/{name}/"
        return self._http.request(method, url, json=body).raise_for_status()


@contextmanager
def running_django():
    port, token = free_port(), secrets.token_hex(20)
    command = [sys.executable, "-m", "gunicorn", "--bind", f"127.0.0.1:{port}"]
    command += ["--pythonpath", Path(__file__).parent]
    # With --preload, the port opens only when the tables are there.
    command += ["--preload", "django_app:create_application()"]
    environment = {
        "NOTES_SECRET": secrets.token_hex(32),
        "NOTES_TOKEN": token,
        "NOTES_PAGE_SIZE": str(PAGE_SIZE),
        "NOTES_MAX_PAGE_SIZE": str(MAX_PAGE_SIZE),
    }
    headers = {"Authorization": f"Token {token}"}
    with (
        tempfile.TemporaryDirectory() as home,
        running(command, port, cwd=home, env=environment | {"HOME": home}),
        httpx.Client(headers=headers, trust_env=False) as http,
    ):
        yield Django(f"http://127.0.0.1:{port}", token, http)
