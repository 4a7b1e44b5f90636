"""Tables stay equal to the server, in each database."""

import itertools
import json
from datetime import date, datetime
from decimal import Decimal

import pytest

import clientsmith
from tests.support.server import reply
from tests.sync.shop import LIKES, NOTES, ORDERS, SINCE, WHOLE, changes

IN_EVERY_DATABASE = True
SKIPS_GONE = {"skip_statuses": [404]}


def test_a_second_run_fetches_and_writes_only_what_has_changed(project, shop, place):
    project.write(orders=ORDERS, notes=NOTES, likes=LIKES)
    shop.fill(7)
    assert changes(project.sync()["orders"]) == (7, 0, 0)
    untouched = place.run("SELECT _row FROM orders WHERE id IN (0, 6)")
    shop.put(2, name="new name", lines=[{"sku": "other", "tags": ["a", "b"]}])
    shop.notes[2].clear()
    shop.put(3, deleted=True)
    shop.put(9)
    shop.put_note(9, 1, name="same same")
    report = project.sync()
    assert [changes(each) for each in report.values()] == [
        (1, 1, 1),
        (1, 0, 2),
        (2, 0, 4),
    ]
    assert sorted(t for t in project.targets if t.endswith("notes")) == [
        f"/orders/{number}/notes" for number in (2, 6, 9)
    ]
    assert sum(each["requests"] for each in report.values()) == len(project.targets)
    assert place.run("SELECT _row FROM orders WHERE id IN (0, 6)") == untouched
    shop.check_orders(place), shop.check_notes(place), shop.check_likes(place)
    assert [t for t in place.tables() if t.startswith("_")] == [
        "_clientsmith_parts",
        "_clientsmith_streams",
    ]


def test_a_table_changes_over_only_when_its_stream_is_complete(project, shop, place):
    project.write(
        orders=WHOLE, notes=NOTES, other=WHOLE | {"operation": "GET /changes"}
    )
    shop.fill(8)
    project.sync()
    before = place.run("SELECT id, name FROM orders")
    shop.put(0, name="changed")
    del shop.orders[1]
    shop.changes[:] = shop.changes[:2]
    shop.before = lambda seen: seen.target == "/orders?after=6" and reply({}, 500)
    report = project.sync(code=1)
    assert {name: each["status"] for name, each in report.items()} == {
        "orders": "failed",
        "other": "complete",
        "notes": "blocked",
    }
    assert place.run("SELECT id, name FROM orders") == before
    shop.before = lambda seen: None
    shop.put(2, name="changed after the failure")
    assert changes(project.sync()["orders"]) == (0, 2, 1)
    shop.check_orders(place), shop.check_notes(place)


def test_full_deletes_what_has_gone_without_a_tombstone(project, shop, place):
    project.write(orders=ORDERS, notes=NOTES | {"incremental": SINCE})
    shop.fill(4)
    project.sync()
    del shop.orders[0], shop.notes[1][1]
    assert changes(project.sync()["orders"]) == (0, 0, 0)
    report = project.sync("--full")
    assert (changes(report["orders"]), changes(report["notes"])) == (
        (0, 0, 1),
        (0, 0, 2),
    )
    shop.check_orders(place), shop.check_notes(place)


def test_rows_without_a_key_keep_their_copies(project, shop, place):
    project.write(orders={"operation": "GET /orders"})
    for names, counts in [("aab", (3, 0, 0)), ("abc", (0, 0, 0)), ("c", (0, 0, 2))]:
        shop.serve_rows(*({"name": name} for name in names))
        report = project.sync()["orders"]
        assert place.column("SELECT name FROM orders") == list(names)
        assert (changes(report), report["rows"]) == (counts, len(names))


def test_columns_have_real_types_and_lose_nothing(project, shop, place):
    project.write(orders=WHOLE)
    plain = {"updated": "2026-03-04T05:06:07.25Z", "day": "2026-03-04", "price": "0.10"}
    odd = {"updated": "2026-03-04T05:06:07.123456789+02:00", "day": "soon"}
    odd |= {"price": "1" * 40, "name": "a\0b", "weight": 10**30 + 1}
    shop.serve_rows({"id": 1, **plain}, {"id": 2, **odd}, {"id": 3, "name": "\ud800"})
    project.sync()
    if place.kind == "sqlite":
        query = "SELECT updated, day, price FROM orders WHERE id = 1"
        assert place.run(query) == [tuple(plain.values())]
    else:
        assert place.types("orders")["updated"] == "timestamp with time zone"
        query = "SELECT updated AT TIME ZONE 'UTC', day, price FROM orders WHERE id = 1"
        moment = datetime(2026, 3, 4, 5, 6, 7, 250000)
        assert place.run(query) == [(moment, date(2026, 3, 4), Decimal("0.1"))]
    columns = place.types("orders")
    for name, sent in odd.items():
        is_misfit = f"{name}__json" in columns and any(
            place.run(f"SELECT {name}__json FROM orders WHERE id = 2")[0]
        )
        [stored] = place.column(
            f"SELECT {name}{'__json' * is_misfit} FROM orders WHERE id = 2"
        )
        assert (json.loads(stored) if is_misfit else str(stored)) == sent
    assert place.column("SELECT name__json FROM orders WHERE id = 3") == ['"\\ud800"']


