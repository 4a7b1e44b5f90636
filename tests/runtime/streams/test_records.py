"""Telling a stream's records from its errors and keep-alives."""

import json
import pickle

import pytest

from clientsmith_runtime import (
    Call,
    DecodeError,
    DriftError,
    DriftWarning,
    Event,
    StreamError,
)
from tests.support.server import Reply

SPEC = """
openapi: 3.2.0
paths:
  /chat:
    get:
      operationId: chat
      tags: [t]
      responses:
        '200':
          description: ''
          content:
            application/json: {schema: &row {$ref: '#/components/schemas/Row'}}
            text/event-stream: {schema: *row}
  /watch:
    get:
      operationId: watch
      tags: [t]
      responses: {'200': {description: '', content: {application/json: {schema: *row}}}}
  /rows:
    get:
      operationId: rows
      tags: [t]
      responses:
        '200': {description: '', content: {application/json: {schema: {type: array, items: *row}}}}
  /sequence:
    get:
      operationId: sequence
      tags: [t]
      responses: {'200': {description: '', content: {application/json-seq: {itemSchema: *row}}}}
  /jobs:
    get:
      operationId: jobs
      tags: [t]
      responses:
        '200':
          description: ''
          content:
            text/event-stream: {schema: {type: object, properties: {id: {type: integer}, error: {}}}}
  /parts:
    get:
      operationId: parts
      tags: [t]
      responses:
        '200':
          description: ''
          content:
            text/event-stream:
              schema:
                oneOf:
                  - {type: object, properties: {type: {const: delta}, n: {type: integer}}}
                  - {type: object, properties: {type: {const: stop}, n: {type: integer}}}
  /log:
    get:
      operationId: log
      tags: [t]
      responses:
        '200':
          description: ''
          content:
            application/jsonl:
              schema: {type: object, properties: {id: {type: integer}, type: {enum: [a, b]}}}
  /pair:
    get:
      operationId: pair
      tags: [t]
      responses:
        '200':
          description: ''
          content:
            application/json: {schema: {type: array, prefixItems: [{type: integer}, *row]}}
components:
  schemas:
    Row: {type: object, required: [id], properties: {id: {type: integer}, text: {type: string}}}
"""
EVENTS, LINES, JSON = "text/event-stream", "application/jsonl", "application/json"
FIRST, SECOND = b'data: {"id": 1}\n\n', b'data: {"id": 2}\n\n'
TWO_LINES = b'{"id": 1}\n{"id": 2}\n'


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def client(package, server, mode):
    return mode.client(package, base_url=server.url, validation="strict", pool_size=1)


@pytest.fixture
def answer(server):
    return lambda label, body: server.answer(Reply(200, body, {"Content-Type": label}))


def ids(rows):
    return [row.id for row in rows]


@pytest.mark.parametrize(
    ("rest", "body"),
    [
        (b'event: error\ndata: {"message": "busy"}\n\n', {"message": "busy"}),
        (b"event: error\ndata: busy", "busy"),
        (b"event: error\n\n", ""),
        (b"event: error\ndata: [DONE]\n\n", "[DONE]"),
        (b'error: {"code": 500}\n\n', {"code": 500}),
        (b'data: {"type": "error", "why": "a"}\n\n', {"type": "error", "why": "a"}),
        (b'data: {"object": "error", "code": 4}\n\n', {"object": "error", "code": 4}),
        (b'data: {"error": "busy"}\n\n', {"error": "busy"}),
        (b'data: {"id": 2, "error": "busy"}\n\n', {"id": 2, "error": "busy"}),
        (b'data: {"error": "a", "error_type": 1}\n\n', {"error": "a", "error_type": 1}),
        (b'data: {"id": 2, "error": {"code": 5}}\n\n', {"id": 2, "error": {"code": 5}}),
    ],
)
def test_an_error_raises_after_the_records_before_it(
    client, server, answer, rest, body
):
    answer(EVENTS, FIRST + rest)
    for stream in (client.t.chat.stream(), client.open_stream(Call.to("GET", "/"))):
        records = iter(stream.records())
        assert next(records)
        with pytest.raises(StreamError, match="reports an error") as raised:
            next(records)
        assert (
            raised.value.body == pickle.loads(pickle.dumps(raised.value)).body == body
        )
    assert len(server.requests) == 2


def test_an_error_raises_in_json_lines_and_in_a_plain_call(client, answer):
    answer(JSON, TWO_LINES + b'{"error": {"message": "busy", "token": "s3cret"}}\n')
    for read in (lambda: list(client.t.watch.stream().records()), client.t.sequence):
        with pytest.raises(StreamError, match="busy") as raised:
            read()
        assert "s3cret" not in str(raised.value)
        assert pickle.loads(pickle.dumps(raised.value)).body == raised.value.body


def test_a_record_may_have_an_error_among_its_fields(client, answer):
    answer(
        EVENTS, b'data: {"id": 1, "error": {"code": 5}}\n\ndata: {"error": null}\n\n'
    )
    assert [job.error for job in client.t.jobs()] == [{"code": 5}, None]
    answer(LINES, b'{"id": 1, "error": {"code": 5}}\n')
    assert client.request("GET", "/").data == [{"id": 1, "error": {"code": 5}}]


@pytest.mark.parametrize(
    "keep_alive",
    [
        b":",
        b"data:",
        b"data: ping",
        b"event: ping",
        b'data: {"type": "ping"}',
        b'data: {"event": "heartbeat", "time": 1}',
        b"error: null",
        b'event: heartbeat\ndata: {"time": 1}',
        b"event: keep-alive\ndata: 17",
    ],
)
def test_a_keep_alive_is_skipped(client, answer, keep_alive):
    answer(EVENTS, FIRST + keep_alive + b"\n\n" + SECOND)
    assert ids(client.t.chat.stream().records()) == [1, 2]
    assert ids(event.data for event in client.t.chat.stream().events()) == [1, 2]


