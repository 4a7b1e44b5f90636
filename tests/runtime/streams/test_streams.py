import gzip

import pytest

from clientsmith_runtime import (
    ArgumentError,
    Call,
    ConfigError,
    DecodeError,
    DriftError,
    Event,
    NetworkError,
    NotFoundError,
    ReplyTooLargeError,
)
from tests.support.server import Reply, reply

SPEC = """
openapi: 3.2.0
paths:
  /file:
    get:
      operationId: file
      tags: [t]
      responses:
        '200': {description: '', content: {application/octet-stream: {}}}
  /chat:
    get:
      operationId: chat
      tags: [t]
      responses:
        '200':
          description: ''
          content:
            application/json: {schema: &note {$ref: '#/components/schemas/Note'}}
            text/event-stream: {schema: *note}
  /log:
    get:
      operationId: log
      tags: [t]
      responses:
        '200': {description: '', content: {application/jsonl: {itemSchema: *note}}}
components:
  schemas:
    Note: {type: object, required: [text], properties: {text: {type: string}}}
"""
DATA = bytes(range(256)) * 1000
EVENTS, LINES = "text/event-stream", "application/jsonl"


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC)


@pytest.fixture
def client(package, server, mode):
    # With one connection, a stream that is left open fails the next call.
    options = {"retry": None, "validation": "strict", "pool_size": 1}
    return mode.client(package, base_url=server.url, **options)


def trickle(content_type, text, *, cut=False):
    """A response that the client receives one byte at a time."""
    content = text.encode(errors="surrogateescape")
    body = b"".join(b"1\r\n%c\r\n" % byte for byte in content)
    headers = {
        "Content-Type": content_type,
        "Transfer-Encoding": "chunked",
        "Content-Length": [],
    }
    return Reply(200, body + b"0\r\n\r\n", headers, len(body) if cut else None)


def test_bytes_with_progress_and_no_size_limit(client, server):
    server.answer(Reply(200, DATA))
    steps = []
    stream = client.with_options(max_reply_size=9).t.file.stream()
    assert b"".join(stream.chunks(progress=lambda *step: steps.append(step))) == DATA
    assert len(steps) > 1 and steps[-1] == (len(DATA), len(DATA))
    with pytest.raises(ConfigError, match="only once"):
        list(stream)


def test_leaving_early_or_failing_frees_the_connection(client, server):
    server.answer(Reply(200, DATA), reply({"why": "gone"}, 404), Reply(200, b"ok"))
    with client.t.file.stream() as stream:
        assert stream.response.status == 200
    with pytest.raises(NotFoundError) as raised:
        list(client.t.file.stream())
    assert raised.value.body == {"why": "gone"}
    assert client.t.file() == b"ok"


def test_reading_on_after_closing_is_not_a_quiet_end(client, server):
    server.answer(Reply(200, DATA))
    with client.t.file.stream() as stream:
        chunks = iter(stream)
        assert DATA.startswith(next(chunks))
    with pytest.raises(ConfigError, match="closed"):
        next(chunks)


def test_save_replaces_or_appends(client, server, tmp_path):
    path, steps = tmp_path / ("é" * 120), []
    server.answer(Reply(200, gzip.compress(DATA), {"Content-Encoding": "gzip"}))
    client.t.file.stream().save(path, append=True)
    path.chmod(0o600)
    client.t.file.stream().save(str(path), progress=lambda *step: steps.append(step))
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (DATA, 0o600)
    assert steps[-1] == (len(DATA), None)
    with client.t.file.stream() as stream:
        assert stream.save(path, append=True) == path
    assert path.read_bytes() == DATA * 2
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("append", [False, True])
def test_a_failed_save_changes_nothing(client, server, tmp_path, append):
    old = tmp_path / "old"
    old.write_bytes(b"old")
    server.answer(Reply(200, DATA, cut_after=100_000))
    for path in (old, tmp_path / "new"):
        with pytest.raises(NetworkError):
            client.t.file.stream().save(path, append=append)
    assert (list(tmp_path.iterdir()), old.read_bytes()) == ([old], b"old")


