"""`clientsmith.dlt.source`, loaded by dlt itself. Each load costs up to a second."""

import datetime as dt
import json
import logging
import re
import shutil
import sys
from decimal import Decimal
from pathlib import Path

import dlt
import pytest
from dlt.pipeline.exceptions import PipelineStepFailed

import clientsmith
from tests.support.server import Reply, reply
from tests.sync.fixtures import project, shop, shop_client  # noqa: F401
from tests.sync.places import Place
from tests.sync.shop import LIKES, NOTES, ORDERS, SINCE, WHOLE

# ruff: noqa: F811


@pytest.fixture
def place(tmp_path):
    return Place(tmp_path / "warehouse.duckdb")


@pytest.fixture
def open_pipeline(place, tmp_path, monkeypatch):
    monkeypatch.setenv("RUNTIME__DLTHUB_TELEMETRY", "false")
    monkeypatch.setenv("ENABLE_RUNTIME_TRACE", "false")
    monkeypatch.setenv("DLT_DATA_DIR", str(tmp_path / "dlt"))
    monkeypatch.setenv("LOAD__WORKERS", "1")

    def open_pipeline(destination=None):
        destination = destination or dlt.destinations.duckdb(connection)
        options = {"dataset_name": "main", "pipelines_dir": str(tmp_path / "dlt")}
        return dlt.pipeline("test", destination=destination, **options)

    # dlt would otherwise open the file anew for each step, which is slow.
    with place.connect() as connection:
        yield open_pipeline


@pytest.fixture
def pipeline(open_pipeline):
    return open_pipeline()


@pytest.fixture
def load(pipeline, shop):
    def load(*names, **options):
        shop.server.requests.clear()
        pipeline.run(clientsmith.dlt.source(*names, **options))

    return load


def check_orders(shop, place):
    live = [shop.orders[number] for number in shop.orders if shop.is_live(number)]
    assert sorted(
        place.run(
            "SELECT o.id, o.name, l.sku, t.value FROM orders__lines__tags t"
            " FULL JOIN orders__lines l ON l._dlt_id = t._dlt_parent_id"
            " FULL JOIN orders o ON o._dlt_id = l._dlt_parent_id"
        )
    ) == sorted(
        (order["id"], order["name"], line["sku"], tag)
        for order in live
        for line in order["lines"]
        for tag in line["tags"]
    )


def test_three_generations_follow_the_server(project, shop, place, load, open_pipeline):
    project.write(orders=ORDERS, notes=NOTES, likes=LIKES)
    shop.fill(7)
    load()
    shop.put(0, name="new", lines=[{"sku": "a", "tags": ["b", "c"]}])
    shop.put_note(0, 2, name="twice twice")
    shop.put(1, deleted=True)
    shop.put(2)
    shop.notes[2].clear()
    # A scheduler's next task has only the state that is in the destination.
    shutil.rmtree("dlt")
    shop.server.requests.clear()
    open_pipeline().run(clientsmith.dlt.source())
    check_orders(shop, place)
    shop.check_notes(place)
    shop.check_likes(place)
    assert project.targets[0] == "/orders?since=2026-01-01T00%3A02%3A05Z"
    assert {t.split("/")[2] for t in project.targets if "notes" in t} == {"0", "2", "6"}


def test_each_parent_has_a_watermark(project, shop, place, load):
    notes = NOTES | {"incremental": SINCE, "parent": NOTES["parent"] | {"all": True}}
    project.write(orders=ORDERS, notes=notes)
    shop.fill(4)
    for number in (2, 3):
        shop.put_note(0, number)
        shop.put_note(1, number)
    load()
    shop.put_note(0, 2, name="edited")
    shop.put(1, deleted=True)
    load()
    shop.check_notes(place)
    bounds = [seen.query["since"] for seen in shop.server.requests]
    assert len(bounds) == len(set(bounds)) == 4
    del shop.notes[0][1], shop.orders[2]
    load(full=True)
    check_orders(shop, place)
    shop.check_notes(place)


def test_a_stream_without_increments_is_replaced(project, shop, place, load):
    project.write(orders=WHOLE | {"deleted_when": "deleted"}, notes=NOTES)
    shop.fill(3)
    shop.put(1, deleted=True)
    load()
    check_orders(shop, place)
    shop.orders.clear()
    load()
    for table in ("orders", "orders__lines", "orders__lines__tags", "notes"):
        assert place.run(f"SELECT * FROM {table}") == []


def test_a_failure_moves_nothing_and_a_skip_keeps_rows(
    project, shop, place, load, caplog
):
    project.write(orders=ORDERS, notes=NOTES | {"skip_statuses": [403]})
    shop.fill(3)
    load()
    shop.put(0, name="new")
    shop.put_note(0, 1, name="edited")
    shop.put(1)
    shop.before = lambda seen: seen.path == "/orders/0/notes" and reply({}, 409)
    with pytest.raises(PipelineStepFailed, match="notes: for the parent 0: status"):
        load()
    bound = project.targets[0]
    shop.before = lambda seen: seen.path == "/orders/0/notes" and reply({}, 403)
    load()
    assert project.targets[0] == bound
    check_orders(shop, place)
    assert "note 0.1" in place.column("SELECT name FROM notes")
    assert "notes: skipped the parent 0" in caplog.text
    shop.before = lambda seen: None
    load()
    shop.check_notes(place)


