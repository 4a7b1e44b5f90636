"""When a stream is incremental, and how it learns of deleted rows."""

from datetime import timedelta

import pytest

from clientsmith.streams import Feed, Since
from tests.discovery.support import (
    FLAG,
    NUMBER,
    TEXT,
    TIME,
    array,
    as_json,
    get,
    in_path,
    listing,
    operation,
    query,
    record,
)

ROW = {"id": NUMBER, "created_at": TIME, "updated_at": TIME}
SINCE = query("updated_since", TIME)
SECOND = timedelta(seconds=1)


@pytest.mark.parametrize(
    ("parameter", "more"),
    [
        (SINCE, {}),
        (query("updated_at__gte", TIME), {}),
        (query("filter[updated_at][gte]", TIME), {}),
        (query("since", TIME, "Only orders updated after this time."), {}),
        (query("modifiedAfter", TIME), {"lag": SECOND}),
        (query("min_updated", NUMBER, "In milliseconds."), {"format": "milliseconds"}),
        (query("updated_from", TEXT, "As YYYY-MM-DD."), {"format": "%Y-%m-%d"}),
    ],
)
def test_a_bound_on_the_time_of_change_gives_increments(propose, parameter, more):
    others = [query("created_after", TIME), query("updated_before", TIME)]
    streams = propose({"/orders": listing(*others, parameter, **ROW)})
    expected = Since(field="updated_at", param=parameter["name"], **more)
    assert streams["orders"].incremental == expected
    assert "--full" in streams.checks


@pytest.mark.parametrize(
    "parameter",
    [
        query("updated_before", TIME),
        query("updated_by"),
        query("updated_at", TIME),
        query("shipped_after", TIME),
        query("since", NUMBER, "Only orders with an ID greater than this."),
        query("If-Modified-Since") | {"in": "header"},
    ],
)
def test_other_filters_give_none(propose, parameter):
    assert "incremental:" not in propose({"/orders": listing(parameter, **ROW)}).text


@pytest.mark.parametrize(
    ("path", "is_edited", "is_active"),
    [("/orders", False, False), ("/events", False, True), ("/events", True, False)],
)
def test_a_bound_on_creation_is_only_for_rows_that_never_change(
    propose, path, is_edited, is_active
):
    paths = {path: listing(query("created_since", TIME), id=NUMBER, created_at=TIME)}
    if is_edited:
        paths[path + "/{id}"] = {"patch": operation({}, in_path("id"))}
    streams = propose(paths)
    assert bool(streams[path[1:]].incremental) == is_active
    assert "miss" in streams.checks
    assert "incremental: {field: created_at, param: created_since}" in streams.text


def test_a_bound_in_the_body_must_be_about_the_rows_themselves(propose):
    times = record(updated=record(before_=TIME, after_=TIME))
    body = as_json(record(flows=times, runs=times, offset=NUMBER, limit=NUMBER))
    search = operation(array(record(id=TEXT, updated=TIME)), requestBody=body)
    streams = propose({"/runs/filter": {"post": search}})
    expected = Since(field="updated", param="body:runs.updated.after_", lag=SECOND)
    assert streams["runs"].incremental == expected


def test_a_default_filter_that_rows_can_leave_rules_out_increments(propose):
    state = query("state", {"enum": ["open", "closed"], "default": "open"})
    streams = propose({"/orders": listing(SINCE, state, **ROW)})
    assert streams["orders"].incremental is None
    assert "state is open by default" in streams.checks


@pytest.mark.parametrize(
    ("token", "feed"),
    [
        ("nextSyncToken", Feed(cursor="nextSyncToken", param="syncToken")),
        ("@odata.deltaLink", Feed(cursor="@odata.deltaLink")),
    ],
)
def test_a_token_for_the_next_run_makes_a_feed(propose, token, feed):
    reply = record(items=array(record(id=TEXT)), nextPageToken=TEXT, **{token: TEXT})
    streams = propose({"/files": get(reply, query("pageToken"), query("syncToken"))})
    assert streams["files"].incremental == feed


@pytest.mark.parametrize(
    ("fields", "marks"),
    [
        ({"is_deleted": FLAG}, {"is_deleted": []}),
        ({"deleted_at": TIME}, {"deleted_at": []}),
        (
            {"status": {"enum": ["live", "archived", "deleted"]}},
            {"status": ["deleted"]},
        ),
        ({"archived": FLAG, "deleted": NUMBER, "can_delete": FLAG}, {}),
    ],
)
def test_tombstones_are_asked_for_only_if_they_can_be_told(propose, fields, marks):
    switch = query("include_deleted", FLAG)
    stream = propose({"/orders": listing(SINCE, switch, **ROW, **fields)})["orders"]
    assert stream.deleted_when == marks
    assert stream.params == ({"include_deleted": True} if marks else {})


def test_the_filters_of_undeclared_rows_stand_for_their_fields(propose):
    filters = [query("_since", NUMBER), query("id"), query("last_modified", NUMBER)]
    streams = propose(
        {"/records": get(record(data=array({"type": "object"})), *filters)}
    )
    stream = streams["records"]
    assert stream.key == ("id",)
    assert stream.incremental == Since(field="last_modified", param="_since")
    assert stream.deleted_when == {"deleted": []}
    assert streams.checks.count("CHECK") == 3


def test_a_required_bound_asks_for_a_start(propose):
    streams = propose({"/orders": listing(SINCE | {"required": True}, **ROW)})
    assert not streams
    assert "param: updated_since, start: null}" in streams.text
    assert "params:" not in streams.text
