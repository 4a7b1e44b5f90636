"""Which operations become streams, and with which keys, names and arguments."""

import pytest

from tests.discovery.support import (
    FLAG,
    NUMBER,
    TEXT,
    array,
    as_json,
    get,
    in_path,
    listing,
    operation,
    query,
    record,
    ref,
)

ROWS = array(record(id=NUMBER))
PAGING = (query("page", NUMBER), query("per_page", NUMBER))


def test_only_reads_that_list_rows_are_proposed(propose):
    body = as_json(record(offset=NUMBER, limit=NUMBER)) | {"required": True}
    one = record(id=NUMBER, name=TEXT, size=NUMBER, parts=ROWS)
    streams = propose(
        {
            "/orders": listing()
            | {"post": operation(ROWS), "delete": operation(ROWS, *PAGING)},
            "/orders/{id}": get(one, in_path("id")),
            "/orders/purge": get(ROWS, operationId="purgeOrders"),
            "/jobs/claim": {"post": operation(ROWS, requestBody=body)},
            "/queue/get_jobs": {"post": operation(ROWS, operationId="getJobs")},
            "/vault/listKeys": {"post": operation(ROWS, operationId="listKeys")},
            "/watch/pods": listing(*PAGING),
            "/runs/filter": {"post": operation(ROWS, requestBody=body)},
            "/health": get(record(ok=FLAG)),
        }
    )
    assert streams.operations == {"GET /orders", "POST /runs/filter"}
    assert streams["runs"].body == {}
    assert streams.text.count("operation:") == 2


def test_an_api_without_lists_gives_a_block_that_says_so(propose):
    streams = propose({"/health": get(record(ok=FLAG))})
    assert not streams
    assert "No operation" in streams.text


def test_the_projects_filters_and_pagination_are_honoured(propose):
    wrapped = get(record(found=array(record(sku=TEXT))), query("p", NUMBER))
    style = {"style": "page", "param": "p", "items": "found", "key": "sku"}
    streams = propose(
        {"/orders": listing(), "/stock": wrapped},
        exclude={"paths": ["/orders"]},
        operations={"GET /stock": {"pagination": style}},
    )
    assert list(streams) == ["stock"]
    assert (streams["stock"].items, streams["stock"].key) == (None, ("sku",))


def test_an_unpaged_reply_says_where_its_rows_are(propose):
    streams = propose({"/tags": get(record(ok=FLAG, tags=ROWS))})
    assert streams["tags"].items == "tags"


def test_a_list_that_may_be_cut_short_is_marked(propose):
    assert "first page" in propose({"/tags": listing(query("limit", NUMBER))}).checks


def test_an_undeclared_reply_is_only_offered(propose):
    streams = propose({"/tags": get({})})
    assert not streams
    assert "does not declare the reply" in streams.checks


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"user_id": NUMBER, "id": NUMBER}, ("id",)),
        ({"userId": NUMBER, "orderId": NUMBER}, ("orderId",)),
        ({"metadata": record(uid=TEXT), "kind": TEXT}, ("metadata.uid",)),
        ({"user_id": NUMBER, "total": NUMBER}, ()),
        ({"name": TEXT}, ()),
    ],
)
def test_the_key_is_the_rows_own_id(propose, fields, key):
    streams = propose({"/orders": listing(**fields)})
    assert streams["orders"].key == key
    assert bool(streams.checks) == (not key)


def test_a_field_by_which_one_row_is_fetched_is_a_key(propose):
    one = get(record(), in_path("branch", description="The name of the branch"))
    streams = propose({"/branches": listing(name=TEXT), "/branches/{branch}": one})
    assert streams["branches"].key == ("name",)


@pytest.mark.parametrize(
    ("parameter", "params"),
    [
        (query("state", {"enum": ["open", "all"]}), {"state": "all"}),
        (query("state", description="Is open, closed or all."), {"state": "all"}),
        (query("role", {"enum": ["own", "any"], "default": "own"}), {"role": "any"}),
        (
            query("status", array({"enum": ["new", "old"]}) | {"default": ["new"]}),
            {"status": ["new", "old"]},
        ),
        (query("include_archived", FLAG), {"include_archived": True}),
        (query("state", {"enum": ["open", "all"], "default": "all"}), {}),
        (query("tags", {"enum": ["any", "all"]}), {}),
        (query("fields", {"enum": ["few", "all"], "default": "few"}), {}),
        (query("include_deleted", FLAG), {}),
        (query("limit", NUMBER | {"maximum": 200}), {"limit": "200"}),
        (query("limit", NUMBER, "Rows per page (max 50)."), {"limit": "50"}),
        (query("limit", NUMBER | {"maximum": 2**31}), {"limit": "1000"}),
        (query("limit", NUMBER | {"maximum": 20, "default": 20}), {}),
        (query("limit", NUMBER, required=True), {"limit": "100"}),
        (query("format", {"enum": ["csv", "json"]}, required=True), {"format": "json"}),
    ],
)
def test_arguments_ask_for_all_rows_in_large_pages(propose, parameter, params):
    streams = propose({"/orders": listing(query("page", NUMBER), parameter)})
    assert streams["orders"].params == params


