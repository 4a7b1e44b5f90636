"""Where a later run begins, and what it does if the server's rows contradict the file."""

from datetime import timedelta

import pytest

from tests.support.server import reply
from tests.sync.shop import LIKES, NOTES, ORDERS, SINCE, START, WHOLE, changes

NOW = START + timedelta(days=9)
EPOCH = int(NOW.timestamp())
EARLIER = "2026-01-05T02:00:00Z"


def since(**settings):
    return ORDERS | {"incremental": SINCE | settings}


@pytest.mark.parametrize(
    ("value", "settings", "sent"),
    [
        (EARLIER, {}, EARLIER),
        ("2026-01-05T02:00:00.5+01:00", {}, "2026-01-05T02:00:00.5+01:00"),
        (EARLIER, {"lag": "90m"}, "2026-01-05T00:30:00Z"),
        (EARLIER, {"lag": 5}, "2026-01-05T01:59:55Z"),
        # The server's day may begin after that of UTC.
        (EARLIER, {"param": "day"}, "2026-01-04"),
        (EARLIER, {"param": "epoch"}, "1767578400"),
        (EARLIER, {"param": "epoch", "format": "milliseconds"}, "1767578400000"),
        (EARLIER, {"param": "code", "format": "at>=%Y/%m/%d"}, "at>=2026/01/05"),
        (EARLIER, {"param": "query:changed"}, EARLIER),
        ("2026-01-05", {"param": "day"}, "2026-01-05"),
        ("2026-01-05T02:00:00", {}, "2026-01-05T02:00:00"),
        (1767578400000, {}, EARLIER),
        (1767578400, {"param": "epoch", "lag": "1m"}, "1767578340"),
        ("1767578400.000200", {"param": "code"}, "1767578400.000200"),
        (1767578400.5, {"param": "epoch"}, "1767578400"),
        ("2026-01-05 02:00:00+02", {"param": "code"}, "2026-01-05 02:00:00+02"),
        (41, {"param": "epoch", "lag": 2}, "39"),
        # A value after the server's Date would hide the changes until then.
        ("2030-01-01T00:00:00Z", {}, "2026-01-09T23:59:59Z"),
        ("2026-01-09T23:00:00", {}, "2026-01-09T11:59:59"),
        (EPOCH * 1000 + 5, {"param": "epoch"}, str((EPOCH - 1) * 1000)),
    ],
)
def test_the_bound_has_the_form_that_its_parameter_takes(
    project, shop, value, settings, sent
):
    project.write(orders=since(field="at", **settings))
    shop.now = NOW
    shop.serve_rows({"id": 1, "at": value})
    project.sync()
    assert shop.server.last.query == {}
    assert project.sync()["orders"]["warnings"] == []
    assert list(shop.server.last.query.values()) == [sent]


def test_a_bound_may_be_in_the_body_and_have_a_start(project, shop):
    settings = since(param="body:filter.after", start="2025-06-01T00:00:00Z")
    settings |= {"operation": "POST /orders/search", "items": "data"}
    project.write(orders=settings | {"body": {"filter": {"kind": "book"}}})
    shop.now = NOW
    shop.serve_rows({"id": 1, "updated": EARLIER})
    for bound in ("2025-06-01T00:00:00Z", EARLIER):
        project.sync()
        assert shop.server.last.json == {"filter": {"kind": "book", "after": bound}}


def test_a_row_that_changes_behind_the_reader_comes_next_time(project, shop, place):
    project.write(orders=ORDERS)
    shop.fill(7)

    def change(seen):
        if seen.query.get("after") == "2":
            shop.put(0, name="behind")
            shop.put(6, name="ahead")

    shop.before = change
    project.sync()
    shop.before = lambda seen: None
    assert changes(project.sync()["orders"]) == (0, 1, 0)
    shop.check_orders(place)


@pytest.mark.parametrize("base", [0, 200_000_000])
def test_a_counter_out_of_order_is_trusted_up_to_the_first_page(project, shop, base):
    project.write(orders=since(field="version", param="epoch"))
    for number, version in enumerate([5, 9, 2, 30]):
        shop.put(number, version=base + version)
    project.sync(), project.sync()
    assert project.targets[0] == f"/orders?epoch={base + 9}"


def test_a_row_that_counted_pages_pass_over_comes_next_time(project, shop, place):
    project.write(orders=ORDERS | {"operation": "GET /orders/by-change"})
    shop.fill(7)
    project.sync()
    for number in range(7):
        shop.put(number, name="second")
    shop.before = lambda seen: seen.query.get("offset") == "3" and shop.put(1)
    assert "same place again" in project.sync()["orders"]["warnings"][-1]
    assert place.column("SELECT name FROM orders").count("second") < 7
    shop.before = lambda seen: None
    project.sync()
    shop.check_orders(place)


