"""No operation is dropped, and each reaches the wire as its spec says."""

import json

import pytest

from tests.models.support import INTEGER, STRING, content, obj, read, ref, returning
from tests.render.support import folder_of
from tests.support.server import Reply, reply

DONE = {"responses": {"204": {"description": ""}}}


def named(name, **fields):
    return {"tags": ["x"], "operationId": name, **DONE, **fields}


def keys(package):
    manifest = json.loads((folder_of(package) / "clientsmith.json").read_bytes())
    return list(manifest["operations"])


@pytest.fixture
def connect(server, mode):
    return lambda package: mode.client(package, base_url=server.url).x


def test_a_query_or_fragment_in_a_path_key(generate, connect, server):
    page = {"name": "page", "in": "query", "schema": INTEGER}
    paths = {
        "/#Action=Get": {"get": named("act")},
        "/rest?method=list": {"get": named("find", parameters=[page])},
    }
    package = generate({"paths": paths})
    group = connect(package)
    group.act()
    group.find(page=2)
    assert [seen.target for seen in server.requests] == [
        "/",
        "/rest?method=list&page=2",
    ]
    assert keys(package) == [f"GET {path}" for path in paths]


@pytest.mark.parametrize("version", [{"swagger": "2.0"}, {"openapi": "3.0.3"}])
def test_x_ms_paths(generate, connect, server, version):
    extra = {
        "/blobs": {"get": named("again")},
        "/blobs/{name}?comp=tags": {"get": named("tags")},
    }
    package = generate(
        {**version, "paths": {"/blobs": {"get": named("plain")}}, "x-ms-paths": extra}
    )
    group = connect(package)
    group.plain()
    group.again()
    group.tags("a")
    targets = [seen.target for seen in server.requests]
    assert targets == ["/blobs", "/blobs", "/blobs/a?comp=tags"]
    assert "#/x-ms-paths/~1blobs~1{name}?comp=tags/get:" in package.stderr


def test_swagger_parameters_in_openapi_3(generate, connect, server):
    body = {"name": "pet", "in": "body", "schema": obj(name=STRING)}
    note = {"name": "note", "in": "formData", "schema": STRING}
    photo = {"name": "photo", "in": "formData", "schema": {"type": "file"}}
    shared = {"$ref": "#/components/parameters/body"}
    paths = {
        "/a": {"post": named("as_json", parameters=[shared])},
        "/b": {
            "parameters": [note],
            "post": named("as_form"),
            "put": named("as_parts", parameters=[photo]),
            "patch": named("declared", requestBody=content(INTEGER)),
        },
    }
    package = generate({"paths": paths, "components": {"parameters": {"body": body}}})
    group = connect(package)
    group.as_json(body={"name": "Rex"})
    assert server.last.json == {"name": "Rex"}
    group.as_form(body={"note": "a b"})
    assert server.last.body in (b"note=a+b", b"note=a%20b")
    group.as_parts(body={"note": "hello", "photo": b"\xff\xd8"})
    assert server.last.headers.get_content_type() == "multipart/form-data"
    assert b"hello" in server.last.body and b"\xff\xd8" in server.last.body
    group.declared(body=1)
    assert server.last.json == 1
    assert "[invalid-parameter]" in package.stderr
    assert "[invalid-body]" in package.stderr


def test_openapi_3_2(generate, connect, server):
    form = content(obj(a=STRING, b=INTEGER), "application/x-www-form-urlencoded")
    lines = {"application/jsonl": {"itemSchema": ref("Pet")}}
    item = {
        "query": named("search", requestBody=content(STRING)),
        "get": named(
            "feed",
            parameters=[{"name": "filter", "in": "querystring", **form}],
            responses={"200": {"description": "", "content": lines}},
        ),
        "additionalOperations": {"COPY": named("clone", **returning(ref("Pet")))},
    }
    tags = {"propertyName": "kind", "defaultMapping": "Other"}
    schemas = {
        "Pet": {"oneOf": [ref("Cat"), ref("Other")], "discriminator": tags},
        "Cat": obj(kind=STRING),
        "Other": obj(kind=STRING),
    }
    package = generate(
        {"openapi": "3.2.0", "paths": {"/p": item}, "components": {"schemas": schemas}},
        "--strict",
    )
    group, models = connect(package), package.models
    group.search(body="q")
    assert (server.last.method, server.last.json) == ("QUERY", "q")
    server.answer(reply({"kind": "eel"}))
    assert type(group.clone()) is models.Other
    assert server.last.method == "COPY"
    headers = {"Content-Type": "application/jsonl"}
    server.answer(Reply(200, b'{"kind": "Cat"}\n{}\n', headers))
    pets = group.feed(filter={"a": "x", "b": 1})
    assert list(map(type, pets)) == [models.Cat, models.Other]
    assert server.last.target == "/p?a=x&b=1"


def test_webhooks_and_callbacks_get_models_and_no_endpoint(generate):
    event = {"post": {"requestBody": content(obj(id=INTEGER)), **DONE}}
    callbacks = {"onDone": {"{$request.body#/url}": event}}
    package = generate(
        {
            "paths": {"/jobs": {"post": named("start", callbacks=callbacks)}},
            "webhooks": {"pet.adopted": event},
        }
    )
    assert read(package.models.PetAdoptedPayload, {"id": 1}).id == 1
    assert read(package.models.OnDonePayload, {"id": 2}).id == 2
    assert keys(package) == ["POST /jobs"]


def test_a_repeated_id_and_a_deprecated_operation(generate, connect, server):
    paths = {
        "/a": {"get": named("fetch")},
        "/b": {"get": named("fetch", deprecated=True)},
    }
    package = generate({"paths": paths})
    assert "[operation-id-duplicate]" in package.stderr
    with pytest.deprecated_call():
        connect(package).get_b()
    assert server.last.path == "/b"
