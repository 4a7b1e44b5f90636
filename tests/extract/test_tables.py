import json
import re
import sqlite3
from contextlib import closing

import pyarrow.parquet
import pytest

from tests.extract.support import CURSOR, SPEC, TABULAR, column, lines, paged, tables
from tests.support.clients import cli, write_spec
from tests.support.server import Reply, reply

pytestmark = pytest.mark.slow

TYPED = ["sqlite", "parquet"]


@pytest.fixture
def landed(run, server, tmp_path):
    def landed(rows, ending, *flags, spec=True, **options):
        server.answer(rows if isinstance(rows, Reply) else paged(rows))
        target = (
            ["pets.list_pets"] if spec else ["GET", "/pets", "--pagination", CURSOR]
        )
        run("extract", *target, "--to", f"pets.{ending}", *flags, **options)
        return tables(tmp_path / f"pets.{ending}")

    return landed


def raw(rows):
    body = f'{{"data": [{rows}], "next": null}}'.encode()
    return Reply(200, body, {"Content-Type": "application/json"})


def test_objects_become_columns_and_arrays_tables(landed, any_pets):
    tags = [{"label": "a", "votes": [3, 4]}, {"label": "b"}]
    rows = [
        {"id": 7, "owner": {"name": "Ann"}, "owner_name": "flat", "order": "x"},
        {"id": 8, "photoUrls": ["u", "v"], "mother": {"id": 1}, "labels": {"k": "v"}},
        {"tags": tags, "grid": [[1, 2], []]},
    ]
    found = landed(rows, "sqlite", "--prefix", "raw_", client=any_pets)
    first, second, _ = found.pop("raw_pets")
    assert (first["owner_name"], first["owner_name_2"]) == ("flat", "Ann")
    assert (first["order"], first["weight"]) == ("x", None)
    assert (second["mother"], second["labels"]) == ('{"id":1}', '{"k":"v"}')
    wanted = ("_parent_row", "_parent_id", "_position", "value", "label")
    assert {
        name: [tuple(row[key] for key in wanted if key in row) for row in rows]
        for name, rows in found.items()
    } == {
        "raw_pets_photo_urls": [(2, 8, 0, "u"), (2, 8, 1, "v")],
        "raw_pets_grid": [(3, None, 0, "[1,2]"), (3, None, 1, "[]")],
        "raw_pets_tags": [(3, None, 0, "a"), (3, None, 1, "b")],
        "raw_pets_tags_votes": [(1, 0, 3), (1, 1, 4)],
    }


def test_types_come_from_the_models_even_with_no_rows(landed, tmp_path):
    names = ("id", "name", "weight", "alive")
    assert landed([], "sqlite")["pets_tags"] == landed([], "parquet")["pets_tags"] == []
    schema = pyarrow.parquet.read_schema(tmp_path / "pets.parquet")
    assert [str(schema.field(n).type) for n in names] == [
        "int64",
        "string",
        "double",
        "bool",
    ]
    with closing(sqlite3.connect(tmp_path / "pets.sqlite")) as database:
        found = dict(
            database.execute("SELECT name, type FROM pragma_table_info('pets')")
        )
    assert [found[name] for name in names] == ["INTEGER", "TEXT", "REAL", "BOOLEAN"]


AWKWARD = (
    '{"id":"007","name":5,"weight":9007199254740993,"alive":1,"born":"2024-01-01T00:00:00.123456789Z"}',
    '{"id":123456789012345678901234,"name":"\\ud800","weight":0.12345678901234567890123,"new":{"a":"é"}}',
    '{"id":9007199254740993,"name":"007","weight":NaN,"owner":"Ann","tags":"none"}',
)


def test_json_lines_are_as_sent(landed, tmp_path):
    landed(raw(",".join(AWKWARD)), "jsonl")
    assert (tmp_path / "pets.jsonl").read_text("utf-8").splitlines() == list(AWKWARD)


@pytest.mark.parametrize("ending", TYPED)
def test_a_value_that_its_column_would_change_is_kept_beside_it(landed, ending):
    rows = landed(raw(",".join(AWKWARD)), ending)["pets"]
    assert column(rows, "id") == [None, None, 9007199254740993]
    assert column(rows, "id__json") == ['"007"', "123456789012345678901234", None]
    assert column(rows, "name") == [None, None, "007"]
    assert column(rows, "name__json") == ["5", '"\\ud800"', None]
    assert column(rows, "weight__json") == [
        "9007199254740993",
        "0.12345678901234567890123",
        "NaN",
    ]
    assert column(rows, "alive__json") == ["1", None, None]
    assert rows[0]["born"] == "2024-01-01T00:00:00.123456789Z"
    assert (rows[1]["new_a"], rows[2]["owner"], rows[2]["tags"]) == ("é", "Ann", "none")


