"""A pager's items in pandas and in polars, with real types and no value lost."""

import datetime as dt
import json
import re
import sys
from decimal import Decimal
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from clientsmith_runtime import ApiError, Client, ConfigError, paging
from tests.support.clients import import_from
from tests.support.server import reply

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

ROOT = Path(__file__).parents[2]
SPEC = """
paths:
  /orders:
    get:
      operationId: listOrders
      tags: [shop]
      x-clientsmith-pagination: {style: cursor, param: after, cursor: next, items: data}
      responses:
        200:
          description: ""
          content:
            application/json:
              schema:
                properties:
                  next: {type: string}
                  data: {type: array, items: {$ref: "#/components/schemas/Order"}}
                  days: {type: array, items: {type: string, format: date}}
                  pets:
                    type: array
                    items:
                      oneOf:
                        - {required: [lives], properties: {lives: {type: integer}}}
                        - {required: [barks], properties: {barks: {type: boolean}}}
components:
  schemas:
    Order:
      properties:
        orderId: {type: integer}
        paid: {type: boolean}
        weight: {type: number}
        total: {type: string, format: decimal, maxLength: 99}
        day: {type: string, format: date}
        at: {type: string, format: date-time}
        state: {enum: [open, closed]}
        key: {type: string, format: uuid}
        buyer: {$ref: "#/components/schemas/Buyer"}
        lines:
          type: array
          items:
            properties:
              price: {type: string, format: decimal}
              at: {type: string, format: date-time}
    Buyer:
      properties:
        id: {type: integer}
        invitedBy: {$ref: "#/components/schemas/Buyer"}
"""
BIG = 2**53 + 1
KEY = "123E4567-E89B-12D3-A456-426614174000"
NOON = dt.datetime(2024, 5, 1, 12, tzinfo=dt.UTC)
ORDER = {
    "orderId": BIG,
    "paid": True,
    "weight": 2,
    "total": "19.90",
    "day": "2024-05-01",
    "at": "2024-05-01T14:00:00+02:00",
    "state": "open",
    "key": KEY,
    "buyer": {"id": BIG},
    "lines": [{"price": "0.10", "at": "2024-05-01T12:00:00Z"}, {}],
}
UTC_TIME, MONEY = pl.Datetime("us", "UTC"), pl.Decimal(38, 9)
DTYPES = {
    "pandas": {
        "orderId": "Int64",
        "paid": "boolean",
        "weight": "Float64",
        "total": "object",
        "day": "datetime64[s]",
        "at": "datetime64[us, UTC]",
        "state": "string",
        "key": "string",
        "buyer.id": "Int64",
        "buyer.invitedBy": "object",
        "lines": "object",
    },
    "polars": {
        "orderId": pl.Int64,
        "paid": pl.Boolean,
        "weight": pl.Float64,
        "total": MONEY,
        "day": pl.Date,
        "at": UTC_TIME,
        "state": pl.String,
        "key": pl.String,
        "buyer": pl.Struct({"id": pl.Int64, "invitedBy": pl.Null}),
        "lines": pl.List(pl.Struct({"price": MONEY, "at": UTC_TIME})),
    },
}


@pytest.fixture(scope="module")
def package(generate):
    return generate(SPEC, "--edition", "2")


@pytest.fixture(params=["pandas", "polars"])
def library(request):
    return request.param


@pytest.fixture
def orders(package, server):
    """Makes a pager over these rows, which the server gives two at a time."""
    with package.Client(base_url=server.url, on_drift=[].append) as client:

        def orders(rows, items="data"):
            server.answer(in_pages(rows, items))
            style = paging.Cursor(param="after", cursor="next", items=items, key=False)
            return client.shop.list_orders.paginate().using(style)

        yield orders


def in_pages(rows, items="data"):
    def answer(request):
        end = int(request.query.get("after", 0)) + 2
        more = {"next": str(end)} if end < len(rows) else {}
        return reply({items: rows[end - 2 : end], **more})

    return answer


def numbered(count):
    return [{"orderId": number} for number in range(count)]


def frame_of(pager, library):
    return getattr(pager, f"to_{library}")()