def test_a_stream_that_lacks_a_value_is_commented_out_with_its_children(propose):
    paths = {
        "/orders": listing(query("shop", required=True)),
        "/orders/{id}/notes": listing(in_path("id", NUMBER)),
    }
    streams = propose(paths)
    assert not streams
    assert "Give a value for shop." in streams.checks
    assert "Its parent is commented out." in streams.checks

    streams = propose(paths, client_parameters=["shop"])
    assert list(streams) == ["orders", "notes"]
    assert "The client must have a value for shop." in streams.checks


def test_lists_that_add_no_rows_are_left_out_by_name(propose):
    orders, notes, tags = (array(ref(name)) for name in ("Order", "Note", "Tag"))
    streams = propose(
        {
            "/orders": get(orders),
            "/orders/search": get(orders, query("q")),
            "/orders/pinned": get(orders),
            "/orders/deleted": get(orders),
            "/purchases": get(orders, deprecated=True),
            "/notes": get(notes),
            "/orders/{id}/notes": get(notes, in_path("id", NUMBER)),
            "/orders/{id}/tags": get(tags, in_path("id", NUMBER)),
            "/users": get(array(ref("User"))),
            "/orders/{id}/users": get(array(ref("User")), in_path("id", NUMBER)),
        },
        {
            "Order": record(id=NUMBER, tags=tags),
            "Note": record(id=NUMBER, order_id=NUMBER),
            "Tag": record(id=NUMBER, colour=TEXT),
            "User": record(id=NUMBER, login=TEXT),
        },
    )
    assert set(streams) == {"orders", "deleted_orders", "notes", "users", "order_users"}
    for path in ("search", "pinned", "{id}/notes", "{id}/tags"):
        assert f"# GET /orders/{path}: " in streams.text


def test_names_are_short_distinct_and_fit_for_tables(propose):
    long = "/" + "_".join(["überlänge"] * 9)
    paths = ["/api/v1/hooks", "/api/v1/admin/hooks", "/api/v1/user/hooks", long + "s"]
    paths += [long + "/x", "/sqlite_tables", "/2fa", "/null", "/orders_lines"]
    orders = listing(id=NUMBER, lines=ROWS)
    streams = propose({path: listing() for path in paths} | {"/orders": orders})
    assert len(streams) == len(paths) + 1
    assert {"hooks", "admin_hooks", "my_hooks", "orders", "null"} <= set(streams)
    assert "orders_lines" not in streams


@pytest.mark.parametrize(
    "text",
    [
        "a\n    evil: {operation: DELETE /x}",
        "a\u2028b\x85c\rd\x1b[2J\x7f\ufeff",
        "a\0b",
        "x: y # CHECK: z, [*a] &b 'q\" \\",
        "no",
        "007",
        "\U0001f600" * 2000,
    ],
    ids=range(7),
)
def test_a_specs_text_stays_text(propose, text):
    state = query("state", {"enum": [text, "b"], "default": text}, text)
    required = query(text, {"default": "v"}, text, required=True)
    streams = propose(
        {
            "/orders": get(ROWS, state, required, summary=text),
            "/tags": get(record(**{text: ROWS}), summary="List " + text),
            "/notes": listing(query(text, description=text, required=True)),
            "/users": listing(query("v", {"default": text}, required=True)),
        }
    )
    assert all(line.isprintable() for line in streams.text.split("\n"))
    assert streams.operations <= {"GET /orders", "GET /tags", "GET /users"}
    assert list(streams["orders"].params.values()) == ["v"]
    if "users" in streams:
        assert streams["users"].params == {"v": text}


def test_the_default_of_a_credential_is_not_used(propose):
    key = query("api_key", {"default": "demo-1234"}, required=True)
    streams = propose({"/orders": listing(key)})
    assert not streams
    assert "demo-1234" not in streams.text
    assert "client_parameters" in streams.text
