import logging
import os
import socket

import pytest
import trustme

from clientsmith_runtime import Tls
from tests.runtime.connection.support import TlsServer, server_context

SPEC = """
paths:
  /pets/{id}:
    get:
      operationId: getPet
      tags: [pets]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
        - {name: X-Tenant, in: header, schema: {type: string}}
        - {name: visit, in: cookie, schema: {type: string}}
      responses:
        200:
          description: ok
          content: {application/json: {schema: {$ref: "#/components/schemas/Pet"}}}
        404:
          description: none
          content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
  /orders:
    post:
      operationId: createOrder
      tags: [orders]
      parameters: [{name: X-Shop-Idempotency-Key, in: header, schema: {type: string}}]
      responses: {204: {description: ok}}
components:
  schemas:
    Pet: {type: object, properties: {name: {type: string}}}
    Problem: {type: object, properties: {reason: {type: string}}}
"""


@pytest.fixture(scope="session")
def shop(generate):
    return generate(SPEC)


@pytest.fixture(autouse=True)
def plain_surroundings(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    yield
    logging.getLogger("clientsmith").setLevel(logging.NOTSET)  # debug=True sets it


@pytest.fixture(params=["constructor", "with_options"])
def connect(request, mode, server, shop):
    """Makes a client of `server`, with its options given in each of the two ways."""

    def connect(**options):
        if request.param == "constructor":
            return mode.client(shop, **{"base_url": server.url, **options})
        return mode.client(shop, base_url=server.url).with_options(**options)

    return connect


@pytest.fixture
def refusing():
    """The address of a port of ours that refuses connections."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{bound.getsockname()[1]}"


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
