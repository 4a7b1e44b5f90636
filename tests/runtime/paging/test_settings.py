"""Paths, links, a cursor that travels alone, and the direction of a call."""

from dataclasses import dataclass, replace

import pytest

from clientsmith_runtime import (
    Call,
    ConfigError,
    PaginationError,
    PaginationWarning,
    auth,
    paging,
)
from tests.support.listing import ids, page, rows
from tests.support.server import reply

A, B, C = rows(1, 2, 3)
CURSOR = paging.Cursor(param="after", cursor="next", items="data")
BOTH_WAYS = replace(CURSOR, previous="back", previous_param="before")
LAST_ID = paging.LastId(
    param="after", previous_param="before", items="data", has_more="more"
)


@pytest.mark.parametrize(
    ("items", "body"),
    [
        ("data.*", {"data": {"a": A, "b": B, "c": C}}),
        ("*", {"a": A, "b": B, "c": C}),
        ("$.edges[*].node", {"edges": [{"node": A}, {"node": B}, {"node": C}]}),
        (["edges", "*", "node"], {"edges": [{"node": A}, {"node": B}, {"node": C}]}),
        ("groups.*.rows", {"groups": [{"rows": [A, B]}, {}, {"rows": None}, {"rows": [C]}]}),
        ("$.data[*]", {"data": [A, B, C]}),
        ("$['a.b'].rows", {"a.b": {"rows": [A, B, C]}}),
        ("sets[?(@.kind == 'x')].rows", {"sets": [{"kind": "y"}, {"kind": "x", "rows": [A, B, C]}]}),
    ],
)  # fmt: skip
def test_paths_to_the_items(client, server, items, body):
    server.answer(reply(body))
    assert ids(client.paginate("/rows", paging.LinkHeader(items=items))) == [1, 2, 3]


def test_a_map_of_rows_is_refused_with_the_path_that_reads_it(client, server):
    server.answer(reply({"data": {"a": A, "b": B}}))
    with pytest.raises(PaginationError, match=r"'data\.\*'"):
        list(client.paginate("/rows", CURSOR))


def test_a_misspelled_key_after_a_star_is_not_an_empty_page(client, server):
    server.answer(reply({"edges": [{"node": A}]}))
    with pytest.raises(PaginationError, match="not a page"):
        list(client.paginate("/rows", paging.LinkHeader(items="edges.*.nodes")))


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("</b?x=1,2;3>; REL=NEXT", "/b?x=1,2;3"),
        ('</a>; title="x, </c>; rel=next", </b>; rel="last next"', "/b"),
        (r'</a>; title="a \"; rel=\"next", </b> ; rel = next', "/b"),
        ('</a>; rel="prev"; rel="next", </b>; rel="next"', "/b"),
        ('</a>; rel="next"; anchor="/other", </b>; hreflang; rel="next"', "/b"),
        ('</b>; rel="next"; anchor="/rows"', "/b"),
        ('</a>; rel="next-archive"', None),
        ('</a>; rel="next"; results="false"', None),
    ],
)
def test_a_link_header_is_read_by_rfc_8288(client, server, header, target):
    server.answer(reply([A], headers={"Link": header}), reply([B]))
    list(client.paginate("/rows", paging.LinkHeader()))
    assert [request.target for request in server.requests[1:]] == [target] * bool(
        target
    )


def test_a_cursor_alone_keeps_the_credentials_and_what_it_is_told_to(server, mode):
    server.answer(page(1, next="a"), page(2))
    client = mode.client(
        base_url=f"{server.url}?tenant=t",
        query={"v": "2"},
        auth=auth.ApiKey("key", query="k"),
    )
    style = replace(CURSOR, alone=True, keep=["limit"])
    assert ids(client.paginate("/rows?status=paid&limit=5", style)) == [1, 2]
    assert server.requests[0].query["status"] == "paid"
    kept = {"tenant": "t", "v": "2", "k": "key", "limit": "5"}
    assert server.last.query == kept | {"after": "a"}


