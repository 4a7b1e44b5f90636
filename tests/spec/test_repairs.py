"""The shape that every loaded document has, however its author wrote it."""

import copy
from collections.abc import Iterator
from typing import Any

import pytest

from clientsmith.diagnostics import InputError
from clientsmith.spec.grammar import members, walk
from tests.spec.support import (
    DONE,
    STRING,
    Folder,
    Json,
    openapi,
    parameter,
    post,
    ref,
    swagger,
    with_schemas,
)

OPERATION = "#/paths/~1pets/post"


def test_an_almost_empty_document(folder: Folder) -> None:
    result = folder.load("openapi: 3.1.0\ninfo: {version: 2}")
    assert result.data == {
        "openapi": "3.1.0",
        "info": {"title": "API", "version": "2"},
        "paths": {},
        "servers": [],
        "components": {"schemas": {}, "securitySchemes": {}},
    }
    assert "missing-info" in result.codes


def test_every_operation_in_document_order(folder: Folder) -> None:
    item: Json = {"query": {}, "GET": None, "additionalOperations": {"Copy": {}}}
    paths = {"/b": ref("#/components/pathItems/B"), "x-a": {"get": {}}, **post()}
    document = folder.load(
        openapi(paths=paths, components={"pathItems": {"B": item}})
    ).document
    found = list(document.operations())
    assert [each[:2] for each in found] == [
        ("QUERY", "/b"),
        ("GET", "/b"),
        ("COPY", "/b"),
        ("POST", "/pets"),
    ]
    assert all(document.at(pointer) is operation for *_, operation, pointer in found)


def test_webhooks_and_callbacks(folder: Folder) -> None:
    again = {"again": ref("#/components/callbacks/Fed")}
    result = folder.load(
        openapi(
            paths=post(callbacks={"fed": ref("#/components/callbacks/Fed")}),
            webhooks=post("x-born"),
            components={
                "callbacks": {"Fed": post("{$request.body#/url}", callbacks=again)}
            },
            **{"x-webhooks": post("sold")},
        )
    )
    events = list(result.document.event_operations())
    assert [name for _, name, _, _ in events] == ["x-born", "sold", "fed"]
    assert all(operation["parameters"] == [] for _, _, operation, _ in events)


def test_an_operation_inherits_from_its_path_item(folder: Folder) -> None:
    own = parameter("x-id", "header", description="Own.")
    paths = post(parameters=[own])
    paths["/pets"]["parameters"] = [
        parameter("q", "query"),
        parameter("X-Id", "header"),
    ]
    paths["/pets"]["servers"] = [{"url": "https://a.example"}]
    result = folder.load(openapi(paths=paths))
    assert result.parameters == [parameter("q", "query"), own]
    assert result.operation["servers"][0]["url"] == "https://a.example"
    assert (
        result.document.origin(OPERATION + "/parameters/0")
        == "#/paths/~1pets/parameters/0"
    )
    assert not result.codes


@pytest.mark.parametrize(
    ("path", "written", "names"),
    [
        ("/a/{id}/{id}", [], ["id"]),
        ("/a", [parameter("id", "path")], []),
        ("/a/{id}", [parameter("id", "path", required=False)], ["id"]),
        ("/a/{id}", [parameter("key", "path")], ["id"]),
        ("/{a}/{petId}", [parameter("pet_id", "path")], ["petId", "a"]),
        ("/a?q={q}", [parameter("q", "query", style="form")], ["q"]),
        ("/a#{part}", [], ["part"]),
    ],
)
def test_one_path_parameter_per_placeholder(
    folder: Folder, path: str, written: list[Json], names: list[str]
) -> None:
    result = folder.load(openapi(paths=post(path, parameters=written)))
    assert result.parameters == [parameter(name, "path") for name in names]
    assert "path-parameter" in result.codes


