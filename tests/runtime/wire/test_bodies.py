import asyncio
import io
import json
from email import message_from_bytes, policy
from urllib.parse import unquote

import pytest

from clientsmith_runtime import ArgumentError, ConfigError, File, ServerError
from tests.support.server import Reply

SPEC = """
paths:
  /any:
    post:
      operationId: choice
      tags: [t]
      requestBody:
        content:
          application/x-www-form-urlencoded: &note {schema: {$ref: '#/components/schemas/Note'}}
          application/json: *note
          application/xml: *note
      responses: &none {'204': {description: ''}}
  /form:
    post:
      operationId: form
      tags: [t]
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema: {type: object}
            encoding:
              items: {style: deepObject, explode: true}
              csv: {style: form, explode: false}
              payload: {contentType: application/json}
              link: {allowReserved: true}
      responses: *none
  /parts:
    post:
      operationId: parts
      tags: [t]
      requestBody:
        content:
          multipart/form-data:
            schema:
              type: object
              properties:
                file: &binary {type: string, format: binary}
                photo: *binary
                files: {type: array, items: *binary}
                note: {$ref: '#/components/schemas/Note'}
                tags: {type: array, items: {type: string}}
                ids: {type: array, items: {type: integer}}
                old: {type: string}
                notes: {type: array, items: {$ref: '#/components/schemas/Note'}}
                public: {type: boolean}
                labels: {type: object}
            encoding:
              labels: {style: deepObject, explode: true}
              photo: {contentType: image/png}
              ids: {contentType: application/json}
              notes: {contentType: application/xml}
              old: {contentType: 'text/plain; charset=latin-1'}
      responses: *none
  /text:
    post:
      operationId: text
      tags: [t]
      requestBody: {content: {text/plain: {schema: {type: string}}}}
      responses: *none
  /lines:
    post:
      operationId: lines
      tags: [t]
      requestBody:
        content: {application/x-ndjson: {schema: {type: array, items: {$ref: '#/components/schemas/Note'}}}}
      responses: *none
  /blob:
    put:
      operationId: blob
      tags: [t]
      requestBody: {content: {application/octet-stream: {schema: *binary}}}
      responses: *none
  /image:
    put:
      operationId: image
      tags: [t]
      requestBody: {content: {image/png: {}, image/jpeg: {}}}
      responses: *none
components:
  schemas:
    Draft: {type: object, properties: {text: {type: string}, day: {type: integer}}}
    Note: {type: object, properties: {text: {type: string}}}
"""
DATA = bytes(range(256)) * 2100  # more than two chunks


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def client(package, server, mode):
    return mode.client(package, base_url=server.url)


def sent(server):
    return server.last.headers["Content-Type"], server.last.body


def parts(server):
    kind, body = sent(server)
    head = f"Content-Type: {kind}\r\n\r\n".encode()
    return [
        (
            part.get_param("name", header="Content-Disposition"),
            part.get_filename(),
            part["Content-Type"] and part.get_content_type(),
            part.get_payload(decode=True),
        )
        for part in message_from_bytes(head + body, policy=policy.HTTP).iter_parts()
    ]


def test_json_is_the_default_and_content_type_picks_another(client, server):
    client.t.choice(body={"text": "é&"})
    assert sent(server) == ("application/json", rb'{"text":"\u00e9&"}')
    form = "application/x-www-form-urlencoded"
    client.with_options(content_type=form).t.choice(body={"text": "é&"})
    assert sent(server) == (form, b"text=%C3%A9%26")
    client.with_options(content_type="application/xml").t.choice(body={"text": "&"})
    assert server.last.body.endswith(b"<Note><text>&amp;</text></Note>")


def test_a_pre_built_body_is_sent_as_it_is(client, server):
    client.t.choice(body=b'{ "n": 1.10 }')
    assert sent(server) == ("application/json", b'{ "n": 1.10 }')
    kind = "multipart/form-data; boundary=x"
    client.t.parts(body=File(b"--x--", content_type=kind))
    assert sent(server) == (kind, b"--x--")


def test_an_optional_body_is_left_out(client, server):
    client.t.choice()
    assert sent(server) == (None, b"")


