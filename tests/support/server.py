"""A real HTTP server on 127.0.0.1 that records requests and answers as told."""

import json
import sys
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl


@dataclass
class Seen:
    method: str
    target: str
    headers: Message
    body: bytes

    @property
    def path(self):
        return self.target.partition("?")[0]

    @property
    def pairs(self):
        return parse_qsl(self.target.partition("?")[2], keep_blank_values=True)

    @property
    def query(self):
        return dict(self.pairs)

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    """A list as a value repeats the header."""
    cut_after: int | None = None
    """Close the connection after this many bytes of the body."""


HANG_UP = Reply(0)


def reply(data=None, status=200, headers=None):
    """A JSON reply."""
    headers = {"Content-Type": "application/json", **(headers or {})}
    return Reply(status, json.dumps(data).encode(), headers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __getattr__(self, name):
        if name.startswith("do_"):
            return self.answer
        raise AttributeError(name)

    def content(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline() or b"0", 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def answer(self):
        target = self.requestline.split(" ")[1]
        seen = Seen(self.command, target, self.headers, self.content())
        answer = self.server.reply_to(seen)
        self.close_connection = answer is HANG_UP or answer.cut_after is not None
        if answer is HANG_UP:
            return
        self.send_response_only(answer.status)
        headers = {"Content-Length": str(len(answer.body)), **answer.headers}
        for name, value in headers.items():
            for each in value if isinstance(value, list) else [value]:
                self.send_header(name, each)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(answer.body[: answer.cut_after])


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.connections, self._closed = [], 0, []
        self._answers = [Reply(204)]
        self._lock = threading.Lock()

    def answer(self, *answers):
        """Each is a Reply or a function of the request. The last one repeats."""
        self._answers = list(answers)

    @property
    def last(self):
        return self.requests[-1]

    def reply_to(self, seen):
        with self._lock:
            self.requests.append(seen)
            answer = self._answers.pop(0) if self._answers[1:] else self._answers[0]
        return answer(seen) if callable(answer) else answer

    def process_request(self, request, address):
        self.connections += 1
        super().process_request(request, address)

    def close_request(self, request):
        self._closed.append(request)
        super().close_request(request)

    @property
    def open_connections(self):
        return self.connections - len(self._closed)

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # clients do hang up
            super().handle_error(request, address)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
