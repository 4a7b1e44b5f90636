"""A Kinto of our own on 127.0.0.1 with nothing on disk, and a way to change its rows."""

import secrets
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import httpx

from tests.live.servers import PAGE_SIZE, free_port, running

SETTINGS = """\
[server:main]
use = egg:waitress#main
listen = 127.0.0.1:{port}

[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory
kinto.permission_backend = kinto.core.permission.memory
kinto.userid_hmac_secret = {secret}
kinto.paginate_by = {page_size}
kinto.batch_max_requests = 1000
multiauth.policies = basicauth
"""


class Kinto:
    """A running Kinto. Its methods use plain HTTP, apart from the client under test."""

    def __init__(self, url, user, password, http):
        self.url, self.user, self.password, self._http = url, user, password, http
        self.spec_url = f"{url}/v1/__api__"

    def create_collection(self):
        """Return an empty collection in a new bucket."""
        bucket = self.send("POST", "/buckets")["data"]["id"]
        self.send("PUT", f"/buckets/{bucket}/collections/notes")
        return Collection(self, bucket, "notes")

    def send(self, method, path, body=None):
        response = self._http.request(method, f"{self.url}/v1{path}", json=body)
        return response.raise_for_status().json()


class Collection:
    def __init__(self, kinto, bucket, name):
        self._kinto, self.bucket, self.name = kinto, bucket, name
        self.path = f"/buckets/{bucket}/collections/{name}/records"

    def add(self, rows):
        """Add records, and return them. Each has a later `last_modified` than the last."""
        if not rows:
            return []
        batch = {
            "defaults": {"method": "POST", "path": self.path},
            "requests": [{"body": {"data": row}} for row in rows],
        }
        responses = self._kinto.send("POST", "/batch", batch)["responses"]
        assert {response["status"] for response in responses} == {201}, responses
        return [response["body"]["data"] for response in responses]

    def update(self, record_id, **fields):
        """Change a record, which moves its `last_modified`, and return it."""
        path = f"{self.path}/{record_id}"
        return self._kinto.send("PATCH", path, {"data": fields})["data"]

    def delete(self, record_id):
        """Delete a record, and return the tombstone that a list with `_since` shows."""
        return self._kinto.send("DELETE", f"{self.path}/{record_id}")["data"]


@contextmanager
def running_kinto():
    port, user, password = free_port(), "tester", secrets.token_hex(12)
    text = SETTINGS.format(port=port, secret=secrets.token_hex(32), page_size=PAGE_SIZE)
    command = [sys.executable, "-m", "pyramid.scripts.pserve", "kinto.ini"]
    with tempfile.TemporaryDirectory() as home:
        Path(home, "kinto.ini").write_text(text, encoding="utf-8")
        with (
            running(command, port, cwd=home, env={"HOME": home}),
            httpx.Client(auth=(user, password), trust_env=False) as http,
        ):
            yield Kinto(f"http://127.0.0.1:{port}", user, password, http)