def test_later_rows_add_columns_and_settle_their_types(project, shop, place):
    project.write(orders=WHOLE)
    first = {"id": 1, "count": 2**53, "later": None}
    shop.serve_rows(first)
    project.sync()
    place.run("CREATE VIEW names AS SELECT id, name FROM orders")
    local = "2026-03-04T05:06:07"
    shop.serve_rows(first, {"id": 2, "count": 0.5, "later": [7], "updated": local})
    assert changes(project.sync()["orders"]) == (1, 0, 0)
    assert place.column("SELECT count FROM orders") == [0.5, 2**53]
    assert place.column("SELECT value FROM orders_later") == [7]
    [stored] = place.column("SELECT updated FROM orders WHERE id = 2")
    assert stored == (
        local if place.kind == "sqlite" else datetime.fromisoformat(local)
    )
    assert place.column("SELECT id FROM names") == [1, 2]


def test_any_name_stays_a_name(project, shop, place):
    name = 'a "b"; $1 %s -- ?'
    project.write(**{name: WHOLE | {"key": "select"}})
    long = "x" * 70
    fields = [
        "select",
        "xmin",
        "_key",
        "_hash",
        "_row",
        long + "a",
        long + "b",
        '"; --',
    ]
    row = {field: f"'{number}/%\\\n" for number, field in enumerate(fields)}
    shop.serve_rows(row | {long: [1]}, {"select": "y" * 9000, long + "a": 5})
    project.sync()
    assert changes(project.sync()[name]) == (0, 0, 0)
    rows = place.run('SELECT * FROM "a ""b""; $1 %s -- ?"')
    assert len(rows) == 2
    assert any(set(row.values()) <= set(stored) for stored in rows)


def test_the_table_of_an_array_makes_way_for_a_stream(project, shop, place):
    project.write(orders=WHOLE, orders_lines=WHOLE | {"operation": "GET /changes"})
    shop.fill(2)
    project.sync()
    assert place.column("SELECT sku FROM orders_lines_2") == ["s0", "s1"]
    assert place.column("SELECT id FROM orders_lines") == [0, 1]


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM orders WHERE id = 1",
        "DROP TABLE orders",
        "DROP TABLE orders_lines",
        "ALTER TABLE orders DROP COLUMN name",
        "DELETE FROM _clientsmith_parts",
    ],
)
def test_a_damaged_table_is_loaded_again(project, shop, place, damage):
    project.write(orders=ORDERS, notes=NOTES)
    shop.fill(4)
    project.sync()
    place.run(damage)
    assert "so it is read in full" in project.run().stderr
    shop.check_orders(place), shop.check_notes(place)


def test_a_very_wide_row_is_kept(project, shop, place):
    project.write(orders=WHOLE)
    row = {f"field_{number}": f"{number:023}" for number in range(500)}
    shop.serve_rows({"id": 1, **row})
    project.sync()
    [stored] = place.run("SELECT * FROM orders")
    assert all(value in str(stored) for value in row.values())


@pytest.mark.parametrize("has_run", [False, True])
def test_anothers_table_is_left_alone(project, place, has_run):
    project.write(orders=WHOLE)
    if has_run:
        project.sync()
        place.run("DROP TABLE orders")
    place.run("CREATE TABLE orders AS SELECT 7 AS mine")
    assert "is not from this stream" in project.run(code=2).stderr
    assert (place.run("SELECT * FROM orders"), project.targets) == ([(7,)], [])


def test_a_second_run_at_once_is_refused(project, shop, place):
    project.write(orders=WHOLE)
    shop.fill(1)
    refusals = []

    def run_again(seen):
        shop.before = lambda seen: None
        with pytest.raises(clientsmith.InputError) as refusal:
            clientsmith.sync(to=place.address)
        refusals.append(str(refusal.value))

    shop.before = run_again
    project.sync()
    assert refusals[0].startswith("Another run is writing")
    shop.check_orders(place)


