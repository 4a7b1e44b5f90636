"""`paging.Auto`, which lets the first response settle the style."""

import json
import re

import pytest

from clientsmith_runtime import (
    Call,
    ConfigError,
    PaginationError,
    PaginationWarning,
    paging,
)
from clientsmith_runtime.paging.style_data import style_from
from tests.support.listing import first_checkpoint, ids, page, rows, window
from tests.support.server import reply

pytestmark = pytest.mark.slow

AUTO = paging.Auto()
NUMBERS = [1, 2, 3, 4, 5]


def listing(parameter, build, count=5):
    """A server that pages by one parameter. `build` takes the rows and the next place."""

    def answer(request):
        sent = request.json if request.body else request.query
        value = str(sent.get(parameter) or request.headers.get(parameter) or "")
        is_page = parameter.lower() in ("page", "pagenumber")
        start = (int(value or 1) - 1) * 2 if is_page else int(value.lstrip("t") or 0)
        following = start // 2 + 2 if is_page else start + 2
        numbers = range(1, count + 1)[start : start + 2]
        result = build(rows(*numbers), following if start + 2 < count else None)
        return (
            reply(result[0], headers=result[1])
            if type(result) is tuple
            else reply(result)
        )

    return answer


def token(n):
    return n and f"t{n}"


def url(n):
    return n and f"/rows?at={n}"


def header(name, value):
    return {name: str(value)} if value else {}


# By name: the caller's URL, the server's parameter, its response, and the settled class.
SERVERS = {
    "link": ("/rows", "at", lambda r, n: (r, header("Link", n and f"<{url(n)}>; rel=next")), "LinkHeader"),
    "next-page header": ("/rows", "at", lambda r, n: ({"data": r}, header("Next-Page", url(n))), "NextUrl"),
    "page in a header": ("/rows", "page", lambda r, n: (r, header("X-Next-Page", n)), "Cursor"),
    "token in a header": ("/rows", "X-Continuation", lambda r, n: (r, header("X-Continuation", token(n))), "Cursor"),
    "url": ("/rows", "at", lambda r, n: {"results": r, "count": 5, "next": url(n)}, "NextUrl"),
    "odata": ("/rows", "at", lambda r, n: {"value": r, "@odata.nextLink": url(n)}, "NextUrl"),
    "hal": ("/rows", "at", lambda r, n: {"_embedded": {"things": r}, "_links": {"next": {"href": url(n)}} if n else {}}, "NextUrl"),
    "list of links": ("/rows", "at", lambda r, n: {"things": r, "links": [{"rel": "self", "href": "/"}, *([{"rel": "next", "href": url(n)}] if n else [])]}, "NextUrl"),
    "url given thrice": ("/rows", "at", lambda r, n: {"data": r, "next_page": n and {"offset": token(n), "path": url(n), "uri": url(n)}}, "NextUrl"),
    "prefixed names": ("/rows", "at", lambda r, n: {"hydra:member": r, "hydra:view": {"hydra:next": url(n)}}, "NextUrl"),
    "relations": ("/rows", "at", lambda r, n: {"entry": r, "link": [{"relation": "next", "url": url(n)}] * bool(n)}, "NextUrl"),
    "deep page info": ("/rows", "after", lambda r, n: {"data": {"a": {"b": {"nodes": r, "pageInfo": {"endCursor": token(n)}}}}}, "Cursor"),
    "unasked opaque offset": ("/rows", "offset", lambda r, n: {"records": r, "offset": token(n)}, "Cursor"),
    "last page": ("/rows", "page", lambda r, n: {"data": r, "meta": {"last_page": 3}}, "PageNumber"),
    "echoed start": ("/rows", "start", lambda r, n: {"response": {"docs": r, "start": 0, "numFound": 5}}, "Offset"),
    "cursor": ("/rows", "cursor", lambda r, n: {"ok": True, "teams": r, "response_metadata": {"next_cursor": token(n) or ""}}, "Cursor"),
    "cursor and total": ("/rows", "cursor", lambda r, n: {"data": r, "total": 5, "next_cursor": n}, "Cursor"),
    "page token": ("/rows", "pageToken", lambda r, n: {"files": r, "nextPageToken": token(n)}, "Cursor"),
    "number as cursor": ("/rows", "cursor", lambda r, n: {"users": r, "next_cursor": n or 0, "previous_cursor": 0}, "Cursor"),
    "cursor of another name": ("/rows?pagination_token=", "pagination_token", lambda r, n: {"data": r, "meta": {"next_token": token(n)}}, "Cursor"),
    "opaque offset": ("/rows?offset=", "offset", lambda r, n: {"records": r, "offset": token(n)}, "Cursor"),
    "page info": ("/rows", "after", lambda r, n: {"nodes": r, "pageInfo": {"endCursor": token(n or 9), "hasNextPage": bool(n)}}, "Cursor"),
    "caller's offset": ("/rows?offset=0", "offset", lambda r, n: r, "Offset"),
    "caller's page": ("/rows?page=1", "page", lambda r, n: r, "PageNumber"),
    "echoed offset": ("/rows", "startAt", lambda r, n: {"issues": r, "startAt": 0, "total": 5}, "Offset"),
    "vendor's headers": ("/rows", "page", lambda r, n: (r, {"X-WP-Total": "5", "X-WP-TotalPages": "3"}), "PageNumber"),
    "range": ("/rows", "offset", lambda r, n: (r, {"Content-Range": "items 0-1/5"}), "Offset"),
    "total by name": ("/rows", "offset", lambda r, n: {"users": r, "total_users": 5}, "Offset"),
    "count by name": ("/rows", "offset", lambda r, n: {"users": r, "users_count": 5}, "Offset"),
    "page count": ("/rows", "page", lambda r, n: {"results": r, "count": 5, "pages": 3}, "PageNumber"),
    "total alone": ("/rows?limit=2", "offset", lambda r, n: {"results": r, "total": 5}, "Offset"),
    "last id": ("/rows?starting_after=", "starting_after", lambda r, n: {"data": r, "has_more": bool(n)}, "LastId"),
}  # fmt: skip


