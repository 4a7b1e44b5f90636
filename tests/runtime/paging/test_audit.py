"""Each page is held against the signs in it that the style does not use."""

from dataclasses import replace

import pytest

from clientsmith_runtime import Call, PaginationWarning, auth, paging
from tests.support.listing import ids, page, rows, window
from tests.support.server import reply

CURSOR = paging.Cursor(param="cursor", cursor="after", items="data")
NEXT_URL = paging.NextUrl(url="next", items="data")
OFFSET = paging.Offset(param="offset", items="data")


@pytest.mark.parametrize(
    ("sign", "message"),
    [
        ({"next_page_url": "/rows?p=3"}, "2 pages were read, but next_page_url"),
        ({"links": [{"rel": "next", "href": "/b"}]}, "but links"),
        ({"meta": {"has_more": True}}, "but meta.has_more"),
        ({"isLast": False}, "but isLast"),
        ({"pages": 3}, "but pages"),
        ({"total_count": 9}, "after 4 of 9"),
        ({"count": 9}, "after 4 of 9"),
        ({"total": {"value": 9}}, "after 4 of 9"),
        ({"continue": {"from": "E"}}, "but continue"),
    ],
)
def test_a_sign_of_more_on_the_last_page_warns(client, server, sign, message):
    server.answer(page(1, 2, after="a", **sign), page(3, 4, **sign))
    with pytest.warns(PaginationWarning, match=message):
        assert ids(client.paginate("/rows", CURSOR)) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "other",
    [
        {"owner": {"total": 9, "next": "/a"}},
        {"has_more": False, "next_cursor": "for later"},
        {"total": 4, "next": "/rows?p=3"},
        {"total": 2},
        {"count": 50},
        {"next_id": 7},
        {"error": {"code": 0, "message": "success"}, "errorCode": "0000", "errors": 3},
        {"errors": [], "error": None, "error_code": "0", "errorMessage": "OK"},
    ],
)
def test_what_agrees_with_the_end_does_not_warn(client, server, other):
    server.answer(page(1, 2, after="a", **other), page(3, 4, **other))
    assert ids(client.paginate("/rows?count=50", CURSOR)) == [1, 2, 3, 4]


def test_a_total_of_something_else_can_be_ruled_out(client, server):
    server.answer(page(1, total=1999))
    assert ids(client.paginate("/rows", replace(CURSOR, total=False))) == [1]


def test_a_last_page_that_the_caller_chose_is_not_short_of_the_total(client, server):
    server.answer(page(1, total=9))
    style = paging.PageNumber(param="page", first=1, last=1, items="data")
    assert ids(client.paginate("/rows", style)) == [1]


def test_beside_a_bound_only_filters_and_the_far_end_come_back(client, server):
    first = {"data": [{"id": 9, "kind": "x"}], "next": "/rows?max_id=9"}
    server.answer(reply(first), page(8))
    list(client.paginate("/rows?since_id=3&kind=x", NEXT_URL))
    assert server.last.query == {"max_id": "9", "since_id": "3", "kind": "x"}
    server.answer(reply(first), page(8))
    with pytest.warns(PaginationWarning, match="drops around"):
        list(client.paginate("/rows?around=3", NEXT_URL))
    assert server.last.query == {"max_id": "9"}


def test_a_caller_who_starts_further_on_is_not_short_of_the_total(client, server):
    server.answer(page(5, total=5))
    assert ids(client.paginate("/rows?page=3", NEXT_URL)) == [5]


def test_a_count_that_finds_nothing_where_the_server_points_elsewhere(client, server):
    def first(link):
        return reply({"data": rows(1, 2)}, headers={"Link": f"<{link}>; rel=next"})

    server.answer(first("/rows?token=a"), page())
    with pytest.warns(PaginationWarning, match="Link header points elsewhere"):
        list(client.paginate("/rows", OFFSET))
    server.answer(first("/rows?offset=2&limit=2"), page())
    assert ids(client.paginate("/rows", OFFSET)) == [1, 2]


