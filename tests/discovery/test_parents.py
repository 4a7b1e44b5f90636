"""Which stream's rows fill another's parameters."""

import pytest

from tests.discovery.support import (
    NUMBER,
    TEXT,
    TIME,
    array,
    get,
    in_path,
    listing,
    query,
    record,
    ref,
)

OWNER, REPO = in_path("owner"), in_path("repo", description="name of the repo")
SINCE = query("updated_since", TIME)


def test_parents_follow_the_paths_to_any_depth(propose):
    index = in_path("index", NUMBER)
    streams = propose(
        {
            "/repos/{owner}/{repo}/issues/{index}/comments": listing(
                OWNER, REPO, index
            ),
            "/repos/{owner}/{repo}/issues": listing(
                OWNER, REPO, id=NUMBER, number=NUMBER
            ),
            "/repos/search": listing(
                id=NUMBER, name=TEXT, owner=record(id=NUMBER, login=TEXT)
            ),
        }
    )
    assert list(streams) == ["repos", "issues", "issue_comments"]
    assert streams["issues"].parent.fields == {"owner": "owner.login", "repo": "name"}
    assert streams["issue_comments"].parent.stream == "issues"
    assert streams["issue_comments"].parent.fields == {
        "owner": "_input.owner",
        "repo": "_input.repo",
        "index": "number",
    }
    assert not streams.checks


def test_a_grandchild_uses_its_parents_name_for_a_parameter(propose):
    shop, order = in_path("shop_id"), in_path("id")
    streams = propose(
        {
            "/shops": listing(),
            "/shops/{id}/orders": listing(in_path("id")),
            "/shops/{shop_id}/orders/{id}/notes": listing(shop, order),
        }
    )
    assert streams["order_notes"].parent.fields == {"shop_id": "_input.id", "id": "id"}


@pytest.mark.parametrize(
    ("parameter", "field", "is_marked"),
    [
        (in_path("team_slug"), "slug", False),
        (in_path("teamId", NUMBER), "id", False),
        (in_path("team", NUMBER), "id", False),
        (in_path("team", description="The name of the team."), "name", False),
        (in_path("team"), "slug", True),
    ],
)
def test_the_field_fits_the_parameter(propose, parameter, field, is_marked):
    teams = listing(id=NUMBER, name=TEXT, slug=TEXT)
    path = f"/teams/{{{parameter['name']}}}/members"
    streams = propose({"/teams": teams, path: listing(parameter)})
    assert streams["members"].parent.fields == {parameter["name"]: field}
    assert bool(streams.checks) == is_marked


def test_a_parent_that_only_its_name_suggests_is_marked(propose):
    streams = propose(
        {
            "/user/teams": listing(),
            "/admin/teams": listing(),
            "/members": listing(query("team_id", NUMBER, required=True)),
        }
    )
    assert streams[streams["members"].parent.stream].operation == "GET /user/teams"
    assert "It could also be GET /admin/teams." in streams.checks


def test_lists_that_need_each_other_are_commented_out(propose):
    streams = propose(
        {
            "/hens": listing(query("egg_id", NUMBER, required=True)),
            "/eggs": listing(query("hen_id", NUMBER, required=True)),
        }
    )
    assert not streams
    assert streams.text.count("operation:") == 2


@pytest.mark.parametrize(
    ("source", "target", "expression"),
    [
        ("/people", {"operationId": "notes"}, "#/data/0/badge/no"),
        ("/people/{id}", {"operationId": "notes"}, "#/badge/no"),
        (
            "/people/{id}",
            {"operationRef": "#/paths/~1x~1%7Bw%7D~1notes/get"},
            "#/badge/no",
        ),
    ],
)
def test_a_link_names_the_parent_and_its_field(propose, source, target, expression):
    link = target | {"parameters": {"path.w": f"$response.body{expression}"}}
    broken = {"operationId": "none", "parameters": {"w": "$response.body#/id"}}
    paths = {
        "/people": get(record(data=array(ref("Person")))),
        "/people/{id}": get(ref("Person"), in_path("id")),
        "/x": listing(),
        "/x/{w}/notes": get(array(record(id=TEXT)), in_path("w"), operationId="notes"),
    }
    paths[source]["get"]["responses"]["200"]["links"] = {"Broken": broken, "Own": link}
    streams = propose(paths, {"Person": record(id=NUMBER, badge=record(no=TEXT))})
    parent = streams["notes"].parent
    assert (parent.stream, parent.fields) == ("people", {"w": "badge.no"})
    assert "The link Own" in streams.text


def test_children_of_an_incremental_parent_are_not_left_stale_in_silence(propose):
    order = in_path("id", NUMBER)
    streams = propose(
        {
            "/orders": listing(SINCE, id=NUMBER, updated_at=TIME),
            "/orders/{id}/lines": listing(order),
            "/orders/{id}/notes": listing(order, SINCE, id=NUMBER, updated_at=TIME),
        }
    )
    assert streams["notes"].parent.all
    assert not streams["lines"].parent.all
    assert "can change while orders do not" in streams.checks


def test_the_parent_of_many_lists_is_read_whole(propose):
    paths = {f"/shops/{{id}}/{c}ings": listing(in_path("id")) for c in "bcdfghjkl"}
    streams = propose(paths | {"/shops": listing(SINCE, id=TEXT, updated_at=TIME)})
    assert streams["shops"].incremental is None
    assert "# incremental: {field: updated_at" in streams.text


@pytest.mark.parametrize(("name", "skipped"), [("id", [404]), ("team", ())])
def test_declared_refusals_are_skipped_unless_the_field_is_a_guess(
    propose, name, skipped
):
    members = listing(in_path(name))
    members["get"]["responses"] |= {s: {"description": "No"} for s in ("403", "404")}
    teams = listing(id=NUMBER, name=TEXT)
    streams = propose({"/teams": teams, f"/teams/{{{name}}}/members": members})
    assert streams["members"].skip_statuses == skipped
