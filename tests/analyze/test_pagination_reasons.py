"""What `inspect` says of an operation that looks paged."""

import pytest
import yaml

from tests.analyze.paged_specs import (
    ROWS,
    B,
    N,
    S,
    inspected,
    obj,
    operation_of,
    said,
    spec,
)
from tests.support.clients import cli, write_spec
from tests.support.server import reply

pytestmark = pytest.mark.slow

JOINT = spec(
    {"keyMarker": S, "uploadMarker": S, "limit": N},
    obj(rows=ROWS, nextKeyMarker=S, nextUploadMarker=S),
)
REASONS = {
    "no parameter asks for more": spec({"limit": N}, ROWS),
    "the reply has has_more": spec({}, obj(data=ROWS, has_more=B)),
    "before may take a value of the last item": spec({"before": S, "limit": N}, ROWS),
    "not declared as a count or a cursor": spec(
        {"offset": said(N, "UTC offset in minutes")}, ROWS
    ),
    "says that it changes data": spec({"page": N}, ROWS, "post", "createRows"),
    "a DELETE changes data": spec({"page": N}, ROWS, "delete"),
    "switches it off": spec({"page": N}, ROWS, x_clientsmith_pagination=False),
    "all the items come at once": spec({}, ROWS, x_ms_pageable={"nextLinkName": None}),
    "position is in the path": spec({}, obj(rows=ROWS, has_more=B), path="/r/{page}"),
    "keyMarker and uploadMarker together": JOINT,
}


def table_of(folder, document):
    return cli("inspect", write_spec(folder, document)).stdout


@pytest.mark.parametrize("reason", REASONS)
def test_the_reason_is_in_the_table_and_the_json(tmp_path, reason):
    operation, _ = inspected(tmp_path, REASONS[reason])
    assert (operation["pagination"], operation["evidence"]) == (None, None)
    assert operation["hint"] is None
    assert reason in operation["reason"]
    assert operation["reason"] in table_of(tmp_path, REASONS[reason])


def test_an_operation_that_does_not_look_paged_needs_no_reason(tmp_path):
    assert inspected(tmp_path, spec({"colour": S}, ROWS))[0]["reason"] is None


def test_the_table_says_what_auto_leaves_to_the_response(tmp_path):
    table = table_of(tmp_path, spec({"page": N}, {}))
    assert "page is a page number; the reply declares no list of items" in table
    assert "The first response settles where the items are" in table


def test_cursors_that_go_together_are_a_warning(tmp_path):
    assert "pagination-unclear" in inspected(tmp_path, JOINT)[1]


NUMBERED = {"type": "array", "items": obj(["id"], id=N, serial=N)}
AFTER_SERIAL = said(N, "Rows whose serial is greater than the offset")
HINTED = {
    "a bound": (
        spec({"since_id": S, "max_id": S, "limit": N}, NUMBERED, name="listAll"),
        {"max_id": "1"},
    ),
    "an offset that is a key": (
        spec({"offset": AFTER_SERIAL}, NUMBERED, name="listAll"),
        {"offset": "70"},
    ),
    "a POST that says nothing": (
        spec({"offset": N}, NUMBERED, "post", "everyRow"),
        {"offset": "1"},
    ),
}


@pytest.mark.parametrize("name", HINTED)
def test_a_hint_works_as_it_is_printed(tmp_path, generate, server, name):
    document, second_query = HINTED[name]
    operation, warnings = inspected(tmp_path, document)
    table = table_of(tmp_path, document)
    line = table[table.index("x-clientsmith-pagination") :].splitlines()[0]
    assert not warnings or line in warnings
    operation_of(document).update(yaml.safe_load(line))
    pasted, warnings = inspected(tmp_path, document)
    assert (pasted["pagination"], warnings) == (operation["hint"], "")
    server.answer(reply([{"id": 1, "serial": 70}]), reply([]))
    with generate(document).Client(base_url=server.url) as client:
        endpoint = getattr(client.rows, pasted["name"].partition(".")[2])
        assert [row.id for row in endpoint.paginate()] == [1]
    assert server.last.query == second_query


def test_a_hint_has_the_settings_that_descriptions_call_for(tmp_path):
    linked = obj(data=ROWS, next_url=said(S, "Fetch it with a GET."))
    document = spec({}, linked, "post", "everyRow", obj(text=S))
    assert inspected(tmp_path, document)[0]["hint"]["method"] == "GET"
    query = {"cursor": said(S, "It must be sent alone.")}
    document = spec(query, obj(data=ROWS, next_cursor=S), "post", "everyRow")
    assert inspected(tmp_path, document)[0]["hint"]["alone"]
