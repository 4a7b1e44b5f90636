"""The file's settings, the command's output, and the function."""

import gc
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import clientsmith
from clientsmith.project import read
from tests.support.clients import cli, import_from, write_spec
from tests.support.server import reply
from tests.sync.shop import LIKES, NOTES, ORDERS, PAGE, SINCE, SPEC, WHOLE


@pytest.mark.parametrize(
    ("settings", "line", "problem"),
    [
        ({"incrmental": SINCE}, "incrmental", "did you mean 'incremental'"),
        ({"operation": "GET /order"}, "GET /order\n", "did you mean 'GET /orders'"),
        ({"params": {"cod": 1}}, "cod", "did you mean 'code'"),
        ({"params": {"epoch": "soon"}}, "soon", "takes an integer"),
        ({"incremental": SINCE | {"param": "sinse"}}, "sinse", "did you mean 'since'"),
        ({"incremental": SINCE | {"lag": "1 month"}}, "lag", "a duration such as"),
        ({"incremental": SINCE | {"start": "then"}}, "start", "since"),
        ({"incremental": SINCE | {"format": "iso"}}, "format: iso", "or a pattern"),
        ({"incremental": SINCE | {"param": "body:a"}}, "body:a", "takes no body"),
        ({"incremental": SINCE, "key": None}, "incremental", "needs a `key`"),
        ({"incremental": SINCE, "params": {"since": "x"}}, "param:", "another setting"),
        ({"incremental": "cursor", "pagination": False}, "cursor", "pages by a cursor"),
        ({"pagination": {"style": "page", "parm": "p"}}, "parm", "'param'"),
        ({"items": "$..x"}, "items", "cannot be read"),
        ({"operation": NOTES["operation"]}, "{orderId}", "needs orderId"),
        ({"parent": {"stream": "frist", "fields": {"a": "b"}}}, "frist", "'first'"),
        ({"parent": {"stream": "last", "fields": {"a": "b"}}}, "m: last", "ancestor"),
        ({"parent": {"stream": "first", "fields": {"zz": "id"}}}, "zz", "no parameter"),
        ({"skip_statuses": [404]}, "skip_statuses", "with a parent"),
        ({"prefetch": True}, "prefetch", "a number from 0 to 256"),
        ({"params": {"code": "${CODE}"}}, "CODE", "client_parameters"),
        ({"concurrency": 0}, "concurrency", "from 1 to"),
    ],
)
def test_a_wrong_setting_names_its_line(project, settings, line, problem):
    project.write(first=WHOLE, last=WHOLE | settings)
    said = project.run(code=2).stderr
    text = Path("clientsmith.yaml").read_text()
    number = text[: text.index(line)].count("\n") + 1
    assert f"clientsmith.yaml, line {number}: " in said
    assert (problem in said, "--" in said) == (True, False), said
    assert (project.targets, Path(project.place.address).exists()) == ([], False)


def test_the_closing_table(project, shop):
    project.write(orders=ORDERS, notes=NOTES)
    shop.fill(4)
    shop.before = lambda seen: "notes" in seen.path and reply({}, 500)
    result = project.run(code=1)
    assert result.stdout.splitlines() == [
        "Stream  Added  Changed  Deleted  Rows  Requests  Status",
        "orders      4        0        0     4         2  complete",
        "notes       0        0        0     0         4  failed",
    ]
    assert "orders: complete, 4 rows in 2 requests" in result.stderr
    assert "Error: notes: for the parent 0: status failure" in result.stderr


def test_with_strict_a_warning_fails_the_command_and_the_rows_stay(
    project, shop, place
):
    project.write(orders=WHOLE)
    shop.fill(2)
    project.run("--strict")
    shop.put(2, weight="heavy")
    assert "warnings for orders" in project.run("--strict", code=1).stderr
    shop.check_orders(place)
    assert "warning:" in project.run().stderr


def test_strict_allows_the_skips_that_a_stream_asks_for(project, shop):
    project.write(orders=WHOLE, notes=NOTES | {"skip_statuses": [404]})
    shop.fill(2)
    shop.before = lambda seen: reply({}, 404) if "/1/" in seen.path else None
    assert project.sync("--strict")["notes"]["skipped"] == 1


def test_a_named_stream_brings_its_ancestors(project, shop, place):
    project.write(other=WHOLE, likes=LIKES, notes=NOTES, orders=ORDERS)
    shop.fill(3)
    assert list(project.sync(f"{project.api}.notes")) == ["orders", "notes"]
    shop.put(0, deleted=True), shop.put_note(1, 2), shop.put(1), shop.put(2)
    assert list(project.sync(f"{project.api}.orders")) == ["orders"]
    project.sync(f"{project.api}.likes", "--full")
    assert "since" in project.targets[0]
    shop.check_notes(place), shop.check_likes(place)
    assert f"did you mean '{project.api}.notes'" in project.run("notes", code=2).stderr