def dtypes(frame):
    if isinstance(frame, pl.DataFrame):
        return list(frame.schema.items())
    return [(name, str(dtype)) for name, dtype in frame.dtypes.items()]


def cells(frame, name):
    return [None if v is pd.NA or v is pd.NaT else v for v in frame[name].to_list()]


@pytest.mark.parametrize("rows", [[ORDER, {}, ORDER], [{"orderId": None}], []])
def test_the_columns_have_the_models_names_and_types(orders, library, rows):
    frame = frame_of(orders(rows), library)
    assert dtypes(frame) == list(DTYPES[library].items())
    assert len(frame) == len(rows)


def test_the_values_are_exact(package, server, mode, library):
    server.answer(in_pages([ORDER, {}, {"lines": []}]))
    pager = mode.client(package, base_url=server.url).shop.list_orders.paginate()
    frame = frame_of(pager, library)
    expected = {"orderId": BIG, "total": Decimal("19.90"), "at": NOON, "key": KEY}
    for name, value in expected.items():
        assert cells(frame, name) == [value, None, None]
    lines = [{"price": Decimal("0.10"), "at": NOON}, {"price": None, "at": None}]
    assert cells(frame, "lines") == [lines, None, []]
    if library == "pandas":
        assert cells(frame, "buyer.id") == [BIG, None, None]
    else:
        assert cells(frame, "buyer") == [{"id": BIG, "invitedBy": None}, None, None]
    assert not pager.has_more


@pytest.mark.parametrize(
    ("name", "values", "read"),
    [
        ("at", ["0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999999Z"], dt.datetime),
        ("at", ["2024-01-01T00:00:00+01:00", "2024-07-01T00:00:00-02:30"], dt.datetime),
        ("at", ["0001-01-01T00:00:00", "2024-01-01T00:00:00"], dt.datetime),
        ("day", ["0001-01-01", "9999-12-31"], dt.date),
        ("total", ["1e3", "-0." + "1" * 34], Decimal),
        ("total", ["9" * 38], Decimal),
        ("orderId", [-(2**63), 2**63 - 1], int),
        ("weight", [BIG, 1], int),
        ("state", ["open", "new"], str),
    ],
)
def test_extreme_values_keep_their_type(orders, library, name, values, read):
    frame = frame_of(orders([{name: value} for value in [*values, None]]), library)
    read = dt.datetime if (read, library) == (dt.date, "pandas") else read
    expected = map(getattr(read, "fromisoformat", read), values)
    assert cells(frame, name) == [*expected, None]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("orderId", [7, "7"]),
        ("orderId", [1, 2**64]),
        ("orderId", [1, True]),
        ("weight", [0.5, BIG]),
        ("weight", [0.5, 10**400]),
        ("total", ["1.50", "n/a"]),
        ("total", ["1.50", "NaN"]),
        ("total", ["9" * 38, "0.5"]),
        ("total", ["1.50", 1.5]),
        ("day", ["2024-05-01", "0000-00-00"]),
        ("at", ["2024-05-01T12:00:00Z", "2024-05-01T12:00:00"]),
        ("at", ["9999-12-31T23:59:59-08:00"]),
        ("note", ["cut \ud83d", "whole"]),
        ("buyer", [{"id": 1}, "me"]),
        ("lines", [[], {"price": "1"}]),
        ("byId", [{str(number): 1 for number in range(1001)}]),
    ],
)
def test_values_of_no_one_type_are_kept_with_a_warning(orders, library, name, values):
    pager = orders([{name: value} for value in [*values, None]])
    with pytest.warns(UserWarning, match=f"list_orders: column '{name}'") as caught:
        found = cells(frame_of(pager, library), name)
    [warning] = caught
    assert warning.filename == __file__
    if "JSON text" in str(warning.message):
        found = [cell and json.loads(cell) for cell in found]
    assert repr(found) == repr([*values, None])


def test_an_odd_value_in_a_list_affects_only_its_field(orders, library):
    pager = orders([{"lines": [{"price": "free", "at": "2024-05-01T12:00:00Z"}]}])
    with pytest.warns(UserWarning, match=r"'lines\[\].price'"):
        frame = frame_of(pager, library)
    assert cells(frame, "lines") == [[{"price": "free", "at": NOON}]]


