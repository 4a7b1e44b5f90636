import pytest

from tests.analyze.paged_specs import ROWS, B, N, S, inspected, obj, spec
from tests.support.clients import cli, write_spec
from tests.support.paged import paged
from tests.support.server import Reply, reply


@pytest.fixture
def inspect(tmp_path):
    def inspect(document):
        operation, warnings = inspected(tmp_path, document)
        return operation["pagination"], warnings

    return inspect


INFERRED = {
    "offset": (
        spec({"offset": N, "limit": N}, obj(data=ROWS, total=N)),
        {
            "style": "offset",
            "param": "offset",
            "items": "data",
            "total": "total",
            "size_param": "limit",
        },
    ),
    "offset from one": (
        spec({"startIndex": N | {"description": "1-based index"}}, ROWS),
        {"style": "offset", "param": "startIndex", "first": 1},
    ),
    "an offset in pages": (
        spec({"offset": N | {"description": "The offset in pages"}}, ROWS),
        {"style": "page", "param": "offset"},
    ),
    "a job that is done may have more pages": (
        spec({"page": N}, obj(rows=ROWS, done=B | {"description": "The job is over"})),
        {"style": "page", "param": "page", "items": "rows"},
    ),
    "page from zero": (
        spec({"page": N | {"default": 0}}, obj(content=ROWS, totalPages=N, last=B)),
        {
            "style": "page",
            "param": "page",
            "items": "content",
            "first": 0,
            "total_pages": "totalPages",
            "is_last": "last",
        },
    ),
    "a minimum of zero names no first page": (
        spec({"page": N | {"minimum": 0}}, ROWS),
        {"style": "page", "param": "page"},
    ),
    "an offset that counts pages": (
        spec({"offset": N | {"description": "The page number, starting at 1"}}, ROWS),
        {"style": "page", "param": "offset", "first": 1},
    ),
    "cursor, not the sync token": (
        spec(
            {"pageToken": S, "syncToken": S},
            obj(items=ROWS, nextPageToken=S, nextSyncToken=S),
        ),
        {
            "style": "cursor",
            "param": "pageToken",
            "cursor": "nextPageToken",
            "items": "items",
        },
    ),
    "the next cursor, not its echo": (
        spec(
            {"cursor": S},
            obj(
                rows=ROWS, errors=ROWS, cursor=S, meta=obj(next_cursor=N, prev_cursor=S)
            ),
        ),
        {
            "style": "cursor",
            "param": "cursor",
            "cursor": "meta.next_cursor",
            "items": "rows",
            "previous": "meta.prev_cursor",
        },
    ),
    "cursor in a header": (
        spec({"page": N}, ROWS, headers=["X-Next-Page"]),
        {"style": "cursor", "param": "page", "cursor": "header:X-Next-Page"},
    ),
    "a search by POST": (
        spec(
            {},
            obj(hits=ROWS, cursor=S),
            "post",
            "searchRows",
            obj(paging=obj(cursor=S)),
        ),
        {
            "style": "cursor",
            "param": "body:paging.cursor",
            "cursor": "cursor",
            "items": "hits",
        },
    ),
    "last id": (
        spec({"starting_after": S, "ending_before": S}, obj(data=ROWS, has_more=B)),
        {
            "style": "last_id",
            "param": "starting_after",
            "items": "data",
            "has_more": "has_more",
            "previous_param": "ending_before",
        },
    ),
    "a URL before arithmetic": (
        spec({"$skip": N}, obj(value=ROWS, **{"@odata.nextLink": S})),
        {"style": "next_url", "url": "@odata.nextLink", "items": "value"},
    ),
    "arithmetic as the fallback": (
        spec({"offset": N}, obj(values=ROWS, total=N, _links=obj(next=obj(href=S)))),
        {
            "style": "next_url",
            "url": "_links.next.href",
            "items": "values",
            "total": "total",
            "otherwise": {"style": "offset", "param": "offset"},
        },
    ),
    "a link object is no cursor": (
        spec({"after": N}, obj(items=ROWS, _links=obj(next=obj(href=S)))),
        {
            "style": "next_url",
            "url": "_links.next.href",
            "items": "items",
        },
    ),
    "a page number in a group of options": (
        spec({"queryOptions.page": N, "queryOptions.pageSize": N}, ROWS),
        {
            "style": "page",
            "param": "queryOptions.page",
            "size_param": "queryOptions.pageSize",
        },
    ),
    "a description that names the reply's field": (
        spec(
            {"resumeAt": S | {"description": "To continue: lastId"}},
            obj(contents=ROWS, prefixes=ROWS, lastId=S),
        ),
        {
            "style": "cursor",
            "param": "resumeAt",
            "cursor": "lastId",
            "items": "contents",
        },
    ),
    "a count beside links both ways": (
        spec({}, obj(results=ROWS, count=N, next=S, previous=S)),
        {
            "style": "next_url",
            "url": "next",
            "previous": "previous",
            "items": "results",
            "total": "count",
        },
    ),
    "a page number among search criteria": (
        spec({"criteria[currentPage]": N, "criteria[pageSize]": N}, ROWS),
        {
            "style": "page",
            "param": "criteria[currentPage]",
            "size_param": "criteria[pageSize]",
        },
    ),
    "a deprecated offset gives way": (
        spec(
            {"skip": N | {"description": "This field is deprecated"}, "page": N}, ROWS
        ),
        {"style": "page", "param": "page"},
    ),
    "pages to skip": (
        spec({"skipPages": N}, ROWS),
        {"style": "page", "param": "skipPages", "first": 0},
    ),
    "the id of a wrapped item": (
        spec(
            {"starting_after": S, "ending_before": S},
            {"type": "array", "items": obj(row=obj(id=S))},
        ),
        {
            "style": "last_id",
            "param": "starting_after",
            "id": "row.id",
            "previous_param": "ending_before",
        },
    ),
    "a header that only a description mentions": (
        spec({"cursor": S | {"description": "From the header `X-Cursor-Next`"}}, ROWS),
        {"style": "cursor", "param": "cursor", "cursor": "header:X-Cursor-Next"},
    ),
    "a Link header that only a description mentions": (
        spec({"cursor": S | {"description": "See the `Link` header"}}, ROWS),
        {"style": "link"},
    ),
    "link header": (spec({"page": N}, ROWS, headers=["Link"]), {"style": "link"}),
    "our extension comes first": (
        spec(
            {"page": N},
            obj(a=ROWS),
            x_clientsmith_pagination={"style": "link", "items": "a"},
            x_ms_pageable={"nextLinkName": "n"},
        ),
        {"style": "link", "items": "a"},
    ),
    "x-ms-pageable": (
        spec(
            {"page": N},
            obj(a=ROWS),
            x_ms_pageable={"nextLinkName": "onward", "itemName": "a"},
        ),
        {"style": "next_url", "url": "onward", "items": "a"},
    ),
    "x-speakeasy-pagination": (
        spec(
            {"s": S},
            obj(a=ROWS),
            x_speakeasy_pagination={
                "type": "cursor",
                "inputs": [{"name": "s", "in": "parameters", "type": "cursor"}],
                "outputs": {"nextCursor": "$.a[-1].id"},
            },
        ),
        {"style": "last_id", "param": "s", "items": "a"},
    ),
    "x-speakeasy-pagination by page": (
        spec(
            {"p": N},
            obj(a=ROWS),
            x_speakeasy_pagination={
                "type": "offsetLimit",
                "inputs": [{"name": "p", "in": "parameters", "type": "page"}],
                "outputs": {"numPages": "$.n"},
            },
        ),
        {"style": "page", "param": "p", "items": "a", "total_pages": "n"},
    ),
    "x-fern-pagination": (
        spec(
            {"s": S},
            obj(a=ROWS),
            x_fern_pagination={
                "cursor": "$request.s",
                "next_cursor": "$response.m.n",
                "results": "$response.a",
            },
        ),
        {"style": "cursor", "param": "s", "cursor": "m.n", "items": "a"},
    ),
}


