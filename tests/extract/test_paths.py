"""`--items` and styles with paths that go through lists and maps."""

import pytest

from tests.extract.support import lines, tables
from tests.support.clients import cli, write_spec
from tests.support.server import reply

pytestmark = pytest.mark.slow

ROWS = [{"id": 1}, {"id": 2}, {"id": 3}]
SPEC = """
paths:
  /things:
    get:
      operationId: listThings
      tags: [things]
      responses:
        200:
          description: Things
          content:
            application/json:
              schema:
                type: object
                properties:
                  by_id: {type: object, additionalProperties: &thing {$ref: "#/components/schemas/Thing"}}
                  edges: {type: array, items: {type: object, properties: {node: *thing}}}
                  groups:
                    type: array
                    items: {type: object, properties: {all: {type: array, items: *thing}}}
components:
  schemas:
    Thing: {type: object, properties: {id: {type: integer}, unsent: {type: string}}}
"""
BODIES = {
    "by_id.*": lambda rows: {"by_id": {f"k{row['id']}": row for row in rows}},
    "$.edges[*].node": lambda rows: {"edges": [{"node": row} for row in rows]},
    "groups.*.all": lambda rows: {"groups": [{"all": rows[:1]}, {"all": rows[1:]}]},
}


@pytest.fixture(scope="module")
def things(tmp_path_factory):
    out = tmp_path_factory.mktemp("paths") / "things_by_path"
    shared = ["--runtime", "clientsmith_runtime"]
    result = cli("generate", write_spec(out.parent, SPEC), "--out", out, *shared)
    assert result.exit_code == 0, result.output
    return out


@pytest.mark.parametrize("path", BODIES)
@pytest.mark.parametrize("style", ["none", "link"])
def test_rows_under_each_member(run, things, server, tmp_path, path, style):
    first = reply(BODIES[path](ROWS[:2]), headers={"Link": '<?p=2>; rel="next"'})
    server.answer(first, reply(BODIES[path](ROWS[2:])))
    flags = ["--to", "x.sqlite", "--items", path, "--pagination", style]
    result = run("extract", "things.list_things", *flags, client=things)
    assert "warning" not in result.stderr
    assert tables(tmp_path / "x.sqlite") == {
        "things": [
            {"_row": row["id"], "id": row["id"], "unsent": None, "_empty": None}
            for row in (ROWS if style == "link" else ROWS[:2])
        ]
    }


@pytest.mark.parametrize("path", ["data[]", ".data", "data[*]", '["data"]'])
def test_other_spellings_of_a_list(run, server, tmp_path, path):
    server.answer(reply({"data": ROWS}))
    run("extract", "GET", "/x", "--to", "x.jsonl", "--items", path)
    assert lines(tmp_path / "x.jsonl") == ROWS


@pytest.mark.parametrize(
    "flags",
    [
        ["--items", "$..id"],
        ["--items", "data[0:2]", "--dry-run"],
        ["--items", "data[?(@.id > 1)]", "--pagination", "link"],
        ["--pagination", "{style: next_url, url: '$..next'}"],
    ],
)
def test_other_jsonpath_is_refused(run, server, flags):
    result = run("extract", "GET", "/x", "--to", "x.jsonl", *flags, code=2)
    assert "cannot be read. A path is made of" in result.stderr
    assert server.requests == []
