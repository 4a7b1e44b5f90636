"""Replies that are not plain data: a 202, a gzip file, and one that has drifted."""

import gzip
import json

import pytest

from clientsmith.extract import CallFailed, extract
from clientsmith_runtime import ACCEPT, Client
from tests.extract.support import column, lines, paged, write_lines
from tests.support.clients import cli, write_spec
from tests.support.server import Reply, reply

ROWS = [{"id": n} for n in range(3)]
RUNNING = reply({"state": "running"}, 202, {"Retry-After": "1"})
TO = ["--to", "o.jsonl"]


@pytest.mark.parametrize(
    "answer", [RUNNING, Reply(202), reply([], 202), reply({"data": ROWS}, 202)]
)
@pytest.mark.parametrize("target", [["GET", "/x"], ["pets.list_pets"]])
def test_a_202_is_not_data(run, server, tmp_path, target, answer):
    server.answer(answer)
    (tmp_path / "o.jsonl").write_text("old")
    for command, *flags in (["extract", *TO], ["call", "--output", "o.jsonl"]):
        said = run(command, *target, *flags, "--overwrite", code=1).stderr
        assert "so this is not data" in said
        assert "--on-failure retry" in said
    assert (tmp_path / "o.jsonl").read_text() == "old"


def test_a_202_is_waited_out_for_a_read_only(run, server, clock, tmp_path):
    server.answer(RUNNING, reply(ROWS), RUNNING)
    run("extract", "GET", "/x", *TO, "--on-failure", "retry")
    assert lines(tmp_path / "o.jsonl") == ROWS
    run("extract", "POST", "/x", "--to", "p.jsonl", "--on-failure", "retry", code=1)
    assert len(server.requests) == 3


def test_a_202_may_be_what_is_wanted(run, server, tmp_path):
    server.answer(RUNNING)
    assert "warning" in run("extract", "POST", "/x", *TO, "--items", "$").stderr
    assert lines(tmp_path / "o.jsonl") == [{"state": "running"}]
    assert run("call", "POST", "/x").stderr == "202\n"
    assert "warning" in run("call", "GET", "/x").stderr
    client = Client(base_url=server.url, routes={202: ACCEPT})
    with client, pytest.warns(UserWarning, match="202"):
        assert extract(client, "GET /x", tmp_path / "p.jsonl").rows == 1


@pytest.mark.slow
def test_an_operation_that_only_accepts(run, server, tmp_path):
    spec = "paths: {/jobs: {post: {responses: {202: {description: Begun}}}}}"
    cli("generate", write_spec(tmp_path, spec), "--out", "only_accepts")
    server.answer(RUNNING)
    result = run("extract", "POST /jobs", *TO, client=tmp_path / "only_accepts")
    assert "warning: a reply has status 202" in result.stderr


def packed(content, label="application/gzip"):
    return Reply(200, content, {"Content-Type": label})


WHOLE = gzip.compress(json.dumps(ROWS, indent=1).encode())


@pytest.mark.parametrize(
    "label", ["application/x-gzip", "application/octet-stream", "application/json"]
)
@pytest.mark.parametrize(
    "content",
    [
        WHOLE,
        gzip.compress(b"\xef\xbb\xbf" + json.dumps(ROWS).encode() + b"\n"),
        b"".join(gzip.compress(json.dumps(row).encode() + b"\r\n") for row in ROWS),
        gzip.compress("".join(f"\x1e{json.dumps(row)}\n" for row in ROWS).encode()),
    ],
    ids=["indented", "marked", "lines", "sequence"],
)
def test_a_gzip_file_is_read(run, server, tmp_path, label, content):
    server.answer(packed(content, label))
    run("extract", "GET", "/report", *TO)
    assert lines(tmp_path / "o.jsonl") == ROWS


@pytest.mark.parametrize("label", ["application/gzip", "binary/octet-stream"])
@pytest.mark.parametrize(
    "content", [WHOLE, gzip.compress(WHOLE)], ids=["once", "twice"]
)
def test_a_gzip_file_with_a_content_encoding(run, server, tmp_path, label, content):
    headers = {"Content-Type": label, "Content-Encoding": "gzip"}
    server.answer(Reply(200, content, headers))
    run("extract", "GET", "/report", *TO)
    assert lines(tmp_path / "o.jsonl") == ROWS


@pytest.mark.parametrize("start", [b'<?xml version="1.0"?>', b""])
def test_a_gzip_file_of_xml_gives_the_rows_of_a_plain_one(run, server, start):
    xml = start + b"<set><url><at>a</at></url><url><at>b</at></url></set>"
    server.answer(packed(xml, "application/xml"), packed(gzip.compress(xml)))
    command = ["extract", "GET", "/map", "--to", "-", "--items", "url"]
    assert run(*command).stdout == run(*command).stdout == '{"at":"a"}\n{"at":"b"}\n'