def test_undeclared_fields_of_the_last_row_are_kept(orders, library):
    frame = frame_of(orders([*numbered(150), {"late": BIG, "meta": {}}]), library)
    assert cells(frame, "late") == [None] * 150 + [BIG]
    assert cells(frame, "meta")[-1] == ({} if library == "pandas" else "{}")


def test_names_that_collide_in_pandas_are_told_apart(orders):
    with pytest.warns(UserWarning, match="'buyer.id' comes twice"):
        frame = orders([{"buyer": {"id": 1}, "buyer.id": 2}]).to_pandas()
    assert (cells(frame, "buyer.id"), cells(frame, "buyer.id_")) == ([1], [2])


def test_items_of_a_union_have_the_columns_of_all_members(orders, library):
    frame = frame_of(orders([{"barks": True}], "pets"), library)
    assert (cells(frame, "lives"), cells(frame, "barks")) == ([None], [True])


@pytest.mark.parametrize("days", [[], ["2024-05-01"]])
def test_scalar_items_are_one_column(orders, library, days):
    frame = frame_of(orders(days, "days"), library)
    assert dtypes(frame) == [("value", DTYPES[library]["day"])]


def test_items_without_a_spec(server, library):
    server.answer(in_pages([{"id": BIG}, {"id": None}, {"id": 3, "": ["a"]}]))
    style = paging.Cursor(param="after", cursor="next", items="data")
    with Client(base_url=server.url) as client:
        frame = frame_of(client.paginate("/", style), library)
        server.answer(in_pages([]))
        assert frame_of(client.paginate("/", style), library).shape == (0, 0)
    assert cells(frame, "id") == [BIG, None, 3]
    assert cells(frame, "") == [None, None, ["a"]]


def test_a_frame_has_the_unread_items_up_to_the_limit(orders, library):
    pager = orders(numbered(7)).limit(items=5)
    next(pager)
    assert cells(frame_of(pager, library), "orderId") == [1, 2, 3, 4]
    rest = orders(numbered(7)).resume(pager.checkpoint)
    assert cells(frame_of(rest, library), "orderId") == [5, 6]
    finished = frame_of(orders([]).resume(rest.checkpoint), library)
    assert dtypes(finished) == list(DTYPES[library].items())


@pytest.fixture
def failed(orders, server):
    """A pager of seven rows, whose frame failed at the third page after one was read."""
    pager, answer = orders(numbered(7)), in_pages(numbered(7))
    server.answer(answer, answer, reply({}, 400), answer)
    next(pager)
    with pytest.raises(ApiError):
        pager.to_pandas()
    return pager


def test_after_a_failure_another_call_asks_only_for_the_rest(failed, server, library):
    assert cells(frame_of(failed, library), "orderId") == [1, 2, 3, 4, 5, 6]
    assert len(server.requests) == 5


def test_after_a_failure_each_checkpoint_follows_the_last_item_read(failed, orders):
    for number in range(1, 7):
        resumed = orders(numbered(7)).resume(failed.checkpoint)
        assert [order.order_id for order in resumed] == list(range(number, 7))
        assert next(failed).order_id == number
    assert not failed.has_more


def test_a_warning_that_is_an_error_leaves_the_items_unread(orders):
    pager = orders([{"orderId": 1}, {"orderId": 2}, {"orderId": "x"}])
    with pytest.raises(UserWarning, match="orderId"):
        pager.to_polars()
    assert pager.has_more
    assert [len(page.items) for page in pager.pages()] == [2, 1]


def test_a_missing_library_is_named_first(orders, server, library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ConfigError, match=f"pip install {library}"):
        frame_of(orders([ORDER]), library)
    assert server.requests == []


def test_the_example_in_the_manual(monkeypatch, capsys):
    text = (ROOT / "docs/pagination.md").read_text(encoding="utf-8")
    [example] = re.findall(r"(?ms)^```py\n(.*?)^```", text)
    monkeypatch.syspath_prepend(ROOT / "samples")
    with import_from(ROOT / "samples", "bookshop_server").serve() as url:
        exec(example.replace("Client(", f"Client(base_url={url!r}, "), {})
    assert "Middlemarch" in capsys.readouterr().out