def test_a_cursor_alone_in_the_body(client, server):
    server.answer(page(1, next="a"), page(2))
    call = Call.to("POST", "/rows?v=2", body={"status": "paid", "limit": 5})
    style = replace(CURSOR, param="body:after", alone=True, keep=["body:limit"])
    assert ids(client.paginate(call, style)) == [1, 2]
    assert (server.last.json, server.last.query) == (
        {"limit": 5, "after": "a"},
        {"v": "2"},
    )


@pytest.mark.parametrize("style", [LAST_ID, BOTH_WAYS])
@pytest.mark.parametrize("is_told_too", [False, True])
def test_a_backwards_bound_pages_backwards(client, server, style, is_told_too):
    server.answer(
        page(5, 6, more=True, back="5", next="6"), page(3, 4, more=False, next="4")
    )
    pager = client.paginate("/rows?before=7", style)
    assert ids(pager.backwards() if is_told_too else pager) == [5, 6, 3, 4]
    assert server.last.query == {"before": "5"}


def test_backwards_from_a_forward_position(client, server):
    server.answer(page(3, 4, more=False), page(1, 2, more=False))
    assert ids(client.paginate("/rows?after=2", LAST_ID).backwards()) == [3, 4, 1, 2]
    assert server.last.query == {"before": "3"}


def test_one_parameter_for_both_ways_goes_forwards(client, server):
    server.answer(page(1, next="n", back="b"), page(2))
    list(client.paginate("/rows?after=a", replace(BOTH_WAYS, previous_param="after")))
    assert server.last.query == {"after": "n"}


def test_a_subclass_may_have_a_field_by_the_name_of_another_styles():
    @dataclass(frozen=True, kw_only=True)
    class WithParams(paging.Cursor):
        params: dict

    assert WithParams(param="a", cursor="b", params={"c": 1}).params == {"c": 1}


def test_a_backwards_bound_follows_the_previous_links(client, server):
    link = {"Link": "</rows?after=6>; rel=next, </rows?before=5>; rel=prev"}
    server.answer(reply(rows(5, 6), headers=link), reply(rows(3, 4)))
    list(client.paginate("/rows?before=7", paging.LinkHeader(previous_param="before")))
    assert server.last.query == {"before": "5"}
    server.answer(reply(rows(5, 6), headers=link), reply([]))
    with pytest.warns(PaginationWarning, match=r"drops before .* \.backwards\(\)"):
        list(client.paginate("/rows?before=7", paging.LinkHeader()))


@pytest.mark.parametrize("style", [LAST_ID, BOTH_WAYS])
@pytest.mark.parametrize(
    "query", [{"after": "1", "before": "9"}, {"before": "2030-01-01"}]
)
def test_a_range_or_a_time_bounds_every_page_forwards(client, server, style, query):
    server.answer(page(2, 3, more=True, next="3"), page(4, more=False))
    assert ids(client.paginate(Call.to("GET", "/rows", query=query), style)) == [
        2,
        3,
        4,
    ]
    assert server.last.query == query | {"after": "3"}


def test_a_backwards_bound_that_the_server_takes_as_a_filter_warns(client, server):
    server.answer(page(1, 2, more=True), page(more=False))
    with pytest.warns(PaginationWarning, match="as a filter"):
        list(client.paginate("/rows?before=7", LAST_ID))


@pytest.mark.parametrize(
    ("style", "options"),
    [
        (paging.Offset, {"param": "a", "step": 0}),
        (paging.Offset, {"param": "a", "step": "size"}),
        (paging.LinkHeader, {"end_statuses": 404}),
        (paging.LinkHeader, {"end_statuses": ["404"]}),
        (paging.LinkHeader, {"key": True}),
        (paging.Cursor, {"param": "a", "cursor": "b", "alone": "yes"}),
        (paging.Auto, {"params": "cursor"}),
        (paging.Auto, {"otherwise": paging.Auto()}),
    ],
)
def test_a_bad_setting_is_refused_by_its_name(style, options):
    with pytest.raises(ConfigError, match=list(options)[-1]):
        style(**options)