@pytest.mark.parametrize("name", SERVERS)
def test_the_first_response_settles_the_style(client, server, name):
    target, parameter, build, settled = SERVERS[name]
    server.answer(listing(parameter, build))
    pager = client.paginate(target, AUTO)
    assert pager.style == AUTO
    assert ids(pager) == NUMBERS
    assert type(pager.style).__name__ == settled
    # The last page may have no pointer, so only the checkpoint can know the style.
    for count in (1, 2, 3):
        stopped = client.paginate(target, AUTO).limit(items=count)
        read = ids(stopped)
        resumed = client.paginate(target, AUTO).resume(stopped.checkpoint)
        assert resumed.style == pager.style
        assert read + ids(resumed) == NUMBERS


@pytest.mark.parametrize(
    "name", ["link", "cursor", "page token", "hal", "page info", "caller's page"]
)
@pytest.mark.parametrize("count", [0, 1, 2])
def test_one_page_or_none(client, server, name, count):
    target, parameter, build, _ = SERVERS[name]
    server.answer(listing(parameter, build, count))
    assert ids(client.paginate(target, AUTO)) == NUMBERS[:count]


def test_a_cursor_in_the_body_keeps_the_callers_fields(client, server):
    server.answer(listing("cursor", lambda r, n: {"hits": r, "next_cursor": token(n)}))
    call = Call.to("POST", "/search", body={"colour": "red"})
    assert ids(client.paginate(call, AUTO)) == NUMBERS
    assert server.last.json == {"colour": "red", "cursor": "t4"}


def test_a_pointer_is_preferred_to_counting(client, server):
    server.answer(listing("at", SERVERS["link"][2]))
    style = paging.Auto(otherwise=paging.PageNumber(param="page", first=1))
    assert ids(client.paginate("/rows", style)) == NUMBERS
    assert [request.query for request in server.requests[:2]] == [{}, {"at": "2"}]


def test_pages_from_zero_lose_nothing_to_a_wrong_first(client, server):
    def answer(request):
        start = 2 * int(request.query.get("page", 0))
        return page(*NUMBERS[start : start + 2])

    server.answer(answer)
    style = paging.Auto(otherwise=paging.PageNumber(param="page", first=1))
    assert ids(client.paginate("/rows", style)) == NUMBERS


@pytest.mark.parametrize(
    ("path", "body", "items"),
    [
        ("/threads/search", {"members": rows(9), "threads": rows(1)}, "threads"),
        ("/threads", {"items": rows(9), "threads": rows(1)}, "threads"),
        ("/a", {"data": rows(1), "users": rows(9), "included": rows(8)}, "data"),
        ("/a", {"found": rows(1), "warnings": rows(9), "tags": ["x"]}, "found"),
        ("/a", {"hits": {"total": 1, "hits": rows(1)}}, "hits.hits"),
        ("/a", {"data": {"id": 1, "tags": ["x"]}}, "data"),
        ("/a", {"data": {"id": 1}, "permissions": {"write": ["me"]}}, "data"),
        ("/a", {"id": 1, "tags": ["x"]}, "$"),
    ],
)
def test_which_list_holds_the_rows(client, server, path, body, items):
    server.answer(reply(body))
    pager = client.paginate(path, AUTO)
    assert (ids(pager), pager.style.items) == ([1], items)


