"""Finishing a partial file."""

import gzip

import pytest

from clientsmith_runtime import Call, DecodeError
from tests.support.server import Reply


def part(content_range, body, **headers):
    return Reply(206, body, {"Content-Range": content_range, **headers})


@pytest.fixture
def path(tmp_path):
    (tmp_path / "file").write_bytes(b"ab")
    return tmp_path / "file"


@pytest.fixture
def save(server, mode, path):
    def save(answer, asked, append=True, **options):
        server.answer(answer)
        call = Call.to("GET", "/", headers={"Range": asked} if asked else {})
        client = mode.client(base_url=server.url, **options)
        return client.open_stream(call).save(path, append=append).read_bytes()

    return save


@pytest.mark.parametrize(
    ("asked", "stated"),
    [("2-", "2-3/4"), ("2-", "2-3/*"), ("2-3", "2-3/9"), ("2-99", "2-3/4")],
)
def test_the_missing_part_is_appended(save, server, asked, stated):
    assert save(part(f"bytes {stated}", b"cd"), f"bytes={asked}") == b"abcd"
    assert server.last.headers["Accept-Encoding"] == "identity"


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (Reply(200, b"abcd"), "ignored Range"),
        (Reply(206, b"cd"), "no valid Content-Range"),
        (part("bytes 2-4/4", b"cde"), "no valid Content-Range"),
        (part("bytes 0-3/4", b"abcd"), "from 2 on"),
        (part("bytes 3-3/4", b"d"), "from 2 on"),
        (part("bytes 2-2/4", b"c"), "has only bytes 2-2/4"),
        (part("bytes 2-3/4", b"c"), "has 1 bytes"),
        (
            part("bytes 2-3/4", gzip.compress(b"cd"), **{"Content-Encoding": "gzip"}),
            "compressed",
        ),
    ],
)
def test_another_part_leaves_the_file_as_it_was(save, path, answer, problem):
    with pytest.raises(DecodeError, match=problem):
        save(answer, "bytes=2-")
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], b"ab")


def test_a_range_that_does_not_start_at_the_files_end_is_refused(save):
    with pytest.raises(DecodeError, match="from 2 on"):
        save(part("bytes 1-3/4", b"bcd"), "bytes=1-")


def test_an_empty_file_takes_a_whole_body(save, path):
    path.write_bytes(b"")
    assert save(Reply(200, b"abcd"), "bytes=0-") == b"abcd"


def test_a_part_is_saved_alone_only_if_it_was_asked_for(save):
    assert save(part("bytes 0-1/4", b"xy"), "bytes=0-1", append=False) == b"xy"
    with pytest.raises(DecodeError, match="has only"):
        save(part("bytes 0-1/4", b"xy"), None, append=False)
    assert save(part("items 0-1/4", b"[1, 2]"), None, append=False) == b"[1, 2]"


def test_the_callers_own_accept_encoding_is_kept(save, server):
    save(part("bytes 2-3/4", b"cd"), "bytes=2-", headers={"Accept-Encoding": "gzip"})
    assert server.last.headers["Accept-Encoding"] == "gzip"
