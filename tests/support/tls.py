"""Certificates, and servers on 127.0.0.1 that speak TLS and HTTP/2.

A folder that needs the fixtures imports them in its conftest.py, so that other tests run
without trustme and h2.
"""

import socketserver
import ssl
from contextlib import suppress

import h2.config
import h2.connection
import h2.events
import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import serialization as formats
from cryptography.hazmat.primitives.serialization import pkcs12

from clientsmith_runtime import Tls
from tests.support.calls import SECRET
from tests.support.server import Server

PEM, PKCS8 = formats.Encoding.PEM, formats.PrivateFormat.PKCS8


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
        self.peers = []

    def finish_request(self, request, address):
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


def locked(password):
    if password:
        return formats.BestAvailableEncryption(password.encode())
    return formats.NoEncryption()


def written(path, content):
    path.write_bytes(content)
    return path


def identity(folder, leaf, form, password=None):
    """The arguments of a Tls that shows `leaf`, from files in `form`."""
    key = formats.load_pem_private_key(leaf.private_key_pem.bytes(), None)
    chain = b"".join(pem.bytes() for pem in leaf.cert_chain_pems)
    key_pem = key.private_bytes(PEM, PKCS8, locked(password))
    own, *others = x509.load_pem_x509_certificates(chain)
    parts = b"client", key, own, others, locked(password)
    files = {
        "one PEM": {"certificate": key_pem + chain},
        "two PEMs": {"certificate": chain, "key": key_pem},
        "PKCS#12": {"certificate": pkcs12.serialize_key_and_certificates(*parts)},
    }[form]
    paths = {name: written(folder / name, content) for name, content in files.items()}
    return {**paths, "password": password}


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def trust_file(authority, tmp_path_factory):
    path = tmp_path_factory.mktemp("tls") / "authority.pem"
    authority.cert_pem.write_to_path(path)
    return path


@pytest.fixture
def trusting(trust_file):
    return Tls(trust=trust_file)


@pytest.fixture
def tls_server(authority):
    with TlsServer(server_context(authority.issue_cert("127.0.0.1"))) as running:
        yield running