def test_new_settings_or_a_limit_start_a_stream_over(
    project, shop, place, pipeline, load
):
    project.write(orders=ORDERS, notes=NOTES)
    shop.fill(3)
    pipeline.run(clientsmith.dlt.source().add_limit(1))
    source = clientsmith.dlt.source().parallelize()
    for has_bound in (False, True):
        shop.server.requests.clear()
        pipeline.run(source)
        assert ("since" in project.targets[0]) == has_bound
        shop.check_notes(place)
    del shop.orders[0]
    notes = NOTES | {"incremental": SINCE}
    project.write(orders=ORDERS | {"params": {"code": "x"}}, notes=notes)
    load()
    check_orders(shop, place)
    shop.check_notes(place)
    columns = pipeline.default_schema.tables["notes"]["columns"]
    assert columns["_key"]["primary_key"]
    assert not columns["_parent_key"].get("merge_key")


def test_the_last_version_in_a_feed_wins(project, shop, place, load):
    feed = {"operation": "GET /changes", "incremental": "cursor"}
    project.write(orders=ORDERS | feed)
    shop.fill(3)
    shop.put(0, name="second")
    shop.put(1, deleted=True)
    load()
    check_orders(shop, place)
    shop.put(1, deleted=False)
    shop.put(2, name="soon gone")
    shop.put(2, deleted=True)
    load()
    assert project.targets == ["/changes?after=5"]
    check_orders(shop, place)


def test_columns_are_typed_and_no_value_changes(project, shop, place, load, caplog):
    project.write(orders=WHOLE)
    exact = (
        '{"id":9223372036854775807,"price":"12345678901234567890123456789.123456789",'
        '"weight":0.30000000000000004,"updated":"2026-01-01T10:00:00.123456Z",'
        '"name":"2026-01-01T00:00:00Z","votes":{"+1":1,"-1":2},"aB":3,"a_b":4,'
        '"名":5,"前":6,"_dlt_id":"mine","_deleted":true,"extra":1}'
    )
    misfits = {
        "id": 2**64,
        "price": "0.0000000001",
        "deleted": "no",
        "updated": "2026-01-01T10:00:00.123456789Z",
        "day": "yesterday",
        "name": "\uf02612",
        "weight": "1e3",
    }
    body = f'{{"data":[{exact},{json.dumps(misfits)}]}}'.encode()
    shop.before = lambda seen: Reply(200, body, {"Content-Type": "application/json"})
    with caplog.at_level(logging.WARNING, "clientsmith.sync"):
        load()
    assert "orders: " in caplog.text
    types = place.types("orders")
    assert [types[name] for name in ("day", "customer_id", "updated", "price")] == [
        *("date", "bigint", "timestamp with time zone", "decimal(38,9)")
    ]
    unusual = [name for name in types if name.startswith(("votes", "a_b", "x"))]
    query = "SELECT {} FROM orders WHERE id IS NOT NULL"
    assert sorted(*place.run(query.format(", ".join(unusual)))) == [1, 2, 3, 4, 5, 6]
    assert place.run(query.format("id, price, weight, updated, name, _dlt_id_2")) == [
        (
            2**63 - 1,
            Decimal("12345678901234567890123456789.123456789"),
            0.30000000000000004,
            dt.datetime(2026, 1, 1, 10, 0, 0, 123456, dt.UTC),
            "2026-01-01T00:00:00Z",
            "mine",
        )
    ]
    columns = ", ".join(f"{name}__json" for name in misfits)
    [row] = place.run(f"SELECT {columns} FROM orders WHERE id IS NULL")
    assert list(map(json.loads, row)) == list(misfits.values())
    shop.serve_rows({"id": 1, "extra": 1.5, "late": True})
    load()
    assert place.run("SELECT extra, extra__json, late FROM orders") == [
        (None, "1.5", True)
    ]


def test_the_example_in_the_docs(project, shop, open_pipeline):
    page = (Path(__file__).parents[2] / "docs" / "dlt.md").read_text("utf-8")
    (example,) = re.findall(r"```python\n(.*?)```", page, re.S)
    example = example.replace('"bigquery"', 'dlt.destinations.duckdb("docs.duckdb")')
    project.write(orders=ORDERS)
    shop.put(1)
    exec(example.replace('source("shop")', f"source({project.api!r})"), {})
    assert Place("docs.duckdb").column("SELECT id FROM shop.orders") == [1]


def test_different_rows_with_one_key_fail(project, shop, load):
    project.write(orders=WHOLE | {"key": "name"})
    shop.fill(5)
    shop.put(4, name="order 0")
    with pytest.raises(
        PipelineStepFailed, match="the key name is not unique"
    ) as caught:
        load()
    assert isinstance(caught.value.exception.__cause__, clientsmith.SyncFailed)


def test_what_dlt_would_get_wrong_is_refused(project, shop, open_pipeline, tmp_path):
    project.write(orders=ORDERS, notes=NOTES)
    with pytest.raises(PipelineStepFailed, match="load orders with it, or before it"):
        open_pipeline().extract(clientsmith.dlt.source().with_resources("notes"))
    files = dlt.destinations.filesystem(str(tmp_path / "files"))
    with pytest.raises(PipelineStepFailed, match="destination that can merge"):
        open_pipeline(files).extract(clientsmith.dlt.source())
    project.write(orders__lines=WHOLE, orders=WHOLE)
    with pytest.raises(PipelineStepFailed, match="dlt would mix its table"):
        open_pipeline().extract(clientsmith.dlt.source())
    assert project.targets == []


def test_mistakes_are_named_before_a_pipeline_runs(project, monkeypatch):
    with pytest.raises(clientsmith.InputError, match="There is no clientsmith"):
        clientsmith.dlt.source()
    project.write(orders=WHOLE | {"params": {"cod": 1}})
    with pytest.raises(clientsmith.InputError, match=f"line {project.line_of('cod')}"):
        clientsmith.dlt.source()
    monkeypatch.setitem(sys.modules, "dlt", None)
    with pytest.raises(clientsmith.InputError, match=r"install 'clientsmith\[dlt\]'"):
        clientsmith.dlt.source()
