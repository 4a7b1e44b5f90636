"""A file where the spec describes none."""

import pytest

from clientsmith_runtime import DecodeError
from tests.support.server import Reply

SPEC = """
paths:
  /silent:
    get: {operationId: silent, tags: [t], responses: {'200': {description: ''}}}
  /vague:
    get:
      operationId: vague
      tags: [t]
      responses: {'200': {description: '', content: {application/json: {schema: {}}}}}
  /invoice:
    get:
      operationId: invoice
      tags: [t]
      responses:
        '200':
          description: ''
          content:
            application/json: {schema: {type: object, properties: {id: {type: integer}}}}
"""
PDF, PAGE = b"%PDF-1.7\xff", b"<html>Log in</html>"
RAW = "application/vnd.acme.raw"


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def fetch(package, server, mode):
    def fetch(name, accept, label, body):
        server.answer(Reply(200, body, {"Content-Type": label}))
        options = {"base_url": server.url, "validation": "strict", "accept": accept}
        return getattr(mode.client(package, **options).t, name)()

    return fetch


@pytest.mark.parametrize("name", ["silent", "vague"])
@pytest.mark.parametrize("label", ["application/pdf", "text/plain", ""])
def test_a_file_where_the_spec_says_nothing_is_bytes(fetch, name, label):
    assert fetch(name, None, label, PDF) == PDF


@pytest.mark.parametrize(
    ("accept", "label", "body", "expected"),
    [
        ("application/pdf", "application/pdf", PDF, PDF),
        ("application/pdf", "application/octet-stream", PDF, PDF),
        ("application/pdf, application/json", "application/pdf", PDF, PDF),
        ("image/*", "image/png", PDF, PDF),
        ("application/octet-stream", "text/plain", b'{"id": 1}', b'{"id": 1}'),
        (RAW, "text/plain", b"Read me", b"Read me"),
        (RAW, RAW, b"1.10\n", b"1.10\n"),
        (RAW, RAW, b'{"version": 1.10}', b'{"version": 1.10}'),
        (RAW, "text/plain", b"[1, 2]", b"[1, 2]"),
        ("application/octet-stream", "application/xml", b"<pom/>", b"<pom/>"),
        ("text/csv", "text/csv", b"12", "12"),
        ("text/csv", "application/octet-stream", b"a,b", b"a,b"),
        ("text/html", "text/html", PAGE, PAGE.decode()),
    ],
)
def test_a_file_that_was_asked_for_comes_as_it_is(fetch, accept, label, body, expected):
    assert fetch("invoice", accept, label, body) == expected


@pytest.mark.parametrize(
    ("accept", "label"),
    [(None, "application/octet-stream"), (RAW, RAW), ("text/csv", "application/json")],
)
def test_the_declared_json_is_still_typed(fetch, accept, label):
    assert fetch("invoice", accept, label, b'{"id": 1}').id == 1


@pytest.mark.parametrize(
    ("name", "accept", "label", "body"),
    [
        ("invoice", None, "application/pdf", PDF),
        ("invoice", "application/pdf", "text/html", PAGE),
        ("vague", None, "text/html", PAGE),
        ("vague", None, "text/plain", b'{"id": '),
    ],
)
def test_a_login_page_or_cut_json_is_no_file(fetch, name, accept, label, body):
    with pytest.raises(DecodeError):
        fetch(name, accept, label, body)


def test_a_failure_is_read_as_data_though_a_file_was_asked_for(package, server):
    server.answer(Reply(404, b"<e><code>Gone</code></e>", {"Content-Type": "text/xml"}))
    with package.Client(base_url=server.url, accept="application/pdf") as client:
        assert client.t.invoice.raw().error == {"code": "Gone"}