@pytest.mark.parametrize("name", INFERRED)
def test_inferred(inspect, name):
    document, wanted = INFERRED[name]
    assert inspect(document) == (wanted, "")


NOT_PAGED = {
    "a limit alone": spec({"limit": N}, ROWS),
    "a time zone's offset": spec(
        {"offset": N | {"description": "UTC offset in minutes"}}, ROWS
    ),
    "a start time": spec(
        {"start": N | {"description": "Unix timestamp"}, "limit": N}, ROWS
    ),
    "a POST that creates": spec({"page": N}, ROWS, "post", "createRows"),
    "a POST that consumes": spec(
        {"cursor": S}, obj(rows=ROWS, next_cursor=S), "post", "receiveMessages"
    ),
    "a POST that deletes from a list": spec({"page": N}, ROWS, "post", "listRowDelete"),
    "a POST that says nothing": spec({"page": N}, ROWS, "post", "rows"),
    "a DELETE, whatever its extension says": spec(
        {}, obj(value=ROWS), "delete", x_ms_pageable={"nextLinkName": "n"}
    ),
    "one list, says x-ms-pageable": spec(
        {}, obj(value=ROWS), x_ms_pageable={"nextLinkName": None}
    ),
    "switched off": spec({"page": N}, ROWS, x_clientsmith_pagination=False),
}


