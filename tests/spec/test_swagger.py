"""Swagger 2 documents come out in the shape of OpenAPI 3."""

from typing import Any

import pytest

from tests.spec.support import STRING, Folder, Json, post, ref, swagger

JSON = "application/json"
OBJECT = {"type": "object"}
LIST = {"type": "array", "items": STRING}
BINARY = {"type": "string", "format": "binary"}


@pytest.mark.parametrize(
    ("fields", "urls"),
    [
        ({"host": "a.example", "basePath": "/v1/"}, ["https://a.example/v1"]),
        (
            {"host": "a.example", "schemes": ["http", "https"]},
            ["https://a.example", "http://a.example"],
        ),
        ({"basePath": "/v1"}, ["/v1"]),
        ({}, []),
    ],
)
def test_servers(folder: Folder, fields: Json, urls: list[str]) -> None:
    assert [
        each["url"] for each in folder.load(swagger(**fields)).data["servers"]
    ] == urls


def test_an_operation_with_its_own_scheme(folder: Folder) -> None:
    result = folder.load(
        swagger(host="a.example", schemes=["http"], paths=post(schemes=["https"]))
    )
    assert result.operation["servers"][0]["url"] == "https://a.example"


def test_a_shared_body_parameter(folder: Folder) -> None:
    body = {
        "name": "pet",
        "in": "body",
        "required": True,
        "schema": ref("#/definitions/Pet"),
    }
    paths = post(consumes=["application/xml"], **{"x-a": 1})
    paths["/pets"]["parameters"] = [ref("#/parameters/pet")]
    result = folder.load(
        swagger(paths=paths, parameters={"pet": body}, definitions={"Pet": OBJECT})
    )
    content = {"application/xml": {"schema": ref("#/components/schemas/Pet")}}
    assert result.operation["requestBody"] == {"required": True, "content": content}
    assert (result.parameters, result.operation["x-a"], result.codes) == ([], 1, set())
    assert result.document.origin("#/components/schemas/Pet") == "#/definitions/Pet"
    assert (
        result.document.origin("#/paths/~1pets/post/requestBody") == "#/parameters/pet"
    )


def test_forms(folder: Folder) -> None:
    tags = {"name": "tags", "in": "formData", "required": True, **LIST}
    form = folder.load(swagger(paths=post(parameters=[tags]))).operation["requestBody"]
    assert form["content"] == {
        "application/x-www-form-urlencoded": {
            "schema": {**OBJECT, "properties": {"tags": LIST}, "required": ["tags"]},
            "encoding": {"tags": {"style": "form", "explode": False}},
        }
    }
    photo = {"name": "photo", "in": "formData", "type": "file"}
    upload = folder.load(swagger(paths=post(parameters=[photo]))).operation[
        "requestBody"
    ]
    schema = {**OBJECT, "properties": {"photo": BINARY}}
    assert upload["content"] == {"multipart/form-data": {"schema": schema}}


@pytest.mark.parametrize(
    ("written", "style", "explode"),
    [
        ({}, "form", False),
        ({"collectionFormat": "multi"}, "form", True),
        ({"collectionFormat": "ssv"}, "spaceDelimited", False),
        ({"collectionFormat": "tsv"}, "tabDelimited", False),
        ({"collectionFormat": "pipes"}, "pipeDelimited", False),
    ],
)
def test_collection_formats(
    folder: Folder, written: Json, style: str, explode: bool
) -> None:
    common = {"name": "tags", "in": "query", "required": False, "x-a": 1}
    paths = post(parameters=[ref("#/parameters/tags")])
    result = folder.load(
        swagger(paths=paths, parameters={"tags": common | LIST | written})
    )
    assert result.parameters == [
        common | {"schema": LIST, "style": style, "explode": explode}
    ]


@pytest.mark.parametrize(
    ("produces", "schema", "media_types"),
    [
        ([], OBJECT, [JSON]),
        (["application/xml"], OBJECT, ["application/xml"]),
        (["text/plain"], STRING, ["text/plain"]),
        (["text/html"], OBJECT, [JSON, "text/html"]),
        (["*/*"], LIST, [JSON]),
        ([JSON, "image/png"], {"type": "file"}, ["image/png"]),
        ([], {"type": "file"}, ["application/octet-stream"]),
    ],
)
def test_produces(
    folder: Folder, produces: list[str], schema: Json, media_types: list[str]
) -> None:
    shared = {"description": "", "schema": schema, "headers": {"X-Next": STRING}}
    paths = post(produces=produces, responses={"200": ref("#/responses/Found")})
    result = folder.load(swagger(paths=paths, responses={"Found": shared}))
    response = result.follow(result.operation["responses"]["200"])
    assert list(response["content"]) == media_types
    assert response["headers"] == {"X-Next": {"schema": STRING}}


def test_security_definitions(folder: Folder) -> None:
    flow = {"tokenUrl": "https://a.example/token", "scopes": {"read": ""}}
    written = {
        "user": {"type": "basic"},
        "app": {"type": "oauth2", "flow": "application", **flow},
    }
    result = folder.load(swagger(securityDefinitions=written))
    assert result.data["components"]["securitySchemes"] == {
        "user": {"type": "http", "scheme": "basic"},
        "app": {"type": "oauth2", "flows": {"clientCredentials": flow}},
    }
    assert not result.codes


@pytest.mark.parametrize(
    "extension", ["x-discriminator-value", "x-ms-discriminator-value"]
)
def test_discriminators(folder: Folder, extension: str) -> None:
    definitions = {
        "Pet": {"discriminator": "kind"},
        "Cat": {"allOf": [ref("#/definitions/Pet")], extension: "cat"},
        "Lion": {"allOf": [ref("#/definitions/Cat")]},
    }
    assert folder.load(swagger(definitions=definitions)).schemas["Pet"][
        "discriminator"
    ] == {
        "propertyName": "kind",
        "mapping": {
            "cat": "#/components/schemas/Cat",
            "Lion": "#/components/schemas/Lion",
        },
    }


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("#/definitions/Pet/properties/name", STRING),
        ("#/paths/~1pets/post/parameters/0/schema", OBJECT),
        ("#/paths/~1pets/post/responses/200/schema", LIST),
        ("files.yaml#/definitions/File", BINARY),
    ],
)
def test_references_survive_the_upgrade(
    folder: Folder, target: str, expected: Any
) -> None:
    folder.write("files.yaml", {"definitions": {"File": {"type": "file"}}})
    paths = post(
        parameters=[{"name": "pet", "in": "body", "schema": OBJECT}],
        responses={"200": {"description": "", "schema": LIST}},
    )
    definitions = {"Pet": {"properties": {"name": STRING}}, "Link": ref(target)}
    result = folder.load(swagger(paths=paths, definitions=definitions))
    assert result.follow(result.schemas["Link"]) == expected


def test_warnings_point_at_what_was_written(folder: Folder) -> None:
    parameters = [
        {"name": "pet", "in": "body", "schema": OBJECT},
        {"name": "stray", "in": "path", "required": True, **STRING},
        {"name": "q", "in": "query", **STRING},
    ]
    result = folder.load(swagger(paths=post(parameters=parameters)))
    [place] = result.places("path-parameter")
    assert place.endswith("#/paths/~1pets/post/parameters/1")
