"""What paths, names, descriptions and links add to an inferred style."""

import pytest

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
from tests.support.server import reply

pytestmark = pytest.mark.slow


@pytest.fixture
def style_of(tmp_path):
    def style_of(document):
        operation, warnings = inspected(tmp_path, document)
        assert warnings == ""
        return operation["pagination"]

    return style_of


NESTED = {"type": "array", "items": ROWS}
NAMES = {"type": "array", "items": S}


@pytest.mark.parametrize(
    ("path", "name", "lists", "items"),
    [
        ("/threads/search", "find", {"members": ROWS, "threads": ROWS}, "threads"),
        ("/notes/search", "find", {"members": ROWS, "notes": NESTED}, "notes"),
        (
            "/v1",
            "listNotesByUser",
            {"data": ROWS, "users": ROWS, "notes": ROWS},
            "notes",
        ),
        ("/v1", "find", {"items": ROWS, "notes": ROWS, "total_notes": N}, "notes"),
        ("/v1", "find", {"items": ROWS, "notes": ROWS, "notes_count": N}, "notes"),
        ("/users/{id}/posts", "listUserPosts", {"users": ROWS, "data": ROWS}, "data"),
        ("/users/{id}/search", "find", {"users": ROWS, "data": ROWS}, "data"),
        ("/users", "listUsers", {"users": NAMES, "data": ROWS}, "data"),
        ("/teams/{id}/members", "find", {"roles": ROWS, "members": ROWS}, "members"),
        ("/notes/{id}", "getNotes", {"version": obj(notes=ROWS)}, "version.notes"),
        ("/orders", "find", {"ads": ROWS, "data": obj(orders=ROWS)}, "data.orders"),
        ("/v1", "find", {"notes": NAMES, "result": obj(items=ROWS)}, "result.items"),
        ("/orders", "find", {"orders": ROWS, "data": obj(items=ROWS)}, "orders"),
        ("/v1", "find", {"orders": ROWS, "basket": obj(items=ROWS)}, "orders"),
    ],
)
def test_which_list_holds_the_items(style_of, path, name, lists, items):
    document = spec({"offset": N}, obj(**lists), name=name, path=path)
    assert style_of(document)["items"] == items


def test_a_list_of_the_owners_is_not_taken_for_the_items(style_of):
    result, path = obj(teams=ROWS, events=ROWS), "/teams/{id}/activity"
    style = style_of(spec({"offset": N}, result, name="getTeamActivity", path=path))
    assert (style["style"], style.get("items")) == ("auto", None)


@pytest.mark.parametrize(
    ("description", "param"),
    [
        ("This parameter is obsolete.", "page"),
        ("No longer supported; use page.", "page"),
        ("Rows to skip (deprecated).", "page"),
        ("The offset parameter is deprecated.", "page"),
        ("<b>Deprecated</b> Rows to skip", "page"),
        ("Replaces the deprecated `start`.", "offset"),
    ],
)
def test_a_parameter_that_is_called_deprecated_gives_way(style_of, description, param):
    document = spec({"offset": said(N, description), "page": N}, ROWS)
    assert style_of(document)["param"] == param


RETIRED = said(S, "Deprecated.")


@pytest.mark.parametrize(
    ("query", "result", "param"),
    [
        ({"cursor": RETIRED, "offset": N}, obj(data=ROWS, next_cursor=S), "offset"),
        ({"page": RETIRED, "starting_after": S}, ROWS, "starting_after"),
    ],
)
def test_a_deprecated_style_gives_way_to_another(style_of, query, result, param):
    assert style_of(spec(query, result))["param"] == param


@pytest.mark.parametrize(
    "description",
    [
        "Do not compute this.",
        "The value of `offset` from the previous page.",
        "Not a row count.",
    ],
)
def test_an_opaque_number_is_not_counted(style_of, description):
    query = {"offset": said(N, description)}
    assert style_of(spec(query, obj(data=ROWS, offset=N)))["cursor"] == "offset"
    assert style_of(spec(query, obj(data=ROWS)))["params"] == ["offset"]


def test_a_next_cursor_is_preferred_to_the_last_id(style_of):
    query = {"starting_after": S, "ending_before": S}
    assert style_of(spec(query, obj(data=ROWS, next_cursor=S)))["style"] == "cursor"


def test_a_parameter_that_is_marked_deprecated_gives_way(style_of):
    document = spec({"offset": said(N, "To be deprecated in v2."), "page": N}, ROWS)
    operation_of(document)["parameters"][0]["deprecated"] = True
    assert style_of(document)["param"] == "page"


