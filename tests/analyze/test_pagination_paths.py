"""Paths in a style that a vendor or a user wrote: they work, or are refused."""

import json
from pathlib import Path

import pytest

from tests.analyze.paged_specs import ROWS, N, S, inspected, obj, spec
from tests.support.clients import cli, write_spec
from tests.support.server import reply

RESULT = obj(
    data=ROWS,
    edges={"type": "array", "items": obj(cursor=S, record=obj(["id"], id=N))},
    links={"type": "array", "items": obj(rel=S, href=S)},
    meta=obj(**{"next.url": S}),
)


def by_vendor(url, results="$.data"):
    given = {"type": "url", "outputs": {"nextUrl": url, "results": results}}
    return spec({}, RESULT, name="listAll", x_speakeasy_pagination=given)


@pytest.mark.parametrize(
    ("url", "pointer"),
    [
        ('$.links[?(@.rel=="next")].href', {"links": [{"rel": "next", "href": "/2"}]}),
        ('$.meta["next.url"]', {"meta": {"next.url": "/2"}}),
        ("$['@odata.nextLink']", {"@odata.nextLink": "/2"}),
    ],
)
def test_a_vendors_jsonpath_is_followed(generate, server, url, pointer):
    package = generate(by_vendor(url, "$.edges[*].record"))
    first, second = ({"edges": [{"record": {"id": n}}]} for n in (1, 2))
    server.answer(reply(first | pointer), reply(second))
    with package.Client(base_url=server.url) as client:
        assert [row.id for row in client.rows.list_all.paginate()] == [1, 2]
    source = Path(package.__file__).with_name("api") / "rows/list_all.py"
    assert "Any" not in source.read_text().partition("PagedCall[")[2].split(",")[2]


@pytest.mark.parametrize(
    ("url", "items"),
    [
        ("$..next", "$.data"),
        ("$.links[?(@.rank > 1)].href", "$.data"),
        ("$.links[*].href", "$.data"),
        ("$.links.first()", "$.data"),
        ("$.next", "$.data[1:]"),
        ("$.next", "$.data[?(@.kind=='row')]"),
    ],
)
def test_any_other_jsonpath_is_refused_with_a_warning(tmp_path, url, items):
    own = {"style": "next_url", "url": url, "items": items}
    for document in (
        by_vendor(url, items),
        spec({}, RESULT, x_clientsmith_pagination=own),
    ):
        operation, warnings = inspected(tmp_path, document)
        assert operation["pagination"] is None
        assert "pagination-invalid" in warnings
        assert operation["reason"] in warnings


def test_the_project_file_is_held_to_the_same_paths(tmp_path, monkeypatch):
    style = {"style": "next_url", "url": "$..next", "items": "data"}
    api = {
        "spec": str(write_spec(tmp_path, spec({}, RESULT))),
        "operations": {"listRows": {"pagination": style}},
    }
    (tmp_path / "clientsmith.yaml").write_text(
        json.dumps({"format": 1, "out": "clients", "apis": {"shop": api}})
    )
    monkeypatch.chdir(tmp_path)
    result = cli("inspect", "shop")
    assert result.exit_code == 0, result.output
    assert "pagination-invalid" in result.stderr
    assert "cannot follow the JSONPath '$..next'" in result.stderr


@pytest.mark.parametrize(
    ("settings", "meant"),
    [
        ({"items": "edges.*.recrod"}, "edges.*.record"),
        ({"items": "edges.*.record"}, None),
        ({"params": ["curser_id"]}, "cursor_id"),
        ({"items": "edges", "key": ["cursors"]}, "cursor"),
        ({"otherwise": {"style": "offset", "param": "ofset"}}, "offset"),
        ({}, None),
    ],
)
def test_a_misspelling_is_found_in_any_setting(tmp_path, settings, meant):
    style = {"style": "auto"} | settings
    query = {"cursor_id": S, "offset": N}
    document = spec(query, RESULT, x_clientsmith_pagination=style)
    operation, warnings = inspected(tmp_path, document)
    assert operation["pagination"] == style
    assert f"did you mean {meant!r}" in warnings if meant else warnings == ""