def test_forms_nest_in_brackets(client, server):
    body = {"items": [{"p": "a", "n": 2}], "meta": {"k": None}, "tag": ["a", "b"]}
    client.t.form(body=body | {"csv": [1, 2], "payload": {"a": True}})
    assert unquote(server.last.body) == (
        'items[0][p]=a&items[0][n]=2&meta[k]=&tag=a&tag=b&csv=1,2&payload={"a":true}'
    )


def test_an_empty_object_or_list_is_no_field_of_a_form(client, server):
    empty = {"meta": {}, "items": [], "tag": [], "deep": {"a": {}, "b": []}}
    client.t.form(body=empty | {"erased": "", "payload": {}})
    assert unquote(server.last.body) == "erased=&payload={}"
    client.t.parts(body={"labels": {}, "tags": [], "note": {}})
    assert parts(server) == [("note", None, "application/json", b"{}")]


def test_a_field_that_allows_reserved_characters(client, server):
    client.t.form(body={"link": "a/b%20c&d+", "other": "%20"})
    assert server.last.body == b"link=a/b%20c%26d%2B&other=%2520"


def test_json_lines(client, server):
    client.t.lines(body=[{"text": "a\nb"}, {}])
    assert server.last.body == b'{"text":"a\\nb"}\n{}\n'


def test_text_states_its_charset(client, server):
    client.t.text(body="é")
    assert sent(server) == ("text/plain; charset=utf-8", b"\xc3\xa9")
    latin = client.with_options(charset="latin-1")
    latin.t.text(body="é")
    assert sent(server) == ("text/plain; charset=latin-1", b"\xe9")
    latin.t.form(body={"a": "é"})
    assert server.last.body == b"a=%E9"
    with pytest.raises(ArgumentError, match="latin-1 cannot hold"):
        latin.t.text(body="€")
    with pytest.raises(ArgumentError, match="no encoding 'nope'"):
        client.with_options(content_type="text/plain; charset=nope").t.text(body="a")


def test_multipart(client, package, server, tmp_path):
    path = tmp_path / "résumé.pdf"
    path.write_bytes(DATA)
    body = package.models.PartsRequest(
        file=path,
        photo=b"png",
        files=[
            File(b"1", name='a"\r\n.csv', content_type="x/y"),
            io.BytesIO(b"2"),
            "3",
        ],
        note={"text": "hi"},
        tags=["a", "é"],
        ids=[1, 2],
        old="é",
        public=False,
    )
    client.t.parts(body=body)
    assert parts(server) == [
        ("file", "résumé.pdf", "application/pdf", DATA),
        ("photo", "photo", "image/png", b"png"),
        ("files", "a%22%0D%0A.csv", "x/y", b"1"),
        ("files", "files", "application/octet-stream", b"2"),
        ("files", "files", "application/octet-stream", b"3"),
        ("note", None, "application/json", b'{"text":"hi"}'),
        ("tags", None, None, b"a"),
        ("tags", None, None, "é".encode()),
        ("ids", None, "application/json", b"[1,2]"),
        ("old", None, "text/plain", b"\xe9"),
        ("public", None, None, b"false"),
    ]
    assert server.last.headers["Content-Length"] == str(len(server.last.body))


def test_multipart_without_files_and_with_an_iterator(client, server):
    client.t.parts(body={"public": True})
    assert parts(server) == [("public", None, None, b"true")]
    client.t.parts(body={"file": iter([b"a", b"b"])})
    assert parts(server)[0][3] == b"ab"
    assert server.last.headers["Transfer-Encoding"] == "chunked"


def test_upload_sources_and_their_lengths(client, server, tmp_path):
    path = tmp_path / "data"
    path.write_bytes(DATA)
    midway = io.BytesIO(b"skipped" + DATA)
    midway.seek(7)
    pieces = [DATA[:5], b"", DATA[5:]]
    with path.open("rb") as opened:
        sized = File(iter(pieces), size=len(DATA))
        for source in (
            DATA,
            bytearray(DATA),
            path,
            opened,
            midway,
            File(pieces),
            sized,
        ):
            client.t.blob(body=source)
            assert server.last.body == DATA
            assert server.last.headers["Content-Length"] == str(len(DATA))
    client.t.blob(body=iter(pieces))
    assert server.last.body == DATA
    assert server.last.headers["Transfer-Encoding"] == "chunked"


