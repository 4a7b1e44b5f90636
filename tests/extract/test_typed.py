"""`--typed` gives Parquet real dates, times and decimals, and loses no value."""

import datetime as dt
import json
from decimal import Decimal

import pyarrow.parquet
import pytest

from tests.extract.support import column
from tests.support.clients import cli, write_spec
from tests.support.server import Reply

pytestmark = pytest.mark.slow

SPEC = """
paths:
  /orders:
    get:
      responses:
        200:
          description: All
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Order"}}
components:
  schemas:
    Order:
      type: object
      required: [fee]
      properties:
        day: {type: string, format: date}
        at: {type: [string, "null"], format: date-time}
        total: {type: number}
        fee: {type: string, format: decimal}
        netPrice: {type: string, format: decimal, maxLength: 50}
        note: {type: string}
        rates: {type: array, items: {type: string, format: decimal}}
"""
NOON = dt.datetime(2024, 1, 31, 12, tzinfo=dt.UTC)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("typed")
    result = cli("generate", write_spec(folder, SPEC), "--out", folder / "typed_shop")
    assert result.exit_code == 0, result.output
    return folder / "typed_shop"


@pytest.fixture
def land(run, shop, server, tmp_path):
    """Return a function that lands JSON texts in one field, and gives a table."""

    def land(name, *texts, table="o"):
        body = ",".join(f'{{"{name}": {text}}}' for text in texts)
        headers = {"Content-Type": "application/json"}
        server.answer(Reply(200, f"[{body}]".encode(), headers))
        command = ["extract", "GET /orders", "--to", "o.parquet", "--typed"]
        # The types must also suit the rows of a run that was stopped before.
        run(*command, "--overwrite", "--limit", 1, client=shop)
        run(*command, "--resume", client=shop)
        return pyarrow.parquet.read_table(tmp_path / f"{table}.parquet")

    return land


def cells(table, name):
    """Each row's value, and the value that is kept beside it as JSON."""
    rows = table.to_pylist()
    kept = [json.loads(row.get(f"{name}__json") or "null") for row in rows]
    return list(zip(column(rows, name), kept, strict=True))


def test_declared_columns_have_their_types_without_rows(land):
    types = {field.name: str(field.type) for field in land("day").schema}
    assert types == {
        "_row": "int64",
        "day": "date32[day]",
        "at": "timestamp[us, tz=UTC]",
        **dict.fromkeys(["total", "fee", "net_price"], "decimal128(38, 9)"),
        **dict.fromkeys(["note", "_empty"], "string"),
    }


def test_dates(land):
    table = land("day", '"2024-01-31"', '"2024-02-30"', "7", "null", '"0001-01-01"')
    assert cells(table, "day") == [
        (NOON.date(), None),
        (None, "2024-02-30"),
        (None, 7),
        (None, None),
        (dt.date.min, None),
    ]


def test_times_keep_what_a_timestamp_cannot_hold(land):
    exact = ["2024-01-31T12:00:00Z", "2024-01-31t12:00:00.000000000+00:00"]
    near = ["2024-01-31T14:00:00+02:00", "2024-01-31T12:00:00.000000001Z"]
    none = ["2024-01-31T12:00:00", "2016-12-31T23:59:60Z", "0001-01-01T00:00:00+01:00"]
    assert cells(land("at", *map(json.dumps, exact + near + none)), "at") == [
        *((NOON, None) for _ in exact),
        *((NOON, text) for text in near),
        *((None, text) for text in none),
    ]


def test_times_without_a_zone_get_none(land):
    table = land("at", '"2024-01-31 12:00:00"')
    assert cells(table, "at") == [(NOON.replace(tzinfo=None), None)]


def test_numbers_keep_every_digit(land):
    texts = ["19.99", "1e5", "-3", "999999999999999.88", "0.10000000000000001"]
    texts += ["12345678901234567890.123456789012", "9007199254740993"]
    table = land("total", *texts)
    assert table["total"].to_pylist() == list(map(Decimal, texts))
    assert "total__json" not in table.column_names
    assert cells(land("total", "1", '"2"'), "total") == [(1, None), (None, "2")]


def test_numbers_that_no_decimal_holds_stay_floats(land):
    assert cells(land("total", "1e300", "0.5"), "total") == [(1e300, None), (0.5, None)]


@pytest.mark.parametrize(("key", "name"), [("fee", "fee"), ("netPrice", "net_price")])
def test_decimals_in_text(land, key, name):
    assert cells(land(key, '"19.90"', '"0.0000000000001"', '"free"'), name) == [
        (Decimal("19.90"), None),
        (Decimal("1e-13"), None),
        (None, "free"),
    ]


def test_a_child_table_is_typed(land):
    table = land("rates", '["0.5"]', table="o_rates")
    assert table["value"].to_pylist() == [Decimal("0.5")]


@pytest.mark.parametrize(
    ("name", "texts", "found"),
    [
        ("note", ["2024-01-31"], ["2024-01-31"]),
        ("note", ["1.10"], ["1.10"]),
        ("other", ["1.10"], ["1.10"]),
        ("other", ["2024-01-31"], [NOON.date()]),
        ("other", ["2024-01-31T12:00:00Z"], [NOON]),
        ("other", ["2024-01-31", "soon"], ["2024-01-31", "soon"]),
    ],
)
def test_only_undeclared_text_is_typed_by_its_values(land, name, texts, found):
    assert land(name, *map(json.dumps, texts))[name].to_pylist() == found