def test_a_retired_page_number_tells_of_the_link_header(style_of):
    page = said(N, "DEPRECATED. Later pages are in the `Link` header.")
    assert style_of(spec({"page": page, "size": N}, ROWS)) == {"style": "link"}


@pytest.mark.parametrize(
    "description",
    [
        "Null if there are no more results.",
        "None once the list is exhausted.",
        "Only present when more rows exist.",
    ],
)
def test_a_position_that_is_null_at_the_end_is_a_pointer(style_of, description):
    result = obj(data=ROWS, offset=said(N, description))
    assert style_of(spec({"offset": N}, result))["cursor"] == "offset"
    assert style_of(spec({"offset": N}, obj(data=ROWS, offset=N)))["style"] == "offset"


def test_a_marker_that_is_the_last_id_is_the_fallback(style_of):
    marker = said(S, "The ID of the last item in the previous list.")
    style = style_of(spec({"marker": marker, "limit": N}, obj(servers=ROWS)))
    assert style["otherwise"] == {"style": "last_id", "param": "marker"}


def with_cursor(description):
    query = {"cursor": said(S, description), "shop": S, "limit": N, "colour": S}
    document = spec(query, obj(data=ROWS, next_cursor=S), name="listAll")
    operation_of(document)["parameters"][1]["required"] = True
    return document


@pytest.mark.parametrize(
    ("description", "keep"),
    [
        ("It must be sent alone.", ["shop"]),
        ("Cannot be combined with other filters.", ["shop"]),
        ("No other parameters may be given, except `limit`.", ["shop", "limit"]),
        ("Send it on its own.", ["shop"]),
        ("Cannot be used in conjunction with any other filter.", ["shop"]),
        ("Only `limit` may be sent with it.", ["shop", "limit"]),
        ("Do not omit other parameters.", None),
        ("Do not send it alone.", None),
        ("Cannot be used with other pagination parameters.", None),
        ("Cannot be used with other filters than those of the first call.", None),
        ("All other parameters must match the first call's.", None),
        ("Cannot be combined with page.", None),
    ],
)
def test_a_cursor_that_goes_alone(style_of, description, keep):
    style = style_of(with_cursor(description))
    assert (style.get("alone", False), style.get("keep")) == (bool(keep), keep)


def test_a_cursor_that_goes_alone_leaves_the_filters_behind(generate, server, mode):
    package = generate(with_cursor("Omit all other parameters."))
    server.answer(reply({"data": [{"id": 1}], "next_cursor": "c"}), reply({"data": []}))
    endpoint = mode.client(package, base_url=server.url).rows.list_all
    assert len(list(endpoint.paginate(shop="s", colour="red"))) == 1
    assert server.last.query == {"shop": "s", "cursor": "c"}


@pytest.mark.parametrize(
    ("status", "description", "ends"),
    [
        (404, "The page is past the last one", True),
        (416, "Page out of range", True),
        (404, "Not found", False),
        (404, "No such shop, or the page is past the last one", False),
        (400, "The offset exceeds the total allowed", False),
    ],
)
def test_a_status_that_means_the_end(style_of, status, description, ends):
    document = spec({"page": N}, ROWS)
    operation_of(document)["responses"][str(status)] = {"description": description}
    assert style_of(document).get("end_statuses") == ([status] if ends else None)


@pytest.mark.parametrize(("required", "step"), [(True, "size"), (False, None)])
def test_an_offset_steps_by_a_size_that_is_always_given(style_of, required, step):
    document = spec({"limit": N, "offset": said(N, "A multiple of `limit`.")}, ROWS)
    operation_of(document)["parameters"][0]["required"] = required
    assert style_of(document).get("step") == step


CURSORS = obj(data=ROWS, next_cursor=S, previous_cursor=S)
LINKS = obj(data=ROWS, next_url=S, previous_url=S)
MOMENT = {"type": "string", "format": "date-time"}


@pytest.mark.parametrize(
    ("query", "result", "bound"),
    [
        ({"after": S, "before": S}, CURSORS, "before"),
        ({"after": S, "before": S}, obj(data=ROWS, last_id=S, first_id=S), "before"),
        ({"cursor": S, "prev_cursor": S}, CURSORS, "prev_cursor"),
        ({"page[after]": S, "page[before]": S}, LINKS, "page[before]"),
        ({"before": said(S, "A cursor for earlier items.")}, LINKS, "before"),
        ({"next": S, "previous": S}, CURSORS, "previous"),
        ({"cursor": S, "previous": S}, CURSORS, None),
        ({"cursor": S, "before": S}, CURSORS, None),
        ({"after": S, "before": said(S, "A Unix timestamp.")}, LINKS, None),
        ({"after_id": S, "before": MOMENT}, obj(data=ROWS, has_more=B), None),
    ],
)
def test_a_backwards_bound_is_never_a_filter(style_of, query, result, bound):
    assert style_of(spec(query, result)).get("previous_param") == bound


