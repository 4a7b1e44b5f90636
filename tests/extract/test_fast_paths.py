"""Each shortcut for common data gives what the general code gives."""

import json
from pathlib import Path
from random import Random

import pytest

from clientsmith.extract import layout, values
from clientsmith.extract.cells import Dialect
from tests.support import awkward
from tests.support.server import Reply

JSON = {"Content-Type": "application/json"}
USUAL = {
    "id": [1, -5, 2**53],
    "big": [2**63 - 1, -(2**63)],
    "name": ["Ann", "Zoë\n", None],
    "Name": ["", None],
    "unitPrice": [0.5, 3, -0.0, None],
    "_row": [True, False],
    "never": [None],
}


@pytest.mark.parametrize("loads", [values.loads, values.loads_exact])
def test_both_parsers_keep_the_same_digits(loads):
    choose = Random(1)
    texts = [awkward.value(choose) for _ in range(3000)]
    assert 500 < sum(map(values.fits_floats, texts)) < 2500
    for text in texts:
        # Bytes always go to the general parser.
        assert repr(loads(text)) == repr(loads(text.encode())), text


def test_rows_are_encoded_together_as_they_are_one_by_one():
    choose = Random(2)
    pages = [
        [values.loads(awkward.value(choose)) for _ in range(choose.randrange(6))]
        for _ in range(1000)
    ]
    for rows in [*pages, ["\0\n"] * 3, [[1, "\0\n", 2], "\0\n", {}]]:
        assert values.lines_of(rows) == b"".join(map(values.line_of, rows))


def mostly_flat_row(choose):
    row = {key: choose.choice(USUAL[key]) for key in choose.sample(list(USUAL), 5)}
    if choose.random() < 0.1:
        row[choose.choice([*USUAL, "late"])] = values.loads(awkward.value(choose, 1))
    return row if choose.random() < 0.99 else values.loads(awkward.value(choose))


def flatten_pages(seed, is_typed, dialect):
    choose = Random(seed)
    root, added = {"name": ""}, {"name": "", "fields": {}}
    table = {"name": "t", "columns": {"_row": "integer"}, "names": ["_row", "_empty"]}
    tables = [table | {"root": root, "added": added, "rows": 0}]
    found = []
    for _ in range(25):
        rows = [mostly_flat_row(choose) for _ in range(choose.randrange(5))]
        inputs = choose.choice([{}, {"_input a": choose.choice([1, 1, 1, None, "x"])}])
        cells = layout.Layout(tables, is_typed, dialect).flatten(rows, inputs)
        found.append(repr((cells, tables)))
    return found


@pytest.mark.parametrize("is_typed", [True, False])
@pytest.mark.parametrize(
    "dialect", [Dialect(), Dialect(holds_null_characters=False, most_fields=9)]
)
def test_flat_pages_get_the_cells_and_columns_of_any_page(
    is_typed, dialect, monkeypatch
):
    answers, are_flat = [], vars(layout.Layout)["_are_flat"]

    def record(*arguments):
        answers.append(are_flat(*arguments))
        return answers[-1]

    monkeypatch.setattr(layout.Layout, "_are_flat", record)
    fast = [flatten_pages(seed, is_typed, dialect) for seed in range(80)]
    assert answers.count(True) > 100 and answers.count(False) > 100
    monkeypatch.setattr(layout.Layout, "_are_flat", lambda *_: False)
    for seed, pages in enumerate(fast):
        assert pages == flatten_pages(seed, is_typed, dialect)


def test_the_rows_that_the_pager_parsed_are_those_that_were_sent(run, server):
    choose = Random(3)
    rows = [f'{{"id":{n},"weight":{awkward.value(choose)}}}' for n in range(60)]
    cursors = [*map(str, range(1, len(rows))), None]
    bodies = [
        f'{{"data":[{row}],"next":{json.dumps(cursor)}}}'.encode()
        for row, cursor in zip(rows, cursors, strict=True)
    ]
    server.answer(*(Reply(200, body, JSON) for body in bodies))
    run("extract", "GET /pets", "--to", "pets.jsonl")
    expected = [values.line_of(values.loads(row.encode())) for row in rows]
    assert Path("pets.jsonl").read_bytes() == b"".join(expected)