def test_csv_keeps_every_value_in_its_column(landed):
    rows = landed(raw(",".join(AWKWARD)), "csv")["pets"]
    assert column(rows, "id") == ["007", "123456789012345678901234", "9007199254740993"]
    assert rows[1]["weight"] == "0.12345678901234567890123"
    assert rows[1]["name__json"] == '"\\ud800"'


@pytest.mark.parametrize("ending", TABULAR)
def test_null_absent_and_empty_differ(landed, ending):
    rows = [{}, {"name": None, "tags": None}, {"name": "", "tags": [], "owner": {}}]
    found = landed(rows, ending)["pets"]
    assert [json.loads(row["_empty"] or "{}") for row in found] == [
        {},
        {"name": None, "tags": None},
        {"tags": [], "owner": {}},
    ]
    assert found[2]["name"] == ""


@pytest.mark.parametrize("ending", TABULAR)
def test_late_columns_and_tables_without_a_spec(landed, ending):
    text = 'a,"b"\r\n,c\n'
    rows = [
        {"n": 1, "t": text},
        {"n": 2, "x": None},
        {"n": 2.5, "x": "s", "l": [{"k": 1}]},
    ]
    found = landed(rows, ending, spec=False)
    assert list(map(float, column(found["pets"], "n"))) == [1, 2, 2.5]
    assert (found["pets"][0]["t"], found["pets"][2]["x"]) == (text, "s")
    assert [int(row["_parent_row"]) for row in found["pets_l"]] == [3]


@pytest.mark.parametrize("ending", TABULAR)
def test_names_stay_distinct_and_inside_the_folder(landed, ending, tmp_path):
    keys = ["a", "A", "a ", "_row", "", '";--', "=1", "x" * 300, "x" * 301]
    row = {key: f"v{number}" for number, key in enumerate(keys)}
    row |= {"../up": ["1"], "UP": ["2"], "errors": ["3"]}
    found = landed([row], ending, spec=False)
    kept = [v for v in found.pop("pets")[0].values() if str(v).startswith("v")]
    assert kept == [f"v{number}" for number in range(len(keys))]
    assert {name: rows[0]["value"] for name, rows in found.items()} == {
        "pets_up": "1",
        "pets_up_2": "2",
        "pets_errors_2": "3",
    }


def test_rows_that_are_too_wide_or_deep_end_as_json(landed):
    deep = json.loads('{"a":' * 9 + "1" + "}" * 9)
    wide = {f"k{number}": number for number in range(3000)}
    [row] = landed([deep | wide], "sqlite", spec=False)["pets"]
    assert row["a_a_a_a_a_a"] == '{"a":{"a":{"a":1}}}'
    own = {key: value for key, value in row.items() if key.startswith("k")}
    assert own | json.loads(row["_rest"])[""] == wide


def test_formulas_stay_text(landed, tmp_path):
    texts = ["=1+1", "+49 30", "-x", "@a", "\t1", " =1", "'=1", "-5", "it's", ""]
    rows = landed([{"name": text, "id": -3} for text in texts], "csv")["pets"]
    assert column(rows, "name") == [*(f"'{text}" for text in texts[:7]), *texts[7:]]
    assert b'10,-3,"",,' in (tmp_path / "pets.csv").read_bytes()


def test_a_table_may_have_any_name_in_sql(landed):
    assert len(landed([{"id": 1}], "sqlite", "--table", 'a"; b')['a"; b']) == 1


def test_status_and_headers(landed):
    answer = reply({"data": [{"_status": "own"}]}, headers={"ETag": "e"})
    flags = ["--add-status", "--add-header", "ETag"]
    [row] = landed(answer, "sqlite", *flags)["pets"]
    assert (row["_status"], row["_header_e_tag"], row["_status_2"]) == (200, "e", "own")
    assert landed(answer, "jsonl", *flags)["pets"] == [
        {"_status": "own", "__status": 200, "_header": {"ETag": "e"}}
    ]