def test_errors_beside_the_rows_warn_without_secrets(server, mode):
    client = mode.client(base_url=server.url, auth=auth.Bearer("s3cr3t-token"))
    server.answer(page(1, errors=[{"message": "s3cr3t-token may not see row 2"}]))
    with pytest.warns(PaginationWarning, match="may not see row 2") as caught:
        assert ids(client.paginate("/rows", CURSOR)) == [1]
    assert "s3cr3t" not in str(caught[0].message)


def test_a_list_of_errors_may_be_the_rows(client, server):
    server.answer(reply({"errors": rows(1)}))
    assert ids(client.paginate("/errors", paging.LinkHeader(items="errors"))) == [1]


@pytest.mark.parametrize("style", [OFFSET, NEXT_URL])
def test_a_total_that_falls_under_an_offset_warns(client, server, style):
    numbers = [1, 2, 3, 4, 5]

    def answer(request):
        end = int(request.query.get("offset", 0)) + 2
        following = f"?offset={end}" if end < len(numbers) else None
        result = page(*window(numbers, request), total=len(numbers), next=following)
        numbers[:] = [2, 3, 4, 5]
        return result

    server.answer(answer)
    with pytest.warns(PaginationWarning, match="fell from 5 to 4"):
        assert ids(client.paginate("/rows", style)) == [1, 2, 4, 5]


def test_a_total_that_falls_under_a_cursor_loses_nothing(client, server):
    server.answer(page(1, 2, after="a", total=5), page(3, 4, 5, total=4))
    assert ids(client.paginate("/rows", CURSOR)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("position", ["page=2", "offset=2", "page=2&sort=id"])
def test_a_next_url_that_only_counts_gets_the_filters_back(client, server, position):
    server.answer(page("a", "b", next=f"/rows?{position}"), page("c"))
    query = {"kind": ["x y", "z"], "limit": 2}
    list(client.paginate(Call.to("GET", "/rows", query=query), NEXT_URL))
    assert server.last.target == f"/rows?{position}&kind=x%20y&kind=z&limit=2"


@pytest.mark.parametrize(
    "query", ["cursor=Ym9vaw", "cursor=8f14e45fceea167a", "page=2&filter[kind]=book"]
)
def test_a_next_url_that_may_hold_the_filter_is_sent_as_given(client, server, query):
    server.answer(page(1, next=f"/rows?{query}"), page(2))
    assert ids(client.paginate("/rows?kind=book", NEXT_URL)) == [1, 2]
    assert "kind" not in server.last.query


@pytest.mark.parametrize(
    "link", ["/rows?p=4", "/rows?after=4&sort=id", "/v2/rows?after=4"]
)
def test_a_filter_that_a_short_url_cannot_hold_warns(client, server, link):
    server.answer(page(4, next=link), page(5))
    with pytest.warns(PaginationWarning, match="drops q"):
        list(client.paginate("/rows?q=even", NEXT_URL))


def test_an_upper_bound_stays_on_the_way_up(client, server):
    server.answer(page(2, next="/rows?since_id=2"), page(3))
    list(client.paginate("/rows?max_id=6", NEXT_URL))
    assert server.last.query == {"since_id": "2", "max_id": "6"}


def test_errors_inside_the_envelope_warn(client, server):
    server.answer(reply({"result": {"rows": rows(1), "errors": ["shard down"]}}))
    with pytest.warns(PaginationWarning, match="shard down"):
        list(client.paginate("/rows", paging.LinkHeader(items="result.rows")))


def test_a_filter_that_a_cursor_has_lost_warns(client, server):
    server.answer(page(1, next="/rows?cursor=40"), page(2))
    with pytest.warns(PaginationWarning, match="drops kind"):
        list(client.paginate("/rows?kind=x", NEXT_URL))
    server.answer(
        reply(
            {"data": [{"id": 1, "kind": "x"}], "next": "/rows?cursor=8f14e45fceea167a"}
        ),
        reply({"data": [{"id": 2, "kind": "y"}]}),
    )
    with pytest.warns(PaginationWarning, match="no longer match"):
        list(client.paginate("/rows?kind=x", NEXT_URL))
