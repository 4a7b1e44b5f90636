import json
import threading

import pytest

from tests.extract.support import CURSOR, column, lines, paged, tables, write_lines
from tests.support.server import HANG_UP, Reply, reply


@pytest.fixture
def each(tmp_path):
    return lambda *records: ["--each", write_lines(tmp_path / "in.jsonl", records)]


def echo(seen):
    return reply({"name": seen.target})


def test_records_run_at_once_and_land_in_order(run, server, each, tmp_path):
    together = threading.Barrier(3, timeout=20)

    def answer(seen):
        if "after" not in seen.query:
            together.wait()
        owner = int(seen.query["ownerId"])
        return paged([{"id": owner * 100 + n} for n in range(11)])(seen)

    server.answer(answer)
    records = [{"user": {"id": n}, "code": "not a filter"} for n in (1, 2, 3)]
    flags = [*each(*records), "--field", "ownerId=user.id", "--to", "p.sqlite"]
    run("extract", "pets.list_pets", *flags)
    rows = tables(tmp_path / "p.sqlite")["pets"]
    assert [(row["_input_owner_id"], row["id"]) for row in rows] == [
        (owner, owner * 100 + n) for owner in (1, 2, 3) for n in range(11)
    ]
    assert not any("code" in seen.query for seen in server.requests)


def test_fields_by_name_take_the_parameters_types(run, server, each):
    server.answer(reply({}))
    run(
        "call", "pets.list_pets", *each({"ownerId": "5", "code": 7, "sizes": 1, "x": 0})
    )
    assert server.last.target == "/pets?ownerId=5&code=7&sizes=1"


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf{"petId": 1}\r\n\r\n  {"petId": 2.0}  \r\n',
        b'{"petId": 1, "t": "\xe2\x80\xa8"}\n\xef\xbb\xbf{"petId": 2}',
    ],
)
def test_files_as_people_save_them(run, server, tmp_path, content):
    (tmp_path / "in.jsonl").write_bytes(content)
    run("call", "pets.get_pet", "--each", "in.jsonl")
    assert sorted(seen.path for seen in server.requests) == ["/pets/1", "/pets/2"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"petId": 1', "not JSON"),
        (b"[1]", "not an object"),
        (b"[\n{}\n]", "jq -c '.[]'"),
        (b"{\n}", "indented JSON"),
        (b'{"petId": 1e99999999999999999999}', "exponent"),
        (b'{"petId": 1, "t": "\xe9"}', "UTF-8"),
        (b'{"petId": 1, "petId": 2}', "twice"),
        (b'{"petId": NaN}', "NaN"),
        (b'{"petId": null}', "--field pet_id=FIELD"),
        (b'{"petId": "x"}', "takes an integer"),
        (b'{"petId": 1.5}', "expected an integer"),
    ],
)
def test_a_bad_line_stops_everything(run, server, tmp_path, line, message):
    (tmp_path / "in.jsonl").write_bytes(b'{"petId": 1}\n\n' + line)
    for command in (["call"], ["extract", "--to", "a.csv"]):
        flags = ["pets.get_pet", "--each", "in.jsonl", *command[1:]]
        text = run(command[0], *flags, code=2).stderr
        assert "in.jsonl, line 3: " in text
        assert message in text
    assert not server.requests


def test_no_records_give_an_empty_table(run, each, tmp_path):
    run("extract", "pets.get_pet", *each(), "--to", "p.csv")
    assert tables(tmp_path / "p.csv")["p"] == []


def test_a_file_for_each_reply(run, server, each, tmp_path):
    server.answer(echo)
    names = ["a b", "../x", "/etc", "..", "nul"]
    flags = each(*({"n": n, "name": name} for n, name in enumerate(names)))
    run("call", "GET", "/f/{n}", *flags, "--output", "out/{name}")
    found = {
        p.name: json.loads(p.read_bytes())["name"] for p in (tmp_path / "out").iterdir()
    }
    safe = ["a b", "%2E.%2Fx", "%2Fetc", "%2E%2E", "%6Eul"]
    assert found == {name: f"/f/{n}" for n, name in enumerate(safe)}
    flags = each({"n": 1, "name": "b"}, {"n": 2, "name": "B"})
    result = run("call", "GET", "/f/{n}", *flags, "--output", "{name}", code=2)
    assert "line 2: an earlier line's reply" in result.stderr


def bodies(server):
    return [seen.json for seen in server.requests]


def test_records_as_bodies(run, server, each):
    records = [{"id": 1, "name": None}, {"id": 2}]
    run("call", "pets.create_pet", *each(*records), "--as-body", "--concurrency", 1)
    assert bodies(server) == records


def test_a_template(run, server, each):
    template = '{"n": "{{a.n}}", "text": "{{ t }} no. {{a.n}}", "list": ["{{none}}"]}'
    flags = each({"a": {"n": 1}, "t": '"{{none}}', "none": None})
    run("call", "POST", "/x", *flags, "--template", template)
    assert bodies(server) == [{"n": 1, "text": '"{{none}} no. 1', "list": [None]}]
    result = run("call", "POST", "/x", *flags, "--template", '["{{non}}"]', code=2)
    assert "did you mean 'none'" in result.stderr


