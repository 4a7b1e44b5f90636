"""A TCP relay on 127.0.0.1 that can damage what passes through it."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes between its clients and a test's server."""

    daemon_threads = True

    def __init__(self, server):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.url = f"https://127.0.0.1:{self.server_address[1]}"
        self._upstream, self._damaged_receiver = server.server_address, None

    def damage_next_bytes_to(self, receiver):
        """Flip the last byte of what next goes to the "client" or the "server"."""
        self._damaged_receiver = receiver

    def finish_request(self, client, address):
        with socket.create_connection(self._upstream) as server, suppress(OSError):
            receivers = {client: ("server", server), server: ("client", client)}
            while True:
                sender = select.select(receivers, [], [])[0][0]
                if not (data := bytearray(sender.recv(65536))):
                    return
                name, receiver = receivers[sender]
                if name == self._damaged_receiver:
                    self._damaged_receiver = None
                    data[-1] ^= 0xFF
                receiver.sendall(data)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
