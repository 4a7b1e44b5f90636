import base64

import pytest

from clientsmith_runtime import DecodeError, File
from tests.support.httpbin import running_httpbin

SPEC = """
paths:
  /anything/blob:
    put:
      operationId: blob
      tags: [t]
      requestBody: {content: {application/octet-stream: {schema: &file {type: string, format: binary}}}}
      responses: &echo {'200': {description: '', content: {application/json: {schema: {}}}}}
  /anything/parts:
    post:
      operationId: parts
      tags: [t]
      requestBody:
        content:
          multipart/form-data:
            schema: {type: object, properties: {file: *file, note: {type: string}, meta: {type: object}}}
      responses: *echo
  /cookies:
    get:
      operationId: cookies
      tags: [t]
      parameters: [{name: session, in: cookie, schema: {type: string}}]
      responses: *echo
  /range/{size}:
    get:
      operationId: letters
      tags: [t]
      parameters: [{name: size, in: path, required: true, schema: {type: integer}}]
      responses: {'200': {description: '', content: {application/octet-stream: {schema: *file}}}}
  /stream/{count}:
    get:
      operationId: lines
      tags: [t]
      parameters: [{name: count, in: path, required: true, schema: {type: integer}}]
      responses:
        '200':
          description: ''
          content:
            application/x-ndjson: {schema: {type: object, properties: {id: {type: integer}}}}
  /xml:
    get:
      operationId: slideshow
      tags: [t]
      responses:
        '200':
          description: ''
          content:
            application/xml:
              schema:
                type: object
                properties:
                  author: {type: string, xml: {attribute: true}}
                  slide: {type: array, items: {type: object, properties: {title: {type: string}}}}
"""
DATA = bytes(range(256)) * 2100


@pytest.fixture(scope="module")
def httpbin():
    with running_httpbin() as url:
        yield url


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def client(package, httpbin, mode):
    return mode.client(package, base_url=httpbin, validation="strict")


def decoded(echo):
    return base64.b64decode(echo.partition("base64,")[2])


def test_uploads_with_a_length_or_chunked(client, tmp_path):
    path = tmp_path / "data"
    path.write_bytes(DATA)
    with path.open("rb") as opened:
        for source in (DATA, path, opened):
            echo = client.t.blob(body=source)
            assert decoded(echo["data"]) == DATA
            assert echo["headers"]["Content-Length"] == str(len(DATA))
    echo = client.t.blob(body=iter([DATA[:9], DATA[9:]]))
    assert decoded(echo["data"]) == DATA
    assert echo["headers"]["Transfer-Encoding"] == "chunked"


def test_multipart(client):
    file = File(iter([DATA]), name='é "1".png')
    echo = client.t.parts(body={"file": file, "note": "é\r\n--", "meta": {"a": 1}})
    assert echo["files"]["file"].startswith("data:image/png;")
    assert decoded(echo["files"]["file"]) == DATA
    assert echo["form"] == {"note": "é\r\n--", "meta": '{"a":1}'}


def test_a_download_and_the_rest_of_one(client, tmp_path):
    letters, path = (b"abcdefghijklmnopqrstuvwxyz" * 4000)[:100_000], tmp_path / "f"
    assert client.t.letters.stream(100_000).save(path).read_bytes() == letters
    path.write_bytes(letters[:70])
    rest = client.with_options(headers={"Range": "bytes=70-"}).t.letters
    assert rest.stream(100_000).save(path, append=True).read_bytes() == letters


def test_json_lines_and_xml(client):
    assert [line.id for line in client.t.lines.stream(3).records()] == [0, 1, 2]
    show = client.t.slideshow()
    assert (show.author, show.slide[1].title) == ("Yours Truly", "Overview")


def test_cookies(client):
    assert client.t.cookies(session="a/b=")["cookies"] == {"session": "a/b="}
    given = {"a": "s%3A1", "b": "x y;z"}
    staying = client.with_options(max_redirects=0)
    cookies = staying.request("GET", "/cookies/set", query=given).cookies
    assert client.request("GET", "/cookies", cookies=cookies).data["cookies"] == given


def test_compression(client):
    assert client.request("GET", "/gzip").data["gzipped"] is True
    assert client.request("GET", "/deflate").data["deflated"] is True


def test_charsets(client):
    assert "∮ E⋅da = Q" in client.request("GET", "/encoding/utf8").data
    latin = client.with_options(charset="latin-1")
    echo = latin.request("POST", "/anything", body="é").data
    assert decoded(echo["data"]) == b"\xe9"
    assert echo["headers"]["Content-Type"] == "text/plain; charset=latin-1"
    with pytest.raises(DecodeError):
        _ = client.request("GET", "/image/png").text