def test_an_empty_first_page_does_not_settle_the_items(client, server):
    server.answer(
        reply({"cats": [], "dogs": [], "next_cursor": "a"}),
        reply({"cats": [], "dogs": rows(1), "total": 1}),
    )
    checkpoint = first_checkpoint(client.paginate("/a", AUTO))
    assert ids(client.paginate("/a", AUTO).resume(checkpoint)) == [1]


@pytest.mark.parametrize(
    ("body", "readings"),
    [
        ({"cats": rows(1), "dogs": rows(2)}, "cats or dogs"),
        (
            {"data": rows(1), "next_cursor": "a", "next_marker": "b"},
            "next_cursor for cursor or next_marker for marker",
        ),
        (
            {"data": rows(1), "next": "/a?x=1", "links": {"next": "/a?y=2"}},
            "next or links.next",
        ),
    ],
)
def test_two_readings_raise_with_lines_that_work(client, server, body, readings):
    server.answer(reply(body))
    with pytest.raises(PaginationError, match=readings) as caught:
        next(client.paginate("/a", AUTO))
    message = str(caught.value)
    styles = [style_from(json.loads(line)) for line in re.findall("{.*}", message)]
    assert eval(message.rpartition(".using")[2], {"paging": paging}) == styles[0]
    assert len(styles) == 2
    for style in styles:
        assert next(client.paginate("/a", style))["id"] in (1, 2)


def test_a_list_beside_an_empty_one_is_not_taken_for_the_rows(client, server):
    server.answer(reply({"tickets": [], "users": rows(1), "total": 0}))
    assert list(client.paginate("/search", AUTO)) == []
    for empty, error in [
        ({"tickets": []}, "tickets or users"),
        ({"data": None}, "not a page"),
    ]:
        server.answer(reply({**empty, "users": rows(1)}))
        with pytest.raises(PaginationError, match=error):
            list(client.paginate("/search", AUTO))


@pytest.mark.parametrize(
    "failure",
    [{"status": "OVER_QUERY_LIMIT"}, {"meta": {"code": 429, "error": "slow"}}],
)
def test_a_failure_in_the_words_of_a_page_is_not_the_end(client, server, failure):
    server.answer(page(1, next_cursor="a"), reply(failure))
    with pytest.raises(PaginationError, match="not a page"):
        list(client.paginate("/rows", AUTO))


def test_a_smaller_page_that_is_refused_costs_no_rows(client, server):
    server.answer(page(1, 2), reply({}, 400))
    with pytest.warns(PaginationWarning, match="may be a full one"):
        assert ids(client.paginate("/rows?limit=2", AUTO)) == [1, 2]


def test_a_wrong_guess_raises_and_names_the_guess(client, server):
    server.answer(page(1, 2, next_cursor="a"))
    got = []
    with pytest.raises(PaginationError, match=r'Auto settled on .*"param": "cursor"'):
        got.extend(client.paginate("/rows", AUTO))
    assert ids(got) == [1, 2]


@pytest.mark.parametrize("body", [{}, {"ok": True}, {"total": 0, "data": None}, []])
def test_a_page_that_leaves_out_its_empty_list(client, server, body):
    server.answer(reply(body))
    assert list(client.paginate("/rows", AUTO)) == []


@pytest.mark.parametrize(
    "body",
    [
        {"ok": False},
        {"error": "no"},
        {"message": "later"},
        {"a": {"id": 1}},
        {"id": 1, "tags": rows(5)},
        {"meta": {"errorType": "slow"}},
    ],
)
def test_what_is_not_a_page_raises(client, server, body):
    server.answer(reply(body))
    with pytest.raises(PaginationError, match="not a page"):
        list(client.paginate("/rows", AUTO))


@pytest.mark.parametrize(("target", "count"), [("/rows?limit=4", 4), ("/rows", 50)])
def test_a_full_page_with_no_way_on_warns(client, server, target, count):
    server.answer(lambda r: page(*range(int(r.query.get("limit", count)))))
    with pytest.warns(PaginationWarning, match="may be a full one"):
        assert len(list(client.paginate(target, AUTO))) == count


