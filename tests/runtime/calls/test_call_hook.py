"""`Hooks(call=...)`, the context manager around a whole call."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar

import pytest

from clientsmith_runtime import (
    Call,
    Client,
    ConfigError,
    DecodeError,
    Hooks,
    NetworkError,
    NotFoundError,
    StreamError,
)
from tests.support.calls import get
from tests.support.server import Reply, reply

CURRENT = ContextVar("current", default=None)
DOWNLOAD = Call.to("GET", "/file")
EVENTS = {"Content-Type": "text/event-stream"}


class Recorder(list):
    @contextmanager
    def __call__(self, call):
        self.append(call.name)
        token = CURRENT.set(call.name)
        try:
            yield
            self.append("done")
        except BaseException as error:
            self.append(type(error))
            raise
        finally:
            CURRENT.reset(token)


@pytest.fixture
def seen():
    return Recorder()


@pytest.fixture
def connect(mode, server, shop):
    return lambda **options: mode.client(shop, base_url=server.url, **options)


def test_it_surrounds_the_attempts_and_their_hooks(connect, server, clock, seen):
    def note(_):
        seen.append(f"in {CURRENT.get()}")

    server.answer(Reply(503), reply({"name": "Rex"}), Reply(404))
    client = connect(hooks=Hooks(call=seen, request=note, error=note))
    assert client.pets.get_pet(1).name == "Rex"
    with pytest.raises(NotFoundError):
        client.pets.get_pet(2)
    assert client.pets.get_pet.raw(2).status == 404
    start = ["pets.get_pet", "in pets.get_pet", "in pets.get_pet"]
    assert seen == [*start, "done", *start, NotFoundError, *start, "done"]
    assert CURRENT.get() is None


def test_it_sees_a_body_that_cannot_be_read(connect, server, seen):
    server.answer(Reply(200, b"<html>", {"Content-Type": "application/json"}))
    with pytest.raises(DecodeError):
        connect(hooks=Hooks(call=seen)).pets.get_pet(1)
    assert seen == ["pets.get_pet", DecodeError]


def test_it_may_refuse_a_call(connect, server):
    def refuse(call):
        raise PermissionError(call.name)

    with pytest.raises(PermissionError, match="get_pet"):
        connect(hooks=Hooks(call=refuse)).pets.get_pet(1)
    assert server.requests == []


def test_it_cannot_suppress_an_error(connect, server):
    server.answer(Reply(404))
    with pytest.raises(NotFoundError):
        get(connect(hooks=Hooks(call=lambda call: suppress(Exception))))


def test_it_must_return_a_context_manager(connect, server):
    with pytest.raises(ConfigError, match="call must be a function"):
        Hooks(call="timer")
    with pytest.raises(ConfigError, match="call must return a context manager"):
        get(connect(hooks=Hooks(call=lambda call: None)))
    assert server.requests == []


def test_it_lasts_until_a_stream_closes(connect, server, seen):
    server.answer(Reply(200, b"data: 1\n\ndata: 2\n\n", EVENTS))
    records = iter(connect(hooks=Hooks(call=seen)).open_stream(DOWNLOAD).records())
    assert next(records) == "1"
    assert (seen, CURRENT.get()) == (["GET /file"], None)
    assert list(records) == ["2"]
    assert seen == ["GET /file", "done"]


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (Reply(200, b"data: 1\n\ndata: 2\n\n", EVENTS, cut_after=9), NetworkError),
        (Reply(200, b"data: 1\n\nevent: error\ndata: no\n\n", EVENTS), StreamError),
        (Reply(404), NotFoundError),
    ],
)
def test_it_sees_why_a_stream_broke(connect, server, seen, answer, error):
    server.answer(answer)
    with pytest.raises(error):
        list(connect(hooks=Hooks(call=seen)).open_stream(DOWNLOAD).records())
    assert seen == ["GET /file", error]


def test_it_sees_why_a_file_was_not_saved(connect, server, seen, tmp_path):
    server.answer(Reply(200, b"abcd", cut_after=2))
    stream = connect(hooks=Hooks(call=seen)).open_stream(DOWNLOAD)
    with stream, pytest.raises(NetworkError):
        stream.save(tmp_path / "file")
    assert seen == ["GET /file", NetworkError]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_stream_may_end_early_in_another_thread_or_by_being_dropped(server, seen):
    server.answer(Reply(200, b"data: 1\n\ndata: 2\n\n", EVENTS))
    with Client(base_url=server.url, hooks=Hooks(call=seen)) as client:
        records = client.open_stream(DOWNLOAD).records()
        assert next(records) == "1"
        with ThreadPoolExecutor(1) as thread:
            thread.submit(records.close).result()
        client.open_stream(DOWNLOAD).__enter__()
    assert seen == ["GET /file", "done"] * 2
