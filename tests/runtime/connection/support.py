"""Servers and helpers for the tests of connections. All listen on 127.0.0.1."""

import asyncio
import socketserver
import ssl
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import h2.config
import h2.connection
import h2.events

from clientsmith_runtime import AsyncClient, Call, Client
from tests.support.server import Server

SECRET = "s3cr3t-Value"


def get(client, url="/"):
    """A plain call, which raises on a failure."""
    return client.execute(Call.to("GET", url))


def post(client, body=b"x", **parts):
    return client.execute(Call.to("POST", "/", body=body, **parts))


def at_once(mode, count, *options):
    """The replies to `count` calls in threads or tasks, over a client per `options`."""
    if not mode.is_async:
        clients = [Client(**each) for each in options]
        with ThreadPoolExecutor(count) as threads:
            calls = [
                threads.submit(clients[n % len(clients)].request, "GET", f"/{n}")
                for n in range(count)
            ]
        for client in clients:
            client.close()
        return [call.result() for call in calls]

    async def tasks():
        clients = [AsyncClient(**each) for each in options]
        replies = await asyncio.gather(
            *(clients[n % len(clients)].request("GET", f"/{n}") for n in range(count))
        )
        for client in clients:
            await client.close()
        return replies

    return mode.blocking(tasks())


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def whole_story(error):
    """All that an error and those behind it say, shown in a traceback or not."""
    if error is None:
        return ""
    behind = whole_story(error.__cause__) + whole_story(error.__context__)
    return f"{error} {error!r} {behind}"


def server_context(certificate, client_authority=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    certificate.configure_cert(context)
    if client_authority:
        client_authority.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


class TlsServer(Server):
    def __init__(self, context):
        super().__init__()
        self.context, self.url = context, self.url.replace("http", "https")
        self.connections, self.peers = 0, []

    def finish_request(self, request, address):
        self.connections += 1
        secure = self.context.wrap_socket(
            request, server_side=True, do_handshake_on_connect=False
        )
        with secure, suppress(OSError):
            try:
                secure.do_handshake()
            except ssl.SSLError:
                # Closing on unread data would reset the connection and lose the alert.
                while super(ssl.SSLSocket, secure).recv(4096):
                    pass
                return
            self.peers.append(secure.getpeercert())
            self.RequestHandlerClass(secure, address, self)


class _Http2Handler(socketserver.BaseRequestHandler):
    """Answers with the path, and with a secret in a header and in a trailer."""

    def handle(self):
        config = h2.config.H2Configuration(client_side=False, header_encoding="utf-8")
        peer = h2.connection.H2Connection(config)
        peer.initiate_connection()
        while data := self.request.recv(65536):
            for event in peer.receive_data(data):
                if isinstance(event, h2.events.RequestReceived):
                    headers, stream = dict(event.headers), event.stream_id
                    self.server.requests.append(headers)
                    cookie = ("set-cookie", f"session={SECRET}")
                    peer.send_headers(stream, [(":status", "200"), cookie])
                    peer.send_data(stream, headers[":path"].encode())
                    peer.send_headers(stream, [("x-next", SECRET)], end_stream=True)
            self.request.sendall(peer.data_to_send())


class Http2Server(TlsServer):
    def __init__(self, context):
        context.set_alpn_protocols(["h2"])
        super().__init__(context)
        self.RequestHandlerClass = _Http2Handler


@contextmanager
def running_proxy(folder, login):
    """proxy.py. Gives its host and port."""
    port = folder / "port"
    options = "--hostname 127.0.0.1 --port 0 --num-workers 1 --num-acceptors 1"
    command = [sys.executable, "-m", "proxy", *options.split(), "--log-level", "e"]
    process = subprocess.Popen(
        [*command, "--port-file", port, "--basic-auth", login],
        cwd=folder,
        env={"HOME": str(folder)},
    )
    try:
        wait_until(lambda: port.exists() and port.read_text().strip())
        yield f"127.0.0.1:{port.read_text().strip()}"
    finally:
        process.terminate()
        process.wait()