def test_pages_that_end_short_delete_nothing(project, shop, place):
    project.write(orders=WHOLE)
    shop.fill(5)
    project.sync()
    shop.before = lambda seen: shop.page([shop.orders[0]], total=5)
    report = project.sync()["orders"]
    assert "1 of 5" in report["warnings"][0]
    assert "none are deleted" in report["warnings"][1]
    shop.check_orders(place)


def test_a_stopped_read_goes_on_and_catches_up(project, shop, place):
    project.write(orders=ORDERS, notes=NOTES)
    shop.fill(10)
    shop.before = lambda seen: seen.query.get("after") == "5" and reply({}, 500)
    project.sync(code=1)
    shop.put(0, name="changed meanwhile")
    shop.before = lambda seen: seen.path == "/orders/7/notes" and reply({}, 500)
    assert "for the parent 7" in project.sync(code=1)["notes"]["error"]
    assert project.targets[0] == "/orders?after=5"
    shop.check_orders(place)
    shop.before = lambda seen: None
    project.sync()
    assert {target[8] for target in project.targets[1:]} == set("0789")
    shop.check_notes(place)


@pytest.mark.parametrize("status", [410, 500])
def test_a_checkpoint_that_has_expired_is_given_up(project, shop, place, status):
    project.write(orders=ORDERS)
    shop.fill(7)
    shop.before = lambda seen: seen.query.get("after") == "5" and reply({}, 500)
    project.sync(code=1)
    shop.before = lambda seen: len(project.targets) == 1 and reply({}, status)
    project.sync()
    assert project.targets[:2] == ["/orders?after=5", "/orders"]
    shop.check_orders(place)


def test_resume_goes_on_with_a_stream_that_has_no_increments(project, shop, place):
    project.write(orders=WHOLE | {"resume": True}, notes=NOTES | {"resume": True})
    shop.fill(7)
    shop.before = lambda seen: seen.query.get("after") == "5" and reply({}, 500)
    project.sync(code=1)
    shop.before = lambda seen: seen.path == "/orders/5/notes" and reply({}, 500)
    project.sync(code=1)
    assert [t for t in project.targets if "notes" not in t] == ["/orders?after=5"]
    shop.before = lambda seen: None
    assert project.sync()["notes"]["requests"] == 2
    shop.check_orders(place), shop.check_notes(place)
    assert project.sync()["notes"]["requests"] == 7


def test_each_parent_has_its_own_watermark(project, shop, place):
    project.write(orders=WHOLE, notes=NOTES | {"incremental": SINCE})
    shop.put_note(5, 1)
    shop.fill(2)
    project.sync()
    shop.put(5)
    assert changes(project.sync()["notes"]) == (1, 0, 0)
    assert sorted("since" in t for t in project.targets[1:]) == [False, True, True]
    shop.check_notes(place)


def test_a_feed_goes_on_from_its_last_cursor(project, shop, place):
    project.write(
        orders=ORDERS | {"operation": "GET /changes", "incremental": "cursor"}
    )
    shop.fill(4)
    project.sync()
    shop.put(1, name="first"), shop.put(1, name="second"), shop.put(2, deleted=True)
    report = project.sync()["orders"]
    assert (project.targets, changes(report)) == (["/changes?after=4"], (0, 1, 1))
    assert report["warnings"] == []
    shop.check_orders(place)


@pytest.mark.parametrize(
    ("settings", "token"),
    [
        ({"cursor": "sync", "param": "code"}, "t1"),
        ({"cursor": "sync"}, "https://elsewhere.example/orders?code=t1"),
    ],
)
def test_a_feed_may_have_a_token_of_its_own(project, shop, settings, token):
    project.write(orders=ORDERS | {"incremental": settings})
    shop.before = lambda seen: shop.page([{"id": 1}], sync=token)
    project.sync(), project.sync()
    assert project.targets == ["/orders?code=t1"]


@pytest.mark.parametrize(
    ("marks", "kept"),
    [
        ("mark", [0, 1, 2, 3, 8, 9, 10, 11]),
        ({"mark": ["Y", 1]}, [0, 1, 2, 3, 4, 5, 8, 9, 10, 11]),
        ({"mark": False}, [0, *range(2, 12)]),
    ],
)
def test_what_marks_a_tombstone(project, shop, place, marks, kept):
    project.write(orders=WHOLE | {"deleted_when": marks})
    sent = [None, False, 0, "0001-01-01T00:00:00Z", True, EARLIER, "Y", 1]
    sent += ["0000-00-00 00:00:00", "N", "FALSE", {}]
    shop.serve_rows(*({"id": n, "mark": mark} for n, mark in enumerate(sent)))
    project.sync()
    assert place.column("SELECT id FROM orders") == kept


