"""`--pagination auto`, and operations whose own style it is."""

import pytest

from tests.extract.support import column, lines, paged, tables, write_lines
from tests.support.clients import cli, write_spec
from tests.support.server import reply

pytestmark = pytest.mark.slow

ROWS = [{"id": number} for number in range(7)]
AUTO = ["--pagination", "auto"]
SPEC = """
paths:
  /pet/search:
    get:
      operationId: search
      tags: [pets]
      x-clientsmith-pagination: {style: auto}
      parameters: [{name: kind, in: query, schema: {type: string}}]
      responses:
        200:
          description: Pets
          content:
            application/json:
              schema:
                type: object
                properties:
                  next: {type: [string, "null"]}
                  data: {type: array, items: {$ref: "#/components/schemas/Pet"}}
                  shops: {type: array, items: {type: object, properties: {town: {type: string}}}}
components:
  schemas:
    Pet: {type: object, properties: {id: {type: integer}, unsent: {type: string}}}
"""


def by_url(seen, place="data", **others):
    start = int(seen.query.get("from", 0))
    kind = f"&kind={seen.query['kind']}" if "kind" in seen.query else ""
    following = f"{seen.path}?from={start + 3}{kind}" if start + 3 < len(ROWS) else None
    return reply({place: ROWS[start : start + 3], "next": following, **others})


@pytest.fixture(scope="module")
def searching(tmp_path_factory):
    out = tmp_path_factory.mktemp("auto") / "pets_by_auto"
    shared = ["--runtime", "clientsmith_runtime"]
    result = cli("generate", write_spec(out.parent, SPEC), "--out", out, *shared)
    assert result.exit_code == 0, result.output
    return out


@pytest.mark.parametrize("items", [[], ["--items", "data"]])
def test_the_hint_for_more_pages_works_without_a_spec(run, server, tmp_path, items):
    server.answer(by_url)
    command = ["extract", "GET", "/x", "--to", "x.jsonl", "--overwrite", *items]
    assert "--pagination auto reads them" in run(*command).stderr
    assert "warning" not in run(*command, *AUTO).stderr
    assert lines(tmp_path / "x.jsonl") == ROWS


@pytest.mark.parametrize(
    "envelope",
    [
        lambda start: {"total": len(ROWS)},
        lambda start: {"offset": start, "has_more": start + 3 < len(ROWS)},
        lambda start: {"next_cursor": f"{start + 3}" if start < 6 else None},
    ],
)
def test_the_hint_works_for_other_signs(run, server, tmp_path, envelope):
    def answer(seen):
        start = int(seen.query.get("offset", seen.query.get("cursor", 0)))
        return reply({"data": ROWS[start : start + 3], **envelope(start)})

    server.answer(answer)
    command = ["extract", "GET", "/x", "--to", "x.jsonl", "--overwrite"]
    assert "--pagination auto reads them" in run(*command).stderr
    assert "warning" not in run(*command, *AUTO).stderr
    assert lines(tmp_path / "x.jsonl") == ROWS


def test_with_a_client(run, server, tmp_path):
    server.answer(paged(ROWS))
    run("extract", "pets.list_pets", "--to", "pets.sqlite", *AUTO)
    rows = tables(tmp_path / "pets.sqlite")["pets"]
    assert column(rows, "id") == column(ROWS, "id")
    assert "weight" in rows[0]
    assert "next" not in rows[0]


def test_the_table_is_that_of_the_settled_items(run, searching, server, tmp_path):
    server.answer(by_url)
    run("extract", "pets.search", "--to", "x.sqlite", client=searching)
    [(name, rows)] = tables(tmp_path / "x.sqlite").items()
    assert (name, len(rows)) == ("pets", len(ROWS))
    assert list(rows[0]) == ["_row", "id", "unsent", "_empty"]


def test_an_empty_reply_does_not_give_the_envelopes_columns(
    run, searching, server, tmp_path
):
    server.answer(reply({"total": 0}))
    run("extract", "pets.search", "--to", "x.csv", client=searching)
    assert (tmp_path / "x.csv").read_bytes() == b"_row,_empty\r\n"


def test_a_dry_run_shows_the_first_request(run, server):
    shown = run("extract", "GET", "/x?a=1", "--to", "x.csv", "--dry-run", *AUTO).stdout
    assert shown.startswith(f"GET {server.url}/x?a=1\n")
    assert server.requests == []


@pytest.mark.parametrize("limit", [2, 3, 4])
def test_what_is_settled_survives_a_resume(run, server, tmp_path, limit):
    command = ["extract", "GET", "/x", "--to", "x.jsonl", "--resume", *AUTO]
    server.answer(lambda seen: by_url(seen, "cats"))
    run(*command, "--limit", limit)
    server.answer(lambda seen: by_url(seen, "cats", data=[{"id": 99}] * 3))
    run(*command)
    assert lines(tmp_path / "x.jsonl") == ROWS


def test_records_that_settle_on_other_lists_get_a_warning(run, server, tmp_path):
    server.answer(lambda seen: by_url(seen, seen.query["kind"]))
    records = write_lines(tmp_path / "in.jsonl", [{"k": "cats"}, {"k": "dogs"}])
    each = ["--each", records, "--field", "kind=k"]
    told = run("extract", "GET", "/x", "--to", "x.jsonl", *each, *AUTO).stderr
    assert "some rows are from cats and others from dogs" in told