def test_the_function_takes_a_client_and_raises_with_its_report(project, shop, place):
    project.write(orders=ORDERS, notes=NOTES)
    shop.fill(4)
    package, heard = import_from(project.client.parent, project.api), []
    with package.Client(base_url=shop.server.url, headers={"X-Mine": "1"}) as client:
        report = clientsmith.sync(
            to=place.address, client=client, on_progress=heard.append
        )
        assert (report.ok, report.streams["notes"].added) == (True, 4)
        assert shop.server.last.headers["X-Mine"] == "1"
        assert sorted({r.fetched for r in heard if r.stream == "orders"} - {0}) == [
            3,
            4,
        ]
        shop.before = lambda seen: reply({}, 401)
        with pytest.raises(
            clientsmith.SyncFailed, match="orders: auth failure"
        ) as caught:
            clientsmith.sync(
                project.api, to=place.address, client={project.api: client}
            )
    copy = pickle.loads(pickle.dumps(caught.value))
    assert copy.report.streams["notes"].status == "blocked"


def test_retries_count_as_requests(project, shop, place, clock):
    project.write(orders=WHOLE)
    shop.before = lambda seen: len(project.targets) == 1 and reply({}, 503)
    package = import_from(project.client.parent, project.api)
    with package.Client(base_url=shop.server.url, retry=package.Retry(1)) as client:
        report = clientsmith.sync(to=place.address, client=client)
    assert report.streams["orders"].requests == len(project.targets) == 2


def test_a_newer_state_is_left_alone(project, shop, place):
    project.write(orders=WHOLE)
    project.sync()
    [state] = place.column("SELECT state FROM _clientsmith_streams")
    assert json.loads(state)["format"] == 1
    place.run("UPDATE _clientsmith_streams SET state = json_set(state, '$.format', 2)")
    assert "by a newer Clientsmith" in project.run(code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--to", "a.duckdb"], "pip install 'clientsmith[duckdb]'"),
        (["--to", "postgresql:///a"], "pip install 'clientsmith[postgres]'"),
        (["--to", "a.csv"], "ends in .sqlite or .duckdb"),
        (["--to", "a.sqlite", "--dask", "127.0.0.1:1"], "needs PostgreSQL"),
        (["--to", "clientsmith.db"], "not a database"),
        (["--to", "a.sqlite", "--project", "none.yaml"], "clientsmith init"),
        ([], "Give --to"),
    ],
)
def test_a_wrong_argument_is_explained(project, monkeypatch, arguments, problem):
    project.write(orders=WHOLE)
    Path("clientsmith.db").write_text("text" * 100)
    for driver in ("duckdb", "psycopg"):
        monkeypatch.setitem(sys.modules, driver, None)
    result = cli("sync", *arguments)
    assert (result.exit_code, problem in result.stderr) == (2, True), result.output


def test_no_secret_reaches_the_database(project, shop, place):
    project.write(orders=ORDERS | {"query": {"api_key": "hunter2"}}, notes=NOTES)
    shop.fill(7)
    shop.before = lambda seen: seen.query.get("after") == "5" and reply(
        seen.target, 500
    )
    result = project.run("--json", code=1)
    assert shop.server.last.query["api_key"] == "hunter2"
    assert "hunter2" not in result.output
    assert b"hunter2" not in Path(place.address).read_bytes()


def test_a_page_is_freed_without_a_garbage_collection(project, shop, place):
    project.write(orders=WHOLE)
    shop.fill(30)
    gc.collect()
    gc.disable()
    try:
        clientsmith.sync(to=place.address)
        kept = [each for each in gc.get_objects() if type(each).__name__ == "Order"]
    finally:
        gc.enable()
    assert len(kept) <= 2 * PAGE


def test_a_parent_leaves_another_apis_stream_alone(project, shop, place):
    project.write(orders=WHOLE, notes=NOTES)
    project.sync()
    place.run(
        "UPDATE _clientsmith_streams SET state = json_set(state, '$.api', 'other')"
        " WHERE name = 'notes'"
    )
    said = project.run(f"{project.api}.orders", code=2).stderr
    assert "notes in" in said and "is a stream of other" in said


@pytest.mark.slow
def test_a_proposal_is_appended_only_where_it_fits(project):
    write_spec(Path(), SPEC)
    head = "format: 1\nout: .\napis:\n    one:\n        spec: spec.yaml\n"
    file = Path("clientsmith.yaml")
    file.write_text(f"{head}    two:\n        spec: spec.yaml")

    def append(api):
        with file.open("a") as stdout:
            command = [sys.executable, "-m", "clientsmith", "sync", "--discover", api]
            return subprocess.run(command, stdout=stdout).returncode

    assert (append("one"), append("two")) == (2, 0)
    assert {stream.api for stream in read(file).streams} == {"two"}


@pytest.mark.slow
def test_a_file_of_another_kind_is_not_given_to_duckdb(project, place):
    project.write(orders=WHOLE)
    project.sync()
    Path(place.address).rename("a.duckdb")
    assert "is not a DuckDB file" in cli("sync", "--to", "a.duckdb").stderr
