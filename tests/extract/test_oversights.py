import pytest

from tests.extract.support import CURSOR, lines, paged
from tests.support.server import reply

ROWS = [{"id": 1}, {"id": 2}]
LINK = {"Link": '</x?p=2>; rel="next"'}
BY_NAME = {"rex": ROWS[0], "tom": ROWS[1]}
ITEMS = ["--items", "data"]


@pytest.fixture
def warnings(run, server):
    def warnings(answer, flags):
        server.answer(answer)
        result = run("extract", "GET", "/x", "--to", "x.jsonl", *flags)
        return "\n".join(result.stderr.splitlines()[:-1])

    return warnings


@pytest.mark.parametrize(
    ("answer", "flags", "message"),
    [
        (reply(ROWS, headers=LINK), [], "Link header tells of more"),
        (reply(ROWS, headers={"X-Total-Count": "3"}), [], "header:x-total-count"),
        (reply({"data": ROWS, "meta": {"nextToken": "a"}}), ITEMS, "meta.nextToken"),
        (reply({"data": ROWS, "@odata.nextLink": "/y"}), ITEMS, "@odata.nextLink"),
        (reply({"data": ROWS, "has_more": True}), [], "has_more tells of more"),
        (reply({"data": ROWS, "errors": ["boom"]}), ITEMS, "error beside the rows"),
        (reply(ROWS * 100), [], "exactly 200 rows, which may be the server's limit"),
        (reply({"data": ROWS}), [], "--items data makes a row of each"),
        (reply({"data": BY_NAME}), ITEMS, "--items 'data.*' makes a row of each"),
        (reply({"data": BY_NAME}), [], "--items 'data.*' makes a row of each"),
        (reply({"data": {"7": {"a": 1}}}), ITEMS, "--items 'data.*'"),
        (reply(BY_NAME), [], "--items '*' makes a row of each"),
        (reply({"a.b": BY_NAME}), ["--items", "a.b"], """--items '["a.b"].*'"""),
        (reply({"data": ROWS, "has_more": True}), ITEMS, "--pagination a whole style"),
        (
            reply({"data": ROWS, "next_cursor": "a"}),
            ["--pagination", CURSOR],
            "next_cursor tells of more; check the style",
        ),
    ],
)
def test_rows_are_not_left_behind_in_silence(warnings, answer, flags, message):
    assert message in warnings(answer, flags)


@pytest.mark.parametrize(
    ("answer", "flags"),
    [
        (reply(ROWS, headers=LINK), ["--pagination", "none"]),
        (reply({"data": ROWS, "total": 2, "next": None, "hasMore": False}), ITEMS),
        (reply({"id": 1, "total": 30, "next": 2, "lines": ROWS}), []),
        (reply({"data": ROWS}), ["--items", "$"]),
        (reply(BY_NAME), ["--items", "$"]),
        (reply({"data": BY_NAME}), ["--items", "data.*"]),
        (reply({"data": {"owner": {"name": "Ann"}, "shop": {"id": 1}}}), ITEMS),
        (
            reply({"data": ROWS, "next": "a", "more": False}),
            ["--pagination", CURSOR.replace("}", ", has_more: more}")],
        ),
    ],
)
def test_a_whole_reply_gets_no_warning(warnings, answer, flags):
    assert warnings(answer, flags) == ""


def test_a_paged_map_of_records_is_not_one_row(run, server):
    server.answer(reply({"data": BY_NAME}))
    flags = ["--to", "x.jsonl", "--pagination", CURSOR]
    assert "'data.*'" in run("extract", "GET", "/x", *flags, code=1).stderr


def test_a_misspelled_place_is_not_an_empty_result(run, server, tmp_path):
    flags = ["pets.list_pets", "--to", "x.jsonl"]
    server.answer(paged(ROWS), reply({"next": None}))
    result = run("extract", *flags, "--items", "dta", code=1)
    assert "no list of items at dta; did you mean 'data'?" in result.stderr
    run("extract", *flags)
    assert lines(tmp_path / "x.jsonl") == []