def test_async_sources_need_the_async_client(client, server, mode):
    async def chunks():
        yield b"a"
        await asyncio.sleep(0)
        yield b"b"

    class Reader:
        content = io.BytesIO(b"ab")

        async def read(self, size):
            await asyncio.sleep(0)
            return self.content.read(size)

    for source in (chunks(), Reader()):
        if mode.is_async:
            client.t.blob(body=source)
            assert server.last.body == b"ab"
        else:
            with pytest.raises(ConfigError, match="needs AsyncClient"):
                client.t.blob(body=source)


def test_a_download_is_piped_into_an_upload(package, server, other_server):
    other_server.answer(Reply(200, DATA))
    with package.Client(base_url=server.url) as client:
        download = client.open_stream(package.Call.to("GET", other_server.url))
        client.t.blob(body=download)
    assert server.last.body == DATA


def test_a_retry_sends_a_file_again_but_never_a_spent_iterator(client, server, clock):
    server.answer(Reply(503), Reply(204))
    client.t.blob(body=io.BytesIO(DATA))
    assert [seen.body for seen in server.requests] == [DATA, DATA]
    server.answer(Reply(503), Reply(204))
    with pytest.raises(ServerError, match="not sent again"):
        client.t.blob(body=iter([b"a"]))


def test_bad_uploads_are_refused(client, tmp_path):
    closed = io.BytesIO()
    closed.close()
    for source, reason in [
        (tmp_path / "absent", "No such file"),
        (tmp_path, "Is a directory"),
        (closed, "closed file"),
        (io.StringIO("a"), 'must be opened with "rb"'),
        (iter(["a"]), "must give bytes"),
        (File(iter([b"a"]), size=2), "was to have 2 bytes"),
        (File(iter([b"abc"]), size=2), "was to have 2 bytes"),
        (5, "got an integer"),
    ]:
        with pytest.raises(ArgumentError, match=reason):
            client.t.blob(body=source)


def test_what_json_cannot_hold_is_refused(client, server):
    circle = []
    circle.append(circle)
    for value in (float("inf"), b"bytes", circle, 10**5000):
        with pytest.raises(ArgumentError):
            client.request("POST", "/", body={"a": value})
    client.request("POST", "/", body=["\ud800", 2**80])
    assert [json.loads(seen.body) for seen in server.requests] == [["\ud800", 2**80]]


def test_a_file_field_has_one_file_for_chunks_and_none_for_none(client, server):
    client.t.parts(body={"file": [b"a", b"b"], "photo": None, "files": None})
    assert parts(server) == [("file", "file", "application/octet-stream", b"ab")]


def test_a_part_declared_as_xml_is_xml(client, server):
    client.t.parts(body={"notes": [{"text": "a"}]})
    [(name, _, kind, content)] = parts(server)
    assert (name, kind) == ("notes", "application/xml")
    assert content.endswith(b"<Note><text>a</text></Note>")


def test_a_file_picks_its_own_among_the_media_types(client, server):
    client.t.image(body=File(b"x", name="cat.jpg"))
    assert sent(server) == ("image/jpeg", b"x")


def test_an_optional_body_takes_a_model_of_another_class(client, package, server):
    client.t.choice(body=package.models.Draft(text="a", day=1))
    assert server.last.json == {"text": "a", "day": 1}


@pytest.mark.parametrize("body", [b"abc", None])
def test_a_given_length_yields_to_the_real_one(client, server, body):
    client.request("PUT", "/", body=body, headers={"Content-Length": 5})
    assert server.last.body == (body or b"")


@pytest.mark.parametrize(
    ("is_array", "contents"), [(False, [b"ab"]), (True, [b"a", b"b"])]
)
def test_files_that_are_a_whole_multipart_body(
    generate, server, mode, is_array, contents
):
    file = {"type": "string", "format": "binary"}
    schema = {"type": "array", "items": file} if is_array else file
    body = {"content": {"multipart/form-data": {"schema": schema}}}
    operation = {"operationId": "send", "requestBody": body, "responses": {"204": {}}}
    package = generate({"paths": {"/t": {"post": operation}}})
    mode.client(package, base_url=server.url).t.send(body=[b"a", b"b"])
    assert [(p[0], p[3]) for p in parts(server)] == [("file", c) for c in contents]