@pytest.mark.parametrize("name", NOT_PAGED)
def test_not_paged(inspect, name):
    assert inspect(NOT_PAGED[name]) == (None, "")


def test_a_wrong_extension_is_named(inspect):
    style, warning = inspect(
        spec({}, ROWS, x_clientsmith_pagination={"style": "offset", "parm": "o"})
    )
    assert style is None
    assert "did you mean 'param'" in warning


def test_a_misspelled_parameter_in_a_style_warns(inspect):
    style = {"style": "offset", "param": "ofset"}
    _, warning = inspect(spec({"offset": N}, ROWS, x_clientsmith_pagination=style))
    assert "did you mean 'offset'" in warning
    assert inspect(spec({}, ROWS, x_clientsmith_pagination=style)) == (style, "")
    style = {"style": "link", "items": "entires"}
    _, warning = inspect(spec({}, obj(entries=ROWS), x_clientsmith_pagination=style))
    assert "did you mean 'entries'" in warning


def test_one_thing_in_a_list_s_envelope_is_not_paged(inspect):
    result = obj(id=N, roles=ROWS, links=obj(next=S))
    item = spec({}, result, name="getRow")["paths"]["/rows"]
    item["parameters"] = [{"name": "id", "in": "path", "required": True, "schema": N}]
    assert inspect({"paths": {"/rows/{id}": item}}) == (None, "")


def test_inspect_shows_tables(tmp_path):
    document = INFERRED["offset"][0] | {
        "components": {
            "securitySchemes": {
                "key": {"type": "apiKey", "in": "header", "name": "X-Key"}
            }
        }
    }
    lines = cli("inspect", write_spec(tmp_path, document)).stdout.splitlines()
    assert any("apiKey" in line and "header X-Key" in line for line in lines)
    assert any("GET /rows" in line and "offset is an offset" in line for line in lines)


@pytest.fixture(scope="module")
def package(generate):
    result = obj(data=ROWS, meta=obj(next=N))  # the cursor's type is wrong on purpose
    return generate(spec({"cursor": S, "colour": S}, result, name="listAll"))


def test_a_generated_pager_gives_models(package, server, mode):
    server.answer(paged(5, lambda: 2))
    client = mode.client(package, base_url=server.url, validation="strict")
    assert [row.id for row in client.rows.list_all.paginate(colour="red")] == [
        1,
        2,
        3,
        4,
        5,
    ]
    assert {request.query["colour"] for request in server.requests} == {"red"}


def test_absent_items_are_an_empty_page_where_the_rest_fits(package, server, mode):
    client = mode.client(package, base_url=server.url)
    for data in ({}, {"meta": {}}, {"data": None}):
        server.answer(reply(data))
        assert list(client.rows.list_all.paginate()) == []
    server.answer(reply({"meta": "log in first"}))
    with pytest.raises(package.PaginationError):
        list(client.rows.list_all.paginate())