@pytest.mark.parametrize("label", ["text/csv", "text/plain"])
def test_a_gzip_file_labelled_as_its_text_is_not_data(run, server, label):
    server.answer(packed(gzip.compress(b"id,name\n1,a\n"), label))
    assert "call --output" in run("extract", "GET", "/report", *TO, code=1).stderr


@pytest.mark.parametrize("items", [[], ["--items", "data"]])
@pytest.mark.parametrize("page", [b"<!DOCTYPE html><p>Log in</p>", b"<HTML></HTML>"])
def test_a_gzip_file_of_html_is_not_data(run, server, page, items):
    server.answer(packed(gzip.compress(page)))
    assert "call --output" in run("extract", "GET", "/x", *TO, *items, code=1).stderr


def test_gzip_files_are_paged_and_checked(run, server, tmp_path):
    rows = [*ROWS, {"id": "x"}]
    server.answer(lambda seen: packed(gzip.compress(paged(rows)(seen).body)))
    assert "1 drifted value" in run("extract", "pets.list_pets", *TO).stderr
    assert lines(tmp_path / "o.jsonl") == rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (WHOLE[:-4], "gzip file that cannot be read"),
        (WHOLE[:12] + b"\xff" * 9 + WHOLE[21:], "gzip file that cannot be read"),
        (gzip.compress(b"id,name\n1,a\n"), "call --output"),
        (gzip.compress(b'{"id": 1}\n{"id":'), "cannot be read"),
    ],
    ids=["cut", "corrupt", "csv", "half a line"],
)
def test_a_gzip_file_without_rows_is_refused(run, server, tmp_path, content, message):
    server.answer(packed(content))
    assert message in run("extract", "GET", "/report", *TO, code=1).stderr
    run("call", "GET", "/report", "--output", "saved")
    assert (tmp_path / "saved").read_bytes() == content
    assert not (tmp_path / "o.jsonl").exists()


def test_a_gzip_file_is_held_to_the_size_of_a_reply(server, tmp_path):
    server.answer(packed(gzip.compress(b"[" + b" " * 10_000 + b"]")))
    client = Client(base_url=server.url, max_reply_size=1000)
    with client, pytest.raises(CallFailed, match="max_reply_size"):
        extract(client, "GET /x", tmp_path / "o.jsonl")


def test_drift_stops_the_run_before_its_page(run, server, tmp_path):
    rows = [*ROWS, {"id": "x"}]
    server.answer(paged(rows))
    command = ["extract", "pets.list_pets", *TO, "--resume"]
    assert "$.data[1].id" in run(*command, "--on-drift", "fail", code=1).stderr
    assert lines(tmp_path / "o.jsonl") == rows[:2]
    run(*command)
    assert lines(tmp_path / "o.jsonl") == rows


@pytest.mark.parametrize("command", [["call"], ["extract", *TO]])
def test_drift_is_not_skipped(run, server, tmp_path, command):
    server.answer(reply({"id": "x"}))
    flags = ["--each", write_lines(tmp_path / "in", [{"petId": 1}]), *command[1:]]
    flags += ["--on-drift", "fail", "--on-failure", "ignore"]
    assert "$.id" in run(command[0], "pets.get_pet", *flags, code=1).stderr


def test_drift_needs_a_spec(run):
    assert "no effect" in run("call", "GET", "/x", "--on-drift", "fail").stderr


def test_an_undeclared_query_goes_with_every_page(run, server, tmp_path):
    server.answer(paged(ROWS))
    assert "--query" in run("call", "pets.list_pets", "--param", "a=1", code=2).stderr
    command = ["extract", "pets.list_pets", *TO, "--resume", "--query", "ownerId=1"]
    query = ["--query", "f[]=a&b", "--query", "f[]=007"]
    run(*command, *query, "--query", "token=old", "--limit", 1)
    assert "other arguments" in run(*command, "--query", "f[]=c", code=2).stderr
    run(*command, *query, "--query", "token=new")
    assert column(lines(tmp_path / "o.jsonl"), "id") == [0, 1, 2]
    wanted = {("f[]", "a&b"), ("f[]", "007"), ("ownerId", "1")}
    assert all(wanted < set(seen.pairs) for seen in server.requests)


def test_a_query_without_a_spec(run, server):
    run(
        "call",
        "GET",
        "/x/{n}?a=0",
        "--param",
        "n=1",
        "--query",
        "n=2",
        "--query",
        "a=3",
    )
    assert server.last.target == "/x/1?n=2&a=3"
    shown = run("call", "pets.list_pets", "--query", "api_key=s3cret", "--dry-run")
    assert "api_key=***" in shown.stdout