def test_a_templates_keys_are_filled_too(run, server, each):
    flags = ["POST", "/x", "--template", '{"{{k}}": 1, "b": 2}']
    run("call", *flags, *each({"k": "a"}))
    assert bodies(server) == [{"a": 1, "b": 2}]
    assert "same name" in run("call", *flags, *each({"k": "b"}), code=2).stderr


def test_a_bad_record_in_a_batch_is_named_by_its_own_line(run, server, each):
    flags = [*each({}, {}, {}, {"label": 1}), "--batch", 2, "--batch-into", "tags"]
    assert "in.jsonl, line 4: " in run("call", "pets.create_pet", *flags, code=2).stderr
    assert not server.requests


def test_batches_do_not_mix_parameters(run, server, each):
    flags = each(*({"shop": shop, "n": n} for n, shop in enumerate("aaab")))
    flags += ["--batch", 2, "--batch-into", "ns", "--template", '"{{n}}"']
    run("call", "POST", "/{shop}", *flags, "--concurrency", 1)
    assert [(seen.path, seen.json["ns"]) for seen in server.requests] == [
        ("/a", [0, 1]),
        ("/a", [2]),
        ("/b", [3]),
    ]


def test_children(run, server, each, tmp_path):
    children = [{"order": "2", "n": 1}, {"order": 1.0, "n": 2}, {"order": 2, "n": 3}]
    flags = [*each({"id": 1}, {"id": 2}, {"id": 3}), "--batch", 9, "--join", "order=id"]
    flags += ["--children", write_lines(tmp_path / "parts.jsonl", children)]
    run("call", "POST", "/x", *flags)
    assert [column(order["parts"], "n") for order in server.last.json] == [
        [2],
        [1, 3],
        [],
    ]
    write_lines(tmp_path / "parts.jsonl", [*children, {"order": 4}])
    assert "parts.jsonl, line 4" in run("call", "POST", "/x", *flags, code=2).stderr
    assert len(server.requests) == 1


def test_a_failed_write_says_what_was_sent(run, server, each):
    server.answer(Reply(204), Reply(422))
    flags = [*each(*({"id": n} for n in range(4))), "--as-body", "--concurrency", 1]
    result = run("call", "pets.create_pet", *flags, code=1)
    assert json.loads(result.stdout)["line"] == 1
    assert "line 2: status failure" in result.stderr
    assert "Line 3 and those after it were not sent" in result.stderr
    assert len(server.requests) == 2


@pytest.mark.parametrize("answer", [Reply(500), Reply(409), HANG_UP])
def test_retry_never_repeats_a_write(run, server, each, clock, answer):
    server.answer(answer, Reply(204))
    run("call", "POST", "/x", *each({}), "--as-body", "--on-failure", "retry", code=1)
    assert len(server.requests) == 1


def test_retry_repeats_any_failed_read(run, server, clock):
    server.answer(Reply(404), HANG_UP, reply([1]))
    result = run("extract", "GET", "/x", "--to", "x.csv", "--on-failure", "retry")
    assert "1 row, 3 requests, 2 retries" in result.stderr


def test_ignored_failures_are_kept(run, server, each, tmp_path, monkeypatch):
    def answer(seen):
        if seen.path == "/2":
            return Reply(404, seen.headers["Authorization"].encode())
        if seen.path == "/3" and "after" in seen.query:
            return HANG_UP
        return paged([{"id": n} for n in range(3)])(seen)

    monkeypatch.setenv("CLIENTSMITH_TOKEN", "s3cret")
    server.answer(answer)
    flags = [*each(*({"n": n} for n in (1, 2, 3, 4))), "--pagination", CURSOR]
    flags += ["--on-failure", "ignore", "--errors", "e.jsonl", "--retries", 0]
    result = run("extract", "GET", "/{n}", *flags, "--to", "x.sqlite")
    assert "8 rows" in result.stderr
    assert "line 3: transfer failure (after 2 of its rows)" in result.stderr
    keys = ("line", "layer", "status", "body", "rows_kept")
    for found in (
        lines(tmp_path / "e.jsonl"),
        tables(tmp_path / "x.sqlite")["items_errors"],
    ):
        assert [[failure[key] for key in keys] for failure in found] == [
            [2, "status", 404, "Bearer ***", 0],
            [3, "transfer", None, None, 2],
        ]
    assert column(lines(tmp_path / "e.jsonl"), "input") == [{"n": 2}, {"n": 3}]


def test_call_keeps_ignored_failures(run, server, each, tmp_path):
    server.answer(lambda seen: Reply(400 if seen.json["id"] == 2 else 204))
    flags = [
        *each({"id": 1}, {"id": 2}, {"id": 3}),
        "--as-body",
        "--on-failure",
        "ignore",
    ]
    run("call", "pets.create_pet", *flags, "--errors", "e.jsonl")
    assert column(lines(tmp_path / "e.jsonl"), "input") == [{"id": 2}]
    run("call", "pets.create_pet", *flags, "--errors", "e.jsonl", code=2)
    run(
        "call", "pets.create_pet", *flags, "--errors", "in.jsonl", "--overwrite", code=2
    )


def test_a_part_of_the_pages_is_not_passed_off_as_all(run, server):
    server.answer(paged([{"id": n} for n in range(3)]), Reply(404))
    run("extract", "pets.list_pets", "--to", "p.csv", "--on-failure", "ignore", code=1)