@pytest.mark.parametrize(
    ("settings", "rows", "problem"),
    [
        ({"key": "ID"}, [{"id": 1}], "no value for the key ID. It has 'id'"),
        ({}, [{"id": 1}, {"id": None}], "no value for the key id"),
        ({}, [{"id": 1}, {"id": "1", "name": "b"}], "the key id is not unique"),
        ({}, [{"id": 1, "updated": "5 May"}], "neither a number nor a time"),
        ({"deleted_when": "name"}, [{"id": 1, "name": "active"}], "neither yes nor no"),
        ({"key": ["id", "nmae"]}, [{"id": 1, "name": "a"}], "did you mean 'name'"),
        ({"on_drift": "fail"}, [{"id": 1, "name": 5}], "name"),
    ],
)
def test_rows_that_contradict_the_file_are_not_written(
    project, shop, place, settings, rows, problem
):
    project.write(orders=ORDERS | settings)
    shop.serve_rows(*rows)
    assert problem in project.sync(code=1)["orders"]["error"]
    assert place.run("SELECT * FROM orders") == []


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        (since(param="query:ignored"), "ignores that parameter"),
        (since(field="changed"), "some rows have no changed"),
        (ORDERS | {"deleted_when": "delted"}, "did you mean 'deleted'"),
    ],
)
def test_a_setting_that_has_no_effect_is_reported(
    project, shop, place, settings, warning
):
    project.write(orders=settings)
    shop.fill(3)
    project.sync()
    [said] = project.sync()["orders"]["warnings"]
    assert warning in said
    assert f"warning: orders: {said}" in project.result.stderr
    shop.check_orders(place)


def test_other_settings_start_the_stream_afresh(project, shop, place):
    project.write(orders=ORDERS)
    shop.fill(4)
    project.sync()
    project.write(orders=ORDERS, notes=NOTES)
    project.sync()
    shop.check_notes(place)
    del shop.orders[0]
    project.write(orders=ORDERS | {"params": {"code": "007"}}, notes=NOTES)
    assert changes(project.sync()["orders"]) == (0, 0, 1)
    assert project.targets[0] == "/orders?code=007"
    for value in "ab":
        project.write(orders=ORDERS | {"query": {"api_key_id": value}}, notes=NOTES)
        project.sync()
        assert project.targets[0] == f"/orders?api_key_id={value}"
    shop.check_orders(place), shop.check_notes(place)


def test_a_refused_parent_fails_the_stream_or_is_skipped(project, shop, place):
    project.write(orders=WHOLE, notes=NOTES)
    shop.fill(3)
    project.sync()
    shop.before = lambda seen: seen.path == "/orders/1/notes" and reply({}, 403)
    assert "skip_statuses: [403]" in project.sync(code=1)["notes"]["error"]
    project.write(orders=WHOLE, notes=NOTES | {"skip_statuses": [403]})
    shop.put_note(2, 2)
    assert project.sync()["notes"]["skipped"] == 1
    shop.check_notes(place)


def test_a_parent_with_a_null_has_no_children(project, shop, place):
    parent = {"stream": "orders", "fields": {"orderId": "customer.id"}}
    project.write(orders=WHOLE, notes=NOTES | {"parent": parent})
    shop.fill(3)
    shop.put(0, customer={"id": 2}), shop.put(1, customer={"id": 1})
    project.sync()
    shop.put(1, customer={"id": None})
    project.sync()
    assert place.run("SELECT _parent_key, name FROM notes") == [("0", "note 2.1")]
    parent["fields"] = {"orderId": "custmer.id"}
    project.write(orders=WHOLE, notes=NOTES | {"parent": parent})
    assert "has no field 'custmer.id'" in project.sync(code=1)["notes"]["error"]


def test_a_row_that_is_pushed_onto_the_next_page_is_no_clash(project, shop, place):
    project.write(orders=WHOLE | {"operation": "GET /orders/by-change"})
    pages = {"0": [1, 2, 3], "3": [3, 4]}
    shop.before = lambda seen: shop.page(
        [
            {"id": n, "link": seen.target}
            for n in pages.get(seen.query.get("offset"), [])
        ]
    )
    assert "same place again" in project.sync()["orders"]["warnings"][-1]
    assert place.column("SELECT id FROM orders") == [1, 2, 3, 4]


