"""Responses that are several JSON values."""

from pathlib import Path

import pytest

from tests.support.server import Reply

ROWS = b'{"id":1,"price":0.12345678901234567890123}\n{"id":2}\n'


@pytest.mark.parametrize(
    ("label", "body"),
    [
        ("application/json", ROWS),
        ("application/json-seq", ROWS.replace(b"{", b"\x1e{\n")),
    ],
)
def test_each_value_is_a_row_with_all_its_digits(run, server, label, body):
    server.answer(Reply(200, body, {"Content-Type": label}))
    run("extract", "GET", "/watch", "--to", "rows.jsonl")
    assert Path("rows.jsonl").read_bytes() == ROWS


def test_an_error_in_the_stream_fails_the_run(run, server):
    body = ROWS + b'{"error": {"message": "busy"}}\n'
    server.answer(Reply(200, body, {"Content-Type": "application/json"}))
    assert (
        "busy" in run("extract", "GET", "/watch", "--to", "rows.jsonl", code=1).output
    )