def test_what_only_looks_like_a_keep_alive_is_kept(client, answer):
    answer(EVENTS, b"event: heartbeat\n" + FIRST)
    assert ids(client.t.chat.stream().records()) == [1]
    answer(EVENTS, b"data: ping\n\ndata:  \n\n")
    assert list(client.open_stream(Call.to("GET", "/")).records()) == ["ping", " "]


@pytest.mark.parametrize(
    ("label", "form"), [(EVENTS, b"data: %s\n\n"), (LINES, b"%s\n")]
)
def test_a_tag_that_no_member_has_marks_an_error_or_a_keep_alive(
    client, answer, label, form
):
    tags = b"delta", b"keepalive", b"stop", b"error"
    answer(label, b"".join(form % (b'{"type": "%s", "n": 1}' % tag) for tag in tags))
    records = iter(client.t.parts.stream().records())
    assert [next(records).type, next(records).type] == ["delta", "stop"]
    with pytest.raises(StreamError):
        next(records)


def test_a_row_may_be_of_the_type_error_or_ping(package, server, answer):
    answer(LINES, b'{"id": 1, "type": "error"}\n{"id": 2, "type": "ping"}\n')
    with package.Client(base_url=server.url) as client:
        assert len(client.request("GET", "/").data) == 2
        assert ids(client.t.sequence()) == [1, 2]
        with pytest.warns(DriftWarning):
            assert ids(client.t.log()) == [1, 2]


def test_a_tuple_is_one_record(client, package, answer):
    answer(LINES, b'[1, {"id": 1}, "more"]\n[2, {"id": 2}]\n')
    row = package.models.Row
    records = client.t.pair.stream().records()
    assert list(records) == [[1, row(id=1), "more"], [2, row(id=2)]]


def test_unfiltered_events_include_errors_and_keep_alives(client, package, answer):
    answer(EVENTS, b"event: ping\ndata: a\n\nevent: error\ndata: b\n\n" + FIRST)
    assert list(client.t.chat.stream().events(unfiltered=True)) == [
        Event("a", "ping"),
        Event("b", "error"),
        Event(package.models.Row(id=1)),
    ]


def test_events_are_utf8_and_a_bad_byte_is_replaced(client, answer):
    answer(f"{EVENTS}; charset=latin-1", b'data: {"id": 1, "text": "\xc3\xa9\xff"}\n\n')
    assert [row.text for row in client.t.chat.stream().records()] == ["é\ufffd"]


@pytest.mark.parametrize(
    ("name", "label", "body"),
    [
        ("chat", EVENTS, FIRST),
        ("watch", EVENTS, FIRST + SECOND),
        ("watch", LINES, TWO_LINES),
        ("watch", JSON, TWO_LINES),
    ],
)
def test_a_plain_call_gives_no_list_for_a_model(client, answer, name, label, body):
    answer(label, body)
    with pytest.raises(DecodeError, match=r"\.stream\(") as raised:
        getattr(client.t, name)()
    assert len(raised.value.response.data) == body.count(b"id")


@pytest.mark.filterwarnings("ignore::clientsmith_runtime.DriftWarning")
@pytest.mark.parametrize("rows", [[], [{"id": 1}], [{"id": 1}, {"id": 2}]])
def test_a_plain_call_gives_no_array_for_a_model(client, answer, rows):
    answer(JSON, json.dumps(rows).encode())
    with pytest.raises(DriftError, match="expected an object, got an array"):
        client.t.watch()
    client = client.with_options(validation="lenient")
    with pytest.raises(
        DecodeError, match=r"an array, not an object.*\.raw\("
    ) as raised:
        client.t.watch()
    assert raised.value.response.json() == client.t.watch.raw().json() == rows
    assert [row.to_dict() for row in client.t.rows()] == rows


def test_a_caller_who_asks_only_for_events_gets_their_list(client, answer):
    answer(EVENTS, FIRST + SECOND)
    assert ids(client.with_options(accept=EVENTS).t.chat()) == [1, 2]
    with pytest.raises(DecodeError, match="is a stream"):
        client.with_options(accept=f"{JSON}, {EVENTS}").t.chat()


@pytest.mark.parametrize(
    ("label", "body"),
    [
        (f"{LINES}; charset=latin-1", TWO_LINES),
        (JSON, TWO_LINES),
        (JSON, b'{\n "id": 1\n}\n{\n "id": 2,\n "text": "}\\""\n}'),
        (JSON, b'[{"id": 1},\n {"id": 2}]'),
        ("application/json-seq", b'\x1e{\n "id": 1\n}\n\x1e\x1e{"id": 2}\n'),
    ],
)
def test_json_values_in_a_row_are_typed(client, answer, label, body):
    answer(label, body)
    for endpoint in (client.t.watch, client.t.rows, client.t.sequence):
        assert ids(endpoint.stream().records()) == [1, 2]
    assert ids(client.t.rows()) == ids(client.t.sequence()) == [1, 2]


def test_records_of_another_kind_than_the_declared_stay_data(client, answer):
    answer(JSON, b'{"type": "ADDED"}\n')
    assert list(client.t.watch.stream().records()) == [{"type": "ADDED"}]


@pytest.mark.parametrize(
    "body", [b'\x1e{"id":\n\x1e1}\n', b'\x1e{"id": 1\n', b"\x1e12"]
)
def test_a_cut_record_of_a_sequence_is_an_error(client, answer, body):
    answer("application/json-seq", body)
    with pytest.raises(DecodeError, match="cut short"):
        client.t.sequence()
