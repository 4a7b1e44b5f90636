"""Large bodies pass through in pieces. CLIENTSMITH_TEST_MB sets their size."""

import os
import threading
import tracemalloc
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from clientsmith_runtime import Call

pytestmark = pytest.mark.slow

MEGABYTE = bytes(2**20)
COUNT = int(os.environ.get("CLIENTSMITH_TEST_MB", "48"))
SIZE = COUNT * len(MEGABYTE)


class Handler(BaseHTTPRequestHandler):
    """Unlike the recording server, it keeps nothing."""

    def do_PUT(self):
        left = int(self.headers["Content-Length"])
        while left and (chunk := self.rfile.read(min(left, len(MEGABYTE)))):
            left -= len(chunk)
        self.send_response_only(400 if left else 204)
        self.end_headers()

    def do_GET(self):
        self.send_response_only(200)
        self.send_header("Content-Length", str(SIZE))
        self.end_headers()
        for _ in range(COUNT):
            self.wfile.write(MEGABYTE)


@pytest.fixture
def url():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_memory_does_not_grow_with_the_body(url, mode, tmp_path):
    client, path, held = mode.client(base_url=url), tmp_path / "large", bytes(SIZE)
    tracemalloc.start()
    try:
        client.open_stream(Call.to("GET", "/")).save(path)
        assert path.stat().st_size == SIZE
        assert client.request("PUT", "/", body=path).ok
        assert client.request("PUT", "/", body=held).ok
        form = {"body": {"file": path}, "content_type": "multipart/form-data"}
        assert client.request("PUT", "/", **form).ok
        assert tracemalloc.get_traced_memory()[1] < 16 * len(MEGABYTE)
    finally:
        tracemalloc.stop()
        path.unlink(missing_ok=True)