def test_a_cut_save_is_retried_from_the_start(package, server, mode, tmp_path, clock):
    server.answer(Reply(200, DATA, cut_after=100_000), Reply(200, DATA))
    client = mode.client(package, base_url=server.url)
    assert client.t.file.stream().save(tmp_path / "f").read_bytes() == DATA


def test_an_unusable_path_fails_before_the_request(client, server, tmp_path):
    with pytest.raises(FileNotFoundError):
        client.t.file.stream().save(tmp_path / "absent" / "f")
    with pytest.raises(ArgumentError, match="not a regular file"):
        client.t.file.stream().save(tmp_path)
    assert not server.requests


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_events_are_typed(client, package, server, end):
    text = (
        '\ufeff: hello\n\nevent: add\nid: 1\nretry: 5\nnew: x\ndata: {"text":\n'
        'data:"a\u2028é"}\n\ndata: {"text": "b"}\n\ndata: [DONE]\n\ndata: never\n\n'
    )
    server.answer(trickle(EVENTS, text.replace("\n", end)))
    note = package.models.Note
    assert list(client.t.chat.stream().events()) == [
        Event(note(text="a\u2028é"), "add", "1", 5),
        Event(note(text="b"), "message", "1", 5),
    ]
    assert server.last.headers["Accept"] == EVENTS


def test_the_last_event_needs_no_blank_line(client, server):
    server.answer(trickle(EVENTS, 'data: {"text": "a"}\n\ndata: [DONE]'))
    assert [note.text for note in client.t.chat.stream().records()] == ["a"]


def test_json_lines_are_typed_streamed_or_not(client, server):
    server.answer(trickle(LINES, '{"text": "a\u2028\x85"}\r\n\n{"text": "b"}'))
    for notes in (client.t.log.stream().records(), client.t.log()):
        assert [note.text for note in notes] == ["a\u2028\x85", "b"]


@pytest.mark.parametrize(
    ("kind", "rest", "cut", "error"),
    [
        (EVENTS, 'data: {"text": "b"}', False, DecodeError),
        (EVENTS, "event: add\n", False, DecodeError),
        (EVENTS, "", True, NetworkError),
        (EVENTS, 'data: {"text": 1}\n\n', False, DriftError),
        (EVENTS, "data: a\n" * 20, False, ReplyTooLargeError),
        (LINES, '{"text": "b', False, DecodeError),
        (LINES, '{"text": "\udcff"}\n', False, DecodeError),
        (LINES, "", True, NetworkError),
        (LINES, "1" * 60, False, ReplyTooLargeError),
    ],
)
def test_a_broken_stream_raises_after_its_whole_records(
    client, server, kind, rest, cut, error
):
    first = '{"text": "a"}\n' if kind == LINES else 'data: {"text": "a"}\n\n'
    server.answer(trickle(kind, first * 5 + rest, cut=cut))
    group = client.with_options(max_reply_size=50).t
    records = iter((group.log if kind == LINES else group.chat).stream().records())
    assert [next(records).text for _ in range(5)] == ["a"] * 5
    with pytest.raises(error):
        next(records)


@pytest.mark.parametrize("kind", ["application/json", "text/plain", ""])
def test_another_body_is_not_an_empty_stream_of_events(client, server, kind):
    server.answer(trickle(kind, '{"error": "busy"}'))
    with pytest.raises(DecodeError, match="not a stream of events"):
        list(client.t.chat.stream().events())


def test_untyped_events_keep_pieces_of_text(client, server):
    texts = ["1.10", " 2", "true", '"a"', "[1", '{"a": 1}']
    server.answer(trickle(EVENTS, "".join(f"data: {text}\n\n" for text in texts)))
    records = client.open_stream(Call.to("GET", "/")).records()
    assert list(records) == [*texts[:-1], {"a": 1}]