def search(next_link=S, **more):
    result = obj(value=ROWS, nextLink=next_link)
    return spec({}, result, "post", "searchAll", obj(text=S), **more)


def with_other(document, method, path, query=()):
    other = spec(dict.fromkeys(query, S), {}, method, "more")["paths"]["/rows"]
    document["paths"].setdefault(path, {}).update(other)
    return document


def with_link(document, link):
    operation_of(document)["responses"]["200"]["links"] = {"nextPage": link}
    return with_other(document, "get", "/later")


def pageable(**more):
    return search(x_ms_pageable={"nextLinkName": "nextLink", **more})


METHODS = {
    "nothing is said": (search(), None),
    "the extension's default": (pageable(), "GET"),
    "the extension's verb": (pageable(nextLinkVerb="POST"), None),
    "the extension's GET": (
        with_other(pageable(operationName="more"), "get", "/later"),
        "GET",
    ),
    "the extension's POST": (
        with_other(pageable(operationName="more"), "post", "/later"),
        None,
    ),
    "a link by id": (with_link(search(), {"operationId": "more"}), "GET"),
    "a link by place": (
        with_link(search(), {"operationRef": "#/paths/~1later/get"}),
        "GET",
    ),
    "a description": (search(said(S, "Fetch it with a GET request.")), "GET"),
    "a denial": (search(said(S, "Do not POST to it; use GET.")), "GET"),
    "a denial of GET": (search(said(S, "Instead of a GET, send a POST.")), None),
    "both requests": (search(said(S, "Continues this POST. Method: GET")), "GET"),
    "a GET below the path": (with_other(search(), "get", "/rows/next"), "GET"),
    "a GET at the path": (with_other(search(), "get", "/rows", ["cursor"]), "GET"),
    "an unrelated GET": (with_other(search(), "get", "/rows/{id}"), None),
}


@pytest.mark.parametrize("name", METHODS)
def test_the_method_of_a_next_url(tmp_path, name):
    document, method = METHODS[name]
    style = inspected(tmp_path, document)[0]["pagination"]
    assert (style["style"], style.get("method")) == ("next_url", method)


@pytest.mark.parametrize(
    ("path", "name", "reads"),
    [
        ("/rows/paginate", "rows", True),
        ("/runs/query", "deploymentRun", True),
        ("/rows/filter", "rows", True),
        ("/rows/search", "rows", True),
        ("/query", "runQuery", True),
        ("/rows/paged", "rowsPaged", True),
        ("/rows/scroll", "scrollRows", True),
        ("/queue", "fetchAndLock", False),
        ("/query", "startQuery", False),
        ("/filter", "createFilter", False),
        ("/rows/search", "saveSearch", False),
        ("/rows/_delete_by_query", "rowsDeleteByQuery", False),
    ],
)
def test_a_post_is_paged_only_if_it_reads(style_of, path, name, reads):
    document = spec({}, obj(results=ROWS), "post", name, obj(page=N), path=path)
    assert bool(style_of(document)) == reads


@pytest.mark.parametrize("summary", ["Saves a search", "Marks the results as read"])
def test_a_summary_that_writes_outweighs_a_name_that_reads(style_of, summary):
    assert not style_of(spec({"page": N}, ROWS, "post", "search", summary=summary))


def test_a_read_may_say_that_it_creates_a_list(style_of):
    assert style_of(spec({"page": N}, ROWS, "post", summary="Creates a list of rows"))


TAG = obj(id=N, name=S, colour=S, followers=ROWS)


@pytest.mark.parametrize(
    ("path", "result"), [("/tags/{id}", obj(data=TAG)), ("/tag", TAG)]
)
def test_a_stray_cursor_does_not_page_a_records_own_list(style_of, path, result):
    assert not style_of(spec({"cursor": S, "limit": N}, result, name="get", path=path))


@pytest.mark.parametrize(("name", "reads"), [("searchRows", True), ("rows", False)])
def test_two_signs_of_a_read_outweigh_a_201(style_of, name, reads):
    document = spec({"page": N}, ROWS, "post", name, path="/rows/search")
    responses = operation_of(document)["responses"]
    responses["201"] = responses.pop("200")
    assert bool(style_of(document)) == reads
