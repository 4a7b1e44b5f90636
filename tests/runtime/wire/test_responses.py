import gzip
import math
import pickle
import sys
import zlib

import brotlicffi
import pytest

from clientsmith_runtime import DecodeError, NetworkError, ReplyTooLargeError, Retry
from tests.support.server import Reply, reply

SPEC = """
paths:
  /note:
    get:
      operationId: note
      tags: [t]
      responses:
        '200':
          description: ''
          headers:
            X-Count: {required: true, schema: {type: integer}}
            X-Ids: {schema: {type: array, items: {type: integer}}}
            X-More: {schema: {type: boolean}}
            X-Left: {schema: {anyOf: [{type: integer}, {type: 'null'}]}}
            X-Pages: {schema: {type: [array, 'null'], items: {$ref: '#/components/schemas/Page'}}}
            Set-Cookie: {schema: {type: array, items: {type: string}}}
          content:
            application/xml: &note {schema: {$ref: '#/components/schemas/Note'}}
            application/json: *note
            application/x-www-form-urlencoded: *note
            text/csv: {schema: {type: string}}
            application/pdf: {schema: {type: string, format: binary}}
  /name:
    get:
      operationId: name
      tags: [t]
      responses:
        '200': {description: '', content: {application/json: {schema: {type: string}}}}
components:
  schemas:
    Page: {type: integer}
    Note:
      type: object
      properties:
        text: {type: string}
        n: {type: number}
"""
JSON = "application/json"
BODY = b'{"text": "%s"}' % (b"long " * 99)


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def client(package, server, mode):
    return mode.client(package, base_url=server.url, retry=None, validation="strict")


def labelled(content_type, body):
    return Reply(200, body, {"Content-Type": content_type})


def encoded(coding, body):
    return Reply(200, body, {"Content-Type": JSON, "Content-Encoding": coding})


def test_json_is_asked_for_unless_accept_says_otherwise(client, server):
    server.answer(
        labelled("text/csv", b"a,b\r\n"), labelled("application/pdf", b"\xff")
    )
    assert client.with_options(accept="text/csv").t.note() == "a,b\r\n"
    assert client.t.note() == b"\xff"
    assert [seen.headers["Accept"] for seen in server.requests] == ["text/csv", JSON]


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        (JSON, '{"text": "é", "n": 1}'.encode("utf-8-sig")),
        (f"{JSON}; charset=UTF-8", '{"text": "é", "n": 1}'.encode("utf-8-sig")),
        (f'{JSON}; charset="ISO-8859-1"', b'{"text": "\xe9", "n": 1}'),
        (JSON, '{"text": "é", "n": 1}'.encode("utf-16")),
        (f"{JSON}; charset=ISO-8859-1", '{"text": "é", "n": 1}'.encode()),
        (f"{JSON}; charset=binary", '{"text": "é", "n": 1}'.encode()),
        (f"{JSON}; charset=utf-16", '{"text": "é", "n": 1}'.encode()),
        ("text/plain; charset=ISO-8859-1", '{"text": "é", "n": 1}'.encode()),
        ("application/problem+json", '{"text": "é", "n": 1}'.encode()),
        ("", '{"text": "é", "n": 1}'.encode()),
        (JSON, '{"text": "first", "text": "é", "n": 1}'.encode()),
        ("application/x-www-form-urlencoded", b"text=%C3%A9&n=1"),
        ("text/xml; charset=latin-1", b"<a><text>\xe9</text><n>1</n></a>"),
        (
            "application/xml",
            b'<?xml version="1.0" encoding="latin-1"?><a n="1"><text>\xe9</text></a>',
        ),
    ],
)
def test_every_spelling_gives_the_same_model(client, server, content_type, body):
    server.answer(labelled(content_type, body))
    assert client.t.note().to_dict() == {"text": "é", "n": 1}


def test_the_charset_option_serves_responses_that_declare_none(client, server):
    server.answer(
        labelled("text/csv", b"\x80"), labelled("text/csv; charset=utf-8", "€".encode())
    )
    windows = client.with_options(charset="cp1252")
    assert [windows.t.note(), windows.t.note()] == ["€", "€"]