def test_a_bad_record(package, server, mode):
    server.answer(reply({"data": [{"id": 1}, {"id": "two"}, {"id": 3}]}))
    client, bad = mode.client(package, base_url=server.url, validation="strict"), []
    with pytest.raises(package.DriftError, match=r"\$\.data\[1\]\.id"):
        list(client.rows.list_all.paginate())
    pager = client.rows.list_all.paginate().on_invalid(
        lambda row, error: bad.append((row, error.path))
    )
    assert [row.id for row in pager] == [1, 3]
    assert bad == [({"id": "two"}, "$.data[1].id")]
    with pytest.warns(package.DriftWarning):
        rows = list(client.with_options(validation="lenient").rows.list_all.paginate())
    assert [row.id for row in rows] == [1, "two", 3]


def test_a_generated_style_can_be_overridden(package, server, mode):
    server.answer(paged(3, lambda: 2))
    pager = mode.client(package, base_url=server.url).rows.list_all.paginate()
    assert [
        row.id
        for row in pager.using(package.paging.Offset(param="offset", items="data"))
    ] == [1, 2, 3]
    assert server.last.query == {"offset": "3"}


@pytest.mark.parametrize(("kind", "sent"), [(S, ["0", "1"]), (N, [0, 1])])
def test_a_count_in_the_body_has_its_declared_type(generate, server, mode, kind, sent):
    body = obj(["text"], text=S, offset=kind)
    package = generate(spec({}, ROWS, "post", "searchAll", body))
    server.answer(reply([{"id": 1}]), reply([]))
    client = mode.client(package, base_url=server.url)
    list(client.rows.search_all.paginate(body={"text": "a"}))
    assert [r.json for r in server.requests] == [
        {"text": "a", "offset": n} for n in sent
    ]


def test_a_form_body_and_xml_replies(generate, server, mode):
    rows = ROWS | {"xml": {"wrapped": True}}
    rows["items"] = ROWS["items"] | {"xml": {"name": "row"}}
    result = obj(rows=rows, nextToken=S, isTruncated=B)
    document = spec({}, result, "post", "listAll", obj(nextToken=S, colour=S))
    operation = document["paths"]["/rows"]["post"]
    for part, media_type in [
        (operation["requestBody"], "application/x-www-form-urlencoded"),
        (operation["responses"]["200"], "text/xml"),
    ]:
        part["content"] = {media_type: part["content"]["application/json"]}
    pages = [
        "<rows><row><id>1</id></row></rows><nextToken>007</nextToken>",
        "<rows/><nextToken>a+b</nextToken><isTruncated>true</isTruncated>",
        "<nextToken>c</nextToken>",
        "<rows><row><id>2</id></row><row><id>3</id></row></rows><nextToken/>",
    ]
    labelled = {"Content-Type": "text/xml"}
    server.answer(*(Reply(200, f"<r>{p}</r>".encode(), labelled) for p in pages))
    client = mode.client(generate(document), base_url=server.url, validation="strict")
    pager = client.rows.list_all.paginate(body={"colour": "red"})
    assert [row.id for row in pager] == [1, 2, 3]
    assert [r.body for r in server.requests[1:3]] == [
        b"colour=red&nextToken=007",
        b"colour=red&nextToken=a%2Bb",
    ]


def test_rows_beside_the_declared_list_are_not_an_empty_page(generate, server, mode):
    result = obj(embedded=obj(items=ROWS), meta={"type": "object"}, nextLink=S)
    package = generate(spec({}, result, name="listAll"))
    endpoint = mode.client(package, base_url=server.url).rows.list_all
    server.answer(reply({"embedded": {"_items": [{"id": 1}]}}))
    with pytest.raises(package.PaginationError, match=r"mean 'embedded\._items'"):
        list(endpoint.paginate())
    server.answer(reply({"embedded": {}, "meta": {"sort": ["id"]}}))
    assert list(endpoint.paginate()) == []


def test_a_misspelled_list_is_not_an_empty_page(package, server, mode):
    server.answer(reply({"data": [{"id": 1}]}))
    pager = mode.client(package, base_url=server.url).rows.list_all.paginate()
    with pytest.raises(package.PaginationError, match="did you mean 'data'"):
        list(pager.using(package.paging.LinkHeader(items="dta")))


def test_an_unpaged_endpoint_says_how_to_page_it(generate, mode):
    client = mode.client(generate(spec({}, ROWS, name="listAll")))
    with pytest.raises(AttributeError, match=r"list_all has no paginate.*yaml"):
        client.rows.list_all.paginate()
