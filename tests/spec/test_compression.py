"""Specs that are served compressed."""

import gzip
import json
import tracemalloc
import zlib

import pytest

from clientsmith.spec import limits
from tests.spec.support import STRING, loaded, ref, refusal, with_schemas
from tests.support.server import Reply, reply

SPEC = json.dumps(with_schemas(Pet=STRING)).encode()


def packed(body, *codings):
    for coding in codings:
        body = {"gzip": gzip.compress, "deflate": zlib.compress}[coding](body)
    return Reply(200, body, {"Content-Encoding": ", ".join(codings)})


@pytest.mark.parametrize("codings", ["gzip", "deflate", "gzip gzip", "deflate gzip"])
def test_each_layer_is_undone(server, codings):
    server.answer(packed(SPEC, *codings.split()))
    assert loaded(server.url).schemas == {"Pet": STRING}


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("is_referenced", [False, True])
def test_the_limit_holds_before_memory_is_spent(
    server, monkeypatch, layers, is_referenced
):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    server.answer(reply(with_schemas()))
    loaded(server.url)  # This imports what loading needs.
    first = [reply(with_schemas(Pet=ref("pet")))] * is_referenced
    server.answer(*first, packed(b" " * 10_000_000, *["gzip"] * layers))
    tracemalloc.start()
    try:
        assert "over the limit of 100,000 bytes" in refusal(server.url)
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


def test_a_huge_layer_that_holds_nothing_is_refused(server, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    body = gzip.compress(gzip.compress(b"") * 10_000)
    server.answer(Reply(200, body, {"Content-Encoding": "gzip, gzip"}))
    assert "over the limit of 100,000 bytes" in refusal(server.url)


def test_too_many_layers_are_refused(server):
    server.answer(packed(SPEC, *["gzip"] * 6))
    assert "over the limit of 5 times" in refusal(server.url)


def test_a_body_that_is_cut_short_is_not_read_as_a_shorter_spec(server):
    server.answer(Reply(200, gzip.compress(SPEC)[:-8], {"Content-Encoding": "gzip"}))
    assert "cut short" in refusal(server.url)