def test_odd_numbers_and_strings_are_kept(client, server):
    server.answer(
        labelled(JSON, b'{"n": NaN}'),
        labelled(JSON, b'{"n": %d, "text": "\\ud800", "\\udfff": 1}' % 10**40),
    )
    assert math.isnan(client.t.note().n)
    assert client.t.note().to_dict() == {"n": 10**40, "text": "\ud800", "\udfff": 1}


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        (JSON, b'{"text": "\xe9"}'),
        (JSON, b'{"text": "a"'),
        (JSON, b'{"n": ' + b"1" * 5000 + b"}"),
        (JSON, b"[" * 100_000),
        (f"{JSON}; charset=nope", b'{"text": "\xe9"}'),
        ("text/csv; charset=nope", b"a"),
        ("text/csv", b"a\xff"),
        ("application/x-www-form-urlencoded", b"text=%FF"),
        ("application/xml", b"<a><text>a</text>"),
        ("text/html", b"<html><title>Log in</title></html>"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_an_undecodable_body_is_an_error(client, server, content_type, body):
    server.answer(labelled(content_type, body))
    with pytest.raises(DecodeError, match="body cannot be read") as raised:
        client.t.note()
    assert raised.value.response.content == body


def test_a_json_string_with_or_without_its_quotes(client, server):
    for kind in (JSON, "text/plain"):
        for body in (b'"abc"', b"abc"):
            server.answer(labelled(kind, body))
            assert client.t.name() == "abc"
    server.answer(labelled("text/plain", b"007"), labelled("text/plain", b"7"))
    assert [client.t.name(), client.t.name()] == ["007", "7"]
    server.answer(labelled("text/html", b"<html>Log in</html>"))
    with pytest.raises(DecodeError):
        client.t.name()


def test_compressed_bodies(client, server):
    for answer in (
        encoded("gzip", gzip.compress(BODY)),
        encoded("GZIP", gzip.compress(BODY[:9]) + gzip.compress(BODY[9:])),
        encoded("deflate", zlib.compress(BODY)),
        encoded("deflate", zlib.compress(BODY, wbits=-15)),
        encoded("deflate, gzip", gzip.compress(zlib.compress(BODY))),
        encoded("gzip", gzip.compress(BODY) + b"\0\0\r\n"),
        encoded("br", brotlicffi.compress(BODY)),
        encoded("aws-chunked", BODY),
        encoded("gzip, UTF-8", gzip.compress(BODY)),
    ):
        server.answer(answer)
        assert client.t.note.raw().content == BODY


def test_a_broken_transfer_is_an_error_even_if_what_came_would_parse(client, server):
    packed = gzip.compress(b"{}")
    chunked = {"Transfer-Encoding": "chunked", "Content-Length": []}
    for answer in (
        Reply(200, b"{}  ", cut_after=2),
        Reply(200, b"2\r\n{}\r\n0\r\n\r\n", chunked, cut_after=7),
        encoded("gzip", packed[:-4]),
        encoded("gzip", packed[:-8] + bytes(8)),
        encoded("gzip", b"{}"),
        encoded("br", b"{}"),
    ):
        server.answer(answer)
        with pytest.raises(NetworkError, match="transfer error"):
            client.t.note()


@pytest.mark.parametrize(
    ("answer", "problem", "requests"),
    [
        (encoded("gzip", BODY), "corrupt", 1),
        (encoded("gzip", gzip.compress(BODY) + b"more"), "corrupt", 1),
        (encoded("deflate", zlib.compress(BODY) + b"junk"), "corrupt", 1),
        (encoded("gzip," * 6, BODY), "compressed 6 times", 1),
        (encoded("zstd", BODY), "pip install zstandard", 1),
        (encoded("gzip", gzip.compress(BODY)[:-4]), "cut short", 2),
        (encoded("br", brotlicffi.compress(BODY)[:-4]), "cut short", 2),
    ],
)
def test_only_a_body_that_may_decode_next_time_is_retried(
    client, server, clock, monkeypatch, answer, problem, requests
):
    monkeypatch.setitem(sys.modules, "zstandard", None)
    server.answer(answer)
    with pytest.raises(NetworkError, match=problem):
        client.with_options(retry=Retry(retries=1)).t.note()
    assert len(server.requests) == requests


def test_the_text_of_json_ignores_a_wrong_charset(client, server):
    server.answer(labelled(f"{JSON}; charset=latin-1", '["é"]'.encode()))
    response = client.request("GET", "/")
    assert (response.text, response.json()) == ('["é"]', ["é"])


def test_the_size_limit_counts_decompressed_bytes(client, server):
    server.answer(encoded("gzip", gzip.compress(BODY)))
    assert client.with_options(max_reply_size=len(BODY)).t.note().text
    with pytest.raises(ReplyTooLargeError, match="max_reply_size"):
        client.with_options(max_reply_size=len(BODY) - 1).t.note()


def test_cookies_and_typed_headers(client, server):
    cookies = ["a=1=; Expires=Wed, 01 Jan 2031 00:00:00 GMT", "b=s%3A2; HttpOnly"]
    headers = {"x-count": "3", "X-Ids": ["1, 2", "3"], "X-More": "true"}
    server.answer(reply({}, headers=headers | {"Set-Cookie": cookies}))
    response = client.t.note.raw()
    typed = response.typed_headers
    assert (typed.x_count, typed.x_ids, typed.x_more) == (3, [1, 2, 3], True)
    assert response.cookies == {"a": "1=", "b": "s%3A2"}
    client.t.note()
    assert "Cookie" not in server.last.headers


def test_responses_pickle_even_without_their_declared_headers(client, server):
    server.answer(reply({"n": 1}), reply({"why": "gone"}, 404))
    assert pickle.loads(pickle.dumps(client.t.note.raw())).data.n == 1
    failure = pickle.loads(pickle.dumps(client.t.note.raw()))
    assert (failure.error, failure.typed_headers.x_count) == ({"why": "gone"}, None)


@pytest.mark.parametrize(
    ("declared", "schema", "body", "expected"),
    [
        ("*/*", {"type": "string", "format": "byte"}, b"%PDF\xff", b"%PDF\xff"),
        ("application/x-protobuf", {"type": "object"}, b"\x08\x01", b"\x08\x01"),
        ("application/x-yaml", {"type": "object"}, b"a: 1", "a: 1"),
    ],
)
def test_what_is_not_json_comes_as_it_is(
    generate, server, declared, schema, body, expected
):
    responses = {"200": {"description": "", "content": {declared: {"schema": schema}}}}
    package = generate(
        {"paths": {"/file": {"get": {"operationId": "fetch", "responses": responses}}}}
    )
    server.answer(labelled(declared.replace("*/*", "application/pdf"), body))
    with package.Client(base_url=server.url, validation="strict") as client:
        assert client.file.fetch() == expected


def test_nullable_headers_and_lists_in_headers(client, server):
    cookies = ["a=1; Expires=Wed, 21 Oct 2026 07:28:00 GMT", "b=2"]
    headers = {"X-Count": "1", "X-Ids": "", "X-Left": "3", "X-Pages": "4, 5"}
    server.answer(reply({}, headers=headers | {"Set-Cookie": cookies}))
    found = client.t.note.raw().typed_headers
    assert (found.x_ids, found.x_left, found.x_pages) == ([], 3, [4, 5])
    assert found.set_cookie == cookies