@pytest.mark.parametrize(
    ("answer", "flags", "rows"),
    [
        (reply({"a": [1]}), [], [{"a": [1]}]),
        (reply([1, None]), [], [1, None]),
        (reply({"a": {"b": [1, 2]}}), ["--items", "a.b"], [1, 2]),
        (Reply(204), [], []),
        (reply({}), ["--items", "a"], []),
        (Reply(200, b"<r/>", {"Content-Type": "text/xml"}), ["--items", "i"], []),
        (Reply(200, b"[1]", {"Content-Type": "text/plain"}), [], [1]),
        (
            Reply(200, b"<r><i>a</i><i>b</i></r>", {"Content-Type": "text/xml"}),
            ["--items", "i"],
            ["a", "b"],
        ),
    ],
)
def test_one_reply(run, server, tmp_path, answer, flags, rows):
    server.answer(answer)
    run("extract", "GET", "/x", "--to", "x.jsonl", *flags)
    assert lines(tmp_path / "x.jsonl") == rows


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        (reply({"a": []}), ["--items", "b"]),
        (Reply(200, b"a,b\n1,2\n", {"Content-Type": "text/csv"}), []),
        (Reply(200, b"<html>", {"Content-Type": "text/html"}), []),
    ],
)
def test_a_reply_without_rows_fails(run, server, tmp_path, answer, flags):
    server.answer(answer)
    assert (
        "reply failure"
        in run("extract", "GET", "/x", "--to", "x.csv", *flags, code=1).stderr
    )
    assert list(tmp_path.iterdir()) == []


def test_a_reply_in_json_lines_keeps_its_digits(run, server, tmp_path):
    body = b'{"a":0.12345678901234567890123}\n{"a":1E+400}\n'
    server.answer(Reply(200, body, {"Content-Type": "application/x-ndjson"}))
    run("extract", "GET", "/x", "--to", "x.jsonl")
    assert (tmp_path / "x.jsonl").read_bytes() == body


@pytest.mark.parametrize(
    ("path", "table"),
    [
        ("/pet/findByStatus", "pets"),
        ("/v1/animals/search", "animals"),
        ("/api/search", "search"),
        ("/shops/1/search", "search"),
        ("/shops/1/list-prices.json", "list_prices"),
    ],
)
def test_a_table_is_named_for_what_is_looked_for(run, server, tmp_path, path, table):
    listed = "{type: array, items: {$ref: '#/components/schemas/Pet'}}"
    content = "{application/json: {schema: " + listed + "}}"
    spec = SPEC.replace(
        "paths:\n",
        f"paths:\n  {path}:\n    get:\n      responses:\n"
        f"        200: {{description: Pets, content: {content}}}\n",
    )
    name = re.sub(r"\W", "_", f"at{path}").lower()
    cli("generate", write_spec(tmp_path, spec), "--out", name)
    server.answer(reply([]))
    run("extract", f"GET {path}", "--to", "x.sqlite", client=name)
    found = tables(tmp_path / "x.sqlite")
    assert {table, f"{table}_tags", f"{table}_photo_urls"} <= found.keys()


def test_another_pagination(run, any_pets, server, tmp_path):
    pages = {"0": [{"id": 1}], "1": [{"id": 2}], "2": []}
    server.answer(
        lambda seen: reply({"data": pages[seen.query.get("at", "0")], "next": "x"})
    )
    flags = ["pets.list_pets", "--to", "p.jsonl", "--overwrite", "--pagination"]
    run("extract", *flags, "{style: offset, param: at, items: data}", client=any_pets)
    assert lines(tmp_path / "p.jsonl") == [{"id": 1}, {"id": 2}]
    run("extract", *flags, "none", "--items", "data", client=any_pets)
    assert lines(tmp_path / "p.jsonl") == [{"id": 1}]
    assert "needs 'param'" in run("extract", *flags, "offset", code=2).stderr


def test_the_closing_count(run, server, clock):
    server.answer(Reply(503), paged([{"id": "x"}, {"id": 2}, {"id": "y"}]))
    result = run("extract", "GET", "/", "--to", "a.csv", "--pagination", CURSOR)
    assert result.stderr == "3 rows, 3 requests, 1 retry, 0 skips, 0 drifted values\n"
    result = run("extract", "pets.list_pets", "--to", "b.jsonl")
    warning, counts = result.stderr.splitlines()
    assert warning.startswith("warning: pets.list_pets: $.data[0].id")
    assert counts.endswith("2 drifted values")


def test_the_rate_limit(run, server, clock):
    server.answer(paged([{"id": n} for n in range(6)]))
    run(
        "extract",
        "GET",
        "/",
        "--to",
        "a.csv",
        "--pagination",
        CURSOR,
        "--rate-limit",
        "1/m",
    )
    assert 120 <= sum(clock.sleeps) < 125