def test_renaming_leaves_a_shared_parameter_alone(folder: Folder) -> None:
    shared = [ref("#/components/parameters/id")]
    paths = post("/a/{id}", parameters=shared) | post("/b/{key}", parameters=shared)
    components = {"parameters": {"id": parameter("id", "path")}}
    assert (
        folder.load(openapi(paths=paths, components=components)).parameters[0]["name"]
        == "id"
    )


@pytest.mark.parametrize(
    ("written", "code"),
    [
        ([parameter("q", "query"), None, {"in": "query"}], "invalid-parameter"),
        ([parameter("q", "query"), parameter("b", "moon")], "invalid-parameter"),
        ([{"name": "q", "in": "Query", "type": "string"}], "invalid-parameter"),
        ([{"name": "q", "schema": STRING}], "invalid-parameter"),
        ([parameter("q", "query", required="false")], "wrong-type"),
        (parameter("q", "query"), "wrong-type"),
        ([parameter("q", "query", style="simple")], "invalid-style"),
        (
            [parameter("q", "query", schema={}), parameter("q", "query")],
            "duplicate-parameter",
        ),
    ],
)
def test_sloppy_parameters(folder: Folder, written: Any, code: str) -> None:
    result = folder.load(openapi(paths=post(parameters=written)))
    assert result.parameters == [parameter("q", "query")]
    assert code in result.codes


def test_sloppy_operation(folder: Folder) -> None:
    responses = {
        "2xx": {"description": 5, "content": {"text/plain": None}},
        "404 Not Found": "Gone.",
        "Default": None,
        "oops": {},
        "x-a": {},
    }
    paths = post(
        operationId=7, summary=["a"], tags="pets", requestBody={}, responses=responses
    )
    result = folder.load(openapi(paths=paths))
    assert result.operation == {
        "operationId": "7",
        "tags": ["pets"],
        "parameters": [],
        "responses": {
            "2XX": {"description": "5", "content": {"text/plain": {}}},
            "404": {"description": "Gone."},
            "default": {"description": ""},
        },
    }
    assert OPERATION + "/responses/2xx" in result.places("invalid-status")
    assert result.places("invalid-body") == [OPERATION + "/requestBody"]


@pytest.mark.parametrize(
    ("written", "url", "defaults"),
    [
        ("a.example/v1", "https://a.example/v1", {}),
        (
            {"url": "https://{zone}.example"},
            "https://{zone}.example",
            {"zone": "{zone}"},
        ),
        ({"url": "/{v}", "variables": {"v": {"enum": [1, 2]}}}, "/{v}", {"v": "1"}),
    ],
)
def test_sloppy_servers(folder: Folder, written: Any, url: str, defaults: Json) -> None:
    result = folder.load(openapi(servers=[written]))
    [server] = result.data["servers"]
    assert server["url"] == url
    assert {
        name: each["default"] for name, each in server["variables"].items()
    } == defaults
    assert "invalid-server" in result.codes


def test_security(folder: Folder) -> None:
    schemes = {
        "token": {"type": "http", "scheme": "Bearer"},
        "same": ref("#/components/securitySchemes/token"),
        "key": {"type": "apiKey", "in": "header"},
    }
    result = folder.load(
        openapi(
            components={"securitySchemes": schemes},
            security=[{"token": None, "key": []}],
            paths=post(security=[]),
        )
    )
    bearer = {"type": "http", "scheme": "bearer"}
    assert result.data["components"]["securitySchemes"] == {
        "token": bearer,
        "same": bearer,
    }
    assert result.data["security"] == [{"token": [], "key": []}]
    assert result.operation["security"] == []
    assert {"invalid-security-scheme", "undefined-security-scheme"} <= result.codes


def test_a_violation_names_its_exact_place(folder: Folder) -> None:
    spec = with_schemas(Pet={"properties": {"age": {"minimum": "0"}}}) | {
        "openapi": "3.0.3"
    }
    result = folder.load(spec)
    assert result.places("invalid-spec") == [
        "#/components/schemas/Pet/properties/age/minimum"
    ]
    assert result.schemas["Pet"] == {"properties": {"age": {"minimum": "0"}}}