def test_rows_that_just_fill_the_only_page_do_not_warn(client, server):
    def answer(request):
        size = int(request.query["limit"])
        link = header("Link", size < 4 and "</rows?page=2>; rel=next")
        return reply(rows(*range(size)), headers=link)

    server.answer(answer)
    assert ids(client.paginate("/rows?limit=4", AUTO)) == [0, 1, 2, 3]


def test_one_row_under_a_size_of_one_does_not_warn(client, server):
    server.answer(page(1))
    assert ids(client.paginate("/rows?limit=1", AUTO)) == [1]


def test_a_header_that_the_server_exposes_shows_that_the_page_is_whole(client, server):
    exposed = {"Access-Control-Expose-Headers": "ETag, Next-Page"}
    server.answer(reply(rows(*range(10)), headers=exposed))
    assert len(list(client.paginate("/rows", AUTO))) == 10


def test_a_post_without_a_body_is_counted_in_one(client, server):
    def answer(request):
        number = request.json["page"] if request.body else 1
        return reply({"results": rows(number), "page": number, "pages": 2})

    server.answer(answer, answer, reply({"results": []}))
    assert ids(client.paginate(Call.to("POST", "/rows/paginate"), AUTO)) == [1, 2]


@pytest.mark.parametrize(
    "first",
    [
        page(5, 6, cursors={"before": "b", "after": "a"}),
        page(5, 6, next="/rows?after=a", previous="/rows?before=b"),
        reply(
            {"data": rows(5, 6)},
            headers={"Link": "<?after=a>; rel=next, <?before=b>; rel=prev"},
        ),
    ],
)
def test_a_backwards_bound_pages_backwards(client, server, first):
    server.answer(first, page(3, 4))
    checkpoint = first_checkpoint(client.paginate("/rows?before=c", AUTO))
    assert ids(client.paginate("/rows?before=c", AUTO).resume(checkpoint)) == [3, 4]
    assert server.last.query == {"before": "b"}


@pytest.mark.parametrize("name", ["prev_token", "previous", "page[before]"])
def test_other_names_of_a_backwards_bound(client, server, name):
    server.answer(page(5, 6, next_token="a", prev_token="b"), page(3, 4))
    assert ids(client.paginate(Call.to("GET", "/rows", query={name: "c"}), AUTO)) == [
        5,
        6,
        3,
        4,
    ]
    assert server.last.query == {name: "b"}


def test_a_declared_cursor_that_no_response_feeds_warns(client, server):
    server.answer(lambda r: page(*range(3)[: int(r.query.get("limit", 3))]))
    style = paging.Auto(params=["marker"], size_param="limit")
    with pytest.warns(PaginationWarning, match="no way to ask for another"):
        assert ids(client.paginate("/rows", style)) == [0, 1, 2]


def test_a_null_in_the_body_shows_where_the_cursor_goes(client, server):
    server.answer(page(1, pageInfo={"endCursor": "a"}), page(2))
    call = Call.to("POST", "/graph", body={"query": "q", "variables": {"after": None}})
    assert ids(client.paginate(call, AUTO)) == [1, 2]
    assert server.last.json["variables"] == {"after": "a"}


def test_more_with_no_way_on_raises(client, server):
    server.answer(page(1, has_more=True))
    with pytest.raises(PaginationError, match="there is more"):
        list(client.paginate("/rows", AUTO))


def test_auto_cannot_go_backwards_before_it_is_settled(client):
    with pytest.raises(ConfigError, match="previous"):
        client.paginate("/rows", AUTO).backwards()


ROW = {"type": "object", "properties": {"id": {"type": "integer"}}}
TWO_LISTS = {
    "type": "object",
    "properties": {name: {"type": "array", "items": ROW} for name in ("a", "b")},
}


@pytest.mark.parametrize(
    ("schema", "wrap"),
    [
        (ROW, lambda r: r),
        (ROW, lambda r: {"data": r}),
        (TWO_LISTS, lambda r: {"a": [], "b": r, "total": 5}),
    ],
)
def test_items_are_typed_where_the_spec_allows(generate, server, schema, wrap):
    operation = {
        "operationId": "scan",
        "tags": ["things"],
        "x-clientsmith-pagination": {"style": "auto"},
        "parameters": [
            {"name": "offset", "in": "query", "schema": {"type": "integer"}}
        ],
        "responses": {
            "200": {
                "description": "",
                "content": {"application/json": {"schema": schema}},
            }
        },
    }
    package = generate({"paths": {"/things": {"get": operation}}})
    server.answer(lambda request: reply(wrap(rows(*window(NUMBERS, request)))))
    with package.Client(base_url=server.url) as client:
        assert [thing.id for thing in client.things.scan.paginate()] == NUMBERS
