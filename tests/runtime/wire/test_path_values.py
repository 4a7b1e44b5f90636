"""What a path value keeps unescaped, and that it never leaves its place."""

import pytest

from clientsmith_runtime import ArgumentError


def pattern(text):
    return {"schema": {"type": "string", "pattern": text}}


RESERVED = {"allowReserved": True}
FORMAT = {"description": "Format: shelves/{shelf}"}
# Each case has a path, what its parameter says, a value, and the target that results.
CASES = {
    "escapes": ("/a/{v}", RESERVED, "x%2Fy/5% é", "/a/x%2Fy/5%25%20%C3%A9"),
    "punctuation": ("/b/{v}", RESERVED, "a@b,c+d?e#[", "/b/a@b,c+d%3Fe%23%5B"),
    "skipped": ("/c/{v}", {"x-ms-skip-url-encoding": True}, "a%20b", "/c/a%20b"),
    "plus_first": ("/d/{+v}", {}, "a/b%20c", "/d/a/b%20c"),
    "in_query": ("/e?q={v}", RESERVED, "a%20b&c=d", "/e?q=a%20b%26c%3Dd"),
    "matrix": ("/f/{v}", RESERVED | {"style": "matrix"}, "a;b", "/f/;v=a%3Bb"),
    "plus_last": ("/g/{v+}", {}, "a/b%20c", "/g/a/b%2520c"),
    "file": ("/h/{v}", {"x-multi-segment": True}, "a/b%20:", "/h/a/b%2520:"),
    "template": ("/i/{v=shelves/*}", {}, "shelves/1", "/i/shelves/1"),
    "star": ("/j/{*v}", {}, "a/b", "/j/a/b"),
    "converter": ("/k/{v:path}", {}, "a/b", "/k/a/b"),
    "one_segment": ("/l/{v=*}", {}, "a/b", "/l/a%2Fb"),
    "pattern": ("/m/{v}", pattern("^a/[^/]+$"), "a/b:c%20", "/m/a/b%3Ac%2520"),
    "choices": ("/n/{v}", pattern(r"^(?:a\/.+|b[/].+)$"), "b/c", "/n/b/c"),
    "repeats": ("/o/{v}", pattern(r"^\w+(/\w+)+$"), "a/b/c", "/o/a/b/c"),
    "allowed": ("/p/{v}", pattern("^[a-z/]+$"), "a/b", "/p/a%2Fb"),
    "optional": ("/q/{v}", pattern("^(a/)?b$"), "a/b", "/q/a%2Fb"),
    "either": ("/r/{v}", pattern("^a/b$|^c$"), "a/b", "/r/a%2Fb"),
    "urn": ("/s/{v}", pattern("^urn:a(/b)+$"), "urn:a/b", "/s/urn%3Aa%2Fb"),
    "resource": ("/v1/{parent}/books", {}, "shelves/1", "/v1/shelves/1/books"),
    "verb": ("/v2/{v}:move", {}, "shelves/1", "/v2/shelves/1:move"),
    "described": ("/v3/{v}", {"description": "As shelves/*"}, "a/b", "/v3/a/b"),
    "scope": ("/{v}/providers/P", {}, "/groups/1", "/groups/1/providers/P"),
    "beside_verb": ("/v2/{v}", {}, "shelves/1", "/v2/shelves/1"),
    "later_verb": ("/v6/{v}/books:sort", {}, "shelves/1", "/v6/shelves/1/books:sort"),
    "called": ("/v7/{v}", {"description": "The resource name."}, "a/b", "/v7/a/b"),
    "prefixed": ("/v1/admin/{name}", FORMAT, "shelves/1", "/v1/admin/shelves/1"),
    "collection": ("/v1/shelves/{name}", FORMAT, "a/b", "/v1/shelves/a%2Fb"),
    "linked": ("/v8/{v}", {"description": "See /shelves/{id}"}, "a/b", "/v8/a%2Fb"),
    "plain_id": ("/v4/{id}", {}, "a/b", "/v4/a%2Fb"),
    "member": ("/v1/books/{name}", {}, "a/b", "/v1/books/a%2Fb"),
    "declined": ("/v5/{name}", {"allowReserved": False}, "a/b", "/v5/a%2Fb"),
}


@pytest.fixture(scope="module")
def package(generate):
    paths = {}
    for case, (path, facts, _, _) in CASES.items():
        name = path[path.index("{") + 1 : path.index("}")]
        parameter = {"name": name, "in": "path", "required": True, "schema": {}}
        operation = {"operationId": case, "tags": ["t"], "responses": {"204": {}}}
        paths[path] = {"get": operation | {"parameters": [parameter | facts]}}
    return generate({"openapi": "3.2.0", "paths": paths})


@pytest.fixture
def group(package, server):
    with package.Client(base_url=server.url) as client:
        yield client.t


def test_what_a_value_keeps(group, server):
    targets = {}
    for case, (_, _, value, _) in CASES.items():
        getattr(group, case)(value)
        targets[case] = server.last.target
    assert targets == {case: row[-1] for case, row in CASES.items()}


@pytest.mark.parametrize(
    ("case", "value"),
    [
        ("escapes", "%2e%2E"),
        ("escapes", "a/.%2e/b"),
        ("escapes", "..%2Fb"),
        ("escapes", "a/..;/b"),
        ("file", "a\\..\\b"),
        ("resource", "shelves/../.."),
        ("scope", "./a"),
        ("star", ""),
    ],
)
def test_a_value_cannot_leave_its_place(group, server, case, value):
    with pytest.raises(ArgumentError, match="another resource"):
        getattr(group, case)(value)
    assert not server.requests


def test_dots_in_a_name_and_a_url_as_the_first_value(group, server):
    group.star(".git/a..b/...")
    group.scope(f"/{server.url.removeprefix('http:')}")
    assert [seen.target for seen in server.requests] == [
        "/j/.git/a..b/...",
        f"/127.0.0.1%3A{server.server_port}/providers/P",
    ]