@pytest.mark.parametrize(("totals", "kept"), [((7, 7), [3]), ((6, 7), [])])
def test_an_overlap_deletes_nothing_unless_rows_were_added(
    project, shop, place, totals, kept
):
    style = {"style": "offset", "param": "offset", "items": "data", "total": "total"}
    project.write(
        orders=WHOLE | {"operation": "GET /orders/by-change", "pagination": style}
    )
    shop.fill(7)
    project.sync()
    pages = {"0": [0, 1, 2], "3": [2, 4, 5], "6": [6]}
    shop.before = lambda seen: shop.page(
        [shop.orders[number] for number in pages.get(seen.query["offset"], [])],
        total=totals[seen.query["offset"] != "0"],
    )
    project.sync()
    assert place.column("SELECT id FROM orders WHERE id = 3") == kept


def test_a_feed_whose_link_only_counts_is_refused(project, shop):
    style = {"style": "next_url", "url": "next", "items": "data"}
    project.write(orders=ORDERS | {"incremental": "cursor", "pagination": style})
    shop.before = lambda seen: shop.page([{"id": 1}], next="/orders?page=2")
    assert "only counts rows" in project.sync(code=1)["orders"]["error"]


def test_a_cursor_may_go_in_an_undeclared_header(project, shop):
    project.write(
        orders=ORDERS | {"incremental": {"cursor": "at", "param": "header:X-At"}}
    )
    shop.before = lambda seen: shop.page([{"id": 1}], at=7)
    project.sync(), project.sync()
    assert shop.server.last.headers["X-At"] == "7"


def test_a_child_that_returns_to_its_parent_gets_all_its_rows(project, shop, place):
    shop.fill(4)
    top = {"operation": NOTES["operation"], "params": {"orderId": 1}, "key": "id"}
    for notes, names in [(NOTES, []), (top, [f"{project.api}.notes"]), (NOTES, [])]:
        project.write(orders=ORDERS, notes=notes)
        project.sync(*names)
    shop.check_notes(place)


def test_a_repair_goes_on_after_a_read_with_gaps(project, shop, place):
    project.write(orders=WHOLE)
    shop.fill(4)
    project.sync()
    place.run("DROP TABLE orders_lines")
    shop.before = lambda seen: shop.page([shop.orders[0]], total=4)
    project.sync()
    shop.before = lambda seen: None
    project.sync()
    shop.check_orders(place)


@pytest.mark.parametrize(("reread", "missing"), [(True, set()), (False, {3})])
def test_counted_pages_without_a_total_are_read_twice(
    project, shop, place, reread, missing
):
    project.write(
        orders=since() | {"operation": "GET /orders/by-change", "reread": reread}
    )
    shop.fill(7)

    def delete(seen):
        if seen.query.get("offset") == "3":
            shop.orders.pop(0, None)

    shop.before = delete
    project.sync()
    assert set(range(7)) - set(place.column("SELECT id FROM orders")) == missing
    assert project.sync()["orders"]["fetched"] == 1


def test_counted_pages_with_a_total_are_read_once(project, shop):
    project.write(orders=ORDERS | {"operation": "GET /orders/by-change"})
    shop.fill(5)
    shop.before = lambda seen: shop.page(
        list(shop.orders.values())[int(seen.query["offset"]) :][:3],
        headers={"X-Total-Count": "5"},
    )
    assert project.sync()["orders"]["fetched"] == 5


@pytest.mark.parametrize(("nights", "recovers"), [(2, True), (3, False)])
def test_a_parent_that_seems_gone_is_tried_three_times(
    project, shop, place, nights, recovers
):
    project.write(orders=ORDERS, notes=NOTES | {"skip_statuses": [404]})
    shop.fill(2)
    shop.before = lambda seen: seen.path == "/orders/0/notes" and reply({}, 404)
    assert [project.sync()["notes"]["skipped"] for _ in range(nights)] == [1] * nights
    shop.before = lambda seen: None
    assert project.sync()["notes"]["rows"] == 1 + recovers


def test_emptying_a_table_is_said_aloud(project, shop):
    project.write(orders=WHOLE)
    shop.fill(2)
    project.sync()
    shop.before = lambda seen: shop.page(None)
    assert "all 2 were deleted" in project.sync()["orders"]["warnings"][-1]


@pytest.mark.parametrize("sent", ["busy", {"error": "busy"}])
def test_an_error_in_place_of_an_unpaged_list_replaces_nothing(
    project, shop, place, sent
):
    project.write(orders=WHOLE, notes=NOTES, likes=LIKES)
    shop.fill(1)
    project.sync()
    shop.before = lambda seen: "likes" in seen.path and reply(sent)
    assert "may be an error" in project.sync(code=1)["likes"]["error"]
    shop.check_likes(place)