def test_strict_adds_the_rules_beyond_the_schema(folder: Folder) -> None:
    paths = post("/a", operationId="same") | post("/b", operationId="same")
    spec = with_schemas(Age={"type": "integer", "default": "old"}) | {"paths": paths}
    assert not folder.load(spec).codes
    result = folder.load(spec, strict=True)
    assert "#/components/schemas/Age" in result.places("invalid-spec")
    assert any("not unique" in each.message for each in result.diagnostics)


WRONG_VALUES: list[Any] = [None, 1, "x", ["x"], {"x": []}]


def damaged(node: Any) -> Iterator[Any]:
    """`node` with each one of its values, at any depth, replaced by a wrong one."""
    for key, value in members(node):
        for wrong in [*WRONG_VALUES, *damaged(value)]:
            changed = copy.copy(node)
            changed[int(key) if isinstance(node, list) else key] = wrong
            yield changed


MEDIA = {
    "content": {"a/b": {"schema": ref("#/components/schemas/A"), "encoding": {"a": {}}}}
}
WHOLE_OPENAPI = openapi(
    servers=[{"url": "/{v}", "variables": {"v": {"default": "1"}}}],
    paths=post(
        "/{a}",
        parameters=[parameter("a", "path", style="label")],
        requestBody=MEDIA,
        responses={"200": {"headers": {"A": {"schema": STRING}}}},
        security=[{"o": ["read"]}],
        callbacks={"on": {"url": {"post": {}}}},
    ),
    components={
        "schemas": {"A": {"discriminator": {"mapping": {"a": "A"}}}},
        "securitySchemes": {
            "o": {"type": "oauth2", "flows": {"password": {"scopes": {}}}}
        },
    },
)
WHOLE_SWAGGER = swagger(
    host="a.example",
    schemes=["https"],
    produces=["a/b"],
    parameters={"a": {"name": "a", "in": "formData", "type": "array", "items": STRING}},
    responses={
        "A": {"schema": STRING, "headers": {"A": STRING}, "examples": {"a/b": 1}}
    },
    paths=post(
        parameters=[ref("#/parameters/a")], responses={"200": ref("#/responses/A")}
    )
    | post("/b", parameters=[{"in": "body", "schema": STRING}], responses=DONE),
    definitions={"A": {"discriminator": "a"}, "B": {"allOf": [ref("#/definitions/A")]}},
    securityDefinitions={"o": {"type": "oauth2", "flow": "password"}},
)


@pytest.mark.slow
@pytest.mark.parametrize("whole", [WHOLE_OPENAPI, WHOLE_SWAGGER], ids=["3.1", "2.0"])
def test_any_wrong_value_is_repaired_or_refused(folder: Folder, whole: Json) -> None:
    for spec in damaged(whole):
        try:
            result = folder.load(spec)
        except InputError as error:
            assert "api.yaml" in str(error)
            continue
        assert all(
            "$ref" not in node or result.follow(node) is not node
            for node, *_ in walk(result.data)
        )
        document = result.document
        for _, _, operation, _ in [
            *document.operations(),
            *document.event_operations(),
        ]:
            assert all(result.follow(each)["name"] for each in operation["parameters"])
            for holder in [
                *operation["responses"].values(),
                operation.get("requestBody", {}),
            ]:
                content = result.follow(holder).get("content", {})
                assert all(isinstance(media, dict) for media in content.values())


def test_keys_that_are_not_media_types_are_left_out(folder: Folder) -> None:
    content = {"application/json": {"schema": STRING}, "message": {"example": "no"}}
    result = folder.load(openapi(paths=post(requestBody={"content": content})))
    body = result.data["paths"]["/pets"]["post"]["requestBody"]
    assert list(body["content"]) == ["application/json"]
    assert "media-type" in result.codes