def test_a_schema_keeps_its_tables_apart(project, shop, place):
    project.write(orders=WHOLE)
    shop.fill(2)
    if place.kind == "sqlite":
        assert "no schemas" in project.run("--schema", "shop", code=2).stderr
        return
    project.sync("--schema", "shop")
    shop.put(5)
    project.sync()
    catalog = "shop." * (place.kind == "duckdb")
    assert place.column(f"SELECT id FROM {catalog}shop.orders") == [0, 1]
    assert place.column("SELECT id FROM orders") == [0, 1, 5]


def test_a_key_that_two_pages_share_changes_nothing(project, shop, place):
    project.write(orders=WHOLE | {"key": "name"})
    shop.fill(7)
    project.sync()
    shop.put(6, name="order 1")
    report = project.sync(code=1)["orders"]
    assert (
        f"line {project.line_of('key:')}: the key name is not unique" in report["error"]
    )
    assert place.column("SELECT name FROM orders")[-1] == "order 6"
    shop.put(6, name="mended")
    project.sync()
    shop.check_orders(place)


COUNTED = WHOLE | {"operation": "GET /orders/by-change"}


@pytest.mark.parametrize(("reread", "missing"), [(True, set()), (False, {3})])
def test_a_row_that_counted_pages_skip_is_not_deleted(
    project, shop, place, reread, missing
):
    project.write(orders=COUNTED | {"reread": reread}, notes=NOTES | SKIPS_GONE)
    shop.fill(7)
    project.sync()

    def delete(seen):
        if seen.query.get("offset") == "3":
            shop.orders.pop(0, None)

    shop.before = delete
    assert changes(project.sync()["orders"]) == (0, 0, len(missing))
    assert set(range(7)) - set(place.column("SELECT id FROM orders")) == missing
    project.sync()
    shop.check_orders(place), shop.check_notes(place)


def test_counted_pages_are_read_again_only_before_a_deletion(project, shop, place):
    project.write(orders=COUNTED)
    shop.fill(7)
    assert project.sync()["orders"]["fetched"] == 7
    shop.put(1, name="renamed"), shop.put(7)
    assert project.sync()["orders"]["fetched"] == 8
    del shop.orders[4]
    report = project.sync()["orders"]
    assert (report["fetched"], changes(report)) == (14, (0, 0, 1))
    assert report["requests"] == len(project.targets)
    shop.check_orders(place)
    shop.orders = {number: shop.orders[number] for number in (2, 3)}
    assert project.sync()["orders"]["fetched"] == 2
    shop.check_orders(place)


def test_only_the_parent_whose_children_are_absent_is_read_again(project, shop, place):
    by_offset = {"style": "offset", "param": "after", "items": "data"}
    project.write(orders=WHOLE, notes=NOTES | {"pagination": by_offset})
    shop.fill(2)
    for order, number in itertools.product((0, 1), range(2, 6)):
        shop.put_note(order, number)

    def count_pages(seen):
        if seen.path.endswith("/notes"):
            notes, offset = (
                shop.notes[int(seen.path.split("/")[2])],
                seen.query["after"],
            )
            if is_deleting and seen.target == "/orders/1/notes?after=3":
                notes.pop(1, None)
            return shop.page([*notes.values()][int(offset) :][:3])

    shop.before, is_deleting = count_pages, False
    project.sync()
    is_deleting = True
    assert changes(project.sync()["notes"]) == (0, 0, 0)
    first_pages = [each for each in project.targets if each.endswith("after=0")]
    assert sorted(each.split("/")[2] for each in first_pages) == ["0", "1", "1"]


@pytest.mark.parametrize(("on_drift", "left"), [("warn", 0), ("fail", 1)])
def test_a_null_in_place_of_the_list_is_drift(project, shop, place, on_drift, left):
    project.write(orders=WHOLE, notes=NOTES | {"on_drift": on_drift})
    shop.fill(1)
    project.sync()
    shop.before = lambda seen: "notes" in seen.path and shop.page(None)
    report = project.sync(code=left)["notes"]
    [message] = report["warnings"] or [report["error"]]
    assert "data" in message and "null" in message
    assert len(place.column("SELECT id FROM notes")) == left


def test_a_child_stream_that_loses_all_its_rows_says_so(project, shop):
    project.write(orders=WHOLE, notes=NOTES)
    shop.fill(2)
    project.sync()
    shop.notes.clear()
    assert "all 2 were deleted" in project.sync()["notes"]["warnings"][0]


def test_a_passing_null_deletes_no_rows(project, shop, place):
    project.write(orders=WHOLE)
    shop.fill(8)
    project.sync()
    faults = [shop.page(None)]
    shop.before = lambda seen: "after" in seen.query and faults and faults.pop()
    assert changes(project.sync()["orders"]) == (0, 0, 0) and not faults
